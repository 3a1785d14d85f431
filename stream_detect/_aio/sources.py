"""Every kind of async source of bytes, and the SourceReader that suits it."""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterable, AsyncIterator, Callable
from functools import partial
from inspect import iscoroutinefunction, signature
from io import FileIO
from typing import Any

import anyio
from anyio.abc import SocketStream

from stream_detect._aio.readers import READ_AHEAD, ChunkReadAhead, DirectReader, ReaderFactory
from stream_detect._hints import IN_MEMORY_OR_PATH


def chunk_reader(source: Any) -> ReaderFactory:
    if isinstance(source, SocketStream):
        return lambda _: DirectReader(partial(source.receive, READ_AHEAD))
    if isinstance(source, asyncio.StreamReader):
        return lambda _: DirectReader(partial(_read_or_none, source))
    is_iterable = isinstance(source, AsyncIterable)
    if iscoroutinefunction(getattr(source, "read", None)):
        if isinstance(getattr(source, "encoding", None), str):
            raise TypeError('the file is open in text mode; open it with mode "rb"')
        # Iterating over a file gives lines, which may stall or be endless.
        is_file = hasattr(source, "readline") or hasattr(source, "seek") or not is_iterable
        if is_file and _takes_a_size(source.read):
            return partial(ChunkReadAhead, partial(_file_chunks, source))
    if is_iterable:
        return partial(ChunkReadAhead, partial(aiter, source))
    if isinstance(source, IN_MEMORY_OR_PATH):
        raise TypeError(
            f"expected an async iterable of bytes, not {type(source).__name__}; "
            "for bytes in memory or a path, use stream_detect.read"
        )
    raise TypeError(
        f"cannot read bytes from {type(source).__name__}: expected an async iterable of bytes, "
        "a byte stream, an async file, or an HTTP response or request; "
        "for a blocking source, use iter_decode or iter_lines"
    )


def _takes_a_size(read: Callable[..., object]) -> bool:
    try:
        signature(read).bind(READ_AHEAD)
    except TypeError:
        return False
    except ValueError:
        pass  # It wraps a built-in file's method, which has no signature.
    return True


async def _read_or_none(reader: asyncio.StreamReader) -> bytes | None:
    return await reader.read(READ_AHEAD) or None


async def _file_chunks(file: Any) -> AsyncIterator[bytes]:
    # On a buffered pipe `read` waits for the whole amount. anyio's wrapper always has `read1`.
    read = file.read1 if hasattr(getattr(file, "wrapped", file), "read1") else file.read
    # Windows cannot wait for a pipe, and macOS misses the end of a named one.
    if sys.platform != "linux" or not _is_buffered_pipe(file):
        while (chunk := await read(READ_AHEAD)) != b"":
            yield chunk
        return
    # A read that waits in a thread keeps the file's lock, so closing would wait for the writer.
    # Only the event loop is to wait, once a read that cannot block has emptied the file's buffer.
    pipe = file.raw.fileno()
    was_blocking = os.get_blocking(pipe)
    os.set_blocking(pipe, False)
    try:
        chunk = await read(READ_AHEAD)
    finally:
        os.set_blocking(pipe, was_blocking)
    # The caller may close the file meanwhile, and the loop must not be left waiting on its number.
    with FileIO(os.dup(pipe)) as watched:
        while True:
            yield chunk
            # A large buffer may not be empty yet.
            if len(chunk) < READ_AHEAD:
                await anyio.wait_readable(watched)
            if not (chunk := await read(READ_AHEAD)):
                return


def _is_buffered_pipe(file: Any) -> bool:
    raw = getattr(file, "raw", None)
    return type(raw) is FileIO and stat.S_ISFIFO(os.fstat(raw.fileno()).st_mode)
