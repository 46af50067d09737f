"""Whether the winner fits, the recorded step, and the values that are set aside."""

import pickle

import numpy as np
import pytest
from scipy import stats

import flatleader as fl


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_distance_is_kolmogorovs(rng):
    x = rng.gamma(3, 2, 500)
    for selection in fl.select(x), fl.select(x, ["normal"]):
        expected = stats.kstest(x, selection.distribution.to_scipy().cdf).statistic
        assert selection.ks == pytest.approx(expected)
        assert pickle.loads(pickle.dumps(selection)).ks == selection.ks
    k, points = rng.geometric(0.3, 500) - 1, np.arange(100)
    gaps = stats.poisson.cdf(points, k.mean()) - np.mean(k[:, None] <= points, axis=0)
    assert fl.select(k, ["poisson"]).ks == pytest.approx(abs(gaps).max())


@pytest.mark.parametrize("n", [30, 300])
@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("normal", lambda rng, n: rng.normal(50, 1, n).round()),
        ("exponential", lambda rng, n: rng.exponential(3, n)),
        ("weibull", lambda rng, n: rng.weibull(2, n).round(2)),
        ("poisson", lambda rng, n: rng.poisson(2, n)),
        ("uniform", lambda rng, n: rng.random(n)),
    ],
)
def test_the_check_is_quiet_on_the_family_itself(name, draw, n, rng):
    table = fl.select(draw(rng, 400 * n), [name, "pareto"], by=np.arange(400 * n) // n)
    assert table["fits"][table["best"] == name].mean() >= 0.95


def test_a_wide_and_significant_gap_is_never_a_fit(rng):
    refuted = 0
    for n in rng.integers(20, 300, 100):
        x = rng.lognormal(0, 0.7, n)
        selection = fl.select(x, ["normal"])
        test = stats.kstest(x, selection.distribution.to_scipy().cdf)
        if test.statistic > 0.1 and test.pvalue < 0.05:
            refuted += 1
            assert selection.fits is False
    assert refuted > 30


def test_the_display_says_first_that_nothing_fits(rng):
    selection = fl.select(rng.normal(20 * rng.integers(0, 4, 600), 1))
    assert repr(selection).startswith("Nothing fits")
    assert selection.verdict.startswith("Nothing")
    assert "histogram" in selection.verdict


def test_a_histogram_sees_a_tail_that_the_distance_misses(rng):
    x = np.r_[rng.normal(size=5000), rng.choice([-1, 1], 25) * rng.uniform(4.5, 5.5, 25)]
    selection = fl.select(x, ["normal"])
    assert selection.ks * np.sqrt(len(x)) < 1.95
    assert selection.fits is False


def test_the_order_is_named_where_only_the_p_value_refutes():
    selection = fl.select(np.repeat(range(6), [66, 107, 85, 46, 18, 8]), p_values=True)
    assert selection.fits
    assert selection.p_values[selection.best] < 1e-6
    assert "order of the rows" in " ".join(repr(selection).split())


@pytest.mark.parametrize("factor", [10, 1e-3, 2.54, 1 / 3])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(50, 4, 500).round(),
        lambda rng: rng.gamma(3, 2, 2000).round(1),
        lambda rng: rng.poisson(4, 5000),
        lambda rng: rng.lognormal(0, 1, 1000).round(1) * (rng.random(1000) < 0.3),
    ],
)
def test_units_change_no_winner(draw, factor, rng):
    x = draw(rng)
    plain, scaled = fl.select(x), fl.select(x * factor)
    assert (scaled.best, scaled.ks) == (plain.best, pytest.approx(plain.ks, abs=1e-4))
    median = plain.distribution.ppf(0.9)
    assert scaled.distribution.ppf(0.9) == pytest.approx(median * factor, rel=1e-3)
    assert np.isfinite(fl.losses(x * factor, scaled.family)[50:]).all()


