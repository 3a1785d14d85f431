"""What became of a file that was to be converted."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from stream_detect._cli.rivals import Rival, as_flags, command_line, listed

DEFAULT_MIN_CONFIDENCE = 0.99
#: The user's options that a command for one file needs too: to read it, and to convert it.
_READING = "decompress", "mixed", "content_type", "language", "fallback"
_CONVERTING = "bom", "no_bom", "no_backup", *_READING, "force", "encoding", "candidates"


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


class Outcome(NamedTuple):
    status: Status
    #: The most used first.
    encodings: tuple[str, ...] = ()
    confidence: float | None = None
    reason: str | None = None
    #: The likeliest first.
    rivals: tuple[Rival, ...] = ()
    #: With these options in place of the user's, it has been seen to convert.
    settling: Mapping[str, object] | None = None
    #: What --force overrides, be it among those options or in a conversion that is done.
    harm: str | None = None

    def advice(self, start: list[str], arguments: Namespace, end: list[str]) -> Iterator[str]:
        """Lines that show the rivals, and the command with which the user settles the doubt."""
        yield from listed(self.rivals)
        options = {**vars(arguments), **(self.settling or {})}
        if self.settling:
            flags = [*as_flags({name: options.get(name) for name in _CONVERTING})]
            if arguments.min_confidence != DEFAULT_MIN_CONFIDENCE:
                flags += "--min-confidence", str(arguments.min_confidence)
            if self.harm:
                yield f"    it would then be refused: {self.harm}"
            purpose = "to convert it all the same" if self.harm else "to settle it"
            yield f"    {purpose}: {command_line([*start, *flags, *end])}"
        elif self.status is Status.UNSURE:
            flags = [*as_flags({name: options.get(name) for name in _READING})]
            yield f"    to see its best reading: {command_line(['cat', *flags, end[0]])}"
