"""Repetition is no new evidence. Counted each time, one odd word would outvote any prior."""

import re
from itertools import filterfalse

from stream_detect._probers.sampler import TO_SPACE
from stream_detect._probers.utf8 import high_bytes
from stream_detect._tuning import LONGEST_WORD, REMEMBERED_WORDS, TABLE_ENTRIES

#: Words by their form with all digits alike.
Words = dict[bytes, bytes]

_ZERO_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)
_HIGH_ALIKE = bytes(min(byte, 0x80) for byte in range(256))
#: Whole periods of even length can go without putting a two-byte character out of step.
_ECHO = re.compile(rb"((?:[\x80-\xff].){1,8}?)\1{2,}")
_ESCAPE = 0x1B
#: A terminal's control sequences end in a letter, which is no part of the next word.
_COLOUR = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")


def without_echoes(data: bytes) -> bytes:
    return _ECHO.sub(rb"\1\1", data)


def _without_table(words: list[bytes]) -> list[bytes]:
    """Words that differ only in their one high byte are an alphabet or a table, and a few will do.

    The lowest bytes are kept, since those are the ones that an encoding may lack.
    """
    shapes = b" ".join(words).translate(_HIGH_ALIKE).split()
    if len(set(shapes)) > len(shapes) - TABLE_ENTRIES:
        return words
    tables: dict[bytes, list[bytes]] = {}
    for shape, word in zip(shapes, words, strict=True):
        tables.setdefault(shape, []).append(word)
    spare: set[bytes] = set()
    for shape, table in tables.items():
        if len(table) > TABLE_ENTRIES and shape.count(0x80) == 1:
            spare.update(sorted(table)[TABLE_ENTRIES:])
    # The first and the last may be parts of characters that the block's ends cut.
    return [words[0], *filterfalse(spare.__contains__, words[1:-1]), words[-1]]


def drop_repeats(block: bytes, known: Words, keep_first: bool) -> tuple[bytes, bytes, bool, Words]:
    """Split the new words into context, which is ASCII, and the rest. A space follows each word.

    Also returns whether the block ends inside the last of the rest, and the words now known. With
    `keep_first`, the first word ends a character that the last block began.
    """
    if _ESCAPE in block:
        block = _COLOUR.sub(b" ", block)
    block = block.translate(TO_SPACE)
    if block.count(block[-10:-4]) > 2:
        block = without_echoes(block)
    words = block.split()
    keys = block.translate(_ZERO_DIGITS)
    fresh = dict(zip(words if keys == block else keys.split(), words))  # noqa: B905
    for key in known.keys() & fresh if known else ():
        if len(key) <= LONGEST_WORD and not (keep_first and fresh[key] is words[0]):
            del fresh[key]
    context = list(filter(bytes.isascii, fresh.values()))
    rest = list(filterfalse(bytes.isascii, fresh.values()))
    if keep_first and context and context[0] is next(iter(fresh.values())):
        rest.insert(0, context.pop(0))
    if len(rest) > TABLE_ENTRIES and len(high_bytes(block)) < 2 * len(rest):
        rest = _without_table(rest)
    is_cut = bool(rest) and block.endswith(rest[-1])
    known = known | fresh if 0 < len(known) < REMEMBERED_WORDS else fresh
    return b" ".join([*context, b""]), b" ".join([*rest, b""]), is_cut, known
