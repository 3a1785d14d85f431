"""The mode for UTF-16, which checks at each line's start and end that it still applies.

Ordinary text must never be changed, so a switch into it or out of it takes a whole line, with its
line end, that is decisively better text in the other layout. Each test of that looks at
`data[:stop]`, and returns None if it needs more. With `is_all`, no more is to be had.
"""

from stream_detect._decoding.modes import (
    MALFORMED_STEP,
    TO_EIGHT_BIT,
    Mode,
    ModeName,
    Stream,
    Switch,
)
from stream_detect._decoding.spans import Span
from stream_detect._encodings.patterns import compiled
from stream_detect._encodings.readers import reader_for
from stream_detect._layout import binary, costs
from stream_detect._layout.scanning import next_doubtful_unit
from stream_detect._result import Evidence
from stream_detect._settings import Settings

LITTLE, BIG = "utf-16-le", "utf-16-be"
FORM_BY_BOM = {"\ufeff".encode(form): form for form in (LITTLE, BIG)}
_CR, _LF = 13, 10
#: A line's ending, perhaps with the 0D that a write in text mode puts before each 0A.
_ENDING = {LITTLE: rb"(?:\r\0)?\r?\n\0?\Z", BIG: rb"(?:\0\r)?\0?\r?\n\Z"}
_LONGEST_ENDING = 5
#: The last bytes of an 8-bit line that began inside one of ours.
_EIGHT_BIT_END = rb"[ -\xff]{15}[\r -\xff]\n"
_EIGHT_BIT_END_LENGTH = 17
#: Nats by which a line must be better as UTF-16 than as 8-bit text, and the other way round.
_ENTERING, _LEAVING = costs.SWITCH, 16
#: The same, for a line whose bytes are good ASCII too. A row of a few one-byte fields gains less.
_ENTERING_FROM_FIELDS = 40
#: To leave at a message, which has no line end to show for it.
_LEAVING_AT_MESSAGE = 30
#: So much better that the bytes after the line need not be seen.
_PLAINLY_BETTER = 50
#: The bytes of a line that are weighed, and those after it.
_SAMPLE, _AFTER = 64, 32


