"""The command as a process: live pipes, signals and a full disk."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import flatleader
from flatleader._files import locked

resource = pytest.importorskip("resource")

SCORE = ("score", "-", "--family", "poisson", "--state", "state.json")
QUIET = b"x\n" + b"3\n4\n5\n" * 10


@pytest.fixture
def start(tmp_path):
    environment = os.environ | {"PYTHONPATH": str(Path(flatleader.__file__).parents[1])}

    @contextmanager
    def start(*arguments, python=("-m", "flatleader"), **settings):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-B", *python, *arguments]
        with subprocess.Popen(
            command, cwd=tmp_path, env=environment, bufsize=0, **pipes | settings
        ) as process:
            watchdog = threading.Timer(120, process.kill)  # A hang fails the test.
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                process.kill()

    return start


def test_each_alert_prints_as_its_row_arrives(start, tmp_path):
    with start(*SCORE, "--alert", "1e-6", "--format", "jsonl") as process:
        for rows, number in (QUIET + b"90\n4", 31), (b"\n500\n", 33):
            process.stdin.write(rows)
            assert json.loads(process.stdout.readline())["row"] == number
        rest, said = process.communicate()
        assert rest == b""
        assert b"of 33 rows had no forecast" in said
        assert process.returncode == 0
    assert flatleader.Predictor.load(tmp_path / "state.json").score.n == 33


def learnt(folder):
    return flatleader.Predictor.load(folder / "state.json").score.n


def wait_for(path):
    until = time.monotonic() + 120
    while not path.exists():
        assert time.monotonic() < until
        time.sleep(0.02)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_saves_what_was_written(start, tmp_path, number):
    # A shell's background jobs inherit an ignored SIGINT.
    with start(*SCORE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        process.stdin.write(QUIET + b"7")
        assert process.stdout.readline() == b"x,loss\n"
        process.send_signal(number)
        process.send_signal(number)  # As `timeout` does.
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")
        assert len(process.stdout.readlines()) == 30 == learnt(tmp_path)
    assert os.listdir(tmp_path) == ["state.json"]


def test_a_signal_in_a_flood_keeps_the_state_in_step(start, tmp_path):
    (tmp_path / "flood.py").write_text("print('x')\nwhile True: print('3\\n' * 999)")
    flood = [sys.executable, tmp_path / "flood.py"]
    with subprocess.Popen(flood, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as rows:
        with start(*SCORE, stdin=rows.stdout) as process:
            process.stdout.readline()
            process.terminate()
            assert process.stdout.read().count(b"\n") == learnt(tmp_path)
        rows.kill()


def test_a_silent_pipe_is_saved_with_its_output_and_a_second_run_is_refused(start, tmp_path):
    with start(*SCORE, "-o", "out.csv") as process:
        process.stdin.write(QUIET)
        wait_for(tmp_path / "state.json")
        assert (tmp_path / "out.csv").read_text().count("\n") - 1 == 30 == learnt(tmp_path)
        with pytest.raises(OSError, match="another run"), locked(tmp_path / "state.json", 0):
            pass
        process.kill()
        process.wait()
    with start(*SCORE) as process:  # The lock died with its holder.
        process.communicate(QUIET)
    assert learnt(tmp_path) == 60
    assert sorted(os.listdir(tmp_path)) == ["out.csv", "state.json"]


def test_two_runs_on_one_state_take_turns(start, tmp_path):
    with start(*SCORE, "--by", "k") as first:
        first.stdin.write(b"k,x\na,1\n")
        first.stdout.readline()
        with start(*SCORE, "--by", "k") as second:
            second.stdin.write(b"k,x\nb,1\n")
            second.stdin.close()
            time.sleep(0.5)
            first.stdin.close()
            assert (first.wait(), second.wait()) == (0, 0)
    assert list(flatleader.Predictor.load(tmp_path / "state.json").score["key"]) == ["a", "b"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (b"-1\n", b"outside the support"),
        (b"four\n", b"not a number"),
        (b"1\t2\n", b"more cells"),
        (b'"5\n', b"quote that does not close"),
    ],
)
def test_rows_before_a_bad_one_are_written_while_the_pipe_is_open(start, tmp_path, bad, message):
    with start(*SCORE, "--alert", "1e-6") as process:
        process.stdin.write(QUIET + b"90\n" + bad + b"500\n")
        assert process.wait() == 1
        assert [line[:6] for line in process.stdout.readlines()[1:]] == [b"31,90,"]
        error = process.stderr.read()
    assert error.startswith(b"flatleader: row 32")
    assert message in error
    assert b"has learnt the 31 rows" in error
    assert learnt(tmp_path) == 31


def test_a_cell_with_a_line_break_may_arrive_slowly(start):
    with start(*SCORE, "-c", "x") as process:
        process.stdin.write(b'x,note\n1,\n2,"dear\nsir\n')
        process.stdout.readline()
        time.sleep(1.3)
        assert b'2,"dear\nsir\nor madam",' in process.communicate(b'or madam"\n')[0]
        assert process.returncode == 0


def test_a_bad_row_in_a_quick_pipe_leaves_the_files_as_they_were(start, tmp_path):
    with start(*SCORE, "-o", "out.csv") as process:
        process.communicate(QUIET + b"four\n")
        assert process.returncode == 1
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
def test_no_room_for_the_output_is_not_blamed_on_the_state(start, tmp_path, name):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    with start(*SCORE, "-o", name, preexec_fn=fill_disk) as process:
        error = process.communicate(QUIET + b"3\n4\n" * 5000)[1]
    assert error == f"flatleader: {name}: File too large\n".encode()
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("name", ["in.parquet", "in.csv.zst"])
def test_a_pipe_takes_packed_formats(start, tmp_path, name):
    with start("score", "-", "-f", "poisson", "-o", name) as process:
        process.communicate(QUIET)
    with start(*SCORE, "-c", "x") as process:
        assert process.communicate((tmp_path / name).read_bytes())[0].count(b"\n") == 31


def test_starting_imports_only_what_it_needs(start):
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "import flatleader.__main__"
    )
    with start("--help", python=("-c", code)) as process:
        assert b"pyarrow" not in process.communicate()[1].split()
    with start("select", "-", python=("-c", code)) as process:
        assert not {b"pandas", b"scipy"} & set(process.communicate(QUIET)[1].split())


def test_a_closed_pipe_ends_it_quietly_and_saves_nothing(start, tmp_path):
    with start(*SCORE) as process:
        process.stdout.close()
        process.stdin.write(QUIET)
        process.stdin.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")
    assert os.listdir(tmp_path) == []


def test_no_room_for_the_state_leaves_the_old_output(start, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "out.csv").write_text("old")
    rows = "key,x\n" + "".join(f"{key},1\n" for key in range(100))
    with start(*SCORE, "--by", "key", "-o", "out.csv", preexec_fn=fill_disk) as process:
        assert process.communicate(rows.encode())[1] == b"flatleader: state.json: File too large\n"
        assert process.returncode == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_no_room_for_the_output_saves_no_state(start, tmp_path):
    with open("/dev/full", "wb") as full, start(*SCORE, stdout=full) as process:
        error = process.communicate(QUIET)[1]
        assert error == b"flatleader: standard output: No space left on device\n"
        assert process.returncode == 1
    assert os.listdir(tmp_path) == []


def test_a_missing_extra_is_named_in_one_line(start):
    code = "import sys; sys.modules['pyarrow'] = None; import flatleader.__main__"
    with start("--help", python=("-c", code)) as process:
        [line] = process.communicate()[1].splitlines()
        assert b"flatleader[cli]" in line
        assert process.returncode == 1
