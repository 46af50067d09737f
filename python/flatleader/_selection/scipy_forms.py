"""Fitted distributions in SciPy's terms."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from flatleader import _native
from flatleader._forecast import Forecast

# Each takes the parameters in their order, and then any shift.
_FORMS: dict[str, Callable[..., Any]] = {
    "bernoulli": stats.bernoulli,
    "poisson": stats.poisson,
    "geometric": lambda mean, shift=0: stats.geom(1 / (1 + mean), shift - 1),
    "negative_binomial": lambda mean, r, shift=0: stats.nbinom(r, r / (r + mean), shift),
    "binomial": lambda trials, p, shift=0: stats.binom(int(trials), p, shift),
    "beta_binomial": lambda trials, *rest: stats.betabinom(int(trials), *rest),
    "exponential": lambda mean, shift=0: stats.expon(shift, mean),
    "normal": stats.norm,
    "lognormal": lambda mu, sigma: stats.lognorm(sigma, 0, math.exp(mu)),
    "gamma": lambda shape, scale, shift=0: stats.gamma(shape, shift, scale),
    "inverse_gaussian": lambda mean, shape: stats.invgauss(mean / shape, 0, shape),
    "beta": stats.beta,
    "percent_beta": lambda a, b: stats.beta(a, b, 0, 100),
    "scaled_beta": lambda a, b, low, high: stats.beta(a, b, low, high - low),
    "uniform": lambda low, high: stats.uniform(low, high - low),
    "weibull": lambda shape, scale: stats.weibull_min(shape, 0, scale),
    "logistic": stats.logistic,
    "log_logistic": lambda shape, scale: stats.fisk(shape, 0, scale),
    "laplace": stats.laplace,
    "student_t": stats.t,
    "gumbel": stats.gumbel_r,
    "gev": lambda shape, loc, scale: stats.genextreme(-shape, loc, scale),
    "pareto": lambda shape, scale: stats.pareto(shape, 0, scale),
    "generalized_pareto": stats.genpareto,
    "skew_normal": stats.skewnorm,
}


def frozen(own: Forecast, native: _native.Distribution) -> Any:
    """SciPy's own distribution if it has one, and otherwise one that calls `own`."""
    name = native.name
    if name.startswith("shifted("):
        name = name.removeprefix("shifted(").removesuffix(")")
    if name in _FORMS and native.unit in (None, 1):
        return _FORMS[name](*(value for _, value in native.parameters))
    low, high = own.ppf([0, 1])
    if native.unit not in (None, 1):
        # SciPy's counts have a step of 1, but its lists may hold any numbers.
        ends = np.round(own.ppf([1e-15, 1 - 1e-15]) / native.unit)
        values = np.arange(ends[0], ends[1] + 1) * native.unit
        return listed(values, own.pmf(values))
    methods = {
        "_pmf" if native.unit else "_pdf": lambda _, x: own.pdf(x),
        "_cdf": lambda _, x: own.cdf(x),
        "_sf": lambda _, x: own.sf(x),
        "_ppf": lambda _, q: own.ppf(q),
        "_stats": lambda _: (own.mean(), None, None, None),
    }
    if not native.unit:
        methods["_munp"] = _moment(own)
        # SciPy gives the least value of a density no probability, so an atom must lie above it.
        low = np.nextafter(low, -np.inf) if native.atoms else low
    kind = type("Fitted", (stats.rv_discrete if native.unit else stats.rv_continuous,), methods)
    return kind(a=low, b=high, name=native.name)()


def _moment(own: Forecast) -> Callable[..., float]:
    """A moment as the integral of a power of the quantiles, which counts any atom."""
    from scipy.integrate import quad

    return lambda _, order: float(quad(lambda q: own.ppf(q) ** order, 0, 1, limit=200)[0])


def listed(values: Any, shares: Any) -> Any:
    """The distribution with these probabilities."""
    return stats.rv_discrete(values=(values, shares / shares.sum()))()
