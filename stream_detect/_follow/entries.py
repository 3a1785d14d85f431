"""What a listing says of the disk: all the evidence that `reconcile` decides by."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from stream_detect._follow.files import Identity, Stat
from stream_detect._follow.fingerprint import Fingerprint, Match
from stream_detect._follow.known import KnownFile
from stream_detect._follow.logs import Log
from stream_detect._follow.names import Stamp

#: The `sighting` of what has the live file's own descriptor, and so precedes all other new files.
HEIR = -1


class Content(Enum):
    #: It is plainly a known file, so it has not been read.
    KNOWN = auto()
    TEXT = auto()
    EMPTY = auto()
    #: It is compressed in a way that we cannot undo.
    OPAQUE = auto()
    #: It is incomplete or cannot be opened, and that may be over in a moment.
    PENDING = auto()
    #: The same, but it has lasted.
    UNREADABLE = auto()


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """A file on disk. If we hold it open, it need not have a name that we can see."""

    stat: Stat
    #: Its path, or else the last that it had, and all the paths that lead to it.
    name: str
    paths: tuple[str, ...]
    #: The log whose name it has, and those whose rotation it is named like.
    log: Log | None
    rotation_of: Mapping[Log, Stamp]
    #: Whether a glob asks for it, and whether one would if it were not compressed.
    is_wanted: bool
    is_wanted_when_plain: bool

    #: The log whose name it had when we opened it, and a number that rises with that time.
    first_log: Log | None
    sighting: int | None
    #: Whether it was made under that name, rather than renamed to it.
    was_created: bool

    content: Content
    is_archive: bool
    head: bytes
    fingerprint: Fingerprint
    matches: Mapping[KnownFile, Match]
    #: The entries that start with all of its bytes, and for how many seconds that has been so.
    originals: tuple[Identity, ...]
    copied_for: float

    def logs(self) -> list[Log]:
        """All that it may belong to."""
        return [log for log in (self.log, self.first_log, *self.rotation_of) if log]


class Listing(NamedTuple):
    now: float
    #: Files modified before this time, in microseconds, are too old to be read.
    too_old: int
    entries: Mapping[Identity, Entry]
    #: The logs that were looked at, each with the entries that may belong to it.
    logs: Mapping[Log, tuple[Entry, ...]]
    #: The inodes that we hold open for known files.
    held: frozenset[Identity]
    #: Known files that have been deleted, but that we hold open with their content whole.
    deleted: frozenset[KnownFile]
    #: Logs of which some files could not be looked for.
    incomplete: frozenset[Log]
    #: Logs for which the very folder that a glob starts from is missing. It may come back.
    unmounted: frozenset[Log]

    def occupant(self, log: Log) -> Entry | None:
        return next((entry for entry in self.logs[log] if log.path in entry.paths), None)
