"""Which files in a log's folders may be its rotations, by their names or their inodes."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile

from stream_detect._follow.catalog import Catalog
from stream_detect._follow.logs import Log
from stream_detect._follow.names import Stamp
from stream_detect._follow.patterns import Glob, list_folder


class Siblings:
    """For one listing. It lists each folder once, however many logs it holds."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.rotation_of: Callable[[str], dict[Log, Stamp]] = cache(catalog.rotation_of)
        self._names = cache(_sorted_names)
        self._inodes = cache(_paths_by_inode)
        self._matches: dict[Glob, defaultdict[Log, list[str]]] = {}

    def rotations(self, log: Log) -> Iterator[str]:
        prefixes = {prefix for rule in log.rules() for prefix in rule.prefixes()}
        for folder in log.homes():
            names = self._names(folder)
            for prefix in prefixes:
                rest = map(names.__getitem__, range(bisect_left(names, prefix), len(names)))
                for name in takewhile(lambda name: name.startswith(prefix), rest):  # noqa: B023
                    if log.stamp(name):
                        yield os.path.join(folder, name)
        for glob in self._catalog.rotation_globs(log):
            yield from self._matching(glob)[log]

    def with_inode(self, log: Log, inode: int) -> Iterator[str]:
        elsewhere = [each for glob in self._catalog.rotation_globs(log) for each in glob.folders()]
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
