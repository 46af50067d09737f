"""The multivariate normal family, with and without a known covariance."""

import numpy as np
import pytest
from reference import oracle
from scipy import special, stats
from vector_reference import assert_matches_oracle, close, forgetful_losses

import flatleader as fl

COV = [[2.0, 0.5], [0.5, 1.0]]
START = ([1, -1, 3, -0.5, 2], 1.5)


def draw(n, dim=2):
    rng = np.random.default_rng(1)
    return rng.standard_t(5, (n, dim)) @ (np.eye(dim) + rng.normal(size=(dim, dim)) / 3)


@pytest.mark.parametrize("args", [{"dim": 2}, {"dim": 2, "cov": COV}])
@pytest.mark.parametrize("offset", [0, 1e9, 1e14])
def test_a_large_offset_costs_no_digits(args, offset):
    assert_matches_oracle("MultivariateNormal", args, draw(18) + np.array([offset, -offset]))


def test_starts_and_short_warm_ups_match_the_oracle():
    assert_matches_oracle("MultivariateNormal", {"dim": 2}, draw(14), start=START)
    assert_matches_oracle("MultivariateNormal", {"dim": 2}, draw(14), warmup=1)
    assert_matches_oracle("MultivariateNormal", {"dim": 2, "cov": COV}, draw(14), start=([3, 4], 2))


def test_units_change_no_regret():
    x, family = draw(60, 3), fl.MultivariateNormal(3)
    assert fl.score(x * [1e-140, 1e140, 1], family).regret == close(fl.score(x, family).regret)
    for scale in 1e-200, 1e200:
        with pytest.raises(ValueError, match="64-bit floats"):
            fl.score(x * scale, family)


@pytest.mark.parametrize("strategy", ["flattened", "plugin", "bayes", "snml"])
@pytest.mark.parametrize("half_life", [None, 30])
def test_one_dimension_is_the_normal_family(strategy, half_life):
    x, options = draw(9000, 1), {"strategy": strategy, "half_life": half_life}
    for cov, scalar in (None, fl.Normal()), ([[4]], fl.Normal(sd=2)):
        family = fl.MultivariateNormal(1, cov)
        assert fl.losses(x, family, **options) == close(fl.losses(x[:, 0], scalar, **options))
        assert fl.regrets(x, family, **options)[1:] == close(
            fl.regrets(x[:, 0], scalar, **options)[1:]
        )


def test_many_dimensions_give_the_sample_moments():
    x = draw(3000, 25)
    mean, cov = x.mean(axis=0), np.cov(x.T, bias=True)
    score = fl.score(x, fl.MultivariateNormal(25))
    assert np.array(score.params["mean"]) == close(mean)
    assert np.array(score.params["cov"]) == close(cov)
    assert score.hindsight == close(-stats.multivariate_normal(mean, cov).logpdf(x).sum())
    last = stats.multivariate_normal(x[:-1].mean(axis=0), np.cov(x[:-1].T, bias=True))
    assert fl.losses(x, fl.MultivariateNormal(25), strategy="plugin")[-1] == close(
        -last.logpdf(x[-1])
    )


def log_evidence(weight, total, products):
    """The normal-inverse-Wishart integral of the likelihood under Jeffreys' prior."""
    dim, scatter = len(total), products - np.outer(total, total) / weight
    volume = np.linalg.slogdet(np.pi * scatter)[1]
    return special.multigammaln(weight / 2, dim) - (weight * volume + dim * np.log(weight)) / 2


def test_the_product_of_forecasts_is_the_marginal_likelihood():
    x, family = draw(40, 3), fl.MultivariateNormal(3)
    expected = log_evidence(18, x[:18].sum(0), x[:18].T @ x[:18]) - log_evidence(
        40, x.sum(0), x.T @ x
    )
    assert fl.losses(x, family, strategy="bayes")[18:].sum() == close(expected)

    x, (mean, products) = draw(40), (np.array([1, -1]), np.array([[3, -0.5], [-0.5, 2]]))
    prior = log_evidence(1.5, 1.5 * mean, 1.5 * products)
    expected = prior - log_evidence(41.5, 1.5 * mean + x.sum(0), 1.5 * products + x.T @ x)
    score = fl.score(x, fl.MultivariateNormal(2), strategy="bayes", start=fl.Start(*START))
    assert score.codelength == close(expected)

    joint = stats.multivariate_normal(np.tile([3, 4], 40), np.kron(np.eye(40) + 1 / 2, COV))
    score = fl.score(x, fl.MultivariateNormal(2, COV), strategy="bayes", start=fl.Start([3, 4], 2))
    assert score.codelength == close(-joint.logpdf(x.ravel()))


def test_an_improper_bayes_forecast_is_refused():
    with pytest.raises(ValueError, match="raise n0"):
        fl.Predictor(fl.MultivariateNormal(2), strategy="bayes", start=fl.Start(START[0], 1))
    with pytest.raises(ValueError, match="raise half_life"):
        fl.Predictor(fl.MultivariateNormal(9), strategy="bayes", half_life=2)


@pytest.mark.parametrize(
    ("cov", "start"), [(None, None), (None, START), (COV, None), (COV, ([3, 4], 2))]
)
def test_forgetting_discounts_the_statistic(cov, start):
    x = draw(20)
    expected = forgetful_losses(oracle.multivariate_normal(2, cov), x, 3, start)
    options = {"half_life": 3, "start": start and fl.Start(*start)}
    assert fl.losses(x, fl.MultivariateNormal(2, cov), **options) == close(expected)


@pytest.mark.parametrize("offset", [0, 1e4, 1e7])
@pytest.mark.parametrize("weights", [(0, 0), (1, 0), (0.1, 0.7), (1e3, -1e3)])
def test_the_warm_up_lasts_while_a_coordinate_is_a_combination_of_others(offset, weights):
    x, family = draw(7000, 3) + offset, fl.MultivariateNormal(3)
    x[:6000, 2] = x[:6000, :2] @ weights
    x[6000:, 2] += x[6000:, :2] @ weights
    assert fl.score(x[:6000], family).hindsight == -np.inf
    stepwise = fl.Predictor(family)
    for chunk in np.array_split(x, 1500):
        stepwise.update(chunk)
    assert fl.score(x, family).warmup == stepwise.score.warmup == 6001


def test_an_outlier_does_not_bring_the_warm_up_back():
    x = draw(9000)
    x[4096] = 1e18  # The first row of the second block.
    assert np.isfinite(fl.losses(x, fl.MultivariateNormal(2))[10:]).all()


@pytest.mark.parametrize(
    ("cov", "reason"),
    [
        ([[1, 2], [2, 1]], "positive definite"),
        ([[1, 1], [1, 1]], "positive definite"),
        ([[1, 0.5], [0, 1]], "symmetric"),
        ([[1, 0, 0], [0, 1, 0]], "square"),
        (np.eye(3), "2 rows"),
        ([1, 1], "2-dimensional"),
        ([[1, 0], [0, np.nan]], "finite"),
    ],
)
def test_a_bad_covariance_is_refused(cov, reason):
    with pytest.raises(ValueError, match=reason):
        fl.MultivariateNormal(2, cov)
