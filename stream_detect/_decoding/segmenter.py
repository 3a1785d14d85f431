"""The mode for 8-bit text. It cuts the stream into ASCII, UTF-8 and legacy lines.

ASCII goes out at once, and so does UTF-8 that no later byte could put in doubt. From any other
high byte, the rest of the line is judged as a whole, or a window of it if it is long.
"""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from typing import TYPE_CHECKING

from stream_detect import _tuning
from stream_detect._decoding import damage
from stream_detect._decoding.declared import Declarations
from stream_detect._decoding.guess import guess
from stream_detect._decoding.modes import Mode, Stream, Switch
from stream_detect._decoding.ration import Ration
from stream_detect._decoding.signs import Signs
from stream_detect._decoding.utf8_flow import Utf8Flow
from stream_detect._decoding.utf16 import BOMS
from stream_detect._decoding.utf16_switches import starts_eight_bit_line
from stream_detect._encodings.readers import reader_for
from stream_detect._model import loaded
from stream_detect._probers import binary, utf8
from stream_detect._probers.bom import MARKS
from stream_detect._result import Detection, Evidence

if TYPE_CHECKING:
    from stream_detect._decoding.cheap_check import CheapCheck, Survey
    from stream_detect._decoding.classifier import Classifier
    from stream_detect._decoding.sources import Source

#: The verdicts of the cheap check that are not the number of a source.
_UTF8, _UNKNOWN = -1, -2
_ASCII = reader_for("ascii")
_LOW = bytes(range(128))
#: After ASCII other than a digit, every encoding is between two characters.
_LAST_BOUNDARY = re.compile(rb"(?s).*[\0-/:-\x7f]")
_FIRST_SURVEY = 2048
_CR, _LF = 13, 10


