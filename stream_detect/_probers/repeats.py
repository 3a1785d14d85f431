"""Repetition is no new evidence. Counted each time, one odd word would outvote any prior."""

import re

from stream_detect._probers.sampler import TO_SPACE
from stream_detect._tuning import LONGEST_WORD, REMEMBERED_WORDS

#: Words by their form with all digits alike.
Words = dict[bytes, bytes]

_ZERO_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)
#: Whole periods of even length can go without putting a two-byte character out of step.
_ECHO = re.compile(rb"((?:[\x80-\xff].){1,8}?)\1{2,}")


def without_echoes(data: bytes) -> bytes:
    return _ECHO.sub(rb"\1\1", data)


def drop_repeats(block: bytes, known: Words, keep_first: bool) -> tuple[bytes, bool, Words]:
    """The new words, between spaces; whether the block ends inside the last; the words known."""
    block = block.translate(TO_SPACE)
    if block.count(block[-10:-4]) > 2:
        block = without_echoes(block)
    words = block.split()
    keys = block.translate(_ZERO_DIGITS)
    fresh = dict(zip(words if keys == block else keys.split(), words, strict=True))
    for key in known.keys() & fresh if known else ():
        if len(key) <= LONGEST_WORD and not (keep_first and fresh[key] is words[0]):
            del fresh[key]
    return (
        b" %b " % b" ".join(fresh.values()),
        bool(fresh) and block.endswith(next(reversed(fresh.values()))),
        known | fresh if 0 < len(known) < REMEMBERED_WORDS else fresh,
    )
