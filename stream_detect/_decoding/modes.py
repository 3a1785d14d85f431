"""What the modes have in common. Each reads one layout of bytes, until it sees another."""

from enum import StrEnum
from typing import NamedTuple

from stream_detect._decoding.buffer import Buffer
from stream_detect._decoding.hold_queue import HoldQueue
from stream_detect._decoding.spans import Span
from stream_detect._decoding.tally import Tally
from stream_detect._encodings.readers import Reader
from stream_detect._layout.scanning import piece
from stream_detect._result import Detection
from stream_detect._settings import Settings

#: A longer line is judged a window at a time.
_LINE_WINDOW = 1024
#: How far the end of a line in another layout is looked for.
_LOOKAHEAD = 8192
#: A character, a BOM or a line end must fit in a window, however low `max_hold` is.
_SMALLEST_WINDOW = 8
#: Malformed data is slow to decode, so a step takes no more of it than this.
MALFORMED_STEP = 1024
#: A doubt that lasts for more bytes than this has its verdict noted, if verdicts are wanted.
LONG_DOUBT = 1 << 19
_NOWHERE = range(0)


class ModeName(StrEnum):
    OPENING = "the layout is not known yet"
    EIGHT_BIT = "ASCII, UTF-8 and legacy lines"
    UTF16 = "UTF-16, in one byte order"
    ESCAPED = "ISO-2022 or HZ"
    EBCDIC = "EBCDIC"
    FIXED = "the caller's encoding, or UTF-32"
    BINARY = "not text"


class Switch(NamedTuple):
    """A mode's request to hand over."""

    mode: ModeName
    #: What `result` is to say, if the switch names an encoding.
    detection: Detection | None = None
    #: That encoding, by a name that states the byte order.
    form: str | None = None


TO_EIGHT_BIT = Switch(ModeName.EIGHT_BIT)


class Stream:
    """The state and the options that the modes share."""

    def __init__(
        self,
        settings: Settings,
        errors: str,
        max_hold: int,
        mixed: bool,
        delimiter: str | None,
        refuses_binary: bool,
        wants_text: bool,
    ) -> None:
        self.settings = settings
        self.mixed, self.delimiter, self.refuses_binary = mixed, delimiter, refuses_binary
        #: `detect` and `Prober` want no text, and so nothing is decoded or kept for them.
        self.wants_text = wants_text
        self.buffer, self.queue, self.tally = Buffer(delimiter), HoldQueue(errors), Tally()
        self.max_hold = max_hold
        # The buffer and the queue share the allowance.
        half = max(max_hold // 2, _SMALLEST_WINDOW)
        #: The most bytes that may wait for the end of a line in another layout, and of any other.
        self.lookahead, self.window = min(half, _LOOKAHEAD), min(half, _LINE_WINDOW)
        #: The most bytes that may wait for evidence, and the offset of the first that does.
        self.hold_limit = max(max_hold - self.lookahead, 0)
        self.held_from: int | None = None
        #: If they are wanted: what each long doubt came to, by the offset at which it began.
        self.verdicts: dict[int, Detection] | None = None
        #: If a flush made the opening a guess, the offsets at which it is to be judged once more.
        self.second_opening = _NOWHERE
        #: Whether the flush that is under way is the stream's last.
        self.has_ended = False
        #: Whether it comes in messages, each of which is as good as a whole line.
        self.has_messages = False
        #: Its form of UTF-16, once it has gone from that to a message of 8-bit text.
        self.alternating_form: str | None = None

    def note_held(self, offset: int) -> None:
        if self.held_from is None:
            self.held_from = offset

    def note_verdict(self, held_from: int) -> None:
        """The bytes that were held from that offset on have just been counted."""
        if self.verdicts is not None and self.buffer.offset() - held_from > LONG_DOUBT:
            assert self.tally.latest is not None
            self.verdicts[held_from] = self.tally.latest

    def end_of_hold(self) -> int:
        """The offset at which the bytes that wait for evidence may wait no longer."""
        assert self.held_from is not None
        held_from = self.held_from
        return held_from + self.hold_limit

    def has_held_too_long(self) -> bool:
        return self.buffer.offset() >= self.end_of_hold()

    def emit(self, end: int, text: str, detection: Detection) -> bool:
        """The buffer's bytes up to `end` are this text."""
        buffer = self.buffer
        start, buffer.position = buffer.position, end
        if self.wants_text:
            self.queue.add_text(
                buffer.base + start, piece(buffer.data, start, end), text, detection
            )
        self.tally.add(detection, end - start)
        return True

    def emit_ascii(self, end: int) -> bool:
        buffer = self.buffer
        start, buffer.position = buffer.position, end
        if self.wants_text:
            self.queue.add_ascii(
                buffer.base + start, piece(buffer.data, start, end), self.settings.plain_answer
            )
        return True

    def decode(self, end: int, reader: Reader, detection: Detection, final: bool) -> bool:
        """Take the bytes up to `end`, which may be malformed. Say whether any could be taken."""
        buffer = self.buffer
        data = buffer.data[buffer.position : end]
        text, size, faults = reader.decode(data, False)
        if faults:
            self.add_damaged(Span(buffer.offset(), data[:size], text, detection), faults)
            self.tally.add(detection, size)
            buffer.position += size
        elif size:
            self.emit(buffer.position + size, text, detection)
        if final and size < len(data):
            # People cut files short to sample them, so a cut at the very end is held against none.
            self.tally.is_damaged |= not (buffer.is_final and end >= len(buffer.data))
            self.add_bytes(buffer.offset(), data[size:], reader, detection)
            self.tally.add(detection, len(data) - size)
            buffer.position += len(data) - size
        return size > 0 or (final and bool(data))

    def add_bytes(self, offset: int, data: bytes, reader: Reader, detection: Detection) -> None:
        if self.wants_text:
            self.queue.add_bytes(offset, data, reader, detection)

    def add_damaged(self, span: Span, faults: list[tuple[int, int, int]]) -> None:
        self.tally.is_damaged = True
        if self.wants_text:
            self.queue.add_damaged(span, faults)

    def drop_bom(self, length: int, detection: Detection) -> bool:
        self.buffer.floor = self.buffer.position + length
        return self.emit(self.buffer.floor, "", detection)


class Mode:
    """A mode at work on one stream."""

    def enter(self, switch: Switch) -> None:
        """The stream has come to this mode."""

    def step(self) -> bool | Switch:
        """Take a little of the buffer, which has undecided bytes. False asks for more of them."""
        raise NotImplementedError

    def flush(self) -> None:
        """Decide on all that waits for evidence. If the buffer is final, a line starts next."""
