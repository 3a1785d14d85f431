"""What the shape of an opening says about its layout, without the model."""

from enum import Enum

from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import EBCDIC
from stream_detect._hints import Settings
from stream_detect._probers import utf8
from stream_detect._probers.binary import odd_controls

OPENING_SIZE = 64
EBCDIC_SPACE = 0x40
_EBCDIC_TEXT = bytes(
    byte
    for byte in range(256)
    if (byte >= 0x80 and byte & 15 < 10 and byte >> 4 != 11) or byte in b"\5\r\x15%@KM]^`akmz}~\x7f"
)


class Layout(Enum):
    ASCII = "ASCII bytes are ASCII characters"
    EBCDIC = "EBCDIC"
    WIDE = "UTF-16 or UTF-32"
    BINARY = "not text"


def starts_as_utf8(data: bytes) -> bool:
    _, end, fault = reader_for("utf-8").read(data, False)
    return not fault and utf8.is_clearly_utf8(data[:end], 0)


def looks_like_ebcdic(head: bytes, claimed: str) -> bool:
    if 32 in head:
        return False
    if claimed in EBCDIC or head.count(EBCDIC_SPACE) >= max(2, len(head) // 16):
        return True
    is_like_text = len(head.translate(None, _EBCDIC_TEXT)) <= len(head) // 8
    return is_like_text and not head.isascii() and not starts_as_utf8(head)


def wide_text(head: bytes, name: str) -> str:
    """The opening in a form of UTF-16 or UTF-32, without its NULs; empty if that is not text."""
    text, _, fault = reader_for(name).read(head, False)
    text = text.strip("\0")
    is_text = not (fault or odd_controls(text.encode()) or 3 * text.count("\0") > len(text))
    return text.replace("\0", "") if is_text else ""


def wide_by_shape(head: bytes, settings: Settings) -> str | None:
    """UTF-32, or UTF-16 in an alphabet, where every other byte is one of a few small numbers."""
    for name in "utf-32-le", "utf-32-be":
        if settings.allows(name) and len(wide_text(head, name)) > 1:
            return name
    found = []
    for name in ("utf-16-le", "utf-16-be") if settings.allows("utf-16") else ():
        blocks = [ord(char) >> 8 for char in wide_text(head, name)]
        alphabetic = [block for block in blocks if block < 0x20 or block == 0x30]
        most_blocks = min(4, (len(blocks) + 1) // 2)
        if len(alphabetic) > max(1, 0.6 * len(blocks)) and len(set(alphabetic)) <= most_blocks:
            found.append((-len(alphabetic), len(set(alphabetic)), name != settings.header, name))
    return min(found, key=lambda shape: shape[:3])[3] if found else None
