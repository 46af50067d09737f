"""Alerts on labelled streams beside river's GaussianScorer, and two known changes of level.

    python benches/streams.py FOLDER

FOLDER holds streams of the Numenta Anomaly Benchmark with its `combined_windows.json`,
`nile.csv` (year, volume) and `coal.csv` (the date of each explosion, in years).
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from river.anomaly import GaussianScorer

import flatleader as fl

HALF_LIFE = 500
WINDOW = round(HALF_LIFE / np.log(2))  # The same total weight.
GRACE = 100
ALARM_RATES = (0.001, 0.005)


def labelled_streams(folder):
    """Each stream's values, and the number of the window that each row lies in, or −1."""
    for name, windows in json.loads((folder / "combined_windows.json").read_text()).items():
        path = folder / Path(name).name
        if path.exists():
            frame = pd.read_csv(path, parse_dates=["timestamp"])
            inside = np.full(len(frame), -1)
            for number, window in enumerate(windows):
                inside[frame["timestamp"].between(*window)] = number
            yield frame["value"].to_numpy(float), inside


def by_river(x, window):
    scorer, scores = GaussianScorer(window_size=window, grace_period=GRACE), []
    for value in x.tolist():
        scores.append(scorer.score_one(None, value))
        scorer.learn_one(None, value)
    return np.array(scores)


def by_tails(x, family, half_life):
    return -fl.tails(x, family, "both", log=True, half_life=half_life)


def suited(x):
    """The family that the first rows select, with no look at the rest."""
    is_whole = (x[:GRACE] % 1 == 0).all()
    families = ["poisson", "negative_binomial"] if is_whole else ["normal", "lognormal", "gamma"]
    return fl.select(x[:GRACE], families).best


DETECTORS = {
    "river, no window": lambda x: by_river(x, None),
    f"river, window {WINDOW}": lambda x: by_river(x, WINDOW),
    "normal": lambda x: by_tails(x, "normal", None),
    f"normal, half-life {HALF_LIFE}": lambda x: by_tails(x, "normal", HALF_LIFE),
    f"selected family, half-life {HALF_LIFE}": lambda x: by_tails(x, suited(x), HALF_LIFE),
}


def judge(scores, inside, rate):
    """The windows caught and the false alarms among this share of the highest scores."""
    alarms = GRACE + np.argsort(-scores[GRACE:], kind="stable")[: round(rate * len(scores))]
    return len(set(inside[alarms]) - {-1}), np.sum(inside[alarms] < 0), len(alarms)


def compare(streams):
    windows = sum(inside.max() + 1 for _, inside in streams)
    rows = sum(len(x) for x, _ in streams)
    print(f"{len(streams)} streams, {rows:,} rows, {windows} windows")
    for name, detector in DETECTORS.items():
        scored = [(detector(x), inside) for x, inside in streams]
        for rate in ALARM_RATES:
            caught, false, alarms = np.sum([judge(*one, rate) for one in scored], axis=0)
            print(f"{name:32} rate {rate:.1%}: {caught:2} caught, {false:3} of {alarms} false")

    ties = sum(np.sum(by_river(x, None) == 1) for x, _ in streams)
    print(f"river's score is exactly 1 on {ties} rows with no window; the earliest are taken")

    print("Share of rows with a tail of at most 1e-4, outside the windows:")
    for x, inside in streams:
        shares = (
            f"{family} {np.mean(by_tails(x, family, HALF_LIFE)[inside < 0] >= np.log(1e4)):.2%}"
            for family in dict.fromkeys(["normal", suited(x)])
        )
        print(f"  {len(x):6,} rows: {', '.join(shares)}")


def report_change(name, x, years, family):
    log_e = fl.evidence(x, family)
    year = years[np.argmax(log_e >= np.log(20))] if log_e.max() >= np.log(20) else None
    gain = -fl.score(x, family, half_life=8).codelength + fl.score(x, family).codelength
    print(
        f"{name} against {family}: refuted at 0.05 in {year}, p = {np.exp(-log_e.max()):.1e}; "
        f"a half-life of 8 saves {gain:.1f} nats"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    compare(list(labelled_streams(folder)))

    nile = pd.read_csv(folder / "nile.csv")
    report_change("Nile", nile["volume"].to_numpy(), nile["year"].to_numpy(), "normal")
    dates = pd.read_csv(folder / "coal.csv")["date"].to_numpy()
    years = dates.astype(int)
    counts = np.bincount(years - years[0])
    report_change("Coal, a year", counts, years[0] + np.arange(len(counts)), "poisson")
    report_change("Coal, the gaps", np.diff(dates), years[1:], "exponential")


if __name__ == "__main__":
    main()
