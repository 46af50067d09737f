"""The negative binomial with r unknown: its whole range, its Poisson limit and its saved state."""

import json

import mpmath as mp
import numpy as np
import pytest
from scipy import optimize, stats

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


def by_members(x):
    """The losses after the warm-up, by Bayes' rule over each member's own."""
    members = [*map(fl.NegativeBinomial, POINTS), "poisson"]
    opening = [[fl.score(x[:8], member).codelength] for member in members]
    each = np.c_[opening, [fl.losses(x, member)[8:] for member in members]].astype(np.longdouble)
    lengths = (each - each.min(axis=0)).cumsum(axis=1)
    least = lengths.min(axis=0)
    return np.diff(least - np.log(np.exp(least - lengths).sum(axis=0))) + each.min(axis=0)[1:]


def test_members_that_sleep_and_wake_change_no_digit():
    x = np.r_[np.random.default_rng(0).poisson(300, 5000), 10**6, draw(0.5, 300, 4000)]
    np.testing.assert_allclose(fl.losses(x, NB)[8:], by_members(x), rtol=1e-9, atol=1e-9)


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


STREAMS = {
    "poisson": lambda rng, n: rng.poisson(4, n),
    "overdispersed": lambda rng, n: draw(2, 45, n),
    "sparse": lambda rng, n: rng.poisson(0.01, n),
    "zeros": lambda rng, n: np.zeros(n),
    "large": lambda rng, n: draw(2, 10**6, n),
    "large and narrow": lambda rng, n: rng.poisson(10**12, n),
    "heavy": lambda rng, n: rng.zipf(1.8, n),
    "trend": lambda rng, n: rng.poisson(np.linspace(10, 1000, n)),
    "lead passes": lambda rng, n: np.r_[rng.poisson(20, n - 900), draw(0.3, 20, 900)],
}


@pytest.mark.parametrize("name", STREAMS)
def test_stretches_and_steps_agree_with_the_members(name):
    x = STREAMS[name](np.random.default_rng(1), 12_000).astype(float)
    expected, score = by_members(x).astype(float), fl.score(x, NB)
    np.testing.assert_allclose(fl.losses(x, NB)[8:], expected, rtol=1e-10, atol=1e-13)
    assert score.codelength - fl.score(x[:8], NB).codelength == pytest.approx(expected.sum(), 1e-11)
    if np.isfinite(r := score.params["r"]):
        assert score.hindsight == pytest.approx(fl.score(x, fl.NegativeBinomial(r)).hindsight, 5e-9)
    predictor = fl.Predictor(NB)
    steps = [predictor.update(value) for value in x[:300].tolist()]
    np.testing.assert_allclose(steps[8:], expected[:292], rtol=1e-10, atol=1e-13)


def test_threads_change_no_bit():
    x = draw(2, 45, 200_000)
    np.testing.assert_array_equal(fl.losses(x, NB, threads=1), fl.losses(x, NB, threads=2))
