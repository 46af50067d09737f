"""The paper's four experiments and our own, at the full or the quick size."""

from collections.abc import Callable
from functools import partial

from flatleader.experiments._growth import regret_growth
from flatleader.experiments._regression import regression_regret
from flatleader.experiments._result import Result
from flatleader.experiments._selection import bias, error_probability
from flatleader.experiments._worst_case import worst_case_regret


def suite(*, quick: bool = False, seed: int = 0) -> dict[str, Callable[..., Result]]:
    """The experiments by name, ready to be called. Each still takes the keyword `progress`.

    `quick` runs 40,000 trials and 7 to 25 series, which is enough to see every finding.
    """
    trials, series = ([40_000], [25]) if quick else ([], [])
    return {
        "worst-case-regret": worst_case_regret,
        "error-probability": partial(error_probability, *trials, seed=seed),
        "bias": partial(bias, *trials, seed=seed),
        "regret-growth": partial(regret_growth, *series, seed=seed),
        "regression-regret": partial(regression_regret, *[7] * quick, seed=seed),
    }
