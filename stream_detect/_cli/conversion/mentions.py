"""Finding a line by which a converted file would still claim its old encoding.

Hundreds of formats let a file name its encoding, and only a few are corrected. For the
rest there is one general test: a line that has a word such as "charset", and the name of an
encoding that the file could have been in.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from stream_detect._probers.declaration_grammar import encoding_named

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
ANY = "any"


def first_mention(text: bytes, samples: Mapping[str, str]) -> int | None:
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
            line = line_around(text, position)
            if re.search(_DIRECTIVE, line) and not re.search(_UTF8, line):
                yield ANY, position
            for encoding in _encodings_named(line):
                yield encoding, position
            # In minified text, the word may come again and again in what has just been looked at.
            rest_of_line = text[position : position + _REACH // 2].splitlines()[0]
            position = text.find(word, position + len(rest_of_line))


def line_around(text: bytes, position: int) -> bytes:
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
    if named in (ANY, actual) or named[:6] == actual[:6] in ("utf-16", "utf-32"):
        return True
    return any(
        character.encode(named, "ignore") == character.encode(actual, "replace")
        for character in set(sample)
        if not character.isascii()
    )
