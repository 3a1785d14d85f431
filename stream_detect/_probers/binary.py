"""Signs that bytes are not text."""

import re

#: Text has bells, backspaces, tabs, line ends, form feeds, shift-in, DOS's end of file and escapes.
#: Shift-out is left out, because it is every other byte of Thai in UTF-16.
#: NUL is padding, a separator or half of a UTF-16 unit, and so no sign of anything.
_USUAL = b"\0\a\b\t\n\v\f\r\x0f\x1a\x1b" + bytes(range(32, 127)) + bytes(range(128, 256))
#: One or two other controls may be a format's separators.
_JUNK_CONTROLS = 3

SIGNATURES = (
    *(
        b"\x89PNG",
        b"\xff\xd8\xff",
        b"II*\0",
        b"MM\0*",
        b"%PDF-1.",
        b"%PDF-2.",
    ),
    *(b"PK\3\4", b"PK\5\6", b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd"),
    *(
        b"Rar!\x1a",
        b"!<arch>\n",
        b"\xd0\xcf\x11\xe0",
        b"SQLite format 3\0",
        b"\x93NUMPY",
        b"PAR1\x15",
    ),
    *(b"\x7fELF", b"MZ\x90\0", b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe", b"\0asm\1"),
    # These GIFs have a width that would end the opening as a line of text does.
    *(b"GIF87a\n", b"GIF89a\n"),
    *(b"OggS\0", b"fLaC\0", b"ID3\2", b"ID3\3", b"ID3\4", b"wOFF\0", b"wOF2\0"),
)
_INNER_MARKS = (b"ftyp", b"1AY&")
_RIFF_KINDS = (b"WEBP", b"WAVE", b"AVI ")
_TAR = rb"[^\0]+\0+(?:[0-7 ]{7}\0){2}"


def odd_controls(data: bytes) -> bytes:
    return data.translate(None, _USUAL)


def is_junk(data: bytes) -> bool:
    return len(set(odd_controls(data))) >= _JUNK_CONTROLS


def has_signature(opening: bytes) -> bool:
    return (
        opening.startswith(SIGNATURES)
        or (opening[4:8] in _INNER_MARKS and opening.startswith((b"\0\0", b"BZh")))
        or (opening[8:12] in _RIFF_KINDS and opening.startswith(b"RIFF"))
        or (opening.startswith((b"GIF87a", b"GIF89a")) and (0 in opening or is_junk(opening)))
        or (0 in opening and re.match(_TAR, opening) is not None)
    )
