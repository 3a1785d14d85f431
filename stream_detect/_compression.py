"""Tell a compressed file by its first bytes, and read what it holds."""

import sys
from importlib import import_module
from io import BufferedIOBase, IOBase
from typing import IO, cast

#: `compression_of` needs this many bytes.
MAGIC_SIZE = 10

#: A bzip2 file goes on with a block, or with its end.
_BZIP2 = [
    b"BZh%d%b" % (size, rest) for size in range(1, 10) for rest in (b"1AY&SY", b"\x17rE8P\x90")
]
#: A zstd file may open with a frame that is to be skipped.
_ZSTD = [b"\x28\xb5\x2f\xfd", *(b"%c\x2a\x4d\x18" % first for first in range(0x50, 0x60))]
#: How each format can start, and the module that reads it.
FORMATS = {
    "gzip": ((b"\x1f\x8b\x08",), "gzip"),
    "bzip2": (tuple(_BZIP2), "bz2"),
    "xz": ((b"\xfd7zXZ\0",), "lzma"),
    "zstd": (tuple(_ZSTD), "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"),
    "zip": ((b"PK\x03\x04",), "zipfile"),
}
MAGIC_NUMBERS = [magic for starts, _ in FORMATS.values() for magic in starts]


class UnsupportedArchive(OSError):
    """It may be sound, but we cannot read it."""


def compression_of(start: bytes) -> str | None:
    """One of "gzip", "bzip2", "xz", "zstd" and "zip", for a file that starts so."""
    return next((name for name, (starts, _) in FORMATS.items() if start.startswith(starts)), None)


def may_start_archive(start: bytes) -> bool:
    """Whether it takes more bytes to tell."""
    return any(magic.startswith(start) and magic != start for magic in MAGIC_NUMBERS)


def open_decompressed(file: IOBase | IO[bytes], compression: str) -> BufferedIOBase:
    """Read `file`, which stands at its start. Closing the reader leaves `file` open.

    Only a zip has to be seekable. Damage raises the decompressor's own errors, here or in a read,
    and those have no narrower base in common than Exception.
    """
    try:
        module = import_module(FORMATS[compression][1])
    except ImportError:
        # Python can be built without bz2 or lzma.
        raise UnsupportedArchive(f"this Python was built without {compression}") from None
    if compression == "zstd":
        # By default it refuses the windows of `zstd --long=28` and beyond.
        window = module.DecompressionParameter.window_log_max
        return cast(BufferedIOBase, module.open(file, options={window: window.bounds()[1]}))
    if compression != "zip":
        return cast(BufferedIOBase, module.open(file))
    if not file.seekable():
        raise UnsupportedArchive("a zip cannot be read from a pipe")
    archive = module.ZipFile(file)
    members = [member for member in archive.infolist() if not member.is_dir()]
    if len(members) != 1:
        raise UnsupportedArchive(f"the zip holds {len(members)} files, not one")
    return cast(BufferedIOBase, archive.open(members[0]))
