"""Notebook output. All text passes through `escape` here, and nowhere is markup taken from data."""

from collections.abc import Container, Iterable, Sequence
from html import escape

# Without the last two, a notebook would typeset whatever stands between dollar signs.
_CLASSES = "dataframe tex2jax_ignore mathjax_ignore"


def paragraph(text: str, *, strong: bool = False) -> str:
    """A paragraph of plain text."""
    return f"<p><strong>{escape(text)}</strong></p>" if strong else f"<p>{escape(text)}</p>"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], words: Container[int]) -> str:
    """A table, whose columns are aligned as numbers unless their position is in `words`."""

    def line(tag: str, cells: Sequence[str]) -> str:
        sides = ("left" if place in words else "right" for place in range(len(cells)))
        return "".join(
            f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
    head = f"<tr>{line('th', header)}</tr>"
    return f'<table class="{_CLASSES}"><thead>{head}</thead><tbody>{body}</tbody></table>'


def folded(summary: str, markup: str) -> str:
    """`markup`, hidden until the reader opens `summary`."""
    return f"<details><summary>{escape(summary)}</summary>{markup}</details>"
