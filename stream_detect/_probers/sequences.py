"""Two-byte sequences: how likely each byte is after the one before it, under each hypothesis.

For a single-byte encoding this is the score. For a multi-byte one it is only an estimate, which
says whether its characters are worth decoding.
"""

import mmap
from array import array
from functools import cache

from stream_detect._model.format import MAX_COST
from stream_detect._model.model import Model, load

_CACHE_LINE = 64


class SequenceModel:
    """The cost of a pair, from the classes of its bytes, their case, and their share of a class."""

    def __init__(self, model: Model) -> None:
        arrays = model.arrays
        self._rows, self._columns = arrays["pair_rows"], arrays["pair_columns"]
        self._class_costs, self._cases = arrays["pair_costs"], arrays["cases"]
        self._byte_costs, self._repeat_costs = arrays["byte_costs"], arrays["repeat_costs"]
        self._estimates, self._noise_costs = arrays["estimates"], arrays["noise_costs"]
        self._multi_byte, self._noise = model.multi_byte_hypotheses, model.noise

    def pair_cost(self, hypothesis: int, first: int, second: int) -> int:
        if hypothesis < self._multi_byte:
            return self._estimates[hypothesis, first, second]
        if hypothesis == self._noise:
            return self._noise_costs[first, second]
        row = self._rows[first, hypothesis]
        cost = self._class_costs[row, self._columns[second, hypothesis]]
        cost += self._byte_costs[second, hypothesis, self._cases[first, hypothesis]]
        if first == second:
            cost = min(cost, self._repeat_costs[first, hypothesis])
        return max(0, min(cost, MAX_COST))

    def cost(self, hypothesis: int, data: bytes) -> int:
        """The cost of all but the first byte, which is only context."""
        total = 0
        for at in range(1, len(data)):
            total += self.pair_cost(hypothesis, data[at - 1], data[at])
        return total


class PairTable:
    """A row of costs for each pair, with a column for each of some hypotheses.

    Working a row out takes far longer than adding it up, so each is kept once it has been met.
    """

    def __init__(self, model: SequenceModel, hypotheses: list[int]) -> None:
        self._model, self._hypotheses, self._width = model, array("H", hypotheses), len(hypotheses)
        #: A row ends in a byte that says whether it has been filled.
        self._stride = (self._width // _CACHE_LINE + 1) * _CACHE_LINE
        # Only the pages of the rows that are met take up memory.
        self._rows = mmap.mmap(-1, 0x10000 * self._stride, access=mmap.ACCESS_COPY)

    def add_up(self, data: bytes, sums: "array[int]") -> None:
        """Set `sums` to each column's cost for all but the first byte. At most 512 bytes fit."""
        rows = self._rows
        width = self._width
        # Most of the time goes on waiting for memory, and this pass asks for all the rows at once.
        for at in range(1, len(data)):
            if not rows[self._row(data, at) + width]:
                self._fill(data, at)
        for column in range(width):
            sums[column] = 0
        # Two costs still fit in a byte, and four rows at a time take fewer trips through `sums`.
        at = 1
        while at + 4 <= len(data):
            first, second = self._row(data, at), self._row(data, at + 1)
            third, fourth = self._row(data, at + 2), self._row(data, at + 3)
            for column in range(width):
                one_half = rows[first + column] + rows[second + column]
                other_half = rows[third + column] + rows[fourth + column]
                sums[column] += one_half + other_half
            at += 4
        for rest in range(at, len(data)):
            first = self._row(data, rest)
            for column in range(width):
                sums[column] += rows[first + column]

    def _row(self, data: bytes, at: int) -> int:
        """Where the row starts for a byte and the one before it."""
        return (data[at - 1] << 8 | data[at]) * self._stride

    def _fill(self, data: bytes, at: int) -> None:
        first, second, start = data[at - 1], data[at], self._row(data, at)
        for column in range(self._width):
            hypothesis = self._hypotheses[column]
            self._rows[start + column] = self._model.pair_cost(hypothesis, first, second)
        # This comes last, so threads that race here only write the same numbers twice.
        self._rows[start + self._width] = True


@cache
def sequence_model() -> SequenceModel:
    return SequenceModel(load())


@cache
def pair_table() -> PairTable:
    """For any pair, under all the hypotheses."""
    return PairTable(sequence_model(), list(range(load().noise + 1)))


@cache
def ascii_pair_table() -> PairTable:
    """For ASCII, on which most hypotheses of a language agree, and so share a column."""
    return PairTable(sequence_model(), load().arrays["ascii_hypotheses"].tolist())
