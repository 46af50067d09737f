"""The answers of the 80-digit oracle."""

import json
from pathlib import Path

import numpy as np
import pytest

import flatleader as fl

LINES = (Path(__file__).parent / "reference" / "cases.jsonl").read_text().splitlines()
CASES = [json.loads(line) for line in LINES]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['family']}: {case['label']}")
def test_whole_column_and_single_steps_match_the_oracle(case):
    family = getattr(fl, case["family"])(**case["args"])
    options = dict(case["options"])
    if "start" in options:
        options["start"] = fl.Start(*options["start"])
    expected = pytest.approx(np.array(case["losses"], float), rel=1e-9, abs=1e-9, nan_ok=True)

    predictor = fl.Predictor(family, **options)
    assert np.array([predictor.update(x) for x in case["x"]]) == expected
    assert fl.losses(case["x"], family, **options) == expected

    regret = pytest.approx(case["regret"], rel=1e-9, abs=1e-9)
    assert fl.regrets(case["x"], family, **options)[-1] == regret
    for score in predictor.score, fl.score(case["x"], family, **options):
        assert score.codelength == pytest.approx(case["codelength"], rel=1e-9, abs=1e-9)
        assert score.regret == regret
        assert score.warmup == case["losses"].count(None)


def test_a_count_may_be_given_as_a_whole_float():
    assert fl.score([3, 5], fl.Binomial(20.0)).regret == fl.score([3, 5], fl.Binomial(20)).regret
    with pytest.raises(ValueError, match=r"trials of binomial cannot be 20\.5"):
        fl.Binomial(20.5)
