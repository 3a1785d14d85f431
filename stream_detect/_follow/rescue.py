"""A live file's newest bytes, read the moment they are announced in case it is truncated next.

Copytruncate leaves the lines that are written between the copy and the truncation in neither file,
and that takes about a millisecond. The consumer's turn to read comes too late for them.
"""

from contextlib import suppress
from threading import Lock
from zlib import crc32

from stream_detect._follow.files import HOLE
from stream_detect._follow.known import KnownFile

#: The consumer keeps up while it is less than so many bytes behind, in so many files.
_MOST_BYTES, _MOST_FILES = 256 * 1024, 64


class ReadAhead:
    """The watcher's thread calls `capture`, which does not wait for the follower's lock."""

    def __init__(self) -> None:
        self._lock = Lock()
        #: For each file, an offset and the bytes from there on.
        self._captured: dict[KnownFile, tuple[int, bytes]] = {}

    def capture(self, file: KnownFile) -> None:
        handle, (_, _, end, tail_size, tail) = file.handle, file.fingerprint
        start = min(file.offset, end - tail_size)
        if not (handle and tail_size) or end - start >= _MOST_BYTES:
            return
        # Another thread may close it meanwhile.
        with suppress(OSError, ValueError):
            data = handle.read_at(start, _MOST_BYTES)
            # In one read with the fingerprint's bytes, so they cannot be from after a truncation.
            if crc32(data[end - tail_size - start : end - start]) == tail:
                self._keep(file, start, data)

    def take(self, file: KnownFile) -> bytes:
        """What it has beyond the file's offset."""
        with self._lock:
            start, data = self._captured.pop(file, (0, b""))
        return data[file.offset - start :].partition(HOLE)[0] if start <= file.offset else b""

    def _keep(self, file: KnownFile, start: int, data: bytes) -> None:
        with self._lock:
            self._captured.pop(file, None)
            self._captured[file] = start, data
            if len(self._captured) > _MOST_FILES:
                del self._captured[next(iter(self._captured))]
