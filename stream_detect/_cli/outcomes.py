"""What became of a file that was to be converted."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    CONVERTED = "converted"
    UNCHANGED = "unchanged"
    BINARY = "binary"
    IGNORED = "ignored"
    SKIPPED = "skipped"
    #: Its text could not be read with enough confidence.
    UNSURE = "unsure"
    #: Its text could be read, but converting it might do harm.
    REFUSED = "refused"
    FAILED = "failed"


class Rival(NamedTuple):
    """One way to read a file that is in doubt."""

    encoding: str
    confidence: float
    #: A part of a line that the rivals disagree on, as this one reads it.
    sample: str


class Outcome(NamedTuple):
    status: Status
    #: The most used first.
    encodings: tuple[str, ...] = ()
    confidence: float | None = None
    reason: str | None = None
    #: The likeliest first.
    rivals: tuple[Rival, ...] = ()
