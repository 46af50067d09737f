"""A notice for keys that may be one key typed in two ways. They are never merged."""

import pyarrow as pa

from flatleader.cli.errors import quote, tell
from flatleader.cli.read.source import folded

# More keys than this are ids that a program wrote.
_MOST_KEYS = 1000


class Lookalikes:
    """Watches one key column, and speaks at most once."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] | None = {}

    def check(self, keys: pa.Array) -> None:
        """Compare these keys with each other and with the earlier ones."""
        if self._spellings is None:
            return
        for key in keys.unique().drop_null()[: _MOST_KEYS + 1].to_pylist():
            earlier = self._spellings.setdefault(folded(key).rstrip("."), key)
            if earlier != key:
                tell(f"the keys {quote(earlier)} and {quote(key)} look alike, but are two series")
            if earlier != key or len(self._spellings) > _MOST_KEYS:
                self._spellings = None
                return
