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
    """Rows are filled when first needed: a language touches few of the 65,536."""

    def __init__(self, arrays: Arrays, english: int) -> None:
        self._arrays = arrays
        self._english = english
        self._case_costs = arrays.case_costs.tobytes().ljust(256)
        self._table = np.zeros((0x10000, len(arrays.priors) + 2), np.uint8)

    def costs(self, sample: bytes) -> tuple[Array, Array]:
        """A row of costs for each byte after the first, and their sums: exact up to 516 rows."""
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
        rows = self._table.take(_pairs(sample), 0)
        if 0 in rows[:, FILLED].tobytes():
            rows = self.costs(sample)[0]
        column: bytes = rows[:, hypothesis].tobytes()
        return column

    def _fill(self, pairs: Array) -> None:
        model = self._arrays
        first, second = pairs & 255, pairs >> 8
        costs = model.byte_costs.take(second, 0)
        costs += model.pair_costs.take(
            model.pair_rows.take(first, 0) + model.pair_columns.take(second, 0)
        )
        cases = model.case_rows.take(first, 0) + model.case_columns.take(second, 0)
        costs += np.frombuffer(cases.tobytes().translate(self._case_costs), np.uint8).reshape(
            cases.shape
        )
        rows = np.zeros((len(pairs), self._table.shape[1]), np.uint8)
        rows[:, :NOISE] = np.minimum(np.maximum(costs, 0), MAX_COST)
        rows[:, : len(model.estimates)] = model.estimates.take(first << 8 | second, 1).T
        noise = _NOISE_COSTS[first >> 7, second >> 7]
        rows[:, NOISE] = np.where(noise, noise, rows[:, self._english])
        self._table[pairs] = rows
        # Last, so that another thread never takes a half-written row for a finished one.
        self._table[pairs, FILLED] = 1
