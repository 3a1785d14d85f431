"""Hard cases, one by one, on the model test's clock: no threads, and no real waiting."""

import gzip
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from aio_support import append, rotate
from log_shipper import expect, needs_events
from log_support import COMPRESSORS, compress, open_files, posix_only, write, zstd

pytestmark = pytest.mark.usefixtures("in_folder")
both = pytest.mark.parametrize("pattern", ["app.log", "*.log"])
#: It fills a fingerprint's head.
BANNER = "#" * 1500


@pytest.mark.parametrize("alertness", range(5))
def test_a_rotation_that_the_glob_matches_until_it_is_compressed(start, log, alertness):
    def step(number):
        if number == alertness:
            shipper.watch()

    shipper = start()
    for number in range(5):
        write(log, f"file {number}")
        step(0)
        rotated = log.rename(f"app-{number}.log")
        log.touch()
        step(1)
        Path(f"{rotated}.gz").write_bytes(gzip.compress(rotated.read_bytes()))
        step(2)
        rotated.unlink()
        step(3)
    assert sorted(shipper.catch_up()) == [f"file {number}" for number in range(5)]
    assert shipper.gaps == []


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize("names", [("worker.log", "worker.1.log"), ("php8.log", "php8.2.log")])
def test_a_log_that_is_named_like_its_neighbours_rotation(start, names, is_later):
    for name in names[: 2 - is_later]:
        write(name, "started")
    shipper, expected = start(), 2
    if is_later:
        write(names[1], "started")
    for _ in range(5):
        shipper.catch_up(1)
        for name in names:
            write(name, "heartbeat")
        expected += 2
    shipper.catch_up(1)
    assert len(shipper.lines) == expected
    assert {Path(line.path).name for line in shipper.lines} == set(names)
    append(names[1], b"half a")
    expect(shipper)
    write(names[1], " line")
    expect(shipper, "half a line")


def test_a_second_writer_under_a_rotations_very_name_may_pause_too(start, log):
    write(log, "first")
    append(f"{log}.1", b"second\nhalf a")
    shipper = start("app.log*")
    expect(shipper, "second", "first")
    write(f"{log}.1", " line")
    expect(shipper, "half a line")


def test_a_slow_copy_that_the_glob_matches_waits_for_the_truncation(start, log):
    lines = [f"line {number}" for number in range(9)]
    write(log, *lines)
    shipper = start()
    expect(shipper, *lines)
    for line in lines:
        write("app.1.log", line)
        expect(shipper, seconds=1)
    log.write_bytes(b"new\n")
    expect(shipper, "new")


@both
@pytest.mark.parametrize("stops", [False, True])
def test_copytruncate_with_a_long_banner_and_lines_that_end_alike(start, log, pattern, stops):
    def file(number, lines):
        return ["#" * 1500, *(f"{number} {line} {'.' * 100}" for line in range(lines))]

    write(log, *file(0, 3))
    shipper = start(pattern)
    expect(shipper, *file(0, 3))
    for number in range(1, 4):
        if stops:
            shipper.stop()
        shutil.copy(log, f"{log}-2027010{number}")
        os.truncate(log, 0)
        write(log, *file(number, 3 + number))
        expect(shipper, *file(number, 3 + number))


@both
def test_the_clock_goes_back_during_a_stop(start, log, pattern):
    write(log, "first")
    expect(shipper := start(pattern), "first")
    shipper.stop()
    for number in 2, 1:
        rotate(log)
        write(log, f"file {number}", age=86_400 * number)
    expect(shipper, "file 2", "file 1")


@pytest.mark.parametrize("compresses", [False, True])
@pytest.mark.parametrize("pattern", ["current", "curr*"])
def test_svlogd_rotates_during_a_stop(start, pattern, compresses):
    write("@40000000657a1b2c00000000.s", "there before")
    write("current", "first", age=9)
    expect(shipper := start(pattern, rotations="@*.s"), "first")
    shipper.stop()
    for number in 1, 2, 3:
        rotated = Path("current").rename(f"@40000000657a1b2d0000000{number}.s")
        if compresses:
            compress(rotated).rename(rotated)
        write("current", f"file {number}", age=9 - number)
    expect(shipper, "file 1", "file 2", "file 3")


