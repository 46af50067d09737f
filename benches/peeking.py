"""Comparisons and confidence sequences: their level, power, width and speed.

confseq needs Boost to build, so its default betting bounds are written out here in NumPy.
"""

from collections.abc import Iterable

import numpy as np
from harness import RACE, Row, Section, duration, race, seconds, verdict
from scipy import optimize, stats

import flatleader as fl

THRESHOLD = np.log(20)
HEDGED = np.log(40)


def hedged_bets(x):
    """The sizes of Waudby-Smith and Ramdas's bets, as confseq chooses them by default."""
    t = np.arange(1, len(x) + 1)
    variance = (0.25 + np.cumsum((x - (0.5 + x.cumsum()) / (t + 1)) ** 2)) / (t + 1)
    return np.sqrt(2 * HEDGED / (t * np.log1p(t) * np.r_[0.25, variance[:-1]]))


def hedged_lower_bound(x):
    """The last bound, solved exactly. confseq's grid makes its own a little wider."""
    bets = hedged_bets(x)

    def surplus(mean):
        return np.log1p(np.minimum(bets, 0.5 / mean) * (x - mean)).sum() - HEDGED

    return optimize.brentq(surplus, 1e-9, 1, xtol=1e-8) if surplus(1e-9) > 0 else 0


def hedged_on_a_grid(x):
    """Every row's bounds, from confseq's grid of a thousand means."""
    bets, means = hedged_bets(x), np.linspace(0, 1, 1001)[1:-1, None]
    up = np.log1p(np.minimum(bets, 0.5 / means) * (x - means)).cumsum(axis=1)
    down = np.log1p(np.minimum(bets, 0.5 / (1 - means)) * (means - x)).cumsum(axis=1)
    is_in = np.maximum(up, down) < HEDGED
    return is_in.argmax(axis=0) / 1000, 1 - is_in[::-1].argmax(axis=0) / 1000


def mixture_test(x, arm, spread=0.02):
    """The usual normal-mixture test for conversions, with its bounds, at every row."""
    sizes = [np.cumsum(~arm), np.cumsum(arm)]
    with np.errstate(all="ignore"):
        rates = [np.cumsum(x * ~arm) / sizes[0], np.cumsum(x * arm) / sizes[1]]
        error = sum(rate * (1 - rate) / size for rate, size in zip(rates, sizes, strict=True))
        gap, kept = rates[1] - rates[0], error / (error + spread**2)
        radius = np.sqrt(error * (2 * THRESHOLD - np.log(kept)) / (1 - kept))
        return gap - radius, gap + radius, (np.log(kept) + (1 - kept) * gap**2 / error) / 2


BOUNDED = {
    "Bernoulli(0.5)": lambda rng, n: rng.random(n) < 0.5,
    "Bernoulli(0.01)": lambda rng, n: rng.random(n) < 0.01,
    "uniform": lambda rng, n: rng.random(n),
    "beta(10, 30)": lambda rng, n: rng.beta(10, 30, n),
    "beta(0.3, 0.1)": lambda rng, n: rng.beta(0.3, 0.1, n),
    "five-star ratings": lambda rng, n: rng.choice(5, n, p=[0.1, 0.05, 0.1, 0.25, 0.5]) / 4,
}
RUNS = {10: 200, 100: 200, 1000: 100, 10**4: 40, 10**5: 12, 10**6: 2}


def widths(seed: int) -> Iterable[Row]:
    rng = np.random.default_rng(seed)
    for name, draw in BOUNDED.items():
        ratios = []
        for n, runs in RUNS.items():
            own = theirs = 0.0
            for x in (draw(rng, n).astype(float) for _ in range(runs)):
                own += np.diff(fl.confidence_sequence(x, bounds=(0, 1)), axis=0)[0, -1]
                theirs += 1 - hedged_lower_bound(x) - hedged_lower_bound(1 - x)
            ratios.append(own / theirs)
        yield [name, *(f"{ratio:.2f}" for ratio in ratios), verdict("1.10", max(ratios) <= 1.1)]


