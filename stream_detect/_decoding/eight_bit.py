"""The mode for 8-bit text. It cuts the stream into ASCII, UTF-8 and legacy lines.

ASCII goes out at once, and so does UTF-8 in a stream that has shown nothing else. From any other
high byte, the rest of the line is judged as a whole, or a window of it if it is long.
"""

from codecs import BOM_UTF8
from math import log

from stream_detect._decoding import damage
from stream_detect._decoding.declared import Declarations
from stream_detect._decoding.hold_queue import Line
from stream_detect._decoding.legacy import LegacyLines
from stream_detect._decoding.modes import ModeName, Stream, Switch
from stream_detect._decoding.signs import Signs
from stream_detect._decoding.spans import Span
from stream_detect._decoding.utf8_text import Utf8Text
from stream_detect._decoding.utf16 import BOMS, starts_eight_bit_line
from stream_detect._decoding.writer import PATIENCE, SAFE
from stream_detect._encodings.patterns import compiled
from stream_detect._layout import binary
from stream_detect._layout.bom import MARKS
from stream_detect._layout.scanning import count_high, count_odd_controls, first_high
from stream_detect._model import load, parameters
from stream_detect._model.format import UNIT
from stream_detect._probers import utf8
from stream_detect._probers.declarations import may_declare
from stream_detect._result import Evidence

#: The lead by which one reading of valid UTF-8 is safe from the other.
_SAFE_LEAD = round(log(SAFE / (1 - SAFE)) * parameters.TEMPERATURE * UNIT)
#: High bytes that one accident can leave on a line of UTF-8.
_ONE_ACCIDENT = 3
#: The words before a line's first control, those from there to its last, and those after.
_AROUND_JUNK = rb"(?s)([^\0-\6\x0e-\x19\x1c-\x1f]* |)(.*[\0-\6\x0e-\x19\x1c-\x1f][^ ]*)(.*)"
_CR = 13


