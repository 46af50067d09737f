"""`flatleader paper`: run the paper's experiments, and write their figures and numbers."""

import csv
import io
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

from flatleader._errors import require
from flatleader._files import replacing
from flatleader.cli.terminal import printable


def paper(
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="The directory to write to.")
    ],
    quick: Annotated[
        bool, typer.Option("--quick", help="Run 40,000 trials, not up to a million.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The seed of every sample.")] = 0,
) -> None:
    """Run the paper's experiments, and write each one's figure (PNG) and numbers (CSV)."""
    require("matplotlib", "plot")
    from flatleader.experiments import suite

    out.mkdir(parents=True, exist_ok=True)
    console = Console(stderr=True)
    for name, experiment in suite(quick=quick, seed=seed).items():
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task(name, total=1)
            result = experiment(progress=lambda done, task=task: bar.update(task, completed=done))
        picture = io.BytesIO()
        result.plot().savefig(picture, format="png")
        _write(out / f"{name}.png", picture.getvalue())
        _write(out / f"{name}.csv", _as_csv(result.rows()))
        if slopes := result.slopes():
            _write(out / f"{name}-slopes.csv", _as_csv(slopes))


def _as_csv(rows: list[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
    print(printable(str(path)), flush=True)
