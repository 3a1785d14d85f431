"""Which files to read, and in what order. Every call blocks, and runs in a worker thread.

Results go into a queue rather than being returned, so a cancelled wait for the thread loses none.
"""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Lock
from time import monotonic
from typing import NamedTuple

from stream_detect._aio.tail.joining import Joined, join, move_to_last_line
from stream_detect._aio.tail.logfile import LogFile, Overwritten, Place, microseconds
from stream_detect._aio.tail.position import Bookmark, Position
from stream_detect._aio.tail.rotations import Entry, Folder, Followed, look_up
from stream_detect._errors import GapError
from stream_detect._hints import DecoderOptions

#: Seconds of silence after which a rotated file is closed, and how many such are kept open.
LINGER = 5.0
_MOST_LINGERING = 4
#: Halfway through a rotation the numbers have a hole too, so a gap has to last this long.
GAP_PATIENCE = 1.0
#: Seconds between listings of the folder while the log is missing or empty.
_LISTING_INTERVAL = 0.5


@dataclass(eq=False)
class Track:
    """One log from its first byte to its last. After copytruncate it goes on in the copy."""

    file: LogFile
    #: It had no bytes to know it by, and has not been checked since.
    was_empty: bool
    is_copy: bool = False
    active_at: float = field(default_factory=monotonic)


class Opening(NamedTuple):
    track: Track
    place: Place
    joined: Joined
    skipping: bool


class Opened(NamedTuple):
    """All at once, so that the position is never seen half restored."""

    openings: list[Opening]
    watermark: int
    gap: GapError | None


class Chunk(NamedTuple):
    track: Track
    place: Place
    data: bytes
    watermark: int


class Closed(NamedTuple):
    track: Track


