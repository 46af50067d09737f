"""Keys that are read as text, matched with those of a saved state, whatever their types."""

import functools
import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa

from flatleader._input.keys.spellings import Part, parts


class SavedKeys:
    """The member `keys` of saved state."""

    def __init__(self, saved: list[Any]) -> None:
        self._columns = [_Column(part) for part in parts(saved)]
        self.width = len(self._columns)

    @property
    def spellings(self) -> list[set[str]]:
        """For each key column, its saved keys as text."""
        return [column.spellings for column in self._columns]

    def match(self, keys: list[pa.Array]) -> Any:
        """The key columns as `by` takes them, or None if they need no change."""
        if not any(column.may_differ for column in self._columns):
            return None
        matched = [column.match(cells) for column, cells in zip(self._columns, keys, strict=True)]
        return matched if matched[1:] else matched[0]


class _Column:
    def __init__(self, part: Part) -> None:
        self._part = part
        # The reader trims text and composes its accents, and the library does not.
        self._untidy = {
            tidy or None: text
            for text in part.texts
            if (tidy := unicodedata.normalize("NFC", text.strip())) != text or not text
            if not tidy or tidy not in part.texts
        }
        self.may_differ = bool(part.values or self._untidy)
        self._is_whole = not part.texts and {type(key) for key in part.values.values()} == {int}
        self._matched = functools.cache(self._match)
        self.spellings = {
            *(part.texts - set(self._untidy.values())),
            *filter(None, self._untidy),
            *(str(key) for key in part.values.values() if type(key) is int),
        }

    def match(self, cells: pa.Array) -> Any:
        if not self.may_differ:
            return cells
        coded = cells.dictionary_encode(null_encoding="encode")
        keys = list(map(self._matched, coded.dictionary.to_pylist()))
        return np.fromiter(keys, object, len(keys)).take(coded.indices.to_numpy())

    def _match(self, text: str | None) -> Any:
        if text in self._untidy:
            return self._untidy[text]
        # A new key among whole numbers is one too, so that the library's tables still join.
        if text and self._is_whole and re.fullmatch("0|-?[1-9][0-9]{0,17}", text):
            return int(text)
        return self._part.match(text)
