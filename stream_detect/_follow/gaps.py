"""Signs that whole files came and went unseen, or cannot be read.

A file that we knew reports its own loss. Rotators remove the oldest first, so as long as one that
we know is still there, nothing after it has expired.
"""

from collections.abc import Iterator

from stream_detect._follow.files import Entry
from stream_detect._follow.finder import Finder
from stream_detect._follow.logs import Phase
from stream_detect._follow.names import is_compressed
from stream_detect._follow.order import numbering_hole, oldest_first
from stream_detect._follow.survey import Rotation
from stream_detect._follow.tracks import Track
from stream_detect._tuning import GAP_PATIENCE


def with_gaps(
    unread: list[Rotation], empty: list[Rotation], finder: Finder
) -> Iterator[Entry | str]:
    """The unread files, with the reason for each gap in its place."""
    removed_before = _first_after_a_removal(unread, empty, finder)
    vanished = sum(_was_plain(t, finder) for t in finder.tracks if t not in finder.found)
    for index, (entry, _) in enumerate(unread):
        if index == removed_before:
            yield "a rotation has been removed"
        if finder.is_opaque(entry):
            # It is presumably one of those that vanished, which is accounted for by itself.
            vanished -= 1
            if vanished < 0:
                yield f"{entry.path} is damaged, or is not in gzip, bzip2 or xz"
        yield entry
    if removed_before == len(unread):
        yield "a rotation has been removed"


def _was_plain(track: Track, finder: Finder) -> bool:
    is_recent = finder.had_name(track) or track in finder.held
    return is_recent and not (track.is_blank or is_compressed(track.entry.path))


def _first_after_a_removal(
    unread: list[Rotation], empty: list[Rotation], finder: Finder
) -> int | None:
    log, last = finder.log, finder.log.live
    if not last:
        return None
    if log.phase is Phase.RESUMED and (own := finder.rotation_of(last)):
        index = numbering_hole(own, unread, finder.rotations)
        if index is not None:
            names = [(entry.path, entry.inode) for entry, _ in finder.rotations]
            log.retries.insist(names, GAP_PATIENCE, finder.now)
        return index
    if last.is_blank and (last not in finder.held or finder.found.get(last) == finder.live):
        return 0 if _may_have_lost_blank(last, unread, empty, finder) else None
    reports_itself = last.is_owed and last not in finder.held
    if finder.found or reports_itself or not unread or finder.is_opaque(unread[0].entry):
        return None
    return 0


def _may_have_lost_blank(
    last: Track, unread: list[Rotation], empty: list[Rotation], finder: Finder
) -> bool:
    """A file that was empty can be told only by its inode, which a copy does not have."""
    older = [track for track in finder.tracks if not track.is_blank]
    if any(track in finder.found for track in older):
        return False
    live = finder.found.get(last)
    later = [*unread]
    if last not in finder.held:
        later += [rotation for rotation in empty if rotation.entry.modified >= last.entry.modified]
    if not later or (live and live.version == last.entry.version):
        return not live and last.may_be_longer
    first = oldest_first(later, finder.rotations)[0].entry
    if first.inode == last.entry.inode:
        return False
    may_be_its_copy = live is not None or is_compressed(first.path)
    return bool(older) or not may_be_its_copy
