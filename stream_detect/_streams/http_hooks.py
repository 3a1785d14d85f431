"""What httpx and aiohttp call to name the encoding of a whole body."""

from typing import Any

from stream_detect._detect import detect


def httpx_default_encoding(body: bytes) -> str:
    """For `httpx.Client(default_encoding=...)`: the encoding of a body that has no charset."""
    return _codec_name(body, None)


def aiohttp_charset_resolver(response: Any, body: bytes) -> str:
    """For `aiohttp.ClientSession(fallback_charset_resolver=...)`."""
    return _codec_name(body, response.headers.get("content-type"))


def _codec_name(body: bytes, content_type: str | None) -> str:
    # Both libraries need a name even for binary data; UTF-8 is their own default.
    return detect(body, content_type=content_type).encoding or "utf-8"
