"""Compressed files as the bytes that come out of them. Every call blocks."""

import re
import sys
from importlib import import_module
from io import BufferedIOBase, FileIO
from types import ModuleType
from typing import cast

from stream_detect._follow.files import BLOCK, HEAD_SIZE, LogFile, open_raw, read_raw
from stream_detect._follow.names import is_compressed

#: How each format starts, and the module that reads it.
_FORMATS = {
    re.compile(rb"\x1f\x8b\x08"): "gzip",
    re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"): "bz2",
    re.compile(rb"\xfd7zXZ\0"): "lzma",
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): (
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    ),
    re.compile(rb"PK\x03\x04"): "zipfile",
}
_LONGEST_MAGIC = 10
#: An Archive can go back this far without starting again.
_LOOK_BACK = 64 * 1024


class Incomplete(Exception):
    """A compressed file breaks off. It is damaged, or is still being written."""


class Archive(LogFile):
    """Offsets count the bytes that come out. Going back means starting again, so it is slow."""

    is_archive = True

    def __init__(self, path: str, raw: FileIO) -> None:
        super().__init__(path, raw)
        #: We have stopped waiting for the rest, so it ends where it breaks off.
        self.is_damaged = False
        self._stream: BufferedIOBase | None = None
        #: What came out last, and where that ends.
        self._recent, self._end = b"", 0

    def head(self) -> bytes:
        head = super().head()
        if not head and self._stream is None:
            self.is_opaque = True
            return read_raw(self._raw, 0, HEAD_SIZE)
        return head

    def size(self) -> int:
        self.read_at(sys.maxsize, 1)
        return self._end

    def read_at(self, offset: int, size: int) -> bytes:
        try:
            if self._stream is None or offset < self._end - len(self._recent):
                self._rewind()
            while (
                self._end < offset + size and self._stream and (more := self._stream.read1(BLOCK))
            ):
                keep = max(self._end - offset, 0) + _LOOK_BACK
                self._recent, self._end = self._recent[-keep:] + more, self._end + len(more)
        except Exception as error:
            # The decompressors' errors have no narrower base in common.
            self._stream = None
            if not self.is_damaged:
                raise Incomplete from error
        start = offset - (self._end - len(self._recent))
        return self._recent[start : start + size]

    def _rewind(self) -> None:
        self._recent, self._end, self._stream = b"", 0, None
        magic = read_raw(self._raw, 0, _LONGEST_MAGIC)
        if module := _module_for(magic):
            self._raw.seek(0)
            self._stream = _decompress(module, self._raw)
        elif len(magic) < _LONGEST_MAGIC:
            raise EOFError


def open_file(path: str) -> LogFile:
    """A file is an archive if its name or its first bytes say so."""
    raw = open_raw(path)
    try:
        is_archive = is_compressed(path) or _format_of(read_raw(raw, 0, _LONGEST_MAGIC))
        return Archive(path, raw) if is_archive else LogFile(path, raw)
    except BaseException:
        raw.close()
        raise


def _format_of(magic: bytes) -> str | None:
    return next((name for start, name in _FORMATS.items() if start.match(magic)), None)


def _module_for(magic: bytes) -> ModuleType | None:
    try:
        return import_module(name) if (name := _format_of(magic)) else None
    except ImportError:
        # Python can be built without bz2 or lzma.
        return None


def _decompress(module: ModuleType, raw: FileIO) -> BufferedIOBase | None:
    """None for a zip that holds several files."""
    if module.__name__.endswith("zstd"):
        # By default it refuses the windows of `zstd --long=28` and beyond.
        window = module.DecompressionParameter.window_log_max
        return cast(BufferedIOBase, module.open(raw, options={window: window.bounds()[1]}))
    if module.__name__ != "zipfile":
        return cast(BufferedIOBase, module.open(raw))
    archive = module.ZipFile(raw)
    members = [member for member in archive.infolist() if not member.is_dir()]
    return archive.open(members[0]) if len(members) == 1 else None
