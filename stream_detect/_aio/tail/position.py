"""The stored form of a tail position, described in docs/tail.md. Only this module knows it."""

import re
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

from stream_detect._errors import PositionError

VERSION = 1

#: A fingerprint covers at most this much of a file's start, and of what precedes the offset.
HEAD_SIZE = 256
BEFORE_SIZE = 64

_LARGEST_NUMBER = 2**62


class Bookmark(NamedTuple):
    """A place in one file, and how to know that file again."""

    inode: int
    offset: int
    head_size: int
    fingerprint: str
    #: The line at `offset` has already been reported as too long.
    skipping: bool


class Position(NamedTuple):
    #: Oldest first: rotated files that may still get late writes, then the one being followed.
    bookmarks: list[Bookmark]
    #: In microseconds. A rotation last written before this is older than the file being followed.
    watermark: int


def fingerprint(head: bytes, before: bytes) -> str:
    return blake2b(head + before, digest_size=8).hexdigest()


def dump(bookmarks: Iterable[Bookmark], watermark: int) -> dict[str, Any]:
    # An inode can exceed what other languages' JSON readers keep exactly.
    files = [{**mark._asdict(), "inode": str(mark.inode)} for mark in bookmarks]
    return {"version": VERSION, "watermark": watermark, "files": files}


def parse(stored: object) -> Position:
    version = _field(stored, "version", int)
    if version != VERSION:
        raise PositionError(
            f"the position has version {version}, and this release reads version {VERSION}"
        )
    bookmarks = [_parse_bookmark(file) for file in _field(stored, "files", list)]
    return Position(bookmarks, _number(stored, "watermark", _LARGEST_NUMBER))


def _parse_bookmark(stored: object) -> Bookmark:
    return Bookmark(
        inode=int(_text(stored, "inode", "[0-9]{1,40}")),
        offset=_number(stored, "offset", _LARGEST_NUMBER),
        head_size=_number(stored, "head_size", HEAD_SIZE),
        fingerprint=_text(stored, "fingerprint", "[0-9a-f]{16}"),
        skipping=_field(stored, "skipping", bool),
    )


def _number(stored: object, key: str, largest: int) -> int:
    value: int = _field(stored, key, int)
    if not 0 <= value <= largest:
        raise _damaged(f"{key!r} is out of range")
    return value


def _text(stored: object, key: str, pattern: str) -> str:
    value: str = _field(stored, key, str)
    if not re.fullmatch(pattern, value):
        raise _damaged(f"{key!r} is malformed")
    return value


def _field(stored: object, key: str, kind: type) -> Any:
    if not isinstance(stored, Mapping):
        raise _damaged(f"found {type(stored).__name__} where a dict belongs")
    if type(stored.get(key)) is not kind:
        raise _damaged(f"{key!r} is missing or is not of type {kind.__name__}")
    return stored[key]


def _damaged(reason: str) -> PositionError:
    return PositionError(
        f"the position is damaged: {reason}; pass a value of stream.position, or None to start anew"
    )
