"""What all our async streams share."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from typing import Any, Self, TypeVar

import anyio
from anyio.abc import ObjectReceiveStream

from stream_detect._streams.lines import Line

T = TypeVar("T")


class _ReceiveStream(ObjectReceiveStream[T]):
    """Iteration comes first, and `receive` is built on it: a line then costs one coroutine."""

    async def receive(self) -> T:
        await anyio.lowlevel.checkpoint_if_cancelled()
        try:
            return await self.__anext__()
        except StopAsyncIteration:
            raise anyio.EndOfStream from None


class _Refillable:
    """What `_Items` needs of a stream. It stands apart so that it can be compiled."""

    #: The rest of the current batch, last first.
    _ready: list[Any]

    async def _refill(self) -> None:
        raise NotImplementedError


class _Items:
    """The step that every item takes. All the state stays in the stream.

    Python calls a compiled class more quickly if it has no subclass in between.
    """

    def __init__(self, stream: _Refillable) -> None:
        self._stream = stream

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        if not self._stream._ready:
            await self._stream._refill()
        return self._stream._ready.pop()


class BatchedStream(_Refillable, _ReceiveStream[T]):
    """Hands out items one by one from batches, so that most cost no more than a `pop`."""

    def __init__(self) -> None:
        self._ready: list[T] = []
        self._busy = self._closed = False

    def __anext__(self) -> Coroutine[Any, Any, T]:
        return _Items(self).__anext__()

    async def _refill(self) -> None:
        if self._busy and not self._closed:
            raise anyio.BusyResourceError("reading from")
        self._check_open()
        self._busy = True
        try:
            batch = await self._next_batch()
        finally:
            self._busy = False
        self._check_open()
        if not batch:
            raise StopAsyncIteration
        self._ready = batch[::-1]

    def _check_open(self) -> None:
        if self._closed:
            raise anyio.ClosedResourceError("the stream has been closed")

    @abstractmethod
    async def _next_batch(self) -> list[T]:
        """Empty at the end."""


class BatchedLines(BatchedStream[str]):
    def __aiter__(self) -> AsyncIterator[str]:  # type: ignore[override]
        return _Items(self)

    def records(self) -> "RecordStream":
        """The lines still to come, each as a `Line` with its offsets and its encoding."""
        self._want_records()
        return RecordStream(self)

    @abstractmethod
    def _want_records(self) -> None: ...

    @abstractmethod
    def _batch_records(self) -> list[Line]:
        """The whole of the latest batch."""


class RecordStream(_ReceiveStream[Line]):
    """A view of a stream of lines: a line taken from either is gone from both."""

    def __init__(self, lines: BatchedLines) -> None:
        self._lines = lines
        #: The records of a batch, and the list in which `lines` keeps what is left of it.
        self._records: list[Line] = []
        self._ready: list[str] | None = None

    async def __anext__(self) -> Line:
        lines = self._lines
        if not lines._ready:
            await lines._refill()
        ready = lines._ready
        if ready is not self._ready:
            self._records, self._ready = lines._batch_records(), ready
        record = self._records[-len(ready)]
        ready.pop()
        return record

    async def __aenter__(self) -> Self:
        await self._lines.__aenter__()
        return self

    async def aclose(self) -> None:
        await self._lines.aclose()

    @property
    def extra_attributes(self) -> Mapping[Any, Callable[[], Any]]:
        return self._lines.extra_attributes
