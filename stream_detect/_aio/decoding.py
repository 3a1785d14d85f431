"""A Decoder driven from an event loop: in short steps, and with a clock on the bytes it holds."""

import math
from contextlib import suppress
from copy import copy
from functools import partial
from time import perf_counter

import anyio

from stream_detect._aio.importing import import_in_thread
from stream_detect._aio.loops import Turns
from stream_detect._aio.slicing import Slices
from stream_detect._decoder import Decoder
from stream_detect._errors import BinaryDataError, DecodeError
from stream_detect._lines import LineSplitter
from stream_detect._model import ModelNotLoaded

#: Default `max_delay`s, in seconds. A network stall should not force a guess; a line is awaited.
TEXT_DELAY = 2.0
LINE_DELAY = 0.1
_OPENING_DELAY = 0.1
#: When time ran out while nobody was reading, the bytes that came meanwhile still get this long.
_LAST_LOOK = 0.005


def checked_delay(max_delay: float | None, default: float) -> float:
    if max_delay is None:
        return default
    if not max_delay >= 0:
        raise ValueError(f"max_delay must be zero or more seconds, not {max_delay!r}")
    return max_delay


def _load_model(stalled: Decoder) -> None:
    """By decoding, which also imports the code and fills the tables that the stream will need."""
    decoder = Decoder(mixed=True)
    decoder.feed("Привет, как дела?\n".encode("cp1251") + "こんにちは\n".encode("cp932"))
    decoder.close()
    stalled.may_load_model = True
    # The stream itself will meet the same error, in its place.
    with suppress(BinaryDataError, DecodeError):
        stalled.flush()


class Decoding:
    """`push` bytes, then call `next_text` until it gives none.

    All state lives here, and nothing is awaited after a step, so cancellation loses nothing.
    """

    def __init__(self, decoder: Decoder, max_delay: float) -> None:
        decoder.may_load_model = False
        self.decoder = decoder
        self.finished = False
        self._max_delay = max_delay
        self._slices = Slices()
        self._turns = Turns()
        self._must_resume = self._must_flush = self._must_end = self._cut_short = False
        self._error: DecodeError | None = None
        self._held_since: float | None = None
        self._last_look_until: float | None = None

    def push(self, data: bytes) -> None:
        self._slices.data = data

    def flush(self) -> None:
        self._must_flush = True

    def end(self, *, cut_short: bool = False) -> None:
        """No more bytes will come. When `cut_short` by an error, half a character is left out."""
        self._must_end = True
        self._must_flush = self._cut_short = cut_short

    @property
    def is_on_the_clock(self) -> bool:
        return self._held_since is not None

    @property
    def is_overdue(self) -> bool:
        """Time has run out, and the bytes that came meanwhile have had their chance."""
        return self._last_look_until is not None and anyio.current_time() >= self._last_look_until

    def deadline(self) -> float:
        """When to stop waiting for bytes and `flush`, on the loop's clock."""
        if self._held_since is None:
            return math.inf
        delay = min(self._max_delay, _OPENING_DELAY) if self.decoder.in_opening else self._max_delay
        deadline = self._held_since + delay
        if deadline > (now := anyio.current_time()):
            return deadline
        if self._last_look_until is None:
            self._last_look_until = now + _LAST_LOOK
        return self._last_look_until

    async def next_text(self) -> str:
        """Empty once more bytes are needed, or when `finished`."""
        while not self.finished and self._has_work():
            if error := self._error:
                self._error = None
                raise error
            if perf_counter() > self._turns.due_at:
                await self._turns.give()
            try:
                text = self._step()
            except ModelNotLoaded:
                self._must_resume = True
                load = partial(_load_model, copy(self.decoder))
                await import_in_thread("model", load, anyio.sleep)
                continue
            except BinaryDataError:
                self.finished = True
                raise
            except DecodeError as fault:
                self._error = fault
                text, fault.text = fault.text, ""
            self._set_clock(restart=bool(text))
            if text:
                return text
        return ""

    def _has_work(self) -> bool:
        waiting = self._slices.data or self._error or self.decoder.has_backlog
        return bool(waiting) or self._must_resume or self._must_flush or self._must_end

    def _step(self) -> str:
        if self._must_resume or self.decoder.has_backlog:
            self._must_resume = False
            return self.decoder.resume()
        if self._slices.data:
            return self._slices.feed_next(self.decoder)
        if self._must_flush:
            text = self.decoder.flush()
            self._must_flush = False
            return text
        text = "" if self._cut_short else self.decoder.close()
        self.finished = True
        return text

    def _set_clock(self, *, restart: bool) -> None:
        if not self._is_awaited():
            self._held_since = self._last_look_until = None
        elif restart or self._held_since is None:
            self._held_since, self._last_look_until = anyio.current_time(), None

    def _is_awaited(self) -> bool:
        return self.decoder.held > 0


class LineDecoding(Decoding):
    """The same for lines. The clock runs only while a complete one is held."""

    def __init__(self, decoder: Decoder, max_delay: float, splitter: LineSplitter) -> None:
        super().__init__(decoder, max_delay)
        self.splitter = splitter
        self._line_error: DecodeError | None = None

    async def next_lines(self) -> list[str]:
        """Empty once more bytes are needed, or when `finished`."""
        while not (lines := self.splitter.take()):
            if error := self._line_error:
                self._line_error = None
                raise error
            try:
                text = await self.next_text()
            except DecodeError as fault:
                fault.text = self.splitter.interrupt()
                self._line_error = fault
                continue
            self.splitter.feed(text)
            if self.finished:
                self.splitter.close()
            if self.finished or not text:
                return self.splitter.take()
        return lines

    def _is_awaited(self) -> bool:
        return self.decoder.holds_line
