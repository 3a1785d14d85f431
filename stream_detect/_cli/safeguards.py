"""Signs that a file must not be rewritten, however surely its text was read.

The detector is lenient, since a reader wants whatever text there is. Rewriting a file is safe only
if it is text and nothing else, and if nothing depends on its exact bytes.
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from stream_detect._cli.mentions import could_be_label, line_around, mentions
from stream_detect._cli.reports import count_lines, excerpt

#: The start of a file in which it must show itself to be binary. Git looks as far.
HEAD_SIZE = 8000
#: So many bytes of an unfinished line are looked at again with the next piece.
_OVERLAP = 512

#: Text has bells, backspaces, tabs, line ends, form feeds, DOS's end of file, and escapes.
_TEXT = b"\a\b\t\n\v\f\r\x1a\x1b" + bytes(range(0x20, 0x7F)) + bytes(range(0x80, 0x100))
#: The C1 controls, as UTF-8. U+0085 is left out, since it ends lines in EBCDIC.
_C1_CONTROL = rb"\xc2[\x80-\x84\x86-\x9f]"
#: These part the fields of records, or style text in chat logs and info manuals.
_SEPARATORS = b"\1\2\3\x0f\x14\x1c\x1d\x1e\x1f\x7f"
#: As in git, data with more than one odd control in so many bytes is binary.
_BYTES_PER_CONTROL = 128
#: Binary formats that can consist of printable bytes. Readers let other lines come before a PDF.
_NETPBM = rb"P[4-7]\s+(?:#|\d+\s+\d|WIDTH)"
_PDF, _PDF_REACH = rb"(?:^|[\r\n])\s*+%PDF-\d", 1024

_COUNTS = "counts its bytes"
_SIGNED = "is signed"
_PRESCRIBES = "prescribes its encoding"
#: Formats that are known by their start.
_OPENINGS = {
    rb"\(+[dl]p\d+\n|\(*[VS].*\np\d+\n|c[\w.]+\n\w+\np\d+\n": f"a pickle {_COUNTS}",
    rb"d\d+:[a-z][-_ a-z]+[dli\d]": f"a torrent {_COUNTS}",
    rb"\s*\{\\rtf": f"RTF {_PRESCRIBES}",
    rb"%!": f"PostScript {_PRESCRIBES}",
    rb"UNA:\+|UNB\+UNO": f"EDIFACT {_PRESCRIBES}",
    rb"REGEDIT4|Windows Registry Editor": f"a registry file {_PRESCRIBES}",
}
#: Formats that are known by a mark anywhere in them: its plain start in lower case, and the rest.
_MARKS = {
    (b"content-length:", rb" *\d+\r?\n"): f"a message with a Content-Length {_COUNTS}",
    (b"s:", rb'\d+:\\?"'): f"PHP's serialized data {_COUNTS}",
    (b"-----begin pgp sign", rb""): f"it {_SIGNED} with PGP",
    (b"begin signature block", rb""): f"it {_SIGNED} with Authenticode",
    (b"dkim-signature:", rb""): f"it {_SIGNED} with DKIM",
    (b"multipart/signed", rb""): f"it {_SIGNED} with S/MIME or PGP",
    (b"attribute vb_name", rb""): f"Visual Basic 6 {_PRESCRIBES}",
}
#: Formats that are known by their names, and whose readers assume some other encoding than UTF-8.
_SUFFIXES = (".properties", ".reg", ".bat", ".cmd", ".vbs", ".inf", ".rc", ".aff", ".dic")
#: Windows PowerShell reads UTF-8 only after a BOM.
_POWERSHELL_SUFFIXES = (".ps1", ".psm1", ".psd1")
#: In bytes. A file of letters alone may be a word, if it is no longer than this.
_LONGEST_WORD = 40
#: With fewer lines than this, equal lengths may be chance.
_FEWEST_RECORDS = 3


class _Place(NamedTuple):
    line_number: int
    line: bytes

    def __str__(self) -> str:
        return f"line {self.line_number} ({excerpt(self.line.decode(errors='ignore').strip())})"


class Inspector:
    """Feed it the UTF-8 that a file would become, and then ask for its objections."""

    def __init__(self) -> None:
        #: The start of the UTF-8.
        self.head = b""
        #: The latest piece, after the end of the line that the one before left unfinished.
        self._text = b""
        self._lines_before = 0
        self._control: str | None = None
        #: Where each encoding is first named.
        self._mentions: dict[str, _Place] = {}
        self._mark: str | None = None

    def feed(self, piece: bytes) -> None:
        if not piece:
            return
        self.head += piece[: HEAD_SIZE - len(self.head)]
        unfinished_line = self._text[-_OVERLAP:].rpartition(b"\n")[2]
        self._lines_before += count_lines(self._text.removesuffix(unfinished_line))
        text = self._text = unfinished_line + piece
        if not self._control and (position := _first_control(text)) is not None:
            control = ord(text[position : position + 2].decode(errors="ignore")[0])
            line_number = self._place(position).line_number
            self._control = f"line {line_number} has the control character U+{control:04X}"
        lower = text.lower()
        for encoding, position in mentions(lower):
            if encoding not in self._mentions:
                self._mentions[encoding] = self._place(position)
        self._mark = self._mark or _find_mark(lower)

    def _place(self, position: int) -> _Place:
        line_number = self._lines_before + count_lines(self._text[:position]) + 1
        return _Place(line_number, line_around(self._text, position))

    @property
    def is_binary(self) -> bool:
        controls = self.head.translate(None, _TEXT + _SEPARATORS) if self._control else b""
        is_dense = len(controls) > 1 and len(controls) * _BYTES_PER_CONTROL > len(self.head)
        opening = self.head[:_PDF_REACH]
        is_pdf = b"%PDF-" in opening and re.search(_PDF, opening)
        return bool(0 in controls or is_dense or is_pdf or re.match(_NETPBM, opening))

    def bytes_matter(self, file_name: str, *, with_bom: bool) -> str | None:
        """Why changing any byte would break the file, if it would."""
        file_name = file_name.lower()
        if file_name.endswith(_POWERSHELL_SUFFIXES) and not with_bom:
            return self._mark or "Windows PowerShell reads UTF-8 only with a BOM, which --bom adds"
        if file_name.endswith(_SUFFIXES):
            return f"the format of a .{file_name.rpartition('.')[2]} file {_PRESCRIBES}"
        for opening, reason in _OPENINGS.items():
            if re.match(opening, self.head):
                return reason
        return self._mark or self._control

    def leftover_label(self, samples: Mapping[str, str]) -> str | None:
        """Where the text still names an encoding that it had. `samples` has text in each."""
        places = [
            place
            for named, place in self._mentions.items()
            if any(could_be_label(named, actual, sample) for actual, sample in samples.items())
        ]
        return f"{min(places)} would still name the old encoding" if places else None


def _first_control(text: bytes) -> int | None:
    if controls := text.translate(None, _TEXT):
        return text.index(controls[0])
    match = re.search(_C1_CONTROL, text)
    return match.start() if match else None


def _find_mark(text: bytes) -> str | None:
    for (start, rest), reason in _MARKS.items():
        if start in text and re.search(re.escape(start) + rest, text):
            return reason
    return None


def is_one_long_word(head: bytes, encoding: str) -> bool:
    """An array of bytes can pass for letters, but has no spaces, punctuation or line ends."""
    head = head[:HEAD_SIZE]
    if len(head) <= _LONGEST_WORD or re.search(rb"[\0-@]", head):
        return False
    # Chinese and Japanese have their own punctuation, and no spaces.
    return len(head.decode(encoding, "replace")) == len(head)


def has_fixed_width_records(head: bytes) -> bool:
    """Whether padded lines all have the same number of bytes, but for a header and a trailer."""
    if b"  " not in head:
        return False
    lines = head[: 8 * HEAD_SIZE].splitlines()
    [(width, count)] = Counter(map(len, lines)).most_common(1)
    if count < max(len(lines) - 2, _FEWEST_RECORDS):
        return False
    records = {line for line in lines if len(line) == width}
    return len(records) > 1 and any(b"  " in record.lstrip() for record in records)
