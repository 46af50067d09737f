"""The peers that a careful user would write: one compiled loop for each family.

Each loop computes the flattened losses after a warm-up of 8, writes them to `out` if that has
room, and returns their sum. They use `fastmath`, a table of log-factorials and Welford's updates,
and check nothing.
"""

import math
from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

Array = NDArray[np.float64]
Loop = Callable[[Array, Array], float]

WARMUP = 8
LOG_TAU = math.log(math.tau)
LOG_FACTORIALS = gammaln(np.arange(4096) + 1.0)

compiled = numba.njit(fastmath=True, error_model="numpy")
inlined = numba.njit(fastmath=True, error_model="numpy", inline="always")


@inlined
def flattening(q: float, n: float, k: float) -> float:
    return math.log((n + 0.5 * q) / (n + 0.5 * k))


@inlined
def log_factorial(x: float) -> float:
    return LOG_FACTORIALS[int(x)] if x < 4096 else math.lgamma(x + 1)


def one_parameter(
    statistic: Callable[[float], float],
    loss: Callable[[float, float, float], float],
    variance: Callable[[float], float],
    s0: float = 0.0,
    n0: float = 0.0,
    warmup: int = WARMUP,
) -> Loop:
    statistic, loss, variance = map(inlined, (statistic, loss, variance))

    @compiled
    def loop(xs: Array, out: Array) -> float:
        total, s, n = 0.0, s0, n0
        for i, x in enumerate(xs):
            y = statistic(x)
            if i >= warmup:
                mean = s / n
                q = (y - mean) ** 2 / variance(mean)
                value = loss(x, y, mean) - flattening(q, n, 1)
                total += value
                if len(out):
                    out[i] = value
            s, n = s + y, n + 1
        return total

    return loop


def normal_loop(logarithmic: bool) -> Loop:
    @compiled
    def loop(xs: Array, out: Array) -> float:
        total = mean = squares = 0.0
        for i, x in enumerate(xs):
            y = math.log(x) if logarithmic else x
            delta = y - mean
            if i >= WARMUP:
                variance = squares / i
                z2 = delta * delta / variance
                loss = 0.5 * (LOG_TAU + math.log(variance) + z2) + (y if logarithmic else 0.0)
                value = loss - flattening(z2 + 0.5 * (z2 - 1) ** 2, i, 2)
                total += value
                if len(out):
                    out[i] = value
            mean += delta * (1 / (i + 1))
            squares += delta * (y - mean)
        return total

    return loop


@compiled
def inverse_gaussian(xs: Array, out: Array) -> float:
    total = s = reciprocals = 0.0
    for i, x in enumerate(xs):
        if i >= WARMUP:
            mean = s / i
            spread = reciprocals / i - 1 / mean
            z2 = (x - mean) ** 2 / (mean * mean * x * spread)
            q = (x - mean) ** 2 / (mean**3 * spread) + 0.5 * (z2 - 1) ** 2
            loss = 0.5 * (LOG_TAU + math.log(spread * x**3) + z2)
            value = loss - flattening(q, i, 2)
            total += value
            if len(out):
                out[i] = value
        s, reciprocals = s + x, reciprocals + 1 / x
    return total


@inlined
def polygammas(a: float) -> tuple[float, float]:
    """ψ(a) and ψ′(a), by recurrence and the asymptotic series."""
    digamma = trigamma = 0.0
    while a < 8:
        digamma, trigamma, a = digamma - 1 / a, trigamma + 1 / (a * a), a + 1
    t, u = 1 / a, 1 / (a * a)
    digamma += math.log(a) - t / 2 - u * (1 / 12 - u * (1 / 120 - u * (1 / 252 - u / 240)))
    return digamma, trigamma + t + u / 2 + t * u * (1 / 6 - u * (1 / 30 - u * (1 / 42 - u / 30)))


@compiled
def gamma(xs: Array, out: Array) -> float:
    """One warm-started Newton step for each outcome, and more only at the start."""
    total, s, logs, a, trigamma = 0.0, 0.0, 0.0, 1.0, 0.0
    for i, x in enumerate(xs):
        log_x = math.log(x)
        if i >= WARMUP:
            mean = s / i
            gap = math.log(mean) - logs / i
            for _ in range(6 if i < 1000 else 1):
                digamma, trigamma = polygammas(a)
                a = 1 / (1 / a + (math.log(a) - digamma - gap) / (a - a * a * trigamma))
            u = x / mean - 1
            q = a * u * u + (u - log_x + logs / i) ** 2 / (trigamma - 1 / a)
            loss = math.lgamma(a) - a * math.log(a / mean) - (a - 1) * log_x + a * x / mean
            value = loss - flattening(q, i, 2)
            total += value
            if len(out):
                out[i] = value
        s, logs = s + x, logs + log_x
    return total


@compiled
def beta(xs: Array, out: Array) -> float:
    total, lefts, rights, a, b = 0.0, 0.0, 0.0, 0.5, 0.5
    aa = bb = ab = 0.0
    for i, x in enumerate(xs):
        left, right = math.log(x), math.log1p(-x)
        if i >= WARMUP:
            for _ in range(20 if i < 1000 else 1):
                (pa, ta), (pb, tb), (pc, tc) = polygammas(a), polygammas(b), polygammas(a + b)
                scale = 1 / ((ta - tc) * (tb - tc) - tc * tc)
                aa, bb, ab = (tb - tc) * scale, (ta - tc) * scale, tc * scale
                u, v = lefts / i - pa + pc, rights / i - pb + pc
                a, b = max(a + aa * u + ab * v, a / 2), max(b + ab * u + bb * v, b / 2)
            u, v = left - lefts / i, right - rights / i
            loss = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
            loss -= (a - 1) * left + (b - 1) * right
            value = loss - flattening(aa * u * u + 2 * ab * u * v + bb * v * v, i, 2)
            total += value
            if len(out):
                out[i] = value
        lefts, rights = lefts + left, rights + right
    return total


