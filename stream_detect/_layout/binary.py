"""Signs that bytes are not text: file signatures, and controls that text does not have."""

from stream_detect._compression import compression_of
from stream_detect._encodings.patterns import compiled

#: Text has bells, backspaces, tabs, line ends, form feeds, shift-in, DOS's end of file and escapes.
#: Shift-out is left out, because it is every other byte of Thai in UTF-16.
_TEXT = b"\a\b\t\n\v\f\r\x0f\x1a\x1b" + bytes(range(32, 127)) + bytes(range(128, 256))
#: NUL is padding, a separator or half of a UTF-16 unit, and so no sign of anything.
_USUAL = b"\0" + _TEXT
#: These frame fields and records: in Hive, FIX and STX/ETX messages, load files, and ASCII's own.
SEPARATORS = b"\1\2\3\x14\x1c\x1d\x1e\x1f"
#: So many different controls that text lacks are junk. One or two may be any format's separators.
_JUNK_CONTROLS = 3
#: Bytes within which binary data must follow a signature that could also be a line of text.
SIGNATURE_REACH = 256

SIGNATURE = (
    # Images, sound and video
    rb"\x89PNG\r?\n|\xff\xd8\xff[\xc0-\xfe].?[\0-\x1f]|II\*\0|MM\0\*|OggS\0|fLaC\0|ID3[\2-\4]\0"
    rb"|\0\0..ftyp|RIFF....(?:WEBP|WAVE|AVI )"
    # Archives that `compression_of` does not know
    rb"|PK\x05\x06|7z\xbc\xaf'|Rar!\x1a"
    # Programs, fonts and data; the last are message catalogues and terminfo
    rb"|\x7fELF|MZ\x90\0|\xca\xfe\xba\xbe\0|\xcf\xfa\xed\xfe.\0|\0asm\x01|wOF[F2]\0"
    rb"|\xd0\xcf\x11\xe0|SQLite format 3\0|\x93NUMPY|PAR1\x15|TZif[\x00234]\0"
    rb"|\xde\x12\x04\x95|\x95\x04\x12\xde|(?:\x1a\x01|\x1e\x02).\0[\0-,]\0[\0-']\0"
    # PDF, GIF, ar, some RIFF and Python's bytecode, which start with what could be a line of text
    rb"|(?P<printable>%PDF-\d\.\d *[\r\n%]|GIF8[79]a(?:.?\n|.{0,6}[\0-\6\x80-\xff])|!<arch>\n"
    rb"|RIFF.{0,3}\n|[^\r\n]\r\r\n)"
)
_AT_START = rb"(?s)" + SIGNATURE
#: What follows those last signatures in place of controls: PDF's comment of high bytes or its first
#: object, and the header of an archive's first member.
_STRUCTURE = (
    rb"%PDF-...\s*(?:%[ -~]{0,8}[\x80-\xff]|(?:%[^\r\n]*+\s++)*+\d+ \d+ obj)|!<arch>\n.{58}`\n"
)
_TAR = rb"[^\0]+\0+(?:[0-7 ]{7}\0){2}"
#: Netpbm's images and PDF can consist of printable bytes. Readers let lines come before a PDF.
_PRINTABLE_FORMAT = rb"(?s)P[4-7]\s+(?:#|\d+\s+\d|WIDTH)|(?:.*?[\r\n])?[ \t]*+%PDF-\d"
_PDF_REACH = 1024


def odd_controls(data: bytes) -> bytes:
    return data.translate(None, _USUAL)


def non_text(data: bytes) -> bytes:
    """The odd controls and the NULs."""
    return data.translate(None, _TEXT)


def is_framed(data: bytes) -> bool:
    """Whether there is text, and no control in it but separators."""
    return not non_text(data).strip(SEPARATORS) and bool(data.strip(SEPARATORS))


def is_junk(data: bytes) -> bool:
    return len(set(odd_controls(data))) >= _JUNK_CONTROLS and not is_framed(data)


def has_integers(data: bytes) -> bool:
    """Whether there are NULs and odd controls. NULs alone may part or pad fields of text."""
    return 0 in data and bool(odd_controls(data))


def has_signature(head: bytes) -> bool | None:
    """Whether a binary format's signature starts `head`; None if the bytes to come may tell."""
    match = compiled(_AT_START).match(head)
    if not match or not match["printable"]:
        return bool(match or compression_of(head))
    near = head[:SIGNATURE_REACH]
    if 0 in near or is_junk(near) or compiled(_STRUCTURE).match(near):
        return True
    return None if len(near) < SIGNATURE_REACH else False


def is_structured(head: bytes) -> bool:
    """Whether a file is in a binary format, though the text inside it may be worth reading."""
    if 0 in head and b"\0\0" in head and has_integers(head):
        return True
    may_match = head.startswith(b"P") or head.find(b"%PDF-", 0, _PDF_REACH) >= 0
    return may_match and compiled(_PRINTABLE_FORMAT).match(head) is not None


def is_tar(window: bytes) -> bool:
    return 0 in window and compiled(_TAR).match(window) is not None
