"""Output reads back as it was, stays inert, and replaces a file only when it is whole."""

import csv
import io
import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from flatleader._files import replacing
from flatleader.cli.write import row_writer, unused_name

ROWS = pa.record_batch(
    {
        'a "b", c': ["x,y", 'say "hi"\nthere', None],
        "id": [2**63 - 1, -(2**53) - 1, 0],
        "loss": [0.1 + 0.2, None, 5e-324],
    }
)


class Terminal(io.BytesIO):
    def isatty(self):
        return True


def written(format, *batches, stream=io.BytesIO):
    with row_writer(file := stream(), format) as write:
        for batch in batches:
            write(batch)
    return file.getvalue()


def from_csv(content, delimiter=","):
    return [
        {
            name: kind(cell) if cell else None
            for (name, cell), kind in zip(row.items(), kinds, strict=True)
        }
        for kinds in [(str, int, float)]
        for row in csv.DictReader(io.StringIO(content.decode()), delimiter=delimiter)
    ]


READERS = {
    "csv": from_csv,
    "tsv": lambda content: from_csv(content, "\t"),
    "json": json.loads,
    "jsonl": lambda content: [json.loads(line) for line in content.splitlines()],
    "parquet": lambda content: pq.read_table(pa.BufferReader(content)).to_pylist(),
}


@pytest.mark.parametrize("format", READERS)
def test_rows_read_back_with_every_digit(format):
    assert (
        READERS[format](written(format, ROWS[:0], ROWS[:1], ROWS[:0], ROWS[1:])) == ROWS.to_pylist()
    )
    assert READERS[format](written(format, ROWS[:0])) == []


def test_json_has_no_nan_and_keeps_json_cells():
    rows = pa.record_batch({"x": [float("inf")], "X": pa.array(['{"a":[1]}'], pa.json_())})
    assert written("jsonl", rows) == b'{"x":1e999,"X":{"a":[1]}}\n'


def test_a_spreadsheet_finds_no_formula():
    cells = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t1", "-1+2", "-3.5", "+1e-3", "a;=1"]
    content = written("csv", pa.record_batch({"=name": cells})).decode()
    expected = ["'=name", *("'" + cell for cell in cells[:7]), *cells[7:]]
    assert [row[0] for row in csv.reader(io.StringIO(content))] == expected
    assert content.endswith('"a;=1"\n')


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_a_terminal_finds_no_control_code(format):
    rows = pa.record_batch({"\x1b[2J": ["\x1b]0;title\x07", "\x9b31m\u202e", "[red]a[/]"]})
    text = written(format, rows, stream=Terminal).decode()
    assert text.replace("\n", "").isprintable()
    assert "[red]a[/]" in text


def test_a_table_aligns_wide_letters_and_numbers():
    rows = pa.record_batch({"city": ["東京", "Oslo S"], "n": ["7", "1200"]})
    assert written("table", rows).decode().splitlines() == [
        "city       n",
        "──────  ────",
        "東京       7",
        "Oslo S  1200",
    ]


def test_an_added_column_takes_no_name_in_use():
    assert unused_name("loss", ["x"]) == "loss"
    assert unused_name("loss", ["Loss", "loss_2"]) == "loss_3"


def test_replacing_keeps_the_mode_and_follows_a_link(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    with replacing(link) as file:
        file.write(b"new")
        assert target.read_text() == "old"
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)
    assert link.is_symlink()
    assert sorted(os.listdir(tmp_path)) == ["link", "target"]
