"""Reading the files that a survey found, and comparing them with the known ones and each other.

This is the second half of taking a listing. Reading is costly, so it compares only the pairs that
names and inodes leave possible. What a match means is for `reconcile` to say.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from stream_detect._follow.archives import Incomplete, open_file
from stream_detect._follow.descriptors import Descriptors
from stream_detect._follow.entries import Content
from stream_detect._follow.files import Displaced, LogFile
from stream_detect._follow.fingerprint import Fingerprint, Match, is_prefix
from stream_detect._follow.known import KnownFile, State
from stream_detect._follow.logs import Log
from stream_detect._follow.names import family, is_compressed, uncompressed
from stream_detect._follow.survey import Finding, Findings
from stream_detect._follow.waits import Waits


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
            if fingerprint.starts(entry.head):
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
                if other is entry or (entry.paths and not _may_be_original(other, log)):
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
    return not is_own and all(map(_is_copy, entry.matches))


def _is_new(entry: Finding) -> bool:
    return entry.content is Content.TEXT


def _may_start_with(entry: Finding, head: bytes) -> bool:
    """It spares us opening most files."""
    if entry.head:
        return entry.head.startswith(head)
    if entry.fingerprint.head_size:
        return len(head) < entry.fingerprint.head_size or entry.fingerprint.starts(head)
    return entry.log is not None


def _may_be_original(entry: Finding, log: Log) -> bool:
    # At the first start there may be thousands, and none that is not asked for will be read.
    is_newcomer = _is_new(entry) and not log.watermark
    if entry.is_archive:
        return is_newcomer or (_is_new(entry) and bool(entry.matches))
    return is_newcomer or bool(entry.matches) or entry.log is log or not entry.paths
