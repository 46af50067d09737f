"""`Predictor.predictive`: each method against the density, and the density against the loss."""

import itertools
import math
import pickle

import numpy as np
import pytest
from scipy import integrate, stats

import flatleader as fl

# Each family with a distribution that suits it, and its strategies besides flattened and plug-in.
ORDERED = [
    (fl.Bernoulli(), stats.bernoulli(0.3), ["bayes", "snml", "kt", "laplace"]),
    (fl.Binomial(300), stats.binom(300, 0.8), ["bayes", "laplace"]),
    (fl.Poisson(), stats.poisson(14), ["bayes"]),
    (fl.Geometric(), stats.nbinom(1, 0.2), ["bayes"]),
    (fl.NegativeBinomial(2.5), stats.nbinom(2.5, 0.1), ["bayes"]),
    (fl.Mixture([fl.Poisson(), fl.Binomial(12)]), stats.binom(12, 0.3), ["bayes"]),
    (fl.Normal(), stats.norm(-3, 2), ["bayes", "snml"]),
    (fl.Normal(sd=2), stats.norm(5, 2), ["bayes"]),
    (fl.Normal(mean=1), stats.norm(1, 3), ["bayes"]),
    (fl.LogNormal(), stats.lognorm(0.6, scale=40), ["bayes"]),
    (fl.Exponential(), stats.expon(scale=3), ["bayes"]),
    (fl.Gamma(shape=15), stats.gamma(15), ["bayes"]),
    (fl.Gamma(), stats.gamma(2.5, scale=4), []),
    (fl.Pareto(2), stats.pareto(5, scale=2), ["bayes"]),
    (fl.Weibull(1.7), stats.weibull_min(1.7), ["bayes"]),
    (fl.Laplace(-1), stats.laplace(-1, 2), ["bayes"]),
    (fl.InverseGaussian(), stats.invgauss(0.5), []),
    (fl.Beta(), stats.beta(2, 5), []),
    (fl.VonMises(), stats.vonmises(2, loc=3), []),
    (fl.Mixture(["normal", "gamma", "lognormal"]), stats.gamma(9), []),
]
CASES = [
    pytest.param(family, source, strategy, id=f"{family.label}-{strategy}")
    for family, source, exact in ORDERED
    for strategy in ["flattened", "plugin", *exact]
]
every_forecast = pytest.mark.parametrize(("family", "source", "strategy"), CASES)


def trained(family, x, **options):
    predictor = fl.Predictor(family, **options)
    predictor.update(x)
    return predictor


def forecast_of(family, source, strategy):
    return trained(family, source.rvs(12, random_state=1), strategy=strategy).predictive()


def is_discrete(source):
    return hasattr(source, "pmf")


def pieces(forecast, weigh=np.ones_like):
    """Cuts of the support, and the integral of the density between neighbouring cuts."""
    far = [1e-12, 1e-6, 0.02, 0.2]
    cuts = forecast.ppf([0, *far, 0.5, *(1 - np.array(far[::-1])), 1])
    found = integrate.tanhsinh(
        lambda x: forecast.pdf(x) * weigh(x), cuts[:-1], cuts[1:], rtol=1e-13, minlevel=5
    )
    return cuts, found.integral


@every_forecast
def test_the_density_is_minus_the_loss(family, source, strategy):
    x = source.rvs(16, random_state=2)
    for half_life in (None, 5):
        predictor = trained(family, x[:-1], strategy=strategy, half_life=half_life)
        forecast = predictor.predictive()
        assert forecast.logpdf(x[-1]) == pytest.approx(-predictor.update(x[-1]), rel=1e-11)


