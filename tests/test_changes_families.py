"""Changes within a family, against an exhaustive search over SciPy's likelihoods."""

import numpy as np
import pytest
from scipy import stats

import flatleader as fl


def price(k, n):
    return k / 2 * (1 + np.log1p(n / k))


def poisson_code(x, exposure):
    return -stats.poisson.logpmf(x, exposure * x.sum() / exposure.sum()).sum() + price(1, len(x))


def binomial_code(x, trials):
    return -stats.binom.logpmf(x, trials, x.sum() / trials.sum()).sum() + price(1, len(x))


def normal_code(x, _):
    return -stats.norm.logpdf(x, x.mean(), x.std()).sum() + price(2, len(x))


def shortest_partition(code, n, fewest):
    """Optimal partitioning, with no pruning."""
    best = {0: (0.0, [])}
    for end in range(fewest, n + 1):
        starts = (start for start in best if end - start >= fewest)
        best[end] = min((best[s][0] + np.log(n) + code(s, end), [*best[s][1], s]) for s in starts)
    return best[n][1][1:]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["poisson", "exposure", "trials", "normal"])
def test_the_partition_and_its_evidence_are_those_of_the_definition(kind, seed):
    random, n = np.random.default_rng(seed), 36
    level, sizes = np.repeat([1, 4, 1.5], 12), random.integers(5, 30, n)
    rate, share = {"family": "poisson", "exposure": sizes}, {"family": "binomial", "trials": sizes}
    x, sizes, loss, fewest, keywords = {
        "poisson": (random.poisson(3 * level), np.ones(n), poisson_code, 2, {"family": "poisson"}),
        "exposure": (random.poisson(sizes * level), sizes, poisson_code, 2, rate),
        "trials": (random.binomial(sizes, level / 5), sizes, binomial_code, 2, share),
        "normal": (random.normal(4 * level, level), sizes, normal_code, 5, {"family": "normal"}),
    }[kind]

    def code(start, end):
        return loss(x[start:end], sizes[start:end])

    found, rows = fl.changes(x, **keywords), shortest_partition(code, n, fewest)
    assert rows
    assert found["row"].tolist() == rows
    for change, start, end in zip(found.rows(), [0, *rows], [*rows[1:], n], strict=False):
        cuts = np.arange(start + fewest, end - fewest + 1)
        codes = np.array([code(start, cut) + code(cut, end) for cut in cuts])
        assert change["evidence"] == pytest.approx(code(start, end) - codes.min() - np.log(n))
        plausible = cuts[codes <= codes.min() + 3.68]
        assert (change["earliest"], change["latest"]) == (plausible[0], plausible[-1])


def test_the_quick_search_is_nearly_exact():
    random, n, agreeing = np.random.default_rng(0), 400, 0
    for _ in range(20):
        edges = np.sort(random.integers(0, n, 6))
        x = random.poisson(random.uniform(2, 8, 7)[np.searchsorted(edges, np.arange(n))])
        sums, best, last = np.r_[0, x.cumsum()], np.r_[0, np.full(n, np.inf)], np.zeros(n + 1, int)
        for end in range(2, n + 1):
            total, rows = sums[end] - sums[: end - 1], end - np.arange(end - 1)
            codes = best[: end - 1] - total * np.log(total / rows + 1e-300) + price(1, rows)
            best[end], last[end] = codes.min() + np.log(n), codes.argmin()
        exact = [last[n]]
        while exact[0]:
            exact.insert(0, last[exact[0]])
        agreeing += fl.changes(x, "poisson")["row"].tolist() == exact[1:]
    assert agreeing >= 18


