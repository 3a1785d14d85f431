"""`decode_each`: short values, each too short to judge, decoded on the evidence of them all."""

import codecs
from collections.abc import Iterable
from contextlib import suppress
from typing import Unpack

from stream_detect import _model
from stream_detect._decoding.engine import NEED_MODEL
from stream_detect._detect import detect
from stream_detect._encodings.records import keeps_ascii
from stream_detect._errors import DecodeError
from stream_detect._hints import BytesLike, DecoderOptions, Hints, as_view
from stream_detect._messages import MessagePipeline
from stream_detect._pipeline import reusable

#: Bytes of the values that are enough to learn their encoding from.
_SAMPLE = 16 * 1024
_BOMS = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE


def decode_each(values: Iterable[BytesLike], **options: Unpack[DecoderOptions]) -> list[str]:
    """Decode values that share one encoding, such as the names in a zip file, one for one.

    A value in UTF-8, or with a BOM, may stand among the others. The options are `Decoder`'s.
    """
    if isinstance(values, str | bytes | bytearray | memoryview):
        raise TypeError(f"expected an iterable of values, not {type(values).__name__}")
    options = reusable(options)
    pipeline = MessagePipeline(**options)
    encoded = [value if type(value) is bytes else as_view(value).tobytes() for value in values]
    unmarked = [value for value in encoded if not value.startswith(_BOMS)]
    hints: Hints = {name: options[name] for name in Hints.__annotations__ if name in options}  # type: ignore

    evidence, encoding = _shared_encoding(unmarked, hints)
    if encoding and len(unmarked) == len(encoded) and not _may_mix(unmarked, encoding):
        with suppress(UnicodeError):
            return [value.decode(encoding) for value in encoded]

    with suppress(DecodeError):
        _decode(pipeline, evidence[: evidence.find(b"\n", _SAMPLE) + 1 or None])
    return [
        _decode(MessagePipeline(**options) if value.startswith(_BOMS) else pipeline, value)
        for value in encoded
    ]


def _shared_encoding(values: list[bytes], hints: Hints) -> tuple[bytes, str | None]:
    """The values as one document, and its encoding."""
    # A line feed between values would throw UTF-16 out of step.
    evidence = b"".join(values)
    encoding = detect(evidence[:_SAMPLE], **hints).encoding
    if encoding and not keeps_ascii(encoding):
        return evidence, encoding
    evidence = b"\n".join([value.rstrip(b"\0") for value in values]) + b"\n"
    return evidence, detect(evidence, **hints).encoding


def _may_mix(values: list[bytes], encoding: str) -> bool:
    """Whether some values may be UTF-8, though the rest are not."""
    return (
        encoding != "utf-8"
        and keeps_ascii(encoding)
        and any(
            not value.isascii() and "\ufffd" not in value.decode(errors="replace")
            for value in values
        )
    )


def _decode(pipeline: MessagePipeline, value: bytes) -> str:
    pipeline.receive(value)
    while not isinstance(event := pipeline.next_event(), list):
        if event is NEED_MODEL:
            _model.load()
    return event[0]
