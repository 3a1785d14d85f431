"""Where lines end in bytes that keep ASCII as it is."""

import re

#: A line is judged on at most so many bytes, from its first high byte.
WINDOW = 256

_LINE_END = re.compile(rb"[\r\n]")


def next_line(data: bytes, start: int, stop: int) -> int:
    """The index just past the first line end in the range, or 0."""
    if stop - start > 256:
        # Two memchr calls beat the pattern, but must not search far past the nearer end.
        for begin in range(start, min(stop, len(data)), 4096):
            end = data.find(10, begin, min(begin + 4096, stop)) + 1
            if end := data.find(13, begin, end or min(begin + 4096, stop)) + 1 or end:
                return end
        return 0
    match = _LINE_END.search(data, start, stop)
    return match.end() if match else 0


def last_line(data: bytes, start: int, stop: int) -> int:
    """The index just past the last line end in the range, or 0."""
    end = data.rfind(10, start, stop) + 1
    return data.rfind(13, end or start, stop) + 1 or end
