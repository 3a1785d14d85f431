"""Two ways to read a source so that a cancelled wait loses nothing.

A socket survives a cancelled read, and is read directly. But cancelling `anext()` kills a
generator, and a cancelled file read loses its bytes. There the read stays in flight in a task of
its own, and only the wait for its outcome is ever cancelled. One task does every read, because a
source may hold a cancel scope across `yield`. It reads ahead up to a bound, so that the cost of
the hand-over is paid once per batch.
"""

import weakref
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable
from time import perf_counter
from typing import Any, TypeAlias

import anyio

from stream_detect._aio.loops import Turns, Wakeup, new_wakeup, spawn_detached, threadsafe
from stream_detect._hints import as_view

READ_AHEAD = 256 * 1024
#: A chunk this large is handed over as it is; smaller ones are joined.
_LARGE = 32 * 1024
#: What an item weighs apart from its bytes.
_ITEM_OVERHEAD = 64
_SLICE = 64 * 1024
#: Seconds that a source gets to unwind when whoever closes it is cancelled.
_GRACE = 0.05
#: asyncio holds its tasks only weakly, so those that still run are held through their readers.
_running: set[object] = set()


class SourceReader:
    """Gives a source's items, which are chunks of bytes, or messages."""

    async def read(self) -> Any:
        """The next item, waiting if there is none yet; None at the end."""
        raise NotImplementedError

    def stop(self) -> None:
        """Give up the read in flight, so that whoever waits for it wakes."""
        raise NotImplementedError

    def may_wait(self) -> bool:
        """False if the next `read` is sure to return at once."""
        raise NotImplementedError

    def read_ready(self) -> Any:
        """The next item, if it has been read ahead."""
        return None

    def is_exhausted(self) -> bool:
        """Whether the next `read` is sure to report the end."""
        return False

    async def aclose(self) -> None:
        self.stop()


#: Called at the first read, with an object whose death is to stop the reader.
ReaderFactory: TypeAlias = Callable[[object], SourceReader]


class DirectReader(SourceReader):
    def __init__(self, read: Callable[[], Awaitable[Any]], *, may_wait: bool = True) -> None:
        self._read, self._may_wait = read, may_wait
        self._scope: anyio.CancelScope | None = None

    async def read(self) -> Any:
        if not self._may_wait:
            return await self._read()
        try:
            with anyio.CancelScope() as self._scope:
                return await self._read()
        except anyio.EndOfStream:
            pass
        finally:
            self._scope = None
        return None

    def may_wait(self) -> bool:
        return self._may_wait

    def stop(self) -> None:
        if self._scope:
            self._scope.cancel()


class ReadAhead(SourceReader):
    def __init__(self, open_items: Callable[[], AsyncIterable[Any]], owner: object) -> None:
        self._open_items = open_items
        self._items: deque[Any] = deque()
        self._weight = 0
        self._error: BaseException | None = None
        self._stopping = self._reading = self._done = False
        # Each exists only while somebody waits for it.
        self._news: Wakeup | None = None
        self._drained: Wakeup | None = None
        # The task does not refer to the owner, so dropping a stream, as `break` does, stops it.
        stop_soon = threadsafe(self.stop)
        self._owner: object = weakref.ref(owner, lambda _: stop_soon())
        self._cancel: Callable[[], object] | None = spawn_detached(self._run)
        _running.add(self)

    async def read(self) -> Any:
        if self.may_wait():
            await self._wait_for_news()
        if not self._items and self._error:
            raise self._error
        return self.read_ready()

    def read_ready(self) -> Any:
        if not self._items:
            return None
        item = self._items.popleft()
        if not self._items:
            self._weight = 0
            if self._drained is not None:
                self._drained.set()
        return item

    def may_wait(self) -> bool:
        return not (self._items or self._done or self._stopping)

    def is_exhausted(self) -> bool:
        return self._done and not (self._items or self._error)

    def stop(self) -> None:
        if self._reading and not self._stopping and self._cancel:
            self._cancel()
        self._stopping = True
        self._announce()
        if self._drained is not None:
            self._drained.set()

    async def aclose(self) -> None:
        self.stop()
        try:
            await self._wait_until_done()
        except anyio.get_cancelled_exc_class():
            with anyio.move_on_after(_GRACE, shield=True):
                await self._wait_until_done()
            if self._cancel:
                self._cancel()
            raise

    def _keep(self, item: Any) -> Awaitable[None] | None:
        """`_add` what the source gave. If there is no room for more, return what waits for it."""
        raise NotImplementedError

    async def _run(self) -> None:
        try:
            await self._read_source()
        except Exception as error:
            self._error = error
        except BaseException as error:
            # Raised here it would crash trio; in the consumer it would cancel the wrong task.
            self._error = anyio.BrokenResourceError("the source's read was interrupted")
            self._error.__cause__ = error
        finally:
            self._done = True
            self._owner = self._cancel = None
            _running.discard(self)
            self._announce()

    async def _read_source(self) -> None:
        items = aiter(self._open_items())
        turns, has_ended = Turns(), False
        try:
            if self._stopping:
                return
            self._reading = True
            async for item in items:
                self._reading = False
                if (waiting := self._keep(item)) is not None:
                    await waiting
                if perf_counter() > turns.due_at:
                    await turns.give()
                if self._stopping:
                    break
                self._reading = True
            else:
                has_ended = True
        finally:
            self._reading = False
            # Any other iterator may be the caller's own socket, which is not ours to close.
            if not has_ended and isinstance(items, AsyncGenerator):
                await items.aclose()

    def _add(self, item: object, size: int) -> Awaitable[None] | None:
        self._items.append(item)
        self._weight += size + _ITEM_OVERHEAD
        if self._news is not None:
            self._announce()
        return self._wait_until_drained() if self._weight >= READ_AHEAD else None

    async def _wait_until_drained(self) -> None:
        if not self._stopping:
            self._drained = new_wakeup()
            await self._drained.wait()
            self._drained = None

    async def _wait_until_done(self) -> None:
        while not self._done:
            await self._wait_for_news()

    def _wait_for_news(self) -> Awaitable[object]:
        if self._news is None:
            self._news = new_wakeup()
        return self._news.wait()

    def _announce(self) -> None:
        if self._news is not None:
            self._news.set()
            self._news = None


class ChunkReadAhead(ReadAhead):
    def _keep(self, item: Any) -> Awaitable[None] | None:
        if type(item) is not bytes or len(item) > READ_AHEAD:
            return self._keep_in_slices(item)
        return self._add(item, len(item)) if item else None

    async def _keep_in_slices(self, chunk: Any) -> None:
        """Copied, because the source may reuse its buffer, but never all in one step."""
        with as_view(chunk) as view:
            for start in range(0, len(view), _SLICE):
                if self._stopping:
                    break
                piece = view[start : start + _SLICE].tobytes()
                if (waiting := self._add(piece, len(piece))) is not None:
                    await waiting

    def read_ready(self) -> Any:
        chunks = self._items
        if len(chunks) > 1 and len(chunks[0]) < _LARGE:
            self._items = deque([b"".join(chunks)])
        return ReadAhead.read_ready(self)
