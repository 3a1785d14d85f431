"""Switches between 8-bit text and UTF-16, and UTF-16 that is out of step."""

from itertools import permutations

import pytest
from samples import TEXTS, cut, decoded

import stream_detect as sd

SIZES = 1, 7, 1 << 20
LINES = {
    "ascii": "Checking the free space",
    "utf-8": "Größe geprüft: все хорошо",
    "cp1251": "Проверка свободного места завершена",
    "utf-16-le": "Step 2: déjà copié, 完了",
    "utf-16": "Привет из окна PowerShell",
}


def assert_exact(data, text, **options):
    for size in SIZES:
        assert decoded(data, size, errors="strict", **options) == text


@pytest.mark.parametrize("ending", ["\r\n", "\n"])
@pytest.mark.parametrize("padding", ["", "!"])
def test_any_order_and_any_parity(ending, padding):
    for order in permutations(LINES, 3):
        lines = [(LINES[name] + padding + ending, name) for name in order * 2]
        data = b"".join(text.encode(name) for text, name in lines)
        assert_exact(data, "".join(text for text, _ in lines))


@pytest.mark.parametrize(("mark", "form"), [("", "utf-16-le"), ("\ufeff", "utf-16-be")])
@pytest.mark.parametrize("line", ["ok", "", "a", "x" * 3000, "1 世界上最高的山"])
def test_short_and_long_lines_after_ascii(mark, form, line):
    text = f"{line}\r\nthe next line\r\n"
    assert_exact(b"first line\n" + (mark + text).encode(form), "first line\n" + text)


def test_a_line_of_utf16_with_a_bare_line_feed_after_ascii():
    text = "the copy is done\nok\n"
    assert_exact(b"first line\n" + text.encode("utf-16-le"), "first line\n" + text)


@pytest.mark.parametrize("line", ["ok\n", "ok\r\n", "\r\n", "done\n", "é\n", "word " * 900 + "\n"])
def test_short_and_long_lines_after_utf16(line):
    wide = "A line from PowerShell\r\n"
    data = wide.encode("utf-16") + line.encode() + wide.encode("utf-16-le")
    assert_exact(data, wide + line + wide)


@pytest.mark.parametrize("padding", ["", "."])
@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("完了しました", "utf-8"),
        ("déjà fait", "utf-8"),
        ("Готово, спасибо", "cp1251"),
        ("done", "ascii"),
    ],
)
def test_a_flush_delivers_a_last_line_after_utf16(line, encoding, padding):
    decoder, line = sd.Decoder(), f"{line}{padding}\n"
    text = decoder.feed("Step two\r\n".encode("utf-16") + line.encode(encoding))
    assert text + decoder.flush() == "Step two\r\n" + line


def test_a_flush_makes_no_switch_for_one_character_and_half_a_line_end():
    data, decoder = "Step two\r\n歯\n".encode("utf-16"), sd.Decoder()
    assert data.endswith(b"ok\n\0")
    text = decoder.feed(data[:-1]) + decoder.flush() + decoder.feed(data[-1:]) + decoder.close()
    assert text == "Step two\r\n歯\n"


@pytest.mark.parametrize("language", ["ja", "zh-Hans", "ko", "ru", "en"])
def test_a_flush_inside_a_line_end_is_no_switch(language):
    for length in range(3, 30):
        text = f"first line\n{TEXTS[language][:length]}\nthe next line\n"
        data, decoder = text.encode("utf-16"), sd.Decoder()
        middle = data.rindex(b"\n\0t") + 1
        early = decoder.feed(data[:middle]) + decoder.flush()
        assert early + decoder.feed(data[middle:]) + decoder.close() == text


def test_utf16_appended_to_a_file_without_a_last_line_end():
    for last in b"dist/", b"dist":
        data = b"# build output\n" + last + "notes.txt\r\nmore.txt\r\n".encode("utf-16-le")
        assert_exact(data, f"# build output\n{last.decode()}notes.txt\r\nmore.txt\r\n")


@pytest.mark.parametrize("language", ["ru", "el", "he", "ja", "zh-Hans", "ko"])
@pytest.mark.parametrize("ending", ["\r\n", "\n"])
def test_other_scripts_are_exact_from_where_they_show(language, ending):
    first, rest = TEXTS[language][:30] + ending, (TEXTS[language][30:] + ending) * 2
    data = b"The log starts here\n" + (first + rest).encode("utf-16-le")
    texts = {decoded(data, size) for size in SIZES}
    assert len(texts) == 1
    assert texts.pop().endswith(first[-8:] * (ending == "\r\n") + rest)


@pytest.mark.parametrize(
    "fields",
    [
        b"a.txt\0b.txt\0dir/c.txt\0",
        b"one\0two\0\nthree\0four\0\n",
        b"ab\0\nabc\0\n\0\0\0\0next\n",
        b"name\n\0other\n\0",
        b"key\0value\nthe line after it\n" * 50,
    ],
)
def test_nul_separated_ascii_stays_ascii(fields):
    data = b"The listing follows\n" + fields
    assert_exact(data, data.decode())


def test_a_nul_at_the_very_start_does_not_hide_later_utf16():
    text = "\0\nthe first line of the log, which is longer than a window on its opening\n"
    assert_exact(text.encode() + "wide\r\n".encode("utf-16-le"), text + "wide\r\n")


