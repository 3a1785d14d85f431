"""Read a file of unknown encoding line by line, without blocking the event loop."""

import asyncio
import tempfile
from pathlib import Path

import aiofiles

import stream_detect as sd

LETTER = "Το πλοίο για τη Νάξο φεύγει στις επτά.\r\nΤα εισιτήρια είναι έτοιμα.\r\n"


async def show(path: Path) -> None:
    # Open it in binary mode: in text mode, aiofiles would decode it with a fixed encoding.
    async with aiofiles.open(path, "rb") as file, sd.lines(file) as lines:
        async for line in lines:
            print(line)
    print("read as", lines.result.encoding)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "letter.txt")
        path.write_bytes(LETTER.encode("cp737"))
        asyncio.run(show(path))
