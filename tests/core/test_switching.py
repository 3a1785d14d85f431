"""No guess is final, and one odd line overturns nothing."""

import random
from itertools import permutations

import pytest
from logs import LEGACY, phrase
from samples import LOG_LINE, TEXTS, decoded

import stream_detect as sd


def lines_of(writer, count, seed=0):
    chance, lines = random.Random(seed), []
    while len(lines) < count:
        text = f"12:00:07 {phrase(chance, writer[0], 25, 60)}\n"
        data = text.encode(writer[1], "ignore")
        if not data.isascii():
            lines.append((data.decode(writer[1]), data))
    return lines


def wrong_lines(lines, **options):
    """The numbers of the lines that come out wrong when each is flushed."""
    decoder = sd.Decoder(**options)
    texts = [decoder.feed(data) + decoder.flush() for _, data in lines]
    return [number for number, (text, _) in enumerate(lines) if texts[number] != text]


@pytest.mark.parametrize("count", [1, 60])
def test_any_pair_of_encodings_recovers_within_thirty_lines(count):
    for before, after in permutations(LEGACY, 2):
        wrong = wrong_lines(lines_of(before, count) + lines_of(after, 50))
        assert max(wrong, default=0) < count + 30, (before, after)


@pytest.mark.parametrize(
    "message", ["Użytkownik zalogowany", "Przesyłka doręczona", "plik już istnieje"]
)
def test_one_message_over_and_over_is_no_odd_line(message):
    line = f"12:00:07 {message}\n"
    lines = lines_of(("fr", "cp1252"), 60) + [(line, line.encode("cp1250"))] * 40
    assert max(wrong_lines(lines), default=0) < 60 + 30


@pytest.mark.parametrize("first", ["id,円,price\n", "なし\n"])
def test_a_weak_start_is_not_final(first):
    text = first + LOG_LINE * 2000 + (TEXTS["ja"] + "\n") * 40
    assert decoded(text.encode("euc_jp"), 4096, errors="strict").endswith(text[len(first) :])


@pytest.mark.parametrize("declared", ["windows-1251", "windows-1252", "utf-8", "gbk"])
def test_a_header_is_not_final(declared):
    lines = lines_of(("ru", "cp1251"), 5) + lines_of(("el", "cp1253"), 40)
    wrong = wrong_lines(lines, content_type=f"text/plain; charset={declared}")
    assert max(wrong, default=0) < 8


@pytest.mark.parametrize(
    ("declared", "language", "actual"),
    [
        ("windows-1251", "ru", "koi8-r"),
        ("windows-1250", "pl", "iso8859-2"),
        ("koi8-r", "el", "cp1253"),
    ],
)
def test_a_false_header_is_overruled_from_the_first_line(declared, language, actual):
    text = TEXTS[language] + "\n"
    assert decoded(text.encode(actual), content_type=f"text/plain; charset={declared}") == text


def test_a_declared_encoding_still_reports_its_language():
    decoder = sd.Decoder(content_type="text/plain; charset=windows-1251")
    assert decoder.feed((TEXTS["uk"] + "\n").encode("cp1251")) == TEXTS["uk"] + "\n"
    assert decoder.result[::2][:2] == ("cp1251", "uk")
    assert decoder.result.evidence == "header"


@pytest.mark.parametrize("odd", ["À Á Â Ã Ä Å", "½ × ¾ ÷ ±", "Þórður Ægisson", "ÿÿ ðð"])
def test_an_odd_line_is_read_in_the_encoding_of_the_rest(odd):
    lines = lines_of(("fr", "cp1252"), 40)
    lines[20] = f"{odd}\n", f"{odd}\n".encode("cp1252")
    assert wrong_lines(lines) == []


@pytest.mark.parametrize("odd", ["took 12 µs", "Ø 5 mm", "ÅÄÖ", "3½ × 2", "Ægir", "¿?", "20 °C"])
def test_an_odd_line_may_come_often(odd):
    lines = lines_of(("fr", "cp1252"), 20) + [(f"{odd}\n", f"{odd}\n".encode("cp1252"))] * 40
    assert wrong_lines(lines) == []


def test_rows_of_rare_characters_start_no_new_encoding():
    rows = [
        b" ".join(b"\xfa%c" % low for low in range(at, at + 16)) for at in range(0x80, 0xF0, 16)
    ]
    lines = lines_of(("ja", "cp932"), 20) + [
        (row.decode("cp932") + "\n", row + b"\n") for row in rows
    ]
    assert wrong_lines(lines) == []


@pytest.mark.parametrize(
    ("writer", "character"),
    [(("zh-Hans", "gbk"), "么"), (("zh-Hans", "gbk"), "位"), (("ja", "euc_jp"), "探")],
)
def test_a_lone_character_that_is_valid_utf8_stays_in_a_long_legacy_stream(writer, character):
    line = f"52\t{character}\t125563\n"
    line.encode(writer[1]).decode("utf-8")
    assert wrong_lines([*lines_of(writer, 50), (line, line.encode(writer[1]))]) == []


