"""With `by`, each key gets the very numbers that its rows would get alone."""

import datetime as dt
import decimal
import threading
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from registry import MODELS

import flatleader as fl

RNG = np.random.default_rng(5)
CODES = np.r_[0, 1, 2, 3, RNG.integers(0, 4, 116)]
X = RNG.poisson(3 + 5 * CODES).astype(float)


def alone(per_row, x, codes, *arguments, **options):
    results = np.empty(len(x))
    for code in set(codes.tolist()):
        results[codes == code] = per_row(x[codes == code], *arguments, **options)
    return results


LOSSES = alone(fl.losses, X, CODES, "poisson")


@pytest.mark.parametrize("entry", MODELS, ids=repr)
@pytest.mark.parametrize("options", [{}, {"half_life": 20}], ids=str)
def test_every_family_matches_separate_series(entry, options):
    x = entry.sample(1, len(CODES))
    x[[7, 50]] = np.nan
    for codes in CODES, np.sort(CODES):
        for per_row in fl.losses, fl.regrets:
            expected = alone(per_row, x, codes, entry.family, **options)
            assert_array_equal(per_row(x, entry.family, by=codes, **options), expected)
        for row in fl.score(x, entry.family, by=codes, **options).rows():
            score = fl.score(x[codes == row["key"]], entry.family, **options)
            for name in "n", "missing", "warmup", "codelength", "hindsight", "regret":
                assert row[name] == getattr(score, name)
            for name, value in score.params.items():
                assert row[name] == (list(value.values()) if isinstance(value, dict) else value)


def test_tails_and_mixtures_match_separate_series():
    for family in "poisson", "negative_binomial", fl.Mixture(["poisson", "geometric"]):
        losses, tails = fl.Predictor(family).watch(X, by=CODES)
        assert losses == pytest.approx(alone(fl.losses, X, CODES, family), rel=1e-13, nan_ok=True)
        assert_array_equal(tails, alone(fl.tails, X, CODES, family, "both", log=True))
        assert_array_equal(fl.tails(X, family, by=CODES), alone(fl.tails, X, CODES, family))


@pytest.mark.parametrize("shape", ["dense", "sparse", "sorted", "runs", "lopsided"])
def test_threads_change_no_bit(shape):
    rng, n = np.random.default_rng(2), 300_000
    keys = {
        "dense": rng.integers(-20, 20, n),
        "sparse": rng.integers(0, 40, n) * 2**57,
        "sorted": np.arange(n) // 7001,
        "runs": (np.arange(n) // 7001) * 31 % 47,
        "lopsided": np.where(rng.random(n) < 0.9, 0, rng.integers(1, 9, n)),
    }[shape]
    x = rng.gamma(3, 2, n)
    expected = alone(fl.losses, x, keys, "gamma")
    for threads in 1, 3:
        assert_array_equal(fl.losses(x, "gamma", by=keys, threads=threads), expected)
    assert_array_equal(fl.score(x, "gamma", by=keys, threads=3)["key"], pd.unique(keys))


WORDS = ["b", "", "a key too long to be held inline, é", None]
NUMBERS = [7, -1, 2**53 + 1, None]
DAYS = [dt.date(2024, 2, 29), dt.date(1969, 12, 31), dt.date(2024, 3, 1), None]
TIMES = [dt.datetime(2024, 1, 1, 1), dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 0, 0, 0, 1)]


def chunks(values, kind):
    return pa.chunked_array([pa.array(values[:1] + values[:50], kind)[1:], [], values[50:]], kind)


