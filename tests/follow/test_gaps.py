"""What a gap says, so that an operator can alert on it."""

import gzip
import os
import shutil
from pathlib import Path

import pytest
from aio_support import append, rotate
from log_shipper import expect, needs_events
from log_support import compress, write

pytestmark = pytest.mark.usefixtures("in_folder")


def fields(shipper):
    return [(gap.kind, gap.file_id, gap.offset, gap.is_certain) for gap in shipper.gaps]


@pytest.mark.parametrize("is_read", [False, True])
def test_a_file_that_is_gone_after_a_stop_is_missing(start, log, is_read):
    write(log, "first", "second")
    shipper = start()
    shipper.take(1 + is_read)
    shipper.stop()
    log.unlink()
    write(log, "new")
    expect(shipper, "new", gaps=1)
    last = shipper.lines[-2]
    assert fields(shipper) == [("missing", last.file_id, last.end, not is_read)]


def test_each_missing_file_has_a_gap_of_its_own(start, log):
    shipper = start()
    for number in range(3):
        rotate(log)
        write(log, f"file {number}")
        expect(shipper, f"file {number}")
    shipper.kill()
    for path in log.parent.glob("app.log*"):
        path.unlink()
    expect(shipper, gaps=3)
    assert fields(shipper) == [("missing", line.file_id, 0, True) for line in shipper.lines]


def test_a_truncation_while_the_consumer_is_stalled(start, log):
    write(log, "first")
    expect(shipper := start(is_notified=False), "first")
    write(log, "seen, but not read")
    shipper.watch(1)
    log.write_bytes(b"new\n")
    expect(shipper, "new", gaps=1)
    assert fields(shipper) == [("truncated", shipper.lines[0].file_id, 6, True)]


@needs_events
@pytest.mark.parametrize("other_logs", [0, 99])
def test_what_was_saved_from_a_truncation_is_in_no_gap(start, log, other_logs):
    names = [f"other{number}.log" for number in range(other_logs)]
    for name in log, *names:
        write(name, f"first of {name}")
    (shipper := start()).catch_up()
    write(log, "seen, but not read")
    shipper.watch(1)
    log.write_bytes(b"new\n")
    shipper.watch(2)
    shipper.watch(2)
    for name in names:
        write(name, "busy")
    lines = shipper.catch_up()
    assert [line for line in lines if line != "busy"] == ["seen, but not read", "new"]
    assert fields(shipper) == []


@needs_events
def test_a_file_that_was_only_heard_of_is_unseen(start):
    shipper = start()
    write("brief.log", "lost")
    os.unlink("brief.log")
    expect(shipper, gaps=1)
    assert fields(shipper) == [("unseen", None, None, False)]


@needs_events
@pytest.mark.parametrize("age", [9, -3600])
def test_the_files_that_were_there_at_the_start_do_not_make_up_for_an_unseen_one(start, log, age):
    write(log, "file 0", age=age)
    shipper = start()
    for number in 1, 2:
        log.unlink()
        write(log, f"file {number}")
    shipper.watch()
    expect(shipper, "file 0", "file 2", gaps=1)


@needs_events
def test_a_new_log_that_rotates_before_its_first_listing_is_counted_too(start, log):
    shipper = start()
    for number in range(4):
        write(log, f"file {number}", age=9 - number)
        if number != 2:
            shipper.notice()
        if number < 3:
            log.replace(f"{log}.1") if number < 2 else log.unlink()
    expect(shipper, "file 0", "file 1", "file 3", gaps=1)


def test_a_damaged_archive_is_unreadable_from_where_it_breaks_off(start, log):
    write(log, "first")
    expect(shipper := start(), "first")
    shipper.stop()
    log.rename(f"{log}.2")
    append(f"{log}.1.gz", gzip.compress(b"second\nthird\n", 0)[:-14])
    expect(shipper, "second", gaps=1, seconds=15)
    assert fields(shipper) == [("unreadable", shipper.lines[1].file_id, 7, True)]


@pytest.mark.parametrize("name", ["app.log.1.lz4", "app.log.1.bz2"])
def test_the_saved_file_has_become_an_archive_that_cannot_be_read(start, log, name):
    write(log, "first", "second")
    shipper = start()
    shipper.take(1)
    shipper.stop()
    append(name, b"BZh91AY&SY and a break" if name.endswith("bz2") else b"another format")
    shutil.copystat(log, name)
    log.unlink()
    write(log, "new")
    expect(shipper, "new", gaps=1, seconds=15)
    assert fields(shipper) == [("unreadable", shipper.lines[0].file_id, 6, True)]
    assert name in str(shipper.gaps[0])


