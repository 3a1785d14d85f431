"""The few things that anyio does not do for us, written for asyncio and for trio.

Neither library is imported before it is seen running: an import would stall the other's loop.
"""

import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

import anyio

from stream_detect._aio.importing import import_in_thread

T = TypeVar("T")

#: Seconds of work after which other tasks get a turn.
_TURN = 0.002

_warm_backends: set[str] = set()
# asyncio holds its tasks only weakly.
_detached_tasks: set[object] = set()


class Turns:
    """Shares the loop when neither the source nor the consumer ever has to wait."""

    def __init__(self) -> None:
        self.due_at = perf_counter() + _TURN

    async def give(self) -> None:
        try:
            await anyio.lowlevel.checkpoint()
        finally:
            self.due_at = perf_counter() + _TURN


def backend() -> str:
    if "asyncio" in sys.modules:
        with suppress(RuntimeError):
            if sys.modules["asyncio"].current_task():
                return "asyncio"
    return "trio"


async def warm_up() -> None:
    """Have anyio import its backend in a thread, because that takes longer than a turn."""
    name = backend()
    if name in _warm_backends:
        return
    await import_in_thread(name, partial(_import_backend, name), sys.modules[name].sleep)
    _warm_backends.add(name)


def _import_backend(name: str) -> None:
    anyio.run(anyio.lowlevel.checkpoint, backend=name)
    if name == "asyncio":
        import aiofiles.os  # noqa: F401


def file_work(function: Callable[[], T]) -> Awaitable[T]:
    """Run blocking file calls off the loop. aiofiles works on asyncio only."""
    if backend() == "trio":
        return anyio.to_thread.run_sync(function)
    import aiofiles.os

    work: Awaitable[T] = aiofiles.os.wrap(function)()
    return work


def spawn_detached(function: Callable[[], Coroutine[Any, Any, None]]) -> Callable[[], object]:
    """Start a task outside any task group, so that its starter may leave by `break`.

    Returns what cancels it: natively, so that on asyncio a `finally` block can still await.
    """
    if backend() == "asyncio":
        import asyncio

        task = asyncio.create_task(function())
        _detached_tasks.add(task)
        task.add_done_callback(_detached_tasks.discard)
        return task.cancel

    import trio

    scope = trio.CancelScope()

    async def run_in_scope() -> None:
        with scope:
            await function()

    trio.lowlevel.spawn_system_task(run_in_scope, context=copy_context())
    return scope.cancel


def threadsafe(callback: Callable[[], None]) -> Callable[[], None]:
    """A function for finalizers: from any thread, it runs `callback` on the current loop."""
    if backend() == "trio":
        schedule = sys.modules["trio"].lowlevel.current_trio_token().run_sync_soon
    else:
        schedule = sys.modules["asyncio"].get_running_loop().call_soon_threadsafe

    def call_soon() -> None:
        # A loop that has ended has cancelled its tasks already.
        with suppress(RuntimeError):
            schedule(callback)

    return call_soon
