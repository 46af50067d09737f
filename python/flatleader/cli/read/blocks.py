"""Bytes to text, in blocks: large from a file, and as they arrive from a pipe."""

import codecs
import gzip
import io
import select
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator

from flatleader.cli.errors import Refusal, quote

BLOCK_BYTES = 1 << 21
ROW_LIMIT = 2_000_000  # bytes; DuckDB's own limit
_GATHER_SECONDS = 0.02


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
    live = not stream.seekable()
    try:
        while block := _arrived(content) if live else content.read(BLOCK_BYTES):
            yield decoder.decode(block)
        yield decoder.decode(b"", final=True) + "\n"
    except UnicodeError:
        raise Refusal(
            f"the file is not {encoding} text: name its encoding, as in --encoding cp1252 or "
            "--encoding utf-16, or export a workbook as CSV"
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Refusal(f"the gzip file is damaged: {error}") from None


def _arrived(pipe: io.BufferedIOBase) -> bytes:
    """Wait for some bytes, then take what follows at once, so that a fast pipe fills a block."""
    block = bytearray(more := pipe.read1(BLOCK_BYTES))
    until = time.monotonic() + _GATHER_SECONDS
    while more and len(block) < BLOCK_BYTES and sys.platform != "win32":
        wait = until - time.monotonic()
        if wait <= 0 or not select.select([pipe], [], [], wait)[0]:
            break
        block += (more := pipe.read1(BLOCK_BYTES))
    return bytes(block)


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
