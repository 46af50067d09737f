"""The categorical and multinomial families."""

import itertools
import pickle

import mpmath as mp
import numpy as np
import pytest
from reference import oracle
from vector_reference import assert_matches_oracle, close, forgetful_losses

import flatleader as fl

CODES = np.random.default_rng(1).choice(4, 30, p=[0.6, 0.3, 0.1, 0])
COUNTS = np.random.default_rng(2).multinomial(6, [0.7, 0.25, 0.05], 24)


def dirichlet_evidence(alpha, counts):
    """−log of the probability of one ordering of these counts under a Dirichlet prior."""

    def log_beta(shapes):
        return sum(map(mp.loggamma, shapes)) - mp.loggamma(sum(shapes))

    alpha = [mp.mpf(a) for a in alpha]
    return log_beta(alpha) - log_beta([a + int(c) for a, c in zip(alpha, counts, strict=True)])


@pytest.mark.parametrize("strategy", ["flattened", "plugin"])
@pytest.mark.parametrize("options", [{}, {"start": ([0.1, 0.2, 0.3], 2.5)}, {"warmup": 5}])
def test_categorical_matches_the_oracle(strategy, options):
    assert_matches_oracle("Categorical", {"categories": 4}, CODES, strategy=strategy, **options)


@pytest.mark.parametrize("options", [{}, {"start": ([1, 2], 0.3)}, {"warmup": 0}])
def test_multinomial_matches_the_oracle(options):
    assert_matches_oracle("Multinomial", {"trials": 6, "dim": 3}, COUNTS, **options)


@pytest.mark.parametrize("p", [[0.5, 0.3, 0.2], [1 - 3e-15, 3e-15, 0], [0, 1, 0]])
def test_huge_trials_keep_their_digits(p):
    x = np.random.default_rng(3).multinomial(10**15, p, 20)
    assert_matches_oracle("Multinomial", {"trials": 10**15, "dim": 3}, x)


def test_a_start_may_give_every_symbol_or_all_but_the_last():
    for family, x, x0 in [
        (fl.Categorical(4), CODES, [0.1, 0.2, 0.3, 0.4]),
        (fl.Multinomial(6, 3), COUNTS, [1, 2, 3]),
    ]:
        short = fl.losses(x, family, start=fl.Start(x0[:-1]))
        assert fl.losses(x, family, start=fl.Start(x0)) == close(short)
        for wrong in x0[:1], [0, *x0[1:]], [2 * part for part in x0], [9] * (len(x0) - 1):
            with pytest.raises(ValueError, match="x0"):
                fl.Predictor(family, start=fl.Start(wrong))


def test_no_start_gives_half_a_count_to_each_unseen_symbol():
    # As n0 → 0, p·(N + (1/p − 1)/2) / (N + k/2) → (count + (1 − p)/2) / (n + k/2).
    seen = np.cumsum(np.eye(4)[CODES], axis=0)[np.arange(29), CODES[1:]]
    n = np.arange(1, 30)
    expected = [np.log(4), *-np.log((seen + (1 - seen / n) / 2) / (n + 1.5))]
    start = fl.Start([0.25] * 4, 0)
    assert fl.losses(CODES, fl.Categorical(4), start=start) == close(expected)
    assert fl.score(CODES, fl.Categorical(4), start=start).codelength == close(sum(expected))


@pytest.mark.parametrize(("strategy", "prior"), [("bayes", 0.5), ("kt", 0.5), ("laplace", 1)])
def test_the_product_of_forecasts_is_the_marginal_likelihood(strategy, prior):
    huge = np.random.default_rng(4).multinomial(10**12, [0.6, 0.4, 0], 12)
    cases = [(fl.Categorical(4), CODES, np.eye(4, dtype=int)[CODES])]
    cases += [(fl.Multinomial(int(x[0].sum()), 3), x, x) for x in (COUNTS, huge)]
    for family, x, rows in cases:
        orders = sum(
            mp.loggamma(sum(r) + 1) - sum(mp.loggamma(c + 1) for c in r) for r in rows.tolist()
        )
        expected = dirichlet_evidence([prior] * rows.shape[1], rows.sum(axis=0)) - orders
        assert fl.losses(x, family, strategy=strategy).sum() == close(expected)
        assert fl.score(x, family, strategy=strategy).codelength == close(expected)


