"""Two arms: the bounds' definition, their level under peeking, their power, and every way in."""

import pickle
from functools import partial

import dask.dataframe as dd
import mpmath as mp
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import integrate, optimize, special, stats

import flatleader as fl
import flatleader.dask
import flatleader.polars

THRESHOLD = np.log(20)
RNG = np.random.default_rng(0)
VISITS = pd.DataFrame({"page": RNG.choice(["A", "B"], 900), "shop": RNG.choice(["x", "y"], 900)})
VISITS["bought"] = (RNG.random(900) < np.where(VISITS.page == "B", 0.4, 0.2)).astype(int)


def as_array(result):
    return np.array([result[name] for name in ("difference", "lower", "upper", "log_e")])


def profile_deviance(counts, sizes, difference, is_binomial):
    def loss(rates):
        misses = special.xlog1py(sizes - counts, -rates) if is_binomial else -sizes * rates
        return -(special.xlogy(counts, rates) + misses).sum()

    ends = max(0, -difference), min(1, 1 - difference) if is_binomial else 1e3
    best = optimize.minimize_scalar(
        lambda rate: loss(np.array([rate, rate + difference])),
        bounds=ends,
        options={"xatol": 1e-14},
    )
    at_ends = [
        loss(np.clip([end, end + difference], 0, 1 if is_binomial else None)) for end in ends
    ]
    return min(best.fun, *at_ends) - loss(counts / sizes)


@pytest.mark.parametrize("counts", [(40, 95), (0, 7), (3, 0), (0, 0), (200, 1), (199, 500)])
@pytest.mark.parametrize("size", ["trials", "exposure"])
def test_the_bounds_on_rates_are_those_of_the_profile_likelihood(counts, size):
    counts, sizes, is_binomial = np.array(counts), np.array([200.0, 500.0]), size == "trials"
    [last] = fl.compare(counts, [0, 1], **{size: sizes}).summary.rows()
    events = counts.sum() + 1
    information = 200 * 500 / 700**2 * events * (1 - is_binomial * events / 702)

    def log_e(difference):
        deviance = profile_deviance(counts, sizes, difference, is_binomial)
        kept = 1 / (1 + information * np.array([0.25, 1.5]) ** 2)
        return max(np.log([0.85, 0.15] * np.sqrt(kept)) + (1 - kept) * deviance)

    assert last["log_e"] == pytest.approx(log_e(0), abs=1e-6)
    assert [log_e(last["lower"]), log_e(last["upper"])] == pytest.approx([THRESHOLD] * 2, abs=1e-5)
    assert last["lower"] < last["difference"] < last["upper"]


@pytest.mark.parametrize("spreads", [(1, 2), (2, 1)])
def test_the_evidence_in_measurements_is_a_mixture_of_noncentral_t(spreads):
    rng = np.random.default_rng(1)
    first, second = rng.normal(0, spreads[0], 14), rng.normal(1.2, spreads[1], 25)
    found = fl.compare(np.r_[first, second], [0] * 14 + [1] * 25)["log_e"][-1]

    def mixed(t, freedom, spread):
        def density(effect):
            shift = effect * (14 * 25 / 39) ** 0.5
            return stats.nct.pdf(t, freedom, shift) * stats.norm.pdf(effect, 0, spread)

        return integrate.quad(density, -1.5, 3, points=[0])[0] / stats.t.pdf(t, freedom)

    pooled, welch = (stats.ttest_ind(second, first, equal_var=same) for same in (True, False))
    errors, sizes = np.array([stats.sem(first), stats.sem(second)]), np.array([14, 25])
    skews, parts = (
        np.abs([stats.skew(first), stats.skew(second)]),
        (errors / np.hypot(*errors)) ** 3,
    )
    widening = (
        1 + 2 * skews.max() * np.ptp(parts / sizes**0.5) + 4 * (skews @ (parts / sizes**0.5)) ** 2
    )
    tests = (pooled.statistic, pooled.df), (welch.statistic / widening, welch.df)
    expected = min(max(mixed(*test, 0.1), mixed(*test, 1)) / 2 for test in tests)
    assert found == pytest.approx(np.log(expected), abs=1e-6)


# A family, a sampler given each row's arm, and the true difference.
TRUTHS = {
    "conversions": (None, lambda rng, b: rng.random(b.shape) < 0.1, 0),
    "rare": ("bernoulli", lambda rng, b: rng.random(b.shape) < 0.005 + 0.02 * b, 0.02),
    "poisson": ("poisson", lambda rng, b: rng.poisson(2 + b), 1),
    "overdispersed": (None, lambda rng, b: rng.negative_binomial(0.3, 0.05, b.shape), 0),
    "unequal spreads": (None, lambda rng, b: rng.normal(b, 1 + 4 * b), 1),
    "known sd": (fl.Normal(sd=2), lambda rng, b: rng.normal(0, 2, b.shape), 0),
    "skewed apart": (None, lambda rng, b: rng.lognormal(0, 1, b.shape) * (1 + b), np.exp(0.5)),
    "very skewed apart": (
        None,
        lambda rng, b: rng.lognormal(0, 1.5, b.shape) * (1 + b),
        np.exp(1.125),
    ),
    "skewed": (None, lambda rng, b: rng.lognormal(0, 1.5, b.shape), 0),
}
ORDERS = {
    "random": lambda rng, shape: rng.random(shape) < 0.5,
    "unequal": lambda rng, shape: rng.random(shape) < 0.1,
    "in turn": lambda rng, shape: np.broadcast_to(np.arange(shape[1]) >= 200, shape),
}


