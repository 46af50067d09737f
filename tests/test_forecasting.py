"""Forecasts several rows ahead, of series and of panels, through every interface."""

import io
import pickle

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

import flatleader as fl
import flatleader.dask

SEASON = 1 + 0.5 * np.sin(np.arange(12) * np.pi / 6)


def keys(panel):
    return np.repeat(np.arange(len(panel)), panel.shape[1])


def shops(count=30, rows=48):
    random = np.random.default_rng(0)
    return random.poisson(random.uniform(20, 80, (count, 1)) * np.resize(SEASON, rows))


def long_form():
    """Rows in order of time, with a series that is too long to have kept its rows."""
    frame = pd.DataFrame({"x": shops(6, 300).T.ravel(), "shop": np.tile(list("fbcdea"), 300)})
    frame["month"] = np.repeat(np.arange("2000-01", "2025-01", dtype="M8[M]"), 6).astype("M8[s]")
    return frame[(frame.shop == "f") | (frame.month >= "2021")].reset_index(drop=True)


@pytest.mark.parametrize("cumulative", [False, True])
@pytest.mark.parametrize("kind", ["walk", "autoregression", "counts", "lumpy"])
def test_intervals_cover_as_they_claim(kind, cumulative):
    random = np.random.default_rng(0)
    noise = random.normal(size=(500, 110))
    y = {
        "walk": np.cumsum(noise, axis=1) - 50,
        "autoregression": signal.lfilter([1], [1, -0.7], noise),
        "counts": random.negative_binomial(4, 0.1, noise.shape),
        "lumpy": random.gamma(2, 5, noise.shape) * (noise > 0),
    }[kind]
    past, future = y[:, :100], y[:, 100:].cumsum(axis=1) if cumulative else y[:, 100:]
    table = fl.forecast(past.ravel(), 10, [0.05, 0.95], by=keys(past), cumulative=cumulative)
    low, high = table["quantiles"][9::10].T
    assert 0.02 < np.mean(future[:, 9] > high) < 0.09
    assert np.mean(future[:, 9] < low) < 0.09


def test_totals_of_poisson_counts_are_poisson():
    x = np.random.default_rng(0).poisson(3, 5000)
    table = fl.forecast(x, 8, cumulative=True)
    assert table["mean"] == pytest.approx(np.cumsum(fl.forecast(x, 8)["mean"]))
    assert table["quantiles"][-1] == pytest.approx(stats.poisson(24).ppf([0.1, 0.5, 0.9]), abs=2)


def test_the_mean_of_sparse_counts_is_unbiased():
    random = np.random.default_rng(0)
    rates = random.gamma(1, 0.5, (1500, 1))
    y = random.negative_binomial(0.4, 0.4 / (0.4 + rates), (1500, 36))
    for family in "auto", "negative_binomial":
        table = fl.forecast(y.ravel(), 1, [], by=keys(y), family=family)
        assert np.nanmean(table["mean"]) == pytest.approx(rates.mean(), rel=0.06)


def test_a_young_series_borrows_its_season():
    panel = shops()
    young = np.rint(50 * SEASON[-7:])
    table = fl.forecast(np.r_[panel.ravel(), young], by=np.r_[keys(panel), [99] * 7], season=12)
    assert table["mean"][-12:] == pytest.approx(50 * SEASON, rel=0.12)
    assert np.ptp(fl.forecast(young, season=12)["mean"]) < 25


def test_a_single_value_borrows_its_start_and_its_spread():
    panel = np.random.default_rng(0).normal(100, 5, (50, 20))
    table = fl.forecast(np.r_[panel.ravel(), 110.5], 1, by=np.r_[keys(panel), 99])
    assert 100 < table["mean"][-1] < 105
    assert np.ptp(table["quantiles"][-1]) == pytest.approx(2 * 1.28 * 5, rel=0.3)


