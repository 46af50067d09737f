"""The same work through each door: sizes, types, dataframes, single steps and Rust."""

import re
import subprocess
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from harness import RACE, Row, Section, duration, race, seconds
from river import proba

import flatleader as fl
import flatleader.polars  # Registers the namespace.

SIZES = 1, 100, 10**4, 10**7


def sizes(seed: int) -> Iterator[Row]:
    counts = np.random.default_rng(seed).poisson(4, SIZES[-1])
    expression = pl.col("x").flatleader.losses("poisson")
    losses = partial(fl.losses, family="poisson")
    doors: list[tuple[str, Callable[..., object], Callable[..., object]]] = [
        ("`score`, float64", partial(fl.score, family="poisson"), np.float64),
        ("`losses`, float64", losses, np.float64),
        ("`losses`, float32", losses, np.float32),
        ("`losses`, int64", losses, np.int64),
        ("`losses`, every second float64", losses, lambda x: np.repeat(x * 1.0, 2)[::2]),
        ("`losses`, pandas", losses, pd.Series),
        ("`losses`, nullable pandas", losses, partial(pd.Series, dtype="Int64")),
        ("`losses`, Polars", losses, pl.Series),
        (
            "`losses`, Polars expression",
            lambda x: x.select(expression),
            lambda x: pl.DataFrame({"x": x}),
        ),
        ("`losses`, Arrow", losses, pa.array),
        ("`regrets`", partial(fl.regrets, family="poisson"), np.float64),
        ("`tails`", partial(fl.tails, family="poisson"), np.float64),
        ("`select`, default candidates", fl.select, np.float64),
        ("`evidence`, default rivals", partial(fl.evidence, against="poisson"), np.float64),
    ]
    for name, call, convert in doors:
        yield [name, *(duration(seconds(partial(call, convert(counts[:n])), 0.1)) for n in SIZES)]


@cache
def criterion() -> dict[str, float]:
    """The crate's own benchmarks, in seconds by name."""
    command = ["cargo", "bench", "-q", "-p", "flatleader-benches", "--", "--output-format=bencher"]
    report = subprocess.check_output(command, cwd=Path(__file__).parent, text=True)
    found = re.findall(r"test (.+?) \.\.\. .*?bench:\s+([\d,]+) ns", report, re.DOTALL)
    return {name: int(time.replace(",", "")) * 1e-9 for name, time in found}


def steps(seed: int) -> Iterator[Row]:
    values = np.random.default_rng(seed).normal(3, 2, 10_000).tolist()

    def ours() -> None:
        predictor = fl.Predictor("normal")
        for x in values:
            predictor.update(x)

    def rivers() -> None:
        gaussian = proba.Gaussian()
        for x in values:
            gaussian(x)
            gaussian.update(x)

    each = [seconds(loop) / len(values) for loop in (ours, rivers)]
    yield race("`Predictor.update(float)`", each[0], "river's `Gaussian`", each[1], 2)
    for name in "normal", "poisson":
        own, peer = (criterion()[f"1000 steps/{name}/{who}"] / 1000 for who in ("flatleader", "rv"))
        yield race(
            f"`Predictor::update` in Rust, {name}", own, "rv's conjugate predictive", peer, 2
        )


BY_SIZE = Section(
    "Poisson counts by interface and size, two threads", ["Call", "1", "100", "10⁴", "10⁷"], sizes
)
STEPS = Section("One outcome at a time", RACE, steps)
