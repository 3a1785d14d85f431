"""Coding schemes: a state machine for each multi-byte encoding, which finds its characters.

    START --ASCII, or a character of one byte--> START
    START --a lead byte, and a trail byte that goes with it--> START
    START --two bytes that open a sequence of three or four--> ITS_ME --the rest--> START
    START --anything else--> ERROR

As in Gecko, ITS_ME marks a sequence that only one family of encodings has. A machine does not stop
at ERROR, since real text has damage: it gives U+FFFD, which is dear, and starts again.
"""

from enum import Enum

from stream_detect._model.format import LEAD_BYTE, LONG_SEQUENCE, MALFORMED
from stream_detect._model.model import Model, load

#: Stands for a character of which the data has only the start.
_UNFINISHED = 0x10000
#: By encoding. They are made on first use.
_schemes: list["CodingScheme"] = []


class MachineState(Enum):
    START = "the bytes are well formed"
    ITS_ME = "and have a sequence that only this family of encodings has"
    ERROR = "the bytes are malformed"


class CodingScheme:
    def __init__(self, model: Model, encoding: int) -> None:
        self._name, self._own_bit = model.names[encoding], 1 << encoding
        self._everyone = (1 << model.multi_byte_encodings) - 1
        self._characters = model.row("characters", encoding)
        self._disputes = model.row("disputed_codes", encoding)

    def run(self, data: bytes) -> MachineState:
        """The most telling state that the machine passes through."""
        state, at = MachineState.START, 0
        while at < len(data):
            step = self._step(data, at, len(data))
            if _unit(step) == MALFORMED:
                return MachineState.ERROR
            if _length(step) > 2 and _unit(step) != _UNFINISHED:
                state = MachineState.ITS_ME
            at += _length(step)
        return state

    def characters(self, data: bytes, stop: int) -> str:
        """The text of `data[:stop]`, one UTF-16 unit a character, without an unfinished one."""
        units = bytearray(2 * stop)
        size = 0
        at = 0
        while at < stop:
            step = self._step(data, at, stop)
            if _unit(step) != _UNFINISHED:
                units[size], units[size + 1] = _unit(step) & 0xFF, _unit(step) >> 8
                size += 2
            at += _length(step)
        return units[:size].decode("utf-16-le", "surrogatepass")

    def has_only_whole_words(self, data: bytes, at: int) -> bool:
        """Whether it is well formed: no half-width kana and no character beside a Latin letter."""
        before = 32
        while at < len(data):
            step = self._step(data, at, len(data))
            unit, at = _unit(step), at + _length(step)
            is_glued = max(before, unit) >= 128 and _is_latin(min(before, unit))
            if is_glued or unit >= MALFORMED or 0xFF61 <= unit <= 0xFF9F:
                return False
            before = unit
        return True

    def last_boundary(self, data: bytes, start: int, stop: int) -> int:
        """`stop`, or the start of the character that it cuts."""
        while start < stop:
            step = self._step(data, start, stop)
            if _unit(step) == _UNFINISHED:
                break
            start += _length(step)
        return start

    def disputes(self, data: bytes, found: int) -> int:
        """Add a bit for each encoding that reads the bytes otherwise. Its own bit means ERROR."""
        start, stop = 0, len(data)
        while start < stop and found != self._everyone:
            code = data[start]
            if code < 128:
                found |= self._disputes[code]
                start += 1
                continue
            step = self._step(data, start, stop)
            if _unit(step) != _UNFINISHED:
                if self._characters[code] == LEAD_BYTE:
                    code = code << 8 | data[start + 1]
                found |= self._disputes[code]
            if _unit(step) == MALFORMED:
                found |= self._own_bit
            start += _length(step)
        return found

    def _step(self, data: bytes, at: int, stop: int) -> int:
        """One trip from START: the character at `at` and its length, packed by `_read`."""
        first = data[at]
        unit = self._characters[first]
        if unit != LEAD_BYTE:
            return _read(unit, 1)
        if at + 1 == stop:
            return _read(_UNFINISHED, 1)
        unit = self._characters[first << 8 | data[at + 1]]
        if unit == LONG_SEQUENCE:
            return self._long_sequence(data[at : min(at + 4, stop)])
        # An ASCII byte after a stray lead byte is a character of its own.
        return _read(unit, 1 if unit == MALFORMED and data[at + 1] < 128 else 2)

    def _long_sequence(self, sequence: bytes) -> int:
        """These are too many for a table, and too rare to need one."""
        length = 3 if sequence[0] == 0x8F and sequence[1] > 127 else 4
        if len(sequence) < length and (len(sequence) == 2 or sequence[2] > 127):
            return _read(_UNFINISHED, len(sequence))
        try:
            text = sequence[:length].decode(self._name)
        except UnicodeDecodeError:
            return _read(MALFORMED, 1)
        # The model knows all that lies beyond the first plane as one surrogate.
        return _read(min(ord(text[0]), 0xD840) if text[0] > "\uffff" else ord(text[0]), length)


def _is_latin(unit: int) -> bool:
    return ord("a") <= unit | 0x20 <= ord("z")


def _read(unit: int, length: int) -> int:
    return unit << 3 | length


def _unit(step: int) -> int:
    return step >> 3


def _length(step: int) -> int:
    return step & 7


def scheme_of(encoding: int) -> CodingScheme:
    """The first stands in for UTF-8, which `utf8` reads, and accepts only ASCII."""
    if not _schemes:
        model = load()
        _schemes[:] = [CodingScheme(model, one) for one in range(model.multi_byte_encodings)]
    return _schemes[encoding]
