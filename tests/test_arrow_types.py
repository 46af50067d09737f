"""Arrow data from any library is read for what it means, and not for how it is stored."""

import pickle
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import flatleader as fl

COUNTS = np.random.default_rng(0).poisson(4, 60)
DAYS = pd.Series(pd.date_range("2020-01-20", periods=60))
MONTHS = DAYS.dt.to_period("M")
BINS = pd.cut(pd.Series(COUNTS), [-np.inf, 2, 4.5, 6])
LOSSES = fl.losses(COUNTS, "poisson")


def in_polars(array):
    if not hasattr(pl, "Extension"):
        pytest.skip("this Polars drops the extension type")
    return pl.Series("x", array)


def unregistered(array):
    """A table as pyarrow reads it in a process that has not met the type."""
    marks = {"name": array.type.extension_name, "metadata": array.type.__arrow_ext_serialize__()}
    marks = {f"ARROW:extension:{name}": text for name, text in marks.items()}
    return pa.table(
        [array.storage], schema=pa.schema([pa.field("x", array.storage.type, metadata=marks)])
    )


class Stream:
    def __init__(self, data):
        self.data = pa.chunked_array([data]) if isinstance(data, pa.Array) else data

    def __arrow_c_stream__(self, requested_schema=None):
        return self.data.__arrow_c_stream__(requested_schema)


class Batch:
    def __init__(self, data):
        self.__arrow_c_array__ = data.__arrow_c_array__


class Cents(pa.ExtensionType):
    def __init__(self):
        super().__init__(pa.int64(), "shop.cents")

    def __arrow_ext_serialize__(self):
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage_type, serialized):
        return cls()


HOLDERS = {
    "array": lambda array: array,
    "chunks": lambda array: pa.chunked_array([array[:7], array[7:]]),
    "pandas": lambda array: pd.Series(pd.arrays.ArrowExtensionArray(array)),
    "polars": in_polars,
    "stream": Stream,
}
needs_pyarrow_18 = pytest.mark.skipif(not hasattr(pa, "bool8"), reason="a type of pyarrow 18")
every_holder = pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)


@pytest.mark.parametrize("hold", [*HOLDERS.values(), unregistered])
@pytest.mark.parametrize("values", [MONTHS, BINS.astype("interval")], ids=["periods", "intervals"])
def test_periods_and_intervals_are_as_in_pandas(hold, values):
    x = hold(pa.array(values))
    with pytest.raises(fl.InvalidValue, match=r"row 0: .* is a (Period|Interval), not a number"):
        fl.score(x, "poisson")
    assert fl.score(COUNTS, "poisson", by=x) == fl.score(COUNTS, "poisson", by=values)
    selector = fl.Selector()
    selector.update(x)
    assert selector.result().params == fl.select(values).params


@needs_pyarrow_18
@every_holder
def test_any_byte_but_zero_is_true(hold):
    stored, flags = [0, 1, 2, None, -7, 0] * 5, [False, True, True, None, True, False] * 5
    x = hold(pa.ExtensionArray.from_storage(pa.bool8(), pa.array(stored, pa.int8())))
    assert_array_equal(np.asarray(fl.losses(x, "bernoulli")), fl.losses(flags, "bernoulli"))
    assert fl.select(x).codelengths == fl.select(flags).codelengths
    assert fl.score(COUNTS[:30], "poisson", by=x)["key"].tolist() == [False, True, None]


@pytest.mark.parametrize("hold", [*list(HOLDERS.values())[:-1], unregistered])
def test_an_unknown_type_is_a_key_and_no_number(hold):
    x = hold(pa.ExtensionArray.from_storage(Cents(), pa.array(COUNTS % 2)))
    with pytest.raises(fl.InvalidValue, match=r"row 0: \d is only how the type 'shop.cents' is"):
        fl.score(x, "poisson")
    assert fl.score(COUNTS, "poisson", by=x) == fl.score(COUNTS, "poisson", by=COUNTS % 2)
    assert fl.score(x[:0], "poisson").n == 0


@needs_pyarrow_18
def test_uuids():
    key = uuid.UUID(int=7)
    keys = pa.ExtensionArray.from_storage(pa.uuid(), pa.array([key.bytes], pa.binary(16)))
    assert fl.score([1], "poisson", by=keys)["key"].tolist() == [key]


