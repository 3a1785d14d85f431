"""`Engine`: takes bytes and hands out events. It does no I/O and never loads the model."""

from collections import deque
from collections.abc import Callable
from enum import Enum
from typing import Unpack

from stream_detect._decoding import ebcdic
from stream_detect._decoding.error_handling import check_errors
from stream_detect._decoding.escaped import EscapedMode
from stream_detect._decoding.fixed import FixedMode
from stream_detect._decoding.hold_queue import Held
from stream_detect._decoding.modes import Mode, Reading, Stream, Switch
from stream_detect._decoding.opening import BinaryMode, OpeningMode
from stream_detect._decoding.segmenter import Segmenter
from stream_detect._decoding.spans import Span, new_span
from stream_detect._decoding.utf16 import Utf16Mode
from stream_detect._encodings.records import keeps_ascii
from stream_detect._errors import DecodeError
from stream_detect._hints import NO_HINTS, Hints, check_hints
from stream_detect._model import ModelNotLoaded
from stream_detect._probers.strict import PARTIAL
from stream_detect._result import Detection, Evidence, Replacement, Replacements

DEFAULT_MAX_HOLD = 1 << 16
#: The most new bytes that one step sees, so that every step is short.
_SLICE = 1 << 16

_MODES: dict[Mode, Callable[[Stream], Reading]] = {
    Mode.OPENING: OpeningMode,
    Mode.EIGHT_BIT: Segmenter,
    Mode.UTF16: Utf16Mode,
    Mode.ESCAPED: EscapedMode,
    Mode.EBCDIC: ebcdic.EbcdicMode,
    Mode.FIXED: FixedMode,
    Mode.BINARY: BinaryMode,
}
_OPENING = Switch(Mode.OPENING)


class Event(Enum):
    NEED_DATA = "call `receive`, `flush`, `boundary` or `end`"
    NEED_MODEL = "call `_model.load`, in another thread if need be"
    BUSY = "a step is done and more are to come"
    END = "the stream has ended and all of it has come out"


class _Request(Enum):
    FLUSH = "decide on the bytes so far"
    BOUNDARY = "and no later byte can finish them"


# Looking up a member of an Enum is slow.
NEED_DATA, NEED_MODEL, BUSY, END = Event.NEED_DATA, Event.NEED_MODEL, Event.BUSY, Event.END


