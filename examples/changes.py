"""Draws the picture in docs/changes.md. Run it from the repository's root."""

import numpy as np

import flatleader as fl

random, day = np.random.default_rng(0), np.arange(365)
latency = 200 + random.normal(0, 5, 365) * np.where(day < 290, 1, 3)
latency += np.where(day < 90, 0, 25) + np.clip(day - 180, 0, 110) * 0.6
latency[[40, 140]] = 290

ax = fl.changes(latency, time=np.datetime64("2024-01-01") + day).plot()
ax.set_ylabel("latency (ms)")
ax.figure.savefig("docs/images/changes.png", dpi=100)
