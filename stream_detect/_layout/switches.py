"""Whether a later line is in another layout than the lines before it.

Ordinary text must never be changed, so a switch takes a whole line, with its line end, that is
decisively better text in the other layout. Each test looks at `data[:stop]`, and returns None if
it needs more. With `is_all`, no more is to be had.
"""

from stream_detect._layout import binary, costs
from stream_detect._settings import Settings

LITTLE, BIG = "utf-16-le", "utf-16-be"
#: Nats by which a line must be better as UTF-16 than as 8-bit text, and the other way round.
_ENTERING, _LEAVING = 12, 16
#: The same, for a line whose bytes are good ASCII too. A row of a few one-byte fields gains less.
_ENTERING_FROM_FIELDS = 40
#: So much better that the bytes after the line need not be seen.
_PLAINLY_BETTER = 50
#: The bytes of a line that are weighed, and those after it.
_SAMPLE, _AFTER = 64, 32
_LF = 10


def utf16_line_start(
    data: bytes, sign: int, stop: int, is_all: bool, line_start: int | None, settings: Settings
) -> int | None:
    """Where a line of little-endian UTF-16 starts, at `sign` or one byte before; or else -1.

    `line_start` is where the 8-bit line began, if that is near.
    """
    end = data.find(b"\n\0", sign + (not data[sign]), stop) + 2
    has_end = end > 1
    if not has_end:
        if is_all:
            return -1
        if stop - sign <= _SAMPLE:
            return None
        samples = data[sign : sign + _SAMPLE], data[sign - 1 : sign - 1 + _SAMPLE]
        return None if any(_is_utf16(sample, settings) for sample in samples) else -1
    start = sign - (end - sign) % 2
    # A NUL that starts a line may be the second half of the line end before it.
    is_in_step = line_start is not None and (start == line_start or sign == line_start)
    if not (is_in_step or data.endswith(b"\r\0\n\0", 0, end)):
        return -1
    follows_line_end = sign == line_start and start < sign
    if follows_line_end and data[sign]:
        return -1
    first = start + 2 * follows_line_end
    return start if _is_utf16(data[first : min(first + _SAMPLE, end)], settings) else -1


def _is_utf16(sample: bytes, settings: Settings) -> bool:
    if not sample:
        return False
    margin = _ENTERING_FROM_FIELDS if costs.is_ascii_with_nuls(sample) else _ENTERING
    return costs.as_new_utf16(sample, LITTLE) + margin < costs.as_eight_bit(sample, settings)


def is_eight_bit_line(
    data: bytes, start: int, stop: int, is_all: bool, form: str, settings: Settings
) -> bool | None:
    """Whether a line, where UTF-16 is expected, is 8-bit text. That has its LF before any NUL."""
    nul = data.find(0, start, stop)
    end = data.find(_LF, start, stop if nul < 0 else nul) + 1
    sample = data[start : min(end or stop, start + _SAMPLE)]
    if nul >= 0 and (not end or (end == nul and form == LITTLE and (end - start) % 2)):
        return False
    if binary.odd_controls(sample) or b"\r" in sample.removesuffix(b"\n")[:-1]:
        return False
    if not end and is_all:
        return False
    if end == stop and form == LITTLE and (end - start) % 2 and not is_all:
        return None
    if len(sample) == _SAMPLE and end != start + _SAMPLE:
        is_better = _lead(sample, b"", form, settings) > _LEAVING
        return is_better if end or not is_better else None
    if not end:
        return None
    if sample == b"\r\n" and form == LITTLE:
        return True
    if _lead(sample, b"", form, settings) > _PLAINLY_BETTER:
        return True
    # The LF may be half of a character, such as 上 or any letter of Punjabi. What follows tells.
    after = data[end : min(end + _AFTER, stop)]
    wide_end = after.find("\n".encode(form))
    if wide_end < 0 and len(after) < _AFTER and not is_all:
        return None
    after = after if wide_end < 0 else after[: wide_end + 2]
    margin = _LEAVING if len(sample) > 2 or sample == b"\r\n" else _PLAINLY_BETTER
    return _lead(sample, after, form, settings) > margin


def _lead(line: bytes, after: bytes, form: str, settings: Settings) -> float:
    """By how much 8-bit text, and then whatever is likelier, beats UTF-16 throughout."""
    rest = 0.0
    if after:
        going_back = _ENTERING + costs.as_utf16(after, form)
        rest = min(going_back, costs.as_eight_bit(after, settings))
    return costs.as_utf16(line + after, form) - costs.as_eight_bit(line, settings) - rest


def is_eight_bit_text(data: bytes, form: str, settings: Settings) -> bool:
    """For the last bytes of a line that began as UTF-16."""
    return _lead(data, b"", form, settings) > _LEAVING


def has_left_ebcdic(line: bytes, settings: Settings) -> bool:
    sample = line[:_SAMPLE]
    if binary.non_text(sample) or not settings.allows_ascii_layout:
        return False
    lead = costs.as_ebcdic(sample, settings) - costs.as_eight_bit(sample, settings)
    return lead > _PLAINLY_BETTER
