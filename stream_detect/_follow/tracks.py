"""One file of a log, from its first byte to its last, under whatever name and in whatever form."""

from dataclasses import dataclass
from zlib import crc32

from stream_detect._follow.files import Entry, LogFile
from stream_detect._follow.fingerprint import BEFORE_SIZE, NO_HEAD, START, Head, Place, matches
from stream_detect._follow.holes import HOLE, hole_start, unit_size
from stream_detect._follow.position import Bookmark
from stream_detect._tuning import HOLE_PATIENCE, READ_SIZE

_NOWHERE = Entry("", 0, 0, 0, 0)


class Displaced(Exception):
    """The file has been renamed, removed or overwritten. It takes a scan to say which."""


@dataclass(eq=False, slots=True)
class Track:
    """The reader sets `delivered` and clears `gap`. All else is under the follower's lock."""

    #: As last seen. The path is empty if it is not known, or if there is none any more.
    entry: Entry = _NOWHERE
    head: Head = NO_HEAD
    #: The bytes of the head, if this process has seen them.
    head_bytes: bytes = b""
    #: How far it has been read, and how far the consumer has come.
    place: Place = START
    delivered: Place = START
    file: LogFile | None = None

    #: Losing the file is a gap if it was seen to be longer than `place`, or may have been.
    known_size: int = 0
    may_be_longer: bool = False
    #: What is missing after its last line, until that has been reported.
    gap: str | None = None
    missing_since: float | None = None
    #: Its content has changed, even if its size and time say otherwise.
    is_suspect: bool = False

    #: Where it ended when it was last read, if it had been rotated by then.
    end: int | None = None
    active_at: float = 0.0
    #: Nobody writes to a copy, so there are no late writes to wait for.
    is_copy: bool = False
    #: The reader has been told of its start, and of its end.
    is_joined: bool = False
    is_closed: bool = False

    #: NULs before the offset `holes_end` are taken as they are from the time `holes_due` on.
    holes_end: int = 0
    holes_due: float = 0.0
    awaits_hole: bool = False

    @classmethod
    def begun(cls, entry: Entry, file: LogFile, head: bytes, now: float) -> "Track":
        track = cls(entry, active_at=now, may_be_longer=file.is_archive)
        track.know_head(head)
        track.note_size(file)
        return track

    @classmethod
    def resumed(cls, bookmark: Bookmark, *, finished: bool) -> "Track":
        inode, size, modified, head, place = bookmark
        track = cls(Entry("", 0, inode, size, modified), head, place=place, delivered=place)
        if finished:
            track.end, track.is_closed = place.offset, True
        else:
            track.may_be_longer = True
        return track

    def bookmark(self, place: Place) -> Bookmark:
        entry = self.entry
        return Bookmark(entry.inode, entry.size, entry.modified, self.head, place)

    @property
    def is_only_a_gap(self) -> bool:
        return self.entry is _NOWHERE

    @property
    def is_done(self) -> bool:
        """It has been read to its end, and all of that has been delivered."""
        return self.is_closed and self.is_finished_at(self.delivered)

    @property
    def is_blank(self) -> bool:
        """It has no content to be known by."""
        return not self.head.size and not self.place.offset

    @property
    def is_owed(self) -> bool:
        return self.may_be_longer or self.known_size > self.place.offset

    def is_finished_at(self, place: Place) -> bool:
        end = self.end
        return end is not None and place.offset >= end and not self.gap

    def is_in(self, file: LogFile) -> bool:
        return matches(file, self.head, self.place)

    def pass_over(self, file: LogFile) -> None:
        """Count it as read. An archive cannot grow, so its end need not be found."""
        self.place = self.delivered = Place.at(file, self.known_size)
        self.end, self.is_closed, self.may_be_longer = self.place.offset, True, False

    def know_head(self, head: bytes) -> None:
        if head != self.head_bytes:
            self.head, self.head_bytes = Head.of(head), head

    def note_size(self, file: LogFile) -> None:
        if not file.is_archive:
            size = file.size()
            if file.read_before(size, len(HOLE)) != HOLE:
                self.known_size = max(self.known_size, size)
            self.may_be_longer = False

    def read(self, file: LogFile, now: float, *, nuls_are_text: bool) -> tuple[int, bytes, bytes]:
        """Where the next bytes start, those that precede them, and they themselves."""
        start, self.awaits_hole = self.place.offset, False
        if not start and not nuls_are_text:
            start = text_start(file)
            if start and not file.is_archive and not self._has_waited_for_hole(file, 0, now):
                return 0, b"", b""
        before = file.read_before(start, BEFORE_SIZE)
        data = file.read_at(start, READ_SIZE)
        head = file.head()
        # Checked after the read, so that bytes from after a truncation are never passed on.
        if not file.is_archive and not self.is_in(file):
            raise Displaced
        self.know_head(head)
        if not (nuls_are_text or file.is_archive):
            index = hole_start(before, data, start, head)
            if index < len(data) and self._stops_at(file, start + index, now):
                data = data[:index]
        if data:
            last = (before + data[-BEFORE_SIZE:])[-BEFORE_SIZE:]
            self.place = Place(start + len(data), crc32(last))
        return start, before, data

    def _stops_at(self, file: LogFile, nuls: int, now: float) -> bool:
        """A hole at the end waits for good. Other NULs that may yet be filled in wait a moment."""
        text = file.skip_nuls(nuls)
        is_hole = (file.size() if text is None else text) - nuls >= len(HOLE)
        if text is None and is_hole:
            return True
        return (is_hole or text is None) and not self._has_waited_for_hole(file, nuls, now)

    def _has_waited_for_hole(self, file: LogFile, offset: int, now: float) -> bool:
        """One wait serves for all the holes that were there when it began."""
        if offset >= self.holes_end:
            self.holes_end, self.holes_due = file.size(), now + HOLE_PATIENCE
        self.awaits_hole = now < self.holes_due
        return not self.awaits_hole


def text_start(file: LogFile) -> int:
    """Past the NULs at the start, apart from those that belong to a first wide character."""
    if file.read_at(0, 1) != b"\0" or (start := file.skip_nuls(0)) is None:
        return 0
    text = file.read_at(start, READ_SIZE).partition(HOLE)[0]
    return 0 if start < 4 else start - start % unit_size(text)
