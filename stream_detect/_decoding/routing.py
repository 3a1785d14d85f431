"""Sends each part of a line where its kind belongs, and sees that nothing waits too long."""

from stream_detect._decoding.hold_queue import RawLine
from stream_detect._decoding.line_judge import DOUBTFUL, INTRUSION, JUNK, UTF8, LineJudge, PartKind
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.spans import Span
from stream_detect._decoding.utf8_text import Utf8Text
from stream_detect._decoding.writer import PATIENCE
from stream_detect._result import Detection


class Router:
    def __init__(self, stream: Stream, text: Utf8Text, judge: LineJudge) -> None:
        self._stream, self._utf8, self._judge = stream, text, judge
        #: Doubtful lines whose text has gone out ahead of their verdict.
        self._foretold: tuple[RawLine, ...] = ()

    def take(self, line: RawLine, may_wait: bool) -> int:
        """Return how far the line was taken. That is not into a character that is cut."""
        self._utf8.watched_lines = max(self._utf8.watched_lines - 1, 0)
        start = line.start
        for kind, end in self._judge.parts(line, may_wait):
            if end > start:
                start = self._take_part(kind, line.part(start, end))
        return start

    def _take_part(self, kind: PartKind, part: RawLine) -> int:
        stream, text, legacy = self._stream, self._utf8, self._judge.legacy
        if kind is UTF8 or kind is JUNK:
            # Where UTF-8 flows, the chunks decide which of its lines come here.
            if kind is UTF8 and legacy is not None and (legacy.writers or not text.is_expected()):
                legacy.filter.count_utf8(1)
            text.add(part.offset, part.data[part.start :], kind is JUNK)
            return len(part.data)
        if kind is DOUBTFUL:
            text.doubtful_lines += 1
            stream.queue.items.append(RawLine(part.data, part.start, part.base, False))
            stream.note_held(part.offset)
            return len(part.data)
        if kind is INTRUSION:
            text.watched_lines = PATIENCE
            if stream.queue.errors == "strict":
                return self._refuse(part)
        assert legacy is not None
        return legacy.take(part)

    def _refuse(self, part: RawLine) -> int:
        """Under `strict`, a second encoding in a line is an error."""
        end, detection = len(part.data.rstrip(bytes(range(128)))), self._stream.settings.utf8_answer
        assert detection is not None
        text = "\ufffd" + part.data[end:].decode()
        span = Span(part.offset, part.data[part.start :], text, detection)
        self._stream.add_damaged(span, [(0, 0, end - part.start)])
        return len(part.data)

    def review(self) -> None:
        """Something is held. Let it go if it need not wait, or may wait no longer."""
        stream, text, legacy = self._stream, self._utf8, self._judge.legacy
        assert legacy is not None
        if stream.has_held_too_long():
            self.release()
        elif not legacy.is_holding():
            is_told = len(legacy.writers) > 0 or text.is_expected()
            if is_told or not 0 < text.doubtful_lines <= PATIENCE:
                self.release()

    def release(self) -> None:
        """Stop waiting for evidence."""
        queue, legacy = self._stream.queue, self._judge.legacy
        if legacy is not None:
            legacy.release()
        if legacy is not None and self._utf8.doubtful_lines:
            self._utf8.doubtful_lines, items = 0, list(queue.items)
            # They count as evidence when they would have, but their text is not wanted again.
            for line in self._foretold:
                self._settle(line)
            self._foretold = ()
            queue.items.clear()
            for item in items:
                if type(item) is RawLine:
                    self._settle(item)
                else:
                    queue.items.append(item)
        self._stream.held_from = None

    def _settle(self, line: RawLine) -> None:
        assert self._judge.legacy is not None
        self.take(line, False)
        self._judge.legacy.release()
        self._stream.note_verdict(line.offset)

    def foretell(self, verdicts: dict[int, Detection]) -> None:
        """Let go of the doubtful lines for which it is known what `release` will say."""
        queue, legacy = self._stream.queue, self._judge.legacy
        assert legacy is not None
        items = list(queue.items)
        queue.items.clear()
        for item in items:
            if not (type(item) is RawLine and (verdict := verdicts.get(item.offset))):
                queue.items.append(item)
                continue
            self._foretold += (item,)
            data = item.data[item.start :]
            if verdict.encoding == "utf-8":
                self._utf8.send(item.offset, data, verdict)
            else:
                queue.add_bytes(item.offset, data, legacy.priors.reader_of(verdict), verdict)
