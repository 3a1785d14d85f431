"""The positions and state files that users have stored still resume."""

import gzip
import json
import os
from pathlib import Path

import pytest
from aio_support import append, assert_silent, rotate, take
from log_support import assert_rest, compress, one_backend, read

import stream_detect as sd
from tests.follow.stored.record import write
from tests.follow.test_position import ALL_VERSIONS, LOG, VERSION_1_EMPTY

pytestmark = [pytest.mark.anyio, one_backend]


@pytest.mark.parametrize("stored", ALL_VERSIONS)
async def test_a_stored_position_resumes(log, stored):
    append(log, LOG)
    await assert_rest(log, json.loads(stored), ["second line"])


@pytest.mark.parametrize("stored", ALL_VERSIONS)
async def test_a_stored_position_resumes_inside_an_archive(log, stored):
    append(f"{log}.2", b"old\n")
    os.utime(f"{log}.2", (1_700_000_000, 1_700_000_000))
    append(f"{log}.1.gz", gzip.compress(LOG))
    append(log, b"new line\n")
    lines, position = await read(log, 1, position=json.loads(stored))
    assert (lines, position["version"]) == (["second line"], 4)
    await assert_rest(log, position, ["new line"])


async def test_version_1_saved_on_an_empty_log(log):
    append(log, b"first line\n")
    stored = VERSION_1_EMPTY.replace("INODE", str(log.stat().st_ino))
    rotate(log)
    append(log, b"new line\n")
    await assert_rest(log, json.loads(stored), ["first line", "new line"])


RECORDINGS = sorted(Path(__file__).with_name("stored").glob("*.json"))


def lines_of(number, start=0):
    return [f"файл {number}, строка {line}" for line in range(start, 40)]


@pytest.mark.parametrize("meanwhile", ["nothing", "old ones change", "rotations", "compression"])
@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.stem)
async def test_what_a_release_really_wrote_resumes_and_no_rotation_is_read_again(
    log, recording, meanwhile
):
    def rotate_to(number):
        log.rename(f"{log}-202701{number:02}")
        write(log, number + 1)

    async def resume(expected):
        if recording.name.startswith("tail"):
            stream = sd.tail(log, position=json.loads(state.read_text()))
        else:
            stream = sd.follow(log.with_name("*.log"), state=state)
        async with stream:
            lines = await take(stream, len(expected))
            await assert_silent(stream, 0.1)
        assert [getattr(line, "text", line) for line in lines] == expected
        if recording.name.startswith("tail"):
            state.write_text(json.dumps(stream.position))
        else:
            assert stream.gaps == []

    for number in range(9):
        write(Path(f"{log}-2027010{number}{'.gz' * (number < 2)}"), number)
    write(log, 9)
    state = log.with_name("state")
    folder = json.dumps(os.path.join(log.parent, ""))[1:-1]
    state.write_text(recording.read_text().replace("FOLDER/", folder))

    expected = lines_of(9, 25)
    if meanwhile == "old ones change":
        os.utime(f"{log}-20270100.gz")
        compress(f"{log}-20270103", keep_time=False)
    elif meanwhile != "nothing":
        rotate_to(9)
        rotate_to(10)
        expected += lines_of(10) + lines_of(11)
    if meanwhile == "compression":
        for number in range(2, 11):
            compress(f"{log}-202701{number:02}")
    await resume(expected)

    for rotation in log.parent.glob("app.log-*"):
        os.utime(rotation)
    rotate_to(20)
    await resume(lines_of(21))