def test_another_logs_rotations_in_a_shared_folder_are_not_ours(start, log):
    os.mkdir("old")
    write(log, "first")
    expect(shipper := start("app.log", rotations="old"), "first")
    write("other.log", "not ours")
    write("old/other.log.1", "not ours")
    log.rename("old/app.log.1")
    write(log, "second")
    expect(shipper, "second")


def test_a_dated_log_is_made_and_compressed_during_a_stop(start):
    write("app-20270100.log", "there before")
    compress("app-20270100.log")
    write("app-20270101.log", "day 1")
    expect(shipper := start("app-*.log"), "day 1")
    shipper.stop()
    write("app-20270102.log", "day 2", age=60)
    write("app-20270103.log", "day 3")
    for day in 1, 2:
        compress(f"app-2027010{day}.log")
    expect(shipper, "day 2", "day 3")


@both
@pytest.mark.parametrize("suffix", [None, *COMPRESSORS])
def test_old_rotations_are_touched_or_compressed_during_a_stop(start, log, pattern, suffix):
    write(f"{log}-20270100", "there before")
    shipper = start(pattern)
    for number in range(1, 10):
        write(log, f"file {number}")
        expect(shipper, f"file {number}", seconds=1)
        log.rename(f"{log}-2027010{number}")
    shipper.stop()
    for rotation in log.parent.glob("app.log-*"):
        compress(rotation, suffix, keep_time=False) if suffix else os.utime(rotation)
    write(log, "new")
    expect(shipper, "new")


def test_the_rotations_of_a_log_that_is_absent_at_first_were_there_before(start, log):
    write(f"{log}.1", "there before")
    expect(shipper := start())
    write(log, "new")
    expect(shipper, "new")


def test_what_a_changed_pattern_first_matches_was_there_before(start, log):
    os.mkdir("old")
    for name in "old/app.log.5", "b.txt.1", "b.txt", "app.log":
        write(name, name, age=60)
    expect(shipper := start(), "app.log")
    shipper.stop()
    rotate(log)
    write(log, "unseen", age=30)
    rotate(log)
    shipper.pattern, shipper.options = "*.[lt][ox][gt]", {"rotations": "old/*"}
    shipper.start()
    assert sorted(shipper.catch_up()) == ["b.txt", "unseen"]


@both
@pytest.mark.parametrize(
    "fate",
    ["renamed", "closed", *(pytest.param(f, marks=needs_events) for f in ("moved", "compressed"))],
)
def test_a_write_long_after_the_rotation(start, log, pattern, fate):
    os.mkdir("elsewhere")
    write(log, "first")
    shipper = start(pattern, most_open=0 if fate == "closed" else 100)
    rotated = log.rename("elsewhere/app.log.1" if fate == "moved" else "app.log.1")
    with rotated.open("ab", buffering=0) as writer:
        if fate == "compressed":
            compress(rotated)
        write(log, "second")
        expect(shipper, "first", "second", seconds=40)
        writer.write(b"late\n")
        expect(shipper, "late")
    shipper.stop()
    expect(shipper)


@both
def test_missing_numbers_say_nothing(start, log, pattern):
    write(log, "first")
    expect(shipper := start(pattern), "first")
    shipper.stop()
    log.rename(f"{log}.7")
    write(f"{log}.2", "second")
    expect(shipper, "second")


@both
@pytest.mark.parametrize(
    ("age", "is_read", "is_replaced", "gaps"),
    [(7200, True, False, 0), (60, True, False, 1), (7200, False, False, 1), (7200, True, True, 1)],
)
def test_a_log_is_deleted_during_a_stop(start, log, pattern, age, is_read, is_replaced, gaps):
    write(log, "first", age=age)
    shipper = start(pattern)
    if is_read:
        expect(shipper, "first")
    shipper.stop()
    log.unlink()
    if is_replaced:
        write(log, "new")
    expect(shipper, *["new"] * is_replaced, gaps=gaps)


