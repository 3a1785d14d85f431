"""The mode that a stream starts in, and the one that it ends in if it is not text."""

from typing import NoReturn

from stream_detect._decoding.modes import TO_EIGHT_BIT, Mode, ModeName, Stream, Switch
from stream_detect._decoding.spans import Span
from stream_detect._errors import binary_data_error
from stream_detect._layout.opening import (
    LONGEST_OPENING,
    PADDING,
    PLAIN,
    Layout,
    Opening,
    judge_opening,
)
from stream_detect._layout.scanning import piece

_LONGEST_BOM = 4
#: No more leading NULs than this wait, since the buffer copies them with each new chunk.
_MOST_PADDING, _MOST_PADDING_WITHOUT_TEXT = 1 << 24, 1 << 14


class OpeningMode(Mode):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        #: Leading NULs that say nothing about what follows. They wait in case that is UTF-16.
        self._padding = 0
        #: Those that were let go where no text is wanted. They still count for such UTF-16.
        self._uncounted = 0

    def step(self) -> bool | Switch:
        stream, buffer = self._stream, self._stream.buffer
        data, start = buffer.data, buffer.position
        limit = max(stream.max_hold, 2 * _LONGEST_BOM)
        may_pad = not data[start] and stream.delimiter != "\0"
        most_padding = _MOST_PADDING if stream.wants_text else _MOST_PADDING_WITHOUT_TEXT
        while (
            may_pad
            and self._padding + len(PADDING) <= limit
            and data.startswith(PADDING, start + self._padding)
        ):
            self._padding += len(PADDING)
            if self._padding == most_padding:
                self._uncounted += 0 if stream.wants_text else most_padding
                return self._release_nuls(most_padding)
        head = piece(
            data, start + self._padding, start + min(self._padding + LONGEST_OPENING, limit)
        )
        is_full = self._padding + len(head) == limit
        must_decide = buffer.is_forced or is_full
        if may_pad and must_decide and not head.strip(b"\0") and (is_full or not buffer.is_final):
            return self._release_nuls(self._padding + len(head))
        is_final = buffer.is_final or is_full
        opening = judge_opening(head, stream.settings, must_decide, is_final, stream.delimiter)
        if opening is PLAIN and buffer.is_forced and not is_final:
            stream.second_opening = range(
                buffer.base + len(data), buffer.offset() + LONGEST_OPENING
            )
        return self._leave(opening) if opening else False

    def flush(self) -> None:
        if self._stream.buffer.is_final:
            self._padding = 0

    def _release_nuls(self, count: int) -> bool:
        """Let them go, in fours so that wide units stay aligned."""
        stream = self._stream
        count, self._padding = count - count % _LONGEST_BOM, 0
        return count > 0 and stream.emit_ascii(stream.buffer.position + count)

    def _leave(self, opening: Opening) -> Switch:
        stream, buffer = self._stream, self._stream.buffer
        if opening is PLAIN and stream.settings.header != "hz":
            return TO_EIGHT_BIT
        layout, detection, form, bom, noise = opening
        if layout is Layout.BINARY:
            return Switch(ModeName.BINARY) if stream.refuses_binary else TO_EIGHT_BIT
        if layout is Layout.EBCDIC:
            return Switch(ModeName.EBCDIC)
        if (bom or noise) and self._padding:
            self._release_nuls(self._padding)
        if noise:
            data = buffer.data[buffer.position : buffer.position + noise]
            span = Span(buffer.offset(), data, "\ufffd" * noise, stream.settings.plain_answer)
            stream.add_damaged(span, [(index, index, 1) for index in range(noise)])
            buffer.position = buffer.floor = buffer.position + noise
        if not (detection and form):
            return (
                Switch(ModeName.ESCAPED, None, "hz")
                if stream.settings.header == "hz"
                else TO_EIGHT_BIT
            )
        if bom:
            stream.tally.bom = form, detection
            # Python's codecs strip a BOM only if it comes first.
            stream.tally.is_damaged |= buffer.offset() > 0
            stream.drop_bom(bom, detection._replace(encoding=form))
        elif self._uncounted:
            stream.tally.add(detection, self._uncounted)
        if layout is Layout.ASCII:
            return Switch(ModeName.EIGHT_BIT, detection, form)
        return Switch(
            ModeName.UTF16 if form.startswith("utf-16") else ModeName.FIXED, detection, form
        )


class BinaryMode(Mode):
    def __init__(self, stream: Stream) -> None:
        self._buffer = stream.buffer

    def step(self) -> NoReturn:
        raise binary_data_error(self._buffer.data)
