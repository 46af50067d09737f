"""Writes tails.jsonl: log P(X <= x) and log P(X >= x) under many forecasts, from mpmath.

Continuous tails integrate the oracle's density as it is defined. Tails of counts come from
incomplete beta and gamma integrals and factorial moments, or from plain sums.

    python tests/reference/make_tails.py
"""

import json
import math
from itertools import product
from pathlib import Path

import mpmath as mp
import oracle
from mpmath import log, loggamma, matrix, mpf, psi
from mpmath.calculus.quadrature import GaussLegendre

mp.mp.dps = 60
NODES = GaussLegendre(mp.mp).calc_nodes(4, mp.mp.prec)
WEIGHT = 8


def split(log_density, at, centre, width, reach=mp.inf):
    """The probabilities below and above `at`, integrating away from the centre."""
    sign = 1 if at >= centre else -1
    top = log_density(at)
    room = reach - abs(at - centre)
    total, start = 0, mpf(0)
    while start < room:
        width = min(width, room - start)
        here = log_density(at + sign * start)
        while here - log_density(at + sign * (start + width)) > 8:
            width /= 2
        half = width / 2
        part = half * sum(
            weight * mp.exp(log_density(at + sign * (start + half * (1 + node))) - top)
            for node, weight in NODES
        )
        total, start, width = total + part, start + width, width * 1.5
        if part < total * 1e-22:
            break
    far = total * mp.exp(top)
    return (1 - far, far)[::sign]


def gamma_split(a, z):
    norm = loggamma(a)
    return split(lambda t: a * t - mp.exp(t) - norm, log(z), log(a), min(1, a**-0.5))


def beta_split(a, b, odds):
    norm = loggamma(a) + loggamma(b) - loggamma(a + b)
    width = min(1, mp.sqrt(1 / a + 1 / b))
    return split(
        lambda t: a * t - (a + b) * mp.log1p(mp.exp(t)) - norm, log(odds), log(a / b), width
    )


def count_split(c, mean, x):
    """P(X < x) and P(X >= x) for the count with variance mean + c·mean²."""
    if x <= 0:
        return 0, 1
    if c == 0:
        return gamma_split(x, mean)[::-1]
    if c > 0:
        return beta_split(x, 1 / c, c * mean)[::-1]
    trials = mp.nint(-1 / c)
    return (1, 0) if x > trials else beta_split(x, trials - x + 1, mean / (trials - mean))[::-1]


def count(c, mean, x, flattened):
    def side(which, cut):
        plain = count_split(c, mean, cut)[which]
        if not flattened:
            return plain
        # Weighing by x or x(x − 1) gives the same family, shifted.
        first = mean * count_split(c / (1 + c), mean * (1 + c), cut - 1)[which]
        second = count_split(c / (1 + 2 * c), mean * (1 + 2 * c), cut - 2)[which]
        square = mean**2 * ((1 + c) * second + plain) + (1 - 2 * mean) * first
        return (WEIGHT * plain + square / (mean + c * mean**2) / 2) / (WEIGHT + 0.5)

    return side(0, x + 1), side(1, x)


def summed(first, ratio, x):
    """Both tails from P(0) and the ratios P(j + 1)/P(j)."""
    below, mass = 0, first
    for j in range(int(x)):
        below, mass = below + mass, mass * ratio(j)
    return below + mass, 1 - below


def continuous(family, params, mean, flattened):
    information = matrix(family.cov(params)).apply(mpf) ** -1
    pairs = [(i, j, information[i, j]) for i, j in product(range(family.k), repeat=2)]

    def log_density(x):
        d = [value - centre for value, centre in zip(family.phi(x), mean, strict=True)]
        q = sum(d[i] * d[j] * entry for i, j, entry in pairs)
        lift = log((WEIGHT + q / 2) / (WEIGHT + family.k / 2)) if flattened else 0
        return family.logpdf(x, params) + lift

    return log_density


def positive(log_density, x, centre, shape):
    return split(lambda t: log_density(mp.exp(t)) + t, log(x), log(centre), min(1, shape**-0.5))


