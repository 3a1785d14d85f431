"""The mode for 8-bit text. It cuts the stream into ASCII, UTF-8 and legacy lines.

ASCII goes out at once, and so does UTF-8 that no later byte could put in doubt. From any other
high byte, the rest of the line is judged as a whole, or a window of it if it is long.
"""

import re
from codecs import BOM_UTF8
from typing import TYPE_CHECKING

from stream_detect import _model
from stream_detect._decoding.declared import Declarations
from stream_detect._decoding.guess import guess
from stream_detect._decoding.modes import Mode, Stream, Switch
from stream_detect._decoding.signs import Signs
from stream_detect._decoding.spans import Span, new_span
from stream_detect._decoding.utf8_flow import Utf8Flow
from stream_detect._decoding.utf16 import BOMS
from stream_detect._decoding.utf16_switches import starts_eight_bit_line
from stream_detect._encodings.readers import reader_for
from stream_detect._probers import utf8
from stream_detect._probers.bom import MARKS
from stream_detect._result import Detection, Evidence

if TYPE_CHECKING:
    from stream_detect._decoding.legacy_lines import LegacyLines

_ASCII = reader_for("ascii")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
#: Bytes. A pattern finds a high byte this near sooner than a codec can fail on it.
_NEAR = 128
_LF = 10


