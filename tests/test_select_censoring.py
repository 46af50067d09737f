"""Frequency tables and censored data."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import flatleader as fl
import flatleader.dask


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def lives(rng):
    life, end = 100 * rng.weibull(1.6, 600), rng.uniform(20, 200, 600)
    columns = {"hours": np.minimum(life, end), "running": life > end}
    return pd.DataFrame(columns | {"count": rng.integers(0, 4, 600), "site": np.arange(600) % 3})


@pytest.mark.parametrize("scale", [1, 0.37])
def test_a_frequency_table_is_its_rows(scale):
    values, counts = np.arange(13) * scale, [40, 90, 120, 110, 85, 60, 35, 20, 11, 0, 3, 2, 1]
    table = fl.select(values, weights=counts, criterion="bic")
    rows = fl.select(np.repeat(values, counts), criterion="bic")
    assert (table.n, table.best, table.ks) == (rows.n, rows.best, pytest.approx(rows.ks, abs=1e-4))
    assert table.codelengths == pytest.approx(rows.codelengths, abs=2e-3)
    assert table.stderr == pytest.approx(rows.stderr, nan_ok=True)


def test_weights_may_be_zero_fractional_or_missing():
    x, weights = np.array([-5.0, 1.3, 2.9, 4.1, 7.7, 9.0]), np.array([0, 1.5, 2.25, 3, 0.5, np.nan])
    selection = fl.select(x, ["lognormal"], weights=weights)
    assert (selection.n, selection.missing) == (7.25, 1)
    mu = np.average(np.log(x[1:5]), weights=weights[1:5])
    assert selection.params["mu"] == pytest.approx(mu, rel=1e-4)
    assert fl.select(x, weights=np.zeros(6)).reason == "there are no values"
    assert "frequencies" in fl.select(x, weights=np.full(6, 1 / 6)).reason
    labels = fl.select(["a", "b", "a", "c"], weights=[1, 4, 3, 0])
    assert (labels.n, labels.params) == (8, {"p": {"a": 0.5, "b": 0.5}})
    assert fl.select([True, False], weights=[30, 10]).params == pytest.approx({"p": 0.75})


@pytest.mark.parametrize(
    ("x", "keywords", "message"),
    [
        ([1, 2, 3], {"weights": [1, -1, 1]}, "row 1: -1 is no weight"),
        ([1, 2, 3], {"weights": [1, 1, np.inf]}, "row 2: inf is no weight"),
        ([1, 2, 3], {"weights": [1, 1]}, "3 rows but 2"),
        (["a", "b"], {"weights": [1, 0.5]}, "row 1: 0.5 is not whole"),
        ([1, 2, 3], {"censored": [0, 2, 1]}, "row 1: censored must be true or false"),
        (fl.Intervals([1, 5], [2, 4]), {}, "row 1: 5 lies above its interval's upper end, 4"),
        (fl.Intervals([1, 5], [2, 6]), {"censored": [0, 1]}, "leave `censored` out"),
        (stats.CensoredData([4, 11], right=[20]), {}, "Intervals"),
    ],
)
def test_bad_weights_and_intervals_are_refused(x, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fl.select(x, **keywords)


def test_right_censoring_is_scipys(lives):
    selection = fl.select(lives.hours, censored=lives.running)
    data = stats.CensoredData.right_censored(lives.hours, lives.running)
    shape, _, scale = stats.weibull_min.fit(data, floc=0)
    assert {selection.best, *selection.close} >= {"weibull"}
    assert selection.fits
    expected = {"shape": shape, "scale": scale}
    assert selection.scores["weibull"].params == pytest.approx(expected, rel=1e-4)
    assert fl.select(lives.hours, ["exponential"], censored=lives.running).fits is False


def test_intervals_are_scipys(rng):
    x = rng.lognormal(3, 0.5, 300)
    low, high = np.floor(x / 5) * 5, np.floor(x / 5) * 5 + 5
    low[:40], high[:40] = x[:40], x[:40]
    low[low == 5], high[high > 50] = -np.inf, np.inf
    sigma, _, scale = stats.lognorm.fit(stats.CensoredData(interval=np.c_[low, high]), floc=0)
    selection = fl.select(fl.Intervals(np.where(low < 0, np.nan, low), high), ["lognormal"])
    assert selection.params == pytest.approx({"mu": np.log(scale), "sigma": sigma}, rel=1e-3)


def test_a_censored_count_is_at_least_that(rng):
    x = np.minimum(rng.poisson(2, 2000), 4)
    selection = fl.select(x, censored=x == 4)
    law = stats.poisson(selection.params["mean"])
    loss = -np.where(x == 4, law.logsf(3), law.logpmf(x)).sum()
    assert (selection.best, selection.fits) == ("poisson", True)
    assert selection.scores["poisson"].hindsight == pytest.approx(loss)


def test_censoring_alone_determines_nothing():
    assert "do not determine" in fl.select([3.5, 4.5, 9], censored=[True] * 3).reason


def test_keys_streams_and_dask_agree(lives):
    frame, families = dd.from_pandas(lives, npartitions=40), ["weibull", "gamma"]

    def run(select, rows, by):
        inputs = {"weights": rows["count"], "censored": rows.running}
        return select(rows.hours, families, by=rows.site if by else None, **inputs)

    whole = run(fl.select, lives, False)
    assert run(flatleader.dask.select, frame, False).params == pytest.approx(whole.params)
    alone = run(fl.select, lives[lives.site == 1], False)
    for table in run(fl.select, lives, True), run(flatleader.dask.select, frame, True):
        assert table["params"][1] == pytest.approx(alone.params)
        assert table["n"][1] == alone.n
    ends = fl.Intervals(frame.hours, frame.hours.mask(frame.running))
    found = flatleader.dask.select(ends, families, weights=frame["count"])
    assert found.params == pytest.approx(whole.params)


@pytest.mark.parametrize("option", ["--censored=running", "--observed=failed", "--upper=high"])
def test_the_command_line(option, lives, cli, tmp_path):
    path = tmp_path / "lives.csv"
    failed, high = (~lives.running).astype(int), lives.hours.mask(lives.running)
    lives.assign(failed=failed, high=high).to_csv(path, index=False)
    arguments = ["--column=hours", "--weights=count", "--families=weibull,hurdle(gamma)"]
    found = json.loads(cli("select", path, *arguments, option, "--format=json"))
    expected = fl.select(lives.hours, ["weibull"], weights=lives["count"], censored=lives.running)
    assert (found["n"], found["fits"]) == (expected.n, expected.fits)
    assert found["params"] == pytest.approx(expected.params)
    assert found["stderr"] == pytest.approx(expected.stderr, rel=1e-4)
