"""The folders that a follower cares about, and what has changed in them unannounced."""

import os
from contextlib import suppress
from typing import NamedTuple

from stream_detect._follow.patterns import list_folder


class _Snapshot(NamedTuple):
    version: tuple[int, int] | None
    #: Each name with its inode.
    names: set[tuple[str, int]]


def _version(folder: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(folder)
        return status.st_ino, status.st_mtime_ns
    return None


class Folders:
    def __init__(self) -> None:
        #: Replaced whole, so the watcher needs no lock to read it.
        self.paths: frozenset[str] = frozenset()
        #: Only files whose names start so are of interest.
        self.prefixes: tuple[str, ...] = ("",)
        self._snapshots: dict[str, _Snapshot] = {}

    def update(self, paths: set[str]) -> list[str]:
        """Returns the paths of all that lies in the folders that are new."""
        self._snapshots = {path: old for path, old in self._snapshots.items() if path in paths}
        new = paths - self._snapshots.keys()
        self._snapshots.update(dict.fromkeys(new, _Snapshot(None, set())))
        self.paths = frozenset(paths)
        return [path for folder in new for path in self._compare(folder)]

    def forget(self, folder: str) -> None:
        self._snapshots.pop(folder, None)

    def changes(self) -> list[str]:
        """The paths that have come or gone since the last call."""
        return [path for folder in self._snapshots for path in self._compare(folder)]

    def _compare(self, folder: str) -> list[str]:
        old = self._snapshots[folder]
        if (version := _version(folder)) == old.version:
            return []
        names = set()
        for item in list_folder(folder):
            with suppress(OSError):
                if item.name.startswith(self.prefixes) or item.is_dir():
                    names.add((item.name, item.inode()))
        self._snapshots[folder] = _Snapshot(version, names)
        paths = [os.path.join(folder, name) for name, _ in names ^ old.names]
        is_replaced = old.version and (not version or version[0] != old.version[0])
        return [folder, *paths] if is_replaced else paths
