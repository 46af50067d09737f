"""Rates and regression: do tails and evidence keep their promises on data from the family?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Row, Section
from regression_cases import CASES, EXTREMES, LAYOUTS, MODELS, Case

import flatleader as fl

ALPHAS = 10.0 ** -np.arange(2, 7)
ROWS, ROWS_AT_ONCE = 4_800_000, 240_000
REGIMES = [(24, None), (300, None), (300, 2)]
"""The length of each series, and the half-life."""


HARD = [
    ("poisson", 2, None, -2),
    ("poisson", 8, None, 1),
    ("poisson", 2, None, 4),
    ("negative_binomial", 2, 0.3, 2),
    ("negative_binomial", 2, 10, 5),
    ("gamma", 2, 0.2, 0),
    ("gamma", 8, 3, 0),
]
"""A family, the number of covariates, the dispersion and the intercept."""


def _alerts(case: Case, columns: int | None, level: float, seed: list[int]) -> Iterator[Any]:
    """For each regime, the number of two-sided tails below each α, and then that of all tails."""
    for length, half_life in REGIMES:
        counts = np.zeros(len(ALPHAS) + 1)
        for part in range(ROWS // ROWS_AT_ONCE):
            y, inputs = case.draw(
                ROWS_AT_ONCE, columns, [*seed, length, half_life or 0, part], level
            )
            options = {"by": np.arange(len(y)) // length, "half_life": half_life, "threads": 1}
            tails = fl.tails(y, case.family, "both", **options, **inputs)
            counts += [np.sum(tails < alpha) for alpha in (*ALPHAS, 2)]
        yield counts


def _calibration(seed: int) -> Iterator[Row]:
    usual = [(name, columns, CASES[name].true, 0.4) for name, columns in MODELS]
    for place, (name, columns, dispersion, level) in enumerate(usual + HARD):
        each = list(_alerts(CASES[name]._replace(true=dispersion), columns, level, [seed, place]))
        shares = [counts[:-1] / counts[-1] / ALPHAS for counts in (*each, sum(each))]
        cells = (" ".join(f"{share:.2f}" for share in own) for own in shares)
        yield [name, str(columns or 0), f"{dispersion or ''}", str(level), *cells]


def _false_evidence(seed: int) -> Iterator[Row]:
    for name, dispersion, level in EXTREMES:
        peaks = []
        for place, layout in enumerate(LAYOUTS):
            for series, rows, columns in (150, 60, 1), (60, 400, 3), (10, 400, 12), (2, 10_000, 3):
                case = CASES[name]._replace(true=dispersion)
                y, inputs = case.draw_series(series, rows, columns, layout, level, [seed, place])
                log_e = fl.evidence(y, name, by=np.arange(len(y)) // rows, **inputs)
                peaks += log_e.reshape(series, rows).max(axis=1).tolist()
        refuted = np.sum(np.array(peaks) > np.log(20))
        yield [
            name,
            f"{dispersion or ''}",
            str(level),
            f"{refuted} of {len(peaks)}",
            f"{max(peaks):.1f}",
        ]


CALIBRATION = Section(
    "The share of two-sided tails below α, over α, from α = 0.01 to 0.000001",
    ["Family", "k", "Dispersion", "Intercept", "24 rows", "300 rows", "Half-life 2", "All"],
    _calibration,
)
EVIDENCE = Section(
    "True regressions that evidence ever refutes at the 5% level",
    ["Family", "Dispersion", "Intercept", "Refuted", "Greatest log e"],
    _false_evidence,
)
