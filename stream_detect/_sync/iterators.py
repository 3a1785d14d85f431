"""`iter_decode` and `iter_lines`: a blocking source joined to a pipeline."""

from collections.abc import Iterator
from operator import length_hint
from typing import Unpack

from stream_detect._hints import DecoderOptions, lists_options
from stream_detect._streams.headers import add_content_type, has_headers
from stream_detect._streams.lines import DEFAULT_MAX_LINE, Line
from stream_detect._streams.pipeline import (
    LINE_DELAY,
    TEXT_DELAY,
    LinePipeline,
    Pipeline,
    Reporting,
    TextPipeline,
    checked_delay,
)
from stream_detect._sync.driving import drive
from stream_detect._sync.sources import Source, open_source


class _SourceIterator(Iterator[str], Reporting):
    _pipeline: Pipeline

    def __init__(self, source: Source, pipeline: Pipeline) -> None:
        self._source, self._pipeline = source, pipeline
        #: The rest of the current batch.
        self._ready: Iterator[str] = iter(())

    def __next__(self) -> str:
        item = next(self._ready, None)
        if item is None:
            pipeline = self._pipeline
            self._ready = iter(drive(pipeline.next_event, pipeline, self._source) or ())
            return next(self._ready)
        return item


class TextIterator(_SourceIterator):
    """What `iter_decode` returns: pieces of text, never empty."""


class LineIterator(_SourceIterator):
    """What `iter_lines` returns."""

    _pipeline: LinePipeline

    def __iter__(self) -> Iterator[str]:
        # A `for` loop calls `__next__` only once a batch. All the state stays here, so it may be
        # left and entered again.
        for first in iter(self.__next__, None):
            yield first
            yield from self._ready

    @property
    def unfinished(self) -> str:
        """The line that a failing source cut short; empty if there is none."""
        return self._pipeline.unfinished

    def records(self) -> Iterator[Line]:
        """The lines still to come, each as a `Line` with its offsets and its encoding."""
        self._pipeline.wants_records = True
        return _RecordIterator(self)


class _RecordIterator(Iterator[Line]):
    """A view of an iterator of lines: a line taken from either is gone from both."""

    def __init__(self, lines: LineIterator) -> None:
        self._lines = lines
        #: The records of a batch, and the iterator in which `lines` keeps what is left of it.
        self._records: list[Line] = []
        self._ready: Iterator[str] | None = None

    def __next__(self) -> Line:
        lines = self._lines
        lines.__next__()
        if lines._ready is not self._ready:
            self._records, self._ready = lines._pipeline.batch.records(), lines._ready
        return self._records[-1 - length_hint(lines._ready)]


@lists_options(DecoderOptions)
def iter_decode(
    chunks: object, *, max_delay: float | None = None, **options: Unpack[DecoderOptions]
) -> TextIterator:
    """Decode a blocking source of bytes, giving each piece of text as soon as it is safe.

    `chunks` is an iterable of bytes, a binary file, a socket, or a response from requests, httpx
    or urllib. On a pipe or a socket, text that needs more evidence waits `max_delay` seconds at
    most (2 by default).
    """
    source = prepare(chunks, max_delay, options)
    return TextIterator(
        source, TextPipeline(max_delay=checked_delay(max_delay, TEXT_DELAY), **options)
    )


@lists_options(DecoderOptions)
def iter_lines(
    source: object,
    *,
    keepends: bool = False,
    delimiter: str | None = None,
    max_line: int = DEFAULT_MAX_LINE,
    max_delay: float | None = None,
    **options: Unpack[DecoderOptions],
) -> LineIterator:
    """Like `iter_decode`, but give lines, which end at LF, CRLF and CR, or else at `delimiter`.

    On a pipe or a socket, a complete line waits `max_delay` seconds at most (0.1 by default). One
    of over `max_line` characters raises `LineTooLongError` once and is skipped.
    """
    opened = prepare(source, max_delay, options)
    delay = checked_delay(max_delay, LINE_DELAY)
    pipeline = LinePipeline(
        max_delay=delay, keepends=keepends, delimiter=delimiter, max_line=max_line, **options
    )
    return LineIterator(opened, pipeline)


def prepare(source: object, max_delay: float | None, options: DecoderOptions) -> Source:
    """Open the source, and add what it says of itself to `options`."""
    opened = open_source(source)
    if has_headers(source):
        add_content_type(options, source)
    if max_delay == 0:
        # Not to wait is possible with any source.
        return opened._replace(wait=lambda _: False)
    return opened
