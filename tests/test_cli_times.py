"""A column of times gives the same instants however it is spelt, or a message with the option."""

import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from flatleader.cli.errors import Refusal
from flatleader.cli.read import Source, Times, read_whole

MOMENTS = [datetime.datetime(2024, 1, 2, 0, 5), datetime.datetime(2024, 9, 13, 12, 30)]


@pytest.fixture
def read(tmp_path):
    def read(cells=None, **options):
        if cells is not None:
            text = "t\tx\n" + "".join(f"{cell}\t1\n" for cell in cells)
            (tmp_path / "in").write_text(text, "utf-8")
        columns = {"time": Times("t", **options)}
        return read_whole(Source([str(tmp_path / "in")]), columns).columns["time"].tolist()

    return read


@pytest.mark.parametrize(
    "format",
    [
        *("%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.000000000Z", "%Y%m%dT%H%M%SZ"),
        *("%Y/%m/%d %H:%M", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%d %H:%M:%S,000", "%Y%m%d%H%M%S"),
        *("%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%Y, %H:%M", "%d-%b-%y %H:%M"),
        *("%B %d, %Y at %I:%M%p", "%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"),
        *("%d/%b/%Y:%H:%M:%S +0000", "%Y年%m月%d日 %H:%M"),
    ],
)
def test_spellings(read, format):
    assert read([*(moment.strftime(format) for moment in MOMENTS), "NA"]) == [*MOMENTS, None]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-03-01T00:30:00+01:00", "2024-02-29T23:30"),
        ("1 Mar 2024 00:30:00.25 -0330", "2024-03-01T04:00:00.25"),
        ("2024-03", "2024-03-01"),
        ("Sept 2024", "2024-09-01"),
        ("2024Q3", "2024-07-01"),
        ("2021-W01", "2021-01-04"),
        ("2020 W53", "2020-12-28"),
        ("2025-W01-2", "2024-12-31"),
        ("March 1st, 1969", "1969-03-01"),
        ("20240301", "2024-03-01"),
        ("1700000000", "2023-11-14T22:13:20"),
        ("1700000000123", "2023-11-14T22:13:20.123"),
        ("1700000000123456789", "2023-11-14T22:13:20.123456"),
    ],
)
def test_one_time(read, cell, expected):
    assert read([cell]) == [np.datetime64(expected, "us").item()]


def test_plain_numbers_stay_numbers(read):
    assert read(["1871", "1871.5"]) == [1871, 1871.5]


def test_the_serial_numbers_of_a_spreadsheet(read, capsys):
    assert read(["45292.5"]) == [45292.5]
    assert "--time-format excel" in capsys.readouterr().err
    assert read(["45292.5"], time_format="excel") == [datetime.datetime(2024, 1, 1, 12)]


def test_day_and_month_are_not_guessed(read):
    with pytest.raises(Refusal, match=r"row 2, .*swapped: pass --day-first or --month-first"):
        read(["01/01/2024", "01/02/2024"])
    assert read(["01/02/2024"], day_first=True) == [datetime.datetime(2024, 2, 1)]
    assert read(["01/02/2024"], day_first=False) == [datetime.datetime(2024, 1, 2)]
    assert read(["24-02-13"], time_format="%y-%m-%d") == [datetime.datetime(2024, 2, 13)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["13/01/2024", "01/13/2024"], "row 2, .*not a day of the calendar with the day first"),
        (["2024-02-28", "2024-02-28", "2024-02-30"], "row 3, .*not a day of the calendar"),
        (["2024-02-28 25:00"], "not a time of day"),
        (["24-02-13"], "could start with the day, the month or the year"),
        (["2024-02-28 10:00Z", "2024-02-28 11:00"], "row 2, .*has no time zone"),
        (["2024-02-28", "soon"], "row 2, column 't': 'soon' is not a date: .*--time-format"),
    ],
)
def test_refusals(read, cells, message):
    with pytest.raises(Refusal, match=message):
        read(cells)


def test_typed_files(read, tmp_path):
    zoned = pa.array(MOMENTS, pa.timestamp("ns", "UTC")).cast(pa.timestamp("ns", "Asia/Tokyo"))
    pq.write_table(pa.table({"t": zoned, "x": [1, 1]}), tmp_path / "in")
    assert read() == MOMENTS
    with xlsxwriter.Workbook(tmp_path / "in", {"default_date_format": "d/m/yy h:mm"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("t", "x"), *((moment, 1) for moment in MOMENTS)]):
            sheet.write_row(number, 0, row)
    assert read() == MOMENTS
