"""Readers for the CJK encodings without shifts.

Python's codec reads as far as it can. What it stops at, we judge by the shape of the encoding's
sequences, since its own verdict depends on how many bytes happen to follow.
"""

import codecs
import re
from functools import cache
from typing import NamedTuple

from stream_detect._encodings import tables
from stream_detect._encodings.patterns import compiled
from stream_detect._encodings.reading import Reader, Stretch
from stream_detect._encodings.records import BROWSER_CODECS, CHANGED_ASCII


class _Shape(NamedTuple):
    #: A sequence that more bytes could complete.
    partial: bytes
    #: The bytes to give up together. An ASCII trail byte is left to be read as itself.
    damaged: bytes


def _pairs(lead: bytes, high_trail: bytes) -> _Shape:
    return _Shape(b"[%b]" % lead, b"[%b][%b]" % (lead, high_trail))


_SHIFT_JIS = _pairs(rb"\x81-\x9f\xe0-\xfc", rb"\x80-\xfc")
_BIG5 = _pairs(rb"\x81-\xfe", rb"\xa1-\xfe")
_EUC_JP = _Shape(
    rb"\x8f?[\xa1-\xfe]|[\x8e\x8f]", rb"\x8f[\xa1-\xfe]{1,2}|[\x8e\xa1-\xfe][\xa1-\xfe]"
)
_SHAPES = {
    "cp932": _SHIFT_JIS,
    "shift_jis": _SHIFT_JIS,
    "shift_jis_2004": _SHIFT_JIS,
    "shift_jisx0213": _SHIFT_JIS,
    "euc_jp": _EUC_JP,
    "euc_jis_2004": _EUC_JP,
    "euc_jisx0213": _EUC_JP,
    "big5": _BIG5,
    "big5hkscs": _BIG5,
    "cp950": _BIG5,
    "gb2312": _pairs(rb"\xa1-\xfe", rb"\xa1-\xfe"),
    "gbk": _pairs(rb"\x81-\xfe", rb"\x80-\xfe"),
    "gb18030": _Shape(
        rb"[\x81-\xfe](?:[0-9][\x81-\xfe]?)?",
        rb"[\x81-\xfe](?:[\x80-\xfe]|[0-9][\x81-\xfe][0-9])",
    ),
    "cp949": _pairs(rb"\x81-\xfe", rb"\x81-\xfe"),
    # A4 D4 opens a syllable that is spelled out in three more pairs.
    "euc_kr": _Shape(rb"[\xa1-\xfe]|\xa4\xd4(?:\xa4[\xa1-\xfe]){0,2}\xa4?", rb"[\xa1-\xfe]{2}"),
    "johab": _pairs(rb"\x84-\xf9", rb"\x81-\xfe"),
}
_EXTENDED_BY_BROWSERS = ("big5hkscs", "gb18030")
_BROWSER_ERRORS = "stream_detect.browser"


def _addition(codec: str, data: bytes, start: int) -> tuple[str, int] | None:
    additions = tables.browser_additions(codec)
    for code in (data[start : start + 2], data[start : start + 1]):
        if code in additions:
            return additions[code], start + len(code)
    return None


def _read_as_browser(error: UnicodeError) -> tuple[str, int]:
    if isinstance(error, UnicodeDecodeError) and (
        addition := _addition(error.encoding, error.object, error.start)
    ):
        return addition
    raise error


codecs.register_error(_BROWSER_ERRORS, _read_as_browser)


class _MultiByteReader(Reader):
    __slots__ = ("_codec", "_damaged", "_decode", "_decoder", "_partial")
    _errors = "strict"

    def __init__(self, codec: str) -> None:
        self._codec = codec
        self._decode = codecs.getdecoder(codec)
        self._decoder = codecs.getincrementaldecoder(codec)
        self._partial, self._damaged = _SHAPES[codec]

    def __reduce__(self) -> tuple[object, ...]:
        browser = self._errors == _BROWSER_ERRORS
        name = "cp51932" if browser and self._codec == "euc_jp" else self._codec
        return multi_byte_reader, (name, browser)

    @property
    def should_skip_ascii(self) -> bool:
        return self._codec not in CHANGED_ASCII

    def _read_valid(self, data: bytes) -> tuple[str, int]:
        # The incremental decoder, unlike bytes.decode, keeps its work when a character is cut.
        decoder = self._decoder(self._errors)
        try:
            return decoder.decode(data), len(data) - len(decoder.getstate()[0])
        except UnicodeDecodeError as error:
            return self._read_valid(data[: error.start])

    def read(self, data: bytes, final: bool) -> Stretch:
        if final:
            # Whole, valid lines are the usual case, and need no decoder object.
            try:
                return self._decode(data, self._errors)[0], len(data), 0
            except UnicodeDecodeError:
                pass
        text, end = self._read_valid(data)
        if end == len(data) or (not final and compiled(self._partial).fullmatch(data, end)):
            return text, end, 0
        damaged = compiled(self._damaged).match(data, end)
        return text, end, len(damaged[0]) if damaged else 1


class _BrowserReader(_MultiByteReader):
    __slots__ = ("_differing", "_forms")
    _errors = _BROWSER_ERRORS

    def __init__(self, codec: str) -> None:
        super().__init__(codec)
        self._forms = tables.browser_forms(codec)
        self._differing = re.compile(f"[{''.join(self._forms)}]")

    def _read_valid(self, data: bytes) -> tuple[str, int]:
        text, end = super()._read_valid(data)
        # Near the end, the codec waits for more instead of asking the error handler.
        if end < len(data) and (addition := _addition(self._codec, data, end)):
            rest, length = self._read_valid(data[addition[1] :])
            return text + addition[0] + rest, addition[1] + length
        return text, end

    def read(self, data: bytes, final: bool) -> Stretch:
        text, end, fault = super().read(data, final)
        return self._differing.sub(lambda match: self._forms[match[0]], text), end, fault


@cache
def multi_byte_reader(name: str, browser: bool) -> Reader:
    if name in BROWSER_CODECS:
        return _BrowserReader(BROWSER_CODECS[name])
    if browser and name in _EXTENDED_BY_BROWSERS:
        return _BrowserReader(name)
    return _MultiByteReader(name)
