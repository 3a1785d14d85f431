"""The lines of one track, and the place just past any of them. No I/O."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from stream_detect._decoding.engine import END, NEED_DATA, Event
from stream_detect._follow.chunks import Chunk
from stream_detect._follow.fingerprint import BEFORE_SIZE, Place
from stream_detect._follow.joining import join
from stream_detect._streams.lines import Line
from stream_detect._streams.pipeline import LinePipeline
from stream_detect._tuning import EVENT_TIMEOUT

#: Bytes kept beyond those that the engine says it holds: for a fingerprint, and a cut character.
_MARGIN = 4 * BEFORE_SIZE


class Window(NamedTuple):
    """The bytes in which a line may yet end, and where the last one before them did."""

    offset: int
    data: bytes
    earlier: Place

    def place_at(self, offset: int) -> Place:
        if offset == self.earlier.offset:
            return Place(offset, self.earlier.before)
        return Place(offset, self.checksum(offset))

    def checksum(self, offset: int) -> int:
        end = offset - self.offset
        return crc32(self.data[end - BEFORE_SIZE if end > BEFORE_SIZE else 0 : end])


class FileLines:
    def __init__(self, first: Chunk, pipeline: LinePipeline, delimiter: str | None) -> None:
        assert first.sample
        self.log, self.track, self.pipeline = first.log, first.track, pipeline
        place = Place(first.offset, crc32(first.before), first.track.delivered.skipping)
        self.window = Window(first.offset - len(first.before), first.before + first.data, place)
        #: When the reader will next ask for `deadline`.
        self.due_at = math.inf
        self._joining: Iterator[Event] | None = join(
            pipeline, first.sample, delimiter, skipping=place.skipping
        )
        self._first_data = first.data

    @property
    def end(self) -> int:
        return self.window.offset + len(self.window.data)

    def receive(self, data: bytes) -> None:
        self.window = self.window._replace(data=self.window.data + data)
        self.pipeline.receive(data)

    def next_event(self) -> list[str] | Event:
        if self._joining:
            if event := next(self._joining, None):
                return event
            self.pipeline.receive(self._first_data)
            self._joining, self._first_data = None, b""
        return self.pipeline.next_event()

    def records(self) -> list[Line]:
        return self.pipeline.records()

    def place(self, undelivered: int = 0) -> Place:
        if self._joining:
            return self.window.earlier
        place = self.window.place_at(self.pipeline.offset(undelivered))
        return place._replace(skipping=True) if self.pipeline.skipping else place

    def settle(self) -> None:
        """All the lines that can be had so far have been delivered."""
        self.track.delivered = self._shrink_window()

    def compact(self) -> None:
        """Drop the last lines' text, which a pipeline keeps, unless a line is under way."""
        place = self.window.earlier
        awaits_lf = self.window.data.rstrip(b"\0").endswith(b"\r")
        if place.offset == self.end and not (awaits_lf or place.skipping):
            self.pipeline.skip_to(self.end)

    def _shrink_window(self) -> Place:
        kept = self.window.data[-self.pipeline.engine.held - _MARGIN :]
        self.window = Window(self.end - len(kept), kept, self.place())
        return self.window.earlier

    @property
    def holds_lines(self) -> bool:
        return self.pipeline.is_on_the_clock

    def deadline(self, now: float) -> float:
        return self.pipeline.deadline(now)

    def flush(self, *, wholly: bool) -> None:
        """Let go of what is overdue, or of every complete line."""
        self.pipeline.flush()


class Multiline(NamedTuple):
    first_line: re.Pattern[str]
    #: What goes between an event's lines, and how many characters it may have.
    separator: str
    longest: int


class FileEvents(FileLines):
    """Joins each line that does not begin an event to the one before it."""

    def __init__(
        self, first: Chunk, pipeline: LinePipeline, delimiter: str | None, rule: Multiline
    ) -> None:
        super().__init__(first, pipeline, delimiter)
        self._rule = rule
        self._events: list[Line] = []
        self._unfinished: list[Line] = []
        self._length = 0
        #: None if the unfinished event has grown since we were last told the time.
        self._ends_at: float | None = None
        self._is_overdue = False

    def next_event(self) -> list[str] | Event:
        while isinstance(event := super().next_event(), list):
            if events := self._group(self.pipeline.records()):
                self._events = events
                return [event.text for event in events]
        if event is END or (event is NEED_DATA and self._is_overdue):
            self._is_overdue = False
            if self._unfinished:
                self._events = [self._finish_event()]
                return [self._events[0].text]
        return event

    def records(self) -> list[Line]:
        return self._events

    def settle(self) -> None:
        place, self._events = self._shrink_window(), []
        if not self._unfinished:
            self.track.delivered = place

    @property
    def holds_lines(self) -> bool:
        return bool(self._unfinished) or super().holds_lines

    def deadline(self, now: float) -> float:
        if super().holds_lines or not self._unfinished:
            return super().deadline(now)
        if self._ends_at is None:
            self._ends_at = now + EVENT_TIMEOUT
        return self._ends_at

    def flush(self, *, wholly: bool) -> None:
        # A line that was held may belong to the event, which then has its full time again.
        self._is_overdue = wholly or not super().holds_lines
        super().flush(wholly=wholly)

    def _group(self, lines: list[Line]) -> list[Line]:
        first_line, separator, longest = self._rule
        events, self._ends_at = [], None
        for line in lines:
            if self._unfinished and (
                first_line.match(line.text) or self._length + len(line.text) > longest
            ):
                events.append(self._finish_event())
            self._unfinished.append(line)
            self._length += len(line.text) + len(separator)
        return events

    def _finish_event(self) -> Line:
        lines, self._unfinished, self._length = self._unfinished, [], 0
        if len(lines) == 1:
            return lines[0]
        named = next((line for line in reversed(lines) if line.encoding != "ascii"), lines[0])
        return named._replace(
            text=self._rule.separator.join([line.text for line in lines]),
            offset=lines[0].offset,
            end=lines[-1].end,
            confidence=min(line.confidence for line in lines),
        )
