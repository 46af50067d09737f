"""A selection as the command line writes it: a report for people, or rows for programs."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
import pyarrow as pa

from flatleader._display.text import wrapped
from flatleader._score import format_params
from flatleader._selection import Selection, Selections, display
from flatleader._selection.reasons import from_one, grouped
from flatleader._table import Table
from flatleader.cli import figures
from flatleader.cli.terminal import printable
from flatleader.cli.write import Format, row_writer, unused_name, write_text

_BAR_WIDTH, _ROWS_AT_ONCE = 24, 10_000
_OPTIONAL = ("fits", "ks", "p_value")


def write_series(
    selection: Selection, names: list[str], stream: IO[bytes], format: Format, *, is_full: bool
) -> None:
    """Every family's standing for one series."""
    if format == "table":
        _report_series(selection, names, stream, is_full=is_full)
    elif format == "json":
        fields = {
            "column": _one_or_all(names),
            "criterion": selection.criterion,
            "n": selection.n,
            "missing": selection.missing,
            "best": selection.best,
            "margin": selection.margin,
            "params": selection.params,
            "stderr": selection.stderr,
            "fits": selection.fits,
            "ks": selection.ks,
            "outliers": selection.outliers,
            "ranking": _standings(selection),
            "excluded": {name: from_one(why) for name, why in selection.excluded.items()},
            "reason": from_one(selection.reason),
            "notes": selection.notes,
        }
        write_text(stream, as_json(fields, indent=2) + "\n")
    else:
        ranked = [row | {"params": as_json(row["params"])} for row in _standings(selection)]
        out = [{"family": f, "excluded": from_one(why)} for f, why in selection.excluded.items()]
        tested = ["p_value"] if selection.known_p_values else []
        numbers = dict.fromkeys(("codelength", "behind", "regret", *tested), "double")
        types = {"family": "string", **numbers, "params": "string", "excluded": "string"}
        rows = pa.RecordBatch.from_pylist(ranked + out, pa.schema(types))
        with row_writer(stream, format) as write:
            write(rows.set_column(len(numbers) + 1, "params", rows["params"].cast(pa.json_())))


def write_keys(
    table: Selections, names: list[str], by: list[str], stream: IO[bytes], format: Format
) -> None:
    """The winner for each key."""
    if format == "table":
        _report_keys(table, names, by, stream)
    elif format == "json":
        fields = {"column": _one_or_all(names), "by": _one_or_all(by), **table.to_dict()}
        fields["reason"] = list(map(from_one, table["reason"]))
        members = (f"  {as_json(name)}: {as_json(value)}" for name, value in fields.items())
        write_text(stream, "{\n" + ",\n".join(members) + "\n}\n")
    else:
        with row_writer(stream, format) as write:
            for part in _parts(table, range(len(table))):
                columns = {
                    "n": pa.array(part["n"]),
                    "missing": pa.array(part["missing"]),
                    "best": _texts(part["best"]),
                    "margin": pa.array(part["margin"], from_pandas=True),
                    "runner_up": _texts(part["runner_up"]),
                    **{n: pa.array(part[n], from_pandas=True) for n in part if n in _OPTIONAL},
                    "params": _texts(map(as_json, part["params"])).cast(pa.json_()),
                    "reason": _texts(map(from_one, part["reason"])),
                }
                write(_with_keys(part, by, columns))


def _standings(selection: Selection) -> list[dict[str, Any]]:
    least = min(selection.codelengths.values(), default=0.0)
    p_values = selection.known_p_values
    return [
        {
            "family": name,
            "codelength": nats,
            "behind": nats - least,
            "regret": selection.scores[name].regret,
            **({"p_value": p_values.get(name, math.nan)} if p_values else {}),
            "params": selection.scores[name].params,
        }
        for name, nats in selection.codelengths.items()
    ]


def _report_series(
    selection: Selection, names: list[str], stream: IO[bytes], *, is_full: bool
) -> None:
    headlines = display.headlines(selection)
    headlines = headlines if selection.best else [f"No winner: {from_one(selection.reason)}."]
    _say(stream, _heading(names, selection.n, selection.missing), "", *_wrapped(headlines))
    count, with_exclusions, left_out = display.shown(selection, is_full=is_full)
    if standings := _standings(selection)[:count]:
        _say(stream, "")
        columns = {
            "family": [row["family"] for row in standings],
            "codelength": [figures.nats(row["codelength"]) for row in standings],
            "behind": [figures.nats(row["behind"]) for row in standings],
            "regret": [figures.nats(row["regret"]) for row in standings],
            **_p_value_column([row["p_value"] for row in standings if "p_value" in row]),
            "parameters": [format_params(row["params"]) for row in standings],
        }
        with row_writer(stream, "table") as write:
            write(pa.record_batch(columns))
        _say(stream, *[f"({left_out}: see --all)"] * bool(left_out))
    if selection.notes:
        _say(stream, "", *_wrapped(selection.notes))
    if with_exclusions and (exclusions := grouped(selection.excluded)):
        _say(stream, "", "Excluded:")
        for families, why in exclusions:
            _say(stream, *wrapped(f"{families}: {from_one(why)}", indent="  ").split("\n"))


