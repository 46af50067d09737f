"""The Dirichlet family."""

import mpmath as mp
import numpy as np
import pytest
from reference import oracle
from vector_reference import assert_matches_oracle, close, forgetful_losses

import flatleader as fl


def draw(alpha, n):
    gammas = np.random.default_rng(1).gamma(alpha, size=(n, len(alpha)))
    return gammas / gammas.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("alpha", [[0.02, 0.05, 0.03], [900, 0.3, 4], [1, 2, 3, 4], [0.5, 0.5]])
def test_it_matches_the_oracle(alpha):
    assert_matches_oracle("Dirichlet", {"dim": len(alpha)}, draw(alpha, 13))


@pytest.mark.parametrize("alpha", [[5e12, 2e12, 3e12], [1e12, 30, 2]])
def test_large_concentrations_keep_their_digits(alpha):
    x = np.round(draw(alpha, 13) * 2**53) / 2**53
    x[:, 0] = 1 - x[:, 1] - x[:, 2]  # Exact, so the oracle sees rows that truly add up to 1.
    assert_matches_oracle("Dirichlet", {"dim": 3}, x)


def test_a_start_is_the_mean_of_the_logarithms():
    assert_matches_oracle("Dirichlet", {"dim": 3}, draw([2, 3, 4], 6), start=([-1, -2, -1.5], 0.7))
    for x0 in [-1, -1, -1], [-2, -2], [800, 0, 0]:
        with pytest.raises(ValueError, match="x0"):
            fl.Predictor(fl.Dirichlet(3), start=fl.Start(x0))


def test_two_parts_are_the_beta_family():
    x = np.random.default_rng(2).beta(0.7, 3, 20_000)
    rows = np.column_stack([x, 1 - x])
    assert fl.losses(rows, fl.Dirichlet(2)) == close(fl.losses(x, "beta"))
    assert fl.score(rows, fl.Dirichlet(2)).regret == close(fl.score(x, "beta").regret, 1e-8)


@pytest.mark.parametrize("alpha", [[0.02] * 40, np.geomspace(0.05, 1e6, 300)])
def test_the_fit_solves_the_likelihood_equations(alpha):
    x = np.maximum(draw(alpha, 700), 5e-324)
    fitted = fl.score(x, fl.Dirichlet(len(alpha))).params["alpha"]
    expected = [mp.digamma(a) - mp.digamma(mp.fsum(fitted)) for a in fitted]
    assert np.log(x).mean(axis=0) == close(expected)


def test_forgetting_discounts_the_statistic():
    x = draw([2, 3, 4], 12)
    expected = forgetful_losses(oracle.dirichlet(3), x, 3)
    assert fl.losses(x, fl.Dirichlet(3), half_life=3) == close(expected)


def test_the_warm_up_outlasts_ties():
    x = np.vstack([[[0.25, 0.25, 0.5]] * 10, draw([2, 3, 4], 5)])
    assert_matches_oracle("Dirichlet", {"dim": 3}, x)
    tied = fl.score(x[:10], fl.Dirichlet(3))
    assert (tied.hindsight, tied.params) == (-np.inf, {})


def test_rows_are_divided_by_their_sum():
    x = draw([2e4, 3e4, 4e4], 30)
    assert fl.losses(x * (1 + 5e-7), fl.Dirichlet(3)) == close(fl.losses(x, fl.Dirichlet(3)))
    for row in [0.5, 0.5, 0], [0.5, 0.4, 0.2], [1.5, -0.25, -0.25]:
        with pytest.raises(fl.InvalidValue, match="positive numbers that add up to 1"):
            fl.score([row], fl.Dirichlet(3))
