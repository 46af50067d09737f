"""The adaptive model's forecasts of the next row. Expected values come from the generating laws."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import integrate, signal, stats

import flatleader as fl
import flatleader.polars

ROWS = np.arange(3000)
NORMAL = stats.norm().entropy()


def noise(size=3000, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def late(losses):
    return np.nanmean(losses[len(losses) // 2 :])


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(3, 2),
        stats.norm(1e9, 0.1),
        stats.expon(),
        stats.gamma(0.3),
        stats.lognorm(2),
        stats.laplace(),
        stats.beta(0.5, 0.5),
        stats.pareto(2.5),
        stats.weibull_min(1.5),
        stats.invgauss(1),
        stats.vonmises(2),
        stats.bernoulli(0.9),
        stats.binom(10, 0.8),
        stats.poisson(0.05),
        stats.poisson(4),
        stats.poisson(1e4),
        stats.geom(0.002),
        stats.nbinom(0.3, 0.01),
    ],
    ids=lambda law: f"{law.dist.name}{law.args}",
)
def test_independent_outcomes_cost_little_more_than_their_own_law(law):
    x = law.rvs(10_000, random_state=7)
    truth = -(law.logpmf if hasattr(law.dist, "pmf") else law.logpdf)(x)
    assert 0 < np.mean((fl.losses(x, "auto") - truth)[1:]) < 0.02


@pytest.mark.parametrize(
    ("x", "season", "found"),
    [
        (np.cumsum(noise()), None, "level"),
        (0.5 * ROWS + noise(), None, "trend"),
        (signal.lfilter([1], [1, -1.2, 0.5], noise()), None, "autoregression"),
        (9 * np.sin(ROWS * np.pi / 6) + noise(), 12, "additive season"),
        (9 * (ROWS % 7 > 4) + 6 * np.sin(ROWS * np.pi / 6) + noise(), [7, 12], "additive season"),
        (5 * (ROWS % 6 > 2) * (ROWS % 42 < 30) + noise(), [6, 42], "additive season"),
    ],
)
def test_structure_is_learnt_and_named(x, season, found):
    assert late(fl.losses(x, "auto", season=season)) < NORMAL + 0.1
    params = fl.score(x, "auto", season=season).params
    assert found in params["leader"]
    assert params["seasons"] == (", ".join(map(str, np.ravel(season))) if season else "none")


def test_a_season_that_is_not_there_is_not_reported():
    params = fl.score(noise(), "auto", season=12).params
    assert (params["seasons"], params["distribution"]) == ("none", "normal")


def test_changing_spread_and_heavy_tails_are_followed():
    # The best constant spread would cost 0.8 nats a row more than the true one.
    spread = np.where(ROWS // 250 % 2, 10, 1)
    assert late(fl.losses(spread * noise(), "auto") - np.log(spread)) < NORMAL + 0.15
    x = stats.t(2).rvs(3000, random_state=0)
    assert late(fl.losses(x, "auto") + stats.t(2).logpdf(x)) < 0.05


@pytest.mark.parametrize("x", [10 + noise(700), np.random.default_rng(0).poisson(10, 700)])
def test_a_wild_value_is_forgotten_and_a_lasting_shift_is_learnt(x):
    plain = fl.losses(x, "auto")
    wild = fl.losses(np.where(np.arange(700) == 500, 10**9, x), "auto")
    assert np.mean((wild - plain)[501:]) < 0.1
    assert fl.forecast(np.r_[x, [1010] * 15], 1)["mean"] == pytest.approx(1010, rel=0.05)


def series(kind, size):
    random = np.random.default_rng(1)
    return {
        "signed": np.cumsum(noise(size)) - 3,
        "positive": random.gamma(2, 3, size),
        "rain": random.gamma(2, 3, size) * (np.arange(size) % 3 > 0),
        "sparse": random.poisson(6, size) * (random.random(size) < 0.2),
        "counts": random.negative_binomial(5, 0.2, size),
        "large": random.poisson(900, size),
        "whole": np.rint(4 * noise(size)) - 2,
    }[kind]


KINDS = ["signed", "positive", "rain", "sparse", "counts", "large", "whole"]


@pytest.mark.parametrize("size", [1, 7, 400])
@pytest.mark.parametrize("kind", KINDS)
def test_each_forecast_is_a_distribution_and_scores_the_next_row(kind, size):
    x = series(kind, size + 1)
    predictor = fl.Predictor("auto", season=4)
    predictor.learn(x[:-1])
    forecast, levels = predictor.predictive(), [0.02, 0.5, 0.9]
    low, _, high = quantiles = forecast.ppf(levels)
    if (x[:-1] % 1 == 0).all():
        masses = forecast.pmf(np.arange(low, high + 1)).sum()
        assert masses == pytest.approx(forecast.cdf(high) - forecast.cdf(low - 1), abs=1e-9)
        assert (quantiles % 1 == 0).all()
    else:
        low = low or forecast.ppf(forecast.cdf(0) + 0.05)  # Past the mass at zero.
        grid = np.linspace(low, high, 4001)
        area = integrate.trapezoid(forecast.pdf(grid), grid)
        assert area == pytest.approx(forecast.cdf(high) - forecast.cdf(low), abs=2e-3)
    assert forecast.cdf(quantiles) + forecast.sf(quantiles) == pytest.approx(1)
    assert forecast.cdf(1e300) == pytest.approx(1)
    assert (forecast.cdf(-1e-9) == 0) == (x[:-1] >= 0).all()
    assert predictor.forecast(1, levels)["quantiles"][0] == pytest.approx(quantiles, rel=1e-5)
    assert predictor.update(x[-1]) == pytest.approx(-forecast.logpdf(x[-1]))


@pytest.mark.parametrize("kind", KINDS)
def test_no_loss_depends_on_a_later_row_or_on_the_chunks(kind):
    x = series(kind, 300).astype(float)
    x[[0, 40, 41]] = np.nan
    whole, predictor, parts = fl.losses(x, "auto", season=7), fl.Predictor(fl.Auto(7)), []
    for part in np.split(x, [3, 100, 145]):
        parts.append(predictor.update(part))
        predictor = pickle.loads(pickle.dumps(predictor))
    np.testing.assert_array_equal(np.concatenate(parts), whole)
    assert np.isnan(whole).sum() == 4


def test_a_new_kind_of_value_has_a_finite_loss_once():
    x = np.r_[series("counts", 100) + 1, 20.5, 19.5, 0, 0, -3.5, -2.5, 1e90, 3]
    losses = fl.losses(x, "auto")
    assert np.isfinite(losses[1:]).all()
    assert (losses[[100, 102, 104]] > 36).all()
    assert (losses[[101, 103, 105]] < 15).all()


def test_tails_are_calibrated_on_a_series_that_no_member_generates():
    x = np.exp(signal.lfilter([1], [1, -0.9], stats.skewnorm(5).rvs(8000, random_state=0) / 5))
    lower = fl.tails(x, "auto", side="lower")[1000:]
    for level in 0.01, 0.05, 0.5, 0.95, 0.99:
        assert np.mean(lower <= level) == pytest.approx(
            level, abs=4 * np.sqrt(level * (1 - level) / 7000)
        )


def test_a_missing_row_keeps_its_place_in_the_season():
    x = 9 * np.sin(ROWS * np.pi / 6) + noise()
    x[np.random.default_rng(0).random(len(x)) < 0.2] = np.nan
    assert late(fl.losses(x, "auto", season=12)) < NORMAL + 0.1


def office_hours():
    times = pd.date_range("2024-01-08", "2024-04-20", freq="h", tz="Europe/Paris")
    is_open = (times.hour >= 9) & (times.hour < 17) & (times.day_of_week < 5)
    return times, 20 * is_open + noise(len(times))


def test_time_survives_gaps_and_daylight_saving():
    times, x = office_hours()
    kept = np.random.default_rng(0).random(len(x)) < 0.8
    losses = fl.losses(x[kept], "auto", time=times[kept])
    assert losses[times[kept] >= "2024-03-31"].mean() < NORMAL + 0.25
    assert fl.score(x, "auto", time=times).params["seasons"] == "day, week"
    # The same instants in UTC move the office's hours.
    assert (
        fl.losses(x, "auto", time=times.tz_convert("UTC"))[times >= "2024-03-31"].mean()
        > NORMAL + 0.3
    )


def test_time_survives_irregular_steps():
    seconds = np.cumsum(np.random.default_rng(0).exponential(1200, 3000))
    x = 9 * np.sin(seconds * 2 * np.pi / 86_400) + noise()
    assert late(fl.losses(x, "auto", time=seconds.astype("M8[s]"))) < NORMAL + 0.15


def test_backward_times_are_refused_within_a_key_only():
    days = np.array(["2024-01-02", "2024-01-01", "2024-01-03", "2023-12-31"], "M8[D]")
    predictor = fl.Predictor("auto")
    predictor.learn([1, 2, 3], list("aba"), time=days[:3])
    before = predictor.to_json()
    with pytest.raises(fl.InvalidValue, match=r"row 0: .*2023-12-31.* backwards from 2024-01-01"):
        predictor.learn([4], ["b"], time=days[3:])
    assert predictor.to_json() == before
    with pytest.raises(fl.InvalidValue, match=r"row 3: .*backwards"):
        fl.forecast([1, 2, 3, 4], by=list("abab"), time=days)
    with pytest.raises(ValueError, match="pass time="):
        predictor.learn([4], ["b"])


def test_exposure_trials_and_covariates_are_used():
    random = np.random.default_rng(0)
    size, z = random.integers(1, 400, 3000), random.normal(size=(3000, 2))
    rate, shares = np.exp(1 + z @ [0.6, -0.3]), random.beta(20, 5, 3000)
    counts, hits, y = (
        random.poisson(0.05 * size),
        random.binomial(size, shares),
        random.poisson(rate),
    )
    linear = np.cumsum(noise()) + z @ [5.0, 0.0]
    for x, inputs, truth in [
        (counts, {"exposure": size}, stats.poisson(0.05 * size).logpmf(counts)),
        (hits, {"trials": size}, stats.betabinom(size, 20, 5).logpmf(hits)),
        (y, {"covariates": z}, stats.poisson(rate).logpmf(y)),
        (linear, {"covariates": z * [1e6, 1e-6]}, stats.norm.logpdf(noise())),
    ]:
        assert late(fl.losses(x, "auto", **inputs) + truth) < 0.03
    effects = fl.score(y, "auto", covariates={"a": z[:, 0], "b": z[:, 1]}).params["effects"]
    assert effects == pytest.approx({"a": 0.6, "b": -0.3}, abs=0.05)
    with pytest.raises(fl.InvalidValue, match=r"row 1: 5 is no count of successes in 4 trials"):
        fl.losses([1, 5], "auto", trials=4)
    assert np.isnan(fl.losses([1, 0, 2], "auto", exposure=[1, 0, 1])).tolist() == [
        True,
        True,
        False,
    ]


def test_it_goes_where_a_family_goes():
    times, x = office_hours()
    frame = pl.DataFrame({"x": x, "t": pl.Series(times)})
    found = frame.select(pl.col("x").flatleader.losses("auto", time="t"))["x"].to_numpy()
    np.testing.assert_array_equal(found, fl.losses(x, "auto", time=times))
    walk = np.cumsum(noise(300))
    assert fl.evidence(walk, "normal", using="auto")[-1] > 100
    assert fl.score(walk, fl.Mixture(["normal", "auto"])).params["weights"][1] == pytest.approx(1)
    assert fl.score(np.r_[walk, walk], "auto", by=np.repeat([1, 2], 300))["leader"][1] != ""


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fl.losses([1, 2], "poisson", season=7), "takes no season"),
        (lambda: fl.losses([1, 2], "poisson", time=[1, 2]), "takes no time"),
        (lambda: fl.losses([1, 2], "auto", half_life=9), "takes no strategy"),
        (lambda: fl.losses([1, 2], "auto", season="week"), "needs time"),
        (lambda: fl.losses([1, 2], "auto", season="week", time=[1, 2]), "that are dates"),
        (lambda: fl.losses([1, 2], "auto", time=[1, None]), "time is missing"),
        (lambda: fl.losses([1, np.inf], "auto"), "outside the range"),
        (lambda: fl.regrets([1, 2], "auto"), "no regrets"),
        (lambda: fl.Auto(range(2, 10)), "at most 6 seasons"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_heap_at_the_least_value_is_covered():
    x = np.maximum(stats.pareto(1.2).rvs(3000, random_state=0), 1.25) * 33.7
    assert np.mean(fl.tails(x, "auto", side="lower")[1000:] < 0.05) < 0.1
