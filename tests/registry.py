"""Every family once. A family listed here runs through all shared tests and benchmarks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

import flatleader as fl


@dataclass(frozen=True)
class Entry:
    family: fl.Family
    k: int
    # Draws `n` outcomes from a member of the family.
    draw: Callable[[np.random.Generator, int], np.ndarray]
    # The range of a single number; None for vectors and symbols.
    support: tuple[float, float] | None = None
    # The outcomes that hold all but 1e-12 of any forecast, if they are countable.
    outcomes: Sequence | None = None
    # For continuous vectors: draws points for importance sampling, with their log density.
    proposal: Callable | None = None
    # The same family for outcomes multiplied by `c`, if a change of units stays within it.
    rescaled: Callable[[float], fl.Family] | None = None
    in_oracle: bool = True

    def __repr__(self):
        return self.family.label

    def sample(self, seed, n):
        return self.draw(np.random.default_rng(seed), n).astype(float)


def counts(family, draw, most=np.inf):
    return Entry(family, 1, draw, (0, most), range(min(most, 600) + 1))


def unit_free(family, k, draw, support):
    return Entry(family, k, draw, support, rescaled=lambda c: family)


REAL, POSITIVE = (-np.inf, np.inf), (0, np.inf)

UNIVARIATE = [
    counts(fl.Poisson(), lambda g, n: g.poisson(4, n)),
    unit_free(fl.Normal(), 2, lambda g, n: g.normal(3, 2, n), REAL),
    counts(fl.Bernoulli(), lambda g, n: g.binomial(1, 0.3, n), 1),
    counts(fl.Binomial(12), lambda g, n: g.binomial(12, 0.2, n), 12),
    counts(fl.Geometric(), lambda g, n: g.geometric(0.2, n) - 1),
    counts(fl.NegativeBinomial(2.5), lambda g, n: g.negative_binomial(2.5, 0.3, n)),
    Entry(
        fl.Normal(sd=2),
        1,
        lambda g, n: g.normal(3, 2, n),
        REAL,
        rescaled=lambda c: fl.Normal(sd=2 * c),
    ),
    Entry(
        fl.Normal(mean=3),
        1,
        lambda g, n: g.normal(3, 2, n),
        REAL,
        rescaled=lambda c: fl.Normal(mean=3 * c),
    ),
    unit_free(fl.LogNormal(), 2, lambda g, n: g.lognormal(1, 0.7, n), POSITIVE),
    unit_free(fl.Exponential(), 1, lambda g, n: g.exponential(3, n), POSITIVE),
    unit_free(fl.Gamma(shape=3), 1, lambda g, n: g.gamma(3, 2, n), POSITIVE),
    unit_free(fl.Gamma(), 2, lambda g, n: g.gamma(3, 2, n), POSITIVE),
    Entry(fl.Pareto(1), 1, lambda g, n: 1 + g.pareto(3, n), (1, np.inf), rescaled=fl.Pareto),
    unit_free(fl.Weibull(1.7), 1, lambda g, n: 4 * g.weibull(1.7, n), POSITIVE),
    Entry(fl.Laplace(1), 1, lambda g, n: g.laplace(1, 2, n), REAL, rescaled=fl.Laplace),
    unit_free(fl.InverseGaussian(), 2, lambda g, n: g.wald(2, 5, n), POSITIVE),
    Entry(fl.Beta(), 2, lambda g, n: g.beta(2, 5, n), (0, 1)),
    Entry(fl.VonMises(), 2, lambda g, n: g.vonmises(3, 2, n), (-np.pi, np.pi)),
]

COVARIANCE = np.array([[2.0, 0.5], [0.5, 1.0]])
CENTRE = np.array([1.0, -2.0])
TRIPLES = [(a, b, 9 - a - b) for a in range(10) for b in range(10 - a)]


def bivariate(generator, n):
    return generator.multivariate_normal(CENTRE, COVARIANCE, n)


def wide_bivariate(generator, n):
    law = stats.multivariate_t(CENTRE, COVARIANCE, df=3)
    points = law.rvs(n, random_state=generator)
    return points, law.logpdf(points)


def flat_simplex(generator, n):
    return generator.dirichlet([1, 1, 1], n), np.full(n, np.log(2))


OTHERS = [
    Entry(
        fl.Categorical(4), 3, lambda g, n: g.choice(4, n, p=[0.4, 0.3, 0.2, 0.1]), outcomes=range(4)
    ),
    Entry(
        fl.Multinomial(9, 3), 2, lambda g, n: g.multinomial(9, [0.2, 0.3, 0.5], n), outcomes=TRIPLES
    ),
    Entry(fl.Dirichlet(3), 3, lambda g, n: g.dirichlet([2, 3, 1.5], n), proposal=flat_simplex),
    Entry(
        fl.MultivariateNormal(2),
        5,
        bivariate,
        proposal=wide_bivariate,
        rescaled=lambda c: fl.MultivariateNormal(2),
    ),
    Entry(fl.MultivariateNormal(2, cov=COVARIANCE), 2, bivariate, proposal=wide_bivariate),
    Entry(
        fl.FiniteFamily([[x, x * x] for x in range(6)]),
        2,
        lambda g, n: g.integers(0, 6, n),
        outcomes=range(6),
        in_oracle=False,
    ),
]

FAMILIES = [*UNIVARIATE, *OTHERS]

# Averages of several families. `k` is that of the component which the data come from.
GRIDS = [counts(fl.NegativeBinomial(), lambda g, n: g.negative_binomial(8, 0.6, n))]
MIXTURES = [
    counts(fl.Mixture(["poisson", "geometric", "bernoulli"]), lambda g, n: g.poisson(4, n)),
    unit_free(fl.Mixture(["gamma", "lognormal"]), 2, lambda g, n: g.gamma(3, 2, n), POSITIVE),
]

MODELS = [*FAMILIES, *GRIDS, *MIXTURES]
