"""Text on its way out, in stream order. What is decided waits behind what is not."""

from collections import deque
from typing import TypeAlias

from stream_detect._decoding.error_handling import spans_with_faults
from stream_detect._decoding.spans import Span, new_span
from stream_detect._encodings.reading import Reader
from stream_detect._errors import DecodeError
from stream_detect._result import Detection


class Held:
    """Bytes whose encoding is not known until they are given a `reading`."""

    __slots__ = ("data", "is_open", "offset", "reading")

    def __init__(self, offset: int, data: bytes) -> None:
        self.offset, self.data = offset, data
        #: Whether they may end inside a character.
        self.is_open = False
        self.reading: tuple[Reader, Detection] | None = None

    @property
    def end(self) -> int:
        return self.offset + len(self.data)


Item: TypeAlias = Span | DecodeError | Held


class HoldQueue:
    __slots__ = ("errors", "items")

    def __init__(self, errors: str) -> None:
        self.errors = errors
        self.items: deque[Item] = deque()

    def add_text(self, offset: int, data: bytes, text: str, detection: Detection) -> None:
        self.items.append(new_span((offset, data, text, detection, ())))

    def add_bytes(
        self, offset: int, data: bytes, reader: Reader, detection: Detection, final: bool
    ) -> int:
        """Decode and add bytes that may be malformed. Return how many that took."""
        text, consumed, faults = reader.decode(data, final)
        if faults:
            span = Span(offset, data[:consumed], text, detection)
            self.items += spans_with_faults(span, faults, self.errors)
        elif consumed:
            self.add_text(offset, data[:consumed], text, detection)
        return consumed

    def add_fault(self, offset: int, data: bytes, detection: Detection) -> None:
        span = Span(offset, data, "\ufffd", detection)
        self.items += spans_with_faults(span, [(0, 0, len(data))], self.errors)

    def decode_first(self, held: Held) -> None:
        """Put text in place of the held bytes at the front, which have a reading by now."""
        assert held.reading
        self.items.popleft()
        before = len(self.items)
        self.add_bytes(held.offset, held.data, *held.reading, final=True)
        self.items.rotate(len(self.items) - before)
