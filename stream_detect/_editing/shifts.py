"""ISO-2022 and HZ, in which the meaning of a byte depends on the escape sequences before it.

Bytes that are moved next to others may need some of those sequences repeated. A state is written
as the shortest run of sequences that leads to it, so `state + data` can be decoded on its own.
"""

import re

from stream_detect._encodings.iso2022 import DESIGNATORS

_SHIFT_OUT, _SHIFT_IN, _TO_ASCII = b"\x0e", b"\x0f", b"\x1b(B"
_HZ_OPEN, _HZ_CLOSE = b"~{", b"~}"
_DESIGNATOR = re.compile(b"\x1b(%b)" % b"|".join(map(re.escape, DESIGNATORS)))
#: In HZ, this spells a tilde, unless the first one is half of a character and the second closes.
_HZ_TILDE = re.compile(rb"~~(?!\})")
_ISO2022_OPENING = re.compile(b"(?:%b|[\x0e\x0f])*" % _DESIGNATOR.pattern)
_HZ_OPENING = re.compile(rb"(?:~[{}])*")


def is_shifting(encoding: str) -> bool:
    return encoding == "hz" or encoding.startswith("iso2022")


def shifts_after(data: bytes, encoding: str) -> bytes:
    """The state that `data` leaves behind."""
    if not is_shifting(encoding):
        return b""
    # A line end undoes a shift, but not a designation.
    last_line = data[max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 :]
    if encoding == "hz":
        last_line = _HZ_TILDE.sub(b"", last_line)
        return _HZ_OPEN if last_line.rfind(_HZ_OPEN) > last_line.rfind(_HZ_CLOSE) else b""
    slots = {DESIGNATORS[match[1]][0]: match[0] for match in _DESIGNATOR.finditer(data)}
    state = b"".join(slots.values()).replace(_TO_ASCII, b"")
    return state + _SHIFT_OUT if last_line.rfind(_SHIFT_OUT) > last_line.rfind(_SHIFT_IN) else state


def split_opening(state: bytes, data: bytes, encoding: str) -> tuple[bytes, bytes]:
    """The state at the first character of `data`, and the bytes from that character on."""
    if not is_shifting(encoding):
        return state, data
    opening = (_HZ_OPENING if encoding == "hz" else _ISO2022_OPENING).match(data)
    assert opening
    return shifts_after(state + opening[0], encoding), data[opening.end() :]


def without_closing(data: bytes, encoding: str) -> bytes:
    """What an encoder wrote, without the return to ASCII at its end."""
    if encoding == "hz":
        return data[:-2] if data.endswith(_HZ_CLOSE) and shifts_after(data[:-2], "hz") else data
    return data.removesuffix(_TO_ASCII).removesuffix(_SHIFT_IN)


def transition(state: bytes, wanted: bytes, encoding: str) -> bytes:
    """The sequences that lead from one state to another."""
    if encoding == "hz":
        return b"" if state == wanted else wanted or _HZ_CLOSE
    designated = {DESIGNATORS[key][0]: key for key in _DESIGNATOR.findall(_TO_ASCII + state)}
    needed = {DESIGNATORS[key][0]: key for key in _DESIGNATOR.findall(_TO_ASCII + wanted)}
    escapes = b"".join(b"\x1b" + key for slot, key in needed.items() if designated.get(slot) != key)
    if state.endswith(_SHIFT_OUT) == wanted.endswith(_SHIFT_OUT):
        return escapes
    return escapes + _SHIFT_OUT if wanted.endswith(_SHIFT_OUT) else _SHIFT_IN + escapes