def tails(name, strategy, shape, mean, x):
    shape, mean, x, flattened = mpf(shape), mpf(mean), mpf(x), strategy == "flattened"
    n = mpf(WEIGHT)
    match name, strategy:
        case "poisson", "bayes":
            return count(1 / (n * mean), mean, x, False)
        case "binomial" | "negative_binomial", "bayes":
            with mp.workdps(700):
                a = n * mean
                if name == "binomial":
                    b = n * (shape - mean)
                    first = mp.beta(a, b + shape) / mp.beta(a, b)
                    return summed(
                        first, lambda j: (shape - j) * (a + j) / (j + 1) / (b + shape - j - 1), x
                    )
                b = n * shape
                first = mp.beta(a, b + shape) / mp.beta(a, b)
                return summed(
                    first, lambda j: (shape + j) * (a + j) / (j + 1) / (a + b + shape + j), x
                )
        case "poisson", _:
            return count(0, mean, x, flattened)
        case "binomial", _:
            return count(-1 / shape, mean, x, flattened)
        case "negative_binomial", _:
            return count(1 / shape, mean, x, flattened)
        case "student", _:
            far = beta_split(shape / 2, mpf(0.5), 1 / x**2)[0] / 2
            return (1 - far, far)[:: 1 if x > 0 else -1]
        case "gamma_known_shape", "bayes":
            return beta_split(shape, n * shape, x / (n * mean))
        case "gamma_known_shape", _:
            return positive(
                continuous(oracle.gamma(shape), mean, [mean], flattened), x, mean, shape
            )
        case "gamma", _:
            moments = [mean, psi(0, shape) + log(mean / shape)]
            density = continuous(oracle.gamma(), (shape, mean), moments, flattened)
            return positive(density, x, mean, shape)
        case "inverse_gaussian", _:
            moments = [mean, (1 + 1 / shape) / mean]
            density = continuous(
                oracle.inverse_gaussian(), (mean, shape * mean), moments, flattened
            )
            return positive(density, x, mean, shape)
        case "beta", _:
            shapes = [shape * mean, shape * (1 - mean)]
            moments = [psi(0, a) - psi(0, shape) for a in shapes]
            density = continuous(oracle.dirichlet(2), shapes, moments, flattened)

            def in_log_odds(t):
                parts = [1 / (1 + mp.exp(-t)), 1 / (1 + mp.exp(t))]
                return density(parts) + log(parts[0] * parts[1])

            width = min(1, min(shapes) ** -0.5)
            return split(in_log_odds, log(x / (1 - x)), log(mean / (1 - mean)), width)
        case "von_mises", _:
            moments = [mp.besseli(1, shape) / mp.besseli(0, shape), 0]
            density = continuous(oracle.von_mises(), (0, shape), moments, flattened)
            return split(density, x, 0, min(1, shape**-0.5), mp.pi)
    family, params, moments = {
        "normal": (oracle.normal(), (0, 1), [0, 1]),
        "normal_known_sd": (oracle.normal(sd=1), 0, [0]),
        "normal_known_mean": (oracle.normal(mean=0), 1, [1]),
    }[name]
    return split(continuous(family, params, moments, flattened), x, 0, mpf(1))


def counts_around(mean, variance, most=math.inf):
    steps = [mean + z * math.sqrt(variance) for z in (-9, -0.4, 1.2, 30)]
    return sorted({float(min(max(round(x), 0), most)) for x in [*steps, 2.3 * mean + 1]})


def cases():
    """(name, strategy, shape, mean, x). Flattened tails check the plug-in's on the way."""
    for name, x in product(["normal", "normal_known_sd", "normal_known_mean"], [-0.3, 2, -50, 1e9]):
        yield name, "flattened", 1, 0, x
    for freedom, t in product([1, 8, 1e10], [-0.01, 1.7, 40, 1e150]):
        yield "student", "bayes", freedom, 0, t / math.sqrt(freedom)
    for mean, strategy in product([1e-20, 0.3, 9.5, 40, 1e4, 1e15], ["flattened", "bayes"]):
        for x in counts_around(mean, mean):
            yield "poisson", strategy, 0, mean, x
    for trials, p in [
        (5, 0.25),
        (40, 0.96875),
        (5e3, 0.5),
        (1e6, 0.25),
        (1e15, 2**-47),
        (1e15, 0.5),
    ]:
        for x in counts_around(trials * p, trials * p * (1 - p), trials):
            yield "binomial", "flattened", trials, trials * p, x
    for r, mean in product([0.01, 1, 30, 1e12], [0.2, 50, 1e15]):
        for x in counts_around(mean, mean + mean**2 / r):
            yield "negative_binomial", "flattened", r, mean, x
    for trials, mean in [(1, 0.25), (30, 0.0625), (300, 299.9375), (1000, 400), (1e12, 500)]:
        for x in counts_around(mean, mean * (1 - mean / trials), trials):
            yield "binomial", "bayes", trials, mean, x
    for r, mean in product([0.002, 0.03125, 1, 500], [0.2, 100]):
        for x in counts_around(mean, mean + mean**2 / r):
            if x < 5000:
                yield "negative_binomial", "bayes", r, mean, x
    for shape, z in product([0.01, 1, 9.5, 12, 3e4, 1e12], [-25, -0.7, 0.1, 2.5, 300]):
        step = z / math.sqrt(shape)
        x = 3 * (1 + step if z > 0 else math.exp(step))
        yield "gamma_known_shape", "flattened", shape, 3, x
        yield "gamma_known_shape", "bayes", shape, 3, x
        yield "gamma", "flattened", shape, 3, x
        yield "inverse_gaussian", "flattened", shape, 3, max(x, 1e-9)
        yield "von_mises", "flattened", shape, 0, min(max(step, -3.1), 2)
        for mean in (2**-10, 0.75) if shape >= 1 else (0.5,):
            odds = mean / (1 - mean) * math.exp(min(max(step / math.sqrt(mean), -200), 20))
            yield "beta", "flattened", shape, mean, odds / (1 + odds)
    for x in (1e-200, 0.3, 0.999):
        yield "beta", "plugin", 5, 0.25, x


def logs(lower, upper):
    """A tail within 1e-20 of 1 has no digits here to compare with, and is written as null."""
    return [float(log(+p)) if 1 - p > 1e-20 else None for p in (lower, upper)]


if __name__ == "__main__":
    with Path(__file__).with_name("tails.jsonl").open("w") as table:
        for case in cases():
            print(json.dumps([*case, *logs(*tails(*case))]), file=table, flush=True)