class Utf16Mode(Mode):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def enter(self, switch: Switch) -> None:
        assert switch.detection and switch.form
        self._form, self._reader = switch.form, reader_for(switch.form)
        self._detection = switch.detection._replace(encoding=switch.form)
        if self._stream.alternating_form:
            self._stream.alternating_form = switch.form
        #: Whatever else names UTF-16 has looked at the first line.
        self._starts_line = switch.detection.evidence is Evidence.BOM

    def step(self) -> bool | Switch:
        return self._take_lines() or (
            self._start_line() if self._starts_line else self._take_line()
        )

    def flush(self) -> None:
        self._starts_line |= self._stream.buffer.is_final

    def _take_lines(self) -> bool:
        """Take all the complete lines at once, up to the first that could be anything else."""
        buffer = self._stream.buffer
        data, start = buffer.data, buffer.position
        stop = next_doubtful_unit(data, start, len(data), self._form == BIG)
        line_feed = data.rfind(_LF, start, stop)
        if line_feed < 0:
            return False
        self._starts_line = True
        return self._decode(line_feed + 1 + (self._form == LITTLE), True)

    def _start_line(self) -> bool | Switch:
        stream, buffer = self._stream, self._stream.buffer
        data, start, settings = buffer.data, buffer.position, stream.settings
        if form := FORM_BY_BOM.get(data[start : start + 2]):
            self.enter(Switch(ModeName.UTF16, settings.answer("utf-16", 1.0, Evidence.BOM), form))
            return stream.drop_bom(2, self._detection)
        if start + 1 == len(data) and not buffer.is_final:
            return False
        opens_message = stream.has_messages and start == buffer.floor
        if opens_message and is_eight_bit_message(stream, self._form):
            stream.alternating_form = self._form
            return TO_EIGHT_BIT
        is_eight_bit = starts_eight_bit_line(stream, start, self._form)
        if is_eight_bit is None:
            return False
        if is_eight_bit:
            buffer.floor = start
            return TO_EIGHT_BIT
        self._starts_line = False
        return self._take_line() or True

    def _take_line(self) -> bool:
        buffer = self._stream.buffer
        data, start = buffer.data, buffer.position
        stop = min(start + MALFORMED_STEP, len(data))
        index = start - 1
        while (index := data.find(_LF, index + 1, stop)) >= 0:
            is_low_byte = (index - start) % 2 == (self._form == BIG)
            needs_next = self._form == LITTLE or not is_low_byte
            if needs_next and index + 1 == len(data) and not buffer.is_forced:
                break
            if end := self._line_end(index, is_low_byte):
                self._starts_line = True
                is_in_step = is_low_byte and not data[index + (1 if self._form == LITTLE else -1)]
                return self._decode(end, True) if is_in_step else self._fall_into_step(end)
            if self._ends_eight_bit_text(index):
                return self._fall_into_step(index + 1)
        if buffer.is_forced and stop == len(data):
            return self._decode(stop, buffer.is_final)
        # What may be the start of an ending waits, in case that is out of step.
        tail = data[max(stop - _LONGEST_ENDING, start) : stop]
        tail = tail[len(tail.rstrip(b"\0\r\n")) :]
        return self._decode(stop - len(tail.lstrip(b"\0") if self._form == LITTLE else tail), False)

    def _line_end(self, index: int, is_low_byte: bool) -> int:
        """Past the line end that has the byte 0A at `index`, in step or not; or 0 if it is none.

        Out of step, that byte makes a code in the block of Gurmukhi and Gujarati. A true letter
        of those has a NUL beside it only if the next character does, such as 一.
        """
        data = self._stream.buffer.data
        if self._form == LITTLE:
            is_letter = not is_low_byte and data[index - 2 : index - 1] == b"\n"
            return index + 2 if data[index + 1 : index + 2] == b"\0" and not is_letter else 0
        if is_low_byte:
            return 0 if data[index - 1] else index + 1
        if data.endswith((b"\0\r", b"\r\0"), 0, index):
            return index + 1
        is_letter = data[index : index + 2].ljust(2, b"\0").decode(BIG).isprintable()
        return index + 1 if data.endswith(b"\0", 0, index) and not is_letter else 0

    def _ends_eight_bit_text(self, index: int) -> bool:
        stream, data = self._stream, self._stream.buffer.data
        if index + 1 == len(data) and self._form == LITTLE and not stream.buffer.is_final:
            return False
        last_bytes = data[max(index + 1 - _EIGHT_BIT_END_LENGTH, 0) : index + 1]
        if not compiled(_EIGHT_BIT_END).match(last_bytes):
            return False
        in_step = last_bytes[(index + 1 - len(last_bytes) - stream.buffer.position) % 2 :]
        return _lead(in_step, b"", self._form, stream.settings) > _LEAVING

    def _fall_into_step(self, end: int) -> bool:
        """The line's ending shows that a byte was lost or gained. Record one, and end the line."""
        stream, buffer = self._stream, self._stream.buffer
        match = compiled(_ENDING[self._form]).search(buffer.data, buffer.position, end)
        assert match
        self._decode(match.start() - (match.start() - buffer.position) % 2, True)
        rest = buffer.data[buffer.position : end]
        is_gained = len(rest) == len(match[0]) and b"\r\n" in rest
        is_crlf = rest.count(_CR, len(rest) - len(match[0])) > (is_gained and 0 in rest)
        # The ending has a span of its own, as nobody could find it among these bytes.
        damaged = Span(buffer.offset(), rest[:-1] or rest, "\ufffd", self._detection)
        fault = 0, rest.index(b"\r\n") if is_gained else 0, 1
        stream.add_damaged(damaged, [fault])
        stream.tally.add(self._detection, len(damaged.data))
        buffer.position += len(damaged.data)
        self._starts_line = True
        return stream.emit(end, "\r\n" if is_crlf else "\n", self._detection)

    def _decode(self, end: int, final: bool) -> bool:
        return self._stream.decode(end, self._reader, self._detection, final)


def is_eight_bit_message(stream: Stream, form: str) -> bool:
    """Whether the message that starts here is 8-bit text, although its sender has used UTF-16."""
    buffer, settings = stream.buffer, stream.settings
    message = buffer.data[buffer.floor :]
    if not settings.allows_ascii_layout or binary.non_text(message.removesuffix(b"\0")):
        return False
    lead = _lead(message[:_SAMPLE], b"", form, settings)
    if stream.alternating_form:
        # It has sent both, so neither is favoured.
        return lead > 0 or bool(starts_eight_bit_line(stream, buffer.floor, form))
    # With an odd length, UTF-16 would have to be cut short as well.
    return lead > (_LEAVING if len(message) % 2 else _LEAVING_AT_MESSAGE)


