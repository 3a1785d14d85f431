"""Signs that a file must not be rewritten, however surely its text was read.

The detector is lenient, since a reader wants whatever text there is. Rewriting a file is safe only
if it is text and nothing else, and if nothing depends on its exact bytes.

Hundreds of formats let a file name its encoding, and only a few are corrected. For the
rest there is one general test: a line that has a word such as "charset", and the name of an
encoding that the file could have been in.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from stream_detect._cli.inputs import POWERSHELL_SUFFIXES
from stream_detect._cli.readings import HEAD_SIZE, Reading
from stream_detect._cli.reports import count_lines, excerpt
from stream_detect._encodings.patterns import compiled
from stream_detect._layout.binary import non_text
from stream_detect._probers.declaration_grammar import encoding_named

#: So many bytes of an unfinished line are looked at again with the next piece.
_OVERLAP = 512

#: The C1 controls, as UTF-8. U+0085 is left out, since it ends lines in EBCDIC.
_C1_CONTROL = rb"\xc2[\x80-\x84\x86-\x9f]"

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
#: RCS, CVS and Subversion keep the earlier versions of a file in these, byte for byte.
_HISTORY_SUFFIXES = ",v", ".svn-base"
#: In bytes. A file of letters alone may be a word, if it is no longer than this.
_LONGEST_WORD = 40
#: With fewer lines than this, equal lengths may be chance.
_FEWEST_RECORDS = 3

#: A line is looked at only if it has one of these words. One search for a stem spares several.
_WORDS_BY_STEM = {
    b"char": (b"charset", b"character set", b"character_set", b"1 char "),
    b"cod": (b"coding", b"codepage", b"code page", b"code_page", b"codeset"),
    b"enc": (b"inputenc", b"fenc="),
    b"": (b"chcp", b"set names", b"documentclass", b"translate-file", b"locale"),
}
#: These set the file's own encoding for certain, and have names of their own for encodings, such
#: as LaTeX's `ansinew`. So any value but UTF-8 counts.
_DIRECTIVE = rb"""(?x)
    \bset\ names\s | \bset\ client_encoding\b | \]\s*\{inputenc | \\inputencoding
  | ^\s*scriptencoding\s | ^=encoding\s | \bchcp\s+\d | \bcode_page\s*\( | \$dwgcodepage
  | ^1\ char\s | ^%&.*-translate-file | (?:-\*-.*|^\W*)\bcoding:\s*\w
"""
_UTF8 = rb"utf-?8|65001"
#: Bytes on each side of a word that count as its line, in minified text.
_REACH = 200
#: The most runs of letters or of digits in a name, as in `iso-8859-8-i` or `euc-jis-2004`.
_LONGEST_NAME = 4
_SHORTEST_NAME = 3
#: Stands for whichever encoding a directive sets.
_ANY = "any"


def grave_harm_of(reading: Reading) -> str | None:
    """What --force overrides only for a file that was named itself."""
    if reading.file.path.endswith(_HISTORY_SUFFIXES):
        return "it holds the history of version control"
    return "it has NULs" if 0 in reading.head else None


def harm_of(reading: Reading, *, with_bom: bool) -> str | None:
    """Why writing a file as UTF-8 might break it, even if its text was read rightly."""
    if reading.is_binary:
        return "it may be binary data"
    name = reading.file.path.lower()
    if name.endswith(POWERSHELL_SUFFIXES) and not with_bom:
        return "Windows PowerShell reads UTF-8 only with a BOM, which `convert --bom` adds"
    if name.endswith(_SUFFIXES):
        return f"the format of a .{name.rpartition('.')[2]} file {_PRESCRIBES}"
    for opening, reason in _OPENINGS.items():
        if compiled(opening).match(reading.head):
            return reason
    if (harm := _harm_in_text(reading)) or reading.is_utf8:
        return harm
    head = reading.file.head()
    if reading.may_be_wide_numbers or _is_one_long_word(head, reading.encodings[0]):
        return "it has no line ends, and may be an array of numbers"
    if not reading.is_wide and _has_fixed_width_records(head):
        return "its lines are records of a fixed number of bytes"
    return None


def _harm_in_text(reading: Reading) -> str | None:
    """A mark of a format, a control character, or a name of the encoding that the text had."""
    samples = {} if reading.is_utf8 else reading.samples
    text, lines_before = b"", 0
    for piece in reading.pieces():
        unfinished_line = text[-_OVERLAP:].rpartition(b"\n")[2]
        lines_before += count_lines(text.removesuffix(unfinished_line))
        text = unfinished_line + piece
        lower = text.lower()
        for (start, rest), reason in _MARKS.items():
            if start in lower and re.search(re.escape(start) + rest, lower):
                return reason
        if (position := _first_control(text)) is not None:
            control = ord(text[position : position + 2].decode(errors="ignore")[0])
            number = lines_before + count_lines(text[:position]) + 1
            return f"line {number} has the control character U+{control:04X}"
        if (position := _first_mention(lower, samples)) is not None:
            number = lines_before + count_lines(text[:position]) + 1
            line = excerpt(_line_around(text, position).decode(errors="ignore").strip())
            return f"line {number} ({line}) would still name the old encoding"
    return None


def _first_control(text: bytes) -> int | None:
    if controls := non_text(text):
        return text.index(controls[0])
    match = re.search(_C1_CONTROL, text)
    return match.start() if match else None


def _is_one_long_word(head: bytes, encoding: str) -> bool:
    """An array of bytes can pass for letters, but has no spaces, punctuation or line ends."""
    head = head[:HEAD_SIZE]
    if len(head) <= _LONGEST_WORD or re.search(rb"[\0-@]", head):
        return False
    # Chinese and Japanese have their own punctuation, and no spaces.
    return len(head.decode(encoding, "replace")) == len(head)


def _has_fixed_width_records(head: bytes) -> bool:
    """Whether padded lines all have the same number of bytes, but for a header and a trailer."""
    if b"  " not in head:
        return False
    lines = head[: 8 * HEAD_SIZE].splitlines()
    widths = sorted(map(len, lines))
    if widths.count(width := widths[len(widths) // 2]) < max(len(lines) - 2, _FEWEST_RECORDS):
        return False
    records = {line for line in lines if len(line) == width}
    return len(records) > 1 and any(b"  " in record.lstrip() for record in records)


def _first_mention(text: bytes, samples: Mapping[str, str]) -> int | None:
    """Where lower-case text first names an encoding that it had. `samples` has text in each."""
    # Taken from the last to the first, so that each encoding keeps its first place.
    firsts = dict(sorted(_mentions(text), key=lambda mention: -mention[1]))
    labels = (name for name in firsts for one in samples.items() if _could_be_label(name, *one))
    return min((firsts[name] for name in labels), default=None)


def _mentions(text: bytes) -> Iterator[tuple[str, int]]:
    """Each encoding that lower-case text names as a declaration would, and the place's offset."""
    for word in [one for stem, words in _WORDS_BY_STEM.items() if stem in text for one in words]:
        position = text.find(word)
        while position >= 0:
            line = _line_around(text, position)
            if re.search(_DIRECTIVE, line) and not re.search(_UTF8, line):
                yield _ANY, position
            for encoding in _encodings_named(line):
                yield encoding, position
            # In minified text, the word may come again and again in what has just been looked at.
            rest_of_line = text[position : position + _REACH // 2].splitlines()[0]
            position = text.find(word, position + len(rest_of_line))


def _line_around(text: bytes, position: int) -> bytes:
    before = text[max(position - _REACH, 0) : position].replace(b"\r", b"\n")
    after = text[position : position + _REACH].replace(b"\r", b"\n")
    return before.rpartition(b"\n")[2] + after.partition(b"\n")[0]


def _encodings_named(line: bytes) -> Iterator[str]:
    """Names may be parts of longer words, as in `ru_RU.KOI8-R` and Oracle's `CL8MSWIN1251`."""
    runs = [match.span() for match in re.finditer(rb"[a-z]+|[0-9]+", line)]
    for index, (start, _) in enumerate(runs):
        for _, end in runs[index : index + _LONGEST_NAME]:
            if end - start >= _SHORTEST_NAME and (encoding := _encoding(line[start:end])):
                yield encoding


@lru_cache(maxsize=1 << 12)
def _encoding(name: bytes) -> str | None:
    label = name.decode("latin-1")
    # The web takes these for Windows-1252, but text that says "ASCII" does not mean that.
    if "ascii" in label:
        return None
    encoding = (label.isdigit() and encoding_named(f"cp{label}")) or encoding_named(label)
    return None if encoding == "utf-8" else encoding


def _could_be_label(named: str, actual: str, sample: str) -> bool:
    """Whether a reader that trusts the name got at least some of the text right until now.

    Labels are often a little off: `iso-8859-2` on cp1250 text is still meant as its label.
    """
    if named in (_ANY, actual) or named[:6] == actual[:6] in ("utf-16", "utf-32"):
        return True
    return any(
        character.encode(named, "ignore") == character.encode(actual, "replace")
        for character in set(sample)
        if not character.isascii()
    )
