"""Standard input that the parent has left in non-blocking mode."""

import bz2
import gzip
import os
import threading
import time

import pytest
from cli_support import RUSSIAN

TEXT = "plain line\n" * 9 + RUSSIAN * 9


@pytest.fixture
def slow_input():
    """Puts a pipe in place of standard input, and writes each part to it after a pause."""
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    original, threads = os.dup(0), []
    os.dup2(reader, 0)

    def write(parts):
        with open(writer, "wb", 0) as pipe:
            for part in parts:
                time.sleep(0.1)
                pipe.write(part)

    def start(*parts):
        threads.append(threading.Thread(target=write, args=[parts]))
        threads[0].start()

    yield start
    threads[0].join()
    os.dup2(original, 0)
    os.close(original)
    os.close(reader)


@pytest.mark.parametrize(
    ("command", "pack", "start"),
    [
        ("detect", bytes, "-: cp1251"),
        ("explain -", bytes, "-: cp1251"),
        ("cat", bytes, TEXT),
        ("detect -z", bytes, "-: cp1251"),
        ("detect -z", gzip.compress, "-: cp1251"),
        ("cat -z", bytes, TEXT),
        ("cat -z", gzip.compress, TEXT),
        ("cat -z", bz2.compress, TEXT),
    ],
    ids=range(8),
)
def test_a_pause_is_not_the_end(cli, slow_input, command, pack, start):
    data = pack(TEXT.encode("cp1251"))
    slow_input(data[:1], data[1:40], data[40:])
    code, out, err = cli(*command.split())
    assert (code, out[: len(start)], err) == (0, start, "")
