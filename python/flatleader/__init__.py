"""Four questions about a column or a stream, answered with nothing to tune.

- Which distribution is this? `select`
- What comes next? `forecast`
- Is something wrong? `monitor`
- When did it change? `changes`

`score`, `losses`, `tails` and `Predictor` forecast each value under a family that you name.
`evidence`, `confidence_sequence` and `compare` stay valid however often you look.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from flatleader._native import VERSION

# Each name is imported when it is first used. A program asks few of the questions, and the command
# line must configure NumPy before that loads. The other names of `__all__` are families.
_TOPICS = {
    "_changes": "Changes changes",
    "_compare": "Comparison Differences compare",
    "_errors": "InvalidValue",
    "_evidence": "ConfidenceSequence Evidence confidence_sequence evidence",
    "_forecast": "Forecast",
    "_forecasting": "forecast",
    "_forecasts": "Forecasts",
    "_model": "Start",
    "_monitor": "Monitor Monitoring monitor",
    "_nml": "complexity nml",
    "_predictor": "Predictor",
    "_score": "Score",
    "_scoring": "losses regrets score tails",
    "_selection": "Distribution Intervals RegressionSelection Selection Selections "
    "SelectionSummary Selector select",
    "_summary": "Continuation Summary summarise",
    "_table": "Table",
}

if TYPE_CHECKING:
    from flatleader import plot
    from flatleader._changes import Changes, changes
    from flatleader._compare import Comparison, Differences, compare
    from flatleader._errors import InvalidValue
    from flatleader._evidence import ConfidenceSequence, Evidence, confidence_sequence, evidence
    from flatleader._forecast import Forecast
    from flatleader._forecasting import forecast
    from flatleader._forecasts import Forecasts
    from flatleader._model import Start
    from flatleader._monitor import Monitor, Monitoring, monitor
    from flatleader._nml import complexity, nml
    from flatleader._predictor import Predictor
    from flatleader._score import Score
    from flatleader._scoring import losses, regrets, score, tails
    from flatleader._selection import (
        Distribution,
        Intervals,
        RegressionSelection,
        Selection,
        Selections,
        SelectionSummary,
        Selector,
        select,
    )
    from flatleader._summary import Continuation, Summary, summarise
    from flatleader._table import Table
    from flatleader.families import (
        Auto,
        Bernoulli,
        Beta,
        BetaBinomial,
        Binomial,
        Categorical,
        Dirichlet,
        Exponential,
        Family,
        FiniteFamily,
        Gamma,
        Geometric,
        InverseGaussian,
        Laplace,
        LogNormal,
        Mixture,
        Multinomial,
        MultivariateNormal,
        NegativeBinomial,
        Normal,
        Pareto,
        Poisson,
        Refitted,
        VonMises,
        Weibull,
    )
else:

    def __getattr__(name: str) -> Any:
        if name in ("families", "plot"):
            return importlib.import_module(f"flatleader.{name}")
        if name not in __all__:
            raise AttributeError(f"module 'flatleader' has no attribute {name!r}")
        topic = next((own for own, names in _TOPICS.items() if name in names.split()), "families")
        globals()[name] = getattr(importlib.import_module(f"flatleader.{topic}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = VERSION

__all__ = [
    "Auto",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Categorical",
    "Changes",
    "Comparison",
    "ConfidenceSequence",
    "Continuation",
    "Differences",
    "Dirichlet",
    "Distribution",
    "Evidence",
    "Exponential",
    "Family",
    "FiniteFamily",
    "Forecast",
    "Forecasts",
    "Gamma",
    "Geometric",
    "Intervals",
    "InvalidValue",
    "InverseGaussian",
    "Laplace",
    "LogNormal",
    "Mixture",
    "Monitor",
    "Monitoring",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "Pareto",
    "Poisson",
    "Predictor",
    "Refitted",
    "RegressionSelection",
    "Score",
    "Selection",
    "SelectionSummary",
    "Selections",
    "Selector",
    "Start",
    "Summary",
    "Table",
    "VonMises",
    "Weibull",
    "changes",
    "compare",
    "complexity",
    "confidence_sequence",
    "evidence",
    "forecast",
    "losses",
    "monitor",
    "nml",
    "plot",
    "regrets",
    "score",
    "select",
    "summarise",
    "tails",
]

if sys.modules.get("polars") is not None:
    importlib.import_module("flatleader.polars")  # Registers `pl.col(...).flatleader`.
