"""Bayes, KT, Laplace, SNML and n0 = 0 for the univariate families, against their definitions."""

import math

import conjugate
import mpmath as mp
import numpy as np
import pytest

import flatleader as fl

REFERENCES = {
    fl.Bernoulli(): conjugate.Binomial(1),
    fl.Binomial(12): conjugate.Binomial(12),
    fl.Poisson(): conjugate.Poisson(),
    fl.Geometric(): conjugate.NegativeBinomial(1),
    fl.NegativeBinomial(2.5): conjugate.NegativeBinomial(2.5),
    fl.Normal(): conjugate.Normal(),
    fl.LogNormal(): conjugate.lognormal(),
    fl.Normal(sd=1.5): conjugate.NormalMean(1.5),
    fl.Normal(mean=2): conjugate.normal_variance(2),
    fl.Exponential(): conjugate.gamma(1),
    fl.Gamma(shape=3.5): conjugate.gamma(3.5),
    fl.Pareto(0.5): conjugate.pareto(0.5),
    fl.Weibull(1.5): conjugate.weibull(1.5),
    fl.Laplace(2): conjugate.laplace(2),
}
COUNTS, DENSITIES = list(REFERENCES)[:5], list(REFERENCES)[5:]
LONG = 20_000  # More than two blocks of the vector kernels.


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(80):
        yield


def close(expected, tolerance=1e-10):
    expected = np.array(expected, float)[()]
    return pytest.approx(expected, rel=tolerance, abs=tolerance / 100, nan_ok=True)


def sample(family, n):
    """Few distinct values, so that the reference can afford a long column."""
    random = np.random.default_rng(1)
    if family in COUNTS:
        return random.integers(0, 2 if family == fl.Bernoulli() else 12, n).astype(float)
    pool = 0.5 + random.gamma(2, size=30)
    return np.concatenate([pool, random.choice(pool, n)])[:n]


def fake_outcome(family):
    return ((0.75, 2.0) if REFERENCES[family].k == 2 else 0.75), 2.5


def both_paths(x, family, **options):
    """The losses and the score, of the whole column and of one value at a time."""
    predictor = fl.Predictor(family, **options)
    stepped = np.array([predictor.update(float(value)) for value in x])
    whole = fl.losses(x, family, **options), fl.score(x, family, **options)
    return [whole, (stepped, predictor.score)]


def check_marginal(x, family, reference, prior, rows, **options):
    """Forecasts are ratios of marginal likelihoods, and the totals follow from their product."""
    for losses, score in both_paths(x, family, **options):
        warmup = score.warmup
        assert np.isnan(losses).tolist() == [row < warmup for row in range(len(x))]
        scored = [row for row in rows if row >= warmup]
        assert losses[scored] == close([reference.loss(x, row, prior) for row in scored])

        total = reference.log_marginal(x[:warmup], prior) - reference.log_marginal(x, prior)
        assert math.fsum(losses[warmup:]) == close(total)
        if warmup:
            total += fl.score(x[:warmup], family).hindsight + reference.k / 2 * math.log(warmup)
        assert score.codelength == close(total)
        # The subtraction on the right keeps fewer digits than the regret has.
        total = float(total)
        assert score.regret == pytest.approx(total - score.hindsight, abs=1e-12 * abs(total))


@pytest.mark.parametrize("family", REFERENCES, ids=str)
@pytest.mark.parametrize("prior", ["jeffreys", "conjugate"])
def test_bayes_forecasts_multiply_to_the_marginal_likelihood(family, prior):
    prior = fake_outcome(family) if prior == "conjugate" else None
    rows = [*range(14), 100, 8191, 8192, 8200, LONG - 1]
    options = {"strategy": "bayes", "start": prior and fl.Start(*prior)}
    check_marginal(sample(family, LONG), family, REFERENCES[family], prior, rows, **options)


@pytest.mark.parametrize("family", [f for f in REFERENCES if REFERENCES[f].k == 1], ids=str)
def test_bayes_against_quadrature_of_jeffreys_prior(family):
    reference, x = REFERENCES[family], sample(family, 6)
    knots = [0, 1, 4, 16, mp.inf]
    if isinstance(reference, conjugate.Binomial):
        knots = [0, reference.trials]
    elif isinstance(reference, conjugate.NormalMean):
        knots = [-mp.inf, *knots]

    def marginal(outcomes):
        def integrand(mean):
            likelihood = mp.fprod(reference.density(mp.mpf(value), mean) for value in outcomes)
            return likelihood / mp.sqrt(reference.variance(mean))

        return mp.quad(integrand, knots)

    with mp.workdps(25):
        expected = mp.log(marginal(x[:3]) / marginal(x))
    assert fl.losses(x, family, strategy="bayes", warmup=3)[3:].sum() == close(expected)


