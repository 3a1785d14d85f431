"""Weighing the evidence that an entry is a known file, and putting entries in order. No I/O."""

from itertools import pairwise
from typing import NamedTuple

from stream_detect._follow.entries import HEIR, Entry, Listing
from stream_detect._follow.files import HOLE
from stream_detect._follow.fingerprint import ARCHIVE_SAMPLE, Match
from stream_detect._follow.known import KnownFile, State
from stream_detect._follow.logs import Log
from stream_detect._follow.names import Stamp


class Rank(NamedTuple):
    """The evidence that an entry is a known file, strongest first."""

    #: A copy gives way to its original, once that has been truncated or deleted.
    is_original: bool
    match: Match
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
    if match < Match.UNCHANGED and not _may_have_become(file, log, entry):
        return None
    return Rank(
        is_original=file.state is not State.COPY,
        # A file may well have grown.
        match=Match.LONGER if match is Match.SAME else match,
        is_its_archive=entry.is_archive and entry.stat.modified == file.stat.modified,
        has_inode=entry.stat.inode == file.stat.inode,
        known_size=file.fingerprint.end,
        is_unfinished=not file.is_done,
    )


def _may_be_cut_copy(file: KnownFile, log: Log, entry: Entry, listing: Listing) -> bool:
    """Copytruncate may have made it before the file's last lines were written."""
    occupant = log in entry.rotation_of and listing.occupant(log)
    was_truncated = file.state is State.LIVE and occupant and occupant.stat.inode == file.stat.inode
    # A later file with the same banner was written after those lines.
    return bool(was_truncated) and entry.stat.modified <= file.stat.modified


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


def by_time(entries: list[Entry]) -> list[Entry]:
    """Oldest first. Where the file system's clock cannot tell them apart, names do."""
    stamps = {entry: stamp for entry in entries for stamp in entry.rotation_of.values()}
    counted = [(s.counter, e.stat.modified) for e, s in stamps.items() if s.counter is not None]
    times = [modified for _, modified in sorted(counted)]
    counts_up = sum((later > earlier) - (later < earlier) for earlier, later in pairwise(times)) > 0

    def age(entry: Entry) -> tuple[object, ...]:
        # Of files that were open under the log's name, those that are deleted are the oldest.
        stamp = stamps.get(entry)
        name = stamp.place(counts_up=counts_up or bool(stamp.date)) if stamp else ()
        return entry.stat.modified, bool(entry.paths), not stamp, name, entry.name

    return sorted(entries, key=age)


def counting_direction(
    known: list[Stamp], new: list[Stamp], empty: list[Stamp], before: bool | None
) -> bool | None:
    """Whether counters go up, or None if in doubt. `known` is in order, and `new` is later.

    Empty files cannot be told from each other, so they only show which numbers are in use.
    """
    counted = [stamp for stamp in known if stamp.counter is not None]
    if not counted:
        return before
    latest = counted[-1]
    for stamps, is_later in (new, True), (counted, False):
        steps = _steps(latest, stamps) - {0}
        sides = {1 if step > 0 else -1 for step in steps}
        # It takes a neighbour to tell, since the hour 00 comes after 23.
        if sides & (steps | _steps(latest, empty)):
            return None if len(sides) > 1 else (sides == {1}) is is_later
    return before


def _steps(start: Stamp, stamps: list[Stamp]) -> set[int]:
    """From its counter to the others of the same style and date."""
    alike = (
        each.counter for each in stamps if (each.style, each.date) == (start.style, start.date)
    )
    return {counter - (start.counter or 0) for counter in alike if counter is not None}


def in_order(entries: list[Entry], log: Log, counts_up: bool | None) -> list[Entry]:
    """A log's new files, which come sorted by time: the weakest evidence, as compressing sets it.

    Each stronger kind rearranges the files that have it, among the places that they hold.
    """
    stamps = {entry: stamp for entry in entries if (stamp := entry.rotation_of.get(log))}
    for style in {stamp.style for stamp in stamps.values()}:
        alike = {entry: stamp for entry, stamp in stamps.items() if stamp.style == style}
        dated = {entry: stamp for entry, stamp in alike.items() if stamp.date}
        if counts_up is not None:
            dated |= {e: stamp for e, stamp in alike.items() if stamp.counter is not None}
        keys = {e: stamp.place(counts_up=counts_up is not False) for e, stamp in dated.items()}
        entries = _rearranged(entries, keys)
    entries = _rearranged(entries, {e: (e.sighting,) for e in entries if e.sighting is not None})
    return sorted(entries, key=lambda entry: entry.sighting != HEIR)


def _rearranged(entries: list[Entry], keys: dict[Entry, tuple[int, ...]]) -> list[Entry]:
    ordered = iter(sorted((entry for entry in entries if entry in keys), key=keys.__getitem__))
    return [next(ordered) if entry in keys else entry for entry in entries]
