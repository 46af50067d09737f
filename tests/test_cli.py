"""The subcommands give the library's answers, whatever the batches, formats and restarts."""

import csv
import gzip
import io
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import flatleader as fl
from flatleader.cli.errors import Refusal
from flatleader.cli.read import blocks
from flatleader.cli.spelling import parse_families, parse_family

WEATHER = Path(__file__).parents[1] / "examples" / "nyc_weather.csv"
RANDOM = np.random.default_rng(5)
SALES = pd.DataFrame({"shop": RANDOM.choice(["a", "b", "c"], 200), "x": RANDOM.poisson(4, 200)})
SCORE = ("-c", "x", "--by", "shop", "-f", "poisson")


@pytest.fixture
def run(cli):
    """Runs a command beside sales.csv."""
    SALES.to_csv("sales.csv", index=False)
    return cli


def frame(text):
    return pd.read_csv(io.StringIO(text))


def assert_same(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-11, atol=1e-11)


def test_select_as_json(run):
    found = json.loads(run("select", WEATHER, "--column", "humid", "--format", "json"))
    humid = pd.read_csv(WEATHER)["humid"]
    expected = fl.select(humid)
    assert (found["best"], found["n"], found["missing"]) == (expected.best, 8702, 1)
    assert {row["family"]: row["codelength"] for row in found["ranking"]} == pytest.approx(
        expected.codelengths, rel=1e-11
    )
    normal = next(row for row in found["ranking"] if row["family"] == "normal")
    assert normal["params"] == pytest.approx({"mean": humid.mean(), "sd": humid.std(ddof=0)})
    assert found["excluded"]["beta"].startswith("row 1: 59.37 is outside")


def test_select_by_key_in_every_format(run, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100_000)
    weather = pd.read_csv(WEATHER)
    expected = fl.select(weather["humid"], by=weather["hour"])
    command = ("select", WEATHER, "--column", "humid", "--by", "hour")
    found = json.loads(run(*command, "--format", "json"))
    assert found["key"] == list(map(str, expected["key"]))
    assert found["best"] == list(expected["best"])
    assert len(set(found["best"])) > 1
    run(*command, "-o", "out.parquet")
    for table in frame(run(*command, "--format", "csv")), pd.read_parquet("out.parquet"):
        assert list(table["best"]) == found["best"]
        assert_same(table["margin"], expected["margin"])
    hours = [line.split()[0] for line in run(*command).splitlines()[4:28]]
    assert hours == list(map(str, range(24)))


def test_select_with_families_and_a_criterion(run):
    options = ("-f", "poisson, binomial(trials=30)", "-f", "beta", "--criterion", "ml")
    table = frame(run("select", "sales.csv", "-c", "x", *options, "--format", "csv"))
    table, x = table.set_index("family"), SALES["x"]
    assert_same(table["codelength"]["poisson"], -stats.poisson.logpmf(x, x.mean()).sum())
    binomial = -stats.binom.logpmf(x, 30, x.mean() / 30).sum()
    assert_same(table["codelength"]["binomial(trials=30)"], binomial)
    assert isinstance(table["excluded"]["beta"], str)


def test_select_with_p_values(run):
    command = ("select", "sales.csv", "-c", "x", "-f", "poisson,geometric", "--p-values")
    expected = fl.select(SALES["x"], ["poisson", "geometric"]).p_values
    table = frame(run(*command, "--format", "csv")).set_index("family")
    assert table["p_value"].to_dict() == pytest.approx(expected, rel=1e-9, abs=0)
    keyed = fl.select(SALES["x"], ["poisson", "geometric"], by=SALES["shop"], p_values=True)
    assert_same(
        frame(run(*command, "--by", "shop", "--format", "csv"))["p_value"], keyed["p_value"]
    )
    assert "p-value" in run(*command)
    assert "p-value" in run(*command, "--by", "shop")


def test_an_exclusion_names_the_row_of_the_file(run, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20)
    Path("in.csv").write_text("k,x\n" + "a,1.5\nb,NA\nb,2.5\n" * 5 + "b,-1\n")
    assert "row 16: -1 is outside" in run("select", "in.csv", "-c", "x", "-f", "gamma")
    assert "row 16: -1 is outside" in run("select", "in.csv", "--by", "k", "-f", "gamma")


def test_labels(run):
    found = run("select", "sales.csv", "-c", "shop", "-f", "categorical", "--format", "json")
    shares = SALES["shop"].value_counts(normalize=True).to_dict()
    assert json.loads(found)["params"]["p"] == pytest.approx(shares)
    table = frame(run("score", "sales.csv", "-c", "shop", "-f", "categorical(['a', 'b', 'c'])"))
    assert_same(table["loss"], fl.losses(SALES["shop"], fl.Categorical(["a", "b", "c"])))


