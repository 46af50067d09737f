"""Draws docs/images/forecast.png. Run it from the repository's root, with the extra `plot`."""

import pandas as pd

import flatleader as fl

weather = pd.read_csv("examples/nyc_weather.csv", parse_dates=["time_hour"])
past, future = weather[:4000], weather[4000:4048]
time = past.time_hour.dt.tz_convert("America/New_York")

table = fl.forecast(past.temp, 48, [0.05, 0.25, 0.5, 0.75, 0.95], time=time)
ax = table.plot(history=120)
later = future.time_hour.dt.tz_convert("America/New_York").dt.tz_localize(None)
ax.plot(later, future.temp, ".", color="0.25", markersize=3)
ax.set_title("Newark airport", loc="left")
ax.set_ylabel("temperature (°F)")
ax.figure.savefig("docs/images/forecast.png", dpi=100)
