"""CSV and TSV. Arrow parses blocks of rows as text, so that no type is guessed."""

import re
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from flatleader.cli import threads
from flatleader.cli.errors import BadRow, Refusal, quote
from flatleader.cli.read.blocks import ROW_LIMIT, not_text
from flatleader.cli.read.header import Header, read_header
from flatleader.cli.read.part import Commas, Part, slices
from flatleader.cli.read.source import Request
from flatleader.cli.text import each_column

_QUOTE_SECONDS, _WIDE = 1.0, 4000
_STAND_IN = "\x1f"  # For a delimiter outside ASCII, which Arrow does not take.


def read_delimited(
    blocks: Iterator[bytes], request: Request, is_live: bool = False
) -> Generator[Part, None, None]:
    """Rows of strings."""
    given = delimiter = request.source.delimiter
    if given is not None:
        delimiter = given.replace("\\t", "\t")
        if len(delimiter) != 1 or delimiter in '"\r\n\0':
            raise Refusal("--delimiter takes one character other than a quote, or \\t for a tab")
        if not delimiter.isascii():
            blocks = (block.replace(given.encode(), _STAND_IN.encode()) for block in blocks)
            delimiter = _STAND_IN
    header = read_header(blocks, request, delimiter)
    parser = _Parser(header, request)
    commas: Commas = None
    if header.dialect.delimiter == ";":
        commas = (
            "seen"
            if re.search(rb"(?m)(^|;)-?\d+,\d+(;|\r?$)", header.below[:100_000])
            else "likely"
        )
    texts = _whole_rows(chain([header.below], blocks), header, request, is_live)
    if is_live:
        parsed = (parser.parse(text) for text in texts)
    elif request.every_column and len(header.names) > _WIDE:
        parsed = threads.mapped(parser.parse, _in_pairs(texts), workers=1)
    else:
        parsed = threads.mapped(parser.parse, texts)
    with closing(parsed):
        for rows, fault in parsed:
            if given and not given.isascii():
                rows = _restored(rows, given)
            for some in slices(rows):
                yield Part(some, commas)
            if fault:
                raise BadRow(fault)


def _in_pairs(texts: Iterator[bytes]) -> Iterator[bytes]:
    """Fewer and larger blocks, since each column of each block has a cost."""
    for text in texts:
        try:
            text += next(texts, b"")
        except Refusal:
            yield text
            raise
        yield text


def _restored(rows: pa.RecordBatch, delimiter: str) -> pa.RecordBatch:
    columns = each_column(lambda c: pc.replace_substring(c, _STAND_IN, delimiter), rows)
    return pa.record_batch(columns, [n.replace(_STAND_IN, delimiter) for n in rows.schema.names])


def _whole_rows(
    blocks: Iterable[bytes], header: Header, request: Request, is_live: bool
) -> Iterator[bytes]:
    """The blocks, cut anew at the ends of rows: at least one, though it may be empty."""
    dialect, width = header.dialect, len(header.names)
    rest = total = b""
    opened = time.monotonic()
    for number, block in enumerate(blocks):
        text = b""
        if block:
            was_open = bool(rest)
            text, rest = dialect.cut(rest + block)
            if text or not was_open:
                opened = time.monotonic()
        # A row that starts with Total waits to see if it is the last, but not through a pause.
        text, total = total + text, b""
        last = dialect.last_line(text)
        may_be_total = (block or not is_live) and request.source.totals is None
        if may_be_total and dialect.total(text[last:]) and not text.count(b'"', last) % 2:
            text, total = text[:last], text[last:]
        if text or not number:
            yield text
        # A cell with a line break arrives whole, or else its lines do not look like rows.
        is_late = is_live and rest and time.monotonic() - opened > _QUOTE_SECONDS
        if len(rest) > ROW_LIMIT or (
            is_late and any(dialect.width(line) == width for line in rest.splitlines()[1:] if line)
        ):
            break
    if rest:
        yield total
        line = rest.splitlines()[0].decode(errors="replace")
        raise BadRow(f"has a quote that does not close at the end of a cell: {quote(line)}")
    if label := dialect.total(total):
        raise BadRow(
            f"is the last, and starts with {quote(label)}: "
            "pass --totals drop if it sums the others, or --totals keep"
        )


class _Parser:
    """Parses whole rows. Untidy text takes a slower way, row by row."""

    def __init__(self, header: Header, request: Request) -> None:
        self._dialect, self._width = header.dialect, len(header.names)
        self._source = request.source
        needed = request.needed(header.names)
        self._probe = needed.index(request.outcomes(header.names)[0])
        self._names = [header.names[place] for place in needed]
        self._ids = list(map(str, range(self._width)))
        self._parsing = pyarrow.csv.ParseOptions(
            delimiter=self._dialect.delimiter, newlines_in_values=True
        )
        self._converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(map(str, needed), pa.string()),
            include_columns=list(map(str, needed)),
            null_values=[],
            true_values=[],
            false_values=[],
        )

    def parse(self, text: bytes) -> tuple[pa.RecordBatch, str | None]:
        """The rows up to the first bad one, and what is wrong with that."""
        drop_totals = self._source.totals == "drop"
        rows = None if drop_totals else self._arrow(text)
        if rows is not None and not self._has_blanks(rows, text):
            return rows, None
        lines = self._dialect.data_rows(text, drop_totals)
        if (rows := self._arrow(b"".join(lines))) is not None:
            return rows, None
        for index, line in enumerate(lines):
            if fault := self._fault(line):
                return self.parse(b"".join(lines[:index]))[0], fault
        return self.parse(b"")[0], "or one soon after it cannot be read"

    def _arrow(self, text: bytes) -> pa.RecordBatch | None:
        reading = pyarrow.csv.ReadOptions(
            column_names=self._ids, use_threads=False, block_size=len(text) + 1
        )
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text or b"\n"), reading, self._parsing, self._converting
            )
        except pa.ArrowInvalid:
            return None
        [rows] = table.combine_chunks().to_batches() or [
            pa.record_batch([pa.array([], pa.string())] * len(self._names), self._names)
        ]
        return rows.rename_columns(self._names)

    def _has_blanks(self, rows: pa.RecordBatch, text: bytes) -> bool:
        """Rows are searched only if the cell of an outcome is empty, as is each of a blank row."""
        cells = rows.column(self._probe)
        is_suspect = len(cells) and pc.min(cells).as_py() < "!"
        return bool(is_suspect) and self._dialect.may_have_blank_rows(text)

    def _fault(self, row: bytes) -> str | None:
        text = row.decode(errors="replace")
        if (width := self._dialect.width(row)) != self._width:
            amount = "more" if width > self._width else "fewer"
            return f"has {amount} cells than the header's {self._width:,}: {quote(text.strip())}"
        if text.encode() != row and self._arrow(row) is None:
            return not_text(self._source.encoding)
        return None
