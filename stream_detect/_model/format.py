"""The model's file: a JSON header, and then plain arrays of integers that are mapped, not read.

`training/packing.py` says what each array holds.
"""

import json
import mmap
import struct
import sys
import zlib
from array import array
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipimport import zipimporter

from stream_detect._errors import ModelError

PATH = Path(__file__).with_name("model.bin")

#: A cost is a negative log-probability, in integer fifths of a nat.
UNIT = 5
MAX_COST = 127
#: The cost of what cannot be. A few of them still add up within 32 bits.
NEVER = 1 << 24

#: What a byte is to a hypothesis: a foreign letter, control or the like; a mark or rare letter;
#: one of the letters that any page of the language has.
SURPRISING, UNSURPRISING, EVERYDAY = range(3)

#: A word in the lexicon costs from 1 to BONUS_LEVELS steps less than its letters would.
BONUS_LEVELS = 8
BONUS_STEP = 6

#: The language of the character model that knows every script.
ANY_LANGUAGE = "any"

#: Entries of a coding scheme's table that are no character. The byte starts a sequence; the two
#: bytes start a sequence of three or four; the byte or bytes are malformed.
LEAD_BYTE, LONG_SEQUENCE, MALFORMED = 0xFFFF, 0xFFFE, 0xFFFD

#: The file starts with two of these: a checksum of all the rest, and the length of the header.
_NUMBER = struct.Struct("<I")
_HEADER_START = 2 * _NUMBER.size
_ALIGNMENT = 64


def write(facts: Mapping[str, Any], arrays: Mapping[str, memoryview], path: Path) -> None:
    body, places = bytearray(), {}
    for name, view in arrays.items():
        places[name] = view.format, view.shape, len(body), view.nbytes
        body += _little_endian(view.cast("B"), view.format)
        body += bytes(-len(body) % _ALIGNMENT)
    header = json.dumps({"facts": facts, "arrays": places}).encode()
    header += b" " * (-(_HEADER_START + len(header)) % _ALIGNMENT)
    rest = _NUMBER.pack(len(header)) + header + body
    # A running program may have the old file mapped, so it is replaced and not written over.
    path.unlink(missing_ok=True)
    path.write_bytes(_NUMBER.pack(zlib.crc32(rest)) + rest)


def read(path: Path) -> tuple[dict[str, Any], dict[str, memoryview]]:
    """The compiled kernel trusts the indexes in these arrays, so all the file is checked first."""
    try:
        whole = memoryview(_contents(path))
        (checksum,), rest = _NUMBER.unpack_from(whole), whole[_NUMBER.size :]
        if zlib.crc32(rest) != checksum:
            raise ValueError("wrong checksum")
        body_start = _HEADER_START + _NUMBER.unpack_from(rest)[0]
        header, body = json.loads(whole[_HEADER_START:body_start].tobytes()), whole[body_start:]
    except (OSError, ValueError, struct.error) as error:
        raise ModelError(
            f"the model file {path} is missing or damaged ({error}); reinstall stream-detect"
        ) from error
    return header["facts"], {
        name: _little_endian(body[start : start + size], kind).cast(kind, shape)
        for name, (kind, shape, start, size) in header["arrays"].items()
    }


def _contents(path: Path) -> bytes | mmap.mmap:
    """Mapped, so that processes share it. In a zip file, it cannot be."""
    if isinstance(__spec__.loader, zipimporter):
        return __spec__.loader.get_data(str(path))
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _little_endian(data: memoryview, kind: str) -> memoryview:
    if sys.byteorder == "little":
        return data
    numbers = array(kind, data.tobytes())
    numbers.byteswap()
    return memoryview(numbers).cast("B")
