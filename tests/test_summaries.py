"""Scoring in parts gives the answer of one pass."""

import itertools
import pickle

import numpy as np
import pytest
from registry import FAMILIES

import flatleader as fl

# Empty parts, and a warm-up that spans several.
PARTS = [slice(*pair) for pair in itertools.pairwise([0, 0, 2, 5, 5, 21, 90, 150])]
KEYS = np.random.default_rng(1).choice(["a", "b", "c"], 150, p=[0.6, 0.37, 0.03])


def close(expected):
    return pytest.approx(expected, rel=1e-11, abs=1e-11, nan_ok=True)


def travel(value):
    return pickle.loads(pickle.dumps(value))


def in_parts(x, family, keys, with_losses=True, **options):
    def by(part):
        return None if keys is None else keys[part]

    before = fl.summarise(x[:0], family, by=by(slice(0)), **options)
    total, losses = fl.Predictor(family, **options), []
    for part in PARTS:
        later = fl.Predictor.after(travel(before if keys is None else before.subset(keys[part])))
        if with_losses:
            losses.extend(later.update(x[part], by=by(part)))
        else:
            later.learn(x[part], by=by(part))
        total.append(travel(later))
        before += fl.summarise(x[part], family, by=by(part), **options)
    assert before.rows == len(x)
    return total, np.array(losses)


def assert_same_totals(found, expected):
    for name in "n", "missing", "warmup", "codelength", "hindsight", "regret":
        get = fl.Table.__getitem__ if isinstance(expected, fl.Table) else getattr
        assert get(found, name) == close(get(expected, name))


@pytest.mark.parametrize("entry", FAMILIES, ids=repr)
@pytest.mark.parametrize("keys", [None, KEYS], ids=["single", "keyed"])
@pytest.mark.parametrize("options", [{}, {"half_life": 30}], ids=str)
def test_parts_equal_the_whole(entry, keys, options):
    x = entry.sample(3, 150)
    x[[1, 40]] = np.nan
    total, losses = in_parts(x, entry.family, keys, **options)
    assert losses == close(fl.losses(x, entry.family, by=keys, **options))
    assert_same_totals(total.score, fl.score(x, entry.family, by=keys, **options))


@pytest.mark.parametrize("family", ["negative_binomial", fl.Mixture(["poisson", "bernoulli"])])
@pytest.mark.parametrize("keys", [None, KEYS], ids=["single", "keyed"])
def test_a_mixture_has_totals_in_parts(family, keys):
    x = np.r_[np.arange(30) % 2, np.random.default_rng(2).poisson(2, 120)]
    total, _ = in_parts(x, family, keys, with_losses=False)
    assert_same_totals(total.score, fl.score(x, family, by=keys))


def test_merging_is_associative_and_changes_neither_summary():
    x = np.random.default_rng(4).normal(size=150)
    a, b, c = (fl.summarise(x[i : i + 50], "normal", by=KEYS[i : i + 50]) for i in (0, 50, 100))
    first = travel(a)
    left, right = (fl.Predictor.after(s).update(x, by=KEYS) for s in ((a + b) + c, a + (b + c)))
    assert left == close(right)
    assert a == first != a.merge(b)
    assert (a + b + c).keys.tolist() == list(dict.fromkeys(KEYS))


def test_what_a_summary_cannot_know_is_refused():
    x = np.arange(20)
    with pytest.raises(ValueError, match="has no score"):
        _ = fl.Predictor.after(fl.summarise(x, "poisson")).score
    with pytest.raises(ValueError, match="depend on how the earlier rows scored"):
        fl.Predictor.after(fl.summarise(x, "negative_binomial")).update(x)
    with pytest.raises(ValueError, match='kind is "continuation"'):
        fl.Predictor.from_json(fl.Predictor.after(fl.summarise(x, "poisson")).to_json())


@pytest.mark.parametrize("by", [None, [0, 1] * 10])
def test_a_part_is_appended_once_and_in_its_place(by):
    x, total = np.arange(20), fl.Predictor("poisson")
    later = fl.Predictor.after(fl.summarise(x, "poisson", by=by))
    later.update(x, by=by)
    with pytest.raises(ValueError, match="has seen 0"):
        total.append(later)
    total.update(x, by=by)
    total.append(later)
    before = total.to_json()
    with pytest.raises(ValueError, match="every part once"):
        total.append(later)
    with pytest.raises(TypeError, match="started afresh"):
        total.append(fl.Predictor("poisson"))
    assert total.to_json() == before


def test_summaries_of_different_things_do_not_merge():
    one = fl.summarise([1], "poisson")
    with pytest.raises(ValueError, match="models differ"):
        one.merge(fl.summarise([1], "poisson", half_life=5))
    with pytest.raises(ValueError, match="with keys and without"):
        one.merge(fl.summarise([1], "poisson", by=["a"]))
    with pytest.raises(fl.InvalidValue, match="row 1"):
        fl.summarise([1, -1], "poisson")
