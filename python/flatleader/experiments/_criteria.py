"""The five criteria of section 6.1, on many samples at once."""

import functools
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import flatleader as fl
from flatleader.experiments._panel import Floats
from flatleader.experiments._trials import each_row

Source = Literal["poisson", "geometric"]

CRITERIA = ("known mean", "ML", "Bayes", "plug-in", "flattened")


def evidence_for_poisson(
    samples: NDArray[np.int64], mean: float, start: fl.Start | None = None
) -> Floats:
    """The paper's Δ by criterion, sample and number of outcomes from 1 up."""
    evidence = _codelengths(samples, "geometric", mean, start)
    evidence -= _codelengths(samples, "poisson", mean, start)
    return evidence


def _codelengths(
    samples: NDArray[np.int64], family: Source, mean: float, start: fl.Start | None
) -> Floats:
    """Bayes, plug-in and flattened condition on the first outcome, and code the later ones."""
    known, first_hindsight = _single_counts(family, mean, 2 ** int(samples.max()).bit_length())
    lengths = np.empty((len(CRITERIA), *samples.shape))
    np.cumsum(known[samples], axis=1, out=lengths[0])
    for length, strategy in zip(lengths[2:], ("bayes", "plugin", "flattened"), strict=True):
        losses = each_row(fl.losses, samples, family, strategy=strategy, warmup=1)
        losses[:, 0] = 0
        np.cumsum(losses, axis=1, out=length)
    # The hindsight is any codelength less its regret. A warm-up of one costs its own hindsight.
    regrets = each_row(fl.regrets, samples, family, strategy="plugin", warmup=1)
    lengths[1] = first_hindsight[samples[:, :1]] + lengths[3] - regrets
    if start is not None:
        for length, strategy in zip(lengths[3:], ("plugin", "flattened"), strict=True):
            losses = each_row(fl.losses, samples, family, strategy=strategy, start=start)
            losses[:, 0] = 0
            np.cumsum(losses, axis=1, out=length)
    return lengths


@functools.lru_cache(maxsize=64)
def _single_counts(family: Source, mean: float, limit: int) -> tuple[Floats, Floats]:
    """For each count below `limit`, its loss under the known mean and under the best one."""
    counts = np.arange(limit)[:, None]
    options: dict[str, Any] = {"strategy": "plugin", "start": fl.Start(mean)}
    known = each_row(fl.losses, counts, family, **options).ravel()
    return known, known - each_row(fl.regrets, counts, family, **options).ravel()
