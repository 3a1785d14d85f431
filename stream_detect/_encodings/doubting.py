"""A multi-byte reader that also stops at characters which a rival encoding reads otherwise."""

import re

from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.reading import Reader, Reading

#: Kana are alike in EUC-JP and GBK, so the first ideograph is what tells the two apart.
IDEOGRAPHS = "[\u4e00-\u9fff]"
#: Python's cp950 has these in another order than ETEN's Big5, which big5hkscs follows.
BIG5_EXTENSIONS = "[\u0401-\u0451\u2460-\u247d\u3041-\u30fe]"


class DoubtingReader(Reader):
    __slots__ = ("_doubtful", "_name", "_reader")

    def __init__(self, name: str, doubtful: str) -> None:
        self._name, self._reader, self._doubtful = name, reader_for(name), re.compile(doubtful)

    def read(self, data: bytes, final: bool) -> Reading:
        reading = self._reader.read(data, final)
        if not (match := self._doubtful.search(reading[0])):
            return reading
        text = reading[0][: match.start()]
        return text, len(text.encode(self._name)), len(match[0].encode(self._name))
