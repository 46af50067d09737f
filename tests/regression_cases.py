"""Every family that takes inputs, with SciPy's distribution at a given linear predictor."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from scipy.special import expit

import flatleader as fl


class Case(NamedTuple):
    family: Any
    law: Any
    """SciPy's distribution from η, the exposure or trials, and the dispersion."""
    size: str | None = None
    dispersion: str | None = None
    true: float | None = None

    def draw(self, rows, columns=2, seed=0):
        """Outcomes, and the keywords that go with them."""
        random = np.random.default_rng(seed)
        x = random.normal(size=(rows, columns or 0))
        size = random.integers(1, 40, rows) if self.size == "trials" else random.gamma(2, 1, rows)
        eta = 0.4 + x @ np.resize([0.6, -0.3, 0.0], columns or 0)
        y = self.law(eta, size, self.true).rvs(rows, random_state=random).astype(float)
        inputs = {} if columns is None else {"covariates": x}
        return y, inputs | ({self.size: size} if self.size else {})


def _negative_binomial(eta, size, r):
    return stats.nbinom(r, r / (r + size * np.exp(eta)))


def _beta_binomial(eta, size, concentration):
    return stats.betabinom(size, concentration * expit(eta), concentration * expit(-eta))


def _gamma(eta, _, shape):
    return stats.gamma(shape, scale=np.exp(eta) / shape)


CASES = {
    "normal": Case("normal", lambda eta, _, sd: stats.norm(eta, sd), None, "sd", 0.7),
    "normal(sd)": Case(fl.Normal(sd=0.7), lambda eta, *_: stats.norm(eta, 0.7)),
    "lognormal": Case(
        "lognormal", lambda eta, _, sd: stats.lognorm(sd, scale=np.exp(eta)), None, "sigma", 0.5
    ),
    "gamma": Case("gamma", _gamma, None, "shape", 3.0),
    "gamma(shape)": Case(fl.Gamma(3), lambda eta, *_: _gamma(eta, None, 3)),
    "bernoulli": Case("bernoulli", lambda eta, *_: stats.bernoulli(expit(eta))),
    "binomial": Case("binomial", lambda eta, size, _: stats.binom(size, expit(eta)), "trials"),
    "beta_binomial": Case("beta_binomial", _beta_binomial, "trials", "concentration", 6.0),
    "beta_binomial(concentration)": Case(
        fl.BetaBinomial(concentration=6), lambda eta, n, _: _beta_binomial(eta, n, 6), "trials"
    ),
    "poisson": Case("poisson", lambda eta, size, _: stats.poisson(size * np.exp(eta)), "exposure"),
    "negative_binomial": Case("negative_binomial", _negative_binomial, "exposure", "r", 2.5),
    "negative_binomial(r)": Case(
        fl.NegativeBinomial(2.5), lambda eta, n, _: _negative_binomial(eta, n, 2.5), "exposure"
    ),
}
# Each case with two covariates, and each that takes exposure or trials with none.
MODELS = [(name, 2) for name in CASES] + [(name, None) for name, one in CASES.items() if one.size]


def rows_of(inputs, rows):
    return {name: values[rows] for name, values in inputs.items()}
