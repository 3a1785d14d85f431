"""Our readers dressed as Python codecs, so that every name we return works in `bytes.decode`."""

import codecs
import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import TYPE_CHECKING

from stream_detect._encodings import charsets, tables
from stream_detect._encodings.iso2022 import DESIGNATORS, Iso2022Reader
from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.reading import REPLACEMENT, Reader

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# How ISO-2022-CN spells one character from each set, most widely understood first.
_CHINESE_SHIFTS = {
    b"$)A": b"\x0e%b\x0f",
    b"$)G": b"\x0e%b\x0f",
    b"$*H": b"\x1bN%b",
    **{key: b"\x1bO%b" for key in DESIGNATORS if key.startswith(b"$+")},
}
_NEIGHBOURS_IN_ONE_SET = re.compile(rb"(\x1b\$\).\x0e)((?:..\x0f\1)+)")


def _characters(charset: charsets.Charset) -> Iterator[tuple[str, bytes]]:
    for pair in map(bytes, product(range(0x21, 0x7F), repeat=2)):
        if (character := charset[int.from_bytes(pair)]) != REPLACEMENT:
            yield character, pair


def _spellings(name: str) -> Iterator[tuple[str, bytes]]:
    """Each character with its bytes; where it has several spellings, the usual one is first."""
    if name in (*tables.SINGLE_BYTE, "x-user-defined"):
        table = tables.single_byte_table(name)
        yield from ((character, bytes([byte])) for byte, character in enumerate(table))
        return
    shifts = b"\x0e\x0f" if name == "iso2022_cn" else b""
    yield from ((chr(byte), bytes([byte])) for byte in range(0x80) if byte not in shifts)
    if name == "iso2022_cn":
        for designator, shift in _CHINESE_SHIFTS.items():
            for character, pair in _characters(DESIGNATORS[designator][1]):
                yield character, b"\x1b" + designator + shift % pair
    elif name == "euc-tw":
        for plane in tables.CNS_PLANES:
            prefix = bytes((0x8E, 0xA0 + plane)) if plane > 1 else b""
            for character, pair in _characters(charsets.CNS_11643[plane]):
                yield character, prefix + pair.translate(charsets.HIGH_BIT)
    else:
        for prefix, charset in (b"", charsets.JIS_X_0208), (b"\x8f", charsets.JIS_X_0212):
            for character, pair in _characters(charset):
                for form in character, tables.WINDOWS_JIS_FORMS.get(character, character):
                    yield form, prefix + pair.translate(charsets.HIGH_BIT)
        for byte in range(0xA1, 0xE0):
            yield charsets.JIS_KATAKANA[byte & 0x7F], bytes((0x8E, byte))


@cache
def _encoding_map(name: str) -> dict[int, bytes]:
    return {ord(character): code for character, code in reversed(list(_spellings(name)))}


def _encode(name: str, text: str, errors: str) -> bytes:
    if name == "x-mswin-936":
        return b"\x80".join(part.encode("gb18030", errors) for part in text.split("€"))
    try:
        data = codecs.charmap_encode(text, errors, _encoding_map(name))[0]
    except UnicodeEncodeError as error:
        error.encoding = name
        raise
    if name == "iso2022_cn":
        return _NEIGHBOURS_IN_ONE_SET.sub(
            lambda match: match[1] + match[2].replace(b"\x0f" + match[1], b""), data
        )
    return data


def _decode(name: str, reader: Reader, data: bytes, errors: str, final: bool) -> tuple[str, int]:
    pieces = []
    position = 0
    while True:
        text, position, fault = reader.read_from(data, position, final)
        pieces.append(text)
        if not fault:
            return "".join(pieces), position
        error = UnicodeDecodeError(name, data, position, position + fault, "illegal sequence")
        replacement, position = codecs.lookup_error(errors)(error)
        pieces.append(str(replacement))
        if position < 0:
            position += len(data)
        if not 0 <= position <= len(data):
            raise IndexError(f"position {position} from error handler out of bounds")


def codec_info(name: str) -> codecs.CodecInfo:
    def encode(input: str, errors: str = "strict") -> tuple[bytes, int]:
        return _encode(name, input, errors), len(input)

    def decode(input: "ReadableBuffer", errors: str = "strict") -> tuple[str, int]:
        return _decode(name, reader_for(name), bytes(input), errors, True)

    class IncrementalEncoder(codecs.IncrementalEncoder):
        def encode(self, input: str, final: bool = False) -> bytes:
            return _encode(name, input, self.errors)

    class IncrementalDecoder(codecs.BufferedIncrementalDecoder):
        def __init__(self, errors: str = "strict") -> None:
            super().__init__(errors)
            self.reset()

        def _buffer_decode(
            self, input: "ReadableBuffer", errors: str, final: bool
        ) -> tuple[str, int]:
            return _decode(name, self._reader, bytes(input), errors, final)

        def reset(self) -> None:
            super().reset()
            self._reader = reader_for(name)

        def getstate(self) -> tuple[bytes, int]:
            if not isinstance(self._reader, Iso2022Reader):
                return self.buffer, 0
            # Python takes state 0 for a fresh decoder.
            return self.buffer, self._reader.state ^ Iso2022Reader(name).state

        def setstate(self, state: tuple[bytes, int]) -> None:
            self.reset()
            self.buffer = state[0]
            if isinstance(self._reader, Iso2022Reader):
                self._reader.state ^= state[1]

    class StreamWriter(codecs.StreamWriter):
        def encode(self, input: str, errors: str = "strict") -> tuple[bytes, int]:
            return encode(input, errors)

    class StreamReader(codecs.StreamReader):
        _reader: Reader | None = None

        def decode(self, input: "ReadableBuffer", errors: str = "strict") -> tuple[str, int]:
            self._reader = self._reader or reader_for(name)
            return _decode(name, self._reader, bytes(input), errors, False)

        def reset(self) -> None:
            super().reset()
            self._reader = None

    return codecs.CodecInfo(
        encode, decode, StreamReader, StreamWriter, IncrementalEncoder, IncrementalDecoder, name
    )
