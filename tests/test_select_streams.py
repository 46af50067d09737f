"""Selection in batches, by key, by column and in parts: every way gives the same answer."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import flatleader as fl


def mixed_series():
    """Columns of many kinds, several of which change their kind late."""
    rng = np.random.default_rng(5)
    counts = rng.poisson(3, 90).astype(float)
    return {
        "counts": np.where(rng.random(90) < 0.1, np.nan, counts),
        "late fraction": np.append(counts, [2.5, *rng.gamma(3, 1, 9)]),
        "late negative": np.append(rng.gamma(2, 1, 70), -1),
        "late variety": np.append(np.full(30, 4.0), rng.integers(0, 200, 60)),
        "heights": rng.normal(170, 8, 80).round(),
        "ratings": rng.choice([1.0, 2, 5], 120),
        "constant": np.full(12, 2.5),
        "absent": np.full(3, np.nan),
        "infinite": np.array([1.5, 2, np.inf, 3]),
    }


SERIES = mixed_series()


def interleaved():
    keys = np.repeat(list(SERIES), [len(x) for x in SERIES.values()])
    np.random.default_rng(6).shuffle(keys)
    x = np.empty(len(keys))
    for key, values in SERIES.items():
        x[keys == key] = values
    return x, keys


def assert_same(found, expected, *, rows_agree=True):
    assert (found.best, found.n, found.missing) == (expected.best, expected.n, expected.missing)
    assert found.codelengths == pytest.approx(expected.codelengths, rel=1e-11)
    assert found.excluded.keys() == expected.excluded.keys()
    assert found.notes == expected.notes
    assert found.excluded == expected.excluded or not rows_agree


def in_parts(selector, parts):
    """As a cluster would, with everything that travels pickled."""
    before = selector.summarise([])
    for x, by in parts:
        summary = before if by is None else before.subset(by)
        later = fl.Selector.after(pickle.loads(pickle.dumps(summary)))
        later.update(x, by)
        selector.append(pickle.loads(pickle.dumps(later)))
        before += selector.summarise(x, by)
    return selector.result()


def in_batches(selector, parts):
    for x, by in parts:
        selector.update(x, by)
    return selector.result()


@pytest.mark.parametrize("run", [in_batches, in_parts])
@pytest.mark.parametrize("name", SERIES)
def test_any_split_gives_the_same_selection(name, run):
    parts = np.split(SERIES[name], [0, 1, 3, 3, 11, 50, 89])
    assert_same(run(fl.Selector(), [(x, None) for x in parts]), fl.select(SERIES[name]))


def test_each_key_has_its_own_candidates():
    x, keys = interleaved()
    table = fl.select(x, by=keys)
    assert table["key"].tolist() == list(dict.fromkeys(keys))
    for row in table.rows():
        alone, full = fl.select(SERIES[row["key"]]), table.selection(row["key"])
        assert_same(full, alone, rows_agree=False)
        assert (row["best"], row["n"], row["missing"]) == (alone.best, alone.n, alone.missing)
        assert row["margin"] == pytest.approx(alone.margin, nan_ok=True)
        assert row["runner_up"] == [*alone.codelengths, None, None][1]
        assert (row["params"], row["reason"]) == (full.params, full.reason)
    assert table.selection("infinite").reason.startswith(f"row {np.argmax(np.isinf(x))}: inf")
    with pytest.raises(KeyError, match="nobody"):
        table.selection("nobody")


@pytest.mark.parametrize("run", [in_batches, in_parts])
def test_any_split_of_keyed_rows_gives_the_same_table(run):
    x, keys = interleaved()
    cuts = [0, 2, 40, 40, 300]
    found = run(fl.Selector(), zip(np.split(x, cuts), np.split(keys, cuts), strict=True))
    expected = fl.select(x, by=keys)
    assert found["key"].tolist() == expected["key"].tolist()
    for key in SERIES:
        assert_same(found.selection(key), expected.selection(key))


@pytest.mark.parametrize("run", [in_batches, in_parts])
def test_labels_by_key(run):
    parts = [([None], [7]), (["x", "y", "x"], [1, 2, 1]), (["z", None, "y"], [1, 2, 1])]
    table = run(fl.Selector(), parts)
    assert table["best"].tolist() == [None, "categorical", "categorical"]
    assert table["params"].tolist() == [
        {},
        {"p": {"x": 0.5, "z": 0.25, "y": 0.25}},
        {"p": {"y": 1}},
    ]
    assert table["missing"].tolist() == [1, 0, 1]


def test_long_columns_and_threads_change_nothing():
    rng = np.random.default_rng(7)
    x = rng.gamma(2, 3, 1_300_000).astype(np.float32)
    x[1_200_000] = 0
    one, two = (fl.select(x, ["normal", "gamma"], threads=count) for count in (1, 2))
    assert one == two
    assert one.scores["normal"].regret == pytest.approx(fl.score(x, "normal").regret, rel=1e-9)
    assert one.excluded["gamma"].startswith("row 1200000:")
    keys = np.minimum(rng.geometric(0.5, len(x)), 12)
    one, two = (fl.select(x, ["normal", "gamma"], by=keys, threads=count) for count in (1, 2))
    assert one == two
    assert one.selection(keys[1_200_000]).excluded["gamma"].startswith("row 1200000:")


def test_a_failed_update_changes_nothing():
    selector = fl.Selector()
    selector.update([1, 5, 2])
    before = selector.result()
    with pytest.raises(fl.InvalidValue, match="row 1"):
        selector.update([3, "four"])
    with pytest.raises(ValueError, match="labels and others numbers"):
        selector.update(["four"])
    with pytest.raises(ValueError, match="every time, or never"):
        selector.update([3], by=["a"])
    assert selector.result() == before


def test_results_and_copies_outlive_later_updates():
    selector = fl.Selector()
    selector.update(["a", "b"], by=[1, 1])
    table, twin = selector.result(), copy.copy(selector)
    selector.update(["a", "a"], by=[1, 1])
    for earlier in (table, twin.result(), pickle.loads(pickle.dumps(table))):
        assert earlier.selection(1).params == {"p": {"a": 0.5, "b": 0.5}}


def test_a_pickled_selection_leaves_its_data_behind():
    selection = fl.select(np.random.default_rng(1).gamma(2, 1, 200_000))
    pickled = pickle.dumps(selection)
    assert len(pickled) < 250_000  # The sketch.
    assert pickle.loads(pickled) == selection


def test_parts_must_come_once_and_in_order():
    selector = fl.Selector(["poisson"])
    later = fl.Selector.after(selector.summarise([1, 2]))
    later.update([3])
    with pytest.raises(ValueError, match="only summarised"):
        later.result()
    with pytest.raises(ValueError, match="in order"):
        selector.append(later)
    with pytest.raises(ValueError, match="differ"):
        selector.summarise([1]) + fl.Selector(["geometric"]).summarise([1])


@pytest.mark.parametrize("library", [pd, pl])
def test_a_dataframe_is_selected_by_column(library):
    rng = np.random.default_rng(8)
    columns = {
        "wait": rng.exponential(2, 400),
        "day": np.arange(400).astype("M8[D]"),
        "shop": rng.choice(["north", "south"], 400),
        "sold": rng.poisson(3, 400),
        "open": rng.random(400) < 0.9,
    }
    frame = library.DataFrame(columns)
    table = fl.select(frame)
    assert table["key"].tolist() == list(columns)
    assert table["best"].tolist() == ["exponential", None, "categorical", "poisson", "bernoulli"]
    assert "date" in table["reason"][1]
    assert table.selection("sold") == fl.select(columns["sold"])
    assert table.to_pandas()["params"][3] == json.loads(table.to_polars()["params"][3])
    with pytest.raises(ValueError, match="choose one of"):
        fl.select(frame, by=frame["shop"])


def test_numbers_in_a_categorical_type_are_numbers_to_named_families():
    x = pd.Series([1, 4, 2, 2, 0], dtype="category")
    assert fl.select(x).params == {"p": {1: 0.2, 4: 0.2, 2: 0.4, 0: 0.2}}
    assert fl.select(x, ["poisson"]).params == pytest.approx({"mean": 1.8})


def test_no_rows_make_an_empty_table():
    assert len(fl.select([], by=[])) == 0
