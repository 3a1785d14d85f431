"""What the modes have in common. Each reads one layout of bytes, until it sees another."""

from enum import StrEnum
from typing import NamedTuple, Protocol

from stream_detect import _tuning
from stream_detect._decoding.buffer import Buffer
from stream_detect._decoding.hold_queue import HoldQueue
from stream_detect._decoding.ration import Ration
from stream_detect._encodings.readers import Reader
from stream_detect._hints import Settings
from stream_detect._result import Detection

#: A character, a BOM or a line end must fit in a window, however low `max_hold` is.
_SMALLEST_WINDOW = 8


class Mode(StrEnum):
    OPENING = "the layout is not known yet"
    EIGHT_BIT = "ASCII, UTF-8 and legacy lines"
    UTF16 = "UTF-16, in one byte order"
    ESCAPED = "ISO-2022 or HZ"
    EBCDIC = "EBCDIC"
    FIXED = "the caller's encoding, or UTF-32"
    BINARY = "not text"


class Switch(NamedTuple):
    """A mode's request to hand over."""

    mode: Mode
    #: What `result` is to say, if the switch names an encoding.
    detection: Detection | None = None
    #: That encoding, by a name that states the byte order.
    form: str | None = None


class Stream:
    """The state and the options that the modes share."""

    __slots__ = (
        "_effort",
        "buffer",
        "coarse_until",
        "delimiter",
        "hold_limit",
        "lookahead",
        "max_hold",
        "mixed",
        "queue",
        "refuses_binary",
        "settings",
        "window",
    )

    def __init__(
        self,
        settings: Settings,
        errors: str,
        max_hold: int,
        mixed: bool,
        delimiter: str | None,
        refuses_binary: bool,
    ) -> None:
        self.settings, self.mixed, self.delimiter = settings, mixed, delimiter
        self.refuses_binary = refuses_binary
        self.buffer, self.queue = Buffer(delimiter), HoldQueue(errors)
        self.max_hold = max_hold
        # The buffer and the queue share the allowance.
        half = max(max_hold // 2, _SMALLEST_WINDOW)
        #: The most bytes that may wait for a UTF-16 line end, and for any other.
        self.lookahead = min(half, _tuning.UTF16_LOOKAHEAD)
        self.window = min(half, _tuning.LINE_WINDOW)
        #: The most bytes that may wait for evidence.
        self.hold_limit = max(max_hold - self.lookahead, 0)
        self._effort = Ration(_tuning.EFFORT_BURST)
        #: Up to this offset, lines are too costly to judge one by one, and are taken by the window.
        self.coarse_until = 0

    @property
    def is_coarse(self) -> bool:
        return self.buffer.base + self.buffer.position < self.coarse_until

    def spend(self, effort: int) -> None:
        """Note work that should be rare, in bytes that it would be fair to decode meanwhile."""
        offset = self.buffer.offset
        if offset >= self.coarse_until and not self._effort.take(offset, effort):
            self.coarse_until = offset + _tuning.COARSE_BYTES

    def end_of_line(self, start: int) -> int:
        """Where the 8-bit bytes to be judged together end, or 0 if they have not all come."""
        buffer, stop = self.buffer, start + self.window
        if not self.is_coarse and (end := buffer.next_line(start, stop)):
            return end
        if stop > len(buffer.data):
            return len(buffer.data) if buffer.is_forced else 0
        return buffer.last_line(start, stop) or buffer.last_boundary(start, stop) or stop

    def emit(self, end: int, text: str, detection: Detection) -> bool:
        """The buffer's bytes up to `end` are this text."""
        buffer = self.buffer
        start, buffer.position = buffer.position, end
        self.queue.add_text(buffer.base + start, buffer.data[start:end], text, detection)
        return True

    def decode(self, end: int, reader: Reader, detection: Detection, final: bool) -> bool:
        """Take the bytes up to `end`, which may be malformed. Say whether any could be taken."""
        buffer = self.buffer
        piece = buffer.data[buffer.position : end]
        taken = self.queue.add_bytes(buffer.offset, piece, reader, detection, final)
        buffer.position += taken
        return taken > 0

    def drop_bom(self, length: int, detection: Detection) -> bool:
        self.buffer.floor = self.buffer.position + length
        return self.emit(self.buffer.floor, "", detection)


class Reading(Protocol):
    """A mode at work on one stream."""

    def enter(self, switch: Switch) -> None:
        """The stream has come to this mode."""

    def step(self) -> bool | Switch:
        """Take a little of the buffer, which has undecided bytes. False asks for more of them.

        May raise ModelNotLoaded, before it has changed anything.
        """

    def flush(self) -> None:
        """Decide on all that waits for evidence. If the buffer is final, a line starts next."""

    def result(self) -> Detection:
        """The encoding of the latest text, or the best guess for what is held."""

    def may_hold_prompt(self) -> bool:
        """Whether what waits in the buffer would be read no better for more bytes."""
