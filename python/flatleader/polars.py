"""Polars expressions: `pl.col("x").flatleader.losses("poisson", by="shop")`.

Importing this module registers the namespace. An expression sees its whole column in one call, on
every engine, and its results are null where an array's would be NaN.
"""

import functools
from collections import defaultdict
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

# The keywords that take one column.
_COLUMNS = ("exposure", "trials", "time", "arm")
_INPUTS = (*_COLUMNS, "covariates")
_BOUNDS = ("lower", "upper")
_FLOATS = dict.fromkeys(("expected", *_BOUNDS, "tail"), pl.Float64)
_MONITORED = pl.Struct({"alert": pl.Boolean, **_FLOATS, "kind": pl.String})


@pl.api.register_expr_namespace("flatleader")
class Namespace:
    """The methods of `pl.col(...).flatleader`, each the twin of the function of its name.

    `by` and `order_by` are column names or expressions, or lists of them. Rows are scored in
    ascending `order_by`, with ties in the frame's order, and results stay with their rows.
    `time`, `exposure` and `trials` are each a name or an expression, and `covariates` is as `by`.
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

    def confidence_sequence(
        self,
        family: FamilyLike | None = None,
        level: float = 0.95,
        *,
        by: Columns = None,
        order_by: Columns = None,
        **options: Any,
    ) -> pl.Expr:
        """A struct of the `lower` and `upper` bounds on the mean."""
        return self._map(
            _bounded, by, order_by, _floats(*_BOUNDS), family=family, level=level, **options
        )

    def compare(
        self,
        arm: str | pl.Expr,
        family: FamilyLike | None = None,
        level: float = 0.95,
        *,
        by: Columns = None,
        order_by: Columns = None,
        **options: Any,
    ) -> pl.Expr:
        """A struct of the `difference` between two arms, `lower`, `upper` and `log_e`."""
        keywords = options | {"arm": arm, "family": family, "level": level}
        return self._map(
            _compared, by, order_by, _floats("difference", *_BOUNDS, "log_e"), **keywords
        )

    def monitor(self, *, by: Columns = None, order_by: Columns = None, **options: Any) -> pl.Expr:
        """A struct of `alert`, `expected`, `lower`, `upper` and `tail`. `time` is as `exposure`.

        Its field `kind` names the incident that a row opens.
        """
        flatleader.Monitor(**{k: v for k, v in options.items() if k not in _INPUTS})
        return self._map(_monitored, by, order_by, _MONITORED, **options)

    def _map(
        self,
        function: Callable[..., Any],
        by: Columns,
        order_by: Columns,
        result: Any = pl.Float64,
        /,
        **keywords: Any,
    ) -> pl.Expr:
        inputs = {
            name: _structs(keywords.pop(name), name)
            for name in _INPUTS
            if not isinstance(keywords.get(name), int | float | None)
        }
        per_row = functools.partial(function, **keywords)
        per_row([])  # Refuses bad arguments now, not when the query runs.
        inputs |= {"by": _structs(by, "by"), "order_by": _structs(order_by, "order_by")}
        # Not elementwise, so Polars neither splits the column nor moves a filter or slice past it.
        return pl.map_batches(
            [self._outcomes, *(struct for structs in inputs.values() for struct in structs)],
            functools.partial(_evaluate, per_row, [name for name in inputs for _ in inputs[name]]),
            result,
            is_elementwise=False,
        )


def _floats(*names: str) -> pl.Struct:
    return pl.Struct(dict.fromkeys(names, pl.Float64))


def _bounded(x: Any, **keywords: Any) -> pl.Series:
    ends = flatleader.confidence_sequence(x, **keywords)
    return pl.DataFrame(dict(zip(_BOUNDS, ends, strict=True))).to_struct(getattr(x, "name", ""))


def _compared(x: Any, arm: Any = (), **keywords: Any) -> pl.Series:
    rows: pl.DataFrame = flatleader.compare(x, arm, **keywords).to_polars()
    return rows.to_struct(getattr(x, "name", ""))


def _monitored(x: Any, **keywords: Any) -> pl.Series:
    if not len(x):
        return pl.Series(getattr(x, "name", ""), [], _MONITORED)
    found = flatleader.monitor(x, **keywords)
    kinds = pl.repeat(None, len(x), dtype=pl.String, eager=True).alias("kind")
    if len(incidents := found.incidents):
        kinds = kinds.scatter(incidents["row"], incidents["kind"].tolist())
    rows: pl.DataFrame = found.to_polars()
    return rows.with_columns(kinds).to_struct(x.name)


def _structs(columns: Columns, keyword: str) -> list[pl.Expr]:
    """One input for each item, however many columns it selects."""
    if columns is None:
        return []
    items = [columns] if isinstance(columns, str | pl.Expr | pl.Series) else list(columns)
    if not items or not all(isinstance(item, str | pl.Expr | pl.Series) for item in items):
        raise TypeError(f"{keyword} takes a column name or an expression, or a list of them")
    return [pl.struct(item) for item in items]


def _joined(keyword: str, fields: list[pl.Series]) -> Any:
    """The columns as this keyword takes them."""
    if keyword in _COLUMNS:
        if len(fields) != 1:
            raise ValueError(f"{keyword} takes one column, not {len(fields)}")
        return fields[0]
    if keyword == "covariates":
        return pl.DataFrame(fields)
    # Renamed, since two expressions can share a name.
    return pl.DataFrame({str(place): field for place, field in enumerate(fields)})


def _evaluate(
    per_row: Callable[..., pl.Series], keywords: list[str], inputs: Sequence[pl.Series]
) -> pl.Series:
    x, fields = inputs[0], defaultdict[str, list[pl.Series]](list)
    for keyword, struct in zip(keywords, inputs[1:], strict=True):
        fields[keyword] += struct.struct.unnest().get_columns()
    columns = {keyword: _joined(keyword, own) for keyword, own in fields.items()}
    rows = _sorting(columns.pop("order_by"), len(x)) if "order_by" in columns else None
    try:
        if rows is None:
            return per_row(x, **columns)
        results = per_row(x.gather(rows), **{name: own[rows] for name, own in columns.items()})
    except InvalidValue as error:
        error.row = error.row if rows is None else rows[error.row]
        # Polars rebuilds an exception from its message alone, which only a plain one survives.
        raise ValueError(str(error)) from None
    if isinstance(results.dtype, pl.Struct):  # Polars cannot scatter those.
        return results.gather(rows.arg_sort())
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
