"""Flattened regression. This is the package's own extension, and no theorem stands behind it."""

from functools import partial
from typing import Any

import numpy as np

import flatleader as fl
from flatleader.experiments._growth import lengths, median_curve
from flatleader.experiments._panel import Floats, Panel
from flatleader.experiments._result import Progress, Result
from flatleader.experiments._trials import check_size, in_parallel

_SLOPES = np.array([0.5, -0.4, 0.3, 0.0])
_CASES = {
    "overdispersed": ("Poisson regression, geometric counts", "poisson"),
    "right": ("Poisson regression, Poisson counts", "poisson"),
    "heavy tails": ("Normal regression, Laplace noise", "normal"),
    "wrong link": ("Logistic regression, a missing interaction", "bernoulli"),
}


def _draw(name: str, random: np.random.Generator, x: Floats) -> Any:
    eta = 1.2 + x @ _SLOPES
    if name == "heavy tails":
        return eta + random.laplace(size=len(x))
    if name == "wrong link":
        chance = np.where(x[:, 0] * x[:, 1] > 0, 0.9, 1 / (1 + np.exp(-3 * x[:, 0])))
        return 1.0 * (random.random(len(x)) < chance)
    mixing = random.exponential(size=len(x)) if name == "overdispersed" else 1
    return 1.0 * random.poisson(np.exp(eta) * mixing)


def regression_regret(
    series: int = 51, length: int = 100_000, *, seed: int = 0, progress: Progress | None = None
) -> Result:
    """The median regret of "plug-in" and "flattened" regressions on four covariates.

    This is not in the paper. Each slope is set beside k/2 by analogy with its Theorem 11. The
    hindsight is the exact maximum of the likelihood, at each n.
    """
    check_size("series", series, 2, 10_000)
    check_size("length", length, 1000, 10**7)
    n = lengths(length, per_decade=2)
    n = n[n >= 100]

    def regrets(index: int, name: str, one: int) -> Floats:
        random, family = np.random.default_rng([seed, 5, index, one]), _CASES[name][1]
        x = random.uniform(-1, 1, (length, len(_SLOPES)))
        y = _draw(name, random, x)
        scores = [fl.score(y[:end], family, covariates=x[:end], threads=1) for end in n]
        flattened = np.array([score.regret for score in scores])
        losses = partial(fl.losses, y, family, covariates=x, threads=1)
        extra = np.nancumsum(losses(strategy="plugin") - losses())[n - 1]
        return np.array([flattened + extra, flattened])

    jobs = [partial(regrets, *case, one) for case in enumerate(_CASES) for one in range(series)]
    results = np.reshape(list(in_parallel(jobs, progress)), (len(_CASES), series, 2, len(n)))
    panels = {}
    for (name, (title, family)), result in zip(_CASES.items(), results, strict=True):
        k = len(_SLOPES) + 1 + (family == "normal")
        curves = {
            "plug-in": median_curve(n, result[:, 0], None, per_decade=2),
            "flattened": median_curve(n, result[:, 1], None, per_decade=2),
        }
        slopes = ", ".join(
            f"{own} {curve.slope.value:.1f}" for own, curve in curves.items() if curve.slope
        )
        title = f"{title}\nslopes: {slopes}; k/2 = {k / 2:g}"
        panels[name] = Panel(title, "regret (nats)", n, curves)
    return Result(panels, "Flattened regression: our extension, with no theorem behind it")
