"""Families as they are typed: `poisson`, `binomial(trials=12)`. The text is parsed, never run."""

import ast
import inspect
from typing import Any

from flatleader._model import model
from flatleader._selection.candidates import TALLIED
from flatleader.cli.errors import Refusal, quote
from flatleader.families import Family, FamilyLike, Refitted, class_named, is_refitted

_ADVICE = "write a name, with any arguments as plain values: 'binomial(trials=12)'"


def parse_families(text: str) -> list[FamilyLike]:
    """The families in a list separated by commas."""
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise Refusal(f"{quote(text)} is not a family: {_ADVICE}") from None
    return [_family(node) for node in (tree.elts if isinstance(tree, ast.Tuple) else [tree])]


def parse_family(text: str) -> Family:
    """The one family that `text` names."""
    families = parse_families(text)
    if len(families) != 1:
        raise Refusal(f"expected one family, not {quote(text)}")
    [family] = families
    return _built(family, [], {}) if isinstance(family, str) else family


def _family(node: ast.expr) -> FamilyLike:
    match node:
        case ast.Name() | ast.Call() if is_refitted(name := ast.unparse(node)):
            return Refitted(name)
        case ast.Name(name):
            # `select` fits the arguments of these itself.
            return name.lower() if name.lower() in TALLIED else _built(name, [], {})
        case ast.Call(ast.Name(name), positional, keywords):
            named = {str(keyword.arg): _argument(keyword.value) for keyword in keywords}
            return _built(name, [_argument(value) for value in positional], named)
    raise Refusal(f"{quote(ast.unparse(node))} is not a family: {_ADVICE}")


def _built(name: str, positional: list[Any], named: dict[str, Any]) -> Family:
    kind = class_named(name)
    try:
        return kind(*positional, **named)
    except TypeError:
        wanted = ", ".join(f"{argument}=..." for argument in inspect.signature(kind).parameters)
        raise Refusal(f"write {kind.name} as '{kind.name}({wanted})'") from None


def _argument(node: ast.expr) -> Any:
    if isinstance(node, ast.List) and all(isinstance(e, ast.Name | ast.Call) for e in node.elts):
        return [_family(element) for element in node.elts]  # a mixture's components
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise Refusal(f"{quote(ast.unparse(node))} is not a plain value") from None


def check_width(family: FamilyLike, columns: list[str] | None) -> None:
    """Refuse any other number of columns than an outcome of `family` has coordinates."""
    width = 1 if family in TALLIED else model(family).width
    if width != len(columns or [""]):
        times = "once" if width == 1 else f"{width} times, once for each coordinate"
        raise Refusal(f"{getattr(family, 'label', family)} needs --column {times}")


def takes_text(family: FamilyLike) -> bool:
    """Whether the family's outcomes are words, as for `categorical(['yes', 'no'])`."""
    labels = family.labels if isinstance(family, Family) else None
    return any(isinstance(label, str) for label in labels or ())
