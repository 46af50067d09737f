"""Selection among families and among sets of covariates."""

import json
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from regression_cases import CASES, MODELS, rows_of

import flatleader as fl
import flatleader.dask


@pytest.mark.parametrize("name", [name for name in CASES if "(" not in name])
def test_the_true_family_and_covariates_win(name):
    y, inputs = CASES[name].draw(1500, 3)
    selection = fl.select(y, subsets=True, **inputs)
    assert (selection.family.name, selection.covariates) == (name, [0, 1])
    assert selection.best == f"{name} ~ x0 + x1"
    assert selection.best in repr(selection)


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name].size and "(" not in name])
def test_the_true_family_of_a_rate_wins(name):
    y, inputs = CASES[name].draw(1500, None)
    assert fl.select(y, **inputs).best == name


def test_the_criteria_are_their_definitions():
    y, inputs = CASES["gamma"].draw(300)
    score = fl.score(y, "gamma", **inputs)
    bic = score.hindsight + 2 * np.log(300)
    for criterion, wanted in {
        "ml": score.hindsight,
        "aic": score.hindsight + 4,
        "bic": bic,
        "flattened": score.codelength,
        "plugin": fl.score(y, "gamma", strategy="plugin", **inputs).codelength,
        "mdl": -np.log((np.exp(-bic) + np.exp(-score.codelength)) / 2),
    }.items():
        selection = fl.select(y, ["gamma", "poisson"], criterion=criterion, **inputs)
        assert selection.codelengths == {"gamma": pytest.approx(wanted, 1e-12)}
        assert "outside the support of poisson" in selection.excluded["poisson"]


def test_every_subset_is_scored_on_the_same_rows():
    y, inputs = CASES["normal"].draw(200)
    frame = pd.DataFrame(inputs["covariates"], columns=["a", "b"]).assign(c=list("uvwx") * 50)
    frame.loc[:9, "b"] = np.nan
    selection = fl.select(y, ["normal"], covariates=frame, subsets=[[], ["a"], ["c", "a"]])
    assert list(selection.codelengths) == ["normal ~ a", "normal ~ a + c", "normal ~ 1"]
    assert {score.n for score in selection.scores.values()} == {selection.n} == {190}
    assert list(selection.stderr) == ["intercept", "a"]
    with pytest.raises(ValueError, match="'d' is not among the covariates"):
        fl.select(y, covariates=frame, subsets=[["d"]])


def test_a_bad_input_is_an_error_and_no_exclusion():
    with pytest.raises(fl.InvalidValue, match="row 1: -1 is no exposure"):
        fl.select([1, 2, 3], exposure=[1, -1, 1])


def test_keys_and_the_command_line(cli):
    parts = [CASES[name].draw(600) for name in ("poisson", "negative_binomial")]
    frame = pd.concat(
        pd.DataFrame(
            {"k": key, "y": y, "e": own["exposure"], "x": own["covariates"][:, 0] + 0}
        ).assign(z=own["covariates"][:, 1])
        for key, (y, own) in enumerate(parts)
    ).sample(frac=1, random_state=0)
    table = fl.select(frame.y, by=frame.k, exposure=frame.e, covariates=frame[["x", "z"]])
    assert dict(zip(table["key"], table["best"], strict=True)) == {
        0: "poisson",
        1: "negative_binomial",
    }
    frame.to_csv("rows.csv", index=False)
    options = [
        "select",
        "rows.csv",
        "-c",
        "y",
        "--exposure",
        "e",
        "--covariate",
        "x",
        "--covariate",
        "z",
    ]
    assert cli(*options, "--subsets").startswith("negative_binomial ~ x + z is best")
    assert json.loads(cli(*options, "--format", "json"))["best"] == "negative_binomial"
    assert "poisson" in cli(*options, "--by", "k")
    by_key = json.loads(cli(*options, "--by", "k", "--format", "json"))
    assert list(by_key["params"][0]["coefficients"]) == ["intercept", "x", "z"]
    each = json.loads(cli("select", "rows.csv", "-c", "e", "-c", "x", "--format", "json"))
    assert each["key"] == ["e", "x"]
    assert each["best"] == list(fl.select(frame[["e", "x"]])["best"])


