"""The Typer application. Only the subcommand that runs is imported, so that it starts quickly."""

import dataclasses
import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer
import typer.core

from flatleader import __version__
from flatleader.cli.errors import reported

# Each is the function of that name, in the module of that name.
_COMMANDS = {
    "select": "Rank distributions by how briefly they describe a column.",
    "forecast": "Write the mean and the quantiles of the next rows.",
    "monitor": "Write the incidents in a column: is something wrong?",
    "changes": "Find when a column changed.",
    "score": "Write each row with its loss, or only the surprising rows.",
    "evidence": "Write each row with the evidence so far against a family.",
    "confidence": "Write each row with bounds on the mean.",
    "compare": "Write each row with bounds on the difference between two arms.",
    "paper": "Run the paper's experiments.",
}


def run(arguments: Sequence[str]) -> None:
    """Run the subcommand that the arguments name, and exit."""
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_top)
    chosen = next((argument for argument in arguments if not argument.startswith("-")), None)
    for name, summary in _COMMANDS.items():
        if name == chosen:
            _import_arrow()
            command = getattr(importlib.import_module(f"flatleader.cli.{name}"), name)
            app.command(name, cls=_Sectioned, short_help=summary)(_flattened(command))
        else:
            app.command(name, help=summary)(lambda: None)
    app(list(arguments), prog_name="flatleader", windows_expand_args=False)


class _Sectioned(typer.core.TyperCommand):
    """Plain help, with the options under the headings that they name as their panels."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                heading = getattr(parameter, "rich_help_panel", None) or "Options"
                if parameter.param_type_name == "argument":
                    heading, record = "Arguments", ("FILE...", record[1])
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=26)


def _flattened(command: Callable[..., None]) -> Callable[..., None]:
    """`command` for Typer. A dataclass among its parameters stands for the options in it."""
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
        with reported():
            for name, group in groups.items():
                values[name] = group(*(values.pop(f.name) for f in dataclasses.fields(group)))
            command(**values)

    flat = [option.replace(kind=option.KEYWORD_ONLY) for option in options]
    vars(call)["__signature__"] = inspect.Signature(flat)
    call.__annotations__ = {option.name: option.annotation for option in flat}
    return call


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _import_arrow() -> None:
    """pyarrow looks for pandas once, at its first array. Finding it would double a short run."""
    import pyarrow

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"flatleader {__version__}")
        raise typer.Exit


def _top(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Which distribution is this, what comes next, is something wrong, and when did it change?"""
