"""Why families were excluded. The crate gives each reason as a sentence, which only this reads."""

import re
from collections.abc import Mapping

_ROW = re.compile(r"^row (\d+)")
_OUTSIDE = re.compile(r"(row \d+: (.*?) is outside) the support of .*")


def grouped(excluded: Mapping[str, str]) -> list[tuple[str, str]]:
    """The families and their reasons, with those that share one on a line together."""
    groups: dict[str, list[str]] = {}
    for name, reason in excluded.items():
        groups.setdefault(_OUTSIDE.sub(r"\1 their support", reason), []).append(name)
    return [
        (", ".join(names), shared if names[1:] else excluded[names[0]])
        for shared, names in groups.items()
    ]


def blames_zero(reason: str) -> bool:
    """Whether a zero lay outside the family's support."""
    outside = _OUTSIDE.match(reason)
    return outside is not None and outside[2] == "0"


def from_one(reason: str | None) -> str | None:
    """The reason with its row counted from 1, as in a file, and not from 0."""
    return reason and _ROW.sub(lambda row: f"row {int(row[1]) + 1:,}", reason)
