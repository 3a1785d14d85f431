"""The mode that a stream starts in, and the one that it ends in if it is not text."""

from typing import NoReturn

from stream_detect._decoding.guess import guess
from stream_detect._decoding.modes import Mode, Stream, Switch
from stream_detect._errors import binary_data_error
from stream_detect._probers.opening import LONGEST_OPENING, PADDING, Layout, Opening, judge_opening
from stream_detect._result import BINARY, Detection

_PRINTABLE = bytes(range(32, 127)) + b"\t\n\r\x1b"
_LONGEST_BOM = 4
_EIGHT_BIT = Switch(Mode.EIGHT_BIT)


class OpeningMode:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        #: Leading NULs that say nothing about what follows. They wait in case that is UTF-16.
        self._padding = 0

    def enter(self, switch: Switch) -> None:
        pass

    def step(self) -> bool | Switch:
        stream, buffer = self._stream, self._stream.buffer
        data, start = buffer.data, buffer.position
        limit = max(stream.max_hold, 2 * _LONGEST_BOM)
        while self._padding + len(PADDING) <= limit and data.startswith(
            PADDING, start + self._padding
        ):
            self._padding += len(PADDING)
        head = data[start + self._padding : start + min(self._padding + LONGEST_OPENING, limit)]
        is_full = self._padding + len(head) == limit
        must_decide = buffer.is_forced or is_full
        if must_decide and not head.strip(b"\0") and (is_full or not buffer.is_final):
            return self._release_nuls(self._padding + len(head))
        opening = self._judge(head, must_decide, buffer.is_final or is_full)
        return self._leave(opening) if opening else False

    def flush(self) -> None:
        if self._stream.buffer.is_final:
            self._padding = 0

    def result(self) -> Detection:
        buffer, settings = self._stream.buffer, self._stream.settings
        head = buffer.data[buffer.position + self._padding :]
        opening = self._judge(head, True, False) if head else None
        if opening and opening.layout is Layout.BINARY:
            return BINARY
        if opening and opening.detection:
            return opening.detection
        return guess(head, settings, is_ebcdic=bool(opening and opening.layout is Layout.EBCDIC))

    def may_hold_prompt(self) -> bool:
        buffer = self._stream.buffer
        return not buffer.data[buffer.position :].translate(None, _PRINTABLE)

    def _judge(self, head: bytes, force: bool, final: bool) -> Opening | None:
        settings, delimiter = self._stream.settings, self._stream.delimiter
        return judge_opening(head, settings, force=force, final=final, delimiter=delimiter)

    def _release_nuls(self, count: int) -> bool:
        """Let them go, in fours so that wide units stay aligned."""
        stream = self._stream
        count, self._padding = count - count % _LONGEST_BOM, 0
        end = stream.buffer.position + count
        return count > 0 and stream.emit(end, "\0" * count, stream.settings.plain_answer())

    def _leave(self, opening: Opening) -> Switch:
        stream, buffer = self._stream, self._stream.buffer
        layout, detection, form, bom, noise = opening
        if layout is Layout.BINARY:
            return Switch(Mode.BINARY) if stream.refuses_binary else _EIGHT_BIT
        if layout is Layout.EBCDIC:
            return Switch(Mode.EBCDIC)
        if (bom or noise) and self._padding:
            self._release_nuls(self._padding)
        if noise:
            for index in range(buffer.position, buffer.position + noise):
                byte = buffer.data[index : index + 1]
                stream.queue.add_fault(buffer.base + index, byte, stream.settings.plain_answer())
            buffer.position = buffer.floor = buffer.position + noise
        if not (detection and form):
            return (
                Switch(Mode.ESCAPED, None, "hz") if stream.settings.header == "hz" else _EIGHT_BIT
            )
        if bom:
            stream.drop_bom(bom, detection._replace(encoding=form))
        if layout is Layout.ASCII:
            return Switch(Mode.EIGHT_BIT, detection, form)
        return Switch(Mode.UTF16 if form.startswith("utf-16") else Mode.FIXED, detection, form)


class BinaryMode:
    def __init__(self, stream: Stream) -> None:
        self._buffer = stream.buffer

    def enter(self, switch: Switch) -> None:
        pass

    def step(self) -> NoReturn:
        raise binary_data_error(self._buffer.data)

    def flush(self) -> None:
        pass

    def result(self) -> Detection:
        return BINARY

    def may_hold_prompt(self) -> bool:
        return False
