"""Where the rows of delimited text end, and which of them hold no data.

Arrow parses the rows. It would let a stray quote swallow those that follow, so quotes are checked
here first.
"""

import csv
import re
from functools import cache

import numpy as np

from flatleader.cli.read.blocks import LINE, after_last_line


class Dialect:
    """The grammar of rows with one delimiter. Text always ends with a line end."""

    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        d, pad = re.escape(delimiter), "" if delimiter == " " else " *+"
        quoted = r'"(?:[^"]++|"")*+"'
        cell = rf'(?:{pad}{quoted}{pad}|(?!{pad}")[^{d}\r\n]*+)'
        self._row = re.compile(rf"{cell}(?:{d}{cell})*+(?:\r\n?|\n)".encode())
        # Patterns that only untidy files need are compiled when they are used.
        self._rows = b"(?:%s)*+" % self._row.pattern
        self._quoted = rf"(?<![^{d}\r\n]){pad}({quoted}){pad}".encode()
        self._totals = rf'(?i)[ "{d}]*+((?:grand |sub)?totals?|sum)[ :"]*+{d}'.encode()
        self._filler = f" \t\r\n{delimiter}".encode()
        self._blank = rf"[ \t{d}]++[\r\n]".encode()
        self._is_edge = np.zeros(256, np.bool)
        self._is_edge[list(f'"\r\n{delimiter}'.encode())] = True

    def cut(self, text: bytes) -> tuple[bytes, bytes]:
        """The whole rows, and the rest, which starts with a row whose quote has not closed."""
        if b'"' not in text:
            return text, b""
        data = np.frombuffer(text, np.uint8)
        quotes = np.flatnonzero(data == ord('"'))
        before, after = data.take(quotes[::2] - 1), data.take(quotes[1::2] + 1)
        if self._is_edge.take(before).all() and self._is_edge.take(after).all():
            end = len(text)
            while (count := int(quotes.searchsorted(end))) % 2:
                end = after_last_line(text, int(quotes[count - 1]))
            return text[:end], text[end:]
        # A quote within a cell, as in 5" disk, or spaces around a quoted cell.
        rows = re.match(self._rows, text)
        end = rows.end() if rows else 0
        return re.sub(self._quoted, rb"\1", text[:end]), text[end:]

    def row_at(self, text: bytes, start: int) -> bytes:
        """The row that begins at `start`, or the line if its quotes are amiss."""
        row = self._row.match(text, start) or LINE.match(text, start)
        return row[0] if row else b""

    def cells(self, row: bytes) -> list[str]:
        """The cells of one row, without outer spaces."""
        text, spaced = row.decode(errors="replace"), self.delimiter != " "
        try:
            cells = next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=spaced))
        except csv.Error:
            cells = text.split(self.delimiter)
        return [cell.strip() for cell in cells]

    def width(self, row: bytes) -> int:
        """The number of cells in one row."""
        bare = re.sub(self._quoted, b"", row) if b'"' in row else row
        return bare.count(self.delimiter.encode()) + 1

    def may_have_blank_rows(self, text: bytes) -> bool:
        """Whether any line is only spaces and delimiters."""
        # A pattern that starts with one known byte is found much faster.
        later = (re.search(end + self._blank, text) for end in (b"\n", b"\r") if end in text)
        return bool(re.match(self._blank, text)) or any(later)

    def data_rows(self, text: bytes, drop_totals: bool) -> list[bytes]:
        """The rows that are not blank."""
        rows = self._row.findall(text) if b'"' in text else text.splitlines(keepends=True)
        rows = [row for row in rows if row.strip(self._filler)]
        return [row for row in rows if not self.total(row)] if drop_totals else rows

    def last_line(self, text: bytes) -> int:
        """Where the last line that is not blank begins."""
        end = len(text)
        while end and text[end - 1] in self._filler:
            end -= 1
        return after_last_line(text, end)

    def total(self, row: bytes) -> str | None:
        """The word with which the row starts, if that is one such as Total."""
        label = re.match(self._totals, row)
        return label[1].decode() if label else None


dialect = cache(Dialect)
