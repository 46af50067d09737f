"""Steady series of each ordinary kind, and incidents to plant in quiet ones.

The tests and `benches/monitoring.py` share them. Each series is a matrix with a row for each key.
"""

import numpy as np
from scipy.signal import lfilter

import flatleader as fl

MONDAY = np.datetime64("2024-01-01T00:00:00")


def autoregressive(noise, slope):
    start = np.concatenate([noise[:, ::-1][:, :100], noise], axis=1)
    return lfilter([1], [1, -slope], start)[:, -noise.shape[1] :]


def wave(shape, period):
    return np.sin(np.arange(shape[1]) * 2 * np.pi / period)


def _visits(rng, shape):
    weekend = np.arange(shape[1]) // 24 % 7 > 4
    return rng.poisson((60 + 50 * wave(shape, 24)) * np.where(weekend, 0.6, 1), shape)


def _garch(rng, shape):
    values, variance = rng.normal(size=shape), 1.0
    for column in values.T:
        column *= np.sqrt(variance)
        variance = 0.05 + 0.1 * column**2 + 0.85 * variance
    return values


# Each has its values, and the seconds from row to row if it has times.
STEADY = {
    "normal": (lambda r, s: r.normal(size=s), None),
    "Student's t, 3 degrees of freedom": (lambda r, s: r.standard_t(3, s), None),
    "lognormal": (lambda r, s: r.lognormal(size=s), None),
    "autocorrelation 0.9": (lambda r, s: autoregressive(r.normal(size=s), 0.9), None),
    "autocorrelation 0.7, Student's t noise": (
        lambda r, s: autoregressive(r.standard_t(4, s), 0.7),
        None,
    ),
    "random walk": (lambda r, s: r.normal(size=s).cumsum(axis=1), None),
    "trend": (lambda r, s: r.normal(0.02 * np.arange(s[1]), 1, s), None),
    "hourly counts with a day and a week": (_visits, 3600),
    "a daily wave, every 5 minutes": (lambda r, s: r.normal(5 * wave(s, 288), 1, s), 300),
    "Poisson, mean 0.05": (lambda r, s: r.poisson(0.05, s), None),
    "geometric, mean 4": (lambda r, s: r.negative_binomial(1, 0.2, s), None),
    "90% zeros, else exponential": (lambda r, s: (r.random(s) < 0.1) * r.exponential(9, s), None),
    "rounded to 2 sd": (lambda r, s: r.normal(0, 0.5, s).round(), None),
    "5% missing": (lambda r, s: np.where(r.random(s) < 0.05, np.nan, r.normal(size=s)), None),
}

# These have bursts of their own, or no variance, which look like incidents.
BURSTING = {
    "Student's t, 2 degrees of freedom": (lambda r, s: r.standard_t(2, s), None),
    "Cauchy": (lambda r, s: r.standard_cauchy(s), None),
    "lognormal with autocorrelation 0.8": (
        lambda r, s: np.exp(autoregressive(r.normal(0, 0.4, s), 0.8)),
        None,
    ),
    "GARCH(0.1, 0.85)": (_garch, None),
}

# Each has its mean, its noise and its step.
QUIET = {
    "normal": (lambda s: 0, lambda r, s: r.normal(size=s), 60),
    "autocorrelation 0.7": (lambda s: 0, lambda r, s: autoregressive(r.normal(size=s), 0.7), 60),
    "hourly, with a daily wave": (lambda s: 5 * wave(s, 24), lambda r, s: r.normal(size=s), 3600),
    "Poisson, mean 100": (lambda s: 100, lambda r, s: r.poisson(100, s) - 100.0, 300),
}

# The rows within which each must be caught.
PLANTED = {
    "spike": 3,
    "dip": 3,
    "level shift up": 30,
    "level shift down": 30,
    "more spread": 30,
    "less spread": 30,
    "stuck": 30,
    "stopped reporting": 30,
}


def plant(kind, mean, noise, seconds, row, sd):
    """The values and the seconds, with an incident from `row` on."""
    values, seconds = mean + noise, np.broadcast_to(seconds, noise.shape).copy()
    if kind in ("spike", "dip"):
        values[:, row] += (10 if kind == "spike" else -10) * sd
    elif kind.startswith("level"):
        values[:, row:] += (4 if kind.endswith("up") else -4) * sd
    elif kind.endswith("spread"):
        values[:, row:] += (3 if kind == "more spread" else -0.9) * noise[:, row:]
    elif kind == "stuck":
        values[:, row:] = values[:, row - 1 : row]
    else:
        seconds[:, row:] += 24 * np.median(np.diff(seconds)).astype(seconds.dtype)
    return values, seconds


def watch(values, seconds=None, **options):
    """The results for a matrix, with each of its rows as a key."""
    keys = np.arange(len(values)).repeat(values.shape[1])
    time = None if seconds is None else MONDAY + np.broadcast_to(seconds, values.shape).ravel()
    return fl.monitor(values.ravel(), time, keys, **options)


def false_rate(series, rng, shape, **options):
    """The incidents for each row of a steady series."""
    make, step = series
    seconds = None if step is None else step * np.arange(shape[1])
    return watch(make(rng, shape), seconds, **options)["alert"].mean()


def planted(kind, series, rng, keys, row, after=31):
    """The results for quiet series with an incident at `row`, and the share caught in time."""
    (mean, make, step), shape = series, (keys, row + after)
    noise = make(rng, shape)
    found = watch(*plant(kind, mean(shape), noise, step * np.arange(shape[1]), row, noise.std()))
    return found, found["alert"].reshape(shape)[:, row : row + PLANTED[kind] + 1].any(axis=1).mean()
