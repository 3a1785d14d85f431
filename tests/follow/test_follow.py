import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import anyio
import pytest
from aio_support import JAPANESE, PATIENCE, RUSSIAN, append, assert_silent, eventually, rotate, take
from log_support import assert_all, compress, one_backend, open_files, posix_only, texts

import stream_detect as sd
from tests.follow.test_state import STATE

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("short_patience", "in_folder")]


@posix_only
async def test_new_files_and_folders_are_picked_up():
    os.makedirs("logs/a")
    append("logs/a/ru.log", f"{RUSSIAN}\n".encode("cp1251"))
    async with sd.follow("logs/**/*.log", exclude=["debug*", "old/**"]) as stream:
        [line] = await take(stream, 1)
        assert line == sd.Line(
            RUSSIAN, 0, len(RUSSIAN) + 1, "cp1251", line.confidence, "logs/a/ru.log", line.file_id
        )
        for folder in "logs/b/c", "logs/old/c", "logs/.hidden":
            os.makedirs(folder)
        for path in "logs/debug.log", "logs/old/c/x.log", "logs/x.txt", "logs/.hidden/x.log":
            append(path, b"not wanted\n")
        for _ in range(2):
            append("logs/b/c/ja.log", f"{JAPANESE}\n".encode("cp932"))
            [line] = await take(stream, 1)
            assert (line.text, line.path) == (JAPANESE, "logs/b/c/ja.log")
        await assert_silent(stream, 0.05)


@one_backend
async def test_a_folder_that_is_made_anew():
    async with sd.follow("logs/*.log") as stream:
        for number in range(3):
            os.mkdir("logs")
            append("logs/app.log", b"line %d\n" % number)
            assert await texts(stream, 1) == [f"line {number}"]
            shutil.rmtree("logs")


@one_backend
@posix_only
async def test_logs_side_by_side_are_distinct_but_a_link_is_not(tmp_path):
    for name in "a.log", "b.log", "a-2.log", "c.txt", os.fsdecode(b"\xff.log"):
        append(name, b"same\n")
    os.symlink("b.log", "current.log")
    os.link("b.log", "hard.log")
    await assert_all(["same"] * 5, ["*.log", tmp_path / "*.txt", "a.*"])


@one_backend
@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("name", ["b.log", "a.1.log", "a-2.log", "sub/a.log"])
async def test_a_file_renamed_to_another_match_is_not_read_again(name, stopped):
    os.mkdir("sub")
    append("a.log", b"first line\n")
    async with sd.follow("**/*.log", state="state") as stream:
        await take(stream, 1)
        if stopped:
            await stream.aclose()
        os.rename("a.log", name)
        append(name, b"second line\n")
        append("a.log", b"new line\n")
        if not stopped:
            assert sorted(await texts(stream, 2)) == ["new line", "second line"]
    await assert_all(["second line", "new line"] * stopped, "**/*.log", state="state")


@one_backend
async def test_a_pattern_that_matches_rotations_reads_each_once(log):
    expected = []
    for number in range(9):
        append(log, b"file %d\n" % number)
        expected.append(f"file {number}")
        shutil.copy(log, copy := f"{log}-2027010{number}")
        os.truncate(log, 0)
        if number % 3:
            await assert_all(expected, "*", state="state")
            expected = []
        compress(copy, keep_time=False)
    await assert_all([], "*", state="state")
    await assert_all([], "*", from_end=True)


@one_backend
async def test_a_busy_file_does_not_starve_a_quiet_one(timings):
    timings(read_size=100_000)
    append("busy.log", (b"x" * 999 + b"\n") * 20_000)
    async with sd.follow("*.log") as stream:
        await take(stream, 1)
        append("quiet.log", b"quiet\n")
        await eventually(lambda: stream.unread == 19_999 * 1000 + len("quiet\n"))
        assert "quiet" in await texts(stream, 600)


