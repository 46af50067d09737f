"""Long columns: every family, strategy and output."""

import contextlib
import re
from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import (
    COST,
    RACE,
    Row,
    Section,
    cost,
    deciles,
    digits,
    duration,
    race,
    seconds,
    verdict,
)
from numba_loops import LOOPS, Array
from registry import FAMILIES
from scipy import special

import flatleader as fl

N = 10_000_000
ENTRIES = {entry.family.label: entry for entry in FAMILIES}


def numba_losses(name: str, x: Array) -> Array:
    out = np.empty(len(x))
    LOOPS[name](x, out)
    return out


def numpy_poisson(x: Array) -> Array:
    n = np.arange(1.0, len(x))
    mean, x = (np.cumsum(x)[:-1] + 0.5) / n, x[1:]
    log_factorials = special.gammaln(np.arange(x.max() + 1) + 1)
    plugin = mean - x * np.log(mean) + log_factorials[x.astype(np.intp)]
    return plugin - np.log((n + 0.5 * (x - mean) ** 2 / mean) / (n + 0.5))


def numpy_normal(x: Array) -> Array:
    n = np.arange(2.0, len(x))
    mean = np.cumsum(x)[1:-1] / n
    variance = np.cumsum(x * x)[1:-1] / n - mean * mean
    z2 = (x[2:] - mean) ** 2 / variance
    return 0.5 * (np.log(2 * np.pi * variance) + z2) - np.log((n + (z2 * z2 + 1) / 4) / (n + 1))


def ordinary_data(seed: int) -> Iterator[tuple[str, str, Array]]:
    """Data from each family, and data that it does not fit."""
    generator = np.random.default_rng(seed)
    yield "poisson", "Poisson(4)", generator.poisson(4, N).astype(float)
    yield "poisson", "the same, as int64", generator.poisson(4, N)
    for mean in 45, 1000:
        counts = generator.negative_binomial(3, 3 / (3 + mean), N).astype(float)
        yield "poisson", f"negative binomial of mean {mean:,}", counts
    yield "normal", "normal", generator.normal(3, 2, N)
    yield "normal", "Student's t₃", generator.standard_t(3, N)


def headline(seed: int) -> Iterator[Row]:
    for name, kind, x in ordinary_data(seed):
        peers = partial(LOOPS[name], x, np.empty(0)), partial(numba_losses, name, x)
        for call, peer, target in zip((fl.score, fl.losses), peers, (20, 8), strict=True):
            theirs, alone = seconds(peer), seconds(partial(call, x, name, threads=1), 0.2)
            least, *_, slow = deciles(partial(call, x, name, threads=2))
            lead = f"{digits(theirs / slow)}× to {digits(theirs / least)}×"
            times = [duration(theirs), duration(least), f"{digits(theirs / alone)}×"]
            yield [
                f"`{call.__name__}`, {name}",
                kind,
                *times,
                verdict(lead, theirs / slow >= target),
            ]


def floors(seed: int) -> Iterator[Row]:
    for name, vectorised in ("poisson", numpy_poisson), ("normal", numpy_normal):
        x = ENTRIES[name].sample(seed, N)
        ours, work = seconds(partial(fl.losses, x, name)), f"`losses`, {name}"
        yield race(work, ours, "vectorised NumPy", seconds(partial(vectorised, x)), 2)
    yield race(work, ours, "only reading the array (`x.max()`)", seconds(x.max))
    yield race(work, ours, "reading it and writing a new one (`-x`)", seconds(x.__neg__))


