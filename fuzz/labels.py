"""No header raises, or names a codec that is unsafe or that we cannot read."""

from contextlib import suppress

from fuzz._inputs import spliced
from stream_detect._encodings.labels import parse_content_type, resolve_label, resolve_name
from stream_detect._errors import UnknownEncodingError
from tests.encodings.test_labels import DANGEROUS
from tests.encodings.test_readers import NAMES

PIECES = [text.encode() for text in (*NAMES, *DANGEROUS, *["text/html", "; charset="] * 20)]
SAFE = {None, *NAMES} - {"utf-7"}


def check(source):
    value = spliced(source, PIECES).decode("utf-8", "surrogateescape")
    assert resolve_label(value) in SAFE
    assert parse_content_type(value)[1] in SAFE
    with suppress(UnknownEncodingError):
        assert resolve_name(value) in NAMES
