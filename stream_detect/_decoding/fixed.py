"""The mode for one named encoding: the caller's, which is an order, or UTF-32."""

from stream_detect._decoding.modes import MALFORMED_STEP, TO_EIGHT_BIT, Mode, Stream, Switch
from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import WITHOUT_BOM
from stream_detect._layout.bom import BOMS
from stream_detect._result import Evidence

_BOM = "\ufeff"


class FixedMode(Mode):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def enter(self, switch: Switch) -> None:
        assert switch.detection and switch.form
        self._result = switch.detection
        self._is_order = switch.detection.evidence is Evidence.CALLER
        #: Those that may yet come, and choose the form.
        self._boms = self._own_boms = [bom for bom in BOMS if bom.name == switch.form]
        self._starts_line = True
        self._use(WITHOUT_BOM.get(switch.form, switch.form))

    def step(self) -> bool | Switch:
        stream, buffer = self._stream, self._stream.buffer
        if self._boms:
            return self._read_bom()
        data, start = buffer.data, buffer.position
        text, end, is_malformed = self._reader.read_from(data, start, False)
        if not self._is_order:
            if self._starts_line and text.startswith(_BOM):
                return stream.drop_bom(4, self._detection)
            if self._starts_line and is_malformed and not text:
                buffer.floor = start
                return TO_EIGHT_BIT
            if length := text.find("\n" + _BOM) + 1:
                text, end = text[:length], start + 4 * length
            self._starts_line = text.endswith("\n") if text else self._starts_line
        if end > start:
            return stream.emit(end, text, self._detection)
        if not (is_malformed or buffer.is_final):
            return False
        end = start + (MALFORMED_STEP if self._is_order else 4)
        is_last = buffer.is_final and end >= len(data)
        return stream.decode(end, self._reader, self._detection, is_last)

    def flush(self) -> None:
        if self._stream.buffer.is_final:
            self._starts_line = True
            if self._stream.has_messages:
                # Each was encoded by itself, and so has a BOM of its own.
                self._boms = self._own_boms

    def _use(self, form: str) -> None:
        self._reader, self._detection = reader_for(form), self._result._replace(encoding=form)

    def _read_bom(self) -> bool:
        buffer = self._stream.buffer
        for mark, _, form in self._boms:
            head = buffer.data[buffer.position : buffer.position + len(mark)]
            if head == mark:
                self._use(form)
                self._stream.drop_bom(len(mark), self._detection)
                break
            if mark.startswith(head) and not buffer.is_final:
                return False
        self._boms = []
        return True
