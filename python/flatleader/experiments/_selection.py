"""Figures 2 and 3: five criteria choose between the Poisson and geometric models (section 6)."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import flatleader as fl
from flatleader.experiments._criteria import CRITERIA, Source, evidence_for_poisson
from flatleader.experiments._panel import Curve, Floats, Panel
from flatleader.experiments._result import Progress, Result
from flatleader.experiments._trials import check_size, in_parallel

_SOURCES: tuple[Source, ...] = ("poisson", "geometric")
_MOST_TRIALS, _MOST_OUTCOMES, _LARGEST_MEAN = 10**8, 1000, 1000
_OUTCOMES_IN_A_BATCH = 75_000
# Both models fit a run of zeros equally well. Rounding must not turn that tie into a choice.
_TIE = 1e-9


@dataclass(frozen=True)
class _Design:
    """`trials` samples from each source at each of the `means`, judged after each of `n`."""

    trials: int
    means: Sequence[float]
    n: NDArray[np.int64]
    start: fl.Start | None

    def __post_init__(self) -> None:
        check_size("trials", self.trials, 2, _MOST_TRIALS)
        if not all(0 < mean <= _LARGEST_MEAN for mean in self.means):
            raise ValueError(f"a mean must be above 0 and at most {_LARGEST_MEAN:,}")


def _lengths(n: Sequence[int]) -> NDArray[np.int64]:
    if not isinstance(n, Sequence | np.ndarray) or len(n) == 0:
        raise TypeError(f"n must list the numbers of outcomes, as range(4, 31) does, not be {n!r}")
    for length in n:
        check_size("n", length, 1, _MOST_OUTCOMES)
    return np.unique(np.array(n, np.int64))


def error_probability(
    trials: int = 1_000_000,
    *,
    means: tuple[float, float] = (4, 8),
    n: Sequence[int] = range(4, 31),
    start: fl.Start | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Result:
    """How often each criterion chooses the wrong model, after each number of outcomes in `n`.

    The panels "poisson" and "geometric" each have `trials` samples of the first of the `means` from
    that source. "mixed" pools them, and "mixed, larger mean" pools as many of the second. Those two
    are ratios to the error of the known-mean criterion.

    `start` is a fake outcome for the plug-in and flattened codes, which otherwise estimate the mean
    as (½ + Σx)/n. Either way they condition on the first outcome, as Bayes does.
    """
    if np.shape(means) != (2,):
        raise TypeError(f"means must be a pair, such as (4, 8), not {means!r}")
    design = _Design(trials, means, _lengths(n), start)
    poisson, geometric, *larger = _simulate(design, _count_errors, (seed, 2), progress)

    def frequency(title: str, counts: Floats) -> Panel:
        share = counts[0] / trials
        curves = _curves(share, np.sqrt(share * (1 - share) / trials))
        return Panel(
            f"{title} data, mean {means[0]:g}", "error probability", design.n, curves, True
        )

    def ratio(mean: float, counts: Floats) -> Panel:
        wrong, both_wrong = counts
        baseline = np.where(wrong[0] > 0, wrong[0], np.nan)
        ratios = wrong / baseline
        # The delta method, for two counts from the same trials.
        errors = np.sqrt(wrong - 2 * ratios * both_wrong + ratios**2 * baseline) / baseline
        quantity = "error relative to known mean"
        return Panel(
            f"Even mixture, mean {mean:g}", quantity, design.n, _curves(ratios, errors), True
        )

    return Result(
        {
            "poisson": frequency("Poisson", poisson),
            "geometric": frequency("Geometric", geometric),
            "mixed": ratio(means[0], poisson + geometric),
            "mixed, larger mean": ratio(means[1], larger[0] + larger[1]),
        }
    )


def bias(
    trials: int = 100_000,
    *,
    mean: float = 4,
    n: Sequence[int] = range(4, 31),
    start: fl.Start | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Each criterion's mean evidence for Poisson, less that of the known-mean criterion.

    The panels "poisson" and "geometric" each have `trials` samples of this `mean` from that source.
    `n` and `start` are as for `error_probability`.
    """
    design = _Design(trials, [mean], _lengths(n), start)
    panels: dict[str, Panel] = {}
    totals = _simulate(design, _sum_bias, (seed, 3), progress)
    for source, sums in zip(_SOURCES, totals, strict=True):
        average, square = sums / trials
        # Where every trial gives the same, rounding can take the variance below zero.
        curves = _curves(average, np.sqrt(np.maximum(square - average**2, 0) / (trials - 1)))
        title = f"{source.capitalize()} data, mean {mean:g}"
        panels[source] = Panel(title, "bias in favour of Poisson (nats)", design.n, curves)
    return Result(panels)


def _count_errors(evidence: Floats, source: Source) -> Floats:
    """The errors of each criterion, and those that it shares with the known mean."""
    is_wrong = (evidence > _TIE) != (source == "poisson")
    return np.array([is_wrong.sum(axis=1), (is_wrong & is_wrong[0]).sum(axis=1)], np.float64)


def _sum_bias(evidence: Floats, _: Source) -> Floats:
    excess = evidence - evidence[0]
    return np.array([excess.sum(axis=1), (excess**2).sum(axis=1)])


def _simulate(
    design: _Design,
    tally: Callable[[Floats, Source], Floats],
    seed: tuple[int, int],
    progress: Progress | None,
) -> Floats:
    """For each mean and each source, the sum of `tally` over its batches of trials."""
    runs = [(source, mean) for mean in design.means for source in _SOURCES]
    longest = int(design.n[-1])
    size = _OUTCOMES_IN_A_BATCH // longest

    def batch(run: int, first: int) -> tuple[int, Floats]:
        source, mean = runs[run]
        random = np.random.default_rng([*seed, run, first])
        shape = min(size, design.trials - first), longest
        if source == "poisson":
            samples = random.poisson(mean, shape)
        else:
            samples = random.geometric(1 / (1 + mean), shape) - 1
        evidence = evidence_for_poisson(samples, mean, design.start)
        return run, tally(evidence, source)[..., design.n - 1]

    jobs = [
        functools.partial(batch, run, first)
        for run in range(len(runs))
        for first in range(0, design.trials, size)
    ]
    totals = np.zeros((len(runs), 2, len(CRITERIA), len(design.n)))
    for run, sums in in_parallel(jobs, progress):
        totals[run] += sums
    return totals


def _curves(values: Floats, errors: Floats) -> dict[str, Curve]:
    return dict(zip(CRITERIA, map(Curve, values, errors), strict=True))
