"""Most data is ASCII or UTF-8 and nothing else, which needs no engine to tell."""

from stream_detect._layout.binary import may_have_signature
from stream_detect._layout.scanning import find, first_high, next_sign
from stream_detect._probers.declarations import FIRST_BYTES
from stream_detect._probers.utf8 import valid_end

#: A declaration or a BOM may start with one of these.
_TELLING_STARTS = FIRST_BYTES + b"\xef"


def plain_encoding(data: bytes) -> str | None:
    """What the engine would answer for all of `data`, without hints, if nothing could sway it."""
    size, opening = len(data), min(len(data), 64)
    if not size or data[0] in _TELLING_STARTS or may_have_signature(data):
        return None
    if size > 1 and find(data, 32, 0, opening) == opening and b"@" in data:
        # In EBCDIC that is the space.
        return None
    high = first_high(data, 0, size)
    if valid_end(data, high, size) < size or next_sign(data, 0, size) < size:
        return None
    return "ascii" if high == size else "utf-8"
