"""The files that `--plot` writes."""

from pathlib import Path
from typing import Any

import numpy as np

from flatleader._errors import require
from flatleader._files import replacing, sync
from flatleader.cli.errors import Refusal, blaming

_FORMATS = ("png", "svg", "pdf")


def image_format(path: Path) -> str:
    """The format that the name given to `--plot` asks for."""
    if (format := path.suffix.lower()[1:]) not in _FORMATS:
        raise Refusal("the name given to --plot must end in .png, .svg or .pdf")
    return format


def save_plot(result: Any, path: Path) -> None:
    """Write the picture that a result draws of itself."""
    require("matplotlib", "plot").use("agg")
    figure = np.ravel(result.plot())[0].figure
    with replacing(path) as file, blaming(path):
        figure.savefig(file, format=image_format(path))
        sync(file)
