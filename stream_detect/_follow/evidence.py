"""What a listing says of the disk, frozen, and how it is weighed. No I/O.

It answers three questions for `reconcile`: which entry a known file is, in what order new files
come, and why a new file repeats the start of another.
"""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from stream_detect._follow.files import ARCHIVE_SAMPLE, HOLE, Fingerprint, Identity, Match, Stat
from stream_detect._follow.logs import NEVER_READ, KnownFile, Log, State
from stream_detect._follow.paths import Certainty, Stamp, uncompressed

#: The `sighting` of what has the live file's own descriptor, and so precedes all other new files.
HEIR = -1
#: Microseconds by which a truncation may follow its copy.
_COPY_LAG = 60_000_000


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
    #: The log whose `Census` has counted it.
    counted_for: Log | None

    is_archive: bool
    matches: Mapping[KnownFile, Match]
    content: Content = Content.KNOWN
    head: bytes = b""
    fingerprint: Fingerprint = Fingerprint()  # noqa: RUF009 (it is immutable)
    #: The entries that start with all of its bytes, and for how many seconds that has been so.
    originals: tuple[Identity, ...] = ()
    copied_for: float = 0.0

    def named_after(self, *certainties: Certainty) -> list[Log]:
        """The logs whose rotation it may be, with one of these certainties."""
        return [log for log, stamp in self.rotation_of.items() if stamp.certainty in certainties]

    def logs(self) -> list[Log]:
        """All that it may belong to."""
        logs = self.log, self.first_log, *self.rotation_of, self.counted_for
        return [log for log in logs if log]


class Listing(NamedTuple):
    now: float
    entries: Mapping[Identity, Entry]
    #: For each log that was looked at, the entries that may belong to it.
    candidates: Mapping[Log, tuple[Identity, ...]]
    #: The logs of which some files could not be looked for, and those whose glob starts from a
    #: folder that is missing and may come back.
    incomplete: frozenset[Log]
    unmounted: frozenset[Log]
    #: The known files that we hold open, and that have been deleted with their content whole.
    deleted: frozenset[KnownFile]
    #: Files modified before this time, in microseconds, are too old to be read.
    too_old: int
    #: In the first listing, the time when watching began. In the others, 0.
    watched_since: int

    def entries_of(self, log: Log) -> list[Entry]:
        return [self.entries[each] for each in self.candidates[log] if each in self.entries]

    def occupant(self, log: Log) -> Entry | None:
        """The file that has the log's name."""
        return next((entry for entry in self.entries_of(log) if log.path in entry.paths), None)

    def has_inode_of(self, file: KnownFile, log: Log) -> bool:
        """Whether the file that has the log's name has had this one's inode since it was live."""
        occupant, was_live = self.occupant(log), file is log.live or file.missing_since is not None
        return was_live and occupant is not None and occupant.stat.identity == file.stat.identity


class Rank(NamedTuple):
    """The evidence that an entry is a known file, strongest first."""

    #: A copy gives way to its original, once that has been truncated or deleted.
    is_original: bool
    match: Match
    #: A deleted entry gives way to one that has all its bytes.
    is_lasting: bool
    #: Several logs may start alike, and swap their inodes in a rotation.
    has_fitting_name: bool
    #: A compressor may keep the time. That outranks the inode, which can be given out again.
    is_its_archive: bool
    has_inode: bool
    #: Of known files that start alike, the one of which more is known, and then the unfinished one.
    known_size: int
    is_unfinished: bool


