"""Which candidates the data refute: an anytime-valid test of each, beside the ranking."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._evidence import Evidence
from flatleader._selection.contest import Contest, labels_of

Tests: TypeAlias = dict[str, Evidence]

_CHUNK = 1 << 14


def start(contest: Contest, names: Iterable[str]) -> Tests:
    """A fresh test for each of these candidates that is one family of numbers, fixed beforehand."""
    runners = {name: contest.runners[name] for name in names}
    return {
        name: Evidence(runner.family)
        for name, runner in runners.items()
        if runner and not labels_of(runner)
    }


def feed(tests: Tests, rows: NDArray[np.float64], by: Any = None) -> None:
    """Give every test these rows. A test that cannot finish them is removed, not left behind."""
    # An infinite value excludes every family from its series, so that series needs no p-value.
    rows = np.where(np.isinf(rows), np.nan, rows)
    waiting = dict(tests)
    tests.clear()
    for name, test in waiting.items():
        try:
            if by is not None:
                test.update(rows, by)
            else:
                for first in range(0, len(rows), _CHUNK):
                    if test.p_value > 0:
                        test.update(rows[first : first + _CHUNK])
        except ValueError:
            continue
        tests[name] = test


def as_rows(values: NDArray[np.float64], contest: Contest) -> NDArray[np.float64]:
    """Flat numbers as one outcome a row."""
    return values.reshape(-1, contest.width) if contest.width > 1 else values
