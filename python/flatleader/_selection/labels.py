"""Labels in a selection: counted here, and shown to the crate as numbers that stand in for them."""

import itertools
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._columns.cells import is_number

Counts: TypeAlias = dict[Any, int]

MOST_LABELS = 100_000
"""A series with more distinct labels than this holds identifiers, and is no longer counted."""

# Text gets numbers so large that no column of counts or codes holds them.
_FIRST_STAND_IN, _STAND_IN_STEP = 2.0**100, 2.0**60


def stand_ins(labels: Iterable[Hashable]) -> dict[Hashable, float]:
    """A distinct number for each label, which is the label itself if that is a number."""
    return {
        label: float(label) if is_number(label) else _FIRST_STAND_IN + place * _STAND_IN_STEP  # type: ignore[arg-type]
        for place, label in enumerate(labels)
    }


def add(totals: dict[int, Counts | None], series: int, counts: Counts | None) -> None:
    """Add `counts` to those of a series. None stands for too many."""
    own = totals.setdefault(series, {})
    if own is not None:
        for label, count in (counts or {}).items():
            own[label] = own.get(label, 0) + count
        if counts is None or len(own) > MOST_LABELS:
            totals[series] = None


def count(
    labels: list[Any], codes: NDArray[Any], groups: NDArray[Any] | None
) -> Iterator[tuple[int, Counts]]:
    """Each group that has a label, and its counts in order of first appearance."""
    if groups is None:
        yield 0, dict(zip(labels, np.bincount(codes[codes >= 0]).tolist(), strict=True))
        return
    pairs = (groups.astype(np.int64) * len(labels) + codes)[codes >= 0]
    pairs, first_rows, counts = np.unique(pairs, return_index=True, return_counts=True)
    owners, places = np.divmod(pairs, len(labels))
    order = np.lexsort((first_rows, owners))
    rows = zip(owners[order].tolist(), places[order].tolist(), counts[order].tolist(), strict=True)
    for owner, own in itertools.groupby(rows, key=lambda row: row[0]):
        yield owner, {labels[place]: times for _, place, times in own}
