"""The labels of the two arms, and which of them is the first."""

import reprlib
from typing import Any, NamedTuple, Self

import numpy as np

from flatleader._input.cells import refusal
from flatleader._input.labels import distinct
from flatleader._input.outcomes import one_column
from flatleader._input.readers import Values
from flatleader._input.recognise import check_index, recognise
from flatleader._input.source import Source
from flatleader.families import Label


def plain(label: Any) -> Label:
    """A label as saved state can hold it."""
    label = label.item() if isinstance(label, np.bool | np.integer | np.floating) else label
    if isinstance(label, float) and label.is_integer():
        return int(label)
    return label if isinstance(label, str | int) else str(label)


def _rank(label: Label) -> tuple[int, Any]:
    """Numbers sort by value also as text, which is how the command line reads them."""
    try:
        return 0, float(label)
    except ValueError:
        return 1, str(label).casefold()


def _is_same(one: Label, other: Label) -> bool:
    return one == other or (type(one) is not type(other) and str(one) == str(other))


def _distinct(source: Source) -> tuple[Any, list[Any]]:
    """As `distinct`. In an array of two labels, comparisons find them far sooner than hashing."""
    data = source.data
    if type(data) is np.ndarray and data.dtype.kind in "biuU" and len(data):
        is_other = data != data[0]
        other = data[is_other.argmax()]
        if np.array_equal(is_other, data == other):
            return is_other.view(np.uint8), [data[0].item(), other.item()]
    return distinct(source)


class Arms(NamedTuple):
    """The arms so far. Saved state holds these fields as the argument `found`.

    Attributes:
        labels: What the codes 0 and 1 stand for, in the order in which they were met.
        reversed: Whether the code 1 is the first arm.
    """

    labels: tuple[Label, ...] = ()
    reversed: bool = False

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> Self:
        """Those of a model with these arguments."""
        baseline = arguments.get("baseline")
        found = arguments.get("found", {"labels": [] if baseline is None else [baseline]})
        labels = found.get("labels") if isinstance(found, dict) else None
        if not isinstance(labels, list) or labels[2:] or labels != list(map(plain, labels)):
            raise ValueError("cannot read the saved state: it is damaged in its arms")
        return cls(tuple(labels), found.get("reversed") is True)

    @property
    def ordered(self) -> tuple[Label, ...]:
        """The first arm and the second."""
        return self.labels[::-1] if self.reversed else self.labels

    def read(self, arm: Any, x: Any, has_baseline: bool) -> tuple["Arms", Values]:
        """The arms once these rows are known too, and the code of each row."""
        check_index(x, arm, "arm")
        source = one_column(recognise(arm), "arm")
        (codes, met), labels, places = _distinct(source), list(self.labels), []
        for code, label in enumerate(map(plain, met)):
            same = [place for place, known in enumerate(labels) if _is_same(known, label)]
            if not same and len(labels) == 2:
                two = " and ".join(map(reprlib.repr, labels))
                reason = f"is a third arm, besides {two}: compare two at a time"
                if has_baseline:
                    reason += ", of which one is the baseline"
                error = refusal(int(np.argmax(codes == code)), label, reason)
                error.role = "arm"
                raise error
            places.append(same[0] if same else len(labels))
            labels += [] if same else [label]

        is_reversed = self.reversed
        if len(self.labels) < 2 == len(labels) and not has_baseline:
            declared = [plain(label) for label in source.categories() or []]
            rank: Any = declared.index if all(label in declared for label in labels) else _rank
            is_reversed = rank(labels[1]) < rank(labels[0])
        # Unsigned codes have no missing value among them, and may be right as they are.
        if places != [0, 1] or codes.dtype != np.uint8:
            codes = np.array([*places, np.nan], np.float32).take(codes)
        return Arms(tuple(labels), is_reversed), codes
