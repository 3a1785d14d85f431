"""Opening and reading what the commands read."""

import os
import re
import stat
import zlib
from argparse import ArgumentParser
from collections.abc import Iterator
from importlib import import_module
from io import BufferedReader
from itertools import islice

from stream_detect._cli.arguments import STANDARD_STREAM

CHUNK_SIZE = 1 << 18
#: A file of up to this size is read once and kept in memory, and so is its UTF-8.
LARGEST_KEPT = 1 << 22
#: Windows would otherwise translate line ends, and opening a pipe would wait for its writer.
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)

#: Each group is named after the module that reads such a file.
_COMPRESSED = rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<lzma>\xfd7zXZ\0)"


def add_decompress_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-z", "--decompress", action="store_true", help="look inside gzip, bzip2 and xz files"
    )


def open_input(path: str) -> BufferedReader:
    is_named = path != STANDARD_STREAM
    return open(path if is_named else 0, "rb", closefd=is_named)


def chunks_of(file: BufferedReader, *, decompress: bool = False) -> Iterator[bytes]:
    """The file's bytes as they come. With `decompress`, what it holds if it is compressed."""
    if decompress and (match := re.match(_COMPRESSED, file.peek())):
        return _decompressed(file, str(match.lastgroup))
    return iter(lambda: file.read1(CHUNK_SIZE), b"")


def _decompressed(file: BufferedReader, module: str) -> Iterator[bytes]:
    library = import_module(module)
    try:
        with library.open(file) as archive:
            yield from chunks_of(archive)
    except (OSError, EOFError, zlib.error, getattr(library, "LZMAError", OSError)) as error:
        raise OSError(f"cannot be decompressed: {error}") from None


def read_start(path: str, size: int) -> bytes:
    """For a small file, making a file object would take as long as reading it."""
    descriptor = os.open(path, _READ_BYTES)
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


class WholeFile:
    """A regular file that can be read several times over. It is not left open in between."""

    def __init__(self, path: str, *, decompress: bool = False) -> None:
        self.path, self._decompress = path, decompress
        #: All the bytes, unless they are too many to keep.
        self.data: bytes | None = None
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

    def chunks(self) -> Iterator[bytes]:
        return self._read_again() if self.data is None else iter((self.data,))

    def head(self) -> bytes:
        """All of a small file, or the first chunk of a large one."""
        return next(self._read_again(), b"") if self.data is None else self.data

    def start(self) -> bytes:
        """As much of the file as may be kept in memory."""
        return b"".join(islice(self.chunks(), LARGEST_KEPT // CHUNK_SIZE + 1))

    def _read_again(self) -> Iterator[bytes]:
        with open(self.path, "rb") as file:
            yield from chunks_of(file, decompress=self._decompress)
