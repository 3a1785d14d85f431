"""The bytes that have arrived and are not yet decided, with a little of their line before them."""

import cython
from cython import Py_ssize_t as Index

from stream_detect._encodings.patterns import compiled

#: Bytes before the position that are kept.
CONTEXT = 32
#: After ASCII other than a digit, every 8-bit encoding is between two characters.
_LAST_BOUNDARY = rb"(?s).*[\0-/:-\x7f]"


@cython.final
@cython.cclass
class Buffer:
    data: bytes = cython.declare(bytes, visibility="public")
    #: The stream offset of `data[0]`.
    base: int = cython.declare(cython.longlong, visibility="public")
    #: The index of the first undecided byte.
    position: int = cython.declare(Index, visibility="public")
    #: An index that is known to start a line. Nothing before it is context.
    floor: int = cython.declare(Index, visibility="public")
    #: Forced: decide on what is here. Final: and no more bytes will finish it.
    is_forced: bool = cython.declare(cython.bint, visibility="public")
    is_final: bool = cython.declare(cython.bint, visibility="public")
    line_ends: bytes = cython.declare(bytes, visibility="readonly")

    def __init__(self, delimiter: str | None) -> None:
        self.data = b""
        self.base = self.position = self.floor = 0
        self.is_forced = self.is_final = False
        self.line_ends = b"\n\r"
        # A printable byte may be part of a character, so only a control can end a line here.
        if delimiter and (last := delimiter[-1]) < " " and last not in "\n\r":
            self.line_ends += last.encode()

    @property
    def offset(self) -> int:
        return self.base + self.position

    def refill(self, data: bytes) -> None:
        """Let go of what is decided, and add more."""
        dropped = max(self.position - CONTEXT, 0)
        self.data = self.data[dropped:] + data
        self.base += dropped
        self.position -= dropped
        self.floor = max(self.floor - dropped, 0)

    @cython.ccall
    def next_line(self, start: Index, stop: Index) -> int:
        """The index just past the first line end in the range, or 0."""
        data, end = self.data, 0
        for byte in self.line_ends:
            if (index := data.find(byte, start, end or stop)) >= 0:
                end = index + 1
        return end

    def end_of_line(self, start: Index, window: Index) -> int:
        """Where the bytes to be judged together end, or 0 if they have not all come."""
        data, stop = self.data, start + window
        end = self.next_line(start, stop)
        if end or stop > len(data):
            return end or (len(data) if self.is_forced else 0)
        boundary = compiled(_LAST_BOUNDARY).match(data, start, stop)
        return boundary.end() if boundary else stop

    @cython.ccall
    def last_line(self, start: Index, stop: Index) -> int:
        """The index just past the last line end in the range, or 0."""
        data, end = self.data, 0
        for byte in self.line_ends:
            if (index := data.rfind(byte, start, stop)) >= 0:
                end = start = index + 1
        return end

    def line_start(self, index: Index) -> int:
        """Where the line of `index` starts, or else where its context does."""
        start = max(index - CONTEXT, self.floor)
        return self.last_line(start, index) or start

    def is_open(self, end: Index) -> bool:
        """Whether the line goes on after `end`."""
        is_last = self.is_final and end == len(self.data)
        return not is_last and self.data[end - 1] not in self.line_ends
