import codecs
import encodings
import pkgutil

import pytest

from stream_detect._encodings.labels import (
    parse_content_type,
    resolve_label,
    resolve_name,
    superset,
)
from stream_detect._encodings.records import INDEX, TABLE_CODECS
from stream_detect._encodings.tables import load_pairs
from stream_detect._errors import UnknownEncodingError

DANGEROUS = ["idna", "punycode", "unicode_escape", "raw_unicode_escape", "rot13", "zlib", "hex"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (" ISO-8859-1\t", "cp1252"),
        ("ascii", "cp1252"),
        ("latin_1", "cp1252"),
        ("gb2312", "gb18030"),
        ("x-sjis", "cp932"),
        ("euckr", "cp949"),
        ("utf-16", "utf-16-le"),
        ("utf-32", "utf-32"),
        ("IBM855", "cp855"),
        ("MacCyrillic", "mac-cyrillic"),
        ("hz-gb-2312", "hz"),
        ("ISO-2022-CN", "iso2022_cn"),
        ("x-euc-tw", "euc-tw"),
    ],
)
def test_labels_mean_what_they_do_on_the_web(label, expected):
    assert resolve_label(label) == expected


@pytest.mark.parametrize(
    "label",
    [*DANGEROUS, "utf-7", "U7", "detect", "replacement", "", 'utf-8"', "utf\0-8", "\u212aoi8"],
)
def test_content_cannot_name_anything_else(label):
    assert resolve_label(label) is None


def test_every_name_that_comes_out_is_canonical():
    modules = [module.name for module in pkgutil.iter_modules(encodings.__path__)]
    labels = [label for label, _ in load_pairs("labels")]
    names = {resolve_label(label) for label in [*modules, *labels, *TABLE_CODECS]} - {None}
    assert names >= set(INDEX)
    assert all(codecs.lookup(name).name == name for name in names)
    assert all(resolve_name(name) == name for name in names)


def test_the_caller_gets_pythons_meaning_first():
    names = ["latin-1", "UTF-7", "gbk", "ascii", "x-sjis"]
    assert list(map(resolve_name, names)) == ["iso8859-1", "utf-7", "gbk", "ascii", "cp932"]


@pytest.mark.parametrize("name", DANGEROUS)
def test_a_codec_that_is_no_text_encoding_is_refused(name):
    with pytest.raises(UnknownEncodingError, match="not a text encoding"):
        resolve_name(name)


@pytest.mark.parametrize("name", ["klingon", "", "a\0b", "\udc80"])
def test_an_unknown_name_is_refused(name):
    with pytest.raises(UnknownEncodingError, match="unknown encoding"):
        resolve_name(name)


def test_a_subset_leads_to_a_record():
    for name in ("iso8859-1", "iso8859-9", "tis-620", "gbk", "shift_jis", "big5", "cp037", "cp850"):
        assert superset(name) in INDEX


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Text/HTML; Charset=ISO-8859-1", ("text/html", "cp1252")),
        ('text/plain;x="a;charset=big5"; charset="koi8-r"', ("text/plain", "koi8-r")),
        ("text/csv; charset='utf8'", ("text/csv", "utf-8")),
        ("application/json; charset=", ("application/json", None)),
        ("text/plain; charset=utf-7", ("text/plain", None)),
        ("text/plain; charset*=idna''x; charset*0=y", ("text/plain", None)),
        ("text/html; charset=\udcff", ("text/html", None)),
        ("charset=gbk", ("", "gb18030")),
        ("", ("", None)),
        ("text/html; charset=gbk, text/html; charset=gbk", ("text/html", "gb18030")),
        ("text/html; charset=big5, text/html", ("text/html", "big5hkscs")),
        ("text/html; charset=big5, text/plain", ("text/plain", None)),
        ("text/plain, text/html; charset=koi8-r, */*", ("text/html", "koi8-r")),
        ('text/html; x="a, text/css"; charset=koi8-r', ("text/html", "koi8-r")),
        ("*/*", ("", None)),
        ("unknown/unknown", ("", None)),
    ],
)
def test_content_type(value, expected):
    assert parse_content_type(value) == expected
