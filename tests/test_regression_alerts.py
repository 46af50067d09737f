"""Tails and evidence with exposure, trials and covariates."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from regression_cases import CASES, EXTREMES, LAYOUTS, MODELS, rows_of
from scipy import stats

import flatleader as fl


@pytest.mark.parametrize("side", ["lower", "upper"])
def test_the_tails_of_a_rate_are_conditional_on_the_total(side):
    def tail(law, y):
        return law.cdf(y) if side == "lower" else law.sf(y - 1)

    y, inputs = CASES["poisson"].draw(300, None)
    law = stats.binom(y.cumsum(), inputs["exposure"] / inputs["exposure"].cumsum())
    assert_allclose(fl.tails(y, "poisson", side, **inputs)[8:], tail(law, y)[8:], rtol=1e-8)
    y, inputs = CASES["binomial"].draw(300, None)
    law = stats.hypergeom(inputs["trials"].cumsum(), y.cumsum(), inputs["trials"])
    assert_allclose(fl.tails(y, "binomial", side, **inputs)[8:], tail(law, y)[8:], rtol=1e-8)


def test_the_tails_of_a_normal_regression_are_the_prediction_intervals():
    y, inputs = CASES["normal"].draw(60)
    x, tails = np.c_[np.ones(60), inputs["covariates"]], fl.tails(y, "normal", **inputs)
    for t in range(10, 60):
        theta, [squares], *_ = np.linalg.lstsq(x[:t], y[:t])
        variance = squares / (t - 3) * (1 + x[t] @ np.linalg.solve(x[:t].T @ x[:t], x[t]))
        assert tails[t] == pytest.approx(stats.t.sf((y[t] - x[t] @ theta) / variance**0.5, t - 3))


@pytest.mark.parametrize("half_life", [None, 5])
@pytest.mark.parametrize(("name", "columns"), MODELS)
def test_young_series_do_not_over_alert(name, columns, half_life):
    case, keys = CASES[name], np.arange(12_000) // 24
    y, inputs = case.draw(len(keys), columns)
    tails = fl.tails(y, case.family, "both", by=keys, half_life=half_life, **inputs)
    tails = tails[~np.isnan(tails)]
    for alpha in 1e-2, 1e-3:
        assert (tails < alpha).sum() <= stats.poisson.ppf(0.99, 1.5 * alpha * len(tails))


def test_the_far_tail_allows_for_uncertain_slopes():
    y, inputs = CASES["poisson"].draw(120_000, 8, level=1)
    tails = fl.tails(y, "poisson", "both", by=np.arange(len(y)) // 24, **inputs)
    assert (tails < 1e-4).sum() <= 1.5e-4 * (tails <= 1).sum()


@pytest.mark.parametrize("place", [3, 200])
@pytest.mark.parametrize(
    ("name", "columns"),
    [("poisson", None), ("negative_binomial", None), ("poisson", 2), ("normal", 2), ("gamma", 2)],
)
def test_a_wild_value_neither_blinds_nor_floods(name, columns, place):
    y, inputs = CASES[name].draw(600, columns)
    y[place], y[400] = 1e9, 500
    alerts = np.flatnonzero(fl.tails(y, name, "both", **inputs) < 1e-5)
    assert alerts.tolist() == ([200, 400] if place == 200 else [400])


def test_the_first_break_of_a_flat_regression_alerts():
    x = np.random.default_rng(0).normal(size=(40, 2))
    for family in "normal", "gamma":
        assert fl.tails([5.0] * 39 + [6.0], family, covariates=x)[-1] < 1e-9


def test_an_incident_at_night_is_seen_and_the_day_is_quiet():
    random, hours = np.random.default_rng(0), np.arange(2000)
    requests = random.poisson(2600 + 2500 * np.sin(hours * np.pi / 12))
    incidents = hours % 240 == 114
    errors = random.binomial(requests, np.where(incidents, 0.2, 0.01))
    for family in "binomial", "beta_binomial":
        assert ((fl.tails(errors, family, trials=requests) < 1e-5) == incidents).all()


@pytest.mark.parametrize(("name", "columns"), MODELS)
def test_evidence_spares_the_true_model(name, columns):
    y, inputs = CASES[name].draw(1200, columns)
    by = np.arange(1200) % 4
    assert fl.evidence(y, CASES[name].family, by=by, **inputs).max() < np.log(100)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("name", "dispersion", "level"), EXTREMES)
def test_evidence_spares_extreme_true_models(name, dispersion, level, layout):
    series, rows = 8, 250
    y, inputs = CASES[name]._replace(true=dispersion).draw_series(series, rows, 3, layout, level)
    assert fl.evidence(y, name, by=np.arange(len(y)) // rows, **inputs).max() < np.log(1000)


@pytest.mark.parametrize(
    ("source", "against"),
    [
        ("negative_binomial", "poisson"),
        ("beta_binomial", "binomial"),
        ("lognormal", "normal"),
        ("gamma", "lognormal"),
    ],
)
def test_evidence_refutes_another_family(source, against):
    y, inputs = CASES[source].draw(1500)
    test = fl.Evidence(against)
    parts = [test.update(y[rows], **rows_of(inputs, rows)) for rows in (slice(99), slice(99, None))]
    assert_allclose(np.hstack(parts), fl.evidence(y, against, **inputs), atol=1e-9)
    assert test.p_value < 1e-6


@pytest.mark.parametrize("name", ["gamma", "negative_binomial"])
def test_evidence_refutes_a_slope_that_changes(name):
    y, inputs = CASES[name].draw(800)
    inputs["covariates"][400:, 0] *= -1
    assert fl.evidence(y, name, **inputs)[-1] > np.log(1e6)
