"""A log's files come in their order, although their times may say otherwise."""

import os
from pathlib import Path

import pytest
from aio_support import rotate
from log_shipper import expect, needs_events
from log_support import compress, posix_only, write

pytestmark = pytest.mark.usefixtures("in_folder")

NAMES = {
    "the kubelet": "app.log.2027010{0}-120000",
    "the hour of each day": "app.log.2027-01-0{0}_{1:02}",
    "ISO 8601": "app-2027-01-0{0}T12-00-0{1}.000.log",
    "a date and a counter": "app-2027-01-01-{2}.log",
    "counting up": "app.log.{2}",
    "svlogd": "old/@40000000657a1b2d0000000{0}.s",
}


def turn_times_round(paths):
    for number, path in enumerate(paths):
        os.utime(path, (2_000_000_000 - number,) * 2)


@pytest.mark.parametrize("pattern", ["app.log", "*.log"])
@pytest.mark.parametrize("rotator", NAMES)
def test_names_outrank_times(start, log, pattern, rotator):
    os.mkdir("old")
    write(log, "file 0")
    expect(shipper := start(pattern, rotations="old/*"), "file 0")
    shipper.stop()
    archives = []
    for number in range(1, 6):
        archives.append(compress(log.rename(NAMES[rotator].format(number, 9 - number, 7 + number))))
        write(log, f"file {number}")
    turn_times_round(archives)
    expect(shipper, *[f"file {number}" for number in range(1, 6)])


def test_counters_that_go_down_outrank_times(start, log):
    write(log, "file 0")
    expect(shipper := start(), "file 0")
    shipper.stop()
    for number in range(1, 5):
        rotate(log)
        write(log, f"file {number}")
    turn_times_round(f"{log}.{number}" for number in range(4, 0, -1))
    expect(shipper, *[f"file {number}" for number in range(1, 5)])


@pytest.mark.parametrize(
    "stamps", [["23", "00", "01"], ["30", "31", "01"], ["31-01", "01-02", "02-02"]]
)
def test_times_decide_where_numbers_go_round(start, log, stamps):
    write(log, "file 0", age=9)
    expect(shipper := start(), "file 0")
    shipper.stop()
    for number, stamp in enumerate(stamps, 1):
        log.rename(f"{log}.{stamp}")
        write(log, f"file {number}", age=9 - number)
    expect(shipper, "file 1", "file 2", "file 3")


@needs_events
def test_renames_that_were_seen_outrank_names_and_times(start, log):
    shipper = start()
    for number in range(1, 4):
        write(log, f"file {number}", age=number)
        shipper.notice()
        log.rename(f"{log}-2027010{9 - number}")
    expect(shipper, "file 1", "file 2", "file 3")


@needs_events
def test_the_number_that_a_deleted_file_last_had_says_nothing(start, log):
    def rotate_in(number):
        """The file gets its number before it can be seen under the log's name."""
        write("draft", f"file {number}", age=9 - number)
        rotate(log)
        os.rename("draft", log)

    write(log, "file 0", age=9)
    shipper = start()
    for number in 1, 2:
        rotate_in(number)
        shipper.catch_up(1)
    for number in 3, 4:
        rotate_in(number)
    shipper.notice()
    for number in 5, 6, 7:
        rotate_in(number)
    os.unlink(f"{log}.4")
    shipper.catch_up()
    assert [line.text for line in shipper.lines] == [f"file {number}" for number in range(8)]


@posix_only
@pytest.mark.parametrize("name", ["app-2027010{}.log", "app.log.{}"])
def test_a_file_waits_until_the_link_has_reached_it(start, name):
    def move_link(day):
        Path("next").symlink_to(name.format(day))
        Path("next").replace("current")

    write(name.format(1), "day 1")
    move_link(1)
    expect(shipper := start("current"), "day 1")
    for day in 2, 3, 4:
        write(name.format(day), f"day {day}")
    move_link(3)
    expect(shipper, "day 2", "day 3")
    move_link(4)
    expect(shipper, "day 4")


def test_the_direction_is_remembered_when_every_known_file_has_expired(start, log):
    write(log, "file 0")
    shipper = start()
    for number in 1, 2:
        log.rename(f"{log}.{number}")
        write(log, f"file {number}")
        shipper.catch_up()
    shipper.stop()
    for number in range(3, 7):
        log.rename(f"{log}.{number}")
        write(log, f"file {number}")
    for number in 1, 2, 3:
        os.unlink(f"{log}.{number}")
    turn_times_round(f"{log}.{number}" for number in (4, 5, 6))
    expect(shipper, "file 3", "file 4", "file 5", "file 6", gaps=1)


@pytest.mark.parametrize("pattern", ["app.log", "*.log"])
@pytest.mark.parametrize("name", ["app-{}.log", "app.{}.log"])
def test_so_are_names_that_might_have_been_another_writers(start, log, pattern, name):
    write(log, "file 0")
    shipper = start(pattern)
    for number in 1, 2:
        log.rename(name.format(number))
        write(log, f"file {number}")
        shipper.catch_up()
    shipper.stop()
    for number in range(3, 7):
        log.rename(name.format(number))
        write(log, f"file {number}")
    for number in 1, 2, 3:
        os.unlink(name.format(number))
    turn_times_round(name.format(number) for number in (4, 5, 6))
    expect(shipper, "file 3", "file 4", "file 5", "file 6", gaps=1)
