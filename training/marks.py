"""Everything in a single-byte encoding that is no letter of a word, as `neighbours` counted it.

Each mark belongs to a class, and classes follow one another.
"""

import math
import string

import numpy as np

from training import kinds, neighbours
from training.evidence import WORD_BREAKS
from training.kinds import IDS, NAMES
from training.languages import is_word_part
from training.repertoires import NEW_LINE

_ASCII_CLASSES = {
    "space": WORD_BREAKS,
    "digit": string.digits,
    "full stop": ".",
    "colon": ":;",
    "stop": "!?",
    "opening": "([{<",
    "closing": ")}>",
    "square closing": "]",
    "hyphen": "-",
    "apostrophe": "'",
    "bar": "|",
    "operator": "#$%&*+=@\\^_`~",
    "control": "".join(c for c in map(chr, [*range(32), 127]) if c not in WORD_BREAKS),
}
_ABSENT = ("wide", "surrogate")
CLASSES = [
    *_ASCII_CLASSES,
    *(kind for kind in kinds.MARKS if not kind.startswith(_ABSENT) and "heavy" not in kind),
]
SPACE = CLASSES.index("space")
ASCII_MARKS = range(len(_ASCII_CLASSES))
#: After the marks come three classes of letter.
ASCII_LETTER, ACCENTED_LETTER, OTHER_LETTER = range(len(CLASSES), len(CLASSES) + 3)
_IGNORED = OTHER_LETTER + 1

APOSTROPHES = {CLASSES.index("apostrophe"): 0.6, CLASSES.index("curly apostrophe"): 0.37}
ODD = {CLASSES.index(name) for name in CLASSES if name in ("rare", "control", "invalid", "accent")}
ODD |= {CLASSES.index(name) for name in CLASSES if name in kinds.DRAWING}
#: These keep to a few letters, as in m², °C, µs and N·m.
UNITS = [CLASSES.index(name) for name in ("degree", "power", "micro", "middle dot")]
#: Those of them that are no punctuation too, as the dot is in Greek.
UNITS_ONLY = UNITS[:-1]
#: These belong at a word's edge; between two letters they are a sign of the wrong encoding.
EDGE_ONLY = {
    CLASSES.index(name)
    for name in (
        "quote",
        "opener",
        "low quote",
        "degree",
        "power",
        "trade mark",
        "currency",
        "sign",
        "maths",
        "bullet",
        "rare",
    )
}

#: Nats for a C1 control or an unassigned byte, beyond what its class costs.
_NEVER = 12.0
#: Nats for EBCDIC's NL where it decodes to U+0085, which leaves such text to IBM-1047.
_NEW_LINE = 2.0
#: The share of a language's marks that follow its own habits, and the count that makes one.
_OWN_HABITS = 0.7
_HABIT_COUNT = 5
#: Counts are raised to this power, which keeps a class's rarer members within reach.
_DAMPING = 0.75
#: The counts have one space between words, but text has CRLF, indents and a space after a comma.
_SPACE_AGAIN = 0.2
#: The share of "rare" that a character has which is neither a mark nor part of a word.
_OUTSIDER = 0.01


def _class_of_kind(name: str) -> int:
    if len(name) == 1:
        found = (CLASSES.index(key) for key, chars in _ASCII_CLASSES.items() if name in chars)
        return next(found, ASCII_LETTER)
    if name in kinds.ALPHABETS:
        return ACCENTED_LETTER if name.startswith("LATIN") else OTHER_LETTER
    return CLASSES.index(name) if name in CLASSES else _IGNORED


CLASS_OF_KIND = np.array(list(map(_class_of_kind, NAMES)))
_CLASS_OF_UNIT = CLASS_OF_KIND[IDS]
_MEMBERSHIP = np.eye(_IGNORED + 1)[CLASS_OF_KIND, :_IGNORED]


def class_of(char: str) -> int:
    if char == NEW_LINE:
        return SPACE
    found = int(_CLASS_OF_UNIT[ord(char)])
    return found if found < ASCII_LETTER else CLASSES.index("rare")


class Marks:
    def __init__(self, counts: neighbours.Counts, repertoire: set[str]) -> None:
        """`repertoire` has the characters of all the single-byte encodings."""
        #: [class, next class], letters included.
        self.counts = _MEMBERSHIP.T @ counts.pairs @ _MEMBERSHIP
        self._pairs = counts.pairs
        exists = np.isin(np.arange(len(IDS)), list(map(ord, repertoire)))
        self._frequencies = counts.characters / counts.characters.sum()
        # A class's members that only Unicode has keep their share, or ¤ would inherit all of it.
        weights = (counts.characters + 0.5 * exists) ** _DAMPING
        self._shares = neighbours.shares(weights, _CLASS_OF_UNIT)
        self._repeats = (counts.repeats @ _MEMBERSHIP + 0.1) / (self.counts.sum(axis=1) + 1)

    def around_words(self) -> np.ndarray:
        """[class, next class], with a word of any script as the last class."""
        merged = np.eye(ASCII_LETTER + 1)[np.minimum(np.arange(_IGNORED), ASCII_LETTER)]
        counts = merged.T @ self.counts @ merged
        counts[-1, -1] = 0
        odds = neighbours.following(counts)
        odds[SPACE, SPACE] = _SPACE_AGAIN
        return odds

    def beside(self, letter: str, mark: int) -> tuple[float, float]:
        """The chance of a mark after an ASCII letter, and of the letter after the mark."""
        letters, members = kinds.ids(letter, letter.upper()), mark == CLASS_OF_KIND
        after_letter, after_mark = self._pairs[letters], self._pairs[members]
        return (
            after_letter[:, members].sum() / after_letter.sum(),
            after_mark[:, letters].sum() / after_mark.sum(),
        )

    def change_of_script(self) -> float:
        """The chance that an ASCII letter touches a letter of another alphabet."""
        changes = self.counts[ASCII_LETTER, OTHER_LETTER] + self.counts[OTHER_LETTER, ASCII_LETTER]
        return float(changes / 2 / self.counts[OTHER_LETTER].sum())

    def habits(self, counts: neighbours.Counts) -> np.ndarray:
        """How many times as often as the rest a language has each character beyond ASCII."""
        expected = self._frequencies * counts.characters.sum()
        ratios = (counts.characters + _HABIT_COUNT) / (expected + _HABIT_COUNT)
        return np.concatenate([np.ones(128), 1 - _OWN_HABITS + _OWN_HABITS * ratios[128:]])

    def cost(self, char: str, habits: np.ndarray | None = None) -> float:
        """Nats within its class."""
        if char == NEW_LINE:
            return _NEW_LINE
        if char in WORD_BREAKS:
            return 0
        if CLASSES[class_of(char)] == "invalid":
            return _NEVER
        is_member = class_of(char) == _CLASS_OF_UNIT[ord(char)]
        share = self._shares[ord(char)] if is_member else _OUTSIDER
        return -math.log(share if habits is None else share * habits[ord(char)])

    def repeat_cost(self, char: str) -> float:
        """Nats for a mark that follows itself."""
        if char.isascii() or is_word_part(char, "en") or CLASSES[class_of(char)] == "invalid":
            return np.inf
        return float(-np.log(self._repeats[class_of(char)]))