def starts_eight_bit_line(stream: Stream, start: int, form: str) -> bool | None:
    """Whether a line, where UTF-16 is expected, is 8-bit text. None if more bytes must tell."""
    buffer, settings = stream.buffer, stream.settings
    stop = min(start + stream.lookahead, len(buffer.data))
    is_all = buffer.is_forced or stop == start + stream.lookahead
    return settings.allows_ascii_layout and _is_eight_bit_line(
        buffer.data, start, stop, is_all, form, settings
    )


def _is_eight_bit_line(
    data: bytes, start: int, stop: int, is_all: bool, form: str, settings: Settings
) -> bool | None:
    """Whether a line, where UTF-16 is expected, is 8-bit text. That has its LF before any NUL."""
    nul = data.find(0, start, stop)
    end = data.find(_LF, start, stop if nul < 0 else nul) + 1
    sample = data[start : min(end or stop, start + _SAMPLE)]
    if nul >= 0 and (not end or (end == nul and form == LITTLE and (end - start) % 2)):
        return False
    if binary.odd_controls(sample) or b"\r" in sample.removesuffix(b"\n")[:-1]:
        return False
    if not end and is_all:
        return False
    if end == stop and form == LITTLE and (end - start) % 2 and not is_all:
        return None
    if len(sample) == _SAMPLE and end != start + _SAMPLE:
        is_better = _lead(sample, b"", form, settings) > _LEAVING
        return is_better if end or not is_better else None
    if not end:
        return None
    if sample == b"\r\n" and form == LITTLE:
        return True
    if _lead(sample, b"", form, settings) > _PLAINLY_BETTER:
        return True
    # The LF may be half of a character, such as 上 or any letter of Punjabi. What follows tells.
    after = data[end : min(end + _AFTER, stop)]
    wide_end = after.find("\n".encode(form))
    if wide_end < 0 and len(after) < _AFTER and not is_all:
        return None
    after = after if wide_end < 0 else after[: wide_end + 2]
    margin = _LEAVING if len(sample) > 2 or sample == b"\r\n" else _PLAINLY_BETTER
    return _lead(sample, after, form, settings) > margin


def _lead(line: bytes, after: bytes, form: str, settings: Settings) -> float:
    """By how much 8-bit text, and then whatever is likelier, beats UTF-16 throughout."""
    rest = 0.0
    if after:
        going_back = _ENTERING + costs.as_utf16(after, form)
        rest = min(going_back, costs.as_eight_bit(after, settings))
    return costs.as_utf16(line + after, form) - costs.as_eight_bit(line, settings) - rest


def utf16_line_start(
    data: bytes, sign: int, stop: int, is_all: bool, line_start: int | None, settings: Settings
) -> int | None:
    """Where a line of little-endian UTF-16 starts, at `sign` or one byte before; or else -1.

    `line_start` is where the 8-bit line began, if that is near.
    """
    end = data.find(b"\n\0", sign + (not data[sign]), stop) + 2
    has_end = end > 1
    if not has_end:
        if is_all:
            return -1
        if stop - sign <= _SAMPLE:
            return None
        # The line's end will say which of these it starts with.
        samples = (data[first : first + _SAMPLE] for first in (sign - 1, sign, sign + 1))
        return None if any(is_utf16(sample, LITTLE, settings) for sample in samples) else -1
    start = sign - (end - sign) % 2
    # A NUL that starts a line may be the second half of the line end before it.
    is_in_step = line_start is not None and (start == line_start or sign == line_start)
    if not (is_in_step or data.endswith(b"\r\0\n\0", 0, end)):
        return -1
    follows_line_end = sign == line_start and start < sign
    if follows_line_end and data[sign]:
        return -1
    first = start + 2 * follows_line_end
    return start if is_utf16(data[first:end], LITTLE, settings) else -1


def is_utf16(data: bytes, form: str, settings: Settings) -> bool:
    """Whether its start is decisively better as that than as 8-bit text."""
    if not (sample := data[:_SAMPLE]):
        return False
    margin = _ENTERING_FROM_FIELDS if costs.is_ascii_with_nuls(sample) else _ENTERING
    return costs.as_new_utf16(sample, form) + margin < costs.as_eight_bit(sample, settings)