@pytest.mark.parametrize("truth", TRUTHS)
@pytest.mark.parametrize("order", ORDERS)
def test_looking_after_every_row_keeps_the_level(truth, order):
    (family, draw, difference), rng = TRUTHS[truth], np.random.default_rng(2)
    arm = ORDERS[order](rng, (300, 500))
    keys = np.repeat(np.arange(300), 500)
    found = fl.compare(draw(rng, arm).ravel(), arm.ravel(), family, by=keys)
    lower, upper = found["lower"], found["upper"]
    assert ((difference < lower) | (upper < difference)).reshape(300, 500).any(1).mean() <= 0.05
    np.testing.assert_array_equal((lower > 0) | (upper < 0), found["log_e"] > THRESHOLD)


def test_ten_against_twelve_percent_takes_at_most_four_thousand_visitors_an_arm():
    rng, arm = np.random.default_rng(3), np.tile([0, 1], 4000)
    tests = [fl.Comparison() for _ in range(300)]
    for test in tests:
        test._learn(rng.random(8000) < 0.1 + 0.02 * arm, arm, None, ())
    assert np.mean([test.p_value <= 0.05 for test in tests]) > 0.5


@pytest.mark.parametrize(
    ("arm", "baseline", "arms"),
    [
        (["B", "A"], None, ("A", "B")),
        ([True, False], None, (False, True)),
        (["10", "9"], None, ("9", "10")),
        (["new", "old"], "old", ("old", "new")),
        (pd.Categorical(["new", "old"], ["old", "new"]), None, ("old", "new")),
    ],
)
def test_the_first_arm_does_not_depend_on_the_order_of_the_rows(arm, baseline, arms):
    for rows in slice(None), slice(None, None, -1):
        found = fl.compare([5, 2][rows], arm[rows], baseline=baseline)
        assert (found.arms, found["difference"][-1]) == (arms, 3)


def test_a_stream_meets_its_arms_one_at_a_time():
    visits = VISITS.sort_values("page", ascending=False)
    x, arm = visits.bought.tolist(), visits.page.tolist()
    stream = fl.Comparison()
    rows = [list(stream.update(*row).values()) for row in zip(x[:5], arm[:5], strict=True)]
    stream = pickle.loads(pickle.dumps(stream))
    saved = stream.to_json()
    with pytest.raises(fl.InvalidValue, match="row 1: inf"):
        stream.update([1, np.inf], "A")
    with pytest.raises(fl.InvalidValue, match="row 1: 'C' is a third arm"):
        stream.update([1, 1], ["A", "C"])
    assert (stream.to_json(), stream.arms) == (saved, ("B",))
    parts = [np.transpose(rows), as_array(stream.update(x[5:99], "B"))]
    parts.append(as_array(stream.update(x[99:], arm[99:])))
    whole = fl.compare(x, arm)
    np.testing.assert_allclose(np.hstack(parts), as_array(whole))
    assert stream.p_value == whole.p_value == pytest.approx(np.exp(-whole["log_e"].max()))
    assert "'B' − 'A'" in repr(stream)
    assert "the arms differ" in repr(whole)


def test_missing_rows_are_skipped_and_totals_stand_for_their_rows():
    x, arm = VISITS.bought.astype(float), VISITS.page.astype(object)
    x[3], arm[7] = np.nan, None
    found, kept = as_array(fl.compare(x, arm)), x.notna() & arm.notna()
    assert np.isnan(found[:, ~kept]).all()
    np.testing.assert_allclose(found[:, kept], as_array(fl.compare(x[kept], arm[kept])))
    totals = x[kept].groupby(arm[kept]).agg(["sum", "count"]).reset_index()
    for family in None, "binomial":
        daily = fl.compare(totals["sum"], totals.page, family, trials=totals["count"])
        np.testing.assert_allclose(as_array(daily)[:, -1], found[:, -1])


def test_units_do_not_matter_and_ties_give_no_bounds():
    x, arm = np.random.default_rng(4).normal(size=200), np.arange(200) % 2
    expected = as_array(fl.compare(x, arm)) * [[1e3], [1e3], [1e3], [1]]
    np.testing.assert_allclose(as_array(fl.compare(1e9 + 1e3 * x, arm)), expected, 1e-6, 1e-6)
    assert np.isinf(fl.compare(np.zeros(200), arm)["upper"]).all()
    assert fl.compare(np.zeros(200), arm, "bernoulli")["upper"][-1] < 0.2


