"""A selection in words, for a terminal or a notebook."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from flatleader._score import format_params
from flatleader._selection.reasons import grouped

if TYPE_CHECKING:
    from flatleader._selection.result import Selection

_WIDTH = 88


def listed(names: Sequence[str]) -> str:
    """``a``, ``a and b``, ``a, b and c``."""
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def verdict(selection: "Selection") -> str:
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


def _caption(selection: "Selection") -> str:
    values = f"{selection.n:,} value{'s' * (selection.n != 1)}"
    missing = f" ({selection.missing:,} missing)" * bool(selection.missing)
    return f"{values}{missing}, ranked by {selection.criterion}"


def _ranking(selection: "Selection") -> tuple[list[str], list[list[str]]]:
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


def wrapped(sentence: str, indent: str = "") -> str:
    """The sentence in lines of a readable length."""
    return textwrap.fill(
        sentence,
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=2 * indent,
        break_on_hyphens=False,
    )


def text(selection: "Selection") -> str:
    """The verdict, the ranking, any notes and the exclusions."""
    lines = [wrapped(selection.verdict)]
    if selection.best:
        header, rows = _ranking(selection)
        widths = [max(map(len, cells)) for cells in zip(header, *rows, strict=True)]
        lines.append(f"{_caption(selection)}:")
        for name, *numbers, params in (header, *rows):
            aligned = "  ".join(map(str.rjust, numbers, widths[1:]))
            lines.append(f"  {name.ljust(widths[0])}  {aligned}  {params}")
    lines += map(wrapped, selection.notes)
    exclusions = grouped(selection.excluded)
    if exclusions and (selection.best or exclusions[1:]):
        lines.append("Excluded:")
        lines += (wrapped(f"{names}: {reason}", "  ") for names, reason in exclusions)
    return "\n".join(lines)


def html(selection: "Selection") -> str:
    """The same for a notebook, with the exclusions folded away."""
    from flatleader import _html

    parts = [_html.paragraph(selection.verdict, strong=True)]
    if selection.best:
        header, rows = _ranking(selection)
        parts.append(_html.paragraph(f"{_caption(selection)}, in nats:"))
        parts.append(_html.table(header, rows, words=(0, len(header) - 1)))
    parts += map(_html.paragraph, selection.notes)
    if selection.excluded:
        reasons = _html.table(["families", "reason"], grouped(selection.excluded), words=(0, 1))
        parts.append(_html.folded(f"{len(selection.excluded)} excluded", reasons))
    return f"<div>{''.join(parts)}</div>"
