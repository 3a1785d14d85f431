"""A follower's logs, and which of them a path on disk concerns.

It is changed under the follower's lock. The watcher's thread asks it questions without that lock,
so the values of its index are replaced whole.
"""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cache
from itertools import product

from stream_detect._follow.logs import KnownFile, Log
from stream_detect._follow.paths import (
    ANY_NAME,
    Certainty,
    Glob,
    Selection,
    Stamp,
    first_word,
    implied_logs,
    is_compressed,
    is_stray,
    list_folder,
    possible_stems,
    stamp_of_any,
    uncompressed,
)


class Catalog:
    def __init__(self, selection: Selection, rotations: str | None) -> None:
        self.selection, self._rotations = selection, rotations
        self.logs: dict[str, Log] = {}
        #: The state file and its helpers, which a pattern may well match.
        self.own_files: tuple[str, ...] = ()
        #: The logs under each key: a file's path, inode or version, a folder with the first word
        #: of the rotations in it, or a folder with `ANY_NAME`, where `rotations=` starts.
        self._index: dict[Hashable, tuple[Log, ...]] = {}
        self._keys: dict[Log, set[Hashable]] = {}

    def add(self, path: str, name: str | None = None) -> Log:
        log = self.logs[path] = Log(path, name or self.selection.spell(path), self._rotations)
        self.reindex(log)
        return log

    def remove(self, log: Log) -> None:
        self._set_keys(log, set())
        del self.logs[log.path], self._keys[log]

    def reindex(self, log: Log) -> None:
        """To be called when its files, its target or its styles have changed."""
        stems = {naming.stem for naming in log.namings()}
        for rule in filter(None, [*log.styles, log.example]):
            stems.update(map(first_word, rule.prefixes()))
        keys: set[Hashable] = {log.path, log.target, *product(log.homes(), stems)}
        keys.update((glob.root, ANY_NAME) for glob in log.rotation_globs(log.rotations))
        for file in log.files:
            keys.update([file.stat.path, file.stat.inode, file.stat.version])
        self._set_keys(log, keys - {None, "", 0})

    def _set_keys(self, log: Log, keys: set[Hashable]) -> None:
        old, self._keys[log] = self._keys.get(log, set()), keys
        for key in keys - old:
            self._index[key] = (*self.with_file(key), log)
        for key in old - keys:
            self._index[key] = tuple(other for other in self._index[key] if other is not log)
            if not self._index[key]:
                del self._index[key]

    def wants(self, path: str) -> bool:
        return self.selection.matches(path) and not self._is_own(path)

    def name_of(self, log: Log, file: KnownFile) -> str:
        """A rotation goes by its log's name, unless a pattern asks for it by its own."""
        path, selection = file.stat.path, self.selection
        return selection.spell(path) if path != log.path and selection.matches(path) else log.name

    def with_file(self, key: Hashable) -> tuple[Log, ...]:
        """The logs that have this name, lead to it, or know a file by it, an inode or a version."""
        return self._index.get(key, ())

    def is_concerned(self, path: str) -> bool:
        return bool(
            self.with_file(path)
            or self.wants(path)
            or self.rotation_of(path)
            or self._implied_log(path)
        )

    def concerned(self, path: str) -> list[Log]:
        """The logs for which a file at `path` matters. It adds any that `path` shows to exist."""
        parents = self.rotation_of(path)
        if path not in self.logs and not (parents and is_compressed(path)):
            if self.wants(path) and not is_compressed(path):
                self.add(path)
            elif not parents and (implied := self._implied_log(path)):
                parents = {self.logs.get(implied) or self.add(implied): Stamp("", Certainty.SURE)}
            elif self.wants(path):
                self.add(path)
        return [*self.with_file(path), *self.with_file(uncompressed(path)), *parents]

    def rotation_of(self, path: str) -> dict[Log, Stamp]:
        """The logs of which `path` could be a rotation, and how sure its name makes that."""
        folder, name = os.path.split(path)
        nearby = [
            log for stem in possible_stems(name) for log in self._index.get((folder, stem), ())
        ]
        elsewhere = list(self._matched_by_rotations(path))
        stamps = {
            log: stamp
            for log in (*nearby, *elsewhere)
            if path != log.path and (stamp := log.stamp(name))
        }
        if stamps or not elsewhere or self._is_own(path):
            return stamps
        # `rotations=` may name files in any style, but its folder may be shared with other logs.
        is_log = self.wants(path) and not is_compressed(path)
        stamp = stamp_of_any(name, Certainty.DOUBTFUL if is_log else Certainty.SURE)
        others = implied_logs(name)
        return {
            log: stamp
            for log in elsewhere
            if path not in (log.path, log.target)
            and not any(os.path.isfile(os.path.join(log.homes()[-1], other)) for other in others)
        }

    def _matched_by_rotations(self, path: str) -> Iterator[Log]:
        folder = path
        while self._rotations and folder != (folder := os.path.dirname(folder)):
            for log in self._index.get((folder, ANY_NAME), ()):
                if any(glob.matches(path) for glob in log.rotation_globs(log.rotations)):
                    yield log

    def _implied_log(self, path: str) -> str | None:
        """A log that is asked for, and whose rotation this looks like. It need not exist."""
        folder, name = os.path.split(path)
        return next(filter(self.wants, (os.path.join(folder, n) for n in implied_logs(name))), None)

    def _is_own(self, path: str) -> bool:
        names = map(os.path.basename, self.own_files)
        return os.path.basename(path) in names and os.path.realpath(path) in self.own_files


