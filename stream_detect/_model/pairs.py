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


def _ascii_traits(arrays: Arrays) -> list[bytes | int]:
    """Equal for hypotheses under which each pair of ASCII bytes costs the same."""
    parts = (
        arrays.pair_rows[:128].T,
        arrays.pair_columns[:, :128],
        arrays.cases[:128].T,
        arrays.byte_costs[:, :, :128],
        arrays.repeat_costs[:128].T,
    )
    traits = [b"".join(row.tobytes() for row in rows) for rows in zip(*parts, strict=True)]
    multi_byte = len(arrays.estimates)
    return [*range(multi_byte), *traits[multi_byte:]]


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

        # Most hypotheses of a language agree on ASCII, which so has a far narrower table.
        traits = _ascii_traits(arrays)
        traits.append(traits[english])  # for NOISE
        firsts: dict[bytes | int, int] = {}
        alike = [firsts.setdefault(trait, column) for column, trait in enumerate(traits)]
        self._distinct = np.array(list(firsts.values()))
        self.ascii_column = self._distinct.searchsorted(alike)
        self._ascii_table = np.zeros((0x8000, len(self._distinct)), np.uint8)

    def sums(self, sample: bytes, context: int = 0) -> tuple[Array | None, Array]:
        """The cost of the first `context` pairs, and that of the rest: exact up to 516 pairs.

        The first must be ASCII. A hypothesis finds its cost for them at its `ascii_column`.
        """
        pairs, context_sums = self._pairs(sample), None
        if context:
            context_sums = np.add.reduce(self._ascii_table.take(pairs[:context], 0), 0, np.uint16)
            pairs = pairs[context:]
        return context_sums, np.add.reduce(self._table.take(pairs, 0), 0, np.uint16)

    def rows(self, sample: bytes) -> Array:
        """A row of costs for each byte after the first."""
        return self._table.take(self._pairs(sample), 0)

    def column(self, sample: bytes, hypothesis: int) -> bytes:
        """One hypothesis's cost for each byte after the first."""
        column: bytes = self._table[:, hypothesis][self._pairs(sample)].tobytes()
        return column

    def all_costs(self, hypothesis: int) -> Array:
        """One hypothesis's cost for every pair."""
        if hypothesis < len(self._estimates):
            return self._estimates[hypothesis].ravel()  # type: ignore[no-any-return]
        costs = self._work_out(self._rows[:, hypothesis], self._cases[:, hypothesis])
        np.fill_diagonal(costs, np.minimum(costs.diagonal(), self._repeat_costs[:, hypothesis]))
        return costs.ravel()

    def _pairs(self, sample: bytes) -> Array:
        """The sample's pairs, with their rows filled."""
        if new := sample.translate(None, self._known):
            self._fill(new)
        return overlapping_pairs(sample)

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
            if is_ascii:
                self._ascii_table[first << 8 :][:128] = rows[:128].take(self._distinct, 1)
            # Threads that race here only write the same numbers twice.
            self._known += bytes([first])

    def _work_out(self, rows: Array, cases: Array) -> Array:
        costs: Array = self._pair_costs.take(rows, 0) + self._byte_costs.take(cases, 0)
        return costs.clip(0, MAX_COST, out=costs).astype(np.uint8)