def test_a_nul_waits_for_a_flush_unless_it_is_the_delimiter():
    decoder = sd.Decoder()
    assert decoder.feed(b"first line\nkey\0value") == "first line\nkey"
    assert decoder.flush() == "\0value"
    lines = sd.iter_lines(iter([b"one record\0two\0", ValueError]), delimiter="\0")
    assert [next(lines), next(lines)] == ["one record", "two"]


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\r\n", "\n"])
@pytest.mark.parametrize(
    "text",
    [
        "上海的早晨很安静。 上ഊ\u0a0d 1",
        "在上",
        "不上不下《上》",
        "ഊണ് കഴിഞ്ഞു, ഊഞ്ഞാൽ ആടി",
        "ਸਤ ਸ੍ਰੀ ਅਕਾਲ ਦੋਸਤੋ",
        "ગુજરાતી ભાષા",
        "ですから、ここにあります",
        "ชาญชัย",
    ],
)
def test_characters_that_have_a_line_end_byte_are_no_switch(form, ending, text):
    text = (text + ending) * 3
    assert_exact(("\ufeff" + text).encode(form), text)


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\r\n", "\n"])
@pytest.mark.parametrize("lost", [20, 21])
def test_a_lost_byte_spoils_only_its_line(form, ending, lost):
    lines = [f"line number {number} of the log{ending}".encode(form) for number in range(5)]
    lines[2] = lines[2][:lost] + lines[2][lost + 1 :]
    data = "\ufeff".encode(form) + b"".join(lines)
    for size in SIZES:
        stream = sd.iter_lines(cut(data, size))
        got = list(stream)
        assert got[:2] + got[3:] == [f"line number {number} of the log" for number in (0, 1, 3, 4)]
        assert stream.replacements.total == got[2].count("\ufffd") > 0


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\r\n", "\n"])
def test_a_write_in_text_mode_spoils_no_text(form, ending):
    lines = [f"ligne numéro {number}" for number in range(4)]
    data = ("\ufeff" + "".join(line + ending for line in lines)).encode(form)
    for size in SIZES:
        stream = sd.iter_lines(cut(data.replace(b"\n", b"\r\n"), size))
        assert [line.removesuffix("\ufffd") for line in stream] == lines
        assert [value for _, value in stream.replacements] == [b"\r"] * 4


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("errors", ["replace", "ignore"])
def test_a_record_ends_with_its_damaged_line_end(form, errors):
    line = "a line of the log\r\n".encode(form).replace(b"\n", b"\r\n")
    records = sd.iter_lines(["\ufeff".encode(form) + line * 3], errors=errors).records()
    assert [record.end for record in records] == [2 + len(line) * count for count in (1, 2, 3)]


@pytest.mark.parametrize("ending", ["\r\n", "\n"])
def test_ascii_appended_in_mid_line_is_read_from_the_next_line(ending):
    lines = f"appended by a batch file{ending}and the line after that{ending}"
    text = decoded("no line end".encode("utf-16") + lines.encode())
    assert text.endswith(f"\nand the line after that{ending}")


@pytest.mark.parametrize("name", ["utf-8-sig", "utf-16", "utf-32"])
def test_later_boms_are_dropped_unless_the_encoding_is_an_order(name):
    rows = ["2026;Nájem\r\n", "2027;a\ufeffb\n", "2028;end\n"]
    data = b"".join(row.encode(name) for row in rows)
    assert_exact(data, "".join(rows))
    assert decoded(data, encoding=name) == "\ufeff".join(rows)


def test_a_later_bom_can_change_the_byte_order():
    lines = [("\ufefffirst\n", "utf-16-le"), ("\ufeffвторая\n", "utf-16-be")] * 2
    assert_exact(b"".join(text.encode(name) for text, name in lines), "first\nвторая\n" * 2)


def test_letters_that_spell_a_bom_stay_letters():
    text = f"{TEXTS['ru']}\nяю - это две последние буквы алфавита\n"
    assert_exact(text.encode("cp1251"), text)


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text", ["ਪਾਣੀ\nਪੰਜਾਬ", "ફાઇલ\r\nવર", "台北\n三", "台北\n有錢有權人的豪奪\n"]
)
def test_letters_that_look_like_tabs_and_line_ends_are_no_switch(form, text):
    assert_exact(("\ufeff" + text).encode(form), text)


def test_a_flush_in_a_word_of_hindi_is_no_switch():
    data, decoder = "कृपया\r\nनमस्ते\r\n".encode("utf-16"), sd.Decoder()
    text = decoder.feed(data[:-7]) + decoder.flush() + decoder.feed(data[-7:]) + decoder.close()
    assert text == "कृपया\r\nनमस्ते\r\n"


@pytest.mark.parametrize("fields", [b"N\0\n1\0\nnext\0\n", b"Y\n\0\r\n45\n\0last\r\n"])
def test_one_letter_fields_with_nuls_beside_their_line_ends_stay_ascii(fields):
    data = b"The listing follows\n" + fields
    assert_exact(data, data.decode())


@pytest.mark.parametrize("padding", ["", "!"])
def test_a_line_with_one_accent_between_the_two_byte_orders(padding):
    lines = [("\ufefffirst\n", "utf-16-le"), (f"Han kendte altså svaret{padding}\n", "utf-8")]
    lines.append(("\ufeffthe last line\n", "utf-16-be"))
    data = b"".join(text.encode(name) for text, name in lines)
    assert_exact(data, "".join(text for text, _ in lines).replace("\ufeff", ""))


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "line", ["憧れや尊敬のまなざし", "版權制度", "而伊底帕斯", "瓦索伊。", "…" * 8]
)
def test_a_line_that_starts_like_8_bit_text_and_goes_on_in_step(form, line):
    text = f"天津形\n{line}\n总部位于\n"
    assert_exact(("\ufeff" + text).encode(form), text)
