"""Confidence sequences for counts that each have an exposure or a number of trials."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import flatleader as fl


def edges(log_likelihood, log_forecast, best, top):
    """Where the forecasts are 20 times as likely as the rate."""

    def excess(rate):
        return log_forecast - log_likelihood(rate) - np.log(20)

    ends = 1e-300, top * (1 - 1e-15)
    return [
        optimize.brentq(excess, *sorted([best, end]), xtol=1e-300) if excess(end) > 0 else end
        for end in ends
    ]


@pytest.mark.parametrize("rate", [1e-9, 0.02, 3, 4e4])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_a_rate_is_bounded_by_the_gamma_mixture_in_any_unit(rate, unit):
    rng = np.random.default_rng(0)
    exposure = rng.uniform(0.2, 5, 60)
    x = rng.poisson(rate * exposure)
    found = np.array(fl.confidence_sequence(x, "poisson", exposure=exposure * unit)) * unit
    assert found[:, 0].tolist() == [0, np.inf]
    a, b = x[0] + 0.5, exposure[0]
    for row in 1, 7, 59:
        k, size = x[1 : row + 1].sum(), exposure[1 : row + 1].sum()
        mixed = special.gammaln(a + k) - special.gammaln(a) + a * np.log(b)
        mixed -= (a + k) * np.log(b + size)
        best = max(k / size, 1e-300)
        expected = edges(lambda r, k=k, size=size: k * np.log(r) - r * size, mixed, best, 1e6)
        assert_allclose(found[:, row], expected, rtol=1e-8, atol=1e-200)


@pytest.mark.parametrize("p", [0, 0.003, 0.4, 1])
def test_a_chance_is_bounded_by_the_beta_mixture(p):
    rng = np.random.default_rng(1)
    trials = rng.integers(1, 500, 60)
    x = rng.binomial(trials, p)
    found = np.array(fl.confidence_sequence(x, "binomial", trials=trials))
    for row in 0, 7, 59:
        k, n = x[: row + 1].sum(), trials[: row + 1].sum()
        mixed = special.betaln(k + 0.5, n - k + 0.5) - special.betaln(0.5, 0.5)
        best = np.clip(k / n, 1e-300, 1 - 1e-15)
        expected = edges(lambda p, k=k, n=n: k * np.log(p) + (n - k) * np.log1p(-p), mixed, best, 1)
        assert_allclose(found[:, row], expected, rtol=1e-8, atol=1e-200)


def test_the_bounds_hold_at_all_times():
    rng = np.random.default_rng(2)
    exposure = rng.lognormal(0, 1.5, (1000, 200))
    x, keys = rng.poisson(0.7 * exposure), np.arange(1000).repeat(200)
    lower, upper = fl.confidence_sequence(x.ravel(), "poisson", exposure=exposure.ravel(), by=keys)
    assert ((lower > 0.7) | (upper < 0.7)).reshape(x.shape).any(axis=1).mean() <= 0.05


def test_rows_with_no_size_tell_nothing_and_impossible_ones_are_refused():
    lower, upper = fl.confidence_sequence([0, 3, 4, 2], "poisson", exposure=[0, 1, None, 2])
    assert np.isnan(lower[2])
    assert upper[3] == fl.confidence_sequence([3, 2], "poisson", exposure=[1, 2])[1][1]
    with pytest.raises(fl.InvalidValue, match="row 1: 9 is no possible count with trials 5"):
        fl.confidence_sequence([1, 9], "binomial", trials=[5, 5])


@pytest.mark.parametrize(
    "keywords",
    [
        {"family": "geometric", "exposure": [1, 2]},
        {"family": "poisson", "covariates": [1, 2]},
        {"family": "poisson", "exposure": [1, 2], "warmup": 1},
        {"bounds": (0, 5), "exposure": [1, 2]},
    ],
)
def test_other_inputs_are_refused(keywords):
    with pytest.raises(ValueError, match="exposure"):
        fl.confidence_sequence([1, 2], **keywords)
