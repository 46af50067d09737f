"""What every kind of predictor does with outcomes."""

import abc
from collections.abc import Collection, Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from flatleader import _native, _tails
from flatleader._design import PLAIN, Inputs
from flatleader._input import Column, column, read_inputs
from flatleader._input.keys import Grouping, group
from flatleader._input.named import outcomes_of
from flatleader._model import Model, thread_count
from flatleader.families import Family

Arrays = list[tuple[str, NDArray[np.float64]]] | None
How = tuple[bool, bool] | None
"""`robust` and `learn`, if they are not the defaults."""


class Learner(abc.ABC):
    """Turns the caller's outcomes and keys into one native pass."""

    __slots__ = ()  # A predictor has a native base, so each subclass holds the two below.

    _model: Model
    _threads: int

    @property
    def family(self) -> Family:
        """The family that it learns."""
        return self._model.family

    def update(self, x: Any, by: Any = None, **inputs: Unpack[Inputs]) -> Any:
        """Learn one outcome or a chunk, and return the loss or the losses (NaN in the warm-up).

        `by` holds the key of each outcome. Each key has a series of its own, from call to call.
        `exposure`, `trials` and `covariates` hold a value for each: see `score`.
        """
        return self._per_row(x, "losses", by, inputs)

    def learn(self, x: Any, by: Any = None, **inputs: Unpack[Inputs]) -> None:
        """As `update`, but only the totals are kept, which is faster."""
        outcomes, groups = self._read(x, by, inputs)
        self._feed(outcomes, (), groups)

    def watch(
        self,
        x: Any,
        by: Any = None,
        side: _tails.Side = "both",
        *,
        robust: bool = True,
        learn: bool = True,
        **inputs: Unpack[Inputs],
    ) -> tuple[Any, Any]:
        """Learn as `update` does, and return the losses and the log tail probabilities.

        See `tails` for `side` and `robust`. Only `watch` sets wild outcomes aside: `update` and
        `learn` take each as it is. With `learn=False` nothing changes, and each outcome is scored
        as if it were the next.
        """
        wanted = _tails.needed(side, self._model)
        outcomes, groups = self._read(x, by, inputs)
        results = self._feed(outcomes, ["losses", *wanted], groups, (robust, learn))
        return outcomes.wrap(results["losses"]), outcomes.wrap(_tails.combine(results, side))

    def _is_fresh(self) -> bool:
        """Whether the next rows may still decide which inputs it takes."""
        return False

    def _read(
        self, x: Any, by: Any, inputs: Mapping[str, Any] | None = None
    ) -> tuple[Column, Grouping | None]:
        if (inputs or by is not None) and hasattr(type(x), "columns"):
            inputs = {**(inputs or {}), "by": by}
            x, by = outcomes_of(x, inputs, self._model.width), inputs.pop("by")
        outcomes = column(x, self._model)
        if inputs or self._model.design is not PLAIN:
            known = None if self._is_fresh() else self._model.design
            design, values = read_inputs(inputs or {}, outcomes.rows, x, known)
            outcomes.inputs = values or None
            outcomes.model = None if design == self._model.design else self._model.given(design)
        return outcomes, None if by is None else group(by, outcomes.rows, self._threads, x=x)

    def _per_row(
        self,
        x: Any,
        output: str,
        by: Any = None,
        inputs: Mapping[str, Any] | None = None,
        how: How = None,
    ) -> Any:
        outcomes, groups = self._read(x, by, inputs)
        return outcomes.wrap(self._feed(outcomes, [output], groups, how)[output])

    def _feed(
        self,
        outcomes: Column,
        wanted: Collection[str] = (),
        groups: Grouping | None = None,
        how: How = None,
    ) -> dict[str, NDArray[np.float64]]:
        """Learn the outcomes in one pass, and return the per-row results that are wanted."""
        results: dict[str, NDArray[np.float64]] = {
            output: np.empty(outcomes.rows) for output in wanted
        }
        self._pass(outcomes, list(results.items()) or None, groups, how)
        return results

    @abc.abstractmethod
    def _pass(self, outcomes: Column, arrays: Arrays, groups: Grouping | None, how: How) -> None:
        """Make the native call."""


class Once(Learner):
    """Starts afresh at every pass. With no state to keep, it never has to read the keys.

    A pass that says `how` to learn finds tails alone.
    """

    __slots__ = ("_model", "_threads")

    def __init__(self, model: Model, threads: int | None) -> None:
        self._model, self._threads = model, thread_count(threads)

    def _is_fresh(self) -> bool:
        return True

    def _pass(self, outcomes: Column, arrays: Arrays, groups: Grouping | None, how: How) -> None:
        native = (outcomes.model or self._model).native
        if how:
            native = native.tails_only(robust=how[0])
        grouped = None if groups is None else groups.native
        _native.feed(native, outcomes.native, grouped, self._threads, arrays)
