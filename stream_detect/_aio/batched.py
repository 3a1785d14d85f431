"""What all our async streams share."""

from abc import abstractmethod
from typing import Self

import anyio
from anyio.abc import ObjectReceiveStream


class BatchedStream(ObjectReceiveStream[str]):
    """Hands out strings one by one from batches, so that most cost no more than a `pop`."""

    def __init__(self) -> None:
        #: The rest of the current batch, last first.
        self._ready: list[str] = []
        self._busy = self._closed = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        try:  # This runs once per line: neither a test nor `suppress` is as fast.
            return self._ready.pop()
        except IndexError:
            pass
        self._check_open()
        if self._busy:
            raise anyio.BusyResourceError("reading from")
        self._busy = True
        try:
            batch = await self._next_batch()
        finally:
            self._busy = False
        self._check_open()
        if not batch:
            raise StopAsyncIteration
        batch.reverse()
        self._ready = batch
        return batch.pop()

    async def receive(self) -> str:
        try:
            return await self.__anext__()
        except StopAsyncIteration:
            raise anyio.EndOfStream from None

    def _check_open(self) -> None:
        if self._closed:
            raise anyio.ClosedResourceError("the stream has been closed")

    @abstractmethod
    async def _next_batch(self) -> list[str]:
        """Empty at the end."""
