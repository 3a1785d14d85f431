"""UTF-8 that is cut or has legacy words in it."""

import pytest
from samples import TEXTS, cut, decoded

import stream_detect as sd

ROWS = "".join(f"{number},Zürich,Müller\n" for number in range(20)).encode()


def read(data, **options):
    """The text and the replaced bytes, which must not depend on the chunks."""
    results = []
    for size in 1, 1 << 20:
        decoder = sd.Decoder(**options)
        text = "".join(map(decoder.feed, cut(data, size))) + decoder.close()
        results.append((text, [value for _, value in decoder.replacements]))
    assert results[0] == results[1]
    return results[0]


@pytest.mark.parametrize("after", [b"\n", b"\r\n", b",next field\n", b""])
@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("21,Bern,André", 1),
        ("Plik został", 1),
        ("Größ", 1),
        ("Привет, мир", 1),
        ("Привет м", 1),
        ("job two —", 1),
        ("job two —", 2),
        ("well done 🎉", 1),
        ("well done 🎉", 2),
        ("接続しました", 1),
        ("接続しました", 2),
    ],
)
def test_a_cut_character_is_damage(text, lost, after):
    data, whole = text.encode()[:-lost], text[:-1].encode()
    expected = f"{ROWS.decode()}{text[:-1]}\ufffd{after.decode()}"
    assert read(ROWS + data + after) == (expected, [data[len(whole) :]])
    with pytest.raises(sd.DecodeError):
        decoded(ROWS + data + after, errors="strict")


def test_every_row_of_a_long_file_may_be_cut():
    text, replaced = read(ROWS + b"21,Bern,Andr\xc3\n" * 700)
    assert text == ROWS.decode() + "21,Bern,Andr\ufffd\n" * 700
    assert set(replaced) == {b"\xc3"}


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("21,Bern,livré", "cp1252"),
        ("Plik został", "cp1250"),
        ("to już", "cp1250"),
        ("voilà", "cp1252"),
        ("21,Bern,déjà", "cp1252"),
        ("21,Bern,été", "cp1252"),
        ("21,René,André", "cp1252"),
    ],
)
def test_a_plausible_legacy_word_is_no_cut(line, encoding):
    assert read(ROWS + f"{line}\n".encode(encoding)) == (f"{ROWS.decode()}{line}\n", [])


def test_the_rest_of_a_cut_character_on_the_next_line_is_damage_too():
    text, replaced = read(ROWS + b"P job two \xe2\x80\nF \x94 done\n")
    assert text == ROWS.decode() + "P job two \ufffd\nF \ufffd done\n"
    assert replaced == [b"\xe2\x80", b"\x94"]


@pytest.mark.parametrize("before", [b"", ROWS])
@pytest.mark.parametrize(
    ("start", "middle", "encoding", "end"),
    [
        ('{"stadt":"Köln","größe":3,"zone":"', "Mitteleuropäische Zeit", "cp1252", '"}'),
        ('{"zone":"', "Paris, Madrid (heure d’été)", "cp1252", '","tâche":"déjà prête"}'),
        ("[сервер] ошибка: ", "Не удается найти указанный файл", "cp1251", ""),
        ("エラーが発生しました: ", "指定されたファイルが見つかりません", "cp932", ""),
        ("连接服务器失败：", "由于目标计算机积极拒绝", "gbk", " (10061)"),
    ],
)
def test_two_encodings_in_one_line(before, start, middle, encoding, end):
    line = start.encode() + middle.encode(encoding) + f"{end}\n".encode()
    assert read(before + line * 5) == (before.decode() + f"{start}{middle}{end}\n" * 5, [])
    with pytest.raises(sd.DecodeError):
        decoded(before + line, errors="strict")


def test_a_utf8_prefix_is_found_in_a_legacy_stream():
    legacy = TEXTS["ru"] + "\n"
    data = legacy.encode("cp1251") * 5 + "служба: ".encode() + legacy.encode("cp1251")
    assert read(data) == (legacy * 5 + "служба: " + legacy, [])


