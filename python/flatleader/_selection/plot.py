"""The data with the leading fits."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from flatleader._errors import require
from flatleader._input import survey
from flatleader._selection import panels
from flatleader._selection.batch import feed
from flatleader._selection.candidates import fresh
from flatleader._selection.empirical import Empirical
from flatleader._selection.findings import Findings
from flatleader._selection.fits import Fits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FITS, _MOST_LABELS = 3, 20
_PANELS = {"density": panels.density, "qq": panels.qq, "survival": panels.survival}
_SPELLINGS = {"q-q": "qq", "log-survival": "survival", "log_survival": "survival"}


def plot(selection: Findings, data: Any, ax: "Axes | None", kind: str) -> "Axes":
    """See `Selection.plot`."""
    fits = selection._series
    if (kind := _SPELLINGS.get(kind, kind)) not in _PANELS:
        raise ValueError(f"kind must be 'density', 'qq' or 'survival', not {kind!r}")
    if selection.best is None:
        raise ValueError(f"there is no fit to draw: {selection.reason}")
    if fits.native.width > 1:
        raise ValueError("only outcomes that are single numbers or labels can be drawn")
    if fits.has_labels and kind != "density":
        raise ValueError("labels have no order, so only kind='density' can be drawn")
    as_labels = fits.has_labels or (kind == "density" and _is_only_categorical(selection))
    numbers = None if as_labels else _numbers(fits, data)
    pyplot = require("matplotlib.pyplot", "plot")
    if ax is None:
        ax = pyplot.subplots(figsize=(7, 4), layout="constrained")[1]

    if numbers is None:
        _draw_labels(ax, selection, data)
    else:
        _PANELS[kind](ax, numbers, list(_leaders(selection)))
    lead = "a close call" if selection.close else "the best"
    lead = "the closest, but no fit," if fits.check and not fits.check.fits else lead
    ax.set_title(f"{selection.best}: {lead} on {selection.n:,.12g} values", parse_math=False)
    if data is None and (aside := sum(count for _, count in fits.findings.outliers)):
        ax.set_xlabel(ax.get_xlabel() or f"{aside:g} far-out value{'s' * (aside > 1)} not shown")
    ax.spines[["top", "right"]].set_visible(False)
    place = {"density": "best", "qq": "upper left", "survival": "lower left"}[kind]
    for text in ax.legend(frameon=False, loc=place, fontsize="small").get_texts():  # type: ignore[call-overload]
        text.set_parse_math(False)
    return ax


def _numbers(fits: Fits, data: Any) -> Empirical:
    other, sample = fresh(["normal"], "ml", None, {}), fits.sketched.findings.sample()
    if data is not None:
        feed(other, data, None, 0)
        sample = other.findings(0).sample()
    elif sample is None and fits.values:  # With a half-life there is no sketch.
        other.feed(fits.values(), 0, None, True)
        sample = other.findings(0).sample()
    if sample is None:
        raise ValueError("there are no finite numbers to draw: pass the column as `data`")
    return Empirical.of(*sample)


def _is_only_categorical(selection: Findings) -> bool:
    return all(isinstance(score.params.get("p"), dict) for score in selection.scores.values())


def _leaders(selection: Findings) -> Iterator[panels.Curve]:
    """The leading families, each with the style of its line."""
    least = min(selection.codelengths.values())
    # A categorical fit only repeats the bars, so it is drawn where it wins.
    best, *rivals = selection.codelengths
    for place, name in enumerate([best, *(one for one in rivals if one != "categorical")][:_FITS]):
        nats = selection.codelengths[name]
        label = f"{name} (+{nats - least:,.1f} nats)" if place else name
        line = {"linestyle": ("-", "--", ":")[place], "linewidth": 1.6 if place else 2.4}
        own = selection._series.distribution(name, selection.scores[name].params)
        yield panels.Curve(own, {"label": label, "color": f"C{place}", **line})


def _draw_labels(ax: "Axes", selection: Findings, data: Any) -> None:
    counts: dict[Any, Any] = selection._series.counts() or {}
    if data is not None:
        seen = survey(data)
        values = seen.column.floats()
        counts = Counter(values[~np.isnan(values)].tolist())
        if seen.labels is not None:
            counts = {seen.labels[int(code)]: count for code, count in counts.items()}
    shares = selection.scores[selection.best or ""].params["p"]
    shown = list(shares)
    if len(shown) > _MOST_LABELS:
        shown = sorted(shown, key=shares.get, reverse=True)[:_MOST_LABELS]
        ax.set_xlabel(f"the {len(shown)} most frequent of {len(shares):,}")
    places, total = range(len(shown)), max(sum(counts.values()), 1)
    ax.bar(places, [counts.get(label, 0) / total for label in shown], **panels.BAR)
    ax.plot(places, [shares[label] for label in shown], "o", label=selection.best)
    names = [str(label)[:24] for label in shown]
    slant: Any = {"rotation": 45, "ha": "right"} if sum(map(len, names)) > 60 else {}
    ax.set_xticks(places, names, parse_math=False, **slant)
    ax.set_ylabel("probability")
    ax.set_ylim(0, 1.25 * ax.get_ylim()[1])  # Room for the legend.