@pytest.mark.parametrize("by", [(), ("--by", "shop"), ("--by", "shop", "--by", "x")])
def test_plot(run, by):
    pytest.importorskip("matplotlib")
    SALES[:12].assign(shop="$\\bad$", x=SALES["x"] % 2, y=SALES["x"]).to_csv("in.csv", index=False)
    run("select", "in.csv", "-c", "y", *by, "--plot", "fit.png")
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("format", ["table", "csv", "json", "jsonl", "parquet"])
@pytest.mark.parametrize("by", [(), ("--by", "shop")])
def test_a_file_with_no_rows(run, format, by):
    Path("in.csv").write_text("shop,x\n")
    run("select", "in.csv", "-c", "x", *by, "--format", format, "-o", "selected")
    run("score", "in.csv", "-c", "x", *by, "-f", "normal", "--format", format, "-o", "scored")
    assert sorted(path.name for path in Path().glob("s[ec]*")) == ["scored", "selected"]


def test_score_keeps_each_row_and_adds_its_loss(run, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100)
    table = frame(run("score", "sales.csv", *SCORE, "--half-life", 30, "--warmup", 2))
    pd.testing.assert_frame_equal(table[["shop", "x"]], SALES)
    expected = fl.losses(SALES["x"], "poisson", by=SALES["shop"], half_life=30, warmup=2)
    assert_same(table["loss"], expected)


def test_score_reads_what_it_writes(run):
    expected = frame(run("score", "sales.csv", *SCORE))["loss"]
    for name in ["out.tsv", "out.jsonl", "out.parquet", "out.csv.gz"]:
        run("score", "sales.csv", *SCORE, "-o", name)
        again = frame(run("score", name, *SCORE))
        assert_same(again[["loss", "loss_2"]].T, [expected, expected])
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).startswith(b"shop,x,loss\n")


def test_json_lines_keep_their_types(run):
    row = {"id": 2**70 + 1, "tags": {"a": [1, "b"]}, "ok": True, "code": "007", "x": 3}
    Path("in.jsonl").write_text(json.dumps(row))
    found = run("score", "in.jsonl", "-c", "x", "-f", "poisson", "--format", "jsonl")
    assert json.loads(found) == row | {"loss": None}


def test_a_vector_takes_several_columns(run):
    shares = np.random.default_rng(1).dirichlet([2, 3, 4], 30)
    pd.DataFrame(shares, columns=list("abc")).to_csv("in.csv", index=False)
    table = frame(run("score", "in.csv", "-c", "a", "-c", "b", "-c", "c", "-f", "dirichlet(3)"))
    assert_same(table["loss"], fl.losses(shares, fl.Dirichlet(3)))
    for command in "score", "select":
        assert "3 times" in run(command, "in.csv", "-c", "a", "-f", "dirichlet(3)", status=1)
        assert "--column once" in run(
            command, "in.csv", "-c", "a", "-c", "b", "-f", "beta", status=1
        )


def test_an_alert_singles_out_the_impossible_wind(run):
    command = ("score", WEATHER, "-c", "wind_speed", "-f", "exponential", "--alert", "1e-6")
    [alert] = csv.DictReader(io.StringIO(run(*command, "--side", "upper")))
    assert (alert["row"], alert["wind_speed"]) == ("1010", "1048.36")
    assert -math.inf < float(alert["log_tail"]) < math.log(1e-6)


@pytest.mark.parametrize("side", ["lower", "upper", "both"])
def test_alerts_are_the_rows_with_small_tails(run, side):
    table = frame(run("score", "sales.csv", *SCORE, "--alert", 0.1, "--side", side))
    tails = fl.tails(SALES["x"].to_numpy(), "poisson", by=SALES["shop"], side=side)
    assert list(table["row"]) == list(np.flatnonzero(tails <= 0.1) + 1) != []
    assert_same(np.exp(table["log_tail"]), tails[tails <= 0.1])


def test_evidence(run):
    command = ("evidence", "sales.csv", "-c", "x", "--against", "geometric", "--using", "poisson")
    expected = fl.evidence(SALES["x"].to_numpy(), "geometric", "poisson")
    assert_same(frame(run(*command))["log_e"], expected)
    refuting = np.flatnonzero(expected >= math.log(20)) + 1
    assert list(frame(run(*command, "--alert", 0.05))["row"]) == list(refuting) != []


def test_confidence(run):
    table = frame(run("confidence", "sales.csv", *SCORE, "--level", 0.9))
    expected = fl.confidence_sequence(SALES["x"], "poisson", 0.9, by=SALES["shop"])
    assert_same(table[["lower", "upper"]].T, expected)


