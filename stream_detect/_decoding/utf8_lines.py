"""Finds, a chunk at a time, the lines of legacy text that might be UTF-8 instead."""

import re

import numpy as np

from stream_detect._decoding.line_ends import WINDOW, last_line
from stream_detect._model.format import Array
from stream_detect._probers.utf8 import CONVINCING

_AHEAD = 8
_BEHIND = 256
_CHARACTER = rb"(?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})"
#: A fault in the same line, within the window and before the characters are convincing.
_SOON_INVALID = re.compile(
    rb"(?s)(?:%b[^\r\n\x80-\xff]{0,%d}+){1,%d}+(?!%b)[\x80-\xff]..."
    % (_CHARACTER, WINDOW // CONVINCING - 4, CONVINCING - 1, _CHARACTER)
)
_WORD = np.dtype("<u8")
_TOP_BITS = np.uint64(0x8080808080808080)


def possible_starts(data: bytes) -> list[int]:
    """The first high byte of each line whose first run of high bytes starts as UTF-8 would.

    Every line that a careful look could take for UTF-8 is here, and so are a few others. The list
    ends with the index from which on nothing is known.
    """
    known = len(data) - _AHEAD
    byte = np.frombuffer(data, np.int8, known + 1)
    # As signed numbers, ASCII is not negative and a continuation byte is below -64.
    is_high, continues = byte < 0, byte < -64
    opens = (is_high[1:-1] & continues[2:]) > (is_high[:-2] | continues[1:-1])
    starts = opens.nonzero()[0] + 1
    if len(starts):
        words: Array = np.ndarray(known + 1, _WORD, data, 0, (1,))
        starts = starts[_has_valid_run(words[starts])]
    return [
        start
        for start in starts.tolist()
        if not _SOON_INVALID.match(data, start) and _is_first_in_line(data, start)
    ] + [known]


def _is_first_in_line(data: bytes, start: int) -> bool:
    begin = max(start - _BEHIND, 0)
    return data[last_line(data, begin, start) or begin : start].isascii()


def _has_valid_run(words: Array) -> Array:
    """For eight bytes in each number: up to the first ASCII one, continuations follow leads."""
    high = words & _TOP_BITS
    leads = high & (words << 1)
    long_leads = leads & (words << 2)
    expected = (leads << 8) | (long_leads << 16) | ((long_leads & (words << 3)) << 24)
    ascii_bits = high ^ _TOP_BITS
    is_valid: Array = ((expected ^ high ^ leads) & (ascii_bits ^ (ascii_bits - 1))) == 0
    return is_valid
