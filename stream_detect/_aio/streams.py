"""`decode` and `lines`: an async source joined to a pipeline."""

import math
from abc import abstractmethod
from collections.abc import AsyncGenerator, Callable, Mapping
from inspect import isawaitable
from time import perf_counter
from types import TracebackType
from typing import Any, Unpack

import anyio
from anyio.abc import ByteReceiveStream

from stream_detect._aio.batched import BatchedLines, BatchedStream
from stream_detect._aio.http import body_reader
from stream_detect._aio.loops import Turns
from stream_detect._aio.readers import ReaderFactory, SourceReader
from stream_detect._aio.sources import chunk_reader
from stream_detect._decoding.engine import END, NEED_DATA
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions, lists_options
from stream_detect._streams.headers import add_content_type, has_headers, is_file, is_html
from stream_detect._streams.lines import DEFAULT_MAX_LINE, Line
from stream_detect._streams.pipeline import (
    LINE_DELAY,
    TEXT_DELAY,
    LinePipeline,
    Pipeline,
    Reporting,
    Steps,
    TextPipeline,
    checked_delay,
)


class SourceStream(BatchedStream[str], Reporting):
    """Owns a source's reads, and closes it on request."""

    def __init__(self, source: Any, open_reader: ReaderFactory, pipeline: Steps) -> None:
        super().__init__()
        self._source, self._open_reader, self._pipeline = source, open_reader, pipeline
        self._reader: SourceReader | None = None

    @property
    def extra_attributes(self) -> Mapping[Any, Callable[[], Any]]:
        """An anyio stream's typed attributes, such as the peer's address."""
        return getattr(self._source, "extra_attributes", {})

    async def aclose(self) -> None:
        """Stop reading and close the source."""
        if self._closed:
            return
        self._closed, self._ready = True, []
        try:
            if self._reader:
                await self._reader.aclose()
        finally:
            await self._close_source()

    async def __aexit__(
        self,
        exc_type: type[BaseException] | None,
        exc_val: BaseException | None,
        exc_tb: TracebackType | None,
    ) -> None:
        is_cancelled = exc_val and isinstance(exc_val, anyio.get_cancelled_exc_class())
        if is_cancelled and isinstance(self._source, ByteReceiveStream):
            # asyncio cancels only once, and a TLS stream would then wait for a silent peer.
            await anyio.aclose_forcefully(self)
        else:
            await self.aclose()

    async def _close_source(self) -> None:
        source = self._source
        if self._reader and isinstance(source, AsyncGenerator):
            return  # Only the task that runs a generator can close it, and it does.
        close = getattr(source, "aclose", None) or getattr(source, "close", None)
        if close and isawaitable(closing := close()):
            await closing

    async def _next_batch(self) -> list[str]:
        if self._reader is None:
            self._reader, self._turns = self._open_reader(self), Turns()
        reader = self._reader
        try:
            while True:
                if perf_counter() > self._turns.due_at:
                    await self._turns.give()
                event = self._pipeline.next_event()
                # Nothing is awaited after a batch is taken, so cancelling loses nothing.
                if isinstance(event, list):
                    return event
                if event is END:
                    self._finish()
                    return []
                if event is NEED_DATA:
                    self._check_open()
                    await self._read(reader)
                    self._check_open()
        except BinaryDataError:
            reader.stop()
            raise

    def _finish(self) -> None:
        """All has come out."""

    @abstractmethod
    async def _read(self, reader: SourceReader) -> None:
        """Wait for the source, and tell the pipeline what came of it."""


class _ByteSourceStream(SourceStream):
    _pipeline: Pipeline

    async def _read(self, reader: SourceReader) -> None:
        pipeline = self._pipeline
        try:
            data = await (self._read_in_time(reader) if pipeline.is_on_the_clock else reader.read())
        except Exception as error:
            pipeline.fail(error)
            return
        if data:
            pipeline.receive(data)
        if data is None or reader.is_exhausted():
            pipeline.end()

    def _finish(self) -> None:
        self._pipeline.finish()

    async def _read_in_time(self, reader: SourceReader) -> Any:
        now = anyio.current_time()
        if (deadline := self._pipeline.deadline(now)) > now:
            if not reader.may_wait():
                return await reader.read()
            with anyio.CancelScope(deadline=deadline):
                return await reader.read()
        self._pipeline.flush()
        return b""


class TextStream(_ByteSourceStream):
    """What `decode` returns: pieces of text, never empty."""


class LineStream(_ByteSourceStream, BatchedLines):
    """What `lines` returns."""

    _pipeline: LinePipeline

    @property
    def unfinished(self) -> str:
        """The line that a failing source cut short; empty if there is none."""
        return self._pipeline.unfinished

    def _want_records(self) -> None:
        self._pipeline.wants_records = True

    def _batch_records(self) -> list[Line]:
        return self._pipeline.batch.records()


@lists_options(DecoderOptions)
def decode(
    source: object, *, max_delay: float | None = None, **options: Unpack[DecoderOptions]
) -> TextStream:
    """Decode an async source of bytes, giving each piece of text as soon as it is safe.

    `source` is an async iterable of bytes, an anyio byte stream, an `asyncio.StreamReader`, an
    async file, or an HTTP response, request or upload. Text that needs more evidence waits
    `max_delay` seconds at most. By default that is 2; but in an HTTP body, only a complete line
    has a deadline, and in a page or a file nothing has.
    """
    reader, body_delay = _prepare(source, options)
    pipeline = TextPipeline(max_delay=checked_delay(max_delay, body_delay or TEXT_DELAY), **options)
    pipeline.expects_prompts = not body_delay
    pipeline.hurries_half_lines = not body_delay or max_delay is not None
    return TextStream(source, reader, pipeline)


@lists_options(DecoderOptions)
def lines(
    source: object,
    *,
    keepends: bool = False,
    delimiter: str | None = None,
    max_line: int = DEFAULT_MAX_LINE,
    max_delay: float | None = None,
    **options: Unpack[DecoderOptions],
) -> LineStream:
    """Like `decode`, but give lines, which end at LF, CRLF and CR, or else at `delimiter`.

    A complete line waits `max_delay` seconds at most (0.1 by default, 2 in an HTTP body, and
    without limit in a page or a file). One of over `max_line` characters raises
    `LineTooLongError` once and is skipped.
    """
    reader, body_delay = _prepare(source, options)
    delay = checked_delay(max_delay, body_delay or LINE_DELAY)
    pipeline = LinePipeline(
        max_delay=delay, keepends=keepends, delimiter=delimiter, max_line=max_line, **options
    )
    pipeline.expects_prompts = not body_delay
    return LineStream(source, reader, pipeline)


def _prepare(source: object, options: DecoderOptions) -> tuple[ReaderFactory, float | None]:
    """How to read a source and, if it is an HTTP body, its default `max_delay`.

    A stalled network must not change a document's text, and nobody reads one as a live feed.
    """
    if not has_headers(source):
        return chunk_reader(source), math.inf if is_html(options) else None
    add_content_type(options, source)
    is_document = is_html(options) or is_file(source)
    return body_reader(source) or chunk_reader(source), math.inf if is_document else TEXT_DELAY
