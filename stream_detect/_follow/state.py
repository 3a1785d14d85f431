"""The state file of `follow`, described in docs/tail.md: a position for each log, and a lock."""

import json
import os
import sys
from contextlib import suppress
from typing import IO, NamedTuple

from stream_detect._errors import PositionError
from stream_detect._follow import position
from stream_detect._follow.position import Position

VERSION = 1


class State(NamedTuple):
    #: When following began, in microseconds. It is the watermark of each log that appears later.
    since: int
    logs: dict[str, Position]


class StateFile:
    """Locked from `open` to `close`. The system drops the lock of a process that dies."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock: IO[bytes] | None = None
        self._saved: State | None = None

    @property
    def paths(self) -> tuple[str, str, str]:
        """The file itself, its draft and its lock."""
        return self._path, f"{self._path}.new", f"{self._path}.lock"

    def open(self) -> State | None:
        """None if nothing has been saved yet."""
        self._path = os.path.realpath(self._path)
        self._lock = self._take_lock()
        try:
            with open(self._path, "rb") as file:
                self._saved = _parse(file.read(), self._path)
        except FileNotFoundError:
            return None
        except BaseException:
            self.close()
            raise
        return self._saved

    def save(self, state: State) -> None:
        if state == self._saved:
            return
        logs = {path: position.dump(saved) for path, saved in state.logs.items()}
        path, draft, _ = self.paths
        with open(draft, "w", encoding="ascii") as file:
            file.write(json.dumps({"version": VERSION, "since": state.since, "logs": logs}))
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
        self._saved = state

    def close(self) -> None:
        if lock := self._lock:
            self._lock = None
            # Removed while it is still locked. Windows refuses that, and the file stays.
            with lock, suppress(OSError):
                os.unlink(lock.name)

    def _take_lock(self) -> IO[bytes]:
        path = self.paths[2]
        while True:
            lock = open(path, "ab")  # noqa: SIM115
            if not _try_to_lock(lock.fileno()):
                lock.close()
                raise PositionError(
                    f"the state file {self._path} is in use by another follower; "
                    "stop that one, or give each a state file of its own"
                )
            # The last owner may have removed the file just after we opened it.
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(lock.fileno()), os.stat(path)):
                    return lock
            lock.close()


def _parse(data: bytes, path: str) -> State:
    try:
        stored = json.loads(data)
        if (version := position.field(stored, "version", int)) != VERSION:
            raise PositionError(f"it has version {version}, and this release reads {VERSION}")
        logs = position.field(stored, "logs", dict)
        if not all(os.path.isabs(log) and "\0" not in log for log in logs):
            raise position.Damaged("a log's path is malformed")
        positions = {log: position.parse(saved) for log, saved in logs.items()}
        return State(position.number(stored, "since"), positions)
    except PositionError as reason:
        raise PositionError(f"the state file {path} cannot be used: {reason}") from None
    except (ValueError, RecursionError) as reason:
        raise PositionError(
            f"the state file {path} is damaged: {reason}; restore it, or remove it to start anew"
        ) from None


if sys.platform == "win32":
    import msvcrt

    def _try_to_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

else:
    import fcntl

    def _try_to_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True
