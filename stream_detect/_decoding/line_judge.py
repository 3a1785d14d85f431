"""What a line with high bytes is: UTF-8, legacy text, some of each, or binary data."""

import cython
from cython import Py_ssize_t as Index

from stream_detect._decoding import damage
from stream_detect._decoding.hold_queue import Line
from stream_detect._decoding.legacy import LegacyLines
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.spans import Span
from stream_detect._decoding.utf8_text import Utf8Text
from stream_detect._decoding.writer import PATIENCE, SAFE_LEAD
from stream_detect._encodings.patterns import compiled
from stream_detect._layout import binary
from stream_detect._layout.scanning import count_high, next_sign
from stream_detect._model import load, parameters
from stream_detect._model.format import UNIT
from stream_detect._probers import utf8

#: Bytes after junk within which a line is suspect, even without controls.
_JUNK_REACH = 64
#: The lead over noise that such a line needs to be text, and as much again for each control.
_AFTER_JUNK = 13 * UNIT
#: The words before a line's first control, those from there to its last, and those after.
_AROUND_JUNK = rb"(?s)([^\0-\6\x0e-\x19\x1c-\x1f]* |)(.*[\0-\6\x0e-\x19\x1c-\x1f][^ ]*)(.*)"


@cython.final
@cython.cclass
class LineJudge:
    """Each method that takes a line returns where it stopped: before a character that is cut."""

    #: None until the first line that needs the model.
    legacy: LegacyLines | None = cython.declare(object, visibility="readonly")
    #: How many lines of valid UTF-8 wait in the queue, in case they are legacy text.
    doubtful_lines: int = cython.declare(Index, visibility="readonly")
    _stream: Stream
    _utf8: Utf8Text
    #: The offset at which the latest junk ended.
    _junk_end: cython.longlong

    def __init__(self, stream: Stream, text: Utf8Text) -> None:
        self._stream, self._utf8 = stream, text
        self.legacy, self.doubtful_lines, self._junk_end = None, 0, 0

    def take(self, line: Line) -> int:
        valid = self._valid_part(line)
        if self._utf8.watched_lines:
            self._utf8.watched_lines -= 1
        return self._take_valid(valid, False) if valid else self._take_invalid(line)

    @cython.cfunc
    def _valid_part(self, line: Line) -> Line | None:
        """The line, without any unfinished last character, if that may be UTF-8."""
        data, start = line.data, line.start
        if data[start] < 0xC2 or not self._stream.settings.allows("utf-8"):
            return None
        end = utf8.valid_end(damage.without_surrogates(data), start, len(data))
        if end == len(data):
            return line
        if not (line.is_open and compiled(damage.CUT_CHARACTER).fullmatch(data, end)):
            return None
        legacy = self.legacy
        if end == start and legacy and legacy.writers and not legacy.filter.was_utf8:
            return None
        return line.part(start, end)

    @cython.cfunc
    def _take_valid(self, line: Line, must_decide: bool) -> int:
        """Valid UTF-8 is that, unless the stream shows or declares a likelier legacy encoding."""
        data, start = line.data, line.start
        stream, legacy, text = self._stream, self.legacy, self._utf8
        if start == len(data):
            return start
        if not (legacy and legacy.writers):
            if text.is_expected or utf8.is_convincing(data, start, len(data)):
                return self._add_utf8(line, start, len(data))
            if must_decide and not self._load_legacy().priors.declared:
                return self._add_utf8(line, start, len(data))
        legacy = self._load_legacy()
        if not legacy.priors.names:
            return self._add_utf8(line, start, len(data))
        lead = damage.utf8_lead(line, self._situation(line, True))
        is_doubtful = abs(lead) < SAFE_LEAD if legacy.writers else lead < SAFE_LEAD
        may_learn = legacy.is_holding or not legacy.writers
        if is_doubtful and may_learn and not must_decide:
            self.doubtful_lines += 1
            stream.queue.items.append(line)
            stream.held_from = line.offset if stream.held_from is None else stream.held_from
            return len(data)
        if lead >= 0:
            return self._add_utf8(line, start, len(data))
        return legacy.take(Line(data, start, line.base, line.is_open and not must_decide))

    @cython.cfunc
    def _take_invalid(self, line: Line) -> int:
        """Legacy text, or damaged UTF-8, or some of each; or binary data."""
        data, start = line.data, line.start
        legacy, text = self._load_legacy(), self._utf8
        if not legacy.priors.names:
            return self._add_utf8(line, start, self._whole_characters(line))
        has_controls = next_sign(data, 0, len(data)) < len(data)
        if (has_controls or self._stream.tally.junk) and (end := self._take_junk(line)):
            return end
        has_utf8 = text.on_line or self._may_have_utf8(line)
        is_accident = (
            self._expects_utf8() and count_high(data, start, len(data)) <= utf8.ONE_ACCIDENT
        )
        if not (has_utf8 or is_accident) or not self._stream.settings.allows("utf-8"):
            return legacy.take(line)
        parts = damage.legacy_parts(line, self._situation(damage.without_utf8(line), False))
        is_mixed = text.on_line > 0 or parts != [(start, len(data))]
        if is_mixed and parts:
            text.watched_lines = PATIENCE
        is_error = is_mixed and self._stream.queue.errors == "strict"
        for part_start, part_end in parts:
            self._add_utf8(line, start, part_start)
            part = line.part(part_start, part_end)
            start = self._refuse(part) if is_error else legacy.take(part)
            if part_end == len(data):
                return start
        return self._add_utf8(line, start, self._whole_characters(line))

    @cython.cfunc
    def _may_have_utf8(self, line: Line) -> bool:
        if not utf8.words(damage.without_surrogates(line.data), line.start, len(line.data)):
            return False
        legacy = self._load_legacy()
        if not legacy.latest or self._utf8.watched_lines:
            return True
        saving = damage.utf8_saving(line, legacy.latest.belief.leader)
        return saving > legacy.utf8_cost(self._utf8.has_shown)

    @cython.cfunc
    def _expects_utf8(self) -> bool:
        return self._utf8.is_expected or self.doubtful_lines > 0

    def _take_junk(self, line: Line) -> int:
        """Take the first part of a line that has binary data in it. 0 if it has none."""
        data, start, tally = line.data, line.start, self._stream.tally
        # Junk has line ends by chance, and its shortest lines have few controls or none.
        follows_junk = tally.junk > 0 and line.base - self._junk_end < _JUNK_REACH
        if not (follows_junk or binary.is_junk(data) or binary.has_integers(data)):
            return 0
        match = compiled(_AROUND_JUNK).match(data, start)
        if match and match[1]:
            words = line.part(start, match.end(1))
            if self._load_legacy().likeliest(words)[2] > 0:
                return self.take(words)
        end = match.end(2) if match and not match[3].isascii() else len(data)
        suspect = line.part(start, end)
        doubt = (1 + len(binary.non_text(data[start:end]))) * _AFTER_JUNK if follows_junk else 0
        if self._load_legacy().likeliest(suspect)[2] >= doubt:
            return 0
        self._utf8.add(line.offset, data[start:end], is_junk=True)
        self._junk_end = line.base + end
        tally.weigh_junk(self._junk_end)
        return end

    def _situation(self, line: Line, is_valid: bool) -> damage.Situation:
        legacy, text = self._load_legacy(), self._utf8
        # No new writer starts with a line that is valid UTF-8.
        hypothesis, prior, _ = legacy.likeliest(line, is_shown=is_valid)
        is_one_byte = count_high(line.data, line.start, len(line.data)) == 1
        is_multi_byte = hypothesis < load().multi_byte_hypotheses
        utf8_prior = legacy.utf8_cost(text.has_shown)
        if text.watched_lines:
            utf8_prior = min(utf8_prior, 0)
        # One line of UTF-8 long ago is no reason to expect damaged UTF-8.
        is_expected = self._expects_utf8() and utf8_prior < SAFE_LEAD // 2
        if is_one_byte and is_multi_byte and prior > 0:
            # One stray byte never takes the ASCII after it for its second half.
            prior += round(parameters.STRAY_BYTE * UNIT)
        return damage.Situation(
            hypothesis,
            prior,
            utf8_prior,
            is_expected,
            text.on_line > 0,
            text.owed,
            bool(legacy.writers),
        )

    def _add_utf8(self, line: Line, start: int, end: int) -> int:
        if end > start:
            self._utf8.add(line.base + start, line.data[start:end])
            if self.legacy:
                self.legacy.filter.count_utf8(1)
        return end

    def _whole_characters(self, line: Line) -> int:
        """Where the line ends, without a character of UTF-8 that more bytes may finish."""
        pattern = compiled(damage.CUT_CHARACTER + rb"\Z")
        cut = line.is_open and pattern.search(line.data, max(len(line.data) - 3, line.start))
        return cut.start() if cut else len(line.data)

    def _refuse(self, part: Line) -> int:
        """Under `strict`, a second encoding in a line is an error."""
        end = len(part.data.rstrip(bytes(range(128))))
        data, detection = part.data[part.start : end], self._stream.settings.utf8_answer
        assert detection
        text = "\ufffd" + part.data[end:].decode()
        span = Span(part.offset, part.data[part.start :], text, detection)
        self._stream.add_damaged(span, [(0, 0, len(data))])
        return len(part.data)

    @cython.cfunc
    def _load_legacy(self) -> LegacyLines:
        if not self.legacy:
            self.legacy = LegacyLines(self._stream, False)
            self.legacy.filter.count_utf8(PATIENCE * self._utf8.has_shown)
        return self.legacy

    def review(self) -> None:
        """Something is held. Let it go if it need not wait, or may wait no longer."""
        stream, legacy = self._stream, self.legacy
        assert legacy and stream.held_from is not None
        if stream.buffer.offset - stream.held_from >= stream.hold_limit:
            self.release()
        elif not legacy.is_holding:
            is_told = legacy.writers or self._utf8.is_expected or self.doubtful_lines > PATIENCE
            if is_told or not self.doubtful_lines:
                self.release()

    def release(self) -> None:
        """Stop waiting for evidence."""
        stream, legacy = self._stream, self.legacy
        if legacy:
            legacy.release()
        if legacy and self.doubtful_lines:
            self.doubtful_lines = 0
            items = list(stream.queue.items)
            stream.queue.items.clear()
            for item in items:
                if type(item) is Line:
                    self._take_valid(item, True)
                    legacy.release()
                else:
                    stream.queue.items.append(item)
        stream.held_from = None
