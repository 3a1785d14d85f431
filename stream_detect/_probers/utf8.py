# cython: wraparound=False
"""The coding scheme of UTF-8, which needs no table."""

import cython
from cython import Py_ssize_t as Index

#: Bytes that are checked without a branch, so that the compiler can check many at once.
_BLOCK = cython.declare(Index, 64)
#: Legacy text can be valid UTF-8 by luck: GBK 注 reads as ע. So many different characters are not.
_CONVINCING = cython.declare(Index, 6)
#: The most malformed bytes that one cut or stray character leaves.
ONE_ACCIDENT = 3
_ONE_ACCIDENT = cython.declare(Index, ONE_ACCIDENT)


@cython.ccall
def valid_end(data: bytes, start: Index, stop: Index) -> Index:
    """Where the whole, valid characters that begin at `start` end."""
    at: Index = _valid_end_bytewise(data, start, min(start + 8, stop))
    if at - start < 3:
        return at
    while at + _BLOCK <= stop and not _has_error(data, at):
        at += _BLOCK
    # The last block may have ended inside a character.
    resume: Index = at - 1
    while data[resume] >> 6 == 2:
        resume -= 1
    return _valid_end_bytewise(data, resume, stop)


def is_valid(data: bytes) -> cython.bint:
    return valid_end(data, 0, len(data)) == len(data)


def words(data: bytes, at: Index, stop: Index) -> list[tuple[int, int]]:
    """Where runs of high bytes are UTF-8, but for one accident. In legacy text few are."""
    found = []
    while at < stop:
        start: Index = at
        valid: Index = 0
        malformed: Index = 0
        # A script without spaces may go on in a legacy encoding, within the same run.
        opening: Index = 0
        while at < stop and data[at] >= 128:
            length: Index = _character_length(data, at, stop)
            valid += length
            malformed += not length
            opening = opening if malformed else valid
            at += max(length, 1)
        if valid and malformed <= min(valid // 2, _ONE_ACCIDENT):
            found.append((start, at))
        elif opening >= 2 * _CONVINCING:
            found.append((start, start + opening))
        at += 1
    return found


def is_convincing(valid: bytes, start: Index, stop: Index) -> cython.bint:
    """Whether valid UTF-8 has too many different characters to be legacy text."""
    found: set[bytes] = set()
    while start < stop and len(found) < _CONVINCING:
        length: Index = _character_length(valid, start, stop)
        if length > 1:
            found.add(valid[start : start + length])
        start += max(length, 1)
    return len(found) == _CONVINCING


@cython.cfunc
def _valid_end_bytewise(data: bytes, at: Index, stop: Index) -> Index:
    while at < stop:
        length: Index = _character_length(data, at, stop)
        if not length:
            break
        at += length
    return at


@cython.cfunc
@cython.inline
def _character_length(data: bytes, at: Index, stop: Index) -> Index:
    """0 if the character is malformed or unfinished."""
    lead: cython.uchar = data[at]
    if lead < 0x80:
        return 1
    length: Index = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if lead < 0xC0 or at + length > stop or _is_out_of_range(lead, data[at + 1]):
        return 0
    following: Index
    for following in range(at + 1, at + length):
        if data[following] >> 6 != 2:
            return 0
    return length


@cython.cfunc
def _has_error(data: bytes, start: Index) -> cython.bint:
    """Whether a block has a byte that cannot follow the three before it."""
    errors: cython.uchar = 0
    at: Index
    for at in range(start, start + 64):
        byte: cython.uchar = data[at]
        before: cython.uchar = data[at - 1]
        must_continue: cython.uchar = (
            (before >= 0xC0) | (data[at - 2] >= 0xE0) | (data[at - 3] >= 0xF0)
        )
        errors |= (must_continue ^ (byte >> 6 == 2)) | _is_out_of_range(before, byte)
    return errors != 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_out_of_range(lead: cython.uchar, second: cython.uchar) -> cython.uchar:
    """Whether two bytes start an overlong form, a surrogate, or a code beyond U+10FFFF."""
    return (
        (lead >> 1 == 0x60)
        | (lead >= 0xF5)
        | ((lead == 0xE0) & (second < 0xA0))
        | ((lead == 0xED) & (second >= 0xA0))
        | ((lead == 0xF0) & (second < 0x90))
        | ((lead == 0xF4) & (second >= 0x90))
    )
