"""Models over code points, for the CJK encodings and for Unicode itself.

A character costs its share of its script, plus the move from the script before it. Each ASCII
character is a script of its own, so that the moves also spell English.
"""

from collections import Counter
from itertools import pairwise

import numpy as np

from stream_detect._model.characters import ANY_LANGUAGE as ANY
from training.languages import UNICODE, script_of

_PLANE = [chr(code) for code in range(0x10000)]
_SCRIPTS = [
    *("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH", "HANGUL", "LATIN", "CYRILLIC", "GREEK"),
    *("ARABIC", "HEBREW", "THAI", "DEVANAGARI", "BENGALI", "TAMIL", "TELUGU", "GUJARATI"),
    *("GURMUKHI", "KANNADA", "MALAYALAM", "SINHALA", "ARMENIAN", "GEORGIAN", "ETHIOPIC"),
    *("KHMER", "LAO", "MYANMAR", "BOX", "wide mark", "mark", "surrogate", "rare", "invalid"),
]
_ID = {name: 128 + index for index, name in enumerate(_SCRIPTS)}
_SIZE = 128 + len(_SCRIPTS)

#: The least share of the non-ASCII characters that a script has, whatever the corpus says.
_SCRIPT_FLOORS = {
    "CJK": 0.003,
    "wide mark": 0.06,
    "mark": 0.005,
    "rare": 1e-5,
    "invalid": 1e-11,
    "surrogate": 1e-3,
}
_OWN_SCRIPT_FLOORS = {
    "ja": {"HALFWIDTH": 0.06},
    ANY: {"LATIN": 0.3, "mark": 0.1, "surrogate": 0.01, "BOX": 0.003},
}
#: A national standard's first level holds the common characters, and its second the rest.
_STANDARDS = {
    "ja": ("euc_jp", b"\xd0"),
    "ko": ("iso2022_kr", b"\x1b$)C\x0e\x4a"),
    "zh-Hans": ("gb2312", b"\xd8"),
    "zh-Hant": ("big5", b"\xc7"),
}
_STAYING = {"HALFWIDTH": 0.9, "BOX": 0.9, "wide mark": 0.05, "mark": 0.05, "LATIN": 0.05}


def _script_id(char: str) -> int:
    category, script = UNICODE.category(char), script_of(char)
    if char.isascii():
        return ord(char)
    if category == "Cs":
        return _ID["surrogate"]
    if category in ("Cn", "Cc") or char == "\ufffd":
        return _ID["invalid"]
    if "\uff61" <= char <= "\uff9f":
        return _ID["HALFWIDTH"]
    if script in _ID and script != "HALFWIDTH":
        return _ID[script]
    if "\u3000" <= char <= "\u303f" or "\uff01" <= char <= "\uffe6":
        return _ID["wide mark"]
    return _ID["mark" if char <= "\xff" or "\u2000" <= char <= "\u27bf" else "rare"]


SCRIPT_IDS = np.array([_script_id(char) for char in _PLANE], np.uint8)


def usage(lines: list[tuple[str, float]]) -> np.ndarray:
    """Each non-ASCII character's share of a corpus."""
    counts: Counter[str] = Counter()
    for text, count in lines:
        for char in text:
            counts[char] += count
    shares = np.array([counts[char] for char in _PLANE], float)
    shares[:128] = 0
    return shares / shares.sum()


def _floor(tag: str) -> np.ndarray:
    """Relative odds for characters that the corpus lacks."""
    if tag == ANY:
        floor = np.max([_floor(tag) for tag in _STANDARDS], axis=0)
        floor[0x900:0x1800] = floor[0x530:0x590] = 1
        return floor
    codec, second_level = _STANDARDS[tag]
    encoded = [char.encode(codec, "ignore") for char in _PLANE]
    return np.array([0.05 if len(b) < 2 else 1 if b < second_level else 0.15 for b in encoded])


def with_variants(shares: np.ndarray) -> np.ndarray:
    """Capitals and half-width kana follow the statistics of their ordinary forms."""
    shares = shares.copy()
    for code in range(0xC0, 0x530):
        if len(lower := chr(code).lower()) == 1 and lower != chr(code):
            shares[code] += 0.1 * shares[ord(lower)]
    narrow = {UNICODE.normalize("NFKC", chr(code)): code for code in range(0xFF61, 0xFFA0)}
    for code in range(0x30A1, 0x30FD):
        for part in UNICODE.normalize("NFD", chr(code)):
            if part in narrow:
                shares[narrow[part]] += 0.01 * shares[code]
    return shares


