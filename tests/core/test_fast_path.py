"""The fast path spares work, and changes no ordinary text."""

import random

import pytest
from logs import LEGACY, phrase
from samples import LOG_LINE, decoded

from stream_detect._decoding import fast_path
from stream_detect._probers.emission import scorer

MIXTURES = [
    [("ru", "cp1251"), ("ru", "utf-8")],
    [("ru", "cp1251"), ("ru", "koi8-r")],
    [("fr", "cp1252"), ("ja", "cp932")],
    [("ja", "cp932"), ("ja", "euc_jp"), ("ja", "utf-8")],
    [("pl", "cp1250"), ("el", "cp1253"), ("ko", "cp949")],
]


def assert_same_text_for_less_work(monkeypatch, writers, **options):
    """`writers` has a language and an encoding for each line."""
    chance = random.Random(0)
    lines = [
        (f"12:00:07 {phrase(chance, language, 30, 90)}\n" + LOG_LINE * chance.randrange(2), name)
        for language, name in writers
    ]
    data = b"".join(line.encode(name) for line, name in lines)
    work = {}
    for is_enabled in False, True:
        monkeypatch.setattr(fast_path, "is_enabled", is_enabled)
        before = scorer().samples_scored
        assert decoded(data, 1000, **options) == "".join(line for line, _ in lines), is_enabled
        work[is_enabled] = scorer().samples_scored - before
    assert work[True] < work[False]


@pytest.mark.parametrize("writer", LEGACY, ids=str)
def test_a_log_in_one_encoding(monkeypatch, writer):
    assert_same_text_for_less_work(monkeypatch, [writer] * 80)


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("run", [1, 20])
@pytest.mark.parametrize("writers", MIXTURES, ids=str)
def test_a_mixed_log(monkeypatch, writers, run, mixed):
    turns = writers + random.Random(1).choices(writers, k=80 // run)
    assert_same_text_for_less_work(monkeypatch, [w for w in turns for _ in range(run)], mixed=mixed)


def test_a_table_does_not_take_all_later_text_for_more_of_itself():
    chance = random.Random(0)
    codes = [bytes([lead, trail]) for lead in range(0xB0, 0xF7) for trail in range(0xA1, 0xFF)]
    codes = [code for code in codes if not code.startswith(b"\xd7")]
    table = "".join(phrase(chance, "zh-Hans", 30, 90) + "\n" for _ in range(60)).encode("gbk")
    table += b"".join(b"".join(chance.choices(codes, k=2)) + b" 8\n" for _ in range(30))
    towns = ["Gdańsk", "Wrocław", "Toruńska", "Białystok", "Częstochowa", "Dąbrowa", "Słupsk"]
    rows = [f"{chance.choice(towns)};{number}\n" for number in range(400)]
    text = decoded(table + "".join(rows).encode("cp1250"))
    assert text.splitlines(keepends=True)[-100:] == rows[-100:]


@pytest.mark.parametrize(
    ("language", "encoding", "last"),
    [("ja", "cp932", "表"), ("zh-Hans", "gb18030", "€"), ("zh-Hans", "gb18030", "\U0001f600")],
)
@pytest.mark.parametrize("damage", [b"", b"\x81"])
def test_characters_that_end_in_ascii_just_before_a_long_stretch_of_it(
    language, encoding, last, damage
):
    chance, data = random.Random(0), b""
    for padding in range(130):
        data += f"{phrase(chance, language, 30, 40)}{' ' * padding}{last}".encode(encoding)
        data += damage * (padding % 50 == 49) + b"\n" + LOG_LINE.encode() * 6
    assert decoded(data) == data.decode(encoding, "replace")
