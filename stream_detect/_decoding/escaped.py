"""The mode for ISO-2022 and HZ. They are 7-bit, so a high byte or a NUL is something else."""

import codecs

from stream_detect._decoding.modes import TO_EIGHT_BIT, Mode, Stream, Switch
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._layout.escapes import iso2022_jp_variant
from stream_detect._layout.scanning import first_high
from stream_detect._result import SURE, Detection, Evidence

#: These designate a set once, and from then on only shift to it.
DESIGNATING_ONCE = "iso2022_kr", "iso2022_cn"
_ESC, _SHIFT_OUT, _TILDE = 0x1B, 0x0E, 0x7E


class EscapedMode(Mode):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._name = ""
        self._reader: Reader
        #: The state of Python's own decoder, which knows less than our reader.
        self._python_state: tuple[bytes, int] | None = None
        self._last_character = ""

    def enter(self, switch: Switch) -> None:
        assert switch.form
        if switch.form != self._name or switch.form not in DESIGNATING_ONCE:
            self._reader, self._python_state = reader_for(switch.form), None
        if not (self._name.startswith("iso2022_jp") and switch.form == "iso2022_jp"):
            self._name = switch.form
        self._line_has_shifted = False

    def step(self) -> bool | Switch:
        stream, buffer = self._stream, self._stream.buffer
        data, start = buffer.data, buffer.position
        end = first_high(data, start, len(data))
        if (nul := data.find(0, start, end)) >= 0:
            end = nul
        is_last = end < len(data) or buffer.is_final
        if end == start:
            if not self._line_has_shifted:
                return TO_EIGHT_BIT
            # Within a line that has shifted, it is damage.
            end += 1
        self._widen(data[start:end])
        has_taken = stream.decode(end, self._reader, self._detection(), is_last)
        self._compare_with_python(data[start : buffer.position])
        line = buffer.last_line(start, buffer.position)
        shift = {"hz": _TILDE, **dict.fromkeys(DESIGNATING_ONCE, _SHIFT_OUT)}.get(self._name, _ESC)
        has_shift = data.find(shift, line or start, buffer.position) >= 0
        self._line_has_shifted = has_shift or (self._line_has_shifted and not line)
        return has_taken

    def flush(self) -> None:
        self._line_has_shifted &= not self._stream.buffer.is_final

    def _detection(self) -> Detection:
        return self._stream.settings.answer(self._name, SURE, Evidence.CODING_SCHEME)

    def _widen(self, data: bytes) -> None:
        """A later designator may need a wider form of ISO-2022-JP, which reads the rest too."""
        tally, before = self._stream.tally, self._detection()
        self._name = iso2022_jp_variant(data, self._name)
        if self._name != before.encoding and (size := tally.size_of(before.encoding)):
            tally.revise(before, self._detection(), size)

    def _compare_with_python(self, data: bytes) -> None:
        """A confident answer promises that its name decodes the data. Python's codec may not."""
        tally = self._stream.tally
        if tally.is_damaged:
            return
        decoder = codecs.getincrementaldecoder(self._name)()
        if self._python_state:
            decoder.setstate(self._python_state)
        try:
            text = self._last_character + decoder.decode(data)
        except UnicodeError:
            tally.is_damaged = True
        else:
            # It takes a terminal's escape for the start of one of its own, and passes that on.
            tally.is_damaged = "\x1b$" in text or "\x1b(" in text or "\x0e" in text
            self._python_state, self._last_character = decoder.getstate(), text[-1:]
