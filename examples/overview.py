"""Answers the four questions on a year of weather, and draws the README's picture.

`make demo` runs it from the repository's root. It needs the extras `pandas` and `plot`.
"""

import matplotlib.pyplot as plt
import pandas as pd

import flatleader as fl

PICTURE = "docs/images/overview.png"

weather = pd.read_csv("examples/nyc_weather.csv", index_col="time_hour", parse_dates=True)
weather = weather.tz_convert("America/New_York")
figure = plt.figure(figsize=(12, 7.2), layout="constrained")
figure.get_layout_engine().set(w_pad=0.12, h_pad=0.06)
panels = iter(figure.subfigures(2, 2, hspace=0.03).flat)


def ask(question, answer):
    """Print a question with its answer, and return the axes for its picture."""
    print(f"{question}\n\n{answer}\n")
    panel = next(panels)
    panel.suptitle(question, x=0.01, ha="left", fontsize=14, fontweight="bold")
    return panel.subplots()


def caption(ax, text, legend):
    ax.set_title("")
    ax.set_title(text, loc="left", fontsize=10.5)
    ax.legend(loc=legend, frameon=False, fontsize="small")


selection = fl.select(weather.wind_speed[weather.hour == 18])
ax = selection.plot(ax=ask("Which distribution is this?", selection))
ax.set_xlabel("mph")
caption(ax, "Wind at 6 p.m., with the three leading fits", "upper right")

past, future = weather[:"2013-06-16"], weather["2013-06-17":"2013-06-18"]
forecasts = fl.forecast(past.temp, 48, [0.1, 0.25, 0.75, 0.9], time=past.index)
ax = forecasts.plot(history=96, ax=ask("What comes next?", forecasts))
ax.plot(future.temp.tz_localize(None), ".", color="0.2", markersize=3, label="seen later")
ax.set_ylabel("°F")
caption(ax, "Temperature, two days ahead", "upper left")

winter = weather[:"2013-02-19"]
watched = fl.monitor(winter.wind_speed, time=winter.index)
incidents = watched.incidents.to_pandas()[["kind", "time", "expected", "seen"]]
ax = watched.plot(ax=ask("Is something wrong?", incidents))
ax.set(xlim=pd.to_datetime(["2013-01-18", "2013-02-20"]), ylim=(0, 80), ylabel="mph")
caption(ax, "Wind: a storm, and a false reading of 1,048 mph", "upper left")

changes = fl.changes(weather.temp, time=weather.index)
dates = changes.to_pandas()[["time", "earliest_time", "latest_time"]]
ax = changes.plot(ax=ask("When did it change?", dates))
ax.set_ylabel("°F")
caption(ax, "Temperature: the turn from warming to cooling", "upper left")

figure.savefig(PICTURE, dpi=100)
print(f"The picture is in {PICTURE}.")
