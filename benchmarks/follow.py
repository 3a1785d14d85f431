"""`follow` and `tail`: cost when idle, latency, many files, and speed beside their peers.

    python benchmarks/follow.py

Takes about a minute and a half. The peers are rsyslog's imfile, if `rsyslogd` is installed, and
pygtail. Each copier is a process with a state of its own, and is timed from its start until the
last line is in its output. Words on the command line choose the parts: idle, first, many,
rotations, memory, speed.
"""

import asyncio
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import BinaryIO

from follow_peers import (
    find_rsyslogd,
    imfile_command,
    json_command,
    pygtail_command,
    shipper_command,
)

import stream_detect as sd

LINES = 1_000_000
RUNS = 3
LAST_LINE = "the last line"
MESSAGES = [
    "GET /api/orders/{} 200 in 12 ms, user agent curl/8.5, from 192.0.2.17",
    "cache miss for key session:{}, falling back to the database replica",
    "заказ {} передан в службу доставки",
    "payment {} for Zoë Müller was accepted by the provider after 1 retry",
]


@contextmanager
def folder_of(files: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        logs = Path(name, "logs")
        logs.mkdir()
        for number in range(files):
            (logs / f"app{number}.log").write_bytes(b"first line\n")
        yield logs


def append(path: Path, text: str) -> None:
    with path.open("a") as file:
        file.write(text)


async def take(stream: sd.FollowStream, count: int) -> list[str]:
    return [(await anext(stream)).text for _ in range(count)]


async def idle_and_latency() -> None:
    def write_now_and_then() -> None:
        chance = random.Random(1)
        for _ in range(200):
            time.sleep(chance.uniform(0.01, 0.04))
            append(logs / f"app{chance.randrange(1000)}.log", f"{time.perf_counter()}\n")

    with folder_of(1000) as logs:
        async with sd.follow(logs / "*.log", state=logs.parent / "state") as stream:
            await take(stream, 1000)
            for seconds in 2, 10:
                started = time.process_time()
                with suppress(TimeoutError):
                    await asyncio.wait_for(anext(stream), seconds)
            share = (time.process_time() - started) / seconds
            print(f"1,000 idle files: {share:.2%} of a core")

            writer = threading.Thread(target=write_now_and_then)
            writer.start()
            delays = [-float((await anext(stream)).text) + time.perf_counter() for _ in range(200)]
            writer.join()
            median, worst = statistics.median(delays) * 1000, max(delays) * 1000
            print(f"From write to line among them: median {median:.1f} ms, worst {worst:.1f} ms")


async def first_line_latency() -> None:
    def rotate_now_and_then() -> None:
        for _ in range(50):
            time.sleep(0.05)
            (logs / "app0.log").replace(logs / "app0.log.1")
            append(logs / "app0.log", f"{time.perf_counter()}\n")

    with folder_of(1) as logs:
        async with sd.follow(logs / "*.log") as stream:
            await take(stream, 1)
            writer = threading.Thread(target=rotate_now_and_then)
            writer.start()
            delays = [-float((await anext(stream)).text) + time.perf_counter() for _ in range(50)]
            writer.join()
    print(f"To the first line after a rotation: median {statistics.median(delays) * 1000:.1f} ms")


async def many_files() -> None:
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    with folder_of(10_000) as logs:
        started = time.perf_counter()
        async with sd.follow(logs / "*.log", state=logs.parent / "state") as stream:
            await take(stream, 10_000)
            first = time.perf_counter() - started
            started = time.perf_counter()
            for number in range(10_000):
                append(logs / f"app{number}.log", f"{number}\n")
            assert len(set(await take(stream, 10_000))) == 10_000 and not stream.gaps
            second, descriptors = time.perf_counter() - started, len(os.listdir("/dev/fd"))
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    print(
        f"10,000 files under a limit of 1,024 descriptors: {first:.1f} s to start and read them, "
        f"{second:.1f} s for a new line in each, {descriptors} descriptors open"
    )


async def many_rotations() -> None:
    """Neither logs nor rotations should slow each other down."""
    for what, count, kept, name in (
        ("1,000 logs with 3 rotations each in old/", 1000, 3, "old/app{}.log.{}"),
        ("1,000 rotations that the glob matches", 1, 1000, "app{}.log.{}"),
    ):
        with folder_of(count) as logs:
            (logs / "old").mkdir()
            for number, rotation in product(range(count), range(kept)):
                append(logs / name.format(number, rotation + 1), f"{number} {rotation}\n")
            started = time.perf_counter()
            async with sd.follow(logs / "*.log*", rotations="old"):
                print(f"{what}: {time.perf_counter() - started:.1f} s to start")


def copying_rates(log: Path, command_for: Callable[[str, Path], list[str]]) -> tuple[float, float]:
    """Lines a second by the wall clock, and by CPU time."""
    with tempfile.TemporaryDirectory() as folder:
        copy, before, started = Path(folder, "copy"), os.times(), time.perf_counter()
        with (
            copy.open("w+b") as output,
            subprocess.Popen(command_for(str(log), copy), stdout=output) as process,
        ):
            while not ends_with_last_line(output) and process.poll() is None:
                time.sleep(0.01)
            seconds = time.perf_counter() - started
            process.kill()
        assert copy.read_bytes().count(b"\n") == LINES + 1
    return LINES / seconds, LINES / (sum(os.times()[2:4]) - sum(before[2:4]))


def ends_with_last_line(output: BinaryIO) -> bool:
    size = os.fstat(output.fileno()).st_size
    ending = os.pread(output.fileno(), 400, max(size - 400, 0))
    return LAST_LINE.encode() in ending and ending.endswith(b"\n")


async def tail_rate(log: Path, *, reads_position: bool) -> float:
    started, left = time.process_time(), LINES
    async with sd.tail(log) as stream:
        async for _ in stream:
            if reads_position:
                _ = stream.position
            if not (left := left - 1):
                break
    return LINES / (time.process_time() - started)


def speed() -> None:
    with folder_of(0) as logs:
        log = logs / "app.log"
        with log.open("w", encoding="utf-8") as file:
            for number in range(LINES):
                file.write(f"2027-01-01T12:00:00.000Z INFO {MESSAGES[number % 4].format(number)}\n")
            file.write(f"{LAST_LINE}\n")
        copiers = {
            "batches with state=": shipper_command,
            "tail --json --state": json_command,
            "pygtail": pygtail_command,
        }
        if find_rsyslogd():
            copiers["rsyslog's imfile"] = imfile_command
        runs = [[copying_rates(log, each) for each in copiers.values()] for _ in range(RUNS)]
        best = [
            [max(rates) for rates in zip(*each, strict=True)] for each in zip(*runs, strict=True)
        ]
        print(f"Copying {LINES:,} lines of UTF-8, best of {RUNS}, beside {list(copiers)[-1]}:")
        for name, (wall, cpu) in zip(copiers, best, strict=True):
            print(
                f"  {name:20} {wall:>10,.0f} lines/s {wall / best[-1][0]:5.1f}x"
                f"   by CPU time {cpu:>10,.0f} {cpu / best[-1][1]:5.1f}x"
            )
        alone, reading = (
            max(asyncio.run(tail_rate(log, reads_position=reads)) for _ in range(RUNS))
            for reads in (False, True)
        )
        print(f"tail: {alone:,.0f} lines/s of CPU time")
        print(f"tail, reading position at each line: {reading:,.0f} ({reading / alone:.2f}x)")


async def memory() -> None:
    """It should not grow with the number of files that have come and gone."""
    with folder_of(0) as logs:
        tracemalloc.start()
        async with sd.follow(logs / "*.log", state=logs.parent / "state") as stream:
            for number in range(1500):
                with suppress(FileNotFoundError):
                    (logs / "app.log").replace(logs / "app.log.1")
                append(logs / "app.log", f"{number}\n" * 100)
                await take(stream, 100)
                if number + 1 in (500, 1500):
                    with suppress(TimeoutError):
                        await asyncio.wait_for(anext(stream), 2)
                    kept = tracemalloc.get_traced_memory()[0] / 1e6
                    print(f"After {number + 1:,} rotations: {kept:.1f} MB allocated")
        tracemalloc.stop()


if __name__ == "__main__":
    parts = sys.argv[1:] or ["idle", "first", "many", "rotations", "memory", "speed"]
    others = {
        "first": first_line_latency,
        "many": many_files,
        "rotations": many_rotations,
        "memory": memory,
    }
    for name, part in {"idle": idle_and_latency, **others}.items():
        if name in parts:
            asyncio.run(part())
    if "speed" in parts:
        speed()
