"""Which of the files that no track claims are rotations that we have missed."""

import os
from collections.abc import Callable

from stream_detect._follow.files import Entry, LogFile
from stream_detect._follow.finder import Finder
from stream_detect._follow.logs import Phase
from stream_detect._follow.names import Certainty, is_compressed
from stream_detect._follow.order import oldest_first
from stream_detect._follow.survey import Rotation


def new_rotations(
    finder: Finder, watermark: int, is_wanted: Callable[[str], bool]
) -> tuple[list[Rotation], list[Rotation]]:
    """Those that have content, oldest first, and those that are empty."""
    rotations = finder.rotations
    styles = {stamp.style for entry, stamp in rotations if not finder.is_free(entry)}

    def is_named_as_ours(rotation: Rotation) -> bool:
        entry, stamp = rotation
        if stamp.style in styles or stamp.certainty is Certainty.SURE:
            return True
        return stamp.certainty is Certainty.LIKELY and (
            is_wanted(entry.path) or (not styles and _may_have_rotated_to(entry, finder))
        )

    new = [
        rotation
        for rotation in oldest_first(rotations, rotations)
        if finder.is_free(entry := rotation.entry)
        and (entry.modified >= watermark or is_wanted(entry.path))
        and is_named_as_ours(rotation)
        and not finder.other_owner(entry)
        and not _is_spare_copy(entry, finder)
    ]
    empty = [rotation for rotation in new if finder.ask(rotation.entry, LogFile.is_empty)]
    return [rotation for rotation in new if rotation not in empty], empty


def passed_over_by_version_1(new: list[Rotation], finder: Finder) -> list[Rotation]:
    """Such a position recorded no older rotation, not even one with its watermark's very time."""
    last = finder.log.live
    if not last or last.place.before is not None or last not in finder.found:
        return []
    if own := finder.rotation_of(last):
        ordered = oldest_first([*new, own], finder.rotations)
        new = ordered[: ordered.index(own)]
    return [rotation for rotation in new if rotation.entry.modified == finder.log.watermark]


def _may_have_rotated_to(entry: Entry, finder: Finder) -> bool:
    """For when none of our files shows what the rotator calls them."""
    log, last = finder.log, finder.log.live
    if log.phase is Phase.FRESH or (entry.path, entry.inode) in log.strangers:
        return False
    if last and last.is_blank and finder.live:
        return last.entry.version != finder.live.version
    return last not in finder.found


def _is_spare_copy(entry: Entry, finder: Finder) -> bool:
    """A backup, or the first half of a copytruncate or of a move to another device."""
    live = finder.live
    if live and _may_be_copying(live, entry, finder) and finder.is_start_of(entry, live):
        return True
    rotated = {rotation.entry for rotation in finder.rotations}
    # Otherwise it is a later file, which is new even if it has the same bytes.
    return any(
        finder.is_copy_of(entry, track)
        for track, own in finder.found.items()
        if own not in rotated
        or os.path.basename(own.path) == os.path.basename(entry.path)
        or (entry.modified < own.modified and not track.is_blank)
    )


def _may_be_copying(live: Entry, entry: Entry, finder: Finder) -> bool:
    """Whether a live file that is new to us may be in the middle of a copytruncate."""
    last = finder.log.live
    if not finder.is_free(live) or finder.log.phase is Phase.FRESH:
        return False
    was_truncated = last is not None and last.entry.inode == live.inode
    return entry.modified > live.modified or (was_truncated and not is_compressed(entry.path))
