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

from stream_detect._errors import ModelError

PATH = Path(__file__).with_name("model.bin")

#: A cost is a negative log-probability, in integer fifths of a nat.
UNIT = 5
MAX_COST = 127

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

#: A checksum of all that follows it, and the length of the header.
_PREFIX = struct.Struct("<II")
_ALIGNMENT = 64


def write(facts: Mapping[str, Any], arrays: Mapping[str, memoryview], path: Path) -> None:
    body, places = bytearray(), {}
    for name, view in arrays.items():
        places[name] = view.format, view.shape, len(body), view.nbytes
        body += _little_endian(view.cast("B"), view.format)
        body += bytes(-len(body) % _ALIGNMENT)
    header = json.dumps({"facts": facts, "arrays": places}).encode()
    header += b" " * (-(_PREFIX.size + len(header)) % _ALIGNMENT)
    # A running program may have the old file mapped, so it is replaced and not written over.
    path.unlink(missing_ok=True)
    path.write_bytes(_PREFIX.pack(zlib.crc32(header + body), len(header)) + header + body)


def read(path: Path) -> tuple[dict[str, Any], dict[str, memoryview]]:
    """The compiled kernel trusts the indexes in these arrays, so all the file is checked first."""
    try:
        with path.open("rb") as file:
            whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        checksum, header_size = _PREFIX.unpack_from(whole)
        if zlib.crc32(whole[_PREFIX.size :]) != checksum:
            raise ValueError("wrong checksum")
        body = whole[_PREFIX.size + header_size :]
        header = json.loads(whole[_PREFIX.size : _PREFIX.size + header_size].tobytes())
    except (OSError, ValueError, struct.error) as error:
        raise ModelError(
            f"the model file {path} is missing or damaged ({error}); reinstall stream-detect"
        ) from error
    return header["facts"], {
        name: _little_endian(body[start : start + size], kind).cast(kind, shape)
        for name, (kind, shape, start, size) in header["arrays"].items()
    }


def _little_endian(data: memoryview, kind: str) -> memoryview:
    if sys.byteorder == "little":
        return data
    numbers = array(kind, data.tobytes())
    numbers.byteswap()
    return memoryview(numbers).cast("B")
