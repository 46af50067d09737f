"""How a selection reads in a terminal, in a notebook and as a picture."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import flatleader as fl

plt.switch_backend("agg")
RNG = np.random.default_rng(4)
WAITS = RNG.gamma(3, 2, 1000)
HEIGHTS = RNG.normal(170, 7, 60).round()
HOSTILE = ["<script>alert(1)</script>", "$\\oops$", "\x1b[2J"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def test_a_clear_call_and_a_close_one_read_differently():
    clear, close = fl.select(WAITS), fl.select(HEIGHTS)
    assert clear.close == []
    assert repr(clear).splitlines()[1].startswith(f"Best: gamma, {clear.margin:.1f} nats ahead of")
    assert {close.best, *close.close} >= {"normal", "lognormal", "gamma", "inverse_gaussian"}
    assert repr(close).splitlines()[1].startswith("Close call")


def test_every_family_is_shown():
    selection = fl.select(np.append(WAITS, [-1] * 30))
    for shown in (selection.report(), selection._repr_html_()):
        assert all(name in shown for name in [*selection.codelengths, *selection.excluded])
        assert "row 1000: -1 is outside their support" in " ".join(shown.split())


def test_labels_stay_text():
    family = fl.Categorical(HOSTILE)
    selections = [fl.select(HOSTILE), fl.select(HOSTILE, [family, fl.Categorical(HOSTILE[1:])])]
    for result in (*selections, fl.score(HOSTILE, family)):
        assert "&lt;script&gt;" in result._repr_html_()
        assert "<script" not in result._repr_html_()
        assert "\x1b" not in repr(result)


def test_dollar_signs_are_not_drawn_as_mathematics():
    labels = HOSTILE[:2]
    ax = fl.select(labels, [fl.Categorical(labels)]).plot()
    ax.figure.canvas.draw()
    assert ax.get_xticklabels()[1].get_text() == labels[1]


def test_the_plot_shows_the_data_and_the_fitted_density():
    selection = fl.select(WAITS)
    ax = selection.plot()
    assert sum(bar.get_width() * bar.get_height() for bar in ax.patches) == pytest.approx(1, 0.01)
    x, y = ax.lines[0].get_data()
    shape, scale = selection.params.values()
    assert y == pytest.approx(stats.gamma.pdf(x, shape, scale=scale))
    assert len(ax.lines) == 3


def test_the_plot_of_counts_shows_probabilities():
    selection = fl.select(np.random.default_rng(1).binomial(6, 0.5, 500))
    x, y = selection.plot().lines[0].get_data()
    assert y == pytest.approx(stats.binom.pmf(x, *selection.params.values()))


def test_a_stream_is_drawn_with_the_data_it_is_given():
    selector = fl.Selector()
    selector.update(WAITS)
    assert selector.result().plot().get_xlim()[1] > WAITS.max()
    _, ax = plt.subplots()
    assert selector.result().plot(WAITS / 100, ax) is ax
    assert ax.patches
    assert ax.get_xlim()[1] < 1


def test_a_key_is_drawn_with_its_own_rows():
    keys = np.repeat(["waits", "heights"], [len(WAITS), len(HEIGHTS)])
    ax = fl.select(np.append(WAITS, HEIGHTS), by=keys).selection("heights").plot()
    assert 140 < ax.get_xlim()[0] < HEIGHTS.min()


def test_a_wild_value_does_not_squash_the_plot():
    for families in None, ["lognormal"]:
        ax = fl.select(np.append(WAITS, 5000), families).plot()
        assert ax.get_xlim()[1] < 50
        assert ax.get_xlabel() == "1 far-out value not shown"


def test_there_is_nothing_to_draw_without_a_winner():
    with pytest.raises(ValueError, match="constant"):
        fl.select([1.5, 1.5]).plot()


def test_a_tiny_lead_does_not_read_as_zero():
    assert "leads by under 0.1 nats" in fl.select([1.5, 2.5]).verdict


def test_a_mixture_prints_as_it_is_written():
    assert (
        repr(fl.Mixture(["poisson", fl.Binomial(3)])) == "Mixture([Poisson(), Binomial(trials=3)])"
    )


def test_the_polars_table_has_one_schema_whoever_wins():
    winners, none = (fl.select(x, by=[0] * 3).to_polars() for x in ([1, 2, 4], [1, 1, 1]))
    assert winners.schema == none.schema


def test_notebooks_do_not_typeset_labels():
    assert "mathjax_ignore" in fl.select(["$a$", "$b$"])._repr_html_().partition("$")[0]
