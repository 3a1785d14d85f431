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

# Each race makes some changes, and returns another that is to strike while the follower looks at
# those. The lines of all the files must then come once each, in order.


def truncation(shipper):
    shutil.copy(LOG, "app.log.1")
    return lambda: LOG.write_bytes(b"file 1\n")


def rotation_at_a_restart(shipper):
    def next_file(number):
        rotate(LOG)
        write(LOG, f"file {number}", age=9 - number)

    shipper.stop()
    next_file(1)
    next_file(2)
    return lambda: next_file(3)


def a_whole_life(shipper):
    def live():
        write(LOG, "file 1")
        shipper.notice()
        compress(LOG.rename("app.log.1"))

    LOG.rename("app.log.2")
    return live


def delayed_compression(shipper):
    def rotate_again():
        os.rename("app.log.2.gz", "app.log.3.gz")
        compress("app.log.1").rename("app.log.2.gz")
        LOG.rename("app.log.1")
        write(LOG, "file 3")

    LOG.rename("app.log.2")
    write(LOG, "file 1", age=8)
    shipper.catch_up(1)
    compress("app.log.2")
    LOG.rename("app.log.1")
    write(LOG, "file 2", age=7)
    return rotate_again


def rename_and_copy(shipper):
    def finish():
        os.unlink("app.log.tmp")
        write(LOG, "file 1")

    shutil.copy(LOG.rename("app.log.tmp"), "old/app.log.1")
    LOG.touch()
    return finish


def a_whole_life_ending_in_a_copy(shipper):
    def live():
        write(LOG, "file 1")
        shipper.notice()
        shutil.copy(LOG.rename("app.log.tmp"), "app.log.1")
        os.unlink("app.log.tmp")

    LOG.rename("app.log.2")
    return live


def opened_twice(shipper):
    def announce_and_compress():
        shipper.notice()
        compress(LOG.rename("app.log.1"))

    LOG.rename("app.log.2")
    shipper.notice()
    write(LOG, "file 1")
    return announce_and_compress


def a_link_moves(shipper):
    def move_link(*days):
        for day in days:
            Path("next").symlink_to(f"old/day-2027010{day}.txt")
            Path("next").replace(LOG)

    os.link(LOG, "old/day-20270100.txt")
    Path("next").symlink_to("old/day-20270100.txt")
    Path("next").replace(LOG)
    shipper.catch_up(1)
    for day in 1, 2, 3, 4:
        write(f"old/day-2027010{day}.txt", f"file {day}")
    shipper.catch_up(1)
    move_link(1)
    return lambda: move_link(2, 3, 4)


#: Each with its number of files.
RACES = {
    truncation: 2,
    rotation_at_a_restart: 4,
    a_whole_life: 2,
    delayed_compression: 4,
    rename_and_copy: 2,
    a_whole_life_ending_in_a_copy: 2,
    opened_twice: 2,
    a_link_moves: 5,
}


@pytest.mark.parametrize("pattern", ["app.log", "*.log*"])
@pytest.mark.parametrize("race", RACES)
def test_a_change_in_the_middle_of_a_listing(tmp_path, monkeypatch, race, pattern):
    def strike_at_the_moment():
        if next(calls) == moment:
            change()

    for moment in itertools.count():
        os.makedirs((folder := tmp_path / str(moment)) / "old")
        monkeypatch.chdir(folder)
        write(LOG, "file 0", age=9)
        rotations = "old/app*" if race is rename_and_copy else None
        with Shipper(folder, pattern, rotations=rotations) as shipper:
            shipper.start()
            shipper.catch_up(1)
            change, calls = race(shipper), itertools.count()
            shipper.now += 0.01
            if race is not opened_twice:
                shipper.notice()
            with meddling(strike_at_the_moment):
                shipper.feed.update() if shipper.feed else shipper.start()
            if next(calls) <= moment:
                break
            shipper.take(100)
            shipper.catch_up(4)
        expected = [f"file {number}" for number in range(RACES[race])]
        assert ([line.text for line in shipper.lines], shipper.gaps) == (expected, []), moment
    assert moment, "the change never struck"


