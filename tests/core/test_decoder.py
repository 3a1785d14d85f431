import pickle
import random

import pytest
from samples import FRENCH, JAPANESE, LOG_LINE, RUSSIAN, TEXTS, cut, decoded

import stream_detect as sd


def encoded(lines):
    return b"".join((text + "\n").encode(encoding) for text, encoding in lines)


def plain(lines):
    return "".join(text + "\n" for text, _ in lines)


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_ten_megabytes_of_ascii_come_out_at_once_and_the_next_line_right(encoding):
    decoder = sd.Decoder()
    chunk = LOG_LINE * 1400
    for _ in range(10_000_000 // len(chunk) + 1):
        assert decoder.feed(chunk.encode()) == chunk
    line = "ошибка: не удалось открыть файл\n"
    assert decoder.feed(line.encode(encoding)) + decoder.close() == line
    assert decoder.result.encoding == encoding


@pytest.mark.parametrize("line", ["hello\n", "ok\n", "+\r\n", "déjà vu\n", "привет\n", "你好\n"])
def test_a_first_line_of_ascii_or_utf8_does_not_wait(line):
    assert sd.Decoder().feed(line.encode()) == line


def test_an_opening_waits_until_flushed():
    decoder = sd.Decoder()
    assert decoder.feed(b"login: ") == ""
    assert (decoder.held, decoder.holds_line) == (7, False)
    assert decoder.flush() == "login: "
    assert decoder.feed(b"x") == "x"


def test_a_utf8_stream_does_not_wait_for_line_ends():
    decoder = sd.Decoder()
    decoder.feed("première ligne\n".encode())
    assert decoder.feed("Numéro de café : ".encode()) == "Numéro de café : "


def test_doubtful_text_waits_and_so_does_what_is_behind_it():
    decoder = sd.Decoder()
    assert decoder.feed(b"start here\nx \xe0\nplain\n") == "start here\nx "
    assert (decoder.held, decoder.holds_line) == (8, True)
    assert decoder.result.encoding == "cp1252"
    assert decoder.feed(RUSSIAN.encode("cp1251") + b"\n") == f"а\nplain\n{RUSSIAN}\n"
    assert decoder.held == 0


def test_ebcdic_pages_that_stay_in_doubt_wait_no_longer_than_max_hold():
    decoder = sd.Decoder(max_hold=4096)
    decoder.feed(("Customer number and account balance for the month\n" * 3).encode("cp037"))
    held = []
    for number in range(1000):
        decoder.feed(f"total [{number}] ! done\n".encode("cp037"))
        held.append(decoder.held)
    assert 0 < max(held) <= 4096


@pytest.mark.parametrize("max_hold", [0, 40, 1000, 65536])
def test_no_more_than_max_hold_waits(max_hold):
    decoder = sd.Decoder(max_hold=max_hold)
    given = returned = 0
    for chunk in cut(b"start here\nx \xe0\n" + LOG_LINE.encode() * 2000, 13):
        given += len(chunk)
        returned += len(decoder.feed(chunk))
        assert given - returned <= max(max_hold, 12)
    assert given == returned


def test_flush_keeps_half_a_character_and_half_a_bom():
    for data in "déjà".encode(), "déjà".encode("utf-8-sig"), JAPANESE.encode("cp932"):
        for end in (1, len(data) - 1) if data[0] == 0xEF else (len(data) - 1,):
            decoder = sd.Decoder()
            early = decoder.feed(data[:end]) + decoder.flush()
            assert decoder.held == 0
            text = early + decoder.feed(data[end:]) + decoder.close()
            assert text == decoded(data)
            assert early == (text[:-1] if end > 1 else "")


def test_a_forced_guess_is_revised_for_later_text():
    decoder = sd.Decoder()
    assert decoder.feed(b"step \xe0\n") + decoder.flush() == "step à\n"
    assert decoder.feed(RUSSIAN.encode("cp1251")) + decoder.close() == RUSSIAN
    assert decoder.result.encoding == "cp1251"


@pytest.mark.parametrize(
    ("language", "encoding"),
    [("fr", "cp1252"), ("pl", "cp1250"), ("ru", "cp866"), ("ja", "cp932"), ("zh-Hans", "gbk")],
)
@pytest.mark.parametrize("share", [0.03, 0.5, 0.97])
def test_moves_between_utf8_and_legacy_are_no_errors(language, encoding, share):
    rng, text = random.Random(1), TEXTS[language]
    lines = []
    for _ in range(300):
        start = rng.randrange(len(text) - 14)
        phrase = text[start : start + rng.randrange(14, 40)]
        lines.append((f"12:00:07 {phrase}", "utf-8" if rng.random() < share else encoding))
    assert decoded(encoded(lines), 4096, errors="strict") == plain(lines)


def test_a_move_from_iso2022_to_utf8_and_back():
    lines = [(JAPANESE, "iso2022_jp"), (RUSSIAN, "utf-8"), (JAPANESE, "iso2022_jp")]
    assert decoded(encoded(lines), 5, errors="strict") == plain(lines)


@pytest.mark.parametrize(
    ("encoding", "text", "lookalike"),
    [
        ("cp1251", TEXTS["uk"], "Ні"),
        ("gbk", TEXTS["zh-Hans"], "注"),
        ("cp1250", TEXTS["pl"], "ÓŻ"),
    ],
)
def test_legacy_lines_that_happen_to_be_valid_utf8(encoding, text, lookalike):
    lookalike.encode(encoding).decode("utf-8")
    lines = [(text, encoding)] * 10 + [(lookalike, encoding), (text, encoding)]
    assert decoded(encoded(lines)) == plain(lines)
    lines = [(lookalike, encoding), (text, encoding)]
    assert decoded(encoded(lines)) == plain(lines)
    lines = [(FRENCH, "utf-8")] * 10 + [(f"{lookalike} {text}", encoding)]
    assert decoded(encoded(lines)) == plain(lines)


def test_odd_utf8_waits_only_until_the_stream_shows_itself():
    decoder = sd.Decoder()
    assert decoder.feed("the letter\nӯ\n".encode()) == "the letter\n"
    assert decoder.feed("déjà vu\n".encode()) == "ӯ\ndéjà vu\n"
    assert decoded("the letter\nӯ\n".encode()) == "the letter\nӯ\n"


def test_box_drawing_that_is_valid_utf8_is_no_move():
    frame = "┌──┬──┐├┼┤└┴┘"
    frame.encode("johab").decode("utf-8")
    lines = [(TEXTS["ko"], "johab"), (frame, "johab"), ("────", "johab"), (TEXTS["ko"], "johab")]
    assert decoded(encoded(lines)) == plain(lines)


def test_mixed_follows_each_writer():
    rng = random.Random(2)
    writers = [
        (["paiement refusé", "le client n’a pas répondu", "Müller connecté"], "cp1252"),
        (["接続しました", "ファイルが見つかりません", "処理を終了"], "cp932"),
        (["задача завершена", "完了 ✓", "café"], "utf-8"),
    ]
    lines = [(f"12:00 {rng.choice(texts)}", name) for texts, name in rng.choices(writers, k=200)]
    assert decoded(encoded(lines), 100, mixed=True, errors="strict") == plain(lines)


def test_mixed_leaves_a_log_in_one_encoding_alone():
    rng = random.Random(3)
    words = " ".join(TEXTS[tag] for tag in ("en", "fr", "de", "es", "pt", "da", "is")).split()
    words += ["½", "×", "Ø", "µs", "§"]
    lines = [(" ".join(rng.choices(words, k=3)), "cp1252") for _ in range(400)]
    assert decoded(encoded(lines), mixed=True) == plain(lines)


@pytest.mark.parametrize("size", [1, 1000])
def test_damage_is_replaced_and_recorded(size):
    head = (TEXTS["de"] + "\nDie Größe ").encode()
    decoder = sd.Decoder()
    text = "".join(map(decoder.feed, cut(head + b"\xff stimmt.\nEnde \xe2\x82", size)))
    assert text + decoder.close() == head.decode() + "\ufffd stimmt.\nEnde \ufffd"
    assert decoder.replacements == [(len(head), b"\xff"), (len(head) + 15, b"\xe2\x82")]
    assert decoder.result.encoding == "utf-8"


def test_a_lone_stray_byte_does_not_rename_a_utf8_stream():
    decoder = sd.Decoder()
    decoder.feed((RUSSIAN + "\n").encode() + b"size \xff\n")
    decoder.close()
    assert decoder.result.encoding == "utf-8"


def test_the_record_of_replacements_is_bounded():
    decoder = sd.Decoder(encoding="utf-8")
    assert decoder.feed(b"\xff" * 5000) == "\ufffd" * 5000
    assert (len(decoder.replacements), decoder.replacements.total) == (100, 5000)


def test_strict_delivers_the_text_before_each_error_and_goes_on():
    decoder = sd.Decoder(encoding="utf-8", errors="strict")
    assert decoder.feed(b"one \xff two") == "one "
    with pytest.raises(UnicodeDecodeError, match="ff at byte 4 is not valid utf-8"):
        decoder.feed(b" \xfe three \xc3")
    assert decoder.resume() == " two "
    with pytest.raises(sd.DecodeError):
        decoder.resume()
    with pytest.raises(sd.DecodeError) as caught:
        decoder.close()
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.text, error.offset, error.object) == (" three ", 18, b"\xc3")
    assert decoder.close() == ""


