"""The mode for EBCDIC: one source takes it all, as there is no ASCII or UTF-8 to switch to."""

import re

from stream_detect import _tuning
from stream_detect._decoding.guess import guess
from stream_detect._decoding.modes import Stream, Switch
from stream_detect._decoding.ration import Ration
from stream_detect._encodings.stateless import single_byte_reader
from stream_detect._model import load, loading
from stream_detect._result import Detection

LINE_ENDS = b"\r\x15\x25"
_LINE_END = re.compile(b"[%b]" % LINE_ENDS)
#: Fixed-width records have no line ends, so they are weighed this often. In bytes.
_STRETCH = 128


class EbcdicMode:
    def __init__(self, stream: Stream) -> None:
        with loading:
            from stream_detect._decoding.source import Source, as_received

        self._stream = stream
        self._source = Source(stream, is_ebcdic=True)
        self._scoring = Ration(_tuning.FULL_SCORING_BURST)
        #: Reads what all the pages share, and stops at the rest.
        self._shared = single_byte_reader(
            "cp1140", False, as_received(bytes(range(128, 256)), True)
        )
        self._context = b""
        self._unweighed = guess(b"", stream.settings, is_ebcdic=True)

    def enter(self, switch: Switch) -> None:
        pass

    def step(self) -> bool:
        stream, buffer, source = self._stream, self._stream.buffer, self._source
        data, start = buffer.data, buffer.position
        if not source.held:
            reader = source.reader if source.is_settled else self._shared
            text, end, _ = reader.read_from(data, start, True)
            if end > start:
                self._context = (self._context + data[start:end])[-_tuning.CONTEXT_BYTES :]
                return stream.emit(end, text, self._latest())
        stop = start + min(_STRETCH, stream.window)
        line_end = _LINE_END.search(data, start, stop)
        if not (line_end or stop <= len(data) or buffer.is_forced):
            return False
        end = line_end.end() if line_end else min(stop, len(data))
        source.take(end, is_open=False)
        source.add_evidence((self._context + data[start:end]).translate(load().ebcdic_to_ascii))
        self._context = b""
        if self._scoring.take(buffer.offset, _tuning.FULL_SCORING_PRICE):
            source.weigh()
        if source.held and buffer.offset - source.held[0].offset >= stream.hold_limit:
            source.release(settle=True)
        return True

    def flush(self) -> None:
        if self._source.held:
            self._source.release(settle=False)

    def result(self) -> Detection:
        statistics = self._source.statistics
        return statistics.answer() if self._source.held else self._latest()

    def may_hold_prompt(self) -> bool:
        return self._source.is_settled

    def _latest(self) -> Detection:
        return self._source.detection if self._source.statistics.readings else self._unweighed
