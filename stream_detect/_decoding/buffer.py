"""The bytes that have arrived and are not yet decided, with a little of their line before them."""

import re

#: Bytes before the position that are kept, if they are on the same line.
CONTEXT = 32
_LF = 10
_ASCII = bytes(range(128))
#: After ASCII other than a digit, every 8-bit encoding is between two characters.
_LAST_BOUNDARY = re.compile(rb"(?s).*[\0-/:-\x7f]")


class Buffer:
    __slots__ = (
        "base",
        "data",
        "floor",
        "is_final",
        "is_forced",
        "is_stalled",
        "line_ends",
        "position",
    )

    def __init__(self, delimiter: str | None) -> None:
        self.data = b""
        #: The stream offset of `data[0]`.
        self.base = 0
        #: The index of the first undecided byte.
        self.position = 0
        #: An index that is known to start a line. Nothing before it is context.
        self.floor = 0
        #: Forced: decide on what is here. Final: and no more bytes will finish it.
        self.is_forced = self.is_final = False
        #: Whether it is known that what is left cannot be decided without more bytes.
        self.is_stalled = False
        self.line_ends = b"\n\r"
        # A printable byte may be part of a character, so only a control can end a line here.
        if delimiter and (last := delimiter[-1]) < " " and last not in "\n\r":
            self.line_ends += last.encode()

    @property
    def offset(self) -> int:
        return self.base + self.position

    def trim(self) -> None:
        """Let go of what is decided."""
        position = keep = self.position
        if position and self.data[position - 1] != _LF:
            keep = max(position - CONTEXT, self.floor)
        self.data = self.data[keep:]
        self.base += keep
        self.position, self.floor = position - keep, 0

    def next_line(self, start: int, stop: int) -> int:
        """The index just past the first line end in the range, or 0."""
        data, end = self.data, 0
        for byte in self.line_ends:
            if (index := data.find(byte, start, stop)) >= 0:
                end = stop = index + 1
        return end

    def last_line(self, start: int, stop: int) -> int:
        """The index just past the last line end in the range, or 0."""
        data, end = self.data, 0
        for byte in self.line_ends:
            if (index := data.rfind(byte, start, stop)) >= 0:
                end = start = index + 1
        return end

    def last_boundary(self, start: int, stop: int) -> int:
        """The index just past the last byte in the range that surely ends a character, or 0."""
        match = _LAST_BOUNDARY.match(self.data, start, stop)
        return match.end() if match else 0

    def starts_line(self, index: int) -> bool:
        return index == self.floor or self.data[index - 1] in self.line_ends

    def is_open(self, end: int) -> bool:
        """Whether the line goes on after `end`."""
        is_last = self.is_final and end == len(self.data)
        return not is_last and self.data[end - 1] not in self.line_ends

    def with_context(self, start: int, end: int) -> bytes:
        """A range of bytes, after the one before them or else a space."""
        return self.data[start - 1 : end] if start > self.floor else b" " + self.data[start:end]

    def ascii_before(self, index: int) -> bytes:
        before = self.before(index)
        return before[len(before.rstrip(_ASCII)) :]

    def before(self, index: int) -> bytes:
        """What precedes `index` on its line. If that is less than CONTEXT bytes, it is all."""
        start = max(index - CONTEXT, self.floor)
        return self.data[self.last_line(start, index) or start : index]