class Characters:
    def __init__(self, tag: str, shares: np.ndarray, english: np.ndarray) -> None:
        """`english` has the probability of each ASCII character after each other."""
        self.tag = tag
        shares, floor = with_variants(shares), _floor(tag)
        seen = np.bincount(SCRIPT_IDS, shares, _SIZE)
        seen[_ID["invalid"]] = shares[_ID["invalid"] == SCRIPT_IDS] = 0
        unseen = np.full(_SIZE, 0.01)
        unseen[[_ID["wide mark"], _ID["mark"]]] = 0.2
        unseen[seen < 2e-4] = 1
        self.within = unseen[SCRIPT_IDS] * floor / np.bincount(SCRIPT_IDS, floor)[SCRIPT_IDS]
        self.within += ((1 - unseen) / np.maximum(seen, 1e-30))[SCRIPT_IDS] * shares
        self.within[:128] = 1
        self.within[0xFFFD] = 1
        self.within[0xD800:0xE000] = 0.02

        floors = _SCRIPT_FLOORS | _OWN_SCRIPT_FLOORS.get(tag, {})
        least = [floors.get(name, 2e-4) for name in _SCRIPTS]
        scripts = np.maximum(seen[128:], least)
        scripts /= scripts.sum()
        self.shares = self.within * np.concatenate([np.zeros(128), scripts])[SCRIPT_IDS]
        self.frequent = np.argsort(-shares, kind="stable")[:512]
        self.typical_ratio = shares[self.frequent].sum() / np.delete(shares, self.frequent).sum()

        #: The chance of ASCII after other text, and of other text after ASCII.
        self.leaving = 0.3 if tag in ("ko", ANY) else 0.1
        self.entering = np.array([0.01 if chr(code).isalpha() else 0.15 for code in range(128)])
        self.entering[32] = 0.6
        self.after = 0.5 * english[32]
        self.after[32] = 0.5

        self.moves = np.zeros((_SIZE, _SIZE))
        self.moves[:128, :128] = english
        self.moves[:128, 128:] = np.outer(self.entering, scripts)
        self.moves[128:, :128] = self.leaving * self.after
        for row, name in enumerate(_SCRIPTS):
            staying = 0 if name in ("rare", "invalid") else _STAYING.get(name, 0.5)
            following = scripts.copy()
            if tag == ANY and "mark" not in name:
                # One word keeps to one script; only Japanese mixes three.
                following[:-5] *= 0.02
                following[:3] *= 50 if row < 3 else 1
            following *= (1 - staying) / (following.sum() if row < 3 else 1)
            following[row] += staying
            self.moves[128 + row, 128:] = (1 - self.leaving) * following
        if tag == ANY:
            # An accented letter stands among ASCII ones; other scripts do not.
            letters = [code for code in range(128) if chr(code).isalpha()]
            self.moves[letters, 128:-5] *= 0.05
            # This model is asked about doubtful UTF-8 only, which real words in these never are.
            self.moves[:128, [_ID["HEBREW"], _ID["ARABIC"], _ID["ARMENIAN"]]] *= 0.003
            self.moves[letters, _ID["LATIN"]] = 0.08
            self.moves[_ID["LATIN"], :128] = 0.9 * english[ord("a")]

    def byte_pairs(self, encoding: str, english: np.ndarray) -> np.ndarray:
        """Probabilities over byte pairs, for an estimate that needs no decoding."""
        pairs = np.zeros((256, 256))
        first, last = np.zeros(256), np.zeros(256)
        for char, share in zip(_PLANE[128:], self.shares[128:], strict=True):
            encoded = char.encode(encoding, "ignore")
            if encoded and encoded[0] >= 128:
                first[encoded[0]] += share
                last[encoded[-1]] += share
                for before, after in pairwise(encoded):
                    pairs[before, after] += share
        following = np.concatenate([self.leaving * self.after, (1 - self.leaving) * first[128:]])
        # Each byte is taken in its likelier role, lead or trail, and pays a little for the doubt.
        as_lead, is_valid = pairs / (pairs.sum(axis=1, keepdims=True) + 1e-30), pairs > 0
        as_lead[is_valid] = np.maximum(as_lead[is_valid], 1e-3)
        following[first > 0] = np.maximum(following[first > 0], 1e-3)
        is_trail = last > 0
        odds = 0.7 * np.maximum(as_lead, np.outer(is_trail, following))
        # Half-width kana are rare, but come in runs.
        in_run = np.zeros((2, 256))
        for code in np.flatnonzero(_ID["HALFWIDTH"] == SCRIPT_IDS):
            if self.tag == "ja" and (encoded := chr(code).encode(encoding, "ignore")):
                in_run[0, encoded[-1]] = 1
                in_run[1, encoded[0]] += self.within[code]
        odds = np.maximum(odds, 0.3 * np.outer(*in_run))
        odds[:128, :128] = english
        entering = np.where(is_trail[:128], np.maximum(self.entering, 0.2), self.entering)
        odds[:128, 128:] = np.outer(entering, following[128:])
        return np.maximum(odds, 1e-8)
