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
from flatleader._native import VERSION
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

__version__ = VERSION

if sys.modules.get("polars") is not None:
    importlib.import_module("flatleader.polars")  # Registers `pl.col(...).flatleader`.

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
