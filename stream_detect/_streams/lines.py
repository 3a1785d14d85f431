"""Spans to lines, without I/O.

Only LF, CRLF and CR end a line, unless the caller names a delimiter. `str.splitlines` would also
break at form feeds, U+0085 and U+2028, which are ordinary content in a log.

Lines are cut from a span's text in bulk. Their offsets are worked out only if somebody asks.
"""

import re
from collections import deque
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

from stream_detect._decoding.spans import Span
from stream_detect._errors import DecodeError, LineTooLongError
from stream_detect._result import Detection, Evidence
from stream_detect._streams.replies import applies_to_ascii

T = TypeVar("T")

DEFAULT_MAX_LINE = 16 * 1024 * 1024

#: The most lines in a batch. Other tasks get no turn during one, and making more records than
#: this at once sets off the garbage collector.
_MOST_LINES, _MOST_RECORDS = 4096, 512
#: An unfinished line is kept in pieces of about this many characters, so that adding stays cheap.
_PIECE = 4096
_LINE_END = re.compile(r"\r\n?|\n")
_ASCII = Detection("ascii", 1.0, None, Evidence.CODING_SCHEME)


class Line(NamedTuple):
    """A line and where it came from. `offset` and `end` count bytes, its ending included."""

    text: str
    offset: int
    end: int
    encoding: str
    confidence: float
    #: These two are for the lines of a log.
    path: str | None = None
    file_id: str | None = None


class _LineEnds:
    """The stream offsets just past the `count` line ends in one span."""

    __slots__ = ("_carried", "_count", "_offsets", "delimiter", "span")

    def __init__(self, span: Span, count: int, delimiter: str | None, carried: str) -> None:
        self.span = span
        self._count, self.delimiter, self._carried = count, delimiter, carried
        self._offsets: list[int] | None = None

    def offsets(self) -> list[int]:
        if self._offsets is None:
            self._offsets = self._find()
        return self._offsets

    def _find(self) -> list[int]:
        text, delimiter = self.span.text, self.delimiter
        last_characters = delimiter[-1] if delimiter else "\r\n"
        offsets = self.span.ends(last_characters)
        if len(offsets) == self._count:
            return offsets
        if not delimiter and len(offsets) == 2 * self._count:
            return offsets[1::2]
        # Only some of those characters end a line.
        indexes = (match.end() for match in re.finditer(f"[{re.escape(last_characters)}]", text))
        offset_at = dict(zip(indexes, offsets, strict=True))
        endings = re.finditer(
            re.escape(delimiter) if delimiter else _LINE_END, self._carried + text
        )
        return [offset_at[ending.end() - len(self._carried)] for ending in endings]


#: A place in the stream: an offset, or one of a span's line ends.
_Place: TypeAlias = int | tuple[_LineEnds, int]


def _offset_of(place: _Place) -> int:
    return place if isinstance(place, int) else place[0].offsets()[place[1]]


class Batch:
    """Lines that follow each other. As they are cut, all but the first lie wholly in one span."""

    __slots__ = ("_bounds", "_first_detection", "_records", "_start", "end", "lines")

    def __init__(
        self, lines: list[str], start: _Place, end: _Place, first_detection: Detection = _ASCII
    ) -> None:
        self.lines, self._start, self.end = lines, start, end
        self._first_detection = first_detection
        self._bounds: list[int] | None = None
        self._records: list[Line] | None = None

    @classmethod
    def of(cls, records: list[Line]) -> "Batch":
        """For text that has been put together from several spans."""
        batch = cls([line.text for line in records], records[0].offset, records[-1].end)
        batch._bounds = [records[0].offset] + [line.end for line in records]
        batch._records = records
        return batch

    def bounds(self) -> list[int]:
        """Where each line starts, and then where the last one ends."""
        if self._bounds is None:
            count = len(self.lines)
            self._bounds = [_offset_of(self._start)] if count else []
            if isinstance(self.end, int):
                self._bounds.append(self.end)
            else:
                ends, last = self.end
                self._bounds += ends.offsets()[last + 1 - max(count, 1) : last + 1]
        return self._bounds

    def labels(self, label: Callable[[str | None, float], T]) -> list[T]:
        """What `label` makes of each line's encoding and confidence. It is called once for many."""
        if self._records:
            label = cache(label)
            return [label(line.encoding, line.confidence) for line in self._records]
        first = label(*self._first_detection[:2])
        if isinstance(self.end, int) or len(self.lines) == 1:
            return [first]
        ends = self.end[0]
        detection = ends.span.detection
        usual = label(*detection[:2])
        may_be_ascii = (ends.delimiter or "").isascii() and not applies_to_ascii(detection)
        plain = label(*_ASCII[:2]) if may_be_ascii else usual
        is_ascii = str.isascii
        labels = [plain if is_ascii(line) else usual for line in self.lines]
        labels[0] = first
        return labels

    def records(self, path: str | None = None, file_id: str | None = None) -> list[Line]:
        return _records(self.lines, self.bounds(), self.labels(lambda *pair: pair), path, file_id)


