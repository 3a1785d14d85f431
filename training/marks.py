"""Everything that is not a letter: punctuation, symbols, box drawing and controls.

Training text has too few of these to learn from, so their odds are written down here, the
same for all languages. Each mark belongs to a class, and classes follow one another.
"""

import math

import numpy as np

from training.languages import UNICODE

LETTER = "letter"

#: For each class, its members in groups, with each member's share of the class.
_MEMBERS: dict[str, dict[str, float]] = {
    "space": {" \t\n\r": 1, "\0\f\x1b": 0.01, "\u2028": 0.1},
    "digit": {"0123456789": 0.1},
    "stop": {".": 0.5, ",:;": 0.15, "!?)": 0.05, "]": 0.01, "،": 0.3, "؛؟۔": 0.03},
    "ascii": {'-("/': 0.15, "<>=_": 0.05, "[%&*+#$@\\": 0.015, "{}": 0.01, "^`~": 0.003},
    "bar": {"|": 1, "¦": 0.01},
    "quote": {"“”": 0.25, "«»": 0.15, "‘’": 0.08, "‹›": 0.003},
    "opener": {"„": 0.3, "¿": 0.2, "¡": 0.12, "‚": 0.01},
    "dash": {"–": 0.68, "—": 0.3, "―־": 0.02},
    "ellipsis": {"…": 1},
    "no-break": {"\xa0": 1, "\u200e\u200f\u200c\u200d": 0.03},
    "soft hyphen": {"\xad": 1},
    "suffix": {"°": 0.3, "®™²": 0.15, "º": 0.08, "³¢ª": 0.03, "‰¹׳״": 0.005},
    "symbol": {"€": 0.25, "£": 0.15, "•©": 0.12, "·§№": 0.06, "×±½": 0.05, "¥¼¾₪฿₫": 0.008},
    "micro": {"µ": 1},
    "rare": {"÷¶†": 0.05},
    "rule": {"─": 0.6, "═": 0.4},
    "shade": {"█": 0.45, "░": 0.2, "▒▓■": 0.08, "▄▀": 0.05},
    "wall": {"│": 0.55, "║": 0.4, "▌▐": 0.02},
    "corner": {"┌┐└┘├┤╔╗╚╝": 0.07, "┬┴┼╠╣╦╩╬": 0.03},
    "control": {},
}
_OTHER_MEMBER = {"rare": 0.01, "corner": 0.004, "control": 0.03, "digit": 0.01}

#: Marks that some languages use far more than the rest do, and by what factor.
_AT_HOME = {
    "¿¡": ("es", 8),
    "ºª": ("es pt gl it ca", 3),
    "„": ("de pl cs sk hu ro hr sl lt et bg sr mk is", 2),
    "«»": ("fr ru uk be kk el nb fa pt", 2),
}

