"""Saved state resumes exactly, and anything else is refused."""

import copy
import errno
import json
import os
import pickle
import stat
from pathlib import Path

import numpy as np
import pytest
from make_states import build
from numpy.testing import assert_array_equal
from registry import MODELS

import flatleader as fl

REFERENCE = Path(__file__).parent / "reference"


def read(name):
    return list(map(json.loads, (REFERENCE / name).read_text().splitlines()))


def name(case):
    return f"{case['family']} {case.get('label', '')}"


@pytest.fixture
def predictor():
    predictor = fl.Predictor("poisson", threads=1)
    predictor.update(np.arange(40) % 7, by=["a", "b"] * 20)
    return predictor


@pytest.mark.parametrize("entry", MODELS, ids=repr)
@pytest.mark.parametrize("options", [{}, {"strategy": "plugin", "half_life": 7}], ids=str)
@pytest.mark.parametrize("keys", [None, np.arange(120) % 5 % 3], ids=["single", "keyed"])
def test_resuming_gives_the_bits_of_not_having_stopped(entry, options, keys):
    x = entry.sample(0, 120)
    steady, resumed = (fl.Predictor(entry.family, **options) for _ in range(2))
    for part in np.split(np.arange(120), [0, 1, 4, 9, 50, 51]):
        resumed = fl.Predictor.from_json(resumed.to_json())
        by = None if keys is None else keys[part]
        assert_array_equal(resumed.update(x[part], by=by), steady.update(x[part], by=by))
    assert resumed.to_json() == steady.to_json()
    assert resumed.family == entry.family


@pytest.mark.parametrize("case", read("cases.jsonl"), ids=name)
def test_every_state_reached_on_hard_data_loads(case):
    family, options = build(case)
    for half_life in None, 2:
        predictor = fl.Predictor(family, **options, half_life=half_life)
        for x in case["x"][: 30 if half_life is None else 15]:
            predictor.update(x)
            saved = predictor.to_json()
            assert fl.Predictor.from_json(saved).to_json() == saved


@pytest.mark.parametrize("case", read("states-v1.jsonl"), ids=name)
def test_state_of_format_version_1_resumes(case):
    family, options = build(case)
    x, by = case["x"], case.get("by")
    losses = np.array(case.get("losses") or fl.losses(x, family, by=by, **options), float)
    whole = fl.score(x, family, by=by, **options)
    codelength = case.get("codelength") or (whole["codelength"] if by else whole.codelength)
    for stop, state in case["states"].items():
        predictor, rest = (
            fl.Predictor.from_json(json.dumps(state, indent=1)),
            slice(int(stop), None),
        )
        found = predictor.update(x[rest], by=by and by[rest])
        assert found == pytest.approx(losses[rest], rel=1e-9, abs=1e-9, nan_ok=True)
        score = predictor.score
        assert (score["codelength"] if by else score.codelength) == pytest.approx(codelength, 1e-9)


def test_the_fixtures_cover_every_family():
    saved = {case["family"] for case in read("states-v1.jsonl")}
    assert {type(entry.family).__name__ for entry in MODELS} <= saved


@pytest.mark.parametrize(
    "twin", [copy.copy, copy.deepcopy, lambda p: pickle.loads(pickle.dumps(p))]
)
def test_a_copy_is_equal_and_independent(predictor, twin):
    for original, by in (predictor, "a"), (predictor["a"], None):
        before, other = original.to_json(), twin(original)
        loss = other.update(3, by=by)
        assert original.to_json() == before
        assert original.update(3, by=by) == loss
        assert other._threads == 1


def edited(predictor, **fields):
    return json.dumps({**json.loads(predictor.to_json()), "checksum": None, **fields})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"version": 3, "states": "elsewhere"}, "version 3, which is newer"),
        ({"format": "other"}, "not saved by flatleader"),
        ({"kind": "summary"}, 'kind is "summary"'),
        ({"checksum": 1}, "checksum does not match"),
        ({"model": {"family": "cauchy"}}, "no family named"),
        ({"model": {"family": "categorical", "arguments": {"categories": 10**12}}}, "categor"),
        ({"keys": ["a", "a"]}, "repeats an earlier one"),
        ({"keys": ["a"]}, "numbers for 1 series"),
        ({"keys": ["a", {"time": 1}]}, "damaged"),
        ({"keys": None, "states": [-1.0] * 10}, "not a state that poisson can reach|numbers for"),
        ({"origins": [1]}, "too many origins"),
        ({"\x1b[2J": 1}, "unknown field `�"),
    ],
)
def test_damaged_state_is_refused(predictor, fields, message):
    with pytest.raises(ValueError, match=f"cannot read the saved state: .*({message})"):
        fl.Predictor.from_json(edited(predictor, **fields))


def test_no_truncation_or_changed_character_gives_other_state(predictor):
    text = predictor.to_json()
    for end in range(len(text)):
        with pytest.raises(ValueError, match=r"cut short|empty"):
            fl.Predictor.from_json(text[:end])
        try:
            loaded = fl.Predictor.from_json(text[:end] + chr(ord(text[end]) ^ 1) + text[end + 1 :])
        except ValueError:
            continue
        assert loaded.to_json() == text  # A seventeenth digit may round to the same float.


def test_save_keeps_permissions_and_load_names_the_file(predictor, tmp_path):
    path = tmp_path / "state.json"
    path.write_bytes(b"\xff")
    path.chmod(0o600)
    with pytest.raises(ValueError, match=r"state\.json: cannot read the saved state"):
        fl.Predictor.load(path)
    predictor.save(str(path))
    assert fl.Predictor.load(path).score == predictor.score
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert os.listdir(tmp_path) == ["state.json"]


def test_a_write_that_fails_leaves_the_old_file(predictor, tmp_path):
    resource = pytest.importorskip("resource")
    path = tmp_path / "state.json"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # As on a full disk, the system takes the first bytes and then refuses.
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
            predictor.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "old"
    assert os.listdir(tmp_path) == ["state.json"]


@pytest.mark.parametrize("kind", [fl.Predictor, fl.Evidence, fl.ConfidenceSequence])
def test_loaded_state_tells_its_model_and_whether_it_has_keys(kind):
    learner = kind("poisson", warmup=2)
    assert not learner.is_keyed
    learner.update([1, 2], by=["a", "b"])
    loaded = kind.from_json(learner.to_json())
    assert loaded.is_keyed
    assert loaded.spec == json.loads(learner.to_json())["model"]
    assert loaded.spec != kind("poisson", warmup=3).spec
