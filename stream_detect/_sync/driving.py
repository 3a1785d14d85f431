"""A pipeline run over a blocking source."""

from collections.abc import Callable
from time import monotonic
from typing import TypeVar

from stream_detect._decoding.engine import END, NEED_DATA, Event
from stream_detect._decoding.spans import Span
from stream_detect._hints import as_view
from stream_detect._streams.pipeline import Pipeline, TextPipeline
from stream_detect._sync.sources import Source

T = TypeVar("T")


class PipeDecoder:
    """A `FileDecoder` for what cannot be rewound. Its spans wait no longer than a deadline."""

    def __init__(self, pipeline: TextPipeline, source: Source) -> None:
        self._pipeline, self._source = pipeline, source
        self.engine = self.judge = pipeline.engine

    def next_span(self) -> Span | None:
        return drive(self._pipeline.next_span, self._pipeline, self._source)


def drive(step: Callable[[], T | Event], pipeline: Pipeline, source: Source) -> T | None:
    """Repeat a step of the pipeline until it gives something. None at the end."""
    while isinstance(event := step(), Event):
        if event is NEED_DATA:
            _read(pipeline, source)
        elif event is END:
            return None
    return event


def _read(pipeline: Pipeline, source: Source) -> None:
    if source.wait and pipeline.is_on_the_clock:
        now = monotonic()
        seconds = pipeline.deadline(now) - now
        if seconds <= 0 or not source.wait(seconds):
            pipeline.flush()
            return
    try:
        chunk = next(source.chunks)
        data = chunk if type(chunk) is bytes else as_view(chunk).tobytes()
    except StopIteration:
        pipeline.end()
    except Exception as error:
        pipeline.fail(error)
    else:
        if data:
            pipeline.receive(data)
