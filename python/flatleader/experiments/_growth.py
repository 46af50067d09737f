"""Equation 3 and Theorems 11 and 14: how the regret grows when the model is wrong."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import flatleader as fl
from flatleader.experiments._panel import Curve, Floats, Panel, Slope
from flatleader.experiments._result import Progress, Result
from flatleader.experiments._trials import check_size, in_parallel

# The standard error of a normal sample's median, in interquartile ranges, times √size.
_MEDIAN_ERROR = math.sqrt(math.pi / 2) / 1.349
_POINTS_PER_DECADE = 8


@dataclass(frozen=True)
class _Case:
    """A model and a source outside it.

    `trace` is that of I·Cov: the model's Fisher information at the source's mean, times the
    covariance of the statistic under the source. It is None where that covariance is infinite.
    """

    title: str
    family: fl.Family
    k: int
    trace: float | None
    draw: Callable[[Generator, int], NDArray[Any]]


def _thue_morse(_: Generator, n: int) -> NDArray[Any]:
    return np.where(np.bitwise_count(np.arange(n)) % 2, 8, 0)


def _student(freedom: float, moments: str) -> _Case:
    return _Case(
        f"Normal mean, t({freedom}) data:\n{moments}",
        fl.Normal(sd=1),
        k=1,
        trace=freedom / (freedom - 2) if freedom > 2 else None,
        draw=lambda random, n: random.standard_t(freedom, n),
    )


# For a normal model, each mean and each covariance adds 1 to the trace, and each variance adds
# (kurtosis − 1)/2. That is 2.5 for Laplace data.
_CASES = {
    "overdispersed": _Case(
        "Poisson model,\ngeometric data",
        fl.Poisson(),
        k=1,
        trace=20 / 4,
        draw=lambda random, n: random.geometric(1 / 5, n) - 1,
    ),
    "underdispersed": _Case(
        "Geometric model,\nPoisson data",
        fl.Geometric(),
        k=1,
        trace=4 / 20,
        draw=lambda random, n: random.poisson(4, n),
    ),
    "non-random": _Case(
        "Poisson model,\n0 and 8 in Thue–Morse order",
        fl.Poisson(),
        k=1,
        trace=16 / 4,
        draw=_thue_morse,
    ),
    "four moments": _student(5, "four moments"),
    "two moments": _student(3, "a variance, no fourth moment"),
    "one moment": _student(1.5, "no variance"),
    "k = 2": _Case(
        "Normal (k = 2),\nLaplace data",
        fl.Normal(),
        k=2,
        trace=1 + 2.5,
        draw=lambda random, n: random.laplace(size=n),
    ),
    "k = 9": _Case(
        "Trivariate normal (k = 9),\nLaplace data",
        fl.MultivariateNormal(3),
        k=9,
        trace=3 + 3 + 3 * 2.5,
        draw=lambda random, n: random.laplace(size=(n, 3)),
    ),
    "k = 2, two moments": _Case(
        "Normal (k = 2), t(3) data:\nx² has no variance",
        fl.Normal(),
        k=2,
        trace=None,
        draw=lambda random, n: random.standard_t(3, n),
    ),
}


def regret_growth(
    series: int = 201, length: int = 100_000, *, seed: int = 0, progress: Progress | None = None
) -> Result:
    """The median regret of "plug-in" and "flattened" on series from outside the model.

    Against log n, the plug-in's slope tends to half the trace of I·Cov, and the flattened slope
    to k/2. There are nine panels, each with `series` series of this `length`. Medians are used
    because the heaviest tails leave the regret with no mean.
    """
    check_size("series", series, 2, 10_000)
    check_size("length", length, 1000, 10**7)
    n = lengths(length)

    def regrets(index: int, case: _Case, one: int) -> Floats:
        x = case.draw(np.random.default_rng([seed, 4, index, one]), length)
        plugin = fl.regrets(x, case.family, strategy="plugin", threads=1)
        return np.array([plugin[n - 1], fl.regrets(x, case.family, threads=1)[n - 1]])

    cases = enumerate(_CASES.values())
    jobs = [partial(regrets, index, case, one) for index, case in cases for one in range(series)]
    results = np.reshape(list(in_parallel(jobs, progress)), (len(_CASES), series, 2, len(n)))
    panels = {}
    for (name, case), result in zip(_CASES.items(), results, strict=True):
        theory = (case.trace / 2, case.k / 2) if case.trace else (None, None)
        curves = {
            "plug-in": median_curve(n, result[:, 0], theory[0]),
            "flattened": median_curve(n, result[:, 1], theory[1]),
        }
        panels[name] = Panel(case.title, "regret (nats)", n, curves)
    return Result(panels)


def lengths(length: int, per_decade: int = _POINTS_PER_DECADE) -> NDArray[np.int64]:
    """Values of n from about 10 up to `length`, evenly spaced in their logarithm."""
    decades = np.arange(math.log10(length), 1 - 1e-9, -1 / per_decade)
    return np.rint(10 ** decades[::-1]).astype(np.int64)


def median_curve(
    n: NDArray[np.int64],
    regrets: Floats,
    theory: float | None,
    per_decade: int = _POINTS_PER_DECADE,
) -> Curve:
    """The median of the series' regrets, with its slope over the last decade."""
    earlier = -1 - per_decade
    slope, error = _median((regrets[:, -1] - regrets[:, earlier]) / math.log(n[-1] / n[earlier]))
    return Curve(*_median(regrets), Slope(float(slope), float(error), theory))


def _median(samples: Floats) -> tuple[Floats, Floats]:
    """The median along the first axis, and its standard error."""
    low, middle, high = np.quantile(samples, [0.25, 0.5, 0.75], axis=0)
    return middle, _MEDIAN_ERROR * (high - low) / math.sqrt(len(samples))
