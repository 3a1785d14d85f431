"""ISO-2022-JP, -KR and -CN, and their cousin HZ.

An escape sequence designates a character set to one of four slots. Text is read from slot 0, from
slot 1 between SO and SI, and from slot 2 or 3 for one character after ESC N or ESC O. Any other
escape, a terminal's colours for one, is text.
"""

import re
from abc import abstractmethod

from stream_detect._encodings import charsets
from stream_detect._encodings.charsets import Charset
from stream_detect._encodings.reading import RunReader, Stretch, unfinished

#: What follows ESC, with the slot that it fills and the set that goes there.
DESIGNATORS: dict[bytes, tuple[int, Charset]] = {
    b"(B": (0, charsets.ASCII),
    b"(J": (0, charsets.JIS_ROMAN),
    b"(I": (0, charsets.JIS_KATAKANA),
    b"$@": (0, charsets.JIS_X_0208),
    b"$B": (0, charsets.JIS_X_0208),
    b"$(B": (0, charsets.JIS_X_0208),
    b"&@\x1b$B": (0, charsets.JIS_X_0208),
    b"$A": (0, charsets.GB_2312),
    b"$(A": (0, charsets.GB_2312),
    b"$(C": (0, charsets.KS_X_1001),
    b"$(D": (0, charsets.JIS_X_0212),
    b"$(O": (0, charsets.JIS_X_0213_2000),
    b"$(Q": (0, charsets.JIS_X_0213_PLANE_1),
    b"$(P": (0, charsets.JIS_X_0213_PLANE_2),
    b"$)C": (1, charsets.KS_X_1001),
    b"$)A": (1, charsets.GB_2312),
    b"$)G": (1, charsets.CNS_11643[1]),
    b".A": (2, charsets.LATIN_1),
    b".F": (2, charsets.GREEK),
    b"$*H": (2, charsets.CNS_11643[2]),
    **{b"$+%c" % (ord("F") + plane): (3, charsets.CNS_11643[plane]) for plane in range(3, 8)},
}
_SLOT_VALUES = (b"", *DESIGNATORS)
_DESIGNATOR_PREFIXES = {key[:length] for key in DESIGNATORS for length in range(len(key))}
_LONGEST_DESIGNATOR = max(map(len, DESIGNATORS))
_SINGLE_SHIFT_SLOTS = {b"N": 2, b"O": 3}
_ESC, _SO, _SI = 0x1B, 0x0E, 0x0F

_DESIGNATOR = re.compile(b"|".join(map(re.escape, DESIGNATORS)))
_TERMINAL_SEQUENCE = re.compile(rb"\x1b\[[0-?]{0,32}(?:[@-~]|(?P<cut>\Z))")
_ASCII_RUN = re.compile(rb"[^\x1b\x0e\x0f\x80-\xff]+")
_RUNS = {1: re.compile(rb"[!-~]+"), 2: re.compile(rb"(?:[!-~][!-~])++")}
_SHIFTED_CHARACTER = {1: re.compile(rb"[ -\x7f]?"), 2: re.compile(rb"[!-~]{0,2}")}
_PLAIN_JP = re.compile(rb"(?:\x1b\$B[!-~]*+\x1b\(B[^\x1b\x0e\x0f]*+)++")
_PLAIN_KR = re.compile(rb"(?:\x0e[!-~]*+\x0f[^\x1b\x0e\x0f]*+)++")

_HZ_ASCII_RUN = re.compile(rb"[\x00-}\x7f]+")
_HZ_PAIRS = re.compile(rb"(?:[!-}][!-~])++")
_PLAIN_HZ = re.compile(rb"(?:~\{(?:[!-}][!-~])*+~\}[^~]*+)++")
_HZ_ESCAPES = {b"~~": "~", b"~\n": ""}


class _ShiftingReader(RunReader):
    """Hands plain stretches, which end in the state that they began in, to Python's codec."""

    __slots__ = ("_refused_until", "_shifted")

    def __init__(self) -> None:
        self._shifted = False
        self._refused_until = 0

    @abstractmethod
    def _plain_form(self) -> tuple[re.Pattern[bytes], str, bytes] | None:
        """The pattern of a plain stretch in this state, its codec, and the header that needs."""

    def read(self, data: bytes, final: bool) -> Stretch:
        self._refused_until = 0
        return super().read(data, final)

    def _read_plain(self, data: bytes, start: int) -> Stretch | None:
        if self._shifted or start < self._refused_until or not (form := self._plain_form()):
            return None
        pattern, codec, header = form
        if match := pattern.match(data, start):
            try:
                return (header + match[0]).decode(codec), match.end(), 0
            except UnicodeDecodeError:
                self._refused_until = match.end()
        return None

    def _read_other(self, data: bytes, start: int, final: bool) -> Stretch:
        """Read a byte that starts no character: a control, a space, half a pair or a high byte."""
        byte = data[start]
        if byte <= 0x20 or byte == 0x7F:
            # Every line starts unshifted, so a lost shift spoils no more than one.
            if byte in b"\r\n":
                self._shifted = False
            return chr(byte), start + 1, 0
        if byte < 0x80 and start + 1 == len(data):
            return unfinished(data, start, final)
        return "", start, 1


