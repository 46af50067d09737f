"""The keys of state that the command line shares with the library.

The command line reads every key as text. In such state `7` and `"7"` are one key, and so are a
date and its ISO spelling.
"""

import datetime
import functools
import json
import re
import uuid
from collections.abc import Hashable, Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any, Self

import numpy as np

from flatleader._input.keys.grouping import Grouping, group
from flatleader._input.keys.types import as_column, as_objects, decode, encode

# No zero comes first, so 007 is not 7.
_NUMERAL = r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?"
_TIME = r"([0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.]{5,18})?)(Z|[-+][0-9]{2}:?[0-9]{2})?"


class Part:
    """The saved keys of one column, or one place in a key of several."""

    def __init__(self, saved: Iterable[Any]) -> None:
        self.texts: set[str] = set()
        self.values: dict[Hashable, Any] = {}
        for key in saved:
            if isinstance(key, str):
                self.texts.add(key)
            elif key is not None:
                self.values[_meaning(key)] = key

    @functools.cached_property
    def _texts_by_meaning(self) -> dict[Hashable, str]:
        return {_read(text): text for text in sorted(self.texts, reverse=True)}

    def match(self, key: Any) -> Any:
        """The saved key of another type that is spelt as `key` is, or else `key`."""
        if isinstance(key, str):
            is_new = self.values and key not in self.texts
            return self.values.get(_read(key), key) if is_new else key
        if key is None or not self.texts or (meaning := _meaning(key)) in self.values:
            return key
        return self._texts_by_meaning.get(meaning, key)


def parts(saved: list[Any]) -> list[Part]:
    """A `Part` for each column, from the member `keys` of saved state."""
    columns = zip(*(key if isinstance(key, list) else [key] for key in saved), strict=False)
    return [Part(map(_decoded, column)) for column in columns]


def with_metadata(state: str, metadata: Any) -> str:
    """The JSON of a state, with the member `metadata`."""
    return f'{state.rstrip().removesuffix("}")},"metadata":{json.dumps(metadata)}}}'


class Shared:
    """What a stream keeps of state that the command line saved."""

    def __init__(self, metadata: dict[str, Any], keys: list[Any]) -> None:
        self.metadata, self._parts = metadata, parts(keys)

    @classmethod
    def of(cls, state: str) -> Self | None:
        """From valid state, if it records the columns that it has learnt."""
        document = json.loads(state) if '"metadata"' in state else {}
        metadata = document.get("metadata")
        if isinstance(metadata, dict) and "columns" in metadata:
            return cls(metadata, document.get("keys") or [])
        return None

    def key(self, key: Any) -> Any:
        """`key` as the state spells it."""
        own = key if isinstance(key, tuple) else (key,)
        if len(own) != len(self._parts):
            return key
        matched = tuple(part.match(one) for part, one in zip(self._parts, own, strict=True))
        return matched if isinstance(key, tuple) else matched[0]

    def groups(self, groups: Grouping) -> Grouping:
        """`groups` with their keys as the state spells them."""
        keys = as_objects(groups.keys)
        matched = list(map(self.key, keys))
        if all(a is b or a == b for a, b in zip(keys, matched, strict=True)):
            return groups
        return group(as_column(matched)[groups.native.codes()])


def _decoded(key: Any) -> Any:
    return decode(*next(iter(key.items()))) if isinstance(key, dict) else key


def _meaning(key: Any) -> Hashable:
    """What a key that is not text shares with its spellings."""
    match coded := key if isinstance(key, int | float) else encode(key):
        case bool():
            return "bool", coded
        case int():
            return coded
        case float():
            return Decimal(str(coded))
        case ("integer" | "decimal", text):
            return Decimal(text)
        case ("time", text):
            return "time", str(text)
        case ("bytes", text):
            return str(text)
    return str(key)


def _read(text: str) -> Hashable:
    """The meaning of the key that `text` spells."""
    if re.fullmatch(_NUMERAL, text):
        return Decimal(text)
    if text.lower() in ("true", "false"):
        return "bool", text.lower() == "true"
    with suppress(ValueError):
        if time := re.fullmatch(_TIME, text):
            offset = datetime.datetime.fromisoformat(text).utcoffset() or datetime.timedelta()
            minutes = np.timedelta64(offset // datetime.timedelta(minutes=1), "m")
            return _meaning(np.datetime64(time[1]) - minutes)
        if len(text) == 36:
            return str(uuid.UUID(text))
    return text