def test_keys_polars_dask_and_the_command_line_agree(cli):
    whole = fl.compare(VISITS.bought, VISITS.page, by=VISITS.shop)
    expected, own = as_array(whole), VISITS[VISITS.shop == "y"]
    np.testing.assert_allclose(expected[:, own.index], as_array(fl.compare(own.bought, own.page)))

    figures = pl.col("bought").flatleader.compare("page", by="shop").struct.unnest()
    np.testing.assert_allclose(as_array(pl.from_pandas(VISITS).select(figures)), expected)
    frame = dd.from_pandas(VISITS, npartitions=3)
    lazy = flatleader.dask.compare(frame.bought, frame.page, by=frame.shop)
    np.testing.assert_allclose([column.compute() for column in lazy.values()], expected)

    command = ("compare", "in.csv", "--arm", "page", "--by", "shop", "--state", "state.json")
    VISITS[:1].to_csv("in.csv", index=False)
    cli(*command)
    VISITS[1:].to_csv("in.csv", index=False)
    cli(*command, "-o", "out.csv")
    np.testing.assert_allclose(as_array(pd.read_csv("out.csv")), expected[:, 1:])
    assert "a difference in 2 of 2 keys" in cli.said
    assert fl.Comparison.load("state.json").summary["n"].sum() == 900


def test_the_command_gives_the_last_figures_and_a_picture(cli, tmp_path):
    VISITS.to_csv("in.csv", index=False)
    command = ("compare", "in.csv", "-c", "bought", "--arm", "page", "--baseline", "B")
    cli(*command, "--last", "--plot", "out.svg", "-o", "out.csv")
    [last] = pd.read_csv("out.csv").to_dict("records")
    [expected] = fl.compare(VISITS.bought, VISITS.page, baseline="B").summary.rows()
    assert last == pytest.approx({"arm_0": "B", "arm_1": "A", **expected})
    assert "zero first ruled out" in (tmp_path / "out.svg").read_text()
    assert "column 'page': 'A' is a third arm" in cli(*command[:-1], "C", status=1)

    VISITS.assign(bought=np.where(VISITS.bought, "Yes", "no")).to_csv("in.csv", index=False)
    cli(*command, "--success", "yes", "--last", "-o", "words.csv")
    assert (tmp_path / "words.csv").read_text() == (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"arm": [0, 1]}, "each of the 3 rows"),
        ({"family": "bernoulli"}, "row 2: 2 is outside the support of bernoulli"),
        ({"family": "von_mises"}, "no one mean"),
        ({"family": fl.Poisson(mean=1)}, "fixed member"),
        ({"trials": [1, 1, 1]}, "row 2: 2 is no possible count with trials 1"),
        ({"family": "normal", "exposure": 2}, "exposure for Poisson"),
        ({"family": "binomial"}, "each row needs its trials"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(ValueError, match=message):
        fl.compare([0, 1, 2], **{"arm": [0, 1, 0]} | keywords)


@pytest.mark.parametrize("size", ["trials", "exposure"])
@pytest.mark.parametrize("scale", [30, 3000, 10**6])
def test_one_step_from_the_series_keeps_ten_digits(size, scale):
    counts, sizes = np.array([7, 19]) * scale, np.array([100, 200]) * scale
    [last] = fl.compare(counts, [0, 1], **{size: sizes}).summary.rows()
    bend, events = int(size == "trials"), int(counts.sum()) + 1
    information = 2 / 9 * events * (1 - bend * events / (300 * scale + 2))
    kept = 1 / (1 + information * np.array([0.25, 1.5]) ** 2)
    slack = min((THRESHOLD - np.log([0.85, 0.15] * np.sqrt(kept))) / (1 - kept))

    def likelihood(*rates):
        return sum(
            k * mp.log(rate) + ((n - k) * mp.log(1 - rate) if bend else -n * rate)
            for k, n, rate in zip(counts.tolist(), sizes.tolist(), rates, strict=True)
        )

    def shortfall(difference):
        slope = partial(mp.diff, lambda rate: likelihood(rate, rate + difference))
        rate = mp.findroot(slope, (0.0699, 0.07))
        best = likelihood(mp.mpf(7) / 100, mp.mpf(19) / 200)
        return float(best - likelihood(rate, rate + difference))

    with mp.workdps(40):
        assert [shortfall(last[end]) for end in ("lower", "upper")] == pytest.approx(
            [slack] * 2, 2e-10
        )


def test_threads_and_a_late_measurement_change_nothing():
    rng = np.random.default_rng(3)
    x, arm = (rng.random(60_000) < 0.2) * 1.0, rng.random(60_000) < 0.4
    x[[7, 50_000]] = np.nan, 2.5
    found = as_array(fl.compare(x, arm, threads=2))
    np.testing.assert_array_equal(found, as_array(fl.compare(x, arm, threads=1)))
    np.testing.assert_allclose(
        found[:, 50_000:], as_array(fl.compare(x, arm, "normal"))[:, 50_000:]
    )


def test_columns_can_be_named():
    frame = pd.DataFrame({"sales": [3, 9, 4, 8], "page": list("ABAB"), "visits": [50, 60, 40, 70]})
    np.testing.assert_array_equal(
        as_array(fl.compare(frame, "page", trials="visits")),
        as_array(fl.compare(frame.sales, frame.page, trials=frame.visits)),
    )
