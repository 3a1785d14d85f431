"""`decode` and `lines`: a source joined to a Decoder."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar, Unpack

import anyio

from stream_detect._aio.batched import BatchedStream
from stream_detect._aio.decoding import (
    LINE_DELAY,
    TEXT_DELAY,
    Decoding,
    LineDecoding,
    checked_delay,
)
from stream_detect._aio.sources import Source
from stream_detect._decoder import Decoder
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions
from stream_detect._lines import DEFAULT_MAX_LINE, LineSplitter
from stream_detect._result import Detection, Replacements

_D = TypeVar("_D", bound=Decoding)


class _SourceStream(BatchedStream, Generic[_D]):
    def __init__(self, source: Source, decoding: _D) -> None:
        super().__init__()
        self._source = source
        self._decoding = decoding
        self._source_error: Exception | None = None

    @property
    def result(self) -> Detection:
        """The best answer for the bytes decoded so far."""
        return self._decoding.decoder.result

    @property
    def replacements(self) -> Replacements:
        """The bytes that came out as U+FFFD."""
        return self._decoding.decoder.replacements

    @property
    def extra_attributes(self) -> Mapping[Any, Callable[[], Any]]:
        return self._source.extra_attributes

    async def aclose(self) -> None:
        """Stop reading and close the source."""
        if not self._closed:
            self._closed = True
            self._ready = []
            await self._source.aclose()

    async def _next_batch(self) -> list[str]:
        try:
            while not (batch := await self._decoded()) and not self._decoding.finished:
                await self._read()
        except BinaryDataError:
            self._source.stop_reading()
            raise
        if not batch and (error := self._source_error):
            self._source_error = None
            raise error
        return batch

    async def _read(self) -> None:
        decoding = self._decoding
        data = None
        try:
            if not decoding.is_on_the_clock:
                data = await self._source.read()
            elif not decoding.is_overdue:
                with anyio.CancelScope(deadline=decoding.deadline()):
                    data = await self._source.read()
        except Exception as error:
            self._source_error = error
            decoding.end(cut_short=True)
        else:
            if data is None:
                decoding.flush()
            elif data:
                decoding.push(data)
            else:
                decoding.end()
        self._check_open()

    @abstractmethod
    async def _decoded(self) -> list[str]:
        """What can be delivered without more bytes."""


class TextStream(_SourceStream[Decoding]):
    """What `decode` returns: pieces of text, never empty."""

    async def _decoded(self) -> list[str]:
        text = await self._decoding.next_text()
        return [text] if text else []


class LineStream(_SourceStream[LineDecoding]):
    """What `lines` returns."""

    async def _decoded(self) -> list[str]:
        return await self._decoding.next_lines()


def decode(
    source: object, *, max_delay: float | None = None, **options: Unpack[DecoderOptions]
) -> TextStream:
    """Decode an async source of bytes, giving each piece of text as soon as it is safe.

    `source` is an async iterable of bytes, an anyio byte stream, an `asyncio.StreamReader`, an
    aiofiles or anyio file, an httpx or aiohttp response, or a Starlette request. Text that needs
    more evidence waits `max_delay` seconds at most (2 by default). The options are `Decoder`'s.
    """
    reader = Source(source)
    delay = checked_delay(max_delay, TEXT_DELAY)
    return TextStream(reader, Decoding(_decoder_for(reader, options), delay))


def lines(
    source: object,
    *,
    keepends: bool = False,
    max_line: int = DEFAULT_MAX_LINE,
    max_delay: float | None = None,
    **options: Unpack[DecoderOptions],
) -> LineStream:
    """Like `decode`, but give lines, which end at LF, CRLF or CR.

    A complete line waits `max_delay` seconds at most (0.1 by default, 2 in an HTTP body). One of
    over `max_line` characters raises `LineTooLongError` once and is skipped.
    """
    reader = Source(source)
    delay = checked_delay(max_delay, TEXT_DELAY if reader.is_http else LINE_DELAY)
    splitter = LineSplitter(keepends=keepends, max_line=max_line)
    return LineStream(reader, LineDecoding(_decoder_for(reader, options), delay, splitter))


def _decoder_for(source: Source, options: DecoderOptions) -> Decoder:
    if options.get("content_type") is None:
        options["content_type"] = source.content_type
    return Decoder(**options)
