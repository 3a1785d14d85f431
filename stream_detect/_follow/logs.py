"""A log, which is a name and the known files that have had it."""

import glob
import math
import os
from collections.abc import Iterator
from typing import NamedTuple

from stream_detect._follow.files import Identity, LogFile
from stream_detect._follow.known import KnownFile, State
from stream_detect._follow.names import Example, Naming, Stamp, Style
from stream_detect._follow.patterns import Glob

#: The watermark of a log that we begin to follow now: all its rotations were there before.
FRESH = 2**62
#: Seconds by which an announcement and a listing may be apart.
_LAG = 1.0
#: A rotator that makes up its names would otherwise add a style each time.
_MOST_STYLES = 8


class Census(NamedTuple):
    """A count of a log's new files, by which we can tell that one has come and gone unseen."""

    #: The files that were announced as created under its name, less those that were found.
    #: It is below zero while a listing is ahead of the announcements.
    unseen: int = 0
    #: When that last changed, and when a file was last announced.
    changed_at: float = -math.inf
    announced_at: float = -math.inf
    #: Since when one has been unseen, while others were being removed.
    in_doubt_since: float | None = None

    def is_counting(self, now: float) -> bool:
        return now <= self.announced_at + _LAG or self.in_doubt_since is not None

    def with_announced(self, count: int, now: float, last_heard_at: float) -> "Census":
        """All that had been announced by `last_heard_at` is in the count already."""
        return self._replace(
            unseen=self._balance(last_heard_at) + count, changed_at=now, announced_at=now
        )

    def with_found(self, count: int, now: float) -> "Census":
        return self._replace(unseen=self._balance(now) - count, changed_at=now) if count else self

    def _balance(self, now: float) -> int:
        """It lapses, since not every new file is announced, nor every announced one a log's."""
        has_lapsed = now > self.changed_at + _LAG and self.in_doubt_since is None
        return 0 if has_lapsed else self.unseen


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
        #: Whether a later rotation gets a higher number, once that has been seen.
        self.counts_up: bool | None = None
        #: Whether it has been seen to rotate since this process began to follow it.
        self.has_rotated = False
        #: Files that are named somewhat like its rotations, and that we have declined before.
        self.declined: frozenset[Identity] = frozenset()
        #: Open files that are not known yet, because they have to wait.
        self.waiting: list[LogFile] = []
        #: The file that had the name at the last listing.
        self.occupant: Identity | None = None
        self.census = Census()

    @property
    def live(self) -> KnownFile | None:
        files = self.files
        return files[-1] if files and files[-1].state is State.LIVE else None

    def namings(self) -> list[Naming]:
        """A link's log rotates under the target's name, or the link moves to a later date."""
        if not self.target:
            return [self._naming]
        target = Naming.of(os.path.basename(self.target))
        return [*dict.fromkeys(filter(None, [self._naming, target.without_stamp(), target]))]

    def rules(self) -> list[Naming | Style | Example]:
        """All that can make a name in one of its homes that of a rotation."""
        return [*self.namings(), *self.styles, *filter(None, [self.example])]

    def adopt_example(self) -> None:
        if self.example:
            self.styles, self.example = (*self.styles, self.example.style)[-_MOST_STYLES:], None

    def stamp(self, name: str) -> Stamp | None:
        return next(filter(None, (rule.stamp(name) for rule in self.rules())), None)

    def homes(self) -> list[str]:
        """The folders of the log and of its target."""
        return [*dict.fromkeys(map(os.path.dirname, [self.path, self.target or self.path]))]

    def rotation_globs(self, pattern: str | None) -> Iterator[Glob]:
        """What a value of `rotations=` names: files, or a folder of them."""
        for home in self.homes() if pattern else ():
            assert pattern
            yield Glob.of(pattern, home)
            if not glob.has_magic(pattern):
                yield Glob.of(os.path.join(pattern, "*"), home)

    def is_newly_matched(self, path: str) -> bool:
        """Whether `path` counts as a rotation only because `rotations=` has been changed."""
        if self.rotations == self.rotations_before:
            return False
        folder, name = os.path.split(path)
        if folder in self.homes() and self.stamp(name):
            return False
        return not any(each.matches(path) for each in self.rotation_globs(self.rotations_before))
