"""Taking a listing: a `Survey` finds some logs' files, and a `Comparison` reads them.

The disk does not hold still meanwhile, so a listing may lack a file that was being renamed, or hold
one from before a change and another from after. Reading is costly, so only the pairs that names and
inodes leave possible are compared. What a match means is for `reconcile` to say.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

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
    look_up,
    open_file,
    stat_file,
)
from stream_detect._follow.logs import ACTIVE, NEVER_READ, KnownFile, Log, State
from stream_detect._follow.paths import Certainty, Stamp, family, is_compressed, uncompressed
from stream_detect._follow.waits import Waits


@dataclass(slots=True)
class _Inode:
    """The ways by which a survey has come to one file."""

    stat: Stat
    #: The last name that it had, in case no path leads to it now.
    name: str
    paths: list[str] = field(default_factory=list)
    #: We hold it open for this file, whose content it still has.
    known: KnownFile | None = None
    #: The log whose name it had when we opened it, and its `sighting`.
    origin: tuple[Log, int] | None = None
    was_created: bool = False


class Survey:
    def __init__(self, catalog: Catalog, now: float, sources: Mapping[Identity, Log]) -> None:
        """`sources` are the logs from which some files may be copied, whatever their names."""
        self._catalog, self._now, self._siblings = catalog, now, Siblings(catalog)
        self._sources = sources
        #: The logs that are looked at, each with the inodes that may belong to it.
        self.logs: dict[Log, dict[Identity, None]] = {}
        #: The descriptor of each inode that is open.
        self.handles: dict[Identity, LogFile] = {}
        self.failures: list[tuple[Log, OSError]] = []
        self._inodes: dict[Identity, _Inode] = {}
        self._seen: dict[str, Identity | None] = {}
        self._deleted: set[KnownFile] = set()
        self._incomplete: set[Log] = set()

    def run(
        self, logs: Iterable[Log], announced: list[LogFile], overtaken: Callable[[], list[LogFile]]
    ) -> None:
        """Find the files of these logs, and those that were opened on sight.

        `overtaken` gives those that were opened and deleted since, whose archives we may have seen.
        """
        self._include([*logs, *self._sources.values()])
        for handle in announced:
            self._include(self._catalog.concerned(handle.path))
        done = 0
        # A file may bring in another log, whose files are then looked for too.
        while batch := list(self.logs)[done:]:
            done += len(batch)
            # Before the folders are listed, so that the copy of a truncated file is in them.
            for log in batch:
                self._see_open_files(log)
                self._see(log.path, log)
            self._siblings.sort_anew()
            for log in batch:
                for path in self._candidates(log):
                    self._see(path, log)
                self._look_for_renamed(log)
            for handle in [*announced, *overtaken()]:
                self._see_announced(handle)
            announced = []

    def freeze(self, too_old: int, watched_since: int) -> Listing:
        """No entry has been read yet."""
        by_version = defaultdict(list)
        for file in (file for log in self.logs for file in log.files if not file.is_suspect):
            by_version[file.stat.version].append(file)
        entries = {
            key: self._entry(inode, by_version[inode.stat.version])
            for key, inode in self._inodes.items()
        }
        for key, entry in entries.items():
            for log in entry.logs():
                self.logs.setdefault(log, {})[key] = None
        absent = [glob for glob in self._catalog.selection.globs if not os.path.isdir(glob.root)]
        return Listing(
            self._now,
            entries,
            MappingProxyType({log: tuple(keys) for log, keys in self.logs.items()}),
            frozenset(self._incomplete),
            frozenset(log for log in self.logs for glob in absent if glob.matches(log.path)),
            frozenset(self._deleted),
            too_old,
            watched_since,
        )

    def has_moved_on(self, listing: Listing) -> bool:
        """Whether a log that has a new rotation has rotated again, and its names are outdated."""
        siblings = Siblings(self._catalog)
        for log in self.logs:
            if not any(_is_unexpected(entry, log) for entry in listing.entries_of(log)):
                continue
            with suppress(OSError):
                for path in log.path, *siblings.rotations(log):
                    stat = stat_file(path)
                    is_same = (stat and stat.identity) == self._seen.get(path)
                    if not (is_same or (stat and path != log.path and self._is_another_log(stat))):
                        return True
        return False

    def _include(self, logs: Iterable[Log]) -> None:
        for log in logs:
            self.logs.setdefault(log, {})

    def _see_open_files(self, log: Log) -> None:
        for file in log.files:
            if not (handle := file.handle):
                continue
            stat, self.handles[handle.identity] = handle.stat(), handle
            is_unchanged = stat.version == file.stat.version and not file.is_suspect
            is_whole = is_unchanged or handle.is_archive or file.verify(handle)
            if is_whole and handle.is_deleted():
                self._deleted.add(file)
                continue
            inode = self._inode(stat, file.stat.path or log.path)
            self._include(self._catalog.concerned(inode.name))
            if is_whole:
                inode.known = file
            elif file.state is State.LIVE:
                inode.origin = log, HEIR

    def _see_announced(self, handle: LogFile) -> None:
        # A listing and the watcher can open a new file at the same moment.
        if any(file.handle and file.handle.identity == handle.identity for file in self._deleted):
            return
        inode = self._inode(handle.stat(), handle.path)
        self._include(self._catalog.concerned(handle.path))
        self.handles.setdefault(handle.identity, handle)
        # A name that is also a rotation's says nothing of where the file began.
        log = self._catalog.logs.get(handle.path)
        if log and not self._siblings.rotation_of(handle.path):
            inode.was_created |= handle.was_created
            # A live file that was empty and closed is known only by its inode.
            has_inode = log.live and log.live.is_empty and log.live.stat.identity == handle.identity
            sighting = HEIR if has_inode and not inode.was_created else handle.serial
            inode.origin = inode.origin or (log, sighting)

    def _candidates(self, log: Log) -> list[str]:
        paths = [file.stat.path for file in log.files if file.stat.path]
        try:
            paths += self._siblings.rotations(log)
        except OSError:
            self._incomplete.add(log)
        return paths

    def _look_for_renamed(self, log: Log) -> None:
        """A file that we are still reading may have been renamed to anything."""
        inodes = map(self._inodes.__getitem__, self.logs[log])
        named = {inode.stat.inode: inode.stat.version for inode in inodes if inode.paths}
        active = [file for file in log.files if file.state in ACTIVE and not file.is_gone]
        for file in active:
            if not (file.stat.inode in named or file in self._deleted):
                for path in self._siblings.with_inode(log, file.stat.inode):
                    self._see(path, log)
        # A copy has another inode, and the file's own may have been given out again.
        sought = (file for file in active if file.state is State.LIVE or file.has_unread)
        if any(named.get(file.stat.inode) != file.stat.version for file in sought):
            with suppress(OSError):
                for path in self._siblings.strays(log):
                    self._see(path, log)

    def _see(self, path: str, log: Log) -> None:
        if path not in self._seen:
            try:
                stat = stat_file(path)
            except OSError as error:
                self._incomplete.add(log)
                self.failures.append((log, error))
                return
            if stat and log.path != path and self._is_another_log(stat):
                return
            self._seen[path] = stat.identity if stat else None
            if stat:
                self._inode(stat, path).paths.append(path)
                self._include(self._catalog.concerned(path))
        if identity := self._seen[path]:
            self.logs[log][identity] = None

    def _is_another_log(self, stat: Stat) -> bool:
        """`worker.log` need not bring in all of `worker-1.log` to `worker-9999.log`."""
        other = self._catalog.logs.get(stat.path)
        return bool(other and (live := other.live) and live.stat[:3] == stat[:3])

    def _inode(self, stat: Stat, name: str) -> _Inode:
        if not (inode := self._inodes.get(stat.identity)):
            inode = self._inodes[stat.identity] = _Inode(stat, name)
            self._include(self._catalog.with_file(stat.inode))
        return inode

    def _best_name(self, inode: _Inode) -> str:
        def preference(path: str) -> tuple[bool, bool, bool, int]:
            log = self._catalog.logs.get(path)
            is_live = bool(log and log.live and log.live.stat.inode == inode.stat.inode)
            return is_live, log is not None, not os.path.islink(path), -len(path)

        paths = inode.paths or [inode.name]
        return paths[0] if len(paths) == 1 else max(paths, key=preference)

    def _entry(self, inode: _Inode, unchanged: list[KnownFile]) -> Entry:
        catalog, name = self._catalog, self._best_name(inode)
        rotation_of = self._siblings.rotation_of(name)
        first_log, sighting = inode.origin or (None, None)
        counted_for = first_log if inode.was_created else None
        handle, is_wanted = self.handles.get(key := inode.stat.identity), catalog.wants(name)
        is_archive = is_compressed(name) or bool(handle and handle.is_archive)
        if handle and not inode.known and handle.has_become_archive():
            is_archive = True
            del self.handles[key]
        if source := self._sources.get(key):
            rotation_of = {**rotation_of, source: Stamp("", Certainty.UNRELATED)}
        if source or is_archive:
            # It was made under a log's name, but perhaps by a rotator.
            first_log, sighting, inode.was_created = None, None, False
        # A new file can have an old one's inode, size and time, if the clock is coarse.
        matches = dict.fromkeys(unchanged if is_archive or not first_log else (), Match.UNCHANGED)
        matches = {inode.known: Match.OPEN} if inode.known else matches
        known = next(reversed(matches), None)
        return Entry(
            stat=inode.stat._replace(path=name if inode.paths else ""),
            name=name,
            paths=tuple(inode.paths),
            log=catalog.logs.get(name),
            rotation_of=MappingProxyType(rotation_of),
            is_wanted=is_wanted,
            is_wanted_when_plain=is_wanted or catalog.wants(uncompressed(name)),
            first_log=first_log,
            sighting=sighting,
            was_created=inode.was_created,
            counted_for=counted_for,
            is_archive=is_archive,
            matches=MappingProxyType(matches),
            head=known.head if known else b"",
            fingerprint=known.fingerprint if known else Fingerprint(),
        )


def _is_unexpected(entry: Entry, log: Log) -> bool:
    return log in entry.rotation_of and not (entry.matches or entry.first_log)


class Comparison:
    """Entries are frozen, so it holds on to identities, and replaces an entry as it learns more."""

    def __init__(
        self, listing: Listing, survey: Survey, descriptors: Descriptors, waits: Waits
    ) -> None:
        self._survey, self._descriptors, self._waits = survey, descriptors, waits
        #: The files that have moved since the survey, and so are no entries in the end.
        self.vanished: set[Identity] = set()
        self._entries = dict(listing.entries)
        self._listing = listing._replace(entries=self._entries)
        self._paths = {path for entry in self._entries.values() for path in entry.paths}
        #: For each log, the entries that may be another file under a new inode.
        self._unexplained: dict[Log, list[Identity]] = {}

    def run(self) -> Listing:
        """Raises Displaced if a log was truncated meanwhile, which would make its copy seem new."""
        for key, entry in list(self._entries.items()):
            if entry.matches:
                continue
            if self._is_being_made(entry):
                del self._entries[key]
            else:
                self._inspect(key)
        self._match_content()
        for entry in list(filter(_is_new, self._entries.values())):
            self._find_originals(entry)
        self._confirm_live_files()
        entries = {key: each for key, each in self._entries.items() if key not in self.vanished}
        return self._listing._replace(entries=MappingProxyType(entries))

    def sources(self, catalog: Catalog) -> dict[Identity, Log]:
        """The logs from which new files may have been copied, although no name says so."""
        entries, sources = list(self._entries.values()), dict[Identity, Log]()
        if not (strangers := list(filter(_is_stranger, entries))):
            return sources
        deleted = {each.head: each.first_log for each in entries if not each.paths}
        suspects = self._logs_with_new_content()
        for entry in strangers:
            alike = catalog.with_head(entry.head, suspects)
            logs = [log for log in alike if self._may_be_from(log, entry)]
            # It may have been compressed before any listing had found it.
            for log in [*logs, deleted.get(entry.head)] if entry.is_archive else logs:
                if log and log not in entry.logs():
                    sources[entry.stat.identity] = log
        return sources

    def _logs_with_new_content(self) -> set[Log]:
        """Those whose live file has been truncated or replaced, and is not found elsewhere."""
        matches = (pair for entry in self._entries.values() for pair in entry.matches.items())
        found = {file for file, match in matches if match >= Match.LONGER}
        logs = filter(None, (entry.log for entry in self._entries.values()))
        return {log for log in logs if log.live and log.live not in found}

    def _may_be_from(self, log: Log, entry: Entry) -> bool:
        files = [file for file in log.files if not (file.is_empty or file.state in NEVER_READ)]
        if not entry.is_archive:
            # One job's log may be just like the last one's, so only copytruncate's copy counts.
            occupant = look_up(log.path)
            files = [file for file in files if occupant and occupant.inode == file.stat.inode]
        return any(self._compare_text(file, entry) for file in files)

    def _learn(self, key: Identity, **facts: Any) -> None:
        self._entries[key] = replace(self._entries[key], **facts)

    def _is_being_made(self, entry: Entry) -> bool:
        """An archive beside its uncompressed original, which we need not read."""
        plain = uncompressed(entry.name)
        return (plain != entry.name and plain in self._paths) and not any(
            log.watermark or (log.path == plain and log.files) for log in entry.rotation_of
        )

    def _inspect(self, key: Identity) -> None:
        with self._reading(key), self._open(key) as file:
            stat, head = file.stat(self._entries[key].stat.path), file.head()
            if file.has_become_archive():
                raise Displaced
            content = Content.TEXT if head else Content.EMPTY
            self._learn(
                key,
                stat=stat,
                head=head,
                is_archive=file.is_archive,
                fingerprint=Fingerprint.of(file, head, stat.size),
                content=Content.OPAQUE if file.is_opaque else content,
            )

    def _match_content(self) -> None:
        entries, logs = self._entries, self._listing.candidates
        matched = {file for entry in entries.values() for file in entry.matches}
        by_inode, archives = defaultdict(list), defaultdict(list)
        for key, entry in entries.items():
            by_inode[entry.stat.inode].append(key)
            if entry.is_archive and entry.content is not Content.KNOWN:
                archives[family(entry.name)].append(key)
        for log in logs:
            copies = (each for each in self._listing.entries_of(log) if _may_be_a_copy(each, log))
            self._unexplained[log] = [each.stat.identity for each in copies]
        for log in logs:
            rotated = [key for key in self._unexplained[log] if entries[key].stat.path != log.path]
            # `app.1.log` may be a log of its own, and still become `app.2.log.gz`.
            related = archives[family(log.path)] if archives else []
            for file in log.files:
                if not (file in matched or file.is_gone or file.state is State.GAP):
                    others = self._unexplained[log] if file.state is State.LIVE else rotated
                    self._search(file, [*by_inode.get(file.stat.inode, ()), *others], related)

    def _search(
        self, file: KnownFile, candidates: list[Identity], last_resort: list[Identity]
    ) -> None:
        matches = {key: self._compare(file, key) for key in dict.fromkeys(candidates)}
        if last_resort and max(matches.values(), default=0) < Match.LONGER:
            matches |= {key: self._compare(file, key) for key in last_resort if key not in matches}
        for key, match in matches.items():
            if match:
                self._learn(
                    key, matches=MappingProxyType({**self._entries[key].matches, file: match})
                )

    def _compare(self, file: KnownFile, key: Identity) -> Match:
        match, entry = Match.DIFFERENT, self._entries[key]
        if entry.content is Content.KNOWN and all(map(_is_copy, entry.matches)):
            self._inspect(key)
            entry = self._entries[key]
        if entry.content is Content.TEXT and not file.is_empty:
            match = self._compare_text(file, entry)
        elif entry.content is Content.OPAQUE:
            match = Match.SAME if entry.fingerprint == file.fingerprint else match
        elif entry.content is Content.EMPTY:
            match = Match.SAME if entry.stat.version == file.stat.version else match
        if entry.stat.inode != file.stat.inode:
            return match
        is_same_kind = entry.is_archive == is_compressed(file.stat.path)
        is_unreadable = self._entries[key].content in (Content.PENDING, Content.UNREADABLE)
        is_blank = file.is_empty and file.state is State.IGNORED
        return Match.INODE if (is_same_kind and is_unreadable) or is_blank else match

    def _compare_text(self, file: KnownFile, entry: Entry) -> Match:
        match, key = Match.DIFFERENT, entry.stat.identity
        # In a burst every pair is asked about, and a digest would take most of the time.
        if entry.head.startswith(file.head) and file.fingerprint.starts(entry.head):
            with self._reading(key), self._open(key) as candidate:
                match = file.fingerprint.compare(candidate)
        elif file.head.startswith(entry.head):
            match = Match.SHORTER
        if match is Match.SHORTER and file in self._listing.deleted and file.handle:
            with self._reading(key), self._open(key) as copy:
                if is_prefix(copy, file.handle):
                    return Match.PREFIX
            return Match.DIFFERENT
        return match

    def _find_originals(self, entry: Entry) -> None:
        key, originals = entry.stat.identity, []
        for log in filter(None, {*entry.rotation_of, entry.first_log}):
            others = self._unexplained[log] if entry.first_log else self._listing.candidates[log]
            for other in filter(None, map(self._entries.get, others)):
                if other.stat.identity == key or (
                    entry.paths and not _may_be_original(other, entry, log)
                ):
                    continue
                if _may_start_with(other, entry.head) and self._is_prefix(key, other.stat.identity):
                    if not other.fingerprint.head_size:
                        # It has been filled and copied since we found it empty.
                        raise Displaced
                    originals.append(other.stat)
        if originals:
            copied_for = self._waits.copied_for(entry.stat, originals[0], self._listing.now)
            self._learn(key, originals=tuple(s.identity for s in originals), copied_for=copied_for)

    def _is_prefix(self, part: Identity, whole: Identity) -> bool:
        try:
            with self._open(whole) as original, self._reading(part), self._open(part) as copy:
                return is_prefix(copy, original)
        except FileNotFoundError:
            # Without its original, a copy would pass for a new file.
            self.vanished.add(whole)
        except (Incomplete, OSError):
            pass
        return False

    def _confirm_live_files(self) -> None:
        for key, entry in self._entries.items():
            if not (entry.log and entry.paths) or entry.is_archive or entry.rotation_of:
                continue
            if any(
                _is_new(each) for each in self._listing.entries_of(entry.log) if each is not entry
            ):
                with suppress(OSError), self._open(key) as file:
                    if not entry.fingerprint.matches(file):
                        for known in entry.matches:
                            known.is_suspect = True
                        raise Displaced

    @contextmanager
    def _open(self, key: Identity) -> Iterator[LogFile]:
        """Keeps it open if there is room, as it may be deleted before it is read."""
        handles = self._survey.handles
        if not (file := handles.get(key)):
            file = open_file(path := self._entries[key].stat.path)
            if file.identity != key:
                file.close()
                raise FileNotFoundError(path)
            if not self._descriptors.is_overdrawn:
                handles[key] = self._descriptors.keep(file)
        try:
            with self._waits.reading(file, self._listing.now):
                yield file
        finally:
            if key not in handles:
                file.close()

    @contextmanager
    def _reading(self, key: Identity) -> Iterator[None]:
        """Turns a failure to read the entry into its content."""
        try:
            yield
        except FileNotFoundError:
            self.vanished.add(key)
        except Incomplete:
            is_overdue = self._waits.is_overdue(key)
            self._learn(key, content=Content.UNREADABLE if is_overdue else Content.PENDING)
        except OSError as error:
            name, logs = self._entries[key].name, self._entries[key].logs()
            is_patient = self._waits.is_patient(name, self._listing.now)
            self._learn(key, content=Content.PENDING if is_patient else Content.UNREADABLE)
            for log in logs[:1]:
                self._survey.failures.append((log, OSError(error.errno, error.strerror, name)))


def _is_copy(file: KnownFile) -> bool:
    return file.state is State.COPY


def _may_be_a_copy(entry: Entry, log: Log) -> bool:
    """A file that began under a log's name and has been rotated is one of its own."""
    is_own = entry.was_created and entry.stat.path != log.path
    # An inode that was given out again brings in another log's file.
    is_foreign = entry.logs() and log not in entry.logs()
    return not (is_own or is_foreign) and all(map(_is_copy, entry.matches))


def _is_new(entry: Entry) -> bool:
    return entry.content is Content.TEXT


def _is_stranger(entry: Entry) -> bool:
    """It would be the first file that has lines in some log."""
    has_predecessor = any(not file.is_empty for log in entry.logs() for file in log.files)
    return _is_new(entry) and bool(entry.logs()) and not (entry.matches or has_predecessor)


def _may_start_with(entry: Entry, head: bytes) -> bool:
    """It spares us opening most files."""
    if entry.head:
        # It may have grown since.
        return entry.head.startswith(head) or head.startswith(entry.head)
    if entry.fingerprint.head_size:
        return len(head) < entry.fingerprint.head_size or entry.fingerprint.starts(head)
    return entry.log is not None


def _may_be_original(other: Entry, entry: Entry, log: Log) -> bool:
    # At the first start there may be thousands, and none that is not asked for will be read.
    is_newcomer = _is_new(other) and not log.watermark
    if other.is_archive:
        return (is_newcomer and not entry.is_archive) or (_is_new(other) and bool(other.matches))
    return is_newcomer or bool(other.matches) or other.log is log or not other.paths
