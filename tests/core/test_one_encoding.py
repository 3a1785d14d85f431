"""A file in one encoding stays one, and the confidence says so."""

import random

import pytest
from logs import phrase
from samples import LOG_LINE, TEXTS, decoded

import stream_detect as sd
from stream_detect._encodings.records import ENCODINGS, Kind
from stream_detect._probers.sample import Sample, new_memory

#: Each language's text, with each encoding that was made for it and can hold it.
SAVED = [
    (language, record.name)
    for record in ENCODINGS[1:]
    for language in record.languages.split()
    if language in TEXTS and record.kind is not Kind.EBCDIC
    if TEXTS[language].encode(record.name, "ignore").decode(record.name) == TEXTS[language]
]
FORMS = "{}", "// {}", 'title = "{}";', "17,{},2.50", "<td>{}</td>", "    * {}"
ARMENIAN = """Երեկ երեկոյան մենք երկար զբոսնեցինք գետի ափով
եղանակը լավ էր
այո
երեխաները չէին ուզում տուն գնալ
ոչ
վաղը առավոտյան կգնանք շուկա
և հաց ու պանիր կգնենք
լավ
"""
#: ArmSCII-8 has each capital, and then its small letter.
ARMSCII = {0x531 + n + 0x30 * small: 0xB2 + 2 * n + small for n in range(38) for small in (0, 1)}


def assert_one_encoding(text, encoding):
    data = text.encode(encoding)
    document = sd.read(data)
    assert document.text == decoded(data, 100) == text
    assert len(document.encodings) == 1
    assert sd.detect(data).confidence > 0.99


def prose(language, count=6):
    chance = random.Random(count)
    return "".join(f"{phrase(chance, language, 25, 60)}\n" for _ in range(count))


@pytest.mark.parametrize(("language", "encoding"), SAVED)
def test_ordinary_text_is_never_split(language, encoding):
    chance = random.Random(f"{language} {encoding}")
    for _ in range(12):
        lines = [
            chance.choice(FORMS).format(phrase(chance, language, 1, chance.choice([4, 12, 60])))
            for _ in range(chance.choice([3, 10, 40]))
        ]
        lines.insert(chance.randrange(len(lines) + 1), TEXTS[language])
        text = chance.choice(["\n", "\r\n", "\n" + LOG_LINE]).join(lines)
        document = sd.read(text.encode(encoding))
        assert len(document.encodings) == 1, text


@pytest.mark.parametrize("place", ["first", "middle", "last"])
@pytest.mark.parametrize(
    ("language", "encoding", "line"),
    [
        ("zh-Hans", "gbk", 'name = "砍柴斧"'),
        ("zh-Hans", "gbk", "谢谢!"),
        ("zh-Hans", "gbk", "女"),
        ("zh-Hans", "gbk", "茅庐 12"),
        ("zh-Hans", "gbk", "∷" * 20),
        ("zh-Hant", "cp950", "◢█◣  ◥"),
        ("ko", "cp949", "ㅇㅇ"),
        ("ja", "euc_jp", "探"),
        ("de", "cp1252", 'letters = "ÄÖÜäöüß"'),
        ("pl", "iso8859-2", "ąćęłńóśźż ĄĆĘŁŃÓŚŹŻ"),
        ("pl", "cp1250", "see the “Plugin reference” and the “User guide”"),
        ("el", "cp1253", "the “export” or “data dump” of a “vault”"),
    ],
)
def test_an_odd_line_is_no_second_encoding(language, encoding, line, place):
    before, after = prose(language) * (place != "first"), prose(language, 7) * (place != "last")
    assert_one_encoding(f"{before}{line}\n{after}", encoding)


def test_a_header_does_not_change_its_encoding_in_mid_line():
    columns = "זי,זך,טב,יז,ין,ךק,נז,נך,ןך,ןנ,פה,ףז,צף,ץז,קי,קן,קך,קף,קץ,רק,ךי,ףנ,ץק,ןז"
    assert_one_encoding(f"{TEXTS['he']},{columns}\n{prose('he')}", "cp1255")


