"""What `select` answers on each kind of column, and the value of each criterion."""

import math

import numpy as np
import pytest
from scipy import special, stats

import flatleader as fl

DENSITIES = {"normal", "lognormal", "gamma", "inverse_gaussian", "exponential", "beta"}


@pytest.fixture
def rng():
    return np.random.default_rng(3)


SOURCES = {
    "normal": lambda rng, n: rng.normal(-2, 3, n),
    "lognormal": lambda rng, n: rng.lognormal(1, 1.2, n),
    "gamma": lambda rng, n: rng.gamma(3, 2, n),
    "exponential": lambda rng, n: rng.exponential(5, n),
    "inverse_gaussian": lambda rng, n: rng.wald(4, 2, n),
    "beta": lambda rng, n: rng.beta(2, 1.5, n),
    "poisson": lambda rng, n: rng.poisson(4, n),
    "geometric": lambda rng, n: rng.geometric(0.2, n) - 1,
    "negative_binomial": lambda rng, n: rng.negative_binomial(3, 0.3, n),
    "binomial": lambda rng, n: rng.binomial(8, 0.6, n),
    "bernoulli": lambda rng, n: rng.binomial(1, 0.3, n),
    "categorical": lambda rng, n: rng.choice([3, 20, 700], n),
}


@pytest.mark.parametrize("name", SOURCES)
def test_finds_the_source_in_any_order(name, rng):
    x = SOURCES[name](rng, 3000)
    selection = fl.select(x)
    assert selection.best == name
    assert selection.params == selection.scores[name].params
    first, second, *_ = *selection.codelengths.values(), math.inf
    assert selection.margin == second - first > 0
    assert selection.codelengths.keys() | selection.excluded.keys() >= SOURCES.keys()
    assert fl.select(np.sort(x)).best == fl.select(np.sort(x)[::-1]).best == name


def test_criteria_are_their_definitions(rng):
    x = rng.lognormal(0, 0.7, 200)
    hindsight = -stats.lognorm.logpdf(x, np.log(x).std(), scale=np.exp(np.log(x).mean())).sum()
    forecasts = {
        strategy: fl.score(x, "lognormal", strategy=strategy).codelength
        for strategy in ("flattened", "plugin", "bayes")
    }
    bic = hindsight + math.log(200)
    mdl = math.log(2) - np.logaddexp(-forecasts["flattened"], -bic)
    expected = {"ml": hindsight, "aic": hindsight + 2, "bic": bic, "mdl": mdl, **forecasts}
    for criterion, nats in expected.items():
        found = fl.select(x, ["lognormal", "normal"], criterion=criterion).codelengths
        assert found["lognormal"] == pytest.approx(nats, rel=1e-12)


def test_nml_takes_a_range_of_means_or_pays_for_one(rng):
    x = rng.poisson(5, 60)
    families = ["poisson", "geometric", "negative_binomial"]
    given = fl.select(x, families, criterion="nml", means=(1, 20))
    assert given.codelengths == pytest.approx({f: fl.nml(x, f, (1, 20)) for f in families[:2]})
    assert "no closed form" in given.excluded["negative_binomial"]
    # The mean is below 2³, and 3 is the fourth exponent, which has probability 1/(4·5).
    chosen = fl.select(x, families, criterion="nml").codelengths["poisson"]
    assert chosen == pytest.approx(fl.nml(x, "poisson", (0, 8)) + math.log(20))
    labels = list("abacabaa")
    expected = fl.nml(labels, fl.Categorical(["a", "b", "c"]))
    assert fl.select(labels, criterion="nml").codelengths == pytest.approx(
        {"categorical": expected}
    )


def test_a_family_without_the_closed_form_is_excluded(rng):
    selection = fl.select(rng.gamma(3, 2, 50), ["gamma", "lognormal"], criterion="bayes")
    assert selection.best == "lognormal"
    assert "no closed form" in selection.excluded["gamma"]


