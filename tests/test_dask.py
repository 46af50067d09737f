"""On Dask the answer is that of one machine, however the rows are split, ordered or lost."""

import itertools
import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import flatleader as fl
import flatleader.dask as fd

RNG = np.random.default_rng(11)
# Empty partitions at both ends and within, and a warm-up that spans the first four.
SIZES = (0, 2, 3, 0, 1, 94, 200, 0)
ROWS = sum(SIZES)
CUTS = list(itertools.pairwise(np.cumsum([0, *SIZES])))
COUNTS = np.where(RNG.random(ROWS) < 0.05, np.nan, RNG.negative_binomial(3, 0.3, ROWS))
AMOUNTS = RNG.gamma(3, 2, ROWS)
SHOPS = RNG.choice(np.array(["north", "south", "east", None]), ROWS, p=[0.5, 0.4, 0.02, 0.08])
TIMES = RNG.integers(0, 40, ROWS)
FRAME = pd.DataFrame(
    {"count": COUNTS, "amount": AMOUNTS, "shop": SHOPS, "time": TIMES}, index=np.arange(ROWS) % 50
)
MODELS = [
    ("count", "poisson", {}),
    ("count", "negative_binomial", {}),
    ("count", "geometric", {"strategy": "bayes", "start": fl.Start(2.0)}),
    ("amount", "gamma", {"warmup": 120}),
    ("amount", "normal", {"half_life": 20}),
    ("amount", fl.Mixture(["gamma", "lognormal"]), {"half_life": 50}),
]


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def array(x):
    return da.from_array(x, chunks=(SIZES, *x.shape[1:]), asarray=False)


def frame(source=FRAME):
    return dd.from_map(lambda cut: source.iloc[cut[0] : cut[1]], CUTS, meta=source.iloc[:0])


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-11, atol=1e-11)


def assert_same_score(actual, expected):
    assert (actual.n, actual.missing, actual.warmup) == (
        expected.n,
        expected.missing,
        expected.warmup,
    )
    assert_close([actual.codelength, actual.regret], [expected.codelength, expected.regret])
    for name, value in expected.params.items():
        assert_close(actual.params[name], value)


def assert_same_table(actual, expected):
    assert actual.columns == expected.columns
    for name in expected:
        if expected[name].dtype.kind == "f":
            assert_close(actual[name], expected[name])
        elif name != "params":
            assert actual[name].tolist() == expected[name].tolist()


@pytest.mark.parametrize(("name", "family", "options"), MODELS)
def test_arrays(name, family, options):
    x = FRAME[name].to_numpy()
    assert_same_score(fd.score(array(x), family, **options), fl.score(x, family, **options))
    assert_same_table(
        fd.score(array(x), family, by=array(SHOPS), **options),
        fl.score(x, family, by=SHOPS, **options),
    )
    for function, by in itertools.product(["losses", "regrets", "tails"], [None, SHOPS]):
        lazy = getattr(fd, function)(array(x), family, by=by, **options)
        assert lazy.chunks == (SIZES,)
        assert_close(lazy.compute(), getattr(fl, function)(x, family, by=by, **options))


