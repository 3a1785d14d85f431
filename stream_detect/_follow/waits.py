"""Files that cannot be used yet: how long each has waited, and when to speak of it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from stream_detect._follow.archives import Archive, Incomplete
from stream_detect._follow.files import Identity, LogFile, Stat

#: Seconds for which a file that cannot be opened, or is not complete, is retried in silence.
FILE_PATIENCE = 5.0
#: Seconds after which a wait that nobody has asked about is forgotten.
_MEMORY = 60.0

logger = logging.getLogger("stream_detect")


@dataclass
class _Wait:
    since: float
    asked_at: float
    changed_at: float
    stat: Stat | None = None
    is_reported: bool = False
    #: For an archive: whether we have tried to read it since it last changed.
    is_tried: bool = True
    #: For a look-alike: the size that its original had at first.
    goal: int = 0


class Waits:
    def __init__(self) -> None:
        self._failures: dict[str, _Wait] = {}
        self._archives: dict[Identity, _Wait] = {}
        self._copies: dict[Identity, _Wait] = {}

    def failed(self, path: str, now: float) -> float:
        """Note a failure to use the file. Returns for how long it has been failing."""
        wait = self._failures.setdefault(path, _Wait(now, now, now))
        wait.asked_at = now
        return now - wait.since

    def must_report(self, path: str, now: float) -> bool:
        """Note a failure. True once, when it has lasted."""
        is_lasting, wait = self.failed(path, now) >= FILE_PATIENCE, self._failures[path]
        was_reported, wait.is_reported = wait.is_reported, is_lasting
        return is_lasting and not was_reported

    def is_patient(self, path: str, now: float) -> bool:
        return self.failed(path, now) < FILE_PATIENCE

    def succeeded(self, path: str) -> None:
        self._failures.pop(path, None)

    def failing_paths(self) -> list[str]:
        return list(self._failures)

    def has_reported(self, path: str) -> bool:
        return path in self._failures and self._failures[path].is_reported

    def copied_for(self, copy: Stat, original: Stat, now: float) -> float:
        """For how long a look-alike has been as long as its original was, or has not grown."""
        wait = self._copies.setdefault(copy.identity, _Wait(now, now, now, goal=original.size))
        if wait.stat and wait.stat.size < min(copy.size, wait.goal):
            wait.changed_at = now
        wait.stat, wait.asked_at = copy, now
        return now - wait.changed_at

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
        stat, wait = file.stat(), self._archives.get(file.identity)
        if wait:
            wait.asked_at = now
            is_unfinished = wait.is_tried or wait.stat != stat
            if is_unfinished and now >= wait.since + FILE_PATIENCE and not wait.is_reported:
                wait.is_reported = True
                logger.warning("%s is still not a complete archive", file.path)
            if wait.stat != stat:
                wait.stat, wait.changed_at, wait.is_tried = stat, now, False
                raise Incomplete
            file.is_damaged = wait.is_tried and now >= wait.changed_at + FILE_PATIENCE
            if wait.is_tried and not file.is_damaged:
                raise Incomplete
        try:
            yield
        except Incomplete:
            self._archives.setdefault(file.identity, _Wait(now, now, now, stat)).is_tried = True
            raise

    def forget_old(self, now: float) -> None:
        self._failures = {k: w for k, w in self._failures.items() if now < w.asked_at + _MEMORY}
        self._archives = {k: w for k, w in self._archives.items() if now < w.asked_at + _MEMORY}
        self._copies = {k: w for k, w in self._copies.items() if now < w.asked_at + _MEMORY}
