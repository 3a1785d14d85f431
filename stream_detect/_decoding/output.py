"""Text on its way out, in stream order, with the faults in it and the gaps still to be filled."""

from collections import deque

from stream_detect._encodings.readers import Reader
from stream_detect._errors import DecodeError
from stream_detect._result import Replacement, Replacements


class Piece:
    """A stretch of the stream. Its text is None while its encoding is undecided."""

    __slots__ = ("data", "delivered", "encoding", "faults", "offset", "text")

    def __init__(self, data: bytes | bytearray, offset: int, text: str | None = None) -> None:
        self.data, self.offset, self.text = data, offset, text
        self.encoding = ""
        #: Last first: (index in the text, index in the data, length).
        self.faults: list[tuple[int, int, int]] = []
        self.delivered = 0

    def decode(self, reader: Reader, encoding: str, final: bool) -> int:
        """Fill in the text; return the number of bytes that it took."""
        self.text, consumed, faults = reader.decode(bytes(self.data), final)
        self.encoding, self.faults = encoding, faults[::-1]
        return consumed


class Output:
    def __init__(self, strict: bool) -> None:
        self.replacements = Replacements()
        self.queue: deque[Piece] = deque()
        self._ready: list[str] = []
        self._strict = strict

    def add_text(self, text: str) -> None:
        if self.queue:
            self.queue.append(Piece(b"", 0, text))
        else:
            self._ready.append(text)

    def add_bytes(self, data: bytes, offset: int, reader: Reader, name: str, final: bool) -> int:
        piece = Piece(data, offset)
        consumed = piece.decode(reader, name, final)
        self.queue.append(piece)
        return consumed

    @property
    def has_backlog(self) -> bool:
        return bool(self._ready) or bool(self.queue and self.queue[0].text is not None)

    def drain(self, last_chance: bool = False) -> str:
        """All the text up to the first gap. A strict error waits for the call after its text."""
        queue, ready = self.queue, self._ready
        while queue and (text := queue[0].text) is not None:
            piece = queue[0]
            while piece.faults:
                index, start, length = piece.faults[-1]
                fault = Replacement(piece.offset + start, bytes(piece.data[start : start + length]))
                if self._strict:
                    before = "".join(ready) + text[piece.delivered : index]
                    ready.clear()
                    piece.delivered = index
                    if before and not last_chance:
                        return before
                    piece.faults.pop()
                    piece.delivered += 1
                    raise _error(fault, piece.encoding, before)
                self.replacements.record(fault)
                piece.faults.pop()
            ready.append(text[piece.delivered :])
            queue.popleft()
        text = "".join(ready)
        ready.clear()
        return text


def _error(fault: Replacement, encoding: str, text: str) -> DecodeError:
    error = DecodeError(encoding, fault.value, 0, len(fault.value), "no encoding explains it")
    error.offset, error.text = fault.offset, text
    return error
