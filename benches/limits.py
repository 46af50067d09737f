"""Memory, start-up and scale. Peak memory is read from Linux's /proc."""

import compileall
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import Row, Section, digits, duration, in_new_process, seconds, verdict
from interfaces import criterion

import flatleader as fl

IMPORTS = "import numpy as np, flatleader as fl\n"


def megabytes(work: str, code: str, most: float) -> Row:
    used = in_new_process(code)
    return [work, f"{used:.1f} MB", verdict(f"under {most:g} MB", used < most)]


def added(setup: str, work: str) -> str:
    return f"{IMPORTS}{setup}\nbefore = peak()\n{work}\nprint(peak() - before)"


def command_line(seed: int) -> Iterator[Row]:
    generator, rows = np.random.default_rng(seed), 10**6
    part = pl.DataFrame(
        {
            "shop": generator.integers(0, 1000, rows),
            "sold": generator.poisson(4, rows),
            "price": generator.random(rows),
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        path, body = Path(folder, "sales.csv"), part.write_csv(include_header=False).encode()
        parts = -(-2 * 10**9 // len(body))
        with path.open("wb") as file:
            file.write(b"shop,sold,price\n")
            file.writelines([body] * parts)
        arguments = ["flatleader", "score", str(path), "--column", "sold", "--family", "poisson"]
        arguments += ["--by", "shop", "--output", str(Path(folder, "scored.parquet"))]
        code = f"import sys, atexit, flatleader.cli\nsys.argv = {arguments}\n"
        start = time.perf_counter()
        row = megabytes(
            "", code + "atexit.register(lambda: print(peak()))\nflatleader.cli.main()", 500
        )
    work = f"`flatleader score --by` on a 2 GB CSV file of {parts} million rows"
    yield [work, f"{row[1]}, {duration(time.perf_counter() - start)}", row[2]]


def limits(seed: int) -> Iterator[Row]:
    x = np.random.default_rng(seed).poisson(4, 10**6).astype(float)
    overhead = seconds(partial(fl.score, x[:100], "poisson")) - criterion()["score/poisson/100"]
    yield [
        "`score` on 100 values, beyond the crate's own time",
        duration(overhead),
        verdict("under 5 µs", overhead < 5e-6),
    ]

    compileall.compile_dir(Path(fl.__file__).parent, quiet=1)  # As installing a wheel does.
    timed = "import numpy, time\nt = time.time()\nfrom flatleader import score\n"
    timed += "print(time.time() - t)"
    extra = min(in_new_process(timed) for _ in range(7))
    yield [
        "`from flatleader import score`, beyond `import numpy`",
        duration(extra),
        verdict("under 30 ms", extra < 0.03),
    ]

    predictor, stamps = fl.Predictor("poisson"), [time.perf_counter()]
    for _ in range(1000):
        predictor.update(x)
        stamps.append(time.perf_counter())
    first, last = (f"{digits((stamps[at + 100] - stamps[at]) * 10)} ns" for at in (0, 900))
    yield [
        "10⁹ outcomes in chunks: each of the first and the last 10⁸",
        f"{first}, {last}",
        "linear",
    ]

    setup = "x = np.ones(10**6); p = fl.Predictor('poisson'); p.update(x); p.update(x)"
    yield megabytes(
        "Growth in memory over those chunks", added(setup, "for _ in range(1000): p.update(x)"), 20
    )
    for dtype in "float64", "int32":
        code = added(f"x = np.full(10**8, 4, np.{dtype})", "fl.score(x, 'poisson')")
        yield megabytes(f"`score` on 10⁸ {dtype} values adds", code, 20)
    feed = "for i in range(100): p.update(np.ones(10**4), by=np.arange(10**4) + i * 10**4)"
    yield megabytes("A million Poisson keys", added("p = fl.Predictor('poisson')", feed), 150)
    yield from command_line(seed)


LIMITS = Section("Memory, start-up and scale", ["Work", "Measured", "Target"], limits)
