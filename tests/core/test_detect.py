import array
import bz2
import codecs
import gzip
import io
import lzma
import random
import struct
import tarfile
import zipfile

import pytest
from samples import (
    FRENCH,
    JAPANESE,
    LOG_LINE,
    RUSSIAN,
    TEXTS,
    assert_reads,
    cut,
    decoded,
    legacy_cases,
    probed,
)

import stream_detect as sd
from stream_detect._detect import detect_chunks

LEGACY = list(legacy_cases())
WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize(("encoding", "language", "text"), LEGACY, ids=[case[0] for case in LEGACY])
def test_every_legacy_encoding(encoding, language, text):
    data = text.encode(encoding)
    if encoding in ("mac-arabic", "mac-farsi"):
        # These hold ASCII punctuation twice, and files have the ASCII form.
        data = b"".join(c.encode("ascii" if c.isascii() else encoding) for c in text)
    assert_reads(data, text)
    assert sd.detect(data).language == language


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", *WIDE])
def test_unicode_without_a_bom(encoding, language):
    data = TEXTS[language].encode(encoding)
    assert sd.detect(data).encoding == encoding
    assert decoded(data, 3) == TEXTS[language]


@pytest.mark.parametrize("form", ["utf-8", *WIDE])
@pytest.mark.parametrize("text", ["", "a", RUSSIAN])
def test_a_bom_is_named_by_a_codec_that_strips_it(form, text):
    data = ("\ufeff" + text).encode(form)
    name = "utf-8-sig" if form == "utf-8" else form[:6]
    assert sd.detect(data) == probed(data, 1) == sd.Detection(name, 1.0, None, sd.Evidence.BOM)
    assert_reads(data, text)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("iso2022_jp", JAPANESE),
        ("iso2022_jp_ext", JAPANESE + "ｱｲｽ"),
        ("iso2022_jp_2", JAPANESE + TEXTS["ko"]),
        ("iso2022_jp_2004", JAPANESE + "𠮟る"),
        ("iso2022_kr", TEXTS["ko"]),
        ("iso2022_cn", TEXTS["zh-Hans"]),
        ("hz", TEXTS["zh-Hans"]),
    ],
)
def test_seven_bit_encodings(encoding, text):
    text = LOG_LINE * 3 + text
    assert sd.detect(text.encode(encoding)).encoding == encoding
    assert_reads(text.encode(encoding), text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\x1b[1;32mok\x1b(B\x1b[m 12 passed\n",
        '(format t "~{~a~^, ~}" names) ~',
        "add 1+AGE-2 to the C++ build\n",
        "src/a.c\0src/b.c\0include/a.h\0README\0",
        "GIF89a is older than PNG.\n",
        "page one\fpage two" + "\0" * 500,
        "8=FIX.4.2\x019=65\x0135=A\x0149=SERVER\x01",
        "a@example.org,b@example.org,c@example.org",
    ],
)
def test_ascii_that_looks_like_something_else(text):
    assert sd.detect(text.encode()).encoding == "ascii"
    assert_reads(text.encode(), text)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "the deploy went through 🎉\n"),
        ("utf-8", "naïve"),
        ("cp1252", "part;cost\r\nwasher;£0.20\r\nbolt;£1\r\n"),
        ("cp1252", "Water boils at 100°C"),
        ("cp1252", "We can’t open the side door.\r\n"),
        ("cp1252", "Stadt;Größe\r\nLübeck;214\r\nFürth;63\r\n"),
        ("cp1252", "Votre paiement a été accepté"),
        ("cp1252", "«\xa0Il est fermé\xa0»"),
        ("mac-turkish", "DOĞU EKSPRESİ GELMEDİ\n" + TEXTS["tr"]),
        ("gbk", "limit = 5  # 最多显示五条记录\n"),
        # These three are also GBK, cp1251 and cp1250, but valid UTF-8 is taken for that.
        ("utf-8", "ע"),
        ("utf-8", "ͳ"),
        ("utf-8", "RӯNE"),
        ("utf-8", "( ͡° ͜ʖ ͡°)"),
        ("utf-8", "ᴀʙᴄ"),
        ("utf-8", "le son ə se trouve dans beaucoup de mots"),
        ("cp1252", "10 µs"),
        ("cp1252", "“a”"),
        ("cp1255", "בֹּקֶר טוֹב לְכֻלָּם"),
        ("cp437", "██████░░░░ 60%"),
        ("big5", "找不到檔案"),
        ("cp932", "2001,ｹｼｺﾞﾑ,80\r\n2002,ﾎｯﾁｷｽ,350\r\n2003,ｾﾛﾊﾝﾃｰﾌﾟ,150\r\n"),
        ("cp932", "①受付で名前を書く。②番号札を受け取る。㈱髙島商事\r\n"),
        ("cp949", "새로 생긴 커피숖에서 똠방각하를 읽었습니다.\r\n"),
        ("cp850", "╔══════════╗\r\n║ Übersicht ║\r\n╚══════════╝\r\nDer Ordner ist gelöscht.\r\n"),
        ("cp437", "├── src\n│   └── main.c\n└── README\n"),
        ("cp1250", "7\r\n00:10:01,000 --> 00:10:03,000\r\nMyślę, że zaraz przyjdą.\r\n"),
        ("cp1255", "7\r\n00:10:01,000 --> 00:10:03,000\r\nמתי אתה חוזר הביתה?\r\n"),
        ("cp1251", "Завтра привезут яблоки, груши и немного мяты\r\n"),
        ("koi8-r", "ВНИМАНИЕ, ДВЕРИ ЗАКРЫВАЮТСЯ"),
        ("iso8859-8", TEXTS["he"][::-1]),
        ("cp1251", "\x1b[31mОшибка чтения файла\x1b[0m\n" + "\0" * 100),
        ("utf-16-le", LOG_LINE),
        ("utf-16-le", "Приветствие"),
        ("utf-16-le", "ประชาชนไปตลาดเช้า"),
        ("utf-16-le", "上海是一个很大的城市"),
    ],
)
def test_kinds_of_input_that_trip_detectors(encoding, text):
    assert_reads(text.encode(encoding), text)


