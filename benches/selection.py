"""`select` with its default candidates, beside SciPy's `fit` over the same continuous families."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import RACE, Row, Section, cost, duration, in_new_process, race, seconds, verdict
from scipy import stats

import flatleader as fl

# SciPy cannot fit the mixture of two normals, which `select` fits as well.
FROM_ZERO = (
    *(stats.expon, stats.lognorm, stats.gamma, stats.invgauss),
    *(stats.weibull_min, stats.fisk, stats.pareto),
)
ANYWHERE = (
    *(stats.norm, stats.uniform, stats.logistic, stats.laplace, stats.t, stats.gumbel_r),
    *(stats.genextreme, stats.genpareto, stats.skewnorm, stats.beta, stats.gamma),
)
KEYS = """
import numpy as np, flatleader as fl
x, keys = np.random.default_rng({}).{}, np.arange(5 * 10**6) // 5
fl.select(x, by=keys)
print(peak())
"""


def scipy_select(x: np.ndarray) -> str:
    with warnings.catch_warnings(action="ignore"):
        fits = [(law, law.fit(x, floc=0)) for law in FROM_ZERO]
        fits += [(law, law.fit(x)) for law in ANYWHERE]
        return str(min(fits, key=lambda fit: fit[0].nnlf(fit[1], x))[0].name)


def races(seed: int) -> Iterator[Row]:
    x = np.random.default_rng(seed).gamma(3, 2, 10**5)
    for name, values, target in ("10⁵ values", x, 200), ("100 values", x[:100], 30):
        ours = seconds(lambda values=values: fl.select(values).verdict)
        yield race(name, ours, "SciPy's `fit`", seconds(partial(scipy_select, values)), target)


def select_each(columns: np.ndarray) -> list[fl.Selection]:
    return [fl.select(column) for column in columns]


def sizes(seed: int) -> Iterator[Row]:
    rng, keys = np.random.default_rng(seed), np.arange(20_000) // 100
    for name, x in {
        "Poisson, mean 4": rng.poisson(4, 10**7),
        "Poisson, mean 45": rng.poisson(45, 10**7),
        "Negative binomial, r = 2, mean 8": rng.negative_binomial(2, 0.2, 10**7),
        "Gamma": rng.gamma(3, 2, 10**7),
        "Normal": rng.normal(size=10**7),
    }.items():
        # The candidates depend on the sample, so a short column is timed on twenty.
        short = seconds(partial(select_each, x[:2000].reshape(20, 100)), 0.1) / 20
        keyed = seconds(partial(fl.select, x[: len(keys)], by=keys), 0.1) / 200
        row = [name, *map(duration, (short, keyed, seconds(partial(fl.select, x[: 10**4]), 0.05)))]
        time = seconds(partial(fl.select, x), 0.1)
        if x.dtype == int:
            yield [
                *row,
                duration(time),
                *cost("", time, "", seconds(partial(np.bincount, x), 0.1), 6)[4:],
            ]
        else:
            yield [*row, duration(time), "", ""]


def memory(seed: int) -> Iterator[Row]:
    for name, draw in ("numbers", "gamma(3, 2, 5 * 10**6)"), ("counts", "poisson(4, 5 * 10**6)"):
        peak = in_new_process(KEYS.format(seed, draw))
        yield [f"A million keys of five {name}", f"{peak:,.0f} MB", verdict("1 GB", peak < 1000)]


DEFAULTS = Section("`select` among the default candidates, two threads", RACE, races)
SIZES = Section(
    "`select` among the default candidates, by size, two threads",
    ["Column", "100", "Each key of 100", "10⁴", "10⁷", "Over `np.bincount`", "At most"],
    sizes,
)
MEMORY = Section("`select` by key: the whole process", ["Work", "Peak", "Target"], memory)
