"""Gecko's three methods, each alone."""

import random
from array import array
from itertools import pairwise
from unicodedata import combining

import pytest
from samples import TEXTS

from stream_detect._encodings.records import WIDER_FORMS
from stream_detect._model import load
from stream_detect._probers import coding_scheme
from stream_detect._probers.coding_scheme import MachineState
from stream_detect._probers.distribution import distribution
from stream_detect._probers.sequences import PairTable, ascii_pair_table, pair_table, sequence_model

MODEL = load()
MULTI_BYTE = MODEL.names[1 : MODEL.multi_byte_encodings]
CJK = ["ja", "ko", "zh-Hans", "zh-Hant"]


def scheme_of(name):
    return coding_scheme.scheme_of(MODEL.numbers[name])


def hypothesis_of(name, language):
    return next(h for h in MODEL.hypotheses(MODEL.numbers[name]) if MODEL.languages[h] == language)


@pytest.mark.parametrize(
    ("name", "data", "state"),
    [
        ("cp932", b"", "START"),
        ("cp932", "log: ｱ表示".encode("cp932"), "START"),
        ("cp932", b"cut off \x95", "START"),
        ("cp932", b"\x95 done", "ERROR"),
        ("cp949", "한국어".encode("cp949"), "START"),
        ("cp949", "é, ç".encode("cp1252"), "ERROR"),
        ("euc_jp", "日本語".encode("euc_jp"), "START"),
        ("euc_jp", "日本語".encode("cp932"), "ERROR"),
        ("euc_jp", "丂日".encode("euc_jp"), "ITS_ME"),
        ("euc_jp", "丂".encode("euc_jp")[:2], "START"),
        ("gb18030", "中😊文".encode("gb18030"), "ITS_ME"),
        ("gb18030", "😊".encode("gb18030")[:3], "START"),
        ("gb18030", "😊".encode("gb18030") + b"\xd6 ", "ERROR"),
        ("gb18030", b"\x81\x30 0", "ERROR"),
        ("euc-tw", b"\x8e\xa2\xa1\xa1", "ITS_ME"),
    ],
)
def test_a_coding_scheme_reaches_its_state(name, data, state):
    assert scheme_of(name).run(data) is MachineState[state]


@pytest.mark.parametrize("name", MULTI_BYTE)
def test_a_coding_scheme_agrees_with_the_codec(name):
    scheme, chance, verdicts = scheme_of(name), random.Random(name), set()
    for _ in range(1500):
        # The spaces leave no character unfinished.
        data = bytes([chance.randrange(128, 256), *chance.randbytes(chance.randrange(4))]) + b"   "
        try:
            text = data.decode(name)
        except UnicodeDecodeError:
            text = None
        verdicts.add(text is None)
        assert (scheme.run(data) is MachineState.ERROR) == (text is None), data
        # The model has stand-ins for what takes two units, and for these encodings' odd shapes.
        is_exact = name not in ("cp950", *WIDER_FORMS)
        if is_exact and text and max(text) <= "\uffff" and not any(map(combining, text)):
            assert scheme.characters(data, len(data)) == text, data
    assert verdicts == {False, True}


def test_a_coding_scheme_starts_again_after_an_error():
    data = "表".encode("cp932") + b"\x95 " + "示".encode("cp932")
    assert scheme_of("cp932").characters(data, len(data)) == "表\ufffd 示"


@pytest.mark.parametrize(
    ("name", "text"), [("cp932", "aｱ表示b"), ("euc_jp", "a丂ｱ日b"), ("gb18030", "a中한文b")]
)
def test_a_coding_scheme_leaves_out_a_cut_character(name, text):
    scheme, data = scheme_of(name), text.encode(name)
    for stop in range(len(data) + 1):
        whole = data[:stop].decode(name, "ignore")
        assert scheme.characters(data, stop) == whole
        assert scheme.last_boundary(data, 0, stop) == len(whole.encode(name))


