"""A selection says which of its families the data refute."""

import pickle

import numpy as np
import pandas as pd
import pytest

import flatleader as fl

COUNTS = np.random.default_rng(0).negative_binomial(4, 0.5, 600)


def p_value(x, family):
    return pytest.approx(np.exp(-np.nanmax(fl.evidence(x, family))), rel=1e-9, abs=0)


def test_each_mass_has_the_p_value_of_its_evidence():
    selection = fl.select(COUNTS)
    assert "normal" in selection.codelengths
    assert "p-value" not in repr(selection)
    families = ("negative_binomial", "poisson", "geometric")
    assert selection.p_values == {family: p_value(COUNTS, family) for family in families}
    assert selection.p_values["poisson"] < 1e-9 < 0.05 < selection.p_values["negative_binomial"]
    assert "p-value" in repr(selection)
    assert "p-value" in selection._repr_html_()


def test_the_best_family_may_still_be_refuted():
    selection = fl.select(
        np.random.default_rng(1).uniform(-1, 1, 1000), ["normal", "gamma"], p_values=True
    )
    assert selection.best == "normal"
    assert selection.p_values["normal"] < 1e-9


def test_a_stream_gives_the_same_p_values():
    selector = fl.Selector(p_values=True)
    selector.update(COUNTS[:77])
    early = selector.result()
    selector = pickle.loads(pickle.dumps(selector))
    selector.update(COUNTS[77:])
    assert selector.result().p_values == pytest.approx(fl.select(COUNTS).p_values, rel=1e-9, abs=0)
    assert early.p_values["poisson"] == p_value(COUNTS[:77], "poisson")


def test_a_table_has_the_winners_p_value():
    keys, x = np.tile(["a", "b", "c"], 200), COUNTS.astype(float)
    x[2] = np.inf
    expected = [p_value(x[keys == key], "poisson") for key in "ab"]
    selector = fl.Selector(["poisson"], p_values=True)
    selector.update(x[:1], by=keys[:1])
    selector.update(x[1:], by=keys[1:])
    frame = pd.DataFrame({key: x[keys == key] for key in "abc"})
    for table in selector.result(), fl.select(frame, ["poisson"], p_values=True):
        assert table["p_value"][:2].tolist() == expected
        assert np.isnan(table["p_value"][2])
    assert fl.select(x, ["poisson"], by=keys).selection("b").p_values["poisson"] == expected[1]


def test_labels_have_none():
    assert fl.select(["a", "b", "a"]).p_values == {}
    assert fl.select(["a", "b", "a"], p_values=True).p_values == {}


def test_p_values_need_the_data_as_they_were():
    selector = fl.Selector()
    selector.update(COUNTS)
    with pytest.raises(ValueError, match="p_values=True"):
        _ = selector.result().p_values

    x = COUNTS.astype(float)
    selection = fl.select(x)
    x.sort()
    with pytest.raises(ValueError, match="changed"):
        _ = selection.p_values

    with pytest.raises(ValueError, match="in order"):
        fl.Selector(p_values=True).append(fl.Selector.after(selector.summarise([])))
