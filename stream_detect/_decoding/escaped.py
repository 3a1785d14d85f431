"""The mode for ISO-2022 and HZ. They are 7-bit, so a high byte or a NUL is something else."""

import re

from stream_detect._decoding.modes import Mode, Stream, Switch
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._probers.escapes import iso2022_jp_variant
from stream_detect._result import SURE, Detection, Evidence

_FOREIGN = re.compile(rb"[\0\x80-\xff]")
#: These designate a set once, and from then on only shift to it.
DESIGNATING_ONCE = "iso2022_kr", "iso2022_cn"
_ESC, _SHIFT_OUT, _TILDE = 0x1B, 0x0E, 0x7E


class EscapedMode:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._name = ""
        self._reader: Reader

    def enter(self, switch: Switch) -> None:
        assert switch.form
        if switch.form != self._name or switch.form not in DESIGNATING_ONCE:
            self._name, self._reader = switch.form, reader_for(switch.form)
        self._line_has_shifted = False

    def step(self) -> bool | Switch:
        stream, buffer = self._stream, self._stream.buffer
        data, start = buffer.data, buffer.position
        foreign = _FOREIGN.search(data, start) if 0 in data or not data.isascii() else None
        end = foreign.start() if foreign else len(data)
        if end == start:
            if not self._line_has_shifted:
                return Switch(Mode.EIGHT_BIT)
            # Within a line that has shifted, it is damage.
            end += 1
        self._name = iso2022_jp_variant(data[start:end], self._name)
        is_last = bool(foreign) or buffer.is_final
        has_taken = stream.decode(end, self._reader, self.result(), is_last)
        line = buffer.last_line(start, buffer.position)
        shifts = (_TILDE,) if self._name == "hz" else (_ESC, _SHIFT_OUT)
        has_shift = any(data.find(shift, line or start, buffer.position) >= 0 for shift in shifts)
        self._line_has_shifted = has_shift or (self._line_has_shifted and not line)
        return has_taken

    def flush(self) -> None:
        self._line_has_shifted &= not self._stream.buffer.is_final

    def result(self) -> Detection:
        return self._stream.settings.answer(self._name, SURE, Evidence.CODING_SCHEME)

    def may_hold_prompt(self) -> bool:
        return True