def test_normal_bayes_against_quadrature_of_jeffreys_prior():
    x = sample(fl.Normal(), 6)

    def marginal(outcomes):
        # The mean integrates out by Gauss–Hermite, and log sd by the trapezoid rule.
        nodes, weights = np.polynomial.hermite_e.hermegauss(20)
        sd = np.exp(np.linspace(-6, 14, 401))[:, None]
        step = sd / math.sqrt(len(outcomes))
        z = (outcomes[:, None, None] - (outcomes.mean() + step * nodes)) / sd
        log_likelihood = (-(z**2) / 2 - np.log(sd * math.sqrt(math.tau))).sum(axis=0)
        return (np.exp(log_likelihood + nodes**2 / 2) * weights * step / sd).sum()

    losses = fl.losses(x, "normal", strategy="bayes", warmup=3)
    assert losses[3:].sum() == close(math.log(marginal(x[:3]) / marginal(x)))


@pytest.mark.parametrize("x", [[3, 0, 7, 4, 4, 1], [0, 0, 0, 2], [0, 0], [41, 38, 55] * 40])
def test_one_outcome_of_warm_up_gives_the_formulas_of_section_6_1(x):
    n, total, first, lgamma = len(x), sum(x) + 0.5, x[0] + 0.5, mp.loggamma
    factorials = sum(lgamma(value + 1) for value in x[1:])
    expected = {
        "poisson": lgamma(first) - lgamma(total) + total * mp.log(n) + factorials,
        "geometric": -mp.log(first) + lgamma(total + n) - lgamma(n) - lgamma(total),
    }
    for family, codelength in expected.items():
        for losses, _ in both_paths(x, family, strategy="bayes", warmup=1):
            assert losses[1:].sum() == close(codelength)


@pytest.mark.parametrize("family", REFERENCES, ids=str)
def test_bayes_regret_is_half_k_log_n_outside_the_model(family):
    # Theorem 8. A repeating pattern keeps the estimate still, and leaves a remainder of O(1/n).
    regrets = fl.regrets(np.tile(sample(family, 10), 10_000), family, strategy="bayes")
    growth = REFERENCES[family].k / 2 * math.log(10)
    assert regrets[99_999] - regrets[9_999] == pytest.approx(growth, abs=1 / 10_000)


HUGE = [
    (fl.Poisson(), conjugate.Poisson()),
    (fl.Geometric(), conjugate.NegativeBinomial(1)),
    (fl.NegativeBinomial(1e9), conjugate.NegativeBinomial(1e9)),
    (fl.NegativeBinomial(0.01), conjugate.NegativeBinomial(0.01)),
    (fl.Binomial(3 * 10**12), conjugate.Binomial(3 * 10**12)),
    (fl.Normal(), conjugate.Normal()),
    (fl.Normal(sd=1e6), conjugate.NormalMean(1e6)),
    (fl.LogNormal(), conjugate.lognormal()),
    (fl.Gamma(shape=1e12), conjugate.gamma(1e12)),
]


@pytest.mark.parametrize(("family", "reference"), HUGE, ids=[str(family) for family, _ in HUGE])
def test_bayes_keeps_its_digits_at_huge_counts(family, reference):
    random = np.random.default_rng(2)
    x = random.choice(random.poisson(1e12, 30), 600).astype(float)
    check_marginal(x, family, reference, None, [*range(12), 300, 599], strategy="bayes")


@pytest.mark.parametrize("family", list(REFERENCES)[2:], ids=str)
@pytest.mark.parametrize("row", [2, 9, 300])
def test_bayes_keeps_its_digits_around_a_wild_outlier(family, row):
    x = sample(family, 400)
    x[row] = 2.0**53 if family in COUNTS else 1e30
    rows = [8, row - 1, row, row + 1, 399]
    check_marginal(x, family, REFERENCES[family], None, rows, strategy="bayes")


