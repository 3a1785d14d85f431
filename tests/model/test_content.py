"""Kinds of ordinary content that the training sources lack, each as one line with no hint."""

import pytest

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
    ],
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


def test_kana_in_big5_are_read_in_the_order_that_real_files_have():
    text = "這句日文「こんにちは」是什麼意思\n"
    data = text.encode("big5hkscs")
    assert data.decode(sd.detect(data).encoding) == text