@every_forecast
def test_the_cdf_adds_up_the_density(family, source, strategy):
    forecast = forecast_of(family, source, strategy)
    if is_discrete(source):
        masses = forecast.pmf(np.arange(20_000))
        x = np.arange(305)
        below, above = masses.cumsum()[x], masses[::-1].cumsum()[::-1][x + 1]
        np.testing.assert_allclose(forecast.cdf(x), below, rtol=1e-10)
        np.testing.assert_allclose(forecast.sf(x + 0.5), above, rtol=1e-9, atol=1e-25)
        return
    cuts, masses = pieces(forecast)
    # Near an end other than zero, the floats are too coarse to integrate between.
    np.testing.assert_allclose(forecast.cdf(cuts[1:]), masses.cumsum(), rtol=1e-9, atol=1e-14)
    above = masses[::-1].cumsum()[::-1]
    np.testing.assert_allclose(forecast.sf(cuts[:-1]), above, rtol=1e-9, atol=1e-14)


@every_forecast
def test_the_mean_is_that_of_the_density(family, source, strategy):
    forecast = forecast_of(family, source, strategy)
    if strategy == "bayes" and isinstance(family, fl.LogNormal | fl.Pareto):
        expected = math.inf  # The exponential of a variable with a power-law tail.
    elif is_discrete(source):
        expected = forecast.pmf(np.arange(20_000)) @ np.arange(20_000)
    else:
        expected = pieces(forecast, lambda x: x)[1].sum()
    assert forecast.mean() == pytest.approx(expected, rel=1e-9)


@every_forecast
def test_ppf_inverts_the_cdf(family, source, strategy):
    forecast = forecast_of(family, source, strategy)
    q = np.array([1e-5, 0.01, 0.3, 0.5, 0.9, 1 - 1e-5])
    x = forecast.ppf(q)
    if is_discrete(source):
        assert np.all(forecast.cdf(x - 1) < q)
        assert np.all(q <= forecast.cdf(x))
        np.testing.assert_array_equal(forecast.ppf(forecast.cdf(x)), x)
    else:
        np.testing.assert_allclose(forecast.cdf(x), q, rtol=1e-9)
        np.testing.assert_allclose(forecast.sf(x), 1 - q, rtol=1e-9)
    np.testing.assert_allclose(forecast.interval(0.8)[1], x[4], rtol=1e-11)


@every_forecast
def test_samples_follow_the_cdf(family, source, strategy):
    forecast = forecast_of(family, source, strategy)
    draws, cuts = forecast.rvs(3000, random_state=3), forecast.ppf([0.02, 0.3, 0.6, 0.95])
    expected = forecast.cdf(cuts)
    error = (draws[:, None] <= cuts).mean(axis=0) - expected
    assert np.all(np.abs(error) <= 4 * np.sqrt(expected * (1 - expected) / 3000))
    assert draws.dtype == (np.int64 if is_discrete(source) else np.float64)


@every_forecast
def test_every_float_has_tails(family, source, strategy):
    forecast = forecast_of(family, source, strategy)
    if isinstance(family, fl.VonMises):
        assert forecast.cdf(3.0) == pytest.approx(forecast.cdf(3.0 - 2 * math.pi))
        return
    sizes = np.array([5e-324, *(10.0 ** np.arange(-300, 301, 12)), 1.7e308, math.inf])
    x = np.concatenate([-sizes[::-1], [0], sizes])
    lower, upper = forecast.logcdf(x), forecast.logsf(x)
    assert np.all(lower[1:] >= lower[:-1] * (1 + 1e-12))
    assert np.all(upper[1:] <= upper[:-1] * (1 - 1e-12))
    np.testing.assert_allclose(np.exp(lower) + np.exp(upper), 1, rtol=1e-11)
    assert not np.isnan(forecast.logpdf(x[np.abs(x) < 1e150])).any()


def test_textbook_forecasts():
    x = stats.norm(1e9, 3).rvs(20, random_state=4)
    student = stats.t(20, scale=(x - 1e9).std() * math.sqrt(21 / 20), loc=(x - 1e9).mean())
    forecast = trained("normal", x, strategy="bayes").predictive()
    assert forecast.sf(1e9 + 50) == pytest.approx(student.sf(50), rel=1e-11)

    counts = [3, 1, 4, 1, 5, 9, 2, 6]
    forecast = trained("poisson", counts, strategy="bayes").predictive()
    assert forecast.sf(30) == pytest.approx(stats.nbinom(31.5, 8 / 9).sf(30), rel=1e-11)


