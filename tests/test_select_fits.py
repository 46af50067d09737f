"""The families that are fitted from the sketch, against SciPy."""

import pickle

import numpy as np
import pytest
from scipy import optimize, stats

import flatleader as fl

# For each family: SciPy's distribution from our parameters, and a member.
LAWS = {
    "weibull": (lambda shape, scale: stats.weibull_min(shape, 0, scale), (1.7, 8)),
    "student_t": (stats.t, (3, -1, 2)),
    "laplace": (stats.laplace, (1, 2)),
    "logistic": (stats.logistic, (0, 2)),
    "log_logistic": (lambda shape, scale: stats.fisk(shape, 0, scale), (3, 5)),
    "gumbel": (stats.gumbel_r, (-5, 2)),
    "gev": (lambda shape, loc, scale: stats.genextreme(-shape, loc, scale), (0.3, 0, 9)),
    "pareto": (lambda shape, scale: stats.pareto(shape, 0, scale), (1.5, 2)),
    "generalized_pareto": (stats.genpareto, (0.4, 10, 1)),
    "skew_normal": (stats.skewnorm, (-4, 1, 2)),
    "uniform": (lambda low, high: stats.uniform(low, high - low), (2, 5)),
    "percent_beta": (lambda a, b: stats.beta(a, b, 0, 100), (2, 1.5)),
    "scaled_beta": (lambda a, b, low, high: stats.beta(a, b, low, high - low), (2, 3, 110, 130)),
    "shifted(gamma)": (lambda shape, scale, shift: stats.gamma(shape, shift, scale), (2.5, 2, 100)),
    "binomial": (stats.binom, (15, 0.7)),
    "beta_binomial": (stats.betabinom, (20, 2, 3)),
    "shifted(poisson)": (stats.poisson, (3, 100)),
    "shifted(geometric)": (lambda mean, shift: stats.geom(1 / (1 + mean), shift - 1), (2.5, 1)),
}
SMOOTH = ["weibull", "student_t", "logistic", "log_logistic", "gumbel", "gev", "skew_normal"]


def draw(name, n, seed=0):
    law, member = LAWS[name]
    return law(*member).rvs(n, random_state=seed)


def loss(law, x, weights=1):
    return -np.sum(weights * (law.logpmf(x) if hasattr(law, "pmf") else law.logpdf(x)))


def least(function, start):
    options = {"xatol": 1e-8, "fatol": 1e-10}
    return optimize.minimize(function, start, method="Nelder-Mead", options=options)


@pytest.mark.parametrize("name", LAWS)
def test_each_family_wins_on_its_own_sample(name):
    selection = fl.select(draw(name, 8000))
    assert (selection.best, selection.fits, selection.outliers) == (name, True, [])


@pytest.mark.parametrize("n", [200, 20_000])
@pytest.mark.parametrize("name", LAWS)
def test_the_loss_is_scipys_and_no_worse_than_the_sources(name, n):
    x, (law, member) = draw(name, n), LAWS[name]
    selection = fl.select(x, [name])
    own = loss(law(*selection.params.values()), x)
    # Past 2,048 distinct values the sketch rounds, which shows at a corner or an upper end.
    error = 1e-8 if n == 200 else 1e-3 if name in SMOOTH else 0.5
    assert selection.scores[name].hindsight == pytest.approx(own, abs=error)
    assert own <= loss(law(*member), x) + 1e-9


@pytest.mark.parametrize("name", SMOOTH)
def test_the_fit_is_the_maximum_and_its_errors_are_its_curvature(name):
    x, law = draw(name, 300), LAWS[name][0]
    selection = fl.select(x, [name])
    at, errors = (np.array(list(one.values())) for one in (selection.params, selection.stderr))

    def function(p):
        return loss(law(*p), x)

    assert function(at) < least(function, at).fun + 1e-5
    steps = np.diag(errors / 100)
    hessian = [
        [sum(s * t * function(at + s * a + t * b) for s in (1, -1) for t in (1, -1)) for a in steps]
        for b in steps
    ]
    expected = np.sqrt(np.diag(np.linalg.inv(np.array(hessian) / 4))) * errors / 100
    assert errors == pytest.approx(expected, rel=0.01)


