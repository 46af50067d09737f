"""From 1e-320 to 1e308, a result is right to 1e-9 or there is a clear error.

From 1e-70 to 1e70, and for every count, it is right.
"""

import math

import mpmath as mp
import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from registry import MODELS

import flatleader as fl

# Families whose oracle needs no iteration, and so can run with 1,500 digits.
CLOSED_FORMS = [
    ("Normal", {}),
    ("Normal", {"sd": 2.0}),
    ("Normal", {"mean": 0.0}),
    ("LogNormal", {}),
    ("Exponential", {}),
    ("Gamma", {"shape": 3.0}),
    ("Pareto", {"scale": 5e-324}),
    ("Weibull", {"shape": 2.0}),
    ("Laplace", {"loc": 0.0}),
    ("InverseGaussian", {}),
]


def unless_refused(call):
    """The result, or None after an error that blames the range of the floats."""
    try:
        return call()
    except ValueError as error:
        if "64-bit floats" not in str(error):
            raise
        return None


def assert_right_or_refused(name, args, x, may_refuse=True):
    family, predictor = getattr(fl, name)(**args), fl.Predictor(getattr(fl, name)(**args))
    results = [
        unless_refused(lambda: (fl.losses(x, family), fl.score(x, family))),
        unless_refused(lambda: ([predictor.update(value) for value in x], predictor.score)),
    ]
    assert may_refuse or None not in results
    expected = oracle.run(name, args, x) if any(results) else {}
    for losses, score in filter(None, results):
        wanted = np.array(expected["losses"], float)
        np.testing.assert_allclose(losses, wanted, rtol=1e-9, atol=1e-9)
        assert score.codelength == pytest.approx(expected["codelength"], rel=1e-9, abs=1e-9)
        if math.isfinite(score.hindsight):
            assert score.regret == pytest.approx(expected["regret"], rel=1e-9, abs=1e-9)


@st.composite
def magnitudes(draw, low, high):
    """A dozen numbers around one power of ten, from nearly tied to wildly apart."""
    centre = draw(st.floats(low, high))
    width = draw(st.sampled_from([1e-13, 1e-6, 0.3, 5, 60, 600]))
    powers = np.random.default_rng(draw(st.integers(0, 2**32))).normal(centre, width, 14)
    factors = 10 ** (np.clip(powers, low, high) - centre).clip(-300, 300)
    return (
        np.clip(10.0**centre * factors.astype(np.longdouble), 10.0**low, 10.0**high)
        .astype(float)
        .tolist()
    )


@pytest.mark.parametrize(("name", "args"), CLOSED_FORMS, ids=str)
@pytest.mark.parametrize(
    ("powers", "digits", "may_refuse"),
    # In the second range the square of every ratio is a float.
    [((-320, 308), 3000, True), ((-70, 70), 600, False)],
    ids=["any", "moderate"],
)
@settings(max_examples=40)
@given(data=st.data())
def test_closed_forms(name, args, powers, digits, may_refuse, data):
    with mp.workdps(digits), pytest.MonkeyPatch.context() as patch:
        patch.setattr(oracle, "TINY", mp.mpf(10) ** -(2 * digits // 3))
        assert_right_or_refused(name, args, data.draw(magnitudes(*powers)), may_refuse)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("Poisson", {}),
        ("Geometric", {}),
        ("NegativeBinomial", {"r": 1e-3}),
        ("NegativeBinomial", {"r": 1e9}),
        ("Binomial", {"trials": 2**53}),
    ],
    ids=str,
)
@given(x=magnitudes(-1, 15.9))
def test_counts_up_to_two_to_the_53(name, args, x):
    assert_right_or_refused(name, args, np.round(x).tolist(), may_refuse=False)


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("Gamma", lambda g: g.gamma(0.02, 1, 14)),
        ("Gamma", lambda g: g.gamma(1e20, 1, 14)),
        ("Gamma", lambda g: np.r_[g.gamma(1e6, 1, 11), 1e-9, 1e15, 3]),
        ("Beta", lambda g: g.beta(0.02, 3, 14)),
        ("Beta", lambda g: g.beta(0.15, 0.2, 14)),
        ("Beta", lambda g: g.beta(1e12, 3e12, 14)),
        ("Beta", lambda g: g.beta(2, 1e12, 14)),
        ("Beta", lambda g: g.beta(1e12, 2, 14)),
        ("Beta", lambda g: np.r_[g.beta(1e6, 1e6, 11), 1e-30, 1 - 1e-15, 0.5]),
        ("VonMises", lambda g: g.uniform(-1e9, 1e9, 14)),
        ("VonMises", lambda g: g.normal(1, 1e-6, 14)),
        ("VonMises", lambda g: g.vonmises(1, 25, 14)),
        ("VonMises", lambda g: np.r_[np.arange(8) * np.pi / 4, 1, 2, 3, 4]),
    ],
)
def test_iterated_fits_at_extreme_shapes(name, draw):
    assert_right_or_refused(name, {}, draw(np.random.default_rng(0)).tolist(), may_refuse=False)


@pytest.mark.parametrize("entry", [e for e in MODELS if e.rescaled], ids=repr)
@pytest.mark.parametrize("power", [-1060, -1000, -515, -500, -470, 470, 500, 510, 1000, 1015])
def test_a_long_column_at_any_scale(entry, power):
    # A power of two changes only the exponents, so each loss moves by a known constant.
    x = np.ldexp(entry.sample(0, 20_000), power)
    plain = np.ldexp(x, -power)
    try:
        family = entry.rescaled(math.ldexp(1, power))
        losses, score = fl.losses(x, family), fl.score(x, family)
    except ValueError as error:
        assert abs(power) > (500 if x.ndim == 1 else 470), error  # noqa: PT017
        return
    shift = x[0].size * power * math.log(2)
    np.testing.assert_allclose(losses, fl.losses(plain, entry.family) + shift, rtol=1e-9)
    assert score.regret == pytest.approx(fl.score(plain, entry.family).regret, rel=1e-9)


def test_angles_too_close_to_tell_apart_are_refused():
    with pytest.raises(fl.InvalidValue, match="64-bit floats"):
        fl.losses(np.random.default_rng(0).normal(1, 1e-11, 14), "von_mises")
