"""What has changed on disk since a follower last looked, whether or not it was announced.

The watcher's thread calls `Inbox.announce`, which opens new files on sight. It does not wait for
the follower's lock, so a file that lives for a few milliseconds is caught however busy that is.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from threading import Lock
from time import monotonic
from typing import NamedTuple

from stream_detect._follow.catalog import Catalog
from stream_detect._follow.files import Descriptors, Identity, LogFile, look_up, open_file
from stream_detect._follow.logs import KnownFile, Log
from stream_detect._follow.paths import Glob, is_compressed, list_folder, names_below
from stream_detect._follow.reading import Captures

#: Seconds. A folder's time may be this coarse, so it can change again without showing it.
_CLOCK_STEP = 2.0
#: Seconds after which a truncation is no longer expected to follow a rotator's last step.
_LONGEST_COPY = 1.0


class _Snapshot(NamedTuple):
    #: The folder's inode and time, and when we first saw them so.
    version: tuple[int, int] | None = None
    since: float = 0.0
    #: Whether it was listed late enough that any later change must show in its time.
    is_final: bool = False
    #: A hash of each name with its inode.
    entries: frozenset[int] = frozenset()


class Folders:
    def __init__(self, watch: Callable[[str], None], unwatch: Callable[[str], None]) -> None:
        self._watch, self._unwatch = watch, unwatch
        self._globs: Counter[Glob] = Counter()
        self._snapshots: dict[str, _Snapshot] = {}

    def add(self, glob: Glob, now: float) -> list[str]:
        """Watch where `glob` may match. Returns all that lies in the folders that are new."""
        self._globs[glob] += 1
        return self._enter(glob.folders(), now) if self._globs[glob] == 1 else []

    def discard(self, glob: Glob) -> None:
        self._globs[glob] -= 1
        if not self._globs[glob]:
            del self._globs[glob]

    def may_include(self, path: str) -> bool:
        """Whether `path` would have to be watched if it were a folder. Any thread may ask."""
        return any(glob.may_lead_through(path) for glob in list(self._globs))

    def is_affected_by(self, path: str) -> bool:
        return path in self._snapshots or (self.may_include(path) and os.path.isdir(path))

    def renew(self, folder: str, now: float) -> list[str]:
        """The folder has come, gone or been replaced. Returns all that lies in it and below."""
        if folder in self._snapshots:
            for path in [p for p in self._snapshots if p == folder or names_below(folder, p)]:
                del self._snapshots[path]
                self._unwatch(path)
        globs = [glob for glob in self._globs if glob.may_lead_through(folder)]
        return [path for glob in globs for path in self._enter(glob.folders(folder), now)]

    def changes(self, now: float) -> list[str]:
        """The paths that have appeared since the last call, and the folders that are replaced."""
        return [path for folder in self._snapshots for path in self._compare(folder, now)]

    def _enter(self, folders: Iterable[str], now: float) -> list[str]:
        paths = []
        for folder in folders:
            if folder not in self._snapshots:
                self._watch(folder)
                self._snapshots[folder] = _Snapshot()
                paths += self._compare(folder, now)
        return paths

    def _compare(self, folder: str, now: float) -> list[str]:
        old, version = self._snapshots[folder], None
        with suppress(OSError):
            status = os.stat(folder)
            version = status.st_ino, status.st_mtime_ns
        if not version or (old.version and version[0] != old.version[0]):
            return [folder]
        if version == old.version and old.is_final:
            return []
        since = old.since if version == old.version else now
        entries = {}
        for item in list_folder(folder):
            with suppress(OSError):
                entries[hash((item.name, item.inode()))] = item.path
        is_final = now >= since + _CLOCK_STEP
        self._snapshots[folder] = _Snapshot(version, since, is_final, frozenset(entries))
        return [path for key, path in entries.items() if key not in old.entries]


class Notice(Enum):
    #: One for each file that is made. A system that cannot count them says APPEARED instead.
    CREATED = auto()
    APPEARED = auto()
    WRITTEN = auto()
    RENAMED_AWAY = auto()
    REMOVED = auto()
    #: The system has dropped some events.
    OVERFLOW = auto()


#: After one of these, a name no longer leads to the file that it did.
_HAS_LEFT = Notice.RENAMED_AWAY, Notice.CREATED


@dataclass
class Changes:
    #: Paths that have come or gone, each with its last event.
    moved: dict[str, Notice] = field(default_factory=dict)
    #: Paths that have been written to, each with the event, if any, that had put the file there.
    written: dict[str, Notice | None] = field(default_factory=dict)
    opened: dict[Identity, LogFile] = field(default_factory=dict)
    #: How many files were created under each log's name.
    created: Counter[str] = field(default_factory=Counter)
    #: For each rotation that was created, as copytruncate's are, whether it was opened in time.
    caught: dict[str, bool] = field(default_factory=dict)
    #: Names to which a file was renamed, and that it had lost again before we heard of it.
    passed_through: set[str] = field(default_factory=set)
    #: The name that the last renamed file had, unless that is a known log's.
    renamed_newcomer: str = ""
    #: Whether that file was a known rotation, which is only making room for the next.
    is_shifting: bool = False
    #: Whether a log has come, gone or been truncated.
    has_rotated: bool = False
    has_overflowed: bool = False

    @property
    def may_precede_truncation(self) -> bool:
        """A rotator is at work, and has not got to the log itself."""
        return bool(self.moved) and not self.has_rotated


class Inbox:
    def __init__(
        self, catalog: Catalog, folders: Folders, descriptors: Descriptors, ahead: Captures
    ) -> None:
        self._catalog, self._folders, self._descriptors = catalog, folders, descriptors
        self._ahead = ahead
        self._lock = Lock()
        self._changes: Changes | None = None
        self._is_closed = False
        #: The live file of the log whose rotator was last seen at work, and until when that counts.
        self._guarded: KnownFile | None = None
        self._guard_ends_at = 0.0

    def guard(self) -> bool:
        """Capture the new bytes of a log that may be truncated next. False if there is none."""
        file = self._guarded
        if file and not (monotonic() < self._guard_ends_at and self._ahead.capture(file)):
            self._guarded = None
        return self._guarded is not None

    def _begin_guard(self, logs: Iterable[Log]) -> None:
        for log in logs:
            self._guarded, self._guard_ends_at = log.live, monotonic() + _LONGEST_COPY

    def announce(self, events: list[tuple[Notice, str]]) -> Changes | None:
        """Returns all that is waiting to be taken."""
        last_moves = {path: event for event, path in events if event is not Notice.WRITTEN}
        with self._lock:
            # A path is looked at once for each kind of event, or we could never catch up.
            for (event, path), count in Counter(events).items():
                is_file = self._catalog.is_concerned(path)
                if self._is_closed or not (is_file or self._is_of_note(event, path)):
                    continue
                changes = self._changes = self._changes or Changes()
                if event is Notice.OVERFLOW:
                    changes.has_overflowed = True
                elif event is Notice.WRITTEN:
                    self._note_write(changes, path)
                else:
                    self._note_move(changes, event, path, count * is_file)
                if event is Notice.APPEARED and last_moves[path] in _HAS_LEFT:
                    changes.passed_through.add(path)
            return self._changes

    def take(self) -> Changes | None:
        with self._lock:
            changes, self._changes = self._changes, None
        return changes

    def take_deleted(self) -> list[LogFile]:
        """Those of the files opened on sight that have been deleted already."""
        with self._lock:
            opened = self._changes.opened if self._changes else {}
            files = list(opened.values())
        deleted = list(filter(LogFile.is_deleted, files))
        with self._lock:
            return [opened.pop(file.identity) for file in deleted]

    def close(self) -> None:
        self._is_closed = True
        for handle in changes.opened.values() if (changes := self.take()) else ():
            handle.close()

    def _is_of_note(self, event: Notice, path: str) -> bool:
        return event is Notice.OVERFLOW or (
            event is not Notice.WRITTEN and self._folders.may_include(path)
        )

    def _note_write(self, changes: Changes, path: str) -> None:
        log = self._catalog.logs.get(path)
        if path not in changes.written and log and not (log.live and log.live.handle):
            self._open(changes, path)
        for each in self._catalog.with_file(path):
            if path in (each.path, each.target) and (live := each.live):
                changes.has_rotated |= not self._ahead.capture(live)
        changes.written.setdefault(path, changes.moved.get(path))

    def _note_move(self, changes: Changes, event: Notice, path: str, files: int) -> None:
        """`files` counts the events, or is 0 if the path can only matter as a folder."""
        catalog, is_log = self._catalog, path in self._catalog.logs
        is_untouched = files == 1 and not is_log and path not in changes.moved
        was_shifting, changes.is_shifting = changes.is_shifting, False
        changes.moved[path] = event
        if is_log or self._is_logs_name(path):
            changes.has_rotated, self._guarded = True, None
        if event is Notice.APPEARED and catalog.wants(path):
            # A draft that was given its real name at once.
            changes.created.pop(changes.renamed_newcomer, None)
        if event is Notice.RENAMED_AWAY:
            changes.renamed_newcomer = "" if is_log else path
            if is_untouched and (logs := catalog.with_file(path)):
                changes.is_shifting = True
                self._begin_guard(logs)
        elif event is Notice.CREATED and files:
            self._note_creation(changes, path, files)
        # Opening dozens of known rotations would make us late for the truncation that follows.
        elif (
            event is Notice.APPEARED and files and not (was_shifting and files == 1 and not is_log)
        ):
            self._open(changes, path)

    def _note_creation(self, changes: Changes, path: str, files: int) -> None:
        opened_before = len(changes.opened)
        handle = self._open(changes, path)
        if not is_compressed(path) and (logs := self._catalog.rotation_of(path)):
            is_caught = len(changes.opened) == opened_before + files
            changes.caught[path] = changes.caught.get(path, True) and is_caught
            self._begin_guard(logs)
        # A socket, or a link that leads nowhere yet, is no file to be missed.
        is_file = handle or os.path.isfile(path) or not os.path.lexists(path)
        if is_file and self._is_logs_name(path):
            changes.created[path] += files
            if handle:
                handle.was_created = True

    def _is_logs_name(self, path: str) -> bool:
        return self._catalog.wants(path) and not self._catalog.rotation_of(path)

    def _open(self, changes: Changes, path: str) -> LogFile | None:
        if not (stat := look_up(path)):
            return None
        if not (handle := self._descriptors.find(stat.identity)) and self._descriptors.has_room:
            # The listing tries again, and reports any failure that lasts.
            with suppress(OSError):
                handle = open_file(path)
                if other := self._descriptors.find(handle.identity):
                    handle.close()
                    return other
                changes.opened[handle.identity] = self._descriptors.keep(handle)
        return handle
