"""The UTF-8 in an 8-bit stream: what it has shown, and how much may go out without waiting."""

import re

from stream_detect import _tuning
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.spans import Span, new_span
from stream_detect._encodings.readers import reader_for
from stream_detect._probers import utf8
from stream_detect._probers.patterns import compiled

#: The start of a UTF-8 character, without its end.
CUT_CHARACTER = re.compile(
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})(?![\x80-\xff])"
)
_HIGH = bytes(range(128, 256))
_BOM = "\ufeff"
_CONTINUATION = re.compile(rb"[\x80-\xbf]++")
_CUT_AT_LINE_END = re.compile(rb"(%b)[\r\n]\Z" % CUT_CHARACTER.pattern)
#: Bytes to read after a stop. Each read that does not stop allows more.
_FIRST_REACH, _WHOLE_REACH = 256, 1 << 20


class Utf8Flow:
    def __init__(self, stream: Stream) -> None:
        self._stream, self._buffer = stream, stream.buffer
        self.reader = reader_for("utf-8")
        #: Whether the stream has had UTF-8, and whether since its latest legacy line.
        self.has_shown = self.is_latest = False
        #: Whether so many lines of it have come since then that its words flow again.
        self.is_established = False
        self._lines = 0
        #: The characters of it, beyond ASCII, on the current line. Only the first few are counted.
        self.in_line = 0
        #: How many continuation bytes the next line may start with, of a character cut in two.
        self.owed = 0
        self._reach = _WHOLE_REACH
        self.declare()

    def declare(self) -> None:
        settings = self._stream.settings
        self._is_allowed = settings.utf8_answer() is not None
        self.detection = settings.utf8_answer() or settings.plain_answer()
        self.is_expected: bool = self.has_shown or settings.expects_utf8()

    def note_lines(self, count: int) -> None:
        self.has_shown = self.is_latest = self.is_expected = True
        self.owed = 0
        self._lines += count
        self.is_established = self._lines >= _tuning.UTF8_LINES

    def note_legacy(self) -> None:
        self.is_latest = self.is_established = False
        self._lines = self.owed = 0

    def end_line(self) -> None:
        self.in_line = 0

    def read_lines(self, data: bytes) -> Span | None:
        """Whole lines as one span, if that is how `take` would have them, without rivals."""
        if not self.is_expected:
            return None
        text, length, _ = self.reader.read(data, True)
        if length < len(data) or _BOM in text:
            return None
        self.note_lines(1)
        return new_span((self._buffer.offset, data, text, self.detection, ()))

    def take(self, start: int, stop: int, has_rivals: bool) -> bool:
        """Take the valid UTF-8 at `start` that is beyond doubt, and say whether there was any.

        Without rivals, once UTF-8 is expected, that is every whole line of it.
        """
        buffer = self._buffer
        takes_lines = self.is_expected and not has_rivals
        if takes_lines:
            if stop - start > self._reach:
                stop = buffer.last_line(start, start + self._reach) or stop
        elif self._is_allowed and (self.in_line or self.is_established or not has_rivals):
            stop = min(stop, start + self._stream.window)
            stop = buffer.next_line(start, stop) or stop
        else:
            return False
        text, length, is_stopped = self.reader.read(buffer.data[start:stop], False)
        if _BOM in text:
            text = self._before_bom(start, text)
            length, is_stopped = len(text.encode()), True
        end = start + length
        self._reach = _FIRST_REACH if is_stopped else min(4 * self._reach, _WHOLE_REACH)
        if len(text) == length:
            if self.in_line and buffer.last_line(start, end):
                self.end_line()
            return length > 0 and self._stream.emit(end, text, self.detection)

        line = buffer.last_line(start, end) if takes_lines else 0
        last = buffer.data[line or start : end]
        if not last.isascii():
            may_trust_words = takes_lines or self.in_line > 0 or self.is_established
            in_line = 0 if line else self.in_line
            safe = self._safe_length(line or start, last, in_line, may_trust_words)
            if safe < len(last):
                text, end = text[: -len(last[safe:].decode())], end - len(last) + safe
        if end == start:
            return False
        if takes_lines and stop == len(buffer.data) and not (is_stopped or buffer.is_forced):
            buffer.is_stalled = 0 < stop - end < self._stream.window
        if len(text) < end - start:
            self._note(start, end)
        elif line:
            self.end_line()
        return self._stream.emit(end, text, self.detection)

    def take_as_it_is(self, end: int, is_open: bool) -> bool:
        """The buffer up to `end` is UTF-8, whatever is wrong with it."""
        stream, buffer = self._stream, self._buffer
        data, start = buffer.data, buffer.position
        for pair in compiled(utf8.SURROGATE_PAIR).finditer(data, start, end):
            self._decode(pair.start(), True)
            stream.emit(pair.end(), utf8.joined_surrogates(pair[0]), self.detection)
        self._decode(end, not is_open)
        if buffer.position == start:
            return False
        self._note(start, buffer.position)
        if cut := _CUT_AT_LINE_END.search(data, max(end - 4, start), end):
            self.owed = (2 if cut[1][0] < 0xE0 else 3 if cut[1][0] < 0xF0 else 4) - len(cut[1])
        return True

    def take_owed(self, start: int, end: int) -> bool:
        """If the next high bytes complete the character that was cut, they are damage too."""
        buffer, owed = self._buffer, self.owed
        match = _CONTINUATION.match(buffer.data, start, end)
        if not match or len(match[0]) != owed:
            self.owed = 0
            return False
        self._decode(match.end(), True)
        self._note(start, match.end())
        return True

    def _decode(self, end: int, final: bool) -> None:
        self._stream.decode(end, self.reader, self.detection, final)

    def _note(self, start: int, end: int) -> None:
        """These bytes, which are not all ASCII, have gone out as UTF-8."""
        buffer = self._buffer
        self.note_lines(0 if self.in_line else 1)
        if line := buffer.last_line(start, end):
            self.end_line()
        last = buffer.data[line or start : end]
        if self.in_line < utf8.CONVINCING and not last.isascii():
            self.in_line += max(utf8.count_characters(last), 1)

    def _safe_length(self, start: int, valid: bytes, in_line: int, may_trust_words: bool) -> int:
        """How much of an unfinished line is UTF-8, whatever follows."""
        complete = len(valid.rstrip(_HIGH))
        before = b"" if self._buffer.starts_line(start) else self._buffer.data[start - 1 : start]
        if may_trust_words:
            is_convinced = in_line + utf8.count_characters(valid) >= utf8.CONVINCING
        else:
            is_convinced = utf8.is_convincing(valid)
        if is_convinced:
            # A legacy word later on the line may start with a character that is valid by luck.
            goes_on = not complete and in_line and not before.isascii()
            is_long = utf8.count_characters(valid[complete:]) >= _tuning.RUN_CHARACTERS
            return len(valid) if goes_on or is_long else complete
        if not may_trust_words:
            return 0
        context = before.decode("ascii", "replace")
        text = context + valid.decode()
        suspect = utf8.suspect().search(text, len(context))
        if not suspect:
            return complete
        return len(text[len(context) : suspect.start()].encode().rstrip(_HIGH))

    def _before_bom(self, start: int, text: str) -> str:
        """The text up to the first BOM that starts a line."""
        if text.startswith(_BOM) and self._buffer.starts_line(start):
            return ""
        indexes = [text.find(line_end + _BOM) for line_end in self._buffer.line_ends.decode()]
        return text[: min((index + 1 for index in indexes if index >= 0), default=len(text))]
