"""Draws the picture in docs/monitoring.md. Run it from the repository's root."""

import numpy as np

import flatleader as fl

rng = np.random.default_rng(0)
time = np.arange("2025-03-03", "2025-04-14", dtype="datetime64[h]")
hour = np.arange(len(time))
usual = (300 - 240 * np.cos(hour * 2 * np.pi / 24)) * np.where(hour // 24 % 7 > 4, 0.7, 1)
orders = rng.poisson(usual)
orders[708:712] //= 2  # A slow afternoon.
orders[850:880] = orders[849]  # A counter that froze.

ax = fl.monitor(orders, time).plot()
ax.set_xlim(time[504], time[-1])
ax.set_ylabel("orders an hour")
ax.figure.savefig("docs/images/monitoring.png", dpi=110)
