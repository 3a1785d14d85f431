"""What a line with high bytes is: UTF-8, legacy text, some of each, or binary data."""

from enum import Enum

from stream_detect._decoding.damage import Scales, without_surrogates, without_utf8
from stream_detect._decoding.hold_queue import RawLine
from stream_detect._decoding.legacy import LegacyLines
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.utf8_text import Utf8Text
from stream_detect._decoding.writer import PATIENCE, SAFE_LEAD
from stream_detect._encodings.patterns import compiled
from stream_detect._layout import binary
from stream_detect._layout.scanning import count_high, next_sign
from stream_detect._model import load, parameters
from stream_detect._model.format import NEVER, UNIT
from stream_detect._probers.utf8 import (
    cut_start,
    is_convincing,
    is_cut,
    is_one_accident,
    valid_end,
    words,
)

_SWITCH_AT_FIELD = round(parameters.SWITCH_AT_FIELD * UNIT)
_STRAY_BYTE = round(parameters.STRAY_BYTE * UNIT)
#: Bytes after junk within which a line is suspect, even without controls.
_JUNK_REACH = 64
#: The lead over noise that such a line needs to be text, and as much again for each control.
_AFTER_JUNK = 13 * UNIT
#: The words before a line's first control, those from there to its last, and those after.
_AROUND_JUNK = rb"(?s)([^\0-\6\x0e-\x19\x1c-\x1f]* |)(.*[\0-\6\x0e-\x19\x1c-\x1f][^ ]*)(.*)"


class PartKind(Enum):
    UTF8 = "UTF-8, however damaged"
    LEGACY = "legacy text"
    INTRUSION = "legacy text on a line that has UTF-8 too"
    JUNK = "binary data"
    DOUBTFUL = "valid UTF-8 that later lines may show to be legacy text"


# Looking up a member of an Enum is slow.
UTF8, LEGACY, INTRUSION, JUNK, DOUBTFUL = PartKind
#: A kind, and where in the line it ends. It starts where the part before it ends.
Part = tuple[PartKind, int]


