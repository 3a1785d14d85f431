"""Byte order marks."""

import codecs
from typing import NamedTuple

from stream_detect._settings import Settings


class Bom(NamedTuple):
    mark: bytes
    #: The codec that strips the mark, and the one that reads what follows it.
    name: str
    form: str


# UTF-32 first: its little-endian mark begins with that of UTF-16.
BOMS = (
    Bom(codecs.BOM_UTF32_LE, "utf-32", "utf-32-le"),
    Bom(codecs.BOM_UTF32_BE, "utf-32", "utf-32-be"),
    Bom(codecs.BOM_UTF8, "utf-8-sig", "utf-8"),
    Bom(codecs.BOM_UTF16_LE, "utf-16", "utf-16-le"),
    Bom(codecs.BOM_UTF16_BE, "utf-16", "utf-16-be"),
)
MARKS = tuple(bom.mark for bom in BOMS)
HALF_MARKS = frozenset(mark[:length] for mark in MARKS for length in range(len(mark)))


def find_bom(head: bytes, settings: Settings) -> Bom | None:
    for bom in BOMS:
        if head.startswith(bom.mark) and settings.allows(bom.name):
            return bom
    return None
