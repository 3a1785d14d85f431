"""When the state is saved, and what goes into it. Every call blocks."""

import os
from threading import Lock
from time import thread_time, time

from stream_detect._follow.follower import Follower
from stream_detect._follow.known import KnownFile
from stream_detect._follow.ledger import Ledger
from stream_detect._follow.position import Position, position_of, restore
from stream_detect._follow.state import SavedState, StateFile
from stream_detect._follow.waits import logger

#: Seconds after which we look whether a file has become quiet, though nothing has changed.
_LONGEST_INTERVAL = 300.0


class Saver:
    def __init__(self, path: str, follower: Follower, ledger: Ledger) -> None:
        self._file, self._follower, self._ledger = StateFile(path), follower, ledger
        self._lock = Lock()
        #: Positions of logs that the patterns do not match this time, but may match again.
        self._dormant: dict[str, Position] = {}
        self._saved_ids: set[str] = set()
        self._is_begun = self._is_failing = False
        self._due_at = 0.0

    def open(self) -> SavedState | None:
        """Take the lock, and give the follower the logs that were saved."""
        file, catalog = self._file, self._follower.catalog
        state = file.open()
        catalog.own_files = file.path, file.draft_path, file.lock_path
        for path, position in state.logs.items() if state else ():
            if catalog.wants(path):
                restore(log := catalog.add(path), position)
                catalog.reindex_places(log)
            elif os.path.exists(path):
                self._dormant[path] = position
        return state

    def begin(self) -> None:
        """Saves at once, so that a crash cannot move the place where following began."""
        with self._lock:
            self._save()
            self._is_begun = True

    def secure(self, files: list[KnownFile]) -> None:
        """Save the ids of these files before their lines are delivered, if that can be done."""
        is_unsaved = any(file.id not in self._saved_ids for file in files)
        if is_unsaved and (not self._is_failing or self._follower.clock() >= self._due_at):
            self._try_to_save()

    def save_if_due(self) -> None:
        if (overdue := self._follower.clock() - self._due_at) >= 0:
            self._ledger.catch_up()
            has_changed = self._ledger.has_changed or self._follower.has_changed
            if has_changed or self._is_failing or overdue > _LONGEST_INTERVAL:
                self._try_to_save()

    def close(self) -> None:
        with self._lock:
            try:
                if self._is_begun:
                    self._is_begun = False
                    self._save()
            finally:
                self._file.close()

    def _try_to_save(self) -> None:
        with self._lock:
            if not self._is_begun:
                return
            try:
                self._save()
            except OSError as error:
                if not self._is_failing:
                    message = "the state cannot be saved, so a crash would repeat lines: %s"
                    logger.warning(message, error)
                self._is_failing = True
            else:
                if self._is_failing:
                    logger.warning("the state is being saved again")
                self._is_failing = False

    def _save(self) -> None:
        follower, started, now = self._follower, thread_time(), time()
        self._ledger.catch_up()
        with follower.lock:
            follower.has_changed = self._ledger.has_changed = False
            logs = [log for log in follower.catalog.logs.values() if log.files or log.watermark]
            positions = {log.path: position_of(log, now) for log in logs}
            ids = {file.id for log in logs for file in log.files}
        try:
            self._file.save(self._dormant | positions, follower.catalog.patterns)
            self._saved_ids = ids
        finally:
            cost, timings = thread_time() - started, follower.timings
            self._due_at = follower.clock() + max(timings.save_interval, cost / timings.save_share)
