"""Fixed members: families with nothing to learn."""

import pickle

import numpy as np
import pytest
from registry import FAMILIES
from scipy import stats

import flatleader as fl

COV = [[2.0, 0.5], [0.5, 1.0]]
SINGLE = {
    fl.Bernoulli(p=0.3): stats.bernoulli(0.3),
    fl.Binomial(12, p=0.2): stats.binom(12, 0.2),
    fl.Poisson(mean=2): stats.poisson(2),
    fl.Geometric(mean=3): stats.nbinom(1, 0.25),
    fl.NegativeBinomial(r=2.5, mean=10): stats.nbinom(2.5, 0.2),
    fl.Normal(mean=0, sd=1): stats.norm(),
    fl.Normal(mean=1e9, sd=0.01): stats.norm(1e9, 0.01),
    fl.LogNormal(mu=5, sigma=0.01): stats.lognorm(0.01, scale=np.exp(5)),
    fl.Exponential(mean=3): stats.expon(scale=3),
    fl.Gamma(shape=1, scale=2): stats.expon(scale=2),
    fl.Gamma(shape=3, scale=2): stats.gamma(3, scale=2),
    fl.Pareto(scale=2, shape=3): stats.pareto(3, scale=2),
    fl.Weibull(shape=1.7, scale=4): stats.weibull_min(1.7, scale=4),
    fl.Laplace(loc=1, scale=2): stats.laplace(1, 2),
    fl.InverseGaussian(mean=2, shape=5): stats.invgauss(0.4, scale=5),
    fl.Beta(a=2, b=5): stats.beta(2, 5),
    fl.Beta(a=1, b=1): stats.uniform(),
    fl.VonMises(mean=0, kappa=2): stats.vonmises(2),
    fl.VonMises(mean=0, kappa=0): stats.uniform(-np.pi, 2 * np.pi),
}
OTHERS = {
    fl.Categorical(3, p=[0.2, 0.3, 0.5]): stats.rv_discrete(values=(range(3), [0.2, 0.3, 0.5])),
    fl.Multinomial(9, 3, p=[0.2, 0.3, 0.5]): stats.multinomial(9, [0.2, 0.3, 0.5]),
    fl.Dirichlet(3, alpha=[2, 3, 1.5]): stats.dirichlet([2, 3, 1.5]),
    fl.MultivariateNormal(2, cov=COV, mean=[1, -2]): stats.multivariate_normal([1, -2], COV),
}
LAWS = SINGLE | OTHERS


def drawn(member, n):
    return LAWS[member].rvs(size=n, random_state=0)


@pytest.mark.parametrize("member", LAWS, ids=repr)
def test_every_loss_is_that_of_the_distribution(member):
    x, law = drawn(member, 50), LAWS[member]
    log = getattr(law, "logpmf", None) or law.logpdf
    expected = -log(x.T if member.name == "dirichlet" else x)
    for options in {}, {"strategy": "bayes"}, {"half_life": 5}:
        np.testing.assert_allclose(fl.losses(x, member, **options), expected, 1e-9, 1e-12)
    predictor = fl.Predictor(member)
    assert predictor.update(x[0]) == pytest.approx(expected[0])
    predictor = pickle.loads(pickle.dumps(predictor))
    predictor.learn(x[1:])
    score = predictor.score
    assert (score.regret, score.warmup, predictor.family) == (0, 0, member)
    assert score.codelength == score.hindsight == pytest.approx(expected.sum())


@pytest.mark.parametrize("member", SINGLE, ids=repr)
def test_tails_and_forecasts_are_those_of_the_distribution(member):
    x, law = drawn(member, 20), LAWS[member]
    np.testing.assert_allclose(fl.tails(x, member, "lower"), law.cdf(x), rtol=1e-7)
    assert fl.Predictor(member).predictive().ppf(0.8) == pytest.approx(law.ppf(0.8))


@pytest.mark.parametrize("entry", [e for e in FAMILIES if e.family.name != "finite"], ids=repr)
def test_fitted_parameters_name_the_member_that_is_best_in_hindsight(entry):
    x = entry.sample(0, 200)
    score = fl.score(x, entry.family)
    member = type(entry.family)(**(entry.family.spec()["arguments"] | score.params))
    fixed = fl.score(x, member)
    assert (fixed.codelength, fixed.regret) == (pytest.approx(score.hindsight), 0)


