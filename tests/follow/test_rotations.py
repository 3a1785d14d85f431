"""Files are known by their content, whatever they are called and however they are stored."""

import errno
import gzip
import os
import shutil
import tracemalloc
from functools import partial

import anyio
import pytest
from aio_support import append, assert_silent, eventually, rotate, take
from log_support import COMPRESSORS, assert_rest, compress, one_backend, posix_only, read

import stream_detect as sd
from stream_detect._follow.watcher import SharedWatcher, open_notifications

pytestmark = [pytest.mark.anyio, one_backend, pytest.mark.usefixtures("short_patience")]


def write(log, number):
    append(log, b"file %d\n" % number)
    os.utime(log, (1000 + number, 1000 + number))


def count_up_in_a_window(log, number):
    """As log4j2 does once it has `max` files."""
    if number >= 7:
        for index in range(2, 8):
            os.replace(f"{log}.{index}", f"{log}.{index - 1}")
    log.rename(f"{log}.{min(number + 1, 7)}")


def move(log, name, suffix=None):
    log.rename(target := log.parent / name)
    return suffix and compress(target, suffix)


WEEK = ["Fri", "Sat", "Sun", "Mon", "Tue", "Wed", "Thu"]
ROTATORS = {
    "a full window": count_up_in_a_window,
    "from 5": lambda log, n: move(log, f"app.log.{n + 5}"),
    "weekdays": lambda log, n: move(log, f"app.log.{WEEK[n % 7]}{'' if n < 7 else '-2'}"),
    "half days": lambda log, n: move(log, f"app.log.2027-01-0{n // 2 + 1}-{'AP'[n % 2]}M"),
    "extension": lambda log, n: move(log, f"app.{n + 1}.log", ".gz"),
    "log4j2": lambda log, n: move(log, f"app-2027-01-01-{n + 1}.log", ".bz2"),
    "a count after a dash": lambda log, n: move(log, f"app-{n + 1}.log"),
    "another folder": lambda log, n: move(log, f"old/app.log-2027010{n}", ".xz"),
}


@pytest.mark.parametrize("rotator", ROTATORS)
async def test_rotations_during_a_stop(log, rotator):
    (log.parent / "old").mkdir()
    for number in range(4):
        write(log, number)
        ROTATORS[rotator](log, number)
    write(log, 4)
    _, position = await read(log, 1, rotations="old/*")
    for number in range(5, 10):
        ROTATORS[rotator](log, number - 1)
        write(log, number)
    for stranger in ("app-error.log", "app.log.bak", "app-error.log.1"):
        append(log.with_name(stranger), b"not ours\n")
    await assert_rest(log, position, [f"file {n}" for n in range(5, 10)], rotations="old/*")


@pytest.mark.parametrize("stopped", [False, True])
async def test_a_link_that_moves_across_dated_files(tmp_path, stopped):
    def begin_day(day):
        write(tmp_path / f"app-2027010{day}.log", day)
        (tmp_path / "next").symlink_to(f"app-2027010{day}.log")
        (tmp_path / "next").replace(link)

    link, expected = tmp_path / "current", ["file 3", "file 4", "file 5"]
    begin_day(1)
    begin_day(2)
    async with sd.tail(link) as stream:
        assert await take(stream, 1) == ["file 2"]
        if stopped:
            await stream.aclose()
        for day in 3, 4, 5:
            begin_day(day)
        if not stopped:
            assert await take(stream, 3) == expected
    await assert_rest(link, stream.position, expected if stopped else [])


@pytest.mark.parametrize("suffix", [None, ".gz"])
async def test_a_position_saved_on_an_empty_log(log, suffix):
    log.touch()
    _, position = await read(log, 0)
    for number in 1, 2:
        append(log, b"file %d\n" % number)
        move(log, f"app.log-2027010{number}", suffix)
    append(log, b"file 3\n")
    await assert_rest(log, position, ["file 1", "file 2", "file 3"])


@pytest.mark.parametrize("suffix", [None, ".gz"])
async def test_the_next_file_is_new_even_with_the_same_bytes(log, suffix):
    append(log, b"same\n")
    os.utime(log, (1000, 1000))
    _, position = await read(log, 1)
    for number in 1, 2, 3:
        move(log, f"app.log-2027010{number}", suffix)
        append(log, b"same\n")
        os.utime(log, (1000 + number, 1000 + number))
    await assert_rest(log, position, ["same"] * 3)


