"""The negative binomial with r unknown: its whole range, its Poisson limit and its saved state."""

import json

import mpmath as mp
import numpy as np
import pytest
from scipy import optimize, special, stats

import flatleader as fl

NB = "negative_binomial"
POINTS = 2.0 ** (np.arange(-28, 42) / 2)


def draw(r, mean, n, seed=0):
    return np.random.default_rng(seed).negative_binomial(r, r / (r + mean), n)


def least_loss(x, r):
    values, counts = np.unique(x, return_counts=True)
    with mp.workdps(40):
        r, mean, n = mp.mpf(r), mp.mpf(int(x.sum())) / len(x), len(x)
        terms = (mp.loggamma(v + r) - mp.loggamma(v + 1) for v in values.tolist())
        total = mp.fdot(terms, counts.tolist()) - n * mp.loggamma(r)
        return float(-total - n * r * mp.log(r / (r + mean)) - n * mean * mp.log(mean / (r + mean)))


@pytest.mark.parametrize(
    ("r", "mean", "n"),
    [(1e-4, 2, 200_000), (0.005, 2, 5000), (3, 7, 2000), (5000, 2e4, 150), (1e6, 1e8, 150)],
)
def test_the_fit_is_the_maximum_likelihood(r, mean, n):
    x = draw(r, mean, n)
    best = optimize.minimize_scalar(
        lambda u: least_loss(x, r * np.exp(u)), bounds=(-1, 1), options={"xatol": 1e-6}
    )
    score = fl.score(x, NB)
    assert score.params["r"] == pytest.approx(r * np.exp(best.x), rel=1e-5)
    assert score.hindsight == pytest.approx(best.fun, rel=5e-9)


@pytest.mark.parametrize("x", [[3, 4, 5, 4] * 50, [0] * 50, [7], [0, 2] * 50, [10**9] * 20])
def test_no_more_variance_than_the_mean_is_the_poisson_limit(x):
    score = fl.score(x, NB)
    assert score.params == {"mean": pytest.approx(np.mean(x)), "r": np.inf}
    assert score.hindsight == pytest.approx(fl.score(x, "poisson").hindsight)
    assert "Poisson limit" in repr(score)


@pytest.mark.parametrize(
    ("r", "mean"), [(1e-4, 2), (0.005, 2), (2e4, 1e6), (1e6, 1e8), (None, 1e9)]
)
def test_the_true_family_is_not_refuted(r, mean):
    x = draw(r, mean, 3000) if r else np.random.default_rng(0).poisson(mean, 3000)
    rival = fl.NegativeBinomial(r) if r else "poisson"
    assert fl.evidence(x, NB, rival).max() < np.log(20)
    assert fl.evidence(x[:300], NB).max() < np.log(20)


def test_members_that_sleep_and_wake_change_no_digit():
    x = np.r_[np.random.default_rng(0).poisson(300, 5000), 10**6, draw(0.5, 300, 4000)]
    members = [*map(fl.NegativeBinomial, POINTS), "poisson"]
    each = np.array([fl.losses(x, member)[8:] for member in members])
    opening = np.array([[fl.score(x[:8], member).codelength] for member in members])
    mixed = -special.logsumexp(-np.c_[opening, each].cumsum(axis=1), axis=0)
    np.testing.assert_allclose(fl.losses(x, NB)[8:], np.diff(mixed), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(("r", "mean"), [(0.004, 2), (2, 5), (3e4, 1e6)])
@pytest.mark.parametrize("options", [{}, {"half_life": 200}])
def test_version_1_gains_the_members_that_it_lacked(r, mean, options):
    x, states = draw(r, mean, 4000), []
    for point in POINTS[18:49]:
        member = fl.Predictor(fl.NegativeBinomial(point), **options)
        member.learn(x)
        states += [0.0, *json.loads(member.to_json())["states"][: 15 if options else 10]]
    model = {"family": NB, "options": options}
    saved = {"format": "flatleader", "version": 1, "kind": "predictor", "model": model}
    score = fl.Predictor.from_json(json.dumps(saved | {"states": states})).score
    fresh = fl.score(x, NB, **options)
    assert score.params == pytest.approx(fresh.params, rel=1e-3)
    fitted = stats.nbinom(score.params["r"], 1 / (1 + x.mean() / score.params["r"]))
    assert score.hindsight == pytest.approx(-fitted.logpmf(x).sum(), abs=0.05)
