"""Files that cannot be used yet: how long to go on trying in silence, and what to report."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from stream_detect._follow.files import Archive, Entry, Incomplete, LogFile, open_file
from stream_detect._follow.tracks import Displaced
from stream_detect._tuning import FILE_PATIENCE


class Later(Exception):
    """Nothing can be decided now. Try again in a moment."""


class Unreadable(Exception):
    """A failure has lasted, and has been noted in `Retries.reports`."""


@dataclass
class _Trouble:
    since: float
    version: tuple[int, int, int] | None = None
    is_tried: bool = True
    is_reported: bool = False


class Retries:
    """One log's. Its user calls `forget` once a scan has gone well."""

    def __init__(self) -> None:
        self.reports: list[OSError] = []
        self._failures: dict[str, _Trouble] = {}
        self._incomplete: dict[int, _Trouble] = {}
        self._doubt: tuple[object, float] | None = None

    @property
    def has_failures(self) -> bool:
        return bool(self._failures)

    def open(self, entry: Entry, now: float) -> LogFile:
        try:
            file = open_file(entry.path)
        except FileNotFoundError:
            raise Displaced from None
        except OSError as error:
            raise self.failure(entry.path, error, now) from error
        if not file.entry().is_same_file(entry):
            file.close()
            raise Displaced
        self.succeeded(entry.path)
        return file

    def failure(self, path: str, error: OSError, now: float) -> Later | Unreadable:
        trouble = self._failures.setdefault(path, _Trouble(now))
        if now < trouble.since + FILE_PATIENCE:
            return Later()
        if not trouble.is_reported:
            trouble.is_reported = True
            self.reports.append(OSError(error.errno, error.strerror, path))
        return Unreadable()

    def succeeded(self, path: str) -> None:
        self._failures.pop(path, None)

    def forget(self, present: list[Entry], log_path: str) -> None:
        """Drop the troubles of files that are gone."""
        paths, inodes = {log_path, *(e.path for e in present)}, {e.inode for e in present}
        self._failures = {path: t for path, t in self._failures.items() if path in paths}
        self._incomplete = {inode: t for inode, t in self._incomplete.items() if inode in inodes}
        self._doubt = None

    def insist(self, evidence: object, patience: float, now: float) -> None:
        """Raise Later until the same `evidence` has been seen for so long."""
        if not self._doubt or self._doubt[0] != evidence:
            self._doubt = evidence, now
        if now < self._doubt[1] + patience:
            raise Later

    @contextmanager
    def reading(self, file: LogFile, now: float) -> Iterator[None]:
        """An archive that breaks off is tried again each time that it has stopped growing."""
        if not isinstance(file, Archive):
            yield
            return
        entry = file.entry()
        if trouble := self._incomplete.get(entry.inode):
            if trouble.version != entry.version:
                self._incomplete[entry.inode] = _Trouble(now, entry.version, is_tried=False)
                raise Later
            file.is_damaged = trouble.is_tried and now >= trouble.since + FILE_PATIENCE
            if trouble.is_tried and not file.is_damaged:
                raise Later
        try:
            yield
        except Incomplete:
            self._incomplete[entry.inode] = _Trouble(now, entry.version)
            raise Later from None
