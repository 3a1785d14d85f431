"""Readers for the Unicode forms and the single-byte encodings: one call of a C codec."""

import codecs
from collections.abc import Callable

from stream_detect._encodings.reading import REPLACEMENT, Fault, Reader, Stretch

_Decode = Callable[[bytes, str, bool], tuple[str, int]]

UNICODE_FORMS: dict[str, _Decode] = {
    "utf-8": codecs.utf_8_decode,
    "utf-16-le": codecs.utf_16_le_decode,
    "utf-16-be": codecs.utf_16_be_decode,
    "utf-32-le": codecs.utf_32_le_decode,
    "utf-32-be": codecs.utf_32_be_decode,
}
_BROWSER_BYTES = {"cp1255": {0xCA: "\u05ba"}, "koi8-u": {0xAE: "ў", 0xBE: "Ў"}}


class UnicodeReader(Reader):
    __slots__ = ("_decode",)

    def __init__(self, name: str) -> None:
        self._decode = UNICODE_FORMS[name]

    def read(self, data: bytes, final: bool) -> Stretch:
        try:
            text, consumed = self._decode(data, "strict", final)
        except UnicodeDecodeError as error:
            start = error.start
            return self._decode(data[:start], "strict", True)[0], start, error.end - start
        return text, consumed, 0


class TableReader(Reader):
    __slots__ = ("_arguments", "_table")

    def __init__(self, name: str, browser: bool) -> None:
        from stream_detect._encodings import tables

        characters = list(tables.single_byte_table(name))
        if browser:
            if name.startswith(("cp125", "cp874")):
                for byte in range(0x80, 0xA0):
                    characters[byte] = characters[byte].replace(tables.UNDEFINED, chr(byte))
            for byte, character in _BROWSER_BYTES.get(name, {}).items():
                characters[byte] = character
        self._table = "".join(characters)
        self._arguments = name, browser

    def __reduce__(self) -> tuple[object, ...]:
        return TableReader, self._arguments

    def read(self, data: bytes, final: bool) -> Stretch:
        try:
            return codecs.charmap_decode(data, "strict", self._table)[0], len(data), 0
        except UnicodeDecodeError as error:
            start = error.start
            return codecs.charmap_decode(data[:start], "strict", self._table)[0], start, 1

    def decode(self, data: bytes, final: bool) -> tuple[str, int, list[Fault]]:
        text = codecs.charmap_decode(data, "replace", self._table)[0]
        if REPLACEMENT not in text:
            return text, len(data), []
        return text, len(data), [(at, at, 1) for at, char in enumerate(text) if char == REPLACEMENT]