@pytest.mark.parametrize("family", list(REFERENCES)[1:], ids=str)
@pytest.mark.parametrize("n0", [1e-12, 1e12])
def test_bayes_under_a_very_weak_or_very_strong_prior(family, n0):
    prior = fake_outcome(family)[0], n0
    x, options = sample(family, 100), {"strategy": "bayes", "start": fl.Start(*prior)}
    check_marginal(x, family, REFERENCES[family], prior, [0, 1, 2, 99], **options)


@pytest.mark.parametrize("strategy", ["flattened", "plugin"])
@pytest.mark.parametrize("n0", [999, 1e7, 1e15])
@pytest.mark.parametrize(
    ("family", "x0"), [("exponential", 2), ("normal", (2, 7)), ("gamma", (2, 0.5))]
)
def test_a_heavy_start_leaves_the_codelength_the_sum_of_the_losses(family, x0, n0, strategy):
    x, options = sample(fl.Normal(), 50), {"strategy": strategy, "start": fl.Start(x0, n0)}
    for losses, score in both_paths(x, family, **options):
        assert score.codelength == close(math.fsum(losses))
        assert fl.regrets(x, family, **options)[-1] == close(math.fsum(losses) - score.hindsight)


@pytest.mark.parametrize("family", [*COUNTS, fl.Exponential()], ids=str)
def test_bayes_on_a_long_run_of_zeros(family):
    x = np.zeros(3000)
    x[[0, -1] if family == fl.Exponential() else -1] = 1
    check_marginal(x, family, REFERENCES[family], None, [0, 8, 2998, 2999], strategy="bayes")


@pytest.mark.parametrize("trials", [1, 12])
@pytest.mark.parametrize(("strategy", "added"), [("kt", 0.5), ("laplace", 1)])
def test_kt_and_laplace_are_bayes_under_a_symmetric_beta_prior(trials, strategy, added):
    family = fl.Bernoulli() if trials == 1 else fl.Binomial(trials)
    prior, rows = (trials / 2, 2 * mp.mpf(added) / trials), [0, 1, 2, 9000, LONG - 1]
    check_marginal(sample(family, LONG), family, REFERENCES[family], prior, rows, strategy=strategy)


def last_step_minimax(ones, zeros):
    """Each symbol's share of the maximum likelihoods that the two continuations would have."""
    ones, zeros = mp.mpf(ones), mp.mpf(zeros)
    return 1 / (
        1 + ones**ones * (zeros + 1) ** (zeros + 1) / (ones + 1) ** (ones + 1) / zeros**zeros
    )


def section_4(ones, zeros):
    n = mp.mpf(ones + zeros)
    return (ones + zeros / (2 * n)) / (n + 0.5) if n else 0.5


BINARY_RULES = {
    "kt": ({"strategy": "kt"}, lambda ones, zeros: mp.mpf(ones + 0.5) / (ones + zeros + 1)),
    "laplace": ({"strategy": "laplace"}, lambda ones, zeros: mp.mpf(ones + 1) / (ones + zeros + 2)),
    "snml": ({"strategy": "snml"}, last_step_minimax),
    "n0 = 0": ({"start": fl.Start(0.5, 0)}, section_4),
}
BINARY_SEQUENCES = {
    "mixed": sample(fl.Bernoulli(), 300).astype(int).tolist(),
    "zeros": [0] * 300,
    "ones": [1] * 300,
    "a late one": [0] * 299 + [1],
    "zeros after ones": [1] * 100 + [0] * 200,
}


@pytest.mark.parametrize("rule", BINARY_RULES)
@pytest.mark.parametrize("sequence", BINARY_SEQUENCES)
def test_binary_rules_against_their_definitions(rule, sequence):
    (options, chance_of_one), x = BINARY_RULES[rule], BINARY_SEQUENCES[sequence]
    seen, expected, regrets = [0, 0], [], []
    for value in x:
        expected.append(-mp.log(chance_of_one(seen[value], seen[1 - value])))
        seen[value] += 1
        hindsight = -sum(count * mp.log(mp.mpf(count) / sum(seen)) for count in seen if count)
        regrets.append(mp.fsum(expected) - hindsight)
    for losses, score in both_paths(x, "bernoulli", **options):
        assert losses == close(expected)
        assert (score.codelength, score.regret) == close([mp.fsum(expected), regrets[-1]])
    assert fl.regrets(x, "bernoulli", **options) == close(regrets)