def fitted_law(name, p):
    return {
        "normal": lambda: stats.norm(p["mean"], p["sd"]),
        "lognormal": lambda: stats.lognorm(p["sigma"], scale=math.exp(p["mu"])),
        "gamma": lambda: stats.gamma(p["shape"], scale=p["scale"]),
        "inverse_gaussian": lambda: stats.invgauss(p["mean"] / p["shape"], scale=p["shape"]),
        "exponential": lambda: stats.expon(scale=p["mean"]),
        "laplace": lambda: stats.laplace(p["loc"], p["scale"]),
        "weibull": lambda: stats.weibull_min(p["shape"], scale=p["scale"]),
    }[name.partition("(")[0]]()


WHOLE = {
    "nearly constant": lambda rng: 20 + (rng.random(300) < 0.03),
    "narrow": lambda rng: rng.normal(50, 0.7, 300).round(),
    "heights": lambda rng: rng.normal(170, 8, 300).round(),
    "wide": lambda rng: rng.normal(4000, 700, 300).round(),
    "piled up at one": lambda rng: np.ceil(rng.gamma(0.4, 30, 300)),
    "skewed": lambda rng: np.ceil(rng.lognormal(4, 1, 300)),
}


@pytest.mark.parametrize("shape", WHOLE)
def test_a_density_facing_a_mass_is_renormalised_on_the_integers(shape, rng):
    x = WHOLE[shape](rng)
    densities = [*sorted(DENSITIES - {"beta"}), fl.Laplace(30.3), fl.Weibull(2)]
    selection = fl.select(x, ["poisson", *densities], criterion="ml")
    assert not selection.excluded
    integers = np.arange(-150_000, 150_000)
    for name in selection.codelengths.keys() - {"poisson"}:
        law = fitted_law(name, selection.scores[name].params)
        support = integers if name == "normal" or "laplace" in name else integers[integers > 0]
        support = np.append(support, 0) if name == "exponential" else support
        expected = len(x) * special.logsumexp(law.logpdf(support)) - law.logpdf(x).sum()
        assert selection.codelengths[name] == pytest.approx(expected, rel=1e-9), name


@pytest.mark.parametrize("scale", [1e3, 1e8, 1e13])
def test_renormalising_holds_at_any_spread(scale, rng):
    x = np.ceil(rng.exponential(scale, 100))
    selection = fl.select(
        x, ["geometric", "exponential", "lognormal", fl.Pareto(1)], criterion="ml"
    )
    # Σ exp(−j/m)/m is a geometric series, and Σ a/j^(a+1) is a·ζ(a + 1).
    mean, shape = x.mean(), 1 / np.log(x).mean()
    totals = {"exponential": -1 / (mean * math.expm1(-1 / mean))}
    totals["pareto(scale=1)"] = shape * special.zeta(shape + 1)
    for name, total in totals.items():
        surcharge = selection.codelengths[name] - selection.scores[name].hindsight
        assert surcharge == pytest.approx(100 * math.log(total), abs=1e-9)
    assert not selection.excluded


@pytest.mark.parametrize("centre", [1.7e9, 1.7e15, 2.0**52 - 1000])
@pytest.mark.parametrize("sd", [2, 200])
def test_a_narrow_density_far_from_zero_still_competes(centre, sd, rng):
    selection = fl.select(centre + rng.normal(0, sd, 100).round())
    leaders = {selection.best, *selection.close}
    assert leaders >= {"normal", "lognormal", "gamma", "inverse_gaussian"}


def test_a_renormalised_density_is_charged_its_two_part_code(rng):
    x = WHOLE["narrow"](rng)
    criteria = ("bic", "mdl", "flattened", "plugin")
    bic, *found = (fl.select(x, criterion=one).codelengths["normal"] for one in criteria)
    assert found == pytest.approx([bic + math.log(2), bic, bic], rel=1e-14)


def test_densities_alone_are_ranked_as_they_stand(rng):
    x = WHOLE["narrow"](rng)
    found = fl.select(x, ["normal", "gamma"], criterion="flattened").codelengths
    assert found == pytest.approx({name: fl.score(x, name).codelength for name in found})


