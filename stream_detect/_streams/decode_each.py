"""`decode_each`: short values, each too short to judge, decoded on the evidence of them all."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Unpack

from stream_detect._detect import detect
from stream_detect._encodings.records import keeps_ascii
from stream_detect._errors import DecodeError
from stream_detect._hints import (
    BytesLike,
    DecoderOptions,
    Hints,
    as_view,
    hints_among,
    lists_options,
)
from stream_detect._layout.bom import MARKS
from stream_detect._probers.utf8 import is_valid
from stream_detect._streams.messages import MessagePipeline
from stream_detect._streams.pipeline import reusable

#: Bytes of the values that are enough to learn their encoding from.
_SAMPLE = 16 * 1024


@lists_options(DecoderOptions)
def decode_each(values: Iterable[BytesLike], **options: Unpack[DecoderOptions]) -> list[str]:
    """Decode values that share one encoding, such as the names in a zip file, one for one.

    A value in UTF-8, or with a BOM, may stand among the others.
    """
    if isinstance(values, str | bytes | bytearray | memoryview):
        raise TypeError(f"expected an iterable of values, not {type(values).__name__}")
    options = reusable(options)
    pipeline = MessagePipeline(**options)
    encoded = [value if type(value) is bytes else as_view(value).tobytes() for value in values]
    hints = hints_among(options)

    # Those that the shared encoding is not for, or may not be for.
    exceptions = {value for value in encoded if value.startswith(MARKS)}
    evidence, encoding = _shared_encoding(encoded, exceptions, hints)
    if encoding and encoding != "utf-8" and keeps_ascii(encoding) and not hints.get("encoding"):
        valid = {value for value in encoded if not value.isascii() and is_valid(value)}
        if valid and not is_valid(evidence):
            exceptions |= valid
            evidence, encoding = _shared_encoding(encoded, exceptions, hints)
    if encoding and not exceptions:
        with suppress(UnicodeError):
            return [value.decode(encoding) for value in encoded]

    def decode(value: bytes) -> str:
        if encoding and value not in exceptions:
            with suppress(UnicodeError):
                return value.decode(encoding)
        return _decode(MessagePipeline(**options) if value.startswith(MARKS) else pipeline, value)

    # The engine judges the odd ones, once it has read a sample of the rest.
    with suppress(DecodeError):
        _decode(pipeline, evidence[: evidence.find(b"\n", _SAMPLE) + 1 or None])
    return list(map(decode, encoded))


def _shared_encoding(
    values: list[bytes], exceptions: set[bytes], hints: Hints
) -> tuple[bytes, str | None]:
    """The values as one document, and its encoding."""
    if exceptions:
        values = [value for value in values if value not in exceptions]
    unpadded = [value.rstrip(b"\0") for value in values]
    lines = b"\n".join(unpadded) + b"\n"
    # Line feeds would throw UTF-16 out of step, and padding would make 8-bit text look like it.
    whole = b"".join(values)
    if b"\0\0" in whole and b"\0" not in lines:
        whole = b"".join(unpadded)
    encoding = detect(whole[:_SAMPLE], **hints).encoding
    if encoding and not keeps_ascii(encoding):
        return whole, encoding
    return lines, detect(lines, **hints).encoding


def _decode(pipeline: MessagePipeline, value: bytes) -> str:
    pipeline.receive(value)
    while True:
        if isinstance(event := pipeline.next_event(), list):
            return event[0]
