"""A confidence above 0.5 promises that Python decodes the data with that name."""

import codecs
import random

import pytest
from samples import FRENCH, JAPANESE, LOG_LINE, RUSSIAN, TEXTS, cut, legacy_cases, probed

import stream_detect as sd
from stream_detect import _detect

UNICODE = ["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
WRITERS = [
    *((encoding, text) for encoding, _, text in legacy_cases()),
    *((encoding, text) for encoding in UNICODE for text in (FRENCH, RUSSIAN, JAPANESE, LOG_LINE)),
    *[("iso2022_jp", JAPANESE), ("iso2022_kr", TEXTS["ko"]), ("hz", TEXTS["zh-Hans"])] * 3,
]
CESU_EMOJI = "\ud83d\ude80".encode(errors="surrogatepass")
STRAYS = [
    *(bytes([byte]) for byte in b"\0\n\x0e\x1b~\x80\x81\x8f\x9d\xa0\xc3\xca\xfe\xff"),
    *(CESU_EMOJI, codecs.BOM_UTF8, b"\xad\xa1", b"\xa3\xe1", b"\x1b$B-!\x1b(B", bytes(1100)),
]
LABELS = ["latin1", "utf-8", "gbk", "euc-jp", "big5", "sjis", "utf-16", "iso-2022-jp", "cp1255"]


def damaged_document(chance):
    """Lines by one or two writers, with a few bytes lost or added; and a header, true or false."""
    writers = chance.choices(WRITERS, k=chance.choice([1, 1, 2]))
    data = b"".join(
        ((text[: chance.choice([3, 12, 200])] + "\n") * chance.choice([1, 1, 4, 90])).encode(name)
        for name, text in writers
    )
    for _ in range(chance.choice([0, 1, 1, 3])):
        at = chance.choice([0, len(data), *chance.choices(range(len(data) + 1), k=4)])
        data = data[:at] + chance.choice([b"", *STRAYS]) + data[at + chance.randrange(2) :]
    label = chance.choice([None, None, writers[0][0], chance.choice(LABELS)])
    return data, {"content_type": label and f"text/plain; charset={label}"}


def assert_keeps_its_word(result, data):
    if result.encoding and result.confidence > 0.5:
        decoder = codecs.getincrementaldecoder(result.encoding)()
        decoder.decode(data)
        assert len(decoder.getstate()[0]) < 4


def check_document(seed):
    data, hints = damaged_document(random.Random(seed))
    assert_keeps_its_word(sd.detect(data, **hints), data)
    assert_keeps_its_word(_detect.detect_chunks(cut(data, 999), **hints), data)
    # A Prober answers for the bytes that it has looked at, which are all of them unless it is done.
    prober = sd.Prober(**hints)
    prober.feed(data)
    if not prober.done:
        assert_keeps_its_word(prober.close(), data)


@pytest.mark.parametrize("seeds", cut(range(2000), 200), ids=str)
def test_a_confident_name_decodes_damaged_and_mixed_data(seeds, monkeypatch):

    for seed in seeds:
        check_document(seed)


@pytest.mark.parametrize("repeats", [1, 400])
@pytest.mark.parametrize(
    ("start", "end", "content_type", "encoding"),
    [
        (JAPANESE.encode("iso2022_jp"), b'\x1b$B-!-"\x1b(B\n', None, "iso2022_jp"),
        (FRENCH.encode("cp1252"), b" \x9d\n", "text/plain; charset=iso-8859-1", "cp1252"),
        (RUSSIAN.encode(), b"\xd0\n", None, "utf-8"),
        (LOG_LINE.encode(), b"shipped %b\n" % CESU_EMOJI, None, "utf-8"),
        (RUSSIAN.encode(), CESU_EMOJI * 30, None, "utf-8"),
        (RUSSIAN.encode("utf-8-sig"), b"\xff\n", None, "utf-8-sig"),
        (RUSSIAN.encode("utf-16-le"), b"\0\xd8.\0", None, "utf-16-le"),
    ],
)
def test_damage_keeps_the_name_and_halves_the_confidence(
    start, end, content_type, encoding, repeats
):
    result = sd.detect(start * repeats + end, content_type=content_type)
    assert result.encoding == encoding
    assert 0 < result.confidence <= 0.5


def test_a_prober_doubts_what_only_a_browser_decodes():
    result = probed(
        FRENCH.encode("cp1252") + b" \x9d\n", content_type="text/plain; charset=iso-8859-1"
    )
    assert (result.encoding, result.confidence <= 0.5) == ("cp1252", True)


def test_legacy_text_overrules_a_utf8_bom():
    result = sd.detect(codecs.BOM_UTF8 + RUSSIAN.encode("cp1251"))
    assert (result.encoding, result.overruled) == ("cp1251", "utf-8-sig")
    assert result.confidence <= 0.5


def test_the_euro_of_windows_gbk_has_a_name_that_decodes_it():
    data = TEXTS["zh-Hans"].encode("gbk") + b" \x8025\n"
    assert data.decode(sd.detect(data).encoding) == TEXTS["zh-Hans"] + " €25\n"
