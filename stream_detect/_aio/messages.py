"""`messages`: one str for each datagram, websocket frame or queue item."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Hashable
from functools import partial
from time import perf_counter
from typing import Any, TypeAlias, Unpack

from anyio.abc import ConnectedUDPSocket, UDPSocket

from stream_detect._aio.readers import DirectReader, ReadAhead, ReaderFactory, SourceReader
from stream_detect._aio.streams import SourceStream
from stream_detect._hints import DecoderOptions, as_view, lists_options
from stream_detect._streams.messages import DEFAULT_MAX_PEERS, MessagePipeline

#: A payload and its sender.
_Message: TypeAlias = tuple[bytes | str, Hashable]

# Python 3.13 added it.
_QUEUE_SHUT_DOWN = getattr(asyncio, "QueueShutDown", ())


class MessageStream(SourceStream):
    """What `messages` returns. `result`, `replacements` and `encode` are those of `peer`."""

    _pipeline: MessagePipeline

    @property
    def peer(self) -> Any:
        """Who sent the latest message, if the source says: on a UDP socket, its address."""
        return self._pipeline.peer

    async def __anext__(self) -> str:
        # Messages come one at a time, for the sake of `peer`. Most of a burst need no waiting.
        reader = self._reader
        is_free = not (self._busy or self._closed)
        if reader is not None and is_free and perf_counter() < self._turns.due_at:
            text = _decode_ready(reader, self._pipeline)
            if text is not None:
                return text
        return await super().__anext__()

    async def _read(self, reader: SourceReader) -> None:
        try:
            message = await reader.read()
        except Exception as error:
            self._pipeline.end(error)
            return
        if message:
            self._pipeline.receive(*message)
        else:
            self._pipeline.end()


@lists_options(DecoderOptions)
def messages(
    source: object, *, max_peers: int = DEFAULT_MAX_PEERS, **options: Unpack[DecoderOptions]
) -> MessageStream:
    """Decode each message of `source` at once, with the evidence of its sender's earlier ones.

    `source` is an anyio UDP socket, a websocket, an `asyncio.Queue`, or any async iterable of
    payloads or of `(payload, sender)` pairs. The `max_peers` latest senders are remembered.
    """
    pipeline = MessagePipeline(max_peers=max_peers, **options)
    return MessageStream(source, _message_reader(source), pipeline)


def _decode_ready(reader: SourceReader, pipeline: MessagePipeline) -> str | None:
    """The text of a message that has been read ahead, if one step is enough for it."""
    if not (pipeline.is_idle() and (message := reader.read_ready())):
        return None
    pipeline.receive(message[0], message[1])
    texts = pipeline.next_event()
    return texts[0] if isinstance(texts, list) else None


def _message_reader(source: Any) -> ReaderFactory:
    if isinstance(source, UDPSocket | ConnectedUDPSocket):
        return lambda _: DirectReader(partial(_next_datagram, source))
    if isinstance(source, asyncio.Queue):
        return lambda _: DirectReader(partial(_next_queue_item, source))
    if isinstance(source, AsyncIterable):
        return partial(_MessageReadAhead, partial(aiter, source))
    raise TypeError(
        f"cannot read messages from {type(source).__name__}: expected an anyio UDP socket, a "
        "websocket, an asyncio.Queue or an async iterable; for values in memory, use decode_each"
    )


async def _next_datagram(socket: UDPSocket | ConnectedUDPSocket) -> _Message:
    return _as_message(await socket.receive())


async def _next_queue_item(queue: asyncio.Queue[Any]) -> _Message | None:
    try:
        item = await queue.get()
    except _QUEUE_SHUT_DOWN:
        return None
    return None if item is None else _as_message(item)


class _MessageReadAhead(ReadAhead):
    def _keep(self, item: Any) -> Awaitable[None] | None:
        if type(item) is bytes:
            return self._add((item, None), len(item))
        if hasattr(item, "extra"):  # aiohttp wraps each frame in a WSMessage.
            if isinstance(item.data, Exception):
                raise item.data
            if item.type.name not in ("TEXT", "BINARY"):
                return None
            item = item.data
        message = _as_message(item)
        return self._add(message, len(message[0]))


def _as_message(item: Any) -> _Message:
    payload, peer = item if isinstance(item, tuple) else (item, None)
    if type(payload) is not bytes and not isinstance(payload, str):
        payload = as_view(payload).tobytes()
    return payload, peer
