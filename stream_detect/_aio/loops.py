"""The two things that anyio does not do for us, written for asyncio and for trio."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import copy_context
from typing import Any

import anyio

# asyncio holds its tasks only weakly.
_detached_tasks: set[object] = set()


def _is_asyncio() -> bool:
    return anyio.get_cancelled_exc_class() is asyncio.CancelledError


def spawn_detached(function: Callable[[], Coroutine[Any, Any, None]]) -> Callable[[], object]:
    """Start a task outside any task group, so that its starter may leave by `break`.

    Returns what cancels it: natively, so that on asyncio a `finally` block can still await.
    """
    if _is_asyncio():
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
