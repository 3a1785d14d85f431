"""Rotators whose names are none of the usual ones, without `rotations=`."""

import os
import time
from pathlib import Path

import pytest
from log_shipper import expect
from log_support import compress, write

pytestmark = pytest.mark.usefixtures("in_folder")
both = pytest.mark.parametrize("pattern", ["app.log", "*.log"])

NAMES = [
    "app.log.2027010{}.old",
    "app.log.2027-01-0{}T12-00.bak",
    "app.log.web1.2027010{}",
    "app.log.2027010{}.web-1",
    "app.log.bak2027010{}",
    "app_old_{}.txt",
    "2027-01-0{}_app.log.txt",
    "@40000000657a1b2d0000000{}.s",
    "app.log.{}c9e{}b7-f00d-4a1b-ab3c-0123456789ab",
    "app.log.0{}f.old",
]


def rotate_to(log, name, number):
    rotated = log.rename(name.format(number, 9 - number))
    write(log, f"file {number + 1}", age=50 - number)
    return rotated


@both
@pytest.mark.parametrize("was_empty", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_the_files_after_the_saved_one_are_read(start, log, pattern, name, was_empty):
    write(name.format(0, 9), "there before", age=99)
    write(log, *["file 1"] * (not was_empty), age=60)
    shipper = start(pattern)
    shipper.stop()
    write(log, *["file 1"] * was_empty, age=55)
    rotations = [rotate_to(log, name, number) for number in (1, 2, 3)]
    compress(rotations[1])
    expect(shipper, "file 1", "file 2", "file 3", "file 4")
    os.utime(name.format(0, 9))
    rotate_to(log, name, 4)
    rotate_to(log, name, 5)
    expect(shipper, "file 5", "file 6")


@pytest.mark.parametrize("name", ["app.log.web{}.2027010{{}}", "app.log.2027010{{}}.db-{}"])
def test_another_hosts_files_are_not_ours(start, log, name):
    write(log, "file 1", age=60)
    expect(shipper := start(), "file 1")
    shipper.stop()
    for number in 1, 2:
        rotate_to(log, name.format(1), number)
        write(name.format(2).format(number), "not ours")
    expect(shipper, "file 2", "file 3")


def test_logs_that_differ_in_a_number_keep_their_own_files(start):
    write("app-1.log", "ours", age=60)
    expect(shipper := start("app-1.log"), "ours")
    shipper.stop()
    os.rename("app-1.log", "app-1.log.20270101.old")
    write("app-2.log.20270101.old", "not ours")
    expect(shipper)


@pytest.mark.parametrize(
    ("saved", "other", "age"),
    [
        pytest.param("app.log.20270105.old", "app.log.20270104.old", 30, id="touched"),
        pytest.param("app.log.20270105.old", "app.log.20270106.old", 90, id="clock set back"),
        pytest.param("app.log.5.old", "app.log.6.old", 60, id="the same time"),
        pytest.param("app.log.XkQzp", "app.log.mWrTy", 30, id="no stamp"),
    ],
)
def test_a_doubt_is_a_gap_that_names_the_option(start, log, saved, other, age):
    now = int(time.time())
    write(log, "first")
    os.utime(log, (now - 60,) * 2)
    expect(shipper := start(), "first")
    shipper.stop()
    log.rename(saved)
    write(other, "unread or not")
    os.utime(other, (now - age,) * 2)
    write(log, "new")
    expect(shipper, "new", gaps=1)
    [gap] = shipper.gaps
    assert (other in str(gap), "rotations=" in str(gap), gap.is_certain) == (True, True, False)
    shipper.stop()
    expect(shipper, gaps=1)


@both
def test_the_names_count_after_a_stop_that_outlasts_every_known_file(start, log, pattern):
    write(log, "file 1", age=60)
    shipper = start(pattern)
    rotate_to(log, NAMES[0], 1).touch()
    expect(shipper, "file 1", "file 2")
    shipper.stop()
    rotations = [rotate_to(log, NAMES[0], number) for number in (2, 3)]
    os.unlink(NAMES[0].format(1))
    rotations[0].unlink()
    expect(shipper, "file 3", "file 4", gaps=1)


def test_old_files_stay_unread_although_the_first_listing_has_to_wait(start, log):
    write(NAMES[0].format(0), "there before", age=99)
    write(log, "file 1", age=60)
    expect(shipper := start(), "file 1")
    shipper.stop()
    rotate_to(log, NAMES[0], 1)
    archive = compress(rotate_to(log, NAMES[0], 2))
    data = archive.read_bytes()
    archive.write_bytes(data[:20])
    expect(shipper, seconds=1)
    archive.write_bytes(data)
    expect(shipper, "file 2", "file 3")


@both
def test_the_saved_file_is_found_by_its_content_under_a_name_that_starts_alike(start, log, pattern):
    write(log, "file 1", age=60)
    expect(shipper := start(pattern), "file 1")
    shipper.stop()
    write(log, "its rest", age=55)
    for number in 1, 2:
        compress(rotate_to(log, NAMES[0], number))
    expect(shipper, "its rest", "file 2", "file 3")


@both
def test_such_names_are_a_gap_if_the_live_file_has_gone_between_two_polls(start, log, pattern):
    write(log, "file 1", age=60)
    expect(shipper := start(pattern, is_notified=False), "file 1")
    rotations = [rotate_to(log, NAMES[0], number) for number in (1, 2)]
    rotations[0].unlink()
    expect(shipper, "file 3", gaps=1)


@pytest.mark.parametrize("name", ["out.log.gz", "out.log.1.gz"])
def test_a_namesakes_archive_in_another_folder_is_not_ours(start, name):
    os.mkdir("first")
    write("first/out.log", "first job")
    expect(shipper := start("*/*.log"), "first job")
    shipper.stop()
    os.mkdir("second")
    write(plain := Path("second", name).with_suffix(""), "second job")
    compress(plain)
    expect(shipper, "second job")
    assert Path(shipper.lines[-1].path).parts[-2:] == ("second", "out.log")
