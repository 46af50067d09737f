"""Why families were excluded."""

from collections.abc import Mapping
from typing import Self


class Blame(str):
    """A reason that names an outcome, with its parts as `InvalidValue` has them."""

    row: int
    value: str
    reason: str
    is_outside: bool

    @classmethod
    def of(cls, row: int, value: str, reason: str, is_outside: bool = False) -> Self:
        blame = cls(f"row {row}: {value} {reason}")
        blame.row, blame.value, blame.reason, blame.is_outside = row, value, reason, is_outside
        return blame


def grouped(excluded: Mapping[str, str]) -> list[tuple[str, str]]:
    """The families and their reasons, with those that share one on a line together."""
    groups: dict[str, list[str]] = {}
    for name, reason in excluded.items():
        if isinstance(reason, Blame) and reason.is_outside:
            reason = Blame.of(reason.row, reason.value, "is outside their support")
        groups.setdefault(reason, []).append(name)
    return [
        (", ".join(names), shared if names[1:] else excluded[names[0]])
        for shared, names in groups.items()
    ]


def blames_zero(reason: str) -> bool:
    """Whether a zero lay outside the family's support."""
    return isinstance(reason, Blame) and reason.is_outside and reason.value == "0"


def from_one(reason: str | None) -> str | None:
    """The reason with its row counted from 1, as in a file, and not from 0."""
    if isinstance(reason, Blame):
        return f"row {reason.row + 1:,}: {reason.value} {reason.reason}"
    return reason
