"""Which logs there are, and which of them a change on disk concerns."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator

from stream_detect._follow.files import look_up
from stream_detect._follow.folders import Folders
from stream_detect._follow.logs import Catalog, Log
from stream_detect._follow.names import Certainty, is_compressed
from stream_detect._follow.patterns import Patterns, nearest_folder


class Discovery:
    def __init__(self, what: Log | Patterns, rotations: str | None) -> None:
        self.catalog = Catalog(Patterns() if isinstance(what, Log) else what)
        #: The log of `tail`, which is kept whether or not it is there.
        self.only = self.catalog.add(what) if isinstance(what, Log) else None
        self.folders = Folders()
        #: The watermark of a log that appears.
        self.since = 0
        self.on_new_folders: Callable[[], None] = lambda: None
        self._rotations = rotations

    def add(self, path: str) -> Log:
        name = self.catalog.patterns.spell(path)
        return self.catalog.add(Log(path, name, self._rotations, self.since))

    def start(self) -> list[Log]:
        return self._add_new(self._find_folders())

    def moved(self, paths: Collection[str]) -> set[Log]:
        """The logs, new ones included, that are concerned when these paths come or go."""
        catalog = self.catalog
        logs: set[Log] = set()
        if folders := [path for path in paths if path in self.folders.paths or os.path.isdir(path)]:
            logs.update(self._logs_in(folders))
            paths = [*paths, *self._renew_folders(folders)]
        self._add_new(paths)
        for path in paths:
            logs.update([catalog.logs[path]] if path in catalog.logs else [])
            logs.update(log for log, _ in catalog.rotating_to(path))
        return logs

    def written(self, path: str) -> Iterator[Log]:
        """The logs that are concerned when `path` is written to."""
        if log := self.catalog.logs.get(path):
            yield log
            return
        for log, stamp in self.catalog.rotating_to(path):
            is_ours = path == log.target or any(t.entry.path == path for t in log.tracks)
            if is_ours or stamp.certainty is Certainty.SURE or self.catalog.wants(path):
                yield log

    def poll(self) -> tuple[list[str], list[str]]:
        """The paths that have come or gone, and those that have been written to."""
        moved, written = self.folders.changes(), []
        for log in self.catalog.logs.values():
            entry, track = look_up(log.path), log.live
            if not (entry and track):
                # With no file left, it is for a scan to let the log go.
                is_gone = not self.only and not any(t.file or t.entry.path for t in log.tracks)
                if entry or track or is_gone or log.retries.has_failures:
                    moved.append(log.path)
            elif entry.inode != track.entry.inode or log.retries.has_failures:
                moved.append(log.path)
            elif entry.version != track.entry.version:
                written.append(log.path)
            if len(log.tracks) > bool(track) and _has_late_writes(log):
                moved.append(log.path)
        return moved, written

    def follow_links(self, logs: Iterable[Log]) -> None:
        """Watch the folders that these logs have turned out to lead to."""
        targets = {os.path.dirname(log.target) for log in logs if log.target}
        if not self.folders.paths.issuperset(map(nearest_folder, targets)):
            self._renew_folders([])

    def _add_new(self, paths: Iterable[str]) -> list[Log]:
        # Shortest first, so that a log is there before its rotations are considered.
        ordered = sorted(set(paths) - self.catalog.logs.keys(), key=lambda path: (len(path), path))
        return [self.add(p) for p in ordered if self.catalog.is_new_log(p) and os.path.isfile(p)]

    def _logs_in(self, folders: list[str]) -> Iterator[Log]:
        prefixes = tuple(os.path.join(folder, "") for folder in folders)
        for log in self.catalog.logs.values():
            if any(path.startswith(prefixes) for path in (log.path, log.target or "")):
                yield log

    def _find_folders(self) -> list[str]:
        """Returns what lies in those that are new."""
        folders = self.catalog.patterns.folders()
        for log in {tuple(log.homes()): log for log in self.catalog.logs.values()}.values():
            folders.update(map(nearest_folder, log.homes()))
            folders.update(folder for glob in log.rotation_globs() for folder in glob.folders())
        if self.only:
            self.folders.prefixes = tuple(naming.stem for naming in self.only.namings())
        return self.folders.update(folders)

    def _renew_folders(self, changed: Iterable[str]) -> list[str]:
        """A folder that was made anew under its old name has to be watched anew."""
        before = self.folders.paths
        replaced = before.intersection(changed)
        for folder in replaced:
            self.folders.forget(folder)
        contents = self._find_folders()
        if replaced or self.folders.paths != before:
            self.on_new_folders()
        return contents


def _has_late_writes(log: Log) -> bool:
    for track in log.tracks:
        if track is not log.live and not is_compressed(track.entry.path):
            entry = track.file.entry() if track.file else look_up(track.entry.path)
            if entry and entry.version != track.entry.version:
                return True
    return False