def test_an_unknown_r_mixes_its_forecasts():
    forecast = trained(
        "negative_binomial", stats.nbinom(3, 0.3).rvs(200, random_state=5)
    ).predictive()
    x = np.arange(400)
    np.testing.assert_allclose(forecast.cdf(x), forecast.pmf(x).cumsum(), rtol=1e-11)
    assert forecast.mean() == pytest.approx(forecast.pmf(x) @ x, rel=1e-11)
    assert forecast.logcdf(300) == pytest.approx(-forecast.sf(300), rel=1e-9, abs=0)


def test_shapes_ends_and_missing_values():
    forecast = trained("gamma", np.arange(1.0, 13)).predictive()
    assert isinstance(forecast.cdf(2), float)
    assert forecast.pdf(np.ones((2, 3)).T).shape == (3, 2)
    assert forecast.rvs((2, 3)).shape == (2, 3)
    assert isinstance(forecast.rvs(), float)
    assert forecast.rvs(random_state=1) == forecast.rvs(random_state=np.random.default_rng(1))
    assert forecast.interval(1) == (0, math.inf)
    assert forecast.pdf(-1) == 0
    for method in (forecast.pdf, forecast.cdf, forecast.sf, forecast.ppf):
        assert np.isnan(method([math.nan, None])).all()
        assert np.isnan(method(np.ma.array([0.5], mask=True))).all()
    with pytest.raises(ValueError, match="from 0 to 1"):
        forecast.ppf(1.5)
    with pytest.raises(ValueError, match="from 0 to 1"):
        forecast.interval(95)


def test_a_forecast_stays_as_it_was_made():
    predictor = trained("poisson", np.arange(10))
    forecast = predictor.predictive()
    predictor.update(1000)
    assert forecast.mean() == pytest.approx(45.5 / 10 + 1 / 21)


@pytest.mark.parametrize("x", [[], [1.0, 2.0], [7.0] * 20])
def test_there_is_no_forecast_in_the_warm_up(x):
    with pytest.raises(ValueError, match="warm-up"):
        trained("normal", x).predictive()


def test_categorical_forecasts_speak_in_labels():
    labels = ["a", "b", "c"]
    forecast = trained(fl.Categorical(labels), list("aaabaa"), strategy="laplace").predictive()
    np.testing.assert_allclose(forecast.pmf([*labels, "z", None]), [6 / 9, 2 / 9, 1 / 9, 0, np.nan])
    draws = forecast.rvs(9000, random_state=6)
    assert stats.chisquare([np.sum(draws == a) for a in labels], [6000, 2000, 1000]).pvalue > 1e-3
    assert forecast.rvs() in labels
    for method, x in itertools.product([forecast.cdf, forecast.ppf], ["a", 0.5]):
        with pytest.raises(ValueError, match="no order"):
            method(x)
    with pytest.raises(ValueError, match="no mean"):
        forecast.mean()


@pytest.mark.parametrize(
    ("family", "x"),
    [("negative_binomial", [3, 0, 9]), (fl.Categorical(["a", "b"]), ["b", "a", "b"])],
)
def test_a_forecast_pickles_as_it_was_when_it_was_made(family, x):
    predictor = fl.Predictor(family)
    predictor.learn(x * 4)
    forecast = predictor.predictive()
    loss = predictor.update(x[0])
    assert pickle.loads(pickle.dumps(forecast)).logpmf(x[0]) == pytest.approx(-loss, rel=1e-11)


def test_draws_follow_numpys_seed_and_take_a_random_state_as_scipys_do():
    forecast = trained("gamma", stats.gamma(3).rvs(20, random_state=0)).predictive()
    np.random.seed(5)
    first, second = forecast.rvs(4), forecast.rvs(4)
    assert first.tolist() != second.tolist()
    legacy = np.random.RandomState(5)
    assert [forecast.rvs(4, legacy).tolist() for _ in range(2)] == [first.tolist(), second.tolist()]
