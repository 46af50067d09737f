"""Output reads back as it was, stays inert, and replaces a file only when it is whole."""

import csv
import errno
import io
import json
import os
import stat
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from flatleader import _files
from flatleader._files import replacing
from flatleader.cli.write import Destination, row_writer, unused_name, write_result
from flatleader.cli.write.destination import Output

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
    "feather": lambda content: pa.ipc.open_file(content).read_all().to_pylist(),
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


def test_a_save_syncs_the_file_and_then_its_folder(tmp_path, monkeypatch):
    synced, target = [], tmp_path / "state"
    monkeypatch.setattr(
        _files,
        "_sync",
        lambda d: synced.append((stat.S_ISDIR(os.fstat(d).st_mode), target.exists())),
    )
    with replacing(target) as file:
        file.write(b"new")
    assert synced == [(False, False), (True, True)]


def test_windows_reports_a_closed_pipe_as_an_invalid_argument(monkeypatch):
    class Closed(io.BytesIO):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch, pytest.raises(BrokenPipeError):  # noqa: PT012
        patch.setattr(sys, "platform", "win32")
        Output("standard output", Closed()).write(b"row")


def test_a_pipe_that_claims_to_be_seekable_is_still_a_pipe(cli, monkeypatch):
    """On Windows it does, and a seek then moves nothing."""

    class Boastful(io.BufferedReader):
        def seekable(self):
            return True

        def seek(self, *_):
            return 0

    Path("in.csv").write_text("x\n1\n2\n")
    cli("score", "in.csv", "-f", "poisson", "-o", "in.parquet")
    reading, writing = os.pipe()
    with open(writing, "wb") as pipe:
        pipe.write(Path("in.parquet").read_bytes())
    with Boastful(io.FileIO(reading)) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        monkeypatch.setattr("flatleader.cli.read.files.open", lambda *_, **__: pipe, raising=False)
        found = cli("score", "-", "-c", "x", "-f", "poisson")
    assert [line.split(",")[0] for line in found.split()] == ["x", "1", "2"]


def test_copied_cells_stay_what_they_were(cli):
    line = '{"x":100000000000,"price":12345678901234567.89,"a":[1.10,{"b":1E5}],"s":"\\u00e9\\n"'
    Path("in.jsonl").write_text(line + "}\n")
    command = ("score", "in.jsonl", "-c", "x", "-f", "normal")
    assert cli(*command, "--format", "jsonl") == line + ',"loss":null}\n'
    assert cli(*command).partition("\n")[2].startswith("100000000000,12345678901234567.89,")
    Path("in.csv").write_bytes(b'x,note\r\n100000000000,"a\r\nb\rc\nd"\r\n')
    for name in "out.csv", "out.json":
        cli("score", "in.csv", "-c", "x", "-f", "normal", "-o", name)
    assert Path("out.csv").read_bytes() == b'x,note,loss\n100000000000,"a\r\nb\rc\nd",\n'
    assert b'{"x":100000000000,"note":"a\\r\\nb\\rc\\nd",' in Path("out.json").read_bytes()


def test_every_type_gives_valid_json():
    wide = Decimal("1" * 50 + ".25")
    columns = {
        "decimal": pa.array([wide, None], pa.decimal256(60, 2)),
        "list": [[1.5, np.nan, None, -np.inf], None],
        "fixed": pa.array([[1, 2], None], pa.list_(pa.int8(), 2)),
        "struct": [{"a": [np.nan], 'b"': "\t"}, None],
        "map": pa.array([[(1, np.nan)], []], pa.map_(pa.int8(), pa.float64())),
        "flag": pa.array([1, 0], pa.int8()).cast(pa.bool8()),
        "half": np.array([0.5, np.nan], np.float16),
        "bytes": [b"\xff\0", None],
        "day": np.array(["2024-02-29", "NaT"], "M8[D]"),
    }
    rows = pa.concat_batches([pa.record_batch(columns)] * 2)[2:]
    first, second = json.loads(
        written("json", rows), parse_float=Decimal, parse_constant=pytest.fail
    )
    assert first == {
        "decimal": wide,
        "list": [1.5, None, None, Decimal("-1e999")],
        "fixed": [1, 2],
        "struct": {"a": [None], 'b"': "\t"},
        "map": {"1": None},
        "flag": True,
        "half": 0.5,
        "bytes": "ff00",
        "day": "2024-02-29",
    }
    assert second == dict.fromkeys(columns) | {"map": {}, "flag": False}


def test_periods_stay_periods(tmp_path):
    table = pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M"), "x": [1, 2]})
    table.to_parquet(tmp_path / "in.parquet")
    for name in "out.parquet", "out.csv":  # In a new process, where pandas has named no types.
        command = ["score", "in.parquet", "-c", "x", "-f", "poisson", "-o", name]
        subprocess.run([sys.executable, "-m", "flatleader", *command], cwd=tmp_path, check=True)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet")[["month", "x"]], table)
    assert list(pd.read_csv(tmp_path / "out.csv")["month"]) == ["2024-01", "2024-02"]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_many_columns_are_written_as_few_are(format):
    rows = pa.record_batch(
        [*ROWS.columns, pa.array(["=1", "", "-2"])] * 10, list(map(str, range(40)))
    )
    whole = written(format, rows)
    assert whole == written(format, rows[:1], rows[1:])
    if format == "jsonl":
        assert READERS[format](whole) == rows.to_pylist()
    else:
        few = list(csv.reader(io.StringIO(written(format, rows.select(range(4))).decode())))
        assert list(csv.reader(io.StringIO(whole.decode())))[1:] == [row * 10 for row in few[1:]]


def test_a_workbook_is_refused_before_any_work(cli):
    Path("in.csv").write_text("x\n1\n")
    assert ".csv" in cli("score", "in.csv", "-f", "normal", "-o", "out.xlsx", status=1)
    assert os.listdir() == ["in.csv"]


def test_a_table_of_results(tmp_path):
    result = {
        "key": [("a", "1"), ("b", None)],
        "time": np.array(["2024-01-01", "2024-01-02"], "M8[us]"),
        "mean": np.array([1 / 3, np.nan]),
    }
    for name in "out.csv", "out.txt":
        write_result(Destination(tmp_path / name), result, by=["shop", "mean"])
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "shop,mean,time,mean_2",
        f"a,1,2024-01-01,{1 / 3}",
        "b,,2024-01-02,",
    ]
    assert "  0.333333\n" in (tmp_path / "out.txt").read_text("utf-8")
