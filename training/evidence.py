"""The part of a text that the detector scores, so that training counts what detection will see."""

import re

#: These end a word. None of them is ever part of a multi-byte character.
WORD_BREAKS = ' \0\t\n\r,"/'

_LINES = 40
#: The characters of evidence that one line gives at most.
_PER_LINE = 100
_WORD = re.compile(f"[^{WORD_BREAKS}]+")
_WITH_NEIGHBOURS = re.compile(r"[\0-\x7f]{0,16}(?:[^\0-\x7f][\0-\x7f]{0,16})+")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_LONG_RUN = re.compile(r"(.)\1{8,}")
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


def evidence(text: str) -> str:
    """The words in and near what is not ASCII, each once, from lines spread over the text.

    A space stands before and after each word.
    """
    lines = [line for line in text.split("\n") if not line.isascii()]
    words: dict[str, str] = {}
    for line in lines[:: len(lines) // _LINES + 1]:
        line = _LONG_RUN.sub(r"\1" * 8, _COLOUR_CODE.sub(" ", line))
        for word in _WORD.findall(" ".join(_WITH_NEIGHBOURS.findall(line))[:_PER_LINE]):
            words.setdefault(word.translate(_DIGITS_ALIKE), word)
    return f" {' '.join(words.values())} "
