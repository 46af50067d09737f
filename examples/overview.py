"""Draws the README's picture. Run it from the repository's root, with the extra `plot`."""

import matplotlib.pyplot as plt
import numpy as np

import flatleader as fl

weather = np.genfromtxt("examples/nyc_weather.csv", delimiter=",", names=True)
figure, (left, right) = plt.subplots(
    1, 2, figsize=(13, 3.8), width_ratios=(1, 1.1), layout="constrained"
)

fl.select(weather["humid"][weather["hour"] == 18]).plot(ax=left)
left.set_xlabel("humidity at 6 p.m. (%)")

fl.plot.stream(weather["temp"][:1500], "normal", half_life=200, alert=1e-3, ax=right)
right.set(xlabel="hour of 2013", ylabel="temperature (°F)")

figure.savefig("docs/images/overview.png", dpi=100)
