"""The UTF-8 in a stream of 8-bit text: what may go out at once, and how it goes out."""

from codecs import BOM_UTF8

from stream_detect._decoding.damage import SURROGATE_PAIR
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.spans import Span
from stream_detect._encodings.patterns import compiled
from stream_detect._encodings.readers import reader_for
from stream_detect._layout.scanning import count_high, find, first_high, next_line, piece
from stream_detect._model.format import UNIT
from stream_detect._probers.distribution import distribution
from stream_detect._probers.utf8 import cut_start, is_convincing, valid_end
from stream_detect._result import Detection

#: High bytes that show a line to be UTF-8, in a stream that is.
_ENOUGH_ON_A_LINE = 6
#: Nats. Before that, a two-byte character that costs more may start a legacy line, and waits.
_RARE_CHARACTER = 9
_READER = reader_for("utf-8")


class Utf8Text:
    def __init__(self, stream: Stream) -> None:
        self._stream, self.has_shown = stream, False
        #: How many high bytes of UTF-8 have gone out on the current line.
        self.on_line = 0
        #: How many bytes the last character that was cut still lacks.
        self.owed = 0
        #: For how many more legacy lines to look for words of UTF-8, since one had both.
        self.watched_lines = 0
        #: How many valid lines wait in the queue, in case they are legacy text.
        self.doubtful_lines = 0

    def is_expected(self) -> bool:
        return self.has_shown or self._stream.settings.expects_utf8

    def may_share_line(self) -> bool:
        """If so, a line is judged in full: on the fast path, a word of UTF-8 could pass unseen."""
        return self.on_line > 0 or self.watched_lines > 0

    def flow(self, start: int, stop: int) -> bool:
        """In a stream with no legacy text, take what is valid without waiting for a line end."""
        stream = self._stream
        buffer = stream.buffer
        data = buffer.data
        if not (self.is_expected() or self._opens_convincingly(start, stop)):
            return False
        end = valid_end(data, start, stop)
        if stream.wants_text:
            end = self._first_signature(start, end)
        line = buffer.last_line(start, end)
        tail, on_line = line or start, 0 if line else self.on_line
        end = _end_of_sure(data, tail, end, _ENOUGH_ON_A_LINE - on_line, stream.window)
        if end == start:
            return False
        high_bytes = count_high(data, start, end)
        detection = self._detection() if high_bytes else stream.settings.plain_answer
        if high_bytes:
            self.has_shown, self.owed = True, 0
            stream.tally.add(detection, high_bytes)
        if stream.wants_text:
            valid = piece(data, start, end)
            stream.queue.add_text(buffer.base + start, valid, valid.decode(), detection)
        buffer.position, self.on_line = end, on_line + count_high(data, tail, end)
        return True

    def add(self, offset: int, data: bytes, is_junk: bool) -> None:
        """Bytes that have been judged to be UTF-8, however damaged, or to be binary data."""
        stream, detection = self._stream, self._detection()
        high_bytes = count_high(data, 0, len(data))
        if is_junk:
            stream.tally.add_junk(offset, len(data))
        elif high_bytes:
            self.has_shown, self.owed = stream.settings.utf8_answer is not None, _owed(data)
            stream.tally.add(detection, high_bytes)
        self.send(offset, data, detection)

    def send(self, offset: int, data: bytes, detection: Detection) -> None:
        """Queue their text, without counting them."""
        parts = compiled(b"(%b)" % SURROGATE_PAIR).split(data) if 0xED in data else [data]
        for index, part in enumerate(parts):
            if index % 2:
                self._add_surrogates(offset, part, detection)
            elif part:
                self._add_part(offset, part, detection)
            offset += len(part)

    def _opens_convincingly(self, start: int, stop: int) -> bool:
        """Whether the stream's first high bytes show it to be UTF-8 before their line has ended."""
        stream = self._stream
        data = stream.buffer.data
        if data[start] < 0xC2 or not stream.settings.utf8_answer:
            return False
        end = valid_end(data, start, min(stop, start + stream.window))
        return end > start and is_convincing(
            data, start, next_line(data, start, end, stream.buffer.line_ends) or end
        )

    def _first_signature(self, start: int, end: int) -> int:
        """The index of the first BOM that starts a line, or `end`."""
        buffer = self._stream.buffer
        index = find(buffer.data, 0xEF, start, end)
        while index < end and (index := buffer.data.find(BOM_UTF8, index, end)) >= 0:
            if buffer.line_start(index) == index:
                return index
            index += 1
        return end

    def _add_part(self, offset: int, data: bytes, detection: Detection) -> None:
        stream = self._stream
        reader = _READER if detection.encoding == "utf-8" else reader_for("ascii")
        if not stream.tally.is_damaged:
            (_, end, is_malformed), buffer = reader.read(data, False), stream.buffer
            is_last = buffer.is_final and offset + len(data) == buffer.base + len(buffer.data)
            stream.tally.is_damaged = is_malformed > 0 or (end < len(data) and not is_last)
        stream.add_bytes(offset, data, reader, detection)

    def _add_surrogates(self, offset: int, pair: bytes, detection: Detection) -> None:
        halves = pair.decode(errors="surrogatepass")
        text = halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
        # Python's codec refuses them.
        self._stream.tally.is_damaged = True
        if self._stream.wants_text:
            self._stream.queue.items.append(Span(offset, pair, text, detection))

    def _detection(self) -> Detection:
        """Where the candidates allow no high bytes at all, they are damage in ASCII."""
        return self._stream.settings.utf8_answer or self._stream.settings.plain_answer._replace(
            confidence=0.0
        )


def _end_of_sure(valid: bytes, start: int, stop: int, needed: int, window: int) -> int:
    """`stop`, or the first rare character that has not `needed` high bytes by its window's end."""
    while needed > 0 and (start := first_high(valid, start, stop)) < stop:
        end = stop if stop <= start + window else valid_end(valid, start, start + window)
        if count_high(valid, start, end) >= needed:
            break
        character = valid[start : start + 4].decode(errors="ignore")[0]
        if character < "\u0800" and distribution().cost(" " + character) > _RARE_CHARACTER * UNIT:
            return start
        size = len(character.encode())
        start, needed = start + size, needed - size
    return stop


def _owed(data: bytes) -> int:
    end = len(data.removesuffix(b"\n").removesuffix(b"\r"))
    start = cut_start(data, 0, end)
    if start == end:
        return 0
    return 2 + (data[start] >= 0xE0) + (data[start] >= 0xF0) - (end - start)
