"""Batches, commits and ids: what a log shipper needs so as to lose nothing and repeat nothing."""

import json
import os
import random
import runpy
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import anyio
import pytest
from aio_support import PATIENCE, RUSSIAN, append, assert_silent, eventually, rotate, take
from log_support import assert_all, compress, one_backend, posix_only, texts

import stream_detect as sd

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("short_patience", "in_folder")]

ROOT = Path(__file__).parents[2]


def numbered(start, stop):
    return [str(number) for number in range(start, stop)]


def write(path, start, stop):
    append(path, "".join(f"{number}\n" for number in range(start, stop)).encode())


def texts_of(batches):
    return [[line.text for line in batch] for batch in batches]


def saved_files(log):
    return json.loads(Path("state").read_bytes())["logs"][str(log)]["files"]


async def test_a_batch_comes_when_it_is_full_or_has_waited(log):
    write(log, 0, 2500)
    async with sd.follow("*.log") as stream:
        full = await take(stream.batches(max_lines=1000, max_wait=PATIENCE * 2), 2)
        assert texts_of(full) == [numbered(0, 1000), numbered(1000, 2000)]
        batches = stream.batches(max_wait=0.01)
        assert texts_of(await take(batches, 1)) == [numbered(2000, 2500)]
        await assert_silent(batches, 0.05)


async def test_a_batch_spans_files_and_a_cancelled_wait_loses_none_of_it():
    write("a.log", 0, 2)
    async with sd.follow("*.log", encoding="utf-8") as stream:
        batches = stream.batches(max_lines=4, max_wait=PATIENCE * 2)
        await assert_silent(batches, 0.1)
        write("b.log", 2, 6)
        assert texts_of(await take(batches, 1)) == [numbered(0, 4)]
        assert await texts(stream, 1) == ["4"]
        assert texts_of(await take(stream.batches(max_wait=0), 1)) == [["5"]]


@one_backend
async def test_a_trickle_does_not_keep_a_batch_waiting(log):
    async def trickle():
        while True:
            write(log, 0, 1)
            await anyio.sleep(0.001)

    async with sd.follow("*.log") as stream, anyio.create_task_group() as tasks:
        tasks.start_soon(trickle)
        [batch] = await take(stream.batches(max_lines=10**9, max_wait=0.05), 1)
        tasks.cancel_scope.cancel()
    assert batch[0].offset == 0


@pytest.mark.parametrize(("fails", "done"), [(False, 20), (True, 10)])
async def test_a_batch_is_done_when_the_next_is_asked_for_or_on_a_clean_exit(log, fails, done):
    write(log, 0, 25)
    with suppress(KeyError):
        async with sd.follow("*.log", state="state") as stream:
            await take(stream.batches(max_lines=10), 2)
            if fails:
                raise KeyError
    await assert_all(numbered(done, 25), state="state")


@one_backend
async def test_lines_that_wait_for_their_batch_are_not_done(log, timings):
    timings(save_interval=0)
    write(log, 0, 5)
    async with sd.follow("*.log", state="state") as stream:
        batches = stream.batches(max_lines=3, max_wait=PATIENCE * 2)
        await take(batches, 1)
        await assert_silent(batches, 0.05)
        await eventually(lambda: saved_files(log)[0]["offset"] == 6)
    await assert_all(["3", "4"], state="state")


@pytest.mark.parametrize("done", [0, 1, 4, 6])
async def test_a_commit_covers_all_that_came_before_it_and_nothing_after(done):
    async with sd.follow("*.log", state="state", auto_commit=False) as stream:
        lines = []
        for name, start in ("a.log", 0), ("b.log", 2), ("a.log", 4):
            write(name, start, start + 2)
            lines += await take(stream, 2)
        for line in reversed(lines[:done]):
            stream.commit(line)
    await assert_all(numbered(done, 6), state="state")


@one_backend
async def test_lines_that_were_not_committed_come_again_from_their_rotation(log):
    write(log, 0, 3)
    async with sd.follow("*.log", state="state", auto_commit=False) as stream:
        first = await take(stream, 3)
        stream.commit(first[0])
        for number in 3, 4:
            compress(log.rename(f"{log}-2027010{number}"))
            write(log, number, number + 1)
            first += await take(stream, 1)
    async with sd.follow("*.log", state="state") as stream:
        assert await take(stream, 4) == first[1:]