def test_a_date_in_utf8_is_still_seen_in_a_legacy_line():
    start, date = "פורסם באתר ביום ", "יום שלישי, 5 בינואר"
    data = f"{prose('he')}{start}<b>".encode("cp1255") + f"{date}</b>\n".encode()
    assert sd.read(data).text == f"{prose('he')}{start}<b>{date}</b>\n"


@pytest.mark.parametrize(
    ("language", "encoding", "opening"),
    [
        ("zh-Hans", "gbk", "'b' => '指定群组ID，多个ID之间用 , 分割',\n"),
        ("ko", "cp949", ",".join(f"2020년_계_{age}세" for age in range(60)) + "\n"),
        ("ja", "cp932", "//素手,短,剣,両剣,槍,両槍,斧,両斧,棍棒,杖,弓,拳,鞭\n"),
        ("ru", "cp1251", "ЙЦУКЕНГШЩЗХЪ ФЫВАПРОЛДЖЭ ЯЧСМИТЬБЮ ЪХЗЩШГНЕКУЦЙ\n"),
    ],
)
def test_ordinary_lines_clear_an_odd_opening_of_being_noise(language, encoding, opening):
    assert_one_encoding(opening + prose(language), encoding)


def test_odd_lines_do_not_make_noise_of_ordinary_ones_before_them():
    chance, letters = random.Random(0), bytes(range(0xC0, 0x100)).decode("cp1251")
    codes = "".join("".join(chance.choices(letters, k=30)) + "\n" for _ in range(20))
    assert_one_encoding(prose("ru") + codes, "cp1251")


@pytest.mark.parametrize("count", [1, 2, 3, 8])
def test_an_encoding_that_we_lack_stays_in_doubt(count):
    text = "".join(ARMENIAN.splitlines(keepends=True)[:count])
    assert sd.detect(text.translate(ARMSCII).encode("latin-1", "ignore")).confidence < 0.5


def test_a_list_of_rare_kanji_is_one_encoding_and_no_sure_one():
    chance = random.Random(0)
    codes = [
        bytes([chance.randrange(0xD0, 0xF4), chance.randrange(0xC0, 0xFF)]) for _ in range(600)
    ]
    document = sd.read(b"\n".join(map(bytes.__add__, codes[::2], codes[1::2])))
    assert len(document.encodings) == 1
    assert document.result.confidence < 0.99


def test_a_longer_bar_of_the_same_block_is_no_new_evidence():
    sample, memory = Sample(), new_memory()

    def novelty(text):
        line = text.encode("cp949")
        sample.take(line, 0, len(line))
        return sample.novelty(memory)

    assert [novelty("▤" * length) for length in (3, 7, 4, 12)] == [1, 0, 0, 0]
    assert novelty("▦▦▦") == 1


@pytest.mark.parametrize("length", [47, 48, 49, 86, 300])
def test_a_long_rule_does_not_change_its_encoding_in_mid_line(length):
    text = "© 2008 by the authors.\n" + ("{" + "—" * length + "}\n• Separator\n") * 3
    rules = sd.read(text.encode("mac-roman")).text.splitlines()[1::2]
    assert [len(set(rule.strip("{}"))) for rule in rules] == [1, 1, 1]


def test_an_indent_that_repeats_is_no_evidence_for_a_drawing():
    # Web mail indents with no-break spaces, which KOI8-R has a double line for.
    lines = ["self._rest += text", *(f"return the_length_of_this_line({n})" for n in range(60))]
    text = "".join(f"\xa0 \xa0 {line}\n" for line in lines)
    assert sd.read(text.encode("cp1252")).text == text


def test_a_sign_on_every_line_is_evidence_only_once():
    # In Mac Cyrillic the euro sign is the word И, and these small letters are the same.
    goods = "молоко хлеб сыр масло сахар кофе чай соль мука рис перец лук чеснок томаты огурцы"
    text = "".join(f"{name} {price} €\r\n" for price, name in enumerate(goods.split(), 3))
    assert sd.detect(text.encode("cp1251")).confidence < 0.9
    text += "Итого 150 €\r\n"
    assert sd.read(text.encode("cp1251")).text == text