def test_a_line_that_is_too_long(start, log):
    write(log, "first", "x" * 200, "last")
    expect(shipper := start(max_line=100), "first", "last", gaps=1)
    assert fields(shipper) == [("too long", shipper.lines[0].file_id, 6, True)]


@pytest.mark.parametrize("pattern", ["app.log", "*.log"])
def test_a_gap_that_was_not_reported_before_a_stop_keeps_its_fields(start, log, pattern):
    write(log, "first", "second")
    shipper = start(pattern)
    shipper.take(1)
    shipper.stop()
    log.unlink()
    shipper.start()
    shipper.watch(2)
    shipper.stop()
    expect(shipper, gaps=1)
    assert fields(shipper) == [("missing", shipper.lines[0].file_id, 6, True)]


@pytest.mark.parametrize("is_notified", [False, True])
def test_a_late_write_to_a_closed_rotation_that_is_then_deleted(start, log, is_notified):
    write(log, "first")
    shipper = start(most_open=0, is_notified=is_notified)
    rotated = log.rename("app.log.1")
    log.touch()
    expect(shipper, "first")
    write(rotated, "late")
    log.rename("app.log.2")
    log.touch()
    rotated.unlink()
    expect(shipper, gaps=1)
    assert fields(shipper) == [("missing", shipper.lines[0].file_id, 6, False)]


@needs_events
def test_an_unseen_file_is_reported_before_the_lines_that_follow_it(start, log):
    write(log, "file 0", age=9)
    expect(shipper := start(), "file 0")
    for number in 1, 2:
        log.unlink()
        write(log, f"file {number}")
    shipper.watch()
    shipper.take(1)
    expect(shipper, "file 2", gaps=1)
    assert shipper.gaps[0].before == 1


@needs_events
def test_copytruncate_of_an_empty_log_that_keeps_one_rotation_is_no_gap(start, log):
    write(log, "first")
    expect(shipper := start(), "first")
    for number in range(1, 4):
        shutil.copy(log, f"app.log.{number}")
        log.write_bytes(b"")
        shipper.notice()
        compress(f"app.log.{number}")
        Path(f"app.log.{number - 1}.gz").unlink(missing_ok=True)
        expect(shipper)


def test_a_file_that_was_seen_to_be_empty_is_not_missed(start, log):
    write(log, "first", age=9)
    expect(shipper := start(most_open=0), "first")
    shipper.stop()
    log.rename("app.log.1")
    append("app.log.2.gz", gzip.compress(b""))
    write(log, "new")
    shipper.start()
    os.unlink("app.log.2.gz")
    shipper.watch(1)
    expect(shipper, "new")


def test_a_file_has_one_gap_although_it_is_missed_in_two_runs(start, log):
    write(log, "first", "second")
    shipper = start("app.log", most_open=0)
    shipper.take(1)
    write(log, "third")
    shipper.watch(1)
    log.unlink()
    for _ in range(2):
        shipper.watch(2)
    shipper.stop()
    expect(shipper, gaps=1)
    assert fields(shipper) == [("missing", shipper.lines[0].file_id, 6, True)]


@needs_events
def test_a_longer_copy_that_takes_the_name_and_expires_before_it_is_opened(start, log):
    write(log, "first")
    expect(shipper := start(), "first")
    write(".draft", "first", "second")
    os.replace(".draft", log)
    log.rename("app.log.1").unlink()
    write(log, "new")
    expect(shipper, "new", gaps=1)


@needs_events
def test_an_open_file_that_becomes_another_format_unannounced_is_no_gap(start, log):
    write(log, "first")
    shipper = start(is_notified=False)
    append("app.log.1.lz4", b"another format")
    log.unlink()
    write(log, "new")
    expect(shipper, "first", "new")


@needs_events
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_late_write_that_was_announced_is_still_missed_after_a_stop(start, log, is_listed):
    write(log, "first")
    shipper = start(most_open=0)
    rotated = log.rename("app.log.1")
    write(log, "second")
    expect(shipper, "first", "second")
    write(rotated, "late")
    if is_listed:
        rotated.unlink()
    shipper.watch()
    shipper.stop()
    rotated.unlink(missing_ok=True)
    expect(shipper, gaps=1)
    assert fields(shipper)[0][:3] == ("missing", shipper.lines[0].file_id, 6)


@needs_events
def test_a_later_file_that_is_found_before_it_is_announced_is_not_the_unseen_one(start, log):
    write(log, "file 0", age=9)
    expect(shipper := start(), "file 0")
    for number in 1, 2:
        log.unlink()
        write(log, f"file {number}")
    shipper.watch()
    log.rename("app.log.1")
    shipper.notice()
    write(log, "file 3")
    shipper.feed.update()
    shipper.stop()
    expect(shipper, "file 2", "file 3", gaps=1)
