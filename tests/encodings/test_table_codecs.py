import codecs
import io

import pytest

import stream_detect._encodings  # noqa: F401

CASES = [
    ("euc-tw", "a一乂\n", b"a\xc4\xa1\x8e\xa2\xa1\xa1\n"),
    ("viscii", "Việt Ẳ", b"Vi\xaet \x02"),
    ("cp51932", "あ①纊～ｱ丂", b"\xa4\xa2\xad\xa1\xf9\xa1\xa1\xc1\x8e\xb1\x8f\xb0\xa1"),
    ("iso2022_cn", "中文體a", b"\x1b$)A\x0eVPND\x0f\x1b$)G\x0e|U\x0fa"),
    ("x-mswin-936", "共€1 €", b"\xb9\xb2\x801 \x80"),
    ("tcvn3", "Việt Đ", b"Vi\xd6t \xa7"),
    ("kamenicky", "Příliš ž", b"P\xa9\xa1li\xa8 \x91"),
    ("mazovia", "Żółć ─", b"\xa1\xa2\x92\x8d \xc4"),
    ("mik", "Ая №", b"\x80\xbf \xd5"),
    ("ibm870", "Łódź\n", b"\xba\xce\x84\xb7\x25"),
    ("cp1025", "Счёт 1", b"\xdf\xb6\x44\xac\x40\xf1"),
    ("cp1047", "[a]\n", b"\xad\x81\xbd\x15"),
    ("ibm278", "Åä¤\n", b"\x5b\xc0\x5a\x25"),
    ("cp1143", "Åä€\n", b"\x5b\xc0\x5a\x25"),
    ("x-user-defined", "a\uf7ff", b"a\xff"),
]


@pytest.mark.parametrize(("name", "text", "data"), CASES)
def test_every_way_of_using_a_codec(name, text, data):
    assert text.encode(name) == data
    assert data.decode(name) == str(memoryview(data), name.upper()) == text
    assert "".join(codecs.iterdecode((bytes([byte]) for byte in data), name)) == text
    assert b"".join(codecs.iterencode(text, name)).decode(name) == text
    assert codecs.getreader(name)(io.BytesIO(data)).read() == text
    codecs.getwriter(name)(written := io.BytesIO()).write(text)
    assert written.getvalue() == data


@pytest.mark.parametrize(("name", "text", "data"), CASES)
def test_a_text_file_can_tell_and_seek(name, text, data):
    file = io.TextIOWrapper(io.BytesIO(data), name)
    file.read(1)
    place = file.tell()
    file.read()
    file.seek(place)
    assert file.read() == text[1:]


@pytest.mark.parametrize("name", ["euc-tw", "viscii", "cp51932", "iso2022_cn"])
def test_whatever_encodes_comes_back(name):
    everything = "".join(map(chr, [*range(0x20, 0xD800), *range(0xE000, 0x30000)]))
    data = everything.encode(name, "ignore")
    assert len(data) > 200
    assert data.decode(name).encode(name) == data


@pytest.mark.parametrize("name", ["euc-tw", "cp51932", "iso2022_cn"])
def test_error_handlers(name):
    data = b"a\xffb"
    assert data.decode(name, "replace") == "a\ufffdb"
    assert data.decode(name, "ignore") == "ab"
    assert data.decode(name, "surrogateescape").encode(name, "surrogateescape") == data
    with pytest.raises(UnicodeDecodeError) as caught:
        data.decode(name)
    assert (caught.value.encoding, caught.value.start, caught.value.end) == (name, 1, 2)
    assert "😀".encode(name, "xmlcharrefreplace") == b"&#128512;"
    with pytest.raises(UnicodeEncodeError, match=name):
        "😀".encode(name)
