"""How a run fails: one line on standard error, and an exit status."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from flatleader.cli.terminal import printable

_CLOSED_PIPE = 141  # What a shell reports for SIGPIPE.


class Refusal(ValueError):
    """Input that cannot be used. The message names the cause and, if there is one, the cure."""


class BadRow(Refusal):
    """The row after those that a reader has handed out cannot be read: "has too many cells"."""


class BadCell(Refusal):
    """A cell that cannot be used; `index` counts from the start of its batch."""

    def __init__(self, index: int, cell: str, cause: str) -> None:
        super().__init__(f"{quote(cell)} {cause}")
        self.index = index


def quote(text: str) -> str:
    """A user's text, quoted and cut short for a message."""
    return repr(text if len(text) <= 60 else text[:59] + "…")


def listed(names: Sequence[str], most: int = 20) -> str:
    """Some of a user's names, for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + more or "none"


def tell(message: str) -> None:
    """Print one line on standard error."""
    with suppress(OSError):  # The terminal may have closed.
        print(f"flatleader: {printable(message)}", file=sys.stderr)


@contextmanager
def blaming(file: object) -> Iterator[None]:
    """Name `file` in a failure to write, which the system reports without a name."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(file)
        raise


@contextmanager
def reported() -> Iterator[None]:
    """Turn the failures that a user can cause into a message and an exit status."""
    try:
        yield
    except BrokenPipeError:
        _discard_output()
        sys.exit(_CLOSED_PIPE)
    except OSError as error:
        _discard_output()
        cause = error.strerror or str(error)
        tell(f"{error.filename}: {cause}" if error.filename else cause)
        sys.exit(1)
    except (ValueError, ImportError) as error:
        tell(". ".join([str(error), *getattr(error, "__notes__", [])]))
        sys.exit(1)


def _discard_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:  # Python flushes again as it exits, and would print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
