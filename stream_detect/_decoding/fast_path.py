"""The shortcut: a line that an encoding already shown fits well is not scored under the others.

A line fits if no stretch of it costs much more than that encoding's own text usually does, all of
it costs clearly less than in the stream's other encodings, and it has no byte that a rival would
read otherwise.
"""

from functools import cache

from stream_detect._layout.scanning import count_high, first_high, next_line
from stream_detect._model import load, parameters
from stream_detect._model.encoding_set import EncodingSet
from stream_detect._model.format import LEAD_BYTE, MALFORMED, MAX_COST, NEVER, UNIT
from stream_detect._probers.distribution import distribution_of
from stream_detect._probers.sequences import sequence_model
from stream_detect._probers.utf8 import valid_end

#: Tests turn this off, to run their cases down both paths.
is_enabled = True

_SLACK = round(parameters.FIT_SLACK * UNIT)
_MARGIN = round(parameters.FIT_MARGIN * UNIT)
_LEAD_OVER_OTHERS = round(parameters.FIT_LEAD * UNIT)
_ROW_BYTES = parameters.ROW_BYTES
_EASING = round(parameters.FIT_EASING * UNIT)
_RARE_WORD = round(parameters.FIT_RARE_WORD * UNIT)
_USUAL_PAIR = round(parameters.USUAL_PAIR * UNIT)
_USUAL_MIXED_PAIR = round(parameters.USUAL_MIXED_PAIR * UNIT)
_USUAL_CHARACTER = round(parameters.USUAL_CHARACTER * UNIT)
#: What a byte is to the search for a line's end.
_LINE_END, _DISPUTED, _LEAD = 1, 2, 4
#: In a table of excesses: what is added to each, so that 0 can stand for one that is not yet
#: known; and what stands for a code that is no character.
_BIAS, _NO_CHARACTER = 100, 255
#: In place of the index of a fit, and of a peak.
_UTF8_LINES = _MET_UNKNOWN = -1


class _Excesses:
    """By how much each pair of bytes, or each character, exceeds its usual cost in a hypothesis.

    Streams share it. An entry is worked out when it is first met, and threads that race to do so
    only write the same number twice.
    """

    def __init__(self, hypothesis: int) -> None:
        model = load()
        self.hypothesis, self.encoding = hypothesis, model.encoding_of[hypothesis]
        self.is_multi_byte = hypothesis < model.multi_byte_hypotheses
        self.known = bytearray(0x10000)
        if self.is_multi_byte:
            self.characters = model.row("characters", self.encoding)
            self.disputes = model.row("disputed_codes", self.encoding)
        # A language's text may go into capitals and back, or from one spelling to another.
        language, kin = model.languages[hypothesis], model.hypotheses(self.encoding)
        self._variants = [variant for variant in kin if model.languages[variant] == language]

    def __reduce__(self) -> tuple[object, ...]:
        return _excesses, (self.hypothesis,)

    def learn(self, code: int) -> None:
        self.known[code] = self._of_character(code) if self.is_multi_byte else self._of_pair(code)

    def _of_pair(self, pair: int) -> int:
        first, second, pairs = pair >> 8, pair & 0xFF, sequence_model()
        if first < 128 and second < 128:
            return _BIAS
        cost = MAX_COST
        for variant in self._variants:
            cost = min(cost, pairs.pair_cost(variant, first, second))
        is_mixed = first < 128 or second < 128
        return _BIAS + cost - (_USUAL_MIXED_PAIR if is_mixed else _USUAL_PAIR)

    def _of_character(self, code: int) -> int:
        # This and all that is above it in a coding scheme's table are no characters.
        if self.characters[code] >= MALFORMED:
            return _NO_CHARACTER
        cost = distribution_of(self.hypothesis).cost_after(32, self.characters[code])
        return _BIAS + min(cost, MAX_COST) - _USUAL_CHARACTER


@cache
def _excesses(hypothesis: int) -> _Excesses:
    return _Excesses(hypothesis)


