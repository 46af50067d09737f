"""Evidence where the ratio alone is blind: after a flat start, and at a new label."""

import copy
import itertools

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from registry import MODELS

import flatleader as fl
import flatleader.dask
import flatleader.polars

THRESHOLD = np.log(20)
DENSITIES = [entry for entry in MODELS if entry.outcomes is None]


@pytest.mark.parametrize("entry", DENSITIES, ids=repr)
@pytest.mark.parametrize("flat", [8, 300])
@pytest.mark.parametrize("then", ["flat", "varied"])
def test_a_change_after_a_flat_start_is_refuted_within_ten_rows(entry, flat, then):
    x = entry.sample(0, 11)
    rows = [0] * flat + ([1] * 10 if then == "flat" else list(range(1, 11)))
    test = fl.Evidence(entry.family)
    assert test.update(x[rows])[-1] == pytest.approx(test.log_e)
    assert test.log_e > THRESHOLD
    assert test.p_value < 0.05


@pytest.mark.parametrize(
    ("against", "using", "before", "after"),
    [
        ("poisson", None, 0, 3),
        ("negative_binomial", None, 0, 3),
        ("geometric", None, 0, 3),
        ("bernoulli", None, 0, 1),
        (fl.Binomial(5), None, 5, 3),
        (fl.Categorical(3), None, 0, 2),
        ("exponential", None, 0, 1.5),
        ("exponential", "normal", 0, 1.5),
        (fl.Laplace(2), None, 2, 3),
        ("normal", "lognormal", 20.5, 35.5),
    ],
    ids=str,
)
def test_so_is_a_step_off_the_boundary_or_past_a_named_rival(against, using, before, after):
    assert fl.evidence([before] * 60 + [after] * 10, against, using)[-1] > THRESHOLD


def test_one_flat_coordinate_is_enough():
    x = np.random.default_rng(0).normal(size=(70, 3))
    x[:60, 1] = 4
    assert fl.evidence(x, fl.MultivariateNormal(3))[-1] > THRESHOLD


def test_a_flat_start_spans_chunks_gaps_and_checkpoints():
    x = np.r_[np.nan, [5.0] * 30, np.nan, [5.0] * 30, [6.0] * 10]
    test, steps = fl.Evidence("normal"), []
    for value in x.tolist():
        test = fl.Evidence.from_json(copy.copy(test).to_json())
        steps.append(test.update(value))
    np.testing.assert_allclose(steps, fl.evidence(x, "normal"))


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5])
def test_rounding_alone_keeps_the_level(share):
    # Every series of a reading that rounds to one of two values, with its exact probability. The
    # warm-up is longer than the series, which leaves only the test of the flat start.
    x = np.array([(0,) * 5 + rest for rest in itertools.product([0, 1], repeat=11)], float)
    keys = np.repeat(np.arange(len(x)), 16)
    log_e = fl.evidence(x.ravel(), "normal", "normal", by=keys, warmup=99).reshape(x.shape)
    chance = share ** x.sum(axis=1) * (1 - share) ** (15 - x.sum(axis=1))
    assert 0 < chance @ (log_e.max(axis=1) >= THRESHOLD) <= 0.05
    assert chance @ np.exp(log_e[:, -1]) <= 1


@pytest.mark.parametrize("wrap", [list, pd.Series, pd.Categorical])
@pytest.mark.parametrize("row", [0, 80])
def test_a_label_outside_the_categories_refutes(wrap, row):
    family, x = fl.Categorical(["card", "cash"]), ["card", "cash"] * 42
    x[row] = "voucher"
    np.testing.assert_array_equal(fl.evidence(wrap(x), family) == np.inf, np.arange(84) >= row)
    test = fl.Evidence.from_json(fl.Evidence(family, family).to_json())
    assert (test.update("voucher"), test.p_value) == (np.inf, 0)
    with pytest.raises(fl.InvalidValue, match="not among the categories"):
        fl.losses(x, family)


@pytest.mark.parametrize(
    ("x", "family", "typed"),
    [
        (["card", "cash"] * 40 + ["gift"], fl.Categorical(["card", "cash"]), "['card', 'cash']"),
        ([20.5] * 71 + [35.5] * 10, fl.Normal(), ""),
    ],
)
def test_polars_dask_and_the_command_line_agree(x, family, typed, cli):
    frame, expected = pd.DataFrame({"x": x}), fl.evidence(x, family)
    assert expected[-1] > THRESHOLD
    in_polars = pl.DataFrame({"x": x}).select(pl.col("x").flatleader.evidence(family))
    np.testing.assert_allclose(in_polars["x"], expected)
    in_dask = flatleader.dask.evidence(dd.from_pandas(frame, npartitions=3).x, family)
    np.testing.assert_allclose(in_dask.compute(), expected)
    frame.to_csv("in.csv", index=False)
    cli("evidence", "in.csv", "--against", f"{family.name}({typed})", "-o", "out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv")["log_e"], expected)
