"""NULs that stand for bytes which are not there, told from those of UTF-16 and UTF-32.

After copytruncate, a writer that keeps its offset leaves NULs before its text. On NFS a file can
grow before its data shows, and some writers allocate their space ahead.
"""

import codecs

from stream_detect._follow.files import BLOCK, HOLE, LogFile

_UNIT_SAMPLE = 256


class HoleWait:
    """Keeps the reading of one file from passing NULs that may yet be filled in."""

    __slots__ = ("_due_at", "_end", "is_waiting")

    def __init__(self) -> None:
        #: NULs before the offset `_end` are taken as they are from the time `_due_at` on.
        self._end, self._due_at = 0, 0.0
        self.is_waiting = False

    def usable(self, file: LogFile, offset: int, data: bytes, now: float, patience: float) -> bytes:
        """The part of `data`, read at `offset`, that can be passed on now."""
        self.is_waiting = False
        if b"\0" not in data or (index := _hole_start(file, offset, data)) == len(data):
            return data
        nuls = offset + index
        text = file.skip_nuls(nuls)
        is_hole = (file.size() if text is None else text) - nuls >= len(HOLE)
        # A hole at the end waits for good. A hole before text, or a few last NULs, wait a moment.
        if text is None and is_hole:
            return data[:index]
        if (is_hole or text is None) and not self.has_waited(file, nuls, now, patience):
            return data[:index]
        return data

    def has_waited(self, file: LogFile, offset: int, now: float, patience: float) -> bool:
        """One wait serves for all the holes that were there when it began."""
        if offset >= self._end:
            self._end, self._due_at = file.size(), now + patience
        self.is_waiting = now < self._due_at
        return not self.is_waiting


def text_start(file: LogFile) -> int:
    """Past the NULs at the start, apart from those that belong to a first wide character."""
    if file.read_at(0, 1) != b"\0" or (start := file.skip_nuls(0)) is None:
        return 0
    text = file.read_at(start, BLOCK).partition(HOLE)[0]
    return 0 if start < 4 else start - start % _unit_size(text)


def _unit_size(text: bytes) -> int:
    """The size of a code unit, judged by the NULs in `text`."""
    return 4 if b"\0\0" in text else 2 if b"\0" in text else 1


def _hole_start(file: LogFile, offset: int, data: bytes) -> int:
    """The index in `data` of its first hole or its last NULs, or else its length."""
    index = data.find(HOLE)
    if index < 0:
        index = len(data.rstrip(b"\0"))
    text = file.read_before(offset + index, _UNIT_SAMPLE).rpartition(HOLE)[2].strip(b"\0")
    # The first NULs may be the rest of a little-endian character.
    if text.endswith(b"\n") and data[index:] == b"\0":
        return len(data)
    unit = max(_unit_size(text), 2 if file.head().startswith(codecs.BOM_UTF16_LE) else 1)
    return min(index + -(offset + index) % unit, len(data))