class Fit:
    """The test for one writer's lines, and how the latest line did in it."""

    def __init__(self, hypothesis: int, rivals: EncodingSet, line_ends: bytes) -> None:
        #: The name that lines which pass are read under, or None if none may pass yet.
        self.name: str | None = None
        #: How many more lines may pass before one must be scored.
        self.passes = 0
        #: Whether only lines with a few high bytes may pass, such as the rows of a table.
        self.is_for_rows = False
        #: Where the latest line ended, whether with a line end, and whether a rival disputes it.
        self.end, self.has_ended, self.is_disputed = 0, False, False
        #: By how much all of it exceeded the usual cost. That of good text is below 0.
        self.total = 0
        self._excesses: _Excesses = _excesses(hypothesis)
        #: By byte: whether it ends a line, is disputed, or starts a character of two.
        self._marks = bytearray(256)
        #: A bit for each multi-byte rival.
        self._rivals = 0
        #: The pair or character whose excess the latest measuring lacked.
        self._unknown = 0
        if self._excesses.is_multi_byte:
            self._mark_characters(rivals)
        else:
            self._mark_bytes(rivals)
        self._mark_line_ends(line_ends)

    def _mark_line_ends(self, line_ends: bytes) -> None:
        for byte in line_ends:
            self._marks[byte] = _LINE_END

    def _mark_characters(self, rivals: EncodingSet) -> None:
        for rival in range(load().multi_byte_encodings):
            self._rivals |= (rivals.has(rival) or rival == self._excesses.encoding) << rival
        for byte in range(128, 256):
            self._marks[byte] = _LEAD * (self._excesses.characters[byte] == LEAD_BYTE)

    def _mark_bytes(self, rivals: EncodingSet) -> None:
        model, encoding = load(), self._excesses.encoding
        lower = upper = 0
        for rival in range(model.multi_byte_encodings, len(model.names)):
            if rival == encoding or rivals.has(rival):
                lower |= model.disputed_bytes[encoding, rival, 0]
                upper |= model.disputed_bytes[encoding, rival, 1]
        marks = self._marks
        for bit in range(64):
            marks[0x80 + bit] = _DISPUTED * (lower >> bit & 1)
            marks[0xC0 + bit] = _DISPUTED * (upper >> bit & 1)

    def measure(self, data: bytes, start: int, stop: int, limit: int) -> int:
        """The most by which a stretch of a line exceeds the usual cost, from its first high byte.

        It gives up at `limit`.
        """
        while True:
            if self._excesses.is_multi_byte:
                peak = self._measure_characters(data, start, stop, limit)
            else:
                peak = self._measure_pairs(data, start, stop, limit)
            if peak != _MET_UNKNOWN:
                return peak
            # A call inside those loops, however seldom it is made, would slow them by a fifth.
            self._excesses.learn(self._unknown)

    def _measure_pairs(self, data: bytes, at: int, stop: int, limit: int) -> int:
        known, marks = self._excesses.known, self._marks
        before = data[at - 1] if at and data[at - 1] >= 32 else 32
        excess = total = peak = seen = 0
        while at < stop and peak < limit and not seen & _LINE_END:
            byte = data[at]
            entry = known[before << 8 | byte]
            if not entry:
                self._unknown = before << 8 | byte
                return _MET_UNKNOWN
            excess, total = max(excess + (entry - _BIAS), 0), total + (entry - _BIAS)
            peak = max(peak, excess)
            seen |= marks[byte]
            before, at = byte, at + 1
        self.total, self.end, self.has_ended = total, at, seen & _LINE_END != 0
        self.is_disputed = seen & _DISPUTED != 0
        return peak

    def _measure_characters(self, data: bytes, at: int, stop: int, limit: int) -> int:
        excesses, known, marks = self._excesses, self._excesses.known, self._marks
        excess = total = peak = disputes = mark = 0
        while at < stop and peak < limit + _RARE_WORD and mark != _LINE_END:
            code = data[at]
            mark, at = marks[code], at + 1
            if code < 128:
                continue
            if mark and at < stop:
                code, at = code << 8 | data[at], at + 1
            entry = known[code]
            if not entry:
                self._unknown = code
                return _MET_UNKNOWN
            cost = NEVER if entry == _NO_CHARACTER else entry - _BIAS
            excess, total = max(excess + cost, 0), total + cost
            peak = max(peak, excess)
            disputes |= excesses.disputes[code]
        self.total, self.end, self.has_ended = total, at, mark == _LINE_END
        self.is_disputed = disputes & self._rivals != 0
        # The rest of a line may make up for a rare name.
        return max(total, peak - _RARE_WORD, 0)


