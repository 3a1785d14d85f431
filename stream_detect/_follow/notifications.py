"""The system's notifications of changes in folders.

Linux has a class of its own, because inotify wakes us at once, keeps its events in order and takes
one folder at a time. watchfiles gathers events for some milliseconds, and starts anew for each
change to its folders. A burst of rotations would outrun that.
"""

import logging
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import Protocol

from stream_detect._follow.changes import Event

#: Milliseconds that `read` waits for an event.
_TIMEOUT = 100
THREAD_NAME = "stream_detect watcher"


class Notifications(Protocol):
    def add(self, folder: str) -> None:
        """Watch it, or whatever has its name now. Raises OSError."""

    def remove(self, folder: str) -> None: ...

    def read(self) -> list[tuple[Event, str]]:
        """Some events with their paths, or none after a moment. Raises OSError."""

    def close(self) -> None: ...


class Inotify:
    def __init__(self) -> None:
        from inotify_simple import INotify, flags  # type: ignore[import-untyped]

        self._events = {
            flags.CREATE: Event.CREATED,
            flags.CREATE | flags.ISDIR: Event.APPEARED,
            flags.MOVED_TO: Event.APPEARED,
            flags.MOVED_TO | flags.ISDIR: Event.APPEARED,
            flags.MODIFY: Event.WRITTEN,
            flags.MOVED_FROM: Event.RENAMED_AWAY,
            flags.Q_OVERFLOW: Event.OVERFLOW,
            flags.IGNORED: None,
        }
        self._mask = flags.CREATE | flags.MODIFY | flags.MOVED_TO | flags.MOVED_FROM
        self._mask |= flags.DELETE | flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR
        self._inotify = INotify()
        self._lock = threading.RLock()
        #: The system knows a folder by one watch, and we may know it under several names.
        self._watches: dict[str, int] = {}
        self._names: dict[int, set[str]] = {}

    def add(self, folder: str) -> None:
        with self._lock:
            watch = self._inotify.add_watch(folder, self._mask)
            if self._watches.get(folder) != watch:
                self.remove(folder)
                self._watches[folder] = watch
                self._names.setdefault(watch, set()).add(folder)

    def remove(self, folder: str) -> None:
        with self._lock:
            if (watch := self._watches.pop(folder, None)) is None:
                return
            self._names[watch].remove(folder)
            if not self._names[watch]:
                del self._names[watch]
                # The system has removed it already if the folder is gone.
                with suppress(OSError):
                    self._inotify.rm_watch(watch)

    def read(self, timeout: int = _TIMEOUT) -> list[tuple[Event, str]]:
        raw_events = self._inotify.read(timeout)
        events: list[tuple[Event, str]] = []
        with self._lock:
            for watch, mask, _, name in raw_events:
                event = self._events.get(mask, Event.REMOVED)
                if event is Event.OVERFLOW:
                    events += [(event, folder) for folder in self._watches]
                elif event:
                    folders = self._names.get(watch, ())
                    events += [(event, os.path.join(f, name) if name else f) for f in folders]
        return events

    def close(self) -> None:
        self._inotify.close()


class Watchfiles:
    def __init__(self) -> None:
        self._folders: frozenset[str] = frozenset()
        self._is_stale = False
        self._batches: Generator[list[tuple[Event, str]], None, None] | None = None

    def add(self, folder: str) -> None:
        self._folders, self._is_stale = self._folders | {folder}, True

    def remove(self, folder: str) -> None:
        self._folders, self._is_stale = self._folders - {folder}, True

    def read(self) -> list[tuple[Event, str]]:
        if self._is_stale or not self._batches:
            self.close()
            self._is_stale, self._batches = False, self._watch(self._folders)
        try:
            return next(self._batches, [])
        except (OSError, RuntimeError) as error:
            self._batches = None
            raise OSError(str(error)) from error

    def close(self) -> None:
        if self._batches:
            self._batches.close()

    @staticmethod
    def _watch(folders: frozenset[str]) -> Generator[list[tuple[Event, str]], None, None]:
        import watchfiles

        logging.getLogger("watchfiles.main").addFilter(_is_not_ours)
        names = defaultdict(list)
        for folder in filter(os.path.isdir, folders):
            names[os.path.realpath(folder)].append(folder)

        def as_known(path: str) -> list[str]:
            folder, name = os.path.split(path)
            inside = [os.path.join(known, name) for known in names.get(folder, ())]
            return inside + names.get(path, [])

        kinds = {watchfiles.Change.added: Event.APPEARED, watchfiles.Change.deleted: Event.REMOVED}
        batches = watchfiles.watch(
            *names,
            watch_filter=None,
            debounce=18,
            step=9,
            rust_timeout=_TIMEOUT,
            yield_on_timeout=True,
            recursive=False,
            force_polling=False,
        )
        with closing(batches):
            # What changed while nothing was being watched has to be found by a poll.
            yield [(Event.OVERFLOW, folder) for folder in folders] + [
                (Event.APPEARED, known) for _, path in next(batches) for known in as_known(path)
            ]
            for changes in batches:
                yield [
                    (kinds.get(change, Event.WRITTEN), known)
                    for change, path in changes
                    for known in as_known(path)
                ]


def _is_not_ours(record: logging.LogRecord) -> bool:
    """watchfiles logs each change. If that went to a followed file, there would be no end."""
    return record.threadName != THREAD_NAME


open_notifications: Callable[[], Notifications] = Inotify if sys.platform == "linux" else Watchfiles