@pytest.mark.parametrize("member", LAWS, ids=repr)
def test_a_member_stands_on_its_own_draws(member):
    x = drawn(member, 1200)
    log_e = fl.evidence(x, member, by=np.arange(1200) // 60).reshape(20, 60)
    assert (log_e.max(axis=1) >= np.log(20)).sum() <= 2


@pytest.mark.parametrize(
    ("member", "law"),
    [
        (fl.Bernoulli(p=0.5), stats.bernoulli(0.7)),
        (fl.Poisson(mean=2), stats.poisson(2.6)),
        (fl.Poisson(mean=2), stats.nbinom(1, 1 / 3)),
        (fl.Normal(mean=0, sd=1), stats.norm(0.4)),
        (fl.Normal(mean=0, sd=1), stats.norm(0, 1.4)),
        (fl.Normal(mean=0, sd=1), stats.uniform(-(3**0.5), 12**0.5)),
        (fl.Categorical(6, p=[1 / 6] * 6), stats.binom(5, 0.5)),
        (fl.VonMises(mean=0, kappa=0), stats.vonmises(0.7)),
    ],
    ids=lambda one: one.label if isinstance(one, fl.Family) else one.dist.name,
)
def test_it_falls_to_other_parameters_or_another_shape(member, law):
    assert fl.evidence(law.rvs(300, random_state=1), member).max() > np.log(20)


def test_a_coin_against_a_named_rival_is_the_likelihood_ratio():
    tosses = np.array([1, 1, 0, 1, 1, 1])
    log_e = fl.evidence(tosses, fl.Bernoulli(p=0.5), fl.Bernoulli(p=0.8))
    np.testing.assert_allclose(log_e, np.log(np.where(tosses, 1.6, 0.4)).cumsum())


def test_it_goes_in_mixtures_selections_and_commands(cli, tmp_path):
    x = np.random.default_rng(0).poisson(2, 300)
    near, far = fl.Poisson(mean=2), fl.Poisson(mean=3)
    assert fl.score(x, fl.Mixture([near, far])).params["weights"][0] > 0.999
    assert fl.select(x, [far, "poisson", near]).best == "poisson(mean=2)"
    (tmp_path / "in.csv").write_text("x\n" + "\n".join(map(str, x)))
    last = cli("evidence", "in.csv", "--against", "poisson(mean=3)").splitlines()[-1]
    assert float(last.split(",")[-1]) == pytest.approx(fl.evidence(x, far)[-1])


@pytest.mark.parametrize(
    ("member", "keyword", "law"),
    [
        (fl.Binomial(p=0.1), "trials", lambda size: stats.binom(size, 0.1)),
        (fl.Poisson(mean=0.1), "exposure", lambda size: stats.poisson(0.1 * size)),
        (
            fl.NegativeBinomial(30, 0.1),
            "exposure",
            lambda size: stats.nbinom(30, 300 / (300 + size)),
        ),
    ],
    ids=["binomial", "poisson", "negative binomial"],
)
def test_a_known_rate_takes_each_row_s_size(member, keyword, law):
    size = np.random.default_rng(0).integers(1, 400, 100)
    x, sizes = law(size).rvs(random_state=0), {keyword: size}
    np.testing.assert_allclose(fl.losses(x, member, **sizes), -law(size).logpmf(x))
    np.testing.assert_allclose(fl.tails(x, member, **sizes), law(size).sf(x - 1))
    assert fl.score(x, member, **sizes).regret == pytest.approx(0, abs=1e-9)
    test = fl.Evidence(member)
    assert test.update(x, **sizes).max() < np.log(20)
    test = pickle.loads(pickle.dumps(test))
    assert test.update(x, **{keyword: 2 * size})[-1] > np.log(20)


def test_labels_keep_their_probabilities():
    member = fl.Categorical(["heads", "tails"], p={"tails": 0.25, "heads": 0.75})
    assert fl.score(["tails"], member).params == {"p": {"heads": 0.75, "tails": 0.25}}
    assert member != fl.Categorical(["heads", "tails"])
    assert fl.evidence(["heads", "edge"], member)[-1] == np.inf


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fl.Bernoulli(p=1.5), "p must lie between 0 and 1"),
        (lambda: fl.Poisson(mean=0), "mean must be positive"),
        (lambda: fl.Beta(a=2), "needs b too"),
        (lambda: fl.Gamma(scale=2), "needs shape too"),
        (lambda: fl.NegativeBinomial(mean=2), "needs r too"),
        (lambda: fl.Categorical(3, p=[0.5, 0.5]), "3 positive numbers"),
        (lambda: fl.Dirichlet(3, alpha=[1, 2]), "needs 3 numbers"),
        (lambda: fl.MultivariateNormal(2, mean=[0, 0]), "needs cov"),
        (lambda: fl.losses([1, 2, 0, 1, 0.5], fl.Poisson(mean=2)), "row 4"),
        (lambda: fl.losses([1], fl.Poisson(mean=2), covariates=[[1.0]]), "no covariates"),
        (lambda: fl.losses([1], fl.Normal(0, 1), covariates=[[1.0]]), "only exposure"),
        (lambda: fl.confidence_sequence([1], fl.Poisson(mean=2)), "one unknown parameter"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
