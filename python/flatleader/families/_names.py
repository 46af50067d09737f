"""The family that a name, or a description in saved state, stands for."""

import dataclasses
import reprlib
from typing import Any

from flatleader import _native
from flatleader.families._base import BY_NAME, Family, FamilyLike

# Names from SciPy and elsewhere, whose closest spelling here is another family or none.
_ELSEWHERE = {
    "gauss": "normal",
    "gaussian": "normal",
    "nbinom": "negative_binomial",
    "negbin": "negative_binomial",
    "invgauss": "inverse_gaussian",
    "wald": "inverse_gaussian",
    "genextreme": "gev",
    "genpareto": "generalized_pareto",
    "fisk": "log_logistic",
}


def class_named(name: str) -> type[Family]:
    """The class with this name, or with this `Family.name`, in any letter case."""
    name = name.lower()
    for kind in BY_NAME.values():
        if name in (kind.name, kind.__name__.lower()):
            return kind
    import difflib

    known = dict.fromkeys([*BY_NAME, *_native.form_names()])
    close = (
        [_ELSEWHERE[name]] if name in _ELSEWHERE else difflib.get_close_matches(name, known, n=1)
    )
    advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    if "(" in name and (bare := name.partition("(")[0].strip()) in BY_NAME:
        advice = f"to give arguments, call the class, as {BY_NAME[bare].__name__}(...)"
    raise ValueError(f"there is no family named {name!r}; {advice}")


def is_refitted(name: str) -> bool:
    """Whether this name stands for a `Refitted` family, as "weibull" and "hurdle(gamma)" do."""
    own = _native.form_name(name)
    return own is not None and (own not in BY_NAME or own in ("laplace", "pareto", "weibull"))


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
        return BY_NAME["refitted"]._from_arguments({"form": family})
    kind = class_named(family)
    needed = [f.name for f in dataclasses.fields(kind) if f.default is dataclasses.MISSING]
    if needed:
        raise ValueError(f"{family!r} needs arguments: use {kind.__name__}({', '.join(needed)})")
    return kind()


def from_spec(spec: dict[str, Any]) -> Family:
    """The inverse of `Family.spec`, for a description that the crate has accepted."""
    if spec["family"] not in BY_NAME:
        raise ValueError(f"the saved state is of {spec['family']}, which has a class of its own")
    arguments = {
        name: value for name, value in spec.get("arguments", {}).items() if name != "inputs"
    }
    return BY_NAME[spec["family"]]._from_arguments(arguments)
