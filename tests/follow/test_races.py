"""A rotator acts between two of the follower's system calls, at each such moment in turn."""

import itertools
import os
import shutil
from pathlib import Path

import pytest
from aio_support import rotate
from log_shipper import Shipper, needs_events
from log_support import compress, meddling, write

pytestmark = needs_events

LOG = Path("app.log")

# Each race is a generator. It yields the change that is to strike while the follower looks at
# what has happened so far. Then the files' lines must have come once each, in order.


def truncation(shipper):
    shutil.copy(LOG, "app.log.1")
    yield lambda: LOG.write_bytes(b"file 1\n")


def rotation_at_a_restart(shipper):
    def next_file(number):
        rotate(LOG)
        write(LOG, f"file {number}", age=9 - number)

    shipper.stop()
    next_file(1)
    next_file(2)
    yield lambda: next_file(3)


def a_whole_life(shipper):
    def live():
        write(LOG, "file 1")
        shipper.notice()
        compress(LOG.rename("app.log.1"))

    LOG.rename("app.log.2")
    yield live


RACES = {truncation: 2, rotation_at_a_restart: 4, a_whole_life: 2}


@pytest.mark.parametrize("pattern", ["app.log", "*.log", "*.log*"])
@pytest.mark.parametrize("race", RACES)
def test_a_change_in_the_middle_of_a_listing(tmp_path, monkeypatch, race, pattern):
    def strike_at_the_moment():
        if next(calls) == moment:
            change()

    for moment in itertools.count():
        os.mkdir(folder := tmp_path / str(moment))
        monkeypatch.chdir(folder)
        write(LOG, "file 0", age=9)
        with Shipper(folder, pattern) as shipper:
            shipper.start()
            shipper.catch_up(1)
            change, calls = next(race(shipper)), itertools.count()
            shipper.notice()
            with meddling(strike_at_the_moment):
                shipper.watch() if shipper.feed else shipper.start()
            if next(calls) <= moment:
                break
            shipper.catch_up()
        expected = [f"file {number}" for number in range(RACES[race])]
        assert ([line.text for line in shipper.lines], shipper.gaps) == (expected, []), moment
    assert moment, "the change never struck"
