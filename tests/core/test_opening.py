import random
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import JAPANESE, LOG_LINE, RUSSIAN, TEXTS, assert_reads, cut, decoded, probed

import stream_detect as sd
from stream_detect._layout.opening import LONGEST_OPENING, Layout, judge_opening
from stream_detect._model import load
from stream_detect._settings import NO_HINTS

TELNET = [
    b"\xff\xfd\x18\xff\xfd\x20\xff\xfd\x23\xff\xfd\x27",
    b"\xff\xfb\x01\xff\xfb\x03",
    b"\xff\xfe\x01",
    b"\xff\xfe\x01\xff\xfb\x03\xff\xfd\x1f",
    b"\xff\xfd\x18\xff\xfa\x18\x01\xff\xf0",
]
SERIAL = [b"\0\xff\xfe\x06\x98\xe0\x12\x05", b"\xf8\x80\x10\xfe\x04\0\xe6\x18\x86\x06\x9e"]
BANNERS = [
    ("ascii", "\r\nUser Access Verification\r\n\r\nUsername: "),
    ("ascii", "login: "),
    ("utf-8", "Добро пожаловать на сервер\r\n"),
    ("cp1251", "Добро пожаловать на сервер\r\n"),
]


def judged(head, final=True):
    load()
    return judge_opening(head, NO_HINTS, False, final)


@pytest.mark.parametrize("rows", [1, 50])
@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("ascii", "7\x011\x010\x01\\N\x013\n"),
        ("utf-8", "4\x01Köhler\x011\x010\x01\\N\n"),
        ("cp1252", "4\x01Köhler\x01Düsseldorf\x010\x01\\N\n"),
        ("utf-8", "9\x01a\x02b\x02c\x01k\x03v\x01東京\n"),
        ("ascii", "1\x1f2\x1f3\x1e4\x1f5\x1f6\x1e"),
        ("cp1251", "12\x1fСмирнов\x1fНовгород\x1e"),
        ("cp932", "12\x1f山田太郎\x1f東京都港区\x1e"),
        ("ascii", "\x0bMSH|^~\\&|LAB|WARD|20270301||ORU^R01|77|P|2.5\r\x1c\r"),
        ("ascii", "\x02W 12.5 kg\x03\x02W 13.0 kg\x03"),
        ("utf-8", "þIDþ\x14þFROMþ\x14þPAGESþ\r\n"),
        ("cp1252", "þIDþ\x14þFROMþ\x14þPAGESþ\r\nþX7þ\x14þJörgþ\x14þ4þ\r\n"),
        ("utf-16", "þIDþ\x14þFROMþ\x14þPAGESþ\r\n"),
    ],
)
def test_controls_that_frame_text_are_text(encoding, row, rows):
    assert_reads((row * rows).encode(encoding), row * rows)


@pytest.mark.parametrize(
    "text",
    [
        "GIF89a\nGIF87a\nPNG\n",
        "GIF89a\n" + LOG_LINE * 9,
        "%PDF-1.4 is the oldest version that we accept.\n",
        "%PDF-1.7\nis the line that such a file starts with.\n" + LOG_LINE * 9,
        "!<arch>\nstarts a static library.\n",
        "RIFF\nAIFF\nFLAC\n",
        "bwa mem ~{REFERENCE_GENOME_FASTA} reads.fq\n",
        "cp ~{INPUT_BAM} ~{OUTPUT_DIRECTORY}/~{SAMPLE}.bam && echo ~{A}~{B}\n",
        "echo ~{" + "LONG_NAME_" * 12 + "}\n",
    ],
)
def test_text_that_starts_like_something_else(text):
    assert sd.detect(text.encode()).encoding == probed(text.encode(), 1).encoding == "ascii"
    assert_reads(text.encode(), text)


@pytest.mark.parametrize("noise", TELNET + SERIAL)
@pytest.mark.parametrize(("encoding", "banner"), BANNERS)
def test_noise_before_a_banner_is_no_evidence(noise, encoding, banner):
    data = noise + banner.encode(encoding)
    result = sd.detect(data)
    assert result.encoding == probed(data, 1).encoding == encoding
    assert result.confidence <= 0.5
    opening = judged(data)
    assert opening.layout is Layout.ASCII
    assert data[opening.noise :].decode(encoding).endswith(banner)


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("noise", TELNET + SERIAL)
@pytest.mark.parametrize(("encoding", "banner"), BANNERS)
def test_a_decoder_replaces_noise_and_gives_the_banner_without_waiting_for_the_end(
    noise, encoding, banner, size
):
    decoder = sd.Decoder()
    text = "".join(map(decoder.feed, cut(noise + banner.encode(encoding), size))) + decoder.flush()
    assert text.endswith(banner)
    assert decoder.replacements.total == text.count("\ufffd") > 0
    assert decoder.replacements[0].offset == 0


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("start", "encoding", "rows"),
    [
        (TELNET[2], "ascii", ["", "Welcome to the router", "login: "]),
        (SERIAL[1] + b"\r\n", "cp1251", ["Загрузка системы завершена", "Введите пароль"]),
        (SERIAL[0] + b"\xea\xd1\x8b\xa3G\r\n", "cp1252", ["Gerät ist bereit, bitte anmelden"]),
        (b"", "cp1252", ["4\x01Köhler\x011\x01\\N", "5\x01Düsseldorf\x010\x01\\N"]),
        (b"", "cp1252", ["þIDþ\x14þFROMþ", "þX7þ\x14þJörgþ"]),
        (b"", "ascii", ["GIF89a", "bwa mem ~{REFERENCE_GENOME_FASTA} reads.fq"]),
        (b"", "utf-16-le", ["拒绝访问。"]),
        (b"", "hz", ["subject", TEXTS["zh-Hans"]]),
    ],
)
async def test_lines_come_after_any_opening_that_is_text(start, encoding, rows):
    async def source():
        for chunk in cut(start + "".join(row + "\r\n" for row in rows).encode(encoding), 5):
            yield chunk

    lines = [line.lstrip("\ufffd") async for line in sd.lines(source())]
    assert lines == [""] * start.count(b"\n") + rows


