"""The `flatleader` command. Each subcommand has its own module, listed in `app`."""

import gc
import os
import sys
from importlib.util import find_spec

from flatleader.cli import signals

_EXTRA = ("msgspec", "pyarrow", "python_calamine", "rich", "typer")


def main() -> None:
    """Run the command line on `sys.argv`, and exit."""
    if not all(map(find_spec, _EXTRA)):
        sys.exit("flatleader: the command line needs an extra: pip install 'flatleader[cli]'")
    signals.install()
    # No command needs it, and its idle threads would spin on the cores that do the work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.freeze()
    gc.set_threshold(100_000)  # Imports make no garbage, and looking for it slows the start.
    # Having freed one large block, glibc reuses smaller ones, and does not map each afresh.
    bytes(30_000_000)
    from flatleader.cli.app import run

    try:
        run(sys.argv[1:])
    finally:
        gc.freeze()
