"""Which file comes after this one, judged from a listing of the log's folder.

Names give the order, because a late write can make an old file the last one modified. Times only
say which way the numbers run, and stand in when the file being followed has lost its name.
"""

import os
import re
import stat
from collections.abc import Container, Iterable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from stream_detect._aio.tail.logfile import microseconds

_STAMP = r"[0-9]+(?:[._:T-][0-9]+)*"
_COMPRESSED = r"\.(?:gz|bz2|xz|zst|lz4|zip|Z)"


class Entry(NamedTuple):
    path: str
    inode: int
    size: int
    modified: int


class Followed(NamedTuple):
    inode: int
    modified: int


class _Rotation(NamedTuple):
    entry: Entry
    numbers: tuple[int, ...]
    #: Numbered 1, 2, 3, rather than dated.
    counted: bool
    #: Its stamp starts with the year, or is a count, so that it sorts.
    sortable: bool
    compressed: bool


def look_up(path: str) -> Entry | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode):
            return Entry(path, status.st_ino, status.st_size, microseconds(status))
    return None


class Folder:
    """The log and the files beside it whose names start like its own, at one moment."""

    def __init__(self, path: str) -> None:
        self._path = path
        # A link to another folder is rotated there.
        target = os.path.realpath(path)
        self._folder = os.path.dirname(target)
        stays_here = os.path.realpath(os.path.dirname(path)) == self._folder
        self._name = os.path.basename(path if stays_here else target)
        self._stem = os.path.splitext(self._name)[0]
        self.live = look_up(path)
        self.siblings = self.entries(self._stem)

    def entries(self, prefix: str = "") -> list[Entry]:
        try:
            names = sorted(name for name in os.listdir(self._folder) if name.startswith(prefix))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return []
        entries = []
        for name in names:
            # A link to nowhere, or into a folder that we may not enter, is no rotation.
            with suppress(OSError):
                entries.append(look_up(os.path.join(self._folder, name)))
        return [entry for entry in entries if entry]

    def is_unchanged(self) -> bool:
        """False if a rotation ran meanwhile, in which case the listing may have missed files."""
        return self._identities() == Folder(self._path)._identities()

    def after_all_rotations(self) -> int:
        return max((r.entry.modified + 1 for r in self._rotations(None)), default=0)

    def successor(
        self, followed: Followed | None, already_open: Container[int], watermark: int
    ) -> tuple[Entry | None, bool]:
        """The next file that has data, and whether any before it is missing or compressed."""
        own = next((e for e in self.siblings if followed and e.inode == followed.inode), None)
        rotations = self._rotations(own)
        anchor = next((r for r in rotations if r.entry == own and r.sortable), None)
        if anchor:
            peers = [r for r in rotations if r.sortable and r.counted == anchor.counted]
            newer, gap = _newer_by_name(peers, anchor, already_open, watermark)
        else:
            newer = [r for r in _oldest_first(rotations) if r.entry.modified >= watermark]
            gap = bool(followed and not own and _may_have_outlived(followed, rotations, newer))
        candidates = [*(r.entry for r in newer if not r.compressed), self.live]
        return next(
            (e for e in candidates if e and e.size and e.inode not in already_open), None
        ), gap

    def _identities(self) -> list[tuple[str, int]]:
        return [(entry.path, entry.inode) for entry in (self.live, *self.siblings) if entry]

    def _rotations(self, own: Entry | None) -> list[_Rotation]:
        pattern = re.compile(f"{self._shape(own)}({_COMPRESSED})?")
        paths = {entry.path for entry in self.siblings}
        rotations = []
        for entry in self.siblings:
            match = pattern.fullmatch(os.path.basename(entry.path))
            if not match or (self.live and entry.inode == self.live.inode):
                continue
            if match[2] and entry.path.removesuffix(match[2]) in paths:
                continue
            digits = re.findall("[0-9]+", match[1])
            counted = len(digits) == 1 and len(digits[0]) <= 4
            sortable = counted or len(digits[0]) >= 4
            numbers = tuple(map(int, digits))
            rotations.append(_Rotation(entry, numbers, counted, sortable, bool(match[2])))
        return rotations

    def _shape(self, own: Entry | None) -> str:
        """`app-2.log` may be another writer's log: it counts only if ours was renamed that way."""
        name = os.path.basename(own.path) if own else ""
        prefix = self._name if name.startswith(self._name) else self._stem
        if stamp := re.compile(_STAMP).search(name, len(prefix)):
            return f"{re.escape(name[: stamp.start()])}({_STAMP}){re.escape(name[stamp.end() :])}"
        return f"{re.escape(self._name)}[._-]({_STAMP})"


def _newer_by_name(
    rotations: list[_Rotation], anchor: _Rotation, already_open: Container[int], watermark: int
) -> tuple[list[_Rotation], bool]:
    def age(rotation: _Rotation) -> int:
        if rotation is anchor:
            return watermark
        return -1 if rotation.entry.inode in already_open else rotation.entry.modified

    ordered = sorted(rotations, key=lambda rotation: rotation.numbers)
    counts_down = anchor.counted and not _is_rising(map(age, ordered))
    if counts_down:
        ordered.reverse()
    newer = ordered[ordered.index(anchor) + 1 :]
    gap, previous = False, anchor
    for rotation in newer:
        skips = anchor.counted and abs(rotation.numbers[0] - previous.numbers[0]) > 1
        gap = gap or skips or rotation.compressed
        if rotation.entry.size and not rotation.compressed:
            return newer, gap
        previous = rotation
    # A high number on its own more likely counts up, with the older files already removed.
    ends_early = previous.numbers[0] == 2 or (previous.numbers[0] > 2 and len(ordered) > 1)
    return newer, gap or (counts_down and ends_early)


def _oldest_first(rotations: list[_Rotation]) -> list[_Rotation]:
    """By time, and where the file system's clock cannot tell them apart, by name."""
    ordered = sorted(rotations, key=lambda rotation: rotation.numbers)
    if all(r.counted for r in ordered) and not _is_rising(r.entry.modified for r in ordered):
        ordered.reverse()
    return sorted(ordered, key=lambda rotation: rotation.entry.modified)


def _is_rising(times: Iterable[int]) -> bool:
    return sum((later > earlier) - (later < earlier) for earlier, later in pairwise(times)) > 0


def _may_have_outlived(
    followed: Followed, rotations: list[_Rotation], newer: list[_Rotation]
) -> bool:
    """The followed file has been removed; could the same have happened to the next one?"""
    compressed = [r for r in newer if r.compressed and r.entry.modified >= followed.modified]
    if compressed:
        # One of them is the followed file itself.
        return len(compressed) > 1
    return bool(newer) and len(newer) == len(rotations)