CONTAINERS = {
    "list": (WORDS, list),
    "generator": (NUMBERS, iter),
    "object": (WORDS, lambda keys: np.array(keys, object)),
    "U": ([*WORDS[:3], "bb"], np.array),
    "S": ([b"b", b"", b"\xff", b"bb"], np.array),
    "StringDType": (WORDS, lambda keys: np.array(keys, np.dtypes.StringDType(na_object=None))),
    "int8": ([-128, 127, 0, 5], lambda keys: np.array(keys, np.int8)),
    "uint64": ([2**64 - 1, 0, 2**63, 5], lambda keys: np.array(keys, np.uint64)),
    "big-endian": ([1, 256, 0, 5], lambda keys: np.array(keys, ">i4")),
    "strided": ([1, 256, 0, 5], lambda keys: np.array(keys[::-1])[::-1]),
    "float": ([0.5, 2, np.inf, None], lambda keys: np.array(keys, np.float32)),
    "masked": (
        [3, 0, 1, None],
        lambda keys: np.ma.masked_equal([-1 if k is None else k for k in keys], -1),
    ),
    "datetime64": (DAYS, lambda keys: np.array(keys, "M8[ns]")),
    "timedelta64": (
        [dt.timedelta(seconds=s) for s in (1, 60, 0, -0.5)],
        lambda keys: np.array(keys, "m8[ms]"),
    ),
    "mixed": ([1, "1", True, uuid.UUID(int=1)], list),
    "pandas str": (WORDS, pd.Series),
    "pandas python str": (WORDS, lambda keys: pd.Series(keys, dtype="string[python]")),
    "pandas Index": (WORDS, pd.Index),
    "pandas Int64": (NUMBERS, lambda keys: pd.Series(keys, dtype="Int64")),
    "pandas arrow": (NUMBERS, lambda keys: pd.Series(keys, dtype="int64[pyarrow]")),
    "pandas category": (WORDS, lambda keys: pd.Series(keys, dtype="category")),
    "pandas zone": (
        [*TIMES, None],
        lambda keys: pd.Series(keys).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    ),
    "polars String": (WORDS, lambda keys: pl.concat([pl.Series(keys[:9]), pl.Series(keys)[9:]])),
    "polars Categorical": (WORDS, lambda keys: pl.Series(keys, dtype=pl.Categorical)),
    "polars Enum": (WORDS, lambda keys: pl.Series(keys, dtype=pl.Enum(["z", *WORDS[2::-1]]))),
    "polars Int64": (NUMBERS, pl.Series),
    "polars Date": (DAYS, pl.Series),
    "polars zone": ([*TIMES, None], lambda keys: pl.Series(keys).dt.replace_time_zone("UTC")),
    "polars Decimal": ([*map(decimal.Decimal, ["1.50", "2", "-0.25"]), None], pl.Series),
    "arrow string": (WORDS, lambda keys: chunks(keys, pa.string())),
    "arrow large": (WORDS, lambda keys: chunks(keys, pa.large_string())),
    "arrow view": (WORDS, lambda keys: chunks(keys, pa.string_view())),
    "arrow dictionary": (WORDS, lambda keys: pa.array(keys).dictionary_encode()),
    "arrow int": (NUMBERS, pa.array),
    "arrow date": (DAYS, pa.array),
}


@pytest.mark.parametrize(("labels", "make"), CONTAINERS.values(), ids=CONTAINERS)
def test_a_key_is_the_same_in_any_container(labels, make):
    keys = [labels[code] for code in CODES]
    assert_array_equal(fl.losses(X, "poisson", by=make(keys)), LOSSES)
    table = fl.score(X, "poisson", by=make(keys))
    assert table["n"].tolist() == np.bincount(CODES).tolist()
    assert len(table.to_pandas()) == 4

    predictor = fl.Predictor("poisson")
    predictor.update(X, by=make(keys))
    restored = fl.Predictor.from_json(predictor.to_json())
    for named in labels, table["key"], restored.score["key"]:
        assert [restored[key].score.n for key in named] == table["n"].tolist()
    restored.update(X, by=keys)
    assert restored.score["n"].tolist() == (2 * table["n"]).tolist()


def test_strings_that_share_their_ends_stay_apart():
    words = ["a" * n for n in range(20)] + ["\0" * n for n in range(1, 20)]
    words += ["a" * i + "b" + "a" * (n - i) for n in range(19) for i in range(n + 1)]
    table = fl.score(np.ones(2 * len(words)), "poisson", by=pl.Series(words * 2))
    assert table["key"].tolist() == words


def test_every_kind_of_missing_is_one_key_and_minus_zero_is_zero():
    for keys in (
        [None, 0, np.nan, -0.0, pd.NA, pd.NaT],
        np.array([np.nan, 0, -np.nan, -0.0, np.nan, np.nan]),
        pa.array([None, 0.0, np.nan, -0.0, None, None], pa.float32()),
        pl.Series([None, 0.0, np.nan, -0.0, None, None]),
    ):
        assert fl.score(np.ones(6), "poisson", by=keys)["n"].tolist() == [4, 2]


