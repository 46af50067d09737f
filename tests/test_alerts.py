"""Wild values, flat series, and watching without learning."""

import copy
import csv
import io
import json
import math
import pickle

import dask.array as da
import numpy as np
import polars as pl
import pytest
from scipy import stats
from test_forecast import ORDERED

import flatleader as fl
import flatleader.dask
import flatleader.polars

# A family, a source, a wild value, and a smaller one that it must not hide.
SPIKES = [
    ("normal", stats.norm(100, 5), 6000, 0),
    ("lognormal", stats.lognorm(0.2), 1e-30, 20),
    ("exponential", stats.expon(), 1e7, 40),
    ("gamma", stats.gamma(50), 1e7, 200),
    ("inverse_gaussian", stats.invgauss(0.02), 1e-7, 0.1),
    ("beta", stats.beta(200, 200), 1e-200, 0.8),
    ("von_mises", stats.vonmises(1e4), 3, 0.12),
    ("poisson", stats.poisson(20), 999_999, 70),
    ("geometric", stats.geom(0.2, -1), 999_999, 200),
    ("negative_binomial", stats.nbinom(30, 0.3), 10**9, 300),
    (fl.Binomial(10**6), stats.binom(10**6, 2e-5), 999_999, 70),
    (fl.Laplace(0), stats.laplace(), -1e7, 40),
    (fl.Mixture(["normal", "lognormal"]), stats.norm(100, 2), 1e9, 140),
]
every_spike = pytest.mark.parametrize(
    ("family", "source", "wild", "later"), SPIKES, ids=[str(case[0]) for case in SPIKES]
)


def alerts(x, family, level=1e-6, **options):
    return np.flatnonzero(fl.tails(x, family, "both", **options) < level).tolist()


