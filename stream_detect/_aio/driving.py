"""A pipeline run on an event loop: in short steps, with the model loaded in a thread."""

from time import perf_counter
from typing import Protocol

import anyio

from stream_detect._aio.loops import checkpoint
from stream_detect._decoding.engine import BUSY, NEED_MODEL, Event
from stream_detect._loading import preload

#: Seconds of work after which other tasks get a turn.
_TURN = 0.0005
#: Seconds that the thread gets to load the model, which takes about 0.3 s on an idle machine.
_LOADING_PATIENCE = 0.5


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
        if event is NEED_MODEL:
            await _load_model()
        elif event is not BUSY:
            return event


async def _load_model() -> None:
    with anyio.move_on_after(_LOADING_PATIENCE):
        await anyio.to_thread.run_sync(preload, abandon_on_cancel=True)
    # A loop that is never idle can starve the thread of the GIL. Then it waits here, once.
    preload()
