"""Whatever Dask's optimiser does to the query around them, results stay with their rows.

Each query is written once, and runs on pandas and on Dask.
"""

import itertools
import os

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import flatleader as fl
import flatleader.dask as fd

RNG = np.random.default_rng(5)
ROWS, FILES = 240, 6
SHOPS = RNG.choice(list("abc"), ROWS)
WHOLE = pd.DataFrame(
    {
        "id": np.arange(ROWS),
        "shop": SHOPS,
        "x": RNG.poisson(np.where(SHOPS == "a", 2, 9) + np.arange(ROWS) / 30),
        "time": RNG.permutation(ROWS),
        "price": RNG.random(ROWS),
        **{f"unused{i}": 0.0 for i in range(6)},
    }
)
REGIONS = pd.DataFrame({"shop": list("abc"), "region": [1, 1, 2]})
LIMIT = 2.4


def split(d, partitions):
    return d if isinstance(d, pd.DataFrame) else d.repartition(npartitions=partitions)


def indexed(d):
    d = d.set_index("time", drop=False)
    return d.sort_index() if isinstance(d, pd.DataFrame) else d


def twin(d):
    return fl if isinstance(d, pd.DataFrame) else fd


BEFORE = {
    "nothing": lambda d: d,
    "filter": lambda d: d[d.shop != "b"],
    "two filters": lambda d: (e := d[d.shop != "b"])[e.price > 0.2],
    "sort": lambda d: d.sort_values("time"),
    "filter, sort": lambda d: d[d.price > 0.3].sort_values("time", ascending=False),
    "sort, filter": lambda d: (e := d.sort_values("time"))[e.price > 0.3],
    "set_index": indexed,
    "filter, reset_index": lambda d: d[d.shop != "b"].reset_index(drop=True),
    "filter, astype": lambda d: d[d.shop != "b"].astype({"x": float}),
    "filter, assign": lambda d: d[d.shop != "b"].assign(x=lambda e: e.x // 2),
    "filter, columns": lambda d: d[d.shop != "b"][["id", "x", "shop", "time", "price"]],
    "fewer partitions": lambda d: split(d, 4),
    "more partitions": lambda d: split(d, 9),
    "filter, fewer partitions": lambda d: split(d[d.shop != "b"], 2),
    "merge, sort": lambda d: d.merge(REGIONS, on="shop").sort_values("time"),
}
AFTER = {
    "keep": lambda d, loss: d[loss > LIMIT],
    "keep, columns": lambda d, loss: d[loss > LIMIT][["id"]],
    "keep, column": lambda d, loss: d[loss > LIMIT].id,
    "column, keep": lambda d, loss: d.id[loss > LIMIT],
    "loc": lambda d, loss: d.loc[loss > LIMIT, ["id", "price"]],
    "and": lambda d, loss: d[(d.x > 4) & (loss > LIMIT)],
    "or": lambda d, loss: d[(loss > LIMIT) | (d.price < 0.4)][["id", "x"]],
    "keep, filter": lambda d, loss: (e := d[loss > LIMIT])[e.price < 0.7],
    "above the mean": lambda d, loss: d[loss > loss.mean()],
    "own": lambda d, loss: loss[loss > LIMIT],
    "filtered": lambda d, loss: loss[d.price > 0.5],
    "assign": lambda d, loss: d.assign(loss=loss)[["id", "loss"]],
    "assign, keep": lambda d, loss: (e := d.assign(loss=loss))[e.loss > LIMIT][["id", "loss"]],
    "assign, filter": lambda d, loss: (e := d.assign(loss=loss))[e.price > 0.5].loss,
    "group": lambda d, loss: (
        d.assign(loss=loss).groupby("shop").loss.sum().to_frame().sort_values("loss")
    ),
    "count": lambda d, loss: len(d[loss > LIMIT]),
    "count a column": lambda d, loss: len(d[(loss > LIMIT) & (d.price < 0.8)].id),
    "assign, count": lambda d, loss: len((e := d.assign(loss=loss))[e.loss > LIMIT]),
    "two results": lambda d, loss: d[(loss > LIMIT) & (twin(d).regrets(d.x, "geometric") > 0)].id,
}
SOURCES = ["pandas", "csv", "parquet"]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Files have unknown divisions and an index that repeats, and small ones are fused."""
    folder = tmp_path_factory.mktemp("files")
    for number, rows in enumerate(np.split(np.arange(ROWS), FILES)):
        WHOLE.iloc[rows].to_csv(folder / f"{number}.csv", index=False)
        WHOLE.iloc[rows].to_parquet(folder / f"{number}.parquet", index=False)
    with dask.config.set(scheduler="synchronous"):
        yield {
            "pandas": dd.from_pandas(WHOLE, npartitions=FILES),
            "csv": dd.read_csv(folder / "*.csv"),
            "parquet": dd.read_parquet(folder / "*.parquet"),
        }


def in_memory(d, is_ordered):
    if not is_ordered:
        return fl.losses(d.x, "poisson")
    e = d.iloc[np.argsort(d.price.to_numpy())]
    return fl.losses(e.x, "poisson", by=e.shop).loc[d.index]


def lazily(d, is_ordered):
    keywords = {"by": d.shop, "order_by": d.price} if is_ordered else {}
    return fd.losses(d.x, "poisson", **keywords)


def numbers(result):
    if isinstance(result, dd.DataFrame | dd.Series):
        result = result.compute()
    return result.select_dtypes("number") if isinstance(result, pd.DataFrame) else result


def check(source, before, after, is_ordered):
    if (before, after) == ("two filters", "count"):
        pytest.skip("Dask cannot count the rows after three filters, whatever their predicates")
    whole, lazy = BEFORE[before](WHOLE), BEFORE[before](source)
    expected = numbers(AFTER[after](whole, in_memory(whole, is_ordered)))
    assert np.size(expected) > 0
    assert_allclose(numbers(AFTER[after](lazy, lazily(lazy, is_ordered))), expected, rtol=1e-11)


# Each earlier step meets the plainest later one, each later step meets a filter and a sort, and
# the other pairs take turns. FLATLEADER_ALL_QUERIES=1 runs every combination.
QUERIES = [
    query
    for number, query in enumerate(itertools.product(SOURCES, BEFORE, AFTER, [False, True]))
    if "FLATLEADER_ALL_QUERIES" in os.environ
    or (query[0], query[2]) == ("parquet", "keep")
    or ((query[0], query[3]) == ("parquet", False) and query[1] in ("filter", "sort"))
    or number % 37 == 0
]


@pytest.mark.parametrize(("source", "before", "after", "is_ordered"), QUERIES)
def test_a_query_gives_what_pandas_gives(sources, source, before, after, is_ordered):
    check(sources[source], before, after, is_ordered)


@pytest.mark.parametrize("before", ["filter", "two filters", "sort, filter"])
def test_the_index_of_the_rows_that_are_kept(sources, before):
    whole, lazy = BEFORE[before](WHOLE), BEFORE[before](sources["pandas"])
    expected = whole[(whole.x > 4) & (in_memory(whole, False) > LIMIT)].index
    found = lazy[(lazy.x > 4) & (lazily(lazy, False) > LIMIT)].index
    assert found.compute().tolist() == expected.tolist()


@pytest.mark.parametrize("before", BEFORE)
def test_totals(sources, before):
    whole, lazy = BEFORE[before](WHOLE), BEFORE[before](sources["parquet"])
    found = fd.score(lazy.x, "poisson", order_by=lazy.price)
    assert found.regret == pytest.approx(fl.score(whole.sort_values("price").x, "poisson").regret)


def test_only_the_columns_that_are_needed_are_read(sources):
    d = sources["parquet"]
    d = d[d.price > 0.5]
    plan = d[lazily(d, False) > LIMIT].id.expr.simplify()
    reads = [step for step in plan.walk() if "filters" in step._parameters]
    assert reads
    assert all(set(read.columns) <= {"id", "x", "price"} for read in reads)
