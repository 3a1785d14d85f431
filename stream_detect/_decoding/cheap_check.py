"""Whether a line fits a source that the stream has shown, at one table lookup for each byte.

A table has one 64-bit entry for each pair of bytes. Its fields count high bytes and pairs that
UTF-8 never has, and say what the pair costs beyond the usual under each of two sources. Adding up a
line's entries adds up all the fields at once, and gives the same integer whether the line is taken
alone, in `verdict`, or with a chunk's other lines, in `survey`. Each field starts just below its
top bit, so that bit tells whether the sum passed a threshold, and the top bits decide the verdict.
"""

from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from stream_detect import _tuning
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._probers.sampler import TO_SPACE

#: The verdicts. Any other is FIRST_SOURCE plus the number of a source.
UNKNOWN, UTF8, FIRST_SOURCE = range(3)

#: The hypotheses that one source covers.
Languages: TypeAlias = tuple[int, ...]

#: Where each field starts, and where the last ends. They are wide enough for 1,024 pairs.
_HIGH, _BOMS, _MALFORMED, _FIRST_COST, _SECOND_COST, _END = 0, 11, 19, 30, 47, 64
_HAS_HIGH, _HAS_BOM, _IS_MALFORMED = 1 << _BOMS - 1, 1 << _MALFORMED - 1, 1 << _FIRST_COST - 1
_COST_FIELDS = _FIRST_COST, _SECOND_COST
_COST_TOP = 1 << _SECOND_COST - _FIRST_COST - 1
_TOP_BITS = sum(1 << field - 1 for field in (_BOMS, _MALFORMED, *_COST_FIELDS, _END))
#: What makes a count's top bit say that it is not zero.
_COUNT_STARTS = _HAS_HIGH + _HAS_BOM + _IS_MALFORMED - (1 << _HIGH | 1 << _BOMS | 1 << _MALFORMED)
_LEAST_EXCESS, _MOST_EXCESS = -30, 63

_PAIR = np.dtype("<u2")
_COMMON_UTF8_LEADS = [0xC2, 0xC3, 0xC4, 0xC5, 0xCE, 0xCF, 0xD0, 0xD1, 0xD7, 0xD8, 0xD9]
_CR, _LF = 13, 10
_sum = np.add.reduce


@cache
def _flags() -> Array:
    """Like every table here, by the second byte and then the first, as in a little-endian pair."""
    first, second = np.ogrid[:256, :256]
    continues = second >> 6 == 2
    is_malformed = ((first >= 0xC0) & ~continues) | ((first < 0x80) & continues)
    flags: Array = (second >= 0x80) + (is_malformed.astype(np.int64) << _MALFORMED)
    flags[[0xEF, 0xFF, 0xFE], [0xBB, 0xFE, 0xFF]] += 1 << _BOMS
    return flags.T.copy()


def _is_multi_byte(languages: Languages) -> bool:
    return languages[0] < load().multi_byte


def _excess(languages: Languages) -> Array:
    """What each pair costs beyond the usual, in the cheapest of the languages."""
    is_multi_byte = _is_multi_byte(languages)
    costs = np.minimum.reduce([load().pairs.all_costs(hypothesis) for hypothesis in languages])
    spaced = np.frombuffer(TO_SPACE, np.uint8).clip(32)
    costs = costs.reshape(256, 256).take(spaced, 0).take(spaced, 1)
    excess: Array = costs.astype(np.int16) - round(_tuning.USUAL_PAIR[is_multi_byte] * UNIT)
    least = _LEAST_EXCESS
    if not is_multi_byte:
        least = -round(_tuning.MOST_PAIR_CREDIT * UNIT)
        pairs = excess[_COMMON_UTF8_LEADS, 0x80:0xC0]
        excess[_COMMON_UTF8_LEADS, 0x80:0xC0] += (pairs > 0) * _tuning.UTF8_PAIR * UNIT
    excess[:128, :128] = 0
    return excess.clip(least, _MOST_EXCESS).astype(np.int8).T.astype(np.int64, order="C")


@lru_cache(maxsize=64)
def _table(sources: tuple[Languages, ...]) -> Array:
    table = _flags()
    for languages, field in zip(sources, _COST_FIELDS, strict=False):
        table = table + (_excess(languages) << field)
    return table.ravel().view(np.uint64)


