"""NML codelengths against enumeration, quadrature and published values."""

import itertools
import math

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import flatleader as fl


def close(expected):
    return pytest.approx(float(expected), rel=1e-11, abs=1e-11)


# Each family of counts, and the distribution of the total of n outcomes of mean m.
COUNTS = {
    fl.Bernoulli(): lambda n, m: stats.binom(n, m),
    fl.Binomial(7): lambda n, m: stats.binom(7 * n, m / 7),
    fl.Poisson(): lambda n, m: stats.poisson(n * m),
    fl.Geometric(): lambda n, m: stats.nbinom(n, 1 / (1 + m)),
    fl.NegativeBinomial(0.3): lambda n, m: stats.nbinom(0.3 * n, 0.3 / (0.3 + m)),
}


@pytest.mark.parametrize(("n", "expected"), [(10, 1.539062), (100, 2.580971), (1000, 3.696431)])
def test_bernoulli_complexity_is_the_tabulated_one(n, expected):
    assert fl.complexity("bernoulli", n) == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("n", [1, 2, 3, 50, 999_999, 1_000_000, 10**8])
def test_bernoulli_complexity_against_an_integral(n):
    # The normaliser is ∫ (1 + t/n)^n e^−t dt.
    with mp.workdps(30):
        knots = [0, *(mp.sqrt(n) * step for step in (1, 3, 9, 27)), mp.inf]
        expected = mp.log(mp.quad(lambda t: mp.exp(n * mp.log1p(t / n) - t), knots))
    assert fl.complexity("bernoulli", n) == pytest.approx(float(expected), rel=1e-14)


@pytest.mark.parametrize(
    ("family", "outcomes", "n", "means"),
    [
        (fl.Bernoulli(), range(2), 8, None),
        (fl.Bernoulli(), range(2), 8, (0.2, 0.55)),
        (fl.Binomial(3), range(4), 4, None),
        (fl.Binomial(3), range(4), 4, (1.6, 3)),
        (fl.Poisson(), range(30), 2, (0.7, 2.2)),
        (fl.Geometric(), range(40), 2, (0, 0.8)),
    ],
    ids=str,
)
def test_probabilities_of_all_sequences_add_up_to_one(family, outcomes, n, means):
    sequences = itertools.product(outcomes, repeat=n)
    assert math.fsum(math.exp(-fl.nml(x, family, means)) for x in sequences) == close(1)


@pytest.mark.parametrize("family", COUNTS, ids=str)
@pytest.mark.parametrize("n", [1, 2, 13, 5000])
@pytest.mark.parametrize("means", [(0, 1), (0.01, 0.99), (0.5, 0.75), (0.6, 0.61), (0.1, 0.2)])
def test_confined_counts_against_a_sum_over_totals(family, n, means):
    totals = np.arange(3 * n + 400)
    expected = COUNTS[family](n, np.clip(totals / n, *means)).pmf(totals).sum()
    assert fl.complexity(family, n, means) == pytest.approx(math.log(expected), abs=1e-10)


@pytest.mark.parametrize(
    ("family", "root_information"),
    [("poisson", lambda m: m**-0.5), ("geometric", lambda m: (m * (m + 1)) ** -0.5)],
)
@pytest.mark.parametrize(
    ("n", "means"), [(10**15, (0.5, 1e6)), (10**11 + 3, (1e12, 1e12 + 1)), (10**12, (3, 3.000001))]
)
def test_long_horizons_reach_the_fisher_information_formula(family, root_information, n, means):
    volume = mp.quad(root_information, np.geomspace(*means, 5).tolist())
    expected = mp.log(1 + volume * mp.sqrt(n / (2 * mp.pi)))
    assert fl.complexity(family, n, means) == close(expected)


@pytest.mark.parametrize("n", [1, 6])
@pytest.mark.parametrize(
    ("family", "average", "start"),
    [
        (fl.Normal(sd=2), lambda y, n, m: mp.npdf(y, m, 2 / mp.sqrt(n)), -mp.inf),
        (fl.Exponential(), lambda y, n, m: gamma_density(y, n, m), 0),
        (fl.Gamma(shape=2.5), lambda y, n, m: gamma_density(y, 2.5 * n, m), 0),
    ],
)
def test_confined_densities_against_quadrature(family, average, start, n):
    low, high = 0.5, 7
    total = mp.quad(lambda y: average(y, n, min(max(y, low), high)), [start, low, high, mp.inf])
    assert fl.complexity(family, n, (low, high)) == close(mp.log(total))


def gamma_density(y, shape, mean):
    return (shape * y / mean) ** shape * mp.exp(-shape * y / mean) / (y * mp.gamma(shape))


