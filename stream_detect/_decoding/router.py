"""Sends each line of an ASCII-compatible stream the right way: as UTF-8, or to a legacy lane.

A line is judged at its first high byte, on a window that runs to the line's end or to a fixed
length. A verdict comes sooner only if no later byte of the window could change it, and the bulk
paths skip only lines whose verdict is known, so chunk boundaries make no difference. ASCII goes
wherever the text before it went.
"""

from bisect import bisect_left
from collections.abc import Callable

from stream_detect._decoding.lanes import Lanes
from stream_detect._decoding.line_ends import WINDOW, last_line, next_line
from stream_detect._decoding.output import Output
from stream_detect._encodings.readers import reader_for
from stream_detect._probers import utf8
from stream_detect._probers.sampler import CONTEXT, IS_HIGH

#: After this many characters of one kind, and none of the other, lines are taken in bulk.
_SETTLED = 32
#: Arrays do not pay for themselves on less.
_BULK_BYTES = 200
_LOW, _HIGH = bytes(range(128)), bytes(range(128, 256))
_ASCII, _UTF8 = reader_for("ascii"), reader_for("utf-8")


class Router:
    def __init__(self, lanes: Lanes, output: Output, window: int, mixed: bool) -> None:
        self._lanes, self._output, self._window, self._mixed = lanes, output, window, mixed
        #: The stream offset of the next byte to route.
        self.offset = 0
        #: Positive: UTF-8 characters since the last legacy line. Negative: the other way round.
        self.lean = 0
        self.has_utf8 = self.has_high_bytes = False
        #: UTF-8 characters so far in this line, and whether it has been judged legacy instead.
        self._in_line = 0
        self._is_legacy_line = False
        self._recent = b""
        #: By habit, the places in the data at hand where legacy lines need judging.
        self._stops: dict[int | None, list[int]] = {}

    def expect_utf8(self) -> None:
        if not self.lean:
            self.lean = _SETTLED

    def route(self, data: bytes, force: bool, final: bool, need_model: Callable[[], None]) -> None:
        """Route as much as can be judged, and move `offset` past it."""
        if not self._lanes.current and data.isascii():
            self._send_text(data, 0, len(data), data.decode("ascii"))
            return
        self.has_high_bytes = self.has_high_bytes or not data.isascii()
        self._stops = {}
        position = 0
        while position < len(data):
            if self._is_legacy_line:
                end = self._send_legacy_lines(data, position)
            else:
                end = self._send_utf8_lines(data, position) or self._send_ascii(data, position)
                if end < len(data):
                    position = end or position
                    end = self._judge(data, position, force, final, need_model)
            if not end:
                break
            position = end
        self._stops = {}

    def skip(self, length: int) -> None:
        """Someone else has left the lane and dealt with so many bytes."""
        self._is_legacy_line, self._recent = False, b""
        self.offset += length
        self._lanes.advance(self.offset)

    # Each step returns the index that it reached, or 0 if it has nothing to do.

    def _send_utf8_lines(self, data: bytes, start: int) -> int:
        if self.lean < _SETTLED or self._lanes.current:
            return 0
        text, end, _ = _UTF8.read_from(data, start, False)
        # The last line may yet prove to be legacy, unless it has shown enough UTF-8.
        line = last_line(data, start, end)
        so_far = 0 if line else self._in_line
        if so_far < utf8.CONVINCING and not (last := data[line or start : end]).isascii():
            last = last.lstrip(_LOW)
            if so_far + utf8.count_characters(last[: self._window]) < utf8.CONVINCING:
                text, end = text[: -len(last.decode())], end - len(last)
        if end <= start:
            return 0
        self.has_utf8 = self.has_utf8 or len(text) < end - start
        return self._send_text(data, start, end, text)

    def _send_ascii(self, data: bytes, start: int) -> int:
        if data[start] > 127:
            return 0
        end = start + data[start : start + WINDOW].translate(IS_HIGH).find(1)
        if end < start:
            end = _ASCII.read_from(data, start, False)[1]
        if self._lanes.current:
            return self._send_to_lane(data, start, end)
        return self._send_text(data, start, end, data[start:end].decode("ascii"))

    def _send_legacy_lines(self, data: bytes, start: int) -> int:
        end = next_line(data, start, len(data))
        self._is_legacy_line = not end
        is_bulk = self._window == WINDOW and len(data) - end > _BULK_BYTES
        if end and is_bulk and self.lean <= -_SETTLED:
            end = last_line(data, end, self._next_stop(data, end)) or end
        return self._send_to_lane(data, start, end or len(data))

    def _next_stop(self, data: bytes, start: int) -> int:
        """An index in the next line that needs judging. Those before it stay in the lane."""
        habit = self._lanes.habit
        if self._mixed and habit is None:
            return start
        if habit not in self._stops:
            from stream_detect._decoding import habits, utf8_lines

            unusual = [] if habit is None else habits.unusual_lines(data, habit)
            self._stops[habit] = sorted(utf8_lines.possible_starts(data) + unusual)
        return self._stops[habit][bisect_left(self._stops[habit], start)]

    def _judge(
        self, data: bytes, start: int, force: bool, final: bool, need_model: Callable[[], None]
    ) -> int:
        line_end = next_line(data, start, start + self._window)
        window = data[start : line_end or start + self._window]
        is_whole = bool(line_end) or len(window) == self._window
        final = final and not is_whole
        text, end, fault = _UTF8.read(window, False)
        valid, is_legacy = window[:end], bool(fault) and self.lean <= -_SETTLED

        if not self._lanes.settings.allows("utf-8"):
            is_legacy = True
        elif self.lean > 0 and valid:
            if self._in_line + utf8.count_characters(valid) >= utf8.CONVINCING:
                return self._send_utf8(data, start, start + end)
            if trusted := self._trusted(text):
                return self._send_utf8(data, start, start + trusted)
        elif end >= 2 * utf8.CONVINCING and utf8.is_convincing(valid):
            if not self.lean:
                return self._send_utf8(data, start, start + end)
            is_legacy = False
        # Which of several lanes it is, only the whole window can tell.
        if not (is_whole or force or (is_legacy and not self._mixed)):
            return 0
        if is_legacy:
            return self._start_legacy_line(data, start, window, 0, need_model)

        # An unfinished last character is no fault while more may come, or if UTF-8 is expected.
        valid, faults = utf8.survey(window, cut_off=not final or self.lean > 0)
        characters = utf8.count_characters(valid)
        if not (characters or faults or final) and self.lean >= 0:
            return 0
        if self._is_utf8(window, valid, characters, faults, need_model):
            return self._send_utf8(data, start, start + len(window), final)
        return self._start_legacy_line(data, start, window, faults, need_model)

    def _trusted(self, text: str) -> int:
        """The bytes in the leading runs that are complete and plausible, in a UTF-8 stream."""
        before = self._recent[-1:].decode("ascii", "replace")
        suspect = utf8.suspect().search(before + text, len(before))
        plausible = text[: suspect.start() - len(before)] if suspect else text
        return len(plausible.encode().rstrip(_HIGH))

    def _is_utf8(
        self,
        window: bytes,
        valid: bytes,
        characters: int,
        faults: int,
        need_model: Callable[[], None],
    ) -> bool:
        if self._in_line or (self.lean >= _SETTLED and not faults):
            return self._in_line + characters >= faults
        if not characters or faults > 2 * characters:
            return not faults and self.lean > 0
        context = self._context()
        valid = context[-1:] + valid
        if utf8.is_clearly_utf8(valid, faults) and (self.lean >= 0 or utf8.is_unmistakable(valid)):
            return True
        if not self.has_utf8 and self.lean <= 0 and not faults and utf8.is_unheard_of(valid):
            # Too little to go on: a lane can wait for more, and may still find it to be UTF-8.
            return False
        need_model()
        leaning = 1 if self.lean > 0 else -1 if self.lean and not self.has_utf8 else 0
        return self._lanes.prefers_utf8(context + window, leaning)

    def _start_legacy_line(
        self, data: bytes, start: int, window: bytes, faults: int, need_model: Callable[[], None]
    ) -> int:
        need_model()
        if self._mixed or not self._lanes.current:
            self._lanes.enter(self._context(), window, self.offset)
        self.lean = min(self.lean, 0) - max(faults, 1)
        self._is_legacy_line, self._in_line = True, 0
        return self._send_legacy_lines(data, start)

    def _context(self) -> bytes:
        """The ASCII just before the next byte."""
        return self._recent[self._recent.translate(IS_HIGH).rfind(1) + 1 :]

    def _send_utf8(self, data: bytes, start: int, stop: int, final: bool = False) -> int:
        self._lanes.leave_for_utf8()
        piece = data[start:stop]
        text, end, fault = _UTF8.read(piece, final)
        if fault:
            text, end = "", self._output.add_bytes(piece, self.offset, _UTF8, "utf-8", final)
        self.lean = max(self.lean, 0) + max(utf8.count_characters(piece[:end]), 1)
        self.has_utf8 = True
        return self._send_text(data, start, start + end, text)

    def _send_text(self, data: bytes, start: int, end: int, text: str) -> int:
        self._output.add_text(text)
        line = last_line(data, start, end)
        if line:
            self._in_line = 0
        if self._in_line < WINDOW and len(text) != end - start:
            self._in_line = min(
                self._in_line + utf8.count_characters(data[line or start : end]), WINDOW
            )
        self._moved(data, start, end)
        if self._output.queue:
            self._lanes.advance(self.offset)
        return end

    def _send_to_lane(self, data: bytes, start: int, end: int) -> int:
        self._lanes.take(data[start:end], self.offset)
        self._moved(data, start, end)
        return end

    def _moved(self, data: bytes, start: int, end: int) -> None:
        self.offset += end - start
        if end - start >= CONTEXT:
            self._recent = data[end - CONTEXT : end]
        else:
            self._recent = (self._recent + data[start:end])[-CONTEXT:]