@pytest.mark.parametrize("line", ["5 €\n", "à 5 h\n", "да\n", "完了\n", "20 °C\n", "20,5 °C ±1\n"])
@pytest.mark.parametrize("writer", [("fr", "cp1252"), ("ru", "cp1251")])
def test_a_first_short_line_of_utf8_is_seen_in_a_long_legacy_stream(writer, line):
    assert wrong_lines([*lines_of(writer, 100), (line, line.encode())]) == []


@pytest.mark.parametrize(
    "line", ["20 °C\n", "t=21.5°C\n", "5 µs\n", "10 m²\n", "José\n", "naïve\n"]
)
@pytest.mark.parametrize("writer", LEGACY)
def test_a_unit_or_name_in_utf8_is_seen_where_the_legacy_reading_is_nonsense(writer, line):
    assert wrong_lines([*lines_of(writer, 600), (line, line.encode())])[-1:] != [600]


def test_a_flush_spoils_no_later_answer():
    lines = [
        f"key {name}: {chr(code)}\n".encode("cp1252") for code, name in enumerate("abcdefgh", 0xA7)
    ]
    flushed = sd.Decoder()
    for count, line in enumerate(lines, 1):
        flushed.feed(line)
        waiting = sd.Decoder()
        waiting.feed(b"".join(lines[:count]))
        assert flushed.result == waiting.result
        flushed.flush()


def test_a_foreign_line_is_read_rightly_and_changes_nothing_after_it():
    lines = lines_of(("ru", "cp1251"), 30) + lines_of(("ru", "koi8-r"), 1)
    lines += [(f"{word}\n", f"{word}\n".encode("cp1251")) for word in TEXTS["ru"].split()]
    assert wrong_lines(lines) == []


@pytest.mark.parametrize("mixed", [False, True])
def test_three_writers_in_large_chunks(mixed):
    writers = ("ru", "utf-8"), ("pl", "cp1250"), ("ja", "cp932")
    lines = [line for writer in writers for line in lines_of(writer, 400)]
    random.Random(1).shuffle(lines)
    text = decoded(b"".join(data for _, data in lines), 1 << 16, mixed=mixed)
    assert text.splitlines(keepends=True)[10:] == [line for line, _ in lines[10:]]


def test_a_writer_comes_back_after_a_long_absence():
    legacy, modern = lines_of(("ru", "cp1251"), 5), TEXTS["fr"] + "\n"
    data = b"".join(data for _, data in legacy) + modern.encode() * 6000 + "да\n".encode("cp1251")
    assert decoded(data, 1 << 16).endswith(modern + "да\n")


def test_more_writers_than_there_is_room_for():
    lines = [line for writer in LEGACY * 2 for line in lines_of(writer, 3)]
    assert len(wrong_lines(lines, mixed=True)) <= len(lines) // 10


@pytest.mark.parametrize("order", ["01010", "10101", "00110", "11001"])
@pytest.mark.parametrize(
    ("pages", "lines"),
    [
        (
            ("cp1252", "cp850"),
            "Tâche démarrée|Le chemin d'accès est déjà pris|Copie prévue à minuit|"
            "Le répertoire a été créé|Opération terminée",
        ),
        (
            ("cp1252", "cp850"),
            "Prüfung läuft|Der Datenträger ist voll|Wird später ausgeführt|"
            "Ungültige Größe|Datei gelöscht",
        ),
        (
            ("cp1251", "cp866"),
            "Задача запущена|Путь не найден|Повтор в полночь|Папка создана|Работа завершена",
        ),
    ],
)
def test_a_short_log_from_a_windows_program_and_its_console(pages, lines, order):
    lines = [f"{line}\r\n" for line in lines.split("|")]
    data = b"".join(line.encode(pages[int(page)]) for line, page in zip(lines, order, strict=True))
    assert sd.read(data).text == "".join(lines)


@pytest.mark.parametrize("line", ["Le nom indiqué est réservé\n", "Le lecteur a été retiré\n"])
def test_a_clear_line_from_the_console_does_not_wait_as_one_in_a_strange_encoding_does(line):
    decoder = sd.Decoder()
    decoder.feed(f"{TEXTS['fr']}\n".encode("cp1252"))
    assert decoder.feed(line.encode("cp850")) == line


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize(
    "text", ["Faktura została wysłana, dzię", "Balík už čeká, dě", "Grüße aus Kö", "Café fermé à"]
)
def test_a_first_line_of_utf8_that_is_cut_ends_in_no_legacy_letter(text, end):
    assert sd.read(text.encode()[:-1] + end.encode()).text == f"{text[:-1]}\ufffd{end}"


@pytest.mark.parametrize("form", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize("line", ["café au lait\r\n", "Größe: 5\n", "Größe: 55\n"])
def test_utf16_that_is_appended_to_a_first_line_with_an_accent_or_two(line, form):
    appended = "Hello, this is the second line\r\n" * 3
    assert sd.read(line.encode("cp1252") + appended.encode(form)).text == line + appended
