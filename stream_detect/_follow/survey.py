"""Finding some logs' files on disk: the first half of taking a listing.

The disk does not hold still meanwhile, so a listing may lack a file that was being renamed. What it
does say of a file is true of that file.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from stream_detect._follow.catalog import Catalog
from stream_detect._follow.entries import HEIR, Content, Entry, Listing
from stream_detect._follow.files import Identity, LogFile, Stat, stat_file
from stream_detect._follow.fingerprint import Fingerprint, Match
from stream_detect._follow.known import ACTIVE, KnownFile, State
from stream_detect._follow.logs import Log
from stream_detect._follow.names import Stamp, is_compressed, uncompressed
from stream_detect._follow.siblings import Siblings


@dataclass(eq=False, slots=True)
class Finding:
    """An `Entry` while it is being gathered."""

    stat: Stat
    name: str
    paths: list[str]
    handle: LogFile | None = None
    log: Log | None = None
    rotation_of: dict[Log, Stamp] = field(default_factory=dict)
    #: Whether it is named as an archive, and the name without that suffix is taken too.
    has_plain_twin: bool = False
    first_log: Log | None = None
    sighting: int | None = None
    was_created: bool = False
    content: Content = Content.KNOWN
    is_archive: bool = False
    head: bytes = b""
    fingerprint: Fingerprint = Fingerprint()  # noqa: RUF009 (it is immutable)
    matches: dict[KnownFile, Match] = field(default_factory=dict)
    originals: list[Identity] = field(default_factory=list)
    copied_for: float = 0.0

    def logs(self) -> list[Log]:
        return [log for log in (self.log, self.first_log, *self.rotation_of) if log]

    def freeze(self, catalog: Catalog) -> Entry:
        is_wanted = catalog.wants(self.name)
        return Entry(
            self.stat,
            self.name,
            tuple(self.paths),
            self.log,
            self.rotation_of,
            is_wanted,
            is_wanted or catalog.wants(uncompressed(self.name)),
            self.first_log,
            self.sighting,
            self.was_created,
            self.content,
            self.is_archive,
            self.head,
            self.fingerprint,
            self.matches,
            tuple(self.originals),
            self.copied_for,
        )


@dataclass
class Findings:
    """A `Listing` while it is being taken."""

    now: float
    entries: dict[Identity, Finding] = field(default_factory=dict)
    logs: dict[Log, dict[Finding, None]] = field(default_factory=dict)
    deleted: set[KnownFile] = field(default_factory=set)
    incomplete: set[Log] = field(default_factory=set)
    #: Whether files were seen to move meanwhile, so that it may lack some.
    is_unsteady: bool = False
    failures: list[tuple[Log, OSError]] = field(default_factory=list)
    #: The files that were opened for it.
    opened: list[LogFile] = field(default_factory=list)

    def freeze(self, catalog: Catalog, too_old: int) -> Listing:
        entries = {identity: each.freeze(catalog) for identity, each in self.entries.items()}
        logs = {
            log: tuple(
                entries[each.stat.identity] for each in found if each.stat.identity in entries
            )
            for log, found in self.logs.items()
        }
        held = (file.handle.identity for log in logs for file in log.files if file.handle)
        absent = [glob for glob in catalog.patterns.globs if not os.path.isdir(glob.root)]
        unmounted = (log for glob in absent for log in logs if glob.matches(log.path))
        sets = frozenset(held), frozenset(self.deleted), frozenset(self.incomplete)
        return Listing(self.now, too_old, entries, logs, *sets, frozenset(unmounted))


class Survey:
    def __init__(self, catalog: Catalog, found: Findings) -> None:
        self._catalog, self._found = catalog, found
        self._siblings = Siblings(catalog)
        self._seen: dict[str, Finding | None] = {}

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
        while batch := list(self._found.logs)[done:]:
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
        for entry in self._found.entries.values():
            self._describe(entry)

    def has_moved_on(self) -> bool:
        """Whether a log that has a new rotation has rotated again, so that we may lack another."""
        siblings = Siblings(self._catalog)
        for log, entries in self._found.logs.items():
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
            self._found.logs.setdefault(log, {})

    def _see_open_files(self, log: Log) -> None:
        for file in log.files:
            if not (handle := file.handle):
                continue
            stat = handle.stat()
            is_unchanged = stat.version == file.stat.version and not file.is_suspect
            is_whole = is_unchanged or handle.is_archive or file.verify(handle)
            if is_whole and handle.is_deleted():
                self._found.deleted.add(file)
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
            file.handle and file.handle.identity == handle.identity for file in self._found.deleted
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
            self._found.incomplete.add(log)
        return paths

    def _look_for_inodes(self, log: Log) -> None:
        """A file that we are still reading may have been renamed to anything."""
        named = {entry.stat.inode for entry in self._found.logs[log] if entry.paths}
        for file in log.files:
            is_sought = file.state in ACTIVE and not (file.is_gone or file in self._found.deleted)
            if is_sought and file.stat.inode not in named:
                for path in self._siblings.with_inode(log, file.stat.inode):
                    self._see(path, log)

    def _see(self, path: str, log: Log) -> None:
        if path not in self._seen:
            try:
                stat = stat_file(path)
            except OSError as error:
                self._found.incomplete.add(log)
                self._found.failures.append((log, error))
                return
            if stat and log.path != path and self._is_another_log(stat):
                return
            self._seen[path] = stat and self._entry(stat, path)
            if entry := self._seen[path]:
                entry.paths.append(path)
                self._include(self._catalog.concerned(path))
        if entry := self._seen[path]:
            self._found.logs[log][entry] = None

    def _is_another_log(self, stat: Stat) -> bool:
        """`worker.log` need not bring in all of `worker-1.log` to `worker-9999.log`."""
        other = self._catalog.logs.get(stat.path)
        return bool(other and (live := other.live) and live.stat[:3] == stat[:3])

    def _entry(self, stat: Stat, name: str) -> Finding:
        if not (entry := self._found.entries.get(stat.identity)):
            entry = self._found.entries[stat.identity] = Finding(stat._replace(path=""), name, [])
            self._include(self._catalog.with_file(stat.inode))
        return entry

    def _describe(self, entry: Finding) -> None:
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
        entry.is_archive |= is_compressed(name)
        entry.has_plain_twin = is_compressed(name) and bool(self._seen.get(uncompressed(name)))
        for log in entry.logs():
            if log in self._found.logs:
                self._found.logs[log][entry] = None


def _is_unexpected(entry: Finding, log: Log) -> bool:
    return log in entry.rotation_of and not (entry.matches or entry.first_log)
