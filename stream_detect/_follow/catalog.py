"""A follower's logs, and which of them a path on disk concerns.

It is changed under the follower's lock. The watcher's thread asks it questions without that lock,
so the values of its index are replaced whole.
"""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate, product

from stream_detect._follow.files import Fingerprint, digest
from stream_detect._follow.logs import KnownFile, Log
from stream_detect._follow.paths import (
    Certainty,
    Glob,
    Selection,
    Stamp,
    Style,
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
        #: The logs under each key: a file's path, inode, version or head; a log's name; a glob of
        #: `rotations=`; and such a glob or a folder, with a stem or the first word of a `Style`.
        self._index: dict[Hashable, tuple[Log, ...]] = {}
        #: Those globs, by the folder that they start from.
        self._globs: dict[str, frozenset[Glob]] = {}
        self._keys: dict[Log, set[Hashable]] = {}
        #: Files whose rotations may share the folder of `rotations=`. They are remembered, since
        #: each is absent for a moment whenever it is rotated.
        self._other_logs: set[str] = set()

    def add(self, path: str, name: str | None = None) -> Log:
        log = self.logs[path] = Log(path, name or self.selection.spell(path), self._rotations)
        self.reindex(log)
        return log

    def remove(self, log: Log) -> None:
        self._set_keys(log, set())
        del self.logs[log.path], self._keys[log]

    def reindex(self, log: Log) -> None:
        """To be called when its files, its target or its styles have changed."""
        starts: set[Hashable] = set()
        for naming in log.namings():
            starts.update([naming.stem, naming.stem + naming.extension])
        for rule in filter(None, [*log.styles, log.example]):
            starts.update((Style, first_word(prefix)) for prefix in rule.prefixes())
        globs = log.rotation_globs(log.rotations)
        for glob in globs:
            self._globs[glob.root] = self._globs.get(glob.root, frozenset()) | {glob}
        keys: set[Hashable] = {log.path, log.target, (Log, os.path.basename(log.path)), *globs}
        keys.update(product([*log.homes(), *log.old_folders, *globs], starts))
        for file in log.files:
            keys.update([file.stat.path, file.stat.inode, file.stat.version])
            if not file.is_empty:
                keys.add((Fingerprint, file.fingerprint.head))
        self._set_keys(log, keys - {None, "", 0})

    def _set_keys(self, log: Log, keys: set[Hashable]) -> None:
        old, self._keys[log] = self._keys.get(log, set()), keys
        for key in keys - old:
            self._index[key] = (*self.with_file(key), log)
        for key in old - keys:
            self._index[key] = tuple(other for other in self._index[key] if other is not log)
            if not self._index[key]:
                del self._index[key]
                if isinstance(key, Glob):
                    self._globs[key.root] -= {key}
                    if not self._globs[key.root]:
                        del self._globs[key.root]

    def wants(self, path: str) -> bool:
        return self.selection.matches(path) and not self._is_own(path)

    def name_of(self, log: Log, file: KnownFile) -> str:
        """A rotation goes by its log's name, unless a pattern asks for it by its own."""
        path, selection = file.stat.path, self.selection
        return selection.spell(path) if path != log.path and selection.matches(path) else log.name

    def with_file(self, key: Hashable) -> tuple[Log, ...]:
        """The logs that have this name, lead to it, or know a file by it, an inode or a version."""
        return self._index.get(key, ())

    def with_head(self, head: bytes, suspects: set[Log]) -> list[Log]:
        """The logs of which a file starts so. Of several with one banner, only the `suspects`."""
        # A file that was short when it was last listed is known by its first few lines.
        starts = accumulate(head.splitlines(keepends=True))
        found = (self.with_file((Fingerprint, digest(start))) for start in starts)
        return [log for logs in found for log in logs if len(logs) == 1 or log in suspects]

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
        has_parent = any(each.certainty is not Certainty.ELSEWHERE for each in parents.values())
        if path not in self.logs and not (has_parent and is_compressed(path)):
            if self.wants(path) and not is_compressed(path):
                self.add(path)
            elif not has_parent and (implied := self._implied_log(path)):
                parents |= {self.logs.get(implied) or self.add(implied): Stamp("", Certainty.SURE)}
            elif self.wants(path):
                self.add(path)
        return [*self.with_file(path), *self.with_file(uncompressed(path)), *parents]

    def distant_parent(self, path: str) -> Log | None:
        """A rotation with no log beside it may be that of the nearest log that has the name."""
        folder, name = os.path.split(path)
        for log_name in implied_logs(name):
            beside = os.path.join(folder, log_name)
            if log_name == uncompressed(name) or not self.wants(beside):
                continue
            if ((own := self.logs.get(beside)) and own.live) or os.path.lexists(beside):
                return None
            namesakes = [log for log in self.with_file((Log, log_name)) if log is not own]
            if log := _nearest(namesakes, folder):
                return log
        return None

    def note(self, path: str) -> None:
        """Learn from a path that has come or gone whose rotations other files may be."""
        folder, name = os.path.split(path)
        if self._rotations and not Style.of(name, "").has_stamp:
            self._other_logs.add(path)
        if (log := self.distant_parent(path)) and folder not in log.old_folders:
            log.old_folders = frozenset([folder, *filter(os.path.isdir, log.old_folders)])
            self.reindex(log)

    def rotation_of(self, path: str) -> dict[Log, Stamp]:
        """The logs of which `path` could be a rotation, and how sure its name makes that."""
        folder, name = os.path.split(path)
        globs = list(self._globs_matching(path))
        starts = *possible_stems(name), (Style, first_word(name)), (Style, "")
        stamps = {
            log: stamp
            for key in product([folder, *globs], starts)
            for log in self.with_file(key)
            if path != log.path and (stamp := log.stamp(name))
        }
        for log in stamps:
            if folder in log.old_folders and not any(log in self.with_file(each) for each in globs):
                stamps[log] = stamps[log].in_folder(os.path.relpath(folder, log.homes()[0]))
        if stamps or not globs or self._is_own(path):
            return stamps
        # `rotations=` may name files in any style, but its folder may be shared with other logs.
        is_log = self.wants(path) and not is_compressed(path)
        stamp = stamp_of_any(name, Certainty.DOUBTFUL if is_log else Certainty.SURE)

        @cache
        def has_its_log(home: str) -> bool:
            others = (os.path.join(home, other) for other in implied_logs(name))
            return any(other in self._other_logs or os.path.isfile(other) for other in others)

        return {
            log: stamp
            for glob in globs
            for log in self.with_file(glob)
            if path not in (log.path, log.target) and not has_its_log(log.homes()[-1])
        }

    def _globs_matching(self, path: str) -> Iterator[Glob]:
        folder = path
        while self._rotations and folder != (folder := os.path.dirname(folder)):
            yield from (glob for glob in self._globs.get(folder, ()) if glob.matches(path))

    def _implied_log(self, path: str) -> str | None:
        """A log that is asked for, and whose rotation this looks like. It need not exist."""
        folder, name = os.path.split(path)
        logs = filter(self.wants, (os.path.join(folder, each) for each in implied_logs(name)))
        return None if self.selection.excludes(path) else next(logs, None)

    def _is_own(self, path: str) -> bool:
        names = map(os.path.basename, self.own_files)
        return os.path.basename(path) in names and os.path.realpath(path) in self.own_files


def _nearest(logs: list[Log], folder: str) -> Log | None:
    """The fewest steps up from `folder`, and then down, lead to it. None if there is a tie."""
    while logs and folder != (folder := os.path.dirname(folder)):
        inside = os.path.join(folder, "")
        near = [log for log in logs if log.path.startswith(inside)]
        # One with no live file may itself be only a name that its rotations imply.
        if depths := [(not log.live, log.path.count(os.sep)) for log in near]:
            return near[depths.index(min(depths))] if depths.count(min(depths)) == 1 else None
    return None


class Siblings:
    """The files near a log that may be its rotations. For one listing, it lists a folder once."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._names = cache(_sorted_names)
        self._inodes = cache(_paths_by_inode)
        self.sort_anew()

    def sort_anew(self) -> None:
        """Forget whose rotation each file is, since there may be more logs by now."""
        self.rotation_of: Callable[[str], dict[Log, Stamp]] = cache(self._catalog.rotation_of)
        self._in_folder, self._in_glob = cache(self._sort_folder), cache(self._sort_glob)

    def rotations(self, log: Log) -> Iterator[str]:
        prefixes = {prefix for rule in log.rules() for prefix in rule.prefixes()}
        for folder, prefix in product([*log.homes(), *log.old_folders], prefixes):
            yield from self._in_folder(folder, prefix)[log]
        for glob in log.rotation_globs(log.rotations):
            yield from self._in_glob(glob)[log]

    def strays(self, log: Log) -> Iterator[str]:
        """Files that are no log's, but have this one's name and a stamp in some unknown style."""
        own = log.own_name
        for folder in log.homes():
            for path in self._starting_with(folder, own):
                name = os.path.basename(path)
                if not (log.stamp(name) or self._catalog.is_concerned(path)) and is_stray(
                    name, own
                ):
                    yield path

    def with_inode(self, log: Log, inode: int) -> Iterator[str]:
        elsewhere = [each for glob in log.rotation_globs(log.rotations) for each in glob.folders()]
        for folder in {*log.homes(), *elsewhere}:
            if path := self._inodes(folder).get(inode):
                yield path

    def _starting_with(self, folder: str, prefix: str) -> Iterator[str]:
        names = self._names(folder)
        for index in range(bisect_left(names, prefix), len(names)):
            if not names[index].startswith(prefix):
                break
            yield os.path.join(folder, names[index])

    def _sort_folder(self, folder: str, prefix: str) -> defaultdict[Log, list[str]]:
        return self._by_log(self._starting_with(folder, prefix))

    def _sort_glob(self, glob: Glob) -> defaultdict[Log, list[str]]:
        paths = (path for folder in glob.folders() for path in self._starting_with(folder, ""))
        return self._by_log(filter(glob.matches, paths))

    def _by_log(self, paths: Iterable[str]) -> defaultdict[Log, list[str]]:
        """Thousands of logs may share these paths, and each is looked at only once."""
        rotations = defaultdict(list)
        for path in paths:
            for log in self.rotation_of(path):
                rotations[log].append(path)
        return rotations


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
