"""The streaming predictor."""

import dataclasses
import json
import threading
from collections.abc import Callable, Sequence
from typing import Any, Self, Unpack

from flatleader import _native, _tails
from flatleader._checkpoint import Checkpoint
from flatleader._design import PLAIN, Inputs
from flatleader._forecast import Forecast, Given
from flatleader._forecasts import Forecasts
from flatleader._horizon import QUANTILES, Request
from flatleader._input import Column, one_row, read_inputs, single
from flatleader._input.keys import Grouping, as_column, group, lasting
from flatleader._input.keys.spellings import Shared, with_metadata
from flatleader._learner import Arrays, How, Learner
from flatleader._model import Model, Options, model, probability, thread_count
from flatleader._score import Score
from flatleader._summary import Continuation, Summary
from flatleader._table import Table
from flatleader.families import FamilyLike

_HAS_KEYS = "this predictor has a series for each key"
_HAS_NO_KEYS = "this predictor has learnt one series without keys"
_FIRST_ROWS = threading.RLock()


class Predictor(_native.Stepper, Learner, Checkpoint):
    """Forecasts, scores and learns a series in constant memory, a value or a chunk at a time.

    If its first update has `by`, it keeps one series for each key, and every update needs `by`.
    The first update also decides whether it takes `exposure`, `trials` or `covariates`.
    A call that raises leaves the predictor as it was.

    Args:
        family: A family, or its name.
        threads: The most threads to use; every core by default. It changes no bit of a result.
        **options: `strategy`, `start`, `warmup` and `half_life`.
    """

    __module__ = "flatleader"
    __slots__ = ("_is_keyed", "_keyed", "_model", "_native", "_shared", "_threads")
    __iter__ = None  # Otherwise Python would iterate by trying the keys 0, 1, …

    def __init__(
        self, family: FamilyLike, *, threads: int | None = None, **options: Unpack[Options]
    ) -> None:
        self._hold(model(family, **options), thread_count(threads), None)

    def _hold(
        self, model: Model, threads: int, state: _native.Predictor | _native.Keyed | None
    ) -> Self:
        # Both exist from the start, so that threads need not race to make one.
        self._model, self._threads = model, threads
        self._aim(None)
        self._shared: Shared | None = None
        self._is_keyed = isinstance(state, _native.Keyed)
        self._keyed = state if isinstance(state, _native.Keyed) else _native.Keyed(model.native)
        self._native = (
            state if isinstance(state, _native.Predictor) else _native.Predictor(model.native)
        )
        return self

    def _like(self, state: _native.Predictor | _native.Keyed) -> Self:
        twin = self.__new__(type(self))._hold(self._model, self._threads, state)
        twin._shared = self._shared if isinstance(state, _native.Keyed) == self._is_keyed else None
        return twin

    def _saved_as(self, text: str) -> Self:
        """Keep what the command line has recorded in the state that this was read from."""
        self._shared = Shared.of(text)
        return self

    def _spelt(self, key: Any) -> Any:
        return self._shared.key(key) if self._shared else key

    def _regrouped(self, groups: Grouping) -> Grouping:
        return self._shared.groups(groups) if self._shared else groups

    def _state(self) -> _native.Predictor | _native.Keyed:
        return self._keyed if self._is_keyed else self._native

    def _single(self, advice: str = "pass by") -> _native.Predictor:
        if self._is_keyed:
            raise ValueError(f"{_HAS_KEYS}: {advice}")
        return self._native

    def _by_key(self) -> _native.Keyed:
        if not self._is_keyed and self._native.rows:
            raise ValueError(f"{_HAS_NO_KEYS}, so it takes none")
        return self._keyed

    @property
    def is_keyed(self) -> bool:
        """Whether it holds a series for each key, which its first update decides."""
        return self._is_keyed

    @property
    def spec(self) -> dict[str, Any]:
        """The family and its options as data: the `model` of saved state."""
        return dict(json.loads(self._model.native.spec))

    @property
    def score(self) -> Any:
        """The totals so far: a `Score`, or with keys a `Table` of one row for each."""
        if self._is_keyed:
            keys, totals = self._keyed.scores(self._threads)
            return Table({"key": as_column(keys), **self._model.design.name_columns(totals)})
        return Score.of(self._model, self._native)

    def _update(self, x: Any, by: Any, inputs: dict[str, Any]) -> Any:
        """What the native `update` cannot do itself. After one plain number, it can do the next."""
        model = self._model
        number = x if type(x) is float and model.codes is None else single(x, model)
        if number is None:
            return self._per_row(x, "losses", by, inputs)
        if inputs or model.design is not PLAIN:
            if by is None and not self._is_keyed and (row := one_row(inputs, model.design)):
                return self._native.step_given(number, *row)
            return self._per_row(x, "losses", by, inputs)
        if by is None and not self._is_keyed:
            loss = self._native.step(number)
        elif self._is_keyed and isinstance(by, str | int):
            loss = self._keyed.step(self._spelt(by), number)
        else:
            return self._per_row(x, "losses", by, inputs)
        if model.codes is None and not self._shared:
            self._aim(self._state())
        return loss

    def _is_fresh(self) -> bool:
        return not (len(self._keyed) if self._is_keyed else self._native.rows)

    def _under(self, chosen: Model) -> Self:
        """A copy under the model that the first rows call for, or rows with a new label."""
        state = None
        if not self._is_fresh():
            own = self._state()
            state = (
                own.copy()
                if chosen.design == self._model.design
                else own.with_levels(chosen.native)
            )
        twin = self.__new__(type(self))._hold(chosen, self._threads, state)
        twin._shared = self._shared
        return twin

    def _begin(self, chosen: Model, learn: Callable[[Self], None]) -> None:
        """Take the model that some rows call for, but only if `learn` succeeds."""
        with _FIRST_ROWS:
            twin = self._under(chosen)
            learn(twin)
            self._hold(chosen, self._threads, twin._state())._shared = twin._shared

    def _pass(self, outcomes: Column, arrays: Arrays, groups: Grouping | None, how: How) -> None:
        learns = how is None or how[1]
        if chosen := outcomes.model:
            outcomes.model = None
            if not learns:
                return self._under(chosen)._pass(outcomes, arrays, groups, how)
            return self._begin(chosen, lambda own: own._pass(outcomes, arrays, groups, how))
        if groups is None:
            return self._single().feed(outcomes.native, self._threads, arrays, how)
        keys = self._regrouped(groups).with_keys()
        self._by_key().feed(outcomes.native, self._threads, arrays, keys, how)
        self._is_keyed |= learns

    def predictive(self, **inputs: Unpack[Inputs]) -> Forecast:
        """The distribution of the next outcome. During the warm-up this raises `ValueError`.

        If its rows have `exposure`, `trials` or `covariates`, pass those of the next one.
        Its `time` is by default the usual step after the last.
        """
        return Forecast(*self._next("use predictor[key].predictive()", inputs))

    def _next(self, advice: str, inputs: Inputs) -> tuple[Model, _native.Predictor, Given]:
        """The model and the state for a next row with these inputs, and their numbers."""
        state = self._single(advice)
        if not inputs and self._model.design is PLAIN:
            return self._model, state, []
        known = None if self._is_fresh() else self._model.design
        if known and inputs.get("time") is None:
            known = dataclasses.replace(known, time=None)
        design, values = read_inputs(inputs, 1, None, known)
        timing = self._model.design.time if known else design.time
        chosen = self._model.given(dataclasses.replace(design, time=timing))
        given = [
            (name, _native.read_floats(own, 0, own.size).tolist()) for name, own in values.items()
        ]
        return chosen, state if chosen is self._model else self._under(chosen)._native, given

    def bounds(
        self, alpha: float, side: _tails.Side = "both", **inputs: Unpack[Inputs]
    ) -> tuple[float, float]:
        """The range of next outcomes to which `watch` would give a tail of at least `alpha`.

        A side that is not watched has the end of the support. Both are NaN in the warm-up.
        `inputs` are those of the next row, as for `predictive`.
        """
        wanted = _tails.needed(side, self._model)
        share = probability("alpha", alpha) / len(wanted)
        lower, upper = (share * (name in wanted) for name in ("lower_tails", "upper_tails"))
        _, state, given = self._next("use predictor[key].bounds(alpha)", inputs)
        return state.bounds(lower, upper, given)

    def forecast(
        self,
        horizon: int = 12,
        quantiles: Sequence[float] = QUANTILES,
        *,
        cumulative: bool = False,
        future: Inputs | None = None,
    ) -> Forecasts:
        """The mean and the quantiles of the next rows, for each key. See `flatleader.forecast`."""
        request = Request(self._model, horizon, quantiles, cumulative, future)
        if not self._is_keyed:
            return request.table(self._native.forecast(request.native))
        keys, columns = self._keyed.forecast(request.native, self._threads)
        return request.table(columns, Table({"key": as_column(keys)}))

    def __getitem__(self, key: Any) -> Self:
        """A copy of the series of one key, as a predictor without keys."""
        found = self._by_key().get(self._spelt(key))
        if found is None:
            raise KeyError(key)
        return self._like(found)

    def __contains__(self, key: Any) -> bool:
        return self._keyed.get(self._spelt(key)) is not None

    def subset(self, keys: Any) -> Self:
        """A copy that holds only these keys."""
        return self._like(self._by_key().subset(lasting(self._regrouped(group(keys)))))

    @staticmethod
    def after(summary: Summary, *, threads: int | None = None) -> Continuation:
        """A predictor for the rows that follow those of `summary`. See `Summary`."""
        if not isinstance(summary, Summary):
            raise TypeError(f"expected a Summary, not a {type(summary).__name__}")
        return Continuation(summary._native.continuation(), threads)

    def append(self, later: Continuation) -> None:
        """Add the findings of `later`, which began at the summary of the rows seen here."""
        if not isinstance(later, Continuation):
            raise TypeError(
                "only a predictor made by Predictor.after can be appended: one that started "
                "afresh has scored its rows differently"
            )
        if later._model.design != self._model.design and self._is_fresh():
            return self._begin(
                self._model.given(later._model.design), lambda own: own.append(later)
            )
        if not later._native.is_keyed:
            return self._single("the later part has no keys").append(later._native)
        self._by_key().append(later._native)
        self._is_keyed = True

    def to_json(self) -> str:
        text = self._state().to_json()
        return with_metadata(text, self._shared.metadata) if self._shared else text

    @classmethod
    def from_json(cls, text: str, *, threads: int | None = None) -> Self:
        native, state = _native.load_predictor(text)
        loaded = cls.__new__(cls)._hold(Model.of(native), thread_count(threads), state)
        return loaded._saved_as(text)

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), (None, {"_threads": self._threads})

    def __copy__(self) -> Self:
        return self._like(self._state().copy())

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        size = f"keys={len(self._keyed)}" if self._is_keyed else f"n={self.score.n}"
        return f"Predictor({self.family!r}, {size})"
