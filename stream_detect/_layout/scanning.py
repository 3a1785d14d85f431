# cython: wraparound=False
"""Searches and counts that every byte of a stream goes through.

Each search tests a block of bytes without a branch, which the compiler turns into vector
instructions, and looks at single bytes only in a block that has what it seeks.
"""

import cython
from cython import Py_ssize_t as Index

_BLOCK = cython.declare(Index, 64)
_ESC = cython.declare(cython.uchar, 0x1B)


def first_high(data: bytes, at: Index, stop: Index) -> Index:
    """The index of the first byte beyond ASCII, or `stop`."""
    index: Index
    while at + _BLOCK <= stop:
        bits: cython.uchar = 0
        for index in range(at, at + 64):
            bits |= data[index]
        if bits >= 128:
            break
        at += _BLOCK
    while at < stop and data[at] < 128:
        at += 1
    return at


def count_high(data: bytes, start: Index, stop: Index) -> Index:
    count: cython.uint = 0
    at: Index
    for at in range(start, stop):
        byte: cython.uchar = data[at]
        count += byte >> 7
    return count


@cython.ccall
def next_sign(data: bytes, at: Index, stop: Index) -> Index:
    """The first byte at which 8-bit text may turn into something else, or `stop`.

    That is a control that text lacks, a NUL, an escape other than a terminal's `ESC [`, or `~{`.
    """
    index: Index
    while at < stop:
        end: Index = min(at + _BLOCK, stop)
        found: cython.uchar = end < at + _BLOCK
        if not found:
            for index in range(at, at + 64):
                found |= _may_be_sign(data[index])
        if found:
            for index in range(at, end):
                if _may_be_sign(data[index]) and _is_sign(data, index, stop):
                    return index
        at = end
    return stop


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _may_be_sign(byte: cython.uchar) -> cython.uchar:
    return (byte < 9) | ((byte > 13) & (byte < 32)) | (byte == 126)


@cython.cfunc
@cython.inline
def _is_sign(data: bytes, at: Index, stop: Index) -> cython.bint:
    if at + 1 == stop:
        return True
    if data[at] == 126:
        return data[at + 1] == ord("{")
    return data[at] != _ESC or data[at + 1] != ord("[")


def next_marker(data: bytes, at: Index, stop: Index, line_start: Index, nuls_from: Index) -> Index:
    """`next_sign`, without the controls in mid-line, and without any before `nuls_from`.

    Escapes and shifts always count. `line_start` starts a line, as any byte after LF does.
    """
    while True:
        at = next_sign(data, at, stop)
        if at == stop:
            return at
        byte: cython.uchar = data[at]
        if byte == 0x0E or byte == _ESC or byte == 126:
            return at
        opens_line: cython.bint = at - line_start < 2 or data[at - 1] == 10 or data[at - 2] == 10
        if at >= nuls_from and (byte == 0 or opens_line):
            return at
        at += 1


def next_doubtful_unit(data: bytes, at: Index, stop: Index, is_big_endian: cython.bint) -> Index:
    """In UTF-16: the first BOM, or the first unit that has the byte 0A and is no line feed."""
    line_feed: cython.ushort = 0x0A00 if is_big_endian else 0x000A
    index: Index
    while at + 2 * _BLOCK <= stop:
        found: cython.uchar = 0
        for index in range(64):
            found |= _is_doubtful(data[at + 2 * index], data[at + 2 * index + 1], line_feed)
        if found:
            break
        at += 2 * _BLOCK
    while at + 1 < stop and not _is_doubtful(data[at], data[at + 1], line_feed):
        at += 2
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_doubtful(
    first: cython.uchar, second: cython.uchar, line_feed: cython.ushort
) -> cython.uchar:
    is_line_feed: cython.uchar = (first == line_feed & 0xFF) & (second == line_feed >> 8)
    is_bom: cython.uchar = first & second == 0xFE
    return ((first == 10) | (second == 10)) & (is_line_feed ^ 1) | is_bom
