"""How many files may stay open. The limit is one for the whole process."""

import os
import sys
from contextlib import suppress
from weakref import WeakValueDictionary

from stream_detect._follow.files import Identity, LogFile

#: The limit where the system sets none.
_UNLIMITED = 1 << 19
_MACOS_OPEN_MAX = 10_240


def limit() -> int:
    """Half of the process's descriptors.

    None on Windows, where an open file cannot be replaced, and may keep its name when it is
    deleted. Either would break the rotator.
    """
    if sys.platform == "win32":
        return 0
    import resource

    allowed = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _UNLIMITED if allowed == resource.RLIM_INFINITY else allowed // 2


def raise_soft_limit() -> None:
    """For a program that owns its process. The usual 1,024 is only there to suit `select`."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS says that it has no hard limit, and yet refuses more than OPEN_MAX.
        wanted = _MACOS_OPEN_MAX if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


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
