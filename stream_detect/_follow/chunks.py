"""Reading one log's tracks in their order, and deciding when each is over. Every call blocks."""

from collections import deque
from typing import NamedTuple, TypeAlias

from stream_detect._follow.descriptors import OpenFiles
from stream_detect._follow.files import Archive, LogFile
from stream_detect._follow.fingerprint import Place
from stream_detect._follow.joining import Sample
from stream_detect._follow.logs import Log
from stream_detect._follow.retries import Later, Unreadable
from stream_detect._follow.tracks import Displaced, Track
from stream_detect._tuning import LINGER, MOST_LINGERING


class Chunk(NamedTuple):
    log: Log
    track: Track
    offset: int
    #: The bytes just before `offset`.
    before: bytes
    data: bytes
    #: Comes with a track's first chunk.
    sample: Sample | None


class Closed(NamedTuple):
    log: Log
    track: Track
    place: Place


class Failed(NamedTuple):
    """Without a log, it is the follower's own failure."""

    log: Log | None
    error: Exception


News: TypeAlias = Chunk | Closed | Failed


class ChunkReader:
    def __init__(
        self, queue: deque[News], open_files: OpenFiles, *, nuls_are_text: bool, lets_go: bool
    ) -> None:
        self._queue, self._open_files = queue, open_files
        self._nuls_are_text = nuls_are_text
        #: Whether a deleted file is closed although no other has taken its place.
        self._lets_go = lets_go

    def read(self, log: Log, now: float) -> Chunk | None:
        """Queue the log's next chunk. Raises Later, or Displaced if it takes a scan to go on."""
        # Oldest first: a writer finishes with the old file before it starts on the new one.
        for track in log.tracks:
            if track.is_closed:
                continue
            if track.missing_since is not None:
                raise Later
            if not (track.file or track.entry.path):
                self._close(log, track)
                continue
            try:
                if chunk := self._read_track(log, track, now):
                    self._queue.append(chunk)
                    return chunk
            except Displaced:
                track.is_suspect = True
                raise
            except Unreadable:
                continue
            finally:
                self._give_back(track)
        return None

    def hold(self, log: Log, now: float) -> None:
        """Open its unread files, so that they survive being deleted."""
        for track in log.tracks:
            is_wanted = not (track.file or track.is_closed) and track.entry.path
            if is_wanted and self._open_files.has_room:
                try:
                    self.open(log, track, now)
                except (Later, Unreadable):
                    continue

    def open(self, log: Log, track: Track, now: float) -> LogFile:
        """Opens it unless it is open, and takes note of its size and its head."""
        file = track.file or log.retries.open(track.entry, now)
        # Taken before the check, so that it cannot be from after a truncation.
        head = b"" if file.is_archive or track.is_blank else file.head()
        if not (file.is_archive or track.is_in(file)):
            if not track.file:
                file.close()
            track.is_suspect = True
            raise Displaced
        self._open_files.add(track, file)
        track.note_size(file)
        if head:
            track.know_head(head)
        return file

    def check(self, log: Log, track: Track, now: float) -> None:
        """The live file has been written to. Raises Displaced unless it has only grown."""
        try:
            track.entry = self.open(log, track, now).entry()._replace(path=log.path)
        finally:
            self._give_back(track)

    def _give_back(self, track: Track) -> None:
        """Past the limit, a file stays open only while it is being read."""
        file = track.file
        if file and self._open_files.is_overdrawn and not (file.is_archive or file.is_deleted()):
            self._open_files.close(track)

    def _read_track(self, log: Log, track: Track, now: float) -> Chunk | None:
        is_live = track is log.live
        if is_live and track.is_blank:
            # It may have been filled and copytruncated since. A scan gives it its head.
            return None
        file = self.open(log, track, now)
        with log.retries.reading(file, now):
            sample = None
            if not track.is_joined and file.is_archive:
                # Before the chunk, so as not to go back in an archive.
                sample = Sample.of(file, track.place.offset, nuls_are_text=self._nuls_are_text)
            offset, before, data = track.read(file, now, nuls_are_text=self._nuls_are_text)
        if data:
            if not track.is_joined and not (sample and sample.offset == offset):
                sample = Sample.of(file, offset, nuls_are_text=self._nuls_are_text)
            track.is_joined, track.active_at, track.end = True, now, None
            return Chunk(log, track, offset, before, data, sample)
        if track.awaits_hole:
            raise Later
        track.may_be_longer = False
        if is_live and not file.is_archive:
            self._open_files.mark_idle(track)
            return None
        if track.end is None and self._is_succeeded(log, track) and not track.is_owed:
            track.end, track.active_at = track.place.offset, now
        if self._is_over(log, track, file, now):
            if isinstance(file, Archive) and file.is_damaged:
                track.gap = f"{track.entry.path or 'a rotation'} is damaged"
            self._close(log, track)
        return None

    def _is_over(self, log: Log, track: Track, file: LogFile, now: float) -> bool:
        if file.is_archive or track.is_copy:
            return True
        later = log.tracks[log.tracks.index(track) + 1 :]
        is_crowded = sum(other.is_joined for other in later) > MOST_LINGERING
        is_abandoned = self._is_succeeded(log, track) or (self._lets_go and file.is_deleted())
        return is_crowded or (is_abandoned and now >= track.active_at + LINGER)

    @staticmethod
    def _is_succeeded(log: Log, track: Track) -> bool:
        return any(not other.is_blank for other in log.tracks[log.tracks.index(track) + 1 :])

    def _close(self, log: Log, track: Track) -> None:
        if track.is_owed and not track.gap:
            track.gap = "a file was removed or overwritten before it had been read to its end"
        self._open_files.close(track)
        track.end, track.known_size, track.may_be_longer = track.place.offset, 0, False
        track.is_closed, track.is_joined = True, False
        self._queue.append(Closed(log, track, track.place))
