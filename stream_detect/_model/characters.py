"""What decoded text costs, for the encodings whose characters span several bytes."""

import re
from functools import cached_property

import numpy as np

from stream_detect._model import lexicon
from stream_detect._model.format import UNIT, Array, Arrays
from stream_detect._model.pairs import overlapping_pairs
from stream_detect._tuning import LONE_IDEOGRAPH

ANY_LANGUAGE = "any"
_UNIT = np.dtype("<u2")
_LONE_IDEOGRAPH = re.compile("[\0-\x7f][\u4e00-\u9fff](?![^\0-\x7f])")


def pair_hashes(before: Array, after: Array, language: int) -> Array:
    """For pairs of UTF-16 units, as 64-bit numbers."""
    pairs = before << 16 | after | language << 32
    # Multiplying alone, as the lexicon does, would leave neighbouring pairs in step.
    hashes: Array = pairs * (pairs >> 7 | 1) + pairs
    return hashes


class Characters:
    def __init__(self, arrays: Arrays, index: int) -> None:
        self._scripts = arrays.scripts
        self._moves = arrays.script_costs[index]
        self._move_by_pair = np.pad(self._moves, (0, 256 - len(self._moves))).ravel()
        self._costs = arrays.character_costs[index]
        self._index, self._pairs = index, arrays.character_pairs
        self._back_off = arrays.back_off_costs[index]
        self._letters = arrays.cjk_letters
        self.frequent = frozenset(map(chr, arrays.frequent_characters[index].tolist()))
        self.typical_ratio = float(arrays.typical_ratios[index])

    def least_wide_cost(self, data: bytes) -> int:
        """No more than `data` costs as UTF-16, in either byte order."""
        costs = self._both_orders.take(np.frombuffer(data, _UNIT, len(data) // 2), 0).tobytes()
        return min(sum(costs[::2]), sum(costs[1::2]))

    @cached_property
    def _both_orders(self) -> Array:
        least = self._costs + self._moves[128:].min(axis=0).take(self._scripts).astype(np.int16)
        return np.column_stack((least, least.reshape(256, 256).T.ravel())).astype(np.uint8)

    def cost(self, text: str) -> int:
        """The cost of everything after the first character, which is only context."""
        units = np.frombuffer(text.encode("utf-16-le"), _UNIT)
        scripts = self._scripts.take(units)
        moves = self._move_by_pair.take(overlapping_pairs(scripts.tobytes()))
        # No cost is negative, and Python adds up a short `bytes` sooner than NumPy gets started.
        return sum(moves.tobytes()) + sum(self._costs.take(units[1:]).tobytes())

    def correction(self, text: str) -> int:
        """What to add to `cost` for which letters stand together, or at the edge of a word."""
        units = np.frombuffer(text.encode("utf-16-le"), _UNIT)
        letters = np.multiply(units, self._letters.take(units), dtype=np.int64)
        before, after = letters[:-1], letters[1:]
        bonuses = lexicon.bonuses(self._pairs, pair_hashes(before, after, self._index))
        pairs = int((self._back_off.take(before) - bonuses) @ ((before | after) > 0))
        return pairs + bool(_LONE_IDEOGRAPH.search(text)) * LONE_IDEOGRAPH * UNIT
