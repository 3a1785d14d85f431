"""Many connections at once, and how soon the first text comes.

python benchmarks/connections.py [--connections 2000]
"""

import argparse
import asyncio
import gc
import resource
import statistics
import time
import tracemalloc
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cchardet
import chardet
import chardetng_py
import charset_normalizer
from workloads import KB, cut, line, print_table

import stream_detect as sd

WRITERS = [
    ("en", "ascii"),
    ("ru", "utf-8"),
    ("fr", "cp1252"),
    ("ru", "cp1251"),
    ("ru", "koi8-r"),
    ("pl", "cp1250"),
    ("el", "cp1253"),
    ("ja", "cp932"),
    ("ja", "euc_jp"),
    ("ja", "iso2022_jp"),
    ("zh", "gb18030"),
    ("ko", "cp949"),
    ("ru", "utf-16"),
]
PEERS = {
    "chardet": lambda data: chardet.detect(data)["encoding"],
    "charset-normalizer": lambda data: charset_normalizer.detect(data)["encoding"],
    "cchardet": lambda data: cchardet.detect(data)["encoding"],
    "chardetng": partial(chardetng_py.detect, allow_utf8=True),
}
PACKET, PACKET_INTERVAL = 1460, 0.001
#: Seconds after which a stream that has not given all its lines has hung.
PATIENCE = 120


def document(language: str, lines: int) -> str:
    return "".join(line(language) for _ in range(lines))


async def many_connections(count: int, *, trace: bool) -> tuple[int, float, float]:
    """How many came out exact, the seconds taken, and the bytes of state per settled stream."""
    writers = [(document(name, 40), code) for name, code in islice(cycle(WRITERS), count)]
    all_read = asyncio.Barrier(count + 1)
    go_on = asyncio.Event()
    exact = 0

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal exact
        expected = writers[int(await reader.readline())][0].splitlines()
        async with sd.lines(reader, max_delay=2) as stream:
            matches = [await anext(stream) == text for text in expected]
            exact += all(matches)
            await all_read.wait()
            await go_on.wait()
        writer.close()

    async def send(number: int, port: int) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        text, encoding = writers[number]
        writer.write(b"%d\n" % number)
        for packet in cut(text.encode(encoding), PACKET):
            writer.write(packet)
            await asyncio.sleep(0.01)
        await reader.read()
        writer.close()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        tasks.create_task(serve(reader, writer))

    async with (
        asyncio.timeout(PATIENCE),
        await asyncio.start_server(accept, "127.0.0.1", 0, backlog=count) as server,
        asyncio.TaskGroup() as tasks,
    ):
        port = server.sockets[0].getsockname()[1]
        if trace:
            tracemalloc.start(6)
        start = time.perf_counter()
        for number in range(count):
            tasks.create_task(send(number, port))
        await all_read.wait()
        seconds = time.perf_counter() - start
        state = our_memory() / count if trace else 0
        go_on.set()
    return exact, seconds, state


def our_memory() -> int:
    """Live bytes allocated by the package or by anything that it called."""
    gc.collect()
    snapshot = tracemalloc.take_snapshot()
    tracemalloc.stop()
    ours = tracemalloc.Filter(True, str(Path(sd.__file__).parent / "*"), all_frames=True)
    return sum(trace.size for trace in snapshot.filter_traces([ours]).traces)


async def ours(reader: asyncio.StreamReader) -> str:
    return await anext(sd.decode(reader))


async def buffered(ask: Callable[[bytes], str | None], reader: asyncio.StreamReader) -> str:
    data = await reader.readexactly(64 * KB)
    return data.decode(ask(data) or "utf-8", "replace")


async def first_text(
    read: Callable[[asyncio.StreamReader], Awaitable[str]], language: str, encoding: str
) -> tuple[int, float, bool]:
    """Bytes sent and seconds passed before the first text, and whether that text is right."""
    text = document(language, 2000)
    packets = cut(text.encode(encoding), PACKET)
    sent = 0
    arrived, done = asyncio.Event(), asyncio.Event()

    async def drip(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal sent
        for packet in packets:
            if arrived.is_set():
                break
            writer.write(packet)
            sent += len(packet)
            await asyncio.sleep(PACKET_INTERVAL)
        writer.close()
        done.set()

    async with await asyncio.start_server(drip, "127.0.0.1", 0) as server:
        start = time.perf_counter()
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        first = await read(reader)
        seconds, needed = time.perf_counter() - start, sent
        arrived.set()
        await done.wait()
        writer.close()
    # A buffer may end in half a character.
    return needed, seconds, text.startswith(first[:-1])


def first_text_rows() -> Iterator[tuple[str, ...]]:
    readers = {f"64 KB, then {name}": partial(buffered, ask) for name, ask in PEERS.items()}
    for name, read in {"`decode`": ours, **readers}.items():
        asyncio.run(first_text(read, "ru", "cp1251"))
        sent, seconds, right = zip(
            *(asyncio.run(first_text(read, *w)) for w in WRITERS), strict=True
        )
        yield (
            name,
            f"{statistics.median(sent):,} ({max(sent):,})",
            f"{statistics.median(seconds) * 1000:.1f} ({max(seconds) * 1000:.1f})",
            f"{sum(right)} of {len(right)}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--connections", type=int, default=2000)
    count = parser.parse_args().connections
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * count + 100), hard))

    # The model is shared, so it is loaded before any stream's state is counted.
    asyncio.run(many_connections(len(WRITERS), trace=False))
    exact, seconds, _ = asyncio.run(many_connections(count, trace=False))
    _, _, state = asyncio.run(many_connections(count, trace=True))
    print_table(
        f"Concurrent loopback connections in {len(WRITERS)} encodings, both ends in one process",
        ["Connections", "Exact", "Seconds", "Our state per settled stream, KB"],
        [[count, exact, f"{seconds:.1f}", f"{state / KB:.1f}"]],
    )
    print_table(
        f"First text, from a sender of {PACKET:,} bytes every {PACKET_INTERVAL * 1000:.0f} ms",
        ["Reader", "Bytes sent, median (most)", "ms, median (most)", "Right"],
        first_text_rows(),
    )


if __name__ == "__main__":
    main()
