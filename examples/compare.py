"""Draws the picture in docs/comparing.md. Run it from the repository's root, with `plot`."""

import numpy as np

import flatleader as fl

rng = np.random.default_rng(0)
page = rng.choice(["A", "B"], 16_000)
bought = rng.random(16_000) < np.where(page == "B", 0.12, 0.10)

ax = fl.compare(bought, page).plot()
ax.set(xlabel="visitors", ylabel="difference in conversion")
ax.figure.savefig("docs/images/compare.png", dpi=100)
