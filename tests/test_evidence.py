"""E-values: their definition, their guarantee under optional stopping, and their power."""

import copy
import pickle

import mpmath as mp
import numpy as np
import oracle
import pandas as pd
import pytest
from scipy import optimize, stats

import flatleader as fl

THRESHOLD = np.log(20)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


def alarms(x, against, using=None, **options):
    """For each row of `x` as a series, how many outcomes pass until e ≥ 20; inf if it never is."""
    keys = np.repeat(np.arange(len(x)), x.shape[1])
    flat = x.reshape(len(keys), *x.shape[2:])
    is_over = fl.evidence(flat, against, using, by=keys, **options).reshape(len(x), -1) >= THRESHOLD
    return np.where(is_over.any(axis=1), is_over.argmax(axis=1) + 1, np.inf)


@pytest.mark.parametrize(
    ("against", "using", "x"),
    [
        ("Poisson", "Geometric", np.random.default_rng(0).geometric(0.2, 30) - 1),
        ("Normal", "LogNormal", np.random.default_rng(0).lognormal(size=30)),
        ("Exponential", "Normal", np.r_[np.full(11, 2.0), np.arange(1.0, 20)]),
        ("Poisson", "Bernoulli", np.arange(30) % 2),
    ],
)
def test_both_sides_cover_the_predicted_outcomes_only(against, using, x):
    losses = oracle.run(using, {}, x.tolist())["losses"]
    warmup, null = losses.count(None), oracle.FAMILIES[against]()
    expected = [0.0] * warmup + [
        float(oracle.hindsight(null, list(map(mp.mpf, x[warmup:end].tolist()))))
        - sum(losses[warmup:end])
        for end in range(warmup + 1, len(x) + 1)
    ]
    assert_close(fl.evidence(x, against.lower(), using.lower()), expected)


def test_an_unknown_r_is_maximised_over_its_whole_range():
    x = np.random.default_rng(1).negative_binomial(2.4, 0.3, 500)
    later = x[8:]
    best = optimize.minimize_scalar(
        lambda r: -stats.nbinom.logpmf(later, r, r / (r + later.mean())).sum(), bounds=(0.5, 20)
    )
    log_e = fl.evidence(x, "negative_binomial", "geometric")[-1]
    assert_close(log_e + np.nansum(fl.losses(x, "geometric")), best.fun)


def test_the_default_forecast_is_normalised():
    # exp(log e − least loss) is the forecast probability of the series, so it marginalises.
    x = np.random.default_rng(2).binomial(9, 0.5, 200).astype(float)
    evidence = fl.Evidence("poisson")

    def log_probability(log_e, series):
        return log_e + stats.poisson.logpmf(series[8:], series[8:].mean()).sum()

    before = log_probability(evidence.update(x)[-1], x)
    after = [log_probability(copy.copy(evidence).update(y), np.r_[x, y]) for y in range(400)]
    assert np.exp(np.array(after) - before).sum() == pytest.approx(1, abs=1e-9)


NULLS = {
    "poisson": lambda rng, shape: rng.poisson(4, shape),
    "geometric": lambda rng, shape: rng.geometric(0.9, shape) - 1,
    "bernoulli": lambda rng, shape: rng.random(shape) < 0.2,
    "normal": lambda rng, shape: rng.normal(10, 3, shape),
    "exponential": lambda rng, shape: rng.exponential(2, shape),
    "gamma": lambda rng, shape: rng.gamma(0.5, 2, shape),
    "von_mises": lambda rng, shape: rng.vonmises(3, 8, shape),
    fl.Binomial(5): lambda rng, shape: rng.binomial(5, 0.9, shape),
    fl.Categorical(4): lambda rng, shape: rng.integers(0, 4, shape),
    fl.Normal(sd=1): lambda rng, shape: rng.normal(0, 1, shape),
}


@pytest.mark.parametrize("against", NULLS, ids=str)
def test_looking_after_every_outcome_keeps_the_level(against):
    x = NULLS[against](np.random.default_rng(3), (300, 200))
    assert np.isfinite(alarms(x, against)).mean() <= 0.05


def test_a_rival_built_to_stop_early_keeps_the_level():
    x = np.random.default_rng(4).poisson(4, (4000, 100))
    rate = np.isfinite(alarms(x, "poisson", fl.NegativeBinomial(4), warmup=1)).mean()
    assert 0 < rate <= 0.05


