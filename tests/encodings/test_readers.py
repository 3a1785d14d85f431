import copy
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stream_detect as sd
from stream_detect._encodings.labels import SAFE_CODECS, resolve_name
from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import TABLE_CODECS, WITHOUT_BOM

NAMES = sorted({*map(resolve_name, SAFE_CODECS), *TABLE_CODECS.values(), "utf-7"} - {*WITHOUT_BOM})
SHIFTING = [name for name in NAMES if name.startswith(("iso2022", "hz", "utf-7"))]
SAMPLE = (
    "Log 1+1 ~ a\\b: café Ελλάδα привет שלום ไทย Việt\n"
    "日本語のﾃｷｽﾄ 丂 か゚ 简体中文，繁體中文 乂 한국어 똠 😀é😀é😀é €\r\nend"
)
FRAGMENTS = [
    *(bytes([byte]) for byte in b"\0\n\r\x0e\x0f\x1b +-~0A!$(\x80\x81\x8e\x8f\xa1\xa4\xd8\xdc\xff"),
    *b"\x1b$B \x1b(B \x1b(I \x1b$)C \x1b$)A \x1b$*H \x1bN \x1b.A \x1b[1m \x1b&@ ~{ ~}".split(),
    *b"0! -! VP".split(),
    *b"+AOk 2D3eAA 2D0 \xa4\xd4 \xa4\xa1 \xad\xa1 \x81\x30 \xef\xbb\xbf \xff\xfe \xa3\xe1".split(),
]
damaged = st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=2), max_size=30).map(b"".join)


def read_in_chunks(name, data, size, browser=False):
    """The text, and each fault's place in it and in the stream, with a pickle at every cut."""
    reader = reader_for(name, browser=browser)
    text, held, offset, found = "", b"", 0, []
    for start in [*range(0, len(data), size), len(data)]:
        held += data[start : start + size]
        piece, consumed, faults = reader.decode(held, start == len(data))
        found += [(len(text) + index, offset + at, length) for index, at, length in faults]
        text, held, offset = text + piece, held[consumed:], offset + consumed
        reader = pickle.loads(pickle.dumps(reader))
    assert not held
    return text, found


@pytest.mark.parametrize("name", NAMES)
def test_valid_text_reads_as_in_python_however_it_is_cut(name):
    data = SAMPLE.encode(name, "ignore")
    for size in (1, 2, 3, 7, len(data)):
        assert read_in_chunks(name, data, size) == (data.decode(name), [])


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(st.sampled_from(NAMES) | st.sampled_from(SHIFTING), damaged, st.booleans())
def test_damage_reads_the_same_however_it_is_cut(name, data, browser):
    text, consumed, faults = reader_for(name, browser=browser).decode(data, True)
    assert consumed == len(data)
    assert all(text[index] == "\ufffd" for index, _, _ in faults)
    for size in (1, 3):
        assert read_in_chunks(name, data, size, browser) == (text, faults)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.sampled_from([n for n in NAMES if b"\n".decode(n, "ignore") == "\n"]), damaged)
