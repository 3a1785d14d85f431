import bz2
import codecs
import gzip
import io
import lzma
import pickle
import random
import tracemalloc
import zipfile

import pytest
from samples import FRENCH, JAPANESE, LOG_LINE, RUSSIAN, TEXTS, legacy_cases

import stream_detect as sd

KOREAN, CHINESE, POLISH = TEXTS["ko"], TEXTS["zh-Hans"], TEXTS["pl"]


def edited(data, old, new, **options):
    document = sd.read(data, **options)
    assert old in document.text
    return document.encode(document.text.replace(old, new))


def test_reads_a_path_bytes_or_a_file(tmp_path):
    data, path = f"{RUSSIAN}\r\n".encode("koi8-r"), tmp_path / "letter.txt"
    path.write_bytes(data)
    packed = gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(data)))
    with open(path, "rb") as file:
        for source in path, str(path), data, bytearray(data), memoryview(data), file, packed:
            document = sd.read(source)
            assert (document.text, document.result.encoding) == (f"{RUSSIAN}\r\n", "koi8-r")
            assert (document.encodings, document.replacements) == ({"koi8-r": len(data)}, [])
        assert not file.closed


def test_an_empty_file():
    document = sd.read(b"")
    assert (document.text, document.encodings, document.alternatives()) == ("", {}, [])
    assert document.encode("é") == "é".encode()


def test_evidence_counts_however_late_it_comes():
    text = "id;miasto\n1;ą\n" + LOG_LINE * 10_000 + POLISH
    assert sd.read(text.encode("iso8859-2")).text == text


def test_encodings_come_most_first():
    legacy, utf8 = f"{LOG_LINE}{RUSSIAN}\n".encode("cp1251") * 9, f"{JAPANESE}\n".encode()
    encodings = sd.read(utf8 + legacy).encodings
    assert list(encodings) == ["cp1251", "utf-8"]
    assert sum(encodings.values()) == len(utf8 + legacy)


def test_a_strict_error_carries_the_text_before_it():
    with pytest.raises(sd.DecodeError) as caught:
        sd.read(f"{FRENCH}\nAndr".encode() + b"\xc3", errors="strict")
    assert caught.value.text == f"{FRENCH}\nAndr"


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "<xml/>" * 20)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("gzip", gzip.compress(b"a,b\n", mtime=0)),
        ("bzip2", bz2.compress(b"a,b\n")),
        ("xz", lzma.compress(b"a,b\n")),
        ("zip", zipped("a.csv", "old/xl/b.csv")),
        ("xlsx", zipped("[Content_Types].xml", "_rels/.rels", "xl/workbook.xml")),
        ("docx", zipped("word/document.xml")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_packed_file_is_named(name, data):
    for read in sd.read, lambda data: sd.open(io.BytesIO(data)).read():
        with pytest.raises(sd.BinaryDataError, match=f"in {name} format") as caught:
            read(data)
        assert "encoding=" not in str(caught.value)
        assert pickle.loads(pickle.dumps(caught.value)).format == name


def test_alternatives_show_a_line_both_ways():
    data = b"id;mark\r\n1;\xa6\r\n"
    document = sd.read(data)
    alternatives = document.alternatives()
    assert len({other for _, _, other in alternatives}) == len(alternatives) > 1
    confidences = [detection.confidence for detection, _, _ in alternatives]
    assert confidences == sorted(confidences, reverse=True)
    for detection, current, other in alternatives:
        assert current == document.text.splitlines()[1] != other
        assert sd.read(data, encoding=detection.encoding).text == f"id;mark\r\n{other}\r\n"


def test_one_encoding_for_all_is_an_alternative_to_several():
    data = f"{RUSSIAN}\n".encode("cp1251") * 9 + f"{RUSSIAN}\n".encode("koi8-r")
    detection, current, other = sd.read(data).alternatives()[0]
    assert (detection.encoding, current) == ("cp1251", RUSSIAN)
    assert other == RUSSIAN.encode("koi8-r").decode("cp1251")


@pytest.mark.parametrize("copies", [1, 50])
def test_the_legacy_part_beside_utf8_has_alternatives_that_spare_the_utf8(copies):
    utf8 = f"{JAPANESE}\n" * copies
    data = utf8.encode() + b"name: Pawe\xb3\n" + utf8.encode()
    alternatives = sd.read(data).alternatives()
    assert alternatives
    for detection, current, other in alternatives:
        assert current != other == b"name: Pawe\xb3".decode(detection.encoding)
        chosen = sd.read(data, candidates=[detection.encoding, "utf-8"])
        assert chosen.text == f"{utf8}{other}\n{utf8}"


def test_so_has_a_legacy_line_before_utf16():
    data = b"name: Pawe\xb3\n" + f"{JAPANESE}\n".encode("utf-16")
    [(_, current, other), *_] = sd.read(data).alternatives()
    assert {current, other} == {"name: Paweł", "name: Pawe³"}


@pytest.mark.parametrize("line_end", ["\n", " "])
@pytest.mark.parametrize("is_late", [False, True])
def test_alternatives_copy_little_of_a_large_document(line_end, is_late):
    filler = f"{LOG_LINE.strip()}{line_end}".encode() * 150_000
    data = filler + b"1;\xa6\n" if is_late else b"1;\xa6 " + filler
    document = sd.read(data)
    tracemalloc.start()
    alternatives = document.alternatives()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(alternatives) > 1, peak < len(data) / 2) == (True, True)
    for detection, _, other in alternatives:
        assert b"1;\xa6".decode(detection.encoding) in other


