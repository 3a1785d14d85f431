"""Readers for the Unicode forms and the single-byte encodings: one call of a C codec."""

import codecs
from collections.abc import Callable
from functools import cache, lru_cache

from stream_detect._encodings.reading import REPLACEMENT, Fault, Reader, Stretch

_Decode = Callable[[bytes, str, bool], tuple[str, int]]

UNICODE_FORMS: dict[str, _Decode] = {
    "utf-8": codecs.utf_8_decode,
    "utf-16-le": codecs.utf_16_le_decode,
    "utf-16-be": codecs.utf_16_be_decode,
    "utf-32-le": codecs.utf_32_le_decode,
    "utf-32-be": codecs.utf_32_be_decode,
}
#: The forms that a BOM can select under each name; the first holds without one.
MARKED_FORMS = {
    "utf-8-sig": ("utf-8",),
    "utf-16": ("utf-16-le", "utf-16-be"),
    "utf-32": ("utf-32-le", "utf-32-be"),
}
_BROWSER_BYTES = {"cp1255": {0xCA: "\u05ba"}, "koi8-u": {0xAE: "ў", 0xBE: "Ў"}}


class _CodecReader(Reader):
    __slots__ = ("_decode", "_name")

    def __init__(self, name: str) -> None:
        self._name, self._decode = name, UNICODE_FORMS[name]

    def __reduce__(self) -> tuple[object, ...]:
        return unicode_reader, (self._name,)

    def read(self, data: bytes, final: bool) -> Stretch:
        try:
            text, consumed = self._decode(data, "strict", final)
        except UnicodeDecodeError as error:
            start = error.start
            return self._decode(data[:start], "strict", True)[0], start, error.end - start
        return text, consumed, 0


class _TableReader(Reader):
    __slots__ = ("_recipe", "_table")

    def __init__(self, table: str, recipe: tuple[object, ...]) -> None:
        self._table = table
        self._recipe = recipe

    def __reduce__(self) -> tuple[object, ...]:
        return self._recipe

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


class _AsciiReader(_TableReader):
    __slots__ = ()

    def read(self, data: bytes, final: bool) -> Stretch:
        try:
            return data.decode("ascii"), len(data), 0
        except UnicodeDecodeError as error:
            return data[: error.start].decode("ascii"), error.start, 1


@cache
def unicode_reader(name: str) -> Reader:
    return _CodecReader(name)


@lru_cache(maxsize=1024)
def single_byte_reader(name: str, browser: bool, stops: bytes = b"") -> Reader:
    """Each byte in `stops` is a fault too, at no more cost than plain decoding."""
    recipe = single_byte_reader, (name, browser, stops)
    if name == "ascii" and not stops:
        return _AsciiReader(bytes(range(128)).decode() + "\ufffe" * 128, recipe)
    from stream_detect._encodings import tables

    characters = list(tables.single_byte_table(name))
    if browser:
        if name.startswith(("cp125", "cp874")):
            for byte in range(0x80, 0xA0):
                characters[byte] = characters[byte].replace(tables.UNDEFINED, chr(byte))
        for byte, character in _BROWSER_BYTES.get(name, {}).items():
            characters[byte] = character
    for byte in stops:
        characters[byte] = tables.UNDEFINED
    return _TableReader("".join(characters), recipe)


class MarkedReader(Reader):
    """Strips a leading BOM and reads the form that it selects."""

    __slots__ = ("_name", "_reader")

    def __init__(self, name: str) -> None:
        self._name = name
        self._reader: Reader | None = None

    def read(self, data: bytes, final: bool) -> Stretch:
        if self._reader:
            return self._reader.read(data, final)
        forms = MARKED_FORMS[self._name]
        for form in forms:
            mark = "\ufeff".encode(form)
            if data.startswith(mark):
                self._reader = unicode_reader(form)
                text, consumed, fault = self._reader.read(data, final)
                return text[1:], consumed, fault
            if mark.startswith(data) and not final:
                return "", 0, 0
        self._reader = unicode_reader(forms[0])
        return self._reader.read(data, final)
