"""A half-life discounts the statistic and its weight alike."""

import copy
from typing import NamedTuple

import numpy as np
import oracle
import pytest
from scipy import stats

import flatleader as fl


class Case(NamedTuple):
    name: str
    args: dict
    draw: object  # (generator, drifting level near 1) -> outcomes
    constant: float  # the value whose repetition takes the estimate to a boundary, if one does

    @property
    def family(self):
        return getattr(fl, self.name)(**self.args)

    def sample(self, n, seed=0):
        level = 1 + 0.5 * np.sin(np.arange(n) / 300)
        return self.draw(np.random.default_rng(seed), level).astype(float)

    def expected(self, x, half_life, rows, **options):
        return close(oracle.forgetful_losses(self.name, self.args, x, half_life, rows, **options))

    def __str__(self):
        return self.family.label


CASES = [
    Case("Bernoulli", {}, lambda rng, m: rng.binomial(1, m / 3), 1),
    Case("Binomial", {"trials": 12}, lambda rng, m: rng.binomial(12, m / 3), 12),
    Case("Poisson", {}, lambda rng, m: rng.poisson(4 * m), 0),
    Case("Geometric", {}, lambda rng, m: rng.geometric(m / 4) - 1, 0),
    Case("NegativeBinomial", {"r": 2.5}, lambda rng, m: rng.negative_binomial(2.5, m / 4), 0),
    Case("Normal", {}, lambda rng, m: rng.normal(5 * m, m), 3.3),
    Case("Normal", {"sd": 2}, lambda rng, m: rng.normal(5 * m, 2), 3.3),
    Case("Normal", {"mean": 1}, lambda rng, m: rng.normal(1, m), 1),
    Case("LogNormal", {}, lambda rng, m: rng.lognormal(m), 3.3),
    Case("Exponential", {}, lambda rng, m: rng.exponential(m), 0),
    Case("Gamma", {}, lambda rng, m: rng.gamma(3, m), 3.3),
    Case("Gamma", {"shape": 3}, lambda rng, m: rng.gamma(3, m), 3.3),
    Case("Pareto", {"scale": 2}, lambda rng, m: 2 + 2 * rng.pareto(2 * m), 2),
    Case("Weibull", {"shape": 1.5}, lambda rng, m: m * rng.weibull(1.5, len(m)), 3.3),
    Case("Laplace", {"loc": 1}, lambda rng, m: rng.laplace(1, m), 1),
    Case("InverseGaussian", {}, lambda rng, m: rng.wald(m, 3), 3.3),
    Case("Beta", {}, lambda rng, m: rng.beta(3 * m, 4), 0.3),
    Case("VonMises", {}, lambda rng, m: rng.vonmises(2 * m, 3), 1.3),
]
every_family = pytest.mark.parametrize("case", CASES, ids=str)


def close(expected):
    return pytest.approx(np.asarray(expected), rel=1e-9, abs=1e-9, nan_ok=True)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


def one_at_a_time(x, family, **options):
    predictor = fl.Predictor(family, **options)
    return np.array([predictor.update(value) for value in x.tolist()])


@every_family
@pytest.mark.parametrize(
    ("half_life", "strategy"), [(0.5, "flattened"), (3, "plugin"), (1e9, "flattened")]
)
def test_steps_and_columns_follow_the_definition(case, half_life, strategy):
    x, rows = case.sample(60), [8, 33, 59]
    expected = case.expected(x, half_life, rows, strategy=strategy)
    options = {"half_life": half_life, "strategy": strategy}
    assert one_at_a_time(x, case.family, **options)[rows] == expected
    assert fl.losses(x, case.family, **options)[rows] == expected


@every_family
def test_the_definition_holds_across_a_block_boundary(case):
    x, rows = case.sample(8300), [8191, 8192, 8299]
    assert fl.losses(x, case.family, half_life=700)[rows] == case.expected(x, 700, rows)


@every_family
@pytest.mark.parametrize("half_life", [1, 2.5, 40, 1e5])
def test_long_columns_agree_with_steps_and_skip_missing_values(case, half_life):
    x = case.sample(20_000)
    stepped = one_at_a_time(x, case.family, half_life=half_life)
    assert_close(fl.losses(x, case.family, half_life=half_life), stepped)

    gaps = np.random.default_rng(1).integers(0, len(x), 3000)
    holed = fl.losses(np.insert(x, gaps, np.nan), case.family, half_life=half_life)
    assert_close(holed, np.insert(stepped, gaps, np.nan))


@every_family
def test_threads_change_no_bit_and_chunks_no_digit(case):
    x = case.sample(140_000)
    alone = fl.losses(x, case.family, half_life=5000, threads=1)
    np.testing.assert_array_equal(fl.losses(x, case.family, half_life=5000, threads=2), alone)
    predictor = fl.Predictor(case.family, half_life=5000)
    chunks = np.split(x, [3, 5, 1000, 1001, 70_001])
    assert_close(np.concatenate([predictor.update(chunk) for chunk in chunks]), alone)


