"""How long the follower waits for each thing, and the waits that are under way.

A file may be unopenable, an archive incomplete, or a copy still growing. NULs may stand for bytes
that are not there: after copytruncate, a writer that keeps its offset leaves them before its text,
on NFS a file can grow before its data shows, and some writers allocate their space ahead.
"""

import codecs
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from stream_detect._follow.files import BLOCK, HOLE, Archive, Identity, Incomplete, LogFile, Stat

#: Between turns for whatever has had to wait.
TICK = 0.1


class Timings(NamedTuple):
    #: Halfway through a rotation files seem to be missing too, so a loss must last this long.
    gap_patience: float = 1.0
    #: A look-alike waits to see whether its original is truncated.
    copy_patience: float = 2.0
    #: A file that cannot be opened, or is not complete, is retried in silence.
    file_patience: float = 5.0
    #: NULs in a file may yet turn into data.
    hole_patience: float = 0.5

    #: Silence after which a rotated file's unfinished line is delivered, and a deleted file closed.
    linger: float = 5.0
    deleted_linger: float = 60.0
    #: An event of several lines ends although no other has begun: after silence, and in any case.
    event_timeout: float = 1.0
    longest_event_wait: float = 5.0

    #: Between polls for changes that nothing announces. With many files they are further apart,
    #: so as to take no more than `poll_share` of a core.
    poll_interval: float = 0.5
    longest_poll_interval: float = 15.0
    poll_share: float = 0.001
    #: The same for saving the state.
    save_interval: float = 1.0
    save_share: float = 0.05
    #: The bytes that are read from one log before the next has its turn.
    read_size: int = 512 * 1024


#: Seconds. A waiting file is asked about at each tick, so after this its wait must be over.
_MEMORY = 3.0

logger = logging.getLogger("stream_detect")


@dataclass
class _Pending:
    stat: Stat
    since: float
    asked_at: float
    changed_at: float
    #: For an archive: whether we have tried to read it since it last changed.
    is_tried: bool = True
    is_reported: bool = False
    #: For a look-alike: the size that its original had at first.
    goal: int = 0


class Waits:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        #: For each path that cannot be opened: since when, and whether that has been reported.
        self.failures: dict[str, tuple[float, bool]] = {}
        self._archives: dict[Identity, _Pending] = {}
        self._copies: dict[Identity, _Pending] = {}

    def is_patient(self, path: str, now: float) -> bool:
        """Note a failure. True until it has lasted."""
        return now < self.failures.setdefault(path, (now, False))[0] + self._patience

    def must_report(self, path: str, now: float) -> bool:
        """Note a failure. True once, when it has lasted."""
        if self.is_patient(path, now) or self.has_reported(path):
            return False
        self.failures[path] = self.failures[path][0], True
        return True

    def has_reported(self, path: str) -> bool:
        return path in self.failures and self.failures[path][1]

    def copied_for(self, copy: Stat, original: Stat, now: float) -> float:
        """For how long a look-alike has been as long as its original was, or has not grown."""
        wait = _current(self._copies, copy, now)
        # Under another name and with other content, it is a new file that got the same inode.
        if not wait or (wait.stat.path != copy.path and wait.stat.version != copy.version):
            wait = self._copies[copy.identity] = _Pending(copy, now, now, now, goal=original.size)
        if wait.stat.size < min(copy.size, wait.goal):
            wait.changed_at = now
        wait.stat = copy
        return now - wait.changed_at

    def forget_copy(self, copy: Identity) -> None:
        self._copies.pop(copy, None)

    def is_overdue(self, archive: Identity) -> bool:
        """Whether an archive has been incomplete for so long that others should go ahead."""
        return archive in self._archives and self._archives[archive].is_reported

    @contextmanager
    def reading(self, file: LogFile, now: float) -> Iterator[None]:
        """Raises Incomplete for an archive that breaks off, until we give up and call it damaged.

        Decompressing is costly, so it is tried again only when the archive has stopped growing.
        """
        if not isinstance(file, Archive):
            yield
            return
        if wait := _current(self._archives, stat := file.stat(), now):
            is_unfinished = wait.is_tried or wait.stat != stat
            if is_unfinished and now >= wait.since + self._patience and not wait.is_reported:
                wait.is_reported = True
                logger.warning("%s is still not a complete archive", file.path)
            if wait.stat != stat:
                wait.stat, wait.changed_at, wait.is_tried = stat, now, False
                raise Incomplete
            file.is_damaged = wait.is_tried and now >= wait.changed_at + self._patience
            if wait.is_tried and not file.is_damaged:
                raise Incomplete
        try:
            yield
        except Incomplete:
            self._archives.setdefault(file.identity, _Pending(stat, now, now, now)).is_tried = True
            raise

    def forget_old(self, now: float) -> None:
        for waits in self._archives, self._copies:
            for wait in [wait for wait in waits.values() if now > wait.asked_at + _MEMORY]:
                del waits[wait.stat.identity]


