"""Polars expressions: `pl.col("x").flatleader.losses("poisson", by="shop")`.

Importing this module registers the namespace. An expression sees its whole column in one call, on
every engine, and its results are null where an array's would be NaN.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import flatleader
from flatleader._errors import InvalidValue, require
from flatleader.families import FamilyLike

if TYPE_CHECKING:
    import polars as pl
else:
    pl = require("polars", "polars")

__all__ = ["Namespace"]

Columns: TypeAlias = str | pl.Expr | Iterable[str | pl.Expr] | None


@pl.api.register_expr_namespace("flatleader")
class Namespace:
    """The methods of `pl.col(...).flatleader`, each the twin of the function of its name.

    `by` and `order_by` are column names or expressions, or lists of them. Rows are scored in
    ascending `order_by`, with ties in the frame's order, and results stay with their rows.
    """

    def __init__(self, outcomes: pl.Expr) -> None:
        self._outcomes = outcomes

    def losses(
        self, family: FamilyLike, *, by: Columns = None, order_by: Columns = None, **options: Any
    ) -> pl.Expr:
        """Each outcome's loss in nats, predicted from earlier outcomes only."""
        return self._map(flatleader.losses, by, order_by, family=family, **options)

    def regrets(
        self, family: FamilyLike, *, by: Columns = None, order_by: Columns = None, **options: Any
    ) -> pl.Expr:
        """The regret after each outcome."""
        return self._map(flatleader.regrets, by, order_by, family=family, **options)

    def tails(
        self, family: FamilyLike, *, by: Columns = None, order_by: Columns = None, **options: Any
    ) -> pl.Expr:
        """The probability, under each outcome's forecast, of an outcome at least that extreme."""
        return self._map(flatleader.tails, by, order_by, family=family, **options)

    def evidence(
        self,
        against: FamilyLike,
        using: FamilyLike | None = None,
        *,
        by: Columns = None,
        order_by: Columns = None,
        **options: Any,
    ) -> pl.Expr:
        """The running log e-value against the claim that the outcomes are draws from a family."""
        return self._map(flatleader.evidence, by, order_by, against=against, using=using, **options)

    def _map(
        self, function: Callable[..., Any], by: Columns, order_by: Columns, /, **keywords: Any
    ) -> pl.Expr:
        per_row = functools.partial(function, **keywords)
        per_row([])  # Refuses bad arguments now, not when the query runs.
        keys, order = _structs(by, "by"), _structs(order_by, "order_by")
        # Not elementwise, so Polars neither splits the column nor moves a filter or slice past it.
        return pl.map_batches(
            [self._outcomes, *keys, *order],
            functools.partial(_evaluate, per_row, len(keys)),
            pl.Float64,
            is_elementwise=False,
        )


def _structs(columns: Columns, keyword: str) -> list[pl.Expr]:
    """One input for each item, however many columns it selects."""
    if columns is None:
        return []
    items = [columns] if isinstance(columns, str | pl.Expr | pl.Series) else list(columns)
    if not items or not all(isinstance(item, str | pl.Expr | pl.Series) for item in items):
        raise TypeError(f"{keyword} takes a column name or an expression, or a list of them")
    return [pl.struct(item) for item in items]


def _fields(structs: Sequence[pl.Series]) -> pl.DataFrame:
    """The columns within, renamed since two expressions can share a name."""
    fields = [field for struct in structs for field in struct.struct.unnest()]
    return pl.DataFrame({str(place): field for place, field in enumerate(fields)})


def _evaluate(
    per_row: Callable[..., pl.Series], keys: int, inputs: Sequence[pl.Series]
) -> pl.Series:
    x, by, order = inputs[0], _fields(inputs[1 : 1 + keys]), _fields(inputs[1 + keys :])
    rows = _sorting(order, len(x)) if order.width else None
    try:
        if rows is None:
            return per_row(x, by=by if keys else None)
        results = per_row(x.gather(rows), by=by[rows] if keys else None)
    except InvalidValue as error:
        error.row = error.row if rows is None else rows[error.row]
        # Polars rebuilds an exception from its message alone, which only a plain one survives.
        raise ValueError(str(error)) from None
    return results.clone().scatter(rows, results)


def _sorting(order: pl.DataFrame, rows: int) -> pl.Series:
    """The positions of the rows, in the order to score them."""
    if order.height != rows:
        raise ValueError(f"order_by must have a value for each of the {rows} rows")
    for column in order:
        gaps = (column.fill_nan(None) if column.dtype.is_float() else column).is_null()
        if gaps.any():
            raise ValueError(f"row {gaps.arg_max()}: order_by is missing, so the row has no place")
    return order.select(pl.arg_sort_by(order.columns, maintain_order=True)).to_series()