def test_an_unlike_series_keeps_its_own_season_and_scale():
    panel = shops().astype(float)
    panel[0] = 1e-3 * np.resize(SEASON[::-1], 48) * np.random.default_rng(0).normal(1, 0.02, 48)
    table = fl.forecast(panel.ravel(), by=keys(panel), season=12)
    assert table["mean"][:12] == pytest.approx(1e-3 * SEASON[::-1], rel=0.2)


@pytest.mark.parametrize("x", [[4], [2.5], [-30.5], [3, 1, 4, 1, 5, 9, 2], [10.1, 10.4, 9.8, 10.2]])
def test_a_short_series_gets_a_sensible_forecast(x):
    table = fl.forecast(x)
    low, _, high = table["quantiles"].T
    assert table["mean"] == pytest.approx(np.mean(x), rel=0.25)
    assert ((low < np.mean(x)) & (np.mean(x) < high) & (high - low < 3 * abs(np.mean(x)))).all()


VALUES = st.one_of(st.integers(0, 3), st.integers(-5, 10**7), st.floats(-1e30, 1e30), st.none())


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(VALUES, st.integers(0, 5)), min_size=1, max_size=80), st.booleans())
def test_quantiles_never_cross_and_keep_to_the_kind_of_values(rows, cumulative):
    x, by = np.array([value for value, _ in rows], float), np.array([key for _, key in rows])
    table = fl.forecast(x, 5, [0.999, 0.001, 0.5], by=by, season=3, cumulative=cumulative)
    for key, mean, (high, low, middle) in zip(
        table["key"], table["mean"], table["quantiles"], strict=True
    ):
        own = x[(by == key) & ~np.isnan(x)]
        assert np.isfinite([mean, low, high]).all() == bool(len(own))
        if len(own):
            assert low <= middle <= high
            assert low >= 0 or own.min() < 0
            assert middle % 1 == 0 or (own % 1).any()


def test_every_interface_gives_the_same_table(cli, tmp_path):
    frame = long_form()
    table = fl.forecast(frame.x, 3, by=frame.shop, time=frame.month)
    assert table["key"].tolist() == [*"fffbbbcccdddeeeaaa"]
    assert table["time"][:3].astype("M8[M]").astype(str).tolist() == [
        "2025-01",
        "2025-02",
        "2025-03",
    ]
    assert fl.forecast(frame.x, 3, by=frame.shop, time=frame.month, threads=1) == table
    assert pickle.loads(pickle.dumps(table)) == table

    predictor = fl.Predictor("auto")
    for part in frame[:400], frame[400:]:
        predictor.learn(part.x, part.shop, time=part.month)
    assert fl.Predictor.from_json(predictor.to_json()).forecast(3) == table
    parts = dd.from_pandas(frame, npartitions=3)
    assert flatleader.dask.forecast(parts.x, 3, by=parts.shop, time=parts.month) == table
    columns = pl.from_pandas(frame)
    found = fl.forecast(columns["x"], 3, by=columns["shop"], time=columns["month"]).to_polars()
    assert found.columns == ["key", "step", "time", "mean", "q0.1", "q0.5", "q0.9"]
    assert found["q0.9"].to_list() == table["q0.9"].tolist() == table["quantiles"][:, 2].tolist()

    file, state, out = (tmp_path / name for name in ("sales.csv", "state.json", "out.csv"))
    frame.to_csv(file, index=False)
    read = [file, "-c", "x", "--by", "shop", "--time", "month"]
    for arguments in read, [*read, "--state", state], ["--state", state]:
        cli("forecast", *arguments, "--horizon", "3", "-o", out)
        written = pd.read_csv(out)
        assert written.shop.tolist() == table["key"].tolist()
        assert written["mean"].tolist() == pytest.approx(table["mean"], rel=1e-12)
        assert written.time[0] == "2025-01-01"


