"""Files and pickles, for anything that can write itself as JSON."""

import abc
import os
from typing import Any, Self


class Checkpoint(abc.ABC):
    """State that resumes to the very bits of not having stopped."""

    __slots__ = ()

    @abc.abstractmethod
    def to_json(self) -> str:
        """The state as versioned JSON."""

    @classmethod
    @abc.abstractmethod
    def from_json(cls, text: str) -> Self:
        """Read what `to_json` wrote. Damaged, truncated or newer state raises `ValueError`."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state to a file. Whatever goes wrong, the file is the old one or the new."""
        from flatleader._files import replacing  # It would slow `import flatleader`.

        data = self.to_json().encode()
        with replacing(path) as file:
            file.write(data)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **keywords: Any) -> Self:
        """Read what `save` wrote. The keywords are those of `from_json`."""
        with open(path, encoding="utf-8-sig") as file:
            try:
                return cls.from_json(file.read(), **keywords)
            except UnicodeDecodeError:
                cause = "cannot read the saved state: it is damaged or not flatleader's (not UTF-8)"
            except ValueError as error:
                cause = str(error)
        raise ValueError(f"{os.fspath(path)}: {cause}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)
