"""Compiled code is strict about types, and callers are not."""

from enum import StrEnum

import pytest
from samples import TEXTS

import stream_detect as sd

TEXT = TEXTS["ru"]


class Option(StrEnum):
    STRICT = "strict"
    REPLACE = "replace"
    CP1251 = "cp1251"
    RUSSIAN = "ru"
    HEADER = "text/html; charset=cp1251"


class Chunk(bytes):
    pass


OPTIONS = [
    {"errors": Option.STRICT},
    {"errors": Option.REPLACE},
    {"fallback": Option.CP1251},
    {"candidates": [Option.CP1251]},
    {"language": Option.RUSSIAN},
    {"content_type": Option.HEADER},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_an_option_may_be_a_subclass_of_str(options):
    data, decoder = TEXT.encode("cp1251"), sd.Decoder(**options)
    assert decoder.feed(data) + decoder.close() == sd.read(data, **options).text == TEXT
    assert list(sd.iter_lines([data], **options)) == [TEXT]


@pytest.mark.parametrize("kind", [Chunk, bytearray, memoryview])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "utf-16", "iso2022_jp"])
def test_data_may_be_any_kind_of_bytes(kind, encoding):
    data = TEXT.encode(encoding)
    decoder, prober = sd.Decoder(), sd.Prober()
    assert decoder.feed(kind(data[:9])) + decoder.feed(kind(data[9:])) + decoder.close() == TEXT
    prober.feed(kind(data))
    assert prober.close() == sd.detect(kind(data)) == sd.detect(data)
    assert sd.read(kind(data)).text == TEXT
    assert list(sd.iter_lines([kind(data)])) == sd.decode_each([kind(data)]) == [TEXT]
