"""The speed of the streams, the files and the short values, beside what a user would write.

    python benchmarks/streams.py [--cpu] [--data DIR] [PART ...]

Each figure is the best of a few runs in which the two sides take turns. `--cpu` counts this
process's CPU time in place of wall time, for a busy machine. The part `real` needs `--data`, and
the others generate their input.
"""

import argparse
import asyncio
import codecs
import io
import multiprocessing
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path

import aiofiles
import aiohttp
import anyio
import cchardet
import charset_normalizer
import httpx
from anyio.streams.text import TextReceiveStream
from suites import read_wild
from workloads import KB, KINDS, MB, SENTENCES, content, cut, generate, line, print_table

import stream_detect as sd

Job = Callable[[], Awaitable[object]]
clock = time.perf_counter
data_folder: Path | None = None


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


async def httpx_lines(source: AsyncIterable[bytes], encoding: str) -> None:
    await drain(httpx.Response(200, content=source, default_encoding=encoding).aiter_lines())


def _serve(listener: socket.socket, data: bytes, content_type: str | None) -> None:
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\nContent-Length: {len(data)}\r\n\r\n"
    response = head.encode() + data
    while True:
        with listener.accept()[0] as connection:
            if not content_type:
                connection.sendall(data)
            while content_type and connection.recv(64 * KB):
                connection.sendall(response)


@contextmanager
def server(data: bytes, content_type: str | None = None) -> Iterator[int]:
    """Another process that sends `data` to whoever connects, by HTTP if typed; gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.Process(
            target=_serve, args=(listener, data, content_type), daemon=True
        )
        process.start()
        yield listener.getsockname()[1]
        process.terminate()
        process.join()


async def from_socket(port: int, wrap: Callable[..., AsyncIterable[str]]) -> None:
    async with await anyio.connect_tcp("127.0.0.1", port) as connection:
        await drain(wrap(connection))


async def from_httpx(port: int, wrap: Callable[..., AsyncIterable[str]], times: int = 1) -> None:
    async with httpx.AsyncClient(verify=False, trust_env=False) as client:
        for _ in range(times):
            async with client.stream("GET", f"http://127.0.0.1:{port}/") as response:
                await drain(wrap(response))


async def from_aiohttp(port: int, wrap: Callable[..., AsyncIterable[str]], times: int = 1) -> None:
    async with aiohttp.ClientSession() as session:
        for _ in range(times):
            async with session.get(f"http://127.0.0.1:{port}/") as response:
                await drain(wrap(response))


async def aiohttp_by_hand(response: aiohttp.ClientResponse) -> AsyncIterable[str]:
    decoder = codecs.getincrementaldecoder(response.charset)()
    async for chunk in response.content.iter_any():
        yield decoder.decode(chunk)


async def file_chunks(path: Path) -> AsyncIterable[bytes]:
    async with aiofiles.open(path, "rb") as file:
        while chunk := await file.read(256 * KB):
            yield chunk


async def file_lines(path: Path) -> None:
    async with sd.lines(await aiofiles.open(path, "rb")) as stream:
        await drain(stream)


def blocking(function: Callable[..., object], *arguments: object, **options: object) -> Job:
    async def job() -> None:
        function(*arguments, **options)

    return job


def repeated(job: Job, times: int) -> Job:
    async def run() -> None:
        for _ in range(times):
            await job()

    return run


def exhaust(items: Iterable[object]) -> None:
    for _ in items:
        pass


def read_file(opener: Callable[..., io.TextIOBase], path: Path, **options: str) -> None:
    with opener(path, **options) as file:
        exhaust(file)


def read_binary(reader: Callable[..., Iterable[object]], path: Path) -> None:
    with open(path, "rb") as file:
        exhaust(reader(file))


def records(source: object) -> AsyncIterable[sd.Line]:
    return sd.lines(source).records()


async def records_by_hand(chunks: list[bytes], encoding: str) -> AsyncIterable[sd.Line]:
    offset, rest = 0, b""
    async for chunk in generate(chunks):
        *lines, rest = (rest + chunk).split(b"\n")
        for data in lines:
            yield sd.Line(data.decode(encoding), offset, offset + len(data) + 1, encoding, 1.0)
            offset += len(data) + 1


async def result_after_each_line(chunks: list[bytes]) -> None:
    stream = sd.lines(generate(chunks))
    async for _ in stream:
        assert stream.result.encoding


def guess(data: bytes) -> str:
    """The usual glue: try UTF-8, and otherwise ask the fastest detector."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(cchardet.detect(data)["encoding"] or "cp1252", "replace")