@needs_events
@both
def test_files_are_opened_on_sight_and_read_after_they_are_gone(start, log, pattern):
    shipper = start(pattern)
    for number in range(50):
        write(log, f"file {number}", age=100 - number)
        shipper.notice()
        log.unlink()
    expect(shipper, *[f"file {number}" for number in range(50)])


@needs_events
@both
@pytest.mark.parametrize(("kept", "gaps"), [(3, 0), (1, 2)])
def test_a_file_that_comes_and_goes_before_it_can_be_opened(start, log, pattern, kept, gaps):
    write(log, "file 0", age=10)
    shipper = start(pattern)
    shipper.watch(2)
    for number in range(1, 5):
        rotate(log)
        Path(f"{log}.{kept + 1}").unlink(missing_ok=True)
        write(log, f"file {number}", age=10 - number)
    expect(shipper, "file 0", *[f"file {number}" for number in range(4 - kept, 5)], gaps=gaps)


@needs_events
def test_a_file_is_missed_although_a_later_one_is_known(start, log):
    write(log, "file 0", age=9)
    expect(shipper := start(), "file 0")
    rotate(log)
    write(log, "file 1", age=8)
    shipper.watch()
    for number in 2, 3:
        log.unlink()
        write(log, f"file {number}")
    shipper.feed.update()
    shipper.watch()
    expect(shipper, "file 1", "file 3", gaps=1)


@needs_events
def test_a_log_that_lives_for_an_instant_is_a_gap_but_a_draft_is_not(start):
    shipper = start()
    write("draft.log", "kept")
    os.rename("draft.log", "final.log")
    expect(shipper, "kept")
    write("brief.log", "lost")
    os.unlink("brief.log")
    expect(shipper, gaps=1)


@needs_events
def test_a_log_that_is_not_open_is_opened_when_it_is_written_to(start):
    for number in range(20):
        write(f"{number}.log", "first")
    expect(shipper := start(most_open=20), *["first"] * 20)
    for number in range(20):
        write(f"{number}.log", "last")
        shipper.notice()
        os.unlink(f"{number}.log")
    expect(shipper, *["last"] * 20)


def test_a_folder_whose_time_has_whole_seconds(start, tmp_path):
    os.mkdir("logs")
    os.utime("logs", (1000, 1000))
    shipper = start("logs/*.log", is_notified=False)
    shipper.watch(0.6)
    write("logs/new.log", "new")
    os.utime("logs", (1000, 1000))
    expect(shipper, "new")


def test_a_followed_archive_that_never_completes_is_logged(start, caplog):
    data = gzip.compress(os.urandom(5000).hex().encode())
    shipper = start("*.gz")
    for index in range(10):
        append("app.gz", data[index * 100 : index * 100 + 100])
        expect(shipper, seconds=1)
    assert caplog.messages == [f"{os.path.abspath('app.gz')} is still not a complete archive"]
    shipper.catch_up()
    assert len(shipper.gaps) == 1


def test_a_zip_with_several_files_is_a_gap(start, log):
    write(log, "first")
    expect(shipper := start(), "first")
    shipper.stop()
    log.rename(f"{log}.2")
    os.mkdir("two")
    write("two/a", "a")
    write("two/b", "b")
    shutil.make_archive(f"{log}.1", "zip", "two")
    expect(shipper, gaps=1)


@pytest.mark.parametrize("pattern", ["logs/app.log", "logs/*.log"])
@pytest.mark.parametrize("stops", [False, True])
def test_the_place_is_kept_while_the_folder_is_away(start, pattern, stops):
    os.mkdir("logs")
    write("logs/app.log.1", "there before")
    write("logs/app.log", "first")
    expect(shipper := start(pattern, most_open=0), "first")
    if stops:
        shipper.stop()
    os.rename("logs", "unmounted")
    expect(shipper, gaps=stops)
    shipper.stop()
    expect(shipper, gaps=stops)
    write("unmounted/app.log", "second")
    os.rename("unmounted", "logs")
    expect(shipper, "second", gaps=stops)


