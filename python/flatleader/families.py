"""The families by name. Their mathematics, and the checks on their arguments, are in the crate."""

import dataclasses
import difflib
import json
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias, dataclass_transform, get_args

import numpy as np
from numpy.typing import ArrayLike

from flatleader import _native
from flatleader._seasons import SeasonLike, read_seasons

Label: TypeAlias = str | int | float | bool

_MOST_NUMBERS = 1_000_000  # No family takes more, and a larger array is not worth converting.
_BY_NAME: dict[str, type["Family"]] = {}


def to_json(spec: dict[str, Any]) -> str:
    """The text of a model's description, in which NumPy values count as plain ones."""

    def plain(value: object) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise TypeError(f"expected a number, not {value!r}")

    try:
        return json.dumps(spec, default=plain, allow_nan=False)
    except ValueError:
        raise ValueError(f"the arguments and options of {spec['family']} must be finite") from None


def _brief(argument: object) -> str:
    """An argument as text, with a long list cut short."""
    return reprlib.repr(argument) if isinstance(argument, tuple) else str(argument)


def _frozen(name: str, values: ArrayLike, ndim: int) -> tuple[Any, ...]:
    """An array of numbers as nested tuples, so that a family stays a hashable value."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" and array.dtype != object:
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, but has shape {array.shape}")
    if array.size > _MOST_NUMBERS:
        raise ValueError(f"{name} is limited to {_MOST_NUMBERS} numbers, but has {array.size}")
    rows = array.astype(np.float64).tolist()
    return tuple(rows if ndim == 1 else map(tuple, rows))


def _check_single(family: "Family", field: "dataclasses.Field[Any]") -> None:
    """Refuse a column where an argument is one number."""
    value, kinds = getattr(family, field.name), set(get_args(field.type) or [field.type])
    is_column = isinstance(value, Iterable) and not isinstance(value, str)
    if kinds <= {int, float, type(None)} and is_column and getattr(value, "ndim", 1) != 0:
        raise ValueError(
            f"{field.name} of {family.name} must be one {'whole ' * (int in kinds)}number, "
            f"not a {type(value).__name__} of them"
            + "; leave it out to have it learnt" * (field.default is None and float in kinds)
            + "; leave it out, and pass trials= for a number per row"
            * (field.default is None and field.name == "trials")
        )


@dataclass_transform(frozen_default=True)
class Family:
    """A set of distributions, of which a predictor learns the best. Families are immutable values.

    With all of its parameters given, as in `Poisson(mean=2)`, it is one fixed distribution.

    Attributes:
        name: The name that stands for the family where it takes no argument.
    """

    name: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, name: str) -> None:
        cls.name = name
        _BY_NAME[name] = dataclass(frozen=True, repr=False)(cls)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            _check_single(self, field)
            value = getattr(self, field.name)
            if value is not None and field.type == ArrayLike | None and field.name != "cov":
                object.__setattr__(self, field.name, _frozen(field.name, value, 1))
        _native.Model(to_json(self.spec()))  # Refuses bad arguments now, not at first use.

    def _arguments(self) -> dict[str, Any]:
        values = ((field.name, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {name: value for name, value in values if value is not None}

    def spec(self) -> dict[str, Any]:
        """The family as data, as saved state holds it."""
        return {"family": self.name, "arguments": self._arguments()}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Any]) -> "Family":
        return cls(**arguments)

    @property
    def labels(self) -> tuple[Label, ...] | None:
        """The label of each code, or None where the outcomes are numbers."""
        return None

    def name_params(self, params: dict[str, Any]) -> dict[str, Any]:
        """Fitted parameters from the crate, which knows symbols by code, as users see them."""
        return params

    @property
    def label(self) -> str:
        """The name, with any arguments: ``"poisson"``, ``"gamma(shape=2)"``."""
        return self.name + (self._call() if self._arguments() else "")

    def _call(self) -> str:
        return (
            f"({', '.join(f'{name}={_brief(value)}' for name, value in self._arguments().items())})"
        )

    def __repr__(self) -> str:
        return type(self).__name__ + self._call()


FamilyLike: TypeAlias = Family | str


def class_named(name: str) -> type[Family]:
    """The class with this name, or with this `Family.name`, in any letter case."""
    name = name.lower()
    for kind in _BY_NAME.values():
        if name in (kind.name, kind.__name__.lower()):
            return kind
    # By spelling alone, "gaussian" is closest to the inverse Gaussian.
    is_normal = name.startswith("gauss")
    known = dict.fromkeys([*_BY_NAME, *_native.form_names()])
    close = ["normal"] if is_normal else difflib.get_close_matches(name, known, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    raise ValueError(f"there is no family named {name!r}; {advice}")


def is_refitted(name: str) -> bool:
    """Whether this name stands for a `Refitted` family, as "weibull" and "hurdle(gamma)" do."""
    own = _native.form_name(name)
    return own is not None and (own not in _BY_NAME or own in ("laplace", "pareto", "weibull"))


def resolve(family: FamilyLike) -> Family:
    """The family that an object or a name stands for."""
    if isinstance(family, Family):
        return family
    if isinstance(family, type) and issubclass(family, Family):
        raise TypeError(f"expected a family, not its class: call it, as {family.__name__}(...)")
    if not isinstance(family, str):
        given = reprlib.repr(family)
        raise TypeError(f"expected a family, such as Poisson() or 'poisson', not {given}")
    if is_refitted(family):
        return Refitted(family)
    kind = class_named(family)
    needed = [f.name for f in dataclasses.fields(kind) if f.default is dataclasses.MISSING]
    if needed:
        raise ValueError(f"{family!r} needs arguments: use {kind.__name__}({', '.join(needed)})")
    return kind()


def from_spec(spec: dict[str, Any]) -> Family:
    """The inverse of `Family.spec`, for a description that the crate has accepted."""
    if spec["family"] not in _BY_NAME:
        raise ValueError(f"the saved state is of {spec['family']}, which has a class of its own")
    arguments = {
        name: value for name, value in spec.get("arguments", {}).items() if name != "inputs"
    }
    return _BY_NAME[spec["family"]]._from_arguments(arguments)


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
            object.__setattr__(self, "p", _frozen("p", p, 1))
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
            object.__setattr__(self, "cov", _frozen("cov", self.cov, 2))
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
        object.__setattr__(self, "features", _frozen("features", rows, 2))
        super().__post_init__()


class Auto(Family, name="auto"):
    """The adaptive model, for real series: level, trend, memory, seasons, spread and heavy tails.

    It gives a probability mass while every outcome has been whole, and nothing below zero while
    none has been negative. It has no best member in hindsight, and so no regret.

    Attributes:
        season: Periods in rows, or "day", "week" and "year", which need `time`. By default it has
            those three where `time` holds dates, and otherwise none.
    """

    season: SeasonLike = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "season", read_seasons(self.season))
        super().__post_init__()


class Refitted(Family, name="refitted"):
    """Any family that `select` can fit, with all its parameters learnt by refitting.

    Its name alone stands for it: "weibull", "student_t", "hurdle(gamma)", "shifted(poisson)".

    Attributes:
        form: That name.
        step: For counts, what one count is worth.
    """

    form: str
    step: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "form", _native.form_name(self.form))

    @property
    def label(self) -> str:
        return self.form if self.step is None else f"{self.form} in steps of {self.step:g}"

    def __repr__(self) -> str:
        return f"Refitted({self.form!r}{f', step={self.step}' * (self.step is not None)})"


class Mixture(Family, name="mixture"):
    """The average of several families' forecasts, each weighed by its evidence so far.

    A component drops out at the first outcome outside its support. Densities and probability
    masses cannot be mixed.
    """

    components: Iterable[FamilyLike]

    def __post_init__(self) -> None:
        if isinstance(self.components, str):
            raise TypeError("Mixture takes a list of families")
        components = tuple(map(resolve, self.components))
        object.__setattr__(self, "components", components)
        if any(component.labels for component in components):
            raise ValueError("a Mixture takes numbers, not labels: use Categorical(count) on codes")
        super().__post_init__()

    def spec(self) -> dict[str, Any]:
        components = [resolve(component).spec() for component in self.components]
        return {"family": self.name, "arguments": {"components": components}}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Any]) -> Family:
        return cls([from_spec(component) for component in arguments["components"]])

    def _call(self) -> str:
        return f"([{', '.join(resolve(component).label for component in self.components)}])"

    def __repr__(self) -> str:
        return f"Mixture({list(self.components)})"