async def guess_each(source: AsyncIterable[bytes]) -> AsyncIterable[str]:
    async for message in source:
        yield guess(message)


def guess_together(values: list[bytes]) -> list[str]:
    encoding = cchardet.detect(b"\n".join(values))["encoding"] or "cp1252"
    return [value.decode(encoding, "replace") for value in values]


#: What is timed, what it stands beside, and a job for each.
Pair = tuple[str, str, Job, Job]
ENCODINGS = {"UTF-8": "utf-8", "Cyrillic": "cp1251"}


def pairs(data: bytes, encoding: str, path: Path) -> Iterator[Pair]:
    """Every interface on the same data. All rivals but cchardet are told the encoding."""

    def httpx_job(chunks: list[bytes]) -> Job:
        return lambda: httpx_lines(generate(chunks), encoding)

    path.write_bytes(data)
    packets, blocks, lines = cut(data, 1460), cut(data, 64 * KB), data.splitlines()[:20_000]
    jobs = partial(read, sd.decode, packets), partial(by_hand, packets, encoding)
    yield "`decode`, 1,460-byte chunks", "a loop over the codec", *jobs
    for size, chunks in {"1,460-byte": packets, "64 KB": blocks}.items():
        jobs = partial(read, sd.lines, chunks), httpx_job(chunks)
        yield f"`lines`, {size} chunks", "httpx `aiter_lines`", *jobs
    jobs = partial(file_lines, path), lambda: httpx_lines(file_chunks(path), encoding)
    yield "`lines`, aiofiles", "httpx `aiter_lines`", *jobs
    jobs = partial(read, records, blocks), lambda: drain(records_by_hand(blocks, encoding))
    yield "`records`", "a generator that counts bytes", *jobs
    jobs = partial(result_after_each_line, blocks), partial(read, sd.lines, blocks)
    yield "`lines` with `result` after each", "`lines`", *jobs
    jobs = partial(read, sd.messages, lines), partial(read, guess_each, lines)
    yield "`messages`", "UTF-8, else cchardet", *jobs
    jobs = blocking(sd.decode_each, lines), blocking(guess_together, lines)
    yield "`decode_each`", "cchardet on them all", *jobs
    loop = blocking(lambda: exhaust(codecs.iterdecode(blocks, encoding)))
    yield (
        "`iter_decode`",
        "`codecs.iterdecode`",
        blocking(lambda: exhaust(sd.iter_decode(blocks))),
        loop,
    )
    codec = {"encoding": "detect", "errors": "replace"}
    for name, job in {
        "`iter_lines`, file": blocking(read_binary, sd.iter_lines, path),
        "`sd.open`, by lines": blocking(read_file, sd.open, path),
        '`open(encoding="detect")`, by lines': blocking(read_file, open, path, **codec),
    }.items():
        yield name, "`open`", job, blocking(read_file, open, path, encoding=encoding)
    guessed = blocking(lambda: exhaust(guess(path.read_bytes()).splitlines()))
    yield "`sd.open`, by lines", "UTF-8, else cchardet", blocking(read_file, sd.open, path), guessed


def network_pairs(data: bytes, encoding: str) -> Iterator[Pair]:
    with server(data) as port:
        theirs = partial(from_socket, port, partial(TextReceiveStream, encoding=encoding))
        ours = partial(from_socket, port, sd.decode)
        yield "`decode`, socket", "anyio `TextReceiveStream`", ours, theirs
    with server(data, f"text/plain; charset={encoding}") as port:
        for name, rival, get, ours, theirs in [
            ("`decode`, httpx", "`aiter_text`", from_httpx, sd.decode, httpx.Response.aiter_text),
            ("`lines`, httpx", "`aiter_lines`", from_httpx, sd.lines, httpx.Response.aiter_lines),
            ("`decode`, aiohttp", "`iter_any`", from_aiohttp, sd.decode, aiohttp_by_hand),
        ]:
            yield name, rival, partial(get, port, ours), partial(get, port, theirs)


