"""How a run fails: one line on standard error, and an exit status."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from flatleader.cli.terminal import printable

# The shell's convention: 128 plus the number of the signal.
INTERRUPTED, CLOSED_PIPE, TERMINATED = 130, 141, 143


class Refusal(ValueError):
    """Input that cannot be used. The message names the cause and, if there is one, the cure."""


def quote(text: str) -> str:
    """A user's text, quoted and cut short for a message."""
    return repr(text if len(text) <= 60 else text[:59] + "…")


def tell(message: str) -> None:
    """Print one line on standard error."""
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
        sys.exit(CLOSED_PIPE)
    except OSError as error:
        _discard_output()
        cause = error.strerror or str(error)
        tell(f"{error.filename}: {cause}" if error.filename else cause)
        sys.exit(1)
    except (ValueError, ImportError) as error:
        tell(str(error))
        sys.exit(1)
    except Exception as error:
        # DuckDB wraps a Ctrl-C that arrives during a query.
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            sys.exit(INTERRUPTED)
        raise


def _discard_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:  # Python flushes again as it exits, and would print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
