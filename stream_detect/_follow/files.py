"""Plain files as bytes at offsets. Every call blocks."""

import errno
import os
import stat
import sys
from io import FileIO
from itertools import count
from typing import ClassVar, NamedTuple, Self, TypeAlias

#: A file is known by this many bytes at its start.
HEAD_SIZE = 1024
#: No text has this many NULs in a row, so they stand for bytes that are not there.
HOLE = bytes(8)
BLOCK = 256 * 1024

#: A device and an inode.
Identity: TypeAlias = tuple[int, int]

_serials = count()


class Displaced(Exception):
    """The file has been renamed, removed or overwritten. It takes a listing to say which."""


class Stat(NamedTuple):
    """What the system said of a file at one moment. The path is empty if it has none."""

    path: str
    device: int
    inode: int
    size: int
    #: In microseconds since 1970.
    modified: int

    @classmethod
    def of(cls, path: str, status: os.stat_result) -> "Stat":
        modified = max(status.st_mtime_ns // 1000, 0)
        return cls(path, status.st_dev, status.st_ino, status.st_size, modified)

    @property
    def identity(self) -> Identity:
        return self[1:3]

    @property
    def version(self) -> tuple[int, int, int]:
        """Equal for a file that has not changed, even if it was renamed."""
        return self[2:]


def stat_file(path: str) -> Stat | None:
    """None unless `path` leads to a regular file. Raises OSError if we cannot tell."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Stat.of(path, status) if stat.S_ISREG(status.st_mode) else None


def look_up(path: str) -> Stat | None:
    """None unless `path` is known to lead to a regular file."""
    try:
        return stat_file(path)
    except OSError:
        return None


def refuse_special(path: str) -> None:
    """Raise OSError unless `path` is a regular file, or is not there."""
    if not stat_file(path) and os.path.exists(path):
        code = errno.EISDIR if os.path.isdir(path) else errno.EINVAL
        raise OSError(code, "tail follows regular files; use lines() for a pipe", path)


class LogFile:
    """An open file. While it is open, its inode cannot be given to another."""

    #: The descriptors of all that are open in this process.
    all_open: ClassVar[set[FileIO]] = set()

    is_archive = False
    #: We cannot decompress any of it, so it is known by its raw bytes.
    is_opaque = False
    #: The system has told us that it was made under a log's name.
    was_created = False

    def __init__(self, path: str, raw: FileIO) -> None:
        #: The name under which it was opened.
        self.path = path
        self._raw = raw
        self.identity = self.stat().identity
        #: Rises with each file that is opened.
        self.serial = next(_serials)
        self.all_open.add(raw)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.all_open.discard(self._raw)
        self._raw.close()

    @property
    def is_closed(self) -> bool:
        return self._raw.closed

    def stat(self, path: str = "") -> Stat:
        return Stat.of(path, os.fstat(self._raw.fileno()))

    def is_deleted(self) -> bool:
        return os.fstat(self._raw.fileno()).st_nlink == 0

    def size(self) -> int:
        return os.fstat(self._raw.fileno()).st_size

    def read_at(self, offset: int, size: int) -> bytes:
        return read_raw(self._raw, offset, size)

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

    def skip_nuls(self, offset: int) -> int | None:
        """Where the next byte other than NUL is."""
        while block := self.read_at(offset, BLOCK):
            if text := block.lstrip(b"\0"):
                return offset + len(block) - len(text)
            offset = self._skip_sparse(offset + len(block))
        return None

    def _skip_sparse(self, offset: int) -> int:
        if sys.platform == "win32" or self.is_archive:
            return offset
        try:
            return self._raw.seek(offset, os.SEEK_DATA)
        except OSError:
            # No data from here on, or a file system that cannot tell.
            return offset


def open_raw(path: str) -> FileIO:
    return FileIO(path, opener=_open_descriptor)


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

    def read_raw(raw: FileIO, offset: int, size: int) -> bytes:
        raw.seek(offset)
        return raw.read(size)

else:

    def _open_descriptor(path: str, flags: int) -> int:
        """A pipe that has taken the file's place must not block us for good."""
        return os.open(path, flags | os.O_NONBLOCK)

    def read_raw(raw: FileIO, offset: int, size: int) -> bytes:
        return os.pread(raw.fileno(), size, offset)
