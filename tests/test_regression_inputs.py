"""Exposure, trials and covariates through every way in."""

import io
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from regression_cases import CASES, MODELS, rows_of

import flatleader as fl
import flatleader.dask
import flatleader.polars


@pytest.fixture(scope="module")
def claims():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": random.uniform(18, 80, 600).round(1),
            "region": random.choice(["north", "east", "south"], 600),
            "years": random.gamma(2, 1, 600).round(2) + 0.01,
            "shop": random.integers(3, size=600),
            "order": random.permutation(600),
        }
    )
    rate = np.exp(0.02 * frame.age + 0.5 * (frame.region == "south"))
    return frame.assign(claims=random.poisson(rate * frame.years))


def keywords(frame):
    return {"exposure": frame["years"], "covariates": frame[["age", "region"]]}


@pytest.mark.parametrize("half_life", [None, 50])
@pytest.mark.parametrize(("name", "columns"), MODELS)
def test_chunks_steps_checkpoints_and_keys_change_nothing(name, columns, half_life):
    case = CASES[name]
    y, inputs = case.draw(240, columns)
    whole = fl.losses(y, case.family, half_life=half_life, **inputs)
    predictor, parts = fl.Predictor(case.family, half_life=half_life), []
    for rows in slice(0), slice(3), 3, 4, slice(5, 100), 100, slice(101, None):
        parts.append(predictor.update(y[rows], **rows_of(inputs, rows)))
        predictor = pickle.loads(pickle.dumps(predictor))
    assert_allclose(np.hstack(parts), whole, rtol=1e-10)

    keys = np.arange(240) % 2
    keyed = fl.losses(y, case.family, by=keys, half_life=half_life, **inputs)
    odd = rows_of(inputs, keys == 1) | {"half_life": half_life}
    assert_allclose(keyed[1::2], fl.losses(y[1::2], case.family, **odd), rtol=1e-10)
    table, score = (
        fl.score(y, case.family, by=keys, **inputs),
        fl.score(y[1::2], case.family, **odd),
    )
    assert table["hindsight"][1] == pytest.approx(score.hindsight, 1e-11)
    for parameter, value in score.params.items():
        assert_allclose(table[parameter][1], value, rtol=1e-7)


@pytest.mark.parametrize("half_life", [None, 3000])
@pytest.mark.parametrize(
    ("name", "columns"),
    [("poisson", None), ("binomial", None), ("negative_binomial(r)", None), ("lognormal", 3)],
)
def test_summaries_merge_and_threads_change_no_bit(name, columns, half_life):
    case = CASES[name]
    y, inputs = case.draw(70_000, columns)
    y[::977] = np.nan
    whole = fl.losses(y, case.family, threads=1, half_life=half_life, **inputs)
    assert_array_equal(fl.losses(y, case.family, threads=2, half_life=half_life, **inputs), whole)
    first, second = (
        fl.summarise(y[rows], case.family, half_life=half_life, **rows_of(inputs, rows))
        for rows in (slice(2), slice(2, 60_000))
    )
    later = fl.Predictor.after(first + second)
    rest = slice(60_000, None)
    assert_allclose(later.update(y[rest], **rows_of(inputs, rest)), whole[rest], atol=1e-10)


@pytest.mark.parametrize(("name", "columns"), MODELS)
def test_rows_that_lack_an_input_or_have_no_size_are_missing(name, columns):
    case = CASES[name]
    y, inputs = case.draw(100, columns)
    inputs = {keyword: values.astype(float) for keyword, values in inputs.items()}
    gaps = [0, 30, 70]
    for values in inputs.values():
        values.reshape(100, -1)[gaps, -1] = np.nan
    if case.size:
        y[31] = inputs[case.size][31] = 0
        gaps.append(31)
    kept = np.delete(np.arange(100), gaps)
    is_testable = not ("gamma" in name and columns)
    for function in fl.losses, fl.tails, *[fl.evidence] * is_testable:
        found = function(y, case.family, **inputs)
        assert np.isnan(found[gaps]).all()
        wanted = function(y[kept], case.family, **rows_of(inputs, kept))
        assert_allclose(found[kept], wanted, rtol=1e-9, atol=1e-9)
    assert fl.score(y, case.family, **inputs).missing == len(gaps)


