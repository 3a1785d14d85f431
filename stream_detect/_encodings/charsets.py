"""The 7-bit character sets from which ISO-2022, HZ and EUC-TW are built."""

from collections.abc import Callable
from functools import partial

from stream_detect._encodings import tables
from stream_detect._encodings.reading import REPLACEMENT, Stretch

SEVEN_BITS = bytes(range(128)) * 2
HIGH_BIT = bytes(range(128, 256)) * 2


class Charset(dict[int, str]):
    """A table for `str.translate` from a character's code to its text, filled on demand."""

    def __init__(self, width: int, look_up: Callable[[bytes], str]) -> None:
        self.width = width
        self._look_up = look_up

    def __missing__(self, code: int) -> str:
        text = self[code] = self._look_up(code.to_bytes(self.width))
        return text

    def read(self, run: bytes, start: int) -> Stretch:
        """Read whole 7-bit characters, which stand at `start` in the data."""
        codes = run.decode("utf-16-be" if self.width == 2 else "ascii")
        text = codes.translate(self)
        if REPLACEMENT not in text:
            return text, start + len(run), 0
        valid = next(index for index, code in enumerate(codes) if self[ord(code)] == REPLACEMENT)
        return codes[:valid].translate(self), start + valid * self.width, self.width


def _from_codec(codec: str, prefix: bytes, code: bytes) -> str:
    try:
        return (prefix + code).decode(codec)
    except UnicodeDecodeError:
        return REPLACEMENT


def _borrowed(width: int, codec: str, prefix: bytes) -> Charset:
    return Charset(width, partial(_from_codec, codec, prefix))


def _jis_x_0208(pair: bytes) -> str:
    windows = tables.windows_jis_rows().get(pair.translate(HIGH_BIT))
    return windows or _from_codec("iso2022_jp", b"\x1b$B", pair)


def _upper_half(width: int, codec: str) -> Charset:
    return Charset(width, lambda code: _from_codec(codec, b"", code.translate(HIGH_BIT)))


ASCII = Charset(1, bytes.decode)
JIS_ROMAN = _borrowed(1, "iso2022_jp", b"\x1b(J")
JIS_KATAKANA = _borrowed(1, "iso2022_jp_ext", b"\x1b(I")
JIS_X_0208 = Charset(2, _jis_x_0208)
JIS_X_0212 = _borrowed(2, "iso2022_jp_1", b"\x1b$(D")
JIS_X_0213_2000 = _borrowed(2, "iso2022_jp_3", b"\x1b$(O")
JIS_X_0213_PLANE_1 = _borrowed(2, "iso2022_jp_2004", b"\x1b$(Q")
JIS_X_0213_PLANE_2 = _borrowed(2, "iso2022_jp_2004", b"\x1b$(P")
GB_2312 = _upper_half(2, "gb2312")
KS_X_1001 = _borrowed(2, "iso2022_kr", b"\x1b$)C\x0e")
LATIN_1 = _upper_half(1, "iso8859-1")
GREEK = _upper_half(1, "iso8859-7")
CNS_11643 = {plane: Charset(2, partial(tables.cns_character, plane)) for plane in range(1, 17)}