@pytest.mark.parametrize(
    ("against", "draw", "within"),
    [
        ("poisson", lambda rng, shape: rng.negative_binomial(4, 0.5, shape), 80),
        ("poisson", lambda rng, shape: rng.binomial(10, 0.5, shape), 200),
        ("normal", lambda rng, shape: rng.standard_t(3, shape), 350),
        ("normal", lambda rng, shape: rng.uniform(-1, 1, shape), 250),
        ("normal", lambda rng, shape: rng.gamma(2, size=shape) - 2, 250),
        ("gamma", lambda rng, shape: rng.lognormal(size=shape), 250),
        ("bernoulli", lambda rng, shape: rng.random(shape) < np.repeat([0.2, 0.6], 200), 280),
    ],
    ids=["over", "under", "heavy", "light", "skewed", "lognormal", "change"],
)
def test_the_default_rivals_catch_the_usual_departures(against, draw, within):
    assert np.median(alarms(draw(np.random.default_rng(5), (61, 400)), against)) <= within


def test_a_change_or_an_outlier_shows_after_a_long_quiet_stretch():
    rng = np.random.default_rng(6)
    evidence = fl.Evidence("normal")
    evidence.update(rng.normal(size=100_000))
    assert evidence.p_value > 0.05
    assert copy.copy(evidence).update(rng.normal(2, size=60))[-1] > THRESHOLD
    assert evidence.update(30.0) > 100


def test_no_value_depends_on_later_ones_or_on_the_chunks():
    x = np.random.default_rng(7).gamma(3, size=5000)
    x[[0, 20, 2047, 2048]], x[3000] = np.nan, -1.0
    whole = fl.evidence(x, "normal")
    np.testing.assert_array_equal(np.isnan(whole), np.isnan(x))
    evidence = fl.Evidence("normal")
    steps = [evidence.update(value) for value in x[:40].tolist()]
    chunks = [evidence.update(chunk) for chunk in np.split(x[40:], [2, 900, 2960, 2961])]
    assert_close(np.concatenate([steps, *chunks]), whole)
    assert (evidence.n, evidence.log_e) == (4996, pytest.approx(whole[-1]))


def test_the_p_value_remembers_the_peak():
    evidence = fl.Evidence("poisson", "geometric")
    assert (evidence.p_value, evidence.log_e) == (1, 0)
    log_e = evidence.update([3] * 8 + [0, 12, 0, 14] + [5] * 200)
    assert log_e[-1] < 0 < log_e.max()
    assert evidence.p_value == pytest.approx(np.exp(-log_e.max()))


@pytest.mark.parametrize("row", [0, 3, 8, 25])
def test_an_impossible_outcome_refutes_for_good(row):
    x = np.random.default_rng(8).poisson(4, 40).astype(float)
    x[row] = 2.5
    evidence = fl.Evidence("poisson")
    np.testing.assert_array_equal(evidence.update(x) == np.inf, np.arange(40) >= row)
    evidence = pickle.loads(pickle.dumps(evidence))
    assert (evidence.update(3), evidence.p_value) == (np.inf, 0)


@pytest.mark.parametrize("row", [3, 25])
def test_a_rival_that_rules_out_an_outcome_has_lost(row):
    x = np.random.default_rng(9).lognormal(size=40)
    x[row] = -1
    assert (fl.evidence(x, "normal", "lognormal")[row:] == -np.inf).all()
    assert np.isfinite(fl.evidence(x, "normal", fl.Mixture(["lognormal", "normal"]))[9:]).all()


def test_a_constant_stream_refutes_what_it_can():
    assert fl.evidence(np.full(200, 5), "poisson")[-1] > THRESHOLD
    assert fl.evidence(np.full(200, 5.5), "exponential")[-1] > THRESHOLD
    assert fl.evidence(np.zeros(20_000), "poisson").max() == 0
    assert (fl.evidence(np.full(200, 5.5), "normal") == 0).all()


def test_keys_labels_and_checkpoints(tmp_path):
    rng = np.random.default_rng(10)
    family = fl.Categorical(["a", "b", "c"])
    x, keys = pd.Series(rng.choice(["a", "b", "c"], 600)), rng.choice(["east", "west"], 600)
    whole = fl.evidence(x, family, by=keys)
    assert_close(whole[keys == "west"], fl.evidence(x[keys == "west"], family))

    evidence = fl.Evidence(family)
    evidence.update(x[:250], by=keys[:250])
    evidence.save(tmp_path / "state.json")
    resumed = fl.Evidence.load(tmp_path / "state.json")
    assert_close(resumed.update(x[250:], by=keys[250:]), whole[250:])
    assert resumed.p_value.to_dict()["p_value"] == [
        resumed[key].p_value for key in resumed.p_value["key"]
    ]
    for other in fl.Predictor, fl.ConfidenceSequence:
        with pytest.raises(ValueError, match="evidence"):
            other.load(tmp_path / "state.json")


