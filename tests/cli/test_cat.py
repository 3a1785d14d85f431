import bz2
import fcntl
import gzip
import lzma
import os
import pty
import signal
import sys
import termios
import zipfile
from pathlib import Path

import pytest
from cli_support import (
    DAMAGED,
    JAPANESE,
    RUSSIAN,
    TIMEOUT,
    drafts,
    files_under,
    finished,
    started,
    wait_until,
)
from lxml import etree
from samples import FRENCH, LOG_LINE, TEXTS

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def test_cat_detects_each_file_and_goes_on_after_failures(cli):
    code, out, err = cli("cat", "ru.txt", "image.png", ".", "ja.txt")
    assert (code, out) == (1, RUSSIAN + JAPANESE)
    assert "image.png: binary data" in err
    assert ".: Is a directory" in err


def test_cat_reports_replacements_and_strict_stops_at_them(cli):
    offset = DAMAGED.index(b"\xff")
    code, out, err = cli("cat", "damaged.txt")
    assert (code, out) == (0, DAMAGED.decode(errors="replace"))
    assert f"in 1 place, first ff at byte {offset}" in err
    code, out, err = cli("cat", "--strict", "damaged.txt")
    assert (code, out) == (1, DAMAGED[:offset].decode())
    assert f"ff at byte {offset} is not valid utf-8" in err


def test_cat_converts_in_place_through_a_link_and_keeps_permissions(cli):
    os.chmod("ru.txt", 0o640)
    os.symlink("ru.txt", "link")
    assert cli("cat", "link", "-o", "link") == (0, "", "")
    assert Path("ru.txt").read_bytes() == RUSSIAN.encode()
    assert os.stat("ru.txt").st_mode & 0o777 == 0o640
    assert os.path.islink("link")


@pytest.mark.parametrize(
    "arguments",
    [
        ["damaged.txt", "-o", "damaged.txt"],
        ["damaged.txt", "-e", "utf-8", "-o", "damaged.txt"],
        ["short.txt", "-o", "short.txt"],
        ["ru.txt", "short.txt", "-o", "./short.txt"],
        ["damaged.txt", "--strict", "-o", "new"],
        ["ru.txt", "missing", "-o", "ru.txt"],
        ["image.png", "-o", "image.png"],
        ["ru.txt", "-o", "missing/new"],
    ],
)
def test_a_failed_cat_changes_no_file(cli, arguments):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, _, err = cli("cat", *arguments)
    assert code == 1
    assert f"stream-detect: {arguments[-1]}: " in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_cat_does_not_feed_on_its_own_output():
    with open("ru.txt", "ab") as output:
        done = finished("cat", "ru.txt", stdout=output)
    assert (done.returncode, b"is also the output" in done.stderr) == (1, True)
    assert Path("ru.txt").read_bytes() == RUSSIAN.encode("cp1251")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_blamed_on_the_output():
    with open("/dev/full", "wb") as output:
        done = finished("cat", "ru.txt", "ja.txt", stdout=output)
    assert done.returncode == 1
    assert done.stderr == b"stream-detect: standard output: No space left on device\n"


def test_cat_delivers_from_a_stalled_pipe_and_ctrl_c_is_quiet():
    line = "Le colis a été livré.\n"
    with started("cat") as process:
        process.stdin.write(line.encode("cp1252"))
        process.stdin.flush()
        assert process.stdout.readline() == line.encode()
        process.send_signal(signal.SIGINT)
        assert (process.wait(TIMEOUT), process.stderr.read()) == (130, b"")


def test_long_work_shows_a_bar_on_a_terminal():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    os.set_blocking(screen, False)
    shown = b""
    with started("cat", stderr=terminal) as process, open(screen, "rb", 0) as display:
        while b"B/s" not in shown:
            process.stdin.write(b"one more line\n")
            process.stdin.flush()
            assert process.stdout.readline() == b"one more line\n"
            shown += display.read(1000) or b""
    os.close(terminal)


def test_a_guess_may_go_to_another_file_and_an_order_may_overwrite(cli):
    assert cli("cat", "short.txt", "-o", "ja.txt")[0] == 0
    assert len(Path("ja.txt").read_text("utf-8")) in (1, 2)
    assert cli("cat", "-e", "cp1253", "short.txt", "-o", "short.txt") == (0, "", "")
    assert Path("short.txt").read_text("utf-8") == "ΰα"


def test_another_file_that_is_read_only_is_not_replaced(cli, monkeypatch):
    os.chmod("ja.txt", 0o444)
    if os.geteuid() == 0:
        # Root may write to any file.
        monkeypatch.setattr(os, "access", lambda path, mode: os.stat(path).st_mode >> 6 & mode)
    before = files_under()
    code, _, err = cli("cat", "ru.txt", "-o", "ja.txt")
    assert (code, "ja.txt: Permission denied" in err, files_under()) == (1, True, before)
    assert cli("cat", "ja.txt", "-o", "ja.txt")[0] == 0
    assert Path("ja.txt.orig").read_bytes() == before["ja.txt"]


