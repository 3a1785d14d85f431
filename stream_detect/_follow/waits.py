"""Files that cannot be used yet: how long each has waited, and when to speak of it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from stream_detect._follow.archives import Archive, Incomplete
from stream_detect._follow.files import Identity, LogFile, Stat

#: Seconds. A waiting file is asked about at each tick, so after this its wait must be over.
_MEMORY = 3.0

logger = logging.getLogger("stream_detect")


@dataclass
class _Wait:
    stat: Stat
    since: float
    asked_at: float
    changed_at: float
    #: For an archive: whether we have tried to read it since it last changed.
    is_tried: bool = True
    is_reported: bool = False
    #: For a look-alike: the size that its original had at first.
    goal: int = 0


class Waits:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        #: For each path that cannot be opened: since when, and whether that has been reported.
        self.failures: dict[str, tuple[float, bool]] = {}
        self._archives: dict[Identity, _Wait] = {}
        self._copies: dict[Identity, _Wait] = {}

    def is_patient(self, path: str, now: float) -> bool:
        """Note a failure. True until it has lasted."""
        return now < self.failures.setdefault(path, (now, False))[0] + self._patience

    def must_report(self, path: str, now: float) -> bool:
        """Note a failure. True once, when it has lasted."""
        if self.is_patient(path, now) or self.has_reported(path):
            return False
        self.failures[path] = self.failures[path][0], True
        return True

    def has_reported(self, path: str) -> bool:
        return path in self.failures and self.failures[path][1]

    def copied_for(self, copy: Stat, original: Stat, now: float) -> float:
        """For how long a look-alike has been as long as its original was, or has not grown."""
        wait = _current(self._copies, copy, now)
        if not wait or wait.stat.path != copy.path:
            wait = self._copies[copy.identity] = _Wait(copy, now, now, now, goal=original.size)
        if wait.stat.size < min(copy.size, wait.goal):
            wait.changed_at = now
        wait.stat = copy
        return now - wait.changed_at

    def forget_copy(self, copy: Identity) -> None:
        self._copies.pop(copy, None)

    def is_overdue(self, archive: Identity) -> bool:
        """Whether an archive has been incomplete for so long that others should go ahead."""
        return archive in self._archives and self._archives[archive].is_reported

    @contextmanager
    def reading(self, file: LogFile, now: float) -> Iterator[None]:
        """Raises Incomplete for an archive that breaks off, until we give up and call it damaged.

        Decompressing is costly, so it is tried again only when the archive has stopped growing.
        """
        if not isinstance(file, Archive):
            yield
            return
        if wait := _current(self._archives, stat := file.stat(), now):
            is_unfinished = wait.is_tried or wait.stat != stat
            if is_unfinished and now >= wait.since + self._patience and not wait.is_reported:
                wait.is_reported = True
                logger.warning("%s is still not a complete archive", file.path)
            if wait.stat != stat:
                wait.stat, wait.changed_at, wait.is_tried = stat, now, False
                raise Incomplete
            file.is_damaged = wait.is_tried and now >= wait.changed_at + self._patience
            if wait.is_tried and not file.is_damaged:
                raise Incomplete
        try:
            yield
        except Incomplete:
            self._archives.setdefault(file.identity, _Wait(stat, now, now, now)).is_tried = True
            raise

    def forget_old(self, now: float) -> None:
        for waits in self._archives, self._copies:
            for wait in [wait for wait in waits.values() if now > wait.asked_at + _MEMORY]:
                del waits[wait.stat.identity]


def _current(waits: dict[Identity, _Wait], stat: Stat, now: float) -> _Wait | None:
    """None if there is no wait, or it was that of an earlier file with the same inode."""
    wait = waits.pop(stat.identity, None)
    if not wait or stat.size < wait.stat.size or now > wait.asked_at + _MEMORY:
        return None
    waits[stat.identity], wait.asked_at = wait, now
    return wait