@pytest.mark.parametrize("language", CJK)
def test_text_is_cheapest_in_the_distribution_of_its_language(language):
    assert min(CJK, key=lambda other: distribution(other).cost(TEXTS[language])) == language


@pytest.mark.parametrize(
    ("language", "common", "rare"),
    [("ja", "の", "ゑ"), ("ko", "이", "똠"), ("zh-Hans", "的", "龘"), ("zh-Hant", "們", "们")],
)
def test_a_common_character_is_cheaper_than_a_rare_one(language, common, rare):
    cost = distribution(language).cost
    assert 0 < cost(common + common) < cost(common + rare) < cost(common + "\ufffd")


def test_the_first_character_is_only_context():
    cost, text = distribution("ja").cost, TEXTS["ja"]
    assert cost("") == cost("龘") == 0
    assert cost(text) == sum(cost(before + character) for before, character in pairwise(text))


def test_unicode_excuses_a_rare_script_and_not_a_replacement():
    model = distribution()
    assert model.unicode_cost(" ᏣᎳᎩᎦᏬᏂᎯᏍᏗ") < model.cost(" ᏣᎳᎩᎦᏬᏂᎯᏍᏗ")
    assert model.unicode_cost(" \ufffd\ufffd") == model.cost(" \ufffd\ufffd")


def test_utf16_costs_the_same_in_either_byte_order():
    model, text = distribution(), TEXTS["ru"]
    for name in "utf-16-le", "utf-16-be":
        data, cost = text.encode(name), model.cost(text[0] + text)
        assert model.is_utf16_cheaper(data, cost + 1)
        assert not model.is_utf16_cheaper(data, cost)


@pytest.mark.parametrize(
    ("language", "names"),
    [
        ("ru", ["cp1251", "koi8-r", "cp866", "iso8859-5"]),
        ("pl", ["cp1250", "iso8859-2", "cp852"]),
        ("fr", ["cp1252", "cp850", "mac-roman"]),
        ("el", ["cp1253", "cp737"]),
    ],
)
def test_byte_pairs_are_cheapest_in_their_own_encoding(language, names):
    for name in names:
        data = TEXTS[language].encode(name)
        costs = {n: sequence_model().cost(hypothesis_of(n, language), data) for n in names}
        assert costs.pop(name) < min(*costs.values(), sequence_model().cost(MODEL.noise, data))


def test_the_order_of_bytes_counts():
    data, russian = TEXTS["ru"].encode("cp1251"), hypothesis_of("cp1251", "ru")
    shuffled = bytes(random.Random(0).sample(data, len(data)))
    assert sequence_model().cost(russian, data) < sequence_model().cost(russian, shuffled)


def assert_sums(table, hypotheses, data):
    pair_cost = sequence_model().pair_cost
    expected = [sum(pair_cost(h, *pair) for pair in pairwise(data)) for h in hypotheses]
    sums = array("H", [7] * len(hypotheses))
    # The first time fills the rows, and the second finds them.
    for _ in range(2):
        table.add_up(data, sums)
        assert sums.tolist() == expected


@pytest.mark.parametrize("size", [0, 1, 2, 3, 4, 5, 30, 31])
def test_the_tables_add_up_the_costs_of_pairs(size):
    data = random.Random(size).randbytes(size)
    assert_sums(pair_table(), range(MODEL.noise + 1), data)
    ascii_only = bytes(byte & 127 for byte in data)
    assert_sums(ascii_pair_table(), MODEL.arrays["ascii_hypotheses"].tolist(), ascii_only)


@pytest.mark.parametrize("pair", [b"\x81\x98", b"\xff\xff", b"\0\0"])
def test_the_longest_data_does_not_overflow_a_sum(pair):
    hypotheses = [1, hypothesis_of("cp1252", "fr"), hypothesis_of("cp1251", "ru"), MODEL.noise]
    assert_sums(PairTable(sequence_model(), hypotheses), hypotheses, pair * 256)