@needs_events
def test_not_everything_that_is_made_under_a_logs_name_is_a_file_to_miss(start):
    write("a.log", "first")
    os.mkdir("elsewhere")
    expect(shipper := start(), "first")
    os.link("a.log", "hard.log")
    os.symlink("a.log", "soft.log")
    os.symlink("elsewhere/later", "dangling.log")
    os.mkfifo("pipe.log")
    os.mkdir("folder.log")
    Path("empty.log").touch()
    expect(shipper)
    write("elsewhere/later", "second")
    expect(shipper, "second")


@needs_events
@both
def test_a_log_that_is_deleted_and_made_anew_with_the_same_lines(start, log, pattern):
    write(log, "same")
    expect(shipper := start(pattern), "same")
    log.unlink()
    write(log, "same", "more")
    expect(shipper, "same", "more")


@pytest.mark.parametrize("pattern", ["*.log", "*.log*"])
@pytest.mark.parametrize("suffix", [None, ".gz"])
def test_ignore_older_spares_a_known_log_after_a_long_stop(start, log, pattern, suffix):
    write(log, "file 0")
    expect(shipper := start(pattern, ignore_older=3600), "file 0")
    shipper.stop()
    for number in 1, 2, 3:
        rotated = log.rename(f"{log}-2027010{number}")
        if suffix:
            compress(rotated, suffix)
        write(log, f"file {number}", age=9000 - number)
    write("unknown.log", "passed over", age=9000)
    expect(shipper, "file 1", "file 2", "file 3")


@needs_events
@pytest.mark.parametrize("period", [0.5, 0.999, 1.001, 2])
def test_a_listing_finds_each_new_file_just_before_it_is_announced(start, log, period):
    """As happens to `TimedRotatingFileHandler`, rotating each second and keeping two."""
    write(log, "file 0")
    expect(shipper := start(), "file 0")
    for number in range(1, 9):
        shipper.now += period - 0.002
        log.rename(f"{log}.2027010{number}")
        Path(f"{log}.2027010{number - 2}").unlink(missing_ok=True)
        shipper.notice()
        write(log, f"file {number}")
        if number % 2 == 0:
            shipper.feed.update()
        shipper.watch(0.002)
        Path(f"{log}.2027010{number - 1}").unlink(missing_ok=True)
        shipper.watch(0)
    expect(shipper, *[f"file {number}" for number in range(1, 9)])


def with_a_long_window(data):
    """As `zstd --long=31` writes from a pipe, whose size it does not know."""
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 10})
    frame = packer.compress(data) + packer.flush()
    # The sixth byte names the window. Packing with a real one would take its 2 GiB.
    return frame[:5] + bytes([(31 - 10) << 3]) + frame[6:]


def after_a_skippable_frame(data):
    return b"\x5e\x2a\x4d\x18\x02\0\0\0hi" + zstd.compress(data)


@pytest.mark.parametrize("pack", [with_a_long_window, after_a_skippable_frame])
def test_every_kind_of_zstd_archive_is_read(start, log, pack):
    write(log, "first")
    expect(shipper := start(), "first")
    shipper.stop()
    Path(f"{log}.1.zst").write_bytes(pack(b"first\nsecond\n"))
    log.write_bytes(b"new\n")
    expect(shipper, "second", "new")


@needs_events
@both
def test_unread_rotations_are_held_open_after_a_restart(start, log, pattern):
    write(log, "file 0")
    shipper = start(pattern)
    rotate(log)
    write(log, "file 1")
    shipper.watch()
    shipper.stop()
    shipper.start()
    os.unlink(f"{log}.1")
    expect(shipper, "file 0", "file 1")


@needs_events
@both
@pytest.mark.parametrize("is_copied", [False, True])
@pytest.mark.parametrize("is_seen", [False, True])
def test_lines_that_are_announced_just_before_a_truncation(start, log, pattern, is_copied, is_seen):
    write(log, "first")
    expect(shipper := start(pattern), "first")
    write(log, "in the copy")
    if is_copied:
        shutil.copy(log, f"{log}.1")
    write(log, "in neither file")
    shipper.watch() if is_seen else shipper.notice()
    log.write_bytes(b"new\n")
    expect(shipper, "in the copy", "in neither file", "new")
    shipper.stop()
    expect(shipper)


