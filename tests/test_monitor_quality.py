"""The monitor keeps its promise on steady series, and catches what is plain to the eye."""

import incidents
import numpy as np
import pytest

import flatleader as fl


@pytest.mark.parametrize("name", incidents.STEADY)
@pytest.mark.parametrize("shape", [(10, 5000), (500, 100)], ids=["old", "young"])
def test_false_incidents_are_at_most_twice_alpha(name, shape):
    rng = np.random.default_rng(0)
    assert incidents.false_rate(incidents.STEADY[name], rng, shape, alpha=1e-3) <= 2e-3


def test_false_incidents_at_the_default_alpha_once_old_peaks_are_forgotten():
    series = incidents.STEADY["Student's t, 3 degrees of freedom"]
    assert 0 < incidents.false_rate(series, np.random.default_rng(0), (4, 80_000)) <= 2e-4


@pytest.mark.parametrize("kind", incidents.PLANTED)
def test_planted_incidents_are_caught_once_and_named(kind):
    rng, caught, kinds, counts = np.random.default_rng(0), [], [], []
    for series in incidents.QUIET.values():
        found, share = incidents.planted(kind, series, rng, keys=20, row=1000, after=200)
        later = found.incidents["row"] % 1200 >= 1000
        caught.append(share)
        kinds += found.incidents["kind"][later].tolist()
        counts += np.bincount(found.incidents["key"][later], minlength=20).tolist()
    assert np.mean(caught) >= 0.95
    assert np.mean(np.equal(counts, 1)) >= 0.9
    assert kinds.count(kind) >= 0.9 * 80


def test_a_dip_that_is_only_odd_for_its_hour():
    rng, hours = np.random.default_rng(1), np.arange(24 * 7 * 6)
    mean = 500 + 450 * np.sin(hours * 2 * np.pi / 24)
    x, row = rng.poisson(mean), 24 * 36 + 6
    x[row] = 500
    assert x.min() < x[row] < x.max()
    for keywords in {"season": 24}, {"time": incidents.MONDAY + 3600 * hours}:
        [found] = fl.monitor(x, **keywords).incidents.rows()
        assert (found["row"], found["kind"], found["seen"]) == (row, "dip", 500)
        assert found["expected"] == pytest.approx(mean[row], rel=0.03)


