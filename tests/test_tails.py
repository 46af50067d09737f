"""`tails` and `Predictor.watch`. The crate's tests compare the tail functions with mpmath."""

import functools
import math

import mpmath as mp
import numpy as np
import pytest
from scipy import stats
from test_forecast import ORDERED, every_forecast, is_discrete

import flatleader as fl

every_family = pytest.mark.parametrize(
    ("family", "source"), [pytest.param(*case[:2], id=case[0].label) for case in ORDERED]
)


@every_forecast
@pytest.mark.parametrize("half_life", [None, 20])
def test_tails_are_those_of_each_forecast(family, source, strategy, half_life):
    x = source.rvs(45, random_state=1).astype(float)
    x[[3, 20]] = math.nan
    options = {"strategy": strategy, "half_life": half_life}
    predictor, expected = fl.Predictor(family, **options), np.full((2, len(x)), math.nan)
    for row, value in enumerate(x):
        try:
            forecast = predictor.predictive()
            expected[:, row] = forecast.cdf(value), forecast.sf(value - is_discrete(source))
        except ValueError:
            assert row < 10
        predictor.update(value)
    both = np.minimum(1, 2 * expected.min(axis=0))
    for side, tails in zip(["lower", "upper", "both"], [*expected, both], strict=True):
        found = fl.tails(x, family, side, robust=False, **options)
        np.testing.assert_allclose(found, tails, rtol=1e-10)


@every_family
def test_tails_are_calibrated(family, source):
    n, level = 50_000, 1e-3
    predictor = fl.Predictor(family)
    x = source.rvs(n, random_state=2)
    alarms = np.sum(predictor.watch(x)[1] < math.log(level))
    noise = 3.5 * math.sqrt(n * level)
    assert alarms < n * level + noise
    assert is_discrete(source) or alarms > n * level - noise


@pytest.mark.parametrize("mean", [0.01, 3, 11, 40, 900, 1e7, 1e15])
@pytest.mark.parametrize("family", [fl.Poisson(), fl.Binomial(2**52), fl.NegativeBinomial(3e4)])
def test_vectors_agree_with_single_steps(family, mean):
    rng = np.random.default_rng(3)
    x = np.maximum(0, np.round(mean + 3 * math.sqrt(mean) * rng.standard_t(3, 200)))
    predictor = fl.Predictor(family)
    steps = [predictor.watch(value)[1] for value in x]
    np.testing.assert_allclose(fl.tails(x, family, "both", log=True), steps, rtol=1e-9, atol=1e-12)


def test_a_wild_outlier_gets_its_exact_log_tail():
    x = [-1.0, 1.0] * 8 + [1e6]
    with mp.workdps(60):
        z, density, tail = mp.mpf(1e6), mp.npdf(1e6), mp.ncdf(-1e6)
        fourth_moment = (z**3 + 3 * z) * density + 3 * tail
        # Q = z² + (z² − 1)²/2 = (z⁴ + 1)/2.
        expected = mp.log((16 * tail + (fourth_moment + tail) / 4) / 17)
    own = functools.partial(fl.tails, x, "normal", strategy="flattened")
    assert own(log=True)[-1] == pytest.approx(float(expected), rel=1e-14)
    assert own()[-1] == 0
    assert own("lower")[-1] == 1


@every_family
def test_tails_stay_finite_after_a_long_constant_stretch(family, source):
    x = source.rvs(40, random_state=4)
    constant = 0 if is_discrete(source) else x[0]
    x = np.concatenate([x[:20], np.full(1000, constant), x[20:]])
    assert np.isfinite(fl.tails(x, family, "both", log=True, half_life=2)[10:]).all()


def test_a_component_counts_for_the_outcome_that_puts_it_out():
    x, family = np.array([*stats.binom(6, 0.4).rvs(30, random_state=5), 7, 3]), fl.Binomial(6)
    mixture = fl.Mixture([family, "poisson"])
    predictor = fl.Predictor(mixture)
    predictor.update(x[:30])
    own = fl.tails(x, mixture, "lower", strategy="flattened")
    assert own[30] == pytest.approx(predictor.predictive().cdf(7))
    assert fl.tails(x, mixture, "lower")[31] == pytest.approx(fl.tails(x, "poisson", "lower")[31])


def test_threads_change_nothing():
    x = np.random.default_rng(6).poisson(20, 300_000)
    one, two = (fl.tails(x, "poisson", threads=threads, half_life=100) for threads in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_watch_learns_as_update_does():
    x = np.random.default_rng(7).normal(size=100)
    predictor = fl.Predictor("normal")
    losses, tails = np.hstack([predictor.watch(x[:40]), predictor.watch(x[40:])])
    np.testing.assert_allclose(losses, fl.losses(x, "normal"), rtol=1e-12)
    np.testing.assert_allclose(tails, fl.tails(x, "normal", "both", log=True), rtol=1e-10)
    assert predictor.score.codelength == pytest.approx(fl.score(x, "normal").codelength)
    assert all(isinstance(result, float) for result in predictor.watch(0.5))


def test_refusals_change_nothing():
    with pytest.raises(ValueError, match="side must be"):
        fl.tails([1.0], "normal", side="left")
    with pytest.raises(ValueError, match="no order"):
        fl.tails([], fl.Categorical(3))
    predictor = fl.Predictor("poisson")
    with pytest.raises(ValueError, match="row 10"):
        predictor.watch([*range(10), -1])
    assert predictor.score.n == 0


@pytest.mark.parametrize("family", ["poisson", "negative_binomial", fl.Laplace(3), "normal"])
def test_each_key_has_its_own_tails(family):
    rng = np.random.default_rng(8)
    keys = rng.integers(3, size=200)
    x = rng.poisson(4 + 20 * keys)
    expected = np.empty(200)
    for key in range(3):
        expected[keys == key] = fl.tails(x[keys == key], family, "both", log=True)
    found = fl.tails(x, family, "both", log=True, by=keys)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-13)
    predictor = fl.Predictor(family)
    watched = [predictor.watch(x[rows], keys[rows])[1] for rows in (slice(70), slice(70, None))]
    np.testing.assert_allclose(np.concatenate(watched), expected, rtol=1e-9, atol=1e-13)
