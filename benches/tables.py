"""Selection, and many series at once."""

import logging
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from fitter import Fitter
from harness import RACE, Row, Section, race, seconds
from numba_loops import Array
from scipy import stats

import flatleader as fl

FIVE = ["normal", "lognormal", "gamma", "exponential", "inverse_gaussian"]
SCIPY_POSITIVE = [stats.lognorm, stats.gamma, stats.expon, stats.invgauss]


def scipy_select(x: Array) -> list[float]:
    fits = [(law, law.fit(x, floc=0)) for law in SCIPY_POSITIVE] + [(stats.norm, stats.norm.fit(x))]
    return [law.logpdf(x, *parameters).sum() for law, parameters in fits]


def fitter_select(x: Array) -> None:
    logging.disable()
    Fitter(x, distributions=["norm", *(law.name for law in SCIPY_POSITIVE)]).fit()


def selection(seed: int) -> Iterator[Row]:
    x = np.random.default_rng(seed).gamma(3, 2, 10**6)
    ours = seconds(partial(fl.select, x, FIVE))
    yield race(
        "10⁶ values",
        ours,
        "SciPy's `fit(floc=0)` and `logpdf`",
        seconds(partial(scipy_select, x)),
        4,
    )
    ours = seconds(partial(fl.select, x[: 10**5], FIVE))
    yield race("10⁵ values", ours, "fitter", seconds(partial(fitter_select, x[: 10**5])), 500)
    ours = seconds(partial(fl.select, x[:100], FIVE))
    yield race("100 values", ours, "SciPy, as above", seconds(partial(scipy_select, x[:100])), 2)
    groups = x[:100_000].reshape(-1, 100)
    ours = seconds(partial(fl.select, groups.ravel(), FIVE, by=np.arange(groups.size) // 100))
    theirs = seconds(lambda: [scipy_select(group) for group in groups])
    yield race("1,000 keys of 100 rows", ours, "a SciPy loop", theirs, 30)


def keyed(seed: int) -> Iterator[Row]:
    generator, rows = np.random.default_rng(seed), 10**7
    x = generator.poisson(4, rows).astype(float)
    numbers = pl.Series(generator.integers(0, 100_000, rows))
    keys = {
        "100,000 integer keys": numbers,
        "100,000 string keys": "shop " + numbers.cast(pl.String),
        "100,000 sorted keys": numbers.sort(),
        "24 integer keys": numbers % 24,
    }
    for name, key in keys.items():
        frame = pl.DataFrame({"x": x, "key": key})
        ours = seconds(partial(fl.losses, frame["x"], "poisson", by=frame["key"]), 1)
        theirs = seconds(partial(frame.select, pl.col("x").cum_sum().over("key")), 1)
        target = 3 if key is numbers else 2
        yield race(name, ours, "Polars' bare `cum_sum().over(key)`", theirs, target)


SELECTION = Section("`select` among five continuous families, two threads", RACE, selection)
KEYED = Section("Keyed Poisson losses: 10 million rows, two threads", RACE, keyed)
