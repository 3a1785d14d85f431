"""Record what some version of the library stores, after following some logs.

    PYTHONPATH=CHECKOUT python tests/follow/stored/record.py tail|follow OUTPUT.json

The files beside this script are named for the commit that wrote them. Never edit them.
"""

import asyncio
import gzip
import json
import os
import sys
import tempfile
from pathlib import Path

import stream_detect as sd

TIME = 1_700_000_000


def write(path, number):
    data = "".join(f"файл {number}, строка {line}\n" for line in range(40)).encode()
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
    os.utime(path, (TIME + number, TIME + number))


async def record(kind, folder):
    """Three rotations are there before. Six follow, and it stops 25 lines into file 9."""
    log = folder / "app.log"
    for number, suffix in enumerate([".gz", ".gz", ""]):
        write(folder / f"app.log-2027010{number}{suffix}", number)
    write(log, 3)
    stream = sd.tail(log) if kind == "tail" else sd.follow(folder / "*.log", state=folder / "state")
    async with stream:
        for number in range(3, 9):
            for _ in range(40):
                await anext(stream)
            write(folder / "draft", number + 1)
            log.rename(folder / f"app.log-2027010{number}")
            (folder / "draft").rename(log)
        for _ in range(25):
            await anext(stream)
    stored = json.dumps(stream.position) if kind == "tail" else (folder / "state").read_text()
    return stored.replace(str(folder), "FOLDER")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        recording = asyncio.run(record(sys.argv[1], Path(name)))
    Path(sys.argv[2]).write_text(recording + "\n")
