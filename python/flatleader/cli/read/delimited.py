"""CSV and TSV. The header settles the delimiter, and DuckDB parses the rows as text.

DuckDB's sniffer is not used: to fit a dialect it skips rows or merges columns without a word.
"""

import csv
import glob
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from flatleader.cli import sql
from flatleader.cli.errors import Refusal, blaming, quote
from flatleader.cli.read.blocks import ROW_LIMIT, after_last_line, whole_rows
from flatleader.cli.read.source import Source, matches

# The comma is last, so that a lone column of decimal commas is not taken for two.
_DELIMITERS = "\t;|,"
_TITLE_LINES = 50
_PARSE = """
    SELECT {cells} FROM read_csv(
        $1, columns = $2, delim = $3, max_line_size = $4, quote = '"', escape = '"',
        header = false, auto_detect = false, hive_partitioning = false, store_rejects = true)
"""


class _Dialect:
    """Where rows end, and which of them hold no data, for one delimiter."""

    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        d = re.escape(delimiter)
        cell = rf'(?: ?"(?:[^"]++|"")*+"|(?! ?"))[^{d}\n]*+'
        row = rf"{cell}(?:{d}{cell})*+\n"
        self._row = re.compile(row)
        self._rows = re.compile(rf"(?:{row})*+")
        self._blank = re.compile(rf"\n[ \t{d}]*+\n")
        self.totals = re.compile(
            rf'[ "{d}]*+((?:grand |sub)?totals?|sum)[ :"]*+{d}', flags=re.IGNORECASE
        )

    def cut(self, text: str) -> int:
        """The position just past the last whole row. A line break in quotes ends no row."""
        if '"' in text and (rows := self._rows.match(text)):
            return rows.end()
        return after_last_line(text)

    def first(self, text: str) -> str:
        """The first row."""
        row = self._row.match(text)
        return row[0] if row else text

    def data(self, text: str, drop_totals: bool) -> str:
        """The text without its blank rows."""
        if not (drop_totals or self._blank.search("\n" + text)) or not self.cut(text):
            return text
        return "".join(
            row
            for row in self._row.findall(text)
            if row.strip(" \t\n" + self.delimiter) and not (drop_totals and self.totals.match(row))
        )


def read_delimited(
    start: str, blocks: Iterator[str], source: Source, every_column: bool
) -> Iterator[pa.RecordBatch]:
    """Rows of strings. `start` is the text already taken from `blocks`; it holds the header."""
    lines = start.split("\n", _TITLE_LINES)[:-1]
    dialect = _Dialect(_delimiter(next(filter(str.strip, lines), ""), source))
    texts = whole_rows(chain([start], blocks), dialect.cut)
    texts = filter(None, (dialect.data(text, source.totals == "drop") for text in texts))
    first = next(texts, "")
    header = dialect.first(first)
    names = _cells(header, dialect.delimiter)
    if source.no_header:
        names, header = [str(number + 1) for number in range(len(names))], ""
    else:
        _check_header(names, lines, source)
    needed = source.needed(names, every_column)

    done, last = 0, ""
    with TemporaryDirectory(prefix="flatleader-") as folder:
        for text in chain([first.removeprefix(header)], texts):
            columns = _parse(text, Path(folder, "block"), dialect, len(names), needed, done)
            yield pa.record_batch(columns, names=[names[position] for position in needed])
            done, last = done + len(columns[0]), text[after_last_line(text[:-1]) :]
    if source.totals is None and (label := dialect.totals.match(last)):
        raise Refusal(
            f"row {done:,}, the last, starts with {quote(label[1])}: "
            "pass --totals drop if it sums the others, or --totals keep"
        )


def _cells(row: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise Refusal(f"the header cannot be read: {error}") from None
    return [cell.strip() for cell in cells]


def _delimiter(header: str, source: Source) -> str:
    """The delimiter that shows the most of the wanted columns, and then the most columns."""
    if source.delimiter is not None:
        delimiter = source.delimiter.replace("\\t", "\t")
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise Refusal("--delimiter takes one character other than a quote, or \\t for a tab")
        return delimiter

    def merit(delimiter: str) -> tuple[int, int]:
        names = _cells(header, delimiter)
        found = 0 if source.no_header else sum(bool(matches(n, names)) for n in source.wanted)
        return found, len(names)

    return max(_DELIMITERS.replace(source.decimal, ""), key=merit)


def _check_header(names: list[str], lines: list[str], source: Source) -> None:
    """Refuse a first row that is data or a title, and name the option that mends it."""

    def has_wanted(names: list[str]) -> bool:
        return all(matches(name, names) for name in source.wanted)

    if not has_wanted(names):
        for above, line in enumerate(lines):
            if has_wanted(_cells(line, _delimiter(line, source))):
                number = source.skip + above
                raise Refusal(f"the header seems to be on line {number + 1}: pass --skip {number}")
    elif source.column:
        return
    if any(re.fullmatch(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", name, re.I) for name in names[-1:]):
        raise Refusal(
            f"the first line has {quote(names[-1])} where a name belongs: if the file has no "
            "header pass --no-header, and otherwise check --column"
        )


def _parse(
    text: str, spool: Path, dialect: _Dialect, width: int, needed: list[int], done: int
) -> list[pa.Array]:
    """The needed columns of some rows, of which `done` came before."""
    if not text:
        return [pa.array([], pa.string()) for _ in needed]
    # DuckDB reads only files, and only in full buffers: a pipe's rows would wait for one.
    with blaming(spool):
        spool.write_bytes(text.encode())
    columns = sql.query(
        _PARSE.format(cells=", ".join(f"c{position}" for position in needed)),
        glob.escape(str(spool)),
        {f"c{position}": "VARCHAR" for position in range(width)},
        dialect.delimiter,
        ROW_LIMIT,
    )
    lines, faults, rows = sql.query(
        "SELECT line, error_type::VARCHAR, csv_line FROM reject_errors ORDER BY line LIMIT 1"
    )
    sql.execute("DROP TABLE reject_errors; DROP TABLE reject_scans")
    if len(lines):
        cause = {
            "TOO MANY COLUMNS": f"has more cells than the header's {width}",
            "MISSING COLUMNS": f"has fewer cells than the header's {width}",
            "UNQUOTED VALUE": "has a quote that does not close at the end of a cell",
            "LINE SIZE OVER MAXIMUM": f"is over {ROW_LIMIT:,} bytes long, or a quote never closes",
        }.get(faults[0].as_py(), "cannot be read")
        raise Refusal(f"row {done + lines[0].as_py():,} {cause}: {quote(rows[0].as_py().strip())}")
    return columns
