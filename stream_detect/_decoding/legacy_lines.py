"""The lines of an 8-bit stream that are not plainly UTF-8: legacy text, damage and binary junk."""

from stream_detect import _tuning
from stream_detect._decoding import damage
from stream_detect._decoding.classifier import Classifier
from stream_detect._decoding.modes import Stream, Switch
from stream_detect._decoding.recogniser import Recogniser
from stream_detect._decoding.signs import Signs
from stream_detect._decoding.source import Source
from stream_detect._decoding.sources import Sources
from stream_detect._decoding.utf8_flow import Utf8Flow
from stream_detect._encodings.readers import reader_for
from stream_detect._probers import binary, utf8

_CR = 13


class LegacyLines:
    def __init__(self, stream: Stream, flow: Utf8Flow, signs: Signs) -> None:
        self._stream, self._buffer, self._flow, self._signs = stream, stream.buffer, flow, signs
        self.sources = Sources(stream)
        self.recogniser = Recogniser(stream, flow, self.sources)
        self._classifier = Classifier(stream, self.sources)
        #: The source of a line that was cut off, perhaps inside a character, and how much of that
        #: character is in the buffer.
        self.unfinished: tuple[Source, int] | None = None
        #: Up to this offset, binary junk is likely to go on.
        self._junk_until = 0

    def take_line(self, start: int, end: int, is_valid_utf8: bool) -> bool | Switch:
        stream, buffer = self._stream, self._buffer
        line = buffer.data[start:end]
        if not is_valid_utf8 and (is_odd := self._may_be_utf16(line, end)) is not False:
            outcome = bool(is_odd) and self._signs.look_for_utf16()
            if outcome is not True:
                return outcome
        stream.spend(_tuning.LINE_EFFORT)
        if not is_valid_utf8 and self._is_junk(line):
            stream.decode(end, reader_for("ascii"), stream.settings.plain_answer(), True)
            self._junk_until = buffer.offset + _tuning.JUNK_BYTES
            self._flow.end_line()
            return True
        return self._take_parts(start, end, is_valid_utf8)

    def prefers_utf8(self, valid: bytes) -> bool:
        if self._flow.is_latest:
            return self._classifier.prefers_utf8(valid, _tuning.LEGACY_AFTER_UTF8)
        if self.sources.latest and not self._flow.has_shown:
            # Many a common ideograph is valid by luck, and a long stream has them all in time.
            lines = self.sources.latest.lines * self.sources.has_multi_byte()
            doublings = min(lines.bit_length(), _tuning.MOST_DOUBLINGS)
            prior = _tuning.LEGACY_AFTER_LEGACY - _tuning.PER_DOUBLING * doublings
            return self._classifier.prefers_utf8(valid, prior)
        return self._classifier.prefers_utf8(valid, _tuning.LEGACY_OTHERWISE)

    def finish_character(self) -> bool:
        """Go on with a line that was cut where a character may have been."""
        assert self.unfinished
        buffer, (source, length) = self._buffer, self.unfinished
        start = buffer.position
        end = self._stream.end_of_line(start)
        if not end or (end - start <= length and not buffer.is_final):
            return False
        self._give(source, end, buffer.data[start + length : end], 1.0)
        if not buffer.is_open(end):
            self._flow.end_line()
        return True

    def flush(self) -> None:
        buffer, before = self._buffer, self._buffer.position
        self.sources.flush()
        if self.unfinished:
            source, length = self.unfinished
            length += before - buffer.position
            self.unfinished = (source, length) if length and not buffer.is_final else None

    def _may_be_utf16(self, line: bytes, end: int) -> bool | None:
        """Whether a line may be UTF-16 whose NUL is yet to come. None until its next byte has."""
        buffer = self._buffer
        if not self._signs.may_look_for_utf16():
            return False
        if binary.odd_controls(line) and not binary.is_framed(line):
            return True
        following = buffer.data[end : end + 1]
        is_known = bool(following) or buffer.is_forced
        if line[-1] == _CR:
            return following != b"\n" if is_known else None
        if following not in (b"", b"\0") or len(utf8.high_bytes(line)) < _tuning.RUN_CHARACTERS:
            return False
        if self._flow.in_line or self._classifier.lead_over_noise(line) > 0:
            return False
        return bool(following) if is_known else None

    def _is_junk(self, line: bytes) -> bool:
        """Binary data in the midst of text."""
        controls = 0 if binary.is_framed(line) else len(set(binary.odd_controls(line)))
        if self._buffer.offset < self._junk_until:
            if controls:
                return True
            is_suspect = 4 * len(utf8.high_bytes(line)) > len(line)
        else:
            is_suspect = controls > 1
        return is_suspect and self._classifier.lead_over_noise(line) < 0

    def _take_parts(self, start: int, end: int, is_valid_utf8: bool) -> bool:
        """Give a line's legacy parts to their source, and the rest out as UTF-8."""
        stream, buffer, flow = self._stream, self._buffer, self._flow
        before = buffer.before(start)
        line = before + utf8.without_surrogates(buffer.data[start:end])
        parts = [(len(before), len(line))]
        if not is_valid_utf8 and stream.settings.allows("utf-8"):
            parts = damage.legacy_parts(line, len(before), self._classifier, flow, stream)
        is_open = buffer.is_open(end)
        has_both = bool(parts) and (flow.in_line > 0 or damage.has_more(line, len(before), parts))
        watched = max(self.recogniser.watched_lines - 1, 0)
        self.recogniser.watched_lines = _tuning.WATCHED_LINES if has_both else watched
        if not parts or (has_both and stream.queue.errors == "strict" and not stream.is_coarse):
            return self._take_utf8(end, is_open)

        evidence = damage.evidence_of(line, parts)
        source, confidence = self._classifier.choose(evidence)
        shift = start - len(before)
        for first, last in parts:
            self._take_utf8(first + shift, False)
            self._give(source, last + shift, evidence, confidence, may_be_cut=last == len(line))
            evidence = b""
        if not self.unfinished:
            self._take_utf8(end, is_open)
        if not is_open:
            flow.end_line()
        return True

    def _give(
        self, source: Source, end: int, evidence: bytes, confidence: float, may_be_cut: bool = True
    ) -> None:
        buffer = self._buffer
        is_cut = may_be_cut and buffer.is_open(end) and not buffer.last_boundary(end - 1, end)
        self.sources.give(source, end, evidence, is_cut, confidence)
        self._flow.note_legacy()
        left = end - buffer.position
        self.unfinished = (source, left) if is_cut and (left or source.held) else None

    def _take_utf8(self, end: int, is_open: bool) -> bool:
        stream, buffer = self._stream, self._buffer
        data = buffer.data[buffer.position : end]
        if data.isascii():
            return bool(data) and stream.emit(end, data.decode(), stream.settings.plain_answer())
        is_taken = self._flow.take_as_it_is(end, is_open)
        self.sources.admit_utf8()
        return is_taken
