"""A user's own family on a finite set."""

import math

import mpmath as mp
import numpy as np
import pytest
from reference import oracle
from scipy import special
from vector_reference import assert_matches_oracle, close, finite

import flatleader as fl


def conway_maxwell_poisson(size):
    counts = np.arange(size)
    return np.column_stack([counts, -special.gammaln(counts + 1)])


def binomial(trials):
    return fl.FiniteFamily(range(trials + 1), [math.comb(trials, x) for x in range(trials + 1)])


def assert_same(x, family, twin, **options):
    assert fl.losses(x, family, **options) == close(fl.losses(x, twin, **options))
    assert fl.regrets(x[:40], family, **options) == close(fl.regrets(x[:40], twin, **options))
    assert fl.score(x, family, **options).regret == close(fl.score(x, twin, **options).regret)


@pytest.mark.parametrize(("trials", "p"), [(7, 0.3), (7, 0), (7, 1), (200, 0.01), (1000, 0.9)])
@pytest.mark.parametrize("options", [{}, {"start": fl.Start(2, 3)}, {"half_life": 10}])
def test_the_binomial_is_a_special_case(trials, p, options):
    x = np.random.default_rng(1).binomial(trials, p, 10_000 if trials < 10 else 200)
    assert_same(x, binomial(trials), fl.Binomial(trials), **options)


@pytest.mark.parametrize(
    "p", [[0.4, 0.3, 0.2, 0.1], [0.5, 0, 0.5, 0], [0, 0, 0, 1], [0.3, 0.3, 0.4, 0]]
)
@pytest.mark.parametrize("options", [{}, {"strategy": "plugin"}, {"half_life": 10}])
def test_the_categorical_is_a_special_case_in_any_coordinates(p, options):
    rng = np.random.default_rng(2)
    x = rng.choice(4, 9000, p=p)
    for features in np.eye(4)[:, :3], rng.normal(size=(4, 3)) * [1e-200, 1, 1e200] + [0, 1e9, 0]:
        assert_same(x, fl.FiniteFamily(features), fl.Categorical(4), **options)


@pytest.mark.parametrize("options", [{}, {"start": ([3, -2.5], 2)}])
def test_a_truncated_conway_maxwell_poisson_matches_mpmath(options, monkeypatch):
    features, x = conway_maxwell_poisson(13), np.random.default_rng(3).binomial(8, 0.5, 16)
    monkeypatch.setitem(oracle.FAMILIES, "Finite", lambda: finite(features, [mp.mpf(1)] * 13))
    assert_matches_oracle("Finite", {}, x, family=fl.FiniteFamily(features), **options)


@pytest.mark.parametrize("size", [30, 2000])
def test_the_fit_has_the_means_of_the_data(size):
    features, x = conway_maxwell_poisson(size), np.random.default_rng(4).binomial(12, 0.4, 300)
    params = fl.score(x, fl.FiniteFamily(features)).params
    assert np.array(params["p"]) == close(special.softmax(features @ params["theta"]))
    assert params["p"] @ features == close(features[x].mean(axis=0))


@pytest.mark.parametrize("seen", [[0], [5], [29], [0, 1], [3, 4], [0, 29]])
def test_on_a_vertex_or_an_edge_the_hindsight_is_the_limit(seen):
    counts = np.array([700, 300][: len(seen)])
    score = fl.score(np.repeat(seen, counts), fl.FiniteFamily(conway_maxwell_poisson(30)))
    assert score.hindsight == close(-(counts * np.log(counts / counts.sum())).sum(), 1e-12)
    assert "theta" not in score.params


def test_on_a_face_the_hindsight_is_that_of_the_face():
    # Two independent binomials on a sheared grid, of which the second stays at zero.
    grid = np.array([(a, b) for b in range(4) for a in range(6)])
    carrier = [math.comb(5, a) * math.comb(3, b) for a, b in grid]
    x = np.random.default_rng(5).choice([0, 1, 4], 500)
    score = fl.score(x, fl.FiniteFamily(grid @ [[1, 2], [3, -1]], carrier))
    assert score.hindsight == close(fl.score(x, fl.Binomial(5)).hindsight, 1e-12)


def test_a_zero_carrier_takes_an_outcome_out():
    family, x = fl.FiniteFamily([9, 0, 1], [0, 1, 1]), np.array([1, 2, 2, 1, 2])
    assert fl.losses(x, family) == close(fl.losses(x - 1, "bernoulli"))
    assert fl.score(x, family).params["theta"] == close([np.log(3 / 2)])
    with pytest.raises(fl.InvalidValue, match="carrier is positive"):
        fl.score([0], family)


@pytest.mark.parametrize("x0", [[0], [7], [-1], [7.5], [1, 2]])
def test_a_start_must_lie_inside(x0):
    with pytest.raises(ValueError, match="x0"):
        fl.Predictor(binomial(7), start=fl.Start(x0))


@pytest.mark.parametrize(
    ("features", "carrier", "reason"),
    [
        (np.eye(3), None, "column 2 of features"),
        ([[0.1, 1], [0.1, 2], [0.1, 3]], None, "column 0 of features"),
        ([[x, 0.1 * x + 3] for x in range(9)], None, "column 1 of features"),
        ([0, 1, 1], [0, 1, 1], "column 0 of features"),
        ([0, 1], [1, -1], "carrier"),
        ([0, 1], [1], "carrier"),
        ([0, np.inf], None, "finite"),
        ([], None, "outcomes"),
        (np.zeros((200, 101)), None, "from 1 to 100"),
        (np.broadcast_to(0.0, (10**6, 10**5)), None, "limited"),
    ],
)
def test_bad_tables_are_refused(features, carrier, reason):
    with pytest.raises(ValueError, match=reason):
        fl.FiniteFamily(features, carrier)


def test_a_key_on_the_boundary_does_not_shift_the_parameters_of_others():
    family = fl.FiniteFamily([0, 1, 2, 3])
    table = fl.score([0, 0, 1, 2, 3], family, by=[0, 0, 1, 1, 1])
    np.testing.assert_allclose(table["p"][0], [1, 0, 0, 0])
    np.testing.assert_allclose(table["p"][1], fl.score([1, 2, 3], family).params["p"])
