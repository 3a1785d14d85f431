"""Whether a line fits a source that the stream has shown, at one table lookup for each byte.

A table has one 64-bit entry for each pair of bytes. Its fields count high bytes and pairs that
UTF-8 never has, and say what the pair costs beyond the usual under each of two sources. Adding up a
line's entries adds up all the fields at once, and gives the same integer whether the line is taken
alone, in `verdict`, or with a chunk's other lines, in `survey`.
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stream_detect import _tuning
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._probers.sampler import TO_SPACE

#: The verdicts. Any other is FIRST_SOURCE plus the number of a source.
UNKNOWN, UTF8, FIRST_SOURCE = range(3)

#: The hypotheses that one source covers.
Languages: TypeAlias = tuple[int, ...]
#: An integer, or an array with one for each line.
_Sums: TypeAlias = Any

# Where each field starts. They are wide enough for a window of 1,024 bytes.
_BOMS, _MALFORMED, _FIRST_COST, _SECOND_COST = 11, 19, 30, 47
_BOMS_MASK = (1 << _MALFORMED) - (1 << _BOMS)
_MALFORMED_MASK = (1 << _FIRST_COST) - (1 << _MALFORMED)
_COST_MASK = (1 << _SECOND_COST - _FIRST_COST) - 1
_LEAST_EXCESS, _MOST_EXCESS = -30, 63
#: Keeps the first cost from borrowing from the second.
_OFFSET = 1 << 15

_MARGIN = _tuning.FIT_MARGIN * UNIT
_PAIR = np.dtype("<u2")
_COMMON_UTF8_LEADS = [0xC2, 0xC3, 0xC4, 0xC5, 0xCE, 0xCF, 0xD0, 0xD1, 0xD7, 0xD8, 0xD9]
_CR, _LF = 13, 10
_sum = np.add.reduce


@cache
def _flags() -> Array:
    first, second = np.ogrid[:256, :256]
    continues = second >> 6 == 2
    is_malformed = ((first >= 0xC0) & ~continues) | ((first < 0x80) & continues)
    flags: Array = (second >= 0x80) + (is_malformed.astype(np.int64) << _MALFORMED)
    flags[[0xEF, 0xFF, 0xFE], [0xBB, 0xFE, 0xFF]] += 1 << _BOMS
    return flags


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
    return excess.clip(least, _MOST_EXCESS).astype(np.int64)


@lru_cache(maxsize=32)
def _table(sources: tuple[Languages, ...]) -> Array:
    table = _flags()
    for languages, field in zip(sources, (_FIRST_COST, _SECOND_COST), strict=False):
        table = table + (_excess(languages) << field)
    # The second byte of a little-endian pair is the more significant.
    return table.T.ravel()


class Survey(NamedTuple):
    """The verdicts on the lines of a chunk that have high bytes."""

    ends: list[int]
    verdicts: list[int]
    #: The numbers of the lines at which the verdict changes, and last the number of lines.
    changes: list[int]


class CheapCheck:
    def __init__(self, sources: tuple[Languages, ...], is_lenient: bool) -> None:
        self.key = sources, is_lenient
        self._tables = [_table(sources[index : index + 2]) for index in range(0, len(sources), 2)]
        slack = _tuning.LENIENT_FIT_SLACK if is_lenient else _tuning.FIT_SLACK
        #: For each source: its table, its field, and what to take from that.
        self._fields = [
            (index // 2, _SECOND_COST, slack[_is_multi_byte(languages)] * UNIT)
            if index % 2
            else (index // 2, _FIRST_COST, slack[_is_multi_byte(languages)] * UNIT + _OFFSET)
            for index, languages in enumerate(sources)
        ]

    def __reduce__(self) -> tuple[object, ...]:
        return CheapCheck, self.key

    def excesses(self, line: bytes) -> list[int]:
        """By how much a line exceeds what each source allows. Its first byte is context."""
        return self._excesses(self._sums(line))

    def verdict(self, line: bytes) -> int:
        """The verdict on a line with high bytes. Its first byte is context."""
        verdict: int = self._verdicts(self._sums(line))
        return verdict

    def survey(self, lines: bytes, line_ends: bytes, window: int) -> Survey:
        """The verdicts on whole lines. The first byte is context, and does not count in `ends`."""
        pairs: Array = np.ndarray(len(lines) - 1, _PAIR, lines, 0, (1,))
        bounds = _bounds(lines, line_ends)
        starts, ends = bounds[:-1], bounds[1:]
        sums = [np.add.reduceat(table.take(pairs, mode="clip"), starts) for table in self._tables]
        verdicts = self._verdicts(sums) * (ends - starts <= window)
        has_high = (sums[0] & (1 << _MALFORMED) - 1).nonzero()[0]
        ends, verdicts = ends.take(has_high), verdicts.take(has_high)
        changes = (verdicts[1:] != verdicts[:-1]).nonzero()[0] + 1
        return Survey(ends.tolist(), verdicts.tolist(), [*changes.tolist(), len(ends)])

    def _sums(self, line: bytes) -> list[int]:
        pairs: Array = np.ndarray(len(line) - 1, _PAIR, line, 0, (1,))
        sums = []
        for table in self._tables:
            sums.append(int(_sum(table.take(pairs))))
        return sums

    def _excesses(self, sums: list[_Sums]) -> list[_Sums]:
        excesses = []
        for table, field, allowance in self._fields:
            cost = sums[table] + (_OFFSET << _FIRST_COST) >> field
            excesses.append((cost & _COST_MASK if field == _FIRST_COST else cost) - allowance)
        return excesses

    def _verdicts(self, sums: list[_Sums]) -> _Sums:
        """A source must fit, and clearly best. UTF-8 must be possible, and no source fit.

        This is arithmetic, without branches, so that it works on one line's sums and on arrays.
        """
        excesses = self._excesses(sums)
        chosen, fits_none = UNKNOWN, True
        for verdict, excess in enumerate(excesses, FIRST_SOURCE):
            wins = excess <= 0
            fits_none = fits_none > wins
            for other_verdict, other in enumerate(excesses, FIRST_SOURCE):
                if other_verdict != verdict:
                    wins = wins & (other >= excess + _MARGIN)
            chosen = chosen + wins * verdict
        is_legacy = sums[0] & _MALFORMED_MASK != 0
        return (is_legacy * chosen + (fits_none > is_legacy) * UTF8) * (sums[0] & _BOMS_MASK == 0)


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
    return is_end.nonzero()[0]