def assert_alike(found, wanted):
    """One pass has the same codelengths, and a hindsight that is close."""
    assert (found.best, found.n, found.missing) == (wanted.best, wanted.n, wanted.missing)
    assert found.excluded.keys() == wanted.excluded.keys()
    for name in list(wanted.scores)[:2]:
        assert found.scores[name].codelength == pytest.approx(wanted.scores[name].codelength, 1e-10)
        assert found.codelengths[name] == pytest.approx(wanted.codelengths[name], abs=2)
    assert found.params.keys() == wanted.params.keys()
    for name, value in wanted.params.items():
        assert_allclose(found.params[name], value, rtol=0.1, atol=0.03)


@pytest.mark.parametrize(("name", "columns"), [one for one in MODELS if "(" not in one[0]])
def test_a_selector_resumes_and_agrees_with_select(name, columns):
    y, inputs = CASES[name].draw(900, columns)
    y[5], subsets = np.nan, True if columns else None
    selector = fl.Selector(subsets=subsets)
    for rows in np.split(np.arange(900), [0, 1, 300]):
        selector = pickle.loads(pickle.dumps(fl.Selector.from_json(selector.to_json())))
        selector.update(y[rows], **rows_of(inputs, rows))
    assert_alike(selector.result(), fl.select(y, subsets=subsets, **inputs))


@pytest.fixture
def mixed():
    """Two keys with outcomes of different kinds, and a covariate that is of no use."""
    parts = [CASES[name].draw(500) for name in ("gamma", "bernoulli")]
    frames = [
        pd.DataFrame(own["covariates"], columns=["a", "b"]).assign(y=y, key=key, c=list("uv") * 250)
        for key, (y, own) in enumerate(parts)
    ]
    return pd.concat(frames).sample(frac=1, random_state=0).reset_index(drop=True)


def test_each_key_has_its_own_candidates_in_a_selector_and_in_dask(mixed):
    names, parts = ["a", "b", "c"], dd.from_pandas(mixed, npartitions=3)
    wanted = fl.select(mixed, by="key", covariates=names, subsets=True)
    assert sorted(wanted["best"]) == ["bernoulli ~ a + b", "gamma ~ a + b"]
    selector = fl.Selector(subsets=True)
    for rows in slice(400), slice(400, None):
        selector.update(mixed[rows], by="key", covariates=names)
    lazy = flatleader.dask.select(parts, by="key", covariates=names, subsets=True)
    for found in selector.result(), lazy:
        assert [list(found[name]) for name in ("key", "best", "n")] == [
            list(wanted[name]) for name in ("key", "best", "n")
        ]
        assert list(found["params"][0]["coefficients"]) == ["intercept", "a", "b"]


def test_dask_searches_more_covariates_than_a_selector_can():
    y, inputs = CASES["poisson"].draw(600, 7)
    lazy = {keyword: da.from_array(values, 250) for keyword, values in inputs.items()}
    found = flatleader.dask.select(da.from_array(y, 250), ["poisson"], subsets=True, **lazy)
    assert_alike(found, fl.select(y, ["poisson"], subsets=True, **inputs))
    with pytest.raises(ValueError, match="at most 6 covariates, not 7"):
        fl.Selector(subsets=True).update(y, **inputs)


def test_a_selector_names_the_row_that_excludes_a_family():
    y, inputs = CASES["gamma"].draw(100)
    y[70] = -2.5
    selector = fl.Selector(["normal", "gamma"])
    for rows in slice(50), slice(50, None):
        selector.update(y[rows], **rows_of(inputs, rows))
    assert selector.result().excluded == {"gamma": "row 70: -2.5 is outside the support of gamma"}


def test_a_selector_that_refuses_a_batch_is_as_it_was():
    selector = fl.Selector(["binomial", "beta_binomial"])
    for _ in range(2):
        saved = selector.to_json()
        with pytest.raises(fl.InvalidValue, match="row 1: -1 is no number of trials"):
            selector.update([1, 2, 3], trials=[5, -1, 5])
        assert selector.to_json() == saved
        selector.update([1, 2, 3] * 9, trials=5)
    assert selector.result().best == "binomial"
    with pytest.raises(ValueError, match="pass trials="):
        selector.update([1])
    plain = fl.Selector()
    plain.update([1, 2, 3])
    with pytest.raises(ValueError, match="had no inputs"):
        plain.update([1], exposure=[2])
