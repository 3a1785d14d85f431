"""Real rotators, with the reader live, stalled, and killed."""

import gzip
import logging.handlers
import os
import shutil
import subprocess
import sys
from contextlib import closing

import anyio
import pytest
from aio_support import PATIENCE, RUSSIAN, append, assert_silent, eventually, take
from log_shipper import expect
from log_support import one_backend

import stream_detect as sd

LOGROTATE = shutil.which("logrotate", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
ZSTD = shutil.which("zstd")
ROUNDS = 5

pytestmark = [pytest.mark.anyio, one_backend]
needs_logrotate = pytest.mark.skipif(not LOGROTATE, reason="logrotate is not installed")


class Logrotate:
    def __init__(self, log, directives):
        self.log, self.directives, self.round = log, directives, 0
        (log.parent / "old").mkdir()
        log.touch()

    def write(self, line):
        append(self.log, f"{line}\n".encode())

    def rotate(self):
        self.round += 1
        # With `dateext` it rotates once a day, so each round gets a stamp of its own.
        lines = ["rotate 20", f"dateformat -%Y%m%d-{self.round}", *self.directives.split(",")]
        settings = self.log.with_name("settings")
        settings.write_text("\n".join([f"{self.log} {{", *lines, "}\n"]))
        settings.chmod(0o600)
        command = [LOGROTATE, "--force", "--state", self.log.with_name("status"), settings]
        subprocess.run(command, check=True, timeout=PATIENCE)

    def close(self):
        pass


class Handler:
    def __init__(self, log, kind):
        self.round = 0
        if kind == "timed":
            self.handler = logging.handlers.TimedRotatingFileHandler(log, "D", encoding="utf-8")
        else:
            self.handler = logging.handlers.RotatingFileHandler(log, "a", 10**9, 20, "utf-8")
        if kind == "gzip":
            self.handler.namer, self.handler.rotator = "{}.gz".format, self.compress

    @staticmethod
    def compress(source, target):
        with open(source, "rb") as plain, gzip.open(target, "wb") as packed:
            shutil.copyfileobj(plain, packed)
        os.remove(source)

    def write(self, line):
        self.handler.emit(logging.makeLogRecord({"msg": line}))

    def rotate(self):
        self.round += 1
        self.handler.rolloverAt = 1_800_000_000 + 86_400 * self.round
        self.handler.doRollover()
        self.handler.rolloverAt = 2**40

    def close(self):
        self.handler.close()


DIRECTIVES = [
    "create",
    "create,start 5",
    "create,compress",
    "create,compress,delaycompress",
    "create,start 2,compress",
    "create,dateext,compress",
    "create,extension .log,compress",
    "create,olddir old,compress,delaycompress",
    "copytruncate",
    "copytruncate,compress",
]
ROTATORS = [
    *(pytest.param(Logrotate, each, marks=needs_logrotate) for each in DIRECTIVES),
    pytest.param(
        Logrotate,
        f"create,compress,compresscmd {ZSTD},compressext .zst",
        marks=[needs_logrotate, pytest.mark.skipif(not ZSTD, reason="zstd is not installed")],
        id="zstd",
    ),
    *((Handler, kind) for kind in ("sized", "timed", "gzip")),
]


def write_round(writer, number):
    lines = [f"{number}.{index} {RUSSIAN}" for index in range(20)]
    for line in lines:
        writer.write(line)
    return lines


@pytest.mark.parametrize("reader", ["live", "stalled", "stopped"])
@pytest.mark.parametrize(("rotator", "setting"), ROTATORS)
async def test_no_line_is_lost_and_no_gap_reported(log, rotator, setting, reader):
    written, lines = [], []
    with closing(rotator(log, setting)) as writer:
        stream = await sd.tail(log, rotations="old/*").__aenter__()
        for number in range(ROUNDS):
            written += write_round(writer, number)
            if reader == "live" or not number:
                lines += await take(stream, len(written) - len(lines) - 3)
            if reader == "stopped":
                await stream.aclose()
            writer.rotate()
            # Longer than a tick of the file system's clock, which gives the order.
            await anyio.sleep(0.011)
        if reader == "stopped":
            stream = sd.tail(log, rotations="old/*", position=stream.position)
        async with stream:
            assert lines + await take(stream, len(written) - len(lines)) == written
            await assert_silent(stream, 0.02)


@needs_logrotate
@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("pattern", ["**/*.log", "**/*.log*"])
@pytest.mark.parametrize(
    "directives",
    [
        "create,olddir old,compress",
        "create,olddir ../archive,compress,delaycompress",
        "copytruncate,olddir old,dateext",
        "renamecopy,create,olddir ../archive,extension .log",
    ],
)
async def test_an_olddir_within_the_globs_reach_needs_no_option(
    start, tmp_path, directives, pattern, stopped
):
    for name in "logs", "archive":
        (tmp_path / name).mkdir()
    writer, shipper, unread = Logrotate(tmp_path / "logs/app.log", directives), start(pattern), []
    for number in range(4):
        unread += write_round(writer, number)
        if not (stopped and number):
            expect(shipper, *unread)
            unread = []
        if stopped and shipper.feed:
            shipper.stop()
        writer.rotate()
        await anyio.sleep(0.011)
    expect(shipper, *unread)
    shipper.stop()
    expect(shipper)


@needs_logrotate
@pytest.mark.parametrize("stopped", [False, True])
async def test_compress_after_a_late_write(log, stopped):
    writer = Logrotate(log, f"create,compress,postrotate,echo late >> {log}.1,endscript")
    writer.write("first")
    async with sd.tail(log) as stream:
        await take(stream, 1)
        if stopped:
            await stream.aclose()
        writer.rotate()
        writer.write("new")
        if not stopped:
            assert sorted(await take(stream, 2)) == ["late", "new"]
    async with sd.tail(log, position=stream.position) as stream:
        assert await take(stream, 2 * stopped) == ["late", "new"] * stopped
        await assert_silent(stream, 0.02)


SHIPPER = """
import asyncio, sys, stream_detect as sd

async def ship():
    with open("shipped", "a", encoding="utf-8", buffering=1) as shipped:
        async with sd.follow("*.log", state="state") as stream:
            async for line in stream:
                print(line.text, file=shipped)

asyncio.run(ship())
"""


@pytest.mark.parametrize(("rotator", "setting"), [ROTATORS[2], ROTATORS[-3]])
async def test_a_killed_follower_loses_nothing(log, rotator, setting):
    def has_shipped_all():
        # As bytes, since a write that is under way may end inside a character.
        return set(output.read_bytes().splitlines()) == {line.encode() for line in written}

    written, output = [], log.with_name("shipped")
    output.touch()
    with closing(rotator(log, setting)) as writer:
        for number in range(3):
            written += write_round(writer, 2 * number)
            command = [sys.executable, "-c", SHIPPER]
            with subprocess.Popen(command, cwd=log.parent, stderr=subprocess.PIPE) as process:
                try:
                    await eventually(has_shipped_all)
                    writer.rotate()
                    written += write_round(writer, 2 * number + 1) if number < 2 else []
                finally:
                    process.kill()
                assert process.stderr.read() == b""
            writer.rotate()