def test_a_start_is_a_dirichlet_prior():
    score = fl.score(CODES, fl.Categorical(4), strategy="bayes", start=fl.Start([0.1, 0.2, 0.3], 5))
    assert score.codelength == close(
        dirichlet_evidence([0.5, 1, 1.5, 2], np.bincount(CODES, minlength=4))
    )


@pytest.mark.parametrize("half_life", [None, 3])
def test_snml_normalises_the_maximum_likelihoods(half_life):
    counts, expected = np.zeros(4), []
    for code in CODES:
        grown = counts + np.eye(4)
        likelihoods = np.prod((grown / grown[0].sum()) ** grown, axis=1)
        expected.append(-np.log(likelihoods[code] / likelihoods.sum()))
        counts = counts * (0.5 ** (1 / half_life) if half_life else 1) + np.eye(4)[code]
    predictor = fl.Predictor(fl.Categorical(4), strategy="snml", half_life=half_life)
    losses = [*predictor.update(CODES[:11]), *map(predictor.update, CODES[11:15].tolist())]
    assert [*losses, *predictor.update(CODES[15:])] == close(expected)
    assert predictor.score.codelength == close(sum(expected))


@pytest.mark.parametrize("strategy", ["flattened", "kt"])
def test_multinomial_forecasts_add_up_to_one(strategy):
    rows = [row for row in itertools.product(range(7), repeat=3) if sum(row) == 6]
    last = [fl.losses([*COUNTS, row], fl.Multinomial(6, 3), strategy=strategy)[-1] for row in rows]
    assert np.exp(-np.array(last)).sum() == close(1)


def test_forgetting_discounts_the_counts():
    # A half-life this short takes the lazy discount through several rescalings.
    codes = np.tile(CODES, 10)
    expected = forgetful_losses(oracle.FAMILIES["Categorical"](4), codes, 0.125)
    assert fl.losses(codes, fl.Categorical(4), half_life=0.125) == close(expected)
    expected = forgetful_losses(oracle.multinomial(6, 3), COUNTS, 4)
    assert fl.losses(COUNTS, fl.Multinomial(6, 3), half_life=4) == close(expected)


@pytest.mark.parametrize("half_life", [None, 200])
def test_regrets_over_many_symbols_are_those_of_each_prefix(half_life):
    x, family = np.random.default_rng(5).zipf(1.2, 450_000) % 100_000, fl.Categorical(100_000)
    regrets = fl.regrets(x, family, half_life=half_life)
    for n in 1, 2, 1000, 200_000, len(x):
        counts = np.unique(x[:n], return_counts=True)[1]
        codelength = fl.losses(x[:n], family, half_life=half_life).sum()
        assert regrets[n - 1] == close(codelength + (counts * np.log(counts / n)).sum())


def test_probabilities_are_reported_by_label():
    family = fl.Categorical(np.array(["sun", "rain", "snow"]))
    assert family.labels == ("sun", "rain", "snow")
    assert family == pickle.loads(pickle.dumps(family))
    score = fl.score(["rain", "sun", "rain", "rain"], family)
    assert score.params == {"p": {"sun": 0.25, "rain": 0.75, "snow": 0}}
    assert "'rain': 0.75" in repr(score)
    assert fl.Categorical(3).labels is None
    assert fl.Categorical([0, 1]) != fl.Categorical([False, True])
    assert len(fl.Categorical(range(100_000)).label) < 100


def test_one_symbol_costs_nothing():
    assert fl.losses([0, 0, 0], fl.Categorical(1)).tolist() == [0, 0, 0]


@pytest.mark.parametrize("categories", [0, -1, 2.5, 10**12, [], ["a", "a"], [1, True], [None]])
def test_bad_categories_are_refused(categories):
    with pytest.raises(ValueError, match=r"categories|label"):
        fl.Categorical(categories)


def test_outcomes_outside_the_support_are_refused():
    for code in -1, 0.5, 4, 2.0**32, np.inf:
        with pytest.raises(fl.InvalidValue, match="row 1"):
            fl.score([0, code], fl.Categorical(4))
    for row in [1, 2, 2], [7, -1, 0], [2.5, 2.5, 1], [np.inf, 0, 0]:
        with pytest.raises(fl.InvalidValue, match="add up to 6"):
            fl.score([row], fl.Multinomial(6, 3))
    with pytest.raises(fl.InvalidValue):
        fl.score([[2**53, 1]], fl.Multinomial(2**53, 2))
