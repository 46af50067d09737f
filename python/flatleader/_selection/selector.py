"""Select on a stream."""

import copy
import json
from collections.abc import Iterable
from typing import Any, Self, Unpack

from flatleader import _native
from flatleader._checkpoint import Checkpoint
from flatleader._design import Inputs
from flatleader._input.keys import as_column, lasting
from flatleader._model import Options, thread_count
from flatleader._selection import table
from flatleader._selection.batch import NOT_WITH_INPUTS, feed, resolved
from flatleader._selection.candidates import Criterion, described, fresh, with_season
from flatleader._selection.fits import Fits
from flatleader._selection.given.stream import Regressions
from flatleader._selection.result import Selection
from flatleader._table import Table
from flatleader.families import FamilyLike, Refitted, resolve


class SelectionSummary:
    """All that a selector needs to know of some consecutive rows. It never changes, and pickles.

    `Selector.summarise` makes one. Merge the summaries of the parts in order, score each part
    with `Selector.after` the summary before it, and `Selector.append` those in order.
    """

    __module__ = "flatleader"

    def __init__(self, native: _native.Selector) -> None:
        self._progress = native

    def merge(self, later: "SelectionSummary") -> "SelectionSummary":
        """The summary of these rows followed by those of `later`. It is also `self + later`."""
        if not isinstance(later, SelectionSummary):
            raise TypeError(f"expected a SelectionSummary, not a {type(later).__name__}")
        return SelectionSummary(self._progress.merge(later._progress))

    def subset(self, keys: Any) -> "SelectionSummary":
        """The summary of these keys alone, which is all that a part with these keys needs."""
        return SelectionSummary(self._progress.subset(lasting(keys)))

    def __add__(self, later: object) -> "SelectionSummary":
        return self.merge(later) if isinstance(later, SelectionSummary) else NotImplemented


class Selector(Checkpoint):
    """`select` for data that arrive in batches, in memory bounded by the number of keys.

    Any split into batches gives the same selection. A call that raises changes nothing. It copies,
    pickles and saves as a `Predictor` does. The arguments are those of `select`. The first update
    decides whether it takes `exposure`, `trials` or `covariates`.
    """

    __module__ = "flatleader"
    __slots__ = ("_given", "_native", "_threads")
    __reduce__ = object.__reduce__  # type: ignore[assignment]

    def __init__(
        self,
        families: Iterable[FamilyLike] | None = None,
        *,
        criterion: Criterion = "mdl",
        means: tuple[float, float] | None = None,
        p_values: bool = False,
        subsets: Any = None,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        families = with_season(families, options.pop("season", None))
        self._native = fresh(families, criterion, means, options, p_values=p_values)
        self._threads = thread_count(threads)
        self._given: Regressions | None = None if subsets is None else self._waiting(subsets)

    def _waiting(self, subsets: Any = None) -> Regressions:
        """The stream that takes its place when rows come with inputs."""
        spec, chosen = json.loads(self._native.spec), described(self._native.spec)
        if chosen.has_p_values or spec["arguments"].get("means"):
            raise ValueError(NOT_WITH_INPUTS)
        if self._native.to_json() != self._native.fresh().to_json():
            raise ValueError("the earlier rows had no inputs, so these take none")
        families = [
            resolve(name) if family in (None, Refitted("beta_binomial")) else family
            for name, family in ({} if chosen.is_automatic else chosen.families).items()
        ]
        rules = families, subsets, chosen.criterion, spec.get("options", {})
        return Regressions.waiting(*rules, self._threads or None)

    def _merging(self) -> _native.Selector:
        if self._given:
            raise ValueError("a selection with inputs has no summary, so its parts run in turn")
        return self._native

    @classmethod
    def _of(
        cls, native: _native.Selector, threads: int | None, given: Regressions | None = None
    ) -> Self:
        selector = cls.__new__(cls)
        selector.__setstate__((native, thread_count(threads), given))
        return selector

    def __getstate__(self) -> tuple[Any, ...]:
        return self._native.copy(), self._threads, copy.copy(self._given)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._native, self._threads, self._given, *_ = *state, None

    @property
    def spec(self) -> dict[str, Any]:
        """Its candidates and criterion as data: the `model` of saved state."""
        return self._given.spec if self._given else dict(json.loads(self._native.spec))

    def to_json(self) -> str:
        return (self._given or self._native).to_json()

    @classmethod
    def from_json(cls, text: str, *, threads: int | None = None) -> Self:
        try:
            return cls._of(_native.Selector.from_json(text), threads)
        except ValueError:
            if f'"{Regressions._KIND}"' not in text:
                raise
        given = Regressions.from_json(text, threads=threads)
        return cls._of(fresh(None, "mdl", None, {}), threads, given)

    def update(
        self,
        x: Any,
        by: Any = None,
        *,
        weights: Any = None,
        censored: Any = None,
        **inputs: Unpack[Inputs],
    ) -> None:
        """Score a batch. Give `by`, a key for each row, every time or never, and `inputs` too."""
        x, by, weights, censored, given = resolved(x, by, weights, censored, inputs)
        if not given and not self._given:
            feed(self._native, x, by, self._threads, weights, censored)
            return
        if weights is not None or censored is not None:
            raise ValueError(NOT_WITH_INPUTS)
        stream = self._given or self._waiting()
        stream.update(x, by, given)
        self._given = stream

    def result(self) -> Any:
        """What `select` gives for the rows so far."""
        if self._given:
            return self._given.result()
        native = self._native.copy()
        keys = native.keys()
        if keys is None:
            return Selection(*Fits(native, None, self._threads).fields())
        return table.of_keys(
            native, lambda rest: Table({"key": as_column(keys), **rest}), None, self._threads
        )

    def summarise(
        self, x: Any, by: Any = None, *, weights: Any = None, censored: Any = None
    ) -> SelectionSummary:
        """The summary of `x` alone, for these candidates. The selector does not change."""
        part = self._merging().fresh()
        feed(part, x, by, self._threads, weights, censored, is_scored=False)
        return SelectionSummary(part)

    @classmethod
    def after(cls, summary: SelectionSummary, *, threads: int | None = None) -> Self:
        """A selector for the rows that follow `summary`. It has no result until it is appended."""
        if not isinstance(summary, SelectionSummary):
            raise TypeError(f"expected a SelectionSummary, not a {type(summary).__name__}")
        return cls._of(summary._progress.copy(), threads)

    def append(self, later: "Selector") -> None:
        """Add the findings of `later`, which began `after` the summary of the rows seen here."""
        if not isinstance(later, Selector):
            raise TypeError(f"expected a Selector, not a {type(later).__name__}")
        self._merging().append(later._merging())

    def __repr__(self) -> str:
        if self._given:
            rules = self.spec["arguments"]["rules"]
            return f"Selector(criterion={rules['criterion']!r}, subsets={rules['subsets']})"
        chosen = described(self._native.spec)
        families = "" if chosen.is_automatic else f"{list(chosen.families)}, "
        return f"Selector({families}criterion={chosen.criterion!r})"