def test_a_repeated_word_is_evidence_once():
    word = b"x \xe0"
    once = sd.detect(word + b"\n")
    assert once.confidence < 0.999
    assert sd.detect((word + b"\n") * 500).confidence == pytest.approx(once.confidence, abs=0.02)


def test_the_commonest_of_equal_encodings_is_named():
    assert sd.detect(TEXTS["de"].encode("cp1250")).encoding == "cp1252"
    assert sd.detect(JAPANESE.encode("shift_jis")).encoding == "cp932"
    assert sd.detect(TEXTS["ko"].encode("euc_kr")).encoding == "cp949"


@pytest.mark.parametrize(
    ("encoding", "head", "tail"),
    [
        ("cp1251", LOG_LINE, RUSSIAN),
        ("utf-8", LOG_LINE, "é"),
        ("iso8859-15", FRENCH + "\n", "Le cœur de l'offre coûte 12 €."),
        ("cp1250", "It’s the driver’s turn, isn’t it? We’ll see – “soon”.\n", TEXTS["cs"]),
        ("big5hkscs", TEXTS["zh-Hant"], "佢哋喺度等你嘅電話。"),
        ("cp51932", JAPANESE, "髙橋さんと山﨑さん"),
    ],
)
def test_what_comes_last_counts(encoding, head, tail):
    text = head * 3000 + tail
    data = text.encode(encoding)
    assert data.decode(sd.detect(data).encoding) == text
    assert decoded(data, 1460) == text


def test_a_long_body_outweighs_a_utf8_heading():
    assert (
        sd.detect((JAPANESE + "\n").encode() + RUSSIAN.encode("cp1251") * 200).encoding == "cp1251"
    )


@pytest.mark.parametrize("text", [TEXTS["pl"], RUSSIAN * 500, "Grüße"])
def test_damage_does_not_turn_utf8_into_legacy(text):
    assert sd.detect(text.encode() + b"\xc3").encoding == "utf-8"
    damaged = sd.detect(text.encode() + b" \xff " + text.encode())
    assert damaged.encoding == "utf-8"
    assert damaged.confidence < 0.9


def test_a_cut_off_double_byte_character():
    data = TEXTS["zh-Hans"].encode("gbk")[:-1]
    assert sd.detect(data).encoding == "gb18030"
    assert decoded(data) == TEXTS["zh-Hans"][:-1] + "\ufffd"


def _binary_files():
    text = (LOG_LINE * 50).encode()
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("log.txt", text)
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        member = tarfile.TarInfo("logs/log.txt")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    yield from (zipped.getvalue(), tarred.getvalue())
    yield from (module.compress(text) for module in (gzip, bz2, lzma))
    yield b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(50)
    for width in b"\x10", b"\n":
        yield b"GIF89a%b\0\x10\0\x80\0\0" % width + bytes(range(160, 256))
    yield b"%PDF-1.7\n1 0 obj\n<< /Type /Catalog >>\n"
    yield b"\x7fELF\2\1\1" + bytes(200)
    yield bytes([1, 2, 3, 4, 5])
    yield struct.pack("<200i", *range(200))
    yield struct.pack("<100d", *(n / 7 for n in range(100)))
    yield from (random.Random(seed).randbytes(2000) for seed in range(200))


