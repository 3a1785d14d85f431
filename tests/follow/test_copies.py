"""Rotators that copy or compress to a name which is unlike the log's, and which the glob wants."""

import gzip
import os
import shutil
import time
from pathlib import Path

import pytest
from aio_support import append
from log_shipper import expect
from log_support import compress, write

pytestmark = pytest.mark.usefixtures("in_folder")


def pack(plain, archive):
    data = gzip.compress(plain.read_bytes())
    for part in data[:15], data[15:]:
        append(archive, part)
        yield


def rename_and_compress(log, renamed):
    log.rename(renamed)
    yield
    log.touch()
    yield from pack(renamed, Path(f"{renamed}.gz"))
    renamed.unlink()
    yield


def minecraft(log, day):
    return rename_and_compress(log, log.with_name(f"2027-01-0{day}-1.log"))


def into_another_folder(log, day):
    return rename_and_compress(log, log.parent / "archive" / f"2027-01-0{day}.log")


def svlogd_with_gzip(log, day):
    unprocessed = log.rename(log.with_name(f"@40000000659200800000000{day}.u"))
    yield
    log.touch()
    yield from pack(unprocessed, draft := unprocessed.with_suffix(".t"))
    draft.rename(unprocessed.with_suffix(".s"))
    yield
    unprocessed.unlink()
    yield


def copy_and_truncate(log, day):
    shutil.copy(log, log.with_name(f"backup-2027010{day}.log"))
    yield
    log.write_bytes(b"")
    yield


def compress_and_truncate(log, day):
    yield from pack(log, log.with_name(f"2027010{day}.log.gz"))
    log.write_bytes(b"")
    yield


def copy_truncate_and_compress(log, day):
    yield from copy_and_truncate(log, day)
    backup = log.with_name(f"backup-2027010{day}.log")
    yield from pack(backup, Path(f"{backup}.gz"))
    backup.unlink()
    yield


def copy_compress_and_truncate(log, day):
    shutil.copy(log, backup := log.with_name(f"backup-2027010{day}.log"))
    yield
    yield from pack(backup, Path(f"{backup}.gz"))
    backup.unlink()
    yield
    log.write_bytes(b"")
    yield


def kubelet(log, day):
    renamed = log.rename(f"{log}.2027010{day}-120000")
    log.touch()
    yield
    (draft := Path(f"{renamed}.tmp")).touch()
    yield
    yield from pack(renamed, draft)
    draft.rename(f"{renamed}.gz")
    yield
    renamed.unlink()
    yield


@pytest.mark.parametrize("reader", ["at each step", "notified", "polling", "stalled", "stopped"])
@pytest.mark.parametrize(
    ("rotate", "pattern"),
    [
        (minecraft, "logs/*.log"),
        (minecraft, "logs/*"),
        (into_another_folder, "logs/**/*.log"),
        (svlogd_with_gzip, "logs/*"),
        (copy_and_truncate, "logs/*.log"),
        (compress_and_truncate, "logs/*.log"),
        (compress_and_truncate, "logs/*"),
        (copy_truncate_and_compress, "logs/*.log"),
        (copy_truncate_and_compress, "logs/*"),
        (copy_compress_and_truncate, "logs/*.log"),
        (copy_compress_and_truncate, "logs/*"),
        (kubelet, "logs/*"),
    ],
)
def test_each_line_comes_once(start, rotate, pattern, reader):
    os.makedirs("logs/archive")
    write(log := Path("logs/latest.log"), "day 0")
    expect(shipper := start(pattern, is_notified=reader != "polling"), "day 0")
    if reader == "stopped":
        shipper.stop()
    for day in 1, 2, 3:
        write(log, f"day {day}")
        if reader in ("at each step", "notified", "polling"):
            shipper.catch_up(4)
        for _ in rotate(log, day):
            if reader == "at each step":
                shipper.watch(0.11)
                shipper.take(9)
        shipper.watch()
    if reader == "stopped":
        shipper.start()
    shipper.catch_up()
    # Under such names the later files are logs of their own, which take turns.
    assert sorted(line.text for line in shipper.lines) == ["day 0", "day 1", "day 2", "day 3"]
    assert len({line.file_id for line in shipper.lines}) == 3
    shipper.stop()
    expect(shipper)


