"""Turn a byte stream of unknown encoding into correct text while it is still arriving."""

from importlib import import_module
from typing import TYPE_CHECKING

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
from stream_detect._hints import Hints
from stream_detect._result import Detection, Evidence, Explanation, ProbingState, Replacement
from stream_detect._sync import codec as _codec  # noqa: F401 (registers encoding="detect")

__version__ = "0.4.0"

# These load on first use, so that importing the package is quick and brings in no anyio.
_LAZY = {
    "Alternative": "_document",
    "Decoder": "_decoder",
    "Document": "_document",
    "Line": "_streams.lines",
    "LineIterator": "_sync.iterators",
    "LineStream": "_aio.streams",
    "FollowStream": "_aio.tail",
    "MessageStream": "_aio.messages",
    "TailStream": "_aio.tail",
    "TextFile": "_sync.files",
    "TextIterator": "_sync.iterators",
    "TextStream": "_aio.streams",
    "aiohttp_charset_resolver": "_streams.http_hooks",
    "Prober": "_prober",
    "detect": "_detect",
    "decode": "_aio.streams",
    "decode_each": "_streams.decode_each",
    "httpx_default_encoding": "_streams.http_hooks",
    "iter_decode": "_sync.iterators",
    "iter_lines": "_sync.iterators",
    "lines": "_aio.streams",
    "messages": "_aio.messages",
    "open": "_sync.files",
    "follow": "_aio.tail",
    "preload": "_loading",
    "read": "_document",
    "tail": "_aio.tail",
}

if TYPE_CHECKING:
    from stream_detect import compat as compat
    from stream_detect._aio.messages import MessageStream, messages
    from stream_detect._aio.streams import LineStream, TextStream, decode, lines
    from stream_detect._aio.tail import FollowStream, TailStream, follow, tail
    from stream_detect._decoder import Decoder
    from stream_detect._detect import detect
    from stream_detect._document import Alternative, Document, read
    from stream_detect._loading import preload
    from stream_detect._prober import Prober
    from stream_detect._streams.decode_each import decode_each
    from stream_detect._streams.http_hooks import aiohttp_charset_resolver, httpx_default_encoding
    from stream_detect._streams.lines import Line
    from stream_detect._sync.files import TextFile
    from stream_detect._sync.files import open as open
    from stream_detect._sync.iterators import LineIterator, TextIterator, iter_decode, iter_lines
else:

    def __getattr__(name):
        if name == "compat":
            return import_module(f"{__name__}.compat")
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f"{__name__}.{_LAZY[name]}")
        return globals().setdefault(name, getattr(module, name))

    def __dir__():
        return sorted({*globals(), *_LAZY, "compat"})


# Without `open`, so that `import *` does not hide the built-in one.
__all__ = [
    "Alternative",
    "BinaryDataError",
    "ClosedError",
    "DecodeError",
    "Decoder",
    "Detection",
    "Document",
    "Evidence",
    "Explanation",
    "FollowStream",
    "GapError",
    "Hints",
    "Line",
    "LineIterator",
    "LineStream",
    "LineTooLongError",
    "MessageStream",
    "ModelError",
    "PositionError",
    "Prober",
    "ProbingState",
    "Replacement",
    "StreamDetectError",
    "TailStream",
    "TextFile",
    "TextIterator",
    "TextStream",
    "UnknownEncodingError",
    "aiohttp_charset_resolver",
    "decode",
    "decode_each",
    "detect",
    "follow",
    "httpx_default_encoding",
    "iter_decode",
    "iter_lines",
    "lines",
    "messages",
    "preload",
    "read",
    "tail",
]
