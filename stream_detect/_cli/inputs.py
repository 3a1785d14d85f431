"""Opening and reading what the commands read."""

import codecs
import os
import stat
from argparse import ArgumentParser
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from io import BufferedIOBase, BufferedReader, BytesIO, FileIO
from typing import Any

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._compression import (
    UnsupportedArchive,
    compression_of,
    may_start_archive,
    open_decompressed,
)
from stream_detect._errors import StreamDetectError
from stream_detect._layout.plain import plain_encoding
from stream_detect._sync.sources import next_chunk

CHUNK_SIZE = 1 << 18
#: A file of up to this size is read once and kept in memory, and so is its UTF-8.
LARGEST_KEPT = 1 << 22
#: Windows would otherwise translate line ends, and opening a pipe would wait for its writer.
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
#: Windows PowerShell reads UTF-8 only after a BOM, and so do the installers' compilers.
POWERSHELL_SUFFIXES = ".ps1", ".psm1", ".psd1"
_INSTALLER_SUFFIXES = ".iss", ".isl", ".nsi", ".nsh"


def add_decompress_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-z", "--decompress", action="store_true", help="look inside gzip, bzip2, xz, zstd and zip"
    )


class _Pipe(FileIO):
    """For `peek` and the decompressors, which would take a pause in a pipe for its end."""

    def readinto(self, buffer: Any) -> int:
        data = b""
        # No read ends inside an archive's first bytes, since `peek` reads only once.
        while may_start_archive(data):
            if not (more := next_chunk(self, self.read, len(buffer) - len(data))):
                break
            data += more
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_input(path: str, *, decompress: bool = False) -> Iterator[BufferedIOBase]:
    """With `decompress`, what the file holds if it is compressed."""
    is_named = path != STANDARD_STREAM
    raw = _Pipe if decompress and not (is_named and os.path.isfile(path)) else FileIO
    with BufferedReader(raw(path if is_named else 0, closefd=is_named)) as file:
        if not (compression := decompress and compression_of(file.peek())):
            yield file
            return
        try:
            with open_decompressed(file, compression) as archive:
                yield archive
        except (UnsupportedArchive, StreamDetectError):
            raise
        except Exception as error:
            # Each decompressor has errors of its own.
            raise OSError(f"cannot be decompressed: {error}") from None


class WholeFile:
    """A regular file that can be read several times over. It is not left open in between."""

    def __init__(self, path: str, *, decompress: bool = False, data: bytes | None = None) -> None:
        """With `data`, it stands for those bytes, and has no `status`."""
        self.path, self._decompress = path, decompress
        #: All the bytes, unless they are too many to keep.
        self.data = data
        if data is not None:
            return
        # For a small file, making a file object would take as long as reading it.
        descriptor = os.open(path, _READ_BYTES)
        try:
            self.status = os.fstat(descriptor)
            size = self.status.st_size
            if not stat.S_ISREG(self.status.st_mode):
                raise OSError("is not a regular file")
            if size <= LARGEST_KEPT and not decompress:
                data = os.read(descriptor, size + 1)
                self.data = data if len(data) == size else None
        finally:
            os.close(descriptor)

    def open(self) -> AbstractContextManager[BufferedIOBase]:
        if self.data is None:
            return open_input(self.path, decompress=self._decompress)
        return BytesIO(self.data)

    def chunks(self) -> Iterator[bytes]:
        """Each ends with a line, unless that is very long."""
        if self.data is not None:
            yield self.data
            return
        with self.open() as file:
            while chunk := file.read(CHUNK_SIZE):
                yield chunk + file.readline(CHUNK_SIZE)

    def head(self) -> bytes:
        """All of a small file, or the first chunk of a large one."""
        return next(self.chunks(), b"") if self.data is None else self.data

    def is_installer_script(self) -> bool:
        return self.path.lower().endswith(_INSTALLER_SUFFIXES)

    def needs_bom(self) -> bool:
        return self.path.lower().endswith(POWERSHELL_SUFFIXES + _INSTALLER_SUFFIXES)

    def plain_encoding(self) -> str | None:
        """ASCII or UTF-8, if that is so plain that the detector need not be asked."""
        found = "ascii"
        for chunk in self.chunks():
            # Between lines of our own, a BOM, a declaration or a last `~` leaves it plain.
            if not (encoding := plain_encoding(b"first line\n%b\n" % chunk)):
                return None
            found = found if encoding == "ascii" else encoding
        return found

    def is_valid_utf8(self) -> bool:
        try:
            deque(codecs.iterdecode(self.chunks(), "utf-8"), 0)
        except UnicodeDecodeError:
            return False
        return True
