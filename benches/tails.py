"""The default tails: their speed beside SciPy, and their rate of alerts on data from the family."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import RACE, Row, Section, race, seconds
from scipy import stats

import flatleader as fl

ROWS = 1_000_000
# A family, SciPy's law with its parameters, and the target.
RACES = [
    ("normal", stats.norm, (3, 2), 2),
    ("poisson", stats.poisson, (4,), 2),
    ("poisson", stats.poisson, (5000,), 2),
    ("gamma", stats.gamma, (2.5,), 1),
    ("gamma", stats.gamma, (0.4,), 1),
    ("inverse_gaussian", stats.invgauss, (0.5,), 1),
    ("beta", stats.beta, (2.5, 5.5), 1),
    ("von_mises", stats.vonmises, (4,), 1),
    ("negative_binomial", stats.nbinom, (2.5, 0.1), 1),
    (fl.NegativeBinomial(2.5), stats.nbinom, (2.5, 0.1), 1),
    (fl.Binomial(50), stats.binom, (50, 0.3), 1),
]


def speed(seed: int) -> Iterator[Row]:
    for family, law, parameters, target in RACES:
        x = law.rvs(*parameters, size=ROWS, random_state=seed).astype(float)
        ours = seconds(partial(fl.tails, x, family, threads=1), budget=0.1)
        # SciPy is handed each row's parameters. Its beta is so slow that it gets fewer rows.
        some = x[: ROWS // 20] if family == "beta" else x
        ready_made = [np.full(len(some), float(parameter)) for parameter in parameters]
        theirs = seconds(partial(law.sf, some, *ready_made), budget=0.1) * ROWS / len(some)
        name = f"`tails`, {getattr(family, 'label', family)}, drawn at {parameters}"
        yield race(name.replace(",)", ")"), ours, "SciPy's `sf`", theirs, target)


LEVELS = np.array([1e-2, 1e-3, 1e-4, 1e-5, 1e-6])
FORECASTS, BATCH = 20_000_000, 1_000_000
# A family, and the method of NumPy's generator that draws from it, with its arguments.
SOURCES = [
    ("normal", "normal", (0, 1)),
    ("exponential", "exponential", (1,)),
    ("gamma", "gamma", (0.2,)),
    ("gamma", "gamma", (2,)),
    ("inverse_gaussian", "wald", (1, 1)),
    ("beta", "beta", (2, 5)),
    ("von_mises", "vonmises", (0, 2)),
    ("poisson", "poisson", (200,)),
    (fl.Binomial(100), "binomial", (100, 0.3)),
    ("geometric", "negative_binomial", (1, 0.05)),
    ("negative_binomial", "negative_binomial", (0.3, 0.1)),
    ("negative_binomial", "negative_binomial", (5, 0.02)),
]


def rates(seed: int, source: tuple, length: int, half_life: float | None) -> list[str]:
    """For series of this length, the share of two-sided tails below each level, over that level."""
    family, method, arguments = source
    draw = partial(getattr(np.random.default_rng(seed), method), *arguments)
    by, alerts, forecasts = np.arange(BATCH) // length, np.zeros(len(LEVELS)), 0
    while forecasts < FORECASTS:
        tails = fl.tails(draw(size=BATCH), family, "both", by=by, half_life=half_life)
        forecasts += np.isfinite(tails).sum()
        alerts += (tails[tails < LEVELS[0], None] < LEVELS).sum(axis=0)
    return [f"{rate:.2f}" for rate in alerts / forecasts / LEVELS]


def calibration(seed: int) -> Iterator[Row]:
    for source in SOURCES:
        family, _, arguments = source
        name = f"{getattr(family, 'label', family)}, drawn at {arguments}".replace(",)", ")")
        cases = (16, None), (1000, None), (1000, 2)
        yield [name, *(" ".join(rates(seed, source, *case)) for case in cases)]


SPEED = Section("Tail probabilities: a million values, one thread", RACE, speed)
CALIBRATION = Section(
    "Share of two-sided tails below α, over α, for α = 10⁻² to 10⁻⁶",
    ["Family", "Rows 9 to 16", "Rows 9 to 1,000", "Half-life 2"],
    calibration,
)
