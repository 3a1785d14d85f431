"""Ordinary text is never changed: neither UTF-16 that looks like ASCII, nor the other way round."""

from random import Random

import pytest
from samples import decoded

import stream_detect as sd

FORMS = "utf-16-le", "utf-16-be"
#: In UTF-16, these scripts are full of the bytes of tabs, line ends and controls.
WORDS = {
    "Punjabi": "ਪਾਣੀ ਪੰਜਾਬ ਕਿਤਾਬ ਸਵੇਰ ਦਰਵਾਜ਼ਾ ਰੋਟੀ ਬੱਚੇ ਖੇਡਦੇ ਪਿੰਡ",
    "Gujarati": "પાણી ગુજરાત પુસ્તક સવાર દરવાજો બાળકો શાળા વરસાદ",
    "Hindi": "पानी भारत किताब सवेरा दरवाजा बालक नाम बारिश घाना",
    "Malayalam": "വെള്ളം കേരളം പുസ്തകം രാവിലെ വാതിൽ മലയാളം ഊഞ്ഞാൽ മരം",
    "Thai": "ประเทศ หนังสือ ตอนเช้า ประตู โรงเรียน ช้าง ตลาด อาหาร",
    "Chinese": "我们在路上 今天不下雨 这是上午的会议 他们的名字 一个问题 中华文化",
    "Japanese": "名前を入力 究極の選択 上から下まで 今日は晴れ ありがとう 東京の天気",
    "Korean": "안녕하세요 오늘은 학교에 갑니다 감사합니다 파일을 저장",
    "Russian": "вода книга утро дверь школа дождь город",
}
FIELDS = [*"abxyYNMF0127-.", "", "ok", "no", "42", "US", "yes", "root", "3.14", "src/main.c"]
COMMANDS = "", "y", "q", "1", "ls", "$ ", "#", "login: root", "show ip route", "50%"


def lines_of(random, script, count):
    words, ending = WORDS[script].split(), random.choice(["\n", "\r\n"])
    lines = [" ".join(random.choices(words, k=random.randint(1, 3))) for _ in range(count)]
    return ending.join(lines) + random.choice([ending, ""])


def assert_unchanged(data, text):
    for size in 5, 1 << 20:
        assert decoded(data, size, errors="strict") == text
    assert data.decode(sd.detect(data).encoding) == text


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("script", WORDS)
def test_utf16_with_a_bom(script, form):
    random = Random(1)
    for count in [1, 2, 3, 8] * 5:
        text = lines_of(random, script, count)
        assert_unchanged(("\ufeff" + text).encode(form), text)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("script", WORDS)
def test_utf16_without_a_bom(script, form):
    random = Random(2)
    for count in [3, 8] * 8:
        text = lines_of(random, script, count)
        assert_unchanged(text.encode(form), text)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize("word", ["घाना", "भारत", "നാലാമതു", "മലയാളി", "名稱", "敏感"])
def test_a_first_word_that_spells_a_line_of_ascii(word, encoding):
    text = f"{word}\n" * 3
    assert_unchanged(text.encode(encoding), text)


@pytest.mark.parametrize(
    "line", ["a\tb\tc\n", "1\t2\t42\n", "1\t22\t333\n", "x\ty\r\n", "8=FIX.4.2\x019=12\x01\n"]
)
def test_a_first_row_of_short_fields_does_not_wait(line):
    assert sd.Decoder().feed(line.encode()) == line


def test_a_last_line_without_nuls_is_no_switch():
    text = "芳語\n芳蒂語\n法羅群島語"
    assert_unchanged(text.encode("utf-16-le"), text)


def table(random):
    width, ending = random.randint(2, 6), random.choice(["\n", "\r\n", "\0\n", "\0\r\n", "\n\0"])
    return "".join("\0".join(random.choices(FIELDS, k=width)) + ending for _ in range(12))


def git_log(random):
    changes = (f"{random.choice('AMD')}\0{random.choice(FIELDS)}\0" for _ in range(5))
    return "".join(f"{random.getrandbits(28):07x}\0\n{change}" for change in changes)


def argument_lists(random):
    commands = (["grep", "-c", *random.choices(FIELDS, k=4)] for _ in range(3))
    return "".join("\0".join(command) + random.choice(["\0", "\0\n"]) for command in commands)


def telnet_session(random):
    ending = random.choice(["\r\0", "\r\0\n", "\r\0\r\n", "\r\n\0", "\n\r\0"])
    return "".join(command + ending for command in random.choices(COMMANDS, k=8))


@pytest.mark.parametrize("before", ["", "The listing follows\n"])
@pytest.mark.parametrize("make", [table, git_log, argument_lists, telnet_session])
def test_ascii_with_nuls(make, before):
    random = Random(3)
    for _ in range(80):
        text = before + make(random)
        assert_unchanged(text.encode(), text)


@pytest.mark.parametrize(
    "text",
    [
        "y\n\r\0n\n\r\0",
        "7\x004\x004\0\n",
        "-\0F\x001\x0081\n\0",
        "The listing follows\n42\0-\0\n\x007\0x\0\n\0",
    ],
)
def test_a_few_short_fields_that_also_spell_wide_characters(text):
    assert_unchanged(text.encode(), text)


