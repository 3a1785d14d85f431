# cython: wraparound=False
"""The one shortcut: a line that an encoding already shown fits well is not scored under the others.

A line fits if no stretch of it costs much more than that encoding's own text usually does, and it
has no byte that a rival would read otherwise.
"""

from functools import cache, lru_cache

import cython
from cython import Py_ssize_t as Index

from stream_detect._model import format, load, parameters
from stream_detect._model.format import UNIT
from stream_detect._probers import utf8
from stream_detect._probers.distribution import distribution
from stream_detect._probers.inventory import disputed_bytes
from stream_detect._probers.sequences import sequence_model

#: Tests turn this off, to run their cases down both paths.
is_enabled = True
#: In place of the index of a fit.
AS_UTF8, NO_FIT = -1, -2

_SLACK = cython.declare(cython.int, round(parameters.FIT_SLACK * UNIT))
_MARGIN = cython.declare(cython.int, round(parameters.FIT_MARGIN * UNIT))
_LEAD_BYTE = cython.declare(cython.int, format.LEAD_BYTE)
#: This and all that is above it in a coding scheme's table are no characters.
_MALFORMED = cython.declare(cython.int, format.MALFORMED)
#: The excess of a line that cannot be in an encoding.
_HOPELESS = cython.declare(cython.int, 1 << 20)
_EASING = cython.declare(cython.int, round(parameters.FIT_EASING * UNIT))
#: What a byte is to the search for a line's end.
_LINE_END = cython.declare(cython.uchar, 1)
_DISPUTED = cython.declare(cython.uchar, 2)


@cython.final
@cython.cclass
class _Measure:
    """How one line fits one hypothesis."""

    #: The byte before its first high byte.
    before: Index
    #: The peak at which to give up.
    limit: cython.int
    end: Index
    has_ended: cython.bint
    #: The most by which a stretch of it exceeds the usual cost.
    peak: cython.int
    is_disputed: cython.bint
    high_bytes: Index


@cython.final
@cython.cclass
class Fit:
    """The test for one hypothesis. It never changes, so streams share it."""

    _recipe: tuple[object, ...]
    #: By pair of bytes, or by character code: its cost, shifted so that one usual cost serves all.
    _costs: bytes
    _usual: cython.int
    #: By byte: whether it ends a line, or is disputed.
    _marks: bytes
    _is_multi_byte: cython.bint
    _characters: cython.const[cython.ushort][::1]
    _disputes: cython.const[cython.ushort][::1]
    #: A bit for each multi-byte rival.
    _rivals: cython.int

    def __init__(self, hypothesis: int, rivals: frozenset[int], line_ends: bytes) -> None:
        model = load()
        encoding = model.encoding_of[hypothesis]
        self._recipe = hypothesis, rivals, line_ends
        self._is_multi_byte = encoding < model.multi_byte_encodings
        self._costs, self._usual = _costs(hypothesis)
        marks = bytearray(256)
        if self._is_multi_byte:
            self._characters = model.row("characters", encoding)
            self._disputes = model.row("disputed_codes", encoding)
            self._rivals = sum([1 << rival for rival in rivals | {encoding}])
        else:
            for byte in disputed_bytes(encoding, rivals):
                marks[byte] = _DISPUTED
        for byte in line_ends:
            marks[byte] = _LINE_END
        self._marks = bytes(marks)

    def __reduce__(self) -> tuple[object, ...]:
        return fit_for, self._recipe

    @cython.cfunc
    @cython.inline
    def _measure(self, data: bytes, start: Index, stop: Index, line: _Measure) -> cython.void:
        """Go from a high byte to the end of its line, or until the line is far from fitting."""
        if self._is_multi_byte:
            self._measure_characters(data, start, stop, line)
        else:
            self._measure_pairs(data, start, stop, line)

    @cython.cfunc
    def _measure_pairs(self, data: bytes, at: Index, stop: Index, line: _Measure) -> cython.void:
        costs: bytes = self._costs
        marks: bytes = self._marks
        usual: cython.int = self._usual
        limit: cython.int = line.limit
        line_end: cython.uchar = _LINE_END
        before: Index = line.before
        excess: cython.int = 0
        peak: cython.int = 0
        seen: cython.uchar = 0
        high_bytes: Index = 0
        while at < stop and peak < limit:
            byte: Index = data[at]
            excess = max(excess + costs[before << 8 | byte] - usual, 0)
            peak = max(peak, excess)
            high_bytes += byte >> 7
            before, at = byte, at + 1
            seen |= marks[byte]
            if seen & line_end:
                break
        line.end, line.peak, line.high_bytes = at, peak, high_bytes
        line.has_ended, line.is_disputed = seen & _LINE_END, seen & _DISPUTED

    @cython.cfunc
    def _measure_characters(
        self, data: bytes, at: Index, stop: Index, line: _Measure
    ) -> cython.void:
        costs: bytes = self._costs
        marks: bytes = self._marks
        usual: cython.int = self._usual
        limit: cython.int = line.limit
        excess: cython.int = 0
        peak: cython.int = 0
        disputes: cython.int = 0
        high_bytes: Index = 0
        has_ended: cython.bint = False
        while at < stop and peak < limit and not has_ended:
            code: Index = data[at]
            at += 1
            if code < 128:
                has_ended = marks[code]
                continue
            high_bytes += 1
            if self._characters[code] == _LEAD_BYTE and at < stop:
                high_bytes += data[at] >> 7
                code, at = code << 8 | data[at], at + 1
            is_whole: cython.bint = self._characters[code] < _MALFORMED
            excess = max(excess + costs[code] - usual, 0) if is_whole else _HOPELESS
            peak = max(peak, excess)
            disputes |= self._disputes[code]
        line.end, line.peak, line.high_bytes = at, peak, high_bytes
        line.has_ended, line.is_disputed = has_ended, disputes & self._rivals


