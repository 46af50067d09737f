"""The package's own exceptions."""

import importlib
from types import ModuleType


class InvalidValue(ValueError):
    """An outcome that cannot be scored. The call that met it has changed nothing.

    Attributes:
        row: Its position within the call, from 0.
        value: The value as text.
        reason: What is wrong with it.
    """

    __module__ = "flatleader"

    role = ""
    """The keyword that held the value, where that is known not to be the outcomes."""

    def __init__(self, row: int, value: str, reason: str) -> None:
        super().__init__(row, value, reason)
        self.row, self.value, self.reason = row, value, reason

    def __str__(self) -> str:
        return f"row {self.row}: {self.value} {self.reason}"


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        message = f"this needs {error.name}: install flatleader with the extra [{extra}]"
        raise ModuleNotFoundError(message, name=error.name) from None
