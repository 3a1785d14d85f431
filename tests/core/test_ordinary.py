"""Ordinary text is never changed, junk beside it costs none of it, and confidence is earned."""

import random
import unicodedata

import pytest

import stream_detect as sd
from stream_detect._detect import detect_chunks

IDLE = b"2027-01-01 09:00:00 INFO worker idle\n"
RUSSIAN_LOG = "".join(f"09:00:00 INFO пользователь {n} вошёл в систему\n" for n in range(1200))


def chunks(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def decode(data, **options):
    decoder = sd.Decoder(**options)
    return "".join(map(decoder.feed, chunks(data, 4096))) + decoder.close()


@pytest.mark.parametrize("form", ["{0}", "value {0} here\n", "a{0}b\nnext {0}\n"])
def test_valid_utf8_is_never_changed(form):
    rng = random.Random(1)
    codes = [*rng.sample(range(0x800), 300), *rng.sample(range(0x800, 0x20000), 300)]
    for character in map(chr, codes):
        if unicodedata.category(character) in ("Cn", "Cs"):
            continue
        text = form.format(character)
        data, decoder = text.encode(), sd.Decoder()
        flushed = [decoder.feed(line) + decoder.flush() for line in data.splitlines(True)]
        assert "".join(flushed) + decoder.close() == decode(data) == text
        assert sd.detect(data).encoding in ("ascii", "utf-8")


@pytest.mark.parametrize(
    ("before", "text", "name"),
    [
        *[(x, "这是一句中文句子", "hz") for x in ("~/src\n", "a ~~ b\n", "a~\nb", "~{OP~} ")],
        *[(x, "日本語です", "iso2022_jp") for x in ("\x1b[1mok\x1b[m\n", "\x1b(0lqk\x1b(B\n")],
        ("a\x0fb\n", "한국어", "iso2022_kr"),
    ],
)
def test_ascii_that_the_codec_would_misread_halves_the_confidence(before, text, name):
    data = before.encode() + text.encode(name)
    assert decode(data) == before + text
    assert sd.detect(data).encoding == name
    assert sd.detect(data).confidence <= 0.5 < sd.detect(IDLE + text.encode(name)).confidence


@pytest.mark.parametrize("magic", [b"\x1a\x01", b"\x1e\x02"])
def test_terminfo_is_binary(magic):
    header = magic + b"\x20\0\x26\0\x0f\0\x9d\x01\xc0\x04"
    data = header + b"xterm|xterm terminal emulator X\0" + b"\0\1" * 19 + b"\xff" * 800
    assert sd.detect(data).encoding is None


def test_a_drawing_may_be_full_of_the_glyphs_of_controls():
    rng = random.Random(1)
    pieces = [b"Score ", b"Exit ", b"\xb0\xb1", *chunks(b"\1\2\3\4\5\6\x10\x11\x18\x19", 1)]
    rows = [b"\xba " + b" ".join(rng.choices(pieces, k=20)) + b" \xba" for _ in range(20)]
    data = b"\r\n".join([b"\xc9" + b"\xcd" * 70 + b"\xbb", *rows, b""])
    assert sd.detect(data).encoding == "cp437"
    assert decode(data) == data.decode("cp437")


@pytest.mark.parametrize("size", [16, 200, 3000])
def test_names_between_blobs_are_kept(size):
    rng = random.Random(size)
    names = ["José García", "Müller", "Иван Петров", "山田太郎", "Zoë", "Łukasz", "Ελένη"]
    rows = [
        b"INSERT INTO t VALUES ('%b','%b');\n" % (n.encode(), rng.randbytes(size)) for n in names
    ]
    text = decode(b"-- MySQL dump\n" + b"".join(rows))
    assert [name for name in names if name not in text] == []


@pytest.mark.parametrize(
    ("line", "name"),
    [("OK\r\n", "ascii"), ("Verbindung geöffnet\n", "cp1252"), ("接続しました\n", "cp932")],
)
def test_a_first_line_before_a_handshake_is_kept(line, name):
    for seed in range(5):
        hello = b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03" + random.Random(seed).randbytes(500)
        assert decode(line.encode(name) + hello).startswith(line)


def test_a_nul_does_not_make_junk_of_an_odd_field():
    text = "Le marché ouvre à huit heures, près de la gare.\n" * 3 + "½×¾÷±¬¦¤þðÿ\0suite\n"
    assert "\ufffd" not in decode(text.encode("cp1252"))


def test_junk_does_not_sway_the_lines_around_it():
    log = RUSSIAN_LOG[: RUSSIAN_LOG.index("\n", 9000) + 1]
    for seed in range(4):
        data = log.encode("cp1251") + random.Random(seed).randbytes(9000) + b"\n"
        data += log.encode("cp1251")
        text, result = decode(data), sd.detect(data)
        assert text.startswith(log) and text.endswith(log)
        assert result.encoding == "cp1251" and 0.4 < result.confidence <= 0.5


@pytest.mark.parametrize(("head", "name"), [(2000, "utf-8"), (1000, None)])
def test_a_binary_part_gets_one_answer_however_it_is_cut(head, name):
    data = IDLE * head + random.Random(1).randbytes(70_000) + RUSSIAN_LOG.encode() * 3
    result = sd.detect(data)
    assert result.encoding == name
    assert detect_chunks(chunks(data, 5000)) == result


def test_a_little_utf16_halves_the_confidence_in_utf8():
    log = RUSSIAN_LOG.encode()
    result = sd.detect(
        log + ("The service has started, code 000\r\n" * 4).encode("utf-16-le") + log
    )
    assert result.encoding == "utf-8" and result.confidence <= 0.5


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize(
    "after", ["", "Now this is plain text again\n", "id,name,value\n1,bob,2\n"]
)
def test_ebcdic_cards_are_read_and_can_be_left(end, after):
    cards = "", "       IDENTIFICATION DIVISION.", "       PROGRAM-ID. HELLO.", "       STOP RUN."
    text = "".join(card.ljust(80) + end for card in cards)
    assert decode(text.encode("cp037") + after.encode()) == text + after


def test_a_file_waits_for_late_evidence(tmp_path):
    text = "120円\n" + IDLE.decode() * 3800 + "これは日本語の文章です。よろしくお願いします。\n" * 5
    path = tmp_path / "late.txt"
    path.write_bytes(text.encode("cp932"))
    with sd.open(path) as file:
        assert file.read() == sd.read(path).text == path.read_text("detect") == text
    decoder = sd.Decoder()
    streamed = "".join(map(decoder.feed, chunks(path.read_bytes(), 4096))) + decoder.close()
    assert streamed == text or decoder.result.confidence <= 0.5


def test_the_words_on_both_sides_of_junk_in_a_line_are_kept():
    words = "Поезд отправляется через десять минут"
    junk = b"\1\5\x10" + random.Random(1).randbytes(30).replace(b"\n", b"") + b"\4"
    line = b" ".join([words.encode("cp1251"), junk, words.encode("cp1251")])
    assert decode(RUSSIAN_LOG[:400].encode("cp1251") + b"\n" + line).count(words) == 2


ORDER = {
    "cp1251": "Мы получили ваш заказ, и он будет доставлен завтра.",
    "cp932": "ご注文の商品は明日届きます。",
    "cp950": "您的訂單將於明天送達。",
    "gb18030": "您的订单将于明天送达。",
}


def table(row, value):
    chance, names = random.Random(0), ["Bosch", "Makita", "order", "item", "total", "status"]
    numbers = (chance.randrange(10 ** chance.randint(1, 6)) for _ in range(1500))
    return "".join(row.format(chance.choice(names), number, value) + "\r\n" for number in numbers)


@pytest.mark.parametrize(
    "row", ["{1};{2};2020", "{0}|{2}|{1}", "<td class={0}>{2}</td>", "{0}={2}", "{0} {1}{2}"]
)
@pytest.mark.parametrize(
    ("value", "encoding"),
    [("кг", "cp1251"), ("шт", "cp1251"), ("○", "cp932"), ("否", "cp950"), ("是", "gb18030")],
)
def test_a_value_that_is_repeated_down_a_table_waits_for_real_evidence(row, value, encoding):
    rows = table(row, value)
    alone = sd.read(rows.encode(encoding))
    assert alone.text == rows or alone.result.confidence < 0.99
    text = rows + f"{ORDER[encoding]}\r\n" * 5
    assert sd.read(text.encode(encoding)).text == text
