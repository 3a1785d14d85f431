"""Turn a byte stream of unknown encoding into correct text while it is still arriving."""

from importlib import import_module
from typing import TYPE_CHECKING

from stream_detect import _detect_codec  # noqa: F401 (registers encoding="detect")
from stream_detect._decoder import Decoder
from stream_detect._detect import detect
from stream_detect._errors import (
    BinaryDataError,
    ClosedError,
    DecodeError,
    GapError,
    LineTooLongError,
    ModelError,
    PositionError,
    StreamDetectError,
    UnknownEncodingError,
)
from stream_detect._iter_decode import TextIterator, iter_decode
from stream_detect._prober import Prober
from stream_detect._result import Detection, Evidence, Explanation, ProbingState, Replacement

# The async names load on first use, so that importing the package does not import anyio.
_ASYNC_MODULES = {
    "LineStream": "streams",
    "TailStream": "tail",
    "TextStream": "streams",
    "aiohttp_charset_resolver": "http",
    "decode": "streams",
    "httpx_default_encoding": "http",
    "lines": "streams",
    "tail": "tail",
    "follow": "tail",
    "FollowStream": "tail",
}

if TYPE_CHECKING:
    from stream_detect._aio.http import aiohttp_charset_resolver, httpx_default_encoding
    from stream_detect._aio.streams import LineStream, TextStream, decode, lines
    from stream_detect._aio.tail import TailStream, tail
else:

    def __getattr__(name):
        if name not in _ASYNC_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f"{__name__}._aio.{_ASYNC_MODULES[name]}")
        return globals().setdefault(name, getattr(module, name))

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "BinaryDataError",
    "ClosedError",
    "DecodeError",
    "Decoder",
    "Detection",
    "Evidence",
    "Explanation",
    "GapError",
    "LineStream",
    "LineTooLongError",
    "ModelError",
    "PositionError",
    "Prober",
    "ProbingState",
    "Replacement",
    "StreamDetectError",
    "TailStream",
    "TextIterator",
    "TextStream",
    "UnknownEncodingError",
    "aiohttp_charset_resolver",
    "decode",
    "detect",
    "httpx_default_encoding",
    "iter_decode",
    "lines",
    "tail",
]
