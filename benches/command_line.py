"""The command line as whole processes, beside Polars doing the least that the job needs."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from harness import COST, Row, Section, cost, in_new_process, seconds, verdict

import flatleader as fl

ROWS = 2_000_000
EXAMPLE = Path(__file__).parents[1] / "examples" / "nyc_weather.csv"
SCORE = ("-c", "sold", "--by", "shop", "-f", "poisson")


def _sales(random: np.random.Generator, keys: int) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "time": pl.Series(np.arange(ROWS) * 1000 + 1_600_000_000_000).cast(pl.Datetime("ms")),
            "shop": "shop-" + pl.Series(random.integers(0, keys, ROWS)).cast(pl.String),
            "sold": random.poisson(5, ROWS),
            "price": random.lognormal(2, 1, ROWS).round(2),
            "note": pl.Series(["ok", "returned", "gift card"]).gather(random.integers(0, 3, ROWS)),
        }
    )


def _python(*arguments: object) -> float:
    command = [sys.executable, *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), budget=0.6)


def _ours(*arguments: object) -> float:
    return _python("-m", "flatleader", *arguments)


def _polars(query: str) -> float:
    return _python("-c", f"import polars as pl; pl.{query}")


def _peak(*arguments: object) -> float:
    return in_new_process(
        "import atexit, sys; atexit.register(lambda: print(peak()))\n"
        f"sys.argv[1:] = {list(map(str, arguments))}\n"
        "import flatleader.__main__"
    )


def _rows(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    with TemporaryDirectory() as folder:
        for format, keys in ("csv", 200_000), ("csv", 1000), ("parquet", 1000):
            file, out = Path(folder, f"in.{format}"), Path(folder, f"out.{format}")
            getattr(_sales(random, keys), f"write_{format}")(file)
            column = "with_columns(loss=pl.col('price').log())"
            peer = _polars(f"scan_{format}({str(file)!r}).{column}.sink_{format}({str(out)!r})")
            work = f"`score --by`, {keys:,} keys, {format}, {file.stat().st_size / 1e6:.0f} MB"
            ours = _ours("score", file, *SCORE, "-o", out)
            yield cost(work, ours, "Polars: scan, a new column, sink", peer, 2)
            peak = _peak("score", *[file] * 3, *SCORE, "-o", out)
            most = verdict("500 MB", peak <= 500)
            yield ["Its memory, on three times the rows", f"{peak:.0f} MB", "", "", "", most]

        file = Path(folder, "in.csv")
        mean = _polars(f"scan_csv({str(file)!r}).select(pl.col('price').mean()).collect()")
        price = pl.read_csv(file, columns=["price"])["price"]
        allowed = 2 * mean + seconds(lambda: fl.select(price))
        ours = _ours("select", file, "-c", "price")
        yield cost("`select`, csv", ours, "Twice Polars' mean, plus `fl.select`", allowed, 1)

        cells, times = random.poisson(20, 10_000_000), {}
        for width in 500, 20_000:
            pl.from_numpy(cells.reshape(-1, width), orient="row").write_csv(file)
            common = (file, "-c", "column_7", "-f", "poisson")
            times[width] = _ours("select", *common), _ours("score", *common, "-o", f"{file}.csv")
        for name, wide, narrow in zip(("select", "score"), times[20_000], times[500], strict=True):
            yield cost(f"`{name}`, 20,000 columns", wide, "500 columns, same bytes", narrow, 3)

    start = _polars("Series([1])")
    yield cost("`--help`", _ours("--help"), "Importing Polars", start)
    yield cost("`select`, the example", _ours("select", EXAMPLE, "-c", "humid"), "The same", start)


COMMANDS = Section("The command line", COST, _rows)
