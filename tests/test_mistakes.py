"""The slips of a first day get a message that names the cause and the cure."""

import numpy as np
import pandas as pd
import pytest

import flatleader as fl

COUNTS = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3]


@pytest.mark.parametrize("call", [fl.score, fl.select, fl.evidence])
@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"strategy": "flat"}, ValueError, "no strategy named 'flat'; choose from flattened, "),
        ({"warmup": 2.0}, TypeError, "warmup must be a whole number, not 2.0"),
        ({"warmup": -1}, ValueError, "warmup must not be negative"),
        ({"half_life": "7d"}, TypeError, "half_life must be a number of outcomes, not '7d'"),
        ({"start": [1, 1]}, TypeError, r"start must be a Start\(x0, n0\), not \[1, 1\]"),
        ({"halflife": 5}, TypeError, "unexpected keyword argument 'halflife'"),
    ],
)
def test_a_wrong_keyword_is_named(call, keywords, error, message):
    call(COUNTS, "poisson", warmup=2)  # A model that is kept must not hide the mistake.
    with pytest.raises(error, match=message):
        call(COUNTS, "poisson", **keywords)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fl.Binomial([3, 4]), "trials of binomial must be one whole number, not a list"),
        (lambda: fl.Dirichlet(np.ones(3)), "dim of dirichlet must be one whole number"),
        (lambda: fl.Gamma(pd.Series([1, 2])), "not a Series of them; leave it out to have it"),
        (lambda: fl.score(COUNTS, "poisson", warmup=2**70), "warmup must be at most"),
        (lambda: fl.complexity("bernoulli", [1, 2]), "n must be one whole number of outcomes"),
    ],
)
def test_a_wrong_argument_is_told_in_the_users_words(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_numpy_numbers_serve_as_keywords():
    given = fl.score(COUNTS, "poisson", warmup=np.int32(3), half_life=np.float32(7))
    assert given == fl.score(COUNTS, fl.Poisson(), warmup=3, half_life=7)


def test_a_class_in_place_of_a_family():
    with pytest.raises(TypeError, match=r"call it, as Poisson\("):
        fl.score(COUNTS, fl.Poisson)


def test_swapped_arguments_do_not_print_the_column():
    with pytest.raises(TypeError, match=r"^expected a family.{,100}$"):
        fl.score("poisson", COUNTS * 1000)


def test_a_name_in_place_of_a_column():
    with pytest.raises(TypeError, match=r"values of a column, not a name such as 'sales\.csv'"):
        fl.select("sales.csv")


@pytest.mark.parametrize("x", [[str(x / 2) for x in COUNTS], ["?", *COUNTS], ["1.5"] * 9 + ["?"]])
def test_numbers_left_as_text_are_pointed_out(x):
    assert "parse the column" in fl.select(x).notes[0]


def test_labels_that_merely_hold_digits_are_not():
    assert not fl.select([f"#{x}" for x in COUNTS]).notes


def test_a_key_in_place_of_a_column_of_the_table():
    table = fl.select(COUNTS, by=["north", "south"] * 5)
    with pytest.raises(KeyError, match=r"selection\(key\)"):
        table["north"]


def test_a_mixture_does_not_take_labels_for_codes():
    with pytest.raises(ValueError, match="numbers, not labels"):
        fl.Mixture([fl.Categorical([2, 0, 1]), fl.Categorical(3)])


def test_a_family_goes_by_its_class_name_too():
    assert fl.score(COUNTS, "InverseGaussian") == fl.score(COUNTS, "inverse_gaussian")


def test_gaussian_leads_to_the_normal():
    with pytest.raises(ValueError, match="did you mean 'normal'"):
        fl.score(COUNTS, "Gaussian")


def test_threads_are_counted_in_whole_numbers():
    with pytest.raises(TypeError, match="threads must be a whole number"):
        fl.score(COUNTS, "poisson", threads=1.5)


FRAME = pd.DataFrame({"x": COUNTS, "shop": ["a", "b"] * 5, "till": 1})


@pytest.mark.parametrize(
    ("call", "cure"),
    [
        (lambda: fl.score(COUNTS, "nbinom"), "did you mean 'negative_binomial'"),
        (lambda: fl.score(COUNTS, "gamma(shape=2)"), r"call the class, as Gamma\("),
        (lambda: fl.confidence_sequence(COUNTS, "poisson", [0.9]), "level must be one number"),
        (lambda: fl.confidence_sequence(COUNTS, "poisson", 95), "for 95%, pass 0.95"),
        (lambda: fl.evidence(COUNTS, "poisson", season=7), 'using="auto"'),
        (lambda: fl.evidence(COUNTS, "poisson", time=range(10)), "set using to auto"),
        (lambda: fl.select(FRAME.groupby("shop").x), "keys as by="),
        (lambda: fl.score(FRAME, "poisson", by="shop"), r"choose one of \['x', 'till'\]"),
        (lambda: fl.score(COUNTS, "poisson", by=FRAME.shop).head(), r"call to_pandas\(\)"),
    ],
)
def test_habits_from_other_libraries_are_led_to_the_cure(call, cure):
    with pytest.raises((TypeError, ValueError, AttributeError), match=cure):
        call()


def test_every_public_name_can_be_imported():
    assert all(getattr(fl, name) for name in fl.__all__)
    assert set(fl.__all__) <= set(dir(fl))
