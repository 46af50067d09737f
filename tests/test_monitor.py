"""The monitor's results, streams, keys, dataframes and saved state."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from incidents import MONDAY

import flatleader as fl
from flatleader._monitor.incidents import Log

OUTPUTS = ["alert", "expected", "lower", "upper", "tail"]


def fleet(minutes=900):
    """Three hosts that report each minute. b has a spike and a gap, and c shifts and then stops."""
    rng = np.random.default_rng(0)
    minute, host = np.arange(minutes).repeat(3), np.tile(["a", "b", "c"], minutes)
    load = rng.normal(50, 1, len(host)) + 30 * ((host == "b") & (minute == 500))
    load += 9 * ((host == "c") & (minute >= 600))
    frame = pd.DataFrame({"t": MONDAY + 60 * minute, "host": host, "load": load})
    is_gone = ((host == "b") & (minute >= 700) & (minute < 730)) | ((host == "c") & (minute >= 800))
    return frame[~is_gone].reset_index(drop=True)


def feed(stream, rows):
    return stream.update(rows.load, rows.host, time=rows.t)


def minutes(times):
    return ((times - MONDAY) // np.timedelta64(1, "m")).tolist()


def test_incidents_say_who_what_and_when():
    rows = fleet()
    found = fl.monitor(rows.load, rows.t, rows.host)
    table = found.incidents
    assert found.columns == OUTPUTS
    assert table["key"].tolist() == ["b", "c", "b", "c"]
    assert table["kind"].tolist() == ["spike", "level shift up", *["stopped reporting"] * 2]
    assert minutes(table["start"]) == [500, 600, 699, 799]
    assert minutes(table["end"][[0, 2, 3]]) == [500, 730, 899]
    assert all(3 <= late <= 10 for late in np.subtract(minutes(table["time"][2:]), [699, 799]))
    assert table["row"].tolist() == np.flatnonzero(found["alert"]).tolist()
    assert table["seen"][0] == rows.load[table["row"][0]]
    assert table["expected"][0] == pytest.approx(50, abs=0.5)
    assert table["rank"].tolist() == (np.argsort(np.argsort(-table["severity"])) + 1).tolist()
    assert repr(found).startswith("4 incidents in 2,570 rows\nkey")


def test_the_band_is_where_one_value_alone_is_an_incident():
    x = np.random.default_rng(1).normal(size=1001)
    whole, stream = fl.monitor(x), fl.Monitor()
    assert np.isnan(whole["tail"][:29]).all()
    assert not np.isnan(whole["tail"][30:]).any()
    stream.update(x[:-1])
    for edge in whole["lower"][-1], whole["upper"][-1]:
        inside, outside = (copy.copy(stream).update(edge * factor) for factor in (0.999, 1.001))
        assert (outside["alert"][0], inside["alert"][0]) == (True, False)
        assert outside["tail"][0] < 1e-4 < inside["tail"][0]


@pytest.mark.parametrize("cut", [1502, 1810, 2115, 2150, 2400])
def test_cutting_a_stream_short_changes_no_earlier_row(cut):
    rows = fleet()
    whole, head = feed(fl.Monitor(), rows), feed(fl.Monitor(), rows[:cut])
    for name in OUTPUTS:
        np.testing.assert_array_equal(head[name], whole[name][:cut])


@pytest.mark.parametrize("size", [97, 1060])
def test_checkpoints_resume_exactly(size):
    rows, once, stream, parts = fleet(), fl.Monitor(), fl.Monitor(), []
    whole = feed(once, rows)
    for start in range(0, len(rows), size):
        parts.append(feed(stream, rows[start : start + size]))
        stream = pickle.loads(pickle.dumps(stream))
    for name in OUTPUTS:
        np.testing.assert_array_equal(np.concatenate([part[name] for part in parts]), whole[name])
    assert sum(len(part.incidents) for part in parts) == len(whole.incidents)
    log = Log()
    for part in parts:
        log.add(part.incidents, part.ongoing)
    later = log.table()
    for name in "key", "kind", "start", "expected":
        np.testing.assert_array_equal(later[name], whole.incidents[name])
    for name in "end", "seen", "severity":  # The last is a silence that no row ends.
        np.testing.assert_array_equal(later[name][:-1], whole.incidents[name][:-1])
    np.testing.assert_array_equal(later["row"], whole.incidents["row"])


def test_each_key_is_a_series_of_its_own_on_any_threads():
    rows = fleet()
    together = fl.monitor(rows.load, by=rows.host, threads=2)
    for host, own in rows.groupby("host"):
        alone = fl.monitor(own.load, threads=1)
        for name in OUTPUTS:
            np.testing.assert_array_equal(together[name][rows.host == host], alone[name])


def test_keys_that_are_delivered_in_turn_are_not_silent():
    rows, stream = fleet(480), fl.Monitor()
    for start in range(0, len(rows), 180):
        assert (
            len(feed(stream, rows[start : start + 180].sort_values(["host", "t"])).incidents) == 0
        )


def test_advance_reports_a_stream_that_has_stopped_once():
    stream = fl.Monitor()
    stream.update(np.random.default_rng(2).normal(size=100), time=MONDAY + 60 * np.arange(100))
    assert len(stream.advance(MONDAY + 60 * 101)) == 0
    assert stream.advance(MONDAY + 60 * 120)["kind"].tolist() == ["stopped reporting"]
    stream = fl.Monitor.from_json(stream.to_json())
    assert len(stream.advance(MONDAY + 60 * 130)) == 0
    back = stream.update(0.0, time=MONDAY + 60 * 140)
    assert (len(back.incidents), minutes(back.ongoing["end"])) == (0, [140])


@pytest.mark.parametrize("ties", [1, 4])
@pytest.mark.parametrize("size", [4, 200])
def test_a_batch_delivered_twice_does_no_harm(ties, size):
    x, time = np.random.default_rng(3).normal(size=400), np.arange(400) // ties
    once, twice = fl.Monitor(), fl.Monitor()
    for start in range(0, 400, size):
        batch = slice(start, start + size)
        first = once.update(x[batch], time=time[batch])
        np.testing.assert_array_equal(
            twice.update(x[batch], time=time[batch])["tail"], first["tail"]
        )
        for _ in range(2):
            again = twice.update(x[batch], time=time[batch])
            assert (again.skipped, again["alert"].any()) == (size, False)
    assert (once.skipped, twice.skipped) == (0, 800)


def test_rows_out_of_order_are_counted_or_refused():
    x = np.zeros(100)
    with pytest.warns(UserWarning, match="1 of 100 rows"):
        assert fl.monitor(x, np.r_[:50, 10, 51:100]).skipped == 1
    with pytest.raises(ValueError, match="sort the rows by time"):
        fl.monitor(x, np.arange(100)[::-1])


def table():
    rng = np.random.default_rng(4)
    status = rng.choice(["ok", "slow", "retry"], 1500).astype(object)
    status[700], status[1200:] = "down", rng.choice(["ok", "slow"], 300)
    size = rng.normal(size=1500)
    size[rng.random(1500) < np.where(np.arange(1500) < 900, 0.02, 0.6)] = np.nan
    time = MONDAY + 60 * (np.arange(1500) + 40 * (np.arange(1500) >= 400))
    return pd.DataFrame({"t": time, "size": size, "status": status})


def test_a_dataframe_is_watched_column_by_column():
    rows = table()
    found = fl.monitor(rows, time="t")
    said = [(one["column"], one["kind"], one["label"]) for one in found.incidents.rows()]
    assert said == [
        (None, "stopped reporting", None),
        ("status", "new label", "down"),
        ("size", "missing values", None),
        ("status", "vanished label", "retry"),
    ]
    assert (found.incidents["row"] - [400, 700, 900, 1200] <= [0, 0, 30, 30]).all()
    assert found["expected"].shape == (1500, 2)
    assert found.column("size") == fl.monitor(rows["size"], rows.t)
    assert fl.monitor(rows, time=rows.t).incidents == found.incidents


def test_saved_state_keeps_the_names_of_labels(tmp_path):
    rows, stream = table(), fl.Monitor()
    stream.update([None] * 3)
    stream.update(rows.status[:1200])
    stream.save(tmp_path / "state")
    later = fl.Monitor.load(tmp_path / "state").update(rows.status[1200:]).incidents
    assert later["label"].tolist() == ["retry"]
    assert 1203 < later["row"][0] < 1233


def test_identifiers_raise_nothing_and_take_bounded_memory():
    stream = fl.Monitor()
    for start in range(0, 6000, 2000):
        assert not stream.update([f"id{i}" for i in range(start, start + 2000)])["alert"].any()
    assert len(json.loads(stream.to_json())["columns"]["None"]["labels"]) == 256


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"alpha": 0}, "alpha must be"),
        ({"alpha": 0.5}, "alpha must be from"),
        ({"season": "day"}, "needs dates"),
        ({"season": [2, 3, 4, 5, 6]}, "at most 4 seasons"),
        ({"exposure": [1, -1, 1]}, "row 1: -1 cannot be the exposure"),
        ({"trials": 2}, "row 2: 3 is not from 0 to its 2 trials"),
        ({"trials": 5, "exposure": 1}, "not both"),
        ({"time": [0, None, 2]}, "row 1: .* time"),
        ({"time": [0, 1]}, "one value for each"),
    ],
)
def test_bad_arguments_are_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        fl.monitor([1, 2, 3], **keywords)


def test_a_refused_batch_changes_nothing():
    stream = fl.Monitor()
    stream.update({"a": [1, 2], "b": [1, 2]}, trials=5)
    before = stream.to_json()
    for x, keywords, message in [
        ({"a": [1, 2], "b": [1, 9]}, {"trials": 5}, "its 5 trials"),
        ({"a": [1, 2], "b": [1, "x"]}, {"trials": 5}, "row 1"),
        ({"a": [1, 2]}, {"trials": 5}, "watches the columns"),
        ({"a": [1, 2], "b": [1, 2]}, {}, "with trials"),
        ({"a": [1, 2], "b": [1, 2]}, {"trials": 5, "by": [0, 0]}, "without by"),
    ]:
        with pytest.raises(ValueError, match=message):
            stream.update(x, **keywords)
    assert stream.to_json() == before


def test_damaged_or_foreign_state_is_refused():
    stream = fl.Monitor()
    stream.update([1.5, 2.5])
    text = stream.to_json()
    for bad, message in [
        (text[:-9], "cut short"),
        (text.replace("1.5", "1.6"), "checksum"),
        (fl.Predictor("normal").to_json(), "its kind is"),
    ]:
        with pytest.raises(ValueError, match=message):
            fl.Monitor.from_json(bad)


@given(st.lists(st.tuples(st.floats(), st.integers(1, 40), st.floats(0, 1e10)), max_size=30))
def test_any_numbers_are_taken_and_the_state_stays_whole(runs):
    x = np.repeat([run[0] for run in runs], [run[1] for run in runs])
    gaps = np.repeat([run[2] for run in runs], [run[1] for run in runs])
    stream = fl.Monitor()
    found = stream.update(x, time=MONDAY + gaps.cumsum().astype(int))
    assert found["alert"].sum() == len(found.incidents)
    assert not (found["lower"] > found["upper"]).any()
    assert fl.Monitor.from_json(stream.to_json()).to_json() == stream.to_json()


def test_the_plot_has_a_panel_for_each_key_with_the_worst_first():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    rows = fleet()
    found = fl.monitor(rows.load, rows.t, rows.host)
    titles = [ax.get_title("left") for ax in found.plot()]
    assert titles == ["c: 2 incidents", "b: 2 incidents", "a: 0 incidents"]
    ax = found.plot(keys=["b"])
    assert {text.get_text() for text in ax.texts} == {"spike", "stopped reporting"}
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), rows.load[rows.host == "b"])
    pyplot.close("all")


@pytest.mark.parametrize("is_keyed", [False, True])
@pytest.mark.parametrize("kind", ["none", "naive", "zoned", "numpy", "numbers"])
def test_single_rows_give_what_batches_of_one_do(kind, is_keyed):
    rows = fleet().iloc[::2]
    rows = rows if is_keyed else rows[rows.host == rows.host.iloc[0]]
    rows = pd.concat([rows[:50], rows[48:]])
    times = {
        "none": [None] * len(rows),
        "naive": rows.t.array.to_pydatetime(),
        "zoned": rows.t.dt.tz_localize("Europe/Paris").array.to_pydatetime(),
        "numpy": rows.t.to_numpy().astype("M8[s]"),
        "numbers": (rows.t - rows.t.iloc[0]).dt.total_seconds().tolist(),
    }[kind]
    values = np.where(np.arange(len(rows)) == len(rows) - 9, 1e4, rows.load).tolist()
    single, batched, count = fl.Monitor(), fl.Monitor(), 0
    for row, (x, host, time) in enumerate(zip(values, rows.host, times, strict=True)):
        own = single.update(x, host if is_keyed else None, time=time)
        times = None if time is None else [time]
        other = batched.update([x], [host] if is_keyed else None, time=times)
        count += len(own.incidents)
        if row % 97 == 0 or len(other.incidents) or len(other.ongoing) or other.skipped:
            assert own["alert"].tolist() == other["alert"].tolist()
            assert (own, own.incidents, own.ongoing) == (other, other.incidents, other.ongoing)
            assert (own.skipped, repr(own)) == (other.skipped, repr(other))
    assert count > 0
    assert pickle.loads(pickle.dumps(own)) == other
    assert single.to_json() == batched.to_json()


def test_a_refused_single_row_changes_nothing():
    stream = fl.Monitor()
    for hour in range(3):
        stream.update(1.0, time=MONDAY + 3600 * hour)
    before = stream.to_json()
    for time in None, 5.0, pd.NaT, np.datetime64("NaT"):
        with pytest.raises(ValueError, match="time"):
            stream.update(1.0, time=time)
    assert stream.to_json() == before


def test_an_index_of_dates_is_the_time():
    rows = fleet()
    x = rows[rows.host == rows.host.iloc[0]].set_index("t").load
    assert fl.monitor(x).incidents == fl.monitor(x.to_numpy(), x.index).incidents
    assert fl.changes(x) == fl.changes(x.to_numpy(), time=x.index)
    assert fl.forecast(x) == fl.forecast(x.to_numpy(), time=x.index)
    assert "time" not in fl.forecast(x[::-1])
    assert "time" not in fl.forecast(x, family="normal")
