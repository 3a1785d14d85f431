"""The follower's chunks, turned into batches of lines. No I/O: this is for the consumer's thread.

A driver calls `next_event` until it says NEED_DATA. Then it has the follower read, if that has
work, and otherwise waits for its news for at most `timeout`.
"""

import math
from collections.abc import Callable
from copy import copy
from heapq import heappop, heappush
from itertools import count
from time import monotonic
from typing import Any

from stream_detect._decoding.engine import BUSY, END, NEED_DATA, Event
from stream_detect._errors import GapError
from stream_detect._follow import position
from stream_detect._follow.chunks import Chunk, Closed, Failed
from stream_detect._follow.file_lines import FileLines
from stream_detect._follow.follower import Follower
from stream_detect._follow.logs import Log
from stream_detect._follow.options import Options
from stream_detect._follow.tracks import Track
from stream_detect._result import Detection, Replacements

#: Seconds by which a deadline is put off while more of the file is on its way.
_GRACE = 0.01
#: All files but so many are made to take up as little memory as they can.
_RECENT_FILES = 16


class Reader:
    def __init__(
        self, follower: Follower, options: Options, clock: Callable[[], float] = monotonic
    ) -> None:
        self._follower, self._options, self._clock = follower, options, clock
        self._files: dict[Track, FileLines] = {}
        #: The file that has work to do, and that the latest batch came from.
        self.current: FileLines | None = None
        #: The log that the latest batch or error came from. None if it is the follower's own error.
        self.log: Log | None = None
        self._recent: dict[FileLines, None] = {}
        self._closing: Closed | None = None
        self._deadlines: list[tuple[float, int, FileLines]] = []
        self._tie_breaker = count()
        self._last_engine = options.new_pipeline().engine
        self._closed_files_replacements = Replacements()
        #: A quicker `position` for the rest of the latest batch, once that has been called.
        self.positions: Callable[[int], dict[str, Any]] | None = None

    def next_event(self) -> list[str] | Event:
        """Take one short step. After an error, call again to go on."""
        self.positions = None
        if file := self.current:
            event = file.next_event()
            if event is NEED_DATA:
                self._rest(file)
            elif event is END:
                self._finish(file)
            else:
                self._last_engine = file.pipeline.engine if event is not BUSY else self._last_engine
                return event
        elif file := self._overdue():
            self._turn_to(file)
            file.flush(wholly=False)
        elif self._follower.queue:
            self._take_news()
        else:
            return NEED_DATA
        return BUSY

    def want_records(self) -> None:
        self._options.wants_records = True
        for file in self._files.values():
            file.pipeline.wants_records = True

    def timeout(self) -> float:
        """Seconds until something that is held must come out."""
        return self._deadlines[0][0] - self._clock() if self._deadlines else math.inf

    def position(self, log: Log, undelivered: int) -> dict[str, Any]:
        """Just past the last line delivered, if so many of the latest batch are still to come."""
        if not (file := self.current):
            return position.dump(log.position())
        located, index = log.locate(file.track, file.place(undelivered))
        if undelivered:
            self.positions = position.series(
                located, index, file.pipeline.offset, file.window.checksum
            )
        return position.dump(located)

    @property
    def result(self) -> Detection:
        return self._last_engine.result

    @property
    def replacements(self) -> Replacements:
        total = copy(self._closed_files_replacements)
        for file in self._files.values():
            _add(file.pipeline.engine.replacements, total)
        return total

    def _turn_to(self, file: FileLines) -> None:
        self.current, self.log = file, file.log

    def _rest(self, file: FileLines) -> None:
        file.settle()
        self.current = None
        self._recent.pop(file, None)
        self._recent[file] = None
        if len(self._recent) > _RECENT_FILES:
            del self._recent[oldest := next(iter(self._recent))]
            oldest.compact()
        self._schedule(file, file.deadline(self._clock()))

    def _schedule(self, file: FileLines, deadline: float) -> None:
        if deadline < file.due_at:
            file.due_at = deadline
            heappush(self._deadlines, (deadline, next(self._tie_breaker), file))

    def _overdue(self) -> FileLines | None:
        while self._deadlines and self._deadlines[0][0] <= (now := self._clock()):
            due_at, _, file = heappop(self._deadlines)
            if due_at != file.due_at or self._files.get(file.track) is not file:
                continue
            file.due_at = math.inf
            if (deadline := file.deadline(now)) > now:
                self._schedule(file, deadline)
            elif self._has_more(file):
                self._schedule(file, now + _GRACE)
            else:
                return file
        return None

    def _has_more(self, file: FileLines) -> bool:
        track = file.track
        return track.place.offset > file.end or (
            track.is_owed and self._follower.is_ready(file.log)
        )

    def _take_news(self) -> None:
        queue = self._follower.queue
        if isinstance(queue[0], Chunk) and (file := self._overtaken_by(queue[0])):
            self._turn_to(file)
            file.flush(wholly=True)
            return
        news = queue.popleft()
        self.log = news.log
        match news:
            case Chunk(log, track, data=data):
                if news.sample:
                    self._files[track] = self._options.open_lines(news)
                else:
                    self._files[track].receive(data)
                file = self._files[track]
                file.log, file.pipeline.path = log, self._name(log, track)
                self._turn_to(file)
            case Closed(track=track):
                self._closing = news
                if track in self._files:
                    self._files[track].pipeline.end()
                    self._turn_to(self._files[track])
                else:
                    self._finish(None)
            case Failed(error=error):
                raise error

    def _overtaken_by(self, chunk: Chunk) -> FileLines | None:
        """Another file of the same log, whose held lines are to come first."""
        others = (self._files.get(track) for track in chunk.log.tracks if track is not chunk.track)
        return next((file for file in others if file and file.holds_lines), None)

    def _name(self, log: Log, track: Track) -> str:
        """A rotation goes by its log's name, unless a pattern asks for it by its own."""
        path, patterns = track.entry.path, self._follower.catalog.patterns
        return patterns.spell(path) if path != log.path and patterns.matches(path) else log.name

    def _finish(self, file: FileLines | None) -> None:
        assert self._closing
        log, track, place = self._closing
        if file:
            _add(file.pipeline.engine.replacements, self._closed_files_replacements)
            del self._files[track]
            self._recent.pop(file, None)
        self.current, track.delivered = None, place
        if reason := track.gap:
            track.gap = None
            raise gap_in(log, reason)


def gap_in(log: Log, reason: object) -> GapError:
    gap = GapError(f"lines of {log.name} may be missing: {reason}")
    gap.path = log.name
    return gap


def _add(replacements: Replacements, total: Replacements) -> None:
    total.extend(replacements[: total.LIMIT - len(total)])
    total.total += replacements.total
