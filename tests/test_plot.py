"""The pictures of a stream show the numbers that the other functions give."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import flatleader as fl
from flatleader import plot


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def heights_at(band, position):
    vertices = np.concatenate([path.vertices for path in band.get_paths()])
    heights = vertices[vertices[:, 0] == position, 1]
    return heights.min(), heights.max()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_stream_has_its_alerts_and_the_band_of_the_earlier_rows(ax):
    x = np.random.default_rng(0).normal(10, 2, 5000)
    x[[100, 3001]], x[50] = (40, -20), np.nan
    assert plot.stream(x, "normal", alert=1e-7, strategy="plugin", ax=ax) is ax
    assert ax.lines[1].get_xydata().tolist() == [[100, 40], [3001, -20]]
    x[[100, 3001]] = np.nan  # Wild outcomes are set aside.
    law = stats.norm(np.nanmean(x[:-1]), np.nanstd(x[:-1]))
    outer, inner = ax.collections
    assert heights_at(inner, 4999) == pytest.approx(law.interval(0.9))
    assert heights_at(outer, 4999) == pytest.approx(law.interval(1 - 1e-7))


def test_one_side_of_counts_over_dates(ax):
    x = pd.Series([5, 4, 6, 5, 7, 3, 5, 4, None, 6, 30, 0], dtype="Int64")
    dates = pd.date_range("2024-01-01", periods=len(x))
    plot.stream(x, "poisson", side="upper", time=dates, half_life=20, ax=ax)
    assert list(ax.lines[1].get_xdata()) == [dates[10]]
    assert "1 alert" in legend(ax)


def test_angles_lie_on_the_turn_of_their_band(ax):
    plot.stream(np.random.default_rng(1).vonmises(np.pi, 100, 60), "von_mises", ax=ax)
    assert np.ptp(ax.get_ylim()) < 3


def test_evidence_marks_where_each_family_falls(ax):
    x = np.random.default_rng(2).negative_binomial(4, 0.5, 400)
    plot.evidence(x, ["poisson", "negative_binomial", "bernoulli"], ax=ax)
    assert ax.lines[2].get_xdata() == [np.argmax(fl.evidence(x, "poisson") >= np.log(20))]
    verdicts = ["poisson", "negative_binomial: not refuted", "bernoulli: impossible outcome"]
    assert legend(ax)[1:] == verdicts


def test_a_confidence_sequence_is_a_band(ax):
    x = np.random.default_rng(3).poisson(4, 300)
    plot.confidence_sequence(x, "poisson", ax=ax)
    lower, upper = fl.confidence_sequence(x, "poisson")
    assert heights_at(ax.collections[0], 299) == (lower[-1], upper[-1])


@pytest.mark.parametrize("draw", [plot.stream, plot.evidence, plot.confidence_sequence])
def test_too_few_outcomes_draw_an_empty_picture_and_bad_times_none(draw, ax):
    for x in [], [1, 2]:
        assert draw(x, "poisson", ax=ax) is ax
    with pytest.raises(ValueError, match="one entry for each of the 2 rows"):
        draw([1, 2], "poisson", time=[0], ax=ax)


@pytest.mark.parametrize("draw", [plot.stream, plot.evidence, plot.confidence_sequence])
@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_the_legend_is_within_the_figure(draw, layout):
    figure = Figure(layout=layout)
    ax = draw(np.random.default_rng(4).poisson(4, 50), "poisson", ax=figure.subplots())
    figure.draw_without_rendering()
    assert all(
        figure.bbox.contains(*corner) for corner in ax.get_legend().get_window_extent().corners()
    )


def test_confidence_sequences_that_share_axes_are_told_apart_and_all_in_view(ax):
    x = np.random.default_rng(5).poisson(4, 300)
    plot.confidence_sequence(x, "poisson", ax=ax)
    plot.confidence_sequence(x + 10, "poisson", ax=ax)
    plot.confidence_sequence(pd.Series(x + 20, name="north"), "poisson", 0.9, ax=ax)
    plot.confidence_sequence(x + 30, "geometric", label="south", ax=ax)
    assert legend(ax) == ["poisson, 95%", "poisson, 95% (2)", "north, 90%", "south, 95%"]
    assert ax.get_ylim()[0] < 4 < 34 < ax.get_ylim()[1]
    assert ax.get_title("left").startswith("Means")


@pytest.mark.parametrize("draw", [plot.stream, plot.evidence, plot.confidence_sequence])
def test_times_given_as_text_stay_text_and_are_few(draw, ax):
    draw(np.arange(200) % 7, "poisson", time=[f"${row}_^$" for row in range(200)], ax=ax)
    ax.figure.draw_without_rendering()  # As mathematics, these would not parse.
    assert 2 < len(ax.get_xticklabels()) < 10


@pytest.mark.parametrize("keyword", ["exposure", "trials", "covariates"])
def test_the_band_follows_what_is_known_of_each_row(keyword, ax):
    size = pd.Series(np.tile([50, 5000], 30), index=np.arange(60)[::-1])
    x = pd.Series(np.random.default_rng(6).binomial(size, 0.1), index=size.index)
    given = {"size": np.log(size)} if keyword == "covariates" else size
    plot.stream(x, "binomial" if keyword == "trials" else "poisson", ax=ax, **{keyword: given})
    [band] = ax.collections[1].get_paths()
    assert band.contains_points([(56, 5), (57, 500)]).all()
    assert not band.contains_points([(56, 20), (57, 400)]).any()


def test_a_heavy_tailed_band_does_not_flatten_the_outcomes(ax):
    x = np.random.default_rng(7).lognormal(0, 1.5, 150)
    plot.stream(x, "lognormal", alert=1e-9, ax=ax)
    assert x.max() < ax.get_ylim()[1] < 3 * x.max()


@pytest.mark.parametrize("draw", [plot.stream, plot.evidence, plot.confidence_sequence])
def test_keys_are_not_drawn_as_one_line(draw, ax):
    with pytest.raises(TypeError, match="pass the rows of one key"):
        draw([1, 2], "poisson", by=["a", "b"], ax=ax)
