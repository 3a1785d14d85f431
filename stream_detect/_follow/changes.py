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
from stream_detect._follow.paths import Certainty, Glob, is_compressed, list_folder, names_below

#: Seconds. A folder's time may be this coarse, so it can change again without showing it.
_CLOCK_STEP = 2.0
#: Seconds after which a truncation is no longer expected to follow a rotator's last step.
_LONGEST_COPY = 1.0
#: New bytes are captured for so many files, those that were written last.
_MOST_CAPTURING = 64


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
        self._assigned: dict[Log | None, list[Glob]] = {}
        self._globs: Counter[Glob] = Counter()
        self._snapshots: dict[str, _Snapshot] = {}

    def assign(self, log: Log | None, globs: list[Glob], now: float) -> list[str]:
        """Watch where these may match, for a log or for all. Returns what lies in new folders."""
        new = [glob for glob in globs if glob not in self._globs]
        self._globs.update(globs)
        for glob in self._assigned.pop(log, ()):
            self._globs[glob] -= 1
            if not self._globs[glob]:
                del self._globs[glob]
        if globs:
            self._assigned[log] = globs
        return [path for glob in new for path in self._enter(glob.folders(), now)]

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
    #: The system has dropped some notices.
    OVERFLOW = auto()


@dataclass
class Changes:
    #: Paths that have come or gone, each with its last notice.
    moved: dict[str, Notice] = field(default_factory=dict)
    #: Paths that have been written to, each with the notice, if any, that had put the file there.
    written: dict[str, Notice | None] = field(default_factory=dict)
    opened: dict[Identity, LogFile] = field(default_factory=dict)
    #: How many files were created under each log's name.
    created: Counter[str] = field(default_factory=Counter)
    #: Logs with a file that is in no such count, and that could not be opened in time.
    escaped: set[str] = field(default_factory=set)
    #: The name that the last renamed file had, unless that is a known log's.
    renamed_newcomer: str = ""
    has_overflowed: bool = False