@pytest.mark.parametrize(
    ("family", "inputs", "message"),
    [
        ("poisson", {"exposure": [1, 0, 1]}, "row 1: 2 cannot be the count of a row with no exp"),
        ("poisson", {"exposure": [1, 1, -2]}, "row 2: -2 is no exposure"),
        ("poisson", {"exposure": [1, 1]}, "each of the 3 rows, but has 2"),
        ("poisson", {"trials": [5, 5, 5]}, "takes no trials"),
        ("binomial", {"trials": [5, 1, 5]}, "row 1: 2 is more than the row's 1 trials"),
        ("binomial", {"trials": [5, 5, 5.5]}, "row 2: 5.5 is no number of trials"),
        ("binomial", {}, "needs the trials of each row"),
        (fl.Binomial(5), {"trials": [5, 5, 5]}, "fixed number of trials"),
        ("normal", {"exposure": [1, 1, 1]}, "are for counts"),
        ("beta", {"covariates": [1, 2, 3]}, "beta takes no covariates"),
        ("normal", {"covariates": [1, np.inf, 3]}, "row 1: inf cannot be a covariate"),
        ("normal", {"covariates": np.ones((2, 3))}, "each of the 3 outcomes, but has 2"),
        ("normal", {"covariates": np.ones((3, 501))}, "limited to 500 columns, not 501"),
        ("normal", {"covariates": {"a": [1, "b", 3]}}, "row 1: 'b' .* 'a'"),
        ("poisson", {"covariates": [1, 2, 3], "start": fl.Start(1)}, "a start is for"),
    ],
)
def test_mistakes_are_named(family, inputs, message):
    with pytest.raises(ValueError, match=message):
        fl.score([1, 2, 3], family, **inputs)


def test_a_stream_keeps_to_the_inputs_of_its_first_rows(claims):
    predictor = fl.Predictor("poisson")
    with pytest.raises(fl.InvalidValue):
        predictor.update([1, -1], exposure=[1, 1])
    predictor.learn(claims.claims, **keywords(claims))
    saved = predictor.to_json()
    row = {"region": "east", "age": 30}
    for inputs, message in [
        ({"covariates": row}, "pass exposure="),
        ({"exposure": 1, "trials": 1, "covariates": row}, "had no trials"),
        ({"exposure": 1, "covariates": row | {"shop": 1}}, "'shop' is not in both"),
    ]:
        with pytest.raises(ValueError, match=message):
            predictor.update(1, **inputs)
    assert predictor.to_json() == saved
    forecast = pickle.loads(pickle.dumps(predictor.predictive(exposure=2, covariates=row)))
    assert forecast.mean() == pytest.approx(2 * np.exp(0.6), rel=0.15)
    assert predictor.update(3, exposure=2, covariates=[30, "east"]) == pytest.approx(
        -forecast.logpmf(3)
    )


def test_labels_get_an_indicator_and_a_name_for_each_level_but_the_first(claims):
    matrix = np.c_[claims.age, claims.region == "north", claims.region == "south"]
    wanted = fl.score(claims.claims, "poisson", exposure=claims.years, covariates=matrix)
    frame = claims[["age", "region"]]
    for covariates in (
        frame,
        frame.astype({"region": "category"}),
        pl.from_pandas(frame),
        pa.table(frame),
        frame.to_dict("list"),
        frame.to_records(index=False),
        [frame.age, frame.region],
    ):
        score = fl.score(claims.claims, "poisson", exposure=claims.years, covariates=covariates)
        assert score.codelength == wanted.codelength
        for name in "coefficients", "stderr":
            found = score.params[name]
            assert list(found) == ["intercept", "age", "region[north]", "region[south]"]
            assert_array_equal(np.asarray(found), wanted.params[name])
            assert found[0] == found["intercept"]
    declared = pd.Categorical(claims.region, ["south", "north", "east"])
    score = fl.score(claims.claims, "poisson", covariates={"region": declared})
    assert list(score.params["stderr"])[1:] == ["region[north]", "region[east]"]


