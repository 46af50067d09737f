"""What holds for every family with many parameters."""

import numpy as np
import pytest
from vector_reference import close

import flatleader as fl

RNG = np.random.default_rng(1)
N = 12_000
SERIES = {
    fl.Categorical(5): RNG.choice(5, N),
    fl.Multinomial(20, 3): RNG.multinomial(20, [0.05, 0.35, 0.6], N),
    fl.Dirichlet(3): RNG.dirichlet([0.7, 2, 5], N),
    fl.MultivariateNormal(3): RNG.normal(size=(N, 3)) + 50,
    fl.MultivariateNormal(2, np.array([[2, 1], [1, 3]])): RNG.normal(size=(N, 2)),
    fl.FiniteFamily(np.arange(9)[:, None] ** [1, 2]): RNG.binomial(8, 0.4, N),
}
each_family = pytest.mark.parametrize("family", SERIES, ids=lambda family: family.name)


@each_family
@pytest.mark.parametrize("half_life", [None, 40])
def test_blocks_and_chunks_agree_with_the_sum_of_the_losses(family, half_life):
    x = SERIES[family]
    losses, score = (call(x, family, half_life=half_life) for call in (fl.losses, fl.score))
    predictor = fl.Predictor(family, half_life=half_life)
    assert np.concatenate([predictor.update(part) for part in np.array_split(x, 37)]) == close(
        losses
    )
    assert predictor.score.regret == close(score.regret)
    opening = fl.score(x[: score.warmup], family).codelength
    assert score.regret == close(opening + np.nansum(losses) - score.hindsight)


@each_family
@pytest.mark.parametrize("half_life", [None, 0.5])
def test_single_steps_resume_a_saved_column(family, half_life):
    x = SERIES[family][:1500].astype(float)
    x[[3, 700, 1200]] = np.nan
    predictor = fl.Predictor(family, half_life=half_life)
    predictor.update(x[:1000])
    restored = fl.Predictor.from_json(predictor.to_json())
    assert restored.family == family
    steps = [restored.update(row) for row in x[1000:].tolist()]
    assert steps == close(fl.losses(x, family, half_life=half_life)[1000:])


def assert_recovers(x, stretch, family, half_life):
    losses = fl.losses(np.concatenate([x[:100], stretch, x[:1000]]), family, half_life=half_life)
    assert np.isfinite(losses[20:]).all()
    assert losses[-100:] == close(fl.losses(x[:1000], family, half_life=half_life)[-100:], 1e-6)


@each_family
@pytest.mark.parametrize("half_life", [1, 8])
def test_a_predictor_recovers_from_a_long_constant_stretch(family, half_life):
    x = SERIES[family]
    assert_recovers(x, x[[7] * N], family, half_life)


@pytest.mark.parametrize("stuck", [[0], [1], [2], [0, 2]])
@pytest.mark.parametrize("value", [0, 0.1])
def test_it_recovers_when_only_some_coordinates_are_stuck(stuck, value):
    x = SERIES[fl.MultivariateNormal(3)]
    stretch = x.copy()
    stretch[:, stuck] = value
    assert_recovers(x, stretch, fl.MultivariateNormal(3), 4)
    stretch[:, stuck] = stretch[:, [stuck[0] - 1]] * (1 + value)
    assert_recovers(x, stretch, fl.MultivariateNormal(3), 4)


def test_it_recovers_when_one_part_is_stuck():
    free = np.random.default_rng(2).binomial(20, 0.5, N)
    counts = np.column_stack([free, 0 * free, 20 - free])
    assert_recovers(SERIES[fl.Multinomial(20, 3)], counts, fl.Multinomial(20, 3), 2)
    parts = (counts + 1e-3) / (20 + 3e-3)
    assert_recovers(SERIES[fl.Dirichlet(3)], parts, fl.Dirichlet(3), 2)


@pytest.mark.parametrize(
    "make", [fl.Dirichlet, fl.MultivariateNormal, lambda dim: fl.Multinomial(5, dim)]
)
@pytest.mark.parametrize("dim", [0, 100_001, 2**62])
def test_dimensions_past_the_limits_are_refused(make, dim):
    with pytest.raises(ValueError, match="dim must be from"):
        make(dim)
