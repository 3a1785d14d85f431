"""What decoded text costs, for the encodings whose characters span several bytes."""

from functools import cached_property

import numpy as np

from stream_detect._model.format import Array, Arrays

ANY_LANGUAGE = "any"
_UNIT = np.dtype("<u2")


class Characters:
    def __init__(self, arrays: Arrays, index: int) -> None:
        self._scripts = arrays.scripts
        self._moves = arrays.script_costs[index]
        self._costs = arrays.character_costs[index]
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
        moves = self._moves[scripts[:-1], scripts[1:]]
        # No cost is negative, and Python adds up a short `bytes` sooner than NumPy gets started.
        return sum(moves.tobytes()) + sum(self._costs.take(units[1:]).tobytes())