class Siblings:
    """The files near a log that may be its rotations. For one listing, it lists a folder once."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.rotation_of: Callable[[str], dict[Log, Stamp]] = cache(catalog.rotation_of)
        self._names = cache(_sorted_names)
        self._inodes = cache(_paths_by_inode)
        self._matches: dict[Glob, defaultdict[Log, list[str]]] = {}

    def rotations(self, log: Log) -> Iterator[str]:
        prefixes = {prefix for rule in log.rules() for prefix in rule.prefixes()}
        for folder, name in self._starting_with(prefixes, log):
            if log.stamp(name):
                yield os.path.join(folder, name)
        for glob in log.rotation_globs(log.rotations):
            yield from self._matching(glob)[log]

    def strays(self, log: Log) -> Iterator[str]:
        """Files that are no log's, but have this one's name and a stamp in some unknown style."""
        own = log.own_name
        for folder, name in self._starting_with({own}, log):
            path = os.path.join(folder, name)
            if not (log.stamp(name) or self._catalog.is_concerned(path)) and is_stray(name, own):
                yield path

    def _starting_with(self, prefixes: set[str], log: Log) -> Iterator[tuple[str, str]]:
        for folder, prefix in product(log.homes(), prefixes):
            names = self._names(folder)
            for index in range(bisect_left(names, prefix), len(names)):
                if not names[index].startswith(prefix):
                    break
                yield folder, names[index]

    def with_inode(self, log: Log, inode: int) -> Iterator[str]:
        elsewhere = [each for glob in log.rotation_globs(log.rotations) for each in glob.folders()]
        for folder in {*log.homes(), *elsewhere}:
            if path := self._inodes(folder).get(inode):
                yield path

    def _matching(self, glob: Glob) -> defaultdict[Log, list[str]]:
        if glob not in self._matches:
            matches = defaultdict(list)
            for folder in glob.folders():
                paths = (os.path.join(folder, name) for name in self._names(folder))
                for path in filter(glob.matches, paths):
                    for log in self.rotation_of(path):
                        matches[log].append(path)
            self._matches[glob] = matches
        return self._matches[glob]


def _sorted_names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _paths_by_inode(folder: str) -> dict[int, str]:
    paths = {}
    for item in list_folder(folder):
        with suppress(OSError):
            paths[item.inode()] = item.path
    return paths
