"""`Detection.charset`, given to the software that it is for."""

import shutil
import subprocess
import unicodedata

import pytest
import webencodings
from dependants import LXML_LACKS, SAMPLES
from lxml import etree

import stream_detect as sd
from stream_detect._encodings.records import ENCODINGS

#: GNU libc's iconv has no table for these, or one that lacks some of the sample's characters.
ICONV_LACKS = ("cp720", "cp1006", "cp51932", "hz", "iso2022_jp_ext", "mac-", "kamen", "mazovia")
HAS_GNU_ICONV = shutil.which("iconv") and shutil.which("ldconfig")


def charset(encoding):
    return sd.detect(b"", encoding=encoding).charset


def nfc(text):
    """iconv composes Vietnamese tone marks."""
    return unicodedata.normalize("NFC", text)


def test_binary_data_has_none():
    assert sd.detect(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))).charset is None


@pytest.mark.parametrize("encoding", sorted(SAMPLES.keys() - LXML_LACKS))
def test_lxml_reads_with_it(encoding):
    page = f"<html><body><p>{SAMPLES[encoding]}</p></body></html>".encode(encoding)
    root = etree.fromstring(page, etree.HTMLParser(encoding=charset(encoding)))
    assert nfc(root.findtext(".//p")) == nfc(SAMPLES[encoding])


@pytest.mark.skipif(not HAS_GNU_ICONV, reason="needs GNU libc's iconv")
@pytest.mark.parametrize(
    "encoding",
    [*(name for name in SAMPLES if not name.startswith(ICONV_LACKS)), "mac-roman", "mac-cyrillic"],
)
def test_iconv_reads_with_it(encoding):
    command = ["iconv", "-f", charset(encoding), "-t", "utf-8"]
    output = subprocess.check_output(command, input=SAMPLES[encoding].encode(encoding), timeout=60)
    # iconv reads the line end of z/OS as U+0085.
    assert nfc(output.decode("utf-8-sig").replace("\x85", "\n")) == nfc(SAMPLES[encoding])


def test_every_record_has_a_sample():
    assert SAMPLES.keys() >= {record.name for record in ENCODINGS}


@pytest.mark.parametrize(
    "encoding", ["cp1251", "cp874", "iso8859-2", "euc_jp", "iso2022_jp", "mac-roman", "utf-16-be"]
)
def test_it_is_the_name_that_browsers_use(encoding):
    assert webencodings.lookup(charset(encoding)).name == charset(encoding)