def large_row(name: str, encoding: str, rival: str, jobs: Iterable[Job]) -> tuple[str, ...]:
    ours, theirs = best_seconds(*jobs, runs=3)
    return name, encoding, f"{ours * 1000:.1f}", rival, f"{theirs / ours:.2f}x"


def large_rows() -> Iterator[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        for kind, encoding in ENCODINGS.items():
            data = content(kind, 4 * MB)
            for group in network_pairs(data, encoding), pairs(data, encoding, Path(folder, "log")):
                for name, rival, *jobs in group:
                    yield large_row(name, encoding, rival, jobs)


def large() -> None:
    print_table("A log of 4 MB", ["Ours", "Encoding", "ms", "Beside", "Speed"], large_rows())


def small_row(name: str, encoding: str, rival: str, jobs: Iterable[Job], times: int):
    ours, theirs = best_seconds(*jobs)
    return name, encoding, f"{ours / times * 1e6:.0f}", rival, f"{theirs / ours:.2f}x"


def small_rows() -> Iterator[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        for kind, encoding in ENCODINGS.items():
            for name, rival, *jobs in pairs(content(kind, 1500), encoding, Path(folder, "log")):
                yield small_row(name, encoding, rival, [repeated(job, 50) for job in jobs], 50)
            words = SENTENCES["ru"].encode(encoding).split()
            jobs = blocking(sd.decode_each, words), blocking(guess_together, words)
            jobs = [repeated(job, 50) for job in jobs]
            yield small_row("`decode_each`, a dozen words", encoding, "cchardet", jobs, 50)


def small() -> None:
    print_table("A log of 1.5 KB", ["Ours", "Encoding", "µs", "Beside", "Speed"], small_rows())


async def from_memory(make_body: Callable[[], object], content_type: str, wrap, times: int) -> None:
    for _ in range(times):
        await drain(
            wrap(httpx.Response(200, content=make_body(), headers={"content-type": content_type}))
        )


def body_rows(times: int = 200) -> Iterator[tuple[str, ...]]:
    for kind, encoding in ENCODINGS.items():
        data, content_type = content(kind, 1500), f"text/plain; charset={encoding}"
        with server(data, content_type) as port:
            for name, get in {
                "httpx, read already": partial(from_memory, partial(bytes, data), content_type),
                "httpx, streamed from memory": partial(
                    from_memory, partial(generate, [data]), content_type
                ),
                "httpx, on loopback": partial(from_httpx, port),
            }.items():
                jobs = [
                    partial(get, wrap, times) for wrap in (sd.decode, httpx.Response.aiter_text)
                ]
                yield small_row(name, encoding, "`aiter_text`", jobs, times)
            jobs = [
                partial(from_aiohttp, port, wrap, times) for wrap in (sd.decode, aiohttp_by_hand)
            ]
            yield small_row("aiohttp, on loopback", encoding, "`iter_any`", jobs, times)


def bodies() -> None:
    title = "`decode(response)`, a rightly declared body of 1.5 KB, with the making of the response"
    print_table(title, ["Response", "Encoding", "µs", "Beside", "Speed"], body_rows())


async def buffered_for_charset_normalizer(response: httpx.Response) -> AsyncIterable[str]:
    yield str(charset_normalizer.from_bytes(await response.aread()).best())


async def each_body(bodies: list[bytes], content_type: str, wrap) -> None:
    for body in bodies:
        await from_memory(partial(generate, [body]), content_type, wrap, 1)


def real_file_rows(files: list[tuple[bytes, str]]) -> Iterator[tuple[str, ...]]:
    datas = [data for data, _ in files]
    ours = blocking(lambda: [sd.read(data).text for data in datas])
    theirs = blocking(lambda: [str(charset_normalizer.from_bytes(data).best()) for data in datas])
    yield small_row("`sd.read`", "all", "charset-normalizer", [ours, theirs], len(datas))

    def first_lines(data: bytes) -> bytes:
        return data[: data.find(b"\n", 1500) + 1 or None]

    bodies = [first_lines(data) for data in datas if not first_lines(data).isascii()]
    wraps = sd.decode, buffered_for_charset_normalizer
    jobs = [partial(each_body, bodies, "text/plain", wrap) for wrap in wraps]
    yield small_row("`decode`, undeclared 1.5 KB", "all", "charset-normalizer", jobs, len(bodies))
    russian = [first_lines(data) for data, encoding in files if encoding == "cp1251"] * 10
    for encoding in "utf-8", "cp1251":
        bodies = [data.decode("cp1251").encode(encoding) for data in russian]
        wraps, header = (sd.decode, httpx.Response.aiter_text), f"text/plain; charset={encoding}"
        jobs = [partial(each_body, bodies, header, wrap) for wrap in wraps]
        yield small_row("`decode`, declared 1.5 KB", encoding, "`aiter_text`", jobs, len(bodies))


def real_text_rows(files: list[tuple[bytes, str]]) -> Iterator[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        for encoding in "cp1251", "cp1252", "euc_jp":
            text = b"\n".join(data for data, name in files if name == encoding)
            data = text * (2 * MB // len(text) + 1)
            for name, rival, *jobs in pairs(data, encoding, Path(folder, "log")):
                if rival in ("`open`", "httpx `aiter_lines`"):
                    yield large_row(name, encoding, rival, jobs)


def real() -> None:
    if data_folder is None:
        return
    files = [(case.data, case.encoding) for case in read_wild(data_folder)["wild"]]
    header = ["Ours", "Encoding", "µs", "Beside", "Speed"]
    print_table("Real files, each alone", header, real_file_rows(files))
    header[2] = "ms"
    print_table("The real files of one encoding, repeated to 2 MB", header, real_text_rows(files))


def edit_rows() -> Iterator[tuple[str, ...]]:
    for kind in "Cyrillic", "mixed log":
        documents = [sd.read(content(kind, size), mixed=True) for size in (256 * KB, 2560 * KB)]
        for name, count in ("one line", 1), ("every line", -1):
            jobs = [
                blocking(document.encode, document.text.replace("INFO", "NOTE", count))
                for document in documents
            ]
            small, large = best_seconds(*jobs, runs=3)
            yield kind, name, f"{small * 1000:.1f}", f"{large * 1000:.1f}", f"{large / small:.1f}x"


def edits() -> None:
    header = "Content", "Edited", "ms for 256 KB", "ms at 10x the size", "Growth"
    print_table("`Document.encode`", header, edit_rows())


CHUNK_SIZES = {1: 16 * KB, 64: 256 * KB, 1460: 2 * MB, 64 * KB: 2 * MB}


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
    (seconds,) = best_seconds(partial(read, sd.lines, chunks, mixed=mixed), runs=3)
    yield f"{len(data) / seconds / MB:.1f}"


def kinds() -> None:
    print_table(
        "MB/s by content and chunk size (and the ratio to a loop over the standard decoder)",
        ["Content", *(f"`decode`, {size:,} B" for size in CHUNK_SIZES), "`lines`"],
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
    sd.preload()
    for kind in "ASCII", "UTF-8", "Cyrillic", "CJK":
        yield in_one_chunk(f"One 30 MB chunk, {kind}", content(kind, 30 * MB))
    yield in_one_chunk("`lines`, one 20 MB chunk, UTF-8", content("UTF-8", 20 * MB), sd.lines)
    yield in_one_chunk("`lines`, 1 MB of empty lines", b"\n" * MB, sd.lines)
    yield in_one_chunk("`records`, 256 KB of empty lines", b"\n" * 256 * KB, records)
    yield in_one_chunk("`lines`, E9 0A repeated", b"\xe9\n" * 128 * KB, sd.lines)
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


if __name__ == "__main__":
    functions = bodies, real, large, small, kinds, steps, linearity, edits
    parts = {part.__name__: part for part in functions}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, not wall time")
    parser.add_argument("--data", type=Path, help="the folder that has the `wild` suite")
    arguments = parser.parse_args()
    data_folder = arguments.data
    if arguments.cpu:
        clock = time.process_time
    for name in arguments.parts or parts:
        parts[name]()