#: What follows each class. For a letter, this is what follows the end of its word.
_FOLLOWERS: dict[str, dict[str, float]] = {
    LETTER: {"space": 0.83, "stop": 0.1, "ascii": 0.05, "digit": 0.005, "quote": 0.004,
             "dash": 6e-4, "ellipsis": 5e-4, "no-break": 7e-4, "suffix": 1e-3,
             "soft hyphen": 4e-4,
             "symbol": 3e-5, "opener": 5e-6, "wall": 2e-5, "bar": 3e-4},
    "space": {LETTER: 0.86, "digit": 0.06, "ascii": 0.04, "stop": 0.01, "quote": 0.005,
              "dash": 0.004, "ellipsis": 2e-4, "opener": 0.002, "symbol": 0.003,
              "no-break": 5e-4, "suffix": 3e-4,
              "rare": 1e-4, "rule": 1e-4, "wall": 3e-4, "shade": 1e-4, "micro": 2e-4,
              "corner": 1e-4, "bar": 0.003},
    "digit": {"digit": 0.45, "space": 0.25, "stop": 0.15, "ascii": 0.1, LETTER: 0.03,
              "suffix": 0.008, "symbol": 0.004, "dash": 0.004, "no-break": 0.004, "quote": 0.002,
              "wall": 2e-4, "bar": 0.002, "micro": 0.001, "ellipsis": 3e-4},
    "stop": {"space": 0.75, LETTER: 0.08, "digit": 0.08, "stop": 0.04, "ascii": 0.04,
             "quote": 0.01, "no-break": 0.003, "dash": 5e-4, "ellipsis": 5e-4, "symbol": 3e-4,
              "suffix": 2e-4},
    "ascii": {LETTER: 0.55, "ascii": 0.15, "digit": 0.15, "space": 0.12, "stop": 0.03,
              "quote": 0.002, "symbol": 0.002, "opener": 5e-4, "no-break": 5e-4, "dash": 5e-4,
              "suffix": 3e-4, "ellipsis": 5e-4},
    "bar": {"space": 0.65, LETTER: 0.2, "digit": 0.08, "bar": 0.05, "ascii": 0.02},
    "quote": {LETTER: 0.42, "space": 0.38, "stop": 0.14, "ascii": 0.02, "digit": 0.02,
              "no-break": 0.01, "dash": 0.005, "opener": 0.002, "quote": 0.002, "ellipsis": 0.002},
    "opener": {LETTER: 0.85, "digit": 0.02, "space": 0.1, "opener": 0.01, "stop": 0.005},
    "dash": {"space": 0.8, LETTER: 0.1, "digit": 0.05, "stop": 0.015, "dash": 0.01,
             "quote": 0.01, "ascii": 0.01, "no-break": 0.005},
    "ellipsis": {"space": 0.7, LETTER: 0.08, "stop": 0.1, "quote": 0.05, "ascii": 0.04,
                 "ellipsis": 0.02, "digit": 0.005, "no-break": 0.003},
    "no-break": {LETTER: 0.4, "space": 0.15, "no-break": 0.1, "digit": 0.1, "stop": 0.1,
                 "ascii": 0.04, "quote": 0.03, "symbol": 0.02, "dash": 0.02, "suffix": 0.005},
    "soft hyphen": {LETTER: 0.9, "space": 0.03},
    "suffix": {"space": 0.65, "stop": 0.12, LETTER: 0.12, "ascii": 0.06, "digit": 0.05},
    "symbol": {"space": 0.5, "digit": 0.35, LETTER: 0.06, "stop": 0.04, "ascii": 0.03,
               "no-break": 0.02, "symbol": 0.003},
    "rare": {"space": 0.5, LETTER: 0.2, "digit": 0.15, "stop": 0.05, "ascii": 0.05, "rare": 0.02},
    "rule": {"rule": 0.85, "corner": 0.08, "space": 0.06, LETTER: 0.002, "wall": 0.002},
    "shade": {"shade": 0.85, "space": 0.12, "ascii": 0.01, "stop": 0.01, LETTER: 0.002},
    "micro": {LETTER: 0.9, "space": 0.07, "stop": 0.02},
    "wall": {"space": 0.8, LETTER: 0.1, "digit": 0.08, "rule": 0.01, "ascii": 0.01},
    "corner": {"rule": 0.6, "space": 0.38, "corner": 0.005, LETTER: 0.002},
    "control": {LETTER: 0.4, "space": 0.2, "digit": 0.2, "ascii": 0.1, "control": 0.1},
}  # fmt: skip
_UNLISTED_FOLLOWER = 3e-6
#: A C1 control or an unassigned byte, beyond what any control costs.
_NEVER = 12.0

CLASSES = list(_MEMBERS)
ODD = {CLASSES.index(name) for name in ("rare", "control", "rule", "wall", "corner", "shade")}
#: These belong at a word's edge; between two letters they are a sign of the wrong encoding.
EDGE_ONLY = {CLASSES.index(name) for name in ("quote", "opener", "suffix", "symbol", "rare")}

_SHARES = {
    char: (name, share)
    for name, groups in _MEMBERS.items()
    for chars, share in groups.items()
    for char in chars
}


def classify(char: str, tag: str) -> tuple[int, float]:
    """A mark's class, and its cost in nats within that class."""
    category = UNICODE.category(char)
    if char == "\ufffd" or "\x80" <= char <= "\x9f" or category in ("Cn", "Co"):
        return CLASSES.index("control"), _NEVER
    if "\u2500" <= char <= "\u257f":
        name = "corner"
    else:
        name = {"Cc": "control", "Nd": "digit"}.get(category, "rare")
    name, share = _SHARES.get(char, (name, _OTHER_MEMBER[name]))
    for chars, (tags, factor) in _AT_HOME.items():
        if char in chars:
            share *= factor if tag in tags.split() else 1 / factor
    return CLASSES.index(name), -math.log(share)


def followers(name: str) -> np.ndarray:
    """The probability of each class, and last of a letter, after the class `name`."""
    odds = np.array([_FOLLOWERS[name].get(to, _UNLISTED_FOLLOWER) for to in [*CLASSES, LETTER]])
    return odds / odds.sum()
