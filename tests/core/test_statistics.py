"""Text that is not prose: drawings, tables, code, and what has no basis for judging."""

import pytest
from samples import FRENCH, JAPANESE, TEXTS, assert_reads

import stream_detect as sd


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp437", "╔╦══╦╗"),
        ("cp437", "branch := '└─┬';"),
        ("cp437", "\x1b[1;33m▄▄▀▀\x1b[0m░░▒▓\x1b[31m██▄\x1b[0m"),
        ("koi8-r", "┌────┬────┐"),
        ("cp950", "●●●"),
        ("gbk", "████"),
        ("euc_jp", "┏━━━━┳━━┓"),
        ("cp949", "├──┼────┤"),
    ],
)
def test_drawings(encoding, text):
    assert_reads(text.encode(encoding), text)


@pytest.mark.parametrize(
    "text",
    [
        "À Á Â Ã Ä Å Æ Ç È É Ê Ë\n% by Väisänen\n",
        "Æolus",
        "a hyphen\xadation point",
        "# Patch by Ville Skyttä <ville@example.org>, with thanks to the list",
        "Tom\xa0Hall, Ann\xa0Smith, Richard\xa0Field, Sam\xa0James",
    ],
)
def test_thin_evidence_goes_to_the_common_encoding(text):
    assert_reads(text.encode("cp1252"), text)


@pytest.mark.parametrize("entry", [b"%c ", b"'%c',", b"map {%c} to key\n"])
def test_an_alphabet_is_no_basis_for_being_sure(entry):
    alphabet = b"".join(entry % byte for byte in range(0xC0, 0x100))
    assert sd.detect(alphabet).confidence < 0.99
    assert sd.detect(alphabet + FRENCH.encode("cp1252"))[:3] == ("cp1252", 0.9999, "fr")


def test_a_drawing_has_no_language():
    assert sd.detect("╔══╦══╗".encode("cp437")).language is None


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp949", "옵션"),
        ("gb18030", "编辑："),
        ("euc_jp", "なし"),
        ("cp437", "╔═╦═╗"),
        ("cp949", '<td class="name"><a href="#list">목록</a> of the available options</td>'),
    ],
)
def test_short_text_gets_the_name_of_its_own_encoding(encoding, text):
    assert sd.detect(text.encode(encoding)).encoding == encoding


@pytest.mark.parametrize("repeats", [1, 300])
@pytest.mark.parametrize(
    ("encoding", "opening", "late"),
    [
        ("gbk", "ゆっくりあるいてかえりましょう\n", TEXTS["zh-Hans"]),
        ("euc_jp", "ゆっくりあるいてかえりましょう\n", JAPANESE),
        ("big5hkscs", "昨天傍晚我們沿著河邊走了很久\n", "招牌上寫著「おはよう」"),
        ("x-mswin-936", TEXTS["zh-Hans"] + "\n", "一共 €12"),
    ],
)
def test_encodings_that_read_the_opening_alike(encoding, opening, late, repeats):
    text = opening * repeats + late + "\n"
    assert_reads(text.encode(encoding), text)


@pytest.mark.parametrize("name", ["cp277", "ibm278", "IBM280", "cp284", "cp285", "IBM-297"])
def test_a_national_ebcdic_page_is_taken_from_a_header(name):
    text = "Order 12 [new] costs $5 or £4 @ the depot!"
    assert_reads(text.encode(name), text, content_type=f"text/plain; charset={name}")


def test_a_zos_log_has_lines():
    lines = [f"[10:15:0{n}] The server has started task {n}" for n in range(5)]
    data = "".join(f"{line}\n" for line in lines).encode("cp1047")
    assert data.count(0x15) == 5
    assert list(sd.iter_lines([data])) == lines
