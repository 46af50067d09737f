"""Draws docs/images/selecting.png. Run it from the repository's root, with the extra `plot`."""

import matplotlib.pyplot as plt
import numpy as np

import flatleader as fl

weather = np.genfromtxt("examples/nyc_weather.csv", delimiter=",", names=True)
selection = fl.select(weather["wind_speed"][weather["hour"] == 18])
figure, axes = plt.subplots(1, 3, figsize=(14, 3.8), layout="constrained")
for ax, kind in zip(axes, ("density", "qq", "survival"), strict=True):
    selection.plot(ax=ax, kind=kind)
    ax.set_title(f'kind="{kind}"')
axes[0].set_xlabel("wind speed at 6 p.m. (mph)")
figure.savefig("docs/images/selecting.png", dpi=100)