def test_a_whole_copy_outranks_an_earlier_one_that_is_cut(start, log):
    write(log, "first")
    shutil.copy2(log, "early")
    write(log, "second")
    expect(shipper := start(), "first", "second")
    write(log, "third")
    os.rename("early", f"{log}.2")
    shutil.copy(log, f"{log}.1")
    log.write_bytes(b"new\n")
    expect(shipper, "third", "new")


@pytest.mark.parametrize("is_longer", [False, True])
def test_an_archive_goes_to_the_likelier_of_two_files_that_start_alike(start, log, is_longer):
    """The earlier one has expired, but was read to its end and so is no loss."""
    write(log, "same", age=9)
    expect(shipper := start(), "same")
    log.rename(f"{log}.2")
    write(log, "same", *["more"] * is_longer, age=8)
    expect(shipper, "same", *["more"] * is_longer)
    if is_longer:
        log.rename(f"{log}.1")
        write(log, "later")
        expect(shipper, "later")
    shipper.stop()
    if not is_longer:
        log.rename(f"{log}.1")
    compress(f"{log}.1", keep_time=False)
    os.unlink(f"{log}.2")
    expect(shipper)


def test_a_lookalike_that_is_renamed_again_and_again_does_not_wait_for_ever(start, log):
    write(log, "banner", "first", age=9)
    expect(shipper := start(), "banner", "first")
    shipper.stop()
    rotate(log)
    write(log, "banner")
    rotate(log)
    write(log, "new")
    shipper.start()
    for _ in range(4):
        shipper.catch_up(1)
        rotate(log)
        log.touch()
    assert [line.text for line in shipper.lines[2:]] == ["banner", "new"]


@both
def test_a_file_is_replaced_by_longer_copies_and_compressed_before_a_listing(start, log, pattern):
    log.touch()
    shipper = start(pattern, is_notified=False)
    write(log, "first")
    replace_with_more(log, "second")
    compress(log.rename("app.log.1"))
    expect(shipper, "first", "second")


@needs_events
def test_a_file_is_replaced_by_a_longer_copy_twice_between_two_listings(start, log):
    write(log, "first")
    expect(shipper := start(), "first")
    for line in "second", "third":
        replace_with_more(log, line)
        shipper.notice()
    expect(shipper, "second", "third")


def replace_with_more(log, line):
    shutil.copy(log, ".draft")
    write(".draft", line)
    os.replace(".draft", log)


def test_an_archive_whose_inode_has_gone_to_another_is_not_read_in_its_place(start, log):
    write(log, "first", age=9)
    (shipper := start(most_open=0)).stop()
    write(log, "second")
    archive = compress(log.rename("app.log.1"))
    log.touch()
    shipper.start()
    archive.write_bytes(gzip.compress(b"a later file\n"))
    shipper.take(1)
    assert shipper.lines == []
    expect(shipper, "a later file", gaps=1)


def test_an_empty_log_is_filled_and_copytruncated_between_two_polls(start, log):
    write(log, age=9)
    expect(shipper := start("app.log", is_notified=False))
    write(log, "first")
    shutil.copy(log, "app.1.log")
    log.write_bytes(b"")
    expect(shipper, "first")


def test_a_shorter_file_from_another_hour_is_no_cut_copy(start, log):
    write(log, BANNER, "a long first line")
    expect(shipper := start(), BANNER, "a long first line")
    shipper.stop()
    log.write_bytes(b"")
    write("app.log.1", BANNER, "short", age=3600)
    expect(shipper, BANNER, "short", gaps=1)


@pytest.mark.parametrize(("log", "other"), [("a.log", "b.log"), ("b.log", "a.log")])
def test_a_likeness_to_another_logs_file_does_not_hide_a_copy(start, log, other):
    os.mkdir("old")
    write(other, BANNER, "a much longer first line", age=9)
    write(log, BANNER, "first", age=9)
    (shipper := start(rotations="old/*")).catch_up()
    shipper.stop()
    os.rename(other, "old/@4000000000000001.s")
    os.utime("old/@4000000000000001.s")
    replace_with_more(log, "second")
    os.rename(log, "old/@4000000000000002.s")
    expect(shipper, "second")


