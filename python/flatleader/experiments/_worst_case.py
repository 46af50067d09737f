"""Figure 1: the worst-case regret of Bernoulli strategies, over all sequences."""

from functools import partial
from typing import Any

import numpy as np

import flatleader as fl
from flatleader.experiments._panel import Curve, Floats, Panel
from flatleader.experiments._result import Progress, Result
from flatleader.experiments._trials import check_size, each_row, in_parallel

_STRATEGIES: dict[str, dict[str, Any]] = {
    "Laplace": {"strategy": "laplace"},
    "flattened": {"start": fl.Start(0.5, n0=0)},
    "KT": {"strategy": "kt"},
    "SNML": {"strategy": "snml"},
}


def worst_case_regret(horizon: int = 1000, *, progress: Progress | None = None) -> Result:
    """The largest regret on any binary sequence of each length up to `horizon`, exactly.

    The panel "bernoulli" has the curves "Laplace", "flattened" (with n0 = 0), "KT", "SNML" and
    "NML", and the baselines "log n" and "½ log n". Time and memory grow as the square of
    `horizon`, which is at most 3,000.
    """
    check_size("horizon", horizon, 1, 3000)
    n = np.arange(1, horizon + 1)
    jobs = [partial(_worst_case, horizon, **options) for options in _STRATEGIES.values()]
    curves = dict(zip(_STRATEGIES, in_parallel(jobs, progress), strict=True))
    curves["NML"] = np.array([fl.complexity("bernoulli", length) for length in n.tolist()])
    curves |= {"log n": np.log(n), "½ log n": np.log(n) / 2}
    exact = {name: Curve.exact(values) for name, values in curves.items()}
    panel = Panel("Bernoulli model, all sequences", "worst-case regret (nats)", n, exact)
    return Result({"bernoulli": panel})


def _worst_case(horizon: int, **options: Any) -> Floats:
    """Dynamic programming over the number of ones.

    A forecast and the hindsight depend on the past only through its counts, so the regret that an
    outcome adds does too. Sorted sequences pass through every pair of counts.
    """
    # Row c is c copies of one symbol, and then the other symbol.
    switched = np.arange(horizon) >= np.arange(horizon)[:, None]
    added_by_one, added_by_zero = (
        np.diff(each_row(fl.regrets, sequences, "bernoulli", **options), prepend=0)
        for sequences in (switched, ~switched)
    )
    by_ones, worst = np.zeros(1), np.empty(horizon)
    for seen in range(horizon):
        after_zero = by_ones + added_by_zero[: seen + 1, seen]
        after_one = by_ones + added_by_one[seen::-1, seen]
        by_ones = np.maximum(np.append(after_zero, -np.inf), np.append(-np.inf, after_one))
        worst[seen] = by_ones.max()
    return worst
