"""The mode for EBCDIC: every line is legacy text, until one is plainly not EBCDIC."""

from stream_detect._decoding.hold_queue import RawLine
from stream_detect._decoding.legacy import LegacyLines
from stream_detect._decoding.modes import TO_EIGHT_BIT, Mode, Stream, Switch
from stream_detect._encodings.patterns import compiled
from stream_detect._layout import binary, costs
from stream_detect._settings import Settings

#: EBCDIC's own, and that of ASCII, in case the stream has gone over to it.
LINE_ENDS = b"\r\x15\x25\n"
_LINE = rb"[^%b]*+(?:\r\n?|[%b])" % (LINE_ENDS, LINE_ENDS)
#: The ASCII at a line's end, if it has ASCII's space or LF. In EBCDIC those are rare controls.
#: It starts after the padding of the last record, which would read as a row of `@`.
_ASCII_TAIL = rb"(?<![\0-\x7f])(?>[!-~]*@@|)((?=[\0-\x7f]*[ \n])[\0-\x7f]*+)\Z"
#: The bytes of a line that are weighed, and the nats by which they must be better as 8-bit text.
_SAMPLE, _PLAINLY_BETTER = 64, 50


class EbcdicMode(Mode):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.legacy = LegacyLines(stream, is_ebcdic=True)

    def step(self) -> bool | Switch:
        stream, buffer = self._stream, self._stream.buffer
        data, start = buffer.data, buffer.position
        stop = start + stream.window
        match = compiled(_LINE).match(data, start, stop)
        is_whole = match and (match.end() < len(data) or not match[0].endswith(b"\r"))
        if not (is_whole or stop <= len(data) or buffer.is_forced):
            return False
        line = match[0] if match else data[start:stop]
        if 32 in line or 10 in line:
            if _has_left_ebcdic(line, stream.settings):
                self.flush()
                buffer.floor = start
                return TO_EIGHT_BIT
            tail = compiled(_ASCII_TAIL).search(line)
            if tail and tail.start(1) and _has_left_ebcdic(tail[1], stream.settings):
                line = line[: tail.start(1)]
        buffer.position += self.legacy.take(RawLine(line, 0, buffer.offset(), False))
        if stream.held_from is not None:
            if stream.has_held_too_long():
                self.flush()
            elif not self.legacy.is_holding():
                stream.held_from = None
        return True

    def flush(self) -> None:
        self.legacy.release()
        self._stream.held_from = None


def _has_left_ebcdic(line: bytes, settings: Settings) -> bool:
    sample = line[:_SAMPLE]
    if binary.non_text(sample) or not settings.allows_ascii_layout:
        return False
    lead = costs.as_ebcdic(sample, settings) - costs.as_eight_bit(sample, settings)
    return lead > _PLAINLY_BETTER