@compiled
def von_mises(xs: Array, out: Array) -> float:
    """The power series of I₀ and I₁, which suits a moderate κ."""
    total, cosines, sines, kappa = 0.0, 0.0, 0.0, 1.0
    i0 = variance = 0.0
    for i, x in enumerate(xs):
        c, s = math.cos(x), math.sin(x)
        if i >= WARMUP:
            norm = math.sqrt(cosines * cosines + sines * sines)
            length = norm / i
            for _ in range(10 if i < 1000 else 1):
                term, i0, i1, j = 1.0, 1.0, 1.0, 0
                while term > 1e-13 * i0:
                    j += 1
                    term *= kappa * kappa / (4 * j * j)
                    i0, i1 = i0 + term, i1 + term / (j + 1)
                ratio = 0.5 * kappa * i1 / i0
                variance = 1 - ratio / kappa - ratio * ratio
                step = max((length - ratio) / variance, -kappa / 2)
                kappa, i0 = kappa + step, i0 * (1 + ratio * step)
            along, across = (c * cosines + s * sines) / norm, (s * cosines - c * sines) / norm
            q = (along - length) ** 2 / variance + across * across * kappa / length
            value = LOG_TAU + math.log(i0) - kappa * along - flattening(q, i, 2)
            total += value
            if len(out):
                out[i] = value
        cosines, sines = cosines + c, sines + s
    return total


@compiled
def categorical(xs: Array, out: Array) -> float:
    """Four symbols. The flattened probability is a plain ratio, so this takes one logarithm."""
    total, counts = 0.0, np.full(4, 0.25)
    for i, x in enumerate(xs):
        count, n = counts[int(x)], i + 1.0
        value = -math.log((count + 0.5 * (1 - count / n)) / (n + 1.5))
        total += value
        if len(out):
            out[i] = value
        counts[int(x)] = count + 1
    return total


def exponential_in(statistic: Callable[[float], float], carrier: Callable[[float], float]) -> Loop:
    carrier = inlined(carrier)
    return one_parameter(
        statistic, lambda x, y, m: math.log(m) + y / m + carrier(x), lambda m: m * m
    )


def negative_binomial(r: float) -> Loop:
    counts = np.arange(4096)
    table = gammaln(counts + 1) + gammaln(r) - gammaln(counts + r) - r * math.log(r)
    return one_parameter(
        lambda x: x,
        lambda x, y, m: table[int(x)] + (x + r) * math.log(m + r) - x * math.log(m),
        lambda m: m + m * m / r,
        s0=0.5,
    )


def binomial(trials: int) -> Loop:
    counts = np.arange(trials + 1)
    table = gammaln(counts + 1) + gammaln(trials - counts + 1) - gammaln(trials + 1)
    return one_parameter(
        lambda x: x,
        lambda x, y, m: (
            table[int(x)] - x * math.log(m / trials) - (trials - x) * math.log(1 - m / trials)
        ),
        lambda m: m * (1 - m / trials),
        s0=0.5,
        n0=1 / trials,
    )


LOOPS: dict[str, Loop] = {
    "poisson": one_parameter(
        lambda x: x, lambda x, y, m: m - x * math.log(m) + log_factorial(x), lambda m: m, s0=0.5
    ),
    "normal": normal_loop(False),
    "bernoulli": one_parameter(
        lambda x: x,
        lambda x, y, m: -math.log(x * m + (1 - x) * (1 - m)),
        lambda m: m * (1 - m),
        s0=0.5,
        n0=1.0,
        warmup=0,
    ),
    "binomial(trials=12)": binomial(12),
    "geometric": negative_binomial(1.0),
    "negative_binomial(r=2.5)": negative_binomial(2.5),
    "normal(sd=2)": one_parameter(
        lambda x: x, lambda x, y, m: (x - m) ** 2 / 8 + 0.5 * LOG_TAU + math.log(2), lambda m: 4.0
    ),
    "normal(mean=3)": one_parameter(
        lambda x: (x - 3) ** 2,
        lambda x, y, m: 0.5 * (LOG_TAU + math.log(m) + y / m),
        lambda m: 2 * m * m,
    ),
    "lognormal": normal_loop(True),
    "exponential": exponential_in(lambda x: x, lambda x: 0.0),
    "gamma(shape=3)": one_parameter(
        lambda x: x,
        lambda x, y, m: math.log(2) + 3 * math.log(m / 3) - 2 * math.log(x) + 3 * x / m,
        lambda m: m * m / 3,
    ),
    "gamma": gamma,
    "pareto(scale=1)": one_parameter(
        lambda x: math.log(x), lambda x, y, m: math.log(m) + y / m + y, lambda m: m * m
    ),
    "weibull(shape=1.7)": exponential_in(
        lambda x: math.exp(1.7 * math.log(x)), lambda x: -math.log(1.7) - 0.7 * math.log(x)
    ),
    "laplace(loc=1)": exponential_in(lambda x: abs(x - 1), lambda x: math.log(2)),
    "inverse_gaussian": inverse_gaussian,
    "beta": beta,
    "von_mises": von_mises,
    "categorical(categories=4)": categorical,
}
