"""Keeping the rule that a rotation modified since the watermark is either a track, or unread."""

from collections.abc import Callable
from time import time_ns

from stream_detect._follow.names import Certainty, is_compressed
from stream_detect._follow.survey import Sighting
from stream_detect._follow.tracks import Track
from stream_detect._tuning import REMEMBERED_ROTATIONS


def first_watermark(sighting: Sighting) -> int:
    """Just above all rotations but the last, which may still be written to or compressed."""
    live, _, rotations = sighting
    sure = [entry for entry, stamp in rotations if stamp.certainty is Certainty.SURE]
    last = max((entry.modified + is_compressed(entry.path) for entry in sure), default=None)
    limits = [time for time in (last, live and live.modified) if time is not None]
    # These may be other writers' logs, so none of them becomes a track.
    others = [entry.modified + 1 for entry, _ in rotations if entry not in sure]
    return min(max([min(limits, default=0), *others]), _now())


def forget_oldest(
    tracks: list[Track], live: Track | None, watermark: int, is_wanted: Callable[[str], bool]
) -> tuple[list[Track], int]:
    """Drop the finished tracks over which the watermark can rise and stay below the unfinished.

    One that a pattern asks for is kept for as long as it is there.
    """
    done = {track for track in tracks if track is not live and track.is_done}
    unfinished = [t.entry.modified for t in tracks if t not in done and not t.is_only_a_gap]
    ceiling = min([*unfinished, _now()])
    forgotten = {track for track in done if track.is_blank}
    old = [t for t in tracks if t in done and not t.is_blank and not is_wanted(t.entry.path)]
    for track in old[:-REMEMBERED_ROTATIONS]:
        if track.entry.modified < ceiling:
            watermark = max(watermark, track.entry.modified + 1)
            forgotten.add(track)
    return [track for track in tracks if track not in forgotten], watermark


def _now() -> int:
    """A file that is dated in the future must not hide all that come before then."""
    return time_ns() // 1000
