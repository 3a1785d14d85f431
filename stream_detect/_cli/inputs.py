"""Finding and opening what the commands read."""

import os
import re
import zlib
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from importlib import import_module
from io import BufferedReader

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.reports import Reporter

CHUNK_SIZE = 1 << 18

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


def files_in(paths: Iterable[str], reporter: Reporter) -> Iterator[str]:
    """The paths, with each folder replaced by the regular files under it, in order of name."""
    for path in paths:
        if path == STANDARD_STREAM or not os.path.isdir(path):
            yield path
            continue
        walk = os.walk(path, onerror=lambda error: reporter.fail(error.filename, error))
        for folder, subfolders, names in walk:
            subfolders.sort()
            # Opening a pipe or a device that merely lies in a folder could block for ever.
            yield from filter(os.path.isfile, (os.path.join(folder, n) for n in sorted(names)))