def test_binary_data_is_refused_early():
    for data in _binary_files():
        assert sd.detect(data).encoding is None, data[:64]
        assert sd.Prober().feed(data[:1024]) is sd.ProbingState.ERROR or len(data) < 64
        with pytest.raises(sd.BinaryDataError, match="binary data"):
            decoded(data)


def test_a_table_of_integers_after_a_name_is_binary():
    data = b"plain terminal with eighty columns\n" + struct.pack("<40h", *range(40, 0, -1))
    assert sd.detect(data).encoding is None


def test_pixels_after_a_text_header_are_binary():
    rows = [bytes(random.Random(row).choices(range(100, 256), k=12)) for row in range(48)]
    assert sd.detect(b"P5\n16 48\n255\n" + bytes(4).join(rows)).encoding is None


@pytest.mark.parametrize("wrap", [bytearray, memoryview, lambda data: array.array("B", data)])
def test_any_buffer_will_do(wrap):
    data = wrap(RUSSIAN.encode("koi8-r") * 30)
    assert sd.detect(data).encoding == probed(data, 7).encoding == "koi8-r"
    assert decoded(data, 7) == RUSSIAN * 30


@pytest.mark.parametrize("call", [sd.detect, sd.Prober().feed, sd.Decoder().feed])
@pytest.mark.parametrize("wrong", ["text", "", None, 5])
def test_only_bytes_are_accepted(call, wrong):
    with pytest.raises(TypeError, match=f"expected bytes.*not {type(wrong).__name__}"):
        call(wrong)


@pytest.mark.parametrize("language", ["en", "fr", "pl", "ru", "el", "vi", "ja", "ko", "zh-Hant"])
def test_the_language_of_unicode_text_comes_on_request(language):
    data = TEXTS[language].encode()
    assert sd.detect(data).language is None
    assert sd.detect(data, with_language=True).language == language
    assert sd.detect(codecs.BOM_UTF8 + data, with_language=True).language == language


@pytest.mark.parametrize("text", ["", "12345", "यह एक छोटा वाक्य है"])
def test_no_language_is_made_up(text):
    assert sd.detect(text.encode(), with_language=True).language is None


@pytest.mark.parametrize("size", [1000, 1 << 18])
@pytest.mark.parametrize(
    ("encoding", "head", "tail"),
    [
        ("ascii", LOG_LINE, ""),
        ("utf-8", LOG_LINE, "é"),
        ("utf-8", JAPANESE, ""),
        ("utf-8-sig", RUSSIAN, ""),
        ("utf-16", JAPANESE + "🎉", ""),
        ("cp932", JAPANESE, ""),
        ("cp1251", RUSSIAN, LOG_LINE * 30_000),
        ("koi8-r", "\0" * 100, RUSSIAN),
        ("iso8859-15", FRENCH + "\n", "Le cœur de l'offre coûte 12 €."),
        ("cp1140", FRENCH, ""),
        ("iso2022_jp_ext", JAPANESE, "ｱｲｽ"),
    ],
    ids=lambda value: value[:14].encode("ascii", "ignore").decode().strip("\0"),
)
def test_chunks_of_a_large_file_give_the_answer_for_all_of_it(encoding, head, tail, size):
    data = (head * (2_200_000 // len(head.encode(encoding))) + tail).encode(encoding)
    result = detect_chunks(cut(data, size))
    assert result.encoding == sd.detect(data).encoding == encoding
    assert result.confidence > 0.9


def test_a_name_that_earlier_chunks_may_not_fit_is_not_confident():
    data = JAPANESE.encode("cp932") * 15_000 + RUSSIAN.encode("cp1251") * 40_000
    assert detect_chunks(cut(data, 1 << 16)).confidence <= 0.5


@pytest.mark.parametrize("start", [b"\x7fELF", LOG_LINE.encode()])
def test_chunks_of_binary_data_are_not_read_to_the_end(start):
    chunks = iter([start, *[random.Random(0).randbytes(1 << 16)] * 40])
    assert detect_chunks(chunks).encoding is None
    assert next(chunks, None)
