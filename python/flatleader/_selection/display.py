"""A selection in words, for a terminal or a notebook."""

import math

from flatleader._display.text import listed, table, wrapped
from flatleader._score import format_params
from flatleader._selection.findings import Findings
from flatleader._selection.reasons import grouped

LEADERS = 5
"""The families that are shown unless all are asked for."""
_REFUTED = 0.05


def fit(selection: Findings) -> str | None:
    """Whether the winner describes the data, if that can be checked."""
    best, check = selection.best, selection._series.check
    if best is None or check is None or best == "categorical":
        return None
    gap = f"{check.ks:.2g}"
    if check.fits:
        sentence = f"{best} fits: its cdf is within {gap} of the data's, as chance allows."
        if (p_value := selection.known_p_values.get(best, 1.0)) <= _REFUTED:
            sentence += (
                f" Its p-value of {p_value:.2g} comes from the order of the rows, "
                "which are sorted, drift or depend on each other."
            )
        return sentence
    who = (
        "Nothing fits"
        if selection._series.candidates.is_automatic
        else "None of these families fits"
    )
    saving = f", and a histogram is {check.histogram_saving:,.0f} nats shorter"
    return (
        f"{who}: the cdf of {best}, the closest, is off by up to {gap}"
        f"{saving * (check.histogram_saving >= 1)}."
    )


def lead(selection: Findings) -> str:
    """Who wins, and how surely."""
    best, margin = selection.best, selection.margin
    if best is None:
        return f"No winner: {selection.reason}."
    least, runner_up = selection.codelengths[best], [*selection.codelengths, ""][1]
    if rivals := selection.close:
        ahead = selection.codelengths[rivals[0]] - least
        by = "under 0.1" if ahead < 0.05 else f"only {ahead:.1f}"
        others = [*rivals[:3], f"{len(rivals) - 3} more"] if rivals[4:] else rivals
        return (
            f"Close call: {best} leads by {by} nats, "
            f"so these data do not tell it apart from {listed(others)}."
        )
    if math.isinf(margin):
        return f"Best: {best}, the only candidate."
    why = ", which contains it" * (margin < 3)
    return f"Best: {best}, {margin:,.1f} nats ahead of {runner_up}{why}."


def verdict(selection: Findings) -> str:
    """The lead, unless the winner does not fit."""
    is_poor = selection.best and (check := selection._series.check) and not check.fits
    return (is_poor and fit(selection)) or lead(selection)


def headlines(selection: Findings) -> list[str]:
    """Whether the winner fits, and then, if it does or may, by how much it leads."""
    return [*filter(None, dict.fromkeys([fit(selection), verdict(selection)]))]


def shown(selection: Findings, *, is_full: bool) -> tuple[int, bool, str]:
    """How many families are listed, whether the exclusions are, and what is left out in words."""
    ranked, excluded = len(selection.codelengths), len(selection.excluded)
    if is_full or not selection._series.candidates.is_automatic:
        return ranked, bool(ranked) or len(grouped(selection.excluded)) > 1, ""
    left = [f"{ranked - LEADERS} more ranked"] * (ranked > LEADERS)
    left += [f"{excluded} excluded"] * bool(ranked and excluded)
    return LEADERS, False, listed(left) if left else ""


def _caption(selection: Findings) -> str:
    values = f"{selection.n:,.12g} value{'s' * (selection.n != 1)}"
    missing = f" ({selection.missing:,} missing)" * bool(selection.missing)
    return f"{values}{missing}, ranked by {selection.criterion}"


def _ranking(selection: Findings) -> tuple[list[str], list[list[str]]]:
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


def text(selection: Findings, *, is_full: bool = False) -> str:
    """The verdict, the ranking, any notes and the exclusions."""
    lines = [*map(wrapped, headlines(selection))]
    count, with_exclusions, left_out = shown(selection, is_full=is_full)
    if selection.best:
        header, rows = _ranking(selection)
        lines.append(f"{_caption(selection)}:")
        lines += (f"  {line}" for line in table([header, *rows[:count]], (0, len(header) - 1)))
        lines += [f"  ({left_out}: see report())"] * bool(left_out)
    lines += map(wrapped, selection.notes)
    if with_exclusions and (exclusions := grouped(selection.excluded)):
        lines.append("Excluded:")
        lines += (wrapped(f"{names}: {reason}", "  ") for names, reason in exclusions)
    return "\n".join(lines)


def notebook(selection: Findings) -> str:
    """The same for a notebook, with the long list and the exclusions folded away."""
    from flatleader._display import html

    parts = [html.paragraph(line, strong=True) for line in headlines(selection)]
    if selection.best:
        header, rows = _ranking(selection)
        count, words = shown(selection, is_full=False)[0], (0, len(header) - 1)
        parts.append(html.paragraph(f"{_caption(selection)}, in nats:"))
        parts.append(html.table(header, rows[:count], words=words))
        if rest := rows[count:]:
            parts.append(html.folded(f"{len(rest)} more", html.table(header, rest, words=words)))
    parts += map(html.paragraph, selection.notes)
    if selection.excluded:
        reasons = html.table(["families", "reason"], grouped(selection.excluded), words=(0, 1))
        parts.append(html.folded(f"{len(selection.excluded)} excluded", reasons))
    return f"<div>{''.join(parts)}</div>"
