"""The mathematics of exposure, trials and covariates."""

import mpmath
import nist
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from regression_cases import CASES, EXTREMES, LAYOUTS, MODELS, rows_of
from scipy import integrate, optimize, stats
from scipy.special import logit

import flatleader as fl

PLAIN = [name for name in CASES if "beta" not in name and name != "negative_binomial"]


def log_density(law, y):
    return law.logpdf(y) if hasattr(law.dist, "pdf") else law.logpmf(y)


@pytest.mark.parametrize("options", [{}, {"strategy": "plugin"}, {"half_life": 9}], ids=str)
@pytest.mark.parametrize("name", PLAIN)
def test_an_intercept_alone_is_definition_9(name, options):
    case = CASES[name]
    law = case.law(0.4, 12 if case.size == "trials" else 1, case.true)
    y = law.rvs(300, random_state=np.random.default_rng(1))
    family = fl.Binomial(12) if name == "binomial" else case.family
    for covariates in np.empty((300, 0)), np.full((300, 2), 3.5):
        for function in fl.losses, fl.regrets:
            found = function(y, family, covariates=covariates, **options)
            assert_allclose(found, function(y, family, **options), rtol=1e-9, atol=1e-9)
        score = fl.score(y, family, covariates=covariates, **options)
        assert score.codelength == pytest.approx(fl.score(y, family, **options).codelength, 1e-10)


@pytest.mark.parametrize("options", [{}, {"strategy": "plugin"}, {"half_life": 9}], ids=str)
@pytest.mark.parametrize(
    ("family", "plain", "inputs"),
    [
        ("poisson", "poisson", {"exposure": 0.37}),
        (fl.NegativeBinomial(2), fl.NegativeBinomial(2), {"exposure": 1e6}),
        ("negative_binomial", "negative_binomial", {"exposure": 3}),
        ("binomial", fl.Binomial(3000), {"trials": 3000}),
    ],
    ids=str,
)
def test_equal_sizes_are_the_plain_family(family, plain, inputs, options):
    y = np.random.default_rng(2).negative_binomial(3, 0.01, 9000).clip(0, 3000)
    found = fl.losses(y, family, **inputs, **options)
    assert_allclose(found, fl.losses(y, plain, **options), rtol=1e-9)
    score, wanted = fl.score(y, family, **inputs, **options), fl.score(y, plain, **options)
    assert_allclose([score.codelength, score.hindsight], [wanted.codelength, wanted.hindsight])


@pytest.mark.parametrize("name", ["poisson", "binomial"])
def test_a_rate_is_definition_9_with_the_sizes_as_its_weight(name):
    case = CASES[name]
    y, inputs = case.draw(20_000, None)
    size = inputs[case.size]
    total = np.cumsum(size)[7:-1] + (name == "binomial")
    rate, y, size = (np.cumsum(y)[7:-1] + 0.5) / total, y, size[8:]
    law = stats.poisson(rate * size) if name == "poisson" else stats.binom(size, rate)
    square, weight = (y[8:] - law.mean()) ** 2 / law.var(), total / size
    wanted = -law.logpmf(y[8:]) - np.log((weight + square / 2) / (weight + 0.5))
    assert_allclose(fl.losses(y, name, **inputs)[8:], wanted, rtol=1e-9, atol=1e-11)


def test_normal_regression_is_least_squares_flattened_by_the_leverage():
    y, inputs = CASES["normal(sd)"].draw(200)
    x = np.c_[np.ones(200), inputs["covariates"]]
    losses = fl.losses(y, fl.Normal(sd=0.7), **inputs)
    for t in range(100, 200):
        mean = x[t] @ np.linalg.lstsq(x[:t], y[:t])[0]
        h, z = x[t] @ np.linalg.solve(x[:t].T @ x[:t], x[t]), (y[t] - mean) / 0.7
        wanted = -stats.norm.logpdf(y[t], mean, 0.7) - np.log((1 + h * z**2 / 2) / (1 + h / 2))
        assert losses[t] == pytest.approx(wanted, 1e-10)


