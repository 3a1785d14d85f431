"""Taking a listing: a `Survey` finds some logs' files, and a `Comparison` reads them.

The disk does not hold still meanwhile, so a listing may lack a file that was being renamed, or hold
one from before a change and another from after. Reading is costly, so only the pairs that names and
inodes leave possible are compared. What a match means is for `reconcile` to say.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from stream_detect._follow.catalog import Catalog, Siblings
from stream_detect._follow.evidence import HEIR, Content, Entry, Listing
from stream_detect._follow.files import (
    Descriptors,
    Displaced,
    Fingerprint,
    Identity,
    Incomplete,
    LogFile,
    Match,
    Stat,
    is_prefix,
    open_file,
    stat_file,
)
from stream_detect._follow.logs import ACTIVE, KnownFile, Log, State
from stream_detect._follow.paths import Stamp, family, is_compressed, uncompressed
from stream_detect._follow.waits import Waits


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
    being_made: set[Identity] = field(default_factory=set)
    #: Whether files were seen to move meanwhile, so that it may lack some.
    is_unsteady: bool = False
    failures: list[tuple[Log, OSError]] = field(default_factory=list)
    #: The files that were opened for it.
    opened: list[LogFile] = field(default_factory=list)

    def freeze(self, catalog: Catalog, too_old: int, unwatched: int) -> Listing:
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
        return Listing(
            self.now,
            too_old,
            unwatched,
            entries,
            logs,
            *sets,
            frozenset(unmounted),
            frozenset(self.being_made),
        )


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
        # A copy has another inode, and the file's own may have been given out again.
        versions = {entry.stat.version for entry in self._found.logs[log] if entry.paths}
        sought = (f for f in log.files if f.state is State.LIVE or f.has_unread)
        if any(file.stat.version not in versions for file in sought):
            for path in self._siblings.strays(log):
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


class Comparison:
    def __init__(self, found: Findings, descriptors: Descriptors, waits: Waits) -> None:
        self._found, self._descriptors, self._waits = found, descriptors, waits
        #: For each log, the entries that may be another file under a new inode.
        self._unexplained: dict[Log, list[Finding]] = {}

    def run(self) -> None:
        """Raises Displaced if a log was truncated meanwhile, which would make its copy seem new."""
        entries = self._found.entries
        self._match_unchanged()
        for entry in [entry for entry in entries.values() if not entry.matches]:
            self._inspect(entry)
        self._match_content()
        for entry in list(filter(_is_new, entries.values())):
            self._find_originals(entry)
        self._confirm_live_files()

    def _known(self) -> Iterator[tuple[Log, KnownFile]]:
        for log in self._found.logs:
            yield from ((log, file) for file in log.files if file.state is not State.GAP)

    def _match_unchanged(self) -> None:
        by_version = defaultdict(list)
        for entry in self._found.entries.values():
            # A new file can have an old one's inode, size and time, if the clock is coarse.
            if not entry.matches and (entry.is_archive or not entry.first_log):
                by_version[entry.stat.version].append(entry)
        for _, file in self._known():
            for entry in () if file.is_suspect else by_version.get(file.stat.version, ()):
                entry.matches[file] = Match.UNCHANGED
                entry.fingerprint, entry.head = file.fingerprint, file.head

    def _inspect(self, entry: Finding) -> None:
        if self._is_being_made(entry):
            self._found.entries.pop(entry.stat.identity, None)
            self._found.being_made.add(entry.stat.identity)
            return
        with self._reading(entry), self._open(entry) as file:
            entry.stat, entry.head = file.stat(entry.stat.path), file.head()
            entry.is_archive = file.is_archive
            entry.fingerprint = Fingerprint.of(file, entry.head, entry.stat.size)
            is_text = Content.TEXT if entry.head else Content.EMPTY
            entry.content = Content.OPAQUE if file.is_opaque else is_text

    def _is_being_made(self, entry: Finding) -> bool:
        """An archive beside its uncompressed original, which we need not read."""
        plain = uncompressed(entry.name)
        return entry.has_plain_twin and not any(
            log.watermark or (log.path == plain and log.files) for log in entry.rotation_of
        )

    def _match_content(self) -> None:
        entries = self._found.entries.values()
        matched = {file for entry in entries for file in entry.matches}
        by_inode, archives = defaultdict(list), defaultdict(list)
        for entry in entries:
            by_inode[entry.stat.inode].append(entry)
            if entry.is_archive and entry.content is not Content.KNOWN:
                archives[family(entry.name)].append(entry)
        for log, its_entries in self._found.logs.items():
            self._unexplained[log] = [entry for entry in its_entries if _may_be_a_copy(entry, log)]
        for log in self._found.logs:
            rotated = [entry for entry in self._unexplained[log] if entry.stat.path != log.path]
            # `app.1.log` may be a log of its own, and still become `app.2.log.gz`.
            related = archives[family(log.path)] if archives else []
            for file in log.files:
                if not (file in matched or file.is_gone or file.state is State.GAP):
                    copies = self._unexplained[log] if file.state is State.LIVE else rotated
                    self._search(file, [*by_inode.get(file.stat.inode, ()), *copies], related)

    def _search(
        self, file: KnownFile, candidates: list[Finding], last_resort: list[Finding]
    ) -> None:
        matches = {entry: self._compare(file, entry) for entry in dict.fromkeys(candidates)}
        if last_resort and max(matches.values(), default=0) < Match.LONGER:
            for entry in last_resort:
                if entry not in matches:
                    self._compare(file, entry)

    def _compare(self, file: KnownFile, entry: Finding) -> Match:
        match, fingerprint = Match.DIFFERENT, file.fingerprint
        has_inode = entry.stat.inode == file.stat.inode
        if entry.content is Content.KNOWN and all(map(_is_copy, entry.matches)):
            self._inspect(entry)
        if entry.content is Content.TEXT and not file.is_empty:
            # In a burst every pair is asked about, and a digest would take most of the time.
            if entry.head.startswith(file.head) and fingerprint.starts(entry.head):
                with self._reading(entry), self._open(entry) as candidate:
                    match = fingerprint.compare(candidate)
            elif file.head.startswith(entry.head):
                match = Match.SHORTER
            if match is Match.SHORTER and file in self._found.deleted and file.handle:
                match = Match.DIFFERENT
                with self._reading(entry), self._open(entry) as copy:
                    match = Match.PREFIX if is_prefix(copy, file.handle) else match
        elif entry.content is Content.OPAQUE:
            match = Match.SAME if entry.fingerprint == fingerprint else match
        elif entry.content is Content.EMPTY:
            match = Match.SAME if entry.stat.version == file.stat.version else match
        is_same_kind = entry.is_archive == is_compressed(file.stat.path)
        is_unreadable = is_same_kind and entry.content in (Content.PENDING, Content.UNREADABLE)
        if has_inode and (is_unreadable or (file.is_empty and file.state is State.IGNORED)):
            match = Match.INODE
        if match:
            entry.matches[file] = match
        return match

    def _find_originals(self, entry: Finding) -> None:
        for log in filter(None, {*entry.rotation_of, entry.first_log}):
            others = self._found.logs[log]
            for other in self._unexplained[log] if entry.first_log else others:
                if other is entry or (entry.paths and not _may_be_original(other, entry, log)):
                    continue
                if _may_start_with(other, entry.head) and self._is_prefix(entry, other):
                    if not other.fingerprint.head_size:
                        # It has been filled and copied since we found it empty.
                        raise Displaced
                    if not entry.originals:
                        now = self._found.now
                        entry.copied_for = self._waits.copied_for(entry.stat, other.stat, now)
                    entry.originals.append(other.stat.identity)

    def _is_prefix(self, part: Finding, whole: Finding) -> bool:
        with (
            suppress(Incomplete, OSError),
            self._open(whole) as original,
            self._reading(part),
            self._open(part) as copy,
        ):
            return is_prefix(copy, original)
        return False

    def _confirm_live_files(self) -> None:
        for entry in self._found.entries.values():
            log = entry.log
            is_live = log and entry.paths and not (entry.is_archive or entry.rotation_of)
            if log and is_live and any(map(_is_new, self._found.logs[log].keys() - {entry})):
                with suppress(OSError), self._open(entry) as file:
                    if not entry.fingerprint.matches(file):
                        for known in entry.matches:
                            known.is_suspect = True
                        raise Displaced

    @contextmanager
    def _open(self, entry: Finding) -> Iterator[LogFile]:
        """Keeps it open if there is room, as it may be deleted before it is read."""
        if not (file := entry.handle):
            file = open_file(entry.stat.path)
            if file.identity != entry.stat.identity:
                file.close()
                raise FileNotFoundError(entry.stat.path)
            if not self._descriptors.is_overdrawn:
                self._found.opened.append(file)
                entry.handle = self._descriptors.keep(file)
        try:
            with self._waits.reading(file, self._found.now):
                yield file
        finally:
            if not entry.handle:
                file.close()

    @contextmanager
    def _reading(self, entry: Finding) -> Iterator[None]:
        """Turns a failure to read the entry into its content."""
        try:
            yield
        except FileNotFoundError:
            self._found.entries.pop(entry.stat.identity, None)
            self._found.is_unsteady = True
        except Incomplete:
            is_overdue = self._waits.is_overdue(entry.stat.identity)
            entry.content = Content.UNREADABLE if is_overdue else Content.PENDING
        except OSError as error:
            is_patient = self._waits.is_patient(entry.name, self._found.now)
            entry.content = Content.PENDING if is_patient else Content.UNREADABLE
            for log in entry.logs()[:1]:
                self._found.failures.append((log, OSError(error.errno, error.strerror, entry.name)))


def _is_copy(file: KnownFile) -> bool:
    return file.state is State.COPY


def _may_be_a_copy(entry: Finding, log: Log) -> bool:
    """A file that began under a log's name and has been rotated is one of its own."""
    is_own = entry.was_created and entry.stat.path != log.path
    # An inode that was given out again brings in another log's file.
    is_foreign = entry.logs() and log not in entry.logs()
    return not (is_own or is_foreign) and all(map(_is_copy, entry.matches))


def _is_new(entry: Finding) -> bool:
    return entry.content is Content.TEXT


def _may_start_with(entry: Finding, head: bytes) -> bool:
    """It spares us opening most files."""
    if entry.head:
        # It may have grown since.
        return entry.head.startswith(head) or head.startswith(entry.head)
    if entry.fingerprint.head_size:
        return len(head) < entry.fingerprint.head_size or entry.fingerprint.starts(head)
    return entry.log is not None


def _may_be_original(other: Finding, entry: Finding, log: Log) -> bool:
    # At the first start there may be thousands, and none that is not asked for will be read.
    is_newcomer = _is_new(other) and not log.watermark
    if other.is_archive:
        return (is_newcomer and not entry.is_archive) or (_is_new(other) and bool(other.matches))
    return is_newcomer or bool(other.matches) or other.log is log or not other.paths
