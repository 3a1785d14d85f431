"""The mode for ISO-2022 and HZ. They are 7-bit, so a high byte or a NUL is something else.

Terminals use escapes too, and Lisp, WDL and templates use `~{`. So an opening counts only with a
run of characters that is closed on the same line, or that is too long to be anything else.
"""

import codecs

from stream_detect._decoding.modes import TO_EIGHT_BIT, Mode, Stream, Switch
from stream_detect._encodings.patterns import compiled
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._layout.scanning import first_high
from stream_detect._model.format import UNIT
from stream_detect._probers.distribution import distribution
from stream_detect._result import SURE, Detection, Evidence

#: These designate a set once, and from then on only shift to it.
DESIGNATING_ONCE = "iso2022_kr", "iso2022_cn"
_ESC, _SHIFT_OUT, _TILDE = 0x1B, 0x0E, 0x7E
#: What `escape_at` gives while the bytes are too few to tell.
UNDECIDED = "undecided"

_TWO_BYTE_SET = rb"(?:[@AB]|\([ABCDOPQ])"
_ISO2022_RUN = (
    rb"\x1b(?!\[|\(B)(?:"  # a terminal's commonest escapes are dismissed first
    rb"(?P<iso2022_jp>(?:&@\x1b)?\$%b(?:[!-~]{8}|(?:[!-~]{2})+\x1b)"
    rb"|\(I(?:[!-_]{8}|[!-_]+\x1b)|\(J[ -~]{0,80}\x1b[($]|\.[AF]\x1bN)"
    # DICOM puts the same designators before 8-bit text, where they select nothing.
    rb"|(?P<iso2022_kr>\$\)C(?=[\0-\x7f]))"
    rb"|(?P<iso2022_cn>\$(?:\)[AG]|\*H|\+[I-M])(?=[\0-\x7f]))"
    rb"|(?P<cut>(?:&(?:@\x1b?)?|\$[)*+][A-M]|(?:&@\x1b)?\$(?:[()*+]|%b[!-~]*)?"
    rb"|\((?:I[!-_]*|J[ -~]{0,80}\x1b?)?|\.(?:[AF]\x1b?)?)?\Z))"
) % (_TWO_BYTE_SET, _TWO_BYTE_SET)
_HZ_RUN = (
    rb"~(?:\{(?:(?P<open>(?:[!-w][!-~]){48})|(?P<closed>(?:[!-w][!-~]){1,47}+)~\})"
    rb"|(?P<cut>(?:\{(?:[!-w][!-~]){0,47}+[!-w~]?)?\Z))"
)
#: Nats. Chinese in HZ costs less than the first for each character, and saves the second in all.
#: Names and paths between the same marks read as rare characters, which cost more.
_HZ_CHARACTER, _HZ_SAVING = 10.5, 2

#: Narrowest first, each with the designators that it adds to plain ISO-2022-JP.
_JP_VARIANTS: dict[str, set[bytes]] = {
    "iso2022_jp": set(),
    "iso2022_jp_1": {b"$(D"},
    "iso2022_jp_ext": {b"$(D", b"(I"},
    "iso2022_jp_2": {b"$(D", b"$A", b"$(A", b"$(C", b".A", b".F"},
    "iso2022_jp_2004": {b"$(Q", b"$(P"},
    "iso2022_jp_3": {b"$(O", b"$(P"},
}
_JP_ADDITION = rb"\x1b(\$\([ACDOPQ]|\$A|\(I|\.[AF])"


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


def escape_at(data: bytes, start: int, stop: int) -> str | None:
    """The encoding that opens at `start`, if any does, judged by the bytes up to `stop`."""
    is_hz = data.startswith(b"~", start)
    match = compiled(_HZ_RUN if is_hz else _ISO2022_RUN).match(data, start, stop)
    if not (match and match.lastgroup):
        return None
    if match.lastgroup == "cut":
        return UNDECIDED
    if is_hz:
        return "hz" if _is_chinese(match[match.lastgroup]) else None
    return iso2022_jp_variant(match[0], match.lastgroup)


def _is_chinese(pairs: bytes) -> bool:
    text = (b"~{" + pairs).decode("hz", "replace")
    cost = distribution("zh-Hans").cost("的" + text) / UNIT
    return "\ufffd" not in text and cost + _HZ_SAVING <= _HZ_CHARACTER * len(text)


def iso2022_jp_variant(data: bytes, current: str) -> str:
    """The narrowest codec that covers `current` and the designators in `data`.

    Where no codec of Python's covers them all, the earlier ones win.
    """
    if current not in _JP_VARIANTS:
        return current
    for designator in dict.fromkeys(compiled(_JP_ADDITION).findall(data)):
        needed = _JP_VARIANTS[current] | {designator}
        current = next((name for name, has in _JP_VARIANTS.items() if needed <= has), current)
    return current
