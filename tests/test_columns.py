"""Arrays, lists and scalars as they really come. Each must score as its float64 twin does."""

import array
import collections
import datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import flatleader as fl
from flatleader._input import frame_columns, survey

# Several blocks, the last of them short.
COUNTS = np.random.default_rng(1).poisson(4, 20_011).astype(float)
GAPS = np.random.default_rng(2).random(len(COUNTS)) < 0.1
WITH_GAPS = np.where(GAPS, np.nan, COUNTS)
LATE = 17_000


def unaligned(x):
    shifted = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype)
    shifted[:] = x
    return shifted


def packed_field(x):
    records = np.zeros(len(x), [("x", x.dtype), ("flag", "u1")])
    records["x"] = x
    return records["x"]


def read_only(x):
    return np.frombuffer(x.tobytes(), x.dtype)


LAYOUTS = {
    "plain": lambda x: x,
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": unaligned,
    "packed field": packed_field,
    "read-only": read_only,
    "backwards": lambda x: x[::-1].copy()[::-1],
    "strided": lambda x: np.repeat(x, 3)[::3],
}
DTYPES = np.typecodes["Integer"] + np.typecodes["UnsignedInteger"] + np.typecodes["Float"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_width_in_every_layout(dtype, layout):
    x = LAYOUTS[layout](COUNTS.astype(dtype))
    assert_array_equal(fl.losses(x, "poisson"), fl.losses(COUNTS, "poisson"))
    masked = fl.losses(np.ma.masked_array(x, LAYOUTS[layout](GAPS)), "poisson")
    assert_array_equal(masked.data, fl.losses(WITH_GAPS, "poisson"))
    assert_array_equal(masked.mask, np.isnan(masked.data))


def test_booleans():
    flags = COUNTS > 4
    for x in flags, flags.tolist(), list(flags), flags.astype(object), LAYOUTS["strided"](flags):
        assert_array_equal(fl.losses(x, "bernoulli"), fl.losses(flags * 1.0, "bernoulli"))


def test_a_memory_map_and_a_broadcast(tmp_path):
    COUNTS.astype(np.int32).tofile(tmp_path / "counts")
    losses = fl.losses(np.memmap(tmp_path / "counts", np.int32, "r"), "poisson")
    assert type(losses) is np.ndarray
    assert_array_equal(losses, fl.losses(COUNTS, "poisson"))
    assert fl.score(np.broadcast_to(3, 50), "poisson") == fl.score(np.full(50, 3.0), "poisson")


@pytest.mark.parametrize("kind", [int, float, Decimal, Fraction, np.uint8, np.float16, np.array])
@pytest.mark.parametrize(
    "container", [list, tuple, iter, collections.deque, lambda x: np.array(x, object)]
)
def test_python_objects_with_none(kind, container):
    x = [None if np.isnan(value) else kind(int(value)) for value in WITH_GAPS[:9000]]
    assert_array_equal(fl.losses(container(x), "poisson"), fl.losses(WITH_GAPS[:9000], "poisson"))


def test_other_sequences():
    expected = fl.score(np.arange(20.0), "poisson")
    numbers = array.array("i", range(20))
    for x in range(20), numbers, memoryview(numbers), dict(enumerate(range(20))).values():
        assert fl.score(x, "poisson") == expected


def test_decimals_round_as_their_text_does():
    texts = ["0.1", "1e30", "0", "NaN", "0.3333333333333333333333333333"]
    floats = survey([Decimal(text) for text in texts]).column.floats()
    assert_array_equal(floats, [float(text) for text in texts])


@pytest.mark.parametrize("x", [[], (), iter([]), np.empty(0), np.empty(0, "U3"), range(0)])
def test_nothing(x):
    assert fl.losses(x, "normal").shape == (0,)


@pytest.mark.parametrize("x", [3, np.int8(3), np.float32(3), np.array(3), Decimal(3), np.uint64(3)])
def test_a_scalar_gives_a_float(x):
    loss = fl.Predictor("poisson", start=fl.Start(2.0)).update(x)
    assert type(loss) is float
    assert loss == fl.Predictor("poisson", start=fl.Start(2.0)).update(3.0)


@pytest.mark.parametrize("x", [None, np.ma.masked, np.float32("nan"), Decimal("sNaN")])
def test_a_missing_scalar(x):
    predictor = fl.Predictor("poisson")
    assert np.isnan(predictor.update(x))
    assert (predictor.score.n, predictor.score.missing) == (0, 1)


REFUSED = [
    (2**53 + 1, r"9007199254740993 is beyond 2\^53"),
    (-(2**53) - 1, r"-9007199254740993 is beyond 2\^53"),
    (np.int64(2**53 + 1), r"beyond 2\^53"),
    (np.uint64(2**64 - 1), r"beyond 2\^53"),
    pytest.param(10**5000, r"beyond 2\^53", id="huge"),
    (Decimal(2**53 + 1), r"beyond 2\^53"),
    (Decimal("1e400"), "outside the range"),
    (Decimal("1e-400"), "outside the range"),
    (Fraction(10**400, 3), "outside the range"),
    ("3", "'3' is text"),
    (b"3", "is text"),
    (3 + 0j, "is complex"),
    (datetime.date(2020, 1, 2), "2020-01-02 is a date"),
    (np.datetime64(3, "ns"), "is a date"),
    (np.timedelta64(3, "ns"), "duration"),
]


@pytest.mark.parametrize(("value", "message"), REFUSED)
def test_a_value_that_would_change_is_refused_with_its_row(value, message):
    x = COUNTS.tolist()
    x[LATE] = value
    predictor = fl.Predictor("normal")
    for container in x, np.array(x, object), iter(x):
        with pytest.raises(fl.InvalidValue, match=f"row {LATE}: .*{message}"):
            predictor.update(container)
    with pytest.raises(fl.InvalidValue, match=message):
        predictor.update(value)
    assert predictor.score.n == 0


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_large_integers_in_arrays(dtype, layout):
    x = COUNTS.astype(dtype)
    x[LATE - 1 : LATE + 2] = 2**53, 2**53 + 1, 2**53 + 1
    x = LAYOUTS[layout](x)
    with pytest.raises(fl.InvalidValue, match=f"row {LATE}: 9007199254740993 is beyond"):
        fl.score(x, "normal")
    with pytest.raises(fl.InvalidValue, match=f"row {LATE + 1}: 9007199254740993 is beyond"):
        fl.score(np.ma.masked_array(x, np.arange(len(x)) == LATE), "normal")
    assert fl.score(np.ma.masked_greater(x, 2**53), "normal").missing == 2


@pytest.mark.skipif(np.finfo(np.longdouble).nmant <= 52, reason="long double is double here")
@pytest.mark.parametrize("text", ["1e400", "1e-400", "9007199254740993", "1.000000000000000001"])
def test_a_long_double_that_does_not_fit(text):
    x = WITH_GAPS.astype(np.longdouble)
    x[LATE] = np.longdouble(text)
    with pytest.raises(fl.InvalidValue, match=f"row {LATE}: .* does not fit"):
        fl.score(x, "normal")


@pytest.mark.parametrize(
    ("dtype", "cause"),
    [("M8[ns]", "date"), ("m8[s]", "duration"), ("c16", "complex"), ("U2", "text"), ("T", "text")],
)
def test_arrays_that_hold_no_numbers(dtype, cause):
    with pytest.raises(fl.InvalidValue, match=f"row 0: .*{cause}"):
        fl.score(np.arange(5).astype(dtype), "normal")


@pytest.mark.parametrize("threads", [1, 2])
def test_the_earliest_bad_block_is_the_one_reported(threads):
    x = [1] * 200_000
    x[8000], x[8200] = -1, "one"
    with pytest.raises(fl.InvalidValue, match="row 8000: -1"):
        fl.score(x, "poisson", threads=threads)


def test_wrong_shapes():
    for shape in (4, 2), (4, 1, 1), (2, 2, 2), (0, 3):
        with pytest.raises(ValueError, match="poisson takes a one-dimensional column"):
            fl.score(np.ones(shape), "poisson")
    with pytest.raises(fl.InvalidValue, match=r"row 1: \[2, 3\] is a sequence"):
        fl.score([1, [2, 3]], "poisson")
    for unordered in {1, 2}, {1: 2}:
        with pytest.raises(TypeError, match="in order"):
            fl.score(unordered, "poisson")


@pytest.mark.parametrize("labels", [["sun", "rain", "fog"], [-100, 120, 0], [2.0, 0.5, 1.0]])
def test_labels_score_as_their_codes(labels):
    codes = COUNTS.astype(int) % 3
    family, x = fl.Categorical(labels), np.array(labels)[codes]
    narrow = x.astype(np.int8) if x.dtype.kind == "i" else x
    for container in x, narrow, x.tolist(), list(x), x.astype(object), iter(x):
        assert_array_equal(fl.losses(container, family), fl.losses(codes, fl.Categorical(3)))
    gaps = fl.losses(np.where(GAPS, np.nan, codes), fl.Categorical(3))
    assert_array_equal(fl.losses(np.ma.masked_array(x, GAPS), family).data, gaps)
    assert_array_equal(fl.losses(np.where(GAPS, np.nan, x.astype(object)), family), gaps)
    one_by_one = fl.Predictor(family)
    losses = [one_by_one.update(label) for label in x[:20].tolist()]
    assert losses == pytest.approx(fl.losses(codes[:20], fl.Categorical(3)), rel=1e-12)


def test_an_unknown_label():
    family = fl.Categorical(["a", "b"])
    with pytest.raises(fl.InvalidValue, match=r"row 2: 'c' is not among .*\['a', 'b'\]"):
        fl.score(["a", None, "c", "d", "c"], family)
    with pytest.raises(fl.InvalidValue, match="row 0: 0 is not among"):
        fl.score(np.array([0, 1]), family)
    with pytest.raises(fl.InvalidValue, match=r"row 1: \['a'\] cannot be a label"):
        fl.score(["a", ["a"]], family)


@pytest.mark.parametrize(
    ("x", "kind"),
    [
        ([None, 1, 2.5], "numbers"),
        ([True, 2], "numbers"),
        ([None], "numbers"),
        ([None, True, np.False_], "booleans"),
        (np.array([True]), "booleans"),
        ([np.nan, "a", 1], "labels"),
    ],
)
def test_what_a_survey_finds(x, kind):
    assert survey(x).kind == kind


def test_a_survey_numbers_labels_by_first_appearance():
    found = survey(label for label in ["b", None, "a", "b", np.nan])
    assert found.labels == ["b", "a"]
    assert_array_equal(found.codes, [0, -1, 1, 0, -1])
    assert_array_equal(found.column.floats(), [0, np.nan, 1, 0, np.nan])


def test_a_structured_array_is_a_frame():
    assert [name for name, _ in frame_columns(np.zeros(3, "f8,i4"))] == ["f0", "f1"]
    assert frame_columns(np.zeros(3)) is None
