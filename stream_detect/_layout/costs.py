"""What a few bytes cost in each layout, in nats. The cheapest is the likeliest."""

import re
from math import inf

from stream_detect._encodings.patterns import compiled
from stream_detect._encodings.readers import reader_for
from stream_detect._layout import binary
from stream_detect._model import load
from stream_detect._model.format import UNIT
from stream_detect._probers import utf8
from stream_detect._probers.distribution import distribution
from stream_detect._probers.emission import scorer
from stream_detect._probers.priors import priors_for
from stream_detect._probers.sequences import sequence_model
from stream_detect._settings import Settings

#: A byte that is one of 256, and one that is one of the 95 printable ones.
RANDOM_BYTE, _PRINTABLE_BYTE = 5.5, 4.6
#: In 8-bit text, beyond the cost of a space: a run of NULs or a separator, and any other control.
_SEPARATOR, _CONTROL = 1.5, 7
#: Against a line that starts UTF-16 after 8-bit text.
SWITCH = 12
#: Each byte of a character of UTF-16 that the data stops in the middle of.
_UNFINISHED = 10
#: In favour of a CRLF of UTF-16, which 8-bit text would have to spell with two NULs.
_WIDE_CRLF = 55
#: Against each Indic letter with no other beside it, which is how a tab or line end of 8-bit text
#: looks in UTF-16.
_LONE_INDIC_LETTER = 40
#: Against each place where ASCII touches an ideograph or a symbol, which is how a field of two
#: bytes looks among fields of one.
_SCRIPT_SEAM = 15
#: Against bytes that end in a whole line end as ASCII, and in half of one as UTF-16.
_HALF_LINE_END = 20

_CONTROLS_TO_SPACE = bytes(32 if binary.non_text(bytes([byte])) else byte for byte in range(256))
_PADDING_OR_COLOUR = rb"   +|\x1b\[[0-9;?]*[A-Za-z]"
_LONE_INDIC = "(?<![\u0900-\u0dff])[\u0900-\u0dff](?![\u0900-\u0dff]|\\Z)"
_SEAM = "[!-~](?=[\u2100-\uffff])|[\u2100-\uffff](?=[!-~])"
#: A row of one ASCII sign. As UTF-16 it is one ideograph, whose repeats would cost next to nothing.
_RULED_LINE = rb"([ -~])\1{5,}"
_ASCII_WITH_NULS = rb"[\0\t\n\r -~]*"
#: The planes in which Unicode has no characters.
_EMPTY_PLANES = "[\U00040000-\U000dffff]"


def as_eight_bit(data: bytes, settings: Settings) -> float:
    fields = list(filter(None, data.split(b"\0")))
    controls = binary.odd_controls(data)
    separators = len(controls) if binary.is_framed(data) else 0
    cost = _SEPARATOR * (separators + max(len(fields) - 1, 0) + data.endswith(b"\0"))
    cost += _CONTROL * (len(controls) - separators)
    text = b" ".join(fields).translate(_CONTROLS_TO_SPACE) + b" " * data.endswith(b"\0")
    text = compiled(_PADDING_OR_COLOUR).sub(b"  ", text)
    by_pairs = scorer().least_cost(b" " + text, priors_for(settings, False).costs) / UNIT
    if text.isascii():
        return cost + min(by_pairs, _PRINTABLE_BYTE * len(text))
    if utf8.is_valid(text):
        return cost + min(by_pairs, distribution().unicode_cost(" " + text.decode()) / UNIT)
    return cost + by_pairs


def as_ebcdic(data: bytes, settings: Settings) -> float:
    text = b" " + data.translate(load().ebcdic_to_ascii)
    return scorer().least_cost(text, priors_for(settings, True).costs) / UNIT


def as_random(data: bytes) -> float:
    return RANDOM_BYTE * (len(data) - data.count(0))


def as_noisy_text(data: bytes) -> float:
    """Its ASCII is English, and only its high bytes are random."""
    return sequence_model().cost(load().noise, b" " + data) / UNIT


def as_utf16(data: bytes, form: str) -> float:
    """For bytes in a stream that is known to be UTF-16."""
    text = reader_for(form).decode(data, False)[0].replace("\0", "")
    return _as_text_or_list(text) + _unfinished(data, form)


def as_new_utf16(data: bytes, form: str) -> float:
    """For bytes that nothing has shown to be UTF-16, and that must look the part."""
    text = wide_text(data, form)
    if not text:
        return inf
    may_be_list = 0 in data and not data.isascii()
    cost = _as_text_or_list(text) if may_be_list else distribution().unicode_cost(" " + text) / UNIT
    cost += _unfinished(data, form)
    cost += RANDOM_BYTE * (len(data) - len(compiled(_RULED_LINE).sub(b"", data)))
    if data.isascii():
        cost += _LONE_INDIC_LETTER * len(re.findall(_LONE_INDIC, text))
    if is_ascii_with_nuls(data):
        cost += _SCRIPT_SEAM * len(re.findall(_SEAM, text))
        cost += _HALF_LINE_END * (len(data) % 2 and data.endswith(b"\n") and text[-1] != "\r")
    return cost - _WIDE_CRLF * ("\r\n" in text)


def is_ascii_with_nuls(data: bytes) -> bool:
    """Whether the bytes are ordinary text as they stand, such as NUL-separated fields."""
    return 0 in data and compiled(_ASCII_WITH_NULS).fullmatch(data) is not None


def _as_text_or_list(text: str) -> float:
    """A list of rare ideographs is text in no language."""
    return min(distribution().unicode_cost(" " + text), distribution("").cost(" " + text)) / UNIT


def _unfinished(data: bytes, form: str) -> float:
    end = len(data) - len(data) % 2
    is_half_a_pair = end > 0 and data[end - 1 - (form == "utf-16-be")] >> 2 == 0xD8 >> 2
    return _UNFINISHED * (len(data) % 2 + 2 * is_half_a_pair)


def wide_text(data: bytes, form: str) -> str:
    """The data in a form of UTF-16 or UTF-32, without its NULs; empty if that is not text."""
    text, _, malformed = reader_for(form).read(data, False)
    if malformed or re.search(_EMPTY_PLANES, text):
        return ""
    if 0 not in data:
        return text
    text = text.strip("\0")
    controls = binary.odd_controls(text.encode())
    if form.startswith("utf-16") and 4 * len(controls) <= len(text):
        # They may part fields. Any table of small numbers would pass for UTF-32 with them.
        controls = controls.strip(binary.SEPARATORS)
    is_text = not controls and 3 * text.count("\0") <= len(text)
    return text.replace("\0", "") if is_text else ""
