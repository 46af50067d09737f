"""The time and the memory of forecasts, beside statsforecast's AutoETS."""

import numpy as np
from harness import RACE, Section, digits, duration, in_new_process, race, seconds, verdict

import flatleader as fl

DECILES = np.arange(1, 10) / 10
PEER_SERIES = 40

MILLION_KEYS = """
import numpy as np, flatleader as fl
x = np.random.default_rng(0).poisson(0.7, 50_000_000).astype(float)
fl.forecast(x, by=np.repeat(np.arange(1_000_000), 50), season=12)
print(peak())
"""


def panel(random, series, rows, level):
    """Overdispersed monthly counts with a shared season, each series at its own level."""
    season = 1 + 0.1 * np.sin(np.arange(rows) * np.pi / 6)
    means = level * random.lognormal(0, 1, (series, 1)) * season
    return random.poisson(means * random.gamma(4, 1 / 4, means.shape)).astype(float)


def rows(seed):
    from statsforecast.models import AutoETS

    random = np.random.default_rng(seed)
    for name, (series, length, level), target in [
        ("sparse counts", (2500, 39, 0.3), 200),
        ("large counts", (750, 72, 100), None),
    ]:
        y, by = panel(random, series, length, level), np.repeat(np.arange(series), length)

        def ours(y=y, by=by):
            fl.forecast(y.ravel(), 12, DECILES, by=by, season=12, threads=1)

        def theirs(y=y):
            for one in y[:PEER_SERIES]:
                AutoETS(season_length=12).forecast(one, 12, level=[20, 40, 60, 80])

        work = f"{series:,} series of {length} {name}, one thread"
        yield race(work, seconds(ours), "AutoETS", seconds(theirs) * series / PEER_SERIES, target)

    x = np.cumsum(random.normal(size=100_000)) + 9 * np.sin(np.arange(100_000) * np.pi / 12)
    each = seconds(lambda: fl.losses(x, "auto", season=[24, 168])) / len(x)
    yield ["A row of `losses`, with two seasons", duration(each), "", "", "", ""]
    peak = in_new_process(MILLION_KEYS) / 1000
    goal = verdict("4 GB", peak < 4)
    yield ["10⁶ keys of 50 rows, with the input", f"{digits(peak)} GB", "", "", "", goal]


FORECASTS = Section("Forecasts", RACE, rows)
