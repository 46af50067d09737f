"""The caller's data as outcomes: of a model, or of no family yet."""

import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._input.cells import LARGEST_EXACT, is_missing
from flatleader._input.from_numpy import Array
from flatleader._input.labels import distinct, encode, looked_up
from flatleader._input.readers import NATIVE, Values, is_vector, side_by_side
from flatleader._input.recognise import recognise
from flatleader._input.source import Codes, Frame, Kind, Single, Source, Wrap
from flatleader._model import Model
from flatleader._native import Keys, read_floats

_SCALARS = {int, bool, np.float64, np.float32, np.int64, np.int32, np.bool}


@dataclass(slots=True)
class Column:
    """Outcomes, flattened row by row.

    Attributes:
        values: Memory that is read in place, or a reader that converts block by block.
        rows: The number of outcomes.
        wrap: Gives per-row results the caller's own type.
        inputs: What is known of each row beforehand, by the crate's name, such as "exposure".
        labels: What each code stands for, where the reader needs to know.
        model: The model that takes these inputs, if it is not the one that they were read for.
    """

    values: Values
    rows: int
    wrap: Wrap = np.asarray
    inputs: dict[str, Values] | None = None
    labels: Keys | None = None
    model: Model | None = None

    @property
    def native(self) -> Any:
        """These rows as a native pass takes them."""
        is_plain = self.inputs is None and self.labels is None
        return self.values if is_plain else (self.values, self.inputs or {}, self.labels)

    def floats(self, start: int = 0, stop: int | None = None) -> NDArray[np.float64]:
        """The numbers, or some of them, with NaN for the missing."""
        size = self.values.size
        return read_floats(self.values, start, size if stop is None else min(stop, size))


@dataclass(frozen=True, slots=True)
class Survey:
    """A column before any family is chosen.

    Attributes:
        kind: Text and categorical types are labels. Dates and complex values count as numbers,
            and raise `InvalidValue` when they are read.
        column: The numbers; 0 and 1 for booleans; the codes for labels.
        labels: The labels that occur, in order of first appearance.
        codes: Each row's place among `labels`, or −1 if it is missing.
    """

    kind: Kind
    column: Column
    labels: list[Any] | None = None
    codes: Codes | None = None


def column(x: Any, model: Model) -> Column:
    """`x` as outcomes of `model`."""
    is_plain = type(x) is np.ndarray and x.ndim == 1 == model.width and model.codes is None
    if is_plain and x.dtype in NATIVE and x.flags.aligned and x.flags.c_contiguous:
        return Column(x, len(x))
    found = recognise(x)
    if model.width > 1 or (hasattr(model.family, "dim") and _has_rows(found)):
        return _vectors(found, model)
    source = one_column(found, model.label)
    values = source.numbers() if model.codes is None else encode(source, model.codes, model.other)
    return Column(values, len(source), found.wrap)


def single(x: Any, model: Model) -> float | None:
    """The number that stands for `x`, if that is one ordinary outcome. It spares a `column`."""
    if model.codes is not None:
        return model.codes.get(x) if isinstance(x, str | int) else None
    if type(x) in _SCALARS and model.width == 1 and -LARGEST_EXACT < x < LARGEST_EXACT:
        return float(x)
    return None


def survey(x: Any, reader: str = "selection") -> Survey:
    """What the column `x` holds."""
    found = recognise(x)
    source = one_column(found, reader)
    kind = source.kind()
    if kind != "labels":
        return Survey(kind, Column(source.numbers(), len(source), found.wrap))
    codes, labels = distinct(source)
    values = looked_up(codes, np.arange(len(labels)))
    return Survey(kind, Column(values, len(source), found.wrap), labels, codes)


def one_column(found: Source | Frame, reader: str) -> Source:
    """`found` as one column, or an error that names its `reader`."""
    if isinstance(found, Frame) and len(found.columns) == 1:
        return one_column(recognise(found.columns[0][1]), reader)
    if isinstance(found, Frame):
        names = reprlib.repr([name for name, _ in found.columns])
        raise ValueError(f"{reader} takes one column, not a dataframe: choose one of {names}")
    if isinstance(found, Array) and found.data.shape[1:] == (1,):
        return Array(found.data[:, 0])
    if getattr(found.data, "ndim", 1) != 1:
        raise ValueError(
            f"{reader} takes a one-dimensional column, not an array of shape {found.data.shape}"
        )
    return found


def _has_rows(found: Source | Frame) -> bool:
    """Whether vectors of one number come as rows. They may also come as a plain column."""
    return isinstance(found, Frame) or any(map(is_vector, found.objects(0, min(len(found), 1))))


def _vectors(found: Source | Frame, model: Model) -> Column:
    width = model.width
    expected = f"{model.label} takes rows of {width} numbers"
    if isinstance(found, Frame):
        if len(found.columns) != width:
            raise ValueError(f"{expected}, not a dataframe of {len(found.columns)} columns")
        columns = [one_column(recognise(part), "a row").numbers() for _, part in found.columns]
        return Column(side_by_side(columns, found.rows), found.rows, found.wrap)
    shape = getattr(found.data, "shape", (len(found),))
    if len(shape) == 1 and not isinstance(found, Single) and _is_one_row(found, width):
        if len(found) == width:
            return Column(found.numbers(), 1, np.ndarray.item)
    elif len(shape) == 1 or shape[1:] == (width,):
        return Column(found.vectors(width), len(found), found.wrap)
    raise ValueError(f"{expected}, not an array of shape {shape}")


def _is_one_row(source: Source, width: int) -> bool:
    """Whether a flat container holds the numbers of one row, and not rows."""
    first = source.objects(0, min(len(source), width))
    if len(source) != width and all(map(is_missing, first)):
        return False
    return not any(map(is_vector, first))
