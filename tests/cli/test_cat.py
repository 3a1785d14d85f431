import os
import pty
import signal
import termios
from pathlib import Path

import pytest
from cli_support import DAMAGED, JAPANESE, RUSSIAN, TIMEOUT, finished, started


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
