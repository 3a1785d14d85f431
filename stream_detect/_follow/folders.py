"""The folders that a follower watches, and what has appeared in them unannounced."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from stream_detect._follow.patterns import Glob, list_folder, names_below

#: Seconds. A folder's time may be this coarse, so it can change again without showing it.
_CLOCK_STEP = 2.0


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