def spiky(rows=3000):
    """Counts with isolated spikes, a burst, missing rows and a lasting shift."""
    x = np.random.default_rng(0).poisson(np.repeat([20, 90], rows // 2)).astype(float)
    x[[2, 40, 700, 701, 702, rows - 50]] = 99_999
    x[[5, 699, 703]] = math.nan
    return x


@every_spike
@pytest.mark.parametrize("half_life", [None, 50])
@pytest.mark.parametrize("row", [0, 5, 12, 50])
def test_a_wild_value_neither_blinds_nor_floods(family, source, wild, later, half_life, row):
    x = source.rvs(400, random_state=1).astype(float)
    x[[row, 200]] = wild, later
    assert [found for found in alerts(x, family, half_life=half_life) if found != row] == [200]


def test_a_wild_value_counts_as_missing():
    x = np.random.default_rng(2).normal(100, 5, 250)
    x[[50, 200]] = 6000, 0
    found = fl.tails(x, "normal", "both")
    assert found[200] < 1e-20
    x[50] = math.nan
    np.testing.assert_allclose(found[51:], fl.tails(x, "normal", "both")[51:], rtol=1e-9)


def test_without_robust_every_value_is_learnt_as_it_is():
    x = np.random.default_rng(2).normal(100, 5, 201)
    x[[50, 200]] = 6000, 0
    past = x[:200]
    expected = stats.t.cdf(-past.mean() / (past.std(ddof=1) * math.sqrt(1.005)), 199)
    assert fl.tails(x, "normal", "lower", robust=False)[-1] == pytest.approx(expected)
    assert fl.Predictor("normal").watch(x, side="lower", robust=False)[1][-1] == pytest.approx(
        math.log(expected)
    )


@pytest.mark.parametrize(
    ("family", "half_life"), [("normal", None), ("normal", 20), ("poisson", 20)]
)
@pytest.mark.parametrize("level", [200, 10**9])
def test_a_lasting_shift_is_learnt(family, half_life, level):
    x = np.random.default_rng(3).poisson(np.repeat([20, level], 1000))
    found = alerts(x, family, half_life=half_life)
    assert found[0] == 1000
    assert found[-1] <= alerts(x, family, half_life=half_life, robust=False)[-1] + 60


def test_waiting_times_of_zero_are_not_wild():
    x = np.random.default_rng(4).exponential(size=500).round(1)
    own, plain = (fl.tails(x, "exponential", robust=robust) for robust in (True, False))
    np.testing.assert_allclose(own, plain, rtol=1e-12)


@pytest.mark.parametrize(
    ("family", "level", "above"),
    [
        *((name, 0.3, 0.6) for name in ("normal", "lognormal", "gamma", "inverse_gaussian")),
        *(("beta", 0.3, 0.6), ("von_mises", 3, -3), ("exponential", 0, 1), (fl.Laplace(2), 2, 3)),
        *((fl.Mixture(["normal", "exponential"]), 3, 750), ("poisson", 0, 750)),
        ("negative_binomial", 0, 750),
    ],
    ids=str,
)
@pytest.mark.parametrize("options", [{}, {"half_life": 50}, {"robust": False}], ids=str)
def test_the_first_break_of_a_flat_series_alerts(family, level, above, options):
    x = [level] * 400 + [math.nan, above, level]
    logs = fl.tails(x, family, log=True, **options)
    assert -math.inf < logs[401] < math.log(1e-6)
    assert not (logs[:401] < -1).any()
    assert fl.tails(x, family, "lower", **options)[401] > 0.99


@pytest.mark.parametrize("family", ["weibull", "student_t"])
def test_so_it_does_for_a_refitted_family(family):
    assert alerts([3.0] * 100 + [750, 3], family) == [100]


def test_a_flat_series_is_not_blinded_by_its_first_break_and_can_come_alive():
    assert alerts([3.0] * 50 + [750] + [3.0] * 50 + [2.5], "normal") == [50, 101]
    x = np.r_[[5.0] * 300, np.random.default_rng(5).normal(50, 1, 300)]
    assert 300 in (found := alerts(x, "normal"))
    assert found[-1] < 320
    assert alerts([5, 5, 5, 6, 5, 4, 5, 6, 5], "normal", warmup=2) == []


def test_a_break_alerts_on_a_predictor_that_learnt_the_flat_stretch_unwatched():
    predictor = fl.Predictor("normal")
    predictor.learn([3.0] * 40)
    assert (predictor.watch([750, 3, -1], learn=False)[1] < -100).tolist() == [True, False, True]
    assert predictor.watch(750)[1] < -100


@pytest.mark.parametrize("family", ["poisson", "normal", "negative_binomial", "gamma"])
def test_watching_changes_no_loss_and_no_total(family):
    x, watched, plain = spiky(), fl.Predictor(family), fl.Predictor(family)
    np.testing.assert_array_equal(watched.watch(x[:2000])[0], plain.update(x[:2000]))
    np.testing.assert_array_equal(watched.update(x[2000:]), plain.update(x[2000:]))
    assert watched.update(85.0) == pytest.approx(plain.update(85.0), rel=1e-12)
    assert watched.score.params == pytest.approx(plain.score.params, rel=1e-12)
    assert watched.score.codelength == pytest.approx(plain.score.codelength, rel=1e-12)
    assert watched.predictive().cdf(70) == pytest.approx(plain.predictive().cdf(70), rel=1e-12)


@pytest.mark.parametrize("half_life", [None, 30])
@pytest.mark.parametrize(
    "family",
    ["poisson", "normal", "negative_binomial", fl.Mixture(["poisson", "geometric"])],
    ids=str,
)
def test_every_way_in_sets_the_same_values_aside(family, half_life):
    x, options = spiky(), {"half_life": half_life}
    expected = fl.tails(x, family, "both", log=True, **options)

    def check(found):
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-8)

    predictor, parts = fl.Predictor(family, **options), []
    for part in np.split(x, [1, 3, 8, 9, 31, 41, 701, 702, 1503, 1504]):
        parts.append(predictor.watch(part)[1])
        predictor = pickle.loads(pickle.dumps(predictor))
    check(np.concatenate(parts))
    both, keys = np.repeat(x, 2), np.tile(["a", "b"], len(x))
    check(fl.tails(both, family, "both", log=True, by=keys, **options)[1::2])
    check(fl.Predictor(family, **options).watch(both, keys)[1][::2])
    column = pl.col("x").flatleader.tails(family, side="both", log=True, **options)
    check(pl.DataFrame({"x": x}).select(column).to_numpy().ravel())
    lazy = da.from_array(x, chunks=701)
    check(flatleader.dask.tails(lazy, family, "both", log=True, **options).compute())
    np.testing.assert_allclose(
        flatleader.dask.tails(lazy, family, robust=False, **options).compute(),
        fl.tails(x, family, robust=False, **options),
        rtol=1e-6,
    )


def test_threads_set_the_same_values_aside():
    one, two = (fl.tails(spiky(300_000), "normal", threads=threads) for threads in (1, 2))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize("is_watched", [False, True])
def test_a_continuation_hands_on_what_it_set_aside(is_watched):
    x = np.random.default_rng(6).poisson(20, 300)
    x[150] = 999_999
    first, later = fl.Predictor("poisson"), fl.Predictor.after(fl.summarise(x[:100], "poisson"))
    (first.watch if is_watched else first.learn)(x[:100])
    middle = later.watch(x[100:200])[1]
    first.append(pickle.loads(pickle.dumps(later)))
    found = np.r_[middle, first.watch(x[200:])[1]]
    np.testing.assert_allclose(found, fl.tails(x, "poisson", "both", log=True)[100:], atol=1e-9)
    assert first.score.codelength == pytest.approx(fl.score(x, "poisson").codelength)


@pytest.mark.parametrize(
    ("family", "source"), [pytest.param(*c[:2], id=c[0].label) for c in ORDERED]
)
@pytest.mark.parametrize("seen", [3, 40])
def test_without_learning_each_value_is_scored_as_the_next(family, source, seen):
    x, predictor = source.rvs(seen + 20, random_state=7).astype(float), fl.Predictor(family)
    x[-3] = math.nan
    predictor.watch(x[:seen])
    saved = predictor.to_json()
    expected = [copy.copy(predictor).watch(value) for value in x[seen:]]
    found = predictor.watch(x[seen:], learn=False)
    np.testing.assert_allclose(np.transpose(found), expected, rtol=1e-8, atol=1e-9)
    assert predictor.to_json() == saved


def test_without_learning_no_key_is_added_and_bad_values_are_refused():
    predictor = fl.Predictor("poisson")
    assert np.isnan(predictor.watch([1], ["a"], learn=False)).all()
    assert not predictor.is_keyed
    predictor.learn([4] * 20, ["a"] * 20)
    saved = predictor.to_json()
    logs = predictor.watch([40, 40, 40], ["a", "new", "a"], learn=False)[1]
    assert logs[0] == logs[2] < -40
    assert np.isnan(logs[1])
    for learn in (False, True):
        with pytest.raises(fl.InvalidValue, match="row 1"):
            predictor.watch([4, -1], ["a", "a"], learn=learn)
    assert predictor.to_json() == saved


@pytest.mark.parametrize(
    ("family", "source"), [pytest.param(*c[:2], id=c[0].label) for c in ORDERED]
)
def test_bounds_are_where_alerts_begin(family, source):
    predictor = fl.Predictor(family)
    predictor.watch(source.rvs(30, random_state=8))
    bounds, x = predictor.bounds(0.2), source.rvs(300, random_state=9)
    if family.name == "von_mises":
        x = bounds[0] + (x - bounds[0]) % (2 * np.pi)
    is_usual = predictor.watch(x, learn=False)[1] >= math.log(0.2)
    np.testing.assert_array_equal(is_usual, (bounds[0] <= x) & (x <= bounds[1]))
    assert predictor.bounds(1e-12, "upper")[1] >= bounds[1]
    assert predictor.bounds(1e-12, "lower")[0] <= bounds[0]


def test_a_history_that_was_learnt_counts_as_it_is():
    x, chunked, stepped = spiky(), fl.Predictor("normal"), fl.Predictor("normal")
    for predictor in chunked, stepped:
        predictor.watch(x[10:30])
    chunked.learn(x[30:60])
    for value in x[30:60]:
        stepped.update(value)
    expected = fl.tails(x[10:90], "normal", "both", log=True, robust=False)[50:]
    for predictor in chunked, stepped:
        np.testing.assert_allclose(predictor.watch(x[60:90])[1], expected, rtol=1e-9)


@pytest.mark.parametrize(("place", "value"), [(-34, 99), (-33, 33), (-33, -1)])
def test_damaged_watched_state_is_refused(place, value):
    predictor = fl.Predictor("poisson")
    predictor.watch([3, 1, 4])
    saved = json.loads(predictor.to_json()) | {"checksum": None}
    saved["states"][place] = value
    with pytest.raises(ValueError, match="damaged"):
        fl.Predictor.from_json(json.dumps(saved))


def test_the_command_line_learns_a_history_and_judges_by_it(cli, tmp_path):
    def alerting(name, *options):
        out = cli("score", name, "-c", "x", "-f", "normal", *options, "--alert", 1e-6)
        return [int(row["row"]) for row in csv.DictReader(io.StringIO(out))]

    x = np.random.default_rng(10).normal(100, 5, 250)
    x[[50, 200]] = 6000, 0
    pl.DataFrame({"x": x}).write_csv("past.csv")
    pl.DataFrame({"x": [101, *[200] * 50]}).write_csv("new.csv")
    assert alerting("past.csv") == [51, 201]
    assert alerting("past.csv", "--no-robust") == [51]

    cli("score", "past.csv", "-c", "x", "-f", "normal", "--state", "s.json")
    saved = (tmp_path / "s.json").read_bytes()
    assert alerting("new.csv", "--state", "s.json", "--no-learn") == list(range(2, 52))
    assert (tmp_path / "s.json").read_bytes() == saved
    assert "needs --state" in cli("score", "new.csv", "-f", "normal", "--no-learn", status=1)


def test_the_command_line_scores_labels_without_learning(cli):
    pl.DataFrame({"x": list("aab")}).write_csv("labels.csv")
    command = (
        "score",
        "labels.csv",
        "-c",
        "x",
        "-f",
        "categorical(['a', 'b'])",
        "--state",
        "s.json",
    )
    cli(*command)
    losses = [
        float(row["loss"]) for row in csv.DictReader(io.StringIO(cli(*command, "--no-learn")))
    ]
    predictor = fl.Predictor(fl.Categorical(["a", "b"]))
    predictor.learn(list("aab"))
    assert losses == pytest.approx(-predictor.predictive().logpmf(list("aab")))
