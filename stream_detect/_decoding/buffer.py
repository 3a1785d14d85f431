"""The bytes that have arrived and are not yet decided, with a little of their line before them."""

from stream_detect._layout.scanning import last_line, next_line, piece

#: Bytes before the position that are kept.
CONTEXT = 32
#: The most new bytes that one step sees, so that every step is short.
_SLICE = 1 << 16


class Buffer:
    def __init__(self, delimiter: str | None) -> None:
        #: The bytes, and the stream offset of the first.
        self.data, self.base = b"", 0
        #: The index of the first undecided byte.
        self.position = 0
        #: An index that is known to start a line. Nothing before it is context.
        self.floor = 0
        #: Forced: decide on what is here. Final: and no more bytes will finish it.
        self.is_forced = self.is_final = False
        self.line_ends = b"\n\r"
        # A printable byte may be part of a character, so only a control can end a line here.
        if delimiter and (last := delimiter[-1]) < " " and last not in "\n\r":
            self.line_ends += last.encode()

    def offset(self) -> int:
        return self.base + self.position

    def refill(self, chunk: bytes, start: int) -> int:
        """Let go of what is decided, and add a slice of the chunk. Return where that ends."""
        dropped, end = max(self.position - CONTEXT, 0), min(start + _SLICE, len(chunk))
        self.data = piece(self.data, dropped, len(self.data)) + piece(chunk, start, end)
        self.base += dropped
        self.position -= dropped
        self.floor = max(self.floor - dropped, 0)
        return end

    def end_of_line(self, start: int, window: int) -> int:
        """Where the bytes to be judged together end, or 0 if they have not all come."""
        data, stop = self.data, start + window
        end = next_line(data, start, stop, self.line_ends)
        if end or stop > len(data):
            return end or (len(data) if self.is_forced else 0)
        # After ASCII other than a digit, every 8-bit encoding is between two characters.
        end = stop
        while end > start and (data[end - 1] >= 128 or 48 <= data[end - 1] <= 57):
            end -= 1
        return end if end > start else stop

    def last_line(self, start: int, stop: int) -> int:
        """The index just past the last line end in the range, or 0."""
        return last_line(self.data, start, stop, self.line_ends)

    def line_start(self, index: int) -> int:
        """Where the line of `index` starts, or else where its context does."""
        start = max(index - CONTEXT, self.floor)
        return self.last_line(start, index) or start

    def start_after_lf(self, index: int) -> int | None:
        """Where the line starts, if that is near. A CR does not end it: UTF-16 has a NUL next."""
        earliest = max(index - CONTEXT, self.floor)
        if start := last_line(self.data, earliest, index, b"\n"):
            return start
        return earliest if index - earliest < CONTEXT else None

    def is_open(self, end: int) -> bool:
        """Whether the line goes on after `end`."""
        is_last = self.is_final and end == len(self.data)
        return not is_last and self.data[end - 1] not in self.line_ends
