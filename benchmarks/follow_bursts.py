"""Lines lost and repeated when logs come and go quickly, beside rsyslog's imfile.

    python benchmarks/follow_bursts.py [--load] [WORDS]

Takes about a minute and a half. Each follower runs in a process of its own, with a state, and
copies the lines to a file. Each gets the same writer, in a temporary folder of its own. With
`--load`, a process spins on each core during the writing. WORDS choose the cases by their names.
"""

import gzip
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path

from follow_peers import find_rsyslogd, imfile_command, shipper_command

SECONDS = 2.0
Lines = Callable[[int], bytes]


def ticks(interval: float) -> Iterator[int]:
    for number in range(int(SECONDS / interval)):
        yield number
        time.sleep(interval)


def rotate(logs: Path, lines: Lines, *, interval: float, backups: int = 5) -> None:
    """As Python's RotatingFileHandler does."""
    names = [logs / "app.log", *(logs / f"app.log.{n + 1}" for n in range(backups))]
    for _ in ticks(interval):
        for index in reversed(range(backups)):
            if names[index].exists():
                names[index].replace(names[index + 1])
        names[0].write_bytes(lines(100))


def rotate_and_compress(logs: Path, lines: Lines) -> None:
    """As log4j2 does with `app-%i.log.gz`, which a glob for `*.log` sees before it is packed."""
    for number in range(60):
        (logs / "app.log").write_bytes(lines(1000))
        time.sleep(0.015)
        rotated = (logs / "app.log").rename(logs / f"app-{number}.log")
        (logs / "app.log").touch()
        time.sleep(0.015)
        Path(f"{rotated}.gz").write_bytes(gzip.compress(rotated.read_bytes(), 1))
        rotated.unlink()


def short_lives(logs: Path, lines: Lines) -> None:
    for number in ticks(0.01):
        (logs / f"{number * 7 % 1000}" / f"{number}.log").write_bytes(lines(10))
        (logs / f"{(number - 10) * 7 % 1000}" / f"{number - 10}.log").unlink(missing_ok=True)


def write_and_delete(logs: Path, lines: Lines) -> None:
    for number in range(200):
        with (log := logs / f"{number}.log").open("ab") as file:
            file.write(lines(100))
        log.unlink()


def make_files(logs: Path, name: str, number: int, data: bytes = b"") -> None:
    for each in range(number):
        (logs / name.format(each)).write_bytes(data)


def make_folders(logs: Path) -> None:
    for number in range(1000):
        (logs / str(number)).mkdir()


#: Each has what is there beforehand, the glob, and the writer.
CASES = {
    "A rotation every 2 ms, 5 kept": (None, "*.log", partial(rotate, interval=0.002)),
    "A rotation every 5 ms, 1 kept": (None, "*.log", partial(rotate, interval=0.005, backups=1)),
    "Every 20 ms, among 10,000 other files": (
        partial(make_files, name="other{}.txt", number=10_000),
        "*.log",
        partial(rotate, interval=0.02, backups=2),
    ),
    "Compressed 15 ms after each rename": (None, "*.log", rotate_and_compress),
    "Files that live 100 ms, in 1,000 folders": (make_folders, "*/*.log", short_lives),
    "200 logs written and deleted": (
        partial(make_files, name="{}.log", number=200, data=b"ready\n"),
        "*.log",
        write_and_delete,
    ),
}


def wait_until_still(copy: Path, seconds: float) -> None:
    size = -1
    while size != (size := copy.stat().st_size):
        time.sleep(seconds)


@contextmanager
def spinning(cores: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(cores):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(spinner.kill)
        yield


def run(case: str, command_for: Callable[[str, Path], list[str]], load: int) -> str:
    prepare, pattern, write = CASES[case]
    numbers = count()

    def lines(how_many: int) -> bytes:
        return b"".join(b"%d %s\n" % (next(numbers), b"x" * 60) for _ in range(how_many))

    def lower_limit() -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    folder = Path(tempfile.mkdtemp())
    logs, copy = folder / "logs", folder / "copy"
    logs.mkdir()
    copy.touch()
    if prepare:
        prepare(logs)
    (logs / pattern.replace("*", "999")).write_bytes(b"started\n")
    command = command_for(str(logs / pattern), copy)
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=lower_limit) as process:
        while b"started" not in copy.read_bytes() and process.poll() is None:
            time.sleep(0.05)
        wait_until_still(copy, 0.5)
        with spinning(load):
            write(logs, lines)
        wait_until_still(copy, 1.5)
        process.kill()
        gaps = process.communicate()[1].count(b"may be missing")
    copied = Counter(line for line in copy.read_bytes().splitlines() if line.endswith(b"x" * 60))
    shutil.rmtree(folder)
    lost, repeated = 1 - len(copied) / next(numbers), copied.total() - len(copied)
    return f"{lost:6.1%} lost, {repeated} repeated, {gaps} gaps"


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "--load"]
    load = (os.cpu_count() or 1) * ("--load" in sys.argv)
    for case in CASES:
        if all(word in case for word in words):
            print(f"{case}\n  follow {run(case, shipper_command, load)}", flush=True)
            if find_rsyslogd():
                print(f"  imfile {run(case, imfile_command, load).rpartition(',')[0]}", flush=True)
