"""Finds the original line that each line of an edited text comes from.

A shortest diff would take quadratic time, and is not needed. Equal lines are matched by Heckel's
method, through a table: a line that occurs once on each side is the same line, and so are the equal
lines that stand next to such a pair.
"""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from typing import AnyStr

#: Unrelated lines share this many characters too.
_CRLF = len("\r\n")


def match_equal_lines(old: list[str], new: list[str]) -> list[int | None]:
    """For each new line, the index of an equal old one, or None. No old line is used twice."""
    matches: list[int | None] = [None] * len(new)
    is_taken = bytearray(len(old))

    def match_run(i: int, j: int, step: int) -> None:
        while 0 <= i < len(old) and 0 <= j < len(new):
            if is_taken[i] or matches[j] is not None or old[i] != new[j]:
                return
            matches[j], is_taken[i] = i, True
            i, j = i + step, j + step

    match_run(0, 0, 1)
    match_run(len(old) - 1, len(new) - 1, -1)

    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for i, line in enumerate(old):
        if not is_taken[i]:
            places[line].append(i)
    counts = Counter(line for line, match in zip(new, matches, strict=True) if match is None)
    for j, line in enumerate(new):
        if counts[line] == 1 and len(places.get(line, ())) == 1 and matches[j] is None:
            match_run(places[line][0], j, 1)
            match_run(places[line][0] - 1, j - 1, -1)

    # A repeated line is looked for where it would be if no line had been added or removed since
    # the last match, and only then anywhere.
    distance = 0
    for j in range(len(new)):
        match_run(j + distance, j, 1)
        if (match := matches[j]) is not None:
            distance = match - j
    for j, line in enumerate(new):
        while matches[j] is None and places.get(line):
            match_run(places[line].popleft(), j, 1)
    return matches


def shared_start(first: AnyStr, second: AnyStr) -> int:
    """How many characters or bytes both start with."""
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect_left(lengths, True, key=lambda length: first[:length] != second[:length])


def shared_end(first: str, second: str) -> int:
    return shared_start(first[::-1], second[::-1])


class ChangedLines:
    """The old lines that no new line equals. Each was either deleted or edited."""

    def __init__(self, old: list[str], matches: list[int | None]) -> None:
        self._old = old
        self._indexes = set(range(len(old))).difference(matches)
        # In sorted order, the line that shares most of its start with another stands next to it.
        self._by_start = sorted((old[i], i) for i in self._indexes)
        self._by_end = sorted((old[i][::-1], i) for i in self._indexes)

    def __contains__(self, index: int) -> bool:
        return index in self._indexes

    def origin_of(self, line: str, expected: int) -> int | None:
        """The old line that was edited into `line`, or None if that is new.

        It is the one at the `expected` place, unless another has more in common with it.
        """
        origin = expected if expected in self else None
        most = -1 if origin is None else self._shared(line, origin)
        # The line before may have been a new one, and have been taken for an edit of this one.
        if expected - 1 in self and (shared := self._shared(line, expected - 1)) > max(most, _CRLF):
            origin, most = expected - 1, shared
        for index in _neighbours(self._by_start, line) + _neighbours(self._by_end, line[::-1]):
            shared = self._shared(line, index)
            # A line from elsewhere must be more alike than not.
            if shared > most and 2 * shared > min(len(line), len(self._old[index])):
                origin, most = index, shared
        return origin

    def _shared(self, line: str, index: int) -> int:
        old = self._old[index]
        start = shared_start(line, old[: len(line)])
        return start + shared_end(line[start:], old[max(start, len(old) - len(line)) :])


def _neighbours(table: list[tuple[str, int]], line: str) -> list[int]:
    place = bisect_left(table, (line, 0))
    return [index for _, index in table[max(place - 1, 0) : place + 1]]
