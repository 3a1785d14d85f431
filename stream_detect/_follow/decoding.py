"""The follower's chunks, turned into lines or events: a decoder for each file. No I/O."""

import math
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple, TypeAlias

from stream_detect._follow.follower import Follower
from stream_detect._follow.joining import Prelude, drain, join
from stream_detect._follow.logs import Checkpoint, Gap, KnownFile, Log
from stream_detect._follow.options import Multiline, Options
from stream_detect._follow.reading import Chunk, Ended, News, Progress, Trouble
from stream_detect._follow.waits import Timings
from stream_detect._result import Detection, Replacements
from stream_detect._streams.lines import Batch, Line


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


class Lines(NamedTuple):
    file: KnownFile
    path: str
    batch: Batch
    #: The answer for the file, and what has been replaced in it.
    result: Detection
    replacements: Replacements

    def records(self) -> list[Line]:
        return self.batch.records(self.path, self.file.id)


Delivery: TypeAlias = Lines | Progress | Trouble


class FileLines:
    def __init__(
        self, log: Log, file: KnownFile, prelude: Prelude, options: Options, timings: Timings
    ) -> None:
        self.log, self.file, self.path = log, file, log.name
        self.pipeline = options.new_pipeline()
        #: When the lines that are held back must come out.
        self.deadline = math.inf
        self._options = options
        self._events = options.multiline and EventGrouper(options.multiline, timings)
        self._end, self._ends_in_cr = prelude.offset, False
        #: When an unfinished line is due, and whether one was the last thing to be delivered.
        self._cut_at, self._is_cut = math.inf, False
        if prelude.offset:
            join(self.pipeline, prelude, options.delimiter, skipping=file.committed.skipping)
        self.pipeline.wants_records = True

    def receive(self, data: bytes, now: float) -> list[Delivery]:
        self._end += len(data)
        self._cut_at, self._is_cut = now + self._options.partial_after, False
        self._ends_in_cr = data.rstrip(b"\0").endswith(b"\r")
        self.pipeline.receive(data)
        items = self._collect(now)
        # Within a chunk an LF is always waited for, as `Line.end` may yet be asked for.
        is_waiting_for_lf = self._ends_in_cr and not self.pipeline.engine.held
        if is_waiting_for_lf and not self._options.waits_for_lf:
            items += self.flush(now, wholly=False)
        return items

    def flush(self, now: float, *, wholly: bool) -> list[Delivery]:
        """Let go of what is overdue, or of every complete line."""
        if now >= self._cut_at and self.pipeline.has_unfinished_line:
            return self._cut(now)
        # A line that was held may belong to the event, which then has its full time again.
        ends_event = wholly or not self.pipeline.is_on_the_clock
        self.pipeline.flush()
        return self._collect(now, ends_event=ends_event)

    def _cut(self, now: float) -> list[Delivery]:
        self._cut_at, self._is_cut = math.inf, True
        self.pipeline.engine.flush()
        items = self._collect(now)
        self.pipeline.cut()
        return items + self._collect(now, ends_event=True)

    def end(self, now: float) -> list[Delivery]:
        self.pipeline.end()
        return self._collect(now, ends_event=True)

    def compact(self) -> None:
        """Drop the last lines' text, which a pipeline keeps, unless a line is under way."""
        if self._checkpoint() == (self._end, False) and not (self._ends_in_cr or self._is_cut):
            self.pipeline.skip_to(self._end)

    def _collect(self, now: float, *, ends_event: bool = False) -> list[Delivery]:
        pipeline, events = self.pipeline, self._events
        found: list[Batch | Trouble] = []
        for item in drain(pipeline):
            if not isinstance(item, Batch):
                found += [*_batches(events.finish() if events else []), self._trouble(item)]
            else:
                found += _batches(events.add(item.records(), now)) if events else [item]
        if events and ends_event:
            found += _batches(events.finish())

        self.deadline = pipeline.deadline(now)
        if events and self.deadline == math.inf:
            self.deadline = events.deadline
        if self._cut_at < self.deadline and pipeline.has_unfinished_line:
            self.deadline = self._cut_at
        if not found:
            return self._progress()
        report = pipeline.engine.result, pipeline.engine.replacements
        items: list[Delivery] = [
            each if isinstance(each, Trouble) else Lines(self.file, self.path, each, *report)
            for each in found
        ]
        return items + self._progress()

    def _trouble(self, error: Exception) -> Trouble:
        progress = Progress(self.file, self._checkpoint())
        if isinstance(error, UnicodeError):
            return Trouble(self.path, error, progress)
        gap = Gap("too long", self.file.id, progress.checkpoint.offset, is_certain=True)
        return Trouble.causing(gap, self.path, error, progress)

    def _progress(self) -> list[Delivery]:
        is_in_event = self._events and self._events.unfinished
        return [] if is_in_event else [Progress(self.file, self._checkpoint())]

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self.pipeline.offset(), self.pipeline.skipping)