@pytest.mark.parametrize("text", ["ā ir burts\n", "丁先生今天不在办公室\n", "！注意\r\n", "\n"])
def test_utf16_that_starts_like_a_telnet_option_keeps_its_bom(text):
    assert_reads(("\ufeff" + text).encode("utf-16-le"), text)


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "line",
    [
        "完成",
        "拒绝访问。",
        "参数错误。",
        "操作成功",
        "找不到檔案。",
        "エラー",
        "完了しました。",
        "오류",
        "中止",
    ],
)
def test_a_short_cjk_line_in_utf16_without_a_bom(line, form):
    data = (line + "\r\n").encode(form)
    assert sd.detect(data).encoding == form
    assert_reads(data, line + "\r\n")


@pytest.mark.parametrize("encoding", ["cp1047", "cp278", "cp1147"])
def test_a_header_may_name_any_ebcdic_page(encoding):
    label = {"cp1047": "IBM-1047", "cp278": "IBM278", "cp1147": "IBM01147"}[encoding]
    assert_reads("[ok]".encode(encoding), "[ok]", content_type=f"text/plain; charset={label}")


@pytest.mark.parametrize("nuls", [1020, 1024, 2044, 2048, 5000])
@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-le", "utf-32-be"])
def test_text_after_any_length_of_padding(encoding, nuls):
    data = bytes(nuls) + RUSSIAN.encode(encoding)
    assert sd.detect(data).encoding == probed(data, 100).encoding == encoding


def test_noise_with_no_text_after_it_is_binary_by_the_end():
    data = struct.pack("<100i", *range(100))
    assert judged(data, final=False) is None
    assert judged(data).layout is Layout.BINARY
    with pytest.raises(sd.BinaryDataError):
        decoded(data)


PIECES = [
    *TELNET,
    *SERIAL,
    *b"\0 \0\0\0\0\0\0\0\0\0 \n \r\n \x01 \x1e \xff \xfe \xef\xbb\xbf @@@@ abcd 1".split(b" "),
    *(b" ", b"GIF89a", b"%PDF-1.4", b"RIFF", b"WAVE", b"BZh91AY&SY", LOG_LINE.encode()),
    *(RUSSIAN[:9].encode(name) for name in ("utf-8", "cp1251", "utf-16-le", "utf-32-be")),
    *(JAPANESE[:9].encode(name) for name in ("utf-8", "cp932", "utf-16-be")),
    TEXTS["de"][:20].encode("cp273"),
    random.Random(0).randbytes(50),
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map(b"".join))
def test_an_early_answer_is_the_one_for_the_whole(data):
    whole = judged(data)
    for length in range(len(data) + 1):
        assert judged(data[:length], final=False) in (None, whole)


@pytest.mark.parametrize("piece", [b"\0", b"\xff\xfb\x01", b"\x05\x06\x10", b"\xff\xfa"])
def test_the_wait_is_bounded(piece):
    assert judged((piece * LONGEST_OPENING)[:LONGEST_OPENING], final=False)


def test_noise_that_is_full_of_line_ends_is_judged_at_once():
    assert judged(SERIAL[0] * 8 + b"\x05" + b"\x81\n" * 48)


@pytest.mark.parametrize("text", ["फ़ाइल\nबाहर\n", "नमस्ते\nआज मौसम अच्छा है\n"])
def test_a_bom_before_hindi_is_no_telnet_command(text):
    for size in 1, 1000:
        assert decoded(("\ufeff" + text).encode("utf-16-le"), size) == text


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
def test_gujarati_is_not_a_column_of_short_lines(form):
    text = "નમસ્તે\r\n" + LOG_LINE
    assert decoded(text.encode(form)) == text


def test_a_flushed_row_with_controls_between_its_letters_is_ascii():
    row, decoder = "0\x04Y\x04There\x0470\x04b\x04\r\n", sd.Decoder()
    assert decoder.feed(row.encode()) + decoder.flush() == row


@pytest.mark.parametrize(
    "lines",
    [
        [("\n", "ascii"), (LOG_LINE, "utf-16-le")],
        [("\n", "ascii"), (LOG_LINE, "utf-16")],
        [("Ubuntu\r\n", "utf-16-le"), (RUSSIAN + "\r\n", "cp1251")],
        [("Done.\r\n", "utf-16-le"), (JAPANESE + "\r\n", "utf-8")],
    ],
)
def test_a_switch_of_layout_within_the_first_window(lines):
    data = b"".join(text.encode(name) for text, name in lines)
    for size in 1, 1000:
        assert decoded(data, size) == "".join(text for text, _ in lines)


def test_an_opening_that_has_been_judged_stays_so_as_more_bytes_come():
    """A `Prober` stops at fixed places, so when the layout is known must not depend on the cuts."""
    chance = random.Random(3)
    for _ in range(60):
        runs = [bytes([chance.randrange(128, 256)]) * chance.choice([1, 5, 14]) for _ in range(30)]
        data = b"".join(runs)
        is_judged = [
            bool(judge_opening(data[:end], NO_HINTS, False, False)) for end in range(1, 200)
        ]
        assert is_judged == sorted(is_judged), data
