"""The Polars namespace gives what the functions give, whatever the engine does with a query."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import flatleader as fl
import flatleader.polars

ROWS = 3000
RNG = np.random.default_rng(8)
X = np.where(RNG.random(ROWS) < 0.05, np.nan, RNG.poisson(4, ROWS))
SHOP = RNG.choice(["north", "south", None], ROWS)
TIME = np.arange(ROWS)
FRAME = pl.DataFrame({"x": X, "shop": SHOP.tolist(), "time": TIME}, nan_to_null=True)
EXPECTED = fl.losses(X, "poisson", by=SHOP)
x = pl.col("x").flatleader
LOSS = x.losses("poisson", by="shop").alias("loss")


@pytest.fixture(params=["in-memory", "streaming"])
def collect(request):
    with pl.Config(streaming_chunk_size=100):
        yield lambda query: query.collect(engine=request.param)


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """The frame in many row groups, which the streaming engine reads as separate batches."""
    path = tmp_path_factory.mktemp("polars") / "sales.parquet"
    FRAME.write_parquet(path, row_group_size=128)
    return pl.scan_parquet(path)


@pytest.mark.parametrize("name", ["losses", "regrets", "tails", "evidence"])
def test_each_method_is_its_function(name, scan, collect):
    expression = getattr(x, name)("poisson", by="shop", warmup=3)
    expected = getattr(fl, name)(X, "poisson", by=SHOP, warmup=3)
    for result in FRAME.select(expression), collect(scan.select(expression)):
        assert result.schema == {"x": pl.Float64}
        assert result["x"].null_count() == np.isnan(expected).sum()
        assert_array_equal(result["x"], expected)


def test_later_steps_are_not_pushed_through(scan, collect):
    scored = scan.with_columns(LOSS)
    assert_array_equal(collect(scored.filter(pl.col("time") % 7 == 0))["loss"], EXPECTED[::7])
    assert_array_equal(collect(scored.filter(pl.col("time") >= 2000))["loss"], EXPECTED[2000:])
    assert_array_equal(collect(scored.head(50))["loss"], EXPECTED[:50])
    assert_array_equal(collect(scored.slice(1000, 50))["loss"], EXPECTED[1000:1050])
    assert_array_equal(collect(scored.tail(50))["loss"], EXPECTED[-50:])
    assert_array_equal(collect(scan.select(LOSS.slice(1000, 50)))["loss"], EXPECTED[1000:1050])
    assert_array_equal(collect(scored.top_k(5, by="time").sort("time"))["loss"], EXPECTED[-5:])
    wanted = pl.LazyFrame({"time": [2500]})
    assert_array_equal(collect(scored.join(wanted, on="time"))["loss"], EXPECTED[[2500]])


def test_a_filter_on_the_result_drops_the_warmup(scan, collect):
    assert_array_equal(collect(scan.filter(LOSS > 4))["time"], np.flatnonzero(EXPECTED > 4))


def test_an_earlier_sort_is_kept_though_later_steps_need_no_order(collect):
    scored = FRAME.sample(fraction=1, shuffle=True, seed=1).lazy().sort("time").with_columns(LOSS)
    assert_allclose(collect(scored.select(pl.col("loss").max())).item(), np.nanmax(EXPECTED))
    assert_array_equal(collect(scored.sort("time", descending=True))["loss"], EXPECTED[::-1])
    totals = collect(scored.group_by("shop").agg(pl.col("loss").sum()))
    assert_allclose(totals["loss"].sum(), np.nansum(EXPECTED), rtol=1e-12)


def test_order_by_undoes_a_join_and_a_grouping(scan, collect):
    times = pl.LazyFrame({"time": np.random.default_rng(0).permutation(ROWS)})
    reordered = times.join(scan, on="time").group_by("time").first()
    for order in "time", [pl.col("time") // 100, pl.col("time") % 100]:
        loss = x.losses("poisson", by="shop", order_by=order)
        assert_array_equal(collect(reordered.with_columns(loss).sort("time"))["x"], EXPECTED)


def test_ties_keep_the_order_of_the_frame():
    rows = np.argsort(TIME % 3, kind="stable")
    result = FRAME.select(x.losses("poisson", order_by=pl.col("time") % 3))["x"]
    assert_array_equal(result[rows], fl.losses(X[rows], "poisson"))


def test_windows_and_groups(scan, collect):
    assert_allclose(collect(scan.select(x.losses("poisson").over("shop")))["x"], EXPECTED, 1e-11)
    lists = collect(scan.group_by("shop").agg(x.losses("poisson")).filter(shop="north"))
    assert_allclose(lists["x"][0], EXPECTED[SHOP == "north"], 1e-11)


def test_several_keys_and_several_columns(collect):
    frame = FRAME.lazy().with_columns(y=pl.col("x") + 1, odd=pl.col("time") % 2)
    for by in ["shop", "odd"], pl.col("shop", "odd"):
        result = collect(frame.select(pl.col("x", "y").flatleader.losses("poisson", by=by)))
        assert_array_equal(result["x"], fl.losses(X, "poisson", by=[SHOP, TIME % 2]))
        assert_array_equal(result["y"], fl.losses(X + 1, "poisson", by=[SHOP, TIME % 2]))


def test_expressions_that_differ_only_in_their_family_are_not_merged(scan, collect):
    result = collect(scan.select(a=x.losses("poisson"), b=x.losses("geometric")))
    assert_array_equal(result["a"], fl.losses(X, "poisson"))
    assert_array_equal(result["b"], fl.losses(X, "geometric"))


def test_labels_and_an_empty_frame(collect):
    family = fl.Categorical(["north", "south"])
    result = FRAME.select(pl.col("shop").flatleader.losses(family))
    assert_array_equal(result["shop"], fl.losses(SHOP, family))
    empty = FRAME.clear().lazy().select(x.losses("poisson", by="shop", order_by="time"))
    assert collect(empty).shape == (0, 1)


def test_an_error_names_the_row_of_the_frame(collect):
    frame = pl.LazyFrame({"x": [1, -1, 2, 3], "time": [3, 4, 2, 1], "gappy": [1, 2, None, 3]})
    with pytest.raises(ValueError, match="row 1: -1 is outside"):
        collect(frame.select(x.losses("poisson", order_by="time")))
    with pytest.raises(ValueError, match="row 2: order_by is missing"):
        collect(frame.select(x.losses("normal", order_by="gappy")))


def test_bad_arguments_are_refused_before_the_query_runs():
    with pytest.raises(ValueError, match="did you mean 'poisson'"):
        x.losses("poison")
    with pytest.raises(TypeError, match="by takes a column name"):
        x.losses("poisson", by=[1, 2])
