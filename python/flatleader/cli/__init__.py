"""The `flatleader` command. Each subcommand has its own module, registered in `app`."""

import sys
from importlib.util import find_spec

_EXTRA = ("duckdb", "pyarrow", "rich", "typer")


def main() -> None:
    """Run the command line on `sys.argv`, and exit."""
    if not all(map(find_spec, _EXTRA)):
        sys.exit("flatleader: the command line needs an extra: pip install 'flatleader[cli]'")
    try:
        from flatleader.cli.app import run

        run()
    except KeyboardInterrupt:
        sys.exit(130)
