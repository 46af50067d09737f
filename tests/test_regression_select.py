"""Selection among families and among sets of covariates."""

import json

import numpy as np
import pandas as pd
import pytest
from regression_cases import CASES

import flatleader as fl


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