def _records(
    texts: list[str], bounds: list[int], labels: list[Any], path: str | None, file_id: str | None
) -> list[Line]:
    # Line's own constructor takes three times as long.
    new, kind, records = tuple.__new__, Line, []
    for index in range(len(texts)):
        encoding, confidence = labels[index]
        fields = texts[index], bounds[index], bounds[index + 1], encoding, confidence, path, file_id
        records.append(new(kind, fields))
    return records


def _split_at_line_ends(text: str, keepends: bool) -> list[str]:
    """Like `str.split`, at LF, CRLF and CR."""
    lines, start, index = [], 0, -1
    for character in text:
        index += 1
        if character > "\r" or index < start or character not in "\r\n":
            continue
        is_crlf = character == "\r" and index + 1 < len(text) and text[index + 1] == "\n"
        end = index + 1 + is_crlf
        lines.append(text[start : end if keepends else index])
        start = end
    lines.append(text[start:])
    return lines


class LineSplitter:
    """`feed` it a span, then `take` lines until there are none.

    To join a stream at `offset`, say whether the text before it ended in CR or in mid-line, and
    whether the line that starts there is to be skipped.
    """

    def __init__(
        self,
        *,
        keepends: bool = False,
        max_line: int = DEFAULT_MAX_LINE,
        delimiter: str | None = None,
        offset: int = 0,
        after_cr: bool = False,
        after_cut: bool = False,
        skipping: bool = False,
    ) -> None:
        if max_line < 1:
            raise ValueError(f"max_line must be at least 1, not {max_line!r}")
        if delimiter is not None and not isinstance(delimiter, str):
            raise TypeError(f"delimiter must be a str, not {type(delimiter).__name__}")
        if delimiter == "":
            raise ValueError("delimiter is empty: pass None for LF, CRLF and CR")
        self._keepends, self._max_line, self._delimiter = keepends, max_line, delimiter
        self._ascii_delimiter = not delimiter or delimiter.isascii()
        #: If so, as with `keepends`, a line that ends in CR waits to see if an LF belongs to it.
        self.wants_records = False
        #: Whether the last line in the queue is waiting so.
        self.awaits_lf = False
        self._after_cr = after_cr and not delimiter
        self._queue: deque[Batch | Exception] = deque()

        # The unfinished line. Its text is the pieces, the rest, and what may start a delimiter.
        self._pieces: list[str] = []
        self._rest = self._carried = ""
        self._length = 0
        self._start: _Place = offset
        self._end = offset
        self._detection = _ASCII
        self._dropping = skipping
        #: After a `cut`, how many characters of `_carried` have been delivered with it.
        self._cut: int | None = 0 if after_cut else None

        #: The batch that was taken last.
        self.batch = Batch([], offset, offset)
        #: The line after that batch has been reported as too long.
        self.skipping = skipping

    def feed(self, span: Span) -> None:
        text = span.text
        self._end = span.offset + len(span.data)
        if not text:
            if span.is_bom and not (self._length or self._carried):
                self._start = self._end
            return
        lines = self._split(self._carried + text)
        rest = lines.pop()
        was_awaiting, self.awaits_lf = self.awaits_lf, False
        ends_in_cr = text[-1] == "\r" and not self._delimiter
        if lines:
            last_must_wait = ends_in_cr and (self._keepends or self.wants_records)
            self._add_lines(span, lines, was_awaiting, last_must_wait)
            self._carried = ""
        self._after_cr = ends_in_cr
        if rest:
            self._note_encoding(span, rest if lines else text)
            self._add_to_unfinished(rest)

    def take(self) -> list[str] | None:
        """The next lines, if any. Raises each error in its place."""
        queue = self._queue
        while len(queue) > self.awaits_lf:
            batch = queue.popleft()
            if isinstance(batch, Exception):
                self.skipping = self.skipping or isinstance(batch, LineTooLongError)
                raise batch
            self.batch, self.skipping = batch, False
            if batch.lines:
                return batch.lines
        return None

    def interrupt(self, error: DecodeError) -> None:
        """The error takes the text of its line so far, and the rest of the line comes after it."""
        error.text = self.abandon()
        self._start = self._end = error.offset + len(error.object)
        self._queue.append(error)

    def abandon(self) -> str:
        """Give up the unfinished line, and return its text."""
        self._after_cr = self.awaits_lf = False
        text = "" if self._dropping else (self._take_unfinished() + self._carried)[self._cut :]
        self._carried, self._detection, self._cut = "", _ASCII, None
        return text

    def close(self) -> None:
        """The last line needs no ending."""
        detection = self._detection
        if text := self.abandon():
            if len(text) > self._max_line:
                self._queue.append(self._too_long())
            else:
                self._queue.append(Batch([text], self._start, self._end, detection))

    @property
    def has_unfinished(self) -> bool:
        return not self._dropping and self._length + len(self._carried) > (self._cut or 0)

    def cut(self) -> None:
        """Deliver the unfinished line now. Its rest is another line, unless that is empty."""
        if self.has_unfinished:
            # What may be the start of a delimiter is still needed to recognise that.
            carried = self._carried
            self.close()
            self._start, self._carried, self._cut = self._end, carried, len(carried)

    def _split(self, text: str) -> list[str]:
        """The complete lines, and last whatever follows them."""
        if delimiter := self._delimiter:
            lines = text.split(delimiter)
            if self._keepends:
                lines[:-1] = [line + delimiter for line in lines[:-1]]
            return lines
        if self._keepends or "\r" in text:
            return _split_at_line_ends(text, self._keepends)
        return text.split("\n")

    def _add_lines(
        self, span: Span, lines: list[str], was_awaiting: bool, last_must_wait: bool
    ) -> None:
        count = len(lines)
        ends = _LineEnds(span, count, self._delimiter, self._carried)
        first = 0
        if self._after_cr and span.text[0] == "\n":
            first, self._start = 1, (ends, 0)
            if was_awaiting:
                self._extend_last_line(ends)
        delivered = 0
        if self._cut is not None and first < count:
            delivered, self._cut = self._cut, None
            if self._length + len(self._without_ending(lines[first])) <= delivered:
                self._take_unfinished()
                self._dropping = True
        if self._dropping and first < count:
            self._dropping, delivered = False, 0
            self._queue_batch([], ends, first)
            first += 1
        if first == count:
            return
        self._note_encoding(span, lines[first][len(self._carried) :])
        may_overflow = self._length + len(self._carried) + len(span.text) > self._max_line
        if self._length or delivered:
            lines[first] = (self._take_unfinished() + lines[first])[delivered:]
        may_overflow = may_overflow and max(map(len, lines)) > self._max_line
        if first or may_overflow or last_must_wait or count > self._largest_batch():
            too_long = self._find_too_long(lines, first) if may_overflow else set()
            self._queue_in_parts(lines, first, ends, too_long, last_must_wait)
        else:
            self._queue_batch(lines, ends, count - 1)
        self.awaits_lf = last_must_wait

    def _largest_batch(self) -> int:
        return _MOST_RECORDS if self.wants_records else _MOST_LINES

    def _without_ending(self, line: str) -> str:
        if not self._keepends:
            return line
        return line.removesuffix(self._delimiter) if self._delimiter else line.rstrip("\r\n")

    def _extend_last_line(self, ends: _LineEnds) -> None:
        batch = self._queue[-1]
        assert isinstance(batch, Batch)
        batch.end = ends, 0
        if self._keepends and batch.lines:
            batch.lines[0] += "\n"

    def _find_too_long(self, lines: list[str], first: int) -> set[int]:
        numbered = enumerate(lines[first:], first)
        return {
            index for index, line in numbered if len(self._without_ending(line)) > self._max_line
        }

    def _queue_in_parts(
        self, lines: list[str], first: int, ends: _LineEnds, too_long: set[int], last_alone: bool
    ) -> None:
        count = len(lines)
        cuts = {*range(first, count, self._largest_batch()), count - last_alone, count}
        cuts.update(too_long, (index + 1 for index in too_long))
        for start, stop in pairwise(sorted(cuts)):
            if start > first:
                self._note_encoding(ends.span, lines[start])
            if start in too_long:
                self._queue.append(self._too_long())
            self._queue_batch([] if start in too_long else lines[start:stop], ends, stop - 1)

    def _queue_batch(self, lines: list[str], ends: _LineEnds, last: int) -> None:
        """One with no lines stands for the end of a line that is skipped."""
        end = ends, last
        self._queue.append(Batch(lines, self._start, end, self._detection))
        self._start, self._detection = end, _ASCII

    def _note_encoding(self, span: Span, part: str) -> None:
        """A line is named for the last of its parts that is not plain ASCII."""
        if not (part.isascii() and self._ascii_delimiter) or applies_to_ascii(span.detection):
            self._detection = span.detection

    def _add_to_unfinished(self, text: str) -> None:
        if self._delimiter and (carry := len(self._delimiter) - 1):
            text, self._carried = text[:-carry], text[-carry:]
        if self._dropping:
            return
        self._rest += text
        self._length += len(text)
        if self._length > self._max_line:
            self._pieces, self._rest, self._length = [], "", 0
            self._dropping = True
            self._queue.append(self._too_long())
        elif len(self._rest) > _PIECE:
            self._pieces.append(self._rest)
            self._rest = ""

    def _take_unfinished(self) -> str:
        text = self._rest
        if self._pieces:
            text, self._pieces = "".join([*self._pieces, text]), []
        self._rest, self._length = "", 0
        return text

    def _too_long(self) -> LineTooLongError:
        return LineTooLongError(
            f"a line is longer than max_line={self._max_line} characters and is skipped; "
            "iterate again to go on after it, or raise max_line"
        )
