"""Figures 2 and 3: five criteria choose between the Poisson and geometric models (section 6)."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import flatleader as fl
from flatleader.experiments._result import Curve, Floats, Panel, Progress, Result
from flatleader.experiments._trials import check_size, each_row, in_parallel

Source = Literal["poisson", "geometric"]

CRITERIA = ("known mean", "ML", "Bayes", "plug-in", "flattened")
_SOURCES: tuple[Source, ...] = ("poisson", "geometric")
_SHORTEST, _LONGEST = 4, 30
_N = np.arange(_SHORTEST, _LONGEST + 1)
_MEAN, _LARGER_MEAN = 4, 8
_BATCH, _MOST_TRIALS = 2500, 10**8
# Both models fit a run of zeros equally well. Rounding must not turn that tie into a choice.
_TIE = 1e-9


def error_probability(
    trials: int = 1_000_000, *, seed: int = 0, progress: Progress | None = None
) -> Result:
    """How often each criterion chooses the wrong model, for n from 4 to 30.

    The panels "poisson" and "geometric" each have `trials` samples of mean 4 from that source.
    "mixed" pools them, and "mixed, larger mean" pools as many of mean 8. Those two
    are ratios to the error of the known-mean criterion.
    """
    check_size("trials", trials, 2, _MOST_TRIALS)
    runs = [(source, mean, trials) for mean in (_MEAN, _LARGER_MEAN) for source in _SOURCES]
    poisson, geometric, *larger = _simulate(runs, _count_errors, (seed, 2), progress)

    def frequency(title: str, counts: Floats) -> Panel:
        share = counts[0] / trials
        curves = _curves(share, np.sqrt(share * (1 - share) / trials))
        return Panel(f"{title} data, mean {_MEAN}", "error probability", _N, curves, True)

    def ratio(mean: int, counts: Floats) -> Panel:
        wrong, both_wrong = counts
        baseline = np.where(wrong[0] > 0, wrong[0], np.nan)
        ratios = wrong / baseline
        # The delta method, for two counts from the same trials.
        errors = np.sqrt(wrong - 2 * ratios * both_wrong + ratios**2 * baseline) / baseline
        quantity = "error relative to known mean"
        return Panel(f"Even mixture, mean {mean}", quantity, _N, _curves(ratios, errors), True)

    return Result(
        {
            "poisson": frequency("Poisson", poisson),
            "geometric": frequency("Geometric", geometric),
            "mixed": ratio(_MEAN, poisson + geometric),
            "mixed, larger mean": ratio(_LARGER_MEAN, larger[0] + larger[1]),
        }
    )


def bias(trials: int = 100_000, *, seed: int = 0, progress: Progress | None = None) -> Result:
    """Each criterion's mean evidence for Poisson, less that of the known-mean criterion.

    The panels "poisson" and "geometric" each have `trials` samples of mean 4 from that source.
    """
    check_size("trials", trials, 2, _MOST_TRIALS)
    runs = [(source, _MEAN, trials) for source in _SOURCES]
    panels: dict[str, Panel] = {}
    for source, sums in zip(_SOURCES, _simulate(runs, _sum_bias, (seed, 3), progress), strict=True):
        mean, mean_square = sums / trials
        curves = _curves(mean, np.sqrt((mean_square - mean**2) / (trials - 1)))
        title = f"{source.capitalize()} data, mean {_MEAN}"
        panels[source] = Panel(title, "bias in favour of Poisson (nats)", _N, curves)
    return Result(panels)


def evidence_for_poisson(samples: NDArray[np.int64], mean: float) -> Floats:
    """The paper's Δ by criterion, sample and number of outcomes from 1 up."""
    evidence = _codelengths(samples, "geometric", mean)
    evidence -= _codelengths(samples, "poisson", mean)
    return evidence


def _codelengths(samples: NDArray[np.int64], family: Source, mean: float) -> Floats:
    """Bayes, plug-in and flattened condition on the first outcome, and code the later ones."""
    known, first_hindsight = _single_counts(family, mean, int(samples.max()) + 1)
    lengths = np.empty((len(CRITERIA), *samples.shape))
    np.cumsum(known[samples], axis=1, out=lengths[0])
    for length, strategy in zip(lengths[2:], ("bayes", "plugin", "flattened"), strict=True):
        losses = each_row(fl.losses, samples, family, strategy=strategy, warmup=1)
        losses[:, 0] = 0
        np.cumsum(losses, axis=1, out=length)
    # The hindsight is any codelength less its regret. A warm-up of one costs its own hindsight.
    regrets = each_row(fl.regrets, samples, family, strategy="plugin", warmup=1)
    lengths[1] = first_hindsight[samples[:, :1]] + lengths[3] - regrets
    return lengths


@functools.lru_cache(maxsize=512)
def _single_counts(family: Source, mean: float, limit: int) -> tuple[Floats, Floats]:
    """For each count below `limit`, its loss under the known mean and under the best one."""
    counts = np.arange(limit)[:, None]
    options: dict[str, Any] = {"strategy": "plugin", "start": fl.Start(mean)}
    known = each_row(fl.losses, counts, family, **options).ravel()
    return known, known - each_row(fl.regrets, counts, family, **options).ravel()


def _count_errors(evidence: Floats, source: Source) -> Floats:
    """The errors of each criterion, and those that it shares with the known mean."""
    is_wrong = (evidence > _TIE) != (source == "poisson")
    return np.array([is_wrong.sum(axis=1), (is_wrong & is_wrong[0]).sum(axis=1)], np.float64)


def _sum_bias(evidence: Floats, _: Source) -> Floats:
    excess = evidence - evidence[0]
    return np.array([excess.sum(axis=1), (excess**2).sum(axis=1)])


def _simulate(
    runs: Sequence[tuple[Source, int, int]],
    tally: Callable[[Floats, Source], Floats],
    seed: tuple[int, int],
    progress: Progress | None,
) -> Floats:
    """For each (source, mean, trials), the sum of `tally` over its batches of trials."""

    def batch(run: int, first: int) -> tuple[int, Floats]:
        source, mean, trials = runs[run]
        random = np.random.default_rng([*seed, run, first])
        shape = min(_BATCH, trials - first), _LONGEST
        if source == "poisson":
            samples = random.poisson(mean, shape)
        else:
            samples = random.geometric(1 / (1 + mean), shape) - 1
        return run, tally(evidence_for_poisson(samples, mean), source)[..., _SHORTEST - 1 :]

    jobs = [
        functools.partial(batch, run, first)
        for run, (_, _, trials) in enumerate(runs)
        for first in range(0, trials, _BATCH)
    ]
    totals = np.zeros((len(runs), 2, len(CRITERIA), len(_N)))
    for run, sums in in_parallel(jobs, progress):
        totals[run] += sums
    return totals


def _curves(values: Floats, errors: Floats) -> dict[str, Curve]:
    return dict(zip(CRITERIA, map(Curve, values, errors), strict=True))
