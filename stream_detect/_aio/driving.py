"""A pipeline run on an event loop: in short steps."""

from time import perf_counter
from typing import Protocol

from stream_detect._aio.loops import checkpoint
from stream_detect._decoding.engine import BUSY, Event

#: Seconds of work after which other tasks get a turn.
_TURN = 0.0005


class Steps(Protocol):
    def next_event(self) -> list[str] | Event: ...


class Turns:
    """Shares the loop when neither the source nor the consumer ever has to wait."""

    def __init__(self) -> None:
        self.due_at = perf_counter() + _TURN

    async def give(self) -> None:
        try:
            await checkpoint()
        finally:
            self.due_at = perf_counter() + _TURN


async def next_batch(pipeline: Steps, turns: Turns) -> list[str] | Event:
    """A batch, NEED_DATA or END. Nothing is awaited after a batch, so cancelling loses nothing."""
    while True:
        if perf_counter() > turns.due_at:
            await turns.give()
        event = pipeline.next_event()
        if event is not BUSY:
            return event