class FastPath:
    """One stream's fits. `run` leaves its findings in the attributes."""

    def __init__(self, line_ends: bytes, window: int) -> None:
        #: By writer.
        self.fits: list[Fit] = []
        #: Of the lines that were taken: the index of their fit, their count, and their high bytes.
        self.index = self.lines = self.high_bytes = 0
        self.line_ends, self._window = line_ends, window
        #: Extra slack, for a stream whose lines often fail. Each line that passes takes a little.
        self._easing = 0
        #: Of the line that was judged last: the index of its fit, and its least peak in any.
        self._found = self._least_peak = 0

    def has_found_utf8(self) -> bool:
        return self.index == _UTF8_LINES

    def note_scored(self, was_false_alarm: bool) -> None:
        """A false alarm is a line that failed, and then only confirmed what was sure."""
        self._easing = min(self._easing + _EASING, 255) if was_false_alarm else 0

    def run(self, data: bytes, start: int, stop: int, is_one_line: bool, utf8_prior: int) -> int:
        """Return the end of the lines from `start` on that have one and the same fit.

        With `is_one_line`, `stop` ends a line, whether or not a line end is there. `utf8_prior`
        is NEVER in a stream that has shown no UTF-8.
        """
        end, self.lines, stop = start, 0, stop if is_enabled else start
        while (high := first_high(data, end, stop)) < stop:
            limit = min(stop, high + self._window)
            line_end = self._judge(data, high, limit, is_one_line and limit == stop, utf8_prior)
            if not line_end or (self.lines and self._found != self.index):
                break
            self._take_found()
            end = line_end
        self.high_bytes = count_high(data, start, end)
        return end

    def fits_rest(self, line: bytes, start: int) -> bool:
        """For the rest of a line that is known to be legacy text, and has a high byte."""
        end = len(line)
        if not is_enabled or self._fitting_end(line, first_high(line, start, end), end, True) < end:
            return False
        self.lines, self.high_bytes = 0, count_high(line, start, end)
        self._take_found()
        return True

    def _take_found(self) -> None:
        self.index, self.lines = self._found, self.lines + 1
        self._easing = max(self._easing - 1, 0)
        if self.index != _UTF8_LINES:
            fit = self.fits[self.index]
            fit.passes -= 1

    def _judge(self, data: bytes, start: int, stop: int, is_whole: bool, utf8_prior: int) -> int:
        """Where a line ends, from its first high byte, if it has a fit or is UTF-8; or else 0."""
        first, second = data[start], data[start + 1] if start + 1 < stop else 0
        if first & second == 0xFE or (first == 0xEF and second == 0xBB):
            # It may be a BOM.
            return 0
        end = self._utf8_end(data, start, stop) if first >= 0xC2 and second >> 6 == 2 else 0
        if not end:
            return self._fitting_end(data, start, stop, is_whole)
        if utf8_prior >= NEVER or not (is_whole or data[end - 1] in self.line_ends):
            return 0
        self._fitting_end(data, start, stop, is_whole)
        self._found = _UTF8_LINES
        return end if self._least_peak >= min(utf8_prior, _SLACK) + _MARGIN else 0

    def _utf8_end(self, data: bytes, start: int, stop: int) -> int:
        """Where a line ends, or `stop`, if it is valid UTF-8; or else 0."""
        end = next_line(data, start, stop, self.line_ends) or stop
        return end if valid_end(data, start, end) == end else 0

    def _fitting_end(self, data: bytes, start: int, stop: int, is_whole: bool) -> int:
        """The same, with no thought of UTF-8."""
        slack, self._least_peak = _SLACK + self._easing, NEVER
        best, best_peak, least, runner_up = None, NEVER, NEVER, NEVER
        for index in range(len(self.fits)):
            fit = self.fits[index]
            peak = fit.measure(data, start, stop, slack + _MARGIN)
            self._least_peak = min(self._least_peak, peak)
            if peak < slack + _MARGIN:
                if best is not None and fit.name != best.name:
                    runner_up = min(runner_up, max(fit.total, least))
                if fit.total < least:
                    self._found, best, best_peak, least = index, fit, peak, fit.total
        if best is None or best_peak > slack or runner_up < least + _LEAD_OVER_OTHERS:
            return 0
        if best.is_for_rows and count_high(data, start, best.end) > _ROW_BYTES:
            return 0
        may_pass = best.name is not None and best.passes > 0 and not best.is_disputed
        return best.end if may_pass and (best.has_ended or is_whole) else 0
