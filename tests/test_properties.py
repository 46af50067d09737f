"""What the theory promises, for every family in the registry."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from registry import FAMILIES, GRIDS, MIXTURES, MODELS, UNIVARIATE
from scipy.integrate import quad

import flatleader as fl

seeds = st.integers(0, 2**32)
strategies = st.sampled_from(["flattened", "plugin"])
every_model = pytest.mark.parametrize("entry", MODELS, ids=repr)


def probability(history, x, family, **options):
    return math.exp(-fl.losses(np.r_[history, [x]], family, **options)[-1])


@pytest.mark.parametrize("entry", [e for e in MODELS if e.outcomes is not None], ids=repr)
@given(seed=seeds, n=st.integers(8, 40), strategy=strategies)
def test_the_forecast_sums_to_one(entry, seed, n, strategy):
    # Until a grid has ruled out its widest members, they reach beyond the listed outcomes.
    history = entry.sample(seed, n + 20 * (entry in GRIDS))
    masses = [probability(history, x, entry.family, strategy=strategy) for x in entry.outcomes]
    assert math.fsum(masses) == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize(
    "entry", [e for e in UNIVARIATE + MIXTURES if e.outcomes is None], ids=repr
)
@given(seed=seeds, n=st.integers(8, 40), strategy=strategies)
def test_the_forecast_integrates_to_one(entry, seed, n, strategy):
    history = entry.sample(seed, n)
    low, high = entry.support
    edges = sorted({low, high, *(x for x in (1, np.median(history)) if low < x < high)})
    pieces = [
        quad(lambda x: probability(history, x, entry.family, strategy=strategy), a, b)[0]
        for a, b in itertools.pairwise(edges)
    ]
    assert sum(pieces) == pytest.approx(1, abs=1e-7)


@pytest.mark.parametrize("entry", [e for e in MODELS if e.proposal is not None], ids=repr)
def test_the_forecast_of_a_vector_integrates_to_one(entry):
    history = entry.sample(0, 25)
    points, log_density = entry.proposal(np.random.default_rng(1), 6000)
    weights = [probability(history, x, entry.family) for x in points] / np.exp(log_density)
    error = weights.std() / math.sqrt(len(weights))
    assert error < 0.03
    assert weights.mean() == pytest.approx(1, abs=4 * error)


def slope(x, family, **options):
    """The growth of the regret against log n, over the last nine tenths of `x`."""
    early, late = (fl.score(x[:n], family, **options).regret for n in (len(x) // 10, len(x)))
    return (late - early) / math.log(10)


# A grid's regret wanders by a nat or so as its best member changes.
@pytest.mark.parametrize("entry", FAMILIES + MIXTURES, ids=repr)
@given(seed=seeds)
def test_regret_grows_as_half_k_log_n(entry, seed):
    assert slope(entry.sample(seed, 20_000), entry.family) == pytest.approx(entry.k / 2, rel=0.1)


@pytest.mark.parametrize("entry", FAMILIES, ids=repr)
def test_flattening_keeps_the_slope_outside_the_model_and_the_plug_in_does_not(entry):
    # A few values over and over are bounded (Theorem 11), and no member gives them.
    pool = entry.sample(5, 12 * entry.k)
    x = pool[np.random.default_rng(0).integers(len(pool), size=200_000)]
    assert slope(x, entry.family) == pytest.approx(entry.k / 2, rel=0.005)
    # Only where the model holds every distribution on its outcomes is the plug-in's slope right.
    is_saturated = entry.outcomes is not None and len(entry.outcomes) == entry.k + 1
    departure = abs(slope(x, entry.family, strategy="plugin") / (entry.k / 2) - 1)
    assert departure < 0.005 if is_saturated else departure > 0.02


@pytest.mark.parametrize(("r", "ratio"), [(4, 2), (1, 5)])
@given(seed=seeds)
def test_the_plugin_slope_is_half_the_variance_ratio(r, ratio, seed):
    x = np.random.default_rng(seed).negative_binomial(r, r / (r + 4), 200_000)
    assert slope(x, "poisson", strategy="plugin") == pytest.approx(ratio / 2, rel=0.05)
    assert slope(x, "poisson") == pytest.approx(1 / 2, rel=0.01)


@every_model
@given(
    seed=seeds,
    cuts=st.lists(st.integers(0, 12) | st.integers(0, 9000), max_size=6),
    strategy=strategies,
)
def test_any_split_into_chunks_gives_the_same_result(entry, seed, cuts, strategy):
    x = entry.sample(seed, 9000)
    whole, split = (fl.Predictor(entry.family, strategy=strategy) for _ in range(2))
    losses = np.concatenate([split.update(chunk) for chunk in np.split(x, sorted(cuts))])
    np.testing.assert_allclose(losses, whole.update(x), rtol=1e-11, atol=1e-11)
    assert split.score.codelength == pytest.approx(whole.score.codelength, rel=1e-11)
    assert split.score.regret == pytest.approx(whole.score.regret, rel=1e-11)


@every_model
@pytest.mark.parametrize("half_life", [None, 300])
def test_the_thread_count_changes_no_bit(entry, half_life):
    x = entry.sample(1, 210_000 // entry.sample(1, 1).size)
    x[::997] = np.nan
    for call in fl.losses, fl.regrets, fl.score:
        one, three = (call(x, entry.family, threads=t, half_life=half_life) for t in (1, 3))
        np.testing.assert_array_equal(one, three)


@every_model
@given(seed=seeds, n=st.integers(1, 300))
def test_a_loss_never_depends_on_later_outcomes(entry, seed, n):
    x = entry.sample(seed, 400)
    other = np.r_[x[:n], entry.sample(seed + 1, 400 - n)]
    first, second = (fl.losses(values, entry.family)[:n] for values in (x, other))
    np.testing.assert_allclose(first, second, rtol=1e-13, atol=1e-13)


@pytest.mark.parametrize("entry", [e for e in MODELS if e.rescaled], ids=repr)
@given(seed=seeds, exponent=st.floats(-100, 100))
def test_a_change_of_units_leaves_the_regret_alone(entry, seed, exponent):
    x, c = entry.sample(seed, 500), 10.0**exponent
    regret = fl.score(x, entry.family).regret
    assert fl.score(c * x, entry.rescaled(c)).regret == pytest.approx(regret, rel=1e-9)


@every_model
def test_missing_values_are_skipped_and_counted(entry):
    x = entry.sample(2, 300)
    is_missing = np.random.default_rng(3).random(len(x)) < 0.3
    x[is_missing] = np.nan
    for call in fl.losses, fl.regrets:
        results = call(x, entry.family)
        assert np.isnan(results[is_missing]).all()
        np.testing.assert_array_equal(results[~is_missing], call(x[~is_missing], entry.family))
    score = fl.score(x, entry.family)
    assert (score.n, score.missing) == ((~is_missing).sum(), is_missing.sum())


@every_model
@pytest.mark.parametrize("row", [0, 5, 17_000])
def test_an_invalid_value_is_named_and_changes_nothing(entry, row):
    x = entry.sample(4, 20_000)
    predictor, untouched = fl.Predictor(entry.family), fl.Predictor(entry.family)
    predictor.update(x[:3]), untouched.update(x[:3])
    bad = x.copy()
    bad[1], bad[row], bad[-1] = np.nan, np.inf, -np.inf
    names = "|".join(one.name for one in getattr(entry.family, "components", [entry.family]))
    with pytest.raises(fl.InvalidValue, match=f"row {row}: .*inf.* ({names})"):
        predictor.update(bad)
    np.testing.assert_array_equal(predictor.update(x[:50]), untouched.update(x[:50]))
    assert predictor.score == untouched.score