@pytest.mark.parametrize("function", ["losses", "tails", "evidence"])
def test_polars_and_dask_agree_with_one_call(claims, function):
    ordered = claims.sort_values("order")
    call = getattr(fl, function)
    wanted = call(ordered.claims, "poisson", by=ordered.shop, **keywords(ordered)).sort_index()
    expression = getattr(pl.col("claims").flatleader, function)(
        "poisson", by="shop", order_by="order", exposure="years", covariates=["age", "region"]
    )
    assert_allclose(pl.from_pandas(claims).select(expression).to_numpy()[:, 0], wanted)
    parts = dd.from_pandas(claims, npartitions=3)
    found = getattr(flatleader.dask, function)(
        parts.claims, "poisson", by=parts.shop, order_by=parts.order, **keywords(parts)
    )
    assert_allclose(found.compute(), wanted)


@pytest.mark.parametrize(("name", "columns"), [("normal", 2), ("binomial", None), ("gamma", 2)])
def test_dask_arrays_agree_with_one_call(name, columns):
    y, inputs = CASES[name].draw(500, columns)
    lazy = {keyword: da.from_array(values, 170) for keyword, values in inputs.items()}
    found = flatleader.dask.losses(da.from_array(y, 170), name, **lazy).compute()
    assert_allclose(found, fl.losses(y, name, **inputs), atol=1e-10)
    score = flatleader.dask.score(da.from_array(y, 170), name, **lazy)
    assert score.codelength == pytest.approx(fl.score(y, name, **inputs).codelength, 1e-11)


@pytest.mark.parametrize("by", [None, np.arange(600) % 2])
@pytest.mark.parametrize("family", ["negative_binomial", "normal"])
def test_a_new_label_is_as_if_declared_from_the_start(claims, family, by):
    frame = claims[["region", "age"]].copy()
    frame.loc[400::3, "region"] = "west"
    whole = fl.Predictor(family, half_life=200).watch(claims.claims, by, covariates=frame)
    predictor = fl.Predictor(family, half_life=200)
    for rows in slice(300), slice(300, None):
        keys = None if by is None else by[rows]
        found = predictor.watch(claims.claims[rows], keys, covariates=frame[rows])
        assert_allclose(found, np.array(whole)[:, rows], rtol=1e-9)
    assert "region[west]" in str(predictor.score.params if by is None else predictor.score.columns)
    test = fl.Evidence(family)
    test.update(claims.claims[:300], covariates=frame[:300])
    with pytest.raises(ValueError, match="declare them all"):
        test.update(claims.claims[300:], covariates=frame[300:])


def test_the_command_line_reads_inputs_and_resumes(cli, claims):
    claims[:250].to_csv("first.csv", index=False)
    claims[250:].to_csv("second.csv", index=False)
    options = ["-c", "claims", "--exposure", "years", "--covariate", "age", "--covariate", "region"]
    options += ["--category", "shop"]
    covariates = claims[["age", "region", "shop"]].astype({"shop": str})
    for command, column, function in [
        (["score", "-f", "poisson"], "loss", fl.losses),
        (["evidence", "--against", "poisson"], "log_e", fl.evidence),
    ]:
        resumed = [*command, *options, "--state", f"{column}.json"]
        texts = [cli(*resumed, file) for file in ("first.csv", "second.csv")]
        found = pd.concat(pd.read_csv(io.StringIO(text)) for text in texts)[column]
        wanted = function(claims.claims, "poisson", exposure=claims.years, covariates=covariates)
        assert_allclose(found, wanted, atol=1e-9)
    assert "was saved with" in cli(*resumed, "first.csv", "--covariate", "order", status=1)