def test_each_column_of_a_dataframe_is_a_series():
    panel = shops(3)
    table = fl.forecast(pd.DataFrame(panel.T, columns=list("abc")), season=12)
    assert table == fl.forecast(
        panel.ravel(), by=np.repeat(list("abc"), 48).astype(object), season=12
    )


@pytest.mark.parametrize(
    ("frequency", "end", "zone"),
    [
        ("MS", "2024-02-01", None),
        ("ME", "2024-02-29", None),
        ("QE", "2023-09-30", None),
        ("YS", "2024-01-01", None),
        ("W-SUN", "2024-03-17", "Europe/Paris"),
        ("4W-SUN", "2024-03-17", None),
        ("B", "2024-02-29", None),
        ("D", "2024-03-29 09:00", "Europe/Paris"),
        ("h", "2024-10-26 23:00", "Europe/Paris"),
        ("250ms", "2024-01-01", "UTC"),
    ],
)
def test_future_times_are_those_of_pandas(frequency, end, zone):
    past = pd.date_range(end=end, periods=30, freq=frequency, tz=zone).delete([11, 20])
    future = pd.date_range(past[-1], periods=7, freq=frequency)[1:]
    assert fl.forecast(np.arange(28), 6, time=past).to_pandas().time.tolist() == future.tolist()


def test_a_key_with_one_time_takes_the_panels_step():
    table = fl.forecast([1, 2, 3, 4], 2, by=list("aaab"), time=[10, 15, 20, 20])
    assert table["time"].tolist() == [25, 30, 25, 30]


def test_future_inputs_move_the_forecast():
    random = np.random.default_rng(0)
    size, offer = random.integers(50, 150, 400), random.random(400) < 0.3
    x = random.poisson(0.2 * size * (1 + offer))
    future = {"exposure": [100, 1000], "covariates": {"offer": [True, False]}}
    table = fl.forecast(x, 2, exposure=size, covariates={"offer": offer}, future=future)
    assert table["mean"] == pytest.approx([40, 200], rel=0.08)
    assert fl.forecast([9, 10, 10], 2, [0.99], trials=10, cumulative=True)["q0.99"].tolist() == [
        10,
        20,
    ]


def test_the_fan_chart_shows_the_past_and_the_bands():
    frame = long_form()
    table = fl.forecast(frame.x, 6, [0.05, 0.25, 0.75, 0.95], by=frame.shop, time=frame.month)
    assert [ax.get_title("left") for ax in table.plot()] == [*"fbcdea"]
    ax = table.plot("b", history=10)
    past, mean = ax.lines
    assert past.get_ydata().tolist() == frame.x[frame.shop == "b"][-10:].tolist()
    assert mean.get_ydata().tolist() == table["mean"][6:12].tolist()
    assert [band.get_label() for band in ax.collections] == ["5–95%", "25–75%"]
    plt.close("all")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"horizon": 0}, "horizon must be from 1"),
        ({"quantiles": [90]}, "between 0 and 1"),
        ({"x": []}, "too few outcomes"),
        ({"x": np.ones((3, 4))}, "one column"),
        ({"future": {"exposure": 2}}, "no such input"),
        ({"exposure": 2, "future": {"exposure": [1, 2]}}, "each of the 12 steps"),
        ({"exposure": 2, "future": {"exposure": -1}}, "positive exposure"),
        ({"family": "poisson", "cumulative": True}, "use auto for totals"),
    ],
)
def test_mistakes_are_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        fl.forecast(**{"x": [1, 2, 3], **keywords})


def test_future_times_keep_to_opening_hours():
    days = pd.bdate_range("2024-03-04", periods=16)
    slots = pd.timedelta_range("09:30:00", "16:00:00", freq="30min")
    times = pd.DatetimeIndex([day + slot for day in days for slot in slots])
    past = len(times) - 20
    x = np.random.default_rng(0).poisson(50, past)
    assert (fl.forecast(x, 20, time=times[:past])["time"] == times[past:]).all()