class Iso2022Reader(_ShiftingReader):
    """Accepts every designator, whichever member of the family is named."""

    __slots__ = ("_slots",)

    def __init__(self, name: str) -> None:
        super().__init__()
        # Korean designates once, at the top, which a reader that joins later has not seen.
        self._slots: tuple[bytes, ...] = (b"(B", b"$)C" if name == "iso2022_kr" else b"", b"", b"")

    @property
    def state(self) -> int:
        """The shift state as one number, which is how Python's incremental decoders save it."""
        slots = (_SLOT_VALUES.index(key) << 5 * slot for slot, key in enumerate(self._slots))
        return sum(slots) << 1 | self._shifted

    @state.setter
    def state(self, state: int) -> None:
        self._shifted = bool(state & 1)
        self._slots = tuple(_SLOT_VALUES[state >> 1 + 5 * slot & 31] for slot in range(4))

    def _plain_form(self) -> tuple[re.Pattern[bytes], str, bytes] | None:
        if self._slots[0] != b"(B":
            return None
        if self._slots[1] == b"$)C":
            return _PLAIN_KR, "iso2022_kr", b"\x1b$)C"
        return _PLAIN_JP, "iso2022_jp", b""

    def _step(self, data: bytes, start: int, final: bool) -> Stretch:
        byte = data[start]
        if byte == _ESC:
            return self._read_plain(data, start) or self._read_escape(data, start, final)
        if byte in (_SO, _SI) and self._slots[1]:
            if plain := self._read_plain(data, start):
                return plain
            self._shifted = byte == _SO
            return "", start + 1, 0
        charset = DESIGNATORS[self._slots[self._shifted]][1]
        if charset is charsets.ASCII:
            if match := _ASCII_RUN.match(data, start):
                return match[0].decode("ascii"), match.end(), 0
        elif match := _RUNS[charset.width].match(data, start):
            return charset.read(match[0], start)
        return self._read_other(data, start, final)

    def _read_escape(self, data: bytes, start: int, final: bool) -> Stretch:
        if match := _DESIGNATOR.match(data, start + 1):
            filled = DESIGNATORS[match[0]][0]
            self._slots = (*self._slots[:filled], match[0], *self._slots[filled + 1 :])
            return "", match.end(), 0
        if match := _TERMINAL_SEQUENCE.match(data, start):
            if match.lastgroup == "cut" and not final:
                return "", start, 0
            return match[0].decode("ascii"), match.end(), 0
        following = data[start + 1 : start + 1 + _LONGEST_DESIGNATOR]
        if following in _DESIGNATOR_PREFIXES:
            return unfinished(data, start, final)
        slot = _SINGLE_SHIFT_SLOTS.get(following[:1])
        if slot and self._slots[slot]:
            return _read_single_shift(DESIGNATORS[self._slots[slot]][1], data, start, final)
        return "\x1b", start + 1, 0


def _read_single_shift(charset: Charset, data: bytes, start: int, final: bool) -> Stretch:
    match = _SHIFTED_CHARACTER[charset.width].match(data, start + 2)
    assert match
    if len(match[0]) == charset.width:
        text, end, fault = charset.read(match[0], start + 2)
        if not fault:
            return text, end, 0
    elif match.end() == len(data):
        return unfinished(data, start, final)
    return "", start, match.end() - start


class HzReader(_ShiftingReader):
    """GB 2312 between `~{` and `~}`. Outside them, a tilde that starts no escape is text."""

    __slots__ = ()

    def _plain_form(self) -> tuple[re.Pattern[bytes], str, bytes]:
        return _PLAIN_HZ, "hz", b""

    def _step(self, data: bytes, start: int, final: bool) -> Stretch:
        if data[start] == ord("~"):
            return self._read_plain(data, start) or self._read_tilde(data, start, final)
        if not self._shifted:
            if match := _HZ_ASCII_RUN.match(data, start):
                return match[0].decode("ascii"), match.end(), 0
        elif match := _HZ_PAIRS.match(data, start):
            return charsets.GB_2312.read(match[0], start)
        return self._read_other(data, start, final)

    def _read_tilde(self, data: bytes, start: int, final: bool) -> Stretch:
        escape = data[start : start + 2]
        if escape == (b"~}" if self._shifted else b"~{"):
            self._shifted = not self._shifted
            return "", start + 2, 0
        if escape == b"~" and not final:
            return "", start, 0
        if self._shifted:
            return "", start, 1
        if escape in _HZ_ESCAPES:
            return _HZ_ESCAPES[escape], start + 2, 0
        return "~", start + 1, 0
