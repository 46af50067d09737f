"""The paper's findings, at the quick size. A bound on a random quantity is 4 standard errors."""

import csv
import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import special, stats

import flatleader as fl
from flatleader import experiments
from flatleader.experiments._criteria import CRITERIA, evidence_for_poisson

QUICK = experiments.suite(quick=True)
TRIALS = 40_000

WORST_CASES = {
    10: [1.539062, 1.636050, 1.736152, 1.952727, 2.397895],
    100: [2.580971, 2.765607, 2.876200, 3.115265, 4.615121],
    1000: [3.696431, 3.914658, 4.026368, 4.267682, 6.908755],
}
BEST_TO_WORST = ["NML", "SNML", "KT", "flattened", "Laplace"]

# From an independent simulation of 200,000 trials at n = 30: on Poisson data, on geometric data.
TABLE_TRIALS = 200_000
ERRORS = {
    "known mean": (0.0015, 0.0021),
    "ML": (0.0010, 0.0046),
    "Bayes": (0.0014, 0.0035),
    "plug-in": (0.0091, 0.0011),
    "flattened": (0.0025, 0.0029),
}
BIASES = {
    "known mean": (0, 0),
    "ML": (0.40, 1.98),
    "Bayes": (-0.33, 1.40),
    "plug-in": (-1.97, -6.05),
    "flattened": (-0.45, -1.95),
}


@pytest.fixture(scope="module")
def worst():
    return QUICK["worst-case-regret"]().panels["bernoulli"]


@pytest.fixture(scope="module")
def errors():
    return QUICK["error-probability"]().panels


@pytest.fixture(scope="module")
def biases():
    return QUICK["bias"]().panels


@pytest.fixture(scope="module")
def growth():
    return QUICK["regret-growth"]().panels


def point(panel, name, n=30):
    """A curve's value and its standard error."""
    curve, index = panel.curves[name], panel.n.tolist().index(n)
    return curve.values[index], curve.errors[index]


def exceeds(larger, smaller):
    """Both points may come from the same trials, so allow for any correlation."""
    return larger[0] - smaller[0] > 4 * (larger[1] + smaller[1])


@pytest.mark.parametrize("n", WORST_CASES)
def test_worst_case_regrets_are_the_tabulated_ones(worst, n):
    assert [worst.at(n)[name] for name in BEST_TO_WORST] == pytest.approx(WORST_CASES[n], abs=5e-7)


def test_worst_case_regrets_follow_their_formulas(worst):
    n, values = worst.n, {name: curve.values for name, curve in worst.curves.items()}
    section_4 = np.log(16 / np.pi) / 2 + np.log(special.poch(n, 0.5))
    assert values["flattened"] == pytest.approx(section_4, rel=1e-10)
    assert values["Laplace"] == pytest.approx(np.log(n + 1), rel=1e-10)
    assert np.all(values["SNML"] <= np.log(n + 1) / 2 + 0.5)
    assert np.all(np.diff([values[name] for name in BEST_TO_WORST[:4]], axis=0) > -1e-12)


@pytest.mark.parametrize(
    ("name", "options"),
    [("SNML", {"strategy": "snml"}), ("flattened", {"start": fl.Start(0.5, 0)})],
)
def test_dynamic_programming_agrees_with_trying_every_sequence(worst, name, options):
    sequences = itertools.product([0, 1], repeat=9)
    largest = max(fl.score(x, "bernoulli", **options).regret for x in sequences)
    assert worst.at(9)[name] == pytest.approx(largest, rel=1e-12)


