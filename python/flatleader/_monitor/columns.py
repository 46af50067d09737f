"""The columns that a monitor watches: numbers as they are, and labels by their codes."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._errors import InvalidValue
from flatleader._input.labels import distinct
from flatleader._input.named import name_column, resolve
from flatleader._input.recognise import recognise
from flatleader._input.source import Frame, Source
from flatleader._native import read_floats


@dataclass(frozen=True, slots=True)
class Values:
    """One column of one batch. `names` has the label of each code, if they are labels."""

    floats: NDArray[np.float64]
    names: dict[int, str] | None


def split(x: Any, keywords: dict[str, Any]) -> tuple[dict[Hashable, Source], bool]:
    """The columns to watch, and whether `x` is a dataframe.

    In a dataframe the `keywords` may name columns. Those are put in their place, and not watched.
    """
    found = None if isinstance(x, Mapping) else recognise(x)
    if isinstance(found, Source) and getattr(found.data, "ndim", 1) != 2:
        return {None: _one(found)}, False
    if isinstance(found, Source):
        pairs: list[tuple[Hashable, Any]] = list(enumerate(found.data.T))
    else:
        pairs = list(x.items() if found is None else found.columns)
    if len({str(name) for name, _ in pairs}) < len(pairs):
        raise ValueError("two columns have the same name: rename one")
    watched = {name: _one(recognise(data)) for name, data in resolve(dict(pairs), keywords).items()}
    if len({len(source) for source in watched.values()}) > 1:
        raise ValueError("the columns must have one length")
    return watched, True


def _one(found: Source | Frame) -> Source:
    if isinstance(found, Frame) or getattr(found.data, "ndim", 1) != 1:
        raise ValueError("each column to watch must be one-dimensional")
    return found


def read(name: Hashable, source: Source, has_labels: bool | None) -> Values:
    """The values of a column, as labels if they are, or if `has_labels` says that they were."""
    try:
        if not (source.kind() == "labels" if has_labels is None else has_labels):
            return Values(read_floats(source.numbers(), 0, len(source)), None)
        places, labels = distinct(source)
    except InvalidValue as error:
        if name is not None:
            name_column(error, name)
        raise
    texts = list(map(_text, labels))
    codes = list(map(_code, texts))
    return Values(np.array([*codes, np.nan]).take(places), dict(zip(codes, texts, strict=True)))


def _text(label: Any) -> str:
    """A column of integers turns into floats when one is missing, so 1.0 is the label 1."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _code(text: str) -> int:
    """Six bytes of a hash: a float holds them, and they are the same in every process."""
    import hashlib  # It would slow `import flatleader`.

    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=6).digest()
    return int.from_bytes(digest)
