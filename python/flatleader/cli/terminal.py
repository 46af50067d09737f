"""What keeps a user's text inert on a terminal."""

import re

# Control characters, line separators and the marks that reorder text from right to left.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str, keep: str = "") -> str:
    """Spell out each character that a terminal would obey, except those in `keep`."""
    return _ACTIVE.sub(lambda c: c[0] if c[0] in keep else f"\\u{ord(c[0]):04x}", text)
