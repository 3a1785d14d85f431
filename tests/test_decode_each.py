import io
import zipfile

import pytest

import stream_detect as sd

NAMES = ["Отчёт.doc", "я.txt", "readme.txt", "Фото/море.jpg", "Договор аренды.pdf", "", "Счёт №7"]
WORDS = {
    "cp866": NAMES,
    "cp1251": NAMES,
    "utf-8": NAMES,
    "utf-16-le": NAMES,
    "utf-16": NAMES,
    "cp1250": ["Łódź", "Kraków", "Gdańsk", "Białystok", "Częstochowa", "Świnoujście", "Żory"],
    "cp932": ["東京", "ソ", "表", "会議の資料", "写真", "ありがとう", "新しいフォルダー"],
    "gbk": ["没", "时", "目录", "新建文件夹", "会议记录", "我的照片", "图片", "学校"],
    "iso2022_jp": ["東京", "会議の資料", "ok", "ありがとう"],
}


@pytest.mark.parametrize("encoding", WORDS)
def test_values_share_their_evidence(encoding):
    assert sd.decode_each(word.encode(encoding) for word in WORDS[encoding]) == WORDS[encoding]


def test_a_zip_with_cp866_names():
    # zipfile writes only ASCII or UTF-8, so the names go in afterwards, over stand-ins.
    names = [f"{name}.txt" for name in NAMES if name]
    stand_ins = [f"<{number}>".ljust(len(name), "-") for number, name in enumerate(names)]
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for stand_in in stand_ins:
            archive.writestr(stand_in, b"")
    data = file.getvalue()
    for stand_in, name in zip(stand_ins, names, strict=True):
        data = data.replace(stand_in.encode(), name.encode("cp866"))
    garbled = zipfile.ZipFile(io.BytesIO(data)).namelist()
    assert garbled != names
    assert sd.decode_each(name.encode("cp437") for name in garbled) == names


@pytest.mark.parametrize("other", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("place", [0, 3, 7])
def test_a_unicode_value_may_stand_among_legacy_ones(other, place):
    values, expected = [name.encode("cp866") for name in NAMES], list(NAMES)
    values.insert(place, "Résumé de l'été".encode(other))
    expected.insert(place, "Résumé de l'été")
    assert sd.decode_each(values) == expected


@pytest.mark.parametrize("padding", ["\0", " "])
def test_padding_and_line_ends_stay_in_their_value(padding):
    fields = [name.ljust(40, padding) for name in [*NAMES, "две\nстроки\r\n"]]
    assert sd.decode_each(bytearray(field, "cp1251") for field in fields) == fields


def test_a_character_cut_by_a_fields_width_spoils_nothing_else():
    values = [name.encode() for name in NAMES]
    values.insert(2, "Отчёт".encode()[:-1])
    assert sd.decode_each(values) == [*NAMES[:2], "Отчё\ufffd", *NAMES[2:]]
    with pytest.raises(sd.DecodeError) as caught:
        sd.decode_each(values, errors="strict")
    assert caught.value.text == "Отчё\ufffd"


def test_hints_and_bad_arguments():
    assert sd.decode_each([]) == []
    assert sd.decode_each([b"\xa6\xa0"], candidates=iter(["utf-8", "cp855"])) == ["да"]
    assert sd.decode_each(["я".encode(), b"\xff"], encoding="latin-1") == ["Ñ\x8f", "ÿ"]
    for values in b"one value", ["text"]:
        with pytest.raises(TypeError, match="expected"):
            sd.decode_each(values)


def test_nul_padding_is_not_taken_for_utf16():
    fields = [word.ljust(12, "\0") for word in ["für", "gültig", "größer", "Änderung", "über"]]
    for encoding in "cp1252", "utf-16-le", "utf-16-be":
        assert sd.decode_each(field.encode(encoding) for field in fields) == fields


def test_utf8_values_are_no_evidence_of_the_others_encoding():
    words = ["ネット・ユーザー", "行の切り詰め", "モーション", "文書の形式", "大人", "ホーム"]
    values = [word.encode(encoding) for word in words for encoding in ("utf-8", "euc_jp")]
    assert sd.decode_each(values) == [word for word in words for _ in range(2)]