def rank(file: KnownFile, log: Log, entry: Entry, listing: Listing) -> Rank | None:
    """None if `entry` cannot be `file`."""
    match = entry.matches[file]
    if match is Match.SHORTER and not _may_be_cut_copy(file, log, entry, listing):
        return None
    if match is Match.PREFIX and entry.originals:
        # It is only a banner so far, and is being copied from another file.
        return None
    if match < Match.UNCHANGED and not _may_have_become(file, log, entry):
        return None
    return Rank(
        is_original=file.state is not State.COPY,
        # A file may well have grown.
        match=Match.LONGER if match is Match.SAME else match,
        is_lasting=bool(entry.paths) or not entry.originals,
        has_fitting_name=_has_fitting_name(log, entry),
        is_its_archive=entry.is_archive and entry.stat.modified == file.stat.modified,
        has_inode=entry.stat.inode == file.stat.inode,
        known_size=file.fingerprint.end,
        is_unfinished=not file.is_done,
    )


def _has_fitting_name(log: Log, entry: Entry) -> bool:
    """It is named after this log, or after no other that has files."""
    if entry.named_after(Certainty.UNRELATED):
        return False
    return log in entry.logs() or not any(other.files for other in entry.logs())


def _may_be_cut_copy(file: KnownFile, log: Log, entry: Entry, listing: Listing) -> bool:
    """Copytruncate may have made it before the file's last lines were written."""
    occupant = log in entry.rotation_of and listing.occupant(log)
    was_truncated = file.state is State.LIVE and occupant and occupant.stat.inode == file.stat.inode
    # Another file with the same banner was not written in the moment before those lines.
    return bool(was_truncated) and 0 <= file.stat.modified - entry.stat.modified <= _COPY_LAG


def _may_have_become(file: KnownFile, log: Log, entry: Entry) -> bool:
    """Content that starts alike is not enough, as logs often start with the same banner."""
    match, has_inode = entry.matches[file], entry.stat.inode == file.stat.inode
    if entry.stat.path == log.path:
        # rsync renames a longer copy to the live file's place. A link may move to any file.
        is_replaced = file.state is State.LIVE and (has_inode or not entry.was_created)
        is_back = has_inode and (file.stat.path in entry.paths or not log.live)
        return (is_replaced or is_back) and match not in (Match.SHORTER, Match.PREFIX)
    if file.state is State.COPY:
        return match is Match.SAME
    if has_inode:
        return match not in (Match.SHORTER, Match.PREFIX)
    if entry.first_log and file.state is not State.LIVE:
        return False
    if file.state is State.IGNORED:
        is_well_known = file.fingerprint.end > ARCHIVE_SAMPLE - len(HOLE)
        return match is Match.SAME or (match is Match.LONGER and is_well_known)
    return True


def age(entry: Entry) -> tuple[object, ...]:
    """Lower for an older file. Where the file system's clock cannot tell, names do."""
    stamp = next(iter(entry.rotation_of.values()), None)
    name = stamp.place(counts_up=bool(stamp.date)) if stamp else ()
    # Of files that were open under the log's name, those that are deleted are the oldest.
    return entry.stat.modified, bool(entry.paths), not stamp, name, entry.name


def counting_direction(earlier: list[Stamp], later: list[Stamp], empty: list[Stamp]) -> set[bool]:
    """What these files say of whether counters go up: nothing, one thing, or both.

    Empty files cannot be told from each other, so they only show which numbers are in use.
    """
    if not (counted := [stamp for stamp in earlier if stamp.counter is not None]):
        return set()
    steps = _steps(counted[-1], later) - {0}
    sides = {1 if step > 0 else -1 for step in steps}
    # It takes a neighbour to tell, since the hour 00 comes after 23.
    return {side > 0 for side in sides} if sides & (steps | _steps(counted[-1], empty)) else set()


def _steps(start: Stamp, stamps: list[Stamp]) -> set[int]:
    """From its counter to the others of the same style and date."""
    alike = (
        each.counter for each in stamps if (each.style, each.date) == (start.style, start.date)
    )
    return {counter - (start.counter or 0) for counter in alike if counter is not None}


