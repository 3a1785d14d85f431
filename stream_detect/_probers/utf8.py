"""Whether bytes are UTF-8, judged without the model.

Legacy text can be valid UTF-8 by chance: GBK 注 reads as ע, and cp1251 Ні as ͳ. That takes luck
for each character, and what comes out is seldom anything that people write.
"""

import re
from codecs import utf_8_decode
from functools import cache

from stream_detect._probers.patterns import compiled

#: So many different valid characters are not luck.
CONVINCING = 6
#: A character that is spelled as two surrogates, as Java and MySQL do (CESU-8).
SURROGATE_PAIR = rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]"
_TWO_DASHES = "——".encode()
_ASCII = bytes(range(128))
_NOT_LEAD = bytes(range(0xC0))
#: An accented letter inside a word, a dash or a curly quote: each outweighs a fault.
_TELLING = rb"(?<=[a-z])[\xc3-\xc5\xcc]|[\xc3-\xc5].(?=[a-z])|\xe2\x80[\x93-\xa6]"
_NEIGHBOURS = rb"(?:[A-Za-z]{2}|[\0-\x7f])?[\x80-\xff](?:[\0-\x7f]?[\x80-\xff])*+[\0-\x7f]?"
#: Controls, and blocks that legacy text falls into far more often than writers do.
_UNHEARD_OF = (
    "\x80-\x9f\u0180-\u019f\u01a2-\u01ae\u01b1-\u0217\u021c-\u02bb\u02bd-\u02ff\u0310-\u0322"
    "\u0324-\u0385\u03cf-\u03ff\u0460-\u048f\u04b2-\u04d7\u04da-\u04e7\u04ea-\u05cf\u05eb-\u060b"
    "\u06d4-\u06ef\u06fa-\u08ff\u1000-\u1dff\u2800-\u2aff\u2c00-\u2fff\u3400-\u4dbf\ue000-\ue0ff"
    "\ue800-\uebff\uf800-\ufbef\U00030000-\U0010ffff"
)
_ALPHABETS = "\u0386-\u03ce", "\u0400-\u04ff", "\u05d0-\u05ea", "\u060c-\u06f9"
#: Western letters, dashes and quotes, which `suspect` finds in no company.
NEVER_SUSPECT = frozenset(map(chr, [*range(0xA0, 0x100), *range(0x2010, 0x2027), 0x20AC]))
#: Bytes, and high bytes among them, that are enough to show most UTF-8 for what it is.
_GLANCE, _HIGH_GLANCE = 512, 30


@cache
def suspect() -> re.Pattern[str]:
    """Finds a character that is more likely luck than intent."""
    # Each test looks back at the character, so that the search can skip ASCII at full speed.
    three_letters = "".join(
        f"{chr(code)}-{chr(code + 15)}"
        for lead in range(0x4800, 0xD000, 0x1000)
        for code in range(lead + 0x20, lead + 0x400, 0x40)
    )
    tests = [
        f"(?<=[{_UNHEARD_OF}])",
        # A rarer Latin letter with no other by it, or an accent on nothing.
        "(?<=[\u0100-\u021b])(?<![A-Za-z\xc0-\u021b].)(?![A-Za-z\xc0-\u021b])",
        "(?<=[\u0300-\u0323])(?<![A-Za-z\xc0-\u0323].)",
        # One ideograph at the end of an ASCII word, as the French é, no-break space and » make.
        "(?<=[A-Za-z][^\0-\u2fff\U00010000-\U0010ffff])(?![^\0-\x7f])",
        # One ideograph alone, as a three-letter word in cp866 makes.
        f"(?<![^\0-\x7f].)(?![^\0-\x7f])(?<=[{three_letters}])",
        # A letter of another alphabet, alone or glued to a Latin word.
        *(
            f"(?<=[{letters}])(?:(?<![{letters}].)(?![{letters}])|(?<=[A-Za-z].)|(?=[A-Za-z]))"
            for letters in _ALPHABETS
        ),
    ]
    return re.compile("[^\0-\x7f](?:" + "|".join(tests) + ")")


def high_bytes(data: bytes) -> bytes:
    return data.translate(None, _ASCII)


def is_valid(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def has_characters(data: bytes) -> bool:
    """Whether any of the high bytes make a valid character. In most legacy text, none do."""
    return not data.decode("utf-8", "ignore").isascii()


def joined_surrogates(pair: bytes) -> str:
    halves = pair.decode(errors="surrogatepass")
    return halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le")


def without_surrogates(data: bytes) -> bytes:
    """The data as evidence, of the same length: a pair of surrogates is two sure characters."""
    return compiled(SURROGATE_PAIR).sub(_TWO_DASHES, data) if 0xED in data else data


def count_characters(valid: bytes) -> int:
    """The characters beyond ASCII in valid UTF-8."""
    return len(valid.translate(None, _NOT_LEAD))


def count_telling(valid: bytes) -> int:
    return len(compiled(_TELLING).findall(valid))


def is_convincing(valid: bytes) -> bool:
    return len(set(high_bytes(valid).decode())) >= CONVINCING


def is_plausible(valid: bytes) -> bool:
    high = high_bytes(valid[:_GLANCE])
    chars = set(high[:_HIGH_GLANCE].decode("utf-8", "ignore"))
    if len(chars) < CONVINCING and (len(valid) > _GLANCE or len(high) > _HIGH_GLANCE):
        chars = set(high_bytes(valid).decode())
    if len(chars) >= CONVINCING or chars <= NEVER_SUSPECT:
        return True
    return not suspect().search(valid.decode())


def is_unheard_of(valid: bytes) -> bool:
    return not is_convincing(valid) and bool(re.search(f"[{_UNHEARD_OF}]", valid.decode()))


def is_unmistakable(valid: bytes) -> bool:
    """Enough to leave a legacy encoding for, in which even a row of box drawing may be valid."""
    is_evident = count_telling(valid) or is_convincing(valid)
    return bool(is_evident) and not suspect().search(valid.decode())


def without_context(data: bytes) -> bytes:
    """The model of UTF-8 reads all ASCII as English, so context would count against it."""
    return b" ".join(compiled(_NEIGHBOURS).findall(data))


def survey(data: bytes, cut_off: bool = False) -> tuple[bytes, int]:
    """The valid part of would-be UTF-8, and the number of faults in the rest.

    An unfinished last character is no fault after two good ones, or with `cut_off`.
    """
    text = data.decode("utf-8", "ignore")
    valid = text.encode()
    if len(valid) == len(data):
        return valid, 0
    final = not cut_off and (text.isascii() or count_characters(valid) < 2)
    return valid, len(utf_8_decode(data, "replace", final)[0]) - len(text)


def is_clearly_utf8(valid: bytes, faults: int) -> bool:
    """Plausible, and damaged here and there at most."""
    if valid.isascii():
        return False
    if count_characters(valid) < 4 * faults and count_telling(valid) < faults:
        return False
    return is_plausible(valid)
