"""Files that change only when their new contents are whole, and one writer at a time."""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Self


class Replacement:
    """A new file, written beside `path`, that takes its place at `commit` or is removed."""

    file: IO[bytes]

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._target = Path(path), Path(os.path.realpath(path))
        self._staged = self._target.with_name(f".flatleader-{os.urandom(8).hex()}.tmp")
        # A device or a pipe has nothing to keep.
        self._is_device = self._path.exists() and not self._path.is_file()
        self.is_in_place = self._is_device

    def __enter__(self) -> Self:
        try:
            with _named(self._path):
                if self._is_device:
                    self.file = open(self._path, "wb")
                    return self
                self.file = open(self._staged, "xb")
                with suppress(FileNotFoundError):
                    self._staged.chmod(stat.S_IMODE(self._target.stat().st_mode))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            with suppress(OSError, AttributeError):  # What is still unwritten is not wanted.
                self.file.close()
        finally:
            with suppress(OSError):
                self._staged.unlink()

    def sync(self) -> None:
        """Put what was written on the disk, so that a full disk is noticed now."""
        with _named(self._path):
            sync(self.file)

    def commit(self) -> None:
        """Put the file in its place, to stay through a power cut. Later writes add to it."""
        self.sync()
        if self.is_in_place:
            return
        with _named(self._path):
            if sys.platform == "win32":  # It renames no open file.
                self.file.close()
                self._staged.replace(self._target)
                self.file = open(self._target, "ab")  # noqa: SIM115
            else:
                self._staged.replace(self._target)
                _sync_folder(self._target.parent)
        self.is_in_place = True


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` when the block ends without an error."""
    with Replacement(path) as replacement, _named(Path(path), only_if_unnamed=True):
        yield replacement.file
        replacement.commit()


def sync(file: IO[bytes]) -> None:
    """Put what was written on the disk, so that a full disk is noticed now."""
    file.flush()
    if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        _sync(file.fileno())


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # Its `fsync` leaves the data in the drive's cache.
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    """A new name lasts only once its folder is on the disk."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        # Some file systems cannot, and some folders may be written but not read.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):
            raise


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    """Be the only process in such a block for `path`, after at most `patience` seconds.

    The lock is on a file beside it, since `path` itself is replaced. The system lifts the lock of
    a process that dies, so a file that is left behind stops nobody.
    """
    target = Path(os.path.realpath(path))
    name, until = target.with_name(f".{target.name}.lock"), time.monotonic() + patience
    with _named(path):
        while (descriptor := _try_lock(name)) is None:
            if time.monotonic() > until:
                raise OSError(errno.EBUSY, "another run is using it: try again when that has ended")
            time.sleep(0.05)
    try:
        yield
    finally:
        # Windows removes no open file. Elsewhere only the holder of the lock may remove it.
        if sys.platform == "win32":
            os.close(descriptor)
        with suppress(OSError):
            name.unlink()
        if sys.platform != "win32":
            os.close(descriptor)


def _try_lock(name: Path) -> int | None:
    descriptor = os.open(name, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have removed the file since it was opened.
        if os.path.samestat(os.fstat(descriptor), name.stat()):
            return descriptor
    except (BlockingIOError, PermissionError, FileNotFoundError):
        pass
    os.close(descriptor)
    return None


@contextmanager
def _named(path: Path, only_if_unnamed: bool = False) -> Iterator[None]:
    """Blame a failure on `path`, and not on a file beside it that the user never named."""
    try:
        yield
    except OSError as error:
        if error.filename is None or not only_if_unnamed:
            error.filename = str(path)
        raise
