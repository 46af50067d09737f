"""Bytes to text, in blocks: large from a file, and as they arrive from a pipe."""

import codecs
import gzip
import io
import os
import select
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from flatleader.cli.errors import Refusal, quote

BLOCK_BYTES = 1 << 21
ROW_LIMIT = 2_000_000  # bytes; DuckDB's own limit
_GATHER_SECONDS, _WAKE_SECONDS = 0.02, 0.1


class _Pipe(io.FileIO):
    """Waits for some bytes, then takes those that follow at once, so a fast pipe fills a block."""

    def readinto(self, buffer: Any) -> int:
        # A signal that lands on a library's thread would not interrupt a plain read.
        while not self._is_ready(_WAKE_SECONDS):
            pass
        space, filled, until = memoryview(buffer), 0, time.monotonic() + _GATHER_SECONDS
        while more := super().readinto(space[filled:]):
            filled += more
            wait = until - time.monotonic()
            if filled == len(space) or wait <= 0 or not self._is_ready(wait):
                break
        return filled

    def _is_ready(self, seconds: float) -> bool:
        return bool(select.select([self], [], [], seconds)[0])


def open_bytes(path: Path | None) -> io.BufferedReader:
    """The local file at `path`, or else standard input."""
    file = str(path) if path else sys.stdin.fileno()
    is_plain = stat.S_ISREG(os.stat(file).st_mode) or sys.platform == "win32"
    return io.BufferedReader((io.FileIO if is_plain else _Pipe)(file, closefd=bool(path)))


def text_blocks(stream: io.BufferedReader, encoding: str) -> Iterator[str]:
    """The stream's text, without a byte-order mark and with every line ending in `\\n`."""
    try:
        name = codecs.lookup(encoding).name
        "".encode(name)  # refuses codecs such as hex, which do not make text
    except LookupError:
        raise Refusal(f"unknown encoding {quote(encoding)}") from None
    codec = codecs.getincrementaldecoder("utf-8-sig" if name == "utf-8" else name)()
    decoder = io.IncrementalNewlineDecoder(codec, translate=True)
    content = gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
    # A live pipe's block can have any size. Elsewhere only the last one is short.
    is_live = content is stream and not stream.seekable()
    read, least = (stream.read1, 1) if is_live else (content.read, BLOCK_BYTES)
    try:
        while len(block := read(BLOCK_BYTES)) >= least:
            yield decoder.decode(block)
        yield decoder.decode(block, final=True).removesuffix("\n") + "\n"
    except UnicodeError:
        raise Refusal(
            f"the file is not {encoding} text: name its encoding, as in --encoding cp1252 or "
            "--encoding utf-16, or export a workbook as CSV"
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Refusal(f"the gzip file is damaged: {error}") from None


def after_last_line(text: str) -> int:
    """The position just past the last whole line."""
    return text.rfind("\n") + 1


def whole_rows(blocks: Iterable[str], cut: Callable[[str], int] = after_last_line) -> Iterator[str]:
    """Cut the blocks anew at the ends of rows. What is left at the end comes last, as it is."""
    rest = ""
    for block in blocks:
        rest += block
        if end := cut(rest):
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > ROW_LIMIT:
            break  # The parser refuses this row, and knows its number.
    if rest:
        yield rest


def skip_lines(blocks: Iterable[str], count: int) -> Iterator[str]:
    """The blocks without their first `count` lines."""
    for block in blocks:
        *skipped, rest = block.split("\n", count)
        count -= len(skipped)
        if not count:
            yield rest
