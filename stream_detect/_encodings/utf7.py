"""UTF-7: ASCII, with runs of UTF-16 in base64 after a plus sign.

Eight base64 digits hold three UTF-16 units. A digit that two units share stays with the caller,
so the only state is which of the three comes next.
"""

import binascii
import re

from stream_detect._encodings.reading import RunReader, Stretch, unfinished
from stream_detect._encodings.stateless import UnicodeReader

_DIRECT = re.compile(rb"[^+\x80-\xff]+")
_DIGITS = re.compile(rb"[A-Za-z0-9+/]*")
_UNITS = UnicodeReader("utf-16-be")
_GROUP = 8
#: For each unit of a group, the digits that end the unit before it and are zero after that.
_PADDING = (b"", b"AEIMQUYcgkosw048", b"AQgw")


class Utf7Reader(RunReader):
    __slots__ = ("_unit",)

    def __init__(self) -> None:
        self._unit: int | None = None

    def _step(self, data: bytes, start: int, final: bool) -> Stretch:
        if self._unit is not None:
            return self._read_base64(self._unit, data, start, final)
        if match := _DIRECT.match(data, start):
            return match[0].decode("ascii"), match.end(), 0
        opening = data[start : start + 2]
        if opening == b"+":
            return unfinished(data, start, final)
        if opening == b"+-":
            return "+", start + 2, 0
        if not _DIGITS.fullmatch(opening):
            return "", start, 1
        self._unit = 0
        return "", start + 1, 0

    def _read_base64(self, unit: int, data: bytes, start: int, final: bool) -> Stretch:
        match = _DIGITS.match(data, start)
        assert match
        digits = match[0]
        if not digits:
            self._unit = None
            if data[start] == ord("-"):
                return "", start + 1, 0
            return self._step(data, start, final)
        skipped = unit * 16 // 6
        aligned = b"A" * skipped + digits
        units = binascii.a2b_base64(aligned + b"A" * (-len(aligned) % 4))
        whole = units[2 * unit : len(aligned) * 6 // 16 * 2]
        text, consumed, _ = _UNITS.read(whole, False)
        if text:
            unit += consumed // 2
            self._unit = unit % 3
            return text, start + unit * 16 // 6 - skipped, 0
        if len(digits) < _GROUP and match.end() == len(data) and not final:
            return "", start, 0
        if len(digits) == 1 and digits in _PADDING[unit]:
            return "", start + 1, 0
        # Skipping a whole group keeps the units that follow it in step.
        return "", start, min(len(digits), _GROUP)