def in_order(names: dict[Entry, Entry], log: Log, counts_up: bool | None) -> list[Entry]:
    """A log's new files, each of which comes with the entry whose name stands for it.

    They come sorted by time, which is the weakest evidence, as compressing sets it. Names and
    sightings each put some of them in a chain, in which a file is moved behind its predecessor.
    """
    by_style: defaultdict[str, dict[Entry, tuple[int, ...]]] = defaultdict(dict)
    for entry, named in names.items():
        stamp = named.rotation_of.get(log)
        # The others' numbers may have shifted since a deleted file had its own.
        is_counted = stamp and stamp.counter is not None and counts_up is not None and named.paths
        if stamp and (stamp.date or is_counted):
            by_style[stamp.style][entry] = stamp.place(counts_up=counts_up is not False)
    chains = list(by_style.values())
    chains.append({entry: (entry.sighting,) for entry in names if entry.sighting is not None})
    # Rotators remove the oldest first, and that says more than a time does.
    by_age = sorted(names, key=lambda entry: bool(names[entry].paths))
    places = {entry: index * len(names) for index, entry in enumerate(by_age)}
    # Twice, so that a file which has moved takes its successors in the other chain along.
    for chain in chains * 2:
        for earlier, later in pairwise(sorted(chain, key=chain.__getitem__)):
            places[later] = max(places[later], places[earlier] + 1)
    return sorted(names, key=lambda entry: (entry.sighting != HEIR, places[entry]))


class Lookalike(NamedTuple):
    """In each of the `SITUATIONS` it is a copy, and is not read. In none, it is a later file that
    has the same lines, as happens after a banner.
    """

    entry: Entry
    #: It starts with all the bytes of `entry`. `file` is the known file that it is, if any.
    original: Entry
    file: KnownFile | None

    @property
    def is_beside_live_file(self) -> bool:
        log = self.original.log
        return bool(log and self.original.paths and log in self.entry.logs())

    @property
    def is_among_rotations(self) -> bool:
        """Neither was seen under the log's name, and the original's lines do get read."""
        is_unread = self.file is not None and self.file.state in NEVER_READ
        return not (self.entry.first_log or self.is_beside_live_file or is_unread)


def _is_copytruncate(pair: Lookalike) -> bool:
    """Its first half. Until the log is truncated, a backup of the live file looks the same."""
    entry, original, file = pair
    if not (pair.is_beside_live_file and original.log):
        return False
    if file and file.state is State.LIVE:
        return True
    if entry.first_log or (file and file.state in NEVER_READ):
        return False
    live = original.log.live
    was_truncated = live is not None and live.stat.inode == original.stat.inode
    return entry.stat.modified > original.stat.modified or (was_truncated and not entry.is_archive)


def _is_replaced_by_longer_copy(pair: Lookalike) -> bool:
    """rsync has put the original in its place before we had looked into it."""
    entry, original, _ = pair
    is_longer = entry.stat.size < original.stat.size
    if original.is_archive:
        is_longer = not pair.file and entry.stat.identity not in original.originals
    return bool(entry.first_log) and is_longer and not (entry.paths or original.was_created)


def _is_compression(pair: Lookalike) -> bool:
    """It has been deleted while we held it open, and the original is its archive."""
    entry, original, file = pair
    if not (file and original.is_archive) or entry.paths:
        return False
    # A file that was made under the log's name is no known one, however it starts.
    return not (file.state in NEVER_READ or (entry.first_log and entry.was_created))


def _is_moved_by_copying(pair: Lookalike) -> bool:
    """The original has gone while we held it open, or has the same name but for the archive's."""
    entry, original, file = pair
    has_its_name = os.path.basename(uncompressed(entry.name)) == os.path.basename(original.name)
    return pair.is_among_rotations and (not original.paths or (has_its_name and bool(file)))


def _is_backup(pair: Lookalike) -> bool:
    """It was copied from a known file before that file's last write."""
    entry, original, file = pair
    is_older = entry.stat.modified < original.stat.modified
    return pair.is_among_rotations and bool(file and original.paths) and is_older


SITUATIONS = (
    _is_copytruncate,
    _is_replaced_by_longer_copy,
    _is_compression,
    _is_moved_by_copying,
    _is_backup,
)
