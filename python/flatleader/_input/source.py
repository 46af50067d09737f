"""What is asked of a container, with answers that serve for any sequence of Python objects."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._input.cells import floats, is_measurement, is_missing, is_number, refusal
from flatleader._input.readers import BATCH, Converted, Values, by_rows, flatten

Kind: TypeAlias = Literal["numbers", "booleans", "labels"]
Codes: TypeAlias = NDArray[np.signedinteger[Any]]
Wrap: TypeAlias = Callable[[NDArray[np.float64]], Any]


class Numbering(dict[Hashable, int]):
    """Numbers labels in order of first appearance. A missing value gets −1."""

    def __missing__(self, label: Hashable) -> int:
        return -1 if is_missing(label) else self.setdefault(label, len(self))


class Source:
    """One column in the caller's container. A subclass adds what its library does faster."""

    __slots__ = ("data",)

    def __init__(self, data: Any) -> None:
        self.data = data

    def __len__(self) -> int:
        return len(self.data)

    def objects(self, start: int, stop: int) -> Sequence[Any]:
        """Some rows as Python objects."""
        objects: Sequence[Any] = self.data[start:stop]
        return objects

    def _batches(self) -> Iterator[tuple[int, Sequence[Any]]]:
        for start in range(0, len(self), BATCH):
            yield start, self.objects(start, min(start + BATCH, len(self)))

    def kind(self) -> Kind:
        """What the column holds, going by its first value that is not missing.

        Dates and the like count as numbers, so that reading them says what is wrong.
        """
        present = (value for _, batch in self._batches() for value in batch)
        present = (value for value in present if not is_missing(value))
        first = next(present, 0)
        if isinstance(first, bool | np.bool):
            return "booleans" if all(isinstance(v, bool | np.bool) for v in present) else "numbers"
        return "numbers" if is_number(first) or is_measurement(first) else "labels"

    def numbers(self) -> Values:
        """One number for each row."""
        return Converted(len(self), lambda start, stop: floats(self.objects(start, stop), start))

    def vectors(self, width: int) -> Values:
        """`width` numbers for each row."""
        return by_rows(
            len(self), width, lambda start, stop: flatten(self.objects(start, stop), start, width)
        )

    def factorise(self) -> tuple[Codes, list[Any]]:
        """Each row's code, or −1 if it is missing, and the labels in order of first appearance."""
        numbering, codes = Numbering(), np.empty(len(self), np.int32)
        for start, batch in self._batches():
            try:
                codes[start : start + len(batch)] = list(map(numbering.__getitem__, batch))
            except TypeError:
                for row, label in enumerate(batch, start):
                    try:
                        codes[row] = -1 if is_missing(label) else numbering[label]
                    except TypeError:
                        raise refusal(row, label, "cannot be a label") from None
        plain = np.str_ | np.bytes_ | np.bool | np.number
        return codes, [
            label.item() if isinstance(label, plain) and not is_measurement(label) else label
            for label in numbering
        ]

    def categories(self) -> list[Any] | None:
        """The labels that the column's type allows, in its order, if it lists them."""
        return None

    def wrap(self, results: NDArray[np.float64]) -> Any:
        """Per-row results in the caller's type."""
        return results


class Single(Source):
    """One outcome on its own, whose result is a float."""

    __slots__ = ()

    def wrap(self, results: NDArray[np.float64]) -> Any:
        return results.item()


@dataclass(frozen=True, slots=True)
class Frame:
    """A dataframe: its columns with their names, each in its library's own type."""

    columns: list[tuple[Hashable, Any]]
    rows: int
    wrap: Wrap