def test_each_criterion_against_its_definition():
    samples = np.random.default_rng(0).poisson(3, (40, 6))
    samples[0], samples[1, :3] = 0, 0
    n, totals = np.arange(1, 7), samples.cumsum(axis=1)

    def log_ratio(x, mean):
        return stats.poisson.logpmf(x, mean) - stats.nbinom.logpmf(x, 1, 1 / (1 + mean))

    def later(terms):
        return np.pad(terms.cumsum(axis=1), [(0, 0), (1, 0)])

    x, estimate, weight = samples[:, 1:], ((totals + 0.5) / n)[:, :-1], n[:-1]
    half_q = (x - estimate) ** 2 / estimate / 2
    flattening = np.log((weight + half_q) / (weight + half_q / (estimate + 1)))
    bayes = stats.nbinom.logpmf(x, totals[:, :-1] + 0.5, weight / (weight + 1))
    bayes -= special.betaln(totals[:, 1:] + 0.5, weight + 1)
    bayes += special.betaln(totals[:, :-1] + 0.5, weight)
    best = [log_ratio(samples[:, :i], totals[:, [i - 1]] / i).sum(axis=1) for i in n]
    expected = {
        "known mean": log_ratio(samples, 4).cumsum(axis=1),
        "ML": np.transpose(best),
        "Bayes": later(bayes),
        "plug-in": later(log_ratio(x, estimate)),
        "flattened": later(log_ratio(x, estimate) + flattening),
    }
    for name, evidence in zip(CRITERIA, evidence_for_poisson(samples, 4), strict=True):
        assert evidence == pytest.approx(expected[name], abs=1e-11), name


def test_a_start_moves_only_the_plug_in_codes():
    x = np.random.default_rng(0).poisson(3, (40, 6))
    weight = np.arange(6) + 2
    estimate = (2 * 1.5 + x.cumsum(axis=1) - x) / weight
    plug_in = stats.poisson.logpmf(x, estimate) - stats.nbinom.logpmf(x, 1, 1 / (1 + estimate))
    half_q = (x - estimate) ** 2 / estimate / 2
    flattening = np.log((weight + half_q) / (weight + half_q / (estimate + 1)))
    plug_in[:, 0] = flattening[:, 0] = 0
    evidence = evidence_for_poisson(x, 4, fl.Start(1.5, 2))
    assert evidence[3] == pytest.approx(plug_in.cumsum(axis=1), abs=1e-11)
    assert evidence[4] == pytest.approx((plug_in + flattening).cumsum(axis=1), abs=1e-11)
    assert evidence[:3].tolist() == evidence_for_poisson(x, 4)[:3].tolist()


def test_other_means_and_lengths():
    counts = np.arange(200)
    poisson, geometric = stats.poisson.pmf(counts, 1.5), stats.nbinom.pmf(counts, 1, 1 / 2.5)
    panels = experiments.error_probability(20_000, means=(1.5, 20), n=[1, 50]).panels
    assert (panels["mixed"].n.tolist(), panels["mixed"].title[-3:]) == ([1, 50], "1.5")
    value, error = point(panels["poisson"], "known mean", 1)
    assert value == pytest.approx(poisson[poisson <= geometric].sum(), abs=4 * error)
    # With one outcome, Bayes has coded nothing, so its bias is minus the divergence.
    value, error = point(experiments.bias(20_000, mean=1.5, n=[1]).panels["poisson"], "Bayes", 1)
    assert value == pytest.approx(-stats.entropy(poisson, geometric), abs=4 * error)


@pytest.mark.parametrize("name", CRITERIA)
@pytest.mark.parametrize(("column", "source"), list(enumerate(["poisson", "geometric"])))
def test_errors_and_biases_are_the_tabulated_ones(errors, biases, name, column, source):
    both_runs = math.sqrt(1 + TRIALS / TABLE_TRIALS)
    expected = ERRORS[name][column]
    error = math.sqrt(expected * (1 - expected) / TRIALS)
    bound = 4 * error * both_runs + 0.00005  # The last term is the table's rounding.
    assert errors[source].at(30)[name] == pytest.approx(expected, abs=bound)

    value, error = point(biases[source], name)
    assert value == pytest.approx(BIASES[name][column], abs=4 * error * both_runs + 0.005)


def test_flattening_repairs_the_plug_in_on_poisson_data(errors):
    poisson = errors["poisson"]
    assert exceeds(point(poisson, "plug-in"), point(poisson, "flattened"))

    def fall(name):
        (early, early_error), (late, late_error) = (point(poisson, name, n) for n in (4, 20))
        return math.log(early / late), math.hypot(early_error / early, late_error / late)

    # On a log scale the plug-in's error falls too slowly.
    assert exceeds(fall("known mean"), fall("plug-in"))
    assert exceeds(fall("flattened"), fall("plug-in"))


