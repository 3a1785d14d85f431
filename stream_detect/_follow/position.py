"""The stored form of a position, described in docs/tail.md. Only this module knows it."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from stream_detect._errors import PositionError
from stream_detect._follow.files import HEAD_SIZE
from stream_detect._follow.fingerprint import NO_HEAD, START, Head, Place

VERSION = 2

_LARGEST_NUMBER = 2**62
_VERSION_1_HEAD_SIZE = 256


class Bookmark(NamedTuple):
    """A place in one file, and how to know that file again."""

    inode: int
    size: int
    modified: int
    head: Head
    place: Place


class Position(NamedTuple):
    #: In microseconds. A rotation modified since then is either listed here or unread.
    watermark: int
    #: Oldest first. Losing one is a gap, and None stands for a gap that is yet to be reported.
    files: list[Bookmark | None]
    #: Rotations that were read to their end.
    finished: list[Bookmark]


def dump(position: Position) -> dict[str, Any]:
    return {
        "version": VERSION,
        "watermark": position.watermark,
        "files": [bookmark and _dump_bookmark(bookmark) for bookmark in position.files],
        "finished": [_dump_bookmark(bookmark) for bookmark in position.finished],
    }


def _dump_bookmark(bookmark: Bookmark) -> dict[str, Any]:
    inode, size, modified, head, place = bookmark
    return {
        # An inode can exceed what other languages' JSON readers keep exactly.
        "inode": str(inode),
        "size": size,
        "modified": modified,
        "head_size": head.size,
        "head": head.digest,
        "offset": place.offset,
        "before": place.before,
        "skipping": place.skipping,
    }


def series(
    position: Position, index: int, offset_of: Callable[[int], int], checksum: Callable[[int], int]
) -> Callable[[int], dict[str, Any]]:
    """Dumps `position` with its file `index` at one line after another, quickly."""
    stored = dump(position)
    stored_files = stored["files"]

    def dump_at(line: int) -> dict[str, Any]:
        copy = stored.copy()
        files = copy["files"] = stored_files.copy()
        file = files[index] = files[index].copy()
        offset = file["offset"] = offset_of(line)
        file["before"] = checksum(offset)
        return copy

    return dump_at


def load(stored: object) -> Position:
    """Parse what the caller gave as `position=`."""
    try:
        return parse(stored)
    except Damaged as reason:
        raise PositionError(
            f"the position is damaged: {reason}; "
            "pass a value of stream.position, or None to start anew"
        ) from None


def parse(stored: object) -> Position:
    version = field(stored, "version", int)
    if version not in (1, VERSION):
        raise PositionError(
            f"the position has version {version}, and this release reads versions 1 and {VERSION}"
        )
    watermark, files = number(stored, "watermark"), field(stored, "files", list)
    if version == 1:
        # All but the last were only kept for their late writes.
        bookmarks = [_parse_version_1(file) for file in files]
        return Position(watermark, [*bookmarks[-1:]], bookmarks[:-1])
    return Position(
        watermark,
        [None if file is None else _parse_bookmark(file) for file in files],
        [_parse_bookmark(file) for file in field(stored, "finished", list)],
    )


def _parse_bookmark(stored: object) -> Bookmark:
    head = Head(number(stored, "head_size", HEAD_SIZE), _digest(stored, "head"))
    is_from_version_1 = isinstance(stored, Mapping) and stored.get("before", 0) is None
    before = None if is_from_version_1 else number(stored, "before", 2**32 - 1)
    place = Place(number(stored, "offset"), before, field(stored, "skipping", bool))
    return Bookmark(_inode(stored), number(stored, "size"), number(stored, "modified"), head, place)


def _parse_version_1(stored: object) -> Bookmark:
    head = Head(number(stored, "head_size", _VERSION_1_HEAD_SIZE), _digest(stored, "fingerprint"))
    place = Place(number(stored, "offset"), None, field(stored, "skipping", bool))
    if not head.size and not place.offset:
        head, place = NO_HEAD, START._replace(skipping=place.skipping)
    return Bookmark(_inode(stored), 0, 0, head, place)


def _inode(stored: object) -> int:
    return int(_text(stored, "inode", "[0-9]{1,40}"))


def _digest(stored: object, key: str) -> str:
    return _text(stored, key, "[0-9a-f]{16}")


def _text(stored: object, key: str, pattern: str) -> str:
    value: str = field(stored, key, str)
    if not re.fullmatch(pattern, value):
        raise Damaged(f"{key!r} is malformed")
    return value


def number(stored: object, key: str, largest: int = _LARGEST_NUMBER) -> int:
    value: int = field(stored, key, int)
    if not 0 <= value <= largest:
        raise Damaged(f"{key!r} is out of range")
    return value


def field(stored: object, key: str, kind: type) -> Any:
    if not isinstance(stored, Mapping):
        raise Damaged(f"found {type(stored).__name__} where a dict belongs")
    if type(stored.get(key)) is not kind:
        raise Damaged(f"{key!r} is missing or is not of type {kind.__name__}")
    return stored[key]


class Damaged(ValueError):
    """Says what is wrong with a stored value, and leaves the advice to whoever knows its origin."""