class Follower:
    def __init__(
        self, path: str, options: DecoderOptions, *, from_end: bool, position: Position | None
    ) -> None:
        self.events: deque[Opened | Chunk | Closed] = deque()
        self._path = path
        self._options = options
        self._from_end = from_end
        self._position = position
        self._lock = Lock()
        self._started = self._closed = False
        #: Oldest first. The last is `_newest`, unless that could not be found again.
        self._tracks: list[Track] = []
        self._newest: Track | None = None
        self._watermark = 0
        self._next_listing = 0.0
        self._gap_since: float | None = None

    def start(self) -> None:
        with self._working():
            while not self._started and not self._closed:
                self._started = self._resume(self._position) if self._position else self._begin()

    def poll(self) -> None:
        """Queue the next event, if there is one."""
        self.start()
        with self._working():
            for step in self._check_empty_log, self._read, self._open_successor:
                if not self._closed and not self.events:
                    step()

    def close(self, *, wait: bool = True) -> None:
        """Without `wait`, a call that is under way closes the files as it leaves."""
        self._closed = True
        if self._lock.acquire(blocking=wait):
            try:
                self._close_files()
            finally:
                self._lock.release()

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        finally:
            if self._closed:
                self.close()

    def _close_files(self) -> None:
        while self._tracks:
            self._tracks.pop().file.close()

    def _begin(self) -> bool:
        self._close_files()
        try:
            track = self._follow(LogFile(self._path))
        except FileNotFoundError:
            self._raise_watermark_above_rotations(Folder(self._path))
            self._announce([])
        else:
            if self._from_end:
                move_to_last_line(track.file, self._options)
            self._announce([self._opening(track)])
        return True

    def _resume(self, position: Position) -> bool:
        self._watermark = position.watermark
        folder = Folder(self._path)
        found = [self._find(bookmark, folder) for bookmark in position.bookmarks]
        self._close_files()
        self._tracks = list(filter(None, found))
        if not folder.is_unchanged():
            return False
        self._newest = found[-1] if found else None
        openings = [
            self._opening(track, skipping=bookmark.skipping)
            for track, bookmark in zip(found, position.bookmarks, strict=True)
            if track
        ]
        lost = bool(found) and not self._newest
        self._announce(openings, "the file that the position points into" if lost else None)
        return True

    def _find(self, bookmark: Bookmark, folder: Folder) -> Track | None:
        """The file itself wherever it was renamed to, or else a copy of it."""
        entries = [entry for entry in (folder.live, *folder.siblings) if entry]
        same = [entry for entry in entries if entry.inode == bookmark.inode] or [
            entry for entry in folder.entries() if entry.inode == bookmark.inode
        ]
        recent = [e for e in entries if bookmark.head_size and e.modified >= self._watermark]
        for entry in same + sorted(recent, key=lambda entry: entry.modified):
            if entry not in same and not os.access(entry.path, os.R_OK):
                continue
            with suppress(FileNotFoundError):
                file = LogFile(entry.path)
                if file.resume(bookmark):
                    is_copy = entry not in same and entry != folder.live
                    return Track(file, was_empty=not bookmark.head_size, is_copy=is_copy)
                file.close()
        return None

    def _check_empty_log(self) -> None:
        """A log last seen empty may have been filled and copytruncated since, leaving no sign."""
        if (track := self._newest) and track.was_empty:
            track.was_empty = False
            folder = Folder(self._path)
            entry, _ = folder.successor(None, self._open_inodes(), self._watermark)
            if entry and self._is_live(track, folder.live):
                self._newest = None
                self._retire(track)

    def _read(self) -> None:
        # Oldest first: a writer finishes with the old file before it starts on the new one.
        for track in self._tracks:
            try:
                place, data = track.file.read()
            except Overwritten:
                self._recover(track)
                return
            if data:
                track.active_at = monotonic()
                if track is not self._newest:
                    self._raise_watermark_above(track)
                self.events.append(Chunk(track, place, data, self._watermark))
                return
            if self._has_expired(track):
                self._retire(track)
                return

    def _has_expired(self, track: Track) -> bool:
        if track is self._newest:
            return False
        crowded = len(self._tracks) > _MOST_LINGERING + 1
        is_over = track.is_copy or crowded or monotonic() > track.active_at + LINGER
        return is_over and not self._is_live(track, look_up(self._path))

    def _recover(self, track: Track) -> None:
        """After a truncation, go on in the copy if there is one, and else start again."""
        folder = Folder(self._path)
        if track is not self._newest:
            self._retire(track)
        elif copy := self._find(track.file.place.bookmark(), folder):
            track.file.close()
            track.file, track.is_copy = copy.file, copy.is_copy
        elif folder.is_unchanged():
            # What lies beside the log may be a copy of lines that were read already.
            self._raise_watermark_above_rotations(folder)
            self._newest = None
            with suppress(FileNotFoundError):
                if self._is_live(track, folder.live):
                    self._announce([self._opening(self._follow(LogFile(self._path)))])
            self._retire(track)

    def _open_successor(self) -> None:
        live = look_up(self._path)
        if self._newest and self._is_live(self._newest, live):
            return
        if not (live and live.size) and monotonic() < self._next_listing:
            return
        folder = Folder(self._path)
        entry, gap = folder.successor(self._followed(), self._open_inodes(), self._watermark)
        self._gap_since = (self._gap_since or monotonic()) if gap else None
        if not entry or (self._gap_since and monotonic() < self._gap_since + GAP_PATIENCE):
            self._next_listing = monotonic() + _LISTING_INTERVAL
            return
        with suppress(FileNotFoundError):
            file = LogFile(entry.path)
            if file.place.inode == entry.inode and folder.is_unchanged():
                missing = f"a rotation before {entry.path}" if gap else None
                self._announce([self._opening(self._follow(file))], missing)
            else:
                file.close()

    def _open_inodes(self) -> set[int]:
        return {track.file.place.inode for track in self._tracks}

    def _followed(self) -> Followed | None:
        if not self._newest:
            return None
        status = self._newest.file.status()
        return Followed(status.st_ino, microseconds(status))

    def _follow(self, file: LogFile) -> Track:
        if self._newest:
            self._newest.active_at = monotonic()
        self._newest = Track(file, was_empty=not file.place.head)
        self._tracks.append(self._newest)
        self._watermark = max(self._watermark, microseconds(file.status()))
        if self._newest.was_empty:
            self._raise_watermark_above_rotations(Folder(self._path))
        self._next_listing, self._gap_since = 0.0, None
        return self._newest

    def _opening(self, track: Track, *, skipping: bool = False) -> Opening:
        place = track.file.place._replace(head=b"") if track.was_empty else track.file.place
        return Opening(track, place, join(track.file, self._options), skipping)

    def _announce(self, openings: list[Opening], missing: str | None = None) -> None:
        gap = None
        if missing:
            gap = GapError(
                f"lines of {self._path} may be missing: {missing} has been removed, compressed or "
                "overwritten; iterate again to go on with what remains"
            )
        self.events.append(Opened(openings, self._watermark, gap))

    def _retire(self, track: Track) -> None:
        self._tracks.remove(track)
        track.file.close()
        self.events.append(Closed(track))

    def _raise_watermark_above(self, track: Track) -> None:
        self._watermark = max(self._watermark, microseconds(track.file.status()) + 1)

    def _raise_watermark_above_rotations(self, folder: Folder) -> None:
        self._watermark = max(self._watermark, folder.after_all_rotations())

    @staticmethod
    def _is_live(track: Track, live: Entry | None) -> bool:
        return live is not None and live.inode == track.file.place.inode
