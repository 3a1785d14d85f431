"""The speed of decode, lines, tail and the HTTP adapters, beside code that is told the encoding.

    python benchmarks/streams.py [--cpu] [targets|kinds|steps|linearity|idle ...]

Each figure is the best of a few runs in which the two sides take turns. `--cpu` counts this
process's CPU time in place of wall time, for a busy machine.
"""

import argparse
import asyncio
import codecs
import multiprocessing
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path

import aiofiles
import aiohttp
import anyio
import httpx
from anyio.streams.text import TextReceiveStream
from workloads import KB, KINDS, MB, content, cut, generate, line, print_table

import stream_detect as sd

Job = Callable[[], Awaitable[object]]
clock = time.perf_counter


def best_seconds(*jobs: Job, runs: int = 5) -> list[float]:
    async def time_each() -> list[float]:
        seconds = []
        for job in jobs:
            start = clock()
            await job()
            seconds.append(clock() - start)
        return seconds

    rounds = [asyncio.run(time_each()) for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


async def drain(stream: AsyncIterable[object]) -> None:
    async for _ in stream:
        pass


async def read(
    open_stream: Callable[..., AsyncIterable[str]], chunks: list[bytes], **options
) -> None:
    await drain(open_stream(generate(chunks), **options))


async def by_hand(chunks: list[bytes], encoding: str) -> None:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    async for chunk in generate(chunks):
        decoder.decode(chunk)


class BareLines:
    """The least that any iterator class can do: no detection, no CR, no limit.

    An async generator, such as httpx's, is cheaper per item, but a cancelled read ends it.
    """

    def __init__(self, source: AsyncIterable[bytes]) -> None:
        self.chunks, self.decoder = aiter(source), codecs.getincrementaldecoder("utf-8")()
        self.ready, self.rest = [], ""

    def __aiter__(self) -> "BareLines":
        return self

    async def __anext__(self) -> str:
        while not self.ready:
            self.ready = self.decoder.decode(await anext(self.chunks)).split("\n")
            self.ready[0] = self.rest + self.ready[0]
            self.rest = self.ready.pop()
            self.ready.reverse()
        return self.ready.pop()


async def httpx_lines(source: AsyncIterable[bytes]) -> None:
    await drain(httpx.Response(200, content=source).aiter_lines())


async def tail_all(path: Path, size: int) -> None:
    """The file ends in an empty line, because a tail has no end of its own."""
    async with sd.tail(path) as stream:
        async for text in stream:
            if not text:
                break
    assert stream.position["files"][0]["offset"] == size


def write_log(folder: str, data: bytes, encoding: str = "ascii") -> Job:
    path = Path(folder, "app.log")
    return partial(tail_all, path, path.write_bytes(data + "\n".encode(encoding)))


def _serve(listener: socket.socket, data: bytes, http: bool) -> None:
    while True:
        connection, _ = listener.accept()
        with connection:
            if http:
                connection.recv(64 * KB)
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(data))
            connection.sendall(data)


