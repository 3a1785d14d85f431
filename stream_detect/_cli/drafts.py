"""Writing a file so that, whatever happens, it is either as it was or whole."""

import os
import shutil
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NoReturn

_PREFIX, _SUFFIX = ".stream-detect-", ".draft"
_TERMINATING = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP")]


class Draft:
    """A hidden file, beside the `target` that it is to become."""

    def __init__(self, file: BinaryIO, target: str) -> None:
        self.file, self.path, self._target = file, file.name, target
        self.is_committed = False

    def take_attributes(self, original: str, status: os.stat_result) -> None:
        """Call it after the last write, which would change the time."""
        self.file.flush()
        # The owner comes first, since changing it clears the set-ID bits.
        has_owner = copy_owner(status, self.path)
        shutil.copystat(original, self.path)
        if not has_owner:
            os.chmod(self.path, status.st_mode & ~(stat.S_ISUID | stat.S_ISGID))

    def commit(self, *, over: os.stat_result | None) -> None:
        """Put it in place. `over` is the target as it was, if that must not be lost."""
        if over:
            # Without this, a power cut could leave neither the old bytes nor the new.
            self.file.flush()
            os.fsync(self.file.fileno())
            if _has_changed(self._target, over):
                raise OSError("was changed by something else meanwhile")
        self.file.close()
        os.replace(self.path, self._target)
        self.is_committed = True


@contextmanager
def drafting(target: str, *, private: bool) -> Iterator[Draft]:
    """A draft, which is deleted unless the block commits it."""
    path = os.path.join(os.path.dirname(target), f"{_PREFIX}{os.urandom(8).hex()}{_SUFFIX}")
    mode = 0o600 if private else 0o666
    draft = None
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield (draft := Draft(file, target))
    finally:
        if not (draft and draft.is_committed):
            with suppress(FileNotFoundError):
                os.unlink(path)


def is_draft(name: str) -> bool:
    return name.startswith(_PREFIX) and name.endswith(_SUFFIX)


def copy_owner(status: os.stat_result, path: str) -> bool:
    """Return whether it worked. Only root can give a file away; others may keep its group."""
    if not hasattr(os, "chown"):
        return False
    try:
        os.chown(path, status.st_uid, status.st_gid)
    except OSError:
        with suppress(OSError):
            os.chown(path, -1, status.st_gid)
        return False
    return True


def _has_changed(path: str, before: os.stat_result) -> bool:
    now = os.stat(path)
    is_as_it_was = (now.st_size, now.st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    return not (is_as_it_was and os.path.samestat(now, before))


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Make a request to terminate unwind the stack, so that drafts are deleted."""
    handled = [one for one in _TERMINATING if signal.getsignal(one) is signal.SIG_DFL]

    def leave(number: int, frame: object) -> NoReturn:
        # A second signal must not interrupt the cleaning up.
        for one in handled:
            signal.signal(one, signal.SIG_IGN)
        raise SystemExit(128 + number)

    for one in handled:
        signal.signal(one, leave)
    try:
        yield
    finally:
        for one in handled:
            signal.signal(one, signal.SIG_DFL)
