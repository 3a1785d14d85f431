"""A second look at close calls: letter triples and a lexicon, a word at a time."""

import numpy as np

from stream_detect._model.format import BONUS_LEVELS, BONUS_STEP, UNIT, Array, Arrays
from stream_detect._tuning import BORROWED_WORD

_THIRD_BITS = 18
LEXICON_SLOTS = 3 << _THIRD_BITS

_MIXERS = np.array(
    [[0x9E3779B97F4A7C15], [0xD1B54A32D192ED03], [0xAEF17502108EF2D9], [0xDB4F0B9175AE2165]],
    np.uint64,
)
_SHIFTS = np.array([[64 - _THIRD_BITS]] * 3 + [[48]], np.uint64)
_THIRDS = np.array([[0], [1], [2]]) << _THIRD_BITS
#: Indexed by what a word's slots XOR to, clipped: anything large is a word that we do not know.
_BONUSES = np.append(np.arange(1, BONUS_LEVELS + 1) * BONUS_STEP, 0)

_SEPARATORS = bytes(byte < 128 and not chr(byte).isalpha() and byte != 39 for byte in range(256))


def lexicon_probes(hashes: Array) -> tuple[Array, Array]:
    """Three slots and sixteen check bits for each word."""
    mixed = (hashes.view(np.uint64) * _MIXERS >> _SHIFTS).view(np.int64)
    return mixed[:3] + _THIRDS, mixed[3]


class Words:
    def __init__(self, arrays: Arrays, english: int) -> None:
        self._symbols = arrays.symbols.astype(np.intp)
        self._keys = arrays.symbol_keys
        self._triple_costs = arrays.triple_costs
        self._lexicon = arrays.lexicon
        self._english = np.array([english])

    def corrections(self, sample: bytes, pair_costs: Array, hypotheses: Array) -> Array:
        """What to add to each hypothesis's sum of `pair_costs`. `sample` starts with a space."""
        rows = np.concatenate((hypotheses, self._english))
        data = np.frombuffer(b" " + sample, np.uint8)
        keys = self._keys.take(self._symbols.take(rows, 0).take(data, 1), 1)
        starts = np.frombuffer(sample.translate(_SEPARATORS), np.bool_)[:-1].nonzero()[0]

        triples = self._triple_costs.take(keys[0, :, :-2] + keys[1, :, 1:-1] + keys[2, :, 2:])
        hashes = np.add.reduceat(keys[3, :, 1:-1] * keys[4, :, 2:], starts, 1)
        slots, checks = lexicon_probes(hashes.ravel())
        found = np.bitwise_xor.reduce(self._lexicon.take(slots)) ^ checks
        bonuses = _BONUSES.take(found, mode="clip").reshape(hashes.shape)

        before = np.add.reduceat(pair_costs.take(rows, 1).T, starts, 1, np.int64)
        after = before + np.add.reduceat(triples, starts, 1, np.int64) - bonuses
        # Only an ASCII word reads the same in English as in every other hypothesis.
        is_ascii = np.maximum.reduceat(data[2:], starts) < 128
        np.minimum(after, after[-1] + BORROWED_WORD * UNIT, out=after, where=is_ascii)
        corrections: Array = np.add.reduce(after - before, 1)[:-1]
        return corrections
