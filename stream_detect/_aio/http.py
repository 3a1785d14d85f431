"""HTTP bodies, recognised by their shape so that no HTTP library is imported."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from functools import partial
from inspect import isawaitable, iscoroutinefunction
from typing import Any

from stream_detect._aio.readers import ChunkReadAhead, DirectReader, ReaderFactory

_PART_CHUNK = 64 * 1024


def body_reader(message: Any) -> ReaderFactory | None:
    """How to read a message that has headers; None if it is no kind that we know."""
    if hasattr(message, "aiter_bytes"):
        return _httpx_reader(message)
    if hasattr(message, "iter_content"):
        return _niquests_reader(message)
    if hasattr(message, "read_chunk"):
        return partial(ChunkReadAhead, partial(_aiohttp_part, message))
    if hasattr(getattr(message, "content", None), "readany"):
        return partial(_aiohttp_reader, message)
    if hasattr(message, "receive") and callable(getattr(message, "stream", None)):
        return partial(ChunkReadAhead, message.stream)
    return None


def _blocking_response() -> TypeError:
    return TypeError(
        "this response comes from a blocking client: use iter_decode or iter_lines, "
        "or an async client"
    )


def _once(get_body: Callable[[], Awaitable[bytes]]) -> DirectReader:
    """For a body that is in memory already."""
    is_taken = False

    async def read() -> bytes | None:
        nonlocal is_taken
        body = None if is_taken else await get_body()
        is_taken = True
        return body

    return DirectReader(read, may_wait=False)


def _httpx_reader(response: Any) -> ReaderFactory:
    if response.is_closed:
        return lambda _: _once(response.aread)
    if not hasattr(response.stream, "__aiter__"):
        raise _blocking_response()
    return partial(ChunkReadAhead, response.aiter_bytes)


def _niquests_reader(response: Any) -> ReaderFactory:
    async def streamed() -> AsyncIterator[bytes]:
        async with aclosing(await response.iter_content()) as chunks:
            async for chunk in chunks:
                yield chunk

    async def content() -> bytes:
        return response.content or b""

    if iscoroutinefunction(response.iter_content):
        return partial(ChunkReadAhead, streamed)
    # Without stream=True, even an async session gives the blocking class, with its body read.
    if getattr(response, "_content_consumed", False):
        return lambda _: _once(content)
    raise _blocking_response()


def _aiohttp_reader(message: Any, _owner: object) -> DirectReader:
    async def read() -> bytes | None:
        return await message.content.readany() or None

    async def kept_body() -> bytes:
        if not hasattr(message, "get_encoding"):
            return bytes(await message.read())
        # Once a response is released, `read` refuses to give the body that `text` still gives.
        return str(await message.text("latin-1")).encode("latin-1")

    if message.content.at_eof():
        return _once(kept_body)
    return DirectReader(read, may_wait=not message.content.is_eof())


async def _aiohttp_part(part: Any) -> AsyncIterator[bytes]:
    if part.headers.get("content-encoding", "identity").lower() != "identity":
        # aiohttp decompresses only a whole part, which the server's `client_max_size` limits.
        yield await part.read(decode=True)
    is_quoted = part.headers.get("content-transfer-encoding", "").lower() == "quoted-printable"
    rest = b""
    while not part.at_eof():
        # aiohttp cuts base64 between groups of digits, but quoted-printable in mid-escape.
        chunk, rest = rest + await part.read_chunk(_PART_CHUNK), b""
        if is_quoted and not part.at_eof() and (cut := chunk.find(b"=", -2)) >= 0:
            chunk, rest = chunk[:cut], chunk[cut:]
        decoded = part.decode(chunk)
        # In aiohttp 3.13.3 alone, that is a coroutine.
        yield await decoded if isawaitable(decoded) else decoded
