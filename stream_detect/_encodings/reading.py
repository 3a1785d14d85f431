"""What every reader does.

Python's incremental decoders keep pending bytes, lose them after an error, and judge damage
differently depending on where a chunk ends. A reader keeps only shift state: the caller holds on
to `data[consumed:]` and passes it again with more, and steps over a fault itself.
"""

from abc import ABC, abstractmethod

#: (text, index just past its bytes, length of the undecodable sequence there or 0)
Stretch = tuple[str, int, int]
#: (index in the text, index in the data, length in bytes)
Fault = tuple[int, int, int]

REPLACEMENT = "\ufffd"
_FIRST_WINDOW = 64


class Reader(ABC):
    __slots__ = ()

    @property
    def should_skip_ascii(self) -> bool:
        """Whether it is slow over ASCII, although that reads as itself between characters."""
        return False

    @abstractmethod
    def read(self, data: bytes, final: bool) -> Stretch:
        """Read the longest valid prefix. An unfinished character is a fault only if `final`."""

    def read_from(self, data: bytes, start: int, final: bool) -> Stretch:
        """`read` from `start` on, at a cost in proportion to the bytes consumed."""
        if not start:
            return self.read(data, final)
        # A failing codec copies all of its input, so after a fault it gets little at a time.
        pieces = []
        window = _FIRST_WINDOW
        while True:
            last = start + window >= len(data)
            text, consumed, fault = self.read(data[start : start + window], final and last)
            pieces.append(text)
            start += consumed
            if fault or last:
                return "".join(pieces), start, fault
            window *= 4

    def decode(self, data: bytes, final: bool) -> tuple[str, int, list[Fault]]:
        """Return the text with one U+FFFD for each fault, the bytes consumed, and the faults."""
        text, position, fault = self.read(data, final)
        if not fault:
            return text, position, []
        pieces = [text]
        faults = []
        length = -1
        while fault:
            length += len(text) + 1
            faults.append((length, position, fault))
            text, position, fault = self.read_from(data, position + fault, final)
            pieces.append(text)
        return REPLACEMENT.join(pieces), position, faults


class RunReader(Reader):
    """Reads a run of one character set, or one shift between sets, at a time."""

    __slots__ = ()

    @abstractmethod
    def _step(self, data: bytes, start: int, final: bool) -> Stretch:
        """Read what stands at `start`; stay there to ask for more bytes."""

    def read(self, data: bytes, final: bool) -> Stretch:
        pieces = []
        position = fault = 0
        while position < len(data) and not fault:
            text, end, fault = self._step(data, position, final)
            if end == position:
                break
            pieces.append(text)
            position = end
        return "".join(pieces), position, fault


def unfinished(data: bytes, start: int, final: bool) -> Stretch:
    """The reading of a sequence that begins at `start` and is cut off by the end of the data."""
    return "", start, len(data) - start if final else 0
