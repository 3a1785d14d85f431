"""`Engine`: takes bytes and hands out events. `detect`, `Prober` and `Decoder` are views of it."""

from collections.abc import Callable, Iterable
from enum import Enum
from typing import Unpack

from stream_detect._decoding import ebcdic
from stream_detect._decoding.ebcdic import EbcdicMode
from stream_detect._decoding.eight_bit import EightBitMode
from stream_detect._decoding.error_handling import check_errors
from stream_detect._decoding.escaped import EscapedMode
from stream_detect._decoding.fixed import FixedMode
from stream_detect._decoding.hold_queue import Held, Queued, RawLine
from stream_detect._decoding.legacy import LegacyLines
from stream_detect._decoding.modes import Mode, ModeName, Stream, Switch
from stream_detect._decoding.opening import BinaryMode, OpeningMode
from stream_detect._decoding.spans import Span, joined
from stream_detect._decoding.utf16 import Utf16Mode
from stream_detect._encodings.records import keeps_ascii
from stream_detect._errors import DecodeError
from stream_detect._hints import Hints, check_hints
from stream_detect._result import BINARY, Detection, Replacements, as_partial
from stream_detect._settings import NO_HINTS, Settings

DEFAULT_MAX_HOLD = 1 << 16
#: For an engine that wants no text, and so keeps none.
UNLIMITED = 1 << 60
#: The most steps that are taken to make a span longer, so that a call stays short.
_JOINING_STEPS = 64
#: High bytes that must have gone out in one encoding before the stream counts as settled on it.
_SETTLING_BYTES = 64
#: After so many, a letter that rivals would read otherwise is not worth waiting for.
_PLENTY_OF_BYTES = 1024
#: A peer that stops after less than a packet, at one of these, has most likely written a prompt.
#: The last four are the full-width colon of GBK, Shift_JIS, EUC-JP and Big5.
_PACKET = 512
_PROMPT_ENDS = b" ", b":", b">", b"?", b"\xa3\xba", b"\x81\x46", b"\xa1\xa7", b"\xa1\x47"

_MODES: dict[ModeName, Callable[[Stream], Mode]] = {
    ModeName.OPENING: OpeningMode,
    ModeName.EIGHT_BIT: EightBitMode,
    ModeName.UTF16: Utf16Mode,
    ModeName.ESCAPED: EscapedMode,
    ModeName.EBCDIC: EbcdicMode,
    ModeName.FIXED: FixedMode,
    ModeName.BINARY: BinaryMode,
}
_OPENING = Switch(ModeName.OPENING)


class Event(Enum):
    NEED_DATA = "call `receive`, `flush`, `boundary` or `end`"
    BUSY = "a step is done and more are to come"
    END = "the stream has ended and all of it has come out"


class _Request(Enum):
    FLUSH = "decide on the bytes so far"
    BOUNDARY = "and no later byte can finish them"


# Looking up a member of an Enum is slow.
NEED_DATA, BUSY, END = Event.NEED_DATA, Event.BUSY, Event.END
_FLUSH, _BOUNDARY = _Request.FLUSH, _Request.BOUNDARY