def families(seed: int) -> Iterator[Row]:
    for entry in FAMILIES:
        n = N // 5 if entry.family.label in LOOPS else N // 50
        x, family = entry.sample(seed, n), entry.family
        name = re.sub(r"=\(.*", "=…)", family.label)

        def each(
            call: object, x: Array = x, family: fl.Family = family, **options: object
        ) -> float:
            return seconds(partial(call, x, family, threads=1, **options), 0.1) / len(x) * 1e9

        losses, lead = each(fl.losses), ""
        if family.label in LOOPS:
            # The peer must do the same job. Its Newton steps are less exact than ours.
            theirs = numba_losses(family.label, x)
            np.testing.assert_allclose(fl.losses(x, family)[8:], theirs[8:], atol=1e-2)
            ratio = seconds(partial(numba_losses, family.label, x), 0.1) / n * 1e9 / losses
            lead = verdict(f"{digits(ratio)}×", ratio >= 2)
        times = [each(fl.score), each(fl.regrets), each(fl.losses, strategy="plugin")]
        row = [f"`{name}`", digits(losses), lead, *map(digits, times)]
        optional = [
            partial(each, fl.losses, strategy="bayes"),
            partial(each, fl.losses, strategy="snml"),
            partial(each, fl.losses, half_life=500),
            partial(each, fl.tails, x[:50_000]),
            partial(each, fl.evidence, x[:50_000]),
        ]
        for timed in optional:
            row.append("")
            with contextlib.suppress(ValueError):  # No closed form, or no order.
                row[-1] = digits(timed())
        yield row


def costs(seed: int) -> Iterator[Row]:
    def losses(x: object, name: str, **options: object) -> float:
        return seconds(partial(fl.losses, x, name, threads=1, **options), 0.2)

    generator = np.random.default_rng(seed)
    clean = {name: ENTRIES[name].sample(seed, N) for name in ("poisson", "normal")}
    plain = {name: losses(x, name) for name, x in clean.items()}
    for name in "gamma", "beta", "von_mises":
        time = losses(ENTRIES[name].sample(seed, N), name)
        yield cost(f"`losses`, {name}", time, "normal", plain["normal"], 5)
    for name, x in clean.items():
        time = losses(x, name, half_life=500)
        yield cost(f"`losses`, {name}, `half_life=500`", time, "no half-life", plain[name], 1.5)

    is_missing = generator.random(N) < 0.01
    awkward = [
        ("poisson", "1% missing", np.where(is_missing, np.nan, clean["poisson"])),
        ("normal", "1% missing", np.where(is_missing, np.nan, clean["normal"])),
        ("poisson", "counts near 300", generator.poisson(300, N).astype(float)),
        ("poisson", "counts near 10⁹", generator.poisson(1e9, N).astype(float)),
        ("poisson", "99% zeros", generator.poisson(0.01, N).astype(float)),
        ("poisson", "Zipf tails", generator.zipf(2.2, N).astype(float)),
        ("normal", "Cauchy tails", generator.standard_cauchy(N)),
        ("poisson", "sorted", np.sort(clean["poisson"])),
        ("normal", "sorted", np.sort(clean["normal"])),
    ]
    totals = {name: seconds(partial(fl.score, x, name, threads=1)) for name, x in clean.items()}
    for name, kind, x in awkward:
        time = seconds(partial(fl.score, x, name, threads=1), 0.2)
        yield cost(f"`score`, {name}, {kind}", time, "clean data", totals[name], 2)
        yield cost(f"`losses`, {name}, {kind}", losses(x, name), "clean data", plain[name], 2)


HEADLINE = Section(
    "10 million values against a Numba loop (targets on two threads: `score` 20×, `losses` 8×)",
    ["Work", "Data", "Numba", "flatleader, two threads", "Lead, one thread", "Lead, two threads"],
    headline,
)
FLOORS = Section("10 million values against NumPy", RACE, floors)
EVERY_FAMILY = Section(
    "Every family: nanoseconds per outcome, one thread",
    [
        "Family",
        "`losses`",
        "Against Numba (target 2×)",
        "`score`",
        "`regrets`",
        "plug-in",
        "Bayes",
        "SNML",
        "`half_life`",
        "`tails`",
        "`evidence`",
    ],
    families,
)
COSTS = Section("Harder work and awkward data: 10 million values, one thread", COST, costs)