@pytest.mark.parametrize(
    ("name", "start"), [("Poisson", ([3.0], 2.0)), ("Normal", ([1.0, 5.0], 0.5))]
)
def test_the_fake_outcome_keeps_its_weight(name, start):
    case = next(case for case in CASES if case.name == name)
    x, rows = case.sample(400), [0, 1, 50, 399]
    losses = fl.losses(x, case.family, half_life=5, start=fl.Start(*start))
    assert losses[rows] == case.expected(x, 5, rows, start=start)


@pytest.mark.parametrize("name", ["Normal", "LogNormal", "Gamma", "InverseGaussian"])
@pytest.mark.parametrize("levels", [(20, 1e9), (1e9, 20)], ids=["up", "down"])
@pytest.mark.parametrize("half_life", [2, 10])
def test_a_shift_of_a_billion_sd_costs_no_digits(name, levels, half_life):
    case = Case(name, {}, None, 0)
    x = np.repeat(levels, [103, 1100]) + np.random.default_rng(2).normal(size=1203)
    rows = [102, 103, 104, 103 + 30 * half_life, 103 + 65 * half_life, 1202]
    losses = fl.losses(x, case.family, half_life=half_life)
    assert losses[rows] == case.expected(x, half_life, rows)
    assert_close(losses, one_at_a_time(x, case.family, half_life=half_life))


@every_family
@pytest.mark.parametrize("half_life", [0.1, 1, 8])
def test_a_constant_stretch_collapses_nothing_and_is_recovered_from(case, half_life):
    before, after = case.sample(100), case.sample(600, seed=1)
    x = np.concatenate([before, np.full(20_000, case.constant), after])
    losses = fl.losses(x, case.family, half_life=half_life)
    assert np.isfinite(losses[8:]).all()
    assert np.isfinite(fl.regrets(x, case.family, half_life=half_life)[8:]).all()
    assert_close(losses, one_at_a_time(x, case.family, half_life=half_life))
    assert_close(losses[-20:], fl.losses(after, case.family, half_life=half_life)[-20:])


@every_family
def test_codelength_is_the_warm_up_plus_the_losses(case):
    x = case.sample(9000)
    score, plain = fl.score(x, case.family, half_life=50), fl.score(x, case.family)
    charge = fl.score(x[: score.warmup], case.family).codelength
    assert score.codelength == close(charge + np.nansum(fl.losses(x, case.family, half_life=50)))
    assert (score.hindsight, score.params) == (close(plain.hindsight), pytest.approx(plain.params))
    assert score.regret == close(score.codelength - score.hindsight)
    regrets = fl.regrets(x, case.family, half_life=50)
    assert regrets[[99, -1]] == close(
        [fl.score(x[:100], case.family, half_life=50).regret, score.regret]
    )


def test_following_a_drift_beats_every_fixed_member():
    x = np.random.default_rng(3).poisson(np.repeat([3, 9], 500))
    assert fl.score(x, "poisson", half_life=20).regret < -300 < 0 < fl.score(x, "poisson").regret


def total_probability(case, predictor):
    def probability(x):
        return np.exp(-copy.copy(predictor).update(float(x)))

    if case.name in ("Bernoulli", "Binomial"):
        return sum(map(probability, range(case.args.get("trials", 1) + 1)))
    if case.name in ("Poisson", "Geometric", "NegativeBinomial"):
        return sum(map(probability, range(600)))
    # The trapezoidal rule, after a change of variable that sends the support to the whole line.
    t, step = np.linspace(-30, 30, 601, retstep=True)
    if case.name == "VonMises":
        return sum(map(probability, np.arange(64) * np.pi / 32)) * np.pi / 32
    if case.name == "Beta":
        x = 1 / (1 + np.exp(-t))
        return np.dot([probability(value) for value in x], x * (1 - x)) * step
    origin = 2 if case.name == "Pareto" else 1 if case.name in ("Normal", "Laplace") else 0
    sides = (1, -1) if origin == 1 else (1,)
    return sum(probability(origin + side * x) * x for x in np.exp(t) for side in sides) * step


@every_family
def test_the_forecast_stays_normalised(case):
    predictor = fl.Predictor(case.family, half_life=3)
    predictor.update(case.sample(200))
    assert total_probability(case, predictor) == pytest.approx(1, abs=1e-9)


def test_bayes_forecasts_from_the_discounted_sums():
    rng, half_life = np.random.default_rng(4), 6
    weights = 2 ** (-np.arange(299)[::-1] / half_life)
    weight = weights.sum()

    x = rng.poisson(4, 300)
    law = stats.nbinom(0.5 + weights @ x[:-1], weight / (weight + 1))
    loss = fl.losses(x, "poisson", half_life=half_life, strategy="bayes")[-1]
    assert loss == close(-law.logpmf(x[-1]))

    x = rng.exponential(4, 300)
    law = stats.lomax(weight, scale=weights @ x[:-1])
    loss = fl.losses(x, "exponential", half_life=half_life, strategy="bayes")[-1]
    assert loss == close(-law.logpdf(x[-1]))


@pytest.mark.parametrize("half_life", [0, -1, 0.01, np.inf, np.nan])
def test_a_half_life_must_be_a_reasonable_number(half_life):
    with pytest.raises(ValueError, match=r"half_life|finite"):
        fl.Predictor("normal", half_life=half_life)
