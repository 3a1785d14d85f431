"""Joining lines into events, such as a message and its stack trace. No I/O."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeVar

from stream_detect._follow.timings import Timings
from stream_detect._streams.lines import Line

T = TypeVar("T")

#: Characters. A line that would make an event longer begins another.
LONGEST_EVENT = 1024 * 1024


class Multiline(NamedTuple):
    first_line: re.Pattern[str]
    #: What goes between an event's lines, and how many characters it may have.
    separator: str
    longest: int

    @classmethod
    def of(cls, first_line: str | re.Pattern[str], separator: str, max_line: int) -> "Multiline":
        try:
            pattern = re.compile(first_line)
        except re.error as error:
            raise ValueError(f"multiline is not a regular expression: {error}") from None
        if not isinstance(pattern.pattern, str):
            raise TypeError("multiline is matched against text, so it cannot be bytes")
        return cls(pattern, separator, min(max_line, LONGEST_EVENT))


class Events(NamedTuple):
    """Finished events, with the interface of a batch of lines."""

    events: list[Line]

    @property
    def lines(self) -> list[str]:
        return [event.text for event in self.events]

    def bounds(self) -> list[int]:
        return [self.events[0].offset, *(event.end for event in self.events)]

    def extents(self, spell: Callable[[int], T]) -> tuple[list[T], list[T]]:
        return [spell(e.offset) for e in self.events], [spell(e.end) for e in self.events]

    def labels(self, label: Callable[[str | None, float], T]) -> list[T]:
        label = cache(label)
        return [label(event.encoding, event.confidence) for event in self.events]

    def records(self, path: str | None, file_id: str | None) -> list[Line]:
        return [Line(*event[:5], path, file_id) for event in self.events]


class EventGrouper:
    """For one file. It joins each line that does not begin an event to the one before it."""

    def __init__(self, rule: Multiline, timings: Timings) -> None:
        self._rule, self._timings = rule, timings
        self.unfinished: list[Line] = []
        self._length = 0
        self._has_matched = False
        self._begun_at = self._grown_at = 0.0

    @property
    def deadline(self) -> float:
        if not self.unfinished:
            return math.inf
        return min(
            self._grown_at + self._timings.event_timeout,
            self._begun_at + self._timings.longest_event_wait,
        )

    def add(self, lines: list[Line], now: float) -> list[Line]:
        """Returns the events that these lines finish."""
        first_line, separator, longest = self._rule
        events, self._grown_at = [], now
        for line in lines:
            if (is_first := first_line.match(line.text)) or self._length + len(line.text) > longest:
                events += self.finish()
                self._has_matched |= bool(is_first)
            if not self._has_matched:
                events.append(line)
                continue
            if not self.unfinished:
                self._begun_at = now
            self.unfinished.append(line)
            self._length += len(line.text) + len(separator)
        return events

    def finish(self) -> list[Line]:
        """The event that is under way, if there is one."""
        lines, self.unfinished, self._length = self.unfinished, [], 0
        if len(lines) <= 1:
            return lines
        named = next((line for line in reversed(lines) if line.encoding != "ascii"), lines[0])
        event = named._replace(
            text=self._rule.separator.join([line.text for line in lines]),
            offset=lines[0].offset,
            end=lines[-1].end,
            confidence=min(line.confidence for line in lines),
        )
        return [event]
