"""The order of rotations that nobody saw appear, and the holes in their numbering."""

from itertools import pairwise

from stream_detect._follow.names import Certainty
from stream_detect._follow.survey import Rotation


def oldest_first(rotations: list[Rotation], peers: list[Rotation]) -> list[Rotation]:
    """By time, and where the file system's clock cannot tell them apart, by name."""
    sign = 1 if _counts_up(peers) else -1

    def age(rotation: Rotation) -> tuple[int, tuple[int, ...]]:
        entry, stamp = rotation
        return entry.modified, stamp.numbers if stamp.counter is None else (sign * stamp.counter,)

    return sorted(rotations, key=age)


def _counts_up(rotations: list[Rotation]) -> bool:
    counted = [(s.counter, entry.modified) for entry, s in rotations if s.counter is not None]
    times = [modified for _, modified in sorted(counted)]
    return sum((later > earlier) - (later < earlier) for earlier, later in pairwise(times)) > 0


def numbering_hole(last: Rotation, unread: list[Rotation], peers: list[Rotation]) -> int | None:
    """How many of `unread` come before a number that is missing after `last`, if one is."""
    if (start := last.stamp.counter) is None:
        return None
    taken = {s.counter for _, s in peers if s.style == last.stamp.style and s.counter is not None}
    numbers = [s.counter if s.style == last.stamp.style else None for _, s in unread]
    for index, number in enumerate(numbers):
        if number is not None and not taken.issuperset(range(*sorted((start, number)))):
            return index
    # Any other lowest number is more likely where the rotator starts, or how far it has counted.
    counts_down = all(number is None or number < start for number in numbers)
    lacks_first = min(taken) == 2 and last.stamp.certainty is not Certainty.DOUBTFUL
    return len(unread) if lacks_first and counts_down and not _counts_up(peers) else None
