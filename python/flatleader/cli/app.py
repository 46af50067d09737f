"""The Typer application: one registration for each subcommand."""

import dataclasses
import functools
import inspect
import signal
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from flatleader import __version__
from flatleader.cli.confidence import confidence
from flatleader.cli.errors import TERMINATED, reported
from flatleader.cli.evidence import evidence
from flatleader.cli.paper import paper
from flatleader.cli.score import score
from flatleader.cli.select import select

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _register(command: Callable[..., None]) -> None:
    """Add a subcommand. A dataclass among its parameters stands for the options in its fields."""
    groups: dict[str, Any] = {}
    options: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command, eval_str=True).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            options += inspect.signature(groups[name]).parameters.values()
        else:
            options.append(parameter)

    @functools.wraps(command)
    def call(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(*(values.pop(field.name) for field in dataclasses.fields(group)))
        with reported():
            command(**values)

    flat = [option.replace(kind=option.KEYWORD_ONLY) for option in options]
    vars(call)["__signature__"] = inspect.Signature(flat)
    call.__annotations__ = {option.name: option.annotation for option in flat}
    app.command()(call)


_register(select)
_register(score)
_register(evidence)
_register(confidence)
_register(paper)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"flatleader {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Which distribution explains a column, and how surprising was each value?"""


def run() -> None:
    """Run the subcommand that `sys.argv` names."""
    # Leave by an exception, so that unfinished files are removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    app(prog_name="flatleader", windows_expand_args=False)