class EightBitMode:
    __slots__ = ("_declarations", "_doubtful_lines", "_signs", "_stream", "legacy", "utf8")

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._signs, self.utf8 = Signs(stream), Utf8Text(stream)
        #: None until the first line that needs the model.
        self.legacy: LegacyLines | None = None
        buffer = stream.buffer
        head = buffer.data[buffer.position : buffer.position + 1]
        is_start = not stream.tally.latest and may_declare(head, stream.settings.media_type)
        self._declarations = Declarations(stream) if is_start else None
        #: How many lines of valid UTF-8 wait in the queue, in case they are legacy text.
        self._doubtful_lines = 0

    def enter(self, switch: Switch) -> None:
        self.utf8.has_shown |= switch.form == "utf-8"

    def step(self) -> bool | Switch:
        stream = self._stream
        buffer = stream.buffer
        start = buffer.position
        sign = stop = self._signs.next_sign(start)
        if self._declarations:
            stop = min(stop, self._declarations.next_end())
        if stream.held_from is not None:
            stop = min(stop, stream.held_from + stream.hold_limit - buffer.base)
        outcome = self._signs.judge() if sign == start else self._take_next(start, stop)
        if outcome is True:
            if count_odd_controls(buffer.data, start, buffer.position):
                stream.tally.add_controls(buffer.data[start : buffer.position])
            if self._declarations:
                self._apply_declarations(buffer.position)
            if stream.held_from is not None:
                self._review_held()
        elif outcome:
            # No other mode reviews what is held, or reads on where the scanner left off.
            self._release()
            self._declarations, self.utf8.on_line = None, 0
        return outcome

    def flush(self) -> None:
        if self._stream.held_from is not None:
            self._release()
        if self._stream.buffer.is_final:
            self._declarations, self.utf8.on_line = None, 0

    def _take_next(self, start: int, stop: int) -> bool | Switch:
        stream, legacy, text = self._stream, self.legacy, self.utf8
        buffer = stream.buffer
        data = buffer.data
        if legacy and legacy.writers:
            if not text.on_line and legacy.take_fitting(start, stop, False, text.has_shown):
                return True
        elif text.is_expected and not self._doubtful_lines and text.flow(start, stop):
            return True
        if data[start] < 128:
            end = first_high(data, start, stop)
            if text.on_line and buffer.last_line(start, end):
                text.on_line = 0
            return stream.emit_ascii(end)
        if data.startswith(MARKS, start) and buffer.line_start(start) == start:
            outcome = self._take_bom(start)
            if outcome is not None:
                return outcome
        return self._take_line(start)

    def _take_bom(self, start: int) -> bool | Switch | None:
        """A BOM at a line's start names what follows. None if these bytes are text after all."""
        stream, data, settings = self._stream, self._stream.buffer.data, self._stream.settings
        if data.startswith(BOM_UTF8, start):
            detection = settings.utf8_answer()
            if detection and self.legacy:
                self.legacy.filter.count_utf8(1)
            self.utf8.has_shown |= detection is not None
            return detection and stream.drop_bom(len(BOM_UTF8), detection)
        form = BOMS.get(data[start : start + 2])
        if not (form and settings.allows("utf-16")):
            return None
        # In cp1251 these two bytes are яю.
        is_eight_bit = starts_eight_bit_line(stream, start + 2, form)
        if is_eight_bit is None:
            return False
        detection = settings.answer("utf-16", 1.0, Evidence.BOM)
        return None if is_eight_bit else Switch(ModeName.UTF16, detection, form)

    def _take_line(self, start: int) -> bool | Switch:
        """Take the rest of a line, from a high byte, once it has come."""
        stream, legacy, text = self._stream, self.legacy, self.utf8
        buffer = stream.buffer
        data, end = buffer.data, buffer.end_of_line(start, stream.window)
        if not end:
            return False
        if self._declarations:
            self._apply_declarations(end)
        if data.find(0, start, end) >= 0 and (outcome := self._signs.look_for_utf16()) is not True:
            return outcome
        may_fit = legacy and legacy.writers and not text.on_line
        if legacy and may_fit and legacy.take_fitting(start, end, True, text.has_shown):
            return True
        first = buffer.line_start(start)
        line = Line(data[first:end], start - first, buffer.base + first, buffer.is_open(end))
        valid = self._valid_part(line)
        if not valid and data[end - 1] == _CR:
            # In UTF-16, the CR has a NUL after it.
            if end == len(data) and not buffer.is_forced:
                return False
            if (
                data.startswith(b"\0", end)
                and (outcome := self._signs.look_for_utf16()) is not True
            ):
                return outcome
        buffer.position = first + (self._take_valid(valid) if valid else self._take_invalid(line))
        if not line.is_open:
            text.on_line = 0
        return buffer.position > start

    def _valid_part(self, line: Line) -> Line | None:
        """The line, without any unfinished last character, if that may be UTF-8."""
        data, start, base, is_open = line
        if data[start] < 0xC2 or not self._stream.settings.allows("utf-8"):
            return None
        end = utf8.valid_end(damage.without_surrogates(data), start, len(data))
        if end == len(data):
            return line
        if not (is_open and compiled(damage.CUT_CHARACTER).fullmatch(data, end)):
            return None
        legacy = self.legacy
        if end == start and legacy and legacy.writers and not legacy.filter.was_utf8:
            return None
        return Line(data[:end], start, base, True)

    def _take_valid(self, line: Line, must_decide: bool = False) -> int:
        """Valid UTF-8 is that, unless the stream shows or declares a likelier legacy encoding."""
        data, start, _, _ = line
        stream, legacy, text = self._stream, self.legacy, self.utf8
        if start == len(data):
            return start
        if not (legacy and legacy.writers):
            is_last_word = must_decide or stream.buffer.is_forced
            if text.is_expected or utf8.is_convincing(data, start, len(data)):
                return self._add_utf8(line, start, len(data))
            if is_last_word and not self._load_legacy().priors.declared:
                return self._add_utf8(line, start, len(data))
        legacy = self._load_legacy()
        if not legacy.priors.names:
            return self._add_utf8(line, start, len(data))
        lead = damage.utf8_lead(line, self._situation(line))
        is_doubtful = abs(lead) < _SAFE_LEAD if legacy.writers else lead < _SAFE_LEAD
        may_learn = legacy.is_holding or not legacy.writers
        if is_doubtful and may_learn and not must_decide:
            self._doubtful_lines += 1
            stream.queue.items.append(line)
            stream.held_from = line.offset if stream.held_from is None else stream.held_from
            return len(data)
        if lead >= 0:
            return self._add_utf8(line, start, len(data))
        return legacy.take(line._replace(is_open=line.is_open and not must_decide))

    def _take_invalid(self, line: Line) -> int:
        """Legacy text, or damaged UTF-8, or some of each; or binary data."""
        data, start, _, _ = line
        legacy, text = self._load_legacy(), self.utf8
        if not legacy.priors.names:
            return self._add_utf8(line, start, self._whole_characters(line))
        has_controls = 0 in data or count_odd_controls(data, 0, len(data))
        if has_controls and (end := self._take_junk(line)):
            return end
        has_utf8 = text.on_line or utf8.has_character(data, start, len(data))
        is_accident = text.is_expected and count_high(data, start, len(data)) <= _ONE_ACCIDENT
        if not (has_utf8 or is_accident) or not self._stream.settings.allows("utf-8"):
            return legacy.take(line)
        parts = damage.legacy_parts(line, self._situation(damage.without_utf8(line)))
        is_mixed = text.on_line > 0 or parts != [(start, len(data))]
        for part_start, part_end in parts:
            self._add_utf8(line, start, part_start)
            part = line._replace(data=data[:part_end], start=part_start)
            if is_mixed and self._stream.queue.errors == "strict":
                start = self._refuse(part)
            else:
                start = legacy.take(part._replace(is_open=line.is_open and part_end == len(data)))
            if part_end == len(data):
                return start
        return self._add_utf8(line, start, self._whole_characters(line))

    def _take_junk(self, line: Line) -> int:
        """Take the first part of a line that has binary data in it. 0 if it has none."""
        data, start, _, _ = line
        if not (0 in data or binary.is_junk(data)):
            return 0
        match = compiled(_AROUND_JUNK).match(data, start)
        if match and match[1]:
            words = line._replace(data=data[: match.end(1)], is_open=False)
            if self._load_legacy().likeliest(words)[2] > 0:
                return self._take_words(words)
        end = match.end(2) if match and not match[3].isascii() else len(data)
        suspect = line._replace(data=data[:end])
        if self._load_legacy().likeliest(suspect)[2] >= 0:
            return 0
        self.utf8.add(line.offset, data[start:end], is_junk=True)
        return end

    def _take_words(self, words: Line) -> int:
        valid = self._valid_part(words)
        return self._take_valid(valid) if valid else self._take_invalid(words)

    def _situation(self, line: Line) -> damage.Situation:
        legacy, text = self._load_legacy(), self.utf8
        hypothesis, prior, _ = legacy.likeliest(line)
        is_one_byte = count_high(line.data, line.start, len(line.data)) == 1
        if is_one_byte and hypothesis < load().multi_byte_hypotheses and prior > 0:
            # One stray byte never takes the ASCII after it for its second half.
            prior += round(parameters.STRAY_BYTES * UNIT)
        utf8_prior = legacy.utf8_cost(text.has_shown)
        return damage.Situation(
            hypothesis, prior, utf8_prior, text.is_expected, text.on_line > 0, text.owed
        )

    def _add_utf8(self, line: Line, start: int, end: int) -> int:
        if end > start:
            self.utf8.add(line.base + start, line.data[start:end])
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
        data, detection = part.data[part.start : end], self._stream.settings.utf8_answer()
        assert detection
        text = "\ufffd" + part.data[end:].decode()
        span = Span(part.offset, part.data[part.start :], text, detection)
        self._stream.add_damaged(span, [(0, 0, len(data))])
        return len(part.data)

    def _load_legacy(self) -> LegacyLines:
        if not self.legacy:
            self.legacy = LegacyLines(self._stream, False)
            self.legacy.filter.count_utf8(PATIENCE * self.utf8.has_shown)
        return self.legacy

    def _apply_declarations(self, index: int) -> None:
        declarations = self._declarations
        assert declarations
        while declarations.apply(index):
            if self.legacy:
                self.legacy.declare()
        if declarations.is_done:
            self._declarations = None

    def _review_held(self) -> None:
        stream, legacy = self._stream, self.legacy
        assert legacy and stream.held_from is not None
        if stream.buffer.offset - stream.held_from >= stream.hold_limit:
            self._release()
        elif not legacy.is_holding:
            is_told = legacy.writers or self.utf8.is_expected or self._doubtful_lines > PATIENCE
            if is_told or not self._doubtful_lines:
                self._release()

    def _release(self) -> None:
        """Stop waiting for evidence."""
        stream, legacy = self._stream, self.legacy
        if legacy:
            legacy.release()
        if legacy and self._doubtful_lines:
            self._doubtful_lines = 0
            items = list(stream.queue.items)
            stream.queue.items.clear()
            for item in items:
                if type(item) is Line:
                    self._take_valid(item, must_decide=True)
                    legacy.release()
                else:
                    stream.queue.items.append(item)
        stream.held_from = None
