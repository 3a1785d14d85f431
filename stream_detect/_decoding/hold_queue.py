"""Text on its way out, in stream order. What is decided waits behind what is not."""

from __future__ import annotations

from collections import deque
from typing import TypeAlias

from stream_detect._decoding.error_handling import spans_with_faults
from stream_detect._decoding.spans import Span
from stream_detect._encodings.reading import Fault, Reader
from stream_detect._errors import DecodeError
from stream_detect._layout.scanning import end_of_high, first_high, piece
from stream_detect._result import Detection

#: Held lines are joined up to this many bytes, which bounds the work of decoding one item.
_LONGEST_HELD = 1 << 16
#: A codec reads fewer bytes of ASCII than this in the time that it takes to call it again.
_WORTH_SKIPPING = 192


class RawLine:
    """A line of 8-bit text, or a window of a long one. `data[start:]` is still to be decided."""

    def __init__(self, data: bytes, start: int, base: int, is_open: bool) -> None:
        self.data, self.start = data, start
        #: The stream offsets of `data[0]` and of `data[start]`.
        self.base = base
        self.offset = self.base + self.start
        #: Whether the line goes on, so that its last character may be unfinished.
        self.is_open = is_open

    def part(self, start: int, end: int) -> RawLine:
        if start == self.start and end == len(self.data):
            return self
        return RawLine(self.data[:end], start, self.base, self.is_open and end == len(self.data))


class Held:
    """Legacy bytes whose encoding is not known until they are given a `reading`."""

    def __init__(self, offset: int, data: bytes) -> None:
        self.offset, self.data = offset, bytearray(data)
        self.reading: tuple[Reader, Detection] | None = None

    def has_room(self) -> bool:
        return not self.reading and (len(self.data) < _LONGEST_HELD or self.may_be_cut())

    def may_be_cut(self) -> bool:
        """Whether some encoding would take its last bytes for the start of a character."""
        return self.data[-1] >= 0x30 and not self.data[-2:].isascii()


#: A `RawLine` here is valid UTF-8, which later lines may yet show to be legacy text.
Queued: TypeAlias = Span | DecodeError | Held | RawLine


class HoldQueue:
    def __init__(self, errors: str) -> None:
        self.errors = errors
        self.items: deque[Queued] = deque()

    def add_text(self, offset: int, data: bytes, text: str, detection: Detection) -> None:
        self.items.append(Span(offset, data, text, detection))

    def add_ascii(self, offset: int, data: bytes, detection: Detection) -> None:
        last = self.items[-1] if self.items else None
        if type(last) is Held and last.has_room():
            last.data += data
        else:
            self.add_text(offset, data, data.decode(), detection)

    def add_damaged(self, span: Span, faults: list[Fault]) -> None:
        """The span's text has a U+FFFD for each fault."""
        self.items += spans_with_faults(span, faults, self.errors)

    def add_bytes(self, offset: int, data: bytes, reader: Reader, detection: Detection) -> None:
        """Whole characters, unless they are damaged."""
        text = _sound_text(data, reader)
        if text is None:
            text, _, faults = reader.decode(data, True)
            self.add_damaged(Span(offset, data, text, detection), faults)
        else:
            self.add_text(offset, data, text, detection)

    def hold(self, offset: int, data: bytes, earlier: list[Held]) -> None:
        """`earlier` has what is held for the same encoding, and gets these bytes too."""
        if earlier and self.items[-1] is earlier[-1] and earlier[-1].has_room():
            earlier[-1].data += data
        else:
            earlier.append(Held(offset, data))
            self.items.append(earlier[-1])

    def decode_first(self, held: Held) -> None:
        """Put text in place of the held bytes at the front, which have a reading by now."""
        assert held.reading
        self.items.popleft()
        before = len(self.items)
        self.add_bytes(held.offset, bytes(held.data), *held.reading)
        self.items.rotate(len(self.items) - before)


def _sound_text(data: bytes, reader: Reader) -> str | None:
    """None if any of it is malformed. Source code and logs are mostly ASCII, whatever else."""
    if len(data) < 2 * _WORTH_SKIPPING or not reader.should_skip_ascii:
        text, _, is_malformed = reader.read(data, True)
        return None if is_malformed else text
    texts, end = [], 0
    while end < len(data):
        start = first_high(data, end, len(data))
        texts.append(piece(data, end, start).decode())
        end = end_of_high(data, start, len(data), _WORTH_SKIPPING)
        text, _, is_malformed = reader.read(piece(data, start, end), True)
        if is_malformed:
            return None
        texts.append(text)
    return "".join(texts)
