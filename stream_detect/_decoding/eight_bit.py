"""The mode for 8-bit text. It cuts the stream into ASCII, UTF-8 and legacy lines.

ASCII goes out at once, and so does UTF-8 in a stream that has shown nothing else. From any other
high byte, the rest of the line is judged as a whole, or a window of it if it is long.
"""

from codecs import BOM_UTF8

import cython
from cython import Py_ssize_t as Index

from stream_detect._decoding.buffer import Buffer
from stream_detect._decoding.declared import Declarations
from stream_detect._decoding.hold_queue import Line
from stream_detect._decoding.legacy import LegacyLines
from stream_detect._decoding.line_judge import LineJudge
from stream_detect._decoding.modes import ModeName, Stream, Switch
from stream_detect._decoding.signs import Signs
from stream_detect._decoding.utf8_text import Utf8Text
from stream_detect._decoding.utf16 import BOMS, starts_eight_bit_line
from stream_detect._layout.bom import MARKS
from stream_detect._layout.scanning import first_high, next_sign
from stream_detect._probers import utf8
from stream_detect._probers.declarations import may_declare
from stream_detect._result import Evidence

_CR = 13


@cython.final
@cython.cclass
class EightBitMode:
    _stream: Stream
    _buffer: Buffer
    _signs: Signs
    _utf8: Utf8Text
    _judge: LineJudge
    #: None once the document can declare nothing more.
    _declarations: Declarations | None

    def __init__(self, stream: Stream) -> None:
        buffer = stream.buffer
        self._stream, self._buffer, self._signs = stream, buffer, Signs(stream)
        self._utf8 = Utf8Text(stream)
        self._judge = LineJudge(stream, self._utf8)
        head = buffer.data[buffer.position : buffer.position + 1]
        is_start = not stream.tally.latest and may_declare(head, stream.settings.media_type)
        self._declarations = Declarations(stream) if is_start else None

    @property
    def legacy(self) -> LegacyLines | None:
        return self._judge.legacy

    def enter(self, switch: Switch) -> None:
        self._utf8.has_shown |= switch.form == "utf-8"

    def step(self) -> bool | Switch:
        stream, buffer = self._stream, self._buffer
        start: Index = buffer.position
        sign: Index = self._signs.next_sign(start)
        stop: cython.longlong = sign
        if self._declarations:
            stop = min(stop, self._declarations.next_end())
        if stream.held_from is not None:
            stop = min(stop, stream.held_from + stream.hold_limit - buffer.base)
        outcome = self._signs.judge() if sign == start else self._take_next(start, stop)
        if outcome is True:
            end = buffer.position
            if self._signs.has_met_controls and next_sign(buffer.data, start, end) < end:
                stream.tally.add_controls(buffer.data[start:end])
            if not (self._utf8.has_shown or self._judge.legacy):
                stream.tally.add_ascii(buffer.data, start, end)
            if self._declarations:
                self._apply_declarations(buffer.position)
            if stream.held_from is not None:
                self._judge.review()
        elif outcome:
            # No other mode reviews what is held, or reads on where the scanner left off.
            self._judge.release()
            self._declarations, self._utf8.on_line = None, 0
        return outcome

    def flush(self) -> None:
        if self._stream.held_from is not None:
            self._judge.release()
        if self._stream.buffer.is_final:
            self._declarations, self._utf8.on_line = None, 0

    @cython.cfunc
    def _take_next(self, start: Index, stop: Index) -> bool | Switch:
        stream, buffer, legacy, text = self._stream, self._buffer, self._judge.legacy, self._utf8
        data: bytes = buffer.data
        if legacy and legacy.writers:
            if legacy.changes_ascii:
                if data[start] < 128 and not text.on_line:
                    return legacy.take_ascii(first_high(data, start, stop))
            elif not text.may_share_line and legacy.take_fitting(
                start, stop, False, text.has_shown
            ):
                return True
        elif not self._judge.doubtful_lines and text.flow(start, stop):
            return True
        if data[start] < 128:
            end = first_high(data, start, stop)
            if text.on_line and buffer.last_line(start, end):
                text.on_line = 0
            return stream.emit_ascii(end)
        if (
            data[start] >= 0xEF
            and data.startswith(MARKS, start)
            and buffer.line_start(start) == start
        ):
            outcome = self._take_bom(start)
            if outcome is not None:
                return outcome
        return self._take_line(start)

    def _take_bom(self, start: Index) -> bool | Switch | None:
        """A BOM at a line's start names what follows. None if these bytes are text."""
        stream, data, settings = self._stream, self._stream.buffer.data, self._stream.settings
        if data.startswith(BOM_UTF8, start):
            detection = settings.utf8_answer
            if detection and self.legacy:
                self.legacy.filter.count_utf8(1)
            self._utf8.has_shown |= detection is not None
            return detection and stream.drop_bom(len(BOM_UTF8), detection)
        form = BOMS.get(data[start : start + 2])
        if not (form and settings.allows("utf-16")):
            return None
        # In cp1251 these two bytes are яю.
        is_eight_bit = starts_eight_bit_line(stream, start + 2, form)
        if is_eight_bit is None:
            return False
        detection = settings.answer("utf-16", 1.0, Evidence.BOM)
        return None if is_eight_bit else Switch(ModeName.UTF16, detection, form)

    @cython.cfunc
    def _take_line(self, start: Index) -> bool | Switch:
        """Take the rest of a line, from a high byte, once it has come."""
        stream, buffer, legacy, text = self._stream, self._buffer, self._judge.legacy, self._utf8
        data, end = buffer.data, buffer.end_of_line(start, stream.window)
        if not end:
            return False
        if self._declarations:
            self._apply_declarations(end)
        if data.find(0, start, end) >= 0 and (outcome := self._signs.look_for_utf16()) is not True:
            return outcome
        may_fit = legacy and legacy.writers and not text.may_share_line
        if legacy and may_fit and legacy.take_fitting(start, end, True, text.has_shown):
            return True
        if data[end - 1] == _CR and utf8.valid_end(data, start, end) < end:
            # In UTF-16, the CR has a NUL after it.
            if end == len(data) and not buffer.is_forced:
                return False
            may_be_wide = data.startswith(b"\0", end) or next_sign(data, start, end) < end
            outcome = not may_be_wide or self._signs.look_for_utf16()
            if outcome is not True:
                return outcome
        first = buffer.line_start(start)
        line = Line(data[first:end], start - first, buffer.base + first, buffer.is_open(end))
        buffer.position = first + self._judge.take(line)
        if not line.is_open:
            text.on_line = 0
        return buffer.position > start

    def _apply_declarations(self, index: int) -> None:
        declarations = self._declarations
        assert declarations
        while declarations.apply(index):
            if self.legacy:
                self.legacy.declare()
        if declarations.is_done:
            self._declarations = None