@one_backend
@posix_only
async def test_a_deleted_file_is_let_go(tmp_path, short_linger, timings):
    timings(deleted_linger=0.1)
    append("a.log", b"first line\nunfinished")
    async with sd.follow("*.log", state="state") as stream:
        os.unlink("a.log")
        assert await texts(stream, 2) == ["first line", "unfinished"]
        await assert_silent(stream, 0.01)
        await eventually(lambda: open_files(tmp_path) == ["state.lock"])
        await eventually(lambda: not json.loads(Path("state").read_bytes())["logs"])
    assert stream.gaps == []


@one_backend
async def test_more_files_than_may_be_open(tmp_path, host):
    host(descriptor_limit=lambda: 10)
    for number in range(100):
        append(f"{number}.log", b"first %d\n" % number)
    async with sd.follow("*.log") as stream:
        assert len(set(await texts(stream, 100))) == 100
        assert len(open_files(tmp_path)) <= 10
        for number in range(100):
            append(f"{number}.log", b"second %d\n" % number)
            rotate(tmp_path / f"{number}.log")
        assert set(await texts(stream, 100)) == {f"second {number}" for number in range(100)}
        assert len(open_files(tmp_path)) <= 10
    assert stream.gaps == []


@one_backend
async def test_idle_files_keep_their_encoding_but_not_their_text():
    for number in range(100):
        append(f"{number}.log", f"{RUSSIAN * 400}\n".encode("koi8-r"))
    sd.preload()
    tracemalloc.start()
    try:
        async with sd.follow("*.log") as stream:
            for _ in range(100):
                await take(stream, 1)
            kept = tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
            append("0.log", "ok ё\n".encode("koi8-r"))
            assert await texts(stream, 1) == ["ok ё"]
    finally:
        tracemalloc.stop()
    assert kept < 100 * 60_000


async def test_a_gap_is_logged_and_kept_and_following_goes_on(caplog):
    append("a.log", b"first line\nunread line\n")
    async with sd.follow("*.log", state="state") as stream:
        await take(stream, 1)
    os.unlink("a.log")
    append("a.log", b"x" * 200 + b"\nnew line\n")
    async with sd.follow("*.log", state="state", max_line=100) as stream:
        assert await texts(stream, 1) == ["new line"]
    assert [gap.path for gap in stream.gaps] == ["a.log", "a.log"]
    assert isinstance(stream.gaps[1].__cause__, sd.LineTooLongError)
    logged = [(record.name, record.message) for record in caplog.records]
    assert logged == [("stream_detect", str(gap)) for gap in stream.gaps]
    await assert_all([], state="state")


@one_backend
async def test_from_end_holds_only_for_the_files_of_the_first_start(log):
    append(log, b"old line\n")
    await assert_all([], state="state", from_end=True)
    append(log, b"new line\n")
    append("later.log.1", b"rotated unseen\n")
    append("later.log", b"later file\n")
    await assert_all(["new line", "rotated unseen", "later file"], state="state", from_end=True)


@pytest.mark.parametrize("count", [1, 2, 3])
async def test_a_clean_stop_repeats_nothing(log, count):
    append(log, b"1\n2\n3\n")
    async with sd.follow("*.log", state="state") as stream:
        await take(stream, count)
    await assert_all(["1", "2", "3"][count:], state="state")


@one_backend
@pytest.mark.parametrize("way_out", ["async with", "aclose", "dropping"])
async def test_the_line_in_hand_is_not_done_after_an_exception(log, way_out):
    async def fail():
        stream = sd.follow("*.log", state="state")
        if way_out == "async with":
            async with stream:
                raise KeyError(await take(stream, 2))
        try:
            raise KeyError(await take(stream, 2))
        finally:
            if way_out == "aclose":
                await stream.aclose()

    append(log, b"1\n2\n3\n")
    try:
        await fail()
    except KeyError:
        await anyio.sleep(0)
    await eventually(lambda: not open_files(log.parent))
    await assert_all(["2", "3"], state="state")


@one_backend
async def test_the_state_is_saved_while_the_consumer_is_busy(log, timings):
    def saved_offset():
        with open("state") as file:
            return json.load(file)["logs"][str(log)]["files"][0]["offset"]

    timings(save_interval=0)
    append(log, b"1\n2\n3\n4\n")
    async with sd.follow("*", state="state") as stream:
        await take(stream, 3)
        await eventually(lambda: saved_offset() == 4)