@needs_events
def test_rotations_that_only_make_room_are_not_opened_on_sight(start, log):
    for number in range(1, 9):
        write(f"{log}.{number}", f"old {number}")
    write(log, "first")
    expect(shipper := start(), "first")
    for number in reversed(range(1, 9)):
        os.rename(f"{log}.{number}", f"{log}.{number + 1}")
    shipper.notice()
    assert open_files(log.parent) == ["app.log", "state.lock"]


@needs_events
def test_once_a_copy_is_announced_new_bytes_are_kept_before_events_are_read(start, log):
    write(log, "first")
    expect(shipper := start(), "first")
    shutil.copy(log, f"{log}.1")
    shipper.notice()
    write(log, "in neither file")
    assert shipper.feed.guard()
    log.write_bytes(b"")
    assert not shipper.feed.guard()
    expect(shipper, "in neither file")


@needs_events
def test_no_truncation_is_expected_once_the_rotator_has_renamed_the_log(start, log):
    write(f"{log}.1", "old")
    write(log, "first")
    expect(shipper := start(), "first")
    os.rename(f"{log}.1", f"{log}.2")
    shipper.notice()
    assert shipper.feed.guard()
    log.rename(f"{log}.1")
    assert not shipper.feed.guard()


@needs_events
def test_an_archive_that_lacks_a_late_write_is_not_read_again(start, log):
    write(log, "first")
    expect(shipper := start(), "first")
    rotated = log.rename("app.log.1")
    Path("app.log.1.gz").write_bytes(gzip.compress(rotated.read_bytes()))
    write(rotated, "late")
    rotated.unlink()
    write(log, "new")
    expect(shipper, "late", "new")


def test_a_rotation_that_was_read_as_a_log_is_known_in_its_archive(start):
    write("app.1.log", "first")
    expect(shipper := start(), "first")
    shipper.stop()
    write("app.log", "new")
    compress(Path("app.1.log").rename("app.2.log"))
    expect(shipper, "new")


def test_no_rotation_is_unread_while_the_log_has_not_rotated(start, log):
    write(log, "first")
    expect(shipper := start(), "first")
    write(f"{log}.1", "a second process writes here")
    expect(shipper)


def test_a_log_that_held_only_its_banner_is_copytruncated_during_a_stop(start, log):
    write(log, "banner", age=9)
    expect(shipper := start(), "banner")
    shipper.stop()
    write(log, "in the copy")
    shutil.copy(log, f"{log}.1")
    log.write_bytes(b"banner\nnew\n")
    shipper.start()
    assert {"in the copy", "new"} <= set(shipper.catch_up())


def test_a_neighbour_that_was_passed_over_is_no_rotation_when_the_log_is_deleted(start, log):
    write(log, "first")
    expect(shipper := start("app.log"), "first")
    write("app.2.log", "not ours")
    expect(shipper)
    log.unlink()
    write(log, "new")
    expect(shipper, "new")


@pytest.mark.parametrize("name", ["10.0.0.{}", "worker.{}"])
def test_a_log_whose_name_ends_in_a_number_does_not_take_the_next_for_its_rotation(start, name):
    write(ours := name.format(1), "first")
    expect(shipper := start(ours), "first")
    os.unlink(ours)
    write(name.format(2), "not ours")
    write(ours, "second")
    expect(shipper, "second")


@pytest.mark.parametrize(
    ("pattern", "exclude", "name"),
    [("*.log", "audit-*", "audit-2027-01-02.log"), ("*", "*.gz", "dump.sql.gz")],
)
def test_an_excluded_file_does_not_come_as_a_rotation_of_a_log_that_never_was(
    start, log, pattern, exclude, name
):
    shipper = start(pattern, exclude=[exclude])
    Path(name).write_bytes(COMPRESSORS.get(Path(name).suffix, bytes)(b"secret\n"))
    write(log, "wanted")
    expect(shipper, "wanted")


