"""Files that change only when their new contents are whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def replacing(name: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` when the block ends without an error."""
    path = Path(name)
    if path.exists() and not path.is_file():  # A device or a pipe has nothing to keep.
        with open(path, "wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    staged = target.with_name(f".flatleader-{secrets.token_hex(8)}.tmp")
    try:
        with open(staged, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, staged)
            yield file
            sync(file)
        staged.replace(target)
    except OSError as error:
        if error.filename in (None, str(staged)):
            error.filename = str(path)
        raise
    finally:
        staged.unlink(missing_ok=True)


def sync(file: IO[bytes]) -> None:
    """Put what was written on the disk, so that a full disk is noticed now."""
    file.flush()
    os.fsync(file.fileno())
