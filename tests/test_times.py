"""The `time` and `season` keywords, from every library."""

import datetime
import zoneinfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import flatleader as fl
from flatleader._input.times import read_times
from flatleader._seasons import read_seasons

# The clocks go back on 3 November.
HOURS = pd.date_range("2024-11-02", periods=72, freq="h", tz="America/New_York")
DAYS = pd.date_range("1969-12-25", periods=20, freq="D")


@pytest.mark.parametrize(
    "convert",
    [
        lambda times: times,
        pd.Series,
        lambda times: pd.Series(times, dtype=pd.ArrowDtype(pa.timestamp("us", "America/New_York"))),
        lambda times: pl.Series(times),
        pa.array,
        lambda times: pa.chunked_array([pa.array(times[:5]), pa.array(times[5:])]),
        lambda times: list(times.to_pydatetime()),
        lambda times: [time.isoformat() for time in times],
        lambda times: times.tz_convert("dateutil/America/New_York"),
    ],
)
def test_zoned_times_keep_their_instant_and_their_local_clock(convert):
    times = read_times(convert(HOURS), 72)
    assert times.seconds.tolist() == [time.timestamp() for time in HOURS]
    assert times.offsets.tolist() == [time.utcoffset().total_seconds() for time in HOURS]


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        DAYS.to_numpy().astype("M8[D]"),
        DAYS.to_period("D"),
        pd.Series(DAYS.to_period("D")),
        list(DAYS.date),
        pl.Series(list(DAYS.date)),
        pa.array(list(DAYS.date)),
        DAYS.strftime("%Y-%m-%d"),
    ],
)
def test_dates_come_back_as_they_were(days):
    times = read_times(days)
    assert times.seconds.tolist() == [86_400 * day for day in range(-7, 13)]
    assert (times.labels(times.seconds) == DAYS.to_numpy()).all()
    assert times.zone is None


def test_offsets_agree_with_zoneinfo_over_a_century():
    zone = zoneinfo.ZoneInfo("Australia/Lord_Howe")
    seconds = np.random.default_rng(0).integers(0, 3_000_000_000, 2000)
    times = read_times(pa.array(seconds, pa.timestamp("s", zone.key)))
    local = (datetime.datetime.fromtimestamp(int(second), zone) for second in seconds)
    assert times.offsets.tolist() == [time.utcoffset().total_seconds() for time in local]


def test_numbers_have_a_calendar_only_as_unix_times():
    assert not read_times([1871, 1872, None]).has_calendar
    unix = np.array([1_700_000_000, 1_700_000_060])
    for unit in 1000, 10**9:
        assert read_times(unix * unit).seconds.tolist() == unix.tolist()
    assert read_times(np.array(["1970-01", "1970-02"], "M8[M]")).seconds[1] == 31 * 86_400
    assert np.isnan(read_times(np.array(["2020-01-01", "NaT"], "M8[ns]")).seconds[1])


def test_what_is_no_time_is_refused():
    with pytest.raises(fl.InvalidValue, match=r"row 1: .*ISO 8601"):
        read_times(["2024-01-01", "1/2/2024"])
    with pytest.raises(ValueError, match="mixes"):
        read_times(["2024-01-01T00:00", "2024-01-01T01:00Z"])
    with pytest.raises(ValueError, match="each of the 3 rows"):
        read_times(DAYS, 3)
    with pytest.raises(TypeError, match="not its name"):
        read_times("date", 3)


def test_seasons_are_sorted_and_checked():
    assert read_seasons(np.array([168, 24, 24])) == (24, 168)
    assert read_seasons(["year", 52.18, "day"]) == (52.18, "day", "year")
    assert read_seasons(1) == ()
    with pytest.raises(ValueError, match="from 2"):
        read_seasons(0)
    with pytest.raises(TypeError, match="period in rows"):
        read_seasons("monthly")
