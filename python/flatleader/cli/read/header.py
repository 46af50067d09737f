"""Find the header of delimited text, below any title or notes, and with it the delimiter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from flatleader.cli.errors import Refusal, listed, quote
from flatleader.cli.read.blocks import not_text
from flatleader.cli.read.dialect import Dialect, dialect
from flatleader.cli.read.source import Request, matches

# The comma is last, so that a lone column of decimal commas is not taken for two.
_DELIMITERS = "\t;|,"
_MOST_TITLE_ROWS, _NOTES, _MOST_BYTES, _PATIENCE_TICKS = 100, 5, 1 << 24, 10
_SEP_LINE = re.compile(rb'(?i)\s*"?sep=([^"\r\n])"?[ ,;]*(?:\r\n?|\n)')
_NUMBER = re.compile(r"(?i)[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?")


@dataclass(frozen=True)
class Header:
    """The names of the columns, and what was read of the text below them."""

    names: list[str]
    dialect: Dialect
    below: bytes


@dataclass(frozen=True)
class _Row:
    cells: list[str]
    dialect: Dialect
    start: int
    end: int
    is_wanted: bool
    """Whether it has every name that the command asks for."""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def numeric(self) -> list[bool]:
        return [bool(_NUMBER.fullmatch(cell)) for cell in self.cells]


def read_header(blocks: Iterator[bytes], request: Request, delimiter: str | None) -> Header:
    """Take blocks until the header is among them, or is plainly not."""
    head, ticks = b"", 0
    for block in blocks:
        head, ticks = head + block, 0 if block else ticks + 1
        if len(head) > _MOST_BYTES:
            break
        found = _find(_rows(head, request, delimiter), request)
        if found and (ticks or _has_data(head, found, request, delimiter)):
            break
        count = 0 if found else sum(1 for _ in _rows(head, request, delimiter))
        if count >= _MOST_TITLE_ROWS or (count > 1 and ticks >= _PATIENCE_TICKS):
            break
    first = next(_rows(head, request, delimiter), None)
    if first is None:
        raise Refusal("the input is empty")
    if request.source.no_header:
        names = [str(number + 1) for number in range(len(first.cells))]
        return Header(names, first.dialect, head[first.start :])
    found = _find(_rows(head, request, delimiter), request)
    rows = [found] if found else list(_rows(head, request, delimiter))
    row = found or _likeliest(rows)
    text = head[row.start : row.end]
    if b"\0" in text or text.decode(errors="replace").encode() != text:
        raise Refusal(f"the file {not_text(request.source.encoding)}")
    if text.startswith(b'{"'):
        above = request.source.skip + len(head[: row.start].splitlines())
        raise Refusal(f"JSON Lines seem to start on line {above + 1}: pass --skip {above}")
    if not (found and request.source.column) and _NUMBER.fullmatch(row.cells[-1]):
        raise Refusal(
            f"the first line has {quote(row.cells[-1])} where a name belongs: if the file has no "
            "header pass --no-header, and otherwise check --column"
        )
    if not found and (other := next((one for one in rows if one.is_wanted), None)):
        above = request.source.skip + len(head[: other.start].splitlines())
        raise Refusal(
            f"the header seems to be {listed(rows[0].cells)}: check the names of the columns, "
            f"or if it is on line {above + 1} pass --skip {above}"
        )
    return Header(row.cells, row.dialect, head[row.end :])


def _rows(head: bytes, request: Request, delimiter: str | None) -> Iterator[_Row]:
    """The first rows that are not blank, each split by the delimiter that suits it best."""
    source, start, count = request.source, 0, 0
    wanted = [] if source.no_header else request.wanted
    if named := _SEP_LINE.match(head):  # Excel's way to name the delimiter.
        delimiter, start = delimiter or named[1].decode("latin-1"), named.end()

    def split(candidate: str) -> tuple[tuple[int, int], _Row]:
        text = dialect(candidate).row_at(head, start)
        cells = dialect(candidate).cells(text)
        found = sum(bool(matches(name, cells)) for name in wanted)
        width = 0 if candidate in (source.decimal, source.thousands) else len(cells)
        row = _Row(cells, dialect(candidate), start, start + len(text), found == len(wanted))
        return (found, width), row

    while start < len(head) and count < _MOST_TITLE_ROWS:
        _, row = max(map(split, delimiter or _DELIMITERS), key=lambda pair: pair[0])
        start = row.end
        if row.filled:
            count += 1
            yield row


def _find(rows: Iterator[_Row], request: Request) -> _Row | None:
    """The first row with the wanted names, unless it is a title or a row of data that has them."""
    if request.source.no_header or not request.wanted:
        return next(rows, None)
    above = None
    for row in rows:
        if row.is_wanted:
            break
        above = row
    else:
        return None
    below = list(islice(rows, _NOTES)) if above or row.filled <= 2 else []
    if above and above.end == row.start and above.filled >= row.filled > 1:
        # It continues a table, so it is a header only if it has names where the rest has numbers.
        pairs = (zip(row.numeric, later.numeric, strict=False) for later in below)
        if below and not any(theirs and not ours for pair in pairs for ours, theirs in pair):
            return None
        if not below and any(row.numeric):
            return None
    for later in below if row.filled <= 2 else []:
        if later.is_wanted and later.filled > row.filled and not any(later.numeric):
            return later
    return row


def _has_data(head: bytes, header: _Row, request: Request, delimiter: str | None) -> bool:
    """Whether enough has come below `header` to show that it is not a title."""
    if header.filled > 2:
        return len(head) > header.end + 1
    below = (row for row in _rows(head, request, delimiter) if row.start >= header.end)
    return any(any(row.numeric) or number == _NOTES for number, row in enumerate(below, 1))


def _likeliest(rows: list[_Row]) -> _Row:
    """The row to list when no row has the wanted names: the first that is about as full as any."""
    most = max(row.filled for row in rows)
    return next(row for row in rows if 2 * row.filled > most)