@one_backend
@posix_only
async def test_a_deleted_file_whose_lines_were_not_committed_is_a_gap(log):
    write(log, 0, 3)
    async with sd.follow("*.log", state="state", auto_commit=False) as stream:
        log.unlink()
        await take(stream, 3)
    write(log, 3, 4)
    async with sd.follow("*.log", state="state") as stream:
        assert (await texts(stream, 1), len(stream.gaps)) == (["3"], 1)


@one_backend
async def test_bad_arguments_are_refused(log):
    async with sd.follow("*.log") as stream:
        for bad in {"max_lines": 0}, {"max_lines": 1.5}, {"max_wait": -1}:
            with pytest.raises(ValueError, match=next(iter(bad))):
                stream.batches(**bad)
        for bad in "text", [], sd.Line("text", 0, 5, "ascii", 1.0):
            with pytest.raises(TypeError, match="Line"):
                stream.commit(bad)
    with pytest.raises(ValueError, match="ignore_older"):
        sd.follow("*.log", ignore_older=-1)
    with pytest.raises(TypeError, match="on_gap"):
        sd.follow("*.log", on_gap="print")


@one_backend
async def test_the_lines_before_an_error_make_a_batch(log):
    append(log, b"good\n\xff\n")
    async with sd.follow("*.log", encoding="utf-8", errors="strict") as stream:
        batches = stream.batches(max_wait=PATIENCE * 2)
        assert texts_of(await take(batches, 1)) == [["good"]]
        with pytest.raises(sd.DecodeError):
            await take(batches, 1)


@one_backend
async def test_a_copy_keeps_the_id_and_truncation_starts_a_new_one(log):
    append("twin.log", b"0\n1\n")
    write(log, 0, 2)
    async with sd.follow("*.log", state="state", auto_commit=False) as stream:
        ids = {line.path: line.file_id for line in await take(stream, 4)}
    shutil.copy(log, f"{log}.1")
    compress(f"{log}.1")
    log.write_bytes(b"new\n")
    async with sd.follow("app.log", state="state") as stream:
        lines = await take(stream, 3)
    assert [line.file_id for line in lines[:2]] == [ids["app.log"]] * 2
    assert len({lines[2].file_id, *ids.values()}) == 3


@one_backend
async def test_an_id_is_saved_before_the_first_line_of_its_file(log, timings):
    timings(save_interval=PATIENCE * 2)
    async with sd.follow("*.log", state="state") as stream:
        for number in range(3):
            rotate(log)
            write(log, number, number + 1)
            [line] = await take(stream, 1)
            assert saved_files(log)[-1]["id"] == line.file_id


@pytest.mark.parametrize("is_async", [False, True])
async def test_on_gap_is_called_and_a_gap_that_it_fails_on_comes_again(log, is_async):
    async def note(gap):
        seen.append(gap)

    def fail(gap):
        raise KeyError(gap.path)

    write(log, 0, 2)
    await assert_all([], state="state", from_end=True)
    log.write_bytes(b"new\n")
    with pytest.raises(KeyError, match=r"app\.log"):
        async with sd.follow("*.log", state="state", on_gap=fail) as stream:
            await take(stream, 1)
    seen = []
    async with sd.follow(
        "*.log", state="state", on_gap=note if is_async else seen.append
    ) as stream:
        assert await texts(stream, 1) == ["new"]
    assert seen == stream.gaps != []
    await assert_all([], state="state")


@one_backend
async def test_ignore_older_passes_over_old_lines_but_not_over_a_saved_place():
    def age(*names):
        for name in names:
            os.utime(name, (time.time() - 7200,) * 2)

    for name, number in ("old.log", 0), ("old.log.1", 1), ("new.log", 2):
        write(name, number, number + 1)
    age("old.log", "old.log.1")
    await assert_all(["2"], "*.log*", state="state", ignore_older=3600)
    for name, number in ("old.log", 3), ("new.log", 4), ("moved-in.log", 5):
        write(name, number, number + 1)
    age("new.log", "moved-in.log")
    await assert_all(["3", "4"], "*.log*", state="state", ignore_older=3600)


