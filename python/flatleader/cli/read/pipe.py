"""A live pipe: bytes as they arrive, and a turn for other work while none do."""

import io
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

TICK_SECONDS = 0.1
_GATHER_SECONDS, _CHUNK_BYTES, _MOST_CHUNKS = 0.02, 1 << 16, 64


class Pipe(io.RawIOBase):
    """Reads on a thread, since Windows has no `select` for pipes. `idle` is called in pauses."""

    def __init__(self, descriptor: int, idle: Callable[[], None]) -> None:
        self._chunks: queue.Queue[bytes | OSError] = queue.Queue(_MOST_CHUNKS)
        self._idle, self._held, self._has_ended = idle, bytearray(), False
        threading.Thread(target=self._pump, args=[os.dup(descriptor)], daemon=True).start()

    def _pump(self, descriptor: int) -> None:
        try:
            while chunk := os.read(descriptor, _CHUNK_BYTES):
                self._chunks.put(chunk)
            self._chunks.put(b"")
        except OSError as error:
            self._chunks.put(error)
        finally:
            os.close(descriptor)

    def _gather(self, size: int) -> None:
        """Wait a tick for some bytes, then take those that follow at once, up to about `size`."""
        wait, until = TICK_SECONDS, None
        while len(self._held) < size and not self._has_ended and wait > 0:
            try:
                chunk = self._chunks.get(timeout=_GATHER_SECONDS if self._held else wait)
            except queue.Empty:
                break
            if isinstance(chunk, OSError):
                raise chunk
            self._held += chunk
            self._has_ended = not chunk
            until = until or time.monotonic() + _GATHER_SECONDS
            wait = until - time.monotonic()
        if not self._held and not self._has_ended:
            self._idle()

    def peek(self, size: int) -> bytes:
        """The next bytes, which stay unread: at least one, unless the pipe has ended."""
        while not self._held and not self._has_ended:
            self._gather(size)
        return bytes(self._held[:size])

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.peek(len(buffer))
        memoryview(buffer).cast("B")[: len(data)] = data
        del self._held[: len(data)]
        return len(data)

    def blocks(self, size: int) -> Iterator[bytes]:
        """What has arrived, again and again. An empty block marks a tick in which nothing did."""
        while self._held or not self._has_ended:
            self._gather(size)
            block, self._held = bytes(self._held), bytearray()
            if block or not self._has_ended:
                yield block