@pytest.mark.parametrize("means", [(0.5, 1), (1, 9), (6, 9)])
@pytest.mark.parametrize(
    ("family", "log_density"),
    [
        (fl.Poisson(), stats.poisson.logpmf),
        (fl.Geometric(), lambda x, m: stats.nbinom.logpmf(x, 1, 1 / (1 + m))),
        (fl.Binomial(10), lambda x, m: stats.binom.logpmf(x, 10, m / 10)),
        (fl.Normal(sd=2), lambda x, m: stats.norm.logpdf(x, m, 2)),
        (fl.Exponential(), lambda x, m: stats.expon.logpdf(x, scale=m)),
    ],
)
@pytest.mark.parametrize("x", [[3, 1, 4, 1, 5], [0, 0, 0]])
def test_the_best_member_is_confined_too(x, family, log_density, means):
    least = -log_density(x, np.clip(np.mean(x), *means)).sum()
    assert fl.nml(x, family, means) == close(least + fl.complexity(family, len(x), means))


def test_a_large_offset_costs_no_digits():
    x, family = np.array([0.25, 1.5, 2.125]), fl.Normal(sd=1)
    assert fl.nml(x + 2**40, family, (2**40 + 3, 2**40 + 4)) == close(fl.nml(x, family, (3, 4)))


def test_missing_values_are_no_part_of_the_horizon():
    assert fl.nml([0, np.nan, 1], "bernoulli") == close(math.log(10))
    assert fl.nml([np.nan], "poisson", (1, 2)) == 0


@pytest.mark.parametrize(
    ("family", "means", "message"),
    [
        ("normal", (0, 1), "no closed form for normal; available: bernoulli, .* normal.sd."),
        ("negative_binomial", (1, 2), "no closed form"),
        ("beta", None, "no closed form for beta"),
        ("poisson", None, "needs a range of means"),
        ("poisson", (2, 1), "0 <= low < high"),
        ("poisson", (-1, 1), "0 <= low < high"),
        ("poisson", (1, math.inf), "finite"),
        ("poisson", (math.nan, 1), "finite"),
        ("poisson", (1, 1e308), "64-bit floats"),
        ("poisson", (1e30, 1e31), "limited to n·low"),
        ("exponential", (0, 1), "0 < low < high"),
        ("bernoulli", (0, 2), "high <= 1"),
        (fl.Binomial(2**52), (0, 1), "trials in all"),
    ],
)
def test_refusals_name_the_cause(family, means, message):
    with pytest.raises(ValueError, match=message):
        fl.complexity(family, 10, means)


def test_bad_arguments():
    with pytest.raises(ValueError, match="n must be from 0"):
        fl.complexity("bernoulli", -1)
    with pytest.raises(TypeError, match="pair"):
        fl.nml([1], "poisson", 3)
    with pytest.raises(fl.InvalidValue, match="row 1"):
        fl.nml([1, 2], "bernoulli")


@pytest.mark.parametrize(("symbols", "n"), [(2, 6), (3, 5), (5, 3), (9, 1)])
def test_categorical_probabilities_of_all_sequences_add_up_to_one(symbols, n):
    family, sequences = fl.Categorical(symbols), itertools.product(range(symbols), repeat=n)
    assert math.fsum(math.exp(-fl.nml(x, family)) for x in sequences) == close(1)


@pytest.mark.parametrize(
    ("symbols", "n"), [(7, 1000), (100_000, 1), (100_000, 3000), (100_000, 10**8), (40, 10**8)]
)
def test_categorical_complexity_against_an_integral(symbols, n):
    # The normaliser is the mean of (1 + T/n)^n, where T is gamma with shape K − 1.
    def log_integrand(t):
        return n * mp.log1p(t / n) + (symbols - 2) * mp.log(t) - t - mp.loggamma(symbols - 1)

    with mp.workdps(30):
        power = mp.mpf(symbols - 2)
        peak = (power + mp.sqrt(power**2 + 4 * power * n)) / 2
        width = (power / peak**2 + n / (n + peak) ** 2) ** -0.5
        knots = sorted({max(0, peak + step * width) for step in (-30, -6, -2, 0, 2, 6, 40)})
        top = log_integrand(peak)
        expected = top + mp.log(mp.quad(lambda t: mp.exp(log_integrand(t) - top), knots))
    assert fl.complexity(fl.Categorical(symbols), n) == close(expected)


def test_categorical_takes_labels_and_no_range():
    family = fl.Categorical(["a", "b"])
    assert fl.nml(["a", "b"], family) == close(math.log(10))
    with pytest.raises(ValueError, match="takes no range of means"):
        fl.complexity(family, 5, (0, 1))


def test_multinomial_probabilities_of_all_sequences_add_up_to_one():
    outcomes = [x for x in itertools.product(range(3), repeat=3) if sum(x) == 2]
    family, sequences = fl.Multinomial(2, 3), itertools.product(outcomes, repeat=3)
    assert math.fsum(math.exp(-fl.nml(x, family)) for x in sequences) == close(1)
