"""Files as bytes at offsets, whether they are plain or compressed. Every call blocks."""

import bz2
import errno
import gzip
import lzma
import os
import stat
import sys
import zlib
from collections.abc import Callable
from io import BufferedIOBase, FileIO
from typing import NamedTuple, Self

from stream_detect._follow.holes import HOLE
from stream_detect._follow.names import is_compressed

#: A file is known by this many bytes at its start.
HEAD_SIZE = 1024

_BLOCK = 256 * 1024
#: An Archive can go back this far without starting again.
_LOOK_BACK = 64 * 1024
_FORMATS: dict[bytes, Callable[[FileIO], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_LONGEST_MAGIC = max(map(len, _FORMATS))


class Incomplete(Exception):
    """A compressed file breaks off. It is damaged, or is still being written."""


class Entry(NamedTuple):
    """A name in a folder, at one moment."""

    path: str
    device: int
    inode: int
    size: int
    #: In microseconds since 1970.
    modified: int

    @classmethod
    def of(cls, path: str, status: os.stat_result) -> "Entry":
        modified = max(status.st_mtime_ns // 1000, 0)
        return cls(path, status.st_dev, status.st_ino, status.st_size, modified)

    @property
    def version(self) -> tuple[int, int, int]:
        """Equal for a file that has not changed, even if it was renamed."""
        return self[2:]

    def is_same_file(self, other: "Entry | None") -> bool:
        return other is not None and self[1:3] == other[1:3]


def look_up(path: str) -> Entry | None:
    """None unless `path` leads to a regular file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return Entry.of(path, status) if stat.S_ISREG(status.st_mode) else None


def refuse_special(path: str) -> None:
    """Raise OSError unless `path` is a regular file, or is not there."""
    try:
        mode = os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return
    if not stat.S_ISREG(mode):
        code = errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL
        raise OSError(code, "tail follows regular files; use lines() for a pipe", path)


class LogFile:
    """An open file. While it is open, its inode cannot be given to another."""

    is_archive = False
    #: We cannot decompress any of it, so it is known by its raw bytes.
    is_opaque = False

    def __init__(self, path: str) -> None:
        self.path = path
        self._file = open(path, "rb", buffering=0, opener=_open_descriptor)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def entry(self) -> Entry:
        return Entry.of(self.path, os.fstat(self._file.fileno()))

    def is_deleted(self) -> bool:
        return os.fstat(self._file.fileno()).st_nlink == 0

    def size(self) -> int:
        return self.entry().size

    def read_at(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def read_before(self, offset: int, size: int) -> bytes:
        start = max(offset - size, 0)
        return self.read_at(start, offset - start)

    def head(self) -> bytes:
        """The first bytes that are really there."""
        head = self.read_at(0, HEAD_SIZE)
        if head.startswith(b"\0"):
            start = self.skip_nuls(0)
            head = b"" if start is None else self.read_at(start, HEAD_SIZE)
        return head.partition(HOLE)[0].rstrip(b"\0")

    def is_empty(self) -> bool:
        return not self.head()

    def skip_nuls(self, offset: int) -> int | None:
        """Where the next byte other than NUL is."""
        while block := self.read_at(offset, _BLOCK):
            if text := block.lstrip(b"\0"):
                return offset + len(block) - len(text)
            offset = self._skip_sparse(offset + len(block))
        return None

    def _skip_sparse(self, offset: int) -> int:
        if sys.platform == "win32" or self.is_archive:
            return offset
        try:
            return self._file.seek(offset, os.SEEK_DATA)
        except OSError:
            # No data from here on, or a file system that cannot tell.
            return offset


class Archive(LogFile):
    """Offsets count the bytes that come out. Going back means starting again, so it is slow."""

    is_archive = True

    def __init__(self, path: str) -> None:
        super().__init__(path)
        #: We have stopped waiting for the rest, so it ends where it breaks off.
        self.is_damaged = False
        self._stream: BufferedIOBase | None = None
        #: What came out last, and where that ends.
        self._recent, self._end = b"", 0
        self._head: bytes | None = None

    def head(self) -> bytes:
        if self._head is None:
            self._head = super().head()
            if self.is_damaged and not self._head:
                self._head, self.is_opaque = super().read_at(0, HEAD_SIZE), True
        return self._head

    def size(self) -> int:
        self.read_at(sys.maxsize, 1)
        return self._end

    def read_at(self, offset: int, size: int) -> bytes:
        if self._stream is None or offset < self._end - len(self._recent):
            self._rewind()
        try:
            while (
                self._end < offset + size and self._stream and (more := self._stream.read1(_BLOCK))
            ):
                keep = max(self._end - offset, 0) + _LOOK_BACK
                self._recent, self._end = self._recent[-keep:] + more, self._end + len(more)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            self._stream = None
            if not self.is_damaged:
                raise Incomplete from error
        start = offset - (self._end - len(self._recent))
        return self._recent[start : start + size]

    def _rewind(self) -> None:
        magic = super().read_at(0, _LONGEST_MAGIC)
        self._file.seek(0)
        self._recent, self._end = b"", 0
        openers = [opener for start, opener in _FORMATS.items() if magic.startswith(start)]
        self._stream = openers[0](self._file) if openers else None
        if not openers and not self.is_damaged:
            raise Incomplete


def open_file(path: str) -> LogFile:
    file = LogFile(path)
    if not is_compressed(path):
        return file
    magic = file.read_at(0, _LONGEST_MAGIC)
    if len(magic) == _LONGEST_MAGIC and not magic.startswith(tuple(_FORMATS)):
        file.is_opaque = True
        return file
    file.close()
    return Archive(path)


if sys.platform == "win32":
    import _winapi
    import msvcrt

    _SHARE_READ_WRITE_AND_DELETE = 7

    def _open_descriptor(path: str, flags: int) -> int:
        """Without FILE_SHARE_DELETE, the log's owner could not rename it."""
        handle = _winapi.CreateFile(
            path,
            _winapi.GENERIC_READ,
            _SHARE_READ_WRITE_AND_DELETE,
            _winapi.NULL,
            _winapi.OPEN_EXISTING,
            0,
            _winapi.NULL,
        )
        return msvcrt.open_osfhandle(handle, flags)

else:

    def _open_descriptor(path: str, flags: int) -> int:
        """A pipe that has taken the file's place must not block us for good."""
        return os.open(path, flags | os.O_NONBLOCK)