def test_errors_with_a_closed_form():
    x = np.random.default_rng(0).normal(5, 2, 400)
    expected = {"mean": x.std() / 20, "sd": x.std() / np.sqrt(800)}
    assert fl.select(x, ["normal"]).stderr == pytest.approx(expected, rel=1e-3)
    laplace = fl.select(x, ["laplace"])
    assert list(laplace.stderr.values()) == pytest.approx([laplace.params["scale"] / 20] * 2, 1e-3)
    assert np.isnan(fl.select(x, [fl.Normal(sd=2)]).stderr["sd"])


@pytest.mark.parametrize("name", [*LAWS, "gamma", "inverse_gaussian", "lognormal", "exponential"])
def test_the_distribution_is_scipys(name):
    selection = fl.select(draw(name if name in LAWS else "weibull", 200), [name])
    own = pickle.loads(pickle.dumps(selection.distribution))
    theirs = LAWS[name][0](*selection.params.values()) if name in LAWS else own.to_scipy()
    levels = np.array([1e-5, 0.013, 0.51, 0.93, 1 - 1e-5])
    x = theirs.ppf(levels)
    assert own.ppf(levels) == pytest.approx(x, rel=1e-7)
    assert own.cdf(x) == pytest.approx(theirs.cdf(x), rel=1e-7)
    assert own.sf(x) == pytest.approx(theirs.sf(x), rel=1e-7, abs=1e-14)
    assert own.logpdf(x).sum() == pytest.approx(-loss(theirs, x))
    assert own.mean() == pytest.approx(theirs.mean())
    assert own.to_scipy().cdf(x) == pytest.approx(theirs.cdf(x))


def test_two_normals():
    rng = np.random.default_rng(0)
    low, high = rng.normal(10, 1, 100), rng.normal(40, 2, 300)
    selection = fl.select(np.r_[low, high])
    expected = [0.25, low.mean(), low.std(), high.mean(), high.std()]
    assert selection.best == "normal_mixture"
    assert list(selection.params.values()) == pytest.approx(expected, rel=1e-4)
    assert selection.distribution.to_scipy().cdf(25) == pytest.approx(0.25, rel=1e-4)


def test_a_hurdle_keeps_its_zeros_and_fits_the_recorded_cells():
    rng = np.random.default_rng(0)
    rain = (rng.gamma(0.7, 8, 2000) * (rng.random(2000) < 0.3)).round(1)
    assert fl.select(rain).best.startswith("hurdle(")
    selection, wet = fl.select(rain, ["hurdle(gamma)"]), rain[rain > 0]

    def function(p):
        law = stats.gamma(p[0], 0, p[1])
        return -np.log((law.sf(wet - 0.05) - law.sf(wet + 0.05)) / law.sf(0.05)).sum()

    dry, (shape, scale) = np.mean(rain == 0), least(function, [0.7, 8]).x
    assert list(selection.params.values()) == pytest.approx([dry, shape, scale], rel=3e-3)
    assert selection.stderr["p_zero"] == pytest.approx(np.sqrt(dry * (1 - dry) / 2000))
    own, law = (
        selection.distribution,
        stats.gamma(*np.insert([*selection.params.values()][1:], 1, 0)),
    )
    kept = (1 - dry) / law.sf(0.05)
    for one in own, own.to_scipy():
        assert one.cdf([-1, 0, 5]) == pytest.approx([0, dry, 1 - kept * law.sf(5)])
        assert one.ppf([0.1, 0.99]) == pytest.approx([0, law.isf(0.01 / kept)])
        assert one.mean() == pytest.approx(kept * law.expect(lb=0.05))
    assert np.mean(own.rvs(20_000, random_state=0) == 0) == pytest.approx(dry, abs=0.01)


