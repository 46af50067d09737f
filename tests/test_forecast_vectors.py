"""Forecasts of the vector families, and of a family on a finite set."""

import itertools
import math

import numpy as np
import pytest
from scipy import integrate, stats
from test_forecast import trained

import flatleader as fl

COV = [[2.0, 0.9], [0.9, 1.0]]
DRAWS = 40_000


def assert_averages(samples, expected):
    """Each column's average is as expected, within four standard errors."""
    error = np.abs(samples.mean(axis=0) - expected)
    assert np.all(error <= 4 * samples.std(axis=0) / math.sqrt(len(samples)))


@pytest.mark.parametrize("strategy", ["flattened", "plugin", "bayes"])
def test_multinomial_draws_and_mean_follow_the_pmf(strategy):
    x = [[3, 1, 0], [2, 1, 1]]
    forecast = trained(fl.Multinomial(4, 3), x, strategy=strategy, warmup=1).predictive()
    rows = np.array([row for row in itertools.product(range(5), repeat=3) if sum(row) == 4])
    masses = forecast.pmf(rows)
    assert masses.sum() == pytest.approx(1, rel=1e-12)
    np.testing.assert_allclose(forecast.mean(), masses @ rows, rtol=1e-12)
    draws = forecast.rvs(DRAWS, random_state=1)
    found = (draws[:, None] == rows).all(axis=2).sum(axis=0)
    assert stats.chisquare(found, masses * DRAWS).pvalue > 1e-3


@pytest.mark.parametrize("strategy", ["flattened", "plugin", "bayes"])
@pytest.mark.parametrize("cov", [None, COV])
def test_normal_draws_and_mean_follow_the_pdf(cov, strategy):
    x = stats.multivariate_normal([5, -1], COV).rvs(10, random_state=2)
    forecast = trained(fl.MultivariateNormal(2, cov=cov), x, strategy=strategy).predictive()
    np.testing.assert_allclose(forecast.mean(), x.mean(axis=0))

    def features(points):
        u, v = (points - x.mean(axis=0)).T
        return np.stack([u, v, u * u, u * v, v * v, np.cos(u), np.cos(v)], axis=1)

    axis = np.arange(-60, 60, 0.25)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    masses = forecast.pdf(grid) / 16
    assert masses.sum() == pytest.approx(1, rel=1e-6)
    assert_averages(features(forecast.rvs(DRAWS, random_state=3)), masses @ features(grid))


@pytest.mark.parametrize("strategy", ["flattened", "plugin"])
def test_dirichlet_draws_and_mean_follow_the_pdf(strategy):
    x = stats.dirichlet([2, 3, 6]).rvs(8, random_state=4)
    forecast = trained(fl.Dirichlet(3), x, strategy=strategy).predictive()

    def weighted(cuts):
        u, v = cuts.T
        rows = np.stack([u, (1 - u) * v, (1 - u) * (1 - v)], axis=1)
        return np.hstack([rows, np.log(rows) ** 2]) * (forecast.pdf(rows) * (1 - u))[:, None]

    expected = integrate.cubature(weighted, [0, 0], [1, 1], rtol=1e-9).estimate
    np.testing.assert_allclose(forecast.mean(), expected[:3], rtol=1e-8)
    draws = forecast.rvs(DRAWS // 2, random_state=5)
    assert_averages(np.hstack([draws, np.log(draws) ** 2]), expected)


def test_vectors_lie_along_the_last_axis_and_have_no_order():
    x = stats.multivariate_normal([0, 0], COV).rvs(13, random_state=6)
    predictor = trained(fl.MultivariateNormal(2), x[:12])
    forecast = predictor.predictive()
    assert forecast.logpdf(x[12]) == pytest.approx(-predictor.update(x[12]))
    assert forecast.rvs().shape == (2,)
    assert forecast.pdf(forecast.rvs((4, 3))).shape == (4, 3)
    with pytest.raises(ValueError, match="is 2 numbers"):
        forecast.pdf([1, 2, 3])
    with pytest.raises(ValueError, match="no order"):
        forecast.cdf(x[0])
    with pytest.raises(ValueError, match="no order"):
        fl.tails(x, fl.MultivariateNormal(2))


def test_a_finite_family_has_the_forecast_of_the_binomial_that_it_equals():
    outcomes, x = np.arange(41), stats.binom(40, 0.3).rvs(30, random_state=7)
    finite = fl.FiniteFamily(outcomes[:, None], carrier=[math.comb(40, k) for k in outcomes])
    found, expected = (trained(family, x).predictive() for family in (finite, fl.Binomial(40)))
    for method in ("logcdf", "logsf"):
        np.testing.assert_allclose(
            getattr(found, method)(outcomes), getattr(expected, method)(outcomes), rtol=1e-9
        )
    assert found.mean() == pytest.approx(expected.mean(), rel=1e-10)
    np.testing.assert_array_equal(found.rvs(100, 8), expected.rvs(100, 8))
    tails = [fl.tails(x, family, strategy="flattened") for family in (finite, fl.Binomial(40))]
    np.testing.assert_allclose(*tails, rtol=1e-9)


def test_a_finite_family_skips_its_holes():
    family = fl.FiniteFamily(np.arange(5)[:, None], carrier=[0, 1, 0, 1, 1])
    forecast = trained(family, [1, 3, 4, 3] * 3).predictive()
    assert set(forecast.rvs(500, random_state=9)) == {1, 3, 4}
    assert forecast.cdf(2) == pytest.approx(forecast.pmf(1))
    assert forecast.interval(1) == (1, 4)