def test_an_alternative_that_could_not_be_chosen_is_not_offered():
    data = "Größe ändern, schön\n".encode() + "  --format=FMT  Ausgabe für\n".encode("cp1252")
    document = sd.read(data)
    offered = {detection.encoding: other for detection, _, other in document.alternatives()}
    chosen = {name: sd.read(data, candidates=[name, "utf-8"]).text for name in offered}
    assert {name: text.splitlines()[1] for name, text in chosen.items()} == offered


def test_nor_is_one_that_would_be_refused_as_binary():
    data = b"name: \x8f\xe3\xaa\n" + "20 °C\n".encode("utf-16")
    alternatives = sd.read(data).alternatives()
    assert alternatives
    for detection, _, other in alternatives:
        assert (
            sd.read(data, candidates=[detection.encoding, "utf-16-le"]).text == f"{other}\n20 °C\n"
        )


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
def test_a_legacy_line_after_much_utf16_has_alternatives(form):
    data = f"\ufeff{LOG_LINE * 20_000}".encode(form) + LOG_LINE.encode() * 3 + b"name: Pawe\xb3\n"
    [(_, current, other), *_] = sd.read(data).alternatives()
    assert {current, other} == {"name: Paweł", "name: Pawe³"}


def test_alternatives_keep_to_the_hints():
    data, names = b"1;\xe8\n", ["cp1250", "cp1251"]
    document = sd.read(data, candidates=iter(names))
    [(rival, _, _)] = document.alternatives()
    assert sorted([document.result.encoding, rival.encoding]) == names
    assert sd.read(data, encoding="cp1252").alternatives() == []
    assert sd.read(b"plain").alternatives() == sd.read(RUSSIAN.encode()).alternatives() == []


@pytest.mark.parametrize(("encoding", "_", "text"), list(legacy_cases()))
def test_an_edit_stays_in_the_encoding(encoding, _, text):
    document, new = sd.read(text.encode(encoding)), f"{text}\n{text[:20]}"
    assert document.encode(new) == new.encode(encoding)


