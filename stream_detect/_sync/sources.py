"""Every kind of blocking source of bytes: how to read it, and whether a read can be awaited."""

import os
import select
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import FileIO, TextIOBase
from typing import Any, NamedTuple, Protocol, TypeAlias, cast

from stream_detect._hints import IN_MEMORY_OR_PATH, BytesLike
from stream_detect._streams.headers import has_headers

_READ_SIZE = 64 * 1024
#: Seconds. `poll` cannot count much further.
_LONGEST_WAIT = 86_400
#: Seconds between two looks at a serial port. Not every kind has a descriptor to wait on.
_SERIAL_INTERVAL = 0.005

#: Waits up to so many seconds, and says whether a read would now return at once.
Wait: TypeAlias = Callable[[float], bool]


class BinaryFile(Protocol):
    """Anything that reads bytes, such as a `GzipFile` or a member of a zip file."""

    def read(self, size: int, /) -> bytes: ...


class Source(NamedTuple):
    chunks: Iterator[BytesLike]
    #: Only for a pipe, a socket, a terminal or a serial port.
    wait: Wait | None = None


def open_source(source: Any) -> Source:
    if isinstance(source, IN_MEMORY_OR_PATH):
        raise TypeError(
            f"expected a binary file or an iterable of chunks, not {type(source).__name__}; "
            "for bytes in memory or a path, use stream_detect.read"
        )
    if has_headers(source) and (body := _http_body(source)):
        return Source(iter(body))
    if hasattr(source, "recv") and hasattr(source, "fileno"):
        return Source(iter(partial(_blocking(source.recv), _READ_SIZE), b""), _waiter(source))
    if hasattr(type(source), "in_waiting"):
        return Source(_serial_chunks(source), partial(_serial_has_bytes, source))
    if hasattr(source, "read"):
        if isinstance(source, TextIOBase) or isinstance(getattr(source, "encoding", None), str):
            raise TypeError('the file is open in text mode; open it with mode "rb"')
        return Source(chunks_of(source), _waiter(source))
    if isinstance(source, Iterable):
        return Source(iter(source))
    raise TypeError(
        f"cannot read bytes from {type(source).__name__}: expected a binary file, a socket, an "
        "HTTP response or an iterable of bytes; for an async source, use decode or lines"
    )


def _async_source() -> TypeError:
    return TypeError("this source is async: use decode or lines")


def _blocking(read: Any) -> Any:
    # Importing it takes a tenth of the time of a short `cat`.
    from inspect import iscoroutinefunction

    if iscoroutinefunction(read):
        raise _async_source()
    return read


def chunks_of(file: Any) -> Iterator[bytes]:
    """A file's bytes as they arrive, up to its end."""
    # On a buffered pipe `read` waits for the whole amount.
    read = _blocking(getattr(file, "read1", file.read))
    return iter(partial(next_chunk, file, read, _READ_SIZE), b"")


def next_chunk(file: Any, read: Callable[[int], bytes], size: int) -> bytes:
    """A pipe in non-blocking mode, as a parent may leave it, gives nothing before its end too."""
    chunk = read(size)
    # Any other reader may end before its descriptor does, as an HTTP body does.
    if not chunk and sys.platform != "win32" and isinstance(getattr(file, "raw", file), FileIO):
        while not os.get_blocking(file.fileno()):
            if _becomes_readable(file.fileno(), _LONGEST_WAIT):
                return read(size)
    return chunk


def _serial_chunks(port: Any) -> Iterator[bytes]:
    """pyserial's `read` waits for all that it is asked for, and gives b"" for silence."""
    while port.is_open:
        if chunk := port.read(port.in_waiting or 1):
            yield chunk
        else:
            time.sleep(_SERIAL_INTERVAL)


def _serial_has_bytes(port: Any, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    # The read that follows will raise the port's error again, in its place in the stream.
    with suppress(OSError):
        while port.is_open and not port.in_waiting:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_SERIAL_INTERVAL)
    return True


def _http_body(response: Any) -> Iterable[BytesLike] | None:
    if hasattr(response, "iter_bytes"):
        if not (response.is_closed or isinstance(response.stream, Iterable)):
            raise _async_source()
        return cast("Iterable[bytes]", response.iter_bytes())
    if hasattr(response, "iter_content"):
        return _requests_body(response, _blocking(response.iter_content))
    if hasattr(response, "release_conn"):
        return _urllib3_body(response)
    if hasattr(response, "getheader"):
        return _http_client_body(response)
    return None


def _requests_body(response: Any, iter_content: Any) -> Iterator[BytesLike]:
    """Through `iter_content`, so that errors are those of requests, but without its waiting."""
    raw = response.raw
    if not (hasattr(raw, "stream") and hasattr(raw, "read1")):
        yield from iter_content(_READ_SIZE)
        return
    raw.stream = lambda *_, **__: _as_it_arrives(raw)
    try:
        yield from iter_content(_READ_SIZE)
    finally:
        vars(raw).pop("stream", None)


def _urllib3_body(response: Any) -> Iterator[BytesLike]:
    chunk = None
    for chunk in _as_it_arrives(response):
        yield chunk
    if chunk is None:
        # Unless told not to, urllib3 has read the body already.
        yield response.data or b""


def _as_it_arrives(response: Any) -> Iterator[bytes]:
    """urllib3's `stream` waits for all that it is asked for, and drops it if the body is cut."""
    if not hasattr(response, "read1"):  # It came with urllib3 2.2.
        yield from response.stream(_READ_SIZE, decode_content=True)
        return
    # In the fork that niquests installs, an empty read does not mean the end.
    while (chunk := response.read1(_READ_SIZE, decode_content=True)) or not response.isclosed():
        if chunk:
            yield chunk


def _http_client_body(response: Any) -> Iterator[BytesLike]:
    from http.client import IncompleteRead

    yield from chunks_of(response)
    # Read piece by piece, a body that is cut short just ends.
    if missing := getattr(response, "length", None):
        raise IncompleteRead(b"", missing)


def _waiter(file: Any) -> Wait | None:
    try:
        descriptor = file.fileno()
        if not hasattr(file, "recv") and stat.S_ISREG(os.fstat(descriptor).st_mode):
            return None
    except (AttributeError, OSError):
        return None
    return partial(_becomes_readable, descriptor)


def _becomes_readable(descriptor: int, seconds: float) -> bool:
    seconds = min(seconds, _LONGEST_WAIT)
    if sys.platform != "win32":
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        return bool(poll.poll(seconds * 1000))
    try:
        return bool(select.select([descriptor], [], [], seconds)[0])
    except OSError:
        # Windows can wait only for a socket. Better an early guess than a line that never comes.
        return False
