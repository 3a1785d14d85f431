"""Whether a line fits a source that the stream has shown, at one table lookup for each byte.

Each source has a table of what every pair of bytes costs beyond the usual. A line's sum is the
same integer whether it is taken alone, in `recognise`, or with a chunk's other lines, in `survey`.
"""

from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from stream_detect import _tuning
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._probers.sampler import TO_SPACE

#: Verdicts other than the number of a source.
UTF8, UNKNOWN = -1, -2

#: Added to each entry, so that none is negative.
_BIAS = 32
_MARGIN = _tuning.FIT_MARGIN * UNIT
_PAIR = np.dtype("<u2")
_COMMON_UTF8_LEADS = [0xC2, 0xC3, 0xC4, 0xC5, 0xCE, 0xCF, 0xD0, 0xD1, 0xD7, 0xD8, 0xD9]
_BOM_STARTS = [int.from_bytes(pair, "little") for pair in (b"\xef\xbb", b"\xff\xfe", b"\xfe\xff")]
_Excess = TypeVar("_Excess", int, Array)


class _Table(NamedTuple):
    costs: Array
    slack: int


@lru_cache(maxsize=64)
def _table(hypotheses: tuple[int, ...]) -> _Table:
    """For one encoding, in any of these languages."""
    model = load()
    is_multi_byte = hypotheses[0] < model.multi_byte
    costs = np.minimum.reduce([model.pairs.all_costs(each) for each in hypotheses])
    spaced = np.frombuffer(bytes(max(byte, 32) for byte in TO_SPACE), np.uint8)
    costs = costs.reshape(256, 256).take(spaced, 0).take(spaced, 1).astype(np.int16)
    excess = costs - round(_tuning.USUAL_PAIR[is_multi_byte] * UNIT)
    if not is_multi_byte:
        pairs = excess[_COMMON_UTF8_LEADS, 0x80:0xC0]
        excess[_COMMON_UTF8_LEADS, 0x80:0xC0] += (pairs > 2 * UNIT) * _tuning.UTF8_PAIR * UNIT
    excess[:128, :128] = 0
    biased = (excess.T + _BIAS).clip(0, 255).astype(np.uint8).ravel()
    return _Table(biased, _tuning.FIT_SLACK[is_multi_byte] * UNIT)


def _wins(excesses: list[_Excess], index: int) -> "bool | Array":
    """Whether a source fits, and fits clearly better than all the others."""
    own = excesses[index]
    wins = own <= 0
    for other in excesses:
        if other is not own:
            wins &= other >= own + _MARGIN
    return wins


class Survey(NamedTuple):
    """The lines of a chunk that have high bytes."""

    #: The stream offset that the ends are counted from.
    offset: int
    ends: list[int]
    verdicts: list[int]
    #: For each line, the number of the first later one with another verdict.
    run_ends: list[int]


class CheapCheck:
    def __init__(self, languages: tuple[tuple[int, ...], ...]) -> None:
        """`languages` has the hypotheses of each source."""
        self.languages = languages
        self._tables = [_table(hypotheses) for hypotheses in languages]

    def __reduce__(self) -> tuple[object, ...]:
        return CheapCheck, (self.languages,)

    def excesses(self, line: bytes) -> list[int]:
        """By how much a line exceeds what each source allows. Its first byte is context."""
        count = len(line) - 1
        pairs = np.ndarray(count, _PAIR, line, 0, (1,))
        bias = _BIAS * count
        return [sum(costs.take(pairs).tobytes()) - bias - slack for costs, slack in self._tables]

    def recognise(self, line: bytes, is_utf8: bool) -> int:
        """The verdict on a line that is, or is not, valid UTF-8."""
        excesses = self.excesses(line)
        least = min(excesses)
        if is_utf8 or least > 0:
            return UTF8 if is_utf8 and least > 0 else UNKNOWN
        if len(excesses) == 1:
            return 0
        best = excesses.index(least)
        return best if excesses.count(least) == 1 and _wins(excesses, best) else UNKNOWN

    def survey(self, offset: int, lines: bytes, line_ends: bytes, window: int) -> Survey:
        """The verdicts on whole lines. One of UTF8 still depends on the line's being valid."""
        padded = b" " + lines + b" "
        pairs: Array = np.ndarray(len(lines) + 1, _PAIR, padded, 0, (1,))
        byte = np.frombuffer(padded, np.int8)
        ends = _ends(byte[1:], line_ends, lines)
        starts = np.concatenate(([0], ends[:-1]))
        lengths = ends - starts
        excesses = [
            np.add.reduceat(costs.take(pairs[:-1]), starts, dtype=np.int32)
            - (_BIAS * lengths + slack)
            for costs, slack in self._tables
        ]
        # As signed numbers, ASCII is not negative and a continuation byte is below -64.
        is_high, continues = byte < 0, byte < -64
        is_malformed = ((is_high > continues)[:-2] > continues[1:-1]) | (
            continues[1:-1] > is_high[:-2]
        )
        is_legacy = np.logical_or.reduceat(is_malformed, starts)
        fits_none = np.minimum.reduce(excesses) > 0
        verdicts = np.where(fits_none > is_legacy, UTF8, UNKNOWN)
        for index in range(len(excesses)):
            verdicts[is_legacy & _wins(excesses, index)] = index
        first_pairs = pairs.take(starts + 1)
        for pair in _BOM_STARTS:
            verdicts[first_pairs == pair] = UNKNOWN
        verdicts[lengths > window] = UNKNOWN

        has_high = np.logical_or.reduceat(is_high[1:-1], starts)
        ends, verdicts = ends[has_high], verdicts[has_high]
        changes = np.append(np.flatnonzero(verdicts[1:] != verdicts[:-1]) + 1, len(ends))
        run_ends = changes.repeat(np.diff(changes, prepend=0))
        return Survey(offset, ends.tolist(), verdicts.tolist(), run_ends.tolist())


def _ends(byte: Array, line_ends: bytes, lines: bytes) -> Array:
    """The index past each line end. CRLF is one. `byte` has one more after the lines."""
    is_lf = byte == 10
    is_end = is_lf[:-1]
    for value in line_ends[1:]:
        if value in lines:
            is_value = byte[:-1] == value
            is_end = is_end | (is_value > is_lf[1:] if value == 13 else is_value)
    return np.flatnonzero(is_end) + 1
