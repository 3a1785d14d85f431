"""Rebuild the code tables in stream_detect/_encodings/data.

    python -m training.tables WHATWG_FOLDER

The folder holds `encodings.json` and `indexes.json` from the WHATWG Encoding Standard
(https://github.com/whatwg/encoding, copyright WHATWG: Apple, Google, Mozilla, Microsoft; CC BY 4.0,
and BSD-3-Clause in source code). CNS 11643 and most single-byte tables are read from the GNU C
Library's `iconv`.
"""

import argparse
import codecs
import json
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from stream_detect._encodings import tables
from stream_detect._encodings.reading import REPLACEMENT

# Where the standard's name is unknown to Python, or means less there.
CODECS = {
    "ISO-8859-8-I": "iso8859-8",
    "windows-874": "cp874",
    "x-mac-cyrillic": "mac-cyrillic",
    "GBK": "gb18030",
    "Big5": "big5hkscs",
    "Shift_JIS": "cp932",
    "EUC-KR": "cp949",
}
# Browsers refuse these encodings. We can read them, so their labels mean what they say.
REPLACEMENT_LABELS = {
    "csiso2022kr": "iso2022_kr",
    "iso-2022-kr": "iso2022_kr",
    "hz-gb-2312": "hz",
    "iso-2022-cn": "iso2022_cn",
    "iso-2022-cn-ext": "iso2022_cn",
}
# For each of Python's codecs, the standard's index and the trail bytes of one of its rows.
INDEXES = {
    "gb18030": ("gb18030", [*range(0x40, 0x7F), *range(0x80, 0xFF)]),
    "big5hkscs": ("big5", [*range(0x40, 0x7F), *range(0xA1, 0xFF)]),
}
# These DOS pages are cp437 with other characters from byte 80 on. iconv lacks them.
CP437_VARIANTS = {
    "kamenicky": "ČüéďäĎŤčěĚĹÍľĺÄÁÉžŽôöÓůÚýÖÜŠĽÝŘťáíóúňŇŮÔšřŕŔ¼§",
    "mazovia": "ÇüéâäàąçêëèïîćÄĄĘęłôöĆûùŚÖÜ¢Ł¥śƒŹŻóÓńŃźż",
}


def iconv(data: bytes, encoding: str) -> str:
    command = ["iconv", "-f", encoding, "-t", "UTF-8"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout.decode()


def single_byte_table(name: str) -> str:
    if changed := CP437_VARIANTS.get(name):
        table = bytes(range(256)).decode("cp437")
        return table[:128] + changed + table[128 + len(changed) :]
    if name == "tcvn3":
        # One at a time, since iconv joins a tone mark to the letter before it.
        return "".join(iconv(bytes([b]), "TCVN") if b > 127 else chr(b) for b in range(256))
    table = iconv(bytes(range(256)), name.replace("cp", "IBM"))
    # z/OS ends its lines with NL, and files converted elsewhere end theirs with LF.
    return table.replace("\x85", "\n") if name == "cp1047" else table


def cns_planes() -> dict[int, str]:
    # iconv loses step after a hole, so it is asked where each character goes instead.
    characters = [chr(code) for code in (*range(0x80, 0xD800), *range(0xE000, 0x30000))]
    codes = subprocess.run(
        ["iconv", "-c", "-f", "UTF-8", "-t", "EUC-TW"],
        input="\n".join(characters).encode(),
        stdout=subprocess.PIPE,
        check=False,
    ).stdout.split(b"\n")
    codes = sorted(set(codes) - {b""})
    known = dict(zip(codes, iconv(b"".join(codes), "EUC-TW"), strict=True))
    pairs = list(map(bytes, product(range(0xA1, 0xFF), repeat=2)))
    prefixes = {plane: bytes((0x8E, 0xA0 + plane)) for plane in tables.CNS_PLANES} | {1: b""}
    return {
        plane: "".join(known.get(prefix + pair, REPLACEMENT) for pair in pairs)
        for plane, prefix in prefixes.items()
    }


def labels(groups: list[dict]) -> Iterator[tuple[str, str]]:
    yield from REPLACEMENT_LABELS.items()
    for group in groups:
        for encoding in group["encodings"]:
            if (name := encoding["name"]) != "replacement":
                codec = codecs.lookup(CODECS.get(name, name)).name
                yield from ((label, codec) for label in encoding["labels"])


def differences(codec: str, index: list[int | None], trails: list[int]) -> tuple[dict, dict]:
    """What the standard adds to a codec, and the characters that it gives another form."""
    additions = {"80": "€"} if codec == "gb18030" else {}
    forms = {}
    uses = Counter()
    for pair, code in zip(map(bytes, product(range(0x81, 0xFF), trails)), index, strict=True):
        if code is None:
            continue
        ours = pair.decode(codec, "replace")
        uses[ours] += 1
        if REPLACEMENT in ours:
            additions[pair.hex()] = chr(code)
        elif ours != chr(code):
            forms[ours] = chr(code)
    # Forms are swapped after decoding, which cannot tell two pairs with one character apart.
    return additions, {ours: theirs for ours, theirs in forms.items() if uses[ours] == 1}


def write(name: str, text: str) -> None:
    (Path(tables.__file__).with_name("data") / f"{name}.zlib").write_bytes(tables.pack(text))


def write_pairs(name: str, pairs: Iterable[tuple[str, str]]) -> None:
    write(name, "\n".join(map("\t".join, pairs)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the code tables.")
    parser.add_argument("whatwg", type=Path, help="folder with encodings.json and indexes.json")
    folder = parser.parse_args().whatwg
    write_pairs("labels", labels(json.loads((folder / "encodings.json").read_bytes())))
    indexes = json.loads((folder / "indexes.json").read_bytes())
    for codec, (index, trails) in INDEXES.items():
        additions, forms = differences(codec, indexes[index], trails)
        write_pairs(f"{codec}-additions", additions.items())
        write_pairs(f"{codec}-forms", forms.items())
    for name in tables.SINGLE_BYTE:
        write(name, single_byte_table(name))
    for plane, characters in cns_planes().items():
        write(f"cns11643-{plane}", characters)


if __name__ == "__main__":
    main()