@pytest.mark.parametrize(("name", "columns"), MODELS)
@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(12, 200), st.integers(0, 99), st.floats(-3, 3), st.sampled_from([None, 15]))
def test_each_forecast_sums_to_one_and_has_its_tails_and_mean(
    name, columns, rows, seed, place, half_life
):
    case = CASES[name]
    y, inputs = case.draw(rows + 1, columns, seed)
    if columns:
        inputs["covariates"][-1, 0] = place
    predictor = fl.Predictor(case.family, half_life=half_life)
    predictor.learn(y[:-1], **rows_of(inputs, slice(-1)))
    forecast = predictor.predictive(**rows_of(inputs, -1))
    if predictor._model.native.outcomes == "continuous":
        is_real, middle = name.startswith("normal"), forecast.median()
        along = np.linspace(-6, 6, 6001)
        x = middle + np.sinh(2 * along) if is_real else middle * np.exp(np.sinh(along / 1.2))
        masses = forecast.pdf(x) * (
            2 * np.cosh(2 * along) if is_real else x * np.cosh(along / 1.2) / 1.2
        )
        below = integrate.cumulative_simpson(masses, x=along, initial=0)
        mean = integrate.simpson(masses * x, x=along)
    else:
        x = np.arange(min(forecast.ppf(1 - 1e-13), 20_000) + 1)
        below, mean = forecast.pmf(x).cumsum(), forecast.pmf(x) @ x
    assert below[-1] == pytest.approx(1, abs=1e-7)
    some = slice(None, None, len(x) // 12 + 1)
    assert_allclose(forecast.cdf(x[some]), below[some], atol=1e-7)
    if np.isfinite(forecast.mean()):
        assert forecast.mean() == pytest.approx(mean, rel=1e-4, abs=1e-6)
    loss = predictor.update(y[-1], **rows_of(inputs, -1))
    assert loss == pytest.approx(-forecast.logpdf(y[-1]), 1e-9)


@pytest.mark.parametrize(("name", "columns"), MODELS)
def test_a_whole_column_gets_the_maximum_of_scipys_likelihood(name, columns):
    case = CASES[name]
    y, inputs = case.draw(400, columns)
    x = np.c_[np.ones(400), inputs.get("covariates", np.empty((400, 0)))]
    score = fl.score(y, case.family, **inputs)
    params = score.params
    theta = params.get("coefficients") or [
        logit(params["p"]) if "p" in params else np.log(params["rate"])
    ]
    best = np.r_[theta, [np.log(params[case.dispersion])] if case.dispersion else []]

    def loss(point):
        law = case.law(x @ point[: len(theta)], inputs.get(case.size), np.exp(point[-1]))
        return -log_density(law, y).sum()

    assert score.hindsight == pytest.approx(loss(best), 1e-11)
    assert score.regret == pytest.approx(score.codelength - score.hindsight, abs=1e-9)
    slopes = [(loss(best + h) - loss(best - h)) / 2e-5 for h in np.eye(len(best)) * 1e-5]
    assert_allclose(slopes, 0, atol=2e-4)
    stream = fl.Predictor(case.family)
    stream.learn(y, **inputs)
    assert stream.score.codelength == score.codelength
    assert stream.score.hindsight == pytest.approx(score.hindsight, abs=1.5)
    if columns:
        curvature = optimize.approx_fprime(
            best, lambda p: optimize.approx_fprime(p, loss, 1e-5), 1e-4
        )
        assert_allclose(params["stderr"], np.diag(np.linalg.inv(curvature))[:3] ** 0.5, rtol=0.1)
        gaps = np.subtract(stream.score.params["coefficients"], theta) / params["stderr"]
        assert_allclose(gaps, 0, atol=0.5)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("name", "dispersion", "level"), EXTREMES)
def test_a_stream_comes_near_the_maximum(name, dispersion, level, layout):
    y, inputs = CASES[name]._replace(true=dispersion).draw_series(1, 2000, 3, layout, level)
    stream, resumed = fl.Predictor(name), fl.Predictor(name)
    stream.learn(y, **inputs)
    assert stream.score.hindsight == pytest.approx(fl.score(y, name, **inputs).hindsight, abs=6)
    for rows in np.split(np.arange(2000), [1, 30, 77, 1001]):
        resumed = fl.Predictor.from_json(resumed.to_json())
        resumed.learn(y[rows], **rows_of(inputs, rows))
    assert resumed.score.codelength == pytest.approx(stream.score.codelength, 1e-10)


# Filip's powers, once rounded to floats, are themselves a problem whose answer differs by 2.5e-8.
@pytest.mark.parametrize(
    ("problem", "tolerance"), [(nist.LONGLEY, 1e-11), (nist.WAMPLER5, 1e-11), (nist.FILIP, 3e-8)]
)
def test_nist_certified_values(problem, tolerance):
    y, x, coefficients, errors, sd = problem
    params = fl.score(y, "normal", covariates=x).params
    assert_allclose(params["coefficients"], coefficients, rtol=tolerance)
    assert_allclose(params["stderr"], errors, rtol=tolerance)
    assert params["sd"] * np.sqrt(len(y) / (len(y) - len(errors))) == pytest.approx(sd, tolerance)


