"""The experiments of Kotłowski, Grünwald and de Rooij, "Following the Flattened Leader" (2010).

Each function returns a `Result`, which holds the numbers and draws them. The defaults are the
full size. A result depends on the seed, and not on the number of cores.
"""

from flatleader.experiments._growth import regret_growth
from flatleader.experiments._panel import Curve, Panel, Slope
from flatleader.experiments._regression import regression_regret
from flatleader.experiments._result import Progress, Result
from flatleader.experiments._selection import bias, error_probability
from flatleader.experiments._suite import suite
from flatleader.experiments._worst_case import worst_case_regret

__all__ = [
    "Curve",
    "Panel",
    "Progress",
    "Result",
    "Slope",
    "bias",
    "error_probability",
    "regression_regret",
    "regret_growth",
    "suite",
    "worst_case_regret",
]
