"""Rates and regression: do tails and evidence keep their promises on data from the family?"""

from collections.abc import Iterator

import numpy as np
from harness import Row, Section
from regression_cases import CASES, EXTREMES, LAYOUTS, MODELS

import flatleader as fl

ALPHAS = 10.0 ** -np.arange(2, 7)
ROWS, ROWS_AT_ONCE = 4_800_000, 240_000
REGIMES = [(24, None), (300, None), (300, 2)]
"""The length of each series, and the half-life."""


def alerts(name: str, columns: int | None, regime: int, rows: int, seed: int) -> np.ndarray:
    """The number of two-sided tails below each α, and then that of all tails."""
    (length, half_life), counts = REGIMES[regime], np.zeros(len(ALPHAS) + 1)
    for part in range(rows // ROWS_AT_ONCE):
        y, inputs = CASES[name].draw(ROWS_AT_ONCE, columns, [seed, regime, part])
        options = {"by": np.arange(len(y)) // length, "half_life": half_life}
        tails = fl.tails(y, CASES[name].family, "both", **options, **inputs)
        counts += [np.sum(tails < alpha) for alpha in (*ALPHAS, 2)]
    return counts


def _calibration(seed: int) -> Iterator[Row]:
    for place, (name, columns) in enumerate(MODELS):
        each = [alerts(name, columns, regime, ROWS, seed + place) for regime in range(len(REGIMES))]
        shares = [counts[:-1] / counts[-1] / ALPHAS for counts in (*each, sum(each))]
        yield [name, str(columns or 0), *(" ".join(f"{x:.2f}" for x in own) for own in shares)]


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
    ["Family", "Covariates", "Series of 24", "Series of 300", "Half-life 2", "All"],
    _calibration,
)
EVIDENCE = Section(
    "True regressions that evidence ever refutes at the 5% level",
    ["Family", "Dispersion", "Intercept", "Refuted", "Greatest log e"],
    _false_evidence,
)