def test_filip_has_every_digit_that_its_rounded_powers_leave():
    y, x, certified, *_ = nist.FILIP
    with mpmath.workdps(80):
        matrix, outcomes = mpmath.matrix(np.c_[np.ones(len(y)), x].tolist()), mpmath.matrix(list(y))
        inverse = (matrix.T * matrix) ** -1
        exact = inverse * (matrix.T * outcomes)
        variance = mpmath.norm(outcomes - matrix * exact) ** 2 / (len(y) - len(certified))
        errors = [float(mpmath.sqrt(variance * inverse[j, j])) for j in range(len(certified))]
        exact = [float(one) for one in exact]
    params = fl.score(y, "normal", covariates=x).params
    assert abs(np.divide(exact, certified) - 1).max() > 1e-8
    assert_allclose(params["coefficients"], exact, rtol=1e-11)
    assert_allclose(params["stderr"], errors, rtol=1e-10)


def test_counts_that_are_not_overdispersed_fit_the_limit():
    y, inputs = CASES["binomial"].draw(500)
    score = fl.score(
        y, "negative_binomial", exposure=inputs["trials"], covariates=inputs["covariates"]
    )
    limit = fl.score(y, "poisson", exposure=inputs["trials"], covariates=inputs["covariates"])
    assert score.params["r"] == np.inf
    assert score.hindsight == pytest.approx(limit.hindsight, 1e-12)


@pytest.mark.parametrize("name", CASES)
def test_units_change_no_loss(name):
    case = CASES[name]
    y, inputs = case.draw(500, 3)
    rescaled = inputs | {"covariates": (inputs["covariates"] + [40, 0, -7]) * [1e-200, -3.7, 1e200]}
    if "exposure" in inputs:
        rescaled["exposure"] = inputs["exposure"] * 86_400
    losses = fl.losses(y, case.family, **inputs)
    assert_allclose(fl.losses(y, case.family, **rescaled), losses, rtol=1e-8, atol=1e-10)
    score = fl.score(y, case.family, **rescaled)
    assert score.hindsight == pytest.approx(fl.score(y, case.family, **inputs).hindsight, 1e-10)


@pytest.mark.parametrize("half_life", [None, 100])
@pytest.mark.parametrize("name", CASES)
def test_awkward_columns_cost_little(name, half_life):
    case = CASES[name]
    y, inputs = case.draw(3000)
    x, rows = inputs["covariates"], np.arange(3000)
    awkward = {
        "collinear": np.c_[x @ [0.1, 3] + 5, x[:, 0]],
        "late": rows > 2000,
        "brief": (rows > 20) & (rows < 25),
        "wild": np.where(rows == 900, 1e9, np.sin(rows)),
        "jump": np.sin(rows) * np.where(rows > 900, 1e6, 1),
        "time": 1.7e9 + rows,
    }
    usual = fl.score(y, case.family, half_life=half_life, **inputs)
    for kind, column in awkward.items():
        keywords = inputs | {"covariates": np.c_[x, column], "half_life": half_life}
        score = fl.score(y, case.family, **keywords)
        assert score.codelength < usual.codelength + 60, kind
        assert usual.hindsight - 10 < score.hindsight < usual.hindsight + 1e-7, kind
        assert np.isfinite(score.params["coefficients"]).all(), kind


def test_separating_columns_give_confident_and_finite_forecasts():
    x = np.random.default_rng(3).normal(size=(5000, 2))
    for column in x, x > 0:
        losses = fl.losses(x[:, 0] > 0, "bernoulli", covariates=column)
        assert losses.max() < 5
        assert np.mean(losses[-1000:] < np.log(2)) > 0.98
        assert losses[-1000:].mean() < 0.02
        assert 0 <= fl.score(x[:, 0] > 0, "bernoulli", covariates=column).hindsight < 1e-6
    counts = np.where(x[:, 0] > 0, 0, np.random.default_rng(4).poisson(50, 5000))
    assert fl.losses(counts, "poisson", covariates=x[:, 0] > 0)[counts == 0][-1] < 0.1


def test_a_new_level_far_away_is_not_a_catastrophe():
    noise, late = np.random.default_rng(5).normal(size=400), np.arange(400) >= 200
    assert np.nanmax(fl.losses(noise + 1e6 * late, "normal", covariates=late)) < 50


def test_the_flattened_regret_grows_as_half_the_parameters():
    slopes = []
    for seed in range(7):
        random = np.random.default_rng(seed)
        x = random.uniform(-1, 1, (40_000, 4))
        y = random.poisson(np.exp(1.2 + x @ [0.5, -0.4, 0.3, 0]) * random.gamma(1, 1, 40_000))
        regrets = [
            fl.regrets(y, "poisson", covariates=x, strategy=s) for s in ("flattened", "plugin")
        ]
        slopes.append([(one[-1] - one[9_999]) / np.log(4) for one in regrets])
    flattened, plugin = np.median(slopes, axis=0)
    assert flattened == pytest.approx(2.5, rel=0.2)
    assert plugin > 4 * 2.5
