"""Models made of many others, each beside the plain work that it multiplies."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import COST, Row, Section, cost, seconds

import flatleader as fl

UNKNOWN_R = "negative_binomial"


def overdispersed(rng, r, mean, n):
    return rng.negative_binomial(r, r / (r + mean), n).astype(float)


def dispersion(seed: int) -> Iterator[Row]:
    def row(work, call, most=None):
        time, plain = (seconds(partial(call, family), 0.2) for family in (UNKNOWN_R, "poisson"))
        return cost(work, time, "Poisson", plain, most)

    rng, n = np.random.default_rng(seed), 4 * 10**6
    usual = overdispersed(rng, 2, 45, n)
    for name, x in {
        "r = 2, mean 45": usual,
        "Poisson counts, mean 4": rng.poisson(4, n).astype(float),
        "Poisson counts, mean 0.01": rng.poisson(0.01, n).astype(float),
        "r = 5, mean 1,000": overdispersed(rng, 5, 1000, n),
        "r = 2, mean 10⁶": overdispersed(rng, 2, 10**6, n),
    }.items():
        yield row(f"`losses`, {name}", partial(fl.losses, x, threads=1), 10)
    yield row("`score`", partial(fl.score, usual, threads=1), 10)
    yield row("`tails`, 10⁶ rows", partial(fl.tails, usual[: 10**6], threads=1), 10)
    x, keys = usual[: 10**5], np.arange(10**5) // 100
    yield row("`losses`, 10⁴ rows", partial(fl.losses, x[: 10**4]), 10)
    yield row("`losses`, 1,000 keys of 100 rows", partial(fl.losses, x, by=keys, threads=1), 10)
    yield row("`score`, 1,000 keys of 100 rows", partial(fl.score, x, by=keys, threads=1), 10)
    first = x[:1000].tolist()
    yield row("1,000 steps", lambda family: list(map(fl.Predictor(family).update, first)), 10)


def evidence(seed: int) -> Iterator[Row]:
    rng, n = np.random.default_rng(seed), 500_000
    for family, x in {
        "poisson": rng.poisson(4, n),
        "bernoulli": rng.random(n) < 0.3,
        "geometric": rng.geometric(0.3, n) - 1,
        "normal": rng.normal(30, 2, n),
        "lognormal": rng.lognormal(size=n),
        "exponential": rng.exponential(3, n),
        "gamma": rng.gamma(3, 2, n),
        "inverse_gaussian": rng.wald(3, 5, n),
        "beta": rng.beta(3, 4, n),
        "von_mises": rng.vonmises(1, 2, n),
    }.items():
        calls = (partial(call, x * 1.0, family, threads=1) for call in (fl.evidence, fl.losses))
        time, plain = (seconds(call, 0.1) for call in calls)
        yield cost(family, time, "`losses`", plain, 30)


DISPERSION = Section("The negative binomial with r unknown: 4 million counts", COST, dispersion)
EVIDENCE = Section("`evidence` by the default rivals: 500,000 outcomes", COST, evidence)
