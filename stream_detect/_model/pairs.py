"""What each pair of bytes costs under every hypothesis at once."""

import numpy as np

from stream_detect._model.format import MAX_COST, UNIT, Array, Arrays

#: After the hypotheses come two more columns. NOISE reads high bytes as random ones, and FILLED
#: is 1 in each row that has been worked out.
NOISE, FILLED = -2, -1
_NOISE_COSTS = np.rint(np.array([[0, 8], [3, 5.5]]) * UNIT).astype(np.uint8)
_PAIR = np.dtype("<u2")


def overlapping_pairs(sample: bytes) -> Array:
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
        pairs = overlapping_pairs(sample)
        rows = self._table.take(pairs, 0)
        sums = np.add.reduce(rows, 0, np.uint16)
        if sums[FILLED] == count:
            return rows, sums
        self._fill(np.array(list(set(pairs[rows[:, FILLED] == 0].tolist()))))
        return self.costs(sample)

    def column(self, sample: bytes, hypothesis: int) -> bytes:
        """One hypothesis's cost for each byte after the first."""
        rows = self._table.take(overlapping_pairs(sample), 0)
        if 0 in rows[:, FILLED].tobytes():
            rows = self.costs(sample)[0]
        column: bytes = rows[:, hypothesis].tobytes()
        return column

    def all_costs(self, hypothesis: int) -> Array:
        """One hypothesis's cost for every pair."""
        return self._work_out(np.arange(0x10000), slice(hypothesis, hypothesis + 1)).ravel()

    def _fill(self, pairs: Array) -> None:
        rows = np.zeros((len(pairs), self._table.shape[1]), np.uint8)
        rows[:, :NOISE] = self._work_out(pairs, slice(None))
        noise = _NOISE_COSTS[pairs >> 7 & 1, pairs >> 15]
        rows[:, NOISE] = np.where(noise, noise, rows[:, self._english])
        self._table[pairs] = rows
        # Last, so that another thread never takes a half-written row for a finished one.
        self._table[pairs, FILLED] = 1

    def _work_out(self, pairs: Array, hypotheses: slice) -> Array:
        model = self._arrays
        first, second = (pairs & 255, hypotheses), (pairs >> 8, hypotheses)
        cases = model.case_rows[first] + model.case_columns[second]
        # So small a table is looked up sooner by `bytes` than by NumPy.
        case_costs = np.frombuffer(cases.tobytes().translate(self._case_costs), np.uint8)
        costs = model.byte_costs[second] + case_costs.reshape(cases.shape)
        costs += model.pair_costs.take(model.pair_rows[first] + model.pair_columns[second])
        estimates = model.estimates[hypotheses].take(first[0] << 8 | second[0], 1)
        costs[:, : len(estimates)] = estimates.T
        bounded: Array = np.minimum(np.maximum(costs, 0), MAX_COST)
        return bounded