def _current(waits: dict[Identity, _Pending], stat: Stat, now: float) -> _Pending | None:
    """None if there is no wait, or it was that of an earlier file with the same inode."""
    wait = waits.pop(stat.identity, None)
    if not wait or stat.size < wait.stat.size:
        return None
    waits[stat.identity], wait.asked_at = wait, now
    return wait


_UNIT_SAMPLE = 256


class HoleWait:
    """Keeps the reading of one file from passing NULs that may yet be filled in."""

    __slots__ = ("_due_at", "_end", "is_waiting")

    def __init__(self) -> None:
        #: NULs before the offset `_end` are taken as they are from the time `_due_at` on.
        self._end, self._due_at = 0, 0.0
        self.is_waiting = False

    def usable(self, file: LogFile, offset: int, data: bytes, now: float, patience: float) -> bytes:
        """The part of `data`, read at `offset`, that can be passed on now."""
        self.is_waiting = False
        if b"\0" not in data or (index := _hole_start(file, offset, data)) == len(data):
            return data
        nuls = offset + index
        text = file.skip_nuls(nuls)
        is_hole = (file.size() if text is None else text) - nuls >= len(HOLE)
        # A hole at the end waits for good. A hole before text, or a few last NULs, wait a moment.
        if text is None and is_hole:
            return data[:index]
        if (is_hole or text is None) and not self.has_waited(file, nuls, now, patience):
            return data[:index]
        return data

    def has_waited(self, file: LogFile, offset: int, now: float, patience: float) -> bool:
        """One wait serves for all the holes that were there when it began."""
        if offset >= self._end:
            self._end, self._due_at = file.size(), now + patience
        self.is_waiting = now < self._due_at
        return not self.is_waiting


def text_start(file: LogFile) -> int:
    """Past the NULs at the start, apart from those that belong to a first wide character."""
    if file.read_at(0, 1) != b"\0" or (start := file.skip_nuls(0)) is None:
        return 0
    text = file.read_at(start, BLOCK).partition(HOLE)[0]
    return 0 if start < 4 else start - start % _unit_size(text)


def _unit_size(text: bytes) -> int:
    """The size of a code unit, judged by the NULs in `text`."""
    return 4 if b"\0\0" in text else 2 if b"\0" in text else 1


def _hole_start(file: LogFile, offset: int, data: bytes) -> int:
    """The index in `data` of its first hole or its last NULs, or else its length."""
    index = data.find(HOLE)
    if index < 0:
        index = len(data.rstrip(b"\0"))
    text = file.read_before(offset + index, _UNIT_SAMPLE).rpartition(HOLE)[2].strip(b"\0")
    # The first NULs may be the rest of a little-endian character.
    if text.endswith(b"\n") and data[index:] == b"\0":
        return len(data)
    unit = max(_unit_size(text), 2 if file.head().startswith(codecs.BOM_UTF16_LE) else 1)
    return min(index + -(offset + index) % unit, len(data))
