"""The monitor in Polars, on Dask and on the command line gives the library's answers."""

import csv
import io
import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from test_monitor import OUTPUTS, fleet, table

import flatleader as fl
import flatleader.dask
import flatleader.polars

FLEET = "--column", "load", "--by", "host", "--time", "t"


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_polars():
    rows = fleet()
    wanted = fl.monitor(rows.load, rows.t, rows.host)
    frame = pl.from_pandas(rows).with_row_index().sample(fraction=1, shuffle=True, seed=0)
    watched = pl.col("load").flatleader.monitor(time="t", by="host", order_by="index")
    found = frame.lazy().with_columns(watched).sort("index").unnest("load").collect()
    for name in OUTPUTS:
        np.testing.assert_array_equal(found[name].to_numpy(), wanted[name])
    assert found["kind"].drop_nulls().to_list() == wanted.incidents["kind"].tolist()
    assert frame.clear().select(watched).height == 0


def test_dask_series_and_arrays():
    rows = fleet()
    wanted, frame = fl.monitor(rows.load, rows.t, rows.host), dd.from_pandas(rows, npartitions=4)
    found = fl.dask.monitor(frame.load, frame.t, frame.host)
    assert found.incidents == wanted.incidents
    np.testing.assert_array_equal(found["alert"].compute(), wanted["alert"])
    x = rows.load.to_numpy()
    tails = fl.dask.monitor(da.from_array(x, chunks=700), exposure=2)["tail"]
    np.testing.assert_array_equal(tails.compute(), fl.monitor(x, exposure=2)["tail"])


def test_a_dask_dataframe():
    rows = table()
    wanted, found = fl.monitor(rows, "t"), fl.dask.monitor(dd.from_pandas(rows, npartitions=3), "t")
    assert found.incidents == wanted.incidents
    np.testing.assert_array_equal(found["alert"].compute(), wanted["alert"])


def test_the_command_writes_the_incidents_and_a_plot(cli, tmp_path):
    rows = fleet()
    rows.to_csv("fleet.csv", index=False)
    found = records(cli("monitor", "fleet.csv", *FLEET, "--plot", "fleet.png"))
    wanted = fl.monitor(rows.load, rows.t, rows.host).incidents
    assert [(one["host"], one["kind"], int(one["row"]) - 1, int(one["rank"])) for one in found] == [
        (one["key"], one["kind"], one["row"], one["rank"]) for one in wanted.rows()
    ]
    assert (tmp_path / "fleet.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_watches_numbers_and_labels_together(cli):
    rows = table().assign(code=[200] * 1000 + [503] + [200] * 499)
    rows.to_csv("table.csv", index=False)
    arguments = "-c", "size", "-c", "status", "--label", "code", "--time", "t"
    found = records(cli("monitor", "table.csv", *arguments))
    assert [(one["column"], one["kind"], one["label"]) for one in found] == [
        ("", "stopped reporting", ""),
        ("status", "new label", "down"),
        ("size", "missing values", ""),
        ("code", "new label", "503"),
        ("status", "vanished label", "retry"),
    ]


def test_cron_is_told_of_each_incident_once(cli):
    rows, command = fleet(), ("monitor", "fleet.csv", *FLEET, "--state", "state.json", "--fail")
    for count, status in (1400, 0), (1600, 3), (1600, 0):
        rows[:count].to_csv("fleet.csv", index=False)
        cli(*command, status=status)
    assert "skipped 1,600 of 1,600 rows" in cli.said
    cli(*command, "--now", "2024-01-01 08:54")
    cli(*command, "--now", "2024-01-01 10:00", status=3)
    cli(*command, "--now", "2024-01-01 11:00")
    assert fl.Monitor.load("state.json").skipped == 1400 + 4 * 1600


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--season", "month"), "--season takes"),
        (("--now", "2024-01-01"), "--now needs --time"),
        (("--time", "t"), "sort the rows by time"),
        (("--plot", "a.txt"), "must end in"),
    ],
)
def test_the_command_names_a_mistake(cli, arguments, message):
    fleet(50)[::-1].to_csv("fleet.csv", index=False)
    assert message in cli("monitor", "fleet.csv", "-c", "load", *arguments, status=1)


def test_a_live_pipe_gets_an_incident_before_it_closes():
    command = [sys.executable, "-m", "flatleader", "monitor", "-", *FLEET]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        run.stdin.write(fleet()[:1502].to_csv(index=False))
        run.stdin.flush()
        [spike] = records(run.stdout.readline() + run.stdout.readline())
        run.stdin.close()
        assert run.stdout.read() == ""
    assert (spike["host"], spike["kind"], spike["time"]) == ("b", "spike", "2024-01-01 08:20:00")
    assert run.returncode == 0


def test_the_dask_result_converts_and_plots():
    rows = fleet()
    wanted, frame = fl.monitor(rows.load, rows.t, rows.host), dd.from_pandas(rows, npartitions=3)
    found = fl.dask.monitor(frame.load, frame.t, frame.host)
    assert found.to_pandas().equals(wanted.to_pandas())
    assert found.to_polars().equals(wanted.to_polars())
    for own, other in zip(found.plot(), wanted.plot(), strict=True):
        assert own.get_title("left") == other.get_title("left")
        np.testing.assert_array_equal(own.lines[0].get_ydata(), other.lines[0].get_ydata())