def test_a_complete_line_is_never_held_or_swallowed(name, data):
    text, consumed, _ = reader_for(name).decode(data + b"\r\n", False)
    assert consumed == len(data) + 2
    assert text.endswith("\r\n")


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("cp949", b"\xc9\xa1\xb0\xa1z", "�가z"),
        ("cp932", b"\x85,\x82\xa0", "�,あ"),
        ("gb18030", b"\x81\x30\n", "�0\n"),
        ("gb18030", b"\x84\x39\xfe\x39ok", "�ok"),
        ("euc_kr", b"\xa4\xd4ok\n", "�ok\n"),
        ("euc_jp", b"\x8f\xa1\xa1\xa4\xa2", "�あ"),
        ("euc-tw", b"\x8e\xac\xa1\xa1\xc4\xa1\xc4", "�一�"),
        ("utf-16-le", b"\x3d\xd8\n\0", "�\n"),
        ("utf-7", b"+2D0-a", "�a"),
        ("utf-7", b"1+ 1", "1� 1"),
        ("iso2022_jp", b'\x1b[31m\x1b$B$"\x1b[0m$$\x1b(B!', "\x1b[31mあ\x1b[0mい!"),
        ("iso2022_jp", b"\x1b$B-!\x1b(I1\x1b$(D0!\x1b(B", "①ｱ丂"),
        ("iso2022_jp", b"\x1b(0lqk\x1b]0;a long title\x07", "\x1b(0lqk\x1b]0;a long title\x07"),
        ("iso2022_jp", b'\x1b$B)!$"$\x1b(Ba\xe9', "�あ�a�"),
        ("iso2022_kr", b"\x0e0!\nab", "가\nab"),
        ("hz", b"cd ~/a ~{VPND~} ~~ ~", "cd ~/a 中文 ~ ~"),
        ("hz", b"~{VP\nab", "中\nab"),
    ],
)
def test_quirks_of_pythons_decoders_are_absent(name, data, expected):
    for size in (1, len(data)):
        assert read_in_chunks(name, data, size)[0] == expected


def ordered_in_chunks(name, data, size):
    """The engine reads a BOM, so the names that take one are tested through it."""
    decoder, text = sd.Decoder(encoding=name), ""
    for start in range(0, len(data), size):
        text += decoder.feed(data[start : start + size])
        decoder = pickle.loads(pickle.dumps(decoder))
    return text + decoder.close(), decoder.replacements


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        *((name, SAMPLE.encode(name), SAMPLE) for name in WITHOUT_BOM),
        ("utf-8-sig", b"\xef\xbb", "�"),
        ("utf-8-sig", b"\xef\xbb\xbf\xef\xbb\xbfa", "\ufeffa"),
        ("utf-16", b"a\0", "a"),
        ("utf-16", b"\xfe\xff\0a", "a"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bom_chooses_the_form_however_it_is_cut(name, data, expected):
    for size in (1, 2, 3, 7, len(data)):
        assert ordered_in_chunks(name, data, size)[0] == expected


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(WITHOUT_BOM)), damaged)
def test_damage_around_a_bom_reads_the_same_however_it_is_cut(name, data):
    assert ordered_in_chunks(name, data, 1) == ordered_in_chunks(name, data, 1000)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("cp1252", b"\x81\x80\x9d", "\x81€\x9d"),
        ("cp874", b"\x81", "\x81"),
        ("cp1255", b"\xca", "\u05ba"),
        ("koi8-u", b"\xae\xbe", "ўЎ"),
        ("gb18030", b"\x80\x30\n\x80\x80", "€0\n€€"),
        ("gb18030", b"\xa6\xd9", "\ufe10"),
        ("big5hkscs", b"\xa3\xe1\xa1\x45\xa1\xfe", "€‧／"),
    ],
)
def test_browser_readers_follow_the_encoding_standard(name, data, expected):
    for size in (1, len(data)):
        assert read_in_chunks(name, data, size, browser=True) == (expected, [])
    assert reader_for(name).decode(data, True)[0] != expected


def test_read_tells_a_cut_character_from_a_fault():
    reader = reader_for("cp932")
    assert reader.read(b"a\x82", False) == ("a", 1, 0)
    assert reader.read(b"a\x82", True) == ("a", 1, 1)
    assert reader.read(b"a\x82\nb", False) == ("a", 1, 1)


def test_a_real_replacement_character_is_no_fault():
    data = "\ufffd".encode() + b"\xff" + "é".encode() * 500 + b"\xff"
    assert reader_for("utf-8").decode(data, True)[2] == [(1, 3, 1), (502, 1004, 1)]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_shifts_on_its_own(duplicate):
    reader = reader_for("iso2022_jp")
    reader.read(b"\x1b$B", False)
    duplicate(reader).read(b"\x1b(B", False)
    assert reader.read(b'$"', True) == ("あ", 2, 0)
