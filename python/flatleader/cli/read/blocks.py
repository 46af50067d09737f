"""Bytes to blocks of whole lines in UTF-8. An empty block marks a pause in a live pipe."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import IO

from flatleader.cli.errors import BadRow, Refusal, quote
from flatleader.cli.read.pipe import Pipe

BLOCK_BYTES = 1 << 22
ROW_LIMIT = 8_000_000
LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)")


def text_blocks(stream: IO[bytes] | Pipe, encoding: str) -> Iterator[bytes]:
    """The stream's lines, each with its end, and without a byte-order mark."""
    try:
        name = codecs.lookup(encoding).name
        "".encode(name)  # refuses codecs such as hex, which do not make text
    except LookupError:
        raise Refusal(f"unknown encoding {quote(encoding)}") from None
    if isinstance(stream, Pipe):
        blocks = stream.blocks(BLOCK_BYTES)
    else:
        blocks = _file_blocks(stream, b"\n" if name == "utf-8" else b"")
    lines = _whole_lines(blocks if name == "utf-8" else _as_utf8(blocks, name))
    for block in lines:
        yield block.removeprefix(codecs.BOM_UTF8)
        if block:
            break
    yield from lines


def not_text(encoding: str) -> str:
    """What to say of bytes that are not in the encoding."""
    return (
        f"is not {encoding} text: name the encoding, as in --encoding cp1252 or --encoding utf-16"
    )


def after_last_line(text: bytes, end: int | None = None) -> int:
    """The position just past the last line end before `end`."""
    feed = text.rfind(b"\n", 0, end)
    return max(feed, text.rfind(b"\r", max(feed, 0), end)) + 1


def skip_lines(blocks: Iterable[bytes], count: int) -> Iterator[bytes]:
    """The blocks without their first `count` lines."""
    after_return = False
    for block in blocks:
        start = int(count > 0 and after_return and block.startswith(b"\n"))
        while count and (line := LINE.match(block, start)):
            start, count = line.end(), count - 1
        after_return = block.endswith(b"\r") if block else after_return
        yield block[start:]


def _file_blocks(stream: IO[bytes], line_end: bytes) -> Iterator[bytes]:
    """A last line with no end gets one here. A batch of its own could change a last digit."""
    while len(block := stream.read(BLOCK_BYTES)) == BLOCK_BYTES:
        yield block
    if block:
        yield block if block.endswith(line_end) else block + line_end


def _as_utf8(blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in blocks:
            yield decoder.decode(block).encode()
        decoder.decode(b"", final=True)
    except UnicodeError:
        raise Refusal(f"the file {not_text(encoding)}") from None


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        if end := after_last_line(block):
            yield b"".join((rest, memoryview(block)[:end]))
            rest = block[end:]
        elif block:
            rest += block
            if len(rest) > ROW_LIMIT:
                raise BadRow(f"is over {ROW_LIMIT:,} bytes long")
        else:
            yield b""
    if rest:
        yield rest + b"\n"
