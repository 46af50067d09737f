"""How often the anytime-valid tests raise a false alarm, and how soon a true one.

python benches/anytime.py
"""

import numpy as np
from scipy import stats

import flatleader as fl

STEPS = 1000
THRESHOLD = np.log(20)
LATE = np.arange(STEPS) >= STEPS // 2


def autoregressive(rng):
    x = rng.normal(size=STEPS)
    for t in range(1, STEPS):
        x[t] = 0.5 * x[t - 1] + np.sqrt(0.75) * x[t]
    return x


def seasonal(rng):
    return rng.poisson(4 + 2 * np.sin(np.arange(STEPS) * np.pi / 12))


# The family tested, the truth, a sampler of one series, and the number of series.
TRIALS = [
    ("poisson", "Poisson(4)", lambda rng: rng.poisson(4, STEPS), 5000),
    ("normal", "normal", lambda rng: rng.normal(size=STEPS), 2000),
    ("bernoulli", "Bernoulli(0.2)", lambda rng: rng.random(STEPS) < 0.2, 5000),
    ("poisson", "negative binomial, r = 4", lambda rng: rng.negative_binomial(4, 0.5, STEPS), 2000),
    ("poisson", "binomial(10, 0.5)", lambda rng: rng.binomial(10, 0.5, STEPS), 300),
    ("poisson", "mean 4, then 6 from 500", lambda rng: rng.poisson(4 + 2 * LATE), 300),
    ("normal", "Student's t, 3 degrees", lambda rng: rng.standard_t(3, STEPS), 300),
    ("normal", "uniform", lambda rng: rng.uniform(-1, 1, STEPS), 300),
    ("normal", "a shift of 1 sd at 500", lambda rng: rng.normal(LATE), 300),
    ("gamma", "lognormal", lambda rng: rng.lognormal(size=STEPS), 300),
    ("normal", "normal, autocorrelation 0.5", autoregressive, 300),
    ("poisson", "mean 4 ± 2, period 24", seasonal, 300),
]


def dispersion_test_ever_rejects(x):
    """The two-sided chi-squared test at 0.05, after each outcome from the tenth."""
    n = np.arange(1, STEPS + 1)
    total = np.cumsum(x, axis=1)
    statistic = ((n * np.cumsum(x * x, axis=1) - total**2) / np.maximum(total, 1))[:, 9:]
    low, high = stats.chi2.interval(0.95, n[9:] - 1)
    return ((statistic < low) | (statistic > high)).any(axis=1)


def ever_misses(samples, family, mean):
    bounds = (fl.confidence_sequence(x, family) for x in samples)
    return np.mean([((mean < lower) | (upper < mean)).any() for lower, upper in bounds])


def main():
    rng = np.random.default_rng(0)
    for against, truth, draw, runs in TRIALS:
        crossings = (fl.evidence(draw(rng), against) >= THRESHOLD for _ in range(runs))
        times = [crossed.argmax() + 1 if crossed.any() else np.inf for crossed in crossings]
        refuted = np.isfinite(times).mean()
        print(f"{against:10}{truth:30}{runs:5} runs {refuted:7.1%} median {np.median(times):g}")
    rate = dispersion_test_ever_rejects(rng.poisson(4, (2000, STEPS))).mean()
    print(f"The dispersion test at every step rejects Poisson(4) in {rate:.1%}")

    coins = rng.random((1000, 2000)) < 0.2
    width = np.mean([np.diff(fl.confidence_sequence(x, "bernoulli"), axis=0)[0, -1] for x in coins])
    missed = ever_misses(coins, "bernoulli", 0.2)
    print(f"Bernoulli(0.2), n = 2,000: width {width:.4f}, ever missed in {missed:.1%}")
    missed = ever_misses(rng.negative_binomial(4, 0.5, (500, STEPS)), "poisson", 4)
    print(f"Poisson bounds on negative binomial data ever miss in {missed:.1%}")
    missed = ever_misses((autoregressive(rng) for _ in range(500)), fl.Normal(sd=1), 0)
    print(f"Normal bounds at autocorrelation 0.5 ever miss in {missed:.1%}")


if __name__ == "__main__":
    main()
