"""Tell a compressed file by its first bytes, and read what it holds."""

import re
import sys
from importlib import import_module
from io import BufferedIOBase, IOBase
from typing import IO, cast

#: `compression_of` needs this many bytes.
MAGIC_SIZE = 10

#: How each format starts, and the module that reads it.
_FORMATS = {
    "gzip": (rb"\x1f\x8b\x08", "gzip"),
    "bzip2": (rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", "bz2"),
    "xz": (rb"\xfd7zXZ\0", "lzma"),
    "zstd": (
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
    ),
    "zip": (rb"PK\x03\x04", "zipfile"),
}
_MAGIC = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), start) for name, (start, _) in _FORMATS.items())
)


class UnsupportedArchive(OSError):
    """It may be sound, but we cannot read it."""


def compression_of(start: bytes) -> str | None:
    """One of "gzip", "bzip2", "xz", "zstd" and "zip", for a file that starts so."""
    match = _MAGIC.match(start)
    return match.lastgroup if match else None


def open_decompressed(file: IOBase | IO[bytes], compression: str) -> BufferedIOBase:
    """Read `file`, which stands at its start. Closing the reader leaves `file` open.

    Only a zip has to be seekable. Damage raises the decompressor's own errors, here or in a read,
    and those have no narrower base in common than Exception.
    """
    try:
        module = import_module(_FORMATS[compression][1])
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
