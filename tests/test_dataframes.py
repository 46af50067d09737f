"""pandas, Polars and Arrow columns go in as they are, and results come back in their type."""

import datetime
import gc
import itertools
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import flatleader as fl
from flatleader._input import frame_columns, survey

RNG = np.random.default_rng(3)
X = np.where(RNG.random(20_011) < 0.1, np.nan, RNG.poisson(4, 20_011))
CELLS = [None if np.isnan(value) else int(value) for value in X]
CUTS = [0, 0, 3, 11, 8192, 8193, 8193, 19_001, len(X)]
INTEGERS = [f"{sign}{bits}" for sign in ("Int", "UInt") for bits in (8, 16, 32, 64)]
NUMBERS = [*INTEGERS, "Float32", "Float64"]


def chunked(array):
    """The same values, in chunks that start in the middle of their buffers."""
    return pa.chunked_array([array[a:b] for a, b in itertools.pairwise(CUTS)])


def polars_chunks(series):
    return pl.concat([series[a:b] for a, b in itertools.pairwise(CUTS)], rechunk=False)


@pytest.mark.parametrize(
    "dtype",
    [*NUMBERS, "float32", "object", "category", "int16[pyarrow]", "Sparse[float]"],
)
def test_pandas(dtype):
    x = pd.Series(CELLS, index=np.arange(len(X))[::-1], name="sales").astype(dtype)
    for part in slice(None), slice(5, None, 2):
        expected = pd.Series(fl.losses(X[part], "poisson"), x.index[part], name="sales")
        pd.testing.assert_series_equal(
            fl.losses(x.iloc[part], "poisson"), expected, check_exact=True
        )
    for bare in x.array, pd.Index(x):
        assert_array_equal(fl.losses(bare, "poisson"), fl.losses(X, "poisson"))


POLARS_NUMBERS = [getattr(pl, n) for n in (*NUMBERS, "Float16", "Int128") if hasattr(pl, n)]


@pytest.mark.parametrize("dtype", [*POLARS_NUMBERS, pl.Decimal(9, 2)])
def test_polars(dtype):
    x = polars_chunks(pl.Series("sales", CELLS).cast(dtype))
    assert x.n_chunks() > 1
    for start in 0, 5:
        losses = fl.losses(x[start:], "poisson")
        assert (losses.name, losses.dtype, losses.is_nan().any()) == ("sales", pl.Float64, False)
        assert_array_equal(losses.to_numpy(), fl.losses(X[start:], "poisson"))


@pytest.mark.parametrize("dtype", [*map(str.lower, NUMBERS), "float16", pa.decimal128(22, 2)])
def test_arrow(dtype):
    array = pa.array(CELLS).cast(dtype)
    for x, start in itertools.product([array, chunked(array)], [0, 5]):
        losses, expected = fl.losses(x[start:], "poisson"), fl.losses(X[start:], "poisson")
        assert isinstance(losses, pa.ChunkedArray) == isinstance(x, pa.ChunkedArray)
        assert losses.null_count == np.isnan(expected).sum()
        assert_array_equal(np.asarray(losses), expected)


@pytest.mark.parametrize("dtype", ["float64", "int32", "bool"])
def test_chunks_without_nulls(dtype):
    x = (X > 4).astype(dtype)
    for column in chunked(pa.array(x)), polars_chunks(pl.Series(x)):
        assert fl.score(column[3:], "bernoulli") == fl.score(x[3:], "bernoulli")


def test_nullable_booleans():
    flags = [None if cell is None else cell > 4 for cell in CELLS]
    expected = fl.score(np.array(flags, float), "bernoulli")
    for x in pd.Series(flags, dtype="boolean"), pl.Series(flags), chunked(pa.array(flags)):
        assert survey(x).kind == "booleans"
        assert fl.score(x, "bernoulli") == expected


def test_unusual_arrow_memory():
    expected = fl.score(X, "poisson")
    shifted = pa.py_buffer(b"\0" + X.tobytes())[1:]
    assert (
        fl.score(pa.Array.from_buffers(pa.float64(), len(X), [None, shifted]), "poisson")
        == expected
    )
    assert fl.score(pa.array(CELLS).dictionary_encode(), "poisson") == expected
    assert fl.score(pa.nulls(4), "poisson").missing == 4
    assert fl.score(pl.Series([None] * 4), "poisson").missing == 4
    assert len(fl.losses(pa.chunked_array([], pa.int8()), "poisson")) == 0
    assert len(fl.losses(pl.Series([], dtype=pl.Int8), "poisson")) == 0


def test_arrow_memory_is_held_while_needed_and_then_released():
    gc.collect()
    before = pa.total_allocated_bytes()
    column = survey(pa.array(CELLS)).column
    assert_array_equal(column.floats(), X)
    del column
    assert pa.total_allocated_bytes() == before


def test_scalars():
    predictor = fl.Predictor("poisson")
    for x in pd.NA, pd.NaT, pa.scalar(None, pa.int8()), pa.scalar(3):
        assert np.isnan(predictor.update(x))
    assert (predictor.score.n, predictor.score.missing) == (1, 3)


LIBRARIES = [
    lambda cells: pd.Series(pd.array(cells)),
    lambda cells: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(cells))),
    lambda cells: pd.Series(pd.array(cells)).astype("category"),
    pl.Series,
    pa.array,
]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (2**53 + 1, "9007199254740993 is beyond"),
        (Decimal(2**53 + 1), "9007199254740993 is beyond"),
        ("3", "'3' is text"),
        (datetime.datetime(2020, 1, 2), "2020-01-02.* is a date"),
        (datetime.timedelta(3), ".*duration"),
    ],
)
def test_a_value_that_would_change_is_refused_with_its_row(library, value, cause):
    with pytest.raises(fl.InvalidValue, match=f"row 9000: {cause}"):
        fl.score(library([None] * 9000 + [value]), "normal")


