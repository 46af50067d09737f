"""Cells to labels and keys, which are text in every format."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from flatleader.cli.text import NULL, as_text, content


def trimmed(column: pa.Array, missing: Sequence[str] | None = None) -> pa.Array:
    """The cells as text without outer spaces. An empty one is null, as is any in `missing`."""
    text = pc.utf8_trim_whitespace(as_text(column))
    return without(text, missing or [])


def without(text: pa.Array, missing: Sequence[str]) -> pa.Array:
    """`text` with null for empty cells and those in `missing`."""
    gaps = pc.is_in(text, pa.array(["", *missing])) if missing else pc.equal(text, "")
    return pc.if_else(gaps, NULL, text) if gaps.true_count else text


def labels(column: pa.Array, missing: Sequence[str] | None = None) -> pa.Array:
    """The cells as `trimmed` gives them, with accents composed."""
    text = trimmed(column, missing)
    if np.frombuffer(content(text), np.uint8).max(initial=0) < 128:
        return text
    # Some versions of Arrow's own `utf8_normalize` decompose where they should compose.
    coded = text.dictionary_encode()
    composed = [unicodedata.normalize("NFC", label) for label in coded.dictionary.to_pylist()]
    return pa.array(composed, pa.string()).take(coded.indices)
