"""Reading one log's files in their order, and deciding when each is over. Every call blocks."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from stream_detect._errors import GapError
from stream_detect._follow.files import (
    Archive,
    Descriptors,
    Displaced,
    Incomplete,
    LogFile,
    open_file,
)
from stream_detect._follow.joining import Prelude
from stream_detect._follow.logs import (
    ACTIVE,
    NEVER_READ,
    Checkpoint,
    Gap,
    KnownFile,
    Log,
    State,
    Step,
)
from stream_detect._follow.waits import Timings, Waits, text_start

#: A rotated file lingers for late writes only until the log has so many later files.
_MOST_LINGERING = 4
#: So many files wait for a gap to be decided. More would use up the descriptors in a burst.
_MOST_BEHIND_A_DOUBT = 16


class Chunk(NamedTuple):
    log: Log
    file: KnownFile
    data: bytes
    #: Comes with the first chunk since the file was opened, and says where that starts.
    prelude: Prelude | None


class Ended(NamedTuple):
    file: KnownFile
    offset: int


class Progress(NamedTuple):
    """All of the file before the checkpoint has been handed out, or holds no line."""

    file: KnownFile
    checkpoint: Checkpoint


class Trouble(NamedTuple):
    """An error in its place among the lines. Without a path, it is the follower's own."""

    path: str | None
    error: Exception
    #: What is passed once the consumer has been told.
    progress: Progress | None = None
    #: The error as `follow` reports it, if that goes on after it.
    gap: GapError | None = None

    @classmethod
    def at(cls, marker: KnownFile, log: Log) -> "Trouble":
        """For the entry that holds a gap's place among a log's files."""
        assert marker.gap
        error = marker.gap.error(log.name)
        return cls(log.name, error, Progress(marker, Checkpoint(marker.offset)), error)

    @classmethod
    def causing(cls, gap: Gap, path: str, error: Exception, progress: Progress | None) -> "Trouble":
        report = gap._replace(reason=str(error)).error(path)
        report.__cause__ = error.with_traceback(None)
        return cls(path, error, progress, report)


News: TypeAlias = Chunk | Ended | Trouble


class NextTurn(Enum):
    """When a log is to be read again."""

    MORE = auto()
    SOON = auto()
    WHEN_CHANGED = auto()