def test_a_step_survives_conversion_and_rounding(rng):
    knots = (9 * rng.weibull(2, 3000)).round()
    names = ["weibull", "gamma", "normal_mixture"]
    for x in (knots * 1.15078).round(2), (knots * 1.15078).round(2).astype(np.float32):
        selection = fl.select(x, names)
        assert (selection.best, selection.fits) == ("weibull", True)


def test_a_few_ties_earn_nothing(rng):
    x = rng.normal(size=300)
    assert fl.select(np.r_[x, x[:30], [x[0]] * 4]).best == "normal"


@pytest.mark.parametrize("errors", [[9999], [-999, -999, 510], [5.1]])
def test_typing_errors_are_set_aside_and_listed(errors, rng):
    x = rng.normal(50, 4, 5000).round(1)
    selection = fl.select(np.r_[x, errors])
    assert (selection.best, selection.fits, selection.outliers) == ("normal", True, errors)
    assert selection.params == pytest.approx({"mean": x.mean(), "sd": x.std()}, rel=1e-5)
    assert selection.n == len(x) + len(errors)
    assert f"{errors[-1]:g}" in selection.notes[-1]
    assert fl.select(np.r_[x, errors], ["normal", "weibull", "logistic"]).outliers == []


def test_a_heavy_tail_is_not_set_aside(rng):
    samples = [rng.pareto(1.2, 500) for _ in range(30)] + [
        rng.standard_t(2, 500) for _ in range(30)
    ]
    assert sum(bool(fl.select(x).outliers) for x in samples) <= 2


def test_a_family_that_contains_the_winner_is_no_close_call(rng):
    selection = fl.select(rng.poisson(4, 2000))
    assert selection.codelengths["negative_binomial"] - selection.codelengths["poisson"] < 3
    assert (selection.best, selection.close) == ("poisson", [])


def test_the_long_list_comes_on_request(rng):
    selection = fl.select(rng.gamma(3, 2, 500))
    last = list(selection.codelengths)[-1]
    assert len(repr(selection).splitlines()) <= 12
    assert f"  {last} " not in repr(selection)
    assert all(name in selection.report() for name in (last, *selection.excluded))


def test_a_large_sketch_depends_on_neither_order_nor_batches(rng):
    x = rng.standard_t(4, 30_000)
    whole, selector = fl.select(x, ["student_t", "laplace"]), fl.Selector(["student_t", "laplace"])
    for batch in np.split(np.sort(x), [1, 20, 5000, 5010]):
        selector.update(batch)
        selector = fl.Selector.from_json(selector.to_json())
    assert selector.result().codelengths == pytest.approx(whole.codelengths, rel=1e-9)
    assert len(selector.to_json()) < 250_000


@pytest.mark.parametrize("kind", ["density", "qq", "survival"])
def test_plots_show_the_tail_without_the_data(kind, rng):
    from matplotlib.figure import Figure

    x = rng.pareto(1.5, 3000).round(2) * (rng.random(3000) < 0.6)
    selector = fl.Selector()
    selector.update(x)
    ax = selector.result().plot(ax=Figure().add_subplot(), kind=kind)
    assert max(ax.get_ylim() if kind == "qq" else ax.get_xlim()) >= x.max()
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert (f"exactly 0: {100 * np.mean(x == 0):.3g}% of values" in labels) == (kind == "density")


def test_the_adaptive_model_is_ranked_by_its_forecasts(rng):
    x = rng.normal(size=300).cumsum()
    for families in ["auto", "normal"], ["auto", "student_t"]:
        selection = fl.select(x, families)
        assert (selection.best, selection.fits) == ("auto", None)
        assert selection.codelengths["auto"] == pytest.approx(fl.score(x, "auto").codelength)


def test_many_zeros_are_not_small_values_rounded_down(rng):
    selection = fl.select(rng.negative_binomial(0.05, 0.001, 500))
    assert "zero" in selection.excluded["gamma"]
    assert selection.distribution.cdf(0) > 0.5