def test_the_only_copy_is_known_on_standard_input_too():
    with open("short.txt", "rb") as file:
        assert finished("cat", "-o", "short.txt", stdin=file).returncode == 1
    assert Path("short.txt").read_bytes() == b"\xe0\xe1"


def test_two_legacy_encodings_are_both_read_and_named(cli):
    first, second = RUSSIAN * 20, f"{FRENCH}\n" * 5
    Path("both").write_bytes(first.encode("cp1251") + second.encode("cp1252"))
    code, out, err = cli("cat", "both")
    assert (code, out) == (0, first + second)
    assert "cp1251, cp1252" in err


def test_a_name_that_later_letters_refine_is_no_second_encoding(cli):
    text = f"{TEXTS['de']}\n" * 30 + f"{TEXTS['pl']}\n" * 5
    Path("letters").write_bytes(text.encode("cp1250"))
    assert cli("cat", "letters") == (0, text, "")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(cli):
    os.chown("ru.txt", 1234, 4321)
    assert cli("cat", "ru.txt", "-o", "ru.txt")[0] == 0
    assert (os.stat("ru.txt").st_uid, os.stat("ru.txt").st_gid) == (1234, 4321)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_leaves_no_draft(number):
    before = files_under()
    with started("cat", "-o", "ru.txt") as process:
        wait_until(drafts)
        process.send_signal(number)
        # Python acts on a signal that comes just before a read only when that read has returned.
        err = process.communicate(timeout=TIMEOUT)[1]
        assert (process.returncode, err) == (128 + number, b"")
    assert files_under() == before


def test_what_is_written_meanwhile_is_not_overwritten():
    with started("cat", "ru.txt", "-", "-o", "ru.txt") as process:
        wait_until(drafts)
        with open("ru.txt", "ab") as log:
            log.write(b"late\n")
        assert b"changed by something else" in process.communicate(timeout=TIMEOUT)[1]
    assert Path("ru.txt").read_bytes() == RUSSIAN.encode("cp1251") + b"late\n"


@pytest.mark.parametrize("encoding", ["windows-1251", "utf-16", "koi8-r"])
def test_a_parser_reads_the_feed_that_cat_writes(cli, encoding):
    feed = f'<?xml version="1.0" encoding="{encoding}"?><rss><title>{RUSSIAN.strip()}</title></rss>'
    Path("feed").write_bytes(feed.encode(encoding))
    assert etree.fromstring(cli("cat", "feed")[1].encode()).findtext("title") == RUSSIAN.strip()


def zstd_with_checksum(data):
    """As the `zstd` command writes it."""
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, zstd_with_checksum]
)
def test_compressed_files_are_read_when_asked(cli, compress):
    packed = compress(RUSSIAN.encode("cp1251") * 40)
    Path("packed").write_bytes(packed * 2)
    assert cli("cat", "-z", "packed", "ja.txt") == (0, RUSSIAN * 80 + JAPANESE, "")
    assert cli("detect", "-z", "--minimal", "packed", "ja.txt") == (0, "cp1251\neuc_jp\n", "")
    assert finished("cat", "-z", input=packed).stdout.decode() == RUSSIAN * 40
    assert "pass -z" in cli("cat", "packed")[2]

    for damaged in packed[:-20], packed[:20] + bytes(20) + packed[40:]:
        Path("packed").write_bytes(damaged)
        for command in "cat", "detect":
            code, _, err = cli(command, "-z", "packed")
            assert (code, "packed: cannot be decompressed" in err) == (1, True)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_a_pipe_may_give_an_archives_first_bytes_one_by_one(compress):
    packed = compress(RUSSIAN.encode("cp1251"))
    with started("cat", "-z") as process:
        for index in range(4):
            process.stdin.write(packed[index : index + 1])
            process.stdin.flush()
            wait_until(lambda: fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4)) == bytes(4))
        assert process.communicate(packed[4:], TIMEOUT) == (RUSSIAN.encode(), b"")


def test_a_zip_is_read_if_it_holds_one_file(cli):
    with zipfile.ZipFile("one.zip", "w") as one, zipfile.ZipFile("two.zip", "w") as two:
        for archive, name in (one, "ru.txt"), (two, "ru.txt"), (two, "ja.txt"):
            archive.write(name)
    code, out, err = cli("cat", "-z", "one.zip", "two.zip")
    assert (code, out, err) == (
        1,
        RUSSIAN,
        "stream-detect: two.zip: the zip holds 2 files, not one\n",
    )
    assert cli("detect", "-z", "--minimal", "one.zip", "two.zip") == (0, "cp1251\nbinary\n", "")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd.compress])
def test_cat_looks_ahead_in_a_file(cli, pack):
    text = f"č. 4\n{LOG_LINE * 40_000}{TEXTS['cs']}\n"
    Path("late").write_bytes(pack(text.encode("cp1250")))
    code, out, err = cli("cat", "-z", "late")
    assert (code, out == text, err) == (0, True, "")
