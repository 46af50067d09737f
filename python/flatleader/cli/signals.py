"""Signals end a run by an exception, so that it saves what it should and removes what it began."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

# `timeout` and closing terminals send a signal twice.
_ECHO_SECONDS = 1.0

_first_time: float | None = None
_waiting: int | None = None
_holds = 0


class Stopped(SystemExit):
    """A signal has arrived. By the shell's convention the status is 128 plus its number."""


def install() -> None:
    """Handle the signals that ask a program to end, but for those ignored, as under `nohup`."""
    for name in "SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK":
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)


def _stop(number: int, _: object) -> None:
    global _first_time, _waiting
    if _first_time is None:
        _first_time = time.monotonic()
        if _holds:
            _waiting = number
            return
    elif time.monotonic() - _first_time < _ECHO_SECONDS:
        return
    raise Stopped(128 + number)


@contextmanager
def held() -> Iterator[None]:
    """Let the block finish before a first signal takes effect. A later one does not wait."""
    global _holds, _waiting
    _holds += 1
    try:
        yield
    finally:
        _holds -= 1
        if _waiting and not _holds:
            number, _waiting = _waiting, None
            raise Stopped(128 + number)