def _wrapped(sentences: list[str]) -> list[str]:
    return [line for sentence in sentences for line in wrapped(sentence).split("\n")]


def _report_keys(table: Selections, names: list[str], by: list[str], stream: IO[bytes]) -> None:
    heading = _heading(names, table["n"].sum(), table["missing"].sum())
    _say(stream, f"{heading} in {len(table):,} series", "")
    with row_writer(stream, "table") as write:
        for part in _parts(table, figures.reading_order(table["key"].tolist())):
            fits = zip(part["params"], part["reason"], strict=True)
            columns = {
                "n": [f"{n:,.12g}" for n in part["n"]],
                "best": [name or "none" for name in part["best"]],
                **_fits_column(part),
                "margin": [figures.nats(m) if math.isfinite(m) else "" for m in part["margin"]],
                "runner-up": part["runner_up"],
                **_p_value_column(list(part.get("p_value", ()))),
                "parameters": [from_one(why) or format_params(params) for params, why in fits],
            }
            write(_with_keys(part, by, {name: _texts(cells) for name, cells in columns.items()}))
    wins = Counter(name or "none" for name in table["best"]).most_common()
    if wins:
        _say(stream, "", *_tally(wins), "")
        close = f"Close calls, under 3: {table._close_calls:,} of {len(table):,}."
        poor = np.sum(~table["fits"] & ~np.isnan(table["ks"])) if "fits" in table.columns else 0
        _say(stream, f"Margins are in nats. {close}" + f" Nothing fits: {poor:,}." * bool(poor))


def _fits_column(part: dict[str, Any]) -> dict[str, list[str]]:
    """A table's column of checks, or no column if there are none."""
    if "fits" not in part:
        return {}
    checks = zip(part["fits"], part["ks"], strict=True)
    return {"fits": ["" if math.isnan(ks) else "yes" if fits else "no" for fits, ks in checks]}


def _p_value_column(p_values: list[float]) -> dict[str, list[str]]:
    """A table's column of p-values, or no column if there are none."""
    return {"p-value": ["" if math.isnan(p) else f"{p:.2g}" for p in p_values]} if p_values else {}


def _tally(wins: list[tuple[str, int]]) -> Iterator[str]:
    """A bar for each family, as long as its number of wins."""
    most, name_width = wins[0][1], max(len(name) for name, _ in wins)
    for name, count in wins:
        bar = "█" * math.ceil(count * min(1, _BAR_WIDTH / most))
        yield f"{name:<{name_width}}  {bar} {count:,}"


def _heading(names: list[str], n: float, missing: int) -> str:
    gaps = f" ({missing:,} missing)" if missing else ""
    return f"{', '.join(names)}: {n:,.12g} value{'' if n == 1 else 's'}{gaps}"


def _say(stream: IO[bytes], *lines: str) -> None:
    write_text(stream, "".join(printable(line) + "\n" for line in lines))


def _parts(table: Table, order: Sequence[int]) -> Iterator[dict[str, Any]]:
    """The table's columns, some rows at a time, and at least once."""
    for start in range(0, len(table) or 1, _ROWS_AT_ONCE):
        rows = list(order[start : start + _ROWS_AT_ONCE])
        yield {name: table[name][rows] for name in table}


def _with_keys(part: dict[str, Any], by: list[str], columns: dict[str, pa.Array]) -> pa.RecordBatch:
    keys = (
        [[key[place] for key in part["key"]] for place in range(len(by))]
        if by[1:]
        else [part["key"]]
    )
    names = [*by, *(unused_name(name, by) for name in columns)]
    return pa.record_batch([*map(_texts, keys), *columns.values()], names=names)


def _texts(cells: Any) -> pa.Array:
    return pa.array(list(cells), pa.string())


def _one_or_all(names: list[str]) -> str | list[str]:
    return names if names[1:] else names[0]


def as_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON."""
    return json.dumps(_finite(value), indent=indent, ensure_ascii=False, allow_nan=False)


def _finite(value: Any) -> Any:
    """`value` with null in place of NaN and infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {name: _finite(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