def test_several_columns():
    shop, late = np.array(["x", "y"])[CODES // 2], CODES % 2 == 1
    pairs = [("x", False), ("x", True), ("y", False), ("y", True)]
    columns = {"shop": shop, "late": late}
    predictor = fl.Predictor("poisson")
    for by in (
        [shop, late],
        (shop.tolist(), late.tolist()),
        columns,
        pd.DataFrame(columns),
        pd.MultiIndex.from_arrays([shop, late]),
        pl.DataFrame(columns),
        pa.table(columns),
        [pairs[code] for code in CODES],
    ):
        assert_array_equal(fl.losses(X, "poisson", by=by), LOSSES)
        assert fl.score(X, "poisson", by=by)["key"].tolist() == pairs
        predictor.update(X, by=by)
    predictor.update(3, by=("y", True))
    assert predictor.score["key"].tolist() == pairs
    assert predictor["y", True].score.n == 8 * np.sum(CODES == 3) + 1
    assert predictor.score.to_polars()["key"].struct.unnest().rows() == pairs


def test_batches_and_single_rows_continue_each_series():
    predictor, keys = fl.Predictor("poisson"), np.array(["d", "c", "b", "a"])[CODES]
    losses = [
        [predictor.update(X[0], by=keys[0])],
        predictor.update(X[1:3], by=keys[1:3]),
        predictor.update([], by=[]),
        predictor.update(X[3:70], by=keys[3:70]),
        [predictor.update(x, by=key) for x, key in zip(X[70:], keys[70:], strict=True)],
    ]
    assert np.concatenate(losses) == pytest.approx(LOSSES, rel=1e-12, nan_ok=True)
    assert predictor.score["key"].tolist() == ["d", "c", "b", "a"]
    assert predictor.subset(["a", "z", "c", "a"]).score["key"].tolist() == ["c", "a"]
    assert predictor["a"].predictive().mean() == pytest.approx(X[CODES == 3].mean(), rel=0.05)
    assert "a" in predictor
    assert "z" not in predictor


@pytest.mark.parametrize("keys", [[1, 2, 9, 1, 9, 2], [1, 1, 9, 2, 2, 2]])
def test_an_error_names_the_earliest_row_and_changes_nothing(keys):
    predictor = fl.Predictor("poisson")
    predictor.update(X, by=CODES)
    before = predictor.to_json()
    with pytest.raises(fl.InvalidValue, match=r"row 2: -1 .* poisson"):
        predictor.update([1, 1, -1, -2, 1, -3], by=keys)
    with pytest.raises(fl.InvalidValue, match=r"row 4: .*2\^53"):
        predictor.update(np.array([1, 1, 1, 1, 2**60, 1]), by=keys)
    with pytest.raises(fl.InvalidValue):
        predictor.update(-1, by="new")
    assert predictor.to_json() == before


@pytest.mark.parametrize(
    ("by", "error", "message"),
    [
        (CODES[1:], ValueError, "each of the 120 rows, but has 119"),
        ([CODES, CODES[1:]], ValueError, "but has 119"),
        ("shop", TypeError, "not its name"),
        ({}, ValueError, "no column"),
        (CODES + 1j, TypeError, "complex cannot be a key"),
        (np.zeros((120, 2, 2)), ValueError, "one-dimensional"),
        (pd.Series(CODES)[::-1], ValueError, "different indexes"),
    ],
)
def test_bad_keys_are_refused(by, error, message):
    with pytest.raises(error, match=message):
        fl.losses(pd.Series(X), "poisson", by=by)


def test_a_predictor_has_keys_always_or_never():
    keyed, single = fl.Predictor("poisson"), fl.Predictor("poisson")
    keyed.update(1, by="a")
    single.update(1)
    for call in lambda: keyed.update(1.0), lambda: keyed.update([1]), keyed.predictive:
        with pytest.raises(ValueError, match="a series for each key"):
            call()
    with pytest.raises(ValueError, match="without keys"):
        single.update(1, by="a")
    with pytest.raises(KeyError):
        keyed["b"]


def test_too_many_large_states_are_refused():
    with pytest.raises(ValueError, match=r"1000 keys are too many.*4 GiB"):
        fl.score(np.zeros(1000), fl.Categorical(10**6), by=np.arange(1000))


def test_threads_share_a_predictor():
    predictor = fl.Predictor("poisson")

    def work():
        for _ in range(20):
            predictor.update(np.tile(X, 9), by=np.tile(CODES, 9))

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert predictor.score["n"].tolist() == (720 * np.bincount(CODES)).tolist()


def test_a_table_joins_back_to_its_dataframe():
    shops = [WORDS[code] for code in CODES]
    frame = pl.DataFrame({"key": pl.Series(shops, dtype=pl.Categorical), "x": X})
    scores = fl.score(frame["x"], "poisson", by=frame["key"]).to_polars()
    joined = frame.join(scores, on="key", nulls_equal=True, maintain_order="left")
    assert joined["n"].to_list() == np.bincount(CODES)[CODES].tolist()
    numbers = fl.score(X, "poisson", by=[NUMBERS[code] for code in CODES])
    assert numbers.to_polars()["key"].to_list() == NUMBERS
    assert numbers.to_pandas()["key"].tolist() == [*NUMBERS[:3], pd.NA]
    hours = fl.Predictor("poisson")
    hours.update([1, 2, 3], by=TIMES)
    assert hours.score.to_polars()["key"].to_list() == TIMES


def test_a_table_with_vector_parameters_and_a_key_with_no_outcome():
    table = fl.score([np.nan, 0, 1, 1, 1], fl.Categorical(2), by=list("abbbb"))
    assert_array_equal(table["p"], [[np.nan, np.nan], [0.25, 0.75]])
    assert table.to_pandas()["p"][1].tolist() == table.to_polars()["p"][1].to_list() == [0.25, 0.75]


def test_an_empty_table():
    table = fl.score([], "poisson", by=[])
    assert len(table) == len(table.to_pandas()) == len(table.to_polars()) == 0
    assert repr(table).endswith("(0 rows)")


def test_keys_are_shown_as_text():
    table = fl.score(np.ones(30), "poisson", by=["<b>\x1b[2J\n", *map(str, range(29))])
    lines = repr(table).splitlines()
    assert lines[1].startswith(r"<b>\x1b[2J\n ")
    assert (len(lines), lines[-1]) == (15, "(30 rows)")
    assert r">&lt;b&gt;\x1b[2J\n</td>" in table._repr_html_()
