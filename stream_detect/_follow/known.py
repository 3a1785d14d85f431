"""A known file: one file of a log, from its first byte to its last, under whatever name."""

import os
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from stream_detect._errors import GapKind
from stream_detect._follow.files import LogFile, Stat
from stream_detect._follow.fingerprint import Fingerprint
from stream_detect._follow.gaps import Gap
from stream_detect._follow.holes import HoleWait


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
    holes: HoleWait = field(default_factory=HoleWait)
    gap: Gap | None = None

    @classmethod
    def for_gap(cls, gap: Gap) -> "KnownFile":
        """It counts as one byte that has been read, which the consumer commits like any other."""
        return cls(State.GAP, gap=gap, offset=1)

    def take_step(self, step: Step, now: float) -> None:
        if state := _TRANSITIONS[self.state].get(step):
            self.state = state
            if step is Step.LOST_NAME:
                self.active_at = now

    def loss(self, kind: GapKind, reason: str = "") -> Gap:
        """The gap for all of it that has not been read."""
        return Gap(kind, self.id, self.offset, self.length > self.offset, reason)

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
        return self.state not in ACTIVE and self.committed.offset >= self.offset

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
        if (head and self.is_empty) or not self.fingerprint.matches(handle):
            self.is_suspect = True
            return False
        self.learn(latest, head)
        self.may_be_longer = self.is_suspect = False
        if stat.identity == self.stat.identity:
            self.stat = stat
        return True

    def close(self) -> None:
        if self.handle:
            self.handle.close()
            self.handle = None
