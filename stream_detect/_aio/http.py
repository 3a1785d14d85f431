"""HTTP bodies, recognised by their shape so that no HTTP library is imported."""

from collections.abc import AsyncIterable, AsyncIterator, Callable
from functools import partial
from typing import Any

from stream_detect._detect import detect


def body_reader(message: Any) -> Callable[[], AsyncIterable[bytes]] | None:
    """What reads the body of an httpx, aiohttp or Starlette message; None for anything else."""
    if not hasattr(message, "headers"):
        return None
    if hasattr(message, "aiter_bytes"):
        return partial(message.aiter_bytes)
    if callable(getattr(message, "stream", None)):
        return partial(message.stream)
    if hasattr(getattr(message, "content", None), "iter_any"):
        return partial(_aiohttp_body, message)
    return None


async def _aiohttp_body(response: Any) -> AsyncIterator[bytes]:
    if response.content.at_eof():
        # After `read()` the stream is empty, and the body is kept on the response.
        yield await response.read()
    else:
        async for chunk in response.content.iter_any():
            yield chunk


def httpx_default_encoding(body: bytes) -> str:
    """For `httpx.Client(default_encoding=...)`: the encoding of a body that has no charset."""
    return _codec_name(body, None)


def aiohttp_charset_resolver(response: Any, body: bytes) -> str:
    """For `aiohttp.ClientSession(fallback_charset_resolver=...)`."""
    return _codec_name(body, response.headers.get("content-type"))


def _codec_name(body: bytes, content_type: str | None) -> str:
    # Both libraries need a name even for binary data; UTF-8 is their own default.
    return detect(body, content_type=content_type).encoding or "utf-8"
