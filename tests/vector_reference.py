"""The oracle, extended to forgetting and to finite families."""

import mpmath as mp
import numpy as np
import pytest
from reference import oracle

import flatleader as fl


def close(expected, tolerance=1e-9):
    return pytest.approx(np.array(expected, float), rel=tolerance, abs=tolerance, nan_ok=True)


def assert_matches_oracle(name, args, x, tolerance=1e-9, family=None, **options):
    """A whole column, single steps and uneven chunks all give the oracle's answers."""
    expected = oracle.run(name, args, np.asarray(x).tolist(), **options)
    family = family or getattr(fl, name)(**args)
    if "start" in options:
        options["start"] = fl.Start(*options["start"])
    for sizes in [len(x)], [1] * len(x), [3, 9, len(x)]:
        predictor = fl.Predictor(family, **options)
        chunks = [chunk for chunk in np.split(x, np.cumsum(sizes)) if len(chunk)]
        losses = np.concatenate([predictor.update(chunk) for chunk in chunks])
        assert losses == close(expected["losses"], tolerance)
        assert predictor.score.codelength == close(expected["codelength"], tolerance)
        assert predictor.score.regret == close(expected["regret"], tolerance)
    assert fl.regrets(x, family, **options)[-1] == close(expected["regret"], tolerance)


def forgetful_losses(family, x, half_life, start=None):
    """The flattened losses of an oracle's family, with the outcomes discounted."""
    fake, fake_weight = mp.matrix(family.fake_sum or [0] * family.k), family.fake_weight
    if start:
        fake, fake_weight = mp.matrix(start[0]) * start[1], start[1]
    decay, total, weight, losses = mp.mpf(2) ** (-1 / mp.mpf(half_life)), fake * 0, 0, []
    for seen, row in enumerate(np.asarray(x).tolist()):
        outcome = [mp.mpf(value) for value in row] if isinstance(row, list) else mp.mpf(row)
        if start or seen >= family.warmup:
            pooled = weight + fake_weight
            forecast = oracle.log_predictive(family, (total + fake) / pooled, pooled, "flattened")
            losses.append(-forecast(outcome))
        else:
            losses.append(mp.nan)
        total, weight = total * decay + mp.matrix(family.phi(outcome)), weight * decay + 1
    return losses


def finite(features, carrier):
    """The maximum-entropy family, by plain Newton steps on θ."""
    rows, (m, k) = [mp.matrix(row) for row in features.tolist()], features.shape

    def member(theta):
        weights = [h * mp.exp((theta.T * row)[0]) for h, row in zip(carrier, rows, strict=True)]
        total = mp.fsum(weights)
        return [weight / total for weight in weights]

    def mean_of(p):
        return sum((row * share for share, row in zip(p, rows, strict=True)), mp.matrix(k, 1))

    def cov(p):
        mean = mean_of(p)
        terms = ((row - mean) * (row - mean).T * share for share, row in zip(p, rows, strict=True))
        return sum(terms, mp.matrix(k)).tolist()

    latest = [mp.matrix(k, 1)]

    def fit(mean):
        for _ in range(300):
            p = member(latest[0])
            missed = mean - mean_of(p)
            step = mp.lu_solve(mp.matrix(cov(p)), missed)
            size = mp.sqrt(abs((step.T * missed)[0]))
            if size < 1e-14:
                return p
            latest[0] += step / (1 + size)
        raise ArithmeticError("the finite fit did not converge")

    weight = mp.mpf(k) / (m - 1)
    return oracle.Family(
        k,
        lambda x: list(rows[int(x)]),
        fit,
        lambda x, p: mp.log(p[int(x)]),
        cov,
        list(mean_of([weight / m] * m)),
        weight,
    )
