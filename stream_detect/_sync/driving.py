"""A pipeline run over a blocking source."""

from time import monotonic

from stream_detect._decoding.engine import END, NEED_DATA
from stream_detect._hints import as_view
from stream_detect._streams.pipeline import Pipeline
from stream_detect._sync.sources import Source


def next_batch(pipeline: Pipeline, source: Source) -> list[str]:
    """Empty at the end."""
    while not isinstance(event := pipeline.next_event(), list):
        if event is NEED_DATA:
            _read(pipeline, source)
        elif event is END:
            return []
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
