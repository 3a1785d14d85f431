"""The mode for UTF-16, which checks at each line's start and end that it still applies."""

import re

from stream_detect import _tuning
from stream_detect._decoding.error_handling import spans_with_faults
from stream_detect._decoding.modes import Mode, Stream, Switch
from stream_detect._decoding.spans import Span
from stream_detect._decoding.utf16_switches import BIG, LITTLE, starts_eight_bit_line
from stream_detect._encodings.readers import reader_for
from stream_detect._result import Detection, Evidence

BOMS = {"\ufeff".encode(form): form for form in (LITTLE, BIG)}
_CR, _LF = 13, 10
#: A line's ending, perhaps with the 0D that a write in text mode puts before each 0A.
_ENDING = {
    LITTLE: re.compile(rb"(?:\r\0)?\r?\n\0?\Z"),
    BIG: re.compile(rb"(?:\0\r)?\0?\r?\n\Z"),
}
_LONGEST_ENDING = 5
#: The end of an 8-bit line that began inside one of ours. Every other byte of kana is a zero digit.
_EIGHT_BIT_END = re.compile(rb"(?:(?<=[ -\xff]{6}\r)\n(?!\r)|(?<=[ -/1-~]{16})\n)")
#: After the blocks of the alphabets, a character's high byte could be 8-bit text.
_DOUBTFUL_LINE = re.compile("\n(?<=[\u0700-\uffff]\n)")


class Utf16Mode:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        #: Up to this offset, lines are to be taken one at a time.
        self._careful_until = 0

    def enter(self, switch: Switch) -> None:
        assert switch.detection and switch.form
        self._result, self._form = switch.detection, switch.form
        self._detection = switch.detection._replace(encoding=switch.form)
        self._reader = reader_for(switch.form)
        #: Whatever else names UTF-16 has looked at the first line.
        self._starts_line = switch.detection.evidence is Evidence.BOM

    def step(self) -> bool | Switch:
        if self._starts_line:
            return self._take_lines() or self._start_line()
        return self._take_line()

    def flush(self) -> None:
        self._starts_line |= self._stream.buffer.is_final

    def result(self) -> Detection:
        return self._result

    def may_hold_prompt(self) -> bool:
        return True

    def _take_lines(self) -> bool:
        """Take all the complete lines at once, if none of them could be anything else."""
        stream, buffer = self._stream, self._stream.buffer
        data, start = buffer.data, buffer.position
        end = data.rfind(_LF, start, len(data) - (self._form == LITTLE)) + 1
        if not end or buffer.offset < self._careful_until:
            return False
        end += self._form == LITTLE
        lines, reach = data[start:end], stream.lookahead // 2
        text, consumed, _ = self._reader.read(lines, True)
        if (
            consumed == len(lines)
            and text.endswith("\n")
            and lines.count(_LF) == text.count("\n")
            and (text.isascii() or not self._has_doubtful_line(text))
            and all(lines.find(0, at, at + reach) >= 0 for at in range(0, consumed - reach, reach))
        ):
            return stream.emit(end, text, self._detection)
        self._careful_until = buffer.base + end
        return False

    @staticmethod
    def _has_doubtful_line(text: str) -> bool:
        return "\ufeff" in text or "\ufffe" in text or _DOUBTFUL_LINE.search(text) is not None

    def _start_line(self) -> bool | Switch:
        stream, buffer = self._stream, self._stream.buffer
        start = buffer.position
        if form := BOMS.get(buffer.data[start : start + 2]):
            self.enter(
                Switch(Mode.UTF16, stream.settings.answer("utf-16", 1.0, Evidence.BOM), form)
            )
            return stream.drop_bom(2, self._detection)
        if start + 1 == len(buffer.data) and not buffer.is_forced:
            return False
        is_eight_bit = starts_eight_bit_line(stream, start, self._form)
        if is_eight_bit is None:
            return False
        if is_eight_bit and stream.settings.allows_ascii_layout():
            buffer.floor = start
            return Switch(Mode.EIGHT_BIT)
        self._starts_line = False
        return self._take_line() or True

    def _take_line(self) -> bool:
        buffer = self._stream.buffer
        data, start = buffer.data, buffer.position
        stop = min(start + _tuning.MALFORMED_STEP, len(data))
        lf = start - 1
        while (lf := data.find(_LF, lf + 1, stop)) >= 0:
            if self._form == BIG:
                has_gained = (lf - start) % 2 == 0 and data.endswith(b"\0\r", start, lf)
                end = lf + 1 if has_gained or (lf > start and not data[lf - 1]) else 0
            else:
                end = lf + 2 if data[lf + 1 : lf + 2] == b"\0" else 0
            if end and (end - start) % 2 == 0:
                self._starts_line = True
                return self._decode(end, True)
            if end:
                return self._fall_into_step(end)
            if (lf + 1 < len(data) or buffer.is_final) and _EIGHT_BIT_END.match(data, lf):
                return self._fall_into_step(lf + 1)
        if buffer.is_forced and stop == len(data):
            return self._decode(stop, buffer.is_final)
        # What may be the start of an ending waits, in case that is out of step.
        tail = data[max(stop - _LONGEST_ENDING, start) : stop]
        tail = tail[len(tail.rstrip(b"\0\r\n")) :]
        return self._decode(stop - len(tail.lstrip(b"\0") if self._form == LITTLE else tail), False)

    def _fall_into_step(self, end: int) -> bool:
        """The line's ending shows that a byte was lost or gained. Record one, and end the line."""
        stream, buffer = self._stream, self._stream.buffer
        match = _ENDING[self._form].search(buffer.data, buffer.position, end)
        assert match
        self._decode(match.start() - (match.start() - buffer.position) % 2, True)
        rest = buffer.data[buffer.position : end]
        is_gained = len(rest) == len(match[0]) and b"\r\n" in rest
        is_crlf = rest.count(_CR, len(rest) - len(match[0])) > (is_gained and 0 in rest)
        # The ending has a span of its own, as nobody could find it among these bytes.
        damaged = Span(buffer.offset, rest[:-1] or rest, "\ufffd", self._detection)
        fault = 0, rest.index(b"\r\n") if is_gained else 0, 1
        stream.queue.items += spans_with_faults(damaged, [fault], stream.queue.errors)
        ending = "\r\n" if is_crlf else "\n"
        stream.queue.items.append(
            Span(damaged.end, rest[len(damaged.data) :], ending, self._detection)
        )
        buffer.position = end
        self._starts_line = True
        return True

    def _decode(self, end: int, final: bool) -> bool:
        return self._stream.decode(end, self._reader, self._detection, final)
