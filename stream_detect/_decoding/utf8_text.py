"""The UTF-8 in a stream of 8-bit text: what may go out at once, and how it goes out."""

from codecs import BOM_UTF8

import cython
from cython import Py_ssize_t as Index

from stream_detect._decoding.damage import CUT_CHARACTER, SURROGATE_PAIR
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.spans import Span
from stream_detect._encodings.patterns import compiled
from stream_detect._encodings.readers import reader_for
from stream_detect._layout.scanning import count_high, first_high
from stream_detect._model.format import UNIT
from stream_detect._probers import utf8
from stream_detect._probers.distribution import distribution
from stream_detect._result import Detection

#: High bytes that show a line to be UTF-8, in a stream that is.
_ENOUGH_ON_A_LINE = 6
#: Nats. Before that, a two-byte character that costs more may start a legacy line, and waits.
_RARE_CHARACTER = 9
_READER = reader_for("utf-8")


@cython.final
@cython.cclass
class Utf8Text:
    has_shown: bool = cython.declare(cython.bint, visibility="public")
    #: How many high bytes of UTF-8 have gone out on the current line.
    on_line: int = cython.declare(Index, visibility="public")
    #: How many bytes the last character that was cut still lacks.
    owed: int = cython.declare(Index, visibility="readonly")
    #: For how many more legacy lines to look for words of UTF-8, since one had both.
    watched_lines: int = cython.declare(Index, visibility="public")
    _stream: Stream

    def __init__(self, stream: Stream) -> None:
        self._stream, self.has_shown, self.on_line, self.owed = stream, False, 0, 0
        self.watched_lines = 0

    @property
    def is_expected(self) -> bool:
        return self.has_shown or self._stream.settings.expects_utf8

    @property
    def may_share_line(self) -> bool:
        """If so, a line is judged in full: on the fast path, a word of UTF-8 could pass unseen."""
        return self.on_line > 0 or self.watched_lines > 0

    def flow(self, start: Index, stop: Index) -> bool:
        """In a stream with no legacy text, take what is valid without waiting for a line end."""
        stream = self._stream
        buffer = stream.buffer
        data = buffer.data
        if not (self.is_expected or self._opens_convincingly(start, stop)):
            return False
        end = utf8.valid_end(data, start, stop)
        if stream.wants_text:
            end = self._first_signature(start, end)
        line = buffer.last_line(start, end)
        tail, on_line = line or start, 0 if line else self.on_line
        if on_line + count_high(data, tail, end) < _ENOUGH_ON_A_LINE:
            end = _first_rare(data, tail, end)
        if end == start:
            return False
        high_bytes = count_high(data, start, end)
        detection = self._detection() if high_bytes else stream.settings.plain_answer
        if high_bytes:
            self.has_shown, self.owed = True, 0
            stream.tally.add(detection, high_bytes)
        if stream.wants_text:
            piece = data[start:end]
            stream.queue.add_text(buffer.base + start, piece, piece.decode(), detection)
        buffer.position, self.on_line = end, on_line + count_high(data, tail, end)
        return True

    def add(self, offset: int, data: bytes, is_junk: bool = False) -> None:
        """Bytes that have been judged to be UTF-8, however damaged, or to be binary data."""
        stream, detection = self._stream, self._detection()
        high_bytes = count_high(data, 0, len(data))
        if is_junk:
            stream.tally.junk += len(data)
        elif high_bytes:
            self.has_shown, self.owed = stream.settings.allows("utf-8"), _owed(data)
            stream.tally.add(detection, high_bytes)
        pieces = compiled(b"(%b)" % SURROGATE_PAIR).split(data) if 0xED in data else [data]
        for index, piece in enumerate(pieces):
            if index % 2:
                self._add_surrogates(offset, piece, detection)
            elif piece:
                self._add_piece(offset, piece, detection)
            offset += len(piece)

    @cython.cfunc
    def _opens_convincingly(self, start: Index, stop: Index) -> bool:
        """Whether the stream's first high bytes show it to be UTF-8 before their line has ended."""
        stream = self._stream
        data: bytes = stream.buffer.data
        if data[start] < 0xC2 or not stream.settings.utf8_answer:
            return False
        end = utf8.valid_end(data, start, min(stop, start + stream.window))
        return end > start and utf8.is_convincing(
            data, start, stream.buffer.next_line(start, end) or end
        )

    def _first_signature(self, start: Index, end: Index) -> int:
        """The index of the first BOM that starts a line, or `end`."""
        buffer = self._stream.buffer
        index = buffer.data.find(0xEF, start, end)
        while index >= 0 and (index := buffer.data.find(BOM_UTF8, index, end)) >= 0:
            if buffer.line_start(index) == index:
                return index
            index += 1
        return end

    def _add_piece(self, offset: int, data: bytes, detection: Detection) -> None:
        stream = self._stream
        reader = _READER if detection.encoding == "utf-8" else reader_for("ascii")
        _, end, is_malformed = reader.read(data, False)
        buffer = stream.buffer
        is_last = buffer.is_final and offset + len(data) == buffer.base + len(buffer.data)
        stream.tally.is_damaged |= is_malformed > 0 or (end < len(data) and not is_last)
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
        settings = self._stream.settings
        return settings.utf8_answer or settings.plain_answer._replace(confidence=0.0)


def _first_rare(valid: bytes, start: Index, stop: Index) -> int:
    """The index of the first rare character, or `stop`."""
    while (start := first_high(valid, start, stop)) < stop:
        character = valid[start : start + 4].decode(errors="ignore")[0]
        if character < "\u0800" and distribution().cost(" " + character) > _RARE_CHARACTER * UNIT:
            break
        start += len(character.encode())
    return start


def _owed(data: bytes) -> int:
    cut = compiled(rb"(%b)\r?\n?\Z" % CUT_CHARACTER).search(data, max(len(data) - 5, 0))
    return 2 + (cut[1][0] >= 0xE0) + (cut[1][0] >= 0xF0) - len(cut[1]) if cut else 0
