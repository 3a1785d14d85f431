"""Applies a document's declarations to a stream, each from the byte at which it ends."""

from stream_detect._decoding.modes import Stream
from stream_detect._layout.scanning import piece
from stream_detect._probers.declarations import DeclarationScanner


class Declarations:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._scanner = DeclarationScanner(stream.settings.media_type)
        self._scanned = stream.buffer.offset()
        #: Those that have been found and not reached: where each ends, and what it names.
        self._ahead: list[tuple[int, str | None]] = []

    def is_done(self) -> bool:
        return self._scanner.done and not self._ahead

    def next_end(self) -> int:
        """The index in the buffer at which the next one ends, or else the length of its data."""
        buffer, scanner = self._stream.buffer, self._scanner
        data = buffer.data
        while (
            end := scanner.feed(piece(data, self._scanned - buffer.base, len(data)))
        ) is not None:
            self._scanned += end
            self._ahead.append((self._scanned, scanner.encoding))
        self._scanned = buffer.base + len(buffer.data)
        return self._ahead[0][0] - buffer.base if self._ahead else len(buffer.data)

    def apply(self, index: int) -> bool:
        """Put the next one into the settings, if it ends by this index in the buffer."""
        stream = self._stream
        if not self._ahead or self._ahead[0][0] > stream.buffer.base + index:
            return False
        stream.settings = stream.settings.with_declaration(self._ahead.pop(0)[1])
        return True