def test_tensors_scalars_and_dictionaries():
    rows, family = np.random.default_rng(1).normal(size=(30, 2)), fl.MultivariateNormal(2)
    assert fl.score(pa.FixedShapeTensorArray.from_numpy_ndarray(rows), family) == fl.score(
        rows, family
    )
    with pytest.raises(fl.InvalidValue, match="is a Period"):
        fl.Predictor("poisson").update(pa.array(MONTHS)[0])
    assert fl.score(COUNTS, "poisson", by=pa.array(BINS)) == fl.score(COUNTS, "poisson", by=BINS)


@pytest.mark.parametrize("export", [Stream, Batch, lambda x: Stream(pa.table({"x": x}))])
def test_any_exporter_is_a_column(export):
    x, keys = export(pa.array(COUNTS)), pa.array(["a", "b", None] * 20)
    losses = fl.losses(x, "poisson")
    assert isinstance(losses, np.ndarray)
    assert_array_equal(losses, LOSSES)
    assert fl.score(x, "poisson", by=export(keys)) == fl.score(COUNTS, "poisson", by=keys)


def test_a_stream_of_batches_is_a_dataframe_and_is_read_once():
    table = pa.table({"count": COUNTS, "shop": ["a", "b"] * 30})
    for stream in table.to_reader, lambda: Stream(table.to_reader()):
        assert fl.select(stream()) == fl.select(table)
        assert fl.score(COUNTS, "poisson", by=stream()) == fl.score(COUNTS, "poisson", by=table)
    assert_array_equal(fl.losses(table.select(["count"]).to_reader(), "poisson"), LOSSES)


def test_a_duckdb_relation():
    duckdb = pytest.importorskip("duckdb")
    assert fl.score(duckdb.sql("from range(9)"), "poisson") == fl.score(range(9), "poisson")


@pytest.mark.parametrize("hold", [np.asarray, np.ma.asarray, pd.DataFrame, pl.DataFrame])
def test_n_rows_of_one_number_are_a_column(hold):
    x = hold(COUNTS[:, None])
    assert_array_equal(np.asarray(fl.losses(x, "poisson")), LOSSES)
    assert fl.select(COUNTS[:, None]).codelengths == fl.select(COUNTS).codelengths


KEYS = {
    "months": MONTHS.where(COUNTS != 3),
    "fiscal weeks": DAYS.dt.to_period("W-WED"),
    "hours long ago": pd.Series(pd.PeriodIndex.from_ordinals(COUNTS - 10**7, freq="2h")),
    "bins": BINS,
    "whole bins": pd.cut(pd.Series(COUNTS), [0, 3, 20], right=False),
    "bins of dates": pd.cut(DAYS, 3),
    "bins of durations": pd.cut(DAYS - DAYS[0], 3),
}


@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_periods_and_intervals_as_keys_survive_a_checkpoint(keys):
    codes, distinct = pd.factorize(keys, use_na_sentinel=False)
    predictor, numbered = (fl.Predictor("poisson", warmup=1) for _ in range(2))
    numbered.learn(COUNTS[:40], by=codes[:40])
    predictor.learn(COUNTS[:40], by=keys[:40])
    predictor = pickle.loads(pickle.dumps(fl.Predictor.from_json(predictor.to_json())))
    losses = predictor.update(COUNTS[40:], by=keys[40:].tolist())
    assert_array_equal(losses, numbered.update(COUNTS[40:], by=codes[40:]))
    assert predictor.score["key"].tolist() == [None if pd.isna(key) else key for key in distinct]
    assert predictor[keys[0]].score.n == (codes == 0).sum()
    table = fl.score(COUNTS, "poisson", by=keys)
    assert table.to_pandas()["key"].dtype == keys.dtype
    assert table.to_polars().height == len(distinct)


def test_which_periods_and_intervals_are_one_key():
    same = [pd.Interval(0, 1), pd.Interval(0.0, 1.0)]
    others = [pd.Interval(0, 1, "left"), pd.Period("2020", "Y"), pd.Period("2020", "M")]
    assert fl.score(range(5), "poisson", by=same + others)["n"].tolist() == [2, 1, 1, 1]
