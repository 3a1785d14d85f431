import pytest
from samples import FRENCH, JAPANESE, RUSSIAN, TEXTS, assert_reads, decoded, legacy_cases

import stream_detect as sd
from stream_detect import Evidence


def test_encoding_is_an_order():
    data = RUSSIAN.encode()
    assert sd.detect(data, encoding="KOI8_R") == sd.Detection("koi8-r", 1.0, None, Evidence.CALLER)
    assert decoded(data, encoding="koi8-r") == data.decode("koi8-r")
    assert decoded(b"1 +IKw-", encoding="utf-7") == "1 €"
    assert decoded(b"\x89PNG\0\1\2", encoding="latin-1") == "\x89PNG\0\1\2"


@pytest.mark.parametrize("make", [sd.Prober, sd.Decoder, lambda **hints: sd.detect(b"", **hints)])
@pytest.mark.parametrize(
    "hints",
    [{"encoding": "klingon"}, {"fallback": "klingon"}, {"candidates": ["utf-8", "klingon"]}],
)
def test_an_unknown_encoding_is_named_in_the_error(make, hints):
    with pytest.raises(sd.UnknownEncodingError, match="klingon"):
        make(**hints)


def test_other_bad_options():
    with pytest.raises(ValueError, match="candidates is empty"):
        sd.Prober(candidates=[])
    with pytest.raises(sd.UnknownEncodingError, match="utf-7 cannot be detected"):
        sd.Prober(candidates=["utf-8", "utf-7"])
    with pytest.raises(TypeError, match="content_type must be a str"):
        sd.Prober(content_type=5)
    with pytest.raises(ValueError, match="errors"):
        sd.Decoder(errors="no such handler")
    with pytest.raises(ValueError, match="max_hold"):
        sd.Decoder(max_hold=-1)


@pytest.mark.parametrize("locale", ["cs", "cs_CZ.UTF-8", "CS-cz"])
def test_language_is_a_prior_and_no_filter(locale):
    assert sd.detect(b"\xe8. 4").encoding == "cp1252"
    assert sd.detect(b"\xe8. 4", language=locale).encoding == "cp1250"
    assert sd.detect(RUSSIAN.encode("cp1251"), language=locale).encoding == "cp1251"


def test_candidates_are_a_filter():
    data = RUSSIAN.encode("cp1251")
    assert sd.detect(data, candidates=["cp1251", "koi8-r"]).encoding == "cp1251"
    assert sd.detect(data, candidates=["latin-1", "utf-8"]).encoding == "iso8859-1"
    assert sd.detect(RUSSIAN.encode(), candidates=["cp1251"]).encoding == "cp1251"
    assert sd.detect(b"plain", candidates=["cp1251"]).encoding == "cp1251"
    assert decoded(RUSSIAN.encode(), candidates=["cp1251"]) == RUSSIAN.encode().decode("cp1251")
    assert decoded(b"caf\xe9 noir", candidates=["utf-8"]) == "caf\ufffd noir"
    assert sd.detect(RUSSIAN.encode(), candidates=["ascii"])[:2] == ("ascii", 0)
    assert_reads("HELLO".encode("cp500"), "HELLO", candidates=["cp500", "utf-16"])


@pytest.mark.parametrize("repeats", [0, 1, 50])
@pytest.mark.parametrize(
    ("name", "wider", "language", "character"),
    [
        ("gbk", "gb18030", "zh-Hans", "𠀀"),
        ("gb2312", "gbk", "zh-Hans", "們"),
        ("shift_jis", "cp932", "ja", "①"),
        ("euc_kr", "cp949", "ko", "똠"),
    ],
)
def test_a_candidate_that_lacks_a_character_is_not_sure(name, wider, language, character, repeats):
    line = TEXTS[language] + "\n"
    assert sd.detect((line * (repeats + 1)).encode(name), candidates=[name]).confidence > 0.99
    data = (line * repeats + character + line).encode(wider)
    for result in sd.detect(data, candidates=[name]), sd.read(data, candidates=[name]).result:
        assert result.encoding == name and result.confidence <= 0.5


@pytest.mark.parametrize("max_hold", [0, 64, 65536])
@pytest.mark.parametrize(("name", "sign"), [("cp864", "%"), ("shift_jis_2004", "\\")])
def test_ascii_that_a_codec_changes_is_read_one_way(name, sign, max_hold):
    line = next(text for encoding, _, text in legacy_cases() if encoding == name) + "\n"
    data = (line.encode(name) + f"50{sign} off\n{sign} ".encode()) * 5
    for size in 1, 50, 1000:
        assert decoded(data, size, candidates=[name], max_hold=max_hold) == data.decode(name)
    assert sd.detect(data, candidates=[name]).confidence > 0.99
    # Before the first high byte, it has gone out as ASCII.
    assert sd.detect(sign.encode() + data, candidates=[name]).confidence <= 0.5