def test_the_first_weekend_is_no_incident_and_widens_no_band():
    hours = np.arange(24 * 7 * 5)
    mean = (3000 - 2400 * np.cos(hours * 2 * np.pi / 24)) * np.where(hours // 24 % 7 > 4, 0.7, 1)
    x = np.random.default_rng(9).poisson(mean, (20, len(hours)))
    x[:, 24 * 30 + 12 : 24 * 30 + 16] //= 2
    found = incidents.watch(x, 3600 * hours).incidents
    assert set(found["row"] % len(hours)) == {24 * 30 + 12}
    assert len(found) >= 0.95 * 20


def test_a_frozen_value_starts_where_it_froze():
    hours = np.arange(1000)
    x = np.random.default_rng(17).poisson(300 - 240 * np.cos(hours * 2 * np.pi / 24), (10, 1000))
    x[:, 851:880] = x[:, 850:851]  # Near the day's peak, so it stays in the band for hours.
    found = incidents.watch(x, season=24).incidents
    assert found["kind"].tolist() == ["stuck"] * 10
    # One that opens as a shift starts where its sum left zero, which may be a row earlier.
    assert set(found["start"] % 1000) <= {849, 850}


def test_a_sensor_that_recovers_raises_no_second_incident():
    hours = np.arange(1000)
    x = np.random.default_rng(10).poisson(300 - 240 * np.cos(hours * 2 * np.pi / 24))
    x[820:850] = x[819]
    assert fl.monitor(x, season=24).incidents["kind"].tolist() == ["stuck"]


@pytest.mark.parametrize("run", [1, 10])
def test_steady_labels_are_quiet_though_they_come_in_runs(run):
    rng = np.random.default_rng(11)
    labels = rng.choice(list("abcde"), 50_000, p=[0.6, 0.25, 0.1, 0.04, 0.01])
    labels = labels.repeat(rng.geometric(1 / run, len(labels)))[:50_000]
    assert fl.monitor(labels, by=np.arange(50_000) // 5000)["alert"].mean() <= 2e-4


def test_a_weekday_that_looks_like_a_weekend():
    days = np.arange(400)
    x = np.random.default_rng(2).normal(np.where(days % 7 > 4, 40, 100), 3)
    x[7 * 50 + 2] = 40
    found = fl.monitor(x, time=np.datetime64("2024-01-01") + days)
    assert found.incidents["row"].tolist() == [7 * 50 + 2]


def test_one_incident_does_not_hide_the_next():
    x = np.random.default_rng(3).normal(size=4000)
    x[[1000, 1020, 1300, 1600]] = 1e12, 12, -12, 12
    x[3000:] += 20
    x[[3030, 3500]] += 15
    assert np.flatnonzero(fl.monitor(x)["alert"]).tolist() == [
        1000,
        1020,
        1300,
        1600,
        3000,
        3030,
        3500,
    ]


def test_a_new_normal_is_accepted():
    x = np.random.default_rng(4).normal(size=2000) + np.repeat([0, 50], 1000)
    found = fl.monitor(x)
    [shift] = found.incidents.rows()
    assert (shift["kind"], shift["start"]) == ("level shift up", 1000)
    assert 1030 < shift["end"] < 1100
    assert np.abs(found["expected"][1100:] - 50).max() < 1
    assert (found["upper"] - found["lower"])[1100:].max() < 20


@pytest.mark.parametrize(("row", "wild"), [(0, 1e6), (0, np.inf), (12, -1e9)])
def test_a_wild_value_in_the_warm_up_hides_nothing(row, wild):
    x = np.random.default_rng(12).normal(12, 1, 400)
    x[[row, 350]] = wild, 52
    assert fl.monitor(x).incidents["row"].tolist() == [350]


def test_a_constant_series_is_quiet_until_it_moves():
    x = np.full(600, 5.0)
    x[500] = 6
    assert fl.monitor(x).incidents["row"].tolist() == [500]


@pytest.mark.parametrize("keyword", ["exposure", "trials"])
def test_a_rate_is_judged_by_its_size(keyword):
    rng = np.random.default_rng(5)
    size = rng.integers(0, 3000, 2000)
    x = rng.binomial(size, 0.1)
    size[[1200, 1500]], x[[1200, 1500]] = (1, 2500), (1, 20)
    assert not fl.monitor(x)["alert"][1500]
    [found] = fl.monitor(x, **{keyword: size}).incidents.rows()
    assert (found["row"], found["kind"], found["seen"]) == (1500, "dip", 20)
    assert found["expected"] == pytest.approx(250, rel=0.03)


def test_closing_hours_are_no_silence_but_a_silent_morning_is():
    hours = np.arange(4 * 24 * 7 * 8) / 4
    is_open = (hours % 24 >= 9) & (hours % 24 < 17) & (hours // 24 % 7 < 5)
    outage = 24 * 43 + 10
    hours = hours[is_open & ((hours <= outage) | (hours >= outage + 3))]
    x = np.random.default_rng(6).normal(size=len(hours))
    found = fl.monitor(x, time=incidents.MONDAY + (3600 * hours).astype(int)).incidents
    later = [one for one in found.rows() if one["row"] > 32]  # The first night comes unannounced.
    assert [(one["kind"], one["seen"]) for one in later] == [("stopped reporting", 3 * 3600)]


def test_a_season_in_rows_keeps_its_phase_across_a_gap():
    hours = np.delete(np.arange(2000), slice(1500, 1512))
    x = np.random.default_rng(7).normal(20 * np.sin(hours * 2 * np.pi / 24))
    assert fl.monitor(x, hours, season=24).incidents["kind"].tolist() == ["stopped reporting"]


def test_units_change_no_alert():
    x = np.random.default_rng(8).standard_t(3, 3000)
    x[2000:] += 9
    alerts = fl.monitor(x, alpha=1e-3)["alert"]
    assert alerts.any()
    for scale, shift in (2.0**-100, 0), (2.0**10, 1e9):
        assert (fl.monitor(scale * x + shift, alpha=1e-3)["alert"] == alerts).all()


def test_a_young_series_of_normal_noise_catches_a_spike():
    rng, normal = np.random.default_rng(13), incidents.QUIET["normal"]
    assert incidents.planted("spike", normal, rng, keys=200, row=100)[1] >= 0.7
    assert incidents.planted("spike", normal, rng, keys=100, row=300)[1] >= 0.95


def test_a_counter_that_pauses_is_dated_where_it_does():
    x = np.random.default_rng(14).gamma(20, 1 + np.arange(900) / 300)
    x[700:720] *= -2
    [first, *_] = fl.monitor(x.cumsum()).incidents.rows()
    assert first["kind"] in ("dip", "level shift down")
    assert 700 <= first["start"] <= first["row"] <= 705


def test_a_shop_that_closes_within_an_hour_is_not_late_each_night():
    minutes = np.arange(0, 60 * 24 * 21, 5)
    is_open = (minutes % 1440 >= 9 * 60 + 40) & (minutes % 1440 <= 17 * 60 + 10)
    minutes = minutes[is_open & (minutes // 1440 % 7 < 5)]
    x = np.random.default_rng(15).normal(size=len(minutes))
    found = fl.monitor(x, time=incidents.MONDAY + 60 * minutes).incidents
    assert found["row"].tolist() == [91]  # The first night comes unannounced.


def test_a_daily_series_may_rest_at_weekends_but_not_for_weeks():
    days = np.delete(np.busday_offset("2024-01-01", np.arange(300)), slice(200, 210))
    found = fl.monitor(np.random.default_rng(16).normal(size=290), time=days).incidents
    assert [(one["kind"], one["row"]) for one in found.rows()] == [("stopped reporting", 200)]
