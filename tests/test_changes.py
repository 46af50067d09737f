"""Changes with no family: what is found, what is not, and how it is reported."""

import numpy as np
import pytest
from scipy.signal import lfilter

import flatleader as fl

ROWS = np.arange(1000)
LATER = ROWS >= 400


def autoregressive(random, correlation):
    noise = random.normal(size=1100) * np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], noise)[100:]


def over_runs(make, runs):
    """The changes in so many seeded series, and the series of each change."""
    random = np.random.default_rng(17)
    x = np.concatenate([make(random) for _ in range(runs)])
    return fl.changes(x, by=np.repeat(np.arange(runs), len(x) // runs))


STEADY = {
    "normal": (lambda r: r.normal(size=1000), 0.05),
    "uniform": (lambda r: r.random(1000), 0.05),
    "exponential": (lambda r: r.exponential(size=1000), 0.05),
    "trend": (lambda r: r.normal(size=1000) + ROWS / 20, 0.05),
    "rare counts": (lambda r: r.poisson(0.02, 1000), 0.05),
    "counts": (lambda r: r.poisson(5, 1000), 0.05),
    "overdispersed counts": (lambda r: r.negative_binomial(0.5, 0.1, 1000), 0.05),
    "mostly true": (lambda r: r.random(1000) < 0.95, 0.05),
    "mostly zero": (lambda r: (r.random(1000) < 0.3) * r.normal(size=1000), 0.05),
    "outliers": (lambda r: r.normal(size=1000) * np.where(r.random(1000) < 0.02, 30, 1), 0.05),
    "student": (lambda r: r.standard_t(3, 1000), 0.1),
    "cauchy": (lambda r: r.standard_cauchy(1000), 0.1),
    "lognormal": (lambda r: r.lognormal(size=1000), 0.1),
    "autocorrelated": (lambda r: autoregressive(r, 0.6), 0.1),
    "very autocorrelated": (lambda r: autoregressive(r, 0.9), 0.1),
    "autocorrelated counts": (lambda r: r.poisson(np.exp(autoregressive(r, 0.6) / 2)), 0.1),
}


@pytest.mark.parametrize("name", STEADY)
def test_steady_series_seldom_change(name):
    make, most = STEADY[name]
    assert (over_runs(make, 200).series["changes"] > 0).mean() <= most


PLANTED = {
    "level": (lambda r: r.normal(size=1000) + 2 * LATER, 5),
    "level under heavy tails": (lambda r: r.standard_t(3, 1000) + 2 * LATER, 8),
    "level under autocorrelation": (lambda r: autoregressive(r, 0.6) + 3 * LATER, 5),
    "level on a trend": (lambda r: r.normal(size=1000) + ROWS + 5 * LATER, 1),
    "trend": (lambda r: r.normal(size=1000) + 0.05 * (ROWS - 400) * LATER, 10),
    "spread": (lambda r: r.normal(size=1000) * (1 + 2 * LATER), 10),
    "rate": (lambda r: r.poisson(1 + 2 * LATER), 10),
    "rare rate": (lambda r: r.poisson(0.02 + 0.3 * LATER), 40),
    "proportion": (lambda r: r.random(1000) < 0.5 + 0.45 * LATER, 25),
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_change_is_found_alone_and_at_its_row(name):
    make, slack = PLANTED[name]
    found = over_runs(make, 100)
    is_alone = found.series["changes"][found["key"]] == 1
    assert (is_alone & (abs(found["row"] % 1000 - 400) <= slack)).sum() >= 90


@pytest.mark.parametrize("name", ["level", "trend", "spread", "rate"])
def test_the_plausible_rows_hold_the_true_one(name):
    found = over_runs(PLANTED[name][0], 200)
    assert ((found["earliest"] <= found["row"]) & (found["row"] <= found["latest"])).all()
    is_held = (found["earliest"] % 1000 <= 400) & (found["latest"] % 1000 >= 400)
    assert is_held.sum() >= 184  # Two standard errors below 95%.
    assert np.median(found["latest"] - found["earliest"]) <= 2 * PLANTED[name][1]


def test_many_changes_of_unlike_sizes_in_a_long_series():
    random = np.random.default_rng(1)
    edges = np.array([7, 5000, 5010, 20_000, 31_234, 49_990])
    levels = np.array([30, 0, 12, 0, 1e4, 1e4 + 8, 1e4])
    x = levels[np.searchsorted(edges, np.arange(50_000), "right")] + random.normal(size=50_000)
    assert fl.changes(x)["row"].tolist() == edges.tolist()


def test_threads_change_no_bit():
    random = np.random.default_rng(2)
    x = np.repeat(random.normal(size=500) * 4, 300) + random.normal(size=150_000)
    assert fl.changes(x, threads=1) == fl.changes(x, threads=4)


@pytest.mark.parametrize("name", ["level", "spread", "rate", "trend"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-300, 0), (1e300, 0), (-0.37, 12), (0.1, 1e9)])
def test_units_do_not_matter(name, scale, shift):
    x = PLANTED[name][0](np.random.default_rng(3))
    plain, other = fl.changes(x), fl.changes(x * scale + shift)
    assert len(plain) == 1
    assert other["row"].tolist() == plain["row"].tolist()
    assert other["evidence"] == pytest.approx(plain["evidence"], rel=1e-4)
    assert other["after"][0]["sd"] == pytest.approx(plain["after"][0]["sd"] * abs(scale), rel=1e-5)


def test_parameters_are_least_squares_without_the_outliers():
    x = np.random.default_rng(4).normal(size=1000) + (20 + ROWS / 10) * LATER
    x[[0, 100, 101, 102, 700]] = [1e6, 50, 60, 55, -1e200]
    found = fl.changes(x)
    assert found["row"].tolist() == [400]
    assert found.outliers.tolist() == [0, 100, 101, 102, 700]
    before, after = (np.setdiff1d(ROWS[side], found.outliers) for side in (~LATER, LATER))
    level = {"mean": x[before].mean(), "slope": 0, "sd": x[before].std()}
    line = np.polyfit(after, x[after], 1)
    sd = (x[after] - np.polyval(line, after)).std()
    assert found["before"][0] == pytest.approx(level)
    assert found["after"][0] == pytest.approx({"mean": x[after].mean(), "slope": line[0], "sd": sd})


@pytest.mark.parametrize(
    ("x", "rows"),
    [
        ([], []),
        ([np.nan] * 9, []),
        ([3.0], []),
        ([1, 5, 2], []),
        ([7] * 100, []),
        ([7] * 50 + [900] + [7] * 50, []),
        (np.arange(100) * 0.1, []),
        ([0] * 10 + [1] * 10, [10]),
        ([0] * 50 + [100] * 50 + [101] * 50, [50, 100]),
        (([False] * 30 + [True] * 30) * 6, list(range(30, 360, 30))),
        ([-1.7e308] * 20 + [1.7e308] * 20, [20]),
    ],
)
def test_series_with_no_noise(x, rows):
    assert fl.changes(x)["row"].tolist() == rows


def test_missing_rows_keep_their_numbers_and_break_no_trend():
    x = np.random.default_rng(5).normal(size=1000) + ROWS + 30 * LATER
    x[100:200] = x[398:403] = np.nan
    found = fl.changes(x)
    assert found["row"].tolist() == [403]
    assert found.segments["last"].tolist() == [397, 999]
    assert found.segments["n"].tolist() == [298, 597]


def test_a_random_walk_gives_few_turns_and_keeps_its_jump():
    found = over_runs(lambda r: r.normal(size=1000).cumsum() + 20 * LATER, 40)
    assert found.series["wanders"].mean() > 0.8
    assert found.series["changes"].mean() < 4
    assert (found["row"] % 1000 == 400).sum() >= 38


def test_dates_imply_seasons():
    hours = np.arange(24 * 60)
    time = np.datetime64("2024-01-01T00") + hours
    x = 10.0 * (abs(hours % 24 - 13) < 5) - 6 * (hours // 24 % 7 >= 5)
    x += np.random.default_rng(6).normal(size=len(x)) + 3 * (hours >= 1000)
    found = fl.changes(x, time=time)
    assert abs(found["row"] - [1000]).max() <= 1
    assert found["time"] == time[found["row"]]
    assert found.series["seasons"][0] == ["day", "week"]
    assert fl.changes(x, season=[24, 168])["row"] == found["row"]
    assert fl.changes(x, time=time, season=[]).series["seasons"][0] == []
    assert len(fl.changes(0.1 * (hours % 24) ** 2, season=24)) == 0


def test_dates_invent_no_season():
    random, time = np.random.default_rng(7), np.datetime64("2024-01-01T00") + ROWS
    x = np.concatenate([autoregressive(random, 0.6) + 2 * LATER for _ in range(50)])
    found = fl.changes(x, time=np.tile(time, 50), by=np.repeat(np.arange(50), 1000))
    assert sum(map(bool, found.series["seasons"])) <= 2


def test_a_gap_in_time_is_no_jump_in_a_trend():
    time = ROWS + 300 * LATER
    x = time / 10 + np.random.default_rng(8).normal(size=1000)
    assert fl.changes(x)["row"].tolist() == [400]
    found = fl.changes(x, time=time)
    assert len(found) == 0
    assert found.segments["params"][0]["slope"] == pytest.approx(0.1, 1e-2)


def test_a_noisy_segment_keeps_its_own_extremes():
    x = np.random.default_rng(9).normal(size=1000) * np.where(ROWS < 800, 1, 20)
    found = fl.changes(x)
    assert len(found.outliers) == 0
    assert found["after"][0]["sd"] == pytest.approx(x[found["row"][0] :].std())


def test_a_short_autocorrelated_series_seldom_changes():
    x = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(300, 200)))[:, 100:]
    found = fl.changes(x.ravel(), by=np.arange(300).repeat(100))
    assert np.mean(found.series["changes"] > 0) <= 0.1


def test_a_slow_swing_under_noise_has_turns():
    random, rows = np.random.default_rng(0), np.arange(7000)
    swing = 4 * np.abs(rows / 7000 - 0.3) + random.normal(0, 0.02, 7000).cumsum()
    assert len(fl.changes(swing + lfilter([0.3], [1, -0.5], random.normal(size=7000)))) > 0


@pytest.mark.parametrize("keyword", ["exposure", "trials"])
@pytest.mark.parametrize("dispersion", [0, 0.2])
def test_a_rate_with_a_season_and_overdispersion(keyword, dispersion):
    random, days = np.random.default_rng(1), np.arange(364)
    sizes = random.integers(100, 5000, (40, 364))
    rate = 0.05 * np.where(days % 7 > 4, 0.4, 1) * np.where(days < 200, 1, 1.4)
    x = random.binomial(sizes, rate * random.lognormal(0, dispersion, sizes.shape))
    by = np.arange(40).repeat(364)
    found = fl.changes(x.ravel(), by=by, season=7, **{keyword: sizes.ravel()})
    assert np.mean(found.series["changes"] == 1) >= 0.9
    assert np.mean(np.abs(found["row"] % 364 - 200) <= 10) >= 0.85


def test_a_season_may_multiply_the_level():
    random, months = np.random.default_rng(2), np.arange(240)
    level = np.where(months < 130, 100, 400)
    x = level * (1 + 0.6 * np.sin(months * np.pi / 6)) * random.normal(1, 0.03, 240)
    found = fl.changes(x, season=12)
    assert found["row"].tolist() == [130]
    assert found["after"][0]["sd"] == pytest.approx(0.03 * 400, rel=0.3)
