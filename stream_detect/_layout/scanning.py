"""Searches and counts that every byte of a stream goes through.

Each search tests a block of bytes without a branch, which the compiler turns into vector
instructions, and looks at single bytes only in a block that has what it seeks.
"""

_BLOCK = 64
#: For a search that seldom goes far.
_SMALL_BLOCK = 32
_ESC = 0x1B
_LONGEST_CHARACTER = 4


def piece(data: bytes, start: int, stop: int) -> bytes:
    """`data[start:stop]`, with no index below 0. Compiled, it is five times as quick."""
    start, stop, pointer = max(start, 0), min(stop, len(data)), data
    if stop <= start:
        return b""
    return data if stop - start == len(data) else pointer[start:stop]


def first_high(data: bytes, at: int, stop: int) -> int:
    """The index of the first byte beyond ASCII, or `stop`."""
    while at + _BLOCK <= stop:
        bits = 0
        for index in range(at, at + 64):
            bits |= data[index]
        if bits >= 128:
            break
        at += _BLOCK
    while at < stop and data[at] < 128:
        at += 1
    return at


def end_of_high(data: bytes, at: int, stop: int, gap: int) -> int:
    """Just inside the next `gap` bytes of ASCII, where no character can be under way; or `stop`."""
    ascii_from = at
    while at + _BLOCK <= stop:
        bits = 0
        for index in range(at, at + 64):
            bits |= data[index]
        at += _BLOCK
        ascii_from = at if bits >= 128 else ascii_from
        if at - ascii_from >= gap:
            return ascii_from + _LONGEST_CHARACTER
    return stop


def find(data: bytes, byte: int, at: int, stop: int) -> int:
    """The index of a byte, or `stop`."""
    while at + _BLOCK <= stop:
        found = 0
        for index in range(at, at + 64):
            found |= data[index] == byte
        if found:
            break
        at += _BLOCK
    while at < stop and data[at] != byte:
        at += 1
    return at


def next_line(data: bytes, start: int, stop: int, line_ends: bytes) -> int:
    """The index just past the first of some controls in the range, or 0."""
    stop = min(stop, len(data))
    while start + _SMALL_BLOCK <= stop and not _has_control(data, start):
        start += _SMALL_BLOCK
    for at in range(start, stop):
        if data[at] < 32 and data[at] in line_ends:
            return at + 1
    return 0


def last_line(data: bytes, start: int, stop: int, line_ends: bytes) -> int:
    """The same for the last."""
    stop = min(stop, len(data))
    while stop - _SMALL_BLOCK >= start and not _has_control(data, stop - _SMALL_BLOCK):
        stop -= _SMALL_BLOCK
    for at in range(stop, start, -1):
        if data[at - 1] < 32 and data[at - 1] in line_ends:
            return at
    return 0


def _has_control(data: bytes, start: int) -> bool:
    found = 0
    for index in range(start, start + 32):
        found |= data[index] < 32
    return found != 0


def without_runs(data: bytes, size: int, is_all: bool) -> bytes:
    """The first so many bytes, with all immediate repeats of four bytes left out.

    Unless the data `is_all`, so are its last bytes, which may yet become part of a run.
    """
    kept, start, at = b"", 0, 0
    while at + 8 <= len(data) and len(kept) + at - start < size:
        end = at + 4
        while end + 4 <= len(data) and _is_repeat(data, at, end):
            end += 4
        if end > at + 4:
            kept, start, at = kept + data[start : at + 4], end, end
        else:
            at += 1
    stop = min(len(data) if is_all else at, start + size - len(kept))
    return piece(kept, 0, size) + piece(data, start, stop)


def _is_repeat(data: bytes, first: int, second: int) -> bool:
    differences = 0
    for index in range(4):
        differences |= data[first + index] ^ data[second + index]
    return not differences


def count_high(data: bytes, start: int, stop: int) -> int:
    count = 0
    for at in range(start, stop):
        byte = data[at]
        count += byte >> 7
    return count


def next_sign(data: bytes, at: int, stop: int) -> int:
    """The first byte at which 8-bit text may turn into something else, or `stop`.

    That is a control that text lacks, a NUL, an escape other than a terminal's `ESC [`, or `~{`.
    """
    while at < stop:
        end = min(at + _BLOCK, stop)
        found = 1 if end < at + _BLOCK else 0
        if not found:
            for index in range(at, at + 64):
                found |= _may_be_sign(data[index])
        if found:
            for index in range(at, end):
                if _may_be_sign(data[index]) and _is_sign(data, index, stop):
                    return index
        at = end
    return stop


def _may_be_sign(byte: int) -> int:
    return (byte < 9) | ((byte > 13) & (byte < 32)) | (byte == 126)


def _is_sign(data: bytes, at: int, stop: int) -> bool:
    if at + 1 == stop:
        return True
    if data[at] == 126:
        return data[at + 1] == ord("{")
    return data[at] != _ESC or data[at + 1] != ord("[")


def next_marker(data: bytes, at: int, stop: int, line_start: int, nuls_from: int) -> int:
    """`next_sign`, without the controls in mid-line, and without any before `nuls_from`.

    Escapes and shifts always count. `line_start` starts a line, as any byte after LF does, and as
    one may that follows a BOM.
    """
    while True:
        at = next_sign(data, at, stop)
        if at == stop:
            return at
        byte = data[at]
        if byte == 0x0E or byte == _ESC or byte == 126:
            return at
        opens_line = at - line_start < 2 or _ends_line(data[at - 1]) or _ends_line(data[at - 2])
        if at >= nuls_from and (byte == 0 or opens_line):
            return at
        at += 1


def _ends_line(byte: int) -> bool:
    """Whether it is LF, or the last byte of UTF-8's BOM."""
    return byte == 10 or byte == 0xBF


def next_doubtful_unit(data: bytes, at: int, stop: int, is_big_endian: bool) -> int:
    """In UTF-16: the first BOM, or the first unit that has the byte 0A and is no line feed."""
    line_feed = 0x0A00 if is_big_endian else 0x000A
    while at + 2 * _BLOCK <= stop:
        found = 0
        for index in range(64):
            found |= _is_doubtful(data[at + 2 * index], data[at + 2 * index + 1], line_feed)
        if found:
            break
        at += 2 * _BLOCK
    while at + 1 < stop and not _is_doubtful(data[at], data[at + 1], line_feed):
        at += 2
    return at


def _is_doubtful(first: int, second: int, line_feed: int) -> int:
    is_line_feed = (first == line_feed & 0xFF) & (second == line_feed >> 8)
    is_bom = first & second == 0xFE
    return ((first == 10) | (second == 10)) & (is_line_feed ^ 1) | is_bom
