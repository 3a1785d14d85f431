"""Open files as bytes at offsets, plain or compressed. Every call blocks.

A file is known again by its fingerprint: its first bytes, and those before the furthest place seen.
"""

import errno
import os
import stat
import sys
from contextlib import suppress
from enum import IntEnum
from hashlib import blake2b
from io import BufferedIOBase, FileIO
from itertools import count
from typing import ClassVar, NamedTuple, TypeAlias
from weakref import WeakValueDictionary
from zlib import crc32

from stream_detect._compression import (
    MAGIC_SIZE,
    UnsupportedArchive,
    compression_of,
    open_decompressed,
)
from stream_detect._follow.paths import is_compressed
from stream_detect._layout.binary import is_tar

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
    try:
        mode = os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return
    if not stat.S_ISREG(mode):
        code = errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL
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

    def has_become_archive(self) -> bool:
        """It may have been opened before its first bytes were written."""
        return not self.is_archive and bool(compression_of(self.read_at(0, MAGIC_SIZE)))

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


#: An Archive can go back this far without starting again.
_LOOK_BACK = 64 * 1024


class Incomplete(Exception):
    """A compressed file breaks off. It is damaged, or is still being written."""


class Archive(LogFile):
    """Offsets count the bytes that come out. Going back means starting again, so it is slow."""

    is_archive = True

    def __init__(self, path: str, raw: FileIO) -> None:
        super().__init__(path, raw)
        #: We have stopped waiting for the rest, so it ends where it breaks off.
        self.is_damaged = False
        self._stream: BufferedIOBase | None = None
        #: What came out last, and where that ends.
        self._recent, self._end = b"", 0

    def head(self) -> bytes:
        head = super().head()
        if not head and self._stream is None:
            self.is_opaque = True
            return read_raw(self._raw, 0, HEAD_SIZE)
        return head

    def size(self) -> int:
        self.read_at(sys.maxsize, 1)
        return self._end

    def read_at(self, offset: int, size: int) -> bytes:
        try:
            if self._stream is None or offset < self._end - len(self._recent):
                self._rewind()
            while (
                self._end < offset + size and self._stream and (more := self._stream.read1(BLOCK))
            ):
                keep = max(self._end - offset, 0) + _LOOK_BACK
                self._recent, self._end = self._recent[-keep:] + more, self._end + len(more)
        except Exception as error:
            # The decompressors' errors have no narrower base in common.
            self._stream = None
            if not self.is_damaged:
                raise Incomplete from error
        start = offset - (self._end - len(self._recent))
        return self._recent[start : start + size]

    def _rewind(self) -> None:
        self._recent, self._end, self._stream = b"", 0, None
        magic = read_raw(self._raw, 0, MAGIC_SIZE)
        if compression := compression_of(magic):
            self._raw.seek(0)
            with suppress(UnsupportedArchive):
                stream = open_decompressed(self._raw, compression)
                first = stream.read1(BLOCK)
                if not is_tar(first[:HEAD_SIZE]):
                    self._stream, self._recent, self._end = stream, first, len(first)
        elif len(magic) < MAGIC_SIZE:
            raise EOFError


def open_file(path: str) -> LogFile:
    """A file is an archive if its name or its first bytes say so."""
    raw = FileIO(path, opener=_open_descriptor)
    try:
        is_archive = is_compressed(path) or compression_of(read_raw(raw, 0, MAGIC_SIZE))
        return Archive(path, raw) if is_archive else LogFile(path, raw)
    except BaseException:
        raw.close()
        raise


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


#: The limit where the system sets none.
_UNLIMITED = 1 << 19


def descriptor_budget() -> int:
    """Half of the process's descriptors.

    None on Windows, where an open file cannot be replaced, and may keep its name when it is
    deleted. Either would break the rotator.
    """
    if sys.platform == "win32":
        return 0
    import resource

    allowed = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _UNLIMITED if allowed == resource.RLIM_INFINITY else allowed // 2


class Descriptors:
    """One follower's view. A file that is open can still be read after it has been deleted."""

    def __init__(self, most_open: int) -> None:
        self._most_open = most_open
        self._kept: WeakValueDictionary[Identity, LogFile] = WeakValueDictionary()

    @property
    def is_overdrawn(self) -> bool:
        return len(LogFile.all_open) > self._most_open

    @property
    def has_room(self) -> bool:
        return len(LogFile.all_open) < self._most_open

    @property
    def has_room_for_idle(self) -> bool:
        """Files that have been read to their end leave half of the limit to those that have not."""
        return len(LogFile.all_open) <= self._most_open // 2

    def keep(self, file: LogFile) -> LogFile:
        self._kept[file.identity] = file
        return file

    def find(self, identity: Identity) -> LogFile | None:
        file = self._kept.get(identity)
        return None if file is None or file.is_closed else file


def _close_parents_files() -> None:
    """A forked child would otherwise keep deleted logs on the disk for as long as it lives."""
    while LogFile.all_open:
        LogFile.all_open.pop().close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_parents_files)
