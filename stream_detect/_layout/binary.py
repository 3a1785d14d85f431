"""Signs that bytes are not text: file signatures, and controls that text does not have."""

from stream_detect._compression import MAGIC_NUMBERS, compression_of
from stream_detect._encodings.patterns import compiled
from stream_detect._layout.scanning import piece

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

#: Each starts with two plain bytes, so that most streams need not run the pattern.
_SIGNATURES = (
    # Images, sound and video
    b"\x89PNG\r?\n", b"\xff\xd8\xff[\xc0-\xfe].?[\0-\x1f]", b"II[*]\0", b"MM\0[*]", b"OggS\0",
    b"fLaC\0", b"ID3[\2-\4]\0", b"\0\0..ftyp", b"RIFF....(?:WEBP|WAVE|AVI )",
    # Archives that `compression_of` does not know
    b"PK\x05\x06", b"7z\xbc\xaf'", b"Rar!\x1a",
    # Programs, fonts and data; the last are message catalogues and terminfo
    b"\x7fELF", b"MZ\x90\0", b"\xca\xfe\xba\xbe\0", b"\xcf\xfa\xed\xfe.\0", b"\0asm\x01",
    b"wOF[F2]\0", b"\xd0\xcf\x11\xe0", b"SQLite format 3\0", b"\x93NUMPY", b"PAR1\x15",
    b"TZif[\x00234]\0", b"\xde\x12\x04\x95", b"\x95\x04\x12\xde",
    b"\x1a\x01.\0[\0-,]\0[\0-']\0", b"\x1e\x02.\0[\0-,]\0[\0-']\0",
)  # fmt: skip
#: PDF, GIF, ar and some RIFF start with what could be a line of text.
_PRINTABLE_SIGNATURES = (
    b"%PDF-[0-9][.][0-9] *[\r\n%]", b"GIF8[79]a(?:.?\n|.{0,6}[\0-\6\x80-\xff])", b"!<arch>\n",
    b"RIFF.{0,3}\n",
)  # fmt: skip
#: So does Python's bytecode, after a first byte that changes with each version.
_BYTECODE = b"[^\r\n]\r\r\n"
_FIRST_BYTES = frozenset(
    start[:2] for start in (*_SIGNATURES, *_PRINTABLE_SIGNATURES, *MAGIC_NUMBERS)
)
_AT_START = b"(?s)%b|(?P<printable>%b|%b)" % (
    b"|".join(_SIGNATURES),
    b"|".join(_PRINTABLE_SIGNATURES),
    _BYTECODE,
)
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


def may_have_signature(head: bytes) -> bool:
    return piece(head, 0, 2) in _FIRST_BYTES or head.startswith(b"\r\r\n", 1)


def has_signature(head: bytes) -> bool | None:
    """Whether a binary format's signature starts `head`; None if the bytes to come may tell."""
    if not may_have_signature(head):
        return False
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
