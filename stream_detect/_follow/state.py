"""The state file of `follow`, described in docs/tail.md: a position for each log, and a lock."""

import errno
import json
import os
import sys
import time
from typing import NamedTuple

import filelock

from stream_detect._atomic import write_atomically
from stream_detect._errors import PositionError
from stream_detect._follow import position
from stream_detect._follow.patterns import Patterns
from stream_detect._follow.position import Position

VERSION = 1

#: On Windows, a file cannot be replaced while anybody reads it. Seconds to wait between tries.
_PAUSES = (0.01, 0.05, 0.2, 0.5) if sys.platform == "win32" else ()


class SavedState(NamedTuple):
    logs: dict[str, Position]
    #: When following began, in microseconds.
    since: int

    def watermark(self, path: str) -> int:
        """For a log that has no position."""
        return self.since


class StateFile:
    """Locked from `open` to `close`. The system drops the lock of a process that dies."""

    def __init__(self, path: str) -> None:
        self.path = os.path.realpath(path)
        self.draft_path, self.lock_path = f"{self.path}.new", f"{self.path}.lock"
        self._lock = filelock.FileLock(self.lock_path, blocking=False, thread_local=False)
        self._saved: dict[str, Position] | None = None
        self._since = time.time_ns() // 1000 - 20_000

    def open(self) -> SavedState | None:
        """None if nothing has been saved yet."""
        # Otherwise filelock would make the folder, and a mistyped path would start anew.
        if not os.path.isdir(folder := os.path.dirname(self.path)):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), folder)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise PositionError(
                f"the state file {self.path} is in use by another follower; "
                "stop that one, or give each a state file of its own"
            ) from None
        try:
            with open(self.path, "rb") as file:
                state = _parse(file.read(), self.path)
            self._since = state.since
            return state
        except FileNotFoundError:
            return None
        except BaseException:
            self.close()
            raise

    def save(self, logs: dict[str, Position], patterns: Patterns) -> None:
        if logs == self._saved:
            return
        stored = {
            "version": VERSION,
            "since": self._since,
            "logs": {path: position.dump(saved) for path, saved in logs.items()},
        }
        self._write(json.dumps(stored, separators=(",", ":")).encode())
        self._saved = logs

    def close(self) -> None:
        self._lock.release(force=True)

    def _write(self, data: bytes) -> None:
        for pause in _PAUSES:
            try:
                return write_atomically(self.path, data, draft_path=self.draft_path)
            except PermissionError:
                time.sleep(pause)
        return write_atomically(self.path, data, draft_path=self.draft_path)


def _parse(data: bytes, path: str) -> SavedState:
    try:
        stored = json.loads(data)
        if not 1 <= (version := position.field(stored, "version", int)) <= VERSION:
            raise PositionError(f"it has version {version}, and this release reads 1 to {VERSION}")
        logs = position.field(stored, "logs", dict)
        if not all(os.path.isabs(log) and "\0" not in log for log in logs):
            raise position.Damaged("a log's path is malformed")
        positions = {log: position.parse(saved) for log, saved in logs.items()}
        return SavedState(positions, position.number(stored, "since"))
    except PositionError as reason:
        raise PositionError(f"the state file {path} cannot be used: {reason}") from None
    except (ValueError, RecursionError) as reason:
        raise PositionError(
            f"the state file {path} is damaged: {reason}; restore it, or remove it to start anew"
        ) from None
