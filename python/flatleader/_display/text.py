"""Plain text for a terminal."""

import textwrap
from collections.abc import Container, Iterator, Sequence

_WIDTH = 88


def table(rows: Sequence[Sequence[str]], words: Container[int]) -> Iterator[str]:
    """The lines of a table, whose columns are aligned as numbers unless they are in `words`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if place in words else str.rjust for place in range(len(widths))]
    for row in rows:
        cells = (pad(cell, width) for cell, width, pad in zip(row, widths, pads, strict=True))
        yield "  ".join(cells).rstrip()


def listed(names: Sequence[str]) -> str:
    """``a``, ``a and b``, ``a, b and c``."""
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def wrapped(sentence: str, indent: str = "") -> str:
    """The sentence in lines of a readable length."""
    return textwrap.fill(
        sentence,
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=2 * indent,
        break_on_hyphens=False,
    )
