"""Normalised maximum likelihood: the code with the least worst-case regret at a known horizon."""

import reprlib
from typing import Any

from flatleader import _native
from flatleader._model import model
from flatleader._predictor import Predictor
from flatleader.families import FamilyLike

Means = tuple[float, float]


def _code(family: FamilyLike, means: Means | None) -> _native.Nml:
    """The native code of `family`, or a `ValueError` that says why it has none."""
    if means is not None:
        try:
            low, high = means
        except (TypeError, ValueError):
            raise TypeError(f"means must be a pair (low, high), not {means!r}") from None
        means = (low, high)
    return _native.Nml(model(family).native, means)


def nml(
    x: Any, family: FamilyLike, means: Means | None = None, *, threads: int | None = None
) -> float:
    """The NML (Shtarkov) codelength of `x` in nats, with its number of outcomes as the horizon.

    It is the loss of the family's best member plus the `complexity`. Missing values are skipped.

    Args:
        x: The outcomes.
        family: Bernoulli, Binomial, Categorical or Multinomial; with `means`, also Poisson,
            Geometric, NegativeBinomial(r), Exponential, Gamma(shape=…) or Normal(sd=…).
        means: (low, high). Only members whose mean is in this range count, as the best one too.
        threads: The most threads to use; every core by default.
    """
    shtarkov = _code(family, means)
    predictor = Predictor(family, threads=threads)
    predictor.learn(x)
    return shtarkov.codelength(predictor._native)


def complexity(family: FamilyLike, n: int, means: Means | None = None) -> float:
    """The least worst-case regret that any code has on `n` outcomes, in nats.

    This is the logarithm of the NML normaliser. `family` and `means` are as for `nml`.
    """
    if not hasattr(n, "__index__"):
        raise TypeError(f"n must be one whole number of outcomes, not {reprlib.repr(n)}")
    if not 0 <= n <= 2**53:
        raise ValueError(f"n must be from 0 to 2^53, not {n}")
    return _code(family, means).complexity(n)
