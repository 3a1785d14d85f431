"""An Engine, a fold over its spans, and the rules of waiting. No I/O, and no clock of its own.

A driver calls `next_event` until it says NEED_DATA, waits for bytes until `deadline`, and reports
what happened: `receive`, `flush` if time ran out, `end`, or `fail`. Text and errors then come out
in the order of the stream.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, Protocol

from stream_detect._decoding.engine import BUSY, END, NEED_DATA, Engine, Event
from stream_detect._decoding.spans import Span
from stream_detect._errors import BinaryDataError, DecodeError
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection, Replacements
from stream_detect._streams.lines import DEFAULT_MAX_LINE, Batch, LineSplitter
from stream_detect._streams.replies import encode_reply

#: Default `max_delay`s, in seconds. A network stall should not force a guess; a line is awaited.
TEXT_DELAY = 2.0
LINE_DELAY = 0.1
_PROMPT_DELAY = 0.1
#: When time ran out while nobody was reading, the bytes that came meanwhile still get this long.
_LAST_LOOK = 0.005


def checked_delay(max_delay: float | None, default: float) -> float:
    if max_delay is None:
        return default
    if not max_delay >= 0:
        raise ValueError(f"max_delay must be zero or more seconds, not {max_delay!r}")
    return max_delay


def reusable(options: DecoderOptions) -> DecoderOptions:
    """Options that can serve several Engines, though `candidates` came as an iterator."""
    candidates = options.get("candidates")
    if isinstance(candidates, Iterator):
        options["candidates"] = tuple(candidates)
    return options


class Steps(Protocol):
    """A pipeline of bytes, or of messages."""

    engine: Engine

    def next_event(self) -> list[str] | Event: ...


class Reporting:
    """What every stream, async or not, can say of the bytes behind it."""

    _pipeline: Steps

    @property
    def result(self) -> Detection:
        """The best answer for the bytes decoded so far."""
        return self._pipeline.engine.result

    @property
    def encodings(self) -> dict[str, int]:
        """How many bytes were read in each encoding, most first."""
        return self._pipeline.engine.encodings

    @property
    def replacements(self) -> Replacements:
        """The bytes that came out as U+FFFD."""
        return self._pipeline.engine.replacements

    def encode(self, text: str, errors: str = "strict") -> bytes:
        """A reply in the peer's encoding, with no BOM; UTF-8 if it has sent only ASCII."""
        return encode_reply(text, errors, self._pipeline.engine)


class Pipeline:
    def __init__(self, engine: Engine, max_delay: float) -> None:
        self.engine = engine
        self._max_delay = max_delay
        #: Whether a peer that stops in mid-line may be waiting for an answer.
        self.expects_prompts = True
        self._held_since: float | None = None
        self._last_look_until: float | None = None
        self._has_news = self._ended = False
        self._failure: Exception | None = None
        #: Whether the source has failed, and only the bytes that a flush leaves are still to come.
        self._is_cut_short = False

    def receive(self, data: bytes) -> None:
        self._has_news = True
        self.engine.receive(data)

    def flush(self) -> None:
        """Stop waiting for evidence."""
        self._held_since = None
        self.engine.flush()

    def end(self) -> None:
        self.engine.end()

    def fail(self, error: Exception) -> None:
        """The source raised `error`. It comes out after the text that is held."""
        self._failure = error
        self.engine.flush()

    def finish(self) -> None:
        """END has come, and the pipeline will not be used again but for its results."""
        if not self._ended:
            self.engine.shed()

    def next_event(self) -> list[str] | Event:
        """Take one short step. A list is never empty. After an error, call again to go on."""
        raise NotImplementedError

    @property
    def is_on_the_clock(self) -> bool:
        """Whether something is held that must come out by a deadline."""
        raise NotImplementedError

    def deadline(self, now: float) -> float:
        """Until when to wait for bytes. The first call after a hold begins starts the clock."""
        has_news, self._has_news = self._has_news, False
        if not self.is_on_the_clock:
            return math.inf
        if self._held_since is None:
            self._held_since, self._last_look_until = now, None
        delay = min(self._max_delay, _PROMPT_DELAY) if self._holds_prompt() else self._max_delay
        deadline = self._held_since + delay
        if deadline > now or has_news:
            return deadline
        if self._last_look_until is None:
            self._last_look_until = now + _LAST_LOOK
        return self._last_look_until

    def _next_span(self) -> Span | Event:
        if self._ended:
            return END
        try:
            event = self.engine.next_joined()
        except (BinaryDataError, DecodeError) as error:
            self._ended = self._is_cut_short or isinstance(error, BinaryDataError)
            if self._is_cut_short:
                # The source's own error explains it.
                return END
            raise
        if isinstance(event, Span):
            self._held_since = None
        elif event is NEED_DATA:
            if self._failure:
                self._is_cut_short = True
                self.engine.end()
                return BUSY
            if self._held_since is not None and not self.is_on_the_clock:
                self._held_since = None
        return event

    def _holds_prompt(self) -> bool:
        return self.expects_prompts and self.engine.holds_prompt

    def _raise_failure(self) -> None:
        if failure := self._failure:
            self._failure = None
            raise failure


