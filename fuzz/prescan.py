"""Declarations and escapes are found at the same byte however the input is cut."""

from stream_detect._probers.escapes import find_escape

from fuzz._inputs import spliced
from tests.probers.test_declarations import PIECES, scan
from tests.probers.test_escapes import PIECES as ESCAPE_PIECES
from tests.probers.test_escapes import find_bytewise


def check(source):
    media_type = source.PickValueInList([None, "text/html", "text/xml", "text/x-python"])
    size = source.ConsumeIntInRange(1, 9)
    data = spliced(source, PIECES + ESCAPE_PIECES)
    assert scan(data, media_type, size) == scan(data, media_type, len(data) + 1)
    assert find_bytewise(data) == find_escape(data, 0, hz=True, final=True)