@pytest.mark.parametrize("byte", range(0x80, 0x100, 5))
def test_one_stray_byte_takes_no_other_with_it(byte):
    line = "Die Größe ist gut\n"
    text, _ = read(ROWS + b"code %cA1\n" % byte + line.encode())
    assert text.startswith(ROWS.decode() + "code ")
    assert text.endswith("A1\n" + line)
    assert len(text) == len(ROWS.decode() + "code xA1\n" + line)


@pytest.mark.parametrize("line", ["tests passed {}\n", "Доброе утро {}{} друзья\n"])
def test_surrogate_pairs_are_the_character_that_they_spell(line):
    pair = "\ud83d\ude0a".encode("utf-8", "surrogatepass")
    data = line.encode().replace(b"{}", pair) * 2
    assert read(data, errors="strict") == (line.replace("{}", "😊") * 2, [])


def test_mojibake_that_was_saved_is_passed_on():
    text = "Le cafÃ© est fermÃ© aujourdâ€™hui\n"
    assert read(text.encode()) == (text, [])


def test_a_bom_does_not_make_legacy_lines_damage():
    lines = "Journal créé\n", TEXTS["ru"] + "\n"
    data = lines[0].encode("utf-8-sig") + lines[1].encode("cp1251")
    assert read(data, errors="strict") == ("".join(lines), [])


def test_an_accent_after_noise_is_a_letter():
    data = (
        b"\xb4f\xa8\xa2\x06\xeb\x89\x02\r\ndieses Thema einer breiteren \xd6ffentlichkeit nahe\r\n"
    )
    assert read(data)[0].endswith("dieses Thema einer breiteren Öffentlichkeit nahe\r\n")


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("회의는 내달 말까지이지만 경선 활동이 끝난 만큼 30대에 모은 자산을 바꾸면서", "cp949"),
        ("그 기업은 탄탄한 자신감을 드러냈다 그리고 첫째 날이 되었다", "cp949"),
        ("В принципе, этот город тоже является столицей через год", "cp866"),
        ("Цього року також можливі зміни", "cp1125"),
    ],
)
@pytest.mark.parametrize("before", [b"", ROWS])
def test_legacy_words_that_are_valid_by_luck_stay_legacy(before, line, encoding):
    assert read(before + f"{line}\n".encode(encoding)) == (f"{before.decode()}{line}\n", [])


@pytest.mark.parametrize("language", ["ru", "el", "ja", "ko", "th", "fr", "pl"])
def test_a_length_limit_may_cut_any_character(language):
    line = TEXTS[language].encode()[:100]
    data = ROWS + b"".join(b'7,"%b",8\n' % line[:length] for length in range(2, len(line)))
    assert read(data)[0] == data.decode(errors="replace")


def test_cut_rows_stay_damage_when_they_are_too_many_to_judge_one_by_one():
    data = ROWS + b"21,Bern,Andr\xc3\n" * 4000
    assert sd.Decoder().feed(data + ROWS * 9).count("Andr\ufffd\n") == 4000


@pytest.mark.parametrize(
    ("message", "encoding", "field"),
    [
        ("Mitteleuropäische Zeit", "cp1252", "la porta è aperta"),
        ("Hora estándar romance", "cp1252", "¿no hay nadie?"),
        ("Не удается найти указанный файл", "cp1251", "И так далее"),
        ("Το αρχείο δεν βρέθηκε", "cp1253", "Ο διακομιστής"),
    ],
)
def test_a_short_word_of_utf8_goes_with_its_field(message, encoding, field):
    line = b'{"a": "%b", "b": "%b"}\n' % (message.encode(encoding), field.encode())
    expected = f'{{"a": "{message}", "b": "{field}"}}\n'
    assert read(ROWS + line * 3) == (ROWS.decode() + expected * 3, [])