@lru_cache(maxsize=1024)
def fit_for(hypothesis: int, rivals: frozenset[int], line_ends: bytes) -> Fit:
    return Fit(hypothesis, rivals, line_ends)


@cache
def _costs(hypothesis: int) -> tuple[bytes, int]:
    model = load()
    encoding = model.encoding_of[hypothesis]
    if encoding < model.multi_byte_encodings:
        characters = model.row("characters", encoding)
        costs = distribution(model.languages[hypothesis]).all_costs(characters)
        return costs, round(parameters.USUAL_CHARACTER * UNIT)
    usual = round(parameters.USUAL_MIXED_PAIR * UNIT)
    surcharge = max(usual - round(parameters.USUAL_PAIR * UNIT), 0)
    dearer = bytes([min(cost + surcharge, 255) for cost in range(256)])
    # A language's text may go into capitals and back, or from one spelling to another.
    language = model.languages[hypothesis]
    variants = [h for h in model.hypotheses(encoding) if model.languages[h] == language]
    table = sequence_model().least_costs(variants)
    for row in range(0, 0x8000, 256):
        table[row : row + 128] = bytes([usual]) * 128
    for row in range(0x8080, 0x10000, 256):
        table[row : row + 128] = table[row : row + 128].translate(dearer)
    return bytes(table), usual


