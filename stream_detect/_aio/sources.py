"""Every kind of source behind one `read` that loses nothing when it is cancelled."""

from __future__ import annotations

import sys
import weakref
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Mapping
from functools import partial
from inspect import isawaitable, iscoroutinefunction
from typing import Any

import anyio

from stream_detect._aio.http import body_reader
from stream_detect._aio.loops import threadsafe, warm_up
from stream_detect._aio.readahead import READ_AHEAD, ReadAhead


class Source:
    def __init__(self, source: Any) -> None:
        self._source = source
        self._read_ahead: ReadAhead | None = None
        body = body_reader(source)
        self.is_http = body is not None
        self.content_type: str | None = source.headers.get("content-type") if body else None
        self._open_chunks = body or _chunk_reader(source)
        self._read: Callable[[], Awaitable[bytes]] | None = None

    @property
    def extra_attributes(self) -> Mapping[Any, Callable[[], Any]]:
        """An anyio stream's typed attributes, such as the peer's address."""
        return getattr(self._source, "extra_attributes", {})

    async def read(self) -> bytes:
        """The next bytes; empty at the end."""
        if not self._read:
            await warm_up()
            self._read = self._start()
        try:
            return await self._read()
        except anyio.EndOfStream:
            if self._read_ahead:
                raise
            return b""

    def _start(self) -> Callable[[], Awaitable[bytes]]:
        # These two survive a cancelled read, so they need no task of ours.
        if isinstance(self._source, anyio.abc.SocketStream):
            return partial(self._source.receive, READ_AHEAD)
        if "asyncio" in sys.modules and isinstance(
            self._source, sys.modules["asyncio"].StreamReader
        ):
            return partial(self._source.read, READ_AHEAD)
        self._read_ahead = ReadAhead(self._open_chunks)
        # The task does not refer to us, so dropping the stream, as `break` does, stops it.
        weakref.finalize(self, threadsafe(self._read_ahead.stop))
        return self._read_ahead.read

    def stop_reading(self) -> None:
        if self._read_ahead:
            self._read_ahead.stop()

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            if self._read_ahead:
                await self._read_ahead.aclose()
            close = getattr(self._source, "aclose", None) or getattr(self._source, "close", None)
            if close and isawaitable(closing := close()):
                await closing


def _chunk_reader(source: Any) -> Callable[[], AsyncIterable[bytes]]:
    # Iterating over a file or a StreamReader gives lines, which may stall or be endless.
    if iscoroutinefunction(getattr(source, "read", None)) and (
        hasattr(source, "readline") or hasattr(source, "seek")
    ):
        if isinstance(getattr(source, "encoding", None), str):
            raise TypeError('the file is open in text mode; open it with mode "rb"')
        return partial(_file_chunks, source)
    if isinstance(source, AsyncIterable):
        return partial(aiter, source)
    raise TypeError(
        f"cannot read bytes from {type(source).__name__}: expected an async iterable of bytes, "
        "a byte stream, an async file, or an HTTP response or request; "
        "for data in memory or a blocking source, use Decoder or iter_decode"
    )


async def _file_chunks(file: Any) -> AsyncIterator[bytes]:
    # On a buffered pipe `read` waits for the whole amount. anyio's wrapper always has `read1`.
    read = file.read1 if hasattr(getattr(file, "wrapped", file), "read1") else file.read
    while (chunk := await read(READ_AHEAD)) != b"":
        yield chunk
