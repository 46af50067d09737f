"""Every result prints, shows in a notebook, converts and pickles, and errors name their cure."""

import io
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

import flatleader as fl

DAYS = pd.date_range("2024-01-01", periods=200, tz="Asia/Tokyo")
ROWS = np.arange(200)
X = np.random.default_rng(3).poisson(np.where(ROWS == 80, 400, np.where(ROWS < 140, 20, 60)))
KEYS = np.tile(["<b>", "$a$"], 100)
RESULTS = {
    "score": lambda: fl.score(X % 3, fl.Categorical([0, 1, 2])),
    "scores": lambda: fl.score(X, "poisson", by=KEYS, covariates={"<b>": ROWS}),
    "selection": lambda: fl.select(X),
    "selections": lambda: fl.select(X, by=KEYS),
    "regressions": lambda: fl.select(X, covariates={"<b>": ROWS}),
    "forecasts": lambda: fl.forecast(X, by=KEYS, time=DAYS),
    "monitoring": lambda: fl.monitor(pd.DataFrame({"<b>": X, "y": X}), DAYS, ROWS * 0),
    "changes": lambda: fl.changes(X, by=KEYS, time=DAYS),
    "shares": lambda: fl.changes(ROWS // 100, "categorical"),
    "differences": lambda: fl.compare(X, KEYS),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_shows_converts_and_travels(name):
    result = RESULTS[name]()
    assert " at 0x" not in repr(result)
    assert "<table" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    pandas, polars = result.to_pandas(), result.to_polars()
    assert len(pandas) == len(polars) > 0
    assert list(pandas.columns) == polars.columns
    assert pl.Object not in polars.dtypes
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_a_ranking_converts_best_first():
    found = fl.select(X, ["poisson", "negative_binomial"])
    for frame in found.to_pandas(), found.to_polars():
        assert list(frame["family"]) == ["negative_binomial", "poisson"]
        assert list(frame["behind"]) == [0, found.margin]


def test_each_watched_column_converts_to_columns_of_its_own():
    found = fl.monitor(pd.DataFrame({"a": X, "b": X[::-1]}))
    np.testing.assert_array_equal(found.to_pandas()["upper[b]"], found.column("b")["upper"])
    none = fl.monitor(X[:50]).incidents.to_polars()
    assert none.schema == fl.monitor(X).incidents.to_polars().schema


def test_arms_without_values_are_said_to_have_none():
    assert repr(fl.compare([None, None], ["a", "b"])).endswith("no outcomes so far)")
    assert repr(fl.compare([1, None], ["b", "a"])).endswith("no outcomes so far in 'a')")


def test_keys_that_are_also_names_of_columns_stay_keys():
    frame = pd.DataFrame({"a": X, "b": X[::-1]})
    found = fl.select(frame, [fl.MultivariateNormal(2)], by=["a", "b"] * 100)
    assert found["n"].tolist() == [100, 100]


DATED = {
    "forecast": (lambda: fl.forecast(X, 1, time=DAYS), "2024-07-19"),
    "monitor": (lambda: fl.monitor(X, DAYS).incidents, "2024-03-21"),
    "changes": (lambda: fl.changes(X, time=DAYS), "2024-05-20"),
}


@pytest.mark.parametrize("command", DATED)
def test_dates_keep_their_zone(command, cli):
    find, day = DATED[command]
    found, midnight = find(), pd.Timestamp(day, tz=DAYS.tz)
    assert found["time"][0] == midnight.to_datetime64()
    assert f"  {day}  " in repr(found)
    assert str(found.to_pandas()["time"][0]) == str(found.to_polars()["time"][0]) == str(midnight)
    pd.DataFrame({"day": DAYS, "x": X}).to_csv("in.csv", index=False)
    out = cli(command, "in.csv", "-c", "x", "--time", "day", "--zone", "Asia/Tokyo")
    assert pd.read_csv(io.StringIO(out))["time"][0] == midnight.isoformat()


@pytest.mark.parametrize("function", [fl.select, fl.forecast, fl.monitor, fl.changes])
def test_plots_take_keys_alike(function):
    found = function(X, by=[KEYS, ROWS * 0])
    ax = found.plot(("$a$", 0))
    assert (ax.get_title("left") or ax.get_title()).startswith("('$a$', 0)")
    assert found.plot(keys=[("$a$", 0), ("<b>", 0)]).shape == found.plot().shape == (2,)
    with pytest.raises(KeyError, match="there is no key 'c'"):
        found.plot("c")
    plt.close("all")


def test_an_axis_of_dates_is_labelled_in_their_zone():
    ax = fl.plot.evidence(X, "poisson", time=DAYS)
    ax.figure.draw_without_rendering()
    assert {"Feb", "Mar"} <= {label.get_text() for label in ax.get_xticklabels()}
    plt.close("all")


def test_the_picture_of_a_stream_follows_its_times():
    x = np.where(ROWS % 7 == 0, 90, 20) + X % 5
    x[147] = 22
    [alerts] = (
        one for one in fl.plot.stream(x, "auto", time=DAYS).lines if one.get_marker() == "o"
    )
    expected = x[fl.tails(x, "auto", "both", time=DAYS) <= 1e-4]
    assert list(alerts.get_ydata()) == list(expected)
    assert 22 in expected
    plt.close("all")


@pytest.mark.parametrize(
    ("call", "cure"),
    [
        (lambda: fl.forecast(X, sesaon=7), "did you mean 'season'"),
        (lambda: fl.Predictor("poisson", exposure=X), "goes with the rows"),
        (lambda: fl.Predictor("auto").update(X, season=7), "when the stream is made"),
        (lambda: fl.score(X, "poisson", covariates=["age", "sex"]), "not their names"),
        (lambda: fl.select(X, time=DAYS), "name it among the families"),
        (lambda: fl.select(X, ["normal"], season=7), "name it among the families"),
        (lambda: fl.changes(pd.DataFrame({"x": X, "day": DAYS}), time="Day"), "names no column"),
        (lambda: fl.forecast(pd.DataFrame({"x": X, "day": DAYS})), "unless time= or by= names it"),
        (lambda: fl.Start("a"), "takes numbers"),
    ],
)
def test_errors_name_the_cure(call, cure):
    with pytest.raises((TypeError, ValueError), match=cure):
        call()


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (["forecast", "--season", "week"], "needs --time"),
        (["changes", "--season", "7,weekly"], "day, week or year, not 'weekly'"),
        (["forecast", "--time", "year"], "column 'year': the time 2000 runs backwards"),
        (["changes", "--time", "year"], "name their column with --by"),
        (["select", "--covariate", "age"], "name it with --category"),
    ],
)
def test_commands_name_the_cure(options, cure, cli):
    ages = np.tile(["<25", "25-29"], 100)
    pd.DataFrame({"x": X, "age": ages, "year": 2000 + ROWS % 100}).to_csv("in.csv", index=False)
    assert cure in cli(*options, "in.csv", "-c", "x", status=1)
