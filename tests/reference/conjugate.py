"""Textbook densities and marginal likelihoods of the univariate conjugate families, in mpmath.

A prior is `None` for Jeffreys', or the fake outcome (x0, n0). The marginal likelihood is right up
to the prior's normaliser, which cancels from every forecast.
"""

from collections import Counter

import mpmath as mp
import numpy as np

HALF = mp.mpf(1) / 2


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


class Conjugate:
    """A family with statistic `phi` and log carrier `log_h`."""

    k = 1

    def __init__(self, phi=lambda x: x, log_h=lambda x: 0):
        self.phi, self.log_h = phi, log_h

    def sums(self, xs):
        """The number of outcomes, and their sums of log h, of y and of y² for y = phi(x)."""
        tally = [(mp.mpf(x), count) for x, count in Counter(np.asarray(xs).tolist()).items()]
        terms = (lambda x: 1, self.log_h, self.phi, lambda x: self.phi(x) ** 2)
        return [mp.fsum(count * term(x) for x, count in tally) for term in terms]

    def log_marginal(self, xs, prior=None):
        n, log_h, total, squares = self.sums(xs)
        if prior is None:
            return log_h + self.log_integral(n, total + self.jeffreys, squares)
        x0, n0 = [mp.mpf(x) for x in np.ravel(prior[0]).tolist()], mp.mpf(prior[1])
        return log_h + self.log_integral(n + n0, total + n0 * x0[0], squares + n0 * x0[-1])

    def loss(self, xs, row, prior=None):
        return self.log_marginal(xs[:row], prior) - self.log_marginal(xs[: row + 1], prior)


class Binomial(Conjugate):
    def __init__(self, trials):
        super().__init__(log_h=lambda x: mp.log(mp.binomial(trials, x)))
        self.trials = trials

    def log_marginal(self, xs, prior=None):
        return super().log_marginal(xs, prior or (HALF * self.trials, 1 / mp.mpf(self.trials)))

    def log_integral(self, n, total, _):
        return log_beta(total, n * self.trials - total)

    def density(self, x, mean):
        p = mean / self.trials
        return mp.binomial(self.trials, x) * p**x * (1 - p) ** (self.trials - x)

    def variance(self, mean):
        return mean * (1 - mean / self.trials)


class Poisson(Conjugate):
    jeffreys = HALF

    def __init__(self):
        super().__init__(log_h=lambda x: -mp.loggamma(x + 1))

    def log_integral(self, n, total, _):
        return mp.loggamma(total) - total * mp.log(n)

    def density(self, x, mean):
        return mp.exp(-mean) * mean**x / mp.factorial(x)

    def variance(self, mean):
        return mean


class NegativeBinomial(Conjugate):
    jeffreys = HALF

    def __init__(self, r):
        super().__init__(log_h=lambda x: -log_beta(x + 1, self.r) - mp.log(x + self.r))
        self.r = mp.mpf(r)

    def log_integral(self, n, total, _):
        return log_beta(total, n * self.r)

    def density(self, x, mean):
        r = self.r
        return mp.binomial(x + r - 1, x) * mean**x * r**r / (mean + r) ** (x + r)

    def variance(self, mean):
        return mean + mean**2 / self.r


class Scale(Conjugate):
    """The statistic is gamma with a known shape. `density` is that of x, given the mean."""

    jeffreys = 0

    def __init__(self, shape, density, phi=lambda x: x, log_h=lambda x: 0):
        super().__init__(phi, log_h)
        self.shape, self.density = mp.mpf(shape), density

    def log_integral(self, n, total, _):
        return mp.loggamma(n * self.shape) - n * self.shape * mp.log(total)

    def variance(self, mean):
        return mean**2 / self.shape


class NormalMean(Conjugate):
    jeffreys = 0

    def __init__(self, sd):
        self.sd = mp.mpf(sd)
        super().__init__(log_h=lambda x: mp.log(mp.npdf(0, 0, sd)) - (x / self.sd) ** 2 / 2)

    def log_integral(self, n, total, _):
        return (total / self.sd) ** 2 / (2 * n) - mp.log(n) / 2

    def density(self, x, mean):
        return mp.npdf(x, mean, self.sd)

    def variance(self, _):
        return self.sd**2


class Normal(Conjugate):
    """phi(x) is normal, under the prior d(mean)·d(sd)/sd²."""

    k, jeffreys = 2, 0

    def __init__(self, phi=lambda x: x, log_slope=lambda x: 0):
        super().__init__(phi, lambda x: log_slope(x) - mp.log(2 * mp.pi) / 2)

    def log_integral(self, n, total, squares):
        return mp.loggamma(n / 2) - n / 2 * mp.log((squares - total**2 / n) / 2) - mp.log(n) / 2


def gamma(shape):
    shape = mp.mpf(shape)

    def density(x, mean):
        return (
            x ** (shape - 1) * mp.exp(-shape * x / mean) * (shape / mean) ** shape / mp.gamma(shape)
        )

    return Scale(shape, density, log_h=lambda x: mp.log(x ** (shape - 1) / mp.gamma(shape)))


def normal_variance(centre):
    return Scale(
        HALF,
        lambda x, mean: mp.npdf(x, centre, mp.sqrt(mean)),
        lambda x: (x - centre) ** 2,
        lambda x: -mp.log(mp.pi) / 2,
    )


def pareto(scale):
    return Scale(
        1,
        lambda x, mean: (scale / x) ** (1 / mean) / (mean * x),
        lambda x: mp.log(x / scale),
        lambda x: -mp.log(x),
    )


def weibull(shape):
    return Scale(
        1,
        lambda x, mean: shape * x ** (shape - 1) * mp.exp(-(x**shape) / mean) / mean,
        lambda x: x**shape,
        lambda x: mp.log(shape * x ** (shape - 1)),
    )


def laplace(loc):
    return Scale(
        1,
        lambda x, mean: mp.exp(-abs(x - loc) / mean) / (2 * mean),
        lambda x: abs(x - loc),
        lambda x: -mp.log(2),
    )


def lognormal():
    return Normal(mp.log, lambda x: -mp.log(x))
