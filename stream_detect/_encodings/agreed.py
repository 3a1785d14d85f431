"""A single-byte reader that stops at chosen bytes, at no more cost than plain decoding."""

from codecs import charmap_decode
from functools import lru_cache

from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.reading import REPLACEMENT, Reader, Reading

_HOLE = "\ufffe"


@lru_cache(maxsize=1024)
def _table(name: str, browser: bool, doubtful: bytes) -> str:
    characters = list(_characters(name, browser))
    for byte in doubtful:
        characters[byte] = _HOLE
    return "".join(characters)


@lru_cache(maxsize=256)
def _characters(name: str, browser: bool) -> str:
    text = reader_for(name, browser=browser).decode(bytes(range(256)), True)[0]
    return text.replace(REPLACEMENT, _HOLE)


class AgreedReader(Reader):
    """Reports each doubtful byte as a fault."""

    __slots__ = ("_table",)

    def __init__(self, name: str, browser: bool, doubtful: bytes) -> None:
        self._table = _table(name, browser, doubtful)

    def read(self, data: bytes, final: bool) -> Reading:
        try:
            return charmap_decode(data, "strict", self._table)[0], len(data), 0
        except UnicodeDecodeError as error:
            return charmap_decode(data[: error.start], "strict", self._table)[0], error.start, 1