@contextmanager
def server(data: bytes, *, http: bool = False) -> Iterator[int]:
    """Another process that sends `data` to whoever connects; gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.Process(target=_serve, args=(listener, data, http), daemon=True)
        process.start()
        yield listener.getsockname()[1]
        process.terminate()
        process.join()


async def from_socket(port: int, wrap: Callable[..., AsyncIterable[str]]) -> None:
    async with await anyio.connect_tcp("127.0.0.1", port) as connection:
        await drain(wrap(connection))


async def from_httpx(port: int, wrap: Callable[..., AsyncIterable[str]]) -> None:
    async with (
        httpx.AsyncClient(verify=False, trust_env=False) as client,
        client.stream("GET", f"http://127.0.0.1:{port}/") as response,
    ):
        await drain(wrap(response))


async def from_aiohttp(port: int, wrap: Callable[..., AsyncIterable[str]]) -> None:
    async with (
        aiohttp.ClientSession() as session,
        session.get(f"http://127.0.0.1:{port}/") as response,
    ):
        await drain(wrap(response))


async def aiohttp_by_hand(response: aiohttp.ClientResponse) -> AsyncIterable[str]:
    decoder = codecs.getincrementaldecoder("utf-8")()
    async for chunk in response.content.iter_any():
        yield decoder.decode(chunk)


async def file_chunks(path: Path) -> AsyncIterable[bytes]:
    async with aiofiles.open(path, "rb") as file:
        while chunk := await file.read(256 * KB):
            yield chunk


async def aiofiles_lines(path: Path) -> None:
    async with aiofiles.open(path, encoding="utf-8") as file:
        await drain(file)


async def file_lines(path: Path) -> None:
    async with sd.lines(await aiofiles.open(path, "rb")) as stream:
        await drain(stream)


def target_rows() -> Iterator[tuple[str, ...]]:
    def row(name: str, rival: str, target: str, ours: Job, theirs: Job, share: float = 1):
        """The rival reads only `share` of the data when it is too slow for all of it."""
        our_time, their_time = best_seconds(ours, theirs)
        speeds = len(data) / our_time / MB, share * len(data) / their_time / MB
        return (
            name,
            f"{speeds[0]:.0f}",
            rival,
            f"{speeds[1]:.1f}",
            f"{speeds[0] / speeds[1]:.2f}x",
            target,
        )

    data = content("UTF-8", 24 * MB)
    with server(data) as port:
        jobs = partial(from_socket, port, sd.decode), partial(from_socket, port, TextReceiveStream)
        yield row("`decode`, socket", "anyio `TextReceiveStream`", "0.7x", *jobs)
    packets, blocks = cut(data, 1460), cut(data, 64 * KB)
    jobs = partial(read, sd.decode, packets), partial(by_hand, packets, "utf-8")
    yield row("`decode`, 1,460-byte chunks", "a loop over the standard decoder", "0.3x", *jobs)
    for label, chunks in ("1,460-byte", packets), ("64 KB", blocks):
        jobs = partial(read, sd.lines, chunks), lambda chunks=chunks: httpx_lines(generate(chunks))
        yield row(f"`lines`, {label} chunks", "httpx `aiter_lines`", "1x", *jobs)
    name = "The limit: a bare iterator class, told the encoding, 64 KB chunks"
    yield row(name, "httpx `aiter_lines`", "", partial(read, BareLines, blocks), jobs[1])
    with tempfile.TemporaryDirectory() as folder:
        path, small = Path(folder, "app.log"), Path(folder, "small")
        share = small.write_bytes(content("UTF-8", 256 * KB)) / len(data)
        for name, job in (
            ("`lines`, file", partial(file_lines, path)),
            ("`tail`", write_log(folder, data)),
        ):
            rival = "httpx `aiter_lines` over the same file"
            yield row(name, rival, "1x", job, lambda: httpx_lines(file_chunks(path)))
            yield row(name, "aiofiles text file", "10x", job, partial(aiofiles_lines, small), share)
    with server(data, http=True) as port:
        for name, rival, get, ours, theirs in [
            ("`decode`, httpx", "`aiter_text`", from_httpx, sd.decode, httpx.Response.aiter_text),
            ("`lines`, httpx", "`aiter_lines`", from_httpx, sd.lines, httpx.Response.aiter_lines),
            (
                "`decode`, aiohttp",
                "`iter_any` and a decoder",
                from_aiohttp,
                sd.decode,
                aiohttp_by_hand,
            ),
        ]:
            yield row(name, rival, "", partial(get, port, ours), partial(get, port, theirs))


def targets() -> None:
    header = "Ours", "MB/s", "Beside", "MB/s", "Ratio", "Target"
    print_table("A UTF-8 log", header, target_rows())


CHUNK_SIZES = {1: 32 * KB, 64: MB, 1460: 2 * MB, 64 * KB: 2 * MB}


def kind_row(kind: str) -> Iterator[str]:
    mixed = len({encoding for _, encoding in KINDS[kind]}) > 1
    encoding = KINDS[kind][0][1]
    yield kind
    for chunk_size, size in CHUNK_SIZES.items():
        data = content(kind, min(size, 512 * KB) if mixed else size)
        chunks = cut(data, chunk_size)
        ours, theirs = best_seconds(
            partial(read, sd.decode, chunks, mixed=mixed),
            partial(by_hand, chunks, encoding),
            runs=3,
        )
        yield f"{len(data) / ours / MB:.1f} ({theirs / ours:.2f}x)"
    with tempfile.TemporaryDirectory() as folder:
        jobs = partial(read, sd.lines, chunks, mixed=mixed), write_log(folder, data, encoding)
        yield from (f"{len(data) / seconds / MB:.1f}" for seconds in best_seconds(*jobs, runs=3))


def kinds() -> None:
    print_table(
        "MB/s by content and chunk size (and the ratio to a loop over the standard decoder)",
        ["Content", *(f"`decode`, {size:,} B" for size in CHUNK_SIZES), "`lines`", "`tail`"],
        (list(kind_row(kind)) for kind in KINDS),
    )


async def longest_step(job: Job) -> float:
    """The longest that a task which is always ready goes without a turn."""
    task = asyncio.ensure_future(job())
    times = [clock()]
    while not task.done():
        await asyncio.sleep(0)
        times.append(clock())
    await task
    return max(later - earlier for earlier, later in pairwise(times))


# In a fresh interpreter, with nothing imported but the package and asyncio.
FIRST_USE = """
import asyncio, time
import stream_detect as sd
{prepare}
async def source():
    yield {data!r}
async def job():
    async for _ in sd.lines(source()):
        pass
async def main():
    task, longest, last = asyncio.create_task(job()), 0, time.{clock}()
    while not task.done():
        await asyncio.sleep(0)
        now = time.{clock}()
        longest, last = max(longest, now - last), now
    await task
    print({figure})
