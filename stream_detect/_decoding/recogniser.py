"""Takes the lines on which the cheap check has a verdict, one at a time or a chunk at a time."""

from bisect import bisect_right

from stream_detect import _tuning
from stream_detect._decoding.cheap_check import FIRST_SOURCE, UNKNOWN, UTF8, CheapCheck, Survey
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.sources import Sources
from stream_detect._decoding.spans import Span, new_span
from stream_detect._decoding.utf8_flow import Utf8Flow

#: Bytes. While the check keeps changing, a survey of more would be wasted.
_FIRST_SURVEY = 2048
_CR, _LF = 13, 10


class Recogniser:
    def __init__(self, stream: Stream, flow: Utf8Flow, sources: Sources) -> None:
        self._stream, self._buffer = stream, stream.buffer
        self._flow, self._sources = flow, sources
        #: How many more lines are to be searched for UTF-8 words, however well they fit.
        self.watched_lines = 0
        #: The latest survey, the check that made it, and the offsets between which it reaches.
        self._survey = Survey([], [], [])
        self._surveyor: CheapCheck | None = None
        self._survey_start = self._survey_end = 0

    def take_lines(self, start: int, stop: int) -> bool:
        """Take whole lines before `stop`, and say whether there were any."""
        buffer = self._buffer
        check = self._check()
        if not check:
            return False
        if stop - start > _tuning.BULK_BYTES:
            return self._take_runs(check, start, stop)
        end = buffer.next_line(start, stop)
        if not end or end - start > self._stream.window or self._flow.is_established:
            return False
        line = buffer.with_context(start, end)
        if line.isascii() or (line[0] > 127 and line[1:].isascii()):
            return False
        if end < stop and buffer.data[end] == _LF and line[-1] == _CR:
            end += 1
        return self._take_run(check.verdict(line), start, end, 1) == end

    def read_line(self, data: bytes) -> Span | None:
        """A chunk that ends in LF as one span, if it is one line and `take_lines` would take it."""
        buffer = self._buffer
        check = self._check()
        if not check or len(data) > self._stream.window or self._flow.is_established:
            return None
        inside = data[: -2 if data[-2] == _CR else -1]
        for line_end in buffer.line_ends:
            if line_end in inside:
                return None
        span = self._read(check.verdict(b" " + data), buffer.base, data, 1)
        return None if isinstance(span, int) else span

    def take_rest_of_line(self, start: int, end: int) -> bool:
        check = self._check()
        verdict = check.verdict(self._buffer.with_context(start, end)) if check else UNKNOWN
        return self._take_run(verdict, start, end, 1) == end

    def _check(self) -> CheapCheck | None:
        """The check, unless something calls for a closer look at the next line."""
        flow = self._flow
        if flow.in_line or flow.owed or self.watched_lines or self._stream.is_coarse:
            return None
        return self._sources.check

    def _take_runs(self, check: CheapCheck, start: int, stop: int) -> bool:
        buffer, flow = self._buffer, self._flow
        if check is not self._surveyor or buffer.base + start >= self._survey_end:
            self._survey_from(check, start)
        ends, run_ends, verdicts = self._survey
        shift = self._survey_start - buffer.base
        # If one byte of a line is left, that is the LF after its CR.
        line, last = bisect_right(ends, start + 1 - shift), bisect_right(ends, stop - shift)
        first_run, position = bisect_right(run_ends, line), start
        for run in range(first_run, min(first_run + _tuning.RUNS_PER_STEP, len(run_ends))):
            verdict, run_end = verdicts[run], run_ends[run]
            if line >= last or (flow.is_established and verdict != UTF8):
                break
            if run_end > last:
                run_end = last
            end = ends[run_end - 1] + shift
            reached = self._take_run(verdict, position, end, run_end - line)
            if reached < end:
                # The lines before the one that it stopped in are as good as ever.
                if (good := bisect_right(ends, reached - shift)) > line:
                    self._take_run(verdict, position, ends[good - 1] + shift, good - line)
                break
            line, position = run_end, end
        return buffer.position > start

    def _survey_from(self, check: CheapCheck, start: int) -> None:
        buffer = self._buffer
        reach = 8 * (self._survey_end - self._survey_start) if check is self._surveyor else 0
        end = buffer.last_line(start, start + max(reach, _FIRST_SURVEY)) or start
        lines = buffer.with_context(start, end)
        if lines.isascii() or end == start:
            self._survey = Survey([], [], [])
        else:
            self._survey = check.survey(lines, buffer.line_ends, self._stream.window)
        self._surveyor = check
        self._survey_start, self._survey_end = buffer.base + start, buffer.base + end

    def _take_run(self, verdict: int, start: int, end: int, lines: int) -> int:
        """Take lines that have one verdict. Return `end`, or else the index of what prevents it."""
        buffer = self._buffer
        span = self._read(verdict, buffer.base + start, buffer.data[start:end], lines)
        if isinstance(span, int):
            return start + span
        self._stream.queue.items.append(span)
        buffer.position = end
        return end

    def _read(self, verdict: int, offset: int, data: bytes, lines: int) -> Span | int:
        """The span for lines that have one verdict, or else how many bytes could be read so."""
        flow = self._flow
        if verdict >= FIRST_SOURCE:
            source = self._sources.active[verdict - FIRST_SOURCE]
            if not source.is_trusted:
                return 0
            text, length, is_doubtful = source.reader.read(data, True)
            if is_doubtful:
                return length
            source.lines += lines
            self._sources.latest = source
            if flow.is_latest:
                flow.note_legacy()
            return new_span((offset, data, text, source.detection, ()))
        if verdict != UTF8 or not flow.has_shown:
            return 0
        text, length, is_malformed = flow.reader.read(data, True)
        if is_malformed:
            return length
        flow.note_lines(lines)
        return new_span((offset, data, text, flow.detection, ()))
