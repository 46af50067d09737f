"""Saved state goes between the library and the command line, and only with its own columns."""

import copy
import datetime
import json
import pickle
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flatleader as fl

SCORE = ("score", "in.csv", "-f", "poisson", "--state", "state.json")
KEYS = [
    (1, "1"),
    (1, "1.0"),
    (2**70, str(2**70)),
    (0.1, "0.1"),
    (Decimal("2.50"), "2.5"),
    (True, "TRUE"),
    (datetime.date(2024, 2, 29), "2024-02-29"),
    (datetime.date(2024, 2, 29), "2024-02-29 00:00:00.000"),
    (datetime.datetime(2024, 2, 29, 23, 30), "2024-03-01T00:30:00+01:00"),
    (uuid.UUID(int=255), str(uuid.UUID(int=255)).upper()),
    (pd.Period("2024-02"), "2024-02"),
]


def write(*lines):
    Path("in.csv").write_text("".join(f"{line}\n" for line in lines), "utf-8")


def counts():
    score = fl.Predictor.load("state.json").score
    return dict(zip(score["key"].tolist(), score["n"].tolist(), strict=True))


@pytest.mark.parametrize(("key", "text"), [*KEYS, (" e\u0301", "\u00e9"), ("", "")], ids=repr)
def test_keys_of_the_library_go_on_in_the_command_line(cli, key, text):
    predictor = fl.Predictor("poisson")
    predictor.learn([5] * 30, by=[key] * 30)
    predictor.save("state.json")
    write("shop,sold", f"{text},500")
    assert len(cli(*SCORE, "--by", "shop", "--alert", 1e-6).splitlines()) == 2
    assert list(counts().values()) == [31]
    assert fl.Predictor.load("state.json")[key].score.n == 31


@pytest.mark.parametrize(("key", "text"), KEYS, ids=repr)
def test_keys_of_the_command_line_go_on_in_the_library(cli, key, text):
    write("shop,sold", f"{text},5", "other,5")
    cli(*SCORE, "--by", "shop")
    predictor = copy.copy(pickle.loads(pickle.dumps(fl.Predictor.load("state.json"))))
    predictor.learn([5, 5], by=[key, text])
    predictor.update(5, by=key)
    assert key in predictor
    assert predictor[key].score.n == predictor.subset([key])[text].score.n == 4
    predictor.save("state.json")
    assert counts() == {text: 4, "other": 1}


def test_keys_of_several_columns_and_of_evidence(cli):
    test = fl.Evidence("poisson", "geometric")
    test.update([1], by=[(7, "a")])
    test.save("state.json")
    write("shop,till,sold", "7,a,1", "8,1,1")
    options = ("--against", "poisson", "--using", "geometric", "--state", "state.json")
    cli("evidence", "in.csv", "--by", "shop", "--by", "till", *options)
    test = fl.Evidence.load("state.json")
    test.update([1], by=[np.array([8]), np.array([1])])
    assert json.loads(test.to_json())["keys"] == [[7, "a"], [8, "1"]]
    assert (test[7, "a"].n, test[8, 1].n) == (2, 2)
    assert "for by" in cli("evidence", "in.csv", "-c", "sold", "--by", "shop", *options, status=1)


def test_the_library_alone_keeps_a_number_apart_from_its_text():
    predictor = fl.Predictor("poisson")
    predictor.learn([1], by=[1])
    assert "1" not in fl.Predictor.from_json(predictor.to_json())


@pytest.mark.parametrize(("saved", "new"), [("North", "NORTH"), (7, "007"), ("7", "7.0")])
def test_another_spelling_of_a_saved_key_is_pointed_out(cli, saved, new):
    predictor = fl.Predictor("poisson")
    predictor.learn([5] * 20_001, by=[*map(str, range(100, 20_100)), saved])
    predictor.save("state.json")
    write("shop,sold", f"{new},5")
    cli(*SCORE, "--by", "shop")
    assert f"the saved key '{saved}' and the key '{new}' look alike" in cli.said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("-c", "till", "--by", "shop"), "'sold' for column, and this run has 'till'"),
        (("-c", "sold", "--by", "till"), "'shop' for by, and this run has 'till'"),
        (("-c", "sold", "--by", "shop", "--by", "till"), "this run has 'shop', 'till'"),
    ],
)
def test_other_columns_are_refused(cli, options, message):
    write("shop,till,sold", "1,1,5")
    cli(*SCORE, "-c", "sold", "--by", "shop")
    fl.Predictor.load("state.json").save("state.json")
    before = Path("state.json").read_bytes()
    assert message in cli(*SCORE, *options, status=1)
    assert Path("state.json").read_bytes() == before
    cli(*SCORE, "-c", "SOLD", "--by", "Shop")
    assert counts() == {"1": 2}


def test_a_lone_column_is_recorded_by_its_header(cli):
    write("ms", "1")
    cli(*SCORE)
    write("bytes", "1")
    assert "'ms' for column" in cli(*SCORE, status=1)


def test_the_width_of_the_library_s_keys_is_checked(cli):
    predictor = fl.Predictor("poisson")
    predictor.learn([1], by=[("a", "b")])
    predictor.save("state.json")
    write("shop,sold", "a,1")
    assert "keys of 2 columns" in cli(*SCORE, "--by", "shop", status=1)


def test_a_file_that_is_learnt_again_is_pointed_out(cli):
    for lines, is_again in (["1"], False), ([], True), (["2"], False):
        if lines:
            write("ms", *lines)
        cli(*SCORE)
        assert ("has already learnt in.csv" in cli.said) == is_again
    assert fl.Predictor.load("state.json").score.n == 3
