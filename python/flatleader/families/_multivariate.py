"""Families of symbols and of vectors, whose statistic has many coordinates."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from flatleader.families._base import Family, Label, frozen


class Categorical(Family, name="categorical"):
    """Symbols with no order: a count K for the codes 0 to K − 1, or a list of labels.

    With labels, the fitted `p` is a dict by label, and a given one may be.
    """

    categories: int | Iterable[Label]
    p: ArrayLike | Mapping[Label, float] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.categories, str | bytes | set | frozenset):
            raise TypeError("Categorical takes a count, or a list of labels in a fixed order")
        if isinstance(self.categories, Iterable):
            labels = tuple(x.item() if isinstance(x, np.generic) else x for x in self.categories)
            object.__setattr__(self, "categories", labels)
        if (p := self.p) is not None:
            if isinstance(p, Mapping):
                if p.keys() != set(self.labels or ()):
                    raise ValueError("p must have a probability for each label, and no other")
                p = [p[label] for label in self.labels or ()]
            object.__setattr__(self, "p", frozen("p", p, 1))
        super().__post_init__()
        if self.labels and len(set(self.labels)) < len(self.labels):
            raise ValueError("labels that compare equal, such as 1 and True, cannot both be used")

    @property
    def labels(self) -> tuple[Label, ...] | None:
        return self.categories if isinstance(self.categories, tuple) else None

    def name_params(self, params: dict[str, Any]) -> dict[str, Any]:
        if self.labels and params:
            return {"p": dict(zip(self.labels, params["p"], strict=True))}
        return params

    def __hash__(self) -> int:
        return hash(self.categories)

    def __eq__(self, other: object) -> bool:
        # (0, 1) == (False, True), but results must come back under the caller's own labels.
        return (
            isinstance(other, Categorical)
            and (self.categories, self.p) == (other.categories, other.p)
            and list(map(type, self.labels or ())) == list(map(type, other.labels or ()))
        )


class Multinomial(Family, name="multinomial"):
    """Rows of `dim` counts that add up to `trials`."""

    trials: int
    dim: int
    p: ArrayLike | None = None


class Dirichlet(Family, name="dirichlet"):
    """Rows of `dim` positive proportions that add up to 1, within 1e-6."""

    dim: int
    alpha: ArrayLike | None = None


class MultivariateNormal(Family, name="multivariate_normal"):
    """Rows of `dim` jointly normal numbers. Give `cov` if the covariance matrix is known."""

    dim: int
    cov: ArrayLike | None = None
    mean: ArrayLike | None = None

    def __post_init__(self) -> None:
        if self.cov is not None:
            object.__setattr__(self, "cov", frozen("cov", self.cov, 2))
        super().__post_init__()


class FiniteFamily(Family, name="finite"):
    """Your own family on the outcomes 0 to m − 1: P(x) ∝ carrier[x] · exp(θ · features[x]).

    Attributes:
        features: A row of k statistics for each outcome, or a flat list where k is 1.
        carrier: A weight for each outcome, 1 by default. Zero takes it out of the support.
    """

    features: ArrayLike
    carrier: ArrayLike | None = None

    def __post_init__(self) -> None:
        table = np.asarray(self.features)
        rows = table[:, np.newaxis] if table.ndim == 1 else table
        object.__setattr__(self, "features", frozen("features", rows, 2))
        super().__post_init__()