@pytest.mark.parametrize("sign", "*=-~#")
@pytest.mark.parametrize("before", ["", "the report starts here\n"])
def test_a_ruled_line_among_padded_records_is_no_row_of_ideographs(sign, before):
    for width in range(60, 64):
        records = ["unit Report;", "", sign * width, "", "interface", "uses Classes;"]
        text = before + "".join(f"{record}\0\0\n" for record in records)
        assert decoded(text.encode(), errors="strict") == text


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("run", [" ", "\t", "\r\n", "\n", "- ", *"-=*%—─═…•█\u3000"])
def test_an_indent_or_a_rule_says_nothing_against_utf16(run, form):
    for length, body in (
        (30, "Annual report\r\n"),
        (41, "\r\nИтоги года\r\n"),
        (300, "\n年度报告\n"),
    ):
        text = run * length + body * 8
        assert_unchanged(text.encode(form), text)
        assert sd.detect(text.encode(form)).encoding == form


@pytest.mark.parametrize("line", ["-" * 200 + "\n", "=-" * 60 + "\n", " " * 90 + "title\n"])
def test_a_long_rule_of_ascii_does_not_wait(line):
    assert sd.Decoder().feed(line.encode()) == line


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("first", ["\n", "\r\n", "   ", "> ", "1"])
@pytest.mark.parametrize("line", ["The service has started\n", "Служба успешно запущена\r\n"])
def test_utf16_recovers_from_a_flush_that_came_too_early(first, line, form):
    decoder = sd.Decoder()
    text = decoder.feed(first.encode(form)) + decoder.flush()
    text += decoder.feed((line * 3).encode(form)) + decoder.close()
    assert text.endswith(line * (3 if line.isascii() else 2))
    assert decoder.result.encoding == form


@pytest.mark.parametrize("flushes", [1, 2, 6])
def test_c_strings_stay_ascii_however_they_are_flushed(flushes):
    random = Random(1)
    words = ["OK", "ACK", "PONG", "READY", "hello world", "temp=21.5", '{"id":1630,"ok":true}']
    for _ in range(100):
        sent, decoder = [f"{word}\0" for word in random.choices(words, k=6)], sd.Decoder()
        text = "".join(decoder.feed(each.encode()) + decoder.flush() for each in sent[:flushes])
        text += decoder.feed("".join(sent[flushes:]).encode()) + decoder.close()
        assert text == "".join(sent)


@pytest.mark.parametrize("rest", ["", "22\0abc\0hello world\0", "2\x003\0"])
def test_a_flushed_c_string_of_one_character_does_not_open_utf16(rest):
    for first in map("{:c}\0".format, range(32, 127)):
        decoder = sd.Decoder()
        assert decoder.feed(first.encode()) + decoder.flush() == first
        assert decoder.feed(rest.encode()) + decoder.close() == rest


def test_a_flushed_character_of_declared_utf16_is_utf16():
    decoder = sd.Decoder(content_type="text/plain; charset=utf-16le")
    assert decoder.feed(b"1\0") + decoder.flush() == "1"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("header", ["id\x1fname", "id\1name\1city", "þDOCIDþ\x14þCUSTODIANþ"])
def test_utf16_may_have_separators_in_its_first_line(header, form):
    text = f"{header}\r\n" + "The train leaves in ten minutes.\r\n" * 5
    assert_unchanged(text.encode(form), text)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("count", [(1 << 14) - 4, 1 << 14, (1 << 14) + 4, 100_000])
def test_utf16_is_detected_after_any_number_of_nuls(form, count):
    assert sd.detect(bytes(count) + "The service has started\n".encode(form) * 3).encoding == form


@pytest.mark.parametrize("form", FORMS)
def test_a_list_of_rare_ideographs_is_no_8_bit_line(form):
    random = Random(4)
    for length in [2, 4, 9, 20] * 40:
        codes = [
            *random.sample(range(0x4E00, 0x9FA6), length),
            random.randrange(0x4E, 0x9F) << 8 | 10,
        ]
        text = (
            f"{random.choice(['rare: ', 'first' + chr(10)])}{''.join(map(chr, codes))} and so on\n"
        )
        assert_unchanged(("\ufeff" + text).encode(form), text)


@pytest.mark.parametrize("text", ["@@db@@admin", "@@git@@mail", "@db@mail@@db{mail}"])
def test_ascii_with_at_signs_for_spaces_is_not_ebcdic(text):
    assert sd.detect(text.encode()).encoding == "ascii"


@pytest.mark.parametrize("text", ["0\r-\x001\0", "0\t-\0a\tx\t0\1Y\1", "-\n-\x1f0\x1f1\0"])
def test_a_tab_or_a_line_end_among_fields_is_no_indic_letter(text):
    assert sd.detect(text.encode()).encoding == "ascii"


@pytest.mark.parametrize("text", ["、で", "、「", "、現"])
def test_a_bom_that_also_spells_a_telnet_command(text):
    assert sd.read(text.encode("utf-16")).text == text


@pytest.mark.parametrize("form", FORMS)
def test_a_list_of_rare_ideographs_opens_utf16_without_a_bom(form):
    text = "".join(map(chr, Random(2).sample(range(0x4E00, 0x9FA6), 20))) + "\n"
    assert sd.read(text.encode(form)).text == text
