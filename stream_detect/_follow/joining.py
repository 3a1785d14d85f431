"""Starting in the middle of a file: what the decoder has missed, and where its last lines begin.

Offsets that are handed on come from the pipeline. Raw bytes are searched only for a place from
which to start decoding.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from stream_detect._decoding.engine import END, NEED_DATA
from stream_detect._errors import LineTooLongError
from stream_detect._follow.files import BLOCK, LogFile
from stream_detect._follow.waits import text_start
from stream_detect._layout.bom import MARKS
from stream_detect._streams.lines import Batch
from stream_detect._streams.pipeline import LinePipeline

#: Bytes that are decoded, at a file's start and before the place where it is joined.
JOIN_SAMPLE = 16 * 1024
_EBCDIC_NEW_LINE = b"\x15"


class Prelude(NamedTuple):
    """A file's first bytes, and those before `offset` unless the first reach that far."""

    start: int
    opening: bytes
    recent: bytes
    offset: int

    @classmethod
    def of(cls, file: LogFile, offset: int, *, nuls_are_text: bool) -> "Prelude":
        start = min(0 if nuls_are_text else text_start(file), offset)
        if offset - start <= 2 * JOIN_SAMPLE:
            return cls(start, file.read_at(start, offset - start), b"", offset)
        opening = file.read_at(start, JOIN_SAMPLE)
        return cls(start, opening, file.read_before(offset, JOIN_SAMPLE), offset)


def join(
    pipeline: LinePipeline, prelude: Prelude, delimiter: str | None, *, skipping: bool
) -> None:
    """Teach `pipeline` from the prelude, and leave it ready for what follows."""
    start, opening, recent, offset = prelude
    encoding = _learn(pipeline, start, opening, "ascii")
    base = offset - len(recent)
    if index := _line_start(recent, base - start, encoding, delimiter):
        encoding = _learn(pipeline, base + index, recent[index:], encoding)
    after_cr = (recent or opening).endswith(_spelled("\r", encoding))
    after_cut = _ends_in_mid_line(recent or opening, encoding, delimiter)
    pipeline.skip_to(offset, after_cr=after_cr, after_cut=after_cut, skipping=skipping)
    # Those were reported long ago, or are not wanted.
    pipeline.engine.replacements.clear()
    pipeline.engine.replacements.total = 0


def _ends_in_mid_line(data: bytes, encoding: str, delimiter: str | None) -> bool:
    """A mistake would swallow an empty line, so a line end counts in any likely encoding."""
    endings = [delimiter] if delimiter else ["\n", "\r"]
    encodings = encoding, "utf-8", "utf-16-le", "utf-16-be", "utf-32-le"
    spellings = [_spelled(ending, name) for ending in endings for name in encodings]
    return data not in (b"", *MARKS) and not data.endswith((*spellings, _EBCDIC_NEW_LINE))


def _learn(pipeline: LinePipeline, offset: int, data: bytes, encoding: str) -> str:
    """Returns the encoding of the last line."""
    pipeline.skip_to(offset)
    pipeline.receive(data)
    last = deque(_batches(pipeline, flush=True), maxlen=1)
    return last[0].records()[-1].encoding if last else encoding


def _batches(pipeline: LinePipeline, *, flush: bool) -> Iterator[Batch]:
    """Errors in these lines are nobody's concern."""
    while True:
        yield from (item for item in drain(pipeline) if isinstance(item, Batch))
        if not (flush and pipeline.is_on_the_clock):
            return
        pipeline.flush()


def drain(pipeline: LinePipeline) -> Iterator[Batch | UnicodeError | LineTooLongError]:
    """All that comes out until more bytes are needed."""
    while True:
        try:
            event = pipeline.next_event()
        except (UnicodeError, LineTooLongError) as error:
            yield error
            continue
        if isinstance(event, list):
            yield pipeline.batch
        elif event is NEED_DATA or event is END:
            return


def _spelled(text: str, encoding: str) -> bytes:
    """Without the announcement that some encodings put first."""
    return (text * 2).encode(encoding, "replace")[len(text.encode(encoding, "replace")) :]


def _line_start(data: bytes, distance: int, encoding: str, delimiter: str | None) -> int | None:
    """Past the first line end in `data`, which lies `distance` bytes into the text."""
    endings = [delimiter] if delimiter else ["\n", "\r"]
    unit = len(_spelled("\n", encoding))
    own = [(_spelled(ending, encoding), unit) for ending in endings]
    # The log may have switched since its opening, at an offset of either parity.
    wide = "utf-16-be" if data.endswith(_spelled(endings[0], "utf-16-be")) else "utf-16-le"
    switched = [(_spelled(endings[0], name), 1) for name in (wide, "utf-8")]
    in_order = [*own, *switched] if unit > 1 or delimiter else [switched[0], *own, switched[1]]
    for ending, alignment in in_order:
        index = data.find(ending)
        while index >= 0 and (distance + index) % alignment:
            index = data.find(ending, index + 1)
        if index >= 0:
            return index + len(ending)
    return None


class LastLines(NamedTuple):
    """Finds where a file's last complete `lines` begin. It blocks."""

    lines: int
    new_pipeline: Callable[[], LinePipeline]
    delimiter: str | None

    def find(self, file: LogFile) -> int:
        start = 0 if "\0" in (self.delimiter or "") else text_start(file)
        size = file.size()
        opening, last = file.read_at(start, JOIN_SAMPLE), file.read_before(size, JOIN_SAMPLE)
        if not (self.lines or self.delimiter) and _ends_plainly(opening, last):
            return size
        pipeline = self.new_pipeline()
        encoding = _learn(pipeline, start, opening, "ascii")
        reach = JOIN_SAMPLE
        while (base := size - reach) > start + JOIN_SAMPLE:
            block = file.read_at(base, min(reach, BLOCK))
            if index := _line_start(block, base - start, encoding, self.delimiter):
                starts = self._line_starts(pipeline, file, base + index, size)
                if len(starts) > self.lines:
                    return starts[0]
            reach *= 2
        return self._line_starts(self.new_pipeline(), file, start, size)[0]

    def _line_starts(
        self, pipeline: LinePipeline, file: LogFile, start: int, end: int
    ) -> deque[int]:
        starts = deque([start], maxlen=self.lines + 1)
        pipeline.skip_to(start)
        for offset in range(start, end, BLOCK):
            pipeline.receive(file.read_at(offset, min(BLOCK, end - offset)))
            for batch in _batches(pipeline, flush=offset + BLOCK >= end):
                starts.extend(batch.bounds()[1:])
        # A line that is too long comes in no batch.
        starts[-1] = max(starts[-1], pipeline.offset())
        return starts


def _ends_plainly(opening: bytes, last: bytes) -> bool:
    """In an LF that cannot be half of a wide character, or HZ's sign that the line goes on."""
    is_wide = b"\0" in opening or b"\0" in last or opening.startswith((b"\xff\xfe", b"\xfe\xff"))
    return last.endswith(b"\n") and not last.endswith(b"~\n") and not is_wide
