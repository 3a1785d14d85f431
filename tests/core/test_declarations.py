import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_reads

from stream_detect._probers.declarations import LIMIT, DeclarationScanner

META = b'<meta charset="koi8-r">'
XML = b'<?xml version="1.0" encoding="big5"?>'


def scan(data, media_type, size):
    """The declared encoding, and the offset in the stream just past its declaration."""
    scanner = DeclarationScanner(media_type)
    for start in range(0, len(data), size):
        known = len(scanner.found)
        scanner.feed(data[start : start + size])
        assert all(start < end <= start + size for end, _ in scanner.found[known:])
        if start < 100:
            scanner = pickle.loads(pickle.dumps(scanner))
    return scanner.found[-1][::-1] if scanner.found else None


@pytest.mark.parametrize(
    ("head", "media_type", "expected"),
    [
        (b"<!DOCTYPE html>\n<html lang=ru><head>" + META, None, "koi8-r"),
        (b"\r\n <HTML><META CHARSET=Latin1>", "application/octet-stream", "cp1252"),
        (b"Warning: a < b\n" + META, "text/html", "koi8-r"),
        (b"<meta content='text/html; charset=gb2312' http-equiv=Content-Type />", None, "gb18030"),
        (b"<!-- > <meta charset=big5> --><p title='> <meta charset=big5>'>" + META, None, "koi8-r"),
        (b"<!-->" + META, None, "koi8-r"),
        (b"<meta charset=utf-7><meta charset=zlib>" + META, None, "koi8-r"),
        (b"<meta charset=utf-16>", None, "utf-8"),
        (b"<meta charset=utf-32>", None, "utf-8"),
        (b"<meta charset=x-user-defined>", None, "cp1252"),
        (b"<html>".ljust(LIMIT - len(META)) + META, None, "koi8-r"),
        (b"<?xml version='1.0' encoding='Shift_JIS'?>", None, "cp932"),
        (b'<?xml version="1.0" encoding="IBM855"?>', "application/rss+xml", "cp855"),
        (b'<?xml version="1.0"?><html>' + META, "application/xhtml+xml", "koi8-r"),
        (b"# -*- coding: cp1251-dos -*-\r\n", None, "cp1251"),
        (b"#!/usr/bin/python\n# vim: fileencoding=euc_jp\n", "text/x-python", "euc_jp"),
        (b"\n# coding=latin-1\n", None, "cp1252"),
        (XML + b"<html>" + META, "text/html", "koi8-r"),
        (XML, "text/html", "big5hkscs"),
        (b'@charset "windows-1251";', "text/css", "cp1251"),
        (b'@charset "utf-16";', None, "utf-8"),
        (b"\xfeCONTROL NO\xfe\x14\xfe", None, "cp1252"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_declaration_is_reported_with_its_last_byte(head, media_type, expected):
    for size in (1, 5, 100_000):
        assert scan(head + b"more", media_type, size) == (expected, len(head))


@pytest.mark.parametrize(
    ("data", "media_type"),
    [
        (b"12:00 fetched " + META, None),
        (b"<34>Oct 11 host: " + META, None),
        (b"<alice> try " + META, None),
        (META, "text/plain"),
        (META, "application/json"),
        (b"<?xml version='1.0'?><feed>" + META, "application/xml"),
        (b"<html>".ljust(LIMIT - len(META) + 1) + META, None),
        (b"#!/bin/sh\n#\n# coding: cp1251\n", None),
        (b"#!/bin/sh\necho coding: cp1251", None),
        (b"# coding: rot13\n", None),
        (b' @charset "koi8-r";', "text/css"),
        (b"@charset 'koi8-r';", "text/css"),
        (b'@charset "koi8-r";', "text/plain"),
        (b"\xfeetta er gott\n", None),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_nothing_is_declared_and_the_scanner_knows_it(data, media_type):
    assert scan(data, media_type, 1) is None
    scanner = DeclarationScanner(media_type)
    scanner.feed(data)
    assert not scanner.found
    assert scanner.done
    assert len(pickle.dumps(scanner)) < 400


@pytest.mark.parametrize("media_type", [None, "application/xhtml+xml"])
def test_outside_html_the_xml_declaration_comes_first(media_type):
    assert scan(XML + b"<html>" + META, media_type, 1) == ("big5hkscs", len(XML))


@pytest.mark.parametrize(
    ("head", "content_type"),
    [
        ('@charset "windows-1251";', "text/css"),
        ('<?xml version="1.0" encoding="latin1"?><meta charset=cp1251>', "text/html"),
        ("<html><meta charset=cp1251>", "*/*"),
        ("", "text/html; charset=cp1251, text/html"),
    ],
)
def test_a_declaration_decides_a_lone_symbol(head, content_type):
    assert_reads(f'{head} "№ 7"'.encode("cp1251"), f'{head} "№ 7"', content_type=content_type)


def test_content_needs_http_equiv():
    assert scan(b"<meta name=x content='charset=koi8-r'>", None, 1) is None


PIECES = [
    *b"""< > / = " ' ! - ? # a <a <p <!-- --> <meta <?xml charset=big5 encoding='gbk'""".split(),
    *(b" ", b"\n", b"<meta ", b" charset=big5>", b"<a b=", b"# coding:gbk", META, XML),
    *(b'@charset "', b'gbk";'),
]


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=16).map(b"".join),
    st.sampled_from([None, "text/html", "text/xml"]),
)
def test_the_answer_does_not_depend_on_chunks(data, media_type):
    assert scan(data, media_type, 1) == scan(data, media_type, 4) == scan(data, media_type, 1000)
