"""Kinds of ordinary content that the training sources lack, each as one line with no hint."""

import re

import pytest
from samples import TEXTS

import stream_detect as sd

PAD = "\u3000"
KINDS = {
    "ideographic spaces": [
        ("gb18030", PAD * 9 + "序言"),
        ("gb18030", f"{PAD * 3}｜{PAD * 5}｜"),
        ("cp950", f"目{PAD * 2}錄"),
        ("cp932", PAD * 14),
        ("euc_jp", PAD * 14 + "はじめに"),
        ("cp949", PAD * 9 + "목차"),
    ],
    "full-width drawings": [
        ("gb18030", "┌──┬──┐"),
        ("gb18030", f"{PAD * 6}东门－－大街－－西门"),
        ("cp950", "│姓名│年齡│"),
        ("cp932", "■□■□■□"),
        ("euc_jp", "┏━━┳━━┓"),
    ],
    "one word in markup or a table": [
        ("gb18030", "font-family: 宋体;"),
        ("gb18030", "<td>是</td>"),
        ("cp949", "font-family:굴림;"),
        ("cp949", "1200원"),
        ("cp932", "2003年"),
        ("cp950", "92年"),
    ],
    "units and symbols": [
        ("cp1252", "PM10 µg/m³"),
        ("cp1252", "kg/m³"),
        ("cp1252", "Temp (°C)"),
        ("cp1252", "Windows®"),
        ("cp1252", "well,dose (µL),count"),
        ("cp1252", "Oven [ºC];Fan"),
        ("cp1252", "tighten to 12 N·m"),
        ("cp1252", "size: 5 m³"),
        ("cp1252", "leakage\t3 µA"),
        ("mac-roman", "all of the players’ names"),
        ("mac-roman", "Warm to 37°C, turn by 90° and wait."),
        ("mac-roman", "Leave it at 37°C overnight."),
    ],
    "a name in a Windows path": [
        ("cp850", "C:\\Users\\José\\Desktop\\notes.txt"),
        ("cp1252", "C:\\Users\\José\\Desktop\\notes.txt"),
        ("cp850", "HOME=C:\\Users\\François"),
        ("cp852", "C:\\Users\\Małgorzata\\AppData\\Roaming"),
        ("cp866", "C:\\Users\\Ольга\\AppData\\Roaming"),
    ],
    "a language's letters": [
        ("cp1252", 'umlauts = "ÄÖÜäöüß"'),
        ("cp1252", "/[a-zàâçéèêëîïôùûü]+/"),
        ("cp1252", "tr æøåÆØÅ"),
        ("cp1250", '$letters = "ąćęłńóśźż";'),
        ("cp1254", "[çÇğĞıİöÖşŞüÜ]"),
    ],
    "Big5 with nothing from Hong Kong": [("cp950", "主演：湯姆‧漢克斯")],
    "separators and markers": [
        ("cp1252", "CODE¬TITLE¬PRICE"),
        ("cp1252", "17¶Smith¶London¶paid"),
        ("cp1252", "§aHello §bworld"),
    ],
    "letters among entities": [
        ("cp1252", "Informa&ccedil;ão"),
        ("cp1252", "&#321;ód&#378;"),
        ("cp1252", "caf&eacute; à la cr&egrave;me"),
    ],
    "smaller languages": [
        ("cp1252", "Skedari nuk është në këtë dosje"),
        ("cp1252", "Føroyar eru oyggjar í Norðuratlantshavi"),
        ("cp1251", "Монгол улсын єдєр бїр"),
    ],
    "Ukrainian with a Latin i": [
        ("cp1251", "Київ i Львiв"),
        ("cp866", "Помилка вiдкриття файлу"),
    ],
    "messages of the Windows console": [
        ("cp850", "Accès refusé."),
        ("cp852", "Odmowa dostępu."),
    ],
    "national DOS pages": [
        ("kamenicky", "Příliš mnoho otevřených souborů"),
        ("mazovia", "Nie można otworzyć pliku, sprawdź ścieżkę"),
        ("mik", "Файлът не може да бъде отворен"),
    ],
}


@pytest.mark.parametrize(
    ("encoding", "text"),
    [pytest.param(*case, id=kind) for kind, cases in KINDS.items() for case in cases],
)
def test_a_line_alone_is_read_rightly(encoding, text):
    data = f"{text}\n".encode(encoding)
    assert data.decode(sd.detect(data).encoding) == f"{text}\n"


def test_cp932_is_known_by_the_bytes_that_windows_writes():
    data = b"\xfb\xfc" + "橋,明\r\n".encode("cp932")
    assert data.decode(sd.detect(data).encoding) == "髙橋,明\r\n"


def test_the_pairs_of_kana_tell_the_two_forms_of_big5_apart():
    text = "這句日文「こんにちは」是什麼意思\n"
    for encoding in "cp950", "big5hkscs":
        data = text.encode(encoding)
        assert data.decode(sd.detect(data).encoding) == text


@pytest.mark.parametrize("label", ["iso-8859-7", "windows-1253"])
@pytest.mark.parametrize("encoding", ["cp1253", "iso8859-7"])
@pytest.mark.parametrize("line", ["Άρθρο 12 του νόμου\n", "Η Άννα μένει στην Άρτα.\n"])
def test_the_two_greek_pages_are_told_apart_under_either_label(line, encoding, label):
    assert sd.read(line.encode(encoding), content_type=f"text/html; charset={label}").text == line


@pytest.mark.parametrize("lines", [1, 5, 50])
def test_english_with_only_no_break_spaces_is_not_mac_arabic(lines):
    sentence = "you may copy and distribute the program under the terms of this licence"
    words = sentence.split()
    sentences = [" ".join(words[n % 5 :] + words[: n % 7]) + "." for n in range(lines)]
    text = "\n".join(sentences).replace(" ", "\xa0")
    assert sd.read(text.encode("cp1252")).text == text


def test_a_column_of_cents_is_no_column_of_greek_apostrophes():
    text = "".join(f"Stamp {price}¢\n" for price in (45, 7, 120, 62, 3))
    assert sd.read(text.encode("cp1252")).text == text


@pytest.mark.parametrize(
    ("language", "encoding"), [("de", "cp1252"), ("pl", "cp1250"), ("ru", "cp1251")]
)
@pytest.mark.parametrize(
    "form", ["{0}\xad{1}", "{0}{1}……………12", "{0}{1} ········ 12"], ids=["soft", "ellipses", "dots"]
)
def test_soft_hyphens_and_dotted_leaders(language, encoding, form):
    words = re.findall(r"\w{5,}", TEXTS[language])
    text = "".join(form.format(word[:3], word[3:]) + "\r\n" for word in words)
    assert sd.read(text.encode(encoding)).text == text
