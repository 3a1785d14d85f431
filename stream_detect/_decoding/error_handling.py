"""What `errors=` makes of malformed sequences."""

import codecs
from collections.abc import Iterator

from stream_detect._decoding.spans import Span
from stream_detect._encodings.reading import Fault
from stream_detect._errors import DecodeError
from stream_detect._result import Replacement

_REASON = "no encoding explains it"
_FOR_ENCODING_ONLY = "xmlcharrefreplace", "namereplace"


def check_errors(errors: str) -> None:
    try:
        codecs.lookup_error(errors)
    except (LookupError, TypeError):
        pass
    else:
        if errors not in _FOR_ENCODING_ONLY:
            return
    raise ValueError(f'errors must be "replace", "strict" or another handler, not {errors!r}')


def spans_with_faults(span: Span, faults: list[Fault], errors: str) -> Iterator[Span | DecodeError]:
    """`span` has a U+FFFD for each fault. Any other handling cuts it there."""
    offset, data, text, detection = span.offset, span.data, span.text, span.detection
    if errors == "replace":
        found = (Replacement(offset + at, data[at : at + size]) for _, at, size in faults)
        yield Span(offset, data, text, detection, tuple(found))
        return
    position = length = 0
    for index, at, size in faults:
        if at > position:
            yield Span(offset + position, data[position:at], text[length:index], detection)
        position, length = at + size, index + 1
        yield _handled(Span(offset + at, data[at:position], "", detection), errors)
    if position < len(data):
        yield Span(offset + position, data[position:], text[length:], detection)


def _handled(span: Span, errors: str) -> Span | DecodeError:
    offset, data, text, detection = span.offset, span.data, span.text, span.detection
    encoding, handler = detection.encoding or "ascii", codecs.lookup_error(errors)
    position = 0
    try:
        while position < len(data):
            more, end = handler(UnicodeDecodeError(encoding, data, position, len(data), _REASON))
            text, position = text + str(more), max(end, position + 1)
    except UnicodeDecodeError:
        error = DecodeError(encoding, data, 0, len(data), _REASON)
        error.offset = offset
        return error
    return Span(offset, data, text, detection, (Replacement(offset, data),))
