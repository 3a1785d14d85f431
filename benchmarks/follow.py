"""`follow` and `tail`: cost when idle, latency, many files, and speed beside their peers.

    python benchmarks/follow.py

Takes about a minute. The peers are rsyslog's imfile, if `rsyslogd` is installed, and pygtail. Each
runs on a log, a configuration and a state of its own in a temporary folder.
"""

import asyncio
import os
import random
import resource
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pygtail import Pygtail

import stream_detect as sd

LINES = 400_000
RUNS = 3
MESSAGES = [
    "GET /api/orders/{} 200 in 12 ms, user agent curl/8.5, from 192.0.2.17",
    "cache miss for key session:{}, falling back to the database replica",
    "заказ {} передан в службу доставки",
    "payment {} for Zoë Müller was accepted by the provider after 1 retry",
]
RSYSLOG = """
global(workDirectory="{folder}")
module(load="imfile")
template(name="line" type="string" string="%msg%\\n")
ruleset(name="copy") {{ action(type="omfile" file="{copy}" template="line") }}
input(type="imfile" file="{log}" tag="app" ruleset="copy")
action(type="omfile" file="{folder}/messages")
"""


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


def copy_with_follow(log: Path, copy: Path) -> None:
    async def run() -> None:
        size = log.stat().st_size
        with copy.open("w", encoding="utf-8") as output:
            async with sd.follow(log, state=copy.with_name("state")) as stream:
                async for line in stream:
                    output.write(line.text + "\n")
                    if line.end == size:
                        break

    asyncio.run(run())


def copy_with_pygtail(log: Path, copy: Path) -> None:
    with copy.open("w", encoding="utf-8") as output:
        output.writelines(Pygtail(str(log), str(copy.with_name("state")), encoding="utf-8"))


def copy_with_imfile(log: Path, copy: Path) -> None:
    folder, size = copy.parent, log.stat().st_size
    (folder / "settings").write_text(RSYSLOG.format(folder=folder, log=log, copy=copy))
    copy.touch()
    command = [find_rsyslogd(), "-n", "-f", folder / "settings", "-i", folder / "pid"]
    with subprocess.Popen(command) as process:
        try:
            while copy.stat().st_size < size and process.poll() is None:
                time.sleep(0.01)
        finally:
            process.kill()


def find_rsyslogd() -> str | None:
    return shutil.which("rsyslogd") or shutil.which("/usr/sbin/rsyslogd")


def copying_rate(log: Path, copier: Callable[[Path, Path], None]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        copy, started = Path(folder, "copy"), time.perf_counter()
        copier(log, copy)
        seconds = time.perf_counter() - started
        assert copy.read_bytes() == log.read_bytes()
    return LINES / seconds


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
        copiers = {"follow with state=": copy_with_follow, "pygtail": copy_with_pygtail}
        if find_rsyslogd():
            copiers["rsyslog's imfile"] = copy_with_imfile
        rates = {
            name: max(copying_rate(log, copier) for _ in range(RUNS))
            for name, copier in copiers.items()
        }
        print(f"Copying {LINES:,} lines of UTF-8 to a file, by the wall clock, best of {RUNS}:")
        for name, rate in rates.items():
            lead = rates["follow with state="] / rate
            print(f"  {name:20} {rate:>10,.0f} lines/s   follow is {lead:.1f}x")
        alone, reading = (
            max(asyncio.run(tail_rate(log, reads_position=reads)) for _ in range(RUNS))
            for reads in (False, True)
        )
        print(f"tail: {alone:,.0f} lines/s of CPU time")
        print(f"tail, reading position at each line: {reading:,.0f} ({reading / alone:.2f}x)")


if __name__ == "__main__":
    asyncio.run(idle_and_latency())
    asyncio.run(many_files())
    speed()
