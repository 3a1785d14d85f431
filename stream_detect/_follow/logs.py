"""What the follower knows: logs, the files that have had their names, and the gaps among those."""

import math
import os
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple
from zlib import crc32

from stream_detect._errors import GapError, GapKind
from stream_detect._follow.files import BLOCK, HOLE, Fingerprint, Identity, LogFile, Stat
from stream_detect._follow.paths import Example, Glob, Naming, Stamp, Style, files_or_folder
from stream_detect._follow.waits import HoleWait

_REASONS: dict[GapKind, str] = {
    "missing": (
        "a file was removed or overwritten before it had been read to its end, "
        "or has gone where only rotations= would find it"
    ),
    "truncated": "a file was truncated before it had been read to its end",
    "unseen": "a file may have come and gone unseen",
    "unreadable": "a file is damaged, or is in a format that is not read",
}


class Gap(NamedTuple):
    """The fields of a `GapError`."""

    kind: GapKind
    file_id: str | None = None
    offset: int | None = None
    is_certain: bool = False
    #: If there is more to say than the kind does.
    reason: str = ""

    def error(self, path: str) -> GapError:
        error = GapError(f"lines of {path} may be missing: {self.reason or _REASONS[self.kind]}")
        error.path = path
        error.kind, error.file_id, error.offset, error.is_certain = self[:4]
        return error


class State(StrEnum):
    #: It has its log's name.
    LIVE = auto()
    #: It has lost that name, and is being read or may get late writes.
    ROTATED = auto()
    #: It has been read to its end. If it grows, it becomes ROTATED again.
    FINISHED = auto()
    #: It was there before following began, or cannot be decompressed. It is never read.
    IGNORED = auto()
    #: It repeats the start of another file, which moves here if it is truncated or deleted.
    COPY = auto()
    #: Not a file, but the place among a log's files where lines may be missing.
    GAP = auto()


class Step(Enum):
    """What can happen to a file."""

    TOOK_NAME = auto()
    LOST_NAME = auto()
    READ_TO_END = auto()
    GREW = auto()


#: A step that is not listed for a state leaves the file in it.
_TRANSITIONS = {
    State.LIVE: {Step.LOST_NAME: State.ROTATED},
    State.ROTATED: {Step.TOOK_NAME: State.LIVE, Step.READ_TO_END: State.FINISHED},
    State.FINISHED: {Step.TOOK_NAME: State.LIVE, Step.GREW: State.ROTATED},
    State.IGNORED: {Step.TOOK_NAME: State.LIVE},
    State.COPY: {Step.TOOK_NAME: State.LIVE},
    State.GAP: {},
}
ACTIVE = State.LIVE, State.ROTATED
NEVER_READ = State.IGNORED, State.COPY


class Checkpoint(NamedTuple):
    """Where the next line starts."""

    offset: int = 0
    #: That line has already been reported as too long.
    skipping: bool = False


def _new_id() -> str:
    return os.urandom(16).hex()


