"""Writing a file so that, whatever happens, it is either as it was or whole.

The new bytes go into a draft, a temporary file in the same folder, which is then renamed.
"""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter, FileIO
from typing import BinaryIO

_PREFIX, _SUFFIX = ".stream-detect-", ".draft"
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class Draft:
    """An open file that is to become `target`."""

    def __init__(self, file: BinaryIO, path: str, target: str) -> None:
        self.file, self.path, self._target = file, path, target
        self.is_committed = False

    def commit(self, *, durable: bool = True) -> None:
        """Put the draft in the target's place. On Windows, nobody may have the target open.

        If it is `durable`, both its bytes and its name are on disk when this returns.
        """
        if durable:
            self.sync()
        self.file.close()
        os.replace(self.path, self._target)
        self.is_committed = True
        if durable:
            sync_folder(os.path.dirname(self._target))

    def sync(self) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())


@contextmanager
def drafting(target: str, *, mode: int = 0o666, path: str | None = None) -> Iterator[Draft]:
    """A draft, which is deleted unless the block commits it.

    It has a random, hidden name. A caller that is the target's only writer can name a `path`
    instead, so that the drafts of killed processes do not pile up.
    """
    if path is None:
        folder = target.removesuffix(os.path.basename(target))
        path = f"{folder}{_PREFIX}{os.urandom(8).hex()}{_SUFFIX}"
    else:
        _remove(path)
    draft = None
    try:
        # For a small file, `open` would take as long as writing it.
        with BufferedWriter(FileIO(os.open(path, _CREATE, mode), "w")) as file:
            yield (draft := Draft(file, path, target))
    finally:
        if not (draft and draft.is_committed):
            _remove(path)


def write_atomically(target: str, data: bytes, *, draft_path: str | None = None) -> None:
    """Replace the file, or create it. It is on disk when this returns."""
    with drafting(target, path=draft_path) as draft:
        draft.file.write(data)
        draft.commit()


def is_draft(name: str) -> bool:
    """Whether a file's name is one of the random ones that `drafting` gives."""
    return name.startswith(_PREFIX) and name.endswith(_SUFFIX)


def sync_folder(folder: str) -> None:
    """Put the folder's list of names on disk, where the system has a way to ask for that."""
    if sys.platform == "win32":
        return
    try:
        descriptor = os.open(folder or os.curdir, os.O_RDONLY)
    except PermissionError:
        # A folder may be writable and yet not readable.
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot sync a folder.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        if sys.platform == "win32":
            # A draft may have been made read-only, and Windows does not delete such a file.
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)