@pytest.mark.parametrize(("name", "family", "options"), MODELS[:2])
def test_series_with_several_keys(name, family, options):
    ddf = frame()
    lazy, keys = [ddf.shop, ddf.time % 2], [FRAME.shop, FRAME.time % 2]
    expected = fl.losses(FRAME[name], family, by=keys, **options)
    losses = fd.losses(ddf[name], family, by=lazy, **options)
    pd.testing.assert_series_equal(losses.compute(), expected, rtol=1e-11)
    assert_close(losses.partitions[6].compute(), expected.iloc[100:])
    assert_same_table(fd.score(ddf[name], family, by=lazy), fl.score(FRAME[name], family, by=keys))


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_order_by(family):
    rows, expected = np.argsort(TIMES, kind="stable"), np.empty(ROWS)
    expected[rows] = fl.losses(COUNTS[rows], family, by=SHOPS[rows])
    ddf = frame()
    for x, by, order_by in (
        (ddf["count"], ddf.shop, ddf.time),
        (ddf["count"], ddf[["shop"]], [ddf.time // 10, ddf.time % 10]),
        (array(np.ma.masked_invalid(COUNTS)), array(SHOPS), array(TIMES)),
    ):
        assert_close(fd.losses(x, family, by=by, order_by=order_by).compute(), expected)
        assert_same_score(fd.score(x, family, order_by=order_by), fl.score(COUNTS[rows], family))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_results_are_assigned_to_their_own_rows(kind, is_sorted, tmp_path):
    """Files have unknown divisions and an index that repeats, and small ones are fused."""
    for number, first in enumerate(range(0, ROWS, 50)):
        getattr(FRAME[first : first + 50], f"to_{kind}")(tmp_path / f"{number}.{kind}", index=False)
    ddf = getattr(dd, f"read_{kind}")(tmp_path / f"*.{kind}")
    ddf["loss"] = fd.losses(ddf["count"], "poisson", order_by=ddf.time if is_sorted else None)
    rows, expected = np.argsort(TIMES * is_sorted, kind="stable"), np.empty(ROWS)
    expected[rows] = fl.losses(COUNTS[rows], "poisson")
    assert_close(ddf.compute()[["amount", "loss"]], np.c_[AMOUNTS, expected])
    assert_close(ddf[["count", "loss"]].compute()["loss"], expected)
    assert_close(ddf[ddf.time > 20]["loss"].compute(), expected[TIMES > 20])
    assert_close(ddf["loss"].head(20), expected[:20])


def test_known_divisions_and_one_partition():
    source = FRAME.reset_index(drop=True).sort_values("time", ignore_index=True)
    for partitions, is_sorted in itertools.product([1, 3], [False, True]):
        ddf = dd.from_pandas(source, npartitions=partitions)
        losses = fd.losses(ddf["count"], "poisson", order_by=ddf.index if is_sorted else None)
        assert losses.divisions == ddf.divisions
        pd.testing.assert_series_equal(losses.compute(), fl.losses(source["count"], "poisson"))


def test_unknown_chunks_and_no_rows():
    x, keys = array(AMOUNTS), array(TIMES % 2)
    losses = fd.losses(x[x > 3], "normal", by=keys[x > 3]).compute()
    assert_close(losses, fl.losses(AMOUNTS[AMOUNTS > 3], "normal", by=TIMES[AMOUNTS > 3] % 2))
    assert fd.score(x[x < 0], "normal").n == 0
    assert len(fd.score(x[x < 0], "normal", by=keys[x < 0])) == 0


@pytest.mark.parametrize("name", ["count", "amount", "shop", "time"])
def test_select(name):
    ddf = frame()
    actual, expected = fd.select(ddf[name]), fl.select(FRAME[name])
    assert (actual.best, actual.excluded) == (expected.best, expected.excluded)
    assert actual.codelengths == pytest.approx(expected.codelengths, rel=1e-11)
    assert_same_table(fd.select(ddf[name], by=ddf.time % 3), fl.select(FRAME[name], by=TIMES % 3))


def test_select_for_each_column():
    source = FRAME[["count", "shop"]].assign(day=pd.to_datetime(TIMES, unit="D"))
    assert_same_table(fd.select(frame(source)), fl.select(source))


def test_vectors_and_labels():
    rows, family = FRAME[["amount", "count"]], fl.MultivariateNormal(2)
    for x in frame(rows), array(rows.to_numpy()).rechunk({1: 1}):
        assert_close(fd.losses(x, family).compute(), fl.losses(rows, family))
    family = fl.Categorical(["north", "south", "east"])
    assert_close(fd.losses(frame().shop, family).compute(), fl.losses(SHOPS, family))


def test_select_with_forgetting_in_order():
    keywords = {"families": ["gamma", "normal"], "half_life": 30}
    actual = fd.select(array(AMOUNTS), order_by=TIMES, **keywords)
    expected = fl.select(AMOUNTS[np.argsort(TIMES, kind="stable")], **keywords)
    assert actual.codelengths == pytest.approx(expected.codelengths, rel=1e-11)


def test_an_exclusion_names_the_global_row():
    x = np.where(np.arange(ROWS) == 150, -1.5, AMOUNTS)
    assert fd.select(array(x)).excluded == fl.select(x).excluded


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
@pytest.mark.parametrize("keywords", [{}, {"by": SHOPS}, {"order_by": -np.arange(ROWS)}])
def test_an_error_names_the_global_row(family, keywords):
    x = array(np.where(np.arange(ROWS) == 150, -1, COUNTS))
    with pytest.raises(fl.InvalidValue, match="row 150: -1 is outside"):
        fd.score(x, family, **keywords)
    with pytest.raises(fl.InvalidValue, match="row 150: -1 is outside"):
        fd.losses(x, family, **keywords).compute()


def test_a_mixture_whose_components_drop_out_in_different_partitions():
    x, family = np.full(ROWS, 0.5) + AMOUNTS / 1000, fl.Mixture(["beta", fl.Pareto(0.4)])
    x[50], x[150] = 2.0, 0.1
    with pytest.raises(fl.InvalidValue, match=r"row 150: 0\.1 "):
        fd.score(array(x), family)


def test_bad_arguments():
    ddf = frame()
    with pytest.raises(TypeError, match="expected a Dask array"):
        fd.score(COUNTS, "poisson")
    with pytest.raises(TypeError, match="pass columns, not names"):
        fd.score(ddf["count"], "poisson", by="shop")
    with pytest.raises(ValueError, match="one value for each row"):
        fd.score(array(COUNTS), "poisson", by=SHOPS[1:])
    with pytest.raises(ValueError, match="same partitions and index"):
        fd.score(ddf["count"], "poisson", by=ddf.shop[ddf.time > 3])
    with pytest.raises(ValueError, match=f"row {np.isnan(COUNTS).argmax()}: order_by is missing"):
        fd.score(ddf.amount, "gamma", order_by=ddf["count"])


@pytest.mark.skipif(os.name != "posix", reason="kills a worker with a signal")
def test_a_cluster_that_loses_a_worker(tmp_path):
    def load(number, fuse):
        """The worker that first loads the sixth partition dies, with all that it has computed."""
        if number == 5 and not fuse.exists():
            fuse.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return source.iloc[slice(*cuts[number])]

    source, cuts, fuse = FRAME, CUTS, tmp_path / "killed"
    ddf = dd.from_map(load, range(len(CUTS)), fuse=fuse, meta=FRAME.iloc[:0])
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=tmp_path,
        silence_logs=50,
    )
    with cluster, Client(cluster) as client, dask.config.set(scheduler=client):
        workers = client.run(os.getpid).values()
        scores = fd.score(ddf["count"], "negative_binomial", by=ddf.shop)
        assert int(fuse.read_text()) in workers
        assert_same_table(scores, fl.score(COUNTS, "negative_binomial", by=SHOPS))

        rows, expected = np.argsort(TIMES, kind="stable"), np.empty(ROWS)
        expected[rows] = fl.losses(AMOUNTS[rows], "gamma", by=SHOPS[rows], half_life=40)
        losses = fd.losses(ddf.amount, "gamma", by=ddf.shop, order_by=ddf.time, half_life=40)
        assert_close(ddf.assign(loss=losses).compute()["loss"], expected)
        assert_same_table(fd.select(ddf.amount, by=ddf.shop), fl.select(AMOUNTS, by=SHOPS))
        with pytest.raises(fl.InvalidValue, match=r"row 0: .* is outside"):
            fd.score(array(AMOUNTS), "poisson")


@pytest.mark.parametrize("is_keyed", [False, True])
def test_a_model_that_cannot_merge_takes_the_partitions_in_turn(is_keyed):
    rng = np.random.default_rng(4)
    whole = pd.DataFrame({"x": rng.negative_binomial(3, 0.3, 400), "k": rng.integers(0, 3, 400)})
    frame = dd.from_pandas(whole, npartitions=3)
    by, own_by = (frame.k, whole.k) if is_keyed else (None, None)
    pd.testing.assert_series_equal(
        fd.evidence(frame.x, "poisson", by=by).compute(),
        fl.evidence(whole.x, "poisson", by=own_by),
        rtol=1e-9,
    )
    families = ["poisson", "geometric"]
    found = fd.select(frame.x, families, by=by, p_values=True)
    expected = fl.select(whole.x, families, by=own_by, p_values=True)
    if is_keyed:
        found, expected = found.selection(1), expected.selection(1)
    assert found.p_values == pytest.approx(expected.p_values, rel=1e-9)