@pytest.mark.parametrize(
    "command",
    [
        ("score", *SCORE),
        ("score", "-c", "x", "-f", "normal", "--half-life", 10),
        ("evidence", "-c", "x", "--by", "shop", "--against", "poisson"),
        ("confidence", *SCORE),
    ],
)
def test_resuming_is_not_having_stopped(run, command):
    parts = []
    for rows in SALES[:0], SALES[:5], SALES[5:120], SALES[120:]:
        rows.to_csv("part.csv", index=False)
        parts += run(*command, "part.csv", "--state", "state.json").splitlines()[1:]
    whole = run(*command, "sales.csv").splitlines()
    expected, found = frame("\n".join(whole)), frame("\n".join([whole[0], *parts]))
    assert_same(found.iloc[:, 1:], expected.iloc[:, 1:])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("dirty.csv", *SCORE), "row 201, column 'x': 'four' is not a number"),
        (("negative.csv", *SCORE), "row 201, column 'x': -1 is outside the support of poisson"),
        (("absent.csv", *SCORE), "absent.csv: No such file"),
        (("sales.csv", *SCORE, "--half-life", 5), "state.json was saved with other options"),
        (("sales.csv", *SCORE, "-f", "normal"), "state.json was saved with poisson"),
        (("sales.csv", "-c", "x", "-f", "poisson"), "state.json was saved with --by"),
        (("sales.csv", *SCORE, "--state", "dirty.csv"), "dirty.csv: cannot read the saved state"),
        (("sales.csv", *SCORE, "--state", "absent/state"), "absent/state: No such file"),
        (("sales.csv", *SCORE, "-o", "./sales.csv"), "both the input and the output"),
        (("sales.csv", *SCORE, "-o", "state.json"), "both the output and the state"),
        (("sales.csv", *SCORE, "--side", "upper"), "--side needs --alert"),
    ],
)
def test_a_failed_run_changes_no_file(run, monkeypatch, arguments, message):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    for name, cell in ("dirty.csv", "four"), ("negative.csv", "-1"):
        Path(name).write_text(Path("sales.csv").read_text() + f"a,{cell}\n")
    files = ("--state", "state.json", "-o", "out.csv")
    run("score", "sales.csv", *SCORE, *files)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    error = run("score", *files, *arguments, status=1)
    assert message in error
    assert error.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_names_stay_text(run):
    Path("in.csv").write_text("=k\x1b[2J,[b]x\x07\n@a\x1b[31m,1\n")
    command = ("select", "in.csv", "--by", "=k\x1b[2J")
    for text in run(*command), run("select", "in.csv", "-c", "\x1b[0m", status=1):
        assert text.replace("\n", "").isprintable()
        assert "[b]x" in text
    assert [line[:2] for line in run(*command, "--format", "csv").splitlines()] == ["'=", "'@"]


@pytest.mark.parametrize(
    "family",
    [
        fl.NegativeBinomial(),
        fl.Normal(mean=-1.5),
        fl.Binomial(12),
        fl.Categorical(["a,b", "c)"]),
        fl.Mixture([fl.Poisson(), fl.Binomial(3)]),
    ],
    ids=repr,
)
def test_a_family_is_spelt_as_it_prints(family):
    assert parse_families(f"{family.label}, {family!r}") == [family, family]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pareto()", r"pareto\(scale=\.\.\."),
        ("binomial(n=3)", r"binomial\(trials=\.\.\."),
        ("binomial(trials=len('abc'))", "not a plain value"),
        ("__import__('os').getcwd()", "not a family"),
        ("poisson(", "not a family"),
        ("poisson, normal", "one family"),
    ],
)
def test_a_family_is_never_run_as_code(text, message):
    with pytest.raises(Refusal, match=message):
        parse_family(text)


def test_a_column_of_words_is_selected_as_labels(run):
    expected = run("select", "sales.csv", "-c", "shop", "--families", "categorical")
    assert "Best: categorical" in expected
    assert run("select", "sales.csv", "-c", "shop").startswith(expected)
    assert "categorical family" in run("score", "sales.csv", "-c", "shop", "-f", "beta", status=1)


def test_rows_without_a_forecast_are_counted(run):
    Path("in.csv").write_text("x\n1\nNA\n2\n4\n3\n")
    run("score", "in.csv", "-f", "normal", "--warmup", 3, "--alert", 1e-6)
    assert "3 of 5 rows had no forecast, and so could not alert" in run.said
    run("score", "in.csv", "-f", "normal", "--warmup", 3)
    assert "3 of 5 rows had no forecast, and so no loss" in run.said
    run("score", "sales.csv", *SCORE)
    assert run.said == ""


def test_many_keys_are_scored_in_larger_batches_alike(cli, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 40_000)
    sales = pd.DataFrame({"shop": np.arange(48_000) % 12_000, "x": RANDOM.poisson(4, 48_000)})
    sales.to_csv("many.csv", index=False)
    found = frame(cli("score", "many.csv", *SCORE, "--warmup", 1))["loss"]
    assert_same(found, fl.losses(sales.x, "poisson", by=sales.shop, warmup=1))
    with open("many.csv", "a") as file:
        file.write("1,2,3\n")
    assert "row 48,001 has more cells" in cli("score", "many.csv", *SCORE, status=1)


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [(["x"], "name a column with --column"), (["-c", "x", "--by", "shop,x"], "repeat the option")],
)
def test_columns_named_the_wrong_way_get_the_cure(run, arguments, cure):
    assert cure in run("select", "sales.csv", *arguments, status=1)


def test_help_has_sections_and_no_types_beside_flags(cli):
    text = cli("score", "--help")
    assert "\nFile layout:\n" in text
    assert "<bool>" not in text
    assert "<list" not in text
