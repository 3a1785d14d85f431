"""Files that were really written in legacy encodings, from Debian 12.

`real_files.tsv` lists each file's package, path, encoding and checksum. The encodings of catalogues
are declared; the rest are model-labelled.
"""

import csv
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from training import debian

LISTING = Path(__file__).with_suffix(".tsv")
_LONGEST = 16_384
_LINES = 10


class RealFile(NamedTuple):
    package: str
    path: str
    encoding: str
    data: bytes

    @property
    def is_held_out(self) -> bool:
        """No number is fitted on half of the packages."""
        return zlib.crc32(self.package.encode()) % 2 == 0


def excerpt(data: bytes) -> bytes:
    """Whole lines, from the start or else from shortly before the first high byte."""
    first = len(re.match(rb"[\0-\x7f]*", data)[0])
    start = data.rfind(b"\n", 0, max(first - _LONGEST // 2, 0)) + 1
    if len(data) - start <= _LONGEST:
        return data[start:]
    return data[start : max(data.rfind(end, start, start + _LONGEST) for end in b"\r\n") + 1]


def some_lines(data: bytes) -> list[bytes]:
    """Up to ten distinct lines that go beyond ASCII, evenly spaced."""
    lines = [line for line in dict.fromkeys(data.splitlines()) if not line.isascii()]
    return lines[:: max(len(lines) // _LINES, 1)][:_LINES]


def read() -> Iterator[RealFile]:
    with LISTING.open(encoding="utf-8") as listing:
        rows = list(csv.DictReader(listing, delimiter="\t"))
    debian.unpack((row["package"] for row in rows), debian.CACHE)
    for row in rows:
        source = debian.CACHE / row["package"] / row["path"]
        data = excerpt(debian.read(source)) if source.exists() else b""
        if f"{zlib.crc32(data):08x}" == row["checksum"]:
            yield RealFile(row["package"], row["path"], row["encoding"], data)
        else:
            print(f"left out {source}: it has changed since it was labelled", file=sys.stderr)
