"""Long streams, where the short series and the threads are really used, against the definition.

Each stream repeats a pool of values, so that the oracle can sum it by counting.
"""

import math

import mpmath as mp
import numpy as np
import oracle
import pytest
from registry import FAMILIES

import flatleader as fl

N = 300_000
BLOCK = 8192


def exact(value):
    return [mp.mpf(v) for v in value] if np.ndim(value) else mp.mpf(value)


class Definition:
    def __init__(self, family, pool, picks):
        self.family = oracle.FAMILIES[type(family).__name__](**family.spec()["arguments"])
        self.pool, self.picks = [exact(x) for x in pool], picks
        self.statistics = [mp.matrix(self.family.phi(x)) for x in self.pool]

    def counts(self, rows):
        picks = self.picks[:rows]
        return np.bincount(picks[picks >= 0], minlength=len(self.pool)).tolist()

    def total(self, counts):
        terms = zip(counts, self.statistics, strict=True)
        return sum((count * phi for count, phi in terms), mp.matrix(self.family.k, 1))

    def loss(self, row):
        counts, family = self.counts(row), self.family
        weight = family.fake_weight + sum(counts)
        mean = (mp.matrix(family.fake_sum or [0] * family.k) + self.total(counts)) / weight
        forecast = oracle.log_predictive(family, mean, mp.mpf(weight), "flattened")
        return float(-forecast(self.pool[self.picks[row]]))

    def hindsight(self, rows):
        counts = self.counts(rows)
        best = self.family.fit(self.total(counts) / sum(counts))
        terms = zip(counts, self.pool, strict=True)
        return float(-sum(count * self.family.logpdf(x, best) for count, x in terms if count))


def stream(entry):
    """A pool of values, and picks from it with a level shift, a late spike and gaps (−1)."""
    wide = entry.sample(0, 100_000)
    wide = wide[np.argsort(wide.reshape(len(wide), -1)[:, 0])]
    pool = wide[np.r_[np.linspace(2000, 98_000, 39).astype(int), -1]]
    if entry.support and entry.support[1] == np.inf:
        pool[-1] *= 1000
    generator = np.random.default_rng(1)
    picks = np.r_[generator.integers(0, 30, N // 2), generator.integers(12, 39, N // 2)]
    picks[N - 5000] = 39
    picks[BLOCK - 3 : BLOCK + 2] = picks[3 * BLOCK - 1 : 5 * BLOCK] = picks[200_001::501] = -1
    x = pool[picks]
    x[picks < 0] = np.nan
    return pool, picks, x


@pytest.mark.parametrize("entry", [e for e in FAMILIES if e.in_oracle], ids=repr)
def test_a_long_stream_follows_the_definition(entry):
    pool, picks, x = stream(entry)
    definition = Definition(entry.family, pool, picks)
    losses, score = fl.losses(x, entry.family), fl.score(x, entry.family)
    for row in 100, BLOCK + 2, 5 * BLOCK, N // 2 + 7, N - 5000, N - 4999, N - 1:
        assert losses[row] == pytest.approx(definition.loss(row), rel=1e-11, abs=1e-11), row

    m = score.warmup
    charge = definition.hindsight(m) + entry.k / 2 * math.log(m) if m else 0
    regrets = fl.regrets(x, entry.family)
    for rows in N // 2 + 7, N:
        codelength = charge + math.fsum(losses[:rows][~np.isnan(losses[:rows])])
        # The rounding of 300,000 losses, each good to 1e-15 or so, limits this comparison.
        regret = pytest.approx(codelength - definition.hindsight(rows), rel=1e-9, abs=1e-9)
        assert regrets[rows - 1] == regret
    assert score.regret == regret
    assert score.codelength == pytest.approx(codelength, rel=1e-12)
    assert score.hindsight == pytest.approx(definition.hindsight(N), rel=1e-12)


def test_the_regret_keeps_its_digits_where_the_codelength_has_none_to_spare():
    # Section 4: on all zeros, with n0 = 0, the regret is ½·log(16/π) + log Γ(n + ½)/Γ(n).
    n = 50_000_000
    regret = fl.score(np.broadcast_to(np.uint8(0), n), "bernoulli", start=fl.Start(0.5, 0)).regret
    expected = mp.log(16 / mp.pi) / 2 + mp.loggamma(n + mp.mpf(0.5)) - mp.loggamma(n)
    assert regret == pytest.approx(float(expected), rel=1e-12)


def test_an_offset_changes_no_loss():
    x = np.round(np.random.default_rng(0).normal(0, 1, N) * 1024) / 1024
    np.testing.assert_allclose(fl.losses(x + 2.0**40, "normal"), fl.losses(x, "normal"), rtol=1e-12)


def test_single_steps_do_not_drift_from_the_whole_column():
    x = np.random.default_rng(0).normal(0, 1, N)
    predictor = fl.Predictor("normal")
    for value in x.tolist():
        predictor.update(value)
    assert predictor.score.hindsight == pytest.approx(fl.score(x, "normal").hindsight, rel=1e-13)