def test_a_density_with_no_sum_over_the_integers_is_excluded():
    selection = fl.select([1, 2, 2, 3, 1], ["poisson", "von_mises"])
    assert "probability mass" in selection.excluded["von_mises"]
    halves = fl.select([0.5, 1.5, 0.5], [fl.Categorical([0.5, 1.5]), "normal"])
    assert "probability mass" in halves.excluded["normal"]


@pytest.mark.parametrize("n", [30, 1000])
def test_heights_in_whole_centimetres_are_not_counts(n, rng):
    table = fl.select(rng.normal(170, 7, 40 * n).round(), by=np.arange(40 * n) // n)
    assert sum("poisson" in best or "binomial" in best for best in table["best"]) <= 1


@pytest.mark.parametrize("n", [30, 100])
def test_the_default_is_as_often_right_as_bic(n, rng):
    names = ["normal", "lognormal", "gamma", "exponential", "poisson", "negative_binomial"]
    x = np.concatenate([SOURCES[name](rng, 100 * n) for name in names])
    keys, truth = np.arange(len(x)) // n, np.repeat(names, 100)
    mdl, bic = (
        np.mean(fl.select(x, by=keys, criterion=c)["best"] == truth) for c in ("mdl", "bic")
    )
    assert mdl > bic - 0.01


def test_one_typing_error_does_not_upset_the_default(rng):
    x = rng.normal(170, 7, 2000)
    x[20] = 17
    assert fl.select(x).best == "normal"


@pytest.mark.parametrize("shares", [[0.05, 0.25, 0.4, 0.25, 0.05], [0.1, 0.05, 0.1, 0.25, 0.5]])
def test_ratings_are_not_a_continuous_law(shares, rng):
    ratings = rng.choice([1, 2, 3, 4, 5], 2000, p=shares)
    for x in (ratings, ratings - 3, ratings / 2):
        selection = fl.select(x)
        assert selection.best in ("categorical", "binomial")
        assert selection.excluded.keys() >= DENSITIES


def test_arguments_taken_from_the_data_are_paid_for():
    x = np.repeat([1, 2, 4], [10, 20, 10])
    found = fl.select(x, criterion="bic")
    hindsight = 40 * stats.entropy([1, 2, 1])
    # Three values, the first of which is third in 0, −1, 1, and gaps of 1 and 2.
    alphabet = math.log((3 * 4) * (3 * 4) * (1 * 2) * (2 * 3))
    assert found.codelengths["categorical"] == pytest.approx(hindsight + math.log(40) + alphabet)
    assert found.scores["categorical"].params == {"p": {1: 0.25, 2: 0.5, 4: 0.25}}
    fits = {m: -stats.binom.logpmf(x, m, x.mean() / m).sum() for m in range(4, 21)}
    assert found.codelengths["binomial"] == pytest.approx(min(fits.values()) + math.log(40))
    assert found.scores["binomial"].params["trials"] == min(fits, key=fits.get)


def test_labels():
    selection = fl.select(["b", "a", None, "b", "b"])
    assert (selection.best, selection.n, selection.missing) == ("categorical", 4, 1)
    assert selection.params == {"p": {"b": 0.75, "a": 0.25}}
    assert selection.margin == math.inf
    assert "labels" in fl.select(["b", "a"], ["poisson"]).reason


def test_families_with_their_own_labels(rng):
    x = rng.choice(["a", "b"], 50).tolist()
    narrow, wide, wrong = (fl.Categorical(list(known)) for known in ("ba", "abc", "ac"))
    selection = fl.select(x, [wide, narrow, wrong], criterion="flattened")
    assert selection.best == narrow.label
    assert selection.scores[wide.label] == fl.score(x, wide)
    assert selection.excluded == {wrong.label: "'b' is not among the categories"}

    ratings, stars = rng.integers(1, 6, 400), fl.Categorical([5, 4, 3, 2, 1])
    selection = fl.select(ratings, ["poisson", stars, fl.Categorical([1, 2])])
    assert selection.scores[selection.best] == fl.score(ratings, stars)
    assert len(selection.excluded) == 1


def test_too_many_labels_are_identifiers():
    assert "100,000 distinct labels" in fl.select([f"id{i}" for i in range(100_001)]).reason


@pytest.mark.parametrize("x", [[True, False, None, True], np.ones(5, bool)])
def test_booleans(x):
    assert list(fl.select(x).codelengths) == ["bernoulli"]


def test_zeros_among_positive_values(rng):
    x = rng.exponential(3, 500)
    x[7] = 0
    selection = fl.select(x)
    assert selection.best == "exponential"
    assert selection.excluded["gamma"].startswith("row 7: 0 is outside the support of gamma")
    assert "A zero rules out lognormal, gamma and inverse_gaussian" in selection.notes[0]


def test_negative_whole_numbers(rng):
    selection = fl.select(rng.normal(0, 30, 300).round())
    assert selection.best == "normal"
    assert "outside the support" in selection.excluded["poisson"]


@pytest.mark.parametrize(
    ("x", "reason"),
    [
        ([], "no values"),
        ([None, math.nan], "every value is missing"),
        ([2.5], "constant"),
        ([2.5] * 40, "every value is 2.5"),
        ([0] * 40, "every value is 0"),
        ([1.5, math.inf, 2.5], "row 1: inf"),
        ([1, 2, -math.inf], "row 2: -inf"),
        ([math.inf] * 3, "row 0: inf"),
        ([-1e300, 1e300, 5e299], "64-bit"),
    ],
)
def test_no_winner_has_a_reason(x, reason):
    selection = fl.select(x)
    assert (selection.best, selection.params, selection.codelengths) == (None, {}, {})
    assert math.isnan(selection.margin)
    assert reason in selection.reason
    assert repr(selection).startswith("No winner")


def test_a_constant_has_no_density_but_may_have_a_mass():
    selection = fl.select([5] * 20, ["exponential", "normal", "poisson", "geometric"])
    assert list(selection.codelengths) == ["poisson", "geometric"]
    assert all("constant" in reason for reason in selection.excluded.values())


def test_an_infinite_density_is_no_win():
    line = np.outer(np.arange(30.0), [1, 2])
    selection = fl.select(line, [fl.MultivariateNormal(2), fl.MultivariateNormal(2, np.eye(2))])
    assert "infinite" in selection.excluded["multivariate_normal(dim=2)"]
    assert (len(selection.codelengths), selection.n) == (1, 30)


def test_two_values_are_a_close_call():
    selection = fl.select([1.5, 2.5])
    assert selection.verdict.startswith("Close call")
    assert "few values" in selection.notes[-1]


def test_one_failure_does_not_stop_the_rest(rng):
    selection = fl.select(rng.lognormal(400, 1, 100))
    assert selection.best == "lognormal"
    assert "64-bit" in selection.excluded["normal"]


def test_half_life_ranks_the_forecasts(rng):
    x = rng.poisson(np.linspace(1, 60, 2000))
    families = ["poisson", "geometric"]
    selection = fl.select(x, families, half_life=20)
    assert (fl.select(x, families).best, selection.best) == ("geometric", "poisson")
    expected = {name: fl.score(x, name, half_life=20).codelength for name in families}
    assert selection.codelengths == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"criterion": "best"}, "choose from mdl"),
        ({"families": []}, "at least one"),
        ({"families": ["poison"]}, "did you mean 'poisson'"),
        ({"warmup": -1}, "warmup"),
        ({"means": (1, 2)}, "nml"),
        ({"criterion": "nml", "means": (2, 1)}, "low < high"),
        ({"criterion": "bayes", "strategy": "plugin"}, "leave `strategy` out"),
        ({"half_life": 10}, "name families"),
        ({"half_life": 10, "families": ["poisson", "normal"]}, "all continuous"),
        ({"half_life": 10, "families": ["poisson"], "criterion": "bic"}, "half_life"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        fl.select([1, 2, 3], **arguments)
