import json
import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE

import pytest

from stream_detect._cli import inputs, main

COMMAND = [sys.executable, "-m", "stream_detect"]
RUSSIAN = "Мы получили ваш заказ, и он будет доставлен завтра до полудня.\r\n"
JAPANESE = "ご注文を承りました。明日の午前中にお届けします。\n"
DAMAGED = "Größere Pakete, schöne Grüße ".encode() + b"\xff" + " für Jürgen\n".encode()
BINARY = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ru.txt").write_bytes(RUSSIAN.encode("cp1251"))
    Path("ja.txt").write_bytes(JAPANESE.encode("euc_jp"))
    Path("damaged.txt").write_bytes(DAMAGED)
    Path("short.txt").write_bytes(b"\xe0\xe1")
    Path("image.png").write_bytes(BINARY)


@pytest.fixture
def cli(capfd):
    def run(*arguments):
        return main(arguments), *capfd.readouterr()

    return run


@contextmanager
def started(*arguments, stderr=PIPE):
    with subprocess.Popen(
        [*COMMAND, *arguments], stdin=PIPE, stdout=PIPE, stderr=stderr
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_detect_goes_on_after_a_missing_file(cli):
    code, out, err = cli("detect", "ru.txt", "missing", "image.png")
    assert code == 1
    assert out.startswith("ru.txt: cp1251 (9")
    assert out.endswith("%, ru, statistics)\nimage.png: binary\n")
    assert err == "stream-detect: missing: No such file or directory\n"


def test_detect_walks_folders_in_order_and_skips_pipes(cli):
    os.makedirs("tree/deeper")
    os.rename("ru.txt", "tree/deeper/a")
    os.rename("ja.txt", "tree/b")
    Path("tree/a").touch()
    os.mkfifo("tree/pipe")
    os.symlink("..", "tree/deeper/loop")
    assert cli("detect", "--minimal", "tree") == (0, "ascii\neuc_jp\ncp1251\n", "")


def test_detect_as_json_with_an_overruled_header(cli):
    code, out, err = cli("detect", "--json", "--content-type", "text/csv; charset=utf-8", "ru.txt")
    record = json.loads(out)
    assert record.pop("confidence") > 0.9
    assert (code, *record.values()) == (0, "ru.txt", "cp1251", "ru", "statistics", "utf-8")
    assert "declared as utf-8" in err


def test_hints_reach_the_detector(cli):
    assert cli("detect", "--minimal", "--candidates", "koi8-r,utf-8", "ru.txt")[1] == "koi8-r\n"
    assert cli("cat", "-e", "cp1253", "short.txt") == (0, "ΰα", "")


def test_low_confidence_names_the_way_to_override(cli):
    for command in ("detect", "cat"):
        code, _, err = cli(command, "short.txt")
        assert code == 0
        assert "sure of" in err
        assert "--encoding" in err


def test_odd_names_stay_text(cli):
    name = os.fsdecode(b"a\n\x1b[2J\xff")
    os.rename("ru.txt", name)
    assert cli("detect", name)[1].startswith("a\\n\\x1b[2J\\xff: cp1251")
    assert json.loads(cli("detect", "--json", name)[1])["path"] == "a\n\x1b[2J\\xff"
    assert cli("cat", name + "?")[2].startswith("stream-detect: a\\n\\x1b[2J\\xff?: No such")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["cat", "-e", "klingon"],
        ["detect", "--json", "--minimal"],
        ["tail", "-"],
        ["cat", "-o", ""],
    ],
)
def test_bad_usage(arguments, capfd):
    with pytest.raises(SystemExit) as caught:
        main(arguments)
    assert caught.value.code == 2
    assert "error:" in capfd.readouterr().err


def test_a_large_file_and_a_large_pipe_are_read_to_their_end(cli):
    data = b"plain line here\n" * (inputs.LARGEST_READ_WHOLE // 16) + RUSSIAN.encode("cp1251")
    Path("large").write_bytes(data)
    assert cli("detect", "--minimal", "large") == (0, "cp1251\n", "")
    assert subprocess.check_output([*COMMAND, "detect", "--minimal"], input=data) == b"cp1251\n"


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
        done = subprocess.run([*COMMAND, "cat", "ru.txt"], stdout=output, stderr=PIPE)
    assert (done.returncode, b"is also the output" in done.stderr) == (1, True)
    assert Path("ru.txt").read_bytes() == RUSSIAN.encode("cp1251")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_blamed_on_the_output():
    with open("/dev/full", "wb") as output:
        done = subprocess.run([*COMMAND, "cat", "ru.txt", "ja.txt"], stdout=output, stderr=PIPE)
    assert done.returncode == 1
    assert done.stderr == b"stream-detect: standard output: No space left on device\n"


def test_cat_delivers_from_a_stalled_pipe_and_ctrl_c_is_quiet():
    line = "Le colis a été livré.\n"
    with started("cat") as process:
        process.stdin.write(line.encode("cp1252"))
        process.stdin.flush()
        assert process.stdout.readline() == line.encode()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


@pytest.mark.parametrize("command", ["cat", "tail", "detect", "explain"])
def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, command, "ru.txt"], stdin=DEVNULL, stdout=writer, stderr=PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_no_standard_output_at_all():
    done = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *COMMAND, "cat", "ru.txt"], stderr=PIPE)
    assert (done.returncode, done.stderr) == (1, b"stream-detect: standard output: is closed\n")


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


def test_tail_follows_several_files_through_rotation():
    with started("tail", "ru.txt", "later.log") as process:
        assert process.stdout.readline().decode() == f"ru.txt: {RUSSIAN.rstrip()}\n"
        assert b"later.log: does not exist yet" in process.stderr.readline()
        os.rename("ja.txt", "later.log")
        assert process.stdout.readline().decode() == f"later.log: {JAPANESE}"
        os.rename("ru.txt", "ru.txt.1")
        os.rename("damaged.txt", "ru.txt")
        assert process.stdout.readline().decode() == f"ru.txt: {DAMAGED.decode(errors='replace')}"
        assert any(b"U+FFFD" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


def test_tail_ends_when_nothing_can_be_followed(cli):
    code, out, err = cli("tail", ".")
    assert (code, out) == (1, "")
    assert err.startswith("stream-detect: .: ")


def test_explain_shows_candidates_and_their_first_difference(cli):
    Path("menu").write_bytes(b"plain\n" * 20_000 + b"\x1b[1m: \xe0\xe1\n")
    code, out, _ = cli("explain", "menu")
    _, candidates, differences, advice = out.split("\n\n")
    best, rival = (row.split()[0] for row in candidates.splitlines()[1:3])
    readings = [b"\xe0\xe1".decode(name) for name in (best, rival)]
    expected = [rival, "20001", "\\x1b[1m:", readings[0], "\\x1b[1m:", readings[1]]
    assert (code, differences.splitlines()[1].split()) == (0, expected)
    assert "neg/low/med/pos" in candidates
    assert "--encoding" in advice


@pytest.mark.parametrize(
    ("name", "code", "start"),
    [("ja.txt", 0, "ja.txt: euc_jp"), ("image.png", 0, "image.png: binary"), ("missing", 1, "")],
)
def test_explain_answers_as_detect_does(cli, name, code, start):
    status, out, _ = cli("explain", name)
    assert (status, out.startswith(start)) == (code, True)
