"""A full disk, a fork, missing modules, and notifications that fail."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from aio_support import PATIENCE, append, eventually, rotate, take
from log_support import assert_all, one_backend, posix_only, texts

import stream_detect as sd
from stream_detect._follow import watcher

pytestmark = [pytest.mark.anyio, one_backend, pytest.mark.usefixtures("in_folder")]


@pytest.fixture
def full_disk(monkeypatch, timings):
    """The disk is full while this list is not empty."""
    is_full, real = [], os.fsync

    def fsync(descriptor):
        if is_full:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    timings(save_interval=0)
    return is_full


async def test_following_goes_on_while_the_state_cannot_be_saved(full_disk, caplog):
    async with sd.follow("*.log", state="state") as stream:
        full_disk.append(True)
        for name in "a.log", "b.log":
            append(name, b"line\n")
            assert await texts(stream, 1) == ["line"]
        assert len(caplog.messages) == 1 and "No space left" in caplog.messages[0]
        full_disk.clear()
        await eventually(lambda: len(json.loads(Path("state").read_bytes())["logs"]) == 2)
    assert (stream.gaps, caplog.messages[1:]) == ([], ["the state is being saved again"])


async def test_entering_and_leaving_raise_if_it_cannot_be_saved(full_disk, log):
    append(log, b"line\n")
    with pytest.raises(OSError, match="No space"):
        async with sd.follow("*.log", state="state") as stream:
            full_disk.append(True)
            await take(stream, 1)
    with pytest.raises(OSError, match="No space"):
        await sd.follow("*.log", state="state").__aenter__()
    with pytest.raises(FileNotFoundError):
        await sd.follow("*.log", state="typo/state").__aenter__()
    full_disk.clear()
    await assert_all(["line"], state="state")


FORKING = """
import asyncio, os, signal, sys, stream_detect as sd
from log_support import open_files

async def main():
    async with sd.follow("*.log", state="state") as stream:
        await anext(stream)
        if os.fork():
            os.kill(os.getpid(), signal.SIGKILL)
        print(open_files(os.getcwd()), flush=True)
        sys.stdin.read()
        os._exit(0)

asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it takes fork and /proc")
async def test_a_forked_child_holds_neither_the_lock_nor_the_logs(log):
    append(log, b"line\n")
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", FORKING], env=environment, **pipes) as parent:
        assert parent.stdout.readline() == b"[]\n"
        parent.wait(PATIENCE)
        await assert_all(["line"], state="state")


WITHOUT_LZMA = """
import asyncio, lzma, os, sys
packed = lzma.compress(b"lost\\n")
for name in "lzma", "_lzma", "bz2", "_bz2":
    sys.modules[name] = None
import stream_detect as sd

async def main():
    async with sd.follow("*.log") as stream:
        os.rename("app.log", "app.log.2")
        with open("app.log.1.xz", "wb") as file:
            file.write(packed)
        with open("app.log", "wb") as file:
            file.write(b"new\\n")
        print([(await anext(stream)).text for _ in range(2)], len(stream.gaps))

asyncio.run(main())
"""


async def test_a_python_without_lzma_or_bz2_follows_and_reports_what_it_cannot_read(log):
    append(log, b"first\n")
    done = subprocess.run([sys.executable, "-c", WITHOUT_LZMA], capture_output=True, text=True)
    assert (done.stdout, "app.log.1.xz" in done.stderr) == ("['first', 'new'] 1\n", True)


class NoMoreWatches(watcher.open_notifications):
    def add(self, folder):
        raise OSError(errno.ENOSPC, "No space left on device")


def no_more_instances():
    raise OSError(errno.EMFILE, "Too many open files")


@pytest.mark.parametrize("source", [NoMoreWatches, no_more_instances, watcher.Watchfiles])
async def test_other_notifications_or_none(log, host, caplog, source):
    host(watcher=(own := watcher.SharedWatcher(source)))
    try:
        async with sd.follow("**/*.log") as stream:
            os.mkdir("new")
            for number, path in enumerate([log, log, log.parent / "new" / "app.log"]):
                rotate(path)
                append(path, b"line %d\n" % number)
                assert await texts(stream, 1) == [f"line {number}"]
    finally:
        own.stop()
    warnings = [message for message in caplog.messages if "found by polling" in message]
    assert len(warnings) == (source is not watcher.Watchfiles)


@posix_only
async def test_a_crash_leaves_no_lock_where_the_file_system_has_no_flock(log, monkeypatch, caplog):
    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", flock)
    append(log, b"line\n")
    os.mkdir("kept")
    async with sd.follow("*.log", state="kept/state"):
        shutil.copytree("kept", "crashed")
    await assert_all(["line"], state="crashed/state")
    assert ["cannot be locked" in message for message in caplog.messages] == [True, True]
