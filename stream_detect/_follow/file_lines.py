"""Decoding one known file into what the feed hands out. No I/O."""

import math
from typing import NamedTuple, TypeAlias

from stream_detect._errors import GapError
from stream_detect._follow.gaps import Gap
from stream_detect._follow.joining import Sample, drain, join
from stream_detect._follow.known import Checkpoint, KnownFile
from stream_detect._follow.logs import Log
from stream_detect._follow.multiline import EventGrouper, Events
from stream_detect._follow.options import Options
from stream_detect._follow.timings import Timings
from stream_detect._result import Detection, Replacements
from stream_detect._streams.lines import Batch, Line


class Lines(NamedTuple):
    file: KnownFile
    path: str
    batch: Batch | Events
    #: The answer for the file, and what has been replaced in it.
    result: Detection
    replacements: Replacements

    def records(self) -> list[Line]:
        return self.batch.records(self.path, self.file.id)


class Progress(NamedTuple):
    """All of the file before the checkpoint has been handed out, or holds no line."""

    file: KnownFile
    checkpoint: Checkpoint


class Trouble(NamedTuple):
    """An error in its place among the lines. Without a path, it is the follower's own."""

    path: str | None
    error: Exception
    #: What is passed once the consumer has been told.
    progress: Progress | None = None
    #: The error as `follow` reports it, if that goes on after it.
    gap: GapError | None = None

    @classmethod
    def causing(cls, gap: Gap, path: str, error: Exception, progress: Progress | None) -> "Trouble":
        report = gap._replace(reason=str(error)).error(path)
        report.__cause__ = error.with_traceback(None)
        return cls(path, error, progress, report)


Item: TypeAlias = Lines | Progress | Trouble


class FileLines:
    def __init__(
        self, log: Log, file: KnownFile, sample: Sample, options: Options, timings: Timings
    ) -> None:
        self.log, self.file, self.path = log, file, log.name
        self.pipeline = options.new_pipeline()
        #: When the lines that are held back must come out.
        self.deadline = math.inf
        self._options = options
        self._events = options.multiline and EventGrouper(options.multiline, timings)
        self._end, self._ends_in_cr = sample.offset, False
        #: When an unfinished line is due, and whether one was the last thing to be delivered.
        self._cut_at, self._is_cut = math.inf, False
        if sample.offset:
            join(self.pipeline, sample, options.delimiter, skipping=file.committed.skipping)
        self.pipeline.wants_records = True

    def receive(self, data: bytes, now: float) -> list[Item]:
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

    def flush(self, now: float, *, wholly: bool) -> list[Item]:
        """Let go of what is overdue, or of every complete line."""
        if now >= self._cut_at and self.pipeline.has_unfinished_line:
            return self._cut(now)
        # A line that was held may belong to the event, which then has its full time again.
        ends_event = wholly or not self.pipeline.is_on_the_clock
        self.pipeline.flush()
        return self._collect(now, ends_event=ends_event)

    def _cut(self, now: float) -> list[Item]:
        self._cut_at, self._is_cut = math.inf, True
        self.pipeline.engine.flush()
        items = self._collect(now)
        self.pipeline.cut()
        return items + self._collect(now, ends_event=True)

    def end(self, now: float) -> list[Item]:
        self.pipeline.end()
        return self._collect(now, ends_event=True)

    def compact(self) -> None:
        """Drop the last lines' text, which a pipeline keeps, unless a line is under way."""
        if self._checkpoint() == (self._end, False) and not (self._ends_in_cr or self._is_cut):
            self.pipeline.skip_to(self._end)

    def _collect(self, now: float, *, ends_event: bool = False) -> list[Item]:
        pipeline, events = self.pipeline, self._events
        found: list[Batch | Events | Trouble] = []
        for item in drain(pipeline):
            if not isinstance(item, Batch):
                if events and (finished := events.finish()):
                    found.append(Events(finished))
                found.append(self._trouble(item))
            elif not events:
                found.append(item)
            elif finished := events.add(item.records(), now):
                found.append(Events(finished))
        if events and ends_event and (finished := events.finish()):
            found.append(Events(finished))

        self.deadline = pipeline.deadline(now)
        if events and self.deadline == math.inf:
            self.deadline = events.deadline
        if self._cut_at < self.deadline and pipeline.has_unfinished_line:
            self.deadline = self._cut_at
        if not found:
            return self._progress()
        report = pipeline.engine.result, pipeline.engine.replacements
        items: list[Item] = [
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

    def _progress(self) -> list[Item]:
        is_in_event = self._events and self._events.unfinished
        return [] if is_in_event else [Progress(self.file, self._checkpoint())]

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self.pipeline.offset(), self.pipeline.skipping)