@pytest.mark.parametrize("candidates", [["ascii"], ["ascii", "cp500"]])
def test_damage_lets_no_utf8_past_the_candidates(candidates):
    data = b"\xf0\xee\xa8s t\xc3\xb4 et r.\n"
    for size in 1, 1000:
        text = decoded(data, size, candidates=candidates, max_hold=0)
        assert text == data.decode("ascii", "replace")


@pytest.mark.parametrize("fallback", ["cp1251", "koi8-r", "cp1253"])
def test_fallback_wins_only_when_the_evidence_is_weak(fallback):
    assert sd.detect(b"\xe1", fallback=fallback).encoding == fallback
    assert sd.detect(FRENCH.encode("cp1252"), fallback=fallback).encoding == "cp1252"


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("iso-8859-1", "cp1252", "Two for €5 – “today only”"),
        ("iso-8859-15", "iso8859-15", "5 €"),
        ("windows-1251", "cp1251", "ЪЁЖЩ"),
        ("iso-8859-2", "iso8859-2", bytes(range(0xA1, 0x100)).decode("iso8859-2")),
        ("gb2312", "gb18030", "镕"),
        ("cp850", "cp850", "Ø"),
        ("utf-8", "utf-8", "ע"),
        ("utf-16", "utf-16-le", "上海"),
        ("cp037", "cp037", "A[1]"),
        ("koi8-r", "koi8-r", "only ASCII"),
    ],
)
def test_a_header_stands_however_odd_the_text(label, encoding, text):
    hints = {"content_type": f"text/plain; charset={label}"}
    result = sd.detect(text.encode(encoding), **hints)
    assert (result.encoding, result.evidence, result.overruled) == (encoding, Evidence.HEADER, None)
    assert_reads(text.encode(encoding), text, **hints)


@pytest.mark.parametrize(
    ("label", "claimed", "encoding", "text"),
    [
        ("iso-8859-1", "cp1252", "utf-8", "Grüße"),
        ("iso-8859-1", "cp1252", "cp1251", "Привет"),
        ("iso-8859-1", "cp1252", "cp1250", TEXTS["pl"]),
        ("iso-8859-1", "cp1252", "cp932", JAPANESE),
        ("utf-8", "utf-8", "cp1251", RUSSIAN),
        ("utf-8", "utf-8", "cp1252", "un café noir"),
        ("windows-1251", "cp1251", "koi8-r", RUSSIAN),
        ("utf-16", "utf-16-le", "utf-8", FRENCH),
        ("utf-8", "utf-8", "utf-16-le", FRENCH),
        ("windows-1253", "cp1253", "utf-8-sig", TEXTS["el"]),
    ],
)
def test_the_bytes_overrule_a_header_and_the_result_says_so(label, claimed, encoding, text):
    hints = {"content_type": f"text/html; charset={label}"}
    result = sd.detect(text.encode(encoding), **hints)
    assert (result.encoding, result.overruled) == (encoding, claimed)
    assert_reads(text.encode(encoding), text, **hints)
    decoder = sd.Decoder(**hints)
    decoder.feed(text.encode(encoding))
    decoder.close()
    assert (decoder.result.encoding, decoder.result.overruled) == (encoding, claimed)


def test_a_header_comes_before_a_declaration():
    page = b'<meta charset="iso-8859-5"><p>\xe0'
    assert sd.detect(page)[::3] == ("iso8859-5", Evidence.DECLARATION)
    assert sd.detect(page, content_type="text/html; charset=windows-1251").encoding == "cp1251"
    assert decoded(page, 1).endswith("р")
    assert decoded(page, 1, content_type="text/html; charset=windows-1251").endswith("а")


def test_a_true_declaration_rescues_a_false_header():
    page = '<html><meta charset="iso-8859-15"><p>5 €</p>'
    assert_reads(page.encode("iso8859-15"), page, content_type="text/html; charset=utf-8")


@pytest.mark.parametrize("label", ["utf-7", "rot13", "zlib", "UTF-8, text/html", "none", '"'])
def test_a_useless_label_is_ignored(label):
    text = "1 +IKw- " + FRENCH
    assert_reads(text.encode("cp1252"), text, content_type=f"text/plain; charset={label}")


def test_claimed_text_is_read_as_browsers_read_it():
    assert decoded(b"caf\xe9\x81", content_type="text/plain; charset=latin1") == "café\x81"
    data = "价格是".encode("gbk") + b"\x8012"
    assert decoded(data, content_type="text/plain; charset=gbk") == "价格是€12"


def test_the_decoder_agrees_with_the_name_that_it_gives():
    text = JAPANESE + "10〜12時、東京−大阪"
    assert_reads(text.encode("euc_jp"), text, content_type="text/plain; charset=euc-jp")
    assert_reads("①髙橋".encode("cp51932"), "①髙橋", content_type="text/plain; charset=euc-jp")
