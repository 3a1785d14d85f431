"""The mode for 8-bit text. It cuts the stream into ASCII, UTF-8 and legacy lines.

ASCII goes out at once, and so does UTF-8 in a stream that has shown nothing else. From any other
high byte, the rest of the line is judged as a whole, or a window of it if it is long.
"""

from codecs import BOM_UTF8

from stream_detect._decoding.hold_queue import RawLine
from stream_detect._decoding.legacy import LegacyLines
from stream_detect._decoding.line_judge import LineJudge
from stream_detect._decoding.modes import Mode, ModeName, Stream, Switch
from stream_detect._decoding.routing import Router
from stream_detect._decoding.signs import Signs
from stream_detect._decoding.utf8_text import Utf8Text
from stream_detect._decoding.utf16 import FORM_BY_BOM, starts_eight_bit_line
from stream_detect._layout.bom import MARKS
from stream_detect._layout.scanning import find, first_high, next_sign, piece
from stream_detect._probers.declarations import DeclarationScanner, may_declare
from stream_detect._probers.utf8 import valid_end
from stream_detect._result import Detection, Evidence

_CR = 13


class EightBitMode(Mode):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._buffer, self._signs = self._stream.buffer, Signs(stream)
        self._utf8 = Utf8Text(stream)
        self._judge = LineJudge(stream, self._utf8)
        self._router = Router(stream, self._utf8, self._judge)
        head = piece(self._buffer.data, self._buffer.position, self._buffer.position + 1)
        media_type = self._stream.settings.media_type
        is_start = self._stream.tally.latest is None and may_declare(head, media_type)
        #: None once the document can declare nothing more.
        self._declarations = (
            DeclarationScanner(media_type, self._buffer.offset()) if is_start else None
        )

    @property
    def legacy(self) -> LegacyLines | None:
        return self._judge.legacy

    def enter(self, switch: Switch) -> None:
        self._utf8.has_shown |= switch.form == "utf-8"
        self._signs.start_line()

    def step(self) -> bool | Switch:
        stream, buffer = self._stream, self._buffer
        start = buffer.position
        stop = sign = self._signs.next_to_judge(start)
        if self._declarations is not None:
            stop = min(stop, self._end_of_declaration(self._declarations))
        if stream.held_from is not None:
            stop = min(stop, stream.end_of_hold() - buffer.base)
        outcome = self._signs.judge() if sign == start else self._take_next(start, stop)
        if outcome is True:
            self._account_for(start, buffer.position)
        elif outcome:
            # No other mode reviews what is held, or reads on where the scanner left off.
            self._router.release()
            self._declarations, self._utf8.on_line = None, 0
        return outcome

    def flush(self) -> None:
        if self._stream.held_from is not None:
            self._router.release()
        if self._buffer.is_final:
            self._declarations, self._utf8.on_line = None, 0
            self._signs.end_message()

    def foretell(self, verdicts: dict[int, Detection]) -> None:
        self._router.foretell(verdicts)

    def _account_for(self, start: int, end: int) -> None:
        stream, data = self._stream, self._buffer.data
        has_controls = self._signs.has_met_controls and next_sign(data, start, end) < end
        if has_controls:
            stream.tally.add_controls(data[start:end])
        if not self._utf8.has_shown and self._judge.legacy is None:
            stream.tally.add_ascii(data, start, end, has_controls)
        if self._declarations is not None:
            self._apply_declarations(end)
        if stream.held_from is not None:
            self._router.review()

    def _take_next(self, start: int, stop: int) -> bool | Switch:
        buffer, legacy, text = self._buffer, self._judge.legacy, self._utf8
        data = buffer.data
        if legacy is None or not legacy.writers:
            if not text.doubtful_lines and text.flow(start, stop):
                return True
        elif legacy.changes_ascii():
            if data[start] < 128 and not text.on_line:
                return legacy.take_ascii(first_high(data, start, stop))
        elif not text.may_share_line() and legacy.take_fitting(start, stop, False, text.has_shown):
            return True
        if data[start] < 128:
            end = first_high(data, start, stop)
            if text.on_line and buffer.last_line(start, end):
                text.on_line = 0
            return self._stream.emit_ascii(end)
        may_be_bom = data[start] >= 0xEF and buffer.line_start(start) == start
        outcome = self._take_bom(start) if may_be_bom and data.startswith(MARKS, start) else None
        return self._take_line(start) if outcome is None else outcome

    def _take_bom(self, start: int) -> bool | Switch | None:
        """A BOM at a line's start names what follows. None if these bytes are text."""
        stream, data, settings = self._stream, self._stream.buffer.data, self._stream.settings
        if data.startswith(BOM_UTF8, start):
            detection = settings.utf8_answer
            if detection and self._judge.legacy is not None:
                self._judge.legacy.filter.count_utf8(1)
            self._utf8.has_shown |= detection is not None
            return detection and stream.drop_bom(len(BOM_UTF8), detection)
        form = FORM_BY_BOM.get(data[start : start + 2])
        if not (form and settings.allows("utf-16")):
            return None
        # In cp1251 these two bytes are яю.
        is_eight_bit = starts_eight_bit_line(stream, start + 2, form)
        if is_eight_bit is None:
            return False
        detection = settings.answer("utf-16", 1.0, Evidence.BOM)
        return None if is_eight_bit else Switch(ModeName.UTF16, detection, form)

    def _take_line(self, start: int) -> bool | Switch:
        """Take the rest of a line, from a high byte, once it has come."""
        stream, buffer, legacy, text = self._stream, self._buffer, self._judge.legacy, self._utf8
        data, end = buffer.data, buffer.end_of_line(start, stream.window)
        if not end:
            return False
        if self._declarations is not None:
            self._apply_declarations(end)
        # In UTF-16, the CR has a NUL after it.
        ends_in_cr = data[end - 1] == _CR and valid_end(data, start, end) < end
        awaits_nul = ends_in_cr and end == len(data) and not buffer.is_forced
        has_nul = self._signs.has_met_controls and find(data, 0, start, end) < end
        if has_nul and (outcome := not awaits_nul and self._signs.look_for_utf16()) is not True:
            return outcome
        may_fit = legacy is not None and len(legacy.writers) > 0 and not text.may_share_line()
        if legacy and may_fit and legacy.take_fitting(start, end, True, text.has_shown):
            return True
        if awaits_nul:
            return False
        if ends_in_cr:
            may_be_wide = data.startswith(b"\0", end) or next_sign(data, start, end) < end
            outcome = not may_be_wide or self._signs.look_for_utf16()
            if outcome is not True:
                return outcome
        first = buffer.line_start(start)
        line = RawLine(
            piece(data, first, end), start - first, buffer.base + first, buffer.is_open(end)
        )
        buffer.position = first + self._router.take(line, True)
        if not line.is_open:
            text.on_line = 0
        return buffer.position > start

    def _end_of_declaration(self, scanner: DeclarationScanner) -> int:
        """The index in the buffer at which the next one ends, or else the length of its data."""
        data, base = self._buffer.data, self._buffer.base
        scanner.feed(piece(data, scanner.offset - base, len(data)))
        return scanner.found[0][0] - base if scanner.found else len(data)

    def _apply_declarations(self, index: int) -> None:
        """Each counts from the byte at which it ends, however far the scanner has read."""
        stream, scanner = self._stream, self._declarations
        assert scanner is not None
        while scanner.found and scanner.found[0][0] <= self._buffer.base + index:
            stream.settings = stream.settings.with_declaration(scanner.found.pop(0)[1])
            if self._judge.legacy is not None:
                self._judge.legacy.declare()
        if scanner.done and not scanner.found:
            self._declarations = None
