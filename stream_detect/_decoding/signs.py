"""The bytes at which an 8-bit stream may stop being one: escapes, and signs of UTF-16."""

from stream_detect._decoding.escaped import DESIGNATING_ONCE, UNDECIDED, escape_at
from stream_detect._decoding.modes import ModeName, Stream, Switch
from stream_detect._decoding.utf16 import (
    BIG,
    LITTLE,
    is_eight_bit_message,
    is_utf16,
    utf16_line_start,
)
from stream_detect._layout.bom import MARKS
from stream_detect._layout.opening import LONGEST_OPENING, Opening, judge_opening
from stream_detect._layout.scanning import next_marker, next_sign
from stream_detect._result import SURE, Evidence

_LF, _SHIFT_OUT, _ESC, _TILDE = 0x0A, 0x0E, 0x1B, 0x7E
#: The high bytes of Greek, Cyrillic, Hebrew, Arabic, Thai and Georgian in UTF-16. A line in one of
#: them shows itself by its second byte, long before it has a NUL.
_ALPHABETS = b"\3\4\5\6\x0e\x10"


class Signs:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._buffer = self._stream.buffer
        #: Whether the stream has had any control that text lacks, or any sign at all.
        self.has_met_controls = False
        #: An offset before which there is no sign that has not been ruled out.
        self._clear_until = 0
        #: A line is tested for UTF-16 only once. The next test is at this offset or later, which
        #: moves on for as long as the end of the line that failed has not come.
        self._utf16_from, self._is_in_plain_line = 0, False
        #: The encoding that the stream has designated, for a later shift to return to.
        self._designated: str | None = None
        #: Whether a message starts here whose sender has used UTF-16, which then needs no sign.
        self._may_resume_utf16 = False

    def start_line(self) -> None:
        """Another mode has ended a line, where the search for signs knew of none."""
        if self._buffer.floor == self._buffer.position:
            self._clear_until = min(self._clear_until, self._buffer.offset())

    def end_message(self) -> None:
        self._is_in_plain_line = False
        self._may_resume_utf16 = self._stream.alternating_form is not None

    def next_to_judge(self, start: int) -> int:
        """The index of the next byte that `judge` must see, or else the length of the data."""
        if self._may_resume_utf16:
            return start
        data = self._buffer.data
        base = self._buffer.base
        if self._is_in_plain_line:
            line_end = data.find(_LF, max(self._utf16_from - base, 0))
            self._is_in_plain_line = line_end < 0
            self._utf16_from = base + (len(data) if line_end < 0 else line_end)
        start, nuls_from = max(start, self._clear_until - base), max(self._utf16_from - base, 0)
        if not self.has_met_controls:
            start = next_sign(data, start, len(data))
            self.has_met_controls = start < len(data)
        sign = next_marker(data, start, len(data), self._buffer.floor, nuls_from)
        self._clear_until = base + sign
        return sign

    def judge(self) -> bool | Switch:
        """The buffer has reached a sign. Either switch, or rule it out, or wait."""
        if self._may_resume_utf16:
            self._may_resume_utf16 = False
            return self._open_message()
        buffer = self._buffer
        byte = buffer.data[buffer.position]
        outcome: bool | Switch
        if byte == _SHIFT_OUT and self._designated:
            outcome = Switch(ModeName.ESCAPED, None, self._designated)
        elif byte in (_ESC, _TILDE):
            outcome = self._judge_escape(byte)
        else:
            outcome = self._judge_control(byte)
        if outcome is True:
            self._clear_until = buffer.offset() + 1
        return outcome

    def look_for_utf16(self) -> bool | Switch:
        """True if no UTF-16 starts at the position, and False if that is not known yet."""
        stream = self._stream
        buffer, settings = stream.buffer, stream.settings
        data, sign = buffer.data, buffer.position
        if (
            buffer.offset() < max(self._utf16_from, stream.second_opening.start)
            or stream.delimiter == "\0"
            or not settings.allows("utf-16")
        ):
            return True
        if buffer.offset() in stream.second_opening and (outcome := self._open_again()) is not True:
            return outcome
        opens_message = stream.has_messages and sign - buffer.floor < 2
        if opens_message and (outcome := self._open_message()) is not True:
            return outcome
        stop = min(sign + stream.lookahead, len(data))
        is_all = buffer.is_forced or stop == sign + stream.lookahead
        start = utf16_line_start(data, sign, stop, is_all, buffer.start_after_lf(sign), settings)
        if start is None:
            return False
        if start < 0:
            self._utf16_from, self._is_in_plain_line = buffer.offset() + 1, True
            return True
        return self._enter_utf16(start, LITTLE)

    def _open_again(self) -> bool | Switch:
        """The bytes before a flush were too few to tell the layout, but they do set the step."""
        stream, buffer = self._stream, self._buffer
        start = buffer.position - buffer.offset() % 2
        head = buffer.data[start : start + stream.lookahead]
        is_all = buffer.is_final or len(head) == stream.lookahead
        opening = judge_opening(head, stream.settings, buffer.is_forced, is_all)
        if opening is None:
            return buffer.is_forced
        if not buffer.is_forced:
            stream.second_opening = range(0)
        return self._enter_if_decisive(opening, head, start)

    def _open_message(self) -> bool | Switch:
        """A message has a start and an end of its own, and so needs no line end."""
        stream, start, form = self._stream, self._buffer.floor, self._stream.alternating_form
        head = self._buffer.data[start : start + LONGEST_OPENING]
        if form and not head.startswith(MARKS):
            return is_eight_bit_message(stream, form) or self._enter_utf16(start, form)
        opening = judge_opening(head, stream.settings, True, True)
        return opening is None or self._enter_if_decisive(opening, head, start)

    def _enter_if_decisive(self, opening: Opening, head: bytes, start: int) -> bool | Switch:
        """The end of a C string, such as `K\\0`, would pass for a first character of UTF-16."""
        form = opening.form
        if form and form in (LITTLE, BIG) and not opening.bom:
            return not is_utf16(head, form, self._stream.settings) or self._enter_utf16(start, form)
        return True

    def _enter_utf16(self, start: int, form: str) -> Switch:
        stream, data, sign = self._stream, self._buffer.data, self._buffer.position
        detection = stream.settings.answer(form, SURE, Evidence.CODING_SCHEME)
        if start < sign:
            # The unit's first byte has gone out as ASCII, which was right if it is Latin.
            is_latin = form == LITTLE and not data[sign]
            text = "" if is_latin else data[start : start + 2].decode(form, "replace")
            stream.emit(sign + 1, text, detection)
        return Switch(ModeName.UTF16, detection, form)

    def _judge_escape(self, byte: int) -> bool | Switch:
        stream = self._stream
        buffer, settings = stream.buffer, stream.settings
        # HZ has no high bytes, so it cannot follow any.
        latest = stream.tally.latest
        if byte == _TILDE and latest and latest.encoding != "hz":
            return True
        start = buffer.position
        stop = min(start + stream.window, len(buffer.data))
        name = escape_at(buffer.data, start, stop)
        if name == UNDECIDED:
            is_last = buffer.is_final or (buffer.is_forced and byte == _TILDE)
            return is_last or stop == start + stream.window
        if not (name and settings.allows(name)):
            return True
        self._designated = name if name in DESIGNATING_ONCE else None
        return Switch(ModeName.ESCAPED, None, name)

    def _judge_control(self, byte: int) -> bool | Switch:
        buffer = self._buffer
        if byte:
            line_start = buffer.start_after_lf(buffer.position)
            if line_start is None or buffer.position - line_start > 1:
                return True
            second = buffer.data[line_start + 1 : line_start + 2]
            if not second:
                return buffer.is_forced
            if second not in _ALPHABETS:
                return True
        return self.look_for_utf16()