@one_backend
async def test_a_stored_state_resumes(log):
    append(log, b"first line\nsecond line\n")
    append("state", STATE.replace("FOLDER", str(log.parent)).encode())
    await assert_all(["second line"], state="state")


@one_backend
async def test_a_log_keeps_its_place_while_no_pattern_matches_it():
    append("a.log", b"a\n")
    await assert_all(["a"], state="state")
    await assert_all([], "b.log", state="state")
    await assert_all([], state="state")


@one_backend
async def test_a_state_has_one_user():
    async with sd.follow("*.log", state="state"):
        for _ in range(2):
            with pytest.raises(sd.PositionError, match="in use"):
                await sd.follow("*.log", state="state").__aenter__()
    await assert_all([], state="state")


TRACE = f"2027 ERROR {RUSSIAN}\n  at one\n\n  at two"


async def test_a_stack_trace_is_one_record(log, timings):
    timings(event_timeout=0.05, read_size=7)
    data = f"  orphan\n{TRACE}\n2027 INFO done\n".encode()
    append(log, data)
    async with sd.follow("*.log", multiline=r"\d{4} ") as stream:
        events = await take(stream, 3)
    assert [event.text for event in events] == ["  orphan", TRACE, "2027 INFO done"]
    assert all(data[e.offset : e.end].decode(e.encoding) == f"{e.text}\n" for e in events)


@one_backend
async def test_an_unfinished_event_is_not_done(log, timings):
    timings(event_timeout=PATIENCE)
    append(log, f"2027 first\n{TRACE}\n".encode())
    await assert_all(["2027 first"], multiline="2027", state="state")
    append(log, b"  at three\n2027 next\n")
    await assert_all([f"{TRACE}\n  at three"], multiline="2027", state="state")


@one_backend
async def test_an_event_ends_at_the_size_limit(log):
    append(log, b"E 1\n  2\n  3\n  4\nE 5\n")
    async with sd.follow("*.log", multiline="E", max_line=11) as stream:
        assert await texts(stream, 2) == ["E 1\n  2\n  3", "  4"]


@one_backend
async def test_a_delimiter_and_an_error_handler(log):
    append(log, b"a\nb\0c\xff\0")
    await assert_all(
        ["a\nb", "c\\xff"], delimiter="\0", encoding="utf-8", errors="backslashreplace"
    )


@pytest.mark.parametrize(
    "bad", [{"patterns": []}, {"multiline": "("}, {"max_line": 0}, {"encoding": "klingon"}]
)
def test_bad_options_are_refused_at_once(bad):
    with pytest.raises(ValueError, match=r"patterns|multiline|max_line|klingon"):
        sd.follow(**{"patterns": "*.log", **bad})


LEFT_OPEN = """
import asyncio, stream_detect as sd
stream = sd.follow("*.log", state="state")
async def main():
    print([(await anext(stream)).text for _ in range(2)])
asyncio.run(main())
"""


def test_a_program_that_never_closes_it_ends_cleanly(log):
    append(log, b"1\n2\n3\n")
    for expected in "['1', '2']\n", "['2', '3']\n":
        command = [sys.executable, "-c", LEFT_OPEN]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
        assert (done.returncode, done.stdout, done.stderr) == (0, expected, "")


@one_backend
async def test_lines_before_the_first_match_come_singly(log, timings):
    timings(event_timeout=PATIENCE * 2)
    append(log, b"one\ntwo\n")
    await assert_all(["one", "two"], multiline="2027")


@one_backend
async def test_an_event_that_goes_on_and_on_does_not_wait_for_ever(log, timings):
    async def trickle():
        while True:
            append(log, b"  at more\n")
            await anyio.sleep(0.01)

    timings(event_timeout=PATIENCE * 2, longest_event_wait=0.1)
    append(log, b"2027 first\n")
    async with sd.follow("*.log", multiline="2027") as stream, anyio.create_task_group() as tasks:
        tasks.start_soon(trickle)
        assert (await texts(stream, 1))[0].startswith("2027 first\n  at more")
        tasks.cancel_scope.cancel()