@pytest.mark.parametrize("form", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("text", [LOG_LINE * 2, f"{FRENCH}\n"], ids=["ascii", "french"])
def test_the_bom_and_byte_order_stay(form, bom, text):
    document = sd.read(f"{bom}{text}".encode(form))
    for new in f"Привет\n{text}", f"{text}😀", "":
        assert document.encode(new) == f"{bom}{new}".encode(form)


@pytest.mark.parametrize(
    ("opening", "options", "encoding"),
    [
        ("plain", {}, "utf-8"),
        ("# coding: koi8-r", {}, "koi8-r"),
        ('<?xml version="1.0" encoding="windows-1251"?>', {}, "cp1251"),
        ("plain", {"content_type": b"text/plain; charset=cp866"}, "cp866"),
        ("plain", {"encoding": "iso8859-5"}, "iso8859-5"),
    ],
)
def test_ascii_takes_its_declared_encoding_or_else_utf8(opening, options, encoding):
    saved = edited(f"{opening}\nname\n".encode(), "name", "имя", **options)
    assert saved == f"{opening}\nимя\n".encode(encoding)


@pytest.mark.parametrize("damage", [b"", b"\n\x8f"], ids=["sound", "damaged"])
@pytest.mark.parametrize(
    ("text", "encoding", "character"),
    [(RUSSIAN, "cp1251", "é"), (JAPANESE, "euc_jp", "¥"), ("plain", "ascii", "é")],
    ids=["cp1251", "look-alike", "ascii"],
)
def test_what_the_encoding_cannot_spell_is_refused(text, encoding, character, damage):
    document = sd.read(f"{text}\n{text}".encode(encoding) + damage, encoding=encoding)
    new = document.text.replace("\n", f"\nx{character}", 1)
    with pytest.raises(UnicodeEncodeError) as caught:
        document.encode(new)
    error = caught.value
    assert (error.encoding, error.object[error.start : error.end]) == (encoding, character)
    assert error.object == new


def test_cp932_keeps_either_copy_of_a_character_and_writes_that_of_windows():
    python, windows = b"\xee\xe0", b"\xfb\xfc"
    line = JAPANESE.encode("cp932")
    data = line + python + b" A " + windows + b"\n"
    assert edited(data, "A", "髙") == data.replace(b" A ", b" " + windows + b" ")
    assert edited(line + b" A", "A", "髙") == line + b" " + windows


MIXED = [
    (f"{RUSSIAN}\n", "cp1251"),
    ("1 plain\n", "cp1251"),
    (f"2 {RUSSIAN}\n", "utf-8"),
    (f"{RUSSIAN}\n", "utf-8"),
    ("3 plain\r\n", "utf-8"),
    (f"4 {RUSSIAN}\r", "cp1251"),
    (f"{RUSSIAN}\n", "cp1251"),
]


def joined(lines):
    return b"".join(text.encode(encoding) for text, encoding in lines)


@pytest.mark.parametrize(("old", "new"), [("plain", "текст"), ("маяк", "дом"), ("Вчера", "Днём")])
def test_new_text_takes_the_encoding_around_it(old, new):
    expected = joined((text.replace(old, new), encoding) for text, encoding in MIXED)
    assert edited(joined(MIXED), old, new) == expected


@pytest.mark.parametrize("index", range(len(MIXED)))
def test_other_lines_keep_their_bytes(index):
    document = sd.read(joined(MIXED))
    before, (text, encoding), after = MIXED[:index], MIXED[index], MIXED[index + 1 :]
    for lines in (
        [*before, *after],
        [*before, (text, encoding), ("Новая строка\n", encoding), *after],
        [*before, (f"Итак: {text}", encoding), *after],
    ):
        assert document.encode("".join(text for text, _ in lines)) == joined(lines)


def test_moved_lines_keep_their_bytes():
    lines = [(f"{n} {RUSSIAN}\n", "cp1251" if n % 3 else "utf-8") for n in range(30)]
    document = sd.read(joined(lines))
    random.Random(1).shuffle(lines)
    assert document.encode("".join(text for text, _ in lines)) == joined(lines)


def test_equal_lines_in_different_encodings_are_told_apart_by_their_place():
    lines = [(f"{RUSSIAN}\n", "cp1251" if n % 2 else "utf-8") for n in range(20_000)]
    document = sd.read(joined(lines))
    for index in 3, 10_000, 19_990:
        lines[index] = "Конец.\n", lines[index][1]
    assert document.encode("".join(text for text, _ in lines)) == joined(lines)


def test_lines_of_utf16_and_ascii_each_keep_their_layout():
    def log(word):
        wide = f"Step 1: stopping the {word}\r\n".encode("utf-16-le")
        return codecs.BOM_UTF16_LE + wide + f"The {word} has stopped\r\n".encode() + wide

    assert edited(log("service"), "service", "café") == log("café")


def test_a_doubled_bom_stays():
    data = f"\ufeff\ufeff{FRENCH}".encode()
    assert edited(data, "Le ", "Un ") == data.replace(b"Le ", b"Un ")


def test_a_later_bom_outlives_its_line():
    first, gone, kept = f"{FRENCH}\n", "The second file starts here\n", f"{RUSSIAN}\n"
    data = first.encode() + f"\ufeff{gone}{kept}".encode("utf-16-be")
    assert edited(data, gone, "") == first.encode() + f"\ufeff{kept}".encode("utf-16-be")


@pytest.mark.parametrize("errors", ["replace", "surrogateescape", "backslashreplace"])
@pytest.mark.parametrize(
    ("encoding", "damage"),
    [
        ("utf-8", b"\xe3\x81"),
        ("cp932", b"\x82"),
        ("utf-16-le", b"\x80\xdc"),
        ("iso2022_jp", b"\xff"),
    ],
)
def test_damage_outlives_edits_around_it(encoding, damage, errors):
    def lines(start, end, first="", between="\n"):
        halves = [f"{first}1 {start}散歩", f" 天気{end}{between}2 {start}散歩", f" 天気{end}\n"]
        return damage.join(half.encode(encoding) for half in halves)

    document = sd.read(lines("昨日", "子供"), encoding=encoding, errors=errors)
    text = document.text
    assert document.replacements.total == 2
    assert document.encode(text.replace("昨日", "今日の")) == lines("今日の", "子供")
    assert document.encode(text.replace("子供", "x")) == lines("昨日", "x")
    both = "new\n" + text.replace("昨日", "").replace("子供", "川")
    assert document.encode(both) == lines("", "川", first="new\n")
    assert document.encode(text.replace("\n", " ", 1)) == lines("昨日", "子供", between=" ")


def test_damage_is_told_from_a_true_replacement_character():
    data = "é \ufffd A ".encode() + b"\xc3" + " B \ufffd\n".encode()
    for old in "A", "B":
        assert edited(data, old, "x", encoding="utf-8") == data.replace(old.encode(), b"x")


@pytest.mark.parametrize(("encoding", "half"), [("cp932", b"\x82"), ("utf-16-le", b"A")])
def test_half_a_character_never_swallows_new_text(encoding, half):
    document = sd.read(JAPANESE.encode(encoding) + half, encoding=encoding)
    with pytest.raises(UnicodeEncodeError, match="damaged bytes before it"):
        document.encode(document.text + "abc")
    assert document.encode(document.text[:-1] + "abc") == f"{JAPANESE}abc".encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("iso2022_jp", JAPANESE),
        ("iso2022_kr", KOREAN),
        ("iso2022_cn", CHINESE),
        ("hz", CHINESE),
        ("utf-7", RUSSIAN),
        ("gb18030", CHINESE + "😀"),
        ("utf-16-be", JAPANESE + "😀"),
    ],
    ids=lambda value: value if value.isascii() else "",
)
def test_random_edits_read_back(encoding, text):
    chance = random.Random(encoding)
    original = f"{text} a~b {text}\nplain\r\n{text[5:]}\n{text[:9]}"
    data = original.encode(encoding)
    if encoding in ("gb18030", "utf-16-be"):
        data = b"\xdc\xff" + "\n".encode(encoding) + data
    document = sd.read(data, encoding=encoding)
    for _ in range(300):
        new = document.text
        for _ in range(chance.randint(1, 3)):
            start, source = chance.randint(2, max(len(new), 2)), chance.randrange(len(original))
            insertion = original[source : source + chance.choice([0, 1, 5, 60])]
            new = new[:start] + insertion + new[start + chance.choice([0, 1, 5, 60]) :]
        assert document.encode(new).decode(encoding, "replace") == new


def test_iso2022_lines_that_rely_on_an_earlier_one_are_not_touched():
    roman = f"{JAPANESE}\n".encode("iso2022_jp").replace(b"\x1b(B", b"\x1b(J") + b"a\n\\100\n"
    for new in "a散歩", "a\n散歩", "~":
        saved = edited(roman, "a", new)
        assert saved.endswith(b"\n\\100\n")
        assert saved.decode("iso2022_jp") == f"{JAPANESE}\n{new}\n¥100\n"
    korean = b"\x1b$)Cheader\n" + f"{KOREAN}\n".encode("iso2022_kr")[4:]
    assert edited(korean, "header\n", "").decode("iso2022_kr") == f"{KOREAN}\n"