@dataclass(eq=False, slots=True)
class KnownFile:
    """The consumer sets `delivered` and `committed`. All else is under the follower's lock."""

    #: Only `take_step` changes it.
    state: State
    #: As last seen.
    stat: Stat = Stat("", 0, 0, 0, 0)  # noqa: RUF009 (it is immutable)
    fingerprint: Fingerprint = Fingerprint()  # noqa: RUF009
    id: str = field(default_factory=_new_id)
    #: The bytes behind the fingerprint's head, if this process has seen them.
    head: bytes = b""
    handle: LogFile | None = None

    #: How far it has been read, handed to the consumer, and finished with by the consumer.
    offset: int = 0
    delivered: int = 0
    committed: Checkpoint = Checkpoint()  # noqa: RUF009
    #: How long it has been seen to be, and whether it may have grown where we could not see.
    length: int = 0
    may_be_longer: bool = False

    #: When a listing first lacked it, and whether we have given up looking.
    missing_since: float | None = None
    is_gone: bool = False
    #: It has failed a check or a read, so the next listing must look into it.
    is_suspect: bool = False
    #: It was found under a name that a glob asks for, and has not been renamed since.
    has_own_name: bool = False
    #: At the last stop, it had been read to its end and had not changed for a long time.
    was_quiet: bool = False
    #: When it was last rotated or gave data.
    active_at: float = 0.0
    #: An offset, and the bytes from there on. The watcher's thread sets it.
    captured: tuple[int, bytes] = 0, b""
    holes: HoleWait = field(default_factory=HoleWait)
    gap: Gap | None = None

    @classmethod
    def for_gap(cls, gap: Gap, in_doubt_since: float | None = None) -> "KnownFile":
        """It counts as one byte that has been read, which the consumer commits like any other."""
        return cls(State.GAP, gap=gap, offset=1, missing_since=in_doubt_since)

    def take_step(self, step: Step, now: float) -> None:
        if state := _TRANSITIONS[self.state].get(step):
            self.state = state
            if step is Step.LOST_NAME:
                self.active_at = now

    def loss(self, kind: GapKind, reason: str = "") -> Gap:
        """The gap for all of it that has not been secured."""
        return Gap(kind, self.id, self.secured, self.length > self.secured, reason)

    @property
    def secured(self) -> int:
        """How far it has been read or captured."""
        return self.offset + len(self.captured_rest())

    @property
    def is_empty(self) -> bool:
        """It has no content to be known by."""
        return not self.fingerprint.head_size and not self.fingerprint.end

    @property
    def has_unread(self) -> bool:
        """Losing it now would be a gap."""
        return self.may_be_longer or self.length > self.offset

    @property
    def undelivered(self) -> int:
        """In bytes. An archive's length is not known until it is read, so its size stands in."""
        is_unmeasured = self.may_be_longer and self.missing_since is None
        length = max(self.length, self.stat.size if is_unmeasured else 0)
        return max(length - self.delivered, 0)

    @property
    def is_done(self) -> bool:
        """Nothing more is to come from it, and the consumer has finished with all that came."""
        is_over = self.state not in ACTIVE and not self.has_unread
        return is_over and self.committed.offset >= self.offset

    def start_at(self, checkpoint: Checkpoint) -> None:
        self.committed = checkpoint
        self.offset = self.delivered = checkpoint.offset

    def learn(self, fingerprint: Fingerprint, head: bytes) -> None:
        """Take a newer fingerprint of the same content, if it reaches at least as far."""
        if fingerprint.end >= self.fingerprint.end:
            self.fingerprint, self.head = fingerprint, head
            self.length = max(self.length, fingerprint.end)

    def verify(self, handle: LogFile) -> bool:
        """Whether an open plain file still has our content. If so, note how it has grown."""
        stat = handle.stat(self.stat.path)
        # Taken before the check, so that it cannot be from after a truncation.
        head = handle.head()
        latest = Fingerprint.of(handle, head, stat.size)
        # An empty log that has changed may have been filled and copytruncated.
        has_changed = head or (self.state is State.LIVE and stat.version != self.stat.version)
        if (self.is_empty and has_changed) or not self.fingerprint.matches(handle):
            self.is_suspect = True
            return False
        self.learn(latest, head)
        self.may_be_longer = self.is_suspect = False
        if stat.identity == self.stat.identity:
            self.stat = stat
        return True

    def capture(self) -> bool:
        """Keep its newest bytes. False if it has been truncated, or the consumer is far behind.

        Copytruncate leaves the lines that are written just after the copy in neither file, and the
        consumer's turn comes too late for them. So this does not take the follower's lock.
        """
        handle, (_, _, end, tail_size, tail) = self.handle, self.fingerprint
        start = min(self.offset, end - tail_size)
        if not (handle and tail_size) or end - start >= BLOCK:
            return False
        try:
            # Making room for a whole block takes longer than reading a few lines.
            if len(data := handle.read_at(start, BLOCK // 8)) == BLOCK // 8:
                data = handle.read_at(start, BLOCK)
        except (OSError, ValueError):
            # Another thread has closed it.
            return False
        # Read with the fingerprint's bytes, the others cannot be from after a truncation.
        if is_whole := crc32(data[end - tail_size - start : end - start]) == tail:
            self.captured = start, data
        return is_whole

    def captured_rest(self) -> bytes:
        """What has been captured beyond its offset."""
        start, data = self.captured
        return data[self.offset - start :].partition(HOLE)[0] if start <= self.offset else b""

    def close(self) -> None:
        if self.handle:
            self.handle.close()
            self.handle = None


#: The watermark of a log that we begin to follow now: all its rotations were there before.
FRESH = 2**62
#: Seconds by which an announcement and a listing may be apart.
_LAG = 1.0
#: A rotator that makes up its names would otherwise add a style each time.
_MOST_STYLES = 8


class Census(NamedTuple):
    """A count of a log's new files, by which we can tell that one has come and gone unseen."""

    #: The files that were announced as created under its name, less those found or given a gap.
    #: It is below zero while a listing is ahead of the announcements.
    unseen: int = 0
    #: When that last changed, and when a file was last announced.
    changed_at: float = -math.inf
    announced_at: float = -math.inf
    #: Since the last listing it has had a file that was neither counted nor opened.
    has_escape: bool = False

    def is_counting(self, now: float) -> bool:
        return now <= self.announced_at + _LAG and not self.has_escape

    def with_announced(self, count: int, now: float, last_heard_at: float) -> "Census":
        """All that had been announced by `last_heard_at` is in the count already."""
        return self._replace(
            unseen=self._balance(last_heard_at) + count, changed_at=now, announced_at=now
        )

    def with_found(self, count: int, now: float) -> "Census":
        return self._replace(unseen=self._balance(now) - count, changed_at=now) if count else self

    def _balance(self, now: float) -> int:
        """It lapses, since not every new file is announced, nor every announced one a log's."""
        return 0 if now > self.changed_at + _LAG else self.unseen


class Log:
    def __init__(self, path: str, name: str, rotations: str | None) -> None:
        self.path = path
        #: The path as the caller spelled it.
        self.name = name
        self._naming = Naming.of(os.path.basename(path))
        #: Where the path leads, if it is a link.
        self.target: str | None = None
        #: Oldest first. Replaced whole, so that a position can be taken without a lock.
        self.files: tuple[KnownFile, ...] = ()

        #: The option `rotations=`, now and at the last successful listing.
        self.rotations = self.rotations_before = rotations
        #: Until the first successful listing: unknown rotations modified before this time, in
        #: microseconds, were there before. It is FRESH, or comes from an older stored format.
        self.watermark = 0
        #: Whether `from_end` has yet to be applied.
        self.starts_at_end = False

        #: The unusual names that it has been renamed to, latest last. A new one is an `example`
        #: until a listing has judged the files that already have such names.
        self.styles: tuple[Style, ...] = ()
        self.example: Example | None = None
        #: Other folders that have files named like its rotations, as logrotate's `olddir` does.
        self.old_folders: frozenset[str] = frozenset()
        #: Whether a later rotation gets a higher number, once that has been seen.
        self.counts_up: bool | None = None
        #: Whether it has been seen to rotate since this process began to follow it.
        self.has_rotated = False
        #: Files with names like its rotations' that the last listing saw, and did not take in.
        self.declined: frozenset[Identity] = frozenset()
        #: The file that had the name at the last listing.
        self.occupant: Identity | None = None
        self.census = Census()

    def begin_afresh(self, last_lines: int | None) -> None:
        self.watermark, self.starts_at_end = FRESH, last_lines is not None

    @property
    def live(self) -> KnownFile | None:
        files = self.files
        return files[-1] if files and files[-1].state is State.LIVE else None

    @property
    def in_use(self) -> KnownFile | None:
        """The rotation that the writer may still be using, as no later file has data."""
        newest = next((file for file in reversed(self.files) if file.length), None)
        return newest if newest and newest.state is State.ROTATED and newest.stat.path else None

    @property
    def own_name(self) -> str:
        """That of the file that is written to."""
        return os.path.basename(self.target or self.path)

    def namings(self) -> list[Naming]:
        """A link's log rotates under the target's name, or the link moves to a later date."""
        if not self.target:
            return [self._naming]
        target = Naming.of(os.path.basename(self.target))
        return [*dict.fromkeys(filter(None, [self._naming, target.without_stamp(), target]))]

    def rules(self) -> list[Naming | Style | Example]:
        """All that can make a name in one of its homes that of a rotation."""
        return [*self.namings(), *self.styles, *filter(None, [self.example])]

    def adopt(self, style: Style) -> None:
        self.styles = (*self.styles, style)[-_MOST_STYLES:]

    def stamp(self, name: str) -> Stamp | None:
        return next(filter(None, (rule.stamp(name) for rule in self.rules())), None)

    def homes(self) -> list[str]:
        """The folders of the log and of its target."""
        return [*dict.fromkeys(map(os.path.dirname, [self.path, self.target or self.path]))]

    def rotation_globs(self, pattern: str | None) -> list[Glob]:
        if not pattern:
            return []
        return [glob for home in self.homes() for glob in files_or_folder(pattern, home)]

    def is_newly_matched(self, path: str) -> bool:
        """Whether `path` counts as a rotation only because `rotations=` has been changed."""
        if self.rotations == self.rotations_before:
            return False
        folder, name = os.path.split(path)
        if folder in self.homes() and self.stamp(name):
            return False
        return not any(each.matches(path) for each in self.rotation_globs(self.rotations_before))
