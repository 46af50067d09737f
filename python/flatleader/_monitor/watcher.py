"""The monitor of one column, with the names of its labels."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._monitor.columns import Values
from flatleader._monitor.incidents import SILENCE, Found

OUTPUTS = ("alert", "expected", "lower", "upper", "tail")
_SPARE_NAMES = 1024


@dataclass(slots=True)
class Watcher:
    """`has_labels` is None until a value has come that is not missing."""

    native: _native.Monitor
    has_labels: bool | None = None
    names: dict[int, str] = field(default_factory=dict)
    followed: int = 0

    def feed(
        self, name: Hashable, values: Values, inputs: dict[str, Any], grouped: Any, threads: int
    ) -> tuple[dict[str, NDArray[Any]], Found]:
        """Learn a batch, and return its per-row results and its incidents."""
        results = {output: np.empty(len(values.floats)) for output in OUTPUTS}
        if values.names is not None:
            inputs = {key: inputs[key] for key in ("time", "utc_offset") if key in inputs}
        rows = values.floats, inputs, None
        found = self.native.feed(rows, threads, list(results.items()), grouped)
        if self.has_labels is None and not np.isnan(values.floats).all():
            self.has_labels = values.names is not None
        self.names |= values.names or {}
        found = self.named(name, found)
        if len(self.names) > 2 * self.followed + _SPARE_NAMES:
            self._forget()
        return results, found

    def named(self, name: Hashable, found: Found) -> Found:
        """The crate's incidents with their column, and with labels in place of their codes."""
        if found:
            are_labels = np.array([kind.endswith("label") for kind in found["kind"]])
            pairs = zip(found["expected"], are_labels, strict=True)
            found["label"] = [self.names.get(int(code)) if named else None for code, named in pairs]
            found["expected"][are_labels] = found["seen"][are_labels] = np.nan
            found["column"] = [None if kind == SILENCE else name for kind in found["kind"]]
        return found

    def _forget(self) -> None:
        """Keep only the names of the labels that are still followed."""
        codes = sorted(set(map(int, self.native.labels())) & self.names.keys())
        self.names, self.followed = {code: self.names[code] for code in codes}, len(codes)

    def copy(self) -> Self:
        return type(self)(self.native.copy(), self.has_labels, dict(self.names), self.followed)

    def saved(self) -> dict[str, Any]:
        """Its state as data. The crate's part stays text, which is quicker and keeps every bit."""
        self._forget()
        labels = list(self.names.items())
        return {"has_labels": self.has_labels, "labels": labels, "state": self.native.to_json()}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        names = {int(code): str(name) for code, name in saved["labels"]}
        return cls(
            _native.Monitor.from_json(saved["state"]), saved["has_labels"], names, len(names)
        )


def native(settings: dict[str, Any], is_keyed: bool, first_row: int = 0) -> _native.Monitor:
    """A monitor that has seen nothing."""
    return _native.Monitor(json.dumps(settings), is_keyed, first_row)
