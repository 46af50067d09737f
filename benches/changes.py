"""Changes: speed beside skchange and ruptures, false alarms and, given TCPD, accuracy.

python benches/changes.py path/to/TCPD prints the accuracy; `run.py --only changes` the rest.
"""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from harness import COST, RACE, Row, Section, cost, race, seconds, verdict
from scipy.signal import lfilter

import flatleader as fl

Detector = Callable[[np.ndarray], list[int]]


def ours(x: np.ndarray) -> list[int]:
    return list(fl.changes(x)["row"])


def skchange_pelt(x: np.ndarray) -> list[int]:
    """At its defaults, which are for changes of level in noise of variance 1."""
    from skchange.detectors import PELT

    return list(PELT().fit(x[:, None]).predict(x[:, None]))


def ruptures_pelt(x: np.ndarray) -> list[int]:
    """It has no default penalty. This is BIC's, for changes of level in noise of variance 1."""
    import ruptures

    return ruptures.KernelCPD("linear").fit(x).predict(pen=2 * np.log(len(x)))[:-1]


DETECTORS: dict[str, Detector] = {
    "flatleader": ours,
    "skchange PELT": skchange_pelt,
    "ruptures PELT": ruptures_pelt,
}


def _steps(random: np.random.Generator, rows: int, apart: int) -> np.ndarray:
    return np.repeat(3 * random.normal(size=rows // apart), apart) + random.normal(size=rows)


def _autoregressive(random: np.random.Generator, rows: int, slope: float = 0.6) -> np.ndarray:
    return lfilter([1], [1, -slope], random.normal(size=rows + 100))[100:]


def _races(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    for rows, apart in (1000, 250), (20_000, 20_000), (100_000, 1000), (100_000, 100):
        x = _steps(random, rows, apart)
        work = f"{rows:,} rows, " + (f"a step every {apart:,}" if apart < rows else "no change")
        own = seconds(partial(ours, x))
        yield race(work, own, "skchange PELT", seconds(partial(skchange_pelt, x)), 5)
        yield race(work, own, "ruptures PELT in C", seconds(partial(ruptures_pelt, x)), 2)


def _growth(seed: int) -> Iterator[Row]:
    random, rows = np.random.default_rng(seed), 10**6
    for work, x, family in (
        ("No change", random.normal(size=rows), None),
        ("A step every 1,000", _steps(random, rows, 1000), None),
        ("Autocorrelated", _autoregressive(random, rows), None),
        ("Random walk", random.normal(size=rows).cumsum(), None),
        ("Poisson family, no change", random.poisson(3, rows), "poisson"),
        ("Normal family, a step every 1,000", _steps(random, rows, 1000), "normal"),
    ):
        small, large = (seconds(partial(fl.changes, own, family)) for own in (x[: rows // 10], x))
        yield cost(f"{work}, 10⁶ rows", large, "10⁵ rows", small, 15)


def _false_changes(seed: int) -> Iterator[Row]:
    random, runs = np.random.default_rng(seed), {"flatleader": 2000}
    draws: list[tuple[str, Callable[[], np.ndarray], float]] = [
        ("Normal", lambda: random.normal(size=1000), 0.05),
        ("Poisson, mean 1", lambda: random.poisson(1, 1000), 0.05),
        ("Student's t, 3 degrees", lambda: random.standard_t(3, 1000), 0.1),
        ("Lognormal", lambda: random.lognormal(size=1000), 0.1),
        ("Cauchy", lambda: random.standard_cauchy(1000), 0.1),
        ("Autocorrelation 0.6", lambda: _autoregressive(random, 1000), 0.1),
        ("Autocorrelation 0.8, in 100 rows", lambda: _autoregressive(random, 100, 0.8), 0.1),
    ]
    for name, draw, most in draws:
        shares = [
            np.mean([bool(detect(_standardised(draw()))) for _ in range(runs.get(label, 100))])
            for label, detect in DETECTORS.items()
        ]
        yield [name, *(f"{s:.1%}" for s in shares), verdict(f"{most:.0%}", shares[0] <= most)]


SPEED = Section("Changes", RACE, _races)
GROWTH = Section("Changes, as the rows grow", COST, _growth)
FALSE = Section("False changes in 1,000 rows", ["Series", *DETECTORS, "At most"], _false_changes)


def _standardised(x: np.ndarray) -> np.ndarray:
    return (x - x.mean()) / x.std(ddof=1)


def covering(truth: list[int], found: list[int], rows: int) -> float:
    """The mean over rows of the best Jaccard index that the row's true segment has."""
    true, own = np.unique([0, *truth, rows]), np.unique([0, *found, rows])
    total = 0.0
    for start, end in pairwise(true):
        shared = np.minimum(end, own[1:]) - np.maximum(start, own[:-1])
        total += (end - start) * (
            shared / (np.maximum(end, own[1:]) - np.minimum(start, own[:-1]))
        ).max()
    return total / rows


def f1(truths: list[list[int]], found: list[int]) -> float:
    """Within 5 rows, where row 0 is a change: precision on the union, and the mean recall."""

    def matched(truth: set[int]) -> int:
        unused = [0, *found]
        for row in sorted(truth):
            nearest = min(unused, key=lambda own: abs(own - row), default=None)
            if nearest is not None and abs(nearest - row) <= 5:
                unused.remove(nearest)
        return len(found) + 1 - len(unused)

    each = [{0, *truth} for truth in truths]
    precision = matched(set().union(*each)) / (len(found) + 1)
    recall = float(np.mean([matched(truth) / len(truth) for truth in each]))
    return 2 / (1 / precision + 1 / recall)


def accuracy(folder: Path) -> Iterator[str]:
    """On the real, complete series of one column in the Turing Change Point Dataset."""
    labels, series = json.loads((folder / "annotations.json").read_text()), []
    for path in sorted(folder.glob("datasets/*/*.json")):
        columns = json.loads(path.read_text())["series"]
        x = np.array(columns[0]["raw"], float)
        if len(columns) == 1 and not np.isnan(x).any() and not path.stem.startswith("quality"):
            series.append((_standardised(x), list(labels[path.stem].values())))
    for name, detect in (DETECTORS | {"no change": lambda _: []}).items():
        scores = []
        for x, truths in series:
            found = detect(x)
            scores.append(
                (np.mean([covering(t, found, len(x)) for t in truths]), f1(truths, found))
            )
        cover, f_score = np.mean(scores, axis=0)
        yield f"{name}: covering {cover:.3f}, F1 {f_score:.3f} on {len(series)} series"


if __name__ == "__main__":
    print(*accuracy(Path(sys.argv[1])), sep="\n")
