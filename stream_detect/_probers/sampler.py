"""Picks the evidence out of a stream: high bytes, with a little ASCII on either side.

Evidence comes in blocks, whose ends depend on the bytes alone and never on the chunks.
"""

from stream_detect._probers.utf8 import high_bytes
from stream_detect._tuning import BLOCK_BYTES, BLOCK_HIGH_BYTES, CONTEXT_BYTES, LONGEST_WORD

CONTEXT = CONTEXT_BYTES

#: Unscored bytes are counted by looking at one in so many: a prime, so as not to fall in step
#: with records of a fixed width.
_STRIDE = 13

IS_HIGH = bytes(128) + b"\1" * 128
#: These end a word, and are no part of any multi-byte character.
TO_SPACE = bytes(32 if byte in b'\0\t\n\r,"/' else byte for byte in range(256))
_GAP = bytes(2 * CONTEXT + 2)


class Sampler:
    __slots__ = ("pending", "started")

    def __init__(self, pending: bytes = b"", started: bool = False) -> None:
        self.pending = pending
        #: Whether there has been a high byte.
        self.started = started

    def add(self, data: bytes) -> None:
        if data.isascii():
            if not self.started:
                self.pending = (self.pending + data[-CONTEXT:])[-CONTEXT:]
                return
            if len(data) > len(_GAP):
                data = data[:CONTEXT] + b"  " + data[-CONTEXT:]
        data = self.pending + data
        high = data.translate(IS_HIGH)
        start = 0 if self.started else max(high.find(1) - CONTEXT, 0)
        pieces = []
        while (gap := high.find(_GAP, start)) >= 0:
            pieces.append(data[start : gap + CONTEXT])
            start = (high.find(1, gap) % (len(data) + 1)) - CONTEXT
        pieces.append(data[start:])
        self.pending = b" ".join(pieces)
        self.started = True

    def next_block(self) -> bytes:
        """Remove and return a complete block, if there is one."""
        pending = self.pending
        if len(pending) <= BLOCK_HIGH_BYTES:
            return b""
        high = pending[: BLOCK_BYTES + len(_GAP)].translate(IS_HIGH)
        end = BLOCK_BYTES
        if high.count(1, 0, end) >= BLOCK_HIGH_BYTES:
            # Mark as many high bytes as make a block, and end after the last mark.
            end = high.replace(b"\1", b"\2", BLOCK_HIGH_BYTES).rfind(2) + 1
        # Until another high byte follows, the ASCII up to the end may yet turn out to be a gap.
        if high.find(1, end) < 0:
            return b""
        spare = LONGEST_WORD + 4
        if (space := pending[end - spare : end].translate(TO_SPACE).rfind(32)) >= 0:
            end += space + 1 - spare
        else:
            # Keep a UTF-8 character whole, so that its check needs no state.
            end = next((at for at in range(end, end - 4, -1) if pending[at] >> 6 != 2), end)
        self.pending = pending[end:]
        return pending[:end]

    def rest(self) -> bytes:
        """The evidence that makes no complete block yet."""
        if not self.started:
            return b""
        return self.pending[: self.pending.translate(IS_HIGH).rfind(1) + 1 + CONTEXT]


class Unscored:
    """The high bytes that have passed under a settled answer: about how many, and which."""

    __slots__ = ("_known", "_offset", "count")

    def __init__(self) -> None:
        self.count = self._offset = 0
        self._known = bytes(range(128))

    @property
    def values(self) -> bytes:
        return self._known[128:]

    def add(self, data: bytes) -> None:
        self.count += _STRIDE * len(high_bytes(data[-self._offset % _STRIDE :: _STRIDE]))
        self._offset += len(data)
        # A few bytes show most values, and deleting those is far quicker than a set of them all.
        while data := data.translate(None, self._known):
            self._known += bytes(set(data[:64]))
