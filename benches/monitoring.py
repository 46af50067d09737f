"""The monitor's false incidents, its catches, and its score on the Numenta Anomaly Benchmark.

    python benches/monitoring.py [--nab FOLDER [--peers]]

FOLDER is a copy of numenta/NAB, or of some of it: `data/` and `labels/combined_windows.json`.
The timings are a section of `benches/run.py`.
"""

import argparse
import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import incidents
import numpy as np
import pandas as pd
from harness import RACE, Section, race, seconds

import flatleader as fl

# A peer's alerts are thinned to one in this many rows, since NAB charges for each false one.
QUIET_ROWS = 50


def river_scores(values, period):
    """One less the two-sided tail of each error of Holt-Winters, under a running normal."""
    from river import anomaly, time_series

    model = time_series.HoltWinters(alpha=0.3, beta=0.01, gamma=0.1, seasonality=period)
    scorer, scores = anomaly.GaussianScorer(), np.zeros(len(values))
    for row, value in enumerate(values.tolist()):
        if row > period:
            error = value - model.forecast(horizon=1)[0]
            scores[row] = scorer.score_one(None, error)
            scorer.learn_one(None, error)
        model.learn_one(value)
    return scores


def speed(seed):
    rng, rows = np.random.default_rng(seed), 10**6
    x = rng.normal(5 * incidents.wave((1, rows), 24))
    time, keys = incidents.MONDAY + 3600 * np.arange(rows), np.arange(rows) % 1000
    theirs, peer = seconds(lambda: river_scores(x[:5000], 24)) / 5000, "river"
    for work, count, keywords in [
        ("10⁶ rows", rows, {}),
        ("10⁶ rows with dates", rows, {"time": time}),
        (
            "10⁶ rows with dates, 1,000 keys",
            rows,
            {"time": time[np.arange(rows) // 1000], "by": keys},
        ),
        ("1,000 rows with dates", 1000, {"time": time[:1000]}),
    ]:
        ours = seconds(lambda n=count, k=keywords: fl.monitor(x[:n], threads=1, **k))
        yield race(work, ours / count, peer, theirs, 10)
    values, dates = x[:5000].tolist(), time[:5000].tolist()
    for work, times in ("one row", [None] * 5000), ("one row with its date", dates):

        def feed(times=times):
            stream = fl.Monitor()
            for value, own in zip(values, times, strict=True):
                stream.update(value, time=own)

        yield race(f"`Monitor.update`, {work}", seconds(feed) / 5000, peer, theirs)


SPEED = Section("The monitor, for each row on one thread", RACE, speed)


def steady(seed):
    rng = np.random.default_rng(seed)
    for name, series in (incidents.STEADY | incidents.BURSTING).items():
        shapes = (5000, 100), (2000, 300), (100, 5000)
        yield [
            name,
            *(f"{incidents.false_rate(series, rng, shape) / 1e-4:.1f}" for shape in shapes),
        ]


def planted(seed):
    rng = np.random.default_rng(seed)
    for kind in incidents.PLANTED:
        shares = [
            incidents.planted(kind, one, rng, 200, 1000)[1] for one in incidents.QUIET.values()
        ]
        yield [kind, *(f"{share:.0%}" for share in shares)]
    for row in 100, 300:
        quiet = incidents.QUIET.values()
        shares = [incidents.planted("spike", one, rng, 400, row)[1] for one in quiet]
        yield [f"spike at row {row}", *(f"{share:.0%}" for share in shares)]


def streams(folder):
    """Each stream's values, times and windows of rows."""
    for name, windows in json.loads((folder / "labels/combined_windows.json").read_text()).items():
        frame = pd.read_csv(folder / "data" / name, parse_dates=["timestamp"])
        rows = [[(frame.timestamp == pd.Timestamp(t)).argmax() for t in pair] for pair in windows]
        yield frame.value.to_numpy(float), frame.timestamp.to_numpy(), rows


def probation(values):
    return min(750, int(0.15 * len(values)))


def nab(data, alerts):
    """The score under NAB's standard profile, the windows caught, and the false alerts."""
    total = windows = caught = false = 0
    for (values, _, spans), own in zip(data, alerts, strict=True):
        rows = own[own >= probation(values)]
        costs, is_false = np.ones(len(rows)), np.ones(len(rows), bool)
        for first, last in spans:
            width, is_inside = last - first + 1, (rows >= first) & (rows <= last)
            if is_inside.any():
                total += 1 + np.tanh(2.5 * (last + 1 - rows[is_inside][0]) / width) / np.tanh(2.5)
            costs[rows > last] = np.tanh(2.5 * (rows[rows > last] - last) / (width - 1))
            windows, caught, is_false = windows + 1, caught + is_inside.any(), is_false & ~is_inside
        total, false = total - 0.11 * costs[is_false].sum(), false + is_false.sum()
    return 50 * total / windows, f"{caught} of {windows}", false


def thinned(is_alert):
    rows = [-QUIET_ROWS]
    for row in np.flatnonzero(is_alert):
        if row >= rows[-1] + QUIET_ROWS:
            rows.append(row)
    return np.array(rows[1:], int)


def spot_alerts(values, risk):
    """SPOT on both tails, fitted on the probation. It cannot fit a tail that is all ties."""
    import libspot

    start, is_alert = probation(values), np.zeros(len(values), bool)
    for low in False, True:
        detector = libspot.Spot(risk, low=low, level=0.98)
        try:
            detector.fit(values[:start].tolist())
        except RuntimeError:
            continue
        is_alert[start:] |= [detector.step(x) == libspot.ANOMALY for x in values[start:].tolist()]
    return thinned(is_alert)


def benchmark(folder, with_peers):
    data = list(streams(folder))

    def row(name, tries):
        score, caught, false = max(nab(data, alerts) for alerts in tries)
        return [name, f"{score:.1f}", caught, str(false)]

    for alpha in 1e-4, 2e-4, 5e-5:
        found = [fl.Monitor(alpha=alpha).update(values, time=time) for values, time, _ in data]
        yield row(f"`monitor`, alpha = {alpha:g}", [[one.incidents["row"] for one in found]])
    if with_peers:
        days = [round(np.timedelta64(1, "D") / np.median(np.diff(time))) for _, time, _ in data]
        scores = [river_scores(stream[0], day) for stream, day in zip(data, days, strict=True)]
        tries = ([thinned(1 - one <= 10.0**-k) for one in scores] for k in range(2, 17))
        yield row("river `HoltWinters` with `GaussianScorer`", tries)
        tries = ([spot_alerts(values, 10.0**-k) for values, *_ in data] for k in (3, 4, 5, 6))
        yield row("libspot", tries)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--nab", type=Path, metavar="FOLDER", help="score this, and simulate nothing"
    )
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    sections = [
        Section("False incidents, over alpha", ["Series", "100 rows", "300", "5,000"], steady),
        Section("Planted incidents that are caught", ["Incident", *incidents.QUIET], planted),
    ]
    if arguments.nab:
        header = ["Detector", "Score", "Windows caught", "False alerts"]
        sections = [Section("NAB", header, lambda _: benchmark(arguments.nab, arguments.peers))]
    for section in sections:
        for line in section.markdown(arguments.seed):
            print(line, flush=True)


if __name__ == "__main__":
    main()