@pytest.mark.parametrize("is_stopped", [False, True])
@pytest.mark.parametrize("first_is_removed", [False, True])
@pytest.mark.parametrize("second", [["started"], ["started", "ok"], ["started", "ok", "again"]])
def test_a_job_that_logs_what_the_last_one_did_is_read(start, second, first_is_removed, is_stopped):
    write("monday.log", "started", "ok", age=7200)
    expect(shipper := start(), "started", "ok")
    if is_stopped:
        shipper.stop()
    write("tuesday.log", *second)
    shipper.watch(0.2)
    if first_is_removed:
        os.unlink("monday.log")
    expect(shipper, *second)
    assert Path(shipper.lines[-1].path).name == "tuesday.log"


def test_so_is_one_that_is_first_seen_as_an_archive(start):
    write("monday.log", "started", "ok")
    expect(shipper := start(is_notified=False), "started", "ok")
    write("tuesday.log", "started", "ok")
    compress("tuesday.log")
    expect(shipper, "started", "ok")
    assert Path(shipper.lines[-1].path).name == "tuesday.log"


def test_a_banner_that_several_logs_have_makes_no_new_one_wait(start):
    for name in "one.log", "two.log":
        write(name, "banner")
    expect(shipper := start(), "banner", "banner")
    write("three.log", "banner")
    expect(shipper, "banner", seconds=1)


@pytest.mark.parametrize("is_stopped", [False, True])
@pytest.mark.parametrize(
    ("name", "archive"),
    [("app.1.log", "app.2.log.gz"), ("app-current.log", "app-2027-01-01.log.gz")],
)
def test_a_log_is_compressed_to_what_looks_like_anothers_rotation(start, name, archive, is_stopped):
    write("app.log", "live")
    write(name, "old")
    shipper = start()
    assert sorted(shipper.catch_up()) == ["live", "old"]
    if is_stopped:
        shipper.stop()
    append(archive, gzip.compress(b"old\nunread\n"))
    os.unlink(name)
    expect(shipper, "unread")


def test_a_copy_that_overwrites_the_last_one_has_a_wait_of_its_own(start, log):
    write(log, "file 0")
    expect(shipper := start(), "file 0")
    for number in 1, 2, 3:
        shutil.copy(log, "backup.log")
        shipper.watch(0.2)
        shipper.take(9)
        log.write_bytes(b"")
        shipper.watch(0.2)
        write(log, f"file {number}")
        shipper.catch_up(2)
    assert [line.text for line in shipper.lines] == [f"file {number}" for number in range(4)]


def test_backups_during_stops_are_known_behind_a_long_banner(start, log):
    banner = ["banner " * 200]
    write(log, *banner, "day 0")
    expect(shipper := start(), *banner, "day 0")
    for day in 1, 2, 3, 4:
        shipper.stop()
        write(log, f"end of day {day - 1}")
        list(copy_and_truncate(log, day))
        write(log, *banner, f"day {day}")
        shipper.start()
        assert sorted(shipper.catch_up()) == [*banner, f"day {day}", f"end of day {day - 1}"]
    assert not shipper.gaps


def test_logs_with_one_header_are_told_apart_when_their_inodes_change_places(start):
    for name in "one.log", "two.log":
        write(name, "header")
    expect(shipper := start(), "header", "header")
    shipper.stop()
    # Renames stand in for a file system that gives out the inodes of deleted files again.
    for old, new in ("one.log", "spare"), ("two.log", "one.log.1"), ("spare", "two.log.1"):
        os.rename(old, new)
    for name in "one", "two":
        write(f"{name}.log.1", f"{name} before")
        write(f"{name}.log", "header", f"{name} after")
    shipper.start()
    shipper.catch_up()
    for name in "one", "two":
        texts = [line.text for line in shipper.lines if Path(line.path).stem == name]
        assert texts == ["header", f"{name} before", "header", f"{name} after"]


def test_a_new_log_that_starts_like_a_truncated_one_is_not_taken_for_its_copy(start, log):
    write(log, "started")
    expect(shipper := start(), "started")
    shipper.stop()
    write("worker.log", "started", "working")
    shutil.copy(log, "app.log.1")
    os.utime("app.log.1", (time.time() + 1,) * 2)
    log.write_bytes(b"")
    expect(shipper, "started", "working")
    assert Path(shipper.lines[-1].path).name == "worker.log"
