"""NULs that stand for bytes which are not there, told from those of UTF-16 and UTF-32.

After copytruncate, a writer that keeps its offset leaves NULs before its text. On NFS a file can
grow before its data shows, and some writers allocate their space ahead.
"""

import codecs

#: No text has this many NULs in a row.
HOLE = bytes(8)

_UNIT_SAMPLE = 256


def unit_size(text: bytes) -> int:
    """The size of a code unit, judged by the NULs in `text`."""
    return 4 if b"\0\0" in text else 2 if b"\0" in text else 1


def hole_start(before: bytes, data: bytes, offset: int, head: bytes) -> int:
    """The index in `data`, read at `offset`, of its first hole or its last NULs; or its length."""
    if b"\0" not in data:
        return len(data)
    index = data.find(HOLE)
    if index < 0:
        index = len(data.rstrip(b"\0"))
    text = (before + data[max(index - _UNIT_SAMPLE, 0) : index]).rstrip(b"\0")
    # The first NULs may be the rest of a little-endian character.
    if text.endswith(b"\n") and data[index:] == b"\0":
        return len(data)
    unit = max(unit_size(text), 2 if head.startswith(codecs.BOM_UTF16_LE) else 1)
    return min(index + -(offset + index) % unit, len(data))
