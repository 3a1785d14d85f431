"""What each pair of bytes costs under every hypothesis at once."""

import mmap

import numpy as np

from stream_detect._model.format import MAX_COST, UNIT, Array, Arrays
from stream_detect._tuning import INTO_NOISE, OUT_OF_NOISE, WITHIN_NOISE

#: After the hypotheses comes one more column, which reads high bytes as random ones.
NOISE = -1
_PAIR = np.dtype(">u2")


def overlapping_pairs(sample: bytes) -> Array:
    """Each byte with the next, as sixteen-bit numbers."""
    return np.ndarray(len(sample) - 1, _PAIR, sample, 0, (1,))


class Pairs:
    """A table of 65,536 rows. Those that start with a byte are filled when it is first met."""

    def __init__(self, arrays: Arrays, english: int) -> None:
        self._english, self._estimates = english, arrays.estimates
        count = len(arrays.priors)
        # NumPy's own zeros come in huge pages, which would make the unused rows resident too.
        memory = mmap.mmap(-1, 0x10000 * (count + 1), access=mmap.ACCESS_COPY)
        self._table = np.frombuffer(memory, np.uint8).reshape(0x10000, count + 1)
        self._known = b""

        # Each hypothesis's rows of class pairs, spread over the second byte, make filling quick.
        first, last = arrays.pair_rows.min(axis=0), arrays.pair_rows.max(axis=0) + 1
        ends = np.cumsum(last - first)
        self._rows = arrays.pair_rows + (ends - last)
        self._pair_costs = np.empty((ends[-1], 256), np.uint8)
        for start, stop, end, columns in zip(first, last, ends, arrays.pair_columns, strict=True):
            rows = self._pair_costs[end - (stop - start) : end]
            np.take(arrays.pair_costs[start:stop], columns, 1, rows, "clip")
        self._cases = arrays.cases + np.arange(count) * arrays.byte_costs.shape[1]
        self._byte_costs = arrays.byte_costs.reshape(-1, 256)
        self._repeat_costs = arrays.repeat_costs

    def rows(self, sample: bytes) -> Array:
        """A row of costs for each byte after the first."""
        if new := sample.translate(None, self._known):
            self._fill(new)
        return self._table.take(overlapping_pairs(sample), 0)

    def costs(self, sample: bytes) -> tuple[Array, Array]:
        """The rows, and their sums: exact up to 516 rows."""
        rows = self.rows(sample)
        return rows, np.add.reduce(rows, 0, np.uint16)

    def column(self, sample: bytes, hypothesis: int) -> bytes:
        """One hypothesis's cost for each byte after the first."""
        if new := sample.translate(None, self._known):
            self._fill(new)
        column: bytes = self._table[:, hypothesis][overlapping_pairs(sample)].tobytes()
        return column

    def all_costs(self, hypothesis: int) -> Array:
        """One hypothesis's cost for every pair."""
        if hypothesis < len(self._estimates):
            return self._estimates[hypothesis].ravel()  # type: ignore[no-any-return]
        costs = self._work_out(self._rows[:, hypothesis], self._cases[:, hypothesis])
        np.fill_diagonal(costs, np.minimum(costs.diagonal(), self._repeat_costs[:, hypothesis]))
        return costs.ravel()

    def _fill(self, first_bytes: bytes) -> None:
        for first in set(first_bytes):
            costs = self._work_out(self._rows[first], self._cases[first])
            costs[:, first] = np.minimum(costs[:, first], self._repeat_costs[first])
            costs[: len(self._estimates)] = self._estimates[:, first]
            rows = self._table[first << 8 : first + 1 << 8]
            # Transposing rows of exactly 256 bytes thrashes the cache: it is seven times as slow.
            padded = np.empty((len(costs), 256 + 8), np.uint8)[:, :256]
            padded[:] = costs
            rows[:, :NOISE] = padded.T
            is_ascii = first < 128
            rows[:128, NOISE] = costs[self._english, :128] if is_ascii else OUT_OF_NOISE * UNIT
            rows[128:, NOISE] = (INTO_NOISE if is_ascii else WITHIN_NOISE) * UNIT
            # Threads that race here only write the same numbers twice.
            self._known += bytes([first])

    def _work_out(self, rows: Array, cases: Array) -> Array:
        costs: Array = self._pair_costs.take(rows, 0) + self._byte_costs.take(cases, 0)
        return costs.clip(0, MAX_COST, out=costs).astype(np.uint8)