class Segmenter:
    def __init__(self, stream: Stream) -> None:
        self._stream, self._buffer = stream, stream.buffer
        self._signs = Signs(stream)
        self._flow = Utf8Flow(stream)
        self._declarations: Declarations | None = Declarations(stream)
        #: None until the first line that needs the model.
        self._legacy: LegacyLines | None = None
        #: What `result` says of UTF-8, if a BOM opened the stream.
        self._marked: Detection | None = None

    def enter(self, switch: Switch) -> None:
        if switch.detection:
            self._marked, self._declarations = switch.detection, None
            self._flow.note_lines(0)

    def take_chunk(self, data: bytes) -> Span | None:
        """Spare a chunk of whole lines the buffer, if one step would have taken it all.

        Logs and sockets often give a line at a time. Nothing may be waiting before the chunk.
        """
        buffer, legacy, flow = self._buffer, self._legacy, self._flow
        if not data or data[-1] != _LF or self._declarations or not self._signs.are_absent(data):
            return None
        if legacy and buffer.base + len(data) >= legacy.sources.review_at:
            return None
        if flow.in_line or (legacy and legacy.unfinished):
            return None
        if data.isascii():
            text, detection = data.decode(), self._stream.settings.plain_answer()
            span: Span | None = new_span((buffer.base, data, text, detection, ()))
        elif legacy and legacy.sources.active:
            span = legacy.recogniser.read_line(data)
        else:
            span = flow.read_lines(data)
        if span:
            buffer.base += len(data)
        return span

    def step(self) -> bool | Switch:
        buffer, legacy = self._buffer, self._legacy
        start = buffer.position
        stop = self._signs.next_sign(start)
        if self._declarations:
            stop = min(stop, self._declarations.next_end())
        outcome: bool | Switch
        if legacy and legacy.unfinished:
            outcome = legacy.finish_character()
        elif stop == start:
            outcome = self._signs.judge()
        elif legacy:
            review = legacy.sources.review_at - buffer.base
            stop = stop if stop < review else review
            outcome = legacy.recogniser.take_lines(start, stop) or self._take_next(start, stop)
        else:
            outcome = self._take_next(start, stop)

        if outcome is True:
            if self._declarations:
                self._apply_declarations(self._declarations)
            legacy = self._legacy
            if legacy and buffer.base + buffer.position >= legacy.sources.review_at:
                legacy.sources.review(self._flow.has_shown)
        elif outcome:
            self._leave(outcome)
        return outcome

    def flush(self) -> None:
        if self._legacy:
            self._legacy.flush()
        if self._buffer.is_final:
            self._flow.end_line()
            self._declarations = None

    def result(self) -> Detection:
        buffer, flow = self._buffer, self._flow
        source = self._legacy.sources.latest if self._legacy else None
        # One stray byte does not rename a UTF-8 stream.
        if source and not flow.is_latest and not (flow.has_shown and source.is_slight):
            return source.result()
        if flow.has_shown:
            return self._marked or flow.detection
        return guess(buffer.data[buffer.position :], self._stream.settings)

    def may_hold_prompt(self) -> bool:
        source = self._legacy.sources.latest if self._legacy else None
        is_known = self._flow.is_latest or (source is not None and source.is_settled)
        return is_known or self._buffer.data[self._buffer.position :].isascii()

    def _take_next(self, start: int, stop: int) -> bool | Switch:
        buffer, legacy, flow = self._buffer, self._legacy, self._flow
        has_rivals = legacy is not None and bool(legacy.sources.active)
        if buffer.data[start] < 128 and (has_rivals or not flow.is_expected):
            return self._take_ascii(start, stop)
        if flow.take(start, stop, has_rivals):
            return self._note_utf8() if flow.is_latest else True
        if buffer.data.startswith(MARKS, start) and buffer.starts_line(start):
            outcome = self._take_bom(start)
            if outcome is not None:
                return outcome
        return self._judge_line(start)

    def _take_ascii(self, start: int, stop: int) -> bool:
        buffer = self._buffer
        data = buffer.data[start:stop]
        if not data.isascii():
            high = _HIGH_BYTE.search(data, 0, _NEAR)
            data = data[: high.start() if high else _ASCII.read(data, False)[1]]
        end = start + len(data)
        if self._flow.in_line and buffer.next_line(start, end):
            self._flow.end_line()
        return self._stream.emit(end, data.decode(), self._stream.settings.plain_answer())

    def _take_bom(self, start: int) -> bool | Switch | None:
        """A BOM at a line's start names what follows. None if these bytes are text after all."""
        stream = self._stream
        if self._buffer.data.startswith(BOM_UTF8, start):
            if not stream.settings.allows("utf-8"):
                return None
            self._flow.note_lines(0)
            stream.drop_bom(len(BOM_UTF8), self._flow.detection)
            return self._note_utf8()
        form = BOMS.get(self._buffer.data[start : start + 2])
        if not form or not stream.settings.allows("utf-16"):
            return None
        is_eight_bit = starts_eight_bit_line(stream, start + 2, form)
        if is_eight_bit is None:
            return False
        detection = stream.settings.answer("utf-16", 1.0, Evidence.BOM)
        return None if is_eight_bit else Switch(Mode.UTF16, detection, form)

    def _judge_line(self, start: int) -> bool | Switch:
        """Take the rest of a line, from a high byte, once it has come."""
        buffer, legacy, flow = self._buffer, self._legacy, self._flow
        end = self._stream.end_of_line(start)
        if not end:
            return False
        if flow.owed and flow.take_owed(start, end):
            return True
        line = buffer.data[start:end]
        if 0 in line and (outcome := self._signs.look_for_utf16()) is not True:
            return outcome
        if legacy and legacy.recogniser.take_rest_of_line(start, end):
            return True

        is_open = buffer.is_open(end)
        valid, faults = utf8.survey(utf8.without_surrogates(line), is_open or flow.is_expected)
        is_after_legacy = bool(legacy and legacy.sources.latest and not flow.is_latest)
        if not faults and is_open and valid.isascii() and not is_after_legacy:
            # It may be half a character.
            return False
        if not faults and self._is_utf8(start, valid):
            return flow.take_as_it_is(end, is_open) and self._note_utf8()
        return self._load_legacy().take_line(start, end, is_valid_utf8=not faults)

    def _is_utf8(self, start: int, valid: bytes) -> bool:
        """Whether a line that is valid UTF-8 is meant as that."""
        flow, sources = self._flow, self._legacy.sources if self._legacy else None
        if not self._stream.settings.allows("utf-8"):
            return False
        if flow.in_line or (flow.is_expected and not (sources and sources.active)):
            return True
        if valid.isascii():
            return False
        source = sources.latest if sources else None
        is_after_legacy = source is not None and not (flow.is_latest or source.is_all_utf8())
        context = self._buffer.ascii_before(start)
        is_evident = utf8.is_unmistakable if is_after_legacy else utf8.is_plausible
        if is_evident(context[-1:] + valid):
            return True
        if not flow.has_shown and utf8.is_unheard_of(valid):
            # Too little to go on. A source can wait for more, and may yet find it to be UTF-8.
            return False
        return self._load_legacy().prefers_utf8(context + valid)

    def _note_utf8(self) -> bool:
        self._signs.allows_hz = False
        if self._legacy:
            self._legacy.sources.admit_utf8()
        return True

    def _load_legacy(self) -> "LegacyLines":
        if not self._legacy:
            _model.loaded()
            with _model.loading:
                from stream_detect._decoding.legacy_lines import LegacyLines

            self._legacy = LegacyLines(self._stream, self._flow, self._signs)
            self._signs.allows_hz = False
        return self._legacy

    def _apply_declarations(self, declarations: Declarations) -> None:
        while declarations.apply():
            self._flow.declare()
            if self._legacy:
                self._legacy.sources.declare()
        if declarations.is_done:
            self._declarations = None

    def _leave(self, switch: Switch) -> None:
        """No other mode reviews what is held, or reads on where the scanners left off."""
        if self._legacy:
            self._legacy.sources.release()
        self._flow.end_line()
        self._declarations = None
        self._signs.allows_hz &= switch.form == "hz"