class Engine:
    def __init__(
        self,
        settings: Settings = NO_HINTS,
        wants_text: bool = True,
        /,
        *,
        errors: str = "replace",
        max_hold: int = DEFAULT_MAX_HOLD,
        mixed: bool = False,
        delimiter: str | None = None,
        refuse_binary: bool = True,
        **hints: Unpack[Hints],
    ) -> None:
        """Give either `hints`, or the `settings` that they make."""
        if errors != "replace":
            check_errors(errors)
        if not isinstance(max_hold, int) or max_hold < 0:
            raise ValueError(f"max_hold must be a number of bytes, not {max_hold!r}")
        if hints:
            settings = check_hints(**hints)
        max_hold = min(max_hold, UNLIMITED) if wants_text else UNLIMITED
        self._stream = Stream(
            settings, errors, max_hold, mixed, delimiter, refuse_binary, wants_text
        )
        self._buffer, self._items = self._stream.buffer, self._stream.queue.items
        self._replacements: Replacements | None = None
        #: Of the latest span that was handed out, and of the latest with more than ASCII.
        self.delivered: Detection | None = None
        self.delivered_beyond_ascii: Detection | None = None
        #: Each mode keeps what it has learnt, in case the stream comes back to it.
        self._modes: dict[ModeName, Mode] = {}
        self._mode: Mode
        #: What has been received and asked for, in order, and how much of the first has been read.
        self._input: list[bytes | _Request] = []
        self._read = 0
        self._has_ended = self._was_interrupted = False
        #: Whether it is known that the buffer cannot be decided without more bytes.
        self._is_stalled = False
        #: Offsets inside the engine count the bytes received. Outside, they are `_skipped` greater.
        self._received = self._flushed_at = self._held_line_end = self._skipped = 0
        #: Of the latest chunk.
        self._last_size = 0
        order = settings.ordered
        self._switch(Switch(ModeName.FIXED, order, order.encoding) if order else _OPENING)

    def receive(self, data: bytes) -> None:
        self._last_size = len(data)
        self._received += len(data)
        self._input.append(data)

    def flush(self) -> None:
        """Stop waiting for evidence: all complete characters so far are to come out."""
        self._flushed_at = self._received
        self._input.append(_FLUSH)

    def boundary(self) -> None:
        """A message ends here. All of it comes out, and what was learnt is kept."""
        self._stream.has_messages |= not self._has_ended
        self._flushed_at = self._received
        self._input.append(_BOUNDARY)

    def end(self) -> None:
        if not self._has_ended:
            self._has_ended = True
            self.boundary()

    def skip_to(self, offset: int) -> None:
        """Drop what is undelivered and keep what was learnt. The next byte starts a line."""
        buffer = self._buffer
        buffer.data, buffer.base, buffer.position, buffer.floor = b"", self._received, 0, 0
        buffer.is_forced = buffer.is_final = True
        self._finish_request()
        self._input.clear()
        self._items.clear()
        self._read, self._has_ended, self._is_stalled = 0, False, False
        self._flushed_at, self._skipped = self._received, offset - self._received

    def keep_verdicts(self) -> dict[int, Detection]:
        """It will be filled with what each long doubt comes to."""
        self._stream.verdicts = {}
        return self._stream.verdicts

    def foretell(self, verdicts: dict[int, Detection]) -> None:
        """Let held bytes go by the verdicts of an engine that has read further in the same stream.

        This one stays in doubt for as long as that did, and so decides all else as that did.
        """
        stream, legacy, mode = self._stream, self.legacy, self._mode
        if legacy is None or stream.held_from is None:
            return
        for writer in legacy.writers:
            writer.foretell(verdicts, legacy.priors)
        if isinstance(mode, EightBitMode):
            mode.foretell(verdicts)
        waiting = [item.offset for item in self._items if _is_waiting(item)]
        stream.held_from = waiting[0] if waiting else self._buffer.offset()

    def shed(self) -> None:
        """After END, let go of all but the results, for a stream that is kept for those."""
        buffer = self._buffer
        buffer.data, buffer.base, buffer.position, buffer.floor = b"", buffer.offset(), 0, 0
        if type(self._mode) is EightBitMode:
            self._modes, self._mode = {}, Mode()

    def next_event(self) -> Span | Event:
        """Take one short step. After a DecodeError, call again to go on."""
        items, buffer = self._items, self._buffer
        has_stepped = False
        while True:
            if items:
                item = items[0]
                if type(item) is Span:
                    items.popleft()
                    return self._deliver(item)
                if isinstance(item, DecodeError):
                    items.popleft()
                    raise self._interrupt(item)
                if type(item) is Held and item.reading:
                    self._stream.queue.decode_first(item)
                    continue
            if has_stepped:
                return BUSY
            if buffer.position < len(buffer.data) and not self._is_stalled:
                has_stepped = self._step()
            elif buffer.is_forced:
                self._finish_request()
            elif not self._take_input():
                return END if self._has_ended else NEED_DATA

    def next_joined(self) -> Span | Event:
        """`next_event`, for a driver that pays for each span: those that are alike are joined."""
        first = self.next_event()
        if not isinstance(first, Span):
            return first
        items, buffer, spans, detection = self._items, self._buffer, [first], first.detection
        for _ in range(_JOINING_STEPS if first.is_sound() else 0):
            item = items[0] if items else None
            if type(self._mode) is not EightBitMode:
                break
            if isinstance(item, Span):
                if not (item.is_sound() and (shared := self._shared(detection, item.detection))):
                    break
                items.popleft()
                spans.append(self._deliver(item))
                detection = shared
            elif type(item) is Held and item.reading:
                self._stream.queue.decode_first(item)
            elif item is not None or buffer.position == len(buffer.data) or not self._step():
                break
        return first if len(spans) == 1 else joined(spans, detection)

    def _shared(self, one: Detection, other: Detection) -> Detection | None:
        """The answer that stands for two spans, if there is one. ASCII goes with any other text."""
        plain = self._stream.settings.plain_answer
        if one is plain or other is plain:
            rest = other if one is plain else one
            return rest if keeps_ascii(rest.encoding or "") else None
        return one if one == other else None

    def next_span(self) -> Span | None:
        """However many steps that takes. None once the bytes so far have no more to give."""
        event = self.next_event()
        while event is BUSY:
            event = self.next_event()
        return event if isinstance(event, Span) else None

    def read_into(self, texts: list[str]) -> None:
        """Append all the text that is ready. What came before a DecodeError is then not lost."""
        while (span := self.next_span()) is not None:
            texts.append(span.text)

    def run(self) -> None:
        """Take all the steps that there are, in an engine that wants no text."""
        buffer = self._buffer
        while True:
            if buffer.position < len(buffer.data) and not self._is_stalled:
                if type(self._mode) is BinaryMode:
                    return
                self._step()
            elif buffer.is_forced:
                self._finish_request()
            elif not self._input or self.is_binary():
                return
            else:
                self._take_input()

    def run_over(self, chunks: Iterable[bytes]) -> None:
        """`run` on each. It stops reading once the stream has shown that it is not text."""
        for chunk in chunks:
            self.receive(chunk)
            self.run()
            if self.is_binary():
                break

    def finish(self) -> None:
        self.end()
        self.run()

    @property
    def result(self) -> Detection:
        """Of the latest text, or a guess for what is held. At the end, of all the stream."""
        return self._result()

    def _result(self) -> Detection:
        stream, buffer, mode = self._stream, self._buffer, self._mode
        tally = stream.tally
        if stream.settings.ordered:
            return stream.settings.ordered
        if type(mode) is BinaryMode or (not stream.wants_text and self.is_binary()):
            return BINARY
        if self._has_ended and not (self._input or buffer.is_forced):
            return self.answer()
        legacy = self.legacy
        latest = (legacy.guess() if legacy else None) or tally.latest or self._guess()
        if tally.bom and latest.encoding == tally.bom[0]:
            return tally.bom[1]
        return as_partial(latest) if self._replacements else latest

    def answer(self) -> Detection:
        """For all that has been decided."""
        return self._stream.tally.answer(self._buffer.offset(), self._stream.settings)

    @property
    def encodings(self) -> dict[str, int]:
        """How many bytes were read in each encoding, most first."""
        stream = self._stream
        decided = self._buffer.offset() if stream.held_from is None else stream.held_from
        return stream.tally.encodings(decided, stream.settings)

    @property
    def replacements(self) -> Replacements:
        if self._replacements is None:
            self._replacements = Replacements()
        return self._replacements

    @property
    def legacy(self) -> LegacyLines | None:
        """What has been learnt of legacy text, which may have come before UTF-16."""
        mode = self._mode
        if not isinstance(mode, (EightBitMode, EbcdicMode)):
            mode = self._modes.get(ModeName.EIGHT_BIT, mode)
        return mode.legacy if isinstance(mode, (EightBitMode, EbcdicMode)) else None

    def is_binary(self) -> bool:
        """Whether the stream opened with binary data, or has had so much that it is no text."""
        return self._stream.tally.is_swamped or type(self._mode) is BinaryMode

    def is_settled(self) -> bool:
        """Whether the latest encoding is sure, and is likely to hold for the text to come."""
        stream, mode = self._stream, self._mode
        if not isinstance(mode, (EightBitMode, EbcdicMode)):
            return not isinstance(mode, (OpeningMode, BinaryMode))
        latest = stream.tally.latest
        if not latest or stream.held_from is not None:
            return False
        if latest.encoding == "utf-8":
            return bool(stream.tally.bom) or stream.tally.size_of("utf-8") >= _SETTLING_BYTES
        size = stream.tally.size_of(latest.encoding)
        legacy = mode.legacy
        if size < _SETTLING_BYTES or not legacy:
            return False
        return size >= _PLENTY_OF_BYTES or bool(legacy.latest and legacy.latest.is_settled())

    @property
    def has_backlog(self) -> bool:
        """Whether `next_event` may have more to give without new bytes."""
        return self._was_interrupted or bool(self._items and not _is_waiting(self._items[0]))

    @property
    def held(self) -> int:
        """How many bytes wait for a decision that `flush` would force."""
        if self._flushed_at == self._received or type(self._mode) is FixedMode:
            return 0
        held_from = self._items[0].offset if self._items else self._stream.held_from
        return self._received - (self._buffer.offset() if held_from is None else held_from)

    @property
    def holds_line(self) -> bool:
        """Whether a line end is among the bytes held."""
        if not self.held:
            return False
        buffer, items = self._buffer, self._items
        start = items[0].offset - buffer.base if items else buffer.position
        return self._held_line_end > buffer.base + start or self._last_line_end(max(start, 0)) > 0

    @property
    def holds_prompt(self) -> bool:
        """Whether what is held ends in an unfinished line that is not worth waiting long for."""
        buffer = self._buffer
        if not self.held:
            return False
        if self._last_size < _PACKET and buffer.data.endswith(_PROMPT_ENDS):
            return True
        # More bytes would not read it any better.
        rest = buffer.data[buffer.position :]
        is_known = self._stream.tally.latest is not None or (rest.isascii() and 0 not in rest)
        return is_known and not self._items

    def _step(self) -> bool:
        outcome = self._mode.step()
        if outcome is False:
            self._is_stalled = True
            return False
        if outcome is not True:
            self._switch(outcome)
        return True

    def _switch(self, switch: Switch) -> None:
        name = switch.mode
        if name not in self._modes:
            self._modes[name] = _MODES[name](self._stream)
        self._mode = self._modes[name]
        self._mode.enter(switch)

    def _take_input(self) -> bool:
        """Give the buffer its next slice or request, if there is one."""
        if not self._input:
            self._was_interrupted = False
            return False
        buffer, item, self._is_stalled = self._buffer, self._input[0], False
        if not isinstance(item, bytes):
            buffer.is_forced, buffer.is_final = True, item is _BOUNDARY
            self._input.pop(0)
            return True
        if self._items and (end := self._last_line_end(0)):
            self._held_line_end = buffer.base + end
        self._read = buffer.refill(item, self._read)
        if self._read == len(item):
            self._read = 0
            self._input.pop(0)
            if self._input and self._input[0] is _BOUNDARY:
                # The steps need not first find that they have to wait.
                return self._take_input()
        return True

    def _finish_request(self) -> None:
        buffer = self._buffer
        # No sooner, since the steps before may or may not know of the end.
        self._stream.has_ended = self._has_ended and not self._input
        self._mode.flush()
        if buffer.is_final:
            buffer.floor = buffer.position
        buffer.is_forced = buffer.is_final = self._stream.has_ended = False

    def _deliver(self, span: Span) -> Span:
        self.delivered = span.detection
        if not span.text.isascii():
            self.delivered_beyond_ascii = span.detection
        if self._skipped:
            span = span.moved(self._skipped)
        if span.faults:
            self.replacements.record(span.faults)
        return span

    def _interrupt(self, error: DecodeError) -> DecodeError:
        error.offset += self._skipped
        self._was_interrupted = bool(self._input) or self._buffer.position < len(self._buffer.data)
        return error

    def _guess(self) -> Detection:
        """Nothing beyond ASCII has gone out: what the bytes that wait would be, on their own."""
        buffer = self._buffer
        lines = [item.data[item.start :] for item in self._items if type(item) is RawLine]
        rest = b"".join(lines) + buffer.data[buffer.position :]
        if not rest:
            return self._stream.settings.plain_answer
        return answer_for(rest, self._stream.settings)

    def _last_line_end(self, start: int) -> int:
        """Past the last byte from `start` on that could end a line, or 0."""
        ends = b"\n\r" + (self._stream.delimiter or "").encode(errors="replace")[-1:]
        if isinstance(self._mode, (OpeningMode, EbcdicMode)):
            ends += ebcdic.LINE_ENDS
        return max([self._buffer.data.rfind(byte, start) for byte in ends]) + 1


def _is_waiting(item: Queued) -> bool:
    return type(item) is RawLine or (type(item) is Held and not item.reading)


def answer_for(data: bytes, settings: Settings) -> Detection:
    """The answer for a whole stream."""
    return finished_engine(data, settings)._result()


def finished_engine(data: bytes, settings: Settings) -> Engine:
    """An engine that wants no text, and has read a whole stream."""
    engine = Engine(settings, False)
    engine.receive(data)
    engine.finish()
    return engine
