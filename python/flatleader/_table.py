"""Results with one row for each key."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from flatleader._display import text
from flatleader._errors import require
from flatleader._score import format_params, with_text_keys

_SHOWN_ROWS = 12
_SHOWN_CHARACTERS = 40


class Table:
    """Named columns of one length, each a NumPy array: `table["regret"]`.

    Iteration yields the names, as for a dataframe, and `rows()` yields the rows.
    """

    __module__ = "flatleader"
    __slots__ = ("_columns", "_originals")

    def __init__(
        self, columns: Mapping[str, Any], originals: Mapping[str, Any] | None = None
    ) -> None:
        """`originals` are the columns of the key in the caller's types, so that results join."""
        self._columns = {
            name: values if isinstance(values, np.ndarray) else np.fromiter(values, object)
            for name, values in columns.items()
        }
        self._originals = dict(originals or {})
        if len(set(map(len, self._columns.values()))) > 1:
            raise ValueError("the columns of a table must have one length")

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._columns)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if not isinstance(name, str) or name not in self._columns:
            raise KeyError(f"there is no column {name!r}, only {', '.join(self._columns)}")
        return self._columns[name]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            cure = (
                "" if name[0] == "_" else ': take a column as result["name"], or call to_pandas()'
            )
            raise AttributeError(f"a {type(self).__name__} has no attribute {name!r}{cure}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        return self.columns == other.columns and all(_same(self[n], other[n]) for n in self)

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column as a list, by name."""
        return {
            name: list(values) if values.dtype.kind in "mM" else values.tolist()
            for name, values in self._columns.items()
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict."""
        for row in zip(*self.to_dict().values(), strict=True):
            yield dict(zip(self._columns, row, strict=True))

    def _flat(self) -> "Table":
        """The columns of a dataframe."""
        return self

    def _shown(self) -> "Table":
        """The columns to print."""
        return self._flat()

    def to_pandas(self) -> Any:
        """The table as a pandas dataframe."""
        pd = require("pandas", "pandas")
        columns: dict[str, Any] = {}
        for name, values in self._flat()._columns.items():
            is_whole = values.dtype == object and pd.api.types.infer_dtype(values) == "integer"
            columns[name] = pd.array(values.tolist()) if is_whole else values
            if values.ndim > 1:
                columns[name] = np.fromiter(values, object)
        originals = list(self._originals.values())
        if len(originals) == 1 and isinstance(originals[0], pd.api.extensions.ExtensionArray):
            columns["key"] = originals[0]
        return pd.DataFrame(columns)

    def to_polars(self) -> Any:
        """The table as a Polars dataframe. A key of several columns is a struct."""
        pl = require("polars", "polars")
        columns: dict[str, Any] = dict(self._flat()._columns)
        originals = list(self._originals.values())
        if originals and all(isinstance(one, pl.Series) for one in originals):
            key = originals[0] if len(originals) == 1 else pl.DataFrame(self._originals).to_struct()
            columns["key"] = key
        return pl.DataFrame({name: _to_series(pl, values) for name, values in columns.items()})

    def _preview(self) -> list[list[str]]:
        """The names, and the first and last rows, as short and printable text."""
        count, half = len(self), _SHOWN_ROWS // 2
        shown = range(count) if count <= _SHOWN_ROWS else [*range(half), None, *range(-half, 0)]
        cells = [
            ["…" if row is None else _show(self[name][row], name) for name in self] for row in shown
        ]
        return [[_printable(cell) for cell in row] for row in [self.columns, *cells]]

    def _words(self) -> list[int]:
        return [place for place, name in enumerate(self) if self[name].dtype.kind not in "iuf"]

    def _caption(self) -> str:
        return f"{len(self):,} row{'s' * (len(self) != 1)}"

    def __repr__(self) -> str:
        shown = self._shown()
        return "\n".join([*text.table(shown._preview(), shown._words()), f"({self._caption()})"])

    def _repr_html_(self) -> str:
        from flatleader._display import (
            html,  # Its table of entities would slow `import flatleader`.
        )

        shown = self._shown()
        names, *rows = shown._preview()
        return html.table(names, rows, shown._words()) + html.paragraph(self._caption())


def _same(a: NDArray[Any], b: NDArray[Any]) -> bool:
    return a.shape == b.shape and bool(((a == b) | ((a != a) & (b != b))).all())


def _to_series(pl: Any, values: Any) -> Any:
    """Polars infers nothing from an array of objects, and knows few of NumPy's units of time."""
    if isinstance(values, pl.Series):
        return values
    if values.dtype.kind in "mM":
        unit = np.datetime_data(values.dtype)[0]
        is_known = unit in ("ms", "us", "ns") or values.dtype == "M8[D]"
        return pl.Series(values if is_known else values.astype(f"{values.dtype.kind}8[us]"))
    if values.dtype != object:
        return pl.Series(values, nan_to_null=True)
    items = values.tolist()
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {tuple} and None not in items:
        parts = (_to_series(pl, np.fromiter(part, object)) for part in zip(*items, strict=True))
        return pl.DataFrame({str(place): part for place, part in enumerate(parts)}).to_struct()
    if kinds in ({np.datetime64}, {np.timedelta64}):
        return _to_series(pl, np.array(items, dtype=kinds.pop()))
    return pl.Series(list(map(with_text_keys, items)) if dict in kinds else items, strict=False)


def _show(value: Any, name: str) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(_show(part, name) for part in value)})"
    if isinstance(value, np.ndarray | list):
        return f"[{', '.join(_show(part, name) for part in value[:8])}]"
    if isinstance(value, dict) and name in ("params", "before", "after"):
        return format_params(value)
    if isinstance(value, dict):
        return ", ".join(f"{label}={_show(part, name)}" for label, part in value.items())
    if isinstance(value, np.datetime64) and name != "key":
        return str(value).replace("T", " ").removesuffix(".000000")
    return f"{value:.6g}" if isinstance(value, float) and name != "key" else str(value)


def _printable(text: str) -> str:
    short = text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in short)
