"""JSON Lines: one object a line. Cells stay JSON, so that no type has to be guessed."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from flatleader.cli import sql
from flatleader.cli.errors import Refusal, quote, tell
from flatleader.cli.read.blocks import ROW_LIMIT, whole_rows
from flatleader.cli.read.source import Source, matches

_FIELDS = "SELECT CASE WHEN json_valid(line) AND line ^@ '{' THEN json_keys(line) END FROM block"
_CELLS = "SELECT json_extract(line, $1) FROM block"


def read_json_lines(
    blocks: Iterable[str], source: Source, every_column: bool
) -> Iterator[pa.RecordBatch]:
    """Rows of JSON values. The columns are the fields of the first block."""
    names: list[str] = []
    known: set[str] = set()
    done = 0
    for text in whole_rows(blocks):
        lines = pc.utf8_trim_whitespace(pa.array(text.split("\n")))
        lines = lines.filter(pc.not_equal(lines, ""))
        if not len(lines):
            continue
        fields = _fields(lines, done)
        if not known:
            names = [fields[position] for position in source.needed(fields, every_column)]
            known = set(fields)
        for field in fields:
            if field not in known and every_column:
                tell(f"the field {quote(field)} is not in the first rows, so it is left out")
            known.add(field)
        pointers = ["/" + name.replace("~", "~0").replace("/", "~1") for name in names]
        [cells] = sql.query(_CELLS, pointers, block=pa.table({"line": lines}))
        columns = [pc.list_element(cells, index).cast(pa.json_()) for index in range(len(names))]
        for position in source.needed(names, every_column=False):
            if columns[position].null_count:
                _check_spelling(names[position], fields)
        yield pa.record_batch(columns, names=names)
        done += len(lines)


def _fields(lines: pa.Array, done: int) -> list[str]:
    """The names of all fields, in order of first appearance."""
    long = pc.index(pc.greater(pc.binary_length(lines), ROW_LIMIT), True).as_py()
    if long >= 0:
        raise Refusal(f"row {done + long + 1:,} is over {ROW_LIMIT:,} bytes long")
    [fields] = sql.query(_FIELDS, block=pa.table({"line": lines}))
    if fields.null_count:
        bad = pc.index(fields.is_null(), True).as_py()
        raise Refusal(
            f"row {done + bad + 1:,} is not a JSON object: {quote(lines[bad].as_py())}. "
            "The file must have one object a line, as jq -c '.[]' makes of an array"
        )
    return list(fields.flatten().unique().to_pylist())


def _check_spelling(name: str, fields: list[str]) -> None:
    """Refuse a field that some rows spell another way, since it would read as missing there."""
    others = [field for field in fields if field != name]
    if found := matches(name, others):
        raise Refusal(f"the field {quote(name)} is also spelt {quote(others[found[0]])}")