def test_bands_stop_growing_where_the_series_stays_in_bounds():
    noise = np.random.default_rng(1).normal(size=(20, 6200))
    y = signal.lfilter([1], np.poly([0.9, 0.6, 0.6]), noise)[:, 200:]
    widths = [np.ptp(fl.forecast(own, 200, [0.05, 0.95])["quantiles"][-1]) for own in y]
    # The errors of "no change" have twice the variance of the series.
    assert 1 < np.mean(widths) / (2 * 1.645 * y.std()) < 1.2 * np.sqrt(2)


def test_the_mean_follows_a_decline_that_only_the_panel_shows():
    random = np.random.default_rng(2)
    rates = random.gamma(2, 0.25, (2000, 1)) * np.exp(-0.012 * np.arange(48))
    y = random.negative_binomial(0.6, 0.6 / (0.6 + rates))[:, :36]
    means = fl.forecast(y.ravel(), 12, [], by=keys(y))["mean"]
    assert means.mean() == pytest.approx(rates[:, 36:].mean(), rel=0.06)


def test_a_family_forecasts_at_the_future_exposure():
    exposure = np.random.default_rng(3).uniform(50, 150, 500)
    x = np.random.default_rng(4).poisson(0.2 * exposure)
    table = fl.forecast(x, 2, family="poisson", exposure=exposure, future={"exposure": [10, 1000]})
    expected = x.sum() / exposure.sum() * np.array([10, 1000])
    assert table["mean"] == pytest.approx(expected, rel=1e-3)
    assert table["q0.9"] == pytest.approx(stats.poisson.ppf(0.9, expected), abs=1)
    with pytest.raises(ValueError, match="exposure of the rows to come: give future"):
        fl.forecast(x, 2, family="poisson", exposure=exposure)


def test_the_command_takes_several_columns(cli):
    wide = pd.DataFrame(np.random.default_rng(5).poisson([5, 50], (40, 2)), columns=["a", "b"])
    wide.to_csv("wide.csv", index=False)
    written = pd.read_csv(io.StringIO(cli("forecast", "wide.csv", "-c", "a", "-c", "b")))
    wanted = fl.forecast(wide)
    assert written["column"].tolist() == wanted["key"].tolist()
    assert written["mean"].to_numpy() == pytest.approx(wanted["mean"])


@pytest.mark.parametrize("state", [[], ["--state", "state.json"]])
def test_the_command_reads_the_future_from_a_file(cli, state):
    random = np.random.default_rng(6)
    past = pd.DataFrame({"shop": [7, 3] * 40, "seen": random.integers(50, 150, 80)})
    past["sale"] = random.integers(0, 2, 80)
    past["sold"] = random.poisson(past.seen * (0.1 + 0.1 * past.sale))
    past.to_csv("past.csv", index=False)
    ahead = pd.DataFrame({"shop": [3, 7, 3, 7], "seen": [10, 20, 300, 400], "sale": [0, 1, 1, 0]})
    ahead.to_csv("ahead.csv", index=False)
    options = "-c", "sold", "--by", "shop", "--exposure", "seen", "--covariate", "sale"
    command = "forecast", "past.csv", *options, "--future", "ahead.csv"
    written = pd.read_csv(io.StringIO(cli(*command, "--horizon", 2, *state)))
    own = ahead.iloc[[1, 3, 0, 2]]
    future = {"exposure": own.seen, "covariates": own[["sale"]]}
    inputs = {"by": past.shop, "exposure": past.seen, "covariates": past[["sale"]]}
    wanted = fl.forecast(past.sold, 2, future=future, **inputs)
    assert written["mean"].to_numpy() == pytest.approx(wanted["mean"])
    assert len(cli(*command, "--horizon", 4).splitlines()) == 9
    assert "2 rows for '7', but --horizon is 3" in cli(*command, "--horizon", 3, status=1)