def test_binary_data_later_on_is_replaced_and_the_text_goes_on():
    line = (RUSSIAN + "\n").encode("cp1251")
    for opening in LOG_LINE.encode(), line:
        decoder = sd.Decoder()
        junk = random.Random(4).randbytes(3000)
        text = decoder.feed(opening + junk + b"\n" + line * 2) + decoder.close()
        assert text.endswith((RUSSIAN + "\n") * 2)
        assert text.count("\ufffd") == decoder.replacements.total > 1000


def test_binary_data_is_refused_for_good():
    decoder = sd.Decoder()
    for _ in range(2):
        with pytest.raises(sd.BinaryDataError):
            decoder.feed(b"\x7fELF" + bytes(range(100)))
    assert decoder.result.encoding is None


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "utf-16-le", "utf-32-be"])
def test_nul_runs_are_kept_and_are_no_evidence(encoding):
    text = "\0" * 1000 + RUSSIAN + "\0" * 1000
    assert decoded(text.encode(encoding), 97) == text


def test_endless_nuls_do_not_pile_up():
    decoder = sd.Decoder()
    text = "".join(decoder.feed(bytes(50_000)) for _ in range(10))
    assert len(text) >= 500_000 - 65536
    assert (
        text + decoder.feed(RUSSIAN.encode("cp1251")) + decoder.close() == "\0" * 500_000 + RUSSIAN
    )


def test_empty_input_and_feed_after_close():
    decoder = sd.Decoder()
    assert (decoder.feed(b""), decoder.flush(), decoder.close(), decoder.close()) == ("",) * 4
    assert decoder.result.encoding == "ascii"
    with pytest.raises(sd.ClosedError, match="after close"):
        decoder.feed(b"more")
