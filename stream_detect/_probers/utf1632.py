"""UTF-16 and UTF-32 without a BOM, as far as the shape of the bytes shows them."""

import re

from stream_detect import _tuning
from stream_detect._encodings.readers import reader_for
from stream_detect._hints import Settings
from stream_detect._probers.binary import odd_controls
from stream_detect._probers.patterns import compiled

UTF16_FORMS = "utf-16-le", "utf-16-be"
_KANA_BLOCK = 0x30
#: An unassigned code: LF in the other byte order.
_SWAPPED_LINE_FEED = "\u0a00"

#: CRLF, or LF after two Latin letters, in either byte order. One-letter fields between NULs would
#: need a field that is only a line end to match.
_WIDE_LINE_END = rb"\0\n(?:(?<=\r\0\n)|(?<=[\t -\xff]\0[\t -\xff]\0\n))"
#: What a line end becomes in UTF-16 that is a byte out of step, or that has 8-bit lines in it:
#: an unassigned code, or one Gurmukhi letter after what looks like Chinese.
_MISREAD_LINE_END = (
    "[\u0a00-\u0a7e](?:(?<=[\u0a00\u0a0d])|(?<=[\u2020-\uffff].)(?![\u0a01-\u0a7e]))"
)


def text_of(window: bytes, form: str) -> str:
    """The window in a form of UTF-16 or UTF-32, without its NULs; empty if that is not text."""
    text, _, malformed = reader_for(form).read(window, False)
    text = text.strip("\0")
    if malformed or _SWAPPED_LINE_FEED in text:
        return ""
    is_text = not odd_controls(text.encode()) and 3 * text.count("\0") <= len(text)
    return text.replace("\0", "") if is_text else ""


def form_by_shape(window: bytes, settings: Settings) -> str | None:
    """UTF-32, or UTF-16 in an alphabet, where every other byte is one of a few small numbers."""
    for form in ("utf-32-le", "utf-32-be") if 0 in window else ():
        if settings.allows(form) and len(text_of(window, form)) > 1:
            return form
    found = []
    for form in UTF16_FORMS if settings.allows("utf-16") else ():
        blocks = [ord(char) >> 8 for char in text_of(window, form)]
        alphabetic = [block for block in blocks if block < 0x20 or block == _KANA_BLOCK]
        is_mostly_alphabetic = len(alphabetic) > max(1, _tuning.ALPHABETIC_SHARE * len(blocks))
        spanned = len(set(alphabetic))
        if is_mostly_alphabetic and spanned <= min(
            _tuning.MOST_UNICODE_BLOCKS, (len(blocks) + 1) // 2
        ):
            found.append((-len(alphabetic), spanned, form != settings.header, form))
    return min(found, key=lambda shape: shape[:3])[3] if found else None


def has_wide_line_end(data: bytes) -> bool:
    """Whether bytes that are taken for 8-bit text hold a line of UTF-16."""
    return 0 in data and compiled(_WIDE_LINE_END).search(data) is not None


def has_misread_line_end(data: bytes, text: str) -> bool:
    """Whether `text`, which is `data` read as UTF-16, has lines that are something else."""
    return data.count(b"\n") > text.count("\n") and re.search(_MISREAD_LINE_END, text) is not None
