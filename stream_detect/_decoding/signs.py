"""Finds the bytes at which an 8-bit stream may stop being one: escapes, and signs of UTF-16."""

import re

from stream_detect import _tuning
from stream_detect._decoding.escaped import DESIGNATING_ONCE
from stream_detect._decoding.modes import Mode, Stream, Switch
from stream_detect._decoding.utf16 import BOMS
from stream_detect._decoding.utf16_switches import LITTLE, find_utf16
from stream_detect._probers.escapes import find_escape
from stream_detect._result import SURE, Evidence

_ESC, _SHIFT_OUT, _TILDE = 0x1B, 0x0E, 0x7E
#: The high bytes of Greek, Cyrillic, Hebrew, Arabic, Thai and Georgian in UTF-16.
_ALPHABETS = b"\3\4\5\6\x0e\x10"
#: A word in one of them, up to a NUL or as far as it has come. Its first high byte is the sign.
_WORD = re.compile(rb"(?s)[^\0\r\n]??([%b])(?:[^\0\r\n]\1)*+(?:.??(\0)|.?\Z)" % _ALPHABETS)
_IS_ALPHABET = [byte in _ALPHABETS for byte in range(256)]
_FAR = 1 << 62


class Signs:
    def __init__(self, stream: Stream) -> None:
        self._stream, self._buffer = stream, stream.buffer
        settings = stream.settings
        self.allows_hz = settings.allows("hz")
        allows_utf16 = settings.allows("utf-16") and stream.delimiter != "\0"
        #: Offsets before which each kind of sign has been ruled out.
        self._escape_from = 0
        self._utf16_from = 0 if allows_utf16 else _FAR
        #: The encoding that the stream has designated, for a later shift to return to.
        self._designated: str | None = None
        #: The next escape's offset, and how far the data went when it was found.
        self._escape = self._searched = -1
        self._clear_until = -1
        #: How far a look for UTF-16 has got, while it waits for more bytes.
        self._utf16_searched = 0

    def are_absent(self, data: bytes) -> bool:
        """A quick test that there is no sign in the data."""
        return not (
            0 in data
            or _ESC in data
            or (self.allows_hz and _TILDE in data)
            or self._designated
            or _IS_ALPHABET[data[-1]]
            or _IS_ALPHABET[data[len(data) - 2]]
        )

    def next_sign(self, start: int) -> int:
        """The index of the next byte that `judge` must see, or else the length of the data."""
        buffer = self._buffer
        data = buffer.data
        if self._clear_until == buffer.base + len(data):
            return len(data)
        if self.are_absent(data):
            self._clear_until = buffer.base + len(data)
            return len(data)
        return min(self._next_escape(start), self._next_utf16(start))

    def judge(self) -> bool | Switch:
        """The buffer has reached a sign. Either switch, or rule it out, or wait."""
        buffer, settings = self._buffer, self._stream.settings
        data, start = buffer.data, buffer.position
        if self._next_utf16(start) == start:
            may_be_utf16 = self._may_be_utf16(start)
            if may_be_utf16 is None and not buffer.is_forced:
                return False
            if may_be_utf16:
                return self.look_for_utf16()
            self._utf16_from = buffer.offset + 1
            return True
        if self._designated and data[start] == _SHIFT_OUT:
            return Switch(Mode.ESCAPED, None, self._designated)
        is_last = buffer.is_final or (buffer.is_forced and data[start] == _TILDE)
        reach = data[start : start + self._stream.window]
        is_last = is_last or len(reach) == self._stream.window
        index, name = find_escape(reach, 0, hz=self.allows_hz, final=is_last)
        if index == 0 and not name:
            return False
        if index == 0 and name and settings.allows(name):
            self._designated, self._clear_until = name if name in DESIGNATING_ONCE else None, -1
            return Switch(Mode.ESCAPED, None, name)
        self._escape_from = buffer.offset + 1
        return True

    def may_look_for_utf16(self) -> bool:
        return self._buffer.offset >= self._utf16_from

    def look_for_utf16(self) -> bool | Switch:
        """True if no UTF-16 starts here, and False if that is not known yet."""
        stream, buffer = self._stream, self._buffer
        if not self.may_look_for_utf16():
            return True
        found = find_utf16(stream, buffer.position, self._utf16_searched - buffer.base)
        self._utf16_searched = 0 if found else buffer.base + len(buffer.data)
        if not found:
            return False
        form, start = found
        if not form:
            stream.spend(_tuning.LINE_EFFORT)
            self._utf16_from = max(buffer.base + start, stream.coarse_until)
            return True
        detection = stream.settings.answer(form, SURE, Evidence.CODING_SCHEME)
        unit = buffer.data[start : start + 2]
        if start < buffer.position:
            # Its first byte has gone out as ASCII, which was right if the character is Latin.
            is_latin = form == LITTLE and not buffer.data[buffer.position]
            stream.emit(start + 2, "" if is_latin else unit.decode(form, "replace"), detection)
        elif BOMS.get(unit) == form:
            stream.drop_bom(2, detection)
        return Switch(Mode.UTF16, detection, form)

    def _may_be_utf16(self, sign: int) -> bool | None:
        """A NUL always may. A word must end in one, and None says that it has not ended."""
        data, stop = self._buffer.data, sign + self._stream.window
        word = _WORD.match(data, sign, stop)
        if not data[sign] or (word and word[2]):
            return True
        return None if word and len(data) < stop else False

    def _next_escape(self, start: int) -> int:
        buffer = self._buffer
        data, base = buffer.data, buffer.base
        begin = max(start, self._escape_from - base)
        if self._searched != base + len(data) or self._escape < base + begin:
            index, _ = find_escape(data, begin, hz=self.allows_hz, final=False)
            if self._designated and (shift := data.find(_SHIFT_OUT, begin, index)) >= 0:
                index = shift
            self._escape, self._searched = base + index, base + len(data)
        index = self._escape - base
        if index < len(data) and data[index] == _TILDE and not data[start:index].isascii():
            # HZ has no high bytes.
            self.allows_hz, self._searched = False, -1
            return self._next_escape(start)
        return index

    def _next_utf16(self, start: int) -> int:
        """The first NUL, or else the start of an alphabet on a line that has one or may yet."""
        buffer = self._buffer
        data = buffer.data
        begin = max(start, self._utf16_from - buffer.base)
        if begin >= len(data):
            return len(data)
        nul = data.find(0, begin)
        end = len(data) if nul < 0 else nul
        earliest = max(start - 1, buffer.floor)
        last = buffer.last_line(earliest, end)
        lines = [last or earliest]
        if last == end and end > earliest:
            lines.insert(0, buffer.last_line(earliest, end - 1) or earliest)
        for line in lines:
            match = _WORD.match(data, line)
            if match and begin <= match.start(1) < end and buffer.starts_line(line):
                return match.start(1)
        return end
