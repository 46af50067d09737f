"""Draws docs/images/regression.png: simulated errors, watched with and without their requests."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import flatleader as fl

random, hours = np.random.default_rng(0), np.arange(24 * 14)
requests = random.poisson(2600 - 2500 * np.cos(hours * np.pi / 12))
errors = random.binomial(requests, np.where(hours % 96 == 48, 0.15, 0.01))

figure = Figure((9, 4.6), dpi=130, layout="constrained")
panels = [
    ('fl.tails(errors, "poisson")', "errors", errors, fl.tails(errors, "poisson")),
    (
        'fl.tails(errors, "binomial", trials=requests)',
        "errors per 100 requests",
        100 * errors / requests,
        fl.tails(errors, "binomial", trials=requests),
    ),
]
for axes, (title, label, values, tails) in zip(
    figure.subplots(2, sharex=True), panels, strict=True
):
    alerts = tails < 1e-4
    axes.plot(hours / 24, values, color="#555555", linewidth=0.8)
    axes.plot(hours[alerts] / 24, values[alerts], "o", color="#d55e00", markersize=4, label="alert")
    for hour in hours[hours % 96 == 48]:
        name = "incident" if hour == 48 else None
        axes.axvspan(
            (hour - 2) / 24, (hour + 2) / 24, color="#0072b2", alpha=0.15, lw=0, label=name
        )
    axes.set_title(title, loc="left", family="monospace", fontsize=10)
    axes.set_ylabel(label)
    axes.spines[["top", "right"]].set_visible(False)
axes.set_xlabel("day")
axes.legend(loc="upper right", frameon=False)
figure.savefig(Path(__file__).parents[1] / "docs/images/regression.png")
