import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stream_detect as sd
from stream_detect._decoding.escaped import iso2022_jp_variant


def decode(chunks):
    decoder = sd.Decoder()
    return "".join(map(decoder.feed, chunks)) + decoder.close(), decoder.result.encoding


def bytewise(data):
    return [bytes([byte]) for byte in data]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("日本語", "iso2022_jp"),
        ("¥100", "iso2022_jp"),
        ("丂", "iso2022_jp_1"),
        ("ｶﾅ", "iso2022_jp_ext"),
        ("한", "iso2022_jp_2"),
        ("俱", "iso2022_jp_2004"),
        ("한국어", "iso2022_kr"),
        ("中文", "iso2022_cn"),
        ("中文", "hz"),
        ("这是一句超过八个字的中文句子", "hz"),
    ],
)
def test_an_opening_is_found_after_terminal_escapes(text, name):
    prefix = b"\x1b[1mok\x1b(B\x1b[m ~/src "
    data = prefix + text.encode(name)
    assert decode([data]) == decode(bytewise(data)) == (prefix.decode() + text, name)


@pytest.mark.parametrize(
    "data",
    [
        b"\x1b(0lqqk\x1b(B\x1b[m\x1b",
        b"\x1b$B\n",
        b'(format t "~{~a~^, ~}" items)',
        b'<div th:insert="~{fragments/footer_of_page}">',
        b"~{name~} ~{~} ~{VP",
        b"~{OP~}",
    ],
)
def test_lookalikes_open_nothing(data):
    assert decode([data]) == decode(bytewise(data)) == (data.decode(), "ascii")


PIECES = b"\x1b $ ( ) B A C I J D N . & @ &@\x1b \x1b$ ~ { ~{ ~} VP VPNDVPND xx".split()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, b"\n"]), max_size=14).map(b"".join))
def test_the_answer_does_not_depend_on_chunks(data):
    assert decode(bytewise(data)) == decode([data])


@pytest.mark.parametrize(
    ("data", "current", "expected"),
    [
        (b"\x1b$B0!\x1b(J", "iso2022_jp", "iso2022_jp"),
        (b"\x1b$(D0!\x1b$A0!", "iso2022_jp", "iso2022_jp_2"),
        (b"\x1b(I1", "iso2022_jp_1", "iso2022_jp_ext"),
        (b"\x1b$B0!", "iso2022_jp_2004", "iso2022_jp_2004"),
        (b"\x1b$A0!", "iso2022_jp_ext", "iso2022_jp_ext"),
        (b"\x1b$A0!", "iso2022_kr", "iso2022_kr"),
    ],
)
def test_the_variant_widens_only_as_needed(data, current, expected):
    assert iso2022_jp_variant(data, current) == expected
