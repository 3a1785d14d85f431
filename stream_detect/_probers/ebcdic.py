"""Whether an opening may be EBCDIC. Which page it is, the statistics say."""

from stream_detect._encodings.labels import superset
from stream_detect._encodings.records import EBCDIC
from stream_detect._hints import Settings

SPACE = 0x40
#: The letters, digits, line ends and common marks that the pages share.
_TEXT = bytes(
    byte
    for byte in range(256)
    if (byte >= 0x80 and byte & 15 < 10 and byte >> 4 != 11) or byte in b"\5\r\x15%@KM]^`akmz}~\x7f"
)


def is_possible(window: bytes, settings: Settings, is_utf8: bool) -> bool:
    """`is_utf8` says that the window reads as ASCII or as plausible UTF-8."""
    if not settings.allows_ascii_layout():
        is_like_ebcdic = True
    elif b" " in window or (is_utf8 and b"\n" in window):
        return False
    else:
        is_like_ebcdic = (
            window.count(SPACE) >= max(2, len(window) // 16)
            or (not is_utf8 and len(window.translate(None, _TEXT)) <= len(window) // 8)
            or superset(settings.header or "") in EBCDIC
        )
    return is_like_ebcdic and any(map(settings.allows, EBCDIC))
