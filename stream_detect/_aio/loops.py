"""What anyio does not do for us, or not cheaply enough for a short stream, on asyncio and trio."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from contextvars import copy_context
from time import perf_counter
from typing import Any, Protocol

#: Seconds of work after which other tasks get a turn.
_TURN = 0.0005


class Wakeup(Protocol):
    def set(self) -> None: ...

    def wait(self) -> Awaitable[object]: ...


def _is_asyncio() -> bool:
    # anyio does not install sniffio, but trio has always imported it.
    sniffio = sys.modules.get("sniffio")
    return sniffio is None or sniffio.thread_local.name != "trio"


def new_wakeup() -> Wakeup:
    if _is_asyncio():
        return asyncio.Event()

    import trio

    return trio.Event()


def _checkpoint() -> Awaitable[None]:
    if _is_asyncio():
        return asyncio.sleep(0)

    import trio

    return trio.lowlevel.checkpoint()


class Turns:
    """Shares the loop when neither the source nor the consumer ever has to wait."""

    def __init__(self) -> None:
        self.due_at = perf_counter() + _TURN

    async def give(self) -> None:
        try:
            await _checkpoint()
        finally:
            self.due_at = perf_counter() + _TURN


def spawn_detached(function: Callable[[], Coroutine[Any, Any, None]]) -> Callable[[], object]:
    """Start a task outside any task group, so that its starter may leave by `break`.

    Returns what cancels it: natively, so that on asyncio a `finally` block can still await.
    The caller must hold on to that until the task ends.
    """
    if _is_asyncio():
        return asyncio.create_task(function()).cancel

    import trio

    scope = trio.CancelScope()

    async def run_in_scope() -> None:
        with scope:
            await function()

    trio.lowlevel.spawn_system_task(run_in_scope, context=copy_context())
    return scope.cancel


def threadsafe(callback: Callable[[], None]) -> Callable[[], None]:
    """A function for finalizers: from any thread, it runs `callback` on the current loop."""
    schedule: Callable[[Callable[[], None]], object]
    if _is_asyncio():
        schedule = asyncio.get_running_loop().call_soon_threadsafe
    else:
        import trio

        schedule = trio.lowlevel.current_trio_token().run_sync_soon

    def call_soon() -> None:
        # A loop that has ended has cancelled its tasks already.
        with suppress(RuntimeError):
            schedule(callback)

    return call_soon
