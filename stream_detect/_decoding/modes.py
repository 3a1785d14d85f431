"""What the modes have in common. Each reads one layout of bytes, until it sees another."""

from enum import Enum
from typing import NamedTuple, Protocol

from stream_detect import _tuning
from stream_detect._decoding.buffer import Buffer
from stream_detect._decoding.hold_queue import HoldQueue
from stream_detect._hints import Settings
from stream_detect._result import Detection

#: A character, a BOM or a line end must fit in a window, however low `max_hold` is.
_SMALLEST_WINDOW = 8


class Mode(Enum):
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
        "buffer",
        "delimiter",
        "hold_limit",
        "is_strict",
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
        self.is_strict, self.refuses_binary = errors == "strict", refuses_binary
        self.buffer, self.queue = Buffer(delimiter), HoldQueue(errors)
        self.max_hold = max_hold
        # The buffer and the queue share the allowance.
        half = max(max_hold // 2, _SMALLEST_WINDOW)
        #: The most bytes that may wait for a UTF-16 line end, and for any other.
        self.lookahead = min(half, _tuning.UTF16_LOOKAHEAD)
        self.window = min(half, _tuning.LINE_WINDOW)
        #: The most bytes that may wait for evidence.
        self.hold_limit = max(max_hold - self.lookahead, 0)

    def emit(self, end: int, text: str, detection: Detection) -> bool:
        """The buffer's bytes up to `end` are this text."""
        buffer = self.buffer
        start, buffer.position = buffer.position, end
        self.queue.add_text(buffer.base + start, buffer.data[start:end], text, detection)
        return True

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
