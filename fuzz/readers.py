"""Readers and table codecs give one answer however the input is cut, and never raise."""

from fuzz._inputs import spliced
from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import TABLE_CODECS
from tests.encodings.test_readers import FRAGMENTS, NAMES, SHIFTING, read_in_chunks


def check(source):
    name = source.PickValueInList(NAMES)
    browser = source.ConsumeBool()
    size = source.ConsumeIntInRange(1, 9)
    data = spliced(source, FRAGMENTS)
    text, consumed, faults = reader_for(name, browser=browser).decode(data, True)
    assert consumed == len(data)
    assert read_in_chunks(name, data, size, browser) == (text, faults)
    text.encode()  # raises on a lone surrogate
    if name in TABLE_CODECS.values():
        assert data.decode(name, "replace") == text
    elif not (faults or browser or name in SHIFTING):
        assert data.decode(name) == text
