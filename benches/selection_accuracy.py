"""How often each criterion names the family that made the data. Prints a Markdown table.

Every trial draws its own parameters, and is one key of a single call to `select`, which chooses
among its default candidates.

    python benches/selection_accuracy.py [TRIALS]
"""

import sys

import numpy as np

import flatleader as fl

SIZES = (30, 100, 1000)
CRITERIA = ("mdl", "bic")

# `between(low, high)` gives each trial a parameter, uniform on a logarithmic scale.
SOURCES = {
    "continuous": {
        "normal": lambda rng, between, size: rng.normal(between(1, 8), 1, size),
        "lognormal": lambda rng, between, size: rng.lognormal(1, between(0.4, 1.5), size),
        "gamma": lambda rng, between, size: rng.gamma(between(1.5, 8), 2, size),
        "exponential": lambda rng, between, size: rng.exponential(between(1, 100), size),
        "inverse_gaussian": lambda rng, between, size: rng.wald(3, between(1, 10), size),
        "beta": lambda rng, between, size: rng.beta(between(1, 5), between(1, 5), size),
    },
    "counts": {
        "poisson": lambda rng, between, size: rng.poisson(between(1, 20), size),
        "geometric": lambda rng, between, size: rng.geometric(between(0.05, 0.5), size) - 1,
        "negative_binomial": lambda rng, between, size: rng.negative_binomial(
            between(2, 8), between(0.2, 0.5), size
        ),
        "binomial": lambda rng, between, size: rng.binomial(8, between(0.3, 0.8), size),
    },
}


def accuracies(sources, n, trials, rng):
    """The percentage of right answers under each criterion, over all the sources."""

    def between(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high), (trials, 1)))

    x = np.concatenate([draw(rng, between, (trials, n)) for draw in sources.values()])
    truth = np.repeat(list(sources), trials)
    keys = np.repeat(np.arange(len(x)), n)
    answers = (fl.select(x.ravel(), by=keys, criterion=one)["best"] for one in CRITERIA)
    return [100 * np.mean(best == truth) for best in answers]


def main(trials=300):
    rng = np.random.default_rng(0)
    print(f"| Data | n | {' | '.join(CRITERIA)} |")
    print(f"|---|{'--:|' * (1 + len(CRITERIA))}")
    for name, sources in SOURCES.items():
        for n in SIZES:
            cells = (f"{percent:.1f}" for percent in accuracies(sources, n, trials, rng))
            print(f"| {name} | {n:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