@cython.final
@cython.cclass
class FastPath:
    """One stream's fits. `run` leaves its findings in the attributes."""

    #: The index of the fit that the lines have, how many they are, and their high bytes.
    index = cython.declare(Index, visibility="readonly")
    lines = cython.declare(Index, visibility="readonly")
    high_bytes = cython.declare(Index, visibility="readonly")

    #: Extra slack, for a stream whose own lines often fail. Each line that passes takes a little.
    _easing: cython.int
    _fits: list[Fit]
    #: For each fit, the name that its lines would be read under, or None if it may take none yet.
    _names: list[str | None]
    _line_ends: bytes
    _window: Index
    _line: _Measure
    _best: _Measure

    def __init__(self, line_ends: bytes, window: Index) -> None:
        self._fits, self._names, self._line_ends, self._window = [], [], line_ends, window
        self._line, self._best, self._easing = _Measure(), _Measure(), 0

    def use(self, fits: list[Fit], names: list[str | None]) -> None:
        self._fits, self._names = fits, names

    def note_scored(self, was_false_alarm: cython.bint) -> None:
        """A false alarm is a line that failed, and then only confirmed what was sure."""
        self._easing = min(self._easing + _EASING, 255) if was_false_alarm else 0

    def run(
        self,
        data: bytes,
        start: Index,
        stop: Index,
        is_one_line: cython.bint,
        has_utf8: cython.bint,
    ) -> Index:
        """Return the end of the lines from `start` on that have one and the same fit.

        With `is_one_line`, `stop` ends a line, whether or not a line end is there.
        """
        self.index, self.lines, self.high_bytes = NO_FIT, 0, 0
        if not is_enabled:
            return start
        while True:
            high: Index = _first_high(data, start, stop)
            if high == stop:
                return start
            limit: Index = min(stop, high + self._window)
            index: Index = self._judge(data, high, limit, has_utf8)
            if index == NO_FIT or (self.lines and index != self.index):
                return start
            if not (self._best.has_ended or (is_one_line and self._best.end == stop)):
                return start
            self.index, start = index, self._best.end
            self._easing = max(self._easing - 1, 0)
            self.lines += 1
            self.high_bytes += self._best.high_bytes

    @cython.cfunc
    def _judge(self, data: bytes, start: Index, stop: Index, has_utf8: cython.bint) -> Index:
        """Which fit a line has, from its first high byte. Its measure is left in `_best`."""
        first: cython.uchar = data[start]
        second: cython.uchar = data[start + 1] if start + 1 < stop else 0
        if first & second == 0xFE or (first == 0xEF and second == 0xBB):
            # It may be a BOM.
            return NO_FIT
        before: Index = data[start - 1] if start and data[start - 1] >= 32 else 32
        best: Index = NO_FIT
        least: cython.int = _HOPELESS
        runner_up: cython.int = _HOPELESS
        index: Index
        for index in range(len(self._fits)):
            fit: Fit = self._fits[index]
            self._line.before, self._line.limit = before, _SLACK + self._easing + _MARGIN
            fit._measure(data, start, stop, self._line)
            is_rival: cython.bint = best >= 0 and self._names[index] != self._names[best]
            if self._line.peak < least:
                runner_up = least if is_rival else runner_up
                best, least = index, self._line.peak
                self._best, self._line = self._line, self._best
            elif is_rival:
                runner_up = min(runner_up, self._line.peak)
        if first >= 0xC2 and second >> 6 == 2 and self._is_utf8(data, start, stop):
            self._best, self._line = self._line, self._best
            return AS_UTF8 if has_utf8 and least >= _SLACK + _MARGIN else NO_FIT
        if least > _SLACK + self._easing or runner_up < least + _MARGIN or self._best.is_disputed:
            return NO_FIT
        return best if self._names[best] is not None else NO_FIT

    @cython.cfunc
    def _is_utf8(self, data: bytes, start: Index, stop: Index) -> cython.bint:
        """Whether the line is valid UTF-8. Its measure is left in `_line`."""
        end: Index = start
        high_bytes: Index = 0
        has_ended: cython.bint = False
        while end < stop and not has_ended:
            byte: cython.uchar = data[end]
            high_bytes += byte >> 7
            has_ended = byte < 32 and byte in self._line_ends
            end += 1
        self._line.end, self._line.has_ended, self._line.high_bytes = end, has_ended, high_bytes
        return utf8.valid_end(data, start, end) == end


@cython.cfunc
@cython.inline
def _first_high(data: bytes, at: Index, stop: Index) -> Index:
    while at < stop and data[at] < 128:
        at += 1
    return at
