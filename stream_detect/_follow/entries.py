"""What a listing says of the disk: all the evidence that `reconcile` decides by."""

from dataclasses import dataclass, field
from enum import Enum, auto

from stream_detect._follow.files import Identity, LogFile, Stat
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


@dataclass(eq=False, slots=True)
class Entry:
    """A file on disk. If we hold it open, it need not have a name that we can see."""

    stat: Stat
    #: Its path, or else the last that it had.
    name: str
    #: All the paths that lead to it.
    paths: list[str]
    handle: LogFile | None = None

    #: The log whose name it has, and the log whose name it had when we opened it.
    log: Log | None = None
    first_log: Log | None = None
    #: Rises with the time at which we opened it under that name.
    sighting: int | None = None
    #: Whether it was made under that name, rather than renamed to it.
    was_created: bool = False
    rotation_of: dict[Log, Stamp] = field(default_factory=dict)
    #: Whether a glob asks for it, and whether one would if it were not compressed.
    is_wanted: bool = False
    is_wanted_when_plain: bool = False
    #: Whether it is named as an archive, and the name without that suffix is taken too.
    has_plain_twin: bool = False

    content: Content = Content.KNOWN
    is_archive: bool = False
    head: bytes = b""
    fingerprint: Fingerprint = Fingerprint()  # noqa: RUF009 (it is immutable)
    matches: dict[KnownFile, Match] = field(default_factory=dict)
    #: The entries that start with all of its bytes, and for how many seconds that has been so.
    originals: list["Entry"] = field(default_factory=list)
    copied_for: float = 0.0

    def logs(self) -> list[Log]:
        """All that it may belong to."""
        return [log for log in (self.log, self.first_log, *self.rotation_of) if log]


@dataclass
class Listing:
    now: float
    #: Files modified before this time, in microseconds, are too old to be read.
    too_old: int = 0
    entries: dict[Identity, Entry] = field(default_factory=dict)
    #: The logs that were looked at, each with the entries that may belong to it.
    logs: dict[Log, dict[Entry, None]] = field(default_factory=dict)
    #: Known files that have been deleted, but that we hold open with their content whole.
    deleted: set[KnownFile] = field(default_factory=set)
    #: Logs of which some files could not be looked for.
    incomplete: set[Log] = field(default_factory=set)
    #: Logs for which the very folder that a glob starts from is missing. It may come back.
    unmounted: set[Log] = field(default_factory=set)
    #: Whether files were seen to move while it was being taken, so that it may lack some.
    is_unsteady: bool = False
    failures: list[tuple[Log, OSError]] = field(default_factory=list)
    #: The files that were opened for this listing.
    opened: list[LogFile] = field(default_factory=list)