class LineJudge:
    """It only looks. The parts that it finds may stop short of the line's end."""

    def __init__(self, stream: Stream, text: Utf8Text) -> None:
        self._stream, self._utf8 = stream, text
        #: None until the first line that needs the model.
        self.legacy: LegacyLines | None = None

    def parts(self, line: RawLine, may_wait: bool) -> list[Part]:
        end = self._valid_end(line)
        if end < 0:
            return self._invalid_parts(line)
        return [(self._valid_kind(line.part(line.start, end), may_wait), end)]

    def _valid_end(self, line: RawLine) -> int:
        """Where it ends, without an unfinished last character, if it may be UTF-8; or else -1."""
        data, start, legacy = line.data, line.start, self.legacy
        if data[start] < 0xC2 or self._stream.settings.utf8_answer is None:
            return -1
        end = valid_end(without_surrogates(data), start, len(data))
        if end < len(data) and not (line.is_open and is_cut(data, end, len(data))):
            return -1
        if end == start and legacy is not None and legacy.writers and not legacy.filter.was_utf8:
            return -1
        return end

    def _valid_kind(self, line: RawLine, may_wait: bool) -> PartKind:
        """Valid UTF-8 is that, unless the stream shows or declares a likelier legacy encoding."""
        has_legacy = self.legacy is not None and len(self.legacy.writers) > 0
        if line.start == len(line.data):
            return UTF8
        if not has_legacy and (
            self._utf8.is_expected() or is_convincing(line.data, line.start, len(line.data))
        ):
            return UTF8
        legacy = self._load_legacy()
        if not (legacy.priors.names and (has_legacy or may_wait or legacy.priors.declared)):
            return UTF8
        if has_legacy:
            # No new writer starts with a line that is valid UTF-8.
            lead = NEVER
            for writer in legacy.writers:
                lead = min(lead, self._scales(line, writer.belief.leader, line).utf8_lead())
            is_doubtful = abs(lead) < SAFE_LEAD and legacy.is_holding()
        else:
            lead = self._scales(line, legacy.likeliest(line), line).utf8_lead()
            is_doubtful = lead < SAFE_LEAD
        may_wait = may_wait and self._utf8.doubtful_lines <= PATIENCE
        return DOUBTFUL if is_doubtful and may_wait else UTF8 if lead >= 0 else LEGACY

    def _invalid_parts(self, line: RawLine) -> list[Part]:
        """Legacy text, or damaged UTF-8, or some of each; or binary data."""
        data, legacy = line.data, self._load_legacy()
        if not legacy.priors.names:
            return [(UTF8, _whole_characters(line))]
        may_be_junk = self._stream.tally.junk > 0 or next_sign(data, 0, len(data)) < len(data)
        if may_be_junk and (parts := self._up_to_junk(line)):
            return parts
        if self._stream.settings.utf8_answer is None or not self._may_have_utf8(line):
            return [(LEGACY, len(data))]
        rest = without_utf8(line)
        found = self._scales(line, legacy.likeliest(rest), rest).legacy_parts()
        if found == [(line.start, len(data))] and not self._utf8.on_line:
            return [(LEGACY, len(data))]
        parts = []
        for start, end in found:
            parts += [(UTF8, start), (INTRUSION, end)]
        is_done = found and found[-1][1] == len(data)
        return parts if is_done else [*parts, (UTF8, _whole_characters(line))]

    def _may_have_utf8(self, line: RawLine) -> bool:
        legacy, text = self._load_legacy(), self._utf8
        if text.on_line or (self._expects_utf8() and is_one_accident(line.data, line.start)):
            return True
        found = words(without_surrogates(line.data), line.start, len(line.data))
        if not found or text.watched_lines:
            return bool(found)
        if legacy.latest is not None:
            hypothesis, least = legacy.latest.belief.leader, legacy.utf8_cost(text.has_shown)
        elif self._expects_utf8() or _are_much_of(found, line):
            return True
        else:
            hypothesis, least = legacy.likeliest(line), _SWITCH_AT_FIELD
        return self._scales(line, hypothesis, line).utf8_saving(found) > least

    def _expects_utf8(self) -> bool:
        return self._utf8.is_expected() or self._utf8.doubtful_lines > 0

    def _up_to_junk(self, line: RawLine) -> list[Part]:
        """The words before a line's binary data, or else that data. Nothing, if it has none."""
        data, start, tally, legacy = line.data, line.start, self._stream.tally, self._load_legacy()
        # Junk has line ends by chance, and its shortest lines have few controls or none.
        follows_junk = tally.junk > 0 and line.base - tally.junk_end < _JUNK_REACH
        if not (follows_junk or binary.is_junk(data) or binary.has_integers(data)):
            return []
        match = compiled(_AROUND_JUNK).match(data, start)
        if match and match[1] and legacy.lead_over_noise(line.part(start, match.end(1))) > 0:
            return self.parts(line.part(start, match.end(1)), True)
        end = match.end(2) if match and not match[3].isascii() else len(data)
        doubt = (1 + len(binary.non_text(data[start:end]))) * _AFTER_JUNK if follows_junk else 0
        return [(JUNK, end)] if legacy.lead_over_noise(line.part(start, end)) < doubt else []

    def _scales(self, line: RawLine, hypothesis: int, scored: RawLine) -> Scales:
        """`scored` is what the hypothesis was chosen for."""
        legacy, text, scales = self._load_legacy(), self._utf8, Scales(line, hypothesis)
        scales.legacy_prior = legacy.filter.prior_of(hypothesis)
        scales.utf8_prior = legacy.utf8_cost(text.has_shown)
        is_one_byte = count_high(scored.data, scored.start, len(scored.data)) == 1
        if is_one_byte and scales.legacy_prior > 0 and hypothesis < load().multi_byte_hypotheses:
            # One stray byte never takes the ASCII after it for its second half.
            scales.legacy_prior += _STRAY_BYTE
        if text.watched_lines:
            scales.utf8_prior = min(scales.utf8_prior, 0)
        # One line of UTF-8 long ago is no reason to expect damaged UTF-8.
        scales.expects_utf8 = self._expects_utf8() and scales.utf8_prior < SAFE_LEAD // 2
        scales.follows_utf8, scales.owed = text.on_line > 0, text.owed
        scales.has_legacy = len(legacy.writers) > 0
        return scales

    def _load_legacy(self) -> LegacyLines:
        if self.legacy is None:
            self.legacy = LegacyLines(self._stream, False)
            self.legacy.filter.count_utf8(PATIENCE * self._utf8.has_shown)
        return self.legacy


def _are_much_of(found: list[tuple[int, int]], line: RawLine) -> bool:
    """Whether some words have so many of a line's high bytes as to mislead about the rest."""
    size = 0
    for start, end in found:
        size += end - start
    return 4 * size > count_high(line.data, line.start, len(line.data))


def _whole_characters(line: RawLine) -> int:
    """Where the line ends, without a character of UTF-8 that more bytes may finish."""
    end = len(line.data)
    return cut_start(line.data, line.start, end) if line.is_open else end