class Segmenter:
    def __init__(self, stream: Stream) -> None:
        self._stream, self._buffer = stream, stream.buffer
        self._signs = Signs(stream)
        self._utf8 = Utf8Flow(stream)
        self._declarations: Declarations | None = Declarations(stream)
        #: None until the first line that needs the model.
        self._classifier: Classifier | None = None
        self._survey: tuple[CheapCheck, Survey, int] | None = None
        #: The source of a line that was cut off, perhaps inside a character, and how much of that
        #: character is in the buffer.
        self._unfinished: tuple[Source, int] | None = None
        self._close_looks = Ration(_tuning.CLOSE_LOOK_BURST)
        self._coarse_until = 0
        #: How many more legacy lines are to be searched for UTF-8 words.
        self._watched_lines = 0
        self._after_junk = False
        #: What `result` says of UTF-8, if a BOM opened the stream.
        self._marked: Detection | None = None

    def enter(self, switch: Switch) -> None:
        if switch.detection:
            self._marked, self._declarations = switch.detection, None
            self._utf8.note_lines(0)

    def step(self) -> bool | Switch:
        buffer, classifier = self._buffer, self._classifier
        start = buffer.position
        outcome: bool | Switch
        if self._unfinished:
            outcome = self._finish_character(*self._unfinished)
        elif (stop := self._signs.next_sign(start)) == start:
            outcome = self._signs.judge()
        else:
            if self._declarations:
                stop = min(stop, self._declarations.next_end())
            if classifier:
                stop = min(stop, classifier.review_at - buffer.base)
            if classifier and classifier.check and self._take_recognised(classifier, start, stop):
                outcome = True
            else:
                outcome = self._take_plain(start, stop) or self._judge_line(start)
        if outcome is True:
            if self._declarations:
                self._apply_declarations(self._declarations)
            if self._classifier and buffer.base + buffer.position >= self._classifier.review_at:
                self._classifier.review(self._utf8.has_shown)
        elif outcome:
            self._leave(outcome)
        return outcome

    def flush(self) -> None:
        buffer = self._buffer
        if self._classifier:
            before = buffer.position
            self._classifier.flush()
            if self._unfinished:
                source, length = self._unfinished
                length += before - buffer.position
                self._unfinished = (source, length) if length and not buffer.is_final else None
        if buffer.is_final:
            self._utf8.end_line()
            self._survey = self._declarations = None

    def result(self) -> Detection:
        settings, buffer = self._stream.settings, self._buffer
        source = self._classifier.latest if self._classifier else None
        # One stray byte does not rename a UTF-8 stream.
        if source and not self._utf8.is_latest and not (self._utf8.has_shown and source.is_slight):
            return source.detection if source.is_settled else source.statistics.answer()
        if self._utf8.has_shown:
            return self._marked or self._utf8.detection
        return guess(buffer.data[buffer.position :], settings)

    def may_hold_prompt(self) -> bool:
        source = self._classifier.latest if self._classifier else None
        is_known = self._utf8.is_latest or (source is not None and source.is_settled)
        return is_known or self._buffer.data[self._buffer.position :].isascii()

    def _apply_declarations(self, declarations: Declarations) -> None:
        while declarations.apply():
            self._utf8.declare()
            if self._classifier:
                self._classifier.declare()
        if declarations.is_done:
            self._declarations = None

    def _leave(self, switch: Switch) -> None:
        """No other mode reviews what is held, or reads on where the scanners left off."""
        if self._classifier:
            self._classifier.flush()
        self._utf8.end_line()
        self._survey = self._declarations = None
        self._signs.allows_hz &= switch.form == "hz"

    # Text that needs no judging. Each takes what it can before `stop`, and says if that was any.

    def _take_plain(self, start: int, stop: int) -> bool:
        buffer, classifier, flow = self._buffer, self._classifier, self._utf8
        has_rivals = bool(classifier and classifier.active)
        if buffer.data[start] < 128 and (has_rivals or not flow.is_expected):
            text, length, _ = _ASCII.read_from(buffer.data[:stop], start, False)
            if flow.in_line and buffer.next_line(start, length):
                flow.end_line()
            return self._stream.emit(length, text, self._stream.settings.plain_answer())
        if buffer.offset < self._coarse_until and has_rivals:
            return False
        if not flow.take(start, stop, has_rivals):
            return False
        if flow.is_latest:
            self._note_utf8()
        return True

    def _take_recognised(self, classifier: "Classifier", start: int, stop: int) -> bool:
        """Whole lines, for which the cheap check has a verdict."""
        buffer, flow = self._buffer, self._utf8
        data = buffer.data
        if (
            flow.in_line
            or flow.owed
            or self._watched_lines
            or buffer.base + start < self._coarse_until
        ):
            return False
        if data[start] > 127 and not buffer.starts_line(start):
            return False
        if stop - start > _tuning.BULK_BYTES:
            return self._take_runs(classifier, start, stop)
        end = buffer.next_line(start, stop)
        line = data[start:end]
        if flow.is_established or line.isascii() or line.startswith(MARKS):
            return False
        if end - start > self._stream.window:
            return False
        assert classifier.check
        verdict = classifier.check.recognise(b" " + line, utf8.is_valid(line))
        if end < stop and data[end] == _LF and line[-1] == _CR:
            end += 1
        return self._take_run(classifier, verdict, end, 1) == end

    def _take_runs(self, classifier: "Classifier", start: int, stop: int) -> bool:
        buffer, flow = self._buffer, self._utf8
        survey = self._survey_from(classifier, start)
        if not survey:
            return False
        offset, ends, verdicts, run_ends = survey
        shift = offset - buffer.base
        line, last = bisect_right(ends, start - shift), bisect_right(ends, stop - shift)
        for _ in range(_tuning.RUNS_PER_STEP):
            if line >= last or (flow.is_established and verdicts[line] != _UTF8):
                break
            run_end = run_ends[line] if run_ends[line] < last else last
            end = ends[run_end - 1] + shift
            reached = self._take_run(classifier, verdicts[line], end, run_end - line)
            if reached < end:
                # The lines before the one that it stopped in are as good as ever.
                if (good := bisect_right(ends, reached - shift)) > line:
                    self._take_run(classifier, verdicts[line], ends[good - 1] + shift, good - line)
                break
            line = run_end
        return buffer.position > start

    def _survey_from(self, classifier: "Classifier", start: int) -> "Survey | None":
        """The verdicts on the lines ahead. While the check keeps changing, on only a few."""
        buffer, check = self._buffer, classifier.check
        assert check
        reach = _FIRST_SURVEY
        if self._survey and self._survey[0] is check:
            _, survey, length = self._survey
            if buffer.base + start < survey.offset + length:
                return survey
            reach = max(8 * length, reach)
        end = buffer.last_line(start, start + reach)
        if not end or (lines := buffer.data[start:end]).isascii():
            return None
        survey = check.survey(buffer.base + start, lines, buffer.line_ends, self._stream.window)
        self._survey = check, survey, len(lines)
        return survey

    def _take_run(self, classifier: "Classifier", verdict: int, end: int, lines: int) -> int:
        """Take lines that have one verdict. Return `end`, or else the index of what prevents it."""
        buffer, flow = self._buffer, self._utf8
        start = buffer.position
        if verdict >= 0:
            source = classifier.active[verdict]
            if not source.is_settled:
                return start
            reader, detection = source.reader, source.detection
        elif verdict == _UTF8 and flow.has_shown:
            source, reader, detection = None, flow.reader, flow.detection
        else:
            return start
        data = buffer.data[start:end]
        text, length, _ = reader.read(data, True)
        if length < len(data):
            return start + length
        self._stream.queue.add_text(buffer.base + start, data, text, detection)
        buffer.position = end
        if source:
            source.lines += lines
            classifier.latest = source
            flow.note_legacy()
        else:
            flow.note_lines(lines)
        self._after_junk = False
        return end

    # The rest of a line, from a high byte.

    def _judge_line(self, start: int) -> bool | Switch:
        buffer, flow = self._buffer, self._utf8
        data = buffer.data
        if data.startswith(MARKS, start) and buffer.starts_line(start):
            outcome = self._take_bom(start)
            if outcome is not None:
                return outcome
        end = self._end_of_unit(start)
        if not end:
            return False
        if flow.owed and flow.take_owed(start, end):
            return True
        line = data[start:end]
        may_be_utf16 = self._signs.utf16_from <= buffer.offset
        if may_be_utf16 and 0 in line and (outcome := self._signs.look_for_utf16()) is not True:
            return outcome
        is_open = line[-1] not in buffer.line_ends and not (buffer.is_final and end == len(data))
        if self._take_if_recognised(start, end):
            return True

        valid, faults = utf8.survey(damage.without_surrogates(line), is_open or flow.is_expected)
        if not faults and valid.isascii() and is_open and (flow.is_latest or not self._has_legacy):
            # Perhaps half a character.
            return False
        if not faults and self._is_utf8(start, valid):
            return self._take_utf8(end, is_open)
        classifier = self._load_classifier()
        if may_be_utf16 and faults and (is_odd := self._is_odd(classifier, line, end)) is not False:
            outcome = bool(is_odd) and self._signs.look_for_utf16()
            if outcome is not True:
                return outcome
        self._ration_close_looks()
        if faults and self._is_junk(classifier, line):
            detection = self._stream.settings.plain_answer()
            buffer.position += self._stream.queue.add_bytes(
                buffer.offset, line, _ASCII, detection, True
            )
            flow.end_line()
            return True
        return self._take_parts(classifier, start, end, is_open, is_valid=not faults)

    def _end_of_unit(self, start: int) -> int:
        """Where the bytes to be judged together end, or 0 if they have not all come."""
        buffer = self._buffer
        stop = start + self._stream.window
        is_coarse = buffer.offset < self._coarse_until
        if not is_coarse and (end := buffer.next_line(start, stop)):
            return end
        if stop > len(buffer.data):
            return len(buffer.data) if buffer.is_forced else 0
        boundary = _LAST_BOUNDARY.match(buffer.data, start, stop)
        return buffer.last_line(start, stop) or (boundary.end() if boundary else stop)

    def _take_bom(self, start: int) -> bool | Switch | None:
        """A BOM at a line's start names what follows. None if these bytes are text after all."""
        stream = self._stream
        if self._buffer.data.startswith(BOM_UTF8, start):
            if not stream.settings.allows("utf-8"):
                return None
            self._utf8.note_lines(0)
            self._note_utf8()
            return stream.drop_bom(len(BOM_UTF8), self._utf8.detection)
        form = BOMS.get(self._buffer.data[start : start + 2])
        if not form or not stream.settings.allows("utf-16"):
            return None
        is_eight_bit = starts_eight_bit_line(stream, start + 2, form)
        if is_eight_bit is None:
            return False
        detection = stream.settings.answer("utf-16", 1.0, Evidence.BOM)
        return None if is_eight_bit else Switch(Mode.UTF16, detection, form)

    def _take_if_recognised(self, start: int, end: int) -> bool:
        classifier, flow = self._classifier, self._utf8
        if not (classifier and classifier.check) or flow.in_line or flow.owed:
            return False
        if self._watched_lines or self._buffer.offset < self._coarse_until:
            return False
        line = self._buffer.data[start:end]
        context = self._buffer.before(start)[-1:] or b" "
        verdict = classifier.check.recognise(context + line, utf8.is_valid(line))
        return self._take_run(classifier, verdict, end, 1) == end

    @property
    def _has_legacy(self) -> bool:
        return bool(self._classifier and self._classifier.latest)

    def _is_utf8(self, start: int, valid: bytes) -> bool:
        """Whether a line that is valid UTF-8 is meant as that."""
        flow, classifier = self._utf8, self._classifier
        if not self._stream.settings.allows("utf-8"):
            return False
        if flow.in_line or (flow.is_expected and not (classifier and classifier.active)):
            return True
        if valid.isascii():
            return False
        context = self._context(start)
        has_only_legacy = self._has_legacy and not flow.has_shown
        valid = context[-1:] + valid
        if utf8.is_unmistakable(valid) or (utf8.is_plausible(valid) and not self._after_legacy):
            return True
        if not flow.has_shown and utf8.is_unheard_of(valid):
            # Too little to go on. A source can wait for more, and may yet find it to be UTF-8.
            return False
        prior = _tuning.LEGACY_AFTER_LEGACY if has_only_legacy else _tuning.LEGACY_OTHERWISE
        prior = _tuning.LEGACY_AFTER_UTF8 if flow.is_latest else prior
        return self._load_classifier().prefers_utf8(context[:-1] + valid, prior)

    @property
    def _after_legacy(self) -> bool:
        source = self._classifier.latest if self._classifier else None
        return source is not None and not self._utf8.is_latest and not source.is_all_utf8()

    def _is_odd(self, classifier: "Classifier", line: bytes, end: int) -> bool | None:
        """Whether a line may be UTF-16 whose NUL is yet to come. None until its next byte has."""
        buffer = self._buffer
        if binary.odd_controls(line) and not binary.is_framed(line):
            return True
        following = buffer.data[end : end + 1]
        if line[-1] == _CR:
            return following != b"\n" if following or buffer.is_forced else None
        if following not in (b"", b"\0") or len(utf8.high_bytes(line)) < _tuning.RUN_CHARACTERS:
            return False
        if self._utf8.in_line or classifier.lead_over_noise(line) > 0:
            return False
        return bool(following) if following or buffer.is_forced else None

    def _is_junk(self, classifier: "Classifier", line: bytes) -> bool:
        """Binary data in the midst of text."""
        controls = 0 if binary.is_framed(line) else len(set(binary.odd_controls(line)))
        if not (self._after_junk and controls):
            is_suspect = self._after_junk or controls > 1
            self._after_junk = is_suspect and classifier.lead_over_noise(line) < 0
        return self._after_junk

    def _ration_close_looks(self) -> None:
        offset = self._buffer.offset
        if not self._close_looks.take(offset, _tuning.CLOSE_LOOK_PRICE):
            self._coarse_until = offset + _tuning.COARSE_BYTES

    def _take_parts(
        self, classifier: "Classifier", start: int, end: int, is_open: bool, is_valid: bool
    ) -> bool:
        """Give a line's legacy parts to their source, and the rest out as UTF-8."""
        buffer, flow = self._buffer, self._utf8
        before = buffer.before(start)
        line, shift = (
            before + damage.without_surrogates(buffer.data[start:end]),
            start - len(before),
        )
        parts = whole = [(len(before), len(line))]
        if not is_valid and self._stream.settings.allows("utf-8"):
            parts = damage.legacy_parts(
                line,
                len(before),
                classifier,
                has_utf8=flow.is_expected,
                follows_utf8=flow.in_line > 0,
            )
        rest = b"".join(
            line[a:b]
            for (_, a), (b, _) in zip(
                [(0, len(before)), *parts], [*parts, (len(line), 0)], strict=True
            )
        )
        has_both = bool(parts) and (flow.in_line > 0 or not rest.isascii())
        is_coarse = buffer.offset < self._coarse_until
        self._watched_lines = _tuning.WATCHED_LINES if has_both else max(self._watched_lines - 1, 0)
        if not parts or (has_both and self._stream.is_strict and not is_coarse):
            return self._take_utf8(end, is_open)

        evidence = self._context(start) + line[len(before) :] if parts == whole else b""
        evidence = evidence or damage.evidence_of(line, parts)
        source, confidence = classifier.choose(evidence)
        for first, last in parts:
            self._take_between(first + shift, False)
            is_cut = is_open and last == len(line) and not _LAST_BOUNDARY.fullmatch(line[-1:])
            classifier.give(source, last + shift, evidence, is_cut, confidence)
            evidence = b""
            flow.note_legacy()
            if is_cut:
                self._note_unfinished(source, end)
                return True
        self._take_between(end, is_open)
        if not is_open:
            flow.end_line()
        return True

    def _take_between(self, end: int, is_open: bool) -> None:
        data = self._buffer.data[self._buffer.position : end]
        if not data.isascii():
            self._take_utf8(end, is_open)
        elif data:
            self._stream.emit(end, data.decode(), self._stream.settings.plain_answer())

    def _take_utf8(self, end: int, is_open: bool) -> bool:
        if not self._utf8.take_as_it_is(end, is_open):
            return False
        self._note_utf8()
        return True

    def _note_utf8(self) -> None:
        self._signs.allows_hz = self._after_junk = False
        if self._classifier:
            self._classifier.admit_utf8()

    def _note_unfinished(self, source: "Source", end: int) -> None:
        length = end - self._buffer.position
        self._unfinished = (source, length) if length or source.held else None

    def _finish_character(self, source: "Source", length: int) -> bool:
        """Go on with a line that was cut where a character may have been."""
        buffer, classifier = self._buffer, self._load_classifier()
        start = buffer.position
        end = self._end_of_unit(start)
        if not end or (end - start <= length and not buffer.is_final):
            return False
        data = buffer.data[start:end]
        is_last = buffer.is_final and end == len(buffer.data)
        is_cut = not (is_last or _LAST_BOUNDARY.fullmatch(data[-1:]))
        classifier.give(source, end, data[length:], is_cut)
        self._unfinished = None
        if is_cut:
            self._note_unfinished(source, end)
        if data[-1] in buffer.line_ends:
            self._utf8.end_line()
        return True

    def _context(self, start: int) -> bytes:
        """The ASCII just before a byte, on its line."""
        before = self._buffer.before(start)
        return before[len(before.rstrip(_LOW)) :][-_tuning.CONTEXT_BYTES :]

    def _load_classifier(self) -> "Classifier":
        if not self._classifier:
            loaded()
            from stream_detect._decoding.classifier import Classifier

            self._classifier = Classifier(self._stream)
        self._signs.allows_hz = False
        return self._classifier
