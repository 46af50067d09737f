"""The accuracy of forecasts on real data, beside statsforecast's AutoETS.

    python benches/forecast_accuracy.py FOLDER [--peer FILE]

FOLDER holds `counts/` (carparts.csv and hospital.csv, a row for each series; bikeshare.csv;
pasta.csv.gz) and `nab/data/`. The peer is slow, so its results are kept in FILE.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import flatleader as fl

DECILES = np.arange(1, 10) / 10
WEATHER = Path(__file__).parents[1] / "examples" / "nyc_weather.csv"
PEER_ROWS, SCORED_ROWS = 2000, 600


def pinball(outcomes, quantiles):
    errors = outcomes[..., None] - quantiles
    return float(np.maximum(DECILES * errors, (DECILES - 1) * errors).mean())


def panels(folder):
    """The weighted quantile loss over the last 12 months of the complete series, as GIFT-Eval's."""
    for name in "carparts", "hospital":
        y = np.genfromtxt(folder / "counts" / f"{name}.csv", delimiter=",")
        y = y[~np.isnan(y).any(axis=1)]
        past, future = y[:, :-12], y[:, -12:].ravel()
        by = np.repeat(np.arange(len(y)), past.shape[1])
        table = fl.forecast(past.ravel(), 12, DECILES, by=by, season=12)
        alone = np.concatenate(
            [fl.forecast(one, 12, DECILES, season=12)["quantiles"] for one in past]
        )
        totals = fl.forecast(past.ravel(), 12, [0.05, 0.95], by=by, season=12, cumulative=True)
        low, high = totals["quantiles"][11::12].T
        year = y[:, -12:].sum(axis=1)
        losses = [2 * pinball(future, own) / future.mean() for own in (table["quantiles"], alone)]
        bias, covered = (
            table["mean"].mean() / future.mean() - 1,
            np.mean((low <= year) & (year <= high)),
        )
        yield f"| {name} | {losses[0]:.4f} | {losses[1]:.4f} | {bias:+.1%} | {covered:.1%} |"


def streams(folder):
    """Each stream's group, name, values and times, and the period that the peer is given."""
    bikes = pd.read_csv(folder / "counts" / "bikeshare.csv")
    hours = pd.Timestamp("2011-01-01") + pd.to_timedelta((bikes.day - 1) * 24 + bikes.hr, "h")
    for name in "bikers", "casual", "registered":
        yield "bikeshare", name, bikes[name], hours, 24
    for key, rows in pd.read_csv(folder / "counts" / "pasta.csv.gz").groupby(["brand", "product"]):
        yield "pasta", "{}-{}".format(*key), rows.value, pd.to_datetime(rows.week, unit="D"), 7
    weather = pd.read_csv(WEATHER, parse_dates=["time_hour"])
    for name in "temp", "humid", "wind_dir", "wind_speed":
        yield "weather", name, weather[name], weather.time_hour, 24
    for path in sorted((folder / "nab" / "data").glob("real*/*.csv")):
        rows = pd.read_csv(path, parse_dates=["timestamp"])
        day = round(pd.Timedelta(days=1) / rows.timestamp.diff().median())
        yield "NAB", path.stem, rows.value, rows.timestamp.cummax(), day if day <= 48 else 1


def ours(values, times, scored):
    """The deciles and the central 90% of each scored row, from the rows before it."""
    predictor, learnt, found = fl.Predictor("auto"), 0, []
    for row in scored:
        predictor.learn(values[learnt:row], time=times[learnt:row])
        found.append(predictor.forecast(1, [*DECILES, 0.05, 0.95])["quantiles"][0])
        learnt = row
    return np.array(found)


def theirs(values, period, scored):
    """The deciles of AutoETS, chosen and fitted on the rows before the first scored one."""
    from scipy.stats import norm
    from statsforecast.models import AutoETS

    first = max(scored[0] - PEER_ROWS, 0)
    filled = pd.Series(values).ffill().bfill().to_numpy()
    model = AutoETS(season_length=period).fit(filled[first : scored[0]])
    means = model.forward(filled[first:], 1, fitted=True)["fitted"][scored - first]
    is_relative = model.model_["components"][0] == "M"
    spreads = np.sqrt(model.model_["sigma2"]) * (abs(means) if is_relative else np.ones_like(means))
    return means[:, None] + spreads[:, None] * norm.ppf(DECILES)


def one_step(folder, peer):
    for group, name, values, times, period in streams(folder):
        values, times = values.to_numpy(float), times.dt.tz_localize(None).to_numpy()
        later = np.flatnonzero(~np.isnan(values) & (np.arange(len(values)) >= len(values) // 2))
        scored = np.sort(np.random.default_rng(0).permutation(later)[:SCORED_ROWS])
        outcomes, found = values[scored], ours(values, times, scored)
        if name not in peer:
            peer[name] = pinball(outcomes, theirs(values, period, scored))
        covered = np.mean((found[:, -2] <= outcomes) & (outcomes <= found[:, -1]))
        yield group, name, pinball(outcomes, found[:, :-2]) / peer[name], covered


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, default=Path("autoets.json"))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    print("| Panel | Loss | Each series alone | Bias of the mean | Year's total in its 90% |")
    print("|---" * 5 + "|", *panels(arguments.folder), "", sep="\n")

    peer = json.loads(arguments.peer.read_text()) if arguments.peer.exists() else {}
    found = pd.DataFrame(one_step(arguments.folder, peer), columns=["data", "name", "ratio", "in"])
    arguments.peer.write_text(json.dumps(peer))
    print("| Data | Series | Wins | Median ratio | Worst ratio | Median coverage | Its range |")
    print("|---" * 7 + "|")
    for group, own in found.groupby("data", sort=False):
        ratios = f"{sum(own.ratio < 1)} | {own.ratio.median():.2f} | {own.ratio.max():.2f}"
        covered = f"{own['in'].median():.1%} | {own['in'].min():.1%} to {own['in'].max():.1%}"
        print(f"| {group} | {len(own)} | {ratios} | {covered} |")
    print("\nLost, or covered outside 87% to 93% (pasta: below 87%):")
    is_wide = (found["in"] > 0.93) & (found.data != "pasta")
    print(found[(found.ratio >= 1) | (found["in"] < 0.87) | is_wide].to_string(index=False))


if __name__ == "__main__":
    main()
