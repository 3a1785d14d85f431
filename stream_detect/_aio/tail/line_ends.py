"""From a count of lines to a byte offset.

The n-th line end in the text is the n-th in the bytes. They are looked for one by one only when
somebody asks for the position; otherwise each chunk costs one search from its end.
"""

import codecs
import re

from stream_detect._aio.tail.position import BEFORE_SIZE

#: More than the bytes of any unfinished character.
_SLACK = 8


def explicit_order(encoding: str, head: bytes) -> str:
    """The name under which a file that starts with `head` can be read from its middle."""
    if encoding not in ("utf-16", "utf-32"):
        return encoding
    return encoding + ("-be" if head.startswith((codecs.BOM_BE, codecs.BOM_UTF32_BE)) else "-le")


class LineEnds:
    """CR and LF in one encoding. Methods take `data` and the file offset `base` of its start."""

    def __init__(self, encoding: str) -> None:
        self.like_ascii = b"\n".decode(encoding, "replace") == "\n"
        self.cr, self.lf = (end.encode("ascii" if self.like_ascii else encoding) for end in "\r\n")
        self.width = len(self.lf)
        cr, lf = re.escape(self.cr), re.escape(self.lf)
        # In HZ, `~` before LF continues the line, unless it is itself escaped.
        escapes = b"|~[~\n]" if encoding == "hz" else b""
        self._pattern = re.compile(b"(%b(?:%b)?|%b)%b" % (cr, lf, lf, escapes))

    def first(self, data: bytes, base: int, start: int) -> int | None:
        """The index just past the first line end from `start` on."""
        while match := self._pattern.search(data, start):
            if (base + match.start()) % self.width:
                start = match.start() + 1
            elif match[1]:
                return match.end()
            else:
                start = match.end()
        return None

    def last(self, data: bytes, base: int, start: int) -> int | None:
        """The index just past the last line end from `start` on."""
        found = None
        for unit in (self.lf, self.cr):
            end = len(data)
            while (index := data.rfind(unit, found or start, end)) >= 0:
                if self._ends_line(data, base, index):
                    found = index + self.width
                    break
                end = index + self.width - 1
        return found

    def _ends_line(self, data: bytes, base: int, index: int) -> bool:
        start = index
        while start and data[start - 1] == ord("~") and self.width == 1:
            start -= 1
        return self.first(data[start : index + self.width], base + start, 0) is not None


class LineOffsets:
    """Keeps `offset` just past a given line, and no more bytes than that takes."""

    def __init__(self, offset: int, before: bytes) -> None:
        self.offset = offset
        #: The bytes that precede `offset`.
        self.before = before
        self._lines = 0
        self._data = b""
        self._base = self._searched = 0

    def add(self, offset: int, before: bytes, data: bytes) -> None:
        if not self._data:
            self._data, self._base, self._searched = before, offset - len(before), len(before)
        self._data += data

    def move_past(self, lines: int, ends: LineEnds) -> None:
        while self._lines < lines:
            start = self._searched
            # Only the last line of a finished file has no end.
            self._move_to(ends.first(self._data, self._base, start) or len(self._data))
            completes_crlf = self._data.endswith(ends.cr + ends.lf, 0, self._searched)
            if not (completes_crlf and self._searched == start + ends.width):
                self._lines += 1

    def forget(self, lines: int, ends: LineEnds, undelivered: int) -> None:
        """Every line end is among `lines`, but for any in the last `undelivered` bytes."""
        keep = max(len(self._data) - undelivered - _SLACK, self._searched)
        if undelivered and ends.first(self._data, self._base, keep):
            self.move_past(lines, ends)
        elif end := ends.last(self._data, self._base, self._searched):
            self._move_to(end)
            self._lines = lines
        self._searched = max(self._searched, keep)
        dropped = max(self._searched - BEFORE_SIZE, 0)
        self._data = self._data[dropped:]
        self._base += dropped
        self._searched -= dropped

    def _move_to(self, index: int) -> None:
        self._searched = index
        self.offset = self._base + index
        self.before = self._data[max(index - BEFORE_SIZE, 0) : index]
