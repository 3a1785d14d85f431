"""The coding scheme of UTF-8, which needs no table."""

from stream_detect._layout.scanning import count_high, find

#: Bytes that are checked without a branch, so that the compiler can check many at once.
_BLOCK = 64
#: Legacy text can be valid UTF-8 by luck: GBK 注 reads as ע. So many different characters are not.
_CONVINCING = 6
#: The most malformed bytes that one cut or stray character leaves.
_ONE_ACCIDENT = 3


def valid_end(data: bytes, start: int, stop: int) -> int:
    """Where the whole, valid characters that begin at `start` end."""
    at = _valid_end_bytewise(data, start, min(start + 8, stop))
    if at - start < 3:
        return at
    while at + _BLOCK <= stop and not _has_error(data, at):
        at += _BLOCK
    if start + 3 <= stop - _BLOCK < at < stop and not _has_error(data, stop - _BLOCK):
        at = stop
    # The last block may have ended inside a character.
    resume = at - 1
    while data[resume] >> 6 == 2:
        resume -= 1
    return _valid_end_bytewise(data, resume, stop)


def is_valid(data: bytes) -> bool:
    return valid_end(data, 0, len(data)) == len(data)


def is_one_accident(data: bytes, start: int) -> bool:
    """Whether one cut or stray character could have left all the high bytes from `start` on."""
    return count_high(data, start, len(data)) <= _ONE_ACCIDENT


def is_cut(data: bytes, start: int, stop: int) -> bool:
    """Whether the range is the start of a character, without its end."""
    if not (start < stop and 0xC2 <= data[start] <= 0xF4):
        return False
    length = 2 + (data[start] >= 0xE0) + (data[start] >= 0xF0)
    end = start + 1
    while end < stop and data[end] >> 6 == 2:
        end += 1
    return end == stop < start + length


def may_have_surrogates(data: bytes) -> bool:
    """Whether two characters in a row start as surrogates do."""
    at = find(data, 0xED, 0, len(data))
    while at + 3 < len(data) and not (data[at + 1] >> 4 == 0xA and data[at + 3] == 0xED):
        at = find(data, 0xED, at + 1, len(data))
    return at + 3 < len(data)


def words(data: bytes, at: int, stop: int) -> list[tuple[int, int]]:
    """Where runs of high bytes are UTF-8, but for one accident. In legacy text few are."""
    found, first = [], at
    while (at := _next_lead_and_trail(data, at, stop)) < stop:
        while at > first and data[at - 1] >= 128:
            at -= 1
        start = at
        valid = 0
        malformed = 0
        # A script without spaces may go on in a legacy encoding, within the same run.
        opening = 0
        while at < stop and data[at] >= 128:
            length = _character_length(data, at, stop) if malformed <= _ONE_ACCIDENT else 0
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


def cut_start(data: bytes, start: int, stop: int) -> int:
    """Where the range's last character starts, if it is unfinished; or else `stop`."""
    for at in range(max(stop - 3, start), stop):
        if is_cut(data, at, stop):
            return at
    return stop


def is_convincing(valid: bytes, start: int, stop: int) -> bool:
    """Whether valid UTF-8 has too many different characters to be legacy text."""
    if count_high(valid, start, stop) < 2 * _CONVINCING:
        return False
    found: set[bytes] = set()
    while start < stop and len(found) < _CONVINCING:
        length = _character_length(valid, start, stop)
        if length > 1:
            found.add(valid[start : start + length])
        start += max(length, 1)
    return len(found) == _CONVINCING


def _next_lead_and_trail(data: bytes, at: int, stop: int) -> int:
    """The first two bytes that could start a character, or `stop`."""
    while at + 1 < stop and not (data[at] >= 0xC2) & (data[at + 1] >> 6 == 2):
        at += 1
    return at if at + 1 < stop else stop


def _valid_end_bytewise(data: bytes, at: int, stop: int) -> int:
    while at < stop:
        length = _character_length(data, at, stop)
        if not length:
            break
        at += length
    return at


def _character_length(data: bytes, at: int, stop: int) -> int:
    """0 if the character is malformed or unfinished."""
    lead = data[at]
    if lead < 0x80:
        return 1
    length = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if lead < 0xC0 or at + length > stop or _is_out_of_range(lead, data[at + 1]):
        return 0
    for following in range(at + 1, at + length):
        if data[following] >> 6 != 2:
            return 0
    return length


def _has_error(data: bytes, start: int) -> bool:
    """Whether a block has a byte that cannot follow the three before it."""
    errors = 0
    for at in range(start, start + 64):
        byte = data[at]
        before = data[at - 1]
        must_continue = (before >= 0xC0) | (data[at - 2] >= 0xE0) | (data[at - 3] >= 0xF0)
        errors |= (must_continue ^ (byte >> 6 == 2)) | _is_out_of_range(before, byte)
    return errors != 0


def _is_out_of_range(lead: int, second: int) -> int:
    """Whether two bytes start an overlong form, a surrogate, or a code beyond U+10FFFF."""
    return (
        (lead >> 1 == 0x60)
        | (lead >= 0xF5)
        | ((lead == 0xE0) & (second < 0xA0))
        | ((lead == 0xED) & (second >= 0xA0))
        | ((lead == 0xF0) & (second < 0x90))
        | ((lead == 0xF4) & (second >= 0x90))
    )