def test_what_lies_under_a_null_does_not_matter():
    data, mask = np.array([1, 2**62, 3]), np.array([False, True, False])
    for x in pd.arrays.IntegerArray(data, mask), pa.array(data, mask=mask):
        assert fl.score(x, "poisson") == fl.score([1, None, 3], "poisson")


LABELLED = [
    *LIBRARIES,
    lambda cells: pd.Series(cells, dtype=object),
    lambda cells: pd.Series(cells, dtype=pd.CategoricalDtype(["unused", "a", "b", "c"])),
    lambda cells: polars_chunks(pl.Series(cells, dtype=pl.Categorical)),
    lambda cells: pl.Series(cells, dtype=pl.Enum(["unused", "a", "b", "c"])),
    lambda cells: chunked(pa.array(cells, pa.string_view())),
    lambda cells: pa.chunked_array(
        [part.dictionary_encode() for part in chunked(pa.array(cells)).chunks]
    ),
]


@pytest.mark.parametrize("library", LABELLED)
def test_labels(library):
    cells = [None if cell is None else "cab"[cell % 3] for cell in CELLS]
    losses = fl.losses(library(cells), fl.Categorical(["c", "a", "b"]))
    assert_array_equal(np.asarray(losses), fl.losses(X % 3, fl.Categorical(3)))
    found = survey(library(cells))
    assert (found.kind, found.labels) == ("labels", list(dict.fromkeys(filter(None, cells))))
    assert [[*found.labels, None][code] for code in found.codes] == cells
    with pytest.raises(fl.InvalidValue, match=f"row {cells.index('b')}: 'b' is not among"):
        fl.score(library(cells), fl.Categorical(["c", "a"]))


@pytest.mark.parametrize("library", LIBRARIES)
def test_numbers_as_labels(library):
    for cells in [7, None, 5, 7], [7.0, float("nan"), 5.0, 7.0]:
        losses = fl.losses(library(cells), fl.Categorical([5, 7]))
        assert_array_equal(np.asarray(losses), fl.losses([1, None, 0, 1], fl.Categorical(2)))


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_a_dataframe_is_split_into_columns_and_is_not_one_itself(library):
    frame = library({"a": [1, 2], "b": ["x", "y"]})
    kinds = {name: survey(column).kind for name, column in frame_columns(frame)}
    assert kinds == {"a": "numbers", "b": "labels"}
    with pytest.raises(ValueError, match="poisson takes one column, not a dataframe"):
        fl.score(frame, "poisson")


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="collect it"):
        fl.score(pl.LazyFrame({"a": [1]}), "poisson")


POINTS = np.c_[X, RNG.integers(0, 9, len(X)), RNG.integers(0, 99, len(X))][:6000]
FIELDS = {"a": CELLS[:6000], "b": POINTS[:, 1].astype(np.int8), "c": POINTS[:, 2]}
LISTS = np.where(np.isnan(POINTS), None, POINTS).tolist()
VECTORS = {
    "Fortran order": lambda: np.asfortranarray(POINTS),
    "big-endian": lambda: POINTS.astype(">f4"),
    "strided": lambda: np.repeat(POINTS, 2, axis=1)[:, ::2],
    "masked": lambda: np.ma.masked_invalid(POINTS),
    "masked in Fortran order": lambda: np.ma.masked_invalid(POINTS.T.copy()).T,
    "records": lambda: np.rec.fromarrays(POINTS.T),
    "lists": lambda: [None if None in row else row for row in LISTS],
    "generator": lambda: iter(POINTS),
    "pandas": lambda: pd.DataFrame(FIELDS).convert_dtypes(),
    "pandas lists": lambda: pd.Series(LISTS),
    "Polars": lambda: pl.DataFrame(FIELDS),
    "Polars struct": lambda: pl.DataFrame(FIELDS).to_struct(),
    "Polars array": lambda: pl.Series([[0.0] * 3, *LISTS], dtype=pl.Array(pl.Float64, 3))[1:],
    "Polars list": lambda: pl.Series(LISTS),
    "Arrow": lambda: pa.table(FIELDS),
    "Arrow fixed lists": lambda: pa.array([None, *LISTS], pa.list_(pa.float64(), 3))[1:],
}


@pytest.mark.parametrize("container", VECTORS)
def test_rows_of_a_vector_family(container):
    family = fl.MultivariateNormal(3)
    losses = fl.losses(VECTORS[container](), family)
    assert_array_equal(np.asarray(losses), fl.losses(POINTS, family))


def test_one_row_and_wrong_rows():
    predictor = fl.Predictor(fl.MultivariateNormal(3))
    for row in [1, 2, 3], np.arange(3), pd.Series([1, 2, 3]), None, [1, None, 3]:
        assert type(predictor.update(row)) is float
    assert (predictor.score.n, predictor.score.missing, len(predictor.update([]))) == (3, 2, 0)
    for wrong in np.ones(6), np.ones((3, 2)), np.ones((2, 3, 3)), pd.DataFrame({"a": [1]}):
        with pytest.raises(ValueError, match="takes rows of 3 numbers"):
            predictor.update(wrong)
    with pytest.raises(fl.InvalidValue, match=r"row 1: \[1, 2\] is not a row of 3 numbers"):
        predictor.update([[1, 2, 3], [1, 2]])
    large = np.zeros((6000, 3), np.int64)
    large[5000, 1] = 2**60
    for x in large, np.asfortranarray(large), large.tolist(), pd.DataFrame(large):
        with pytest.raises(fl.InvalidValue, match=r"row 5000: \d+ is beyond"):
            predictor.update(x)
