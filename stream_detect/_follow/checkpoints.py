"""When the state is saved, and which lines count as done in it."""

import os
from collections.abc import Callable, Iterable
from time import monotonic, thread_time
from typing import NamedTuple

from stream_detect._follow.file_lines import FileLines
from stream_detect._follow.fingerprint import Place
from stream_detect._follow.logs import Catalog, Log, Phase
from stream_detect._follow.position import Position
from stream_detect._follow.state import State, StateFile
from stream_detect._follow.tracks import Track
from stream_detect._streams.lines import Line
from stream_detect._tuning import SAVE_INTERVAL, SAVE_SHARE


class Batch(NamedTuple):
    """Lines that are being handed out. Another thread can see how far that has come."""

    track: Track
    lines: list[Line]
    #: Those that the consumer has yet to take, last first.
    waiting: list[Line]
    place_at: Callable[[int], Place]

    @classmethod
    def of(cls, file: FileLines, waiting: list[Line]) -> "Batch":
        return cls(file.track, waiting[::-1] or file.records(), waiting, file.window.place_at)

    def place(self, *, in_hand: int) -> Place | None:
        done = len(self.lines) - len(self.waiting) - in_hand
        return self.place_at(self.lines[done - 1].end) if done > 0 else None


class Checkpoints:
    """`lend` and `confirm` are for the consumer. The rest is called under the follower's lock."""

    def __init__(self, path: str) -> None:
        self.has_news = False
        self._file = StateFile(path)
        self._batch: Batch | None = None
        self._since: int | None = None
        #: Positions of logs that the patterns do not match this time, but may match again.
        self._dormant: dict[str, Position] = {}
        #: A forked child must leave its parent's state alone.
        self._owner = 0
        self._due_at = 0.0
        self._is_failing = False

    def lend(self, batch: Batch) -> None:
        self._batch = batch

    def confirm(self) -> None:
        """The line in the consumer's hands is done."""
        if batch := self._batch:
            batch.track.delivered = batch.place(in_hand=0) or batch.track.delivered
            self._batch = None
        self.has_news = True

    def open(self, catalog: Catalog) -> State | None:
        state, self._owner = self._file.open(), os.getpid()
        catalog.own_files = self._file.paths
        for path, position in state.logs.items() if state else ():
            if not catalog.wants(path) and os.path.exists(path):
                self._dormant[path] = position
        return state

    def begin(self, since: int, logs: Iterable[Log]) -> None:
        """Saves at once, so that a crash cannot move the place where following began."""
        self._since = since
        self._save(logs)

    def is_due(self) -> bool:
        return bool(self.has_news or self._batch) and monotonic() >= self._due_at

    def save(self, logs: Iterable[Log]) -> None:
        """Of the failures in a row, only the first is raised."""
        was_failing, self._is_failing = self._is_failing, True
        try:
            self._save(logs)
            self._is_failing = False
        except OSError:
            self.has_news = True
            if not was_failing:
                raise

    def close(self, logs: Iterable[Log]) -> None:
        if os.getpid() != self._owner:
            return
        try:
            self._save(logs)
        finally:
            self._since = None
            self._file.close()

    def _save(self, logs: Iterable[Log]) -> None:
        if self._since is None:
            return
        self.has_news = False
        started, batch = thread_time(), self._batch
        reading, at = (batch.track, batch.place(in_hand=1)) if batch else (None, None)
        positions = {
            log.path: log.position(reading, at) for log in logs if log.phase is not Phase.FRESH
        }
        try:
            self._file.save(State(self._since, self._dormant | positions))
        finally:
            self._due_at = monotonic() + max(SAVE_INTERVAL, (thread_time() - started) / SAVE_SHARE)
