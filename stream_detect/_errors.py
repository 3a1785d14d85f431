"""Every error that the library raises on purpose."""

import re
from typing import Literal, TypeAlias

from stream_detect._compression import compression_of

GapKind: TypeAlias = Literal["missing", "truncated", "unseen", "unreadable", "too long"]

_MEMBER = rb"PK\x03\x04(?:.*?PK\x03\x04)?.{26}"
_DOCUMENT = "extract its text with a library for that format"
#: Formats that people mistake for text, and what to do with each instead.
_ADVICE = {
    "gzip": "decompress it first, as with gzip.open",
    "bzip2": "decompress it first, as with bz2.open",
    "xz": "decompress it first, as with lzma.open",
    "zstd": "decompress it first",
    "xlsx": "open it with a spreadsheet library, or export it as CSV",
    "docx": _DOCUMENT,
    "zip": "read one of its members, as with zipfile.ZipFile.open",
    "xls or doc": _DOCUMENT,
    "PDF": _DOCUMENT,
}
#: How they start, where `compression_of` cannot tell. This zip is an empty one.
_SIGNATURES = {
    "xlsx": _MEMBER + b"xl/",
    "docx": _MEMBER + b"word/",
    "zip": rb"PK\x05\x06",
    "xls or doc": rb"\xd0\xcf\x11\xe0",
    "PDF": rb"%PDF-",
}
_FORMAT_REACH = 64 * 1024
_SHOWN_BYTES = 16


class StreamDetectError(Exception):
    """The base of our errors."""


class UnknownEncodingError(StreamDetectError, LookupError, ValueError):
    """A hint names something that is not a text encoding."""


class ClosedError(StreamDetectError, ValueError):
    """`feed` was called after `close`."""


class BinaryDataError(StreamDetectError, ValueError):
    """The stream starts with data that is not text. `format` names it, as in "gzip", if known."""

    format: str | None = None


class LineTooLongError(StreamDetectError, ValueError):
    """A line is longer than `max_line`. It is skipped, and iteration can go on."""


class PositionError(StreamDetectError, ValueError):
    """A saved position or a state file is damaged, of an unknown version, or in use."""


class GapError(StreamDetectError):
    """Lines of the log at `path` may be missing. Iteration can go on after them."""

    path: str = ""
    kind: GapKind = "missing"
    #: The file, and where in it the loss starts. None where that is not known.
    file_id: str | None = None
    offset: int | None = None
    #: Whether bytes that were known to exist are gone. Otherwise they only may have existed.
    is_certain: bool = False


class ModelError(StreamDetectError):
    """The installed model file is missing or damaged."""


class DecodeError(StreamDetectError, UnicodeDecodeError):
    """Under `errors="strict"`, bytes that nothing explains. Decoding can go on after them.

    `object` holds those bytes, `offset` their place in the stream, and `text` whatever
    came before them and has not been delivered.
    """

    offset: int = 0
    text: str = ""

    def __reduce__(self) -> tuple[object, ...]:
        # Stated, because Dask's way of pickling exceptions would otherwise lose the bytes.
        return type(self), self.args, self.__dict__

    def __str__(self) -> str:
        shown = self.object[:_SHOWN_BYTES].hex(" ") + " ..." * (len(self.object) > _SHOWN_BYTES)
        return (
            f"{shown} at byte {self.offset} is not valid {self.encoding}; "
            'pass errors="replace" to mark it and go on, or encoding= if you know better'
        )


def binary_format(head: bytes) -> str | None:
    """The name of the format that starts with these bytes, if it is one that we know."""
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head[:_FORMAT_REACH], re.DOTALL):
            return name
    return compression_of(head)


def binary_data_error(head: bytes) -> BinaryDataError:
    """The error for a stream that starts with `head`."""
    name = binary_format(head)
    if name is None:
        return BinaryDataError(
            "the stream starts with binary data, not text; to decode it anyway, pass encoding="
        )
    error = BinaryDataError(f"this is binary data in {name} format, not text; {_ADVICE[name]}")
    error.format = name
    return error
