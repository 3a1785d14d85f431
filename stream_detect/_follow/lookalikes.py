"""Why a new file repeats the start of another. No I/O.

In each of these situations it is a copy, and is not read. In none of them, it is a later file that
has the same lines, as happens after a banner.
"""

import os
from typing import NamedTuple

from stream_detect._follow.entries import Entry
from stream_detect._follow.known import NEVER_READ, KnownFile, State
from stream_detect._follow.names import uncompressed


class Lookalike(NamedTuple):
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
    is_replaced = not (entry.paths or original.was_created or original.is_archive)
    return bool(entry.first_log) and is_replaced and entry.stat.size < original.stat.size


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
