"""What each pair of bytes costs under every hypothesis at once."""

import numpy as np

from stream_detect._model.format import MAX_COST, UNIT, Array, Arrays

#: After the hypotheses come two more columns. NOISE reads high bytes as random ones, and FILLED
#: is 1 in each row that has been worked out.
NOISE, FILLED = -2, -1
_NOISE_COSTS = np.rint(np.array([[0, 8], [3, 5.5]]) * UNIT).astype(np.uint8)
_PAIR = np.dtype("<u2")


def _pairs(sample: bytes) -> Array:
    """Each byte with the next, as overlapping sixteen-bit numbers."""
    return np.ndarray(len(sample) - 1, _PAIR, sample, 0, (1,))


class Pairs:
    """Rows are filled when first needed: one language's text touches a few hundred of 65,536."""

    def __init__(self, arrays: Arrays, english: int) -> None:
        self._arrays = arrays
        self._english = english
        self._table = np.zeros((0x10000, len(arrays.priors) + 2), np.uint8)

    def costs(self, sample: bytes) -> tuple[Array, Array]:
        """A row of costs for each byte after the first, and their sums, which fit up to 516 rows."""
        count = len(sample) - 1
        pairs = _pairs(sample)
        rows = self._table.take(pairs, 0)
        sums = np.add.reduce(rows, 0, np.uint16)
        if sums[FILLED] == count:
            return rows, sums
        self._fill(np.array(list(set(pairs[rows[:, FILLED] == 0].tolist()))))
        return self.costs(sample)

    def column(self, sample: bytes, hypothesis: int) -> bytes:
        """One hypothesis's cost for each byte after the first."""
        pairs = _pairs(sample)
        if not self._table[pairs, FILLED].all():
            self.costs(sample)
        return self._table[pairs, hypothesis].tobytes()

    def _fill(self, pairs: Array) -> None:
        model = self._arrays
        first, second = pairs & 255, pairs >> 8
        costs = (
            model.byte_costs[second]
            + model.pair_costs.take(model.pair_rows[first] + model.pair_columns[second])
            + model.case_costs.take(model.case_rows[first] + model.case_columns[second])
        ).clip(0, MAX_COST)
        costs[:, : len(model.estimates)] = model.estimates[:, first << 8 | second].T
        noise = _NOISE_COSTS[first >> 7, second >> 7]
        self._table[pairs, :NOISE] = costs
        self._table[pairs, NOISE] = np.where(noise, noise, costs[:, self._english])
        # Last, so that another thread never takes a half-written row for a finished one.
        self._table[pairs, FILLED] = 1