ROWS = 5000
ORDERS = {
    "1 : 1": lambda rng: rng.random(ROWS) < 0.5,
    "19 : 1": lambda rng: rng.random(ROWS) < 0.05,
    "one arm, then the other": lambda rng: np.arange(ROWS) >= ROWS // 2,
}
# A family, a sampler given each row's arm, and the true difference.
TRUTHS = {
    "50% and 50%": (None, lambda rng, b: rng.random(ROWS) < 0.5, 0),
    "10% and 10%": (None, lambda rng, b: rng.random(ROWS) < 0.1, 0),
    "0.5% and 0.5%": (None, lambda rng, b: rng.random(ROWS) < 0.005, 0),
    "2% and 10%": (None, lambda rng, b: rng.random(ROWS) < 0.02 + 0.08 * b, 0.08),
    'Poisson(3), as `"poisson"`': ("poisson", lambda rng, b: rng.poisson(3, ROWS), 0),
    "negative binomial, r = 0.3": (None, lambda rng, b: rng.negative_binomial(0.3, 0.05, ROWS), 0),
    "normal": (None, lambda rng, b: rng.normal(size=ROWS), 0),
    "normal, sd 1 and 5": (None, lambda rng, b: rng.normal(0, 1 + 4 * b), 0),
    "lognormal, σ = 1.5": (None, lambda rng, b: rng.lognormal(0, 1.5, ROWS), 0),
    "revenue, 95% zeros": (
        None,
        lambda rng, b: (rng.random(ROWS) < 0.05) * rng.lognormal(3, 1, ROWS),
        0,
    ),
    "lognormal, one arm doubled": (
        None,
        lambda rng, b: rng.lognormal(0, 1, ROWS) * (1 + b),
        np.exp(0.5),
    ),
    "the same, σ = 1.5": (
        None,
        lambda rng, b: rng.lognormal(0, 1.5, ROWS) * (1 + b),
        np.exp(1.125),
    ),
    "the same, σ = 1.5, one arm five times the other": (
        None,
        lambda rng, b: rng.lognormal(0, 1.5, ROWS) * (1 + 4 * b),
        4 * np.exp(1.125),
    ),
}


def levels(seed: int) -> Iterable[Row]:
    rng = np.random.default_rng(seed)
    for name, (family, draw, truth) in TRUTHS.items():
        row = [name]
        for order in ORDERS.values():
            arms = (order(rng) for _ in range(1000))
            runs = (fl.compare(draw(rng, arm), arm, family) for arm in arms)
            missed = [((truth < run["lower"]) | (run["upper"] < truth)).any() for run in runs]
            row.append(f"{np.mean(missed):.1%}")
        yield row


def power(seed: int) -> Iterable[Row]:
    rng = np.random.default_rng(seed)
    for first, second, most in (0.1, 0.12, 6000), (0.01, 0.015, 12_000), (0.5, 0.6, 1500):
        arm, needed = np.tile([False, True], most), []
        for _ in range(2000):
            x = rng.random(2 * most) < np.where(arm, second, first)
            both = np.array([fl.compare(x, arm)["log_e"], mixture_test(x, arm)[2]]) >= THRESHOLD
            needed.append(np.where(both.any(axis=1), both.argmax(axis=1) / 2, np.inf))
        yield [f"{first:.1%} and {second:.1%}", *(f"{n:,.0f}" for n in np.median(needed, axis=0))]


def speed(seed: int) -> Iterable[Row]:
    rng = np.random.default_rng(seed)
    for n, target in (1000, None), (10**6, 2):
        arm = rng.random(n) < 0.3
        x, y = (rng.random(n) < 0.07).astype(float), rng.gamma(2, 3, n)
        peer = "a normal mixture in NumPy", seconds(lambda: mixture_test(x, arm))  # noqa: B023
        for name, own in ("conversions", x), ("measurements", y):
            time = seconds(lambda: fl.compare(own, arm))  # noqa: B023
            yield race(f"`compare`, {n:,} {name}", time, *peer, target)
    x = rng.beta(2, 5, 10_000)
    time = seconds(lambda: fl.confidence_sequence(x, bounds=(0, 1)))
    peer = "confseq's method in NumPy", seconds(lambda: hedged_on_a_grid(x))
    yield race("`confidence_sequence`, 10,000 bounded outcomes", time, *peer, 2)
    time = seconds(lambda: fl.confidence_sequence(y, "normal"))
    yield ["`confidence_sequence`, 1,000,000 normal outcomes", duration(time), "", "", "", ""]
    counts = rng.poisson(4, 10**6)
    for member, data, log in [
        (fl.Poisson(mean=4), counts, stats.poisson(4).logpmf),
        (fl.Normal(mean=6, sd=4), y, stats.norm(6, 4).logpdf),
        (fl.Gamma(shape=2, scale=3), y, stats.gamma(2, scale=3).logpdf),
    ]:
        time = seconds(lambda: fl.losses(data, member, threads=1))  # noqa: B023
        work = f"`losses`, 1,000,000 of `{member.label}`"
        yield race(work, time, "SciPy", seconds(lambda: log(data)), 2)  # noqa: B023


WIDTHS = Section(
    "Mean width of the bounds over that of the published betting bounds",
    ["Outcomes", *(f"{n:,}" for n in RUNS), "At most"],
    widths,
)
LEVELS = Section(f"Runs in which 95% bounds ever miss, in {ROWS:,} rows", ["Arms", *ORDERS], levels)
POWER = Section(
    "Median visitors for each arm", ["Rates", "`compare`", "A normal mixture, τ = 0.02"], power
)
SPEED = Section("Comparisons, bounds and fixed members", RACE, speed)
