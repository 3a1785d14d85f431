"""Weighing the evidence that an entry is a known file, and putting entries in order. No I/O."""

from itertools import pairwise

from stream_detect._follow.entries import Entry
from stream_detect._follow.files import HOLE
from stream_detect._follow.fingerprint import ARCHIVE_SAMPLE, Match
from stream_detect._follow.known import KnownFile, State
from stream_detect._follow.logs import Log


def rank(file: KnownFile, log: Log, entry: Entry) -> tuple[int, ...] | None:
    """The evidence that `entry` is `file`, strongest first. None if it cannot be."""
    match = entry.matches[file]
    has_inode = entry.stat.inode == file.stat.inode
    has_time = entry.stat.modified == file.stat.modified
    has_logs_name = entry.stat.path == log.path
    if match < Match.UNCHANGED and not _may_have_become(file, log, entry):
        return None
    return (
        file.state is not State.COPY,
        match is Match.OPEN,
        match is Match.UNCHANGED,
        match >= Match.LONGER,
        log in entry.logs(),
        # Before the inode, which a later file with the same start may have been given.
        entry.is_archive and has_time,
        has_inode,
        bool(entry.paths),
        has_time,
        match is Match.SAME,
        not has_logs_name,
        not file.is_done,
        file.fingerprint.end,
    )


def _may_have_become(file: KnownFile, log: Log, entry: Entry) -> bool:
    """Content that starts alike is not enough, as logs often start with the same banner."""
    match, has_inode = entry.matches[file], entry.stat.inode == file.stat.inode
    if entry.stat.path == log.path:
        # rsync renames a longer copy to the live file's place. A link may move to any file.
        is_replaced = file.state is State.LIVE and (has_inode or not entry.was_created)
        is_back = has_inode and (file.stat.path in entry.paths or not log.live)
        return (is_replaced or is_back) and match is not Match.SHORTER
    if file.state is State.COPY:
        return match is Match.SAME
    if has_inode:
        return match is not Match.SHORTER
    if entry.first_log and file.state is not State.LIVE:
        return False
    if file.state is State.IGNORED:
        is_well_known = file.fingerprint.end > ARCHIVE_SAMPLE - len(HOLE)
        return match is Match.SAME or (match is Match.LONGER and is_well_known)
    return True


def oldest_first(entries: list[Entry]) -> list[Entry]:
    """By time, and where the file system's clock cannot tell them apart, by name."""
    stamps = {entry: stamp for entry in entries for stamp in entry.rotation_of.values()}
    counted = [(s.counter, e.stat.modified) for e, s in stamps.items() if s.counter is not None]
    times = [modified for _, modified in sorted(counted)]
    counts_up = sum((later > earlier) - (later < earlier) for earlier, later in pairwise(times)) > 0

    def age(entry: Entry) -> tuple[int, bool, tuple[int, ...], str]:
        # Of files that were open under the log's name, those that are deleted are the oldest.
        if not (stamp := stamps.get(entry)):
            return entry.stat.modified, bool(entry.paths), (2**64,), ""
        numbers = stamp.numbers if stamp.counter is None or counts_up else (-stamp.counter,)
        return entry.stat.modified, bool(entry.paths), numbers, entry.name

    return sorted(entries, key=age)
