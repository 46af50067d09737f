"""Changes through keys, times, dataframes, pictures and the command line."""

import csv
import io
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

import flatleader as fl

ROWS = np.arange(200)
X = np.random.default_rng(0).normal(size=200) + 8 * (ROWS >= 120)
DAYS = np.datetime64("2024-01-01") + ROWS


@pytest.mark.parametrize("family", [None, "normal"])
def test_each_key_is_its_own_series_in_the_callers_rows(family):
    steady = np.random.default_rng(1).normal(size=200)
    parts = {"b": X, "steady": steady, "empty": X * np.nan, "a": X[::-1]}
    x, keys = np.stack(list(parts.values()), axis=1).ravel(), list(parts) * 200
    found = fl.changes(x, family, by=keys)
    assert found["key"].tolist() == ["b", "a"]
    assert found["row"].tolist() == [480, 323]
    alone = [fl.changes(parts[key], family) for key in "ba"]
    for name in "evidence", "before", "after":
        assert found[name].tolist() == [one[name][0] for one in alone]
    assert found.segments["key"].tolist() == ["b", "b", "steady", "a", "a"]
    assert found.series["changes"].tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        (ROWS + 1800, "1920"),
        (ROWS / 16, "7.5"),
        (DAYS, "2024-04-30"),
        (
            pd.date_range("2024-03-28", periods=200, freq="h", tz="Europe/Paris"),
            "2024-04-01T23:00:00.000000",
        ),
        (pl.Series(DAYS), "2024-04-30"),
        (1_700_000_000 + 60 * ROWS, "1700007200"),
    ],
)
def test_times_come_back_in_their_own_kind(time, expected):
    found = fl.changes(X, time=time)
    assert [str(found[n][0]) for n in ("time", "earliest_time", "latest_time")] == [expected] * 3


def test_the_result_converts_and_travels():
    frame = pl.DataFrame({"x": X, "shop": ["north"] * 200, "day": DAYS})
    found = fl.changes(frame["x"], by=frame["shop"], time=frame["day"])
    assert found.to_polars().unnest("after")["mean"][0] == pytest.approx(X[120:].mean())
    assert found.to_pandas()["time"][0] == pd.Timestamp("2024-04-30")
    assert pickle.loads(pickle.dumps(found)) == found
    assert repr(found).endswith("(1 change in 1 series)")
    assert "the series wanders" in repr(fl.changes(np.sqrt(ROWS) + X.cumsum() ** 2))
    assert "no values" in repr(fl.changes(X * np.nan))
    assert repr(fl.changes(X[:100])).endswith("(no change)")
    assert fl.changes(X[:100], time=DAYS[:100]).to_polars().shape == (0, 9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [1, 2, np.inf]}, "row 2: inf is not finite"),
        (
            {"x": [1, np.nan, 2, -1], "family": "poisson", "by": list("abab")},
            "row 3: -1 is outside",
        ),
        ({"x": X, "time": DAYS[::-1]}, "row 1: .* runs backwards"),
        ({"x": X, "time": DAYS[1:]}, "one value for each of the 200 rows"),
        ({"x": X, "season": "week"}, "needs the time"),
        ({"x": X, "season": "week", "time": ROWS}, "need times that are dates"),
        ({"x": np.arange(999.0), "season": 500, "family": "normal"}, "400 places"),
        ({"x": [1, 5], "trials": [3, 4]}, "row 1: 5 is not from 0 to its 4 trials"),
        ({"x": [1, 5], "exposure": [3, 0]}, "row 1: 5 cannot come from an exposure of 0"),
        ({"x": [1, 5], "exposure": [3, 4], "trials": [3, 9]}, "not both"),
        ({"x": X.astype(str)}, "convert it to numbers"),
        ({"x": np.ones((9, 2))}, "one-dimensional"),
        ({"x": pd.Series(X), "by": pd.Series(ROWS, ROWS + 1)}, "different indexes"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        fl.changes(**arguments)


def drawn(ax, label):
    return next(line.get_ydata() for line in ax.lines if line.get_label() == label)


def test_the_picture_shows_segments_outliers_and_changes():
    x = np.where(ROWS == 30, 12, np.where(ROWS == 31, 1e6, X))
    ax = fl.changes(x, time=DAYS).plot()
    means = np.delete(X[:120], [30, 31]).mean(), X[120:].mean()
    assert drawn(ax, "segment")[[0, 1, 3, 4]] == pytest.approx(np.repeat(means, 2))
    assert list(drawn(ax, "outlier")) == [12]
    assert drawn(ax, "off the scale") < 20
    assert ax.get_title("left") == "1 change"
    ax = fl.changes(np.where(ROWS < 50, 10, 60), exposure=np.full(200, 100)).plot()
    assert drawn(ax, "segment")[[0, 3]] == pytest.approx([0.1, 0.6])
    ax = fl.changes(["a", "b"] * 50 + ["$c$"] * 50).plot()
    assert drawn(ax, "$c$")[[0, 3]] == pytest.approx([0, 1])
    ax.figure.canvas.draw()
    plt.close("all")


def test_pictures_of_keys():
    found = fl.changes(np.r_[X, X * np.nan, X[:99]], by=np.repeat(list("abc"), [200, 200, 99]))
    titles = [ax.get_title("left") for ax in found.plot()]
    assert titles == ["a: 1 change", "b: no change", "c: no change"]
    assert found.plot("c").get_title("left") == "c: no change"
    with pytest.raises(KeyError, match="no key 'd'"):
        found.plot(keys=["a", "d"])
    plt.close("all")


def test_the_command_counts_rows_from_one_and_spells_out_parameters(cli, tmp_path):
    pd.DataFrame({"day": DAYS, "x": X, "shop": "north"}).to_csv("in.csv", index=False)
    out = cli("changes", "in.csv", "-c", "x", "--time", "day", "--by", "shop", "--plot", "a.png")
    [change] = csv.DictReader(io.StringIO(out))
    assert (change["shop"], change["row"], change["time"]) == ("north", "121", "2024-04-30")
    assert float(change["mean_after"]) == pytest.approx(X[120:].mean())
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    plt.close("all")


def test_the_command_with_trials_no_change_and_a_bad_row(cli):
    sold = np.where(ROWS < 60, 10, 30)
    frame = pd.DataFrame({"sold": sold, "seen": 100, "twice": 2 * sold, "odd": 50 - ROWS})
    frame.to_csv("in.csv", index=False)
    [change] = csv.DictReader(
        io.StringIO(cli("changes", "in.csv", "-c", "sold", "--trials", "seen"))
    )
    assert change["row"] == "61"
    assert float(change["mean_after"]) == pytest.approx(0.3)
    out = cli("changes", "in.csv", "-c", "sold", "--trials", "twice")
    assert out.splitlines() == [",".join(change)]
    assert "no change" in cli.said
    said = cli("changes", "in.csv", "-c", "odd", "-f", "poisson", status=1)
    assert "row 52, column 'odd': -1 is outside" in said