@pytest.mark.parametrize("stopped", [False, True])
def test_pm2s_copies_are_rotations(start, log, stopped):
    write(log, "day 1")
    expect(shipper := start(), "day 1")
    for day in 2, 3:
        if stopped:
            shipper.stop()
        shutil.copy(log, f"app__2027-01-0{day}_00-00-00.log")
        log.write_text(f"day {day}\n")
        expect(shipper, f"day {day}")


@pytest.mark.parametrize("first", ["app-2027-01-01.log", "app-2027-01-01.log.1"])
def test_a_link_may_move_through_dated_files_and_their_numbered_parts(start, first):
    names = [first, "app-2027-01-01.log.2", "app-2027-01-02.log", "app-2027-01-02.log.1"]
    names.append("app-2027-01-03.log")
    write(first, first, age=60)
    os.symlink(first, "current.log")
    expect(shipper := start("current.log"), first)
    shipper.stop()
    for number, name in enumerate(names[1:]):
        write(name, name, age=50 - number)
    os.remove("current.log")
    os.symlink(names[-1], "current.log")
    expect(shipper, *names[1:])


def test_another_logs_rotation_in_a_shared_folder_is_not_ours_while_that_log_is_absent(start, log):
    os.mkdir("archived")
    write("error.log", "not ours")
    write(log, "first")
    expect(shipper := start("app.log", rotations="archived"), "first")
    for name in "app", "error":
        os.rename(f"{name}.log", f"archived/{name}-2027-01-01.log")
    write(log, "second")
    expect(shipper, "second")


def test_a_tar_is_not_read_as_lines(start, log):
    write(log, "first")
    expect(shipper := start(), "first")
    shipper.stop()
    write(log, "unread")
    with tarfile.open("app.log.1.gz", "w:gz") as archive:
        archive.add(log, log.name)
    log.write_text("second\n")
    expect(shipper, "second", gaps=1)
    assert shipper.gaps[0].kind == "unreadable"


def test_rotations_go_along_when_their_folder_is_renamed(start):
    os.mkdir("a")
    write("a/app.log", "first")
    expect(shipper := start("*/*.log"), "first")
    os.rename("a/app.log", "a/app.log.1")
    write("a/app.log", "second")
    expect(shipper, "second")
    os.rename("a", "b")
    expect(shipper)
    compress(Path("b/app.log.1").rename("b/app.log.2"))
    os.rename("b/app.log", "b/app.log.1")
    write("b/app.log", "third")
    expect(shipper, "third")


@both
def test_an_archive_that_keeps_growing_holds_up_its_log_only_for_a_while(start, log, pattern):
    write(log, "first")
    expect(shipper := start(pattern), "first")
    log.rename("app.log.2")
    write(log, "later")
    data = gzip.compress(os.urandom(5000).hex().encode())
    for index in range(10):
        append("app.log.1.gz", data[index * 100 : index * 100 + 100])
        shipper.catch_up(1)
    assert [line.text for line in shipper.lines] == ["first", "later"]


@posix_only
def test_a_wildcard_follows_a_link_to_a_folder_and_two_stars_do_not(start):
    os.makedirs("logs/real")
    os.mkdir("elsewhere")
    os.symlink("../elsewhere", "logs/linked")
    write("logs/real/app.log", "real")
    write("elsewhere/app.log", "linked")
    shipper = start("logs/*/app.log")
    assert sorted(shipper.catch_up()) == ["linked", "real"]
    shipper.stop()
    os.unlink("state")
    expect(start("logs/**/app.log"), "real")


@posix_only
@pytest.mark.parametrize("link", ["a.log", "z.log", "a-longer-name.log"])
def test_a_file_and_a_link_to_it_go_by_the_files_name(start, link):
    write("real.log", "one")
    os.symlink("real.log", link)
    expect(shipper := start(), "one")
    write("real.log", "two")
    expect(shipper, "two")
    assert {Path(line.path).name for line in shipper.lines} == {"real.log"}
