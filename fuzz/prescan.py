"""Declarations are found at the same byte however the input is cut."""

from fuzz._inputs import spliced
from tests.core.test_declarations import PIECES, scan


def check(source):
    media_type = source.PickValueInList([None, "text/html", "text/xml", "text/x-python"])
    size = source.ConsumeIntInRange(1, 9)
    data = spliced(source, PIECES)
    assert scan(data, media_type, size) == scan(data, media_type, len(data) + 1)