def _batches(events: list[Line]) -> list[Batch]:
    """The first may have begun in an earlier span, and so be parted from the next by a BOM."""
    return [Batch.of(part) for part in (events[:1], events[1:]) if part]


#: All files but so many are made to take up as little memory as they can.
_RECENT_FILES = 16


class Decoders:
    def __init__(self, follower: Follower, options: Options) -> None:
        self._follower, self._options = follower, options
        self._files: dict[KnownFile, FileLines] = {}
        self._recent: dict[FileLines, None] = {}
        #: Those that hold lines back, and the first of their deadlines.
        self._holding: dict[FileLines, None] = {}
        self.deadline = math.inf
        self._ended_files_replacements = Replacements()

    def decode(self, news: list[News], now: float) -> list[Delivery]:
        """What comes of the news, and then whatever is overdue."""
        items = [item for each in news for item in self._take(each, now)]
        for lines in list(self._holding):
            is_catching_up = lines.file.has_unread and lines.log in self._follower.ready
            if lines.deadline <= now and not is_catching_up:
                items += self._noting(lines, lines.flush(now, wholly=False))
        self.deadline = min((lines.deadline for lines in self._holding), default=math.inf)
        return items

    @property
    def replacements(self) -> Replacements:
        total = copy(self._ended_files_replacements)
        for lines in list(self._files.values()):
            _add(lines.pipeline.engine.replacements, total)
        return total

    def _take(self, news: News, now: float) -> Iterator[Delivery]:
        match news:
            case Chunk(log, file, data, prelude):
                # A later file of the same log must not overtake lines that are held.
                for other in [o for o in self._holding if o.log is log and o.file is not file]:
                    yield from self._noting(other, other.flush(now, wholly=True))
                if prelude:
                    self._files[file] = FileLines(
                        log, file, prelude, self._options, self._follower.timings
                    )
                lines = self._files[file]
                lines.log, lines.path = log, self._follower.catalog.name_of(log, file)
                yield from self._noting(lines, lines.receive(data, now))
            case Ended(file, offset):
                lines = self._files.pop(file)
                yield from lines.end(now)
                yield Progress(file, Checkpoint(offset))
                self._recent.pop(lines, None)
                self._holding.pop(lines, None)
                _add(lines.pipeline.engine.replacements, self._ended_files_replacements)
            case Trouble():
                yield news

    def _noting(self, lines: FileLines, items: list[Delivery]) -> list[Delivery]:
        if lines.deadline < math.inf:
            self._holding[lines] = None
        else:
            self._holding.pop(lines, None)
        self._recent.pop(lines, None)
        self._recent[lines] = None
        if len(self._recent) > _RECENT_FILES:
            del self._recent[oldest := next(iter(self._recent))]
            oldest.compact()
        return items


def _add(replacements: Replacements, total: Replacements) -> None:
    total.extend(replacements[: total.LIMIT - len(total)])
    total.total += replacements.total