def test_a_hurdle_before_counts():
    rng = np.random.default_rng(0)
    x = rng.poisson(3, 3000) * (rng.random(3000) < 0.5)
    selection = fl.select(x)
    mean = optimize.brentq(lambda m: m / -np.expm1(-m) - x[x > 0].mean(), 1, 5)
    assert selection.best == "hurdle(poisson)"
    assert selection.params == pytest.approx({"p_zero": np.mean(x == 0), "mean": mean}, rel=1e-4)
    assert selection.distribution.mean() == pytest.approx(x.mean(), rel=1e-4)
    assert selection.distribution.to_scipy().pmf(np.arange(40)).sum() == pytest.approx(1)


@pytest.mark.parametrize(("top", "name"), [(1, "beta"), (100, "percent_beta")])
def test_beta_includes_its_ends(top, name):
    x = top * np.random.default_rng(0).beta(0.6, 0.8, 3000).round(2)
    selection = fl.select(x)
    assert (x.min(), x.max(), selection.best) == (0, top, name)
    assert list(selection.params.values()) == pytest.approx([0.6, 0.8], rel=0.06)
    assert np.isfinite(fl.losses(x, selection.family)[20:]).all()
    x[:600] = top
    assert fl.select(x).best == f"inflated({name})"


def test_a_location_far_from_zero_keeps_its_digits():
    x = draw("student_t", 5000)
    near, far = (fl.select(x / 10 + shift, ["student_t"]).params for shift in (0, 1e9))
    assert [far["df"], far["scale"]] == pytest.approx([near["df"], near["scale"]], rel=1e-3)


def test_a_fit_that_fails_is_excluded_with_its_reason():
    selection = fl.select([-1.5, 0.0, 0.0, 2.5, 3.25], ["weibull", "beta_binomial", "logistic"])
    assert selection.excluded == {
        "weibull": "-1.5 is outside its support",
        "beta_binomial": "the values are not whole numbers",
    }
    assert "all the same" in fl.select([0, 0, 4.5, 4.5], ["hurdle(gamma)"]).reason
    with pytest.raises(ValueError, match="only counts"):
        fl.Refitted("shifted(normal)")


@pytest.mark.parametrize("name", LAWS)
def test_the_winner_forecasts_with_little_regret(name):
    x = draw(name, 2000)
    family = fl.select(x, [name]).family
    losses, tails = fl.losses(x, family), fl.tails(x, family, side="both")
    law, member = LAWS[name]
    assert np.isfinite(losses[20:]).all()
    assert 0 < losses[20:].sum() - loss(law(*member), x[20:]) + 3 < 12 * len(member)
    assert np.sum(tails < 0.01) < 40


def test_a_refitted_predictor_is_a_predictor():
    x = np.r_[draw("weibull", 400), 0, 0] * (np.arange(402) % 3 > 0)
    predictor = fl.Predictor("hurdle(weibull)")
    first = predictor.update(x[:300])
    predictor = pickle.loads(pickle.dumps(predictor))
    forecast = predictor.predictive()
    rest = [predictor.update(value) for value in x[300:]]
    np.testing.assert_allclose(np.r_[first, rest], fl.losses(x, "hurdle(weibull)"), rtol=1e-12)
    assert rest[0] == pytest.approx(-forecast.logpdf(x[300]))
    assert forecast.cdf(0) == pytest.approx(1 - forecast.sf(0)) == pytest.approx(1 / 3, abs=0.02)
    grid = np.linspace(1e-9, 200, 100_001)
    assert np.trapezoid(forecast.pdf(grid), grid) == pytest.approx(forecast.sf(0), rel=1e-4)
    keyed = fl.losses(x, "hurdle(weibull)", by=np.arange(402) % 2)
    np.testing.assert_allclose(keyed[::2], fl.losses(x[::2], "hurdle(weibull)"))
    with pytest.raises(fl.InvalidValue, match="outside the support of hurdle"):
        predictor.update(-1.0)
    with pytest.raises(ValueError, match="half_life"):
        fl.Predictor("weibull", half_life=10)
