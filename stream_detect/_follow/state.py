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
from stream_detect._follow.logs import FRESH
from stream_detect._follow.patterns import Patterns
from stream_detect._follow.position import Position
from stream_detect._follow.waits import logger

VERSION = 2

#: On Windows, a file cannot be replaced while anybody reads it. Seconds to wait between tries.
_PAUSES = (0.01, 0.05, 0.2, 0.5) if sys.platform == "win32" else ()


class SavedState(NamedTuple):
    logs: dict[str, Position]
    #: What was being followed. Version 1 has instead the time when following began.
    scope: Patterns | int

    def watermark(self, path: str) -> int:
        """For a log that has no position: it has appeared since, or was not being followed."""
        if isinstance(self.scope, int):
            return self.scope
        return 0 if self.scope.matches(path) else FRESH


class StateFile:
    """Locked from `open` to `close`. The system drops the lock of a process that dies."""

    def __init__(self, path: str) -> None:
        self.path = os.path.realpath(path)
        self.draft_path, self.lock_path = f"{self.path}.new", f"{self.path}.lock"
        # The fallback is a marker file, which would outlive a crash and keep the state locked.
        self._lock = filelock.FileLock(
            self.lock_path, blocking=False, thread_local=False, fallback_to_soft=False
        )
        self._saved: dict[str, Position] | None = None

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
        except OSError as error:
            if error.errno != errno.ENOSYS:
                raise
            logger.warning("%s cannot be locked, so start no second follower on it", self.path)
        try:
            with open(self.path, "rb") as file:
                return _parse(file.read(), self.path)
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
            "folder": patterns.base,
            "include": patterns.include,
            "exclude": patterns.exclude,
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
        scope = position.number(stored, "since") if version == 1 else _parse_patterns(stored)
        return SavedState(positions, scope)
    except PositionError as reason:
        raise PositionError(f"the state file {path} cannot be used: {reason}") from None
    except (ValueError, RecursionError) as reason:
        raise PositionError(
            f"the state file {path} is damaged: {reason}; restore it, or remove it to start anew"
        ) from None


def _parse_patterns(stored: object) -> Patterns:
    include, exclude = (position.field(stored, key, list) for key in ("include", "exclude"))
    if not all(isinstance(pattern, str) for pattern in include + exclude):
        raise position.Damaged("a pattern is malformed")
    return Patterns(include, exclude, position.field(stored, "folder", str))