def test_a_log_that_appears_during_the_start_is_not_taken_for_a_pipe(tmp_path):
    def make_it_at_the_moment():
        if next(calls) == moment:
            write(log, "first")

    for moment in itertools.count():
        os.mkdir(folder := tmp_path / str(moment))
        log, calls = folder / "app.log", itertools.count()
        with Shipper(folder, "app.log") as shipper:
            with meddling(make_it_at_the_moment):
                shipper.start()
            if next(calls) <= moment:
                break
            assert (shipper.catch_up(3), shipper.gaps) == (["first"], []), moment
    assert moment, "the change never struck"


def test_a_log_that_rotates_during_each_of_several_listings_keeps_its_order(tmp_path):
    def next_file():
        rotate(log)
        write(log, f"file {next(numbers)}")

    def strike_now_and_then():
        if next(calls) in range(period, 12 * period, period):
            next_file()

    for period in range(5, 60, 3):
        os.mkdir(folder := tmp_path / str(period))
        log, numbers, calls = folder / "app.log", itertools.count(), itertools.count()
        next_file()
        with Shipper(folder, "app.log") as shipper:
            shipper.start()
            for _ in range(2):
                next_file()
                shipper.catch_up(1)
            shipper.stop()
            next_file()
            next_file()
            with meddling(strike_now_and_then):
                shipper.start()
            shipper.catch_up()
        expected = [f"file {number}" for number in range(next(numbers))]
        assert ([line.text for line in shipper.lines], shipper.gaps) == (expected, []), period


@pytest.mark.parametrize("behind", [2, 3])
def test_the_files_are_shifted_while_a_poll_that_is_behind_lists_them(tmp_path, behind):
    def next_file():
        rotate(log)
        write(log, f"file {next(numbers)}")

    def strike_at_the_moment():
        if next(calls) == moment:
            next_file()

    for moment in itertools.count():
        os.mkdir(folder := tmp_path / str(moment))
        log, numbers, calls = folder / "app.log", itertools.count(), itertools.count()
        with Shipper(folder, "app.log", is_notified=False) as shipper:
            shipper.start()
            for _ in range(4):
                next_file()
                shipper.catch_up(1)
            for _ in range(behind):
                next_file()
            with meddling(strike_at_the_moment):
                shipper.watch(1)
            if next(calls) <= moment:
                break
            shipper.catch_up(3)
        expected = [f"file {number}" for number in range(next(numbers))]
        assert ([line.text for line in shipper.lines], shipper.gaps) == (expected, []), moment
    assert moment, "the change never struck"


@pytest.mark.parametrize("name", ["app.log.{}", "app.log-0{}-01-2027"])
@pytest.mark.parametrize("rotations", [1, 2, 3])
def test_a_file_that_was_opened_on_sight_is_rotated_during_its_listing(tmp_path, name, rotations):
    def next_file():
        number = next(numbers)
        log.rename(folder / name.format(number - 1))
        write(log, f"file {number}", age=100 - number)

    def strike_at_the_moment():
        if next(calls) == moment:
            for _ in range(rotations):
                next_file()

    for moment in itertools.count():
        os.mkdir(folder := tmp_path / str(moment))
        log, numbers, calls = folder / "app.log", itertools.count(2), itertools.count()
        write(log, "file 1", age=99)
        with Shipper(folder, "app.log") as shipper:
            shipper.start()
            next_file()
            shipper.notice()
            with meddling(strike_at_the_moment):
                shipper.watch()
            if next(calls) <= moment:
                break
            shipper.catch_up()
        expected = [f"file {number}" for number in range(1, next(numbers))]
        assert ([line.text for line in shipper.lines], shipper.gaps) == (expected, []), moment
    assert moment, "the change never struck"