began = time.perf_counter()
asyncio.run(main())
"""


def first_use_steps(kind: str, prepare: str, figure: str = "longest") -> list[float]:
    timer = "perf_counter" if clock is time.perf_counter else "thread_time"
    script = FIRST_USE.format(data=content(kind, KB), prepare=prepare, clock=timer, figure=figure)
    with tempfile.TemporaryDirectory() as cache:
        # The first run compiles the bytecode, as installing does.
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        run = partial(subprocess.check_output, [sys.executable, "-c", script], env=environment)
        run()
        return [float(run()) for _ in range(3)]


def step_rows() -> Iterator[tuple[str, str, str]]:
    def row(name: str, three_runs: list[float]) -> tuple[str, str, str]:
        low, median, high = sorted(seconds * 1000 for seconds in three_runs)
        return name, f"{median:.1f}", f"{low:.1f} to {high:.1f}"

    def in_one_chunk(name: str, data: bytes, open_stream=sd.decode, **options):
        job = partial(read, open_stream, [data], **options)
        return row(name, [asyncio.run(longest_step(job)) for _ in range(3)])

    yield row("First use, UTF-8, with the import of `lines`", first_use_steps("UTF-8", ""))
    for kind in "UTF-8", "Cyrillic", "CJK":
        yield row(f"First use, {kind}", first_use_steps(kind, "from stream_detect import lines"))
    whole = first_use_steps("Cyrillic", "", "time.perf_counter() - began")
    yield row("Not a step: a whole first use, Cyrillic, on this always busy loop", whole)
    asyncio.run(read(sd.decode, [content("Cyrillic", KB)]))
    for kind in "ASCII", "UTF-8", "Cyrillic", "CJK":
        yield in_one_chunk(f"One 100 MB chunk, {kind}", content(kind, 100 * MB))
    yield in_one_chunk("`lines`, one 20 MB chunk, UTF-8", content("UTF-8", 20 * MB), sd.lines)
    yield in_one_chunk("`lines`, 1 MB of empty lines", b"\n" * MB, sd.lines)
    yield in_one_chunk("`lines`, one line of 15 MB", b"word " * 3 * MB, sd.lines)
    turning = content("UTF-8", 2 * MB) + content("mixed log", 256 * KB)
    yield in_one_chunk("UTF-8 that turns into a mixed log", turning, mixed=True)
    yield in_one_chunk("Text that never settles", cliff("text that never settles", MB))


def steps() -> None:
    print_table("The longest step of the event loop", ["Case", "Median, ms", "Range"], step_rows())


def cliff(name: str, size: int) -> bytes:
    if name == "text that never settles":
        text = "".join(line("en") for _ in range(50)).encode()
        return (text + b"\xa4\n") * (size // len(text))
    if name == "one endless line":
        return content("Cyrillic", size).replace(b"\n", b" ")
    if name == "invalid bytes throughout":
        return content("UTF-8", size).replace(b" ", b"\xff")
    if name == "random bytes after text":
        return content("ASCII", KB) + random.Random(size).randbytes(size)
    return content("mixed log" if name == "another encoding on every line" else "CJK", size)


def linearity_rows() -> Iterator[tuple[str, ...]]:
    for name, size, chunk_size in [
        ("one-byte chunks", 50 * KB, 1),
        ("text that never settles", 400 * KB, 1460),
        ("one endless line", MB, 1460),
        ("another encoding on every line", 50 * KB, 1460),
        ("invalid bytes throughout", 100 * KB, 1460),
        ("random bytes after text", 10 * KB, 1460),
    ]:
        inputs = [cut(cliff(name, size * scale), chunk_size) for scale in (1, 10)]
        jobs = [partial(read, sd.lines, chunks, mixed=True) for chunks in inputs]
        small, large = best_seconds(*jobs, runs=3)
        yield (
            name,
            f"{size // KB}",
            f"{small * 1000:.1f}",
            f"{large * 1000:.1f}",
            f"{large / small:.1f}x",
        )


def linearity() -> None:
    header = "Input", "KB", "ms", "ms at 10x the size", "Growth"
    print_table("`lines(mixed=True)` on hard inputs", header, linearity_rows())


async def idle_share(path: Path, seconds: float = 3) -> float:
    async with sd.tail(path) as stream:
        with anyio.move_on_after(0.5):
            await drain(stream)
        start = time.process_time()
        with anyio.move_on_after(seconds):
            await drain(stream)
        return (time.process_time() - start) / seconds


def idle() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "app.log")
        path.write_bytes(content("UTF-8", KB))
        share = asyncio.run(idle_share(path))
    print_table("An idle `tail`", ["Share of one core"], [[f"{share:.2%}"]])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, kinds, steps, linearity, idle)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, not wall time")
    arguments = parser.parse_args()
    if arguments.cpu:
        clock = time.process_time
    for name in arguments.parts or parts:
        parts[name]()
