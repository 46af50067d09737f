"""Whatever the first release saved or pickled still opens, whole, and goes on from there."""

import base64
import gzip
import json
import pickle
import subprocess
import sys

import pytest
from make_released import CASES, COMMANDS, FIXTURES, STOP, command_line, facts, plain, resumed

import flatleader as fl

SAVED = {
    line["name"]: line
    for line in map(json.loads, gzip.decompress(FIXTURES.read_bytes()).splitlines())
}
FORMS = [(name, form) for name in CASES for form in ("pickle", "json") if form in SAVED[name]]

# What depends on which candidates, rivals or values of r the library chooses.
RANKING = {"best", "runner_up", "margin", "reason", "codelengths", "excluded", "params"}
TESTS = {"log_e", "p_value", "known_p_values"}
GRID = {"codelength", "hindsight", "regret", "r", "negative_binomial"}


def may_differ(name, is_resumed):
    """The names of the facts that a later release is free to change."""
    free = {"reason"}
    if CASES[name].is_open and name.startswith("select"):
        free |= RANKING | {"negative_binomial"}
    if CASES[name].is_open and name.startswith("evidence") and is_resumed:
        free |= TESTS | {"rows"}
    if "unknown r" in name:
        free |= GRID | {"rows"}
    if "p-values" in name and is_resumed:
        free |= TESTS
    return free


def assert_holds(found, expected, free=(), path=""):
    """Everything expected is found. More names, such as those of new families, are welcome."""
    if isinstance(expected, dict):
        for name in expected.keys() - free:
            assert name in found, f"{path}/{name}"
            # A family's own parameters stay, whoever wins.
            inner = set(free) - {"params"} if name == "scores" else free
            assert_holds(found[name], expected[name], inner, f"{path}/{name}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for place, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, free, f"{path}/{place}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-9, nan_ok=True), path
    else:
        assert found == expected, path


def opened(name, form):
    if form == "pickle":
        return pickle.loads(base64.b64decode(SAVED[name]["pickle"]))
    parts = tuple(getattr(fl, kind).from_json(text) for kind, text in SAVED[name]["json"])
    return parts if len(parts) > 1 else parts[0]


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_it_reports_what_it_did(name, form):
    one = opened(name, form)
    found = facts(one[0] if isinstance(one, tuple) else one)
    assert_holds(plain(found), SAVED[name]["facts"], may_differ(name, is_resumed=False))


@pytest.mark.parametrize(("name", "form"), [f for f in FORMS if SAVED[f[0]]["resumed"]])
def test_it_saves_again_and_resumes(name, form):
    one = pickle.loads(pickle.dumps(opened(name, form)))
    found = resumed(one, CASES[name])
    assert_holds(plain(found), SAVED[name]["resumed"], may_differ(name, is_resumed=True))


@pytest.mark.parametrize("name", ["predictor, unknown r", "predictor, unknown r, keyed"])
def test_the_negative_binomial_keeps_what_it_learnt_about_r(name):
    x, by = CASES[name].rest()
    losses = opened(name, "json").update(x, by=by)
    assert losses == pytest.approx(SAVED[name]["resumed"]["rows"], abs=0.1, nan_ok=True)


@pytest.mark.parametrize("name", ["evidence, poisson", "evidence, exponential"])
def test_evidence_against_a_wrong_family_goes_on_growing(name):
    evidence = opened(name, "json")
    evidence.update(*CASES[name].rest())
    assert evidence.log_e > SAVED[name]["facts"]["log_e"]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_state_file_of_the_command_line_resumes(name, tmp_path):
    (kind, arguments), saved = COMMANDS[name], SAVED[f"command, {name}"]
    state = tmp_path / "state.json"
    state.write_text(saved["state"])
    command = command_line(arguments, slice(STOP, None), state)
    subprocess.run([sys.executable, "-m", "flatleader", *command], check=True)
    # How the command spells a key is free, but each series must have met its own rows.
    assert_holds(plain(facts(kind.load(state))), saved["resumed"], {"key"})
