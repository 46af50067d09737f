"""Order-dependent steps in a Dask dataframe's query: all that relies on the optimiser's insides.

The optimiser moves a predicate in front of a filter, a sort or a shuffle as though each row's
result depended on that row alone. It holds back only where something outside the predicate uses
the same steps, so `_Fence` is that something.
"""

from collections.abc import Callable, Iterator
from typing import Any

import dask
from dask.dataframe.dask_expr import new_collection
from dask.dataframe.dask_expr._cumulative import CumulativeAggregations
from dask.dataframe.dask_expr._expr import Expr, Filter, _DelayedExpr
from dask.utils import is_index_like

from flatleader.dask.scan import Layer


def tasks(frame: Any, build: Callable[[str, Any], Layer], meta: Any) -> Any:
    """A partition for each of `frame`'s, from the tasks of `build(name, expression)`."""
    return new_collection(_Tasks(frame.expr, build, meta, None))


def aligned(frame: Any, plan: Callable[[Any], Any], meta: Any) -> Any:
    """`plan(frame)`, which has the rows of `frame` and is made once its partitions are settled."""
    return new_collection(_Aligned(frame.expr, plan, meta, _Fence(frame.expr)))


class _Tasks(Expr):  # type: ignore[misc]
    _parameters = ["frame", "build", "meta", "fence"]  # noqa: RUF012

    @property
    def _meta(self) -> Any:
        return self.operand("meta")

    def _divisions(self) -> Any:
        return self.frame.divisions

    def _layer(self) -> Layer:
        build: Callable[[str, Any], Layer] = self.build
        return build(self._name, self.frame)


class _Aligned(CumulativeAggregations):  # type: ignore[misc]
    """To Dask this is a cumulative operation, like `cumsum`.

    Only then does `ddf.assign(loss=...)` pair the partitions as they stand. Any other series is
    aligned by a shuffle on the index, which mixes rows up where the index repeats, as that of
    `read_csv` does.
    """

    _parameters = ["frame", "plan", "meta", "fence"]  # noqa: RUF012

    @property
    def _meta(self) -> Any:
        return self.operand("meta")

    def _simplify_up(self, parent: Any, dependents: Any) -> None:
        return None

    def _lower(self) -> Any:
        frame = new_collection(self.frame.lower_completely())
        # A sort optimises its input again to find quantiles. Tuning would then fuse small files,
        # and so change the partitions that the rest of the query is paired with.
        with dask.config.set({"optimization.tune.active": False}):
            results = self.plan(frame).expr.lower_completely()
        return _Tasks(results, _aliases, self._meta, _Fence(results, *self.fence.operands[1:]))


class _Fence(_DelayedExpr):  # type: ignore[misc]
    """Uses its operands and computes nothing. To Dask, a delayed value is outside any predicate."""

    _parameters = ["frame"]  # noqa: RUF012

    @property
    def _name(self) -> str:
        return f"fence-{self.deterministic_token}"

    def __str__(self) -> str:
        return "Fence"

    def _layer(self) -> Layer:
        return {}

    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        """For `len` and `index`, Dask filters a copy of the index, which needs a fence too."""
        later = {step._name: step for step in _users(parent, dependents)}
        known = later.keys() | {held._name for held in self.operands}
        filtered = (step.frame for step in later.values() if isinstance(step, Filter))
        indexes = {one._name: one for one in filtered if is_index_like(one._meta)}
        if new := [indexes[name] for name in sorted(indexes.keys() - known)]:
            return parent.substitute_parameters({"fence": _Fence(*self.operands, *new)})
        return None


def _users(step: Any, dependents: Any) -> Iterator[Any]:
    """Every step that is computed from this one."""
    waiting, seen = [step], set()
    while waiting:
        for reference in dependents[waiting.pop()._name]:
            if (user := reference()) is not None and user._name not in seen:
                seen.add(user._name)
                waiting.append(user)
                yield user


def _aliases(name: str, frame: Any) -> Layer:
    return {(name, i): (frame._name, i) for i in range(frame.npartitions)}
