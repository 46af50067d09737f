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

    def draw(self, rows, columns=2, seed=0, level=0.4):
        """Outcomes, and the keywords that go with them. `level` is the intercept."""
        random = np.random.default_rng(seed)
        return self._given(random.normal(size=(rows, columns or 0)), columns, level, random)

    def draw_series(self, series, rows, columns, layout, level, seed=0):
        """Series end to end, with covariates in one of the `LAYOUTS` and this intercept."""
        random = np.random.default_rng(seed)
        x = random.normal(size=(series, rows, columns))
        if layout == "heavy":
            x = random.standard_t(2, x.shape).clip(-9, 9)
        elif layout == "rare":
            x[..., 1:] = random.random(x[..., 1:].shape) < 0.01
        elif layout == "late":
            x[..., 0], x[:, : rows // 2, 1:] = np.linspace(-2, 2, rows), 0
        return self._given(x.reshape(-1, columns), columns, level, random)

    def _given(self, x, columns, level, random):
        rows = len(x)
        size = random.integers(1, 40, rows) if self.size == "trials" else random.gamma(2, 1, rows)
        eta = level + x @ np.resize([0.6, -0.3, 0.0], columns or 0)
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
# Normal covariates; Student's; indicators that are seldom 1; a trend, and columns that start late.
LAYOUTS = ["normal", "heavy", "rare", "late"]
# A family, its dispersion and its intercept, where one pass is least sure of the best fit.
EXTREMES = [
    ("gamma", 0.03, 0),
    ("gamma", 0.1, 0),
    ("gamma", 1e4, 0),
    ("gamma", 1e8, 0),
    ("negative_binomial", 0.03, 1),
    ("negative_binomial", 0.3, 6),
    ("negative_binomial", 1e3, 9),
    ("beta_binomial", 0.3, -1),
    ("beta_binomial", 300, -4),
    ("poisson", None, -4),
    ("poisson", None, 14),
    ("bernoulli", None, -4),
]


def rows_of(inputs, rows):
    return {name: values[rows] for name, values in inputs.items()}
