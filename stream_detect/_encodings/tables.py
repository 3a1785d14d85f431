"""Code tables that Python lacks, loaded on first use. `training/tables.py` writes their files."""

import pkgutil
import zlib
from functools import cache

from stream_detect._encodings.reading import REPLACEMENT
from stream_detect._encodings.records import OUR_EBCDIC

#: A plane of an ISO 2022 character set has this many rows, each of this many cells.
SIDE = 94
CNS_PLANES = (1, 2, 3, 4, 5, 6, 7, 15)
#: The single-byte encodings whose tables are files.
SINGLE_BYTE = ("viscii", "tcvn3", "kamenicky", "mazovia", "mik", *OUR_EBCDIC)
#: How `codecs.charmap_decode` marks a byte that has no character.
UNDEFINED = "\ufffe"

#: Where Windows and browsers read a JIS X 0208 character differently from Python's euc_jp.
WINDOWS_JIS_FORMS = dict(zip("〜‖−¢£¬", "～∥－￠￡￢", strict=True))
_WINDOWS_JIS_ROWS = (12, 88, 89, 90, 91)


def pack(text: str) -> bytes:
    return zlib.compress(text.encode(), 9)


@cache
def load(name: str) -> str:
    return zlib.decompress(pkgutil.get_data(__package__, f"data/{name}.zlib") or b"").decode()


def cns_character(plane: int, pair: bytes) -> str:
    """The CNS 11643 character at a pair of 7-bit bytes, or U+FFFD."""
    if plane not in CNS_PLANES:
        return REPLACEMENT
    return load(f"cns11643-{plane}")[(pair[0] - 0x21) * SIDE + pair[1] - 0x21]


def single_byte_table(name: str) -> str:
    """The 256 characters of a single-byte encoding, for `codecs.charmap_decode`."""
    if name in SINGLE_BYTE:
        return load(name)
    if name == "x-user-defined":
        return "".join(map(chr, [*range(0x80), *range(0xF780, 0xF800)]))
    return bytes(range(256)).decode(name, "replace").replace(REPLACEMENT, UNDEFINED)


@cache
def windows_jis_rows() -> dict[bytes, str]:
    """The NEC and IBM rows as EUC-JP pairs. cp932 has them, in Shift_JIS's arrangement."""
    characters = {}
    for row in _WINDOWS_JIS_ROWS:
        for cell in range(SIDE):
            lead, trail = divmod(row * SIDE + cell, 2 * SIDE)
            shifted = lead + (0x81 if lead < 0x1F else 0xC1), trail + 0x40 + (trail >= 0x3F)
            text = bytes(shifted).decode("cp932", "replace")
            if REPLACEMENT not in text:
                characters[bytes((0xA1 + row, 0xA1 + cell))] = text
    return characters


@cache
def browser_additions(codec: str) -> dict[bytes, str]:
    """The sequences that browsers decode and a multi-byte codec of Python's refuses."""
    if codec == "euc_jp":
        return windows_jis_rows()
    return {bytes.fromhex(code): text for code, text in load_pairs(f"{codec}-additions")}


def browser_forms(codec: str) -> dict[str, str]:
    """The characters that browsers give in place of those from a multi-byte codec of Python's."""
    return WINDOWS_JIS_FORMS if codec == "euc_jp" else dict(load_pairs(f"{codec}-forms"))


def load_pairs(name: str) -> list[tuple[str, str]]:
    return [(key, value) for key, value in (line.split("\t") for line in load(name).split("\n"))]
