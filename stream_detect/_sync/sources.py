"""Every kind of blocking source of bytes: how to read it, and whether a read can be awaited."""

import os
import select
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from inspect import iscoroutinefunction
from io import TextIOBase
from typing import Any, NamedTuple, Protocol, TypeAlias, cast

from stream_detect._hints import BytesLike
from stream_detect._streams.headers import has_headers

_READ_SIZE = 64 * 1024
#: Seconds. `poll` cannot count much further.
_LONGEST_WAIT = 86_400

#: Waits up to so many seconds, and says whether a read would now return at once.
Wait: TypeAlias = Callable[[float], bool]


class BinaryFile(Protocol):
    """Anything that reads bytes, such as a `GzipFile` or a member of a zip file."""

    def read(self, size: int, /) -> bytes: ...


class Source(NamedTuple):
    chunks: Iterator[BytesLike]
    #: Only for a pipe, a socket or a terminal.
    wait: Wait | None = None


def open_source(source: Any) -> Source:
    if isinstance(source, str | bytes | bytearray | memoryview | os.PathLike):
        raise TypeError(
            f"expected a binary file or an iterable of chunks, not {type(source).__name__}; "
            "pass [data] for one chunk, and open a path first"
        )
    if has_headers(source) and (body := _http_body(source)):
        return Source(iter(body))
    if hasattr(source, "recv") and hasattr(source, "fileno"):
        return Source(iter(partial(_blocking(source.recv), _READ_SIZE), b""), _waiter(source))
    if hasattr(source, "read"):
        if isinstance(source, TextIOBase) or isinstance(getattr(source, "encoding", None), str):
            raise TypeError('the file is open in text mode; open it with mode "rb"')
        return Source(_file_chunks(source), _waiter(source))
    if isinstance(source, Iterable):
        return Source(iter(source))
    raise TypeError(
        f"cannot read bytes from {type(source).__name__}: expected a binary file, a socket, an "
        "HTTP response or an iterable of bytes; for an async source, use decode or lines"
    )


def _async_source() -> TypeError:
    return TypeError("this source is async: use decode or lines")


def _blocking(read: Any) -> Any:
    if iscoroutinefunction(read):
        raise _async_source()
    return read


def _file_chunks(file: Any) -> Iterator[BytesLike]:
    # On a buffered pipe `read` waits for the whole amount.
    read = _blocking(getattr(file, "read1", file.read))
    return iter(partial(read, _READ_SIZE), b"")


def _http_body(response: Any) -> Iterable[BytesLike] | None:
    if hasattr(response, "iter_bytes"):
        if not (response.is_closed or isinstance(response.stream, Iterable)):
            raise _async_source()
        return cast("Iterable[bytes]", response.iter_bytes())
    if hasattr(response, "iter_content"):
        return cast("Iterable[bytes]", _blocking(response.iter_content)(_READ_SIZE))
    if hasattr(response, "release_conn"):
        return _urllib3_body(response)
    if hasattr(response, "getheader"):
        return _http_client_body(response)
    return None


def _urllib3_body(response: Any) -> Iterator[BytesLike]:
    chunk = None
    for chunk in response.stream(_READ_SIZE, decode_content=True):
        yield chunk
    if chunk is None:
        # Unless told not to, urllib3 has read the body already.
        yield response.data or b""


def _http_client_body(response: Any) -> Iterator[BytesLike]:
    from http.client import IncompleteRead

    yield from _file_chunks(response)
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
