"""One open log file, read in a way that notices when it is overwritten. Every call blocks."""

import errno
import os
import stat
from typing import NamedTuple

from stream_detect._aio.tail.position import BEFORE_SIZE, HEAD_SIZE, Bookmark, fingerprint

READ_SIZE = 512 * 1024

#: The widest code unit, and so the most NULs that can belong to the first character after a hole.
_UNIT = 4


class Overwritten(Exception):
    """What was read from the file is no longer in it."""


class Place(NamedTuple):
    inode: int
    offset: int
    head: bytes
    before: bytes

    def bookmark(self, *, skipping: bool = False) -> Bookmark:
        digest = fingerprint(self.head, self.before)
        return Bookmark(self.inode, self.offset, len(self.head), digest, skipping)


def microseconds(status: os.stat_result) -> int:
    return max(status.st_mtime_ns // 1000, 0)


class LogFile:
    """Kept open throughout, so that its inode cannot be given to another file."""

    def __init__(self, path: str) -> None:
        # Opening a pipe would block the thread for good.
        if not stat.S_ISREG(mode := os.stat(path).st_mode):
            code = errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL
            raise OSError(code, "tail follows regular files; use lines() for a pipe", path)
        self._file = open(path, "rb", buffering=0)  # noqa: SIM115
        self.place = Place(self.status().st_ino, 0, self.read_at(0, HEAD_SIZE), b"")
        self._in_hole = True

    def close(self) -> None:
        self._file.close()

    def status(self) -> os.stat_result:
        return os.fstat(self._file.fileno())

    def read_at(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def move_to(self, offset: int) -> None:
        size = min(offset, BEFORE_SIZE)
        self.place = self.place._replace(offset=offset, before=self.read_at(offset - size, size))
        self._in_hole = offset == 0

    def resume(self, bookmark: Bookmark) -> bool:
        """Move to `bookmark`, and say whether this is the content that it was made in."""
        if self.status().st_size < bookmark.offset:
            return False
        self.move_to(bookmark.offset)
        head = self.place.head[: bookmark.head_size]
        return fingerprint(head, self.place.before) == bookmark.fingerprint

    def read(self) -> tuple[Place, bytes]:
        """The next bytes, and where they start."""
        inode, offset, known_head, before = self.place
        start = self.text_start(offset) if self._in_hole else offset
        data = self.read_at(start, READ_SIZE)
        # Checked after the read, so that bytes from after a truncation are never passed on.
        head = self.read_at(0, HEAD_SIZE)
        if (
            not head.startswith(known_head)
            or self.read_at(offset - len(before), len(before)) != before
        ):
            raise Overwritten
        if start != offset:
            before = bytes(min(start, BEFORE_SIZE))
        if self._in_hole and not data.strip(b"\0"):
            data = b""
        else:
            self._in_hole = False
        after = (before + data[-BEFORE_SIZE:])[-BEFORE_SIZE:]
        self.place = Place(inode, start + len(data), head, after)
        return Place(inode, start, head, before), data

    def text_start(self, offset: int = 0) -> int:
        """Skip the NULs that copytruncate leaves when the writer keeps its old offset."""
        offset = self._skip_sparse(offset)
        while (block := self.read_at(offset, READ_SIZE)) and not block.lstrip(b"\0"):
            offset += len(block)
        offset += len(block) - len(block.lstrip(b"\0"))
        text = self.read_at(offset, READ_SIZE)
        # In UTF-16 and UTF-32 the last of them may be part of the first character.
        may_be_wide = offset < _UNIT or len(text) < _UNIT or b"\0" in text
        return offset - offset % _UNIT if may_be_wide else offset

    def _skip_sparse(self, offset: int) -> int:
        if not hasattr(os, "SEEK_DATA"):
            return offset
        try:
            return self._file.seek(offset, os.SEEK_DATA)
        except OSError:
            # No data from here on, or a file system that cannot tell.
            return offset
