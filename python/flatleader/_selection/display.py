"""A selection in words, for a terminal or a notebook."""

import math
from typing import Protocol

from flatleader._display.text import listed, table, wrapped
from flatleader._score import Score, format_params
from flatleader._selection.reasons import grouped


class Shown(Protocol):
    """What is shown of a `Selection`."""

    criterion: str
    n: int
    missing: int
    codelengths: dict[str, float]
    scores: dict[str, Score]
    excluded: dict[str, str]
    reason: str | None
    notes: list[str]

    @property
    def best(self) -> str | None: ...
    @property
    def margin(self) -> float: ...
    @property
    def close(self) -> list[str]: ...
    @property
    def known_p_values(self) -> dict[str, float]: ...


def verdict(selection: Shown) -> str:
    """Who wins, and how surely."""
    best, margin = selection.best, selection.margin
    if best is None:
        return f"No winner: {selection.reason}."
    if rivals := selection.close:
        lead = "under 0.1" if margin < 0.05 else f"only {margin:.1f}"
        return (
            f"Close call: {best} leads by {lead} nats, "
            f"so these data do not tell it apart from {listed(rivals)}."
        )
    if math.isinf(margin):
        return f"Best: {best}, the only candidate."
    return f"Best: {best}, {margin:,.1f} nats ahead of {list(selection.codelengths)[1]}."


def _caption(selection: Shown) -> str:
    values = f"{selection.n:,} value{'s' * (selection.n != 1)}"
    missing = f" ({selection.missing:,} missing)" * bool(selection.missing)
    return f"{values}{missing}, ranked by {selection.criterion}"


def _ranking(selection: Shown) -> tuple[list[str], list[list[str]]]:
    """The table's header and rows. The first and last columns are words."""
    least = min(selection.codelengths.values())
    rows = [
        [name, f"{nats:,.2f}", f"{nats - least:,.2f}", format_params(selection.scores[name].params)]
        for name, nats in selection.codelengths.items()
    ]
    header = ["family", "codelength", "behind", "parameters"]
    if p_values := selection.known_p_values:
        header.insert(-1, "p-value")
        for row in rows:
            row.insert(-1, f"{p_values[row[0]]:.2g}" if row[0] in p_values else "-")
    return header, rows


def text(selection: Shown) -> str:
    """The verdict, the ranking, any notes and the exclusions."""
    lines = [wrapped(verdict(selection))]
    if selection.best:
        header, rows = _ranking(selection)
        lines.append(f"{_caption(selection)}:")
        lines += (f"  {line}" for line in table([header, *rows], (0, len(header) - 1)))
    lines += map(wrapped, selection.notes)
    exclusions = grouped(selection.excluded)
    if exclusions and (selection.best or exclusions[1:]):
        lines.append("Excluded:")
        lines += (wrapped(f"{names}: {reason}", "  ") for names, reason in exclusions)
    return "\n".join(lines)


def notebook(selection: Shown) -> str:
    """The same for a notebook, with the exclusions folded away."""
    from flatleader._display import html

    parts = [html.paragraph(verdict(selection), strong=True)]
    if selection.best:
        header, rows = _ranking(selection)
        parts.append(html.paragraph(f"{_caption(selection)}, in nats:"))
        parts.append(html.table(header, rows, words=(0, len(header) - 1)))
    parts += map(html.paragraph, selection.notes)
    if selection.excluded:
        reasons = html.table(["families", "reason"], grouped(selection.excluded), words=(0, 1))
        parts.append(html.folded(f"{len(selection.excluded)} excluded", reasons))
    return f"<div>{''.join(parts)}</div>"
