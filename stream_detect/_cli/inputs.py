"""Finding and opening what the commands read."""

import mmap
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.reports import Reporter

CHUNK_SIZE = 1 << 16
LARGEST_READ_WHOLE = 1 << 24


def open_input(path: str, buffering: int = -1) -> BinaryIO:
    is_named = path != STANDARD_STREAM
    return open(path if is_named else 0, "rb", buffering, closefd=is_named)


def contents(path: str) -> bytes | mmap.mmap:
    """All of an input. A large one is mapped, from a temporary copy if it is not a file."""
    with open_input(path) as file:
        if path != STANDARD_STREAM and os.fstat(file.fileno()).st_size > LARGEST_READ_WHOLE:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        head = file.read(LARGEST_READ_WHOLE)
        if len(head) < LARGEST_READ_WHOLE:
            return head
        with tempfile.TemporaryFile() as copy:
            copy.write(head)
            shutil.copyfileobj(file, copy)
            copy.flush()
            return mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)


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