@pytest.mark.parametrize("sibling", ["app-2.log", "app.2.log", "app-2027-01-01.log"])
async def test_another_writers_log_is_no_rotation(log, sibling):
    log.touch()
    append(log.with_name(sibling), b"not ours\n")
    async with sd.tail(log) as stream:
        for number in range(2):
            append(log.with_name(sibling), b"not ours\n")
            append(log, b"file %d\n" % number)
            assert await take(stream, 1) == [f"file {number}"]
            rotate(log)
        await assert_silent(stream, 0.05)


async def test_a_backup_is_not_read(log):
    write(log, 1)
    _, position = await read(log, 1)
    shutil.copy2(log, f"{log}.20270101")
    append(log, b"more\n")
    rotate(log)
    append(log, b"new line\n")
    await assert_rest(log, position, ["more", "new line"])


@pytest.mark.parametrize("stopped", [False, True])
async def test_a_longer_copy_in_the_logs_place_goes_on(log, stopped):
    def replace(line):
        draft = log.with_name(".draft")
        draft.write_bytes(log.read_bytes() + line)
        draft.replace(log)

    append(log, b"first line\n")
    async with sd.tail(log) as stream:
        await take(stream, 1)
        for line in ["second", "third"] * (not stopped):
            replace(f"{line}\n".encode())
            assert await take(stream, 1) == [line]
    replace(b"last\n")
    await assert_rest(log, stream.position, ["last"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("after", ["", "third line\n"])
async def test_nuls_that_are_filled_in_later(log, timings, encoding, after):
    timings(hole_patience=60)
    first, second = "first line\n".encode(encoding), "second line\n".encode(encoding)
    append(log, first + bytes(len(second)) + after.encode(encoding))
    async with sd.tail(log) as stream:
        assert await take(stream, 1) == ["first line"]
        await assert_silent(stream, 0.03)
        with open(log, "r+b") as file:
            file.seek(len(first))
            file.write(second)
        expected = ["second line", *after.splitlines()]
        assert await take(stream, len(expected)) == expected
    await assert_rest(log, stream.position, [])


async def test_nuls_that_stay_are_text(log):
    append(log, b"first line\n" + b"a" + bytes(20) + b"b\nlast line\n")
    lines, _ = await read(log, 3, encoding="utf-8")
    assert lines == ["first line", "a" + "\0" * 20 + "b", "last line"]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("keep_time", [False, True])
async def test_a_position_resumes_inside_an_archive(log, suffix, keep_time):
    lines = [f"line {number} of the first file" for number in range(20_000)]
    append(log, "\n".join(lines).encode())
    _, position = await read(log, 5)
    rotate(log)
    compress(f"{log}.1", suffix, keep_time=keep_time)
    append(log, b"new line\n")
    some, position = await read(log, 15_000, position=position)
    assert some == lines[5:15_005]
    await assert_rest(log, position, [*lines[15_005:], "new line"])


async def test_an_archive_is_read_in_bounded_memory(log):
    log.touch()
    _, position = await read(log, 0)
    append(f"{log}.1.gz", gzip.compress((b"x" * 99_999 + b"\n") * 400, 1))
    tracemalloc.start()
    try:
        async with sd.tail(log, position=position) as stream:
            for _ in range(400):
                assert len(await anext(stream)) == 99_999
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


async def stop_and_compress_by_half(log, suffix):
    append(log, b"first line\nsecond line\n")
    _, position = await read(log, 1)
    data = COMPRESSORS[suffix](log.read_bytes())
    append(f"{log}.1{suffix}", data[:15])
    log.unlink()
    append(log, b"new line\n")
    return position, data[15:]


@pytest.mark.parametrize("suffix", COMPRESSORS)
async def test_an_archive_that_is_being_written_is_waited_for(log, suffix):
    position, rest = await stop_and_compress_by_half(log, suffix)
    async with sd.tail(log, position=position) as stream:
        await assert_silent(stream, 0.1)
        append(f"{log}.1{suffix}", rest)
        assert await take(stream, 2) == ["second line", "new line"]


async def assert_gap_and_then(stream, expected, match="may be missing"):
    with pytest.raises(sd.GapError, match=match):
        await take(stream, 1)
    assert await take(stream, len(expected)) == expected
    await assert_silent(stream, 0.02)


async def test_an_archive_that_stays_broken_is_a_gap(log, short_retries):
    position, _ = await stop_and_compress_by_half(log, ".bz2")
    async with sd.tail(log, position=position) as stream:
        await assert_gap_and_then(stream, ["new line"])


async def test_an_unread_archive_that_is_damaged_is_a_gap(log, short_retries):
    append(log, b"first line\n")
    _, position = await read(log, 1)
    log.rename(f"{log}.2")
    append(f"{log}.1.xz", COMPRESSORS[".xz"](b"lost line\n")[:20])
    append(log, b"new line\n")
    async with sd.tail(log, position=position) as stream:
        await assert_gap_and_then(stream, ["new line"], "damaged")
    await assert_rest(log, stream.position, [])


LZ4 = b"\x04\x22\x4d\x18 and what we cannot read"


async def test_another_format_is_a_gap_once(log):
    append(log, b"first line\n")
    _, position = await read(log, 1)
    log.rename(f"{log}.2")
    append(f"{log}.1.lz4", LZ4)
    append(log, b"new line\n")
    async with sd.tail(log, position=position) as stream:
        await assert_gap_and_then(stream, ["new line"], r"app\.log\.1\.lz4")
    await assert_rest(log, stream.position, [])


@posix_only
async def test_another_format_is_no_gap_if_we_had_the_file(log):
    append(log, b"first line\n")
    async with sd.tail(log) as stream:
        rotate(log)
        append(f"{log}.1.lz4", LZ4)
        os.unlink(f"{log}.1")
        append(log, b"new line\n")
        assert await take(stream, 2) == ["first line", "new line"]


async def rotate_with_no_backups(log, count, stream):
    def is_known(number):
        return sum(file.get("head_size", 0) > 0 for file in stream.position["files"]) > number

    for number in range(count):
        append(log, b"file %d\n" % number)
        await eventually(partial(is_known, number))
        log.unlink()


@posix_only
async def test_a_stalled_consumer_loses_nothing_that_is_deleted(log):
    async with sd.tail(log) as stream:
        await rotate_with_no_backups(log, 8, stream)
        assert await take(stream, 8) == [f"file {number}" for number in range(8)]


@posix_only
async def test_past_the_limit_of_open_files_a_deletion_is_a_gap(log, host):
    host(descriptor_limit=lambda: 4)
    async with sd.tail(log) as stream:
        await rotate_with_no_backups(log, 5, stream)
        # The last descriptor is not certain: two threads may have one new file open for a moment.
        assert await take(stream, 3) == ["file 0", "file 1", "file 2"]
        with pytest.raises(sd.GapError):
            await take(stream, 2)


async def test_a_truncation_that_takes_lines_we_saw_is_a_gap(log):
    append(log, b"unread line\n")
    async with sd.tail(log) as stream:
        log.write_bytes(b"new\n")
        await assert_gap_and_then(stream, ["new"])


@pytest.fixture
def forbidden(monkeypatch):
    """Names that cannot be opened. A mode would not stop root."""
    names, real = set(), os.open

    def open_unless_forbidden(path, *arguments, **options):
        if os.path.basename(path) in names:
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path, *arguments, **options)

    monkeypatch.setattr(os, "open", open_unless_forbidden)
    return names


@posix_only
async def test_a_passing_failure_to_open_is_retried(log, forbidden):
    append(log, b"first line\n")
    async with sd.tail(log) as stream:
        forbidden.add("app.log")
        rotate(log)
        append(log, b"new line\n")
        assert await take(stream, 1) == ["first line"]
        await assert_silent(stream, 0.1)
        forbidden.clear()
        assert await take(stream, 1) == ["new line"]


@posix_only
async def test_a_lasting_failure_is_reported_once(log, forbidden, short_retries):
    forbidden.add("app.log")
    append(log, b"first line\n")
    async with sd.tail(log) as stream:
        with pytest.raises(PermissionError, match=r"app\.log"):
            await take(stream, 1)
        await assert_silent(stream, 0.7)
        forbidden.clear()
        assert await take(stream, 1) == ["first line"]


class Silence(open_notifications):
    def add(self, folder):
        """As on NFS, watching succeeds and nothing is ever announced."""


async def test_a_file_system_without_notifications_is_polled(log, host, timings):
    host(watcher=SharedWatcher(Silence))
    timings(poll_interval=0.02, poll_share=1)
    async with sd.tail(log) as stream:
        for number in range(3):
            for line in f"{number} a", f"{number} b":
                await anyio.sleep(0.04)
                append(log, f"{line}\n".encode())
                assert await take(stream, 1) == [line]
            rotate(log)