@pytest.mark.parametrize(
    ("against", "using", "message"),
    [
        ("poisson", "normal", "density and the other a probability mass"),
        ("normal", fl.Mixture(["gamma", "von_mises"]), "circle"),
        (fl.Categorical(["a", "b"]), fl.Categorical(["b", "a"]), "labels"),
    ],
)
def test_forecasts_on_another_measure_are_refused(against, using, message):
    with pytest.raises(ValueError, match=message):
        fl.Evidence(against, using)


def test_an_error_names_the_row_and_changes_nothing():
    evidence = fl.Evidence("normal")
    evidence.update(np.arange(20.0))
    saved = evidence.to_json()
    with pytest.raises(fl.InvalidValue, match="row 3002: inf is not finite"):
        evidence.update(np.r_[np.nan, np.arange(3001.0), np.inf])
    assert evidence.to_json() == saved


@pytest.mark.parametrize(
    ("against", "draw"),
    [
        (
            fl.Multinomial(6, 3),
            lambda rng, m: rng.multinomial(6, [0.2 * m, 0.3, 0.7 - 0.2 * m], 150),
        ),
        (fl.Dirichlet(3), lambda rng, m: rng.dirichlet([2 * m, 3, 4], 150)),
        (fl.MultivariateNormal(1), lambda rng, m: rng.normal(m, size=(150, 1))),
        (fl.MultivariateNormal(3), lambda rng, m: rng.normal(m, size=(150, 3))),
        (fl.MultivariateNormal(2, np.eye(2)), lambda rng, m: rng.normal(m, size=(150, 2))),
        (
            fl.FiniteFamily(np.arange(5), [1, 4, 6, 4, 1]),
            lambda rng, m: rng.binomial(4, m / 4, 150),
        ),
        (fl.Mixture(["gamma", "lognormal"]), lambda rng, m: rng.gamma(5, m, 150)),
        ("negative_binomial", lambda rng, m: rng.negative_binomial(9, m / 4, 150)),
        ("beta", lambda rng, m: rng.beta(2 * m, 3, 150)),
        ("inverse_gaussian", lambda rng, m: rng.wald(m, 20, 150)),
        (fl.Pareto(1), lambda rng, m: 1 + rng.pareto(m * m, 150)),
        (fl.Laplace(0), lambda rng, m: rng.laplace(0, m * m, 150)),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_every_kind_of_family_stands_until_its_parameters_change(against, draw):
    rng = np.random.default_rng(11)
    evidence = fl.Evidence(against)
    evidence.update(draw(rng, 1))
    assert evidence.p_value > 0.05
    evidence = fl.Evidence.from_json(evidence.to_json())
    evidence.update(draw(rng, 3))
    assert 0 < evidence.p_value < 0.001


def test_rivals_rest_and_return_at_the_same_rows_whatever_the_chunks():
    rng = np.random.default_rng(12)
    x = np.r_[rng.poisson(4, 30_000), rng.negative_binomial(2, 1 / 3, 6000)]
    evidence, whole = fl.Evidence("poisson"), fl.evidence(x, "poisson", threads=1)
    np.testing.assert_array_equal(fl.evidence(x, "poisson", threads=2), whole)
    for rows in np.array_split(np.arange(len(x)), 7):
        assert_close(evidence.update(x[rows]), whole[rows])
        evidence = fl.Evidence.from_json(evidence.to_json())
    assert whole[:30_000].max() < THRESHOLD < whole[30_300]
    # The rival with r = 2 has been called back: no other gains as much on these rows.
    last = x[-2000:]
    gain = (stats.nbinom.logpmf(last, 2, 1 / 3) - stats.poisson.logpmf(last, 4)).sum()
    assert whole[-1] - whole[-2001] == pytest.approx(gain, abs=5)


def test_the_forecast_is_normalised_while_rivals_rest():
    x = np.random.default_rng(13).poisson(4, 7000).astype(float)
    evidence = fl.Evidence("poisson")

    def log_probability(log_e, series):
        values, counts = np.unique(series[8:], return_counts=True)
        return log_e + counts @ stats.poisson.logpmf(values, series[8:].mean())

    before = log_probability(evidence.update(x)[-1], x)
    after = [log_probability(copy.copy(evidence).update(y), np.r_[x, y]) for y in range(60)]
    assert np.exp(np.array(after) - before).sum() == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize(
    ("against", "outlier"), [("poisson", 60), ("gamma", 300), (fl.Normal(sd=2), 40)], ids=str
)
def test_one_outlier_refutes_while_rivals_rest(against, outlier):
    draws = {"poisson": ("poisson", 4), "gamma": ("gamma", 3)}.get(against, ("normal", 9, 2))
    x = getattr(np.random.default_rng(14), draws[0])(*draws[1:], size=20_000)
    *quiet, last = fl.evidence(np.r_[x, outlier], against)
    assert max(quiet) < THRESHOLD < last
