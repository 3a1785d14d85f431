"""Bytes cut into slices that each take a Decoder only a moment.

The cost of a byte varies a thousandfold, so a slice is sized by how long the last one took. That
comes too late where plain UTF-8 gives way to something costly, so such a change is looked for.
"""

from time import perf_counter

from stream_detect._decoder import Decoder

_SMALLEST = 1024
_LARGEST = 64 * 1024
_SECONDS = 0.002
#: After so many slices that end in UTF-8, the next is expected to.
_PLAIN_RUN = 4
_SAMPLE = 512


class Slices:
    def __init__(self) -> None:
        #: Empty once all of it has been fed.
        self.data = b""
        self._start = self._plain_run = 0
        self._size = 2 * _SMALLEST

    def feed_next(self, decoder: Decoder) -> str:
        piece = self._cut()
        self._start += len(piece)
        if self._start == len(self.data):
            self.data, self._start = b"", 0
        began = perf_counter()
        text = decoder.feed(piece)
        seconds = perf_counter() - began
        if seconds > _SECONDS:
            self._size = max(int(len(piece) * _SECONDS / seconds), _SMALLEST)
        elif len(piece) == self._size < _LARGEST and 2 * seconds < _SECONDS:
            self._size = min(2 * self._size, _LARGEST)
        return text

    def _cut(self) -> bytes:
        piece = self.data[self._start : self._start + self._size]
        if len(piece) < _SMALLEST:
            return piece
        # The sample may start and end inside a character.
        if "\ufffd" not in piece[-_SAMPLE:].decode(errors="replace")[3:-1]:
            self._plain_run += 1
        elif self._plain_run >= _PLAIN_RUN and self._size > _SMALLEST:
            self._size = _SMALLEST
            return self._cut()
        else:
            self._plain_run = 0
        return piece