class ChunkReader:
    def __init__(
        self, descriptors: Descriptors, waits: Waits, timings: Timings, *, nuls_are_text: bool
    ) -> None:
        self._descriptors, self._waits, self._nuls_are_text = descriptors, waits, nuls_are_text
        self._timings = timings
        #: The files for which a first chunk has been given, and no end yet.
        self._begun: set[KnownFile] = set()

    def read(self, log: Log, now: float, news: list[News]) -> NextTurn:
        """Add one turn's worth of bytes. Raises Displaced or OSError if it takes a listing."""
        next_turn, size = NextTurn.WHEN_CHANGED, 0
        # Oldest first: a writer finishes with the old file before it starts on the new one.
        for file, later in _with_successors(log.files):
            if file.gap and file.missing_since is not None:
                if later <= _MOST_BEHIND_A_DOUBT:
                    return NextTurn.WHEN_CHANGED
            elif file.gap and not file.is_gone:
                file.is_gone = True
                news.append(Trouble.at(file, log))
            if file.state not in ACTIVE:
                continue
            if file.missing_since is not None:
                self._rescue(log, file, news)
                if file.state is State.LIVE or file.has_unread:
                    return NextTurn.WHEN_CHANGED
                self._finish(log, file, now, news)
                continue
            if file.is_suspect and self._waits.has_reported(file.stat.path):
                continue
            if file.is_suspect:
                return NextTurn.WHEN_CHANGED
            try:
                while chunk := self._read_chunk(log, file, now):
                    news.append(chunk)
                    size += len(chunk.data)
                    if size >= self._timings.read_size:
                        return NextTurn.MORE
                    if not file.has_unread:
                        break
                if file.holes.is_waiting:
                    return NextTurn.SOON
                if file.state is State.ROTATED:
                    self._rescue(log, file, news)
                    if self._linger(log, file, later, now, news):
                        next_turn = NextTurn.SOON
            except Incomplete:
                return NextTurn.SOON
            except (Displaced, OSError):
                file.is_suspect = True
                raise
            finally:
                self.release(file)
        self.close_finished(log, now)
        return next_turn

    def check(self, file: KnownFile) -> None:
        """Take note of a write. Raises Displaced or OSError unless the file has only grown."""
        try:
            if not file.verify(self._open(file)):
                raise Displaced
        finally:
            self.release(file)

    def hold(self, file: KnownFile) -> None:
        """Open it if it has lines to lose, as it may be deleted before its turn comes."""
        is_at_risk = file.state in ACTIVE and file.has_unread and file.stat.path
        if is_at_risk and not file.is_suspect and self._descriptors.has_room:
            # Reading it will meet the same failure, and deal with it.
            with suppress(Displaced, OSError):
                self._open(file)

    def release(self, file: KnownFile) -> None:
        """Close the file if its descriptor is needed more elsewhere, and it can be opened again."""
        descriptors, handle = self._descriptors, file.handle
        if not handle or descriptors.has_room_for_idle:
            return
        if file.has_unread or file.is_suspect:
            # An archive cannot be taken up halfway.
            is_spare = descriptors.is_overdrawn and not (handle.is_archive and file in self._begun)
            if is_spare and file.stat.path and not handle.is_deleted():
                file.close()
        elif file.stat.path or file.state is State.FINISHED:
            file.close()

    def close_finished(self, log: Log, now: float) -> None:
        """Only the latest rotation stays open, since a writer may have failed to reopen its log."""
        is_latest = True
        for file in reversed(log.files):
            if file.state is State.FINISHED and (handle := file.handle):
                is_abandoned = (
                    now >= file.active_at + self._timings.deleted_linger and handle.is_deleted()
                )
                if handle.is_archive or is_abandoned or not is_latest:
                    file.close()
            if file.state in (State.ROTATED, State.FINISHED) and not file.is_empty:
                is_latest = False

    def _open(self, file: KnownFile) -> LogFile:
        if not file.handle:
            handle = open_file(file.stat.path)
            # The inode may have been given out again. A plain file is verified at each read.
            is_other = handle.is_archive and handle.stat().version != file.stat.version
            if is_other or handle.identity != file.stat.identity:
                handle.close()
                raise Displaced
            file.handle = self._descriptors.keep(handle)
        return file.handle

    def _read_chunk(self, log: Log, file: KnownFile, now: float) -> Chunk | None:
        if file.is_empty:
            # It may have been filled and copytruncated since, so only a listing gives it content.
            return None
        handle, start, patience = self._open(file), file.offset, self._timings.hole_patience
        with self._waits.reading(handle, now):
            if not start and not self._nuls_are_text:
                start = text_start(handle)
                if start and not (
                    handle.is_archive or file.holes.has_waited(handle, 0, now, patience)
                ):
                    return None
            prelude = None
            if file not in self._begun and (handle.is_archive or handle.size() > start):
                prelude = Prelude.of(handle, start, nuls_are_text=self._nuls_are_text)
            size = self._timings.read_size if prelude or file in self._begun else 0
            data = handle.read_at(start, size)
            if not (self._nuls_are_text or handle.is_archive):
                data = file.holes.usable(handle, start, data, now, patience)
            self._verify(file, handle, start + len(data) if data else 0)
        if not data:
            file.may_be_longer = False
            return None
        self._note_read(file, start + len(data))
        file.active_at = now
        file.may_be_longer |= handle.is_archive
        return Chunk(log, file, data, prelude)

    def _rescue(self, log: Log, file: KnownFile, news: list[News]) -> None:
        """Pass on the last bytes of a file that has no more of them on the disk."""
        if data := file.captured_rest():
            prelude = None if file in self._begun else Prelude(file.offset, b"", b"", file.offset)
            news.append(Chunk(log, file, data, prelude))
            self._note_read(file, file.offset + len(data))

    def _note_read(self, file: KnownFile, end: int) -> None:
        file.offset, file.length = end, max(file.length, end)
        self._begun.add(file)

    @staticmethod
    def _verify(file: KnownFile, handle: LogFile, end: int) -> None:
        """Done after the read, so that bytes from after a truncation are never passed on."""
        if not (handle.is_archive or file.verify(handle)):
            raise Displaced
        if end > file.fingerprint.end:
            extended = file.fingerprint.extended_to(handle, end)
            if not (handle.is_archive or file.fingerprint.matches(handle)):
                raise Displaced
            file.fingerprint = extended

    def _linger(self, log: Log, file: KnownFile, later: int, now: float, news: list[News]) -> bool:
        """Finish a rotated file if its time has come. Returns whether that is still to come."""
        handle = file.handle
        if not (handle and handle.is_archive) and not file.is_empty:
            is_deleted = handle is not None and handle.is_deleted()
            # Otherwise its writer may still be using it.
            if not (is_deleted or (later and not file.has_own_name)):
                return False
            if later <= _MOST_LINGERING and now < file.active_at + self._timings.linger:
                return True
        self._finish(log, file, now, news)
        return False

    def _finish(self, log: Log, file: KnownFile, now: float, news: list[News]) -> None:
        if file in self._begun:
            self._begun.remove(file)
            news.append(Ended(file, file.offset))
        if gap := _loss_at_end(file):
            marker, index = KnownFile.for_gap(gap), log.files.index(file) + 1
            marker.is_gone = True
            log.files = (*log.files[:index], marker, *log.files[index:])
            news.append(Trouble.at(marker, log))
        file.length, file.may_be_longer = file.offset, False
        file.take_step(Step.READ_TO_END, now)


def _loss_at_end(file: KnownFile) -> Gap | None:
    name = file.stat.path or "a rotation"
    if isinstance(file.handle, Archive) and file.handle.is_damaged:
        return file.loss("unreadable", f"{name} is damaged")._replace(is_certain=True)
    if file.length > file.offset:
        return file.loss("truncated", f"{name} lacks the last lines that were written")
    return None


def _with_successors(files: tuple[KnownFile, ...]) -> Iterator[tuple[KnownFile, int]]:
    """Each file, and how many with lines of their own come after it."""
    has_lines = [not file.is_empty and file.state not in NEVER_READ for file in files]
    later = sum(has_lines)
    for file, counts in zip(files, has_lines, strict=True):
        later -= counts
        yield file, later
