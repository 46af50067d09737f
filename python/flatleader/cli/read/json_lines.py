"""JSON Lines: one object a line. Cells stay JSON, so no type is guessed and no digit lost."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from flatleader.cli.errors import BadRow, Refusal, quote, tell
from flatleader.cli.read.blocks import not_text
from flatleader.cli.read.part import Part
from flatleader.cli.read.source import Request, matches
from flatleader.cli.text import NULL

_ANY_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_FAILURES = (msgspec.DecodeError, UnicodeError, RecursionError)
# Python writes these words, which JSON lacks. Strings are matched only to be passed over.
_WORDS = {b"NaN": b"null", b"Infinity": b"1e999"}
_STRING_OR_WORD = re.compile(rb'"(?:[^"\\\r\n]|\\.)*+"|NaN|Infinity')


def read_json_lines(blocks: Iterable[bytes], request: Request) -> Iterator[Part]:
    """Rows of JSON values. The columns are the fields of the first block."""
    names: list[str] = []
    known: dict[str, None] = {}
    decoder = None
    for block in blocks:
        if b"NaN" in block or b"Infinity" in block:
            block = _STRING_OR_WORD.sub(lambda found: _WORDS.get(found[0], found[0]), block)
        if not (lines := list(filter(bytes.strip, block.splitlines()))):
            continue
        fault, rows = None, _decoded(decoder, lines, block)
        if rows is None:
            fields, count, fault = _survey(lines, request)
            if not count:
                raise BadRow(fault)
            if decoder is None:
                names = [fields[place] for place in request.needed(fields)]
            else:
                _check_new([field for field in fields if field not in known], names, request)
            known |= dict.fromkeys([*names, *fields])
            decoder = _decoder(list(known))
            rows = list(map(decoder, lines[:count]))
        columns = [_column(rows, f"f{place}") for place in range(len(names))]
        yield Part(pa.record_batch(columns, names))
        if fault:
            raise BadRow(fault)


def _decoder(fields: list[str]) -> Callable[[bytes], Any]:
    """Decodes an object that has no other fields, to one with the members f0, f1, …"""
    renamed = {f"f{place}": field for place, field in enumerate(fields)}

    def by_dict(line: bytes) -> SimpleNamespace:
        cells = _ANY_OBJECT.decode(line)
        row = SimpleNamespace(**{name: cells.pop(f, b"null") for name, f in renamed.items()})
        if cells:
            raise msgspec.ValidationError("unknown field")
        return row

    # A struct is several times quicker, but cannot have such names.
    if any(re.search(r'["\\\0-\x1f]', field) for field in fields):
        return by_dict
    members = [(name, msgspec.Raw, b"null") for name in renamed]
    kind = msgspec.defstruct("Row", members, rename=renamed, forbid_unknown_fields=True, gc=False)
    return msgspec.json.Decoder(kind).decode


def _decoded(
    decoder: Callable[[bytes], Any] | None, lines: list[bytes], block: bytes
) -> list[Any] | None:
    try:
        if not block.isascii():
            block.decode()
        return list(map(decoder, lines)) if decoder else None
    except _FAILURES:
        return None


def _survey(lines: list[bytes], request: Request) -> tuple[list[str], int, str | None]:
    """The fields and the number of the rows before the first bad one, and its fault."""
    objects, fault = [], None
    for line in lines:
        try:
            objects.append(_ANY_OBJECT.decode(line.decode()))
        except UnicodeError:
            fault = not_text(request.source.encoding)
        except _FAILURES:
            fault = (
                f"is not a JSON object: {quote(line.decode().strip())}. "
                "The file must have one object a line, as jq -c '.[]' makes of an array"
            )
        if fault:
            break
    fields = list(dict.fromkeys(chain.from_iterable(objects)))
    for name in request.wanted:
        if name in fields and any(name not in row for row in objects):
            _check_spelling(name, [field for field in fields if field != name])
    return fields, len(objects), fault


def _check_new(fields: list[str], names: list[str], request: Request) -> None:
    for place in request.used(names):
        _check_spelling(names[place], fields)
    for field in fields if request.every_column else []:
        tell(f"the field {quote(field)} is not in the first rows, so it is left out")


def _check_spelling(name: str, others: list[str]) -> None:
    """Refuse a field that some rows spell another way, since it would read as missing there."""
    if found := matches(name, others):
        raise Refusal(f"the field {quote(name)} is also spelt {quote(others[found[0]])}")


def _column(rows: list[Any], member: str) -> pa.Array:
    text = pa.array([b"\n".join(map(attrgetter(member), rows))], pa.binary()).view(pa.string())
    cells = pc.split_pattern(text, "\n").flatten()
    return pc.if_else(pc.equal(cells, "null"), NULL, cells).cast(pa.json_())
