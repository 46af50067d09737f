"""The library inside other programs: threads, forks, Ctrl-C, little memory, and NumPy alone."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import flatleader as fl

X = np.random.default_rng(5).poisson(4, 140_000)  # Enough for the crate to start threads.
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/status")


def run(*parts):
    """Run a program in a new interpreter, and return what it prints. A hang fails the test."""
    program = "\n".join(map(textwrap.dedent, parts))
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_many_threads_get_the_results_of_one():
    inputs = [X, X.astype(">f8"), np.ma.masked_array(X, X < 0), X.tolist()] * 4
    expected = fl.losses(X, "poisson", threads=1)
    with ThreadPoolExecutor(8) as pool:
        for losses in pool.map(lambda x: fl.losses(x, "poisson", threads=2), inputs):
            assert_array_equal(np.asarray(losses), expected)


def test_threads_take_turns_on_one_predictor():
    shared, chunk = fl.Predictor("poisson"), X[:20_000]

    def work(x):
        shared.update(x)
        with pytest.raises(fl.InvalidValue):
            shared.update([*x, -1])
        return shared.score.n

    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(work, [chunk, chunk.astype(">i4"), chunk.tolist()] * 8))
    # The chunks are equal, so any order of whole calls gives this series.
    expected = fl.score(np.tile(chunk, 24), "poisson")
    assert all(n % len(chunk) == 0 for n in seen)
    assert shared.score.n == expected.n
    assert shared.score.regret == pytest.approx(expected.regret, rel=1e-11)


def test_single_updates_from_many_threads_are_all_counted():
    shared = fl.Predictor("poisson")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda part: [shared.update(x) for x in part], X[:8000].reshape(8, -1)))
    assert shared.score.n == 8000
    assert shared.score.params["mean"] == pytest.approx(X[:8000].mean(), rel=1e-12)


def test_input_that_calls_back_into_its_predictor_is_refused():
    predictor = fl.Predictor("poisson")

    class Meddling(list):
        def __getitem__(self, rows):
            predictor.update(1.0)

    with pytest.raises(RuntimeError, match="in the middle of another call"):
        predictor.update(Meddling([1, 2]))
    assert predictor.score.n == 0


@posix_only
def test_a_child_of_fork_can_use_threads():
    assert run("""
        import multiprocessing
        import numpy as np, flatleader as fl

        x = np.arange(400_000) % 7
        def work(_=None):
            return fl.score(x, "poisson", threads=2), fl.select(x, threads=2).best

        in_parent = work()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(2)) == [in_parent] * 2)
    """) == ["True"]


@posix_only
def test_ctrl_c_stops_a_call_and_leaves_the_predictor_as_it_was():
    # Each call would take hours, so only an answered interrupt lets the program end.
    lines = run("""
        import os, signal, threading
        import numpy as np, flatleader as fl
        from flatleader._input import column

        signal.signal(signal.SIGINT, signal.default_int_handler)
        def interrupted(call):
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                call()
            except KeyboardInterrupt:
                return True

        for threads in 1, 2:
            for dtype in "f8", ">f8":
                endless = np.broadcast_to(np.array(3, dtype), 10**13)
                predictor = fl.Predictor("poisson", threads=threads)
                predictor.update(np.arange(20))
                before = predictor.score
                print(interrupted(lambda: predictor._feed(column(endless, predictor._model))))
                print(predictor.score == before and predictor.update(3) > 0)
            print(interrupted(lambda: fl.select(endless, ["poisson", "normal"], threads=threads)))
        print(interrupted(lambda: fl.score(endless, "negative_binomial")))
    """)
    assert lines == ["True"] * 11


@linux_only
def test_scoring_copies_no_column(tmp_path):
    growth = run(f"""
        import numpy as np, pandas as pd, polars as pl, pyarrow as pa, flatleader as fl

        def peak_megabytes():
            with open("/proc/self/status") as status:
                return next(int(line.split()[1]) for line in status if "VmHWM" in line) // 1024

        x = np.resize(np.arange(7, dtype=np.int32), 10_000_000)
        x.tofile({str(tmp_path / "counts")!r})
        mapped = np.memmap({str(tmp_path / "counts")!r}, np.int32, "r")
        mapped.sum()  # The file's own pages count as the process's once they are read.
        gaps = x == 0
        columns = [x, mapped, x[::-1], x.astype(">i4"), np.ma.masked_array(x, gaps)]
        columns += [pd.Series(pd.arrays.IntegerArray(x, gaps)), pa.array(x, mask=gaps)]
        columns += [pl.concat([pl.Series(x), pl.Series([None], dtype=pl.Int32)], rechunk=False)]
        for column in columns:
            fl.score(column[:200_000], "poisson")
            with open("/proc/self/clear_refs", "w") as peak:
                peak.write("5")
            before = peak_megabytes()
            fl.score(column, "poisson", threads=2)
            print(peak_megabytes() - before)
    """)
    assert len(growth) == 8
    assert max(map(int, growth)) < 8  # As floats, a column would take 80.


WITHOUT = """
    import sys

    class Absent:
        def find_spec(self, name, path=None, target=None):
            is_public = not name.startswith("_") and path is None
            if is_public and name not in {*sys.stdlib_module_names, "flatleader", *%r}:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    sys.meta_path.insert(0, Absent())
"""


def test_numpy_alone_is_enough_and_a_missing_extra_is_named():
    assert run(
        WITHOUT % ["numpy"],
        """
        import importlib, flatleader as fl

        x = [3, 1, None, 4, 1, 5, 9, 2, 6, 5, 3]
        print(fl.score(x, "poisson").n, len(fl.tails(x, "poisson")), bool(fl.select(x).best))
        for extra in "polars", "dask":
            try:
                importlib.import_module(f"flatleader.{extra}")
            except ModuleNotFoundError as error:
                print(error)
        """,
    ) == [
        "10 11 True",
        "this needs polars: install flatleader with the extra [polars]",
        "this needs dask: install flatleader with the extra [dask]",
    ]


def test_no_dataframe_library_is_imported_unasked():
    assert run("""
        import sys, flatleader as fl

        fl.select([3, 1, None, 4]), fl.select(["a", "b"])
        fl.losses([1, 2], "poisson", by=["a", "b"])
        print({"pandas", "polars", "pyarrow", "dask", "scipy", "matplotlib"} & set(sys.modules))
    """) == ["set()"]


def test_polars_needs_no_pyarrow_and_gets_its_namespace():
    assert run(
        WITHOUT % ["numpy", "polars"],
        """
        import polars as pl, flatleader as fl

        frame = pl.DataFrame({"x": [1, None, 3], "key": ["a", "b", "a"]})
        print(fl.score(frame["x"], "poisson").n, fl.score(frame["key"], fl.Categorical([*"ab"])).n)
        print(frame.select(pl.col("x").flatleader.losses("poisson", by="key")).shape)
        """,
    ) == ["2 3", "(3, 1)"]
