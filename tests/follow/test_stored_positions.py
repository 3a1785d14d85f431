"""The positions that users have stored still resume."""

import gzip
import json
import os

import pytest
from aio_support import append, rotate
from log_support import assert_rest, one_backend, read

from tests.follow.test_position import LOG, VERSION_1, VERSION_1_EMPTY, VERSION_2

pytestmark = [pytest.mark.anyio, one_backend]


@pytest.mark.parametrize("stored", [VERSION_1, VERSION_2])
async def test_a_stored_position_resumes(log, stored):
    append(log, LOG)
    await assert_rest(log, json.loads(stored), ["second line"])


@pytest.mark.parametrize("stored", [VERSION_1, VERSION_2])
async def test_a_stored_position_resumes_inside_an_archive(log, stored):
    append(f"{log}.2", b"old\n")
    os.utime(f"{log}.2", (1_700_000_000, 1_700_000_000))
    append(f"{log}.1.gz", gzip.compress(LOG))
    append(log, b"new line\n")
    lines, position = await read(log, 1, position=json.loads(stored))
    assert (lines, position["version"]) == (["second line"], 2)
    await assert_rest(log, position, ["new line"])


async def test_version_1_saved_on_an_empty_log(log):
    append(log, b"first line\n")
    stored = VERSION_1_EMPTY.replace("INODE", str(log.stat().st_ino))
    rotate(log)
    append(log, b"new line\n")
    await assert_rest(log, json.loads(stored), ["first line", "new line"])
