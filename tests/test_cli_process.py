"""The command as a process: live pipes, signals and a full disk."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import flatleader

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
        assert process.communicate() == (b"", b"")
        assert process.returncode == 0
    assert flatleader.Predictor.load(tmp_path / "state.json").score.n == 33


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_quietly_and_saves_nothing(start, tmp_path, number):
    # A shell's background jobs inherit an ignored SIGINT.
    with start(*SCORE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        process.stdin.write(QUIET)
        assert process.stdout.readline() == b"x,loss\n"
        process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")
    assert os.listdir(tmp_path) == []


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
    code = "import sys; sys.modules['duckdb'] = None; import flatleader.__main__"
    with start("--help", python=("-c", code)) as process:
        [line] = process.communicate()[1].splitlines()
        assert b"flatleader[cli]" in line
        assert process.returncode == 1
