"""Bounds on the mean of a normal with unknown spread, and of any outcomes within limits."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import integrate, optimize, stats

import flatleader as fl
import flatleader.dask
import flatleader.polars

BOUNDED = {
    "coin": (lambda rng, n: rng.random(n) < 0.5, 0.5),
    "rare": (lambda rng, n: rng.random(n) < 0.02, 0.02),
    "uniform": (lambda rng, n: rng.random(n), 0.5),
    "narrow": (lambda rng, n: rng.beta(10, 30, n), 0.25),
}
KINDS = [{"family": "normal"}, {"bounds": (-1, 3)}]


def test_the_t_bounds_are_where_the_mixture_of_noncentral_t_reaches_its_level():
    x = np.random.default_rng(0).normal(3, 2, 30)
    lower, upper = fl.confidence_sequence(x, "normal", 0.9)
    t = stats.ttest_1samp(x, lower[-1]).statistic

    def mixed(spread):
        def density(effect):
            return stats.nct.pdf(t, 29, effect * 30**0.5) * stats.norm.pdf(effect, 0, spread)

        return integrate.quad(density, -1, 2.5, points=[0])[0] / stats.t.pdf(t, 29)

    assert max(mixed(0.1), mixed(1)) / 2 == pytest.approx(10, rel=1e-6)
    assert lower[-1] + upper[-1] == pytest.approx(2 * x.mean())


def ever_missed(x, mean, **keywords):
    keys = np.repeat(np.arange(len(x)), x.shape[1])
    lower, upper = fl.confidence_sequence(x.ravel(), level=0.8, by=keys, **keywords)
    return ((mean < lower) | (upper < mean)).reshape(x.shape).any(axis=1).mean()


def test_a_normal_mean_stays_inside_in_any_units():
    x = np.random.default_rng(1).normal(size=(500, 400))
    missed = ever_missed(x, 0, family="normal")
    assert 0.02 < missed <= 0.2
    assert ever_missed(1e9 + x / 100, 1e9, family="normal") == pytest.approx(missed, abs=0.005)


def test_ties_give_no_bounds():
    lower, upper = fl.confidence_sequence([5.0] * 50 + [6.0], "normal")
    assert np.isinf([lower[:50], upper[:50]]).all()
    assert lower[50] < 5 + 1 / 51 < upper[50] < 6


@pytest.mark.parametrize("name", BOUNDED)
def test_a_bounded_mean_stays_inside(name):
    draw, mean = BOUNDED[name]
    x = draw(np.random.default_rng(2), (400, 400))
    assert ever_missed(10 * x - 3, 10 * mean - 3, bounds=(-3, 7)) <= 0.2


def hedged_lower_bound(x):
    """Waudby-Smith and Ramdas's hedged capital process, with confseq's default settings."""
    t = np.arange(1, len(x) + 1)
    variance = (0.25 + np.cumsum((x - (0.5 + x.cumsum()) / (t + 1)) ** 2)) / (t + 1)
    bets = np.sqrt(2 * np.log(40) / (t * np.log1p(t) * np.r_[0.25, variance[:-1]]))

    def surplus(m):
        return np.log1p(np.minimum(bets, 0.5 / m) * (x - m)).sum() - np.log(40)

    return optimize.brentq(surplus, 1e-9, 1) if surplus(1e-9) > 0 else 0


@pytest.mark.parametrize("name", BOUNDED)
@pytest.mark.parametrize("n", [10, 100, 3000, 30_000])
def test_it_is_within_a_tenth_of_the_published_betting_bounds(name, n):
    runs = BOUNDED[name][0](np.random.default_rng(3), (10, n)).astype(float)
    own = sum(np.diff(fl.confidence_sequence(x, bounds=(0, 1)), axis=0)[0, -1] for x in runs)
    assert own <= 1.1 * sum(1 - hedged_lower_bound(x) - hedged_lower_bound(1 - x) for x in runs)


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_way_in_agrees(kind, cli):
    x = np.random.default_rng(4).random(700)
    x[[0, 300]] = np.nan
    whole = np.array(fl.confidence_sequence(x, **kind))
    np.testing.assert_array_equal(np.isnan(whole), [np.isnan(x)] * 2)

    sequence = fl.ConfidenceSequence(**kind)
    first = np.transpose([sequence.update(value) for value in x[:20].tolist()])
    sequence = pickle.loads(pickle.dumps(sequence))
    np.testing.assert_allclose(np.hstack([first, sequence.update(x[20:])]), whole, rtol=1e-9)
    assert (sequence.n, sequence.bounds) == (698, pytest.approx(whole[:, -1]))

    frame = pd.DataFrame({"x": x, "row": range(700)})
    bounds = pl.col("x").flatleader.confidence_sequence(**kind).struct.unnest()
    np.testing.assert_allclose(pl.DataFrame({"x": x}).select(bounds).to_numpy().T, whole)
    lazy = flatleader.dask.confidence_sequence(dd.from_pandas(frame, npartitions=3).x, **kind)
    np.testing.assert_allclose([end.compute() for end in lazy], whole)
    frame.to_csv("in.csv", index=False)
    typed = ("--bounds", -1, 3) if "bounds" in kind else ("-f", "normal")
    cli("confidence", "in.csv", "-c", "x", *typed, "-o", "out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv")[["lower", "upper"]].T, whole)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "either a family or bounds"),
        ({"family": "normal", "bounds": (0, 9)}, "either a family or bounds"),
        ({"bounds": (0, 1)}, "row 2: 2 is outside the bounds, 0 to 1"),
        ({"bounds": (5, 0)}, "low < high"),
        ({"bounds": (0, np.inf)}, "finite"),
        ({"bounds": 5}, "two numbers"),
        ({"bounds": (0, 9), "half_life": 3}, "no half_life"),
        ({"family": "normal", "half_life": 3}, "no half_life"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(ValueError, match=message):
        fl.confidence_sequence([0, 1, 2], **keywords)
