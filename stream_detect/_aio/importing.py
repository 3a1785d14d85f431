"""Imports in a worker thread that neither stall the event loop nor are stalled by it.

An import drops the GIL for each file and takes it back at once, as a busy loop does for each poll.
The other thread then neither gets it nor ever times out and demands it: left to themselves, the
loop can wait 40 ms, and the import half a minute. So each side pauses now and then on purpose.
"""

import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from threading import Thread
from time import perf_counter, sleep

#: In seconds: how long either side keeps the GIL, and a pause in which a waiting thread can wake.
_SHARE = 0.002
_HAND_OVER = 0.0001

_under_way: dict[str, Future[None]] = {}
_next_loan = 0.0


async def import_in_thread(
    what: str, function: Callable[[], None], wait: Callable[[float], Awaitable[object]]
) -> None:
    """Tasks that ask for the same thing at once share one call. `wait` is the loop's `sleep`."""
    global _next_loan
    future = _under_way.get(what)
    if future is None or future.done():
        future = _under_way[what] = Future()
        Thread(target=_with_pauses, args=(function, future), name="stream_detect import").start()
    while not future.done():
        if perf_counter() > _next_loan:
            sleep(_SHARE)
            _next_loan = perf_counter() + _SHARE / 2
        await wait(_SHARE / 2)
    future.result()


def _with_pauses(function: Callable[[], None], future: Future[None]) -> None:
    due_at = 0.0

    def pause(*event: object) -> None:
        nonlocal due_at
        if perf_counter() > due_at:
            sleep(_HAND_OVER)
            due_at = perf_counter() + _SHARE

    # The one hook that is local to a thread, and this thread ends with the call.
    sys.settrace(sys.gettrace() or pause)
    try:
        function()
    except BaseException as error:
        future.set_exception(error)
    else:
        future.set_result(None)
