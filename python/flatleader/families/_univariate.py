"""Families whose outcomes are single numbers."""

from flatleader.families._base import Family


class Bernoulli(Family, name="bernoulli"):
    """Outcomes 0 and 1, or booleans."""

    p: float | None = None


class Binomial(Family, name="binomial"):
    """The successes in a known number of trials. Without `trials`, each row brings its own."""

    trials: int | None = None
    p: float | None = None


class BetaBinomial(Family, name="beta_binomial"):
    """Successes whose chance varies from row to row: the binomial, overdispersed.

    The variance is the binomial's times 1 + (trials − 1)/(concentration + 1). Without `trials`,
    each row brings its own. Without `concentration`, that is learnt.
    """

    trials: int | None = None
    concentration: float | None = None


class Poisson(Family, name="poisson"):
    """Counts whose variance equals their mean."""

    mean: float | None = None


class Geometric(Family, name="geometric"):
    """Counts 0, 1, … whose probabilities fall geometrically."""

    mean: float | None = None


class NegativeBinomial(Family, name="negative_binomial"):
    """Counts with variance mean + mean²/r.

    Without `r` it is fitted from 10⁻⁴ to 10⁶, and is inf where the best fit is the Poisson limit.
    """

    r: float | None = None
    mean: float | None = None


class Normal(Family, name="normal"):
    """The normal family. Give `mean`, `sd` or both, if they are known."""

    mean: float | None = None
    sd: float | None = None


class LogNormal(Family, name="lognormal"):
    """Positive numbers whose logarithm is normal."""

    mu: float | None = None
    sigma: float | None = None


class Exponential(Family, name="exponential"):
    """Waiting times, from zero up."""

    mean: float | None = None


class Gamma(Family, name="gamma"):
    """The gamma family. Give `shape` if it is known."""

    shape: float | None = None
    scale: float | None = None


class Pareto(Family, name="pareto"):
    """A power law, from a known `scale` up."""

    scale: float
    shape: float | None = None


class Weibull(Family, name="weibull"):
    """The Weibull family with a known shape."""

    shape: float
    scale: float | None = None


class Laplace(Family, name="laplace"):
    """The double exponential about a known centre."""

    loc: float
    scale: float | None = None


class InverseGaussian(Family, name="inverse_gaussian"):
    """First-passage times of a drifting Brownian motion (the Wald family)."""

    mean: float | None = None
    shape: float | None = None


class Beta(Family, name="beta"):
    """Numbers strictly between 0 and 1."""

    a: float | None = None
    b: float | None = None


class VonMises(Family, name="von_mises"):
    """Angles in radians."""

    mean: float | None = None
    kappa: float | None = None
