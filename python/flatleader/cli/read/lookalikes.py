"""A notice for keys that may be one key typed in two ways. They are never merged."""

import re
from collections.abc import Iterable
from decimal import Decimal

import pyarrow as pa

from flatleader.cli.errors import quote, tell
from flatleader.cli.read.source import folded

# More new keys than this are ids that a program wrote.
_MOST_KEYS, _MOST_NOTICES = 10_000, 5
_NUMERAL = re.compile(r"[-+]?[0-9]+(\.0*)?")


class Lookalikes:
    """Watches one key column. `saved` are its keys in a saved state."""

    def __init__(self, saved: Iterable[str] = ()) -> None:
        self._saved = set(saved)
        self._seen = {None, *self._saved}
        self._spellings: dict[str | Decimal, str] = {}
        self._keys_left, self._notices_left = _MOST_KEYS, _MOST_NOTICES

    @property
    def has_many(self) -> bool:
        """Whether there have been too many keys to compare."""
        return self._keys_left <= 0

    def check(self, keys: pa.Array) -> None:
        """Compare the new keys among these with each other and with the earlier ones."""
        if self.has_many or not self._notices_left:
            return
        distinct = keys.unique()[: len(self._seen) + self._keys_left]
        if not (new := [key for key in distinct.to_pylist() if key not in self._seen]):
            return
        self._spellings = self._spellings or {_likeness(key): key for key in self._saved}
        for key in new[: self._keys_left]:
            self._seen.add(key)
            earlier = self._spellings.setdefault(_likeness(key), key)
            if earlier != key and self._notices_left:
                self._notices_left -= 1
                which = (
                    "the saved key {} and the key" if earlier in self._saved else "the keys {} and"
                )
                tell(f"{which.format(quote(earlier))} {quote(key)} look alike, but are two series")
        self._keys_left -= len(new)


def _likeness(key: str) -> str | Decimal:
    return Decimal(key) if _NUMERAL.fullmatch(key) else folded(key).rstrip(".\0")