class Engine:
    def __init__(
        self,
        *,
        errors: str = "replace",
        max_hold: int = DEFAULT_MAX_HOLD,
        mixed: bool = False,
        delimiter: str | None = None,
        refuse_binary: bool = True,
        **hints: Unpack[Hints],
    ) -> None:
        if errors != "replace":
            check_errors(errors)
        if not isinstance(max_hold, int) or max_hold < 0:
            raise ValueError(f"max_hold must be a number of bytes, not {max_hold!r}")
        settings = check_hints(**hints) if hints else NO_HINTS
        self._stream = Stream(settings, errors, max_hold, mixed, delimiter, refuse_binary)
        self._buffer, self._queue = self._stream.buffer, self._stream.queue
        self.replacements = Replacements()
        self._sizes: dict[str, int] = {}
        self._latest_name = "ascii"
        #: What has been received and asked for, in order, and how much of the first has been read.
        self._input: deque[bytes | _Request] = deque()
        self._read = 0
        self._has_ended = self._was_interrupted = False
        #: Offsets inside the engine count the bytes received. Outside, they are this much greater.
        self._skipped = 0
        self._received = self._flushed_at = self._held_line_end = 0
        #: Each mode keeps what it has learnt, in case the stream comes back to it.
        self._readings: dict[Mode, Reading] = {}
        order = settings.ordered()
        self._switch(Switch(Mode.FIXED, order, order.encoding) if order else _OPENING)

    def receive(self, data: bytes) -> None:
        self._received += len(data)
        buffer = self._buffer
        is_busy = self._input or self._queue.items or buffer.data or buffer.is_forced
        if is_busy or len(data) > _SLICE:
            self._input.append(data)
        elif self._segmenter and (span := self._segmenter.take_chunk(data)):
            self._queue.items.append(span)
        else:
            buffer.data = data

    def flush(self) -> None:
        """Stop waiting for evidence: all complete characters so far are to come out."""
        self._flushed_at = self._received
        self._input.append(_Request.FLUSH)

    def boundary(self) -> None:
        """A message ends here. All of it comes out, and what was learnt is kept."""
        self._flushed_at = self._received
        self._input.append(_Request.BOUNDARY)

    def end(self) -> None:
        if not self._has_ended:
            self._has_ended = True
            self.boundary()

    def skip_to(self, offset: int) -> None:
        """Drop what is undelivered and keep what was learnt. The next byte starts a line."""
        buffer = self._buffer
        buffer.data, buffer.base, buffer.position, buffer.floor = b"", self._received, 0, 0
        buffer.is_forced, buffer.is_final, buffer.is_stalled = True, True, False
        self._finish_request()
        self._input.clear()
        self._queue.items.clear()
        self._read, self._has_ended = 0, False
        self._flushed_at, self._skipped = self._received, offset - self._received

    def next_event(self) -> Span | Event:
        """Take one short step. After a DecodeError, call again to go on."""
        items, buffer = self._queue.items, self._buffer
        has_stepped = False
        while True:
            if items:
                item = items[0]
                if type(item) is Span and not (item.faults or self._skipped):
                    items.popleft()
                    return self._counted(item)
                if not isinstance(item, Held):
                    items.popleft()
                    return self._counted(self._deliver(item))
                if item.reading:
                    self._queue.decode_first(item)
                    continue
            if has_stepped:
                return BUSY
            if buffer.position < len(buffer.data) and not buffer.is_stalled:
                try:
                    outcome = self._reading.step()
                except ModelNotLoaded:
                    return NEED_MODEL
                if outcome:
                    if outcome is not True:
                        self._switch(outcome)
                    has_stepped = True
                    continue
            if buffer.is_forced:
                self._finish_request()
            elif not self._take_input():
                return END if self._has_ended else NEED_DATA

    @property
    def result(self) -> Detection:
        """The best guess, at no confidence if it would take a model that is not loaded."""
        try:
            return self.best_guess()
        except ModelNotLoaded:
            return self._stream.settings.plain_answer()._replace(confidence=0.0)

    def best_guess(self) -> Detection:
        """The encoding of the latest text, or of what is held. Raises ModelNotLoaded."""
        result = self._reading.result()
        if self.replacements and result.evidence not in (Evidence.CALLER, Evidence.BOM):
            return result._replace(confidence=min(result.confidence, PARTIAL))
        return result

    @property
    def encodings(self) -> dict[str, int]:
        """How many bytes were read in each encoding, most first."""
        return dict(sorted(self._sizes.items(), key=lambda item: -item[1]))

    def _counted(self, span: Span) -> Span:
        """ASCII counts for the 8-bit encoding before it, or else for the first one after it."""
        sizes, name = self._sizes, span.detection.encoding or "ascii"
        if name != self._latest_name and keeps_ascii(name):
            if span.text.isascii() and not span.is_bom and self._latest_name != "ascii":
                name = self._latest_name
            elif "ascii" in sizes:
                sizes[name] = sizes.pop("ascii")
            self._latest_name = name
        sizes[name] = sizes.get(name, 0) + len(span.data)
        return span

    @property
    def has_backlog(self) -> bool:
        """Whether `next_event` may have more to give without new bytes."""
        items = self._queue.items
        is_waiting = not items or (isinstance(items[0], Held) and not items[0].reading)
        return self._was_interrupted or not is_waiting

    @property
    def held(self) -> int:
        """How many bytes wait for a decision that `flush` would force."""
        if self._flushed_at == self._received or self._mode is Mode.FIXED:
            return 0
        items = self._queue.items
        return self._received - (items[0].offset if items else self._buffer.offset)

    @property
    def holds_line(self) -> bool:
        """Whether a line end is among the bytes held."""
        if not self.held:
            return False
        if (items := self._queue.items) and self._held_line_end > items[0].offset:
            return True
        return self._last_line_end(self._buffer.position, len(self._buffer.data)) > 0

    @property
    def holds_prompt(self) -> bool:
        """Whether all that is held is an unfinished line that more bytes would not read better."""
        return not self._queue.items and self.held > 0 and self._reading.may_hold_prompt()

    def _switch(self, switch: Switch) -> None:
        self._mode = mode = switch.mode
        if mode not in self._readings:
            self._readings[mode] = _MODES[mode](self._stream)
        self._reading = self._readings[mode]
        self._segmenter = self._reading if type(self._reading) is Segmenter else None
        self._reading.enter(switch)

    def _take_input(self) -> bool:
        """Give the buffer its next slice or request, if there is one."""
        buffer = self._buffer
        if buffer.position:
            if self._queue.items and (end := self._last_line_end(0, buffer.position)):
                self._held_line_end = buffer.base + end
            buffer.trim()
        if not self._input:
            self._was_interrupted = False
            return False
        item, buffer.is_stalled = self._input[0], False
        if isinstance(item, _Request):
            buffer.is_forced, buffer.is_final = True, item is _Request.BOUNDARY
        elif len(item) - self._read > _SLICE:
            buffer.data += item[self._read : self._read + _SLICE]
            self._read += _SLICE
            return True
        else:
            buffer.data += item[self._read :]
            self._read = 0
        self._input.popleft()
        return True

    def _finish_request(self) -> None:
        buffer = self._buffer
        for reading in self._readings.values():
            reading.flush()
        if buffer.is_final:
            buffer.floor = buffer.position
        buffer.is_forced = buffer.is_final = False

    def _deliver(self, item: Span | DecodeError) -> Span:
        skipped = self._skipped
        if isinstance(item, DecodeError):
            item.offset += skipped
            buffer = self._buffer
            self._was_interrupted = bool(self._input) or buffer.position < len(buffer.data)
            raise item
        offset, data, text, detection, faults = item
        if faults:
            if skipped:
                faults = tuple(Replacement(at + skipped, value) for at, value in faults)
            self.replacements.record(faults)
        return new_span((offset + skipped, data, text, detection, faults))

    def _last_line_end(self, start: int, stop: int) -> int:
        """Past the last byte in the range that could end a line, or 0."""
        ends = b"\n\r" + (self._stream.delimiter or "").encode(errors="replace")[-1:]
        if self._mode in (Mode.OPENING, Mode.EBCDIC):
            ends += ebcdic.LINE_ENDS
        return max(self._buffer.data.rfind(byte, start, stop) for byte in ends) + 1
