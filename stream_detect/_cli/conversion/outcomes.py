"""What became of a file that was to be converted."""

from argparse import Namespace
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from stream_detect._cli.rivals import Rival, command_line, listed

#: Those of the user's flags that a command which settles one file needs too.
_KEPT = "bom", "no_bom", "decompress", "no_backup"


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
    #: The options with which it has been seen to convert, if there are any.
    settling_flags: tuple[str, ...] = ()
    #: What --force overrides, be it among those options or in a conversion that is done.
    harm: str | None = None

    def advice(self, start: list[str], arguments: Namespace, end: list[str]) -> Iterator[str]:
        """Lines that show the rivals, and the command with which the user settles the doubt."""
        yield from listed(self.rivals)
        kept = [f"--{name.replace('_', '-')}" for name in _KEPT if getattr(arguments, name, False)]
        if self.harm:
            yield f"    it would then be refused: {self.harm}"
        if self.settling_flags:
            command = command_line([*start, *kept, *self.settling_flags, *end])
            yield f"    {'to convert it all the same' if self.harm else 'to settle it'}: {command}"
        elif self.status is Status.UNSURE:
            command = command_line(["cat", *{"--decompress"}.intersection(kept), end[0]])
            yield f"    to see its best reading: {command}"
