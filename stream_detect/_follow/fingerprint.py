"""Knowing a file by its content: its first bytes, and those before the furthest place seen."""

from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from stream_detect._follow.files import HOLE, LogFile

TAIL_SIZE = 4096
#: An archive's end is costly to find, so one that has not been read is known by this much.
ARCHIVE_SAMPLE = 64 * 1024


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()


class Match(IntEnum):
    """How a file on disk compares with a known one, from the weakest evidence to the strongest."""

    DIFFERENT = 0
    #: It has the inode, but cannot be read.
    INODE = 1
    #: It starts alike, but ends before the place that the fingerprint describes.
    SHORTER = 2
    #: The same, and we hold the known file open, so its last bytes could be compared too.
    PREFIX = 3
    #: It has the fingerprint, and more bytes or none after it.
    LONGER = 4
    SAME = 5
    #: It has the inode, the size and the time.
    UNCHANGED = 6
    #: It is the very file that we hold open, and has the fingerprint.
    OPEN = 7


class Fingerprint(NamedTuple):
    """The digest of the first `head_size` bytes, and the CRC-32 of the `tail_size` before `end`."""

    head_size: int = 0
    head: str = digest(b"")
    end: int = 0
    tail_size: int = 0
    #: None in a position of version 1, where `head` is the digest of both parts together.
    tail: int | None = 0

    @classmethod
    def of(cls, file: LogFile, head: bytes, size: int) -> "Fingerprint":
        """As far into a file of this `size` as can be relied on: NULs may yet be filled in."""
        if file.is_archive:
            size = len(file.read_at(0, ARCHIVE_SAMPLE))
        start = max(size - TAIL_SIZE, 0)
        text = file.read_at(start, size - start).partition(HOLE)[0].rstrip(b"\0")
        tail = text.lstrip(b"\0")
        return cls(
            len(head), digest(head), start + len(text) if tail else 0, len(tail), crc32(tail)
        )

    def extended_to(self, file: LogFile, end: int) -> "Fingerprint":
        tail = file.read_before(end, TAIL_SIZE)
        if self.tail is None:
            head = file.head()
            return Fingerprint(len(head), digest(head), end, len(tail), crc32(tail))
        return self._replace(end=end, tail_size=len(tail), tail=crc32(tail))

    def starts(self, head: bytes) -> bool:
        """Whether a file with this head may match."""
        return self.tail is None or digest(head[: self.head_size]) == self.head

    def matches(self, file: LogFile) -> bool:
        if self.tail is None:
            raw_head = file.read_at(0, self.head_size)
            return digest(raw_head + file.read_before(self.end, self.tail_size)) == self.head
        if not self.starts(file.head()):
            return False
        tail = file.read_before(self.end, self.tail_size)
        return len(tail) == self.tail_size and crc32(tail) == self.tail

    def compare(self, file: LogFile) -> Match:
        """For a file that starts alike."""
        if self.matches(file):
            return Match.LONGER if file.read_at(self.end, len(HOLE)).strip(b"\0") else Match.SAME
        is_shorter = self.tail is not None and not file.read_before(self.end, 1)
        return Match.SHORTER if is_shorter else Match.DIFFERENT


def is_prefix(part: LogFile, whole: LogFile) -> bool:
    """Whether `whole` starts with all of `part`."""
    if not whole.head().startswith(part.head()):
        return False
    size = part.size()
    return part.read_before(size, TAIL_SIZE) == whole.read_before(size, TAIL_SIZE)