class TextPipeline(Pipeline):
    """Gives each piece of text as soon as it is safe."""

    def __init__(self, *, max_delay: float, **options: Any) -> None:
        super().__init__(Engine(**options), max_delay)
        #: If not, only a complete line or a prompt has a deadline.
        self.hurries_half_lines = True

    def next_span(self) -> Span | Event:
        """`next_event`, for a driver that wants the bytes too."""
        event = self._next_span()
        if event is END:
            self._raise_failure()
        return event

    def next_event(self) -> list[str] | Event:
        event = self.next_span()
        if isinstance(event, Span):
            return [event.text] if event.text else BUSY
        return event

    @property
    def is_on_the_clock(self) -> bool:
        if self.hurries_half_lines:
            return self.engine.held > 0
        return self.engine.holds_line or self._holds_prompt()


class LinePipeline(Pipeline):
    """Gives batches of lines, and can say where those of the latest batch lie."""

    def __init__(
        self,
        *,
        max_delay: float,
        keepends: bool = False,
        max_line: int = DEFAULT_MAX_LINE,
        delimiter: str | None = None,
        **options: Any,
    ) -> None:
        self._new_splitter = partial(
            LineSplitter, keepends=keepends, max_line=max_line, delimiter=delimiter
        )
        self._splitter = self._new_splitter()
        super().__init__(Engine(delimiter=delimiter, **options), max_delay)
        self._keepends = keepends
        self._ascii_delimiter = not delimiter or delimiter.isascii()
        #: A line that ends in CR waits for its LF, up to `max_delay`, so that `Line.end` is right.
        self.wants_records = False
        #: The line that a failing source cut short.
        self.unfinished = ""

    def next_event(self) -> list[str] | Event:
        splitter = self._splitter
        if lines := splitter.take():
            return lines
        try:
            event = self._next_span()
        except DecodeError as error:
            splitter.interrupt(error)
            return BUSY
        if isinstance(event, Span):
            splitter.wants_records = self.wants_records
            splitter.feed(event)
            return splitter.take() or BUSY
        return self._last_lines() if event is END else event

    def flush(self) -> None:
        if self._may_hold_line():
            super().flush()
        elif self.wants_records:
            self._held_since, self._splitter.awaits_lf = None, False

    @property
    def is_on_the_clock(self) -> bool:
        return self._may_hold_line() or (self.wants_records and self._splitter.awaits_lf)

    @property
    def has_unfinished_line(self) -> bool:
        return self.engine.held > 0 or self._splitter.has_unfinished

    def cut(self) -> None:
        """Deliver the text that has been decoded since the last line end as a line."""
        self._splitter.cut()

    def skip_to(
        self,
        offset: int,
        *,
        after_cr: bool = False,
        after_cut: bool = False,
        skipping: bool = False,
    ) -> None:
        """Drop all that is undelivered but keep what was learnt. The next byte is at `offset`.

        `after_cr` swallows a first LF, `after_cut` an empty first line, and `skipping` any.
        """
        self.engine.skip_to(offset)
        self._splitter = self._new_splitter(
            offset=offset, after_cr=after_cr, after_cut=after_cut, skipping=skipping
        )
        self._held_since = None

    @property
    def batch(self) -> Batch:
        """The latest batch. It can still give its offsets after the pipeline has moved on."""
        return self._splitter.batch

    def offset(self, undelivered: int = 0) -> int:
        """Just past the last line delivered, if so many of the latest batch are still to come."""
        return self._splitter.batch.bounds()[-1 - undelivered]

    @property
    def skipping(self) -> bool:
        """Whether the line at `offset()` has been reported as too long."""
        return self._splitter.skipping

    def _may_hold_line(self) -> bool:
        # Which bytes spell any other delimiter is not known until the encoding is.
        return self.engine.holds_line if self._ascii_delimiter else self.engine.held > 0

    def _last_lines(self) -> list[str] | Event:
        if self._failure:
            self.unfinished += self._splitter.abandon()
        else:
            self._splitter.close()
        if lines := self._splitter.take():
            return lines
        self._raise_failure()
        return END
