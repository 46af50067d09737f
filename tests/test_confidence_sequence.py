"""Confidence sequences: they invert the likelihood ratio, and hold at all times at once."""

import pickle

import mpmath as mp
import numpy as np
import oracle
import pytest

import flatleader as fl

# The family, its arguments, a sampler, and the true mean of the statistic.
CASES = [
    ("Bernoulli", {}, lambda rng, n: rng.binomial(1, 0.2, n), 0.2),
    ("Binomial", {"trials": 9}, lambda rng, n: rng.binomial(9, 0.8, n), 7.2),
    ("Poisson", {}, lambda rng, n: rng.poisson(4, n), 4),
    ("Poisson", {}, lambda rng, n: rng.poisson(1e12, n), 1e12),
    ("Geometric", {}, lambda rng, n: rng.geometric(0.25, n) - 1, 3),
    ("NegativeBinomial", {"r": 0.5}, lambda rng, n: rng.negative_binomial(0.5, 0.1, n), 4.5),
    ("Normal", {"sd": 2}, lambda rng, n: rng.normal(-5, 2, n), -5),
    ("Normal", {"mean": 1}, lambda rng, n: rng.normal(1, 3, n), 9),
    ("Exponential", {}, lambda rng, n: rng.exponential(1e-30, n), 1e-30),
    ("Gamma", {"shape": 3}, lambda rng, n: rng.gamma(3, 2, n), 6),
    ("Pareto", {"scale": 2}, lambda rng, n: 2 + 2 * rng.pareto(4, n), 0.25),
    ("Weibull", {"shape": 2}, lambda rng, n: 3 * rng.weibull(2, n), 9),
    ("Laplace", {"loc": 1}, lambda rng, n: rng.laplace(1, 2, n), 2),
]
every_family = pytest.mark.parametrize(
    ("name", "args", "draw", "mean"), CASES, ids=[case[0] for case in CASES]
)


@every_family
def test_the_ratio_at_each_bound_is_one_over_alpha(name, args, draw, mean):
    x = draw(np.random.default_rng(0), 40).tolist()
    family, losses = oracle.FAMILIES[name](**args), oracle.run(name, args, x)["losses"]
    warmup = losses.count(None)
    lower, upper = fl.confidence_sequence(x, getattr(fl, name)(**args), level=0.9)
    for end in 20, 40:
        predicted = list(map(mp.mpf, x[warmup:end]))
        forecast = max(sum(losses[warmup:end]), oracle.hindsight(family, predicted))

        def log_ratio(bound, predicted=predicted, forecast=forecast):
            member = family.fit([mp.mpf(bound)])
            return -sum(family.logpdf(value, member) for value in predicted) - forecast

        for bound, outwards in (lower[end - 1], -1), (upper[end - 1], 1):
            nudge = outwards * abs(bound) * 1e-11
            assert log_ratio(bound - nudge) < np.log(10) < log_ratio(bound + nudge)


@every_family
def test_the_true_mean_stays_inside_for_ever(name, args, draw, mean):
    runs, n = 400, 200
    x, keys = draw(np.random.default_rng(1), runs * n), np.repeat(np.arange(runs), n)
    lower, upper = fl.confidence_sequence(x, getattr(fl, name)(**args), level=0.8, by=keys)
    ever_missed = ((mean < lower) | (upper < mean)).reshape(runs, n).any(axis=1)
    assert 0.02 < ever_missed.mean() <= 0.2


def test_the_width_is_that_of_the_regret():
    lower, upper = fl.confidence_sequence(np.arange(2000) % 5 == 0, "bernoulli")
    assert upper[-1] - lower[-1] == pytest.approx(0.066, abs=0.002)


def test_the_warm_up_gives_the_whole_range_and_a_missing_row_nothing():
    for family, ends in ("poisson", (0, np.inf)), (fl.Binomial(7), (0, 7)):
        lower, upper = fl.confidence_sequence([1, None, *range(8)], family)
        assert (lower[8], upper[8]) == ends == (lower[0], upper[0])
        assert np.isnan([lower[1], upper[1]]).all()
        assert ends[0] < lower[9] < upper[9] <= ends[1]
    assert fl.ConfidenceSequence(fl.Normal(sd=1)).bounds == (-np.inf, np.inf)


def test_a_mean_on_the_boundary_has_a_closed_form():
    n = 1000
    slack = np.nansum(fl.losses(np.zeros(n), "poisson")) + np.log(20)
    lower, upper = fl.confidence_sequence(np.zeros(n), "poisson")
    assert (lower[-1], upper[-1]) == (0, pytest.approx(slack / (n - 8), rel=1e-9))

    slack = fl.score(np.ones(n), "bernoulli").codelength + np.log(20)
    lower, upper = fl.confidence_sequence(np.ones(n), "bernoulli")
    assert (lower[-1], upper[-1]) == (pytest.approx(np.exp(-slack / n), rel=1e-12), 1)


def test_a_stream_resumes_and_agrees_with_the_whole_column():
    x = np.random.default_rng(2).poisson(3, 5000)
    whole = np.array(fl.confidence_sequence(x, "poisson"))
    sequence = fl.ConfidenceSequence("poisson")
    first = np.transpose([sequence.update(value) for value in x[:30].tolist()])
    sequence = pickle.loads(pickle.dumps(sequence))
    np.testing.assert_allclose(np.hstack([first, sequence.update(x[30:])]), whole, rtol=1e-9)
    assert sequence.bounds == pytest.approx(whole[:, -1])

    keyed = fl.ConfidenceSequence("poisson")
    keyed.update(np.repeat(x, 2), by=np.tile(["a", "b"], len(x)))
    assert keyed.bounds["upper"] == pytest.approx([whole[1, -1]] * 2)


@pytest.mark.parametrize(
    ("family", "keywords", "message"),
    [
        ("gamma", {}, "one unknown parameter"),
        ("negative_binomial", {}, "one unknown parameter"),
        ("poisson", {"level": 95}, "between 0 and 1"),
        ("poisson", {"half_life": 10}, "no half_life"),
        ("bernoulli", {}, "row 2: 2 is outside the support of bernoulli"),
    ],
)
def test_refusals(family, keywords, message):
    with pytest.raises(ValueError, match=message):
        fl.confidence_sequence([0, 1, 2], family, **keywords)
