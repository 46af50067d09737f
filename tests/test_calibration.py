"""The default tails: their exact values, and their rate of alerts on data from the family."""

import math

import numpy as np
import pytest
from scipy import integrate, stats
from test_forecast import ORDERED, is_discrete

import flatleader as fl

every_family = pytest.mark.parametrize(
    ("family", "source"), [pytest.param(*case[:2], id=case[0].label) for case in ORDERED]
)


def last_tails(x, family, **options):
    """The lower and the upper tail of the last outcome."""
    return [fl.tails(x, family, side, **options)[-1] for side in ("lower", "upper")]


def test_a_ninth_value_is_students():
    x = [98, 101, 99, 102, 100, 97, 103, 100, 112]
    expected = 2 * stats.t.sf(12 / (2 * math.sqrt(9 / 8)), 7)
    assert fl.tails(x, "normal", side="both")[-1] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("n", [8, 18, 60, 5000])
@pytest.mark.parametrize("z", [-30, -2, 0.001, 1, 5.5])
def test_continuous_tails_are_the_conditional_laws(n, z):
    past = np.random.default_rng(n).normal(size=n)
    x, positive = np.append(past, z), np.exp(np.append(past, z / 3))
    student = stats.t(n - 1, past.mean(), past.std(ddof=1) * math.sqrt(1 + 1 / n))
    share = positive[-1] / positive.sum()
    for data, family, law, at in [
        (x, "normal", student, z),
        (np.exp(x), "lognormal", student, z),
        (x, fl.Normal(sd=2), stats.norm(past.mean(), 2 * math.sqrt(1 + 1 / n)), z),
        (x, fl.Normal(mean=0), stats.t(n, scale=math.sqrt(np.mean(past**2))), z),
        (positive, "exponential", stats.beta(1, n), share),
        (positive, fl.Gamma(shape=0.3), stats.beta(0.3, 0.3 * n), share),
        (positive, fl.Gamma(shape=40), stats.beta(40, 40 * n), share),
    ]:
        found = last_tails(data, family, robust=False)
        np.testing.assert_allclose(found, [law.cdf(at), law.sf(at)], rtol=1e-9, atol=1e-290)


@pytest.mark.parametrize("n", [8, 200])
@pytest.mark.parametrize(
    ("mean", "x"), [(0, 0), (0, 3), (3, 0), (3, 4), (3, 30), (60, 20), (60, 99)]
)
def test_count_tails_are_the_conditional_laws(n, mean, x):
    data = np.append(np.random.default_rng(n).binomial(100, mean / 100, n), x)
    total, counts = data.sum(), np.arange(data.sum() + 1)
    for family, masses in [
        ("poisson", stats.binom.pmf(counts, total, 1 / (n + 1))),
        (fl.Binomial(100), stats.hypergeom.pmf(counts[:101], 100 * (n + 1), total, 100)),
        ("geometric", stats.betabinom.pmf(counts, total, 1, n)),
        (fl.NegativeBinomial(2.5), stats.betabinom.pmf(counts, total, 2.5, 2.5 * n)),
    ]:
        expected = masses[: x + 1].sum(), masses[x:].sum()
        np.testing.assert_allclose(last_tails(data, family, robust=False), expected, rtol=1e-6)


@pytest.mark.parametrize("x", [20, 400, 1000, 4000])
def test_large_counts_are_within_a_twentieth_of_the_conditional_law(x):
    data = np.array([900, 1100] * 4 + [x])
    masses = stats.betabinom.pmf(np.arange(data.sum() + 1), data.sum(), 3, 24)
    expected = masses[: x + 1].sum(), masses[x:].sum()
    np.testing.assert_allclose(last_tails(data, fl.NegativeBinomial(3)), expected, rtol=0.05)
    hits = 5000 + x // 20
    law = stats.hypergeom(90_000, 40_000 + hits, 10_000)
    found = last_tails([5000] * 8 + [hits], fl.Binomial(10_000))
    np.testing.assert_allclose(found, [law.cdf(hits), law.sf(hits - 1)], rtol=0.05)


def test_a_fixed_member_has_its_own_tails():
    x = np.array([1.0, -3, 40, 2, 5])
    np.testing.assert_allclose(fl.tails(x, fl.Normal(mean=1, sd=2)), stats.norm.sf(x, 1, 2))


def test_a_first_one_has_the_share_of_the_rows():
    assert fl.tails([0] * 99 + [1], "bernoulli")[[0, -1]] == pytest.approx([1, 1 / 100])


@pytest.mark.parametrize("x", [0.2, 0.9, 4.0])
def test_the_inverse_gaussians_tails_are_conditional(x):
    data = np.append(np.random.default_rng(1).wald(1, 3, 9), x)
    total, inverses = data.sum(), (1 / data).sum()

    def density(y):
        spread = inverses - 1 / y - 81 / (total - y)
        return max(spread, 0) ** 3 * (y * (total - y)) ** -1.5

    sides = [integrate.quad(density, *ends, limit=200)[0] for ends in ((0, x), (x, total))]
    np.testing.assert_allclose(last_tails(data, "inverse_gaussian"), sides / np.sum(sides), 1e-5)


@pytest.mark.parametrize("family", ["gamma", "beta", "von_mises", "negative_binomial"])
def test_a_long_series_has_the_true_tails(family):
    law = {
        "gamma": stats.gamma(0.4),
        "beta": stats.beta(0.7, 3),
        "von_mises": stats.vonmises(2),
        "negative_binomial": stats.nbinom(1.19, 0.05),
    }[family]
    x = np.append(law.rvs(100_000, random_state=2), law.isf(1e-3))
    expected = law.sf(x[-1] - is_discrete(law))
    assert fl.tails(x, family)[-1] == pytest.approx(expected, rel=0.15)


def alert_rates(family, source, rows, keys=1500, level=0.01, **options):
    """For each side: alerts over their promised number, and three standard errors of that."""
    x, by = source.rvs(keys * rows, random_state=3), np.arange(keys * rows) // rows
    for side in ("lower", "upper"):
        tails = fl.tails(x, family, side, by=by, **options)
        promised = level * np.isfinite(tails).sum()
        yield (tails < level).sum() / promised, 3 / math.sqrt(promised)


@every_family
@pytest.mark.parametrize("half_life", [None, 2])
def test_young_series_keep_the_promise(family, source, half_life):
    for rate, noise in alert_rates(family, source, 16, half_life=half_life):
        assert rate < 1.25 + noise
        assert is_discrete(source) or half_life or isinstance(family, fl.Mixture) or rate > 0.4


def test_a_refitted_family_keeps_it():
    for rate, noise in alert_rates("weibull", stats.weibull_min(1.5), 20, keys=300):
        assert rate < 1.25 + noise


def test_the_far_tail_keeps_it_too():
    x = np.random.default_rng(4).normal(size=300_000)
    assert (fl.tails(x, "normal", "both", by=np.arange(len(x)) // 30) < 1e-5).sum() <= 7
    assert (fl.tails(x, "normal", "both", half_life=5) < 1e-5).sum() <= 9


@pytest.mark.parametrize("n0", [1e-6, 1, 50])
def test_a_true_start_keeps_it_from_the_first_row(n0):
    for family, source, x0 in ("normal", stats.norm(3), [3, 10]), ("poisson", stats.poisson(9), 9):
        for rate, noise in alert_rates(family, source, 6, start=fl.Start(x0, n0)):
            assert rate < 1.25 + noise