@pytest.mark.parametrize("rule", BINARY_RULES)
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_binary_rules_at_the_end_of_a_long_column(rule, share):
    options, chance_of_one = BINARY_RULES[rule]
    x = (np.random.default_rng(3).random(200_000) < share).astype(np.uint8)
    x[-2:] = 1, 0
    ones = int(x[:-2].sum())
    zeros = len(x) - 2 - ones
    expected = [-mp.log(chance_of_one(ones, zeros)), -mp.log(chance_of_one(zeros, ones + 1))]
    losses = fl.losses(x, "bernoulli", **options)
    assert losses[-2:] == close(expected)
    assert fl.score(x, "bernoulli", **options).codelength == close(math.fsum(losses))


@pytest.mark.parametrize("n", [1, 2, 10, 10**6])
def test_the_regret_of_a_constant_sequence_is_that_of_section_4_with_its_sign_mended(n):
    expected = mp.log(16 / mp.pi) / 2 + mp.loggamma(n + 0.5) - mp.loggamma(n)
    assert fl.score(np.zeros(n), "bernoulli", start=fl.Start(0.5, 0)).regret == close(expected)


@pytest.mark.parametrize("family", DENSITIES, ids=str)
def test_snml_is_the_normalised_maximum_likelihood_of_the_next_outcome(family):
    reference, x = REFERENCES[family], [mp.mpf(value) for value in sample(family, 10)]

    def maximum_likelihood(last):
        outcomes = [*x[:-1], last]
        ys = [reference.phi(value) for value in outcomes]
        mean = mp.fsum(ys) / len(ys)
        if reference.k == 1:
            return mp.fprod(reference.density(value, mean) for value in outcomes)
        sd = mp.sqrt(mp.fsum((y - mean) ** 2 for y in ys) / len(ys))
        return mp.fprod(mp.npdf(y, mean, sd) for y in ys) / (last if is_logarithmic else 1)

    def on_log_scale(t):
        return maximum_likelihood(mp.exp(t)) * mp.exp(t) / unit

    is_logarithmic = family.name in ("lognormal", "pareto")
    with mp.workdps(20):
        unit = maximum_likelihood(x[-1])
        if is_logarithmic:
            start = [mp.log(0.5)] if family.name == "pareto" else [-mp.inf, -2]
            total = mp.quad(on_log_scale, [*start, 1, 4, mp.inf])
        else:
            start = [-mp.inf] if family.name in ("normal", "laplace") else []
            total = mp.quad(lambda last: maximum_likelihood(last) / unit, [*start, 0, 2, 6, mp.inf])
    for losses, _ in both_paths(np.array(x, float), family, strategy="snml"):
        assert losses[-1] == close(mp.log(total))


@pytest.mark.parametrize("family", DENSITIES, ids=str)
def test_snml_of_these_densities_is_jeffreys_bayes_on_a_long_column(family):
    x, rows = sample(family, 9000), [8, 9, 8999]
    check_marginal(x, family, REFERENCES[family], None, rows, strategy="snml")


@pytest.mark.parametrize(
    ("family", "strategy", "available"),
    [
        ("gamma", "bayes", "flattened, plugin"),
        ("beta", "snml", "flattened, plugin"),
        ("von_mises", "bayes", "flattened, plugin"),
        ("inverse_gaussian", "kt", "flattened, plugin"),
        ("poisson", "snml", "flattened, plugin, bayes"),
        ("normal", "laplace", "flattened, plugin, bayes, snml"),
        (fl.Binomial(3), "snml", "flattened, plugin, bayes, kt, laplace"),
    ],
)
def test_a_pair_with_no_closed_form_names_what_is_available(family, strategy, available):
    with pytest.raises(
        ValueError, match=f"{strategy} .* no closed form .* available: {available}$"
    ):
        fl.Predictor(family, strategy=strategy)


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("bernoulli", {"strategy": "kt", "start": fl.Start(0.5)}, "takes no start"),
        ("normal", {"strategy": "snml", "start": fl.Start((0, 1))}, "takes no start"),
        ("bernoulli", {"strategy": "plugin", "start": fl.Start(0.5, 0)}, "n0 = 0 is for"),
        ("poisson", {"start": fl.Start(1, 0)}, "n0 = 0 is for"),
        ("bernoulli", {"strategy": "nml"}, "flattened"),
    ],
)
def test_options_that_do_not_go_together_are_refused(family, options, message):
    with pytest.raises(ValueError, match=message):
        fl.Predictor(family, **options)