class _Verdicts(dict[int, int]):
    """The verdict for each combination of top bits. Those of a later table are shifted down."""

    def __init__(self, sources: int) -> None:
        self._misfits = [_COST_TOP << _COST_FIELDS[n % 2] >> n // 2 for n in range(sources)]

    def __missing__(self, bits: int) -> int:
        fits = [number for number, misfit in enumerate(self._misfits) if not bits & misfit]
        if bits & _HAS_BOM:
            verdict = UNKNOWN
        elif bits & _IS_MALFORMED:
            verdict = FIRST_SOURCE + fits[0] if len(fits) == 1 else UNKNOWN
        else:
            verdict = UNKNOWN if fits else UTF8
        self[bits] = verdict
        return verdict


class Survey(NamedTuple):
    """The lines of a chunk that have high bytes, in runs that share a verdict."""

    #: Where each line ends.
    ends: list[int]
    #: For each run, the number of the line after it, and its verdict.
    run_ends: list[int]
    verdicts: list[int]


class CheapCheck:
    """A source wrote a line if it alone fits. UTF-8 did if it could have, and no source fits."""

    def __init__(self, sources: tuple[Languages, ...], leniency: int) -> None:
        self.key = sources, leniency
        self._verdicts = _Verdicts(len(sources))
        slack = _tuning.FIT_SLACK[leniency]
        #: Each table, what its sums start at, and how far its top bits are shifted down.
        self._tables: list[tuple[Array, int, int]] = []
        for first in range(0, len(sources), 2):
            start = _COUNT_STARTS
            for languages, field in zip(sources[first:], _COST_FIELDS, strict=False):
                start += _COST_TOP - 1 - slack[_is_multi_byte(languages)] * UNIT << field
            self._tables.append((_table(sources[first : first + 2]), start, first // 2))

    def __reduce__(self) -> tuple[object, ...]:
        return cheap_check, self.key

    def verdict(self, line: bytes) -> int:
        """The verdict on a line with high bytes. Its first byte is context."""
        pairs: Array = np.ndarray(len(line) - 1, _PAIR, line, 0, (1,))
        bits = 0
        for table, start, shift in self._tables:
            bits |= (int(_sum(table.take(pairs))) + start & _TOP_BITS) >> shift
        return self._verdicts[bits]

    def survey(self, lines: bytes, line_ends: bytes, window: int) -> Survey:
        """The verdicts on whole lines. The first byte is context, and does not count in `ends`."""
        pairs: Array = np.ndarray(len(lines) - 1, _PAIR, lines, 0, (1,))
        bounds = _bounds(lines, line_ends)
        starts, ends = bounds[:-1], bounds[1:]
        bits = np.zeros(len(ends), np.uint64)
        for table, start, shift in self._tables:
            sums = np.add.reduceat(table.take(pairs, mode="clip"), starts)
            bits |= (sums + start & _TOP_BITS) >> shift
        if len(lines) > window:
            bits[ends - starts > window] = _HAS_HIGH | _HAS_BOM
        has_high = (bits & _HAS_HIGH).nonzero()[0]
        ends, bits = ends.take(has_high), bits.take(has_high)
        if not len(ends):
            return Survey([], [], [])
        lasts = [*(bits[1:] != bits[:-1]).nonzero()[0].tolist(), len(ends) - 1]
        verdicts = map(self._verdicts.__getitem__, bits.take(lasts).tolist())
        return Survey(ends.tolist(), [last + 1 for last in lasts], list(verdicts))

    def excesses(self, line: bytes) -> list[int]:
        """By how much a line exceeds what each source allows. Its first byte is context."""
        pairs: Array = np.ndarray(len(line) - 1, _PAIR, line, 0, (1,))
        sums = [int(_sum(table.take(pairs))) + start for table, start, _ in self._tables]
        fields = [total >> field & 2 * _COST_TOP - 1 for total in sums for field in _COST_FIELDS]
        return [field + 1 - _COST_TOP for field in fields[: len(self.key[0])]]


@lru_cache(maxsize=64)
def cheap_check(sources: tuple[Languages, ...], leniency: int) -> CheapCheck:
    return CheapCheck(sources, leniency)


def _bounds(lines: bytes, line_ends: bytes) -> Array:
    """Zero, and the index past each line end, counted after the first byte. CRLF is one."""
    byte = np.frombuffer(lines, np.uint8)
    is_end = byte == _LF
    for value in line_ends:
        if value != _LF and value in lines:
            is_value = byte == value
            if value == _CR:
                is_value[:-1] &= byte[1:] != _LF
            is_end |= is_value
    is_end[0] = True
    bounds: Array = is_end.nonzero()[0]
    return bounds
