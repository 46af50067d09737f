"""`--future`: the exposure, trials and covariates of the rows to come."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from flatleader.cli.errors import Refusal, quote
from flatleader.cli.options import Given
from flatleader.cli.read import Source, read_whole
from flatleader.cli.read.columns import names_of
from flatleader.cli.write.results import key_columns


class Future:
    """A file with a row for each step, or with the `--by` columns a row for each key and step."""

    def __init__(self, file: str, source: Source, given: Given, horizon: int) -> None:
        columns = given.columns()
        names = [name for column in columns.values() for name in names_of(column)]
        if not names:
            raise Refusal("--future needs the --exposure, --trials or --covariate that it holds")
        own = dataclasses.replace(source, files=[file], column=names[:1], by=None)
        try:
            self._batch = read_whole(own, columns, labelled=None)
            if len(self._batch) != horizon and source.by:
                keyed = dataclasses.replace(own, by=source.by)
                self._batch = read_whole(keyed, columns, labelled=None)
        except Refusal as error:
            raise Refusal(f"--future: {error}") from None
        self._horizon = horizon

    def inputs(self, keys: Iterable[Any]) -> dict[str, Any]:
        """The library's `future`, for the series with these keys, in order."""
        parts = [column.to_pylist() for column in self._batch.key_columns]
        if not parts:
            self._check(len(self._batch), "")
            return self._batch.columns
        rows: dict[tuple[Any, ...], list[int]] = {}
        for row, key in enumerate(zip(*parts, strict=True)):
            rows.setdefault(tuple(None if one is None else str(one) for one in key), []).append(row)
        order = []
        for key in zip(*(own.to_pylist() for own in key_columns(keys, len(parts))), strict=True):
            self._check(len(rows.get(key, ())), f" for {quote(', '.join(map(str, key)))}")
            order += rows[key]
        return {role: values[np.array(order, int)] for role, values in self._batch.columns.items()}

    def _check(self, rows: int, whose: str) -> None:
        if rows != self._horizon:
            raise Refusal(f"--future has {rows:,} rows{whose}, but --horizon is {self._horizon:,}")
