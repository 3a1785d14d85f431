"""A task that owns a source's reads, so that waiting for bytes can be cancelled safely.

Cancelling `anext()` kills a generator, and a cancelled file read loses its bytes. So the read
stays in flight in this task, and only the wait for its outcome is ever cancelled. One task does
every read, because a source may hold a cancel scope across `yield`. It reads ahead up to a bound,
so that the cost of the hand-over is paid once per batch.
"""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from time import perf_counter

import anyio

from stream_detect._aio.loops import Turns, spawn_detached
from stream_detect._hints import as_view

READ_AHEAD = 256 * 1024
#: A chunk this large is handed over as it is; smaller ones are joined.
_LARGE = 32 * 1024
#: What a chunk weighs apart from its bytes.
_CHUNK_OVERHEAD = 64
_SLICE = 64 * 1024


class ReadAhead:
    def __init__(self, open_chunks: Callable[[], AsyncIterable[bytes]]) -> None:
        self._open_chunks = open_chunks
        self._chunks: deque[bytes] = deque()
        self._weight = 0
        self._error: BaseException | None = None
        self._stopping = self._reading = False
        self._done = anyio.Event()
        # Each exists only while somebody waits for it.
        self._filled: anyio.Event | None = None
        self._drained: anyio.Event | None = None
        self._cancel = spawn_detached(self._run)

    async def read(self) -> bytes:
        """The next bytes, waiting if there are none yet; empty at the end."""
        chunks = self._chunks
        if not chunks and not self._done.is_set():
            self._filled = anyio.Event()
            await self._filled.wait()
        if not chunks and self._error:
            raise self._error
        if len(chunks) > 1 and len(chunks[0]) >= _LARGE:
            return chunks.popleft()
        data = b"".join(chunks)
        chunks.clear()
        self._weight = 0
        if self._drained:
            self._drained.set()
        return data

    def stop(self) -> None:
        if self._reading and not self._stopping:
            self._cancel()
        self._stopping = True
        if self._drained:
            self._drained.set()

    async def aclose(self) -> None:
        self.stop()
        await self._done.wait()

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
            self._done.set()
            self._wake_reader()

    async def _read_source(self) -> None:
        chunks = aiter(self._open_chunks())
        turns = Turns()
        try:
            while not self._stopping:
                self._reading = True
                chunk = await anext(chunks)
                self._reading = False
                if type(chunk) is not bytes or len(chunk) > READ_AHEAD:
                    await self._add_in_slices(chunk)
                elif chunk and self._add(chunk):
                    await self._wait_until_drained()
                if perf_counter() > turns.due_at:
                    await turns.give()
        except StopAsyncIteration:
            pass
        finally:
            self._reading = False
            # Any other iterator may be the caller's own socket, which is not ours to close.
            if isinstance(chunks, AsyncGenerator):
                await chunks.aclose()

    def _add(self, chunk: bytes) -> bool:
        """Say whether that is as far ahead as we may read."""
        self._chunks.append(chunk)
        self._weight += len(chunk) + _CHUNK_OVERHEAD
        if self._filled:
            self._wake_reader()
        return self._weight >= READ_AHEAD

    async def _add_in_slices(self, chunk: bytes) -> None:
        """Copied, because the source may reuse its buffer, but never all in one step."""
        with as_view(chunk) as view:
            for start in range(0, len(view), _SLICE):
                if self._stopping:
                    break
                if self._add(view[start : start + _SLICE].tobytes()):
                    await self._wait_until_drained()

    async def _wait_until_drained(self) -> None:
        if not self._stopping:
            self._drained = anyio.Event()
            await self._drained.wait()
            self._drained = None

    def _wake_reader(self) -> None:
        if self._filled:
            self._filled.set()
            self._filled = None