@pytest.mark.parametrize(("panel", "n"), [("mixed", 15), ("mixed, larger mean", 12)])
def test_on_an_even_mixture_the_plug_in_errs_most(errors, panel, n):
    assert errors[panel].at(n)["known mean"] == 1
    for name in "flattened", "Bayes":
        assert exceeds(point(errors[panel], "plug-in", n), point(errors[panel], name, n))


@pytest.mark.parametrize("source", ["poisson", "geometric"])
def test_ml_favours_poisson_most_and_the_plug_in_least(biases, source):
    panel = biases[source]
    for n in 10, 20, 30:
        for larger, smaller in itertools.pairwise(["ML", "Bayes", "flattened", "plug-in"]):
            if {larger, smaller} != {"Bayes", "flattened"} or source == "geometric":
                assert exceeds(point(panel, larger, n), point(panel, smaller, n))
    assert exceeds(point(panel, "plug-in", 10), point(panel, "plug-in", 30))


@pytest.mark.parametrize(
    ("panel", "plug_in", "k"),
    [
        ("overdispersed", 2.5, 1),
        ("underdispersed", 0.1, 1),
        ("non-random", 2, 1),
        ("four moments", 5 / 6, 1),
        ("two moments", 1.5, 1),
        ("k = 2", 1.75, 2),
        ("k = 9", 6.75, 9),
    ],
)
def test_slopes_are_half_the_trace_and_half_of_k(growth, panel, plug_in, k):
    # The slope is a limit, and is taken from n = 10,000. What is left by then is about
    # E[Q²]/(8n·log 10), or of order n^(−1/3) for t(3) data, where Q has no variance.
    remainder = 10_000 ** (-1 / 3) if panel == "two moments" else 0.005
    for name, expected in ("plug-in", plug_in), ("flattened", k / 2):
        slope = growth[panel].curves[name].slope
        assert slope.theory == pytest.approx(expected)
        assert slope.value == pytest.approx(expected, abs=4 * slope.error + remainder * expected)


@pytest.mark.parametrize(("panel", "k"), [("one moment", 1), ("k = 2, two moments", 2)])
def test_flattening_fails_where_the_statistic_has_no_variance(growth, panel, k):
    assert growth[panel].curves["flattened"].slope.theory is None
    assert exceeds(point(growth[panel], "flattened", 100_000), (k / 2 * math.log(100_000), 0))


def test_a_result_depends_on_the_seed_and_not_on_the_threads(monkeypatch):
    shares = []
    first = experiments.bias(2600, seed=1, progress=shares.append).rows()
    assert shares == [0.25, 0.5, 0.75, 1]
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    assert experiments.bias(2600, seed=1).rows() == first
    assert experiments.bias(2600, seed=2).rows() != first


def test_a_ratio_to_no_errors_is_missing_and_can_be_drawn():
    pytest.importorskip("matplotlib")
    result = experiments.error_probability(20)
    assert math.isnan(result.panels["mixed, larger mean"].at(30)["ML"])
    assert len(result.plot().axes) == 4


@pytest.mark.parametrize(
    "call",
    [
        lambda: experiments.worst_case_regret(10**6),
        lambda: experiments.error_probability(0),
        lambda: experiments.bias(10**12),
        lambda: experiments.bias(n=range(10**12)),
        lambda: experiments.bias(mean=0),
        lambda: experiments.regret_growth(length=10),
    ],
)
def test_sizes_past_the_limits_are_refused(call):
    with pytest.raises(ValueError, match=r"must be (from|above)"):
        call()


def test_importing_the_package_leaves_the_experiments_out():
    code = "import sys, flatleader; sys.exit('flatleader.experiments' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_command_writes_every_figure_and_its_numbers(tmp_path, errors):
    out = tmp_path / "new" / "figures"
    command = [sys.executable, "-m", "flatleader", "paper", "--quick", "--out", out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert sorted(done.stdout.splitlines()) == sorted(map(str, out.iterdir()))
    for name in QUICK:
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")

    def read(name):
        return list(csv.DictReader((out / name).read_text(encoding="utf-8").splitlines()))

    written = {
        row["curve"]: float(row["value"])
        for row in read("error-probability.csv")
        if (row["panel"], row["n"]) == ("poisson", "30")
    }
    assert written == errors["poisson"].at(30)
    assert len(read("regret-growth-slopes.csv")) == 18
