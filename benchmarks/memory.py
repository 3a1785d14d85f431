"""Memory over long streams, and at each limit. Needs Linux.

    python benchmarks/memory.py

Each case runs in a process of its own, under a cap on its memory and its CPU time.
"""

import asyncio
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterable, AsyncIterator
from pathlib import Path

from workloads import KB, MB, content, generate, line, print_table

import stream_detect as sd

GB = 1024 * MB
MEMORY_CAP, SECONDS_CAP = 256 * MB, 60

early_peak = 0


def peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * KB


async def repeat(block: bytes, size: int, opening: bytes = b"") -> AsyncIterator[bytes]:
    """Notes the peak after a tenth, to compare with the peak at the end."""
    global early_peak
    yield opening
    count = size // len(block)
    for index in range(count):
        if index == count // 10:
            early_peak = peak()
        yield block


async def consume(stream: AsyncIterable[str]) -> str:
    characters = refused = 0
    while True:
        try:
            async for text in stream:
                characters += len(text)
            break
        except sd.LineTooLongError:
            refused += 1
    outcome = f"{characters:,} characters"
    if refused:
        outcome += f", {refused} line refused"
    if total := stream.replacements.total:
        outcome += f", {total:,} replacements ({len(stream.replacements)} listed)"
    return outcome


async def tail_endless_line() -> str:
    global early_peak
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "app.log")
        with path.open("wb") as file:
            file.writelines([b"word " * 200 * KB] * 300 + [b"\nthe next line\n"])
        async with sd.tail(path) as stream:
            try:
                await anext(stream)
            except sd.LineTooLongError:
                early_peak = peak()
                return f"1 line refused, then {await anext(stream)!r}"
    raise AssertionError("the line was not refused")


async def from_new_peers(count: int) -> AsyncIterator[tuple[bytes, int]]:
    message, peer = line("ru").encode("cp1251"), 0
    async for _ in repeat(b".", count):
        peer += 1
        yield message, peer


def undecided() -> bytes:
    return "".join(line("en") for _ in range(700)).encode() + b"\xa4"


CASES = {
    "`decode`, 1 GB of UTF-8": lambda: consume(sd.decode(repeat(content("UTF-8", 64 * KB), GB))),
    "`decode`, 1 GB of cp932": lambda: consume(sd.decode(repeat(content("CJK", 64 * KB), GB))),
    "`lines`, 1 GB of cp1251": lambda: consume(sd.lines(repeat(content("Cyrillic", 64 * KB), GB))),
    "`max_line`: one line of 1 GB": lambda: consume(sd.lines(repeat(b"word " * 13 * KB, GB))),
    "`max_line`: one line of 300 MB in `tail`": tail_endless_line,
    "`max_hold`: one accent, then 1 GB of ASCII": lambda: consume(
        sd.decode(repeat(content("ASCII", 64 * KB), GB, b"caf\xe9 "), max_delay=float("inf"))
    ),
    "`max_hold`: 64 MB that never settles": lambda: consume(
        sd.decode(repeat(undecided(), 64 * MB), max_delay=float("inf"))
    ),
    "`max_peers`: cp1251 from 20,000 senders": lambda: consume(sd.messages(from_new_peers(20_000))),
    "Prescan: an HTML comment of 1 GB": lambda: consume(
        sd.decode(repeat(content("ASCII", 64 * KB), GB, b"<!--"), content_type="text/html")
    ),
    "Replacements: 2 MB of invalid bytes": lambda: consume(
        sd.decode(repeat(b"\xff" * 16 * KB, 2 * MB), encoding="utf-8")
    ),
}


async def run_case(name: str) -> None:
    await consume(sd.decode(generate([content("Cyrillic", KB)])))
    start_peak = peak()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))
    start = time.process_time()
    outcome = await CASES[name]()
    sizes = [f"{size / MB:.0f}" for size in (start_peak, early_peak, peak())]
    print(*sizes, f"{time.process_time() - start:.1f}", outcome, sep="\t")


def row(name: str) -> list[str]:
    # NumPy's BLAS reserves memory for each core, which would count against the cap.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, __file__, name], env=environment, text=True)
    return [name, *output.strip().split("\t")]


if __name__ == "__main__":
    if sys.argv[1:]:
        asyncio.run(run_case(sys.argv[1]))
    else:
        print_table(
            f"Peak resident memory, under caps of {MEMORY_CAP // MB} MB and {SECONDS_CAP} s",
            ["Case", "MB with the model", "Early on", "At the end", "CPU seconds", "Outcome"],
            map(row, CASES),
        )
