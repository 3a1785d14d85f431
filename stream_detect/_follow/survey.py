"""Finding some logs' files on disk: the first half of taking a listing.

The disk does not hold still meanwhile, so a listing may lack a file that was being renamed. What it
does say of a file is true of that file.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from stream_detect._follow.catalog import Catalog
from stream_detect._follow.entries import HEIR, Entry, Listing
from stream_detect._follow.files import LogFile, Stat, stat_file
from stream_detect._follow.fingerprint import Match
from stream_detect._follow.known import ACTIVE, State
from stream_detect._follow.logs import Log
from stream_detect._follow.names import is_compressed, uncompressed
from stream_detect._follow.siblings import Siblings


class Survey:
    def __init__(self, catalog: Catalog, listing: Listing) -> None:
        self._catalog, self._listing = catalog, listing
        self._siblings = Siblings(catalog)
        self._seen: dict[str, Entry | None] = {}

    def run(
        self, logs: Iterable[Log], announced: list[LogFile], overtaken: Callable[[], list[LogFile]]
    ) -> None:
        """Fill the listing with the files of these logs, and those that were opened on sight.

        `overtaken` gives those that were opened and deleted since, whose archives we may have seen.
        """
        self._include(logs)
        for handle in announced:
            self._include(self._catalog.concerned(handle.path))
        done = 0
        # A file may bring in another log, whose files are then looked for too.
        while batch := list(self._listing.logs)[done:]:
            done += len(batch)
            # Before the folders are listed, so that the copy of a truncated file is in them.
            for log in batch:
                self._see_open_files(log)
                self._see(log.path, log)
            for log in batch:
                for path in self._candidates(log):
                    self._see(path, log)
                self._look_for_inodes(log)
            waiting = [handle for log in batch for handle in log.waiting]
            for handle in [*announced, *waiting, *overtaken()]:
                self._see_announced(handle)
            announced = []
        for entry in self._listing.entries.values():
            self._describe(entry)
        absent = [glob for glob in self._catalog.patterns.globs if not os.path.isdir(glob.root)]
        for log in self._listing.logs if absent else ():
            if any(glob.matches(log.path) for glob in absent):
                self._listing.unmounted.add(log)

    def has_moved_on(self) -> bool:
        """Whether a log that has a new rotation has rotated again, so that we may lack another."""
        siblings = Siblings(self._catalog)
        for log, entries in self._listing.logs.items():
            if not any(_is_unexpected(entry, log) for entry in entries):
                continue
            with suppress(OSError):
                for path in log.path, *siblings.rotations(log):
                    stat, entry = stat_file(path), self._seen.get(path)
                    is_same = (stat and stat.identity) == (entry and entry.stat.identity)
                    if not (is_same or (stat and path != log.path and self._is_another_log(stat))):
                        return True
        return False

    def _include(self, logs: Iterable[Log]) -> None:
        for log in logs:
            self._listing.logs.setdefault(log, {})

    def _see_open_files(self, log: Log) -> None:
        for file in log.files:
            if not (handle := file.handle):
                continue
            stat = handle.stat()
            is_unchanged = stat.version == file.stat.version and not file.is_suspect
            is_whole = is_unchanged or handle.is_archive or file.verify(handle)
            if is_whole and handle.is_deleted():
                self._listing.deleted.add(file)
                continue
            entry = self._entry(stat, file.stat.path or log.path)
            self._include(self._catalog.concerned(entry.name))
            entry.handle = handle
            if is_whole:
                entry.matches[file], entry.head = Match.OPEN, file.head
                entry.fingerprint, entry.is_archive = file.fingerprint, handle.is_archive
            elif file.state is State.LIVE:
                entry.first_log, entry.sighting = log, HEIR

    def _see_announced(self, handle: LogFile) -> None:
        # A listing and the watcher can open a new file at the same moment.
        if any(
            file.handle and file.handle.identity == handle.identity
            for file in self._listing.deleted
        ):
            return
        entry = self._entry(handle.stat(), handle.path)
        self._include(self._catalog.concerned(handle.path))
        entry.handle, entry.was_created = entry.handle or handle, handle.was_created
        # A name that is also a rotation's says nothing of where the file began.
        if not (entry.first_log or self._siblings.rotation_of(handle.path)):
            entry.first_log = self._catalog.logs.get(handle.path)
            entry.sighting = handle.serial if entry.first_log else None

    def _candidates(self, log: Log) -> list[str]:
        paths = [file.stat.path for file in log.files if file.stat.path]
        try:
            paths += self._siblings.rotations(log)
        except OSError:
            self._listing.incomplete.add(log)
        return paths

    def _look_for_inodes(self, log: Log) -> None:
        """A file that we are still reading may have been renamed to anything."""
        named = {entry.stat.inode for entry in self._listing.logs[log] if entry.paths}
        for file in log.files:
            is_sought = file.state in ACTIVE and not (file.is_gone or file in self._listing.deleted)
            if is_sought and file.stat.inode not in named:
                for path in self._siblings.with_inode(log, file.stat.inode):
                    self._see(path, log)

    def _see(self, path: str, log: Log) -> None:
        if path not in self._seen:
            try:
                stat = stat_file(path)
            except OSError as error:
                self._listing.incomplete.add(log)
                self._listing.failures.append((log, error))
                return
            if stat and log.path != path and self._is_another_log(stat):
                return
            self._seen[path] = stat and self._entry(stat, path)
            if entry := self._seen[path]:
                entry.paths.append(path)
                self._include(self._catalog.concerned(path))
        if entry := self._seen[path]:
            self._listing.logs[log][entry] = None

    def _is_another_log(self, stat: Stat) -> bool:
        """`worker.log` need not bring in all of `worker-1.log` to `worker-9999.log`."""
        other = self._catalog.logs.get(stat.path)
        return bool(other and (live := other.live) and live.stat[:3] == stat[:3])

    def _entry(self, stat: Stat, name: str) -> Entry:
        if not (entry := self._listing.entries.get(stat.identity)):
            entry = self._listing.entries[stat.identity] = Entry(stat._replace(path=""), name, [])
            self._include(self._catalog.with_file(stat.inode))
        return entry

    def _describe(self, entry: Entry) -> None:
        """Choose among its names, and say what that one means."""
        catalog = self._catalog

        def preference(path: str) -> tuple[bool, bool, bool, int]:
            log = catalog.logs.get(path)
            is_live = bool(log and log.live and log.live.stat.inode == entry.stat.inode)
            return is_live, log is not None, not os.path.islink(path), -len(path)

        if paths := entry.paths:
            entry.name = paths[0] if len(paths) == 1 else max(paths, key=preference)
            entry.stat = entry.stat._replace(path=entry.name)
        name = entry.name
        entry.log, entry.rotation_of = catalog.logs.get(name), self._siblings.rotation_of(name)
        entry.is_wanted = catalog.wants(name)
        entry.is_wanted_when_plain = entry.is_wanted or catalog.wants(uncompressed(name))
        entry.is_archive |= is_compressed(name)
        entry.has_plain_twin = is_compressed(name) and bool(self._seen.get(uncompressed(name)))
        for log in entry.logs():
            if log in self._listing.logs:
                self._listing.logs[log][entry] = None


def _is_unexpected(entry: Entry, log: Log) -> bool:
    return log in entry.rotation_of and not (entry.matches or entry.first_log)
