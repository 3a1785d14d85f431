"""Knowing a file by its content: its head, and the bytes before a place in it."""

from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from stream_detect._follow.files import LogFile

BEFORE_SIZE = 64


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()


class Head(NamedTuple):
    size: int
    digest: str

    @classmethod
    def of(cls, head: bytes) -> "Head":
        return cls(len(head), _digest(head))


class Place(NamedTuple):
    offset: int
    #: The CRC-32 of the bytes before `offset`. None if the head's digest covers them instead.
    before: int | None
    #: The line at `offset` has already been reported as too long.
    skipping: bool = False

    @classmethod
    def at(cls, file: LogFile, offset: int) -> "Place":
        return cls(offset, crc32(file.read_before(offset, BEFORE_SIZE)))


NO_HEAD = Head.of(b"")
START = Place(0, crc32(b""))


def matches(file: LogFile, head: Head, place: Place) -> bool:
    if place.before is not None and _digest(file.head()[: head.size]) != head.digest:
        return False
    before = file.read_before(place.offset, BEFORE_SIZE)
    if len(before) < min(place.offset, BEFORE_SIZE):
        return False
    if place.before is None:
        return _digest(file.read_at(0, head.size) + before) == head.digest
    return crc32(before) == place.before


def is_prefix(part: LogFile, whole: LogFile) -> bool:
    """Whether `whole` starts with all of `part`, and that is not nothing."""
    if part.is_empty() or not whole.head().startswith(part.head()):
        return False
    size = part.size()
    return part.read_before(size, BEFORE_SIZE) == whole.read_before(size, BEFORE_SIZE)
