"""Choose the words worth knowing, and pack them into a table that stores no keys.

The table is an XOR filter (Graf and Lemire): a word's three slots XOR to its check bits and
its bonus, so that any other word fails the check.
"""

import numpy as np

from stream_detect._model.format import BONUS_LEVELS, BONUS_STEP, UNIT
from stream_detect._probers.words import MIXERS
from training.letters import Letters

#: An XOR filter can be solved up to a load of about 0.81.
_LOAD = 0.8
#: ASCII words only tell the language, and other scripts are seldom in doubt.
_WORTH = {"ascii": 0.06, "other script": 0.1}


def candidates(
    language: Letters, triple_costs: np.ndarray, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each word's hash, bonus level and worth. `keys` has the two hash keys of each symbol."""
    steps = keys[0][language.row[1:-1]] * keys[1][language.row[2:]]
    hashes = np.add.reduceat(steps, np.cumsum(language.lengths) - language.lengths)
    bonuses = language.word_bonuses(triple_costs)
    levels = np.minimum(np.rint(bonuses * UNIT / BONUS_STEP), BONUS_LEVELS).astype(np.int64)
    worth = levels * language.counts / language.counts.sum()
    if language.script != "LATIN":
        worth *= _WORTH["other script"]
    elif language.tag != "en":
        worth[[word.isascii() for word in language.words]] *= _WORTH["ascii"]
    return hashes, levels, worth


def pack(hashes: np.ndarray, levels: np.ndarray, worth: np.ndarray, size: int) -> np.ndarray:
    """`size` is three times a power of two."""
    best = np.argsort(-worth, kind="stable")[: min(int(_LOAD * size), np.count_nonzero(worth))]
    best = best[np.unique(hashes[best], return_index=True)[1]]
    slots, checks = lexicon_probes(hashes[best], size)
    values = (checks ^ (levels[best] - 1)).astype(np.uint16)

    # Peel off words that have a slot to themselves, then fill those slots in reverse.
    rounds = []
    left = np.arange(len(best))
    while len(left):
        alone = np.bincount(slots[:, left].ravel(), minlength=size)[slots[:, left]] == 1
        free = alone.any(axis=0)
        if not free.any():
            raise ValueError("the lexicon is too full to solve; lower its capacity")
        rounds.append((left[free], slots[alone.argmax(axis=0)[free], left[free]]))
        left = left[~free]
    table = np.zeros(size, np.uint16)
    for words, own_slots in reversed(rounds):
        table[own_slots] = values[words] ^ np.bitwise_xor.reduce(table[slots[:, words]])
    return table


def lexicon_probes(hashes: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """For each hash, a slot in each third of the table, and its check bits, as `Lexicon` has it."""
    bits = (size // 3).bit_length() - 1
    shifts = np.array([[64 - bits]] * 3 + [[48]], np.uint64)
    mixed = (hashes.view(np.uint64) * np.array(MIXERS, np.uint64)[:, None] >> shifts).view(np.int64)
    return mixed[:3] + (np.c_[0:3] << bits), mixed[3]