async def test_unread_counts_the_bytes_that_are_still_to_come(log):
    append(log, b"123456789\n" * 100_000)
    async with sd.follow("*.log", auto_commit=False) as stream:
        assert stream.unread == 1_000_000
        await take(stream, 3)
        assert stream.unread == 999_970
        rotate(log)
        append(log, b"123456789\n")
        await eventually(lambda: stream.unread == 999_980)
        await take(stream.batches(max_lines=99_000, max_wait=PATIENCE), 1)
        assert stream.unread == 9_980
        await take(stream, 998)
        assert stream.unread == 0


async def test_unread_by_path_says_which_log_is_behind():
    write("a.log", 0, 3)
    async with sd.follow("*.log") as stream:
        await take(stream, 1)
        write("b.log", 10, 13)
        await eventually(lambda: stream.unread_by_path == {"a.log": 4, "b.log": 9})
        rotate(Path("b.log"))
        write("b.log", 13, 14)
        await take(stream, 2)
        await eventually(lambda: stream.unread_by_path == {"a.log": 0, "b.log": 12})
        assert stream.unread == 12


@one_backend
async def test_the_sqlite_example_has_each_line_once_after_being_killed_again_and_again(log):
    def rows(query):
        with closing(sqlite3.connect("logs.db", timeout=PATIENCE)) as connection:
            return [value for (value,) in connection.execute(query)]

    def stored():
        with suppress(sqlite3.OperationalError):
            return rows("SELECT count(*) FROM lines")[0]
        return 0

    def write_and_rotate(count):
        lines = [f"{len(written) + number} {RUSSIAN}" for number in range(count)]
        append(log, "".join(f"{line}\n" for line in lines).encode())
        written.extend(lines)
        rotated = log.rename(f"{log}-{len(written):08}")
        if chance.random() < 0.5:
            compress(rotated)

    written, chance = [], random.Random(1)
    command = [sys.executable, ROOT / "examples" / "ship_to_sqlite.py", "*.log", "logs.db"]
    for is_last in False, False, False, False, True:
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            try:
                await eventually(lambda: os.path.exists("logs.db.state"))
                for _ in range(3):
                    write_and_rotate(chance.randrange(2000, 9000))
                goal = len(written) - (0 if is_last else chance.randrange(1000, 6000))
                await eventually(lambda goal=goal: stored() >= goal)
            finally:
                process.kill()
            assert process.stderr.read() == b""
    assert sorted(rows("SELECT text FROM lines")) == sorted(written)


@one_backend
@pytest.mark.parametrize("was_rest_stored", [False, True])
async def test_the_sqlite_example_replaces_an_event_that_comes_again_in_full(
    log, timings, was_rest_stored
):
    def rows():
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect("logs.db")) as connection:
            return [
                text for (text,) in connection.execute("SELECT text FROM lines ORDER BY offset")
            ]

    async def ship_until(expected):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(ship, "*.log", "logs.db", "2027")
            await eventually(lambda: rows() == expected)
            tasks.cancel_scope.cancel()

    ship = runpy.run_path(ROOT / "examples" / "ship_to_sqlite.py")["ship"]
    timings(event_timeout=0.01)
    start, rest = "2027 ERROR\n  at one", "Caused by: two"
    append(log, f"{start}\n".encode())
    async with sd.follow("*.log", state="logs.db.state"):
        pass
    last_save = Path("logs.db.state").read_bytes()
    await ship_until([start])
    append(log, f"{rest}\n".encode())
    if was_rest_stored:
        await ship_until([start, rest])
    Path("logs.db.state").write_bytes(last_save)
    await ship_until([f"{start}\n{rest}"])


def test_the_manual_shows_the_example_as_it_is():
    example = (ROOT / "examples" / "ship_to_sqlite.py").read_text("utf-8")
    code = example[example.index("SCHEMA") : example.index("\n\nif __name__")]
    assert code in (ROOT / "docs" / "tail.md").read_text("utf-8")
