"""What the tests of `tail` and `follow` share."""

import bz2
import gzip
import io
import json
import lzma
import os
import shutil
import sys
import threading
import time
import zipfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
from aio_support import append, assert_silent, take

import stream_detect as sd

try:
    from compression import zstd
except ImportError:
    from backports import zstd


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("app.log"), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


COMPRESSORS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": partial(lzma.compress, preset=0),
    ".zst": zstd.compress,
    ".zip": zipped,
}

# What does not depend on the event loop is tried on one.
one_backend = pytest.mark.parametrize("anyio_backend", ["asyncio"])
posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="it takes open files, or POSIX names"
)


async def read(log, count, **options):
    """Some lines, and the position after them as it comes back from storage."""
    async with sd.tail(log, **options) as stream:
        lines = await take(stream, count)
    return lines, json.loads(json.dumps(stream.position))


async def assert_rest(log, position, expected, **options):
    async with sd.tail(log, position=position, **options) as stream:
        assert await take(stream, len(expected)) == expected
        await assert_silent(stream, 0.02)


async def texts(stream, count):
    return [line.text for line in await take(stream, count)]


async def assert_all(expected, patterns="*.log", **options):
    """One run gives these lines, in any order, and no gap."""
    async with sd.follow(patterns, **options) as stream:
        assert sorted(await texts(stream, len(expected))) == sorted(expected)
        await assert_silent(stream, 0.05)
    assert stream.gaps == []


def write(path, *lines, age=0):
    append(path, "".join(f"{line}\n" for line in lines).encode())
    if age:
        os.utime(path, (time.time() - age,) * 2)


def compress(path, suffix=".gz", *, keep_time=True):
    packed = Path(f"{path}{suffix}")
    packed.write_bytes(COMPRESSORS[suffix](Path(path).read_bytes()))
    if keep_time:
        shutil.copystat(path, packed)
    os.unlink(path)
    return packed


def open_files(folder):
    """The names under which this process has files in `folder` open, deleted ones included."""
    if sys.platform != "linux":
        pytest.skip("it takes /proc")
    names = []
    for descriptor in os.listdir("/proc/self/fd"):
        try:
            target = os.readlink(f"/proc/self/fd/{descriptor}")
        except FileNotFoundError:
            continue
        if target.startswith(f"{folder}/"):
            names.append(os.path.basename(target))
    return sorted(names)


@contextmanager
def meddling(meddle):
    """Call `meddle` before each look at the disk, as if another process had run just then."""

    def interrupted(real):
        def call(*arguments, **options):
            nonlocal is_meddling
            if not is_meddling and threading.get_ident() == thread:
                is_meddling = True
                meddle()
                is_meddling = False
            return real(*arguments, **options)

        return call

    is_meddling, thread = False, threading.get_ident()
    names = [name for name in ("stat", "fstat", "listdir", "open", "pread") if hasattr(os, name)]
    with mock.patch.multiple(os, **{name: interrupted(getattr(os, name)) for name in names}):
        yield