TWO_MEMBERS = {
    "bernoulli": lambda r, n, later: r.random(n) < 0.1 + 0.8 * later,
    "exponential": lambda r, n, later: r.exponential(1 + 9 * later, n),
    "gamma": lambda r, n, later: r.gamma(1 + 29 * later, 1 / (1 + 29 * later), n),
    "lognormal": lambda r, n, later: r.lognormal(0, 0.2 + later, n),
    "beta": lambda r, n, later: r.beta(2 + 8 * later, 5, n),
    "negative_binomial": lambda r, n, later: r.negative_binomial(3, 0.5 - 0.4 * later, n),
    "von_mises": lambda r, n, later: r.vonmises(2 * later, 3, n),
    "categorical": lambda r, n, later: r.choice(3, n, p=np.roll([0.8, 0.1, 0.1], later)),
    fl.MultivariateNormal(2): lambda r, n, later: r.multivariate_normal(
        [0, 0], [[1, 0.9 - 1.8 * later], [0.9 - 1.8 * later, 1]], n
    ),
}


@pytest.mark.parametrize("family", TWO_MEMBERS, ids=str)
def test_any_parameter_of_a_family_may_change(family):
    random, draw = np.random.default_rng(1), TWO_MEMBERS[family]
    x = np.concatenate([draw(random, 300, 0), draw(random, 200, 1)])
    found = fl.changes(x, family)
    [row] = found["row"]
    assert abs(row - 300) <= 6
    own = fl.Categorical([0.0, 1.0, 2.0]) if family == "categorical" else family
    for name, value in fl.score(x[row:], own).params.items():
        assert found["after"][0][name] == (
            pytest.approx(value) if isinstance(value, dict) else pytest.approx(np.array(value))
        )


@pytest.mark.parametrize("family", ["bernoulli", "exponential", "gamma", "lognormal"])
def test_one_member_seldom_changes(family):
    x = TWO_MEMBERS[family](np.random.default_rng(2), 100_000, 0)
    found = fl.changes(x, family, by=np.arange(len(x)) // 1000)
    assert (found.series["changes"] > 0).mean() <= 0.05


def test_equal_values_have_no_unbounded_density():
    assert fl.changes([0.0] * 50 + [1.0] * 50, "normal")["row"].tolist() == [50]
    assert len(fl.changes([2.0] * 50, "normal")) == 0
    x = np.random.default_rng(3).normal(size=100_000).round()
    found = fl.changes(x, "normal", by=np.arange(len(x)) // 1000)
    assert (found.series["changes"] > 0).mean() <= 0.05


@pytest.mark.parametrize("family", ["poisson", None])
def test_a_change_of_exposure_is_no_change_of_rate(family):
    random, rows = np.random.default_rng(4), np.arange(600)
    exposure = np.where(rows < 200, 50.0, 400.0)
    x = random.poisson(exposure * np.where(rows < 450, 0.1, 0.25))
    exposure[10] = np.nan
    found = fl.changes(x, family, exposure=exposure)
    assert found["row"].tolist() == [450]
    assert found.segments["n"].tolist() == [449, 150]
    assert next(iter(found["after"][0].values())) == pytest.approx(x[450:].sum() / 60_000)


def test_labels_imply_their_family():
    found = fl.changes(["ok"] * 40 + ["ok", "late", "lost", "late"] * 10)
    assert found["row"].tolist() == [41]
    assert found["before"][0]["p"]["ok"] == 1


def test_with_a_season_each_place_has_a_member_of_its_own():
    random, n = np.random.default_rng(5), 48
    x = random.poisson(np.tile([5, 40, 15], 16) * np.where(np.arange(n) < 27, 1, 2))

    def code(start, end):
        places = (x[start + place : end : 3] for place in range(3))
        return sum(poisson_code(own, np.ones(len(own))) for own in places)

    found = fl.changes(x, "poisson", season=3)
    [row] = shortest_partition(code, n, 6)
    assert found["row"].tolist() == [row]
    saved = code(0, n) - code(0, row) - code(row, n) - np.log(n)
    assert found["evidence"][0] == pytest.approx(saved)
    assert found["after"][0]["mean"] == pytest.approx(x[row:].mean())
    days = np.datetime64("2024-01-01") + np.arange(n)
    assert fl.changes(x, "poisson", time=days, season="week")["evidence"].tolist() == (
        fl.changes(x, "poisson", season=7)["evidence"].tolist()
    )
