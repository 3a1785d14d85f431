"""Messages to text, one for one, with what is learnt kept apart for each peer. No I/O."""

from collections import OrderedDict
from collections.abc import Hashable
from functools import partial
from typing import Unpack

from stream_detect._decoding.engine import BUSY, END, NEED_DATA, Engine, Event
from stream_detect._decoding.spans import Span
from stream_detect._encodings.records import keeps_ascii
from stream_detect._errors import DecodeError
from stream_detect._hints import DecoderOptions, Hints
from stream_detect._result import Detection
from stream_detect._streams.pipeline import reusable

DEFAULT_MAX_PEERS = 1024
#: A host's encoding is passed on to its next port if it is more likely right than wrong.
_SURE_ENOUGH = 0.5


class MessagePipeline:
    """`receive` a message, then call `next_event` until it gives the text."""

    def __init__(
        self, *, max_peers: int = DEFAULT_MAX_PEERS, **options: Unpack[DecoderOptions]
    ) -> None:
        if max_peers < 1:
            raise ValueError(f"max_peers must be at least 1, not {max_peers!r}")
        # One stray packet must not end a server's stream.
        self._new_engine = partial(Engine, refuse_binary=False, **reusable(options))
        #: For each host, the legacy encoding that it sent last. The least recent comes first.
        self._hosts: OrderedDict[str, Detection] = OrderedDict()
        self._max_peers = max_peers
        #: The sender of the latest message, and what is known of it.
        self.peer: Hashable = None
        self.engine = self._new_engine()
        #: The least recently heard comes first.
        self._peers: OrderedDict[Hashable, Engine] = OrderedDict({None: self.engine})
        #: The text of the message in hand, if there is one.
        self._pieces: list[str] | None = None
        self._error: DecodeError | None = None
        self._failure: Exception | None = None
        self._ended = False

    def receive(self, message: bytes | str, peer: Hashable = None) -> None:
        if peer != self.peer:
            self._turn_to(peer)
        if isinstance(message, str):
            self._pieces = [message]
        else:
            self._pieces = []
            self.engine.receive(message)
            self.engine.boundary()

    def is_idle(self) -> bool:
        """Whether it waits for the next message."""
        return self._pieces is None and not self._ended

    def end(self, failure: Exception | None = None) -> None:
        self._ended, self._failure = True, failure

    def next_event(self) -> list[str] | Event:
        if (pieces := self._pieces) is None:
            failure, self._failure = self._failure, None
            if failure:
                raise failure
            return END if self._ended else NEED_DATA
        try:
            while isinstance(event := self.engine.next_event(), Span):
                pieces.append(event.text)
        except DecodeError as error:
            self._error = self._error or error
            pieces.append("\ufffd")
            return BUSY
        return self._finish("".join(pieces)) if event is NEED_DATA else event

    def _finish(self, text: str) -> list[str]:
        """A message's first error takes its place, and carries all of its text."""
        error, self._error, self._pieces = self._error, None, None
        if error:
            error.text = text
            raise error
        return [text]

    def _turn_to(self, peer: Hashable) -> None:
        self._remember_host()
        peers = self._peers
        if peer in peers:
            peers.move_to_end(peer)
        else:
            peers[peer] = self._new_engine(**self._hints_from_host(peer))
            if len(peers) > self._max_peers:
                peers.popitem(last=False)
        self.peer = peer
        self.engine = peers[peer]

    def _remember_host(self) -> None:
        host, sent = _host_of(self.peer), self.engine.delivered_beyond_ascii
        if host is None or sent is None or sent.confidence < _SURE_ENOUGH:
            return
        if sent.encoding and sent.encoding != "utf-8" and keeps_ascii(sent.encoding):
            self._hosts[host] = sent
            self._hosts.move_to_end(host)
            if len(self._hosts) > self._max_peers:
                self._hosts.popitem(last=False)

    def _hints_from_host(self, peer: Hashable) -> Hints:
        """Syslog clients send each datagram from a new port.

        What the host sent before is only a hint, since the new port may be another program.
        """
        sent = self._hosts.get(_host_of(peer) or "")
        if sent is None:
            return {}
        hints = Hints(fallback=sent.encoding)
        if sent.language:
            hints["language"] = sent.language
        return hints


def _host_of(peer: Hashable) -> str | None:
    host, port = peer[:2] if isinstance(peer, tuple) and len(peer) > 1 else (None, None)
    return host if isinstance(host, str) and isinstance(port, int) else None