class Inbox:
    def __init__(self, catalog: Catalog, folders: Folders, descriptors: Descriptors) -> None:
        self._catalog, self._folders, self._descriptors = catalog, folders, descriptors
        self._lock = Lock()
        self._changes = Changes()
        self._is_closed = False
        #: The files that have a `captured`, in the order of their last writes.
        self._capturing: dict[KnownFile, None] = {}
        #: The live file of the log whose rotator was last seen at work, and until when that counts.
        self._guarded: KnownFile | None = None
        self._guarded_path, self._guard_ends_at = "", 0.0

    def announce(self, notices: list[tuple[Notice, str]]) -> bool:
        """Returns whether there is anything to take."""
        last_moves = {path: notice for notice, path in notices if notice is not Notice.WRITTEN}
        with self._lock:
            changes = self._changes
            # A path is looked at once for each kind of notice, or we could never catch up.
            for (notice, path), count in () if self._is_closed else Counter(notices).items():
                if self._guarded:
                    # A flood of renames takes longer to go through than the copy that follows it.
                    self._capture(self._guarded)
                if notice is Notice.OVERFLOW:
                    changes.has_overflowed = True
                elif not self._catalog.is_concerned(path):
                    if notice is not Notice.WRITTEN and self._folders.may_include(path):
                        changes.moved[path] = notice
                elif notice is Notice.WRITTEN:
                    self._note_write(path)
                else:
                    self._note_move(notice, path, count, last_moves[path])
            return bool(changes.moved or changes.written or changes.has_overflowed)

    def guard(self) -> bool:
        """Capture the new bytes of a log that may be truncated next. False if there is none."""
        if (file := self._guarded) and self._capture(file) and monotonic() < self._guard_ends_at:
            # Once it has lost its name, the rotator is one that renames.
            stat = look_up(self._guarded_path)
            if stat and stat.identity == file.stat.identity:
                return True
        self._guarded = None
        return False

    def take(self) -> Changes:
        with self._lock:
            changes, self._changes = self._changes, Changes()
        return changes

    def take_deleted(self) -> list[LogFile]:
        """Those of the files opened on sight that have been deleted already."""
        opened = self._changes.opened
        return [opened.pop(file.identity) for file in opened.copy().values() if file.is_deleted()]

    def close(self) -> None:
        self._is_closed = True
        for handle in self.take().opened.values():
            handle.close()

    def _note_write(self, path: str) -> None:
        changes, log = self._changes, self._catalog.logs.get(path)
        if path not in changes.written and log and not (log.live and log.live.handle):
            self._open(path)
        for each in self._catalog.with_file(path):
            if path in (each.path, each.target) and (live := each.live):
                self._capture(live)
        changes.written.setdefault(path, changes.moved.get(path))

    def _capture(self, file: KnownFile) -> bool:
        self._capturing.pop(file, None)
        self._capturing[file] = None
        if len(self._capturing) > _MOST_CAPTURING:
            del self._capturing[oldest := next(iter(self._capturing))]
            # What a truncated file's gap does not cover has to be delivered.
            if oldest.missing_since is None:
                oldest.captured = 0, b""
        return file.capture()

    def _note_move(self, notice: Notice, path: str, count: int, last_move: Notice) -> None:
        changes, catalog, is_log = self._changes, self._catalog, path in self._catalog.logs
        changes.moved[path] = notice
        if notice is Notice.CREATED:
            self._note_creation(path, count)
        elif notice is Notice.RENAMED_AWAY:
            changes.renamed_newcomer = "" if is_log else path
            for log in () if is_log else catalog.with_file(path):
                self._expect_truncation(log)
        elif notice is Notice.APPEARED:
            self._open(path, unless_known=not is_log)
            if catalog.wants(path):
                # A draft that was given its real name at once.
                changes.created.pop(changes.renamed_newcomer, None)
            if last_move in (Notice.RENAMED_AWAY, Notice.CREATED) and self._is_logs_name(path):
                # It may have been a longer copy of the file before it.
                changes.escaped.add(path)

    def _note_creation(self, path: str, count: int) -> None:
        changes = self._changes
        opened_before, handle = len(changes.opened), self._open(path)
        if self._is_logs_name(path):
            # A socket, or a link that leads nowhere yet, is no file to be missed.
            if handle or os.path.isfile(path) or not os.path.lexists(path):
                changes.created[path] += count
            if handle:
                handle.was_created = True
        elif not is_compressed(path):
            # It may be copytruncate's copy.
            for log, stamp in self._catalog.rotation_of(path).items():
                if stamp.certainty is not Certainty.DOUBTFUL:
                    self._expect_truncation(log)
                changes.created[log.path] += 0
                if len(changes.opened) < opened_before + count:
                    changes.escaped.add(log.path)

    def _expect_truncation(self, log: Log) -> None:
        self._guarded, self._guarded_path = log.live, log.path
        self._guard_ends_at = monotonic() + _LONGEST_COPY

    def _is_logs_name(self, path: str) -> bool:
        catalog = self._catalog
        return catalog.wants(path) and not (
            catalog.rotation_of(path) or catalog.distant_parent(path)
        )

    def _open(self, path: str, *, unless_known: bool = False) -> LogFile | None:
        # Opening dozens of known rotations would make us late for the truncation that follows.
        if not (stat := look_up(path)) or (unless_known and self._catalog.with_file(stat.version)):
            return None
        if not (handle := self._descriptors.find(stat.identity)) and self._descriptors.has_room:
            # The listing tries again, and reports any failure that lasts.
            with suppress(OSError):
                handle = open_file(path)
                if other := self._descriptors.find(handle.identity):
                    handle.close()
                    return other
                self._changes.opened[handle.identity] = self._descriptors.keep(handle)
        return handle
