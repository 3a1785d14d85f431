import codecs
import json
import os
import re
import resource
import signal
from pathlib import Path

import pytest
from cli_support import (
    BINARY,
    DAMAGED,
    JAPANESE,
    RUSSIAN,
    TIMEOUT,
    drafts,
    files_under,
    finished,
    plant,
    started,
    wait_until,
    with_backups,
)
from lxml import etree

from stream_detect._cli import inputs

LEGACY = {
    "ru.txt": (RUSSIAN * 3, "cp1251"),
    "deep/er/ja.txt": (JAPANESE * 3, "euc_jp"),
    "deep/mail.txt": (JAPANESE, "iso2022_jp"),
    "wide.txt": ("Plain words in a wide encoding.\r\n", "utf-16"),
}
AS_WANTED = {
    "utf8.txt": RUSSIAN.encode(),
    "marked.txt": RUSSIAN.encode("utf-8-sig"),
    "plain.xml": b'<?xml version="1.0" encoding="UTF-8"?><a/>',
    "empty": b"",
    "deep/image.png": BINARY,
}
OLD = {name: text.encode(encoding) for name, (text, encoding) in LEGACY.items()} | AS_WANTED
NEW = {name: text.encode() for name, (text, _) in LEGACY.items()} | AS_WANTED
#: The Russian beside it says nothing of this Polish name.
IN_DOUBT = {"short.txt": b"Pawe\xb3", "damaged.txt": DAMAGED}
MANY_OLD = {f"{number}/{name}": data for number in range(20) for name, data in OLD.items()}
MANY_NEW = {f"{number}/{name}": data for number in range(20) for name, data in NEW.items()}


def test_in_place_converts_what_is_sure_and_lists_the_rest(cli, either_size):
    plant(OLD | IN_DOUBT)
    inodes = {name: os.stat(f"tree/{name}").st_ino for name in AS_WANTED}
    code, out, err = cli("convert", "--in-place", "tree")
    assert (code, files_under("tree")) == (1, with_backups(OLD, NEW) | IN_DOUBT)
    assert {name: os.stat(f"tree/{name}").st_ino for name in AS_WANTED} == inodes
    assert re.findall("(?m)^stream-detect: (.*?):", err) == [
        "tree/damaged.txt",
        "tree/short.txt",
    ]
    rows = [line.split() for line in out.splitlines()]
    assert [row[:2] for row in rows[:4]] == [
        ["converted", "4"],
        ["unchanged", "4"],
        ["binary", "1"],
        ["unsure", "2"],
    ]
    assert "cp1251: 1" in out


def test_out_gets_all_but_what_is_in_doubt(cli, either_size):
    plant(OLD | IN_DOUBT)
    assert cli("convert", "tree", "--out", "new/out")[0] == 1
    assert (files_under("tree"), files_under("new/out")) == (OLD | IN_DOUBT, NEW)


def test_damage_late_in_a_large_file_keeps_it(cli, either_size):
    files = {"log": JAPANESE.encode("euc_jp") * 8000 + b"\xa4 cut\n"}
    plant(files)
    assert (cli("convert", "--in-place", "tree")[0], files_under("tree")) == (1, files)


def test_a_dry_run_says_what_a_run_does(cli, either_size):
    plant(OLD | IN_DOUBT)
    assert "tree/ru.txt: cp1251\n" in cli("convert", "--dry-run", "tree")[1]
    rehearsal = cli("convert", "--dry-run", "--json", "tree", "--out", "out")
    assert (files_under("tree"), os.path.exists("out")) == (OLD | IN_DOUBT, False)
    assert cli("convert", "--json", "tree", "--out", "out") == rehearsal
    records = {record.pop("path"): record for record in map(json.loads, rehearsal[1].splitlines())}
    assert records["tree/ru.txt"].pop("confidence") >= 0.99
    assert records["tree/ru.txt"] == {
        "status": "converted",
        "encoding": "cp1251",
        "other_encodings": [],
        "reason": None,
        "rivals": [],
    }
    assert "sure of" in records["tree/short.txt"]["reason"]


def test_bom_marks_all_text_that_needs_it_once(cli, either_size):
    plant(OLD)
    marked = {name: codecs.BOM_UTF8 + NEW[name] for name in (*LEGACY, "utf8.txt")}
    for _ in range(2):
        assert cli("convert", "--in-place", "--bom", "tree")[0] == 0
        assert files_under("tree") == with_backups(OLD, NEW | marked)


def test_no_bom_removes_it_unless_the_format_needs_it(cli, either_size):
    marked = dict.fromkeys(("ascii", "run.PS1", "setup.iss"), codecs.BOM_UTF8 + b"plain\n")
    plant(OLD | marked)
    listed = cli("check", "--no-bom", "tree")[1]
    assert re.findall(r"(?m)^tree/(.*):1: starts with a BOM: (.....)", listed) == [
        ("ascii", "plain"),
        ("marked.txt", RUSSIAN[:5]),
    ]
    new = NEW | marked | {"ascii": b"plain\n", "marked.txt": RUSSIAN.encode()}
    for _ in range(2):
        assert cli("convert", "--in-place", "--no-bom", "tree")[0] == 0
        assert files_under("tree") == with_backups(OLD | marked, new)
    assert cli("check", "--no-bom", "tree")[:2] == (0, "")


def test_lxml_parses_a_converted_feed(cli):
    feed = (
        f'<?xml version="1.0" encoding="windows-1251"?><rss><title>{RUSSIAN.strip()}</title></rss>'
    )
    plant({"feed.xml": feed.encode("cp1251")})
    assert cli("convert", "--in-place", "tree")[0] == 0
    assert RUSSIAN.strip().encode() in files_under("tree")["feed.xml"]
    assert etree.parse("tree/feed.xml").findtext("title") == RUSSIAN.strip()


def test_links_pipes_and_version_control_are_skipped(cli):
    plant({".git/config": OLD["ru.txt"], "deep/.svn/entries": OLD["ru.txt"]})
    os.symlink("../ru.txt", "tree/link")
    os.symlink("..", "tree/loop")
    os.mkfifo("tree/pipe")
    before = files_under()
    code, out, err = cli("convert", "--in-place", "tree", "tree/link")
    assert (code, out.split()[0], files_under()) == (0, "skipped", before)
    assert err == "stream-detect: tree/link: skipped: a symbolic link\n"


@pytest.mark.parametrize(("place", "result"), [("--in-place", "tree"), ("--out=out", "out")])
def test_mode_owner_and_time_are_kept(cli, place, result):
    def attributes(path):
        status = os.stat(path)
        return (
            status.st_mode,
            status.st_uid,
            status.st_gid,
            os.path.isfile(path) and status.st_mtime_ns,
        )

    plant(OLD)
    names = "ru.txt", "utf8.txt", "deep", "."
    for name in names:
        if os.geteuid() == 0:
            os.chown(f"tree/{name}", 1234, 4321)
        os.chmod(f"tree/{name}", 0o2750)
        os.utime(f"tree/{name}", (1e9, 1e9))
    before = [attributes(f"tree/{name}") for name in names]
    assert cli("convert", place, "tree")[0] == 0
    assert [attributes(f"{result}/{name}") for name in names] == before


def test_extended_attributes_are_kept(cli):
    try:
        os.setxattr("ru.txt", "user.origin", b"archive")
    except (AttributeError, OSError):
        pytest.skip("needs extended attributes")
    assert cli("convert", "--in-place", "ru.txt")[0] == 0
    assert os.getxattr("ru.txt", "user.origin") == b"archive"


def test_out_may_lie_in_the_tree_and_takes_files_by_name(cli):
    plant(OLD)
    for _ in range(2):
        assert cli("convert", "tree", "ja.txt", "--out", "tree/out")[0] == 0
        assert files_under("tree/out") == NEW | {"ja.txt": JAPANESE.encode()}


def test_an_out_that_cannot_be_made_is_named():
    done = finished("convert", "ru.txt", "--out", "ja.txt")
    assert (done.returncode, done.stderr.endswith(b"ja.txt: File exists\n")) == (1, True)


def test_a_missing_file_fails_alone(cli):
    code, _, err = cli("convert", "--in-place", "missing", "ru.txt")
    assert (code, err) == (1, "stream-detect: missing: No such file or directory\n")
    assert Path("ru.txt").read_bytes() == RUSSIAN.encode()


@pytest.mark.parametrize(
    "arguments",
    [
        "tree",
        "tree --in-place --out out",
        "tree --in-place --jobs 0",
        "tree --in-place --bom --no-bom",
        "- --in-place",
        "tree --in-place --min-confidence 99",
        "tree --in-place --min-confidence nan",
        "tree --out tree",
        "tree --out alias",
        "ru.txt --out .",
        "ru.txt tree/ru.txt --out out",
    ],
)
def test_bad_usage_changes_nothing(cli, arguments):
    plant(OLD)
    os.symlink("tree", "alias")
    before = files_under()
    with pytest.raises(SystemExit) as caught:
        cli("convert", *arguments.split())
    assert (caught.value.code, files_under()) == (2, before)


def test_several_processes_do_what_one_does(cli):
    plant(MANY_OLD)
    done = finished("convert", "tree", "--json", "--jobs", "3", "--out", "out")
    assert files_under("out") == MANY_NEW
    assert cli("convert", "tree", "--json", "--jobs", "1", "--dry-run") == (
        0,
        done.stdout.decode(),
        "",
    )


def test_a_full_disk_leaves_each_file_old_or_new():
    large = {"large.txt": OLD["ru.txt"] * 100}
    plant(OLD | large)
    done = finished(
        "convert",
        "--in-place",
        "tree",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert (done.returncode, done.stderr) == (1, b"stream-detect: tree/large.txt: File too large\n")
    assert files_under("tree") == with_backups(OLD, NEW) | large


@pytest.mark.parametrize(
    ("number", "jobs"),
    [
        (signal.SIGTERM, 1),
        (signal.SIGTERM, 2),
        (signal.SIGINT, 2),
        (signal.SIGKILL, 1),
        (signal.SIGKILL, 2),
    ],
)
def test_a_kill_leaves_each_file_old_or_new_and_no_worker(number, jobs):
    text = RUSSIAN * (inputs.LARGEST_KEPT // len(RUSSIAN) + 1)
    names = ["a", "b", "c", "d"]
    plant(dict.fromkeys(names, text.encode("cp1251")))
    with started("convert", "--in-place", f"--jobs={jobs}", "tree") as process:
        wait_until(lambda: drafts("tree"))
        process.send_signal(number)
        # The workers hold these pipes too, so this ends only when they all have.
        assert process.communicate(timeout=TIMEOUT) == (b"", b"")
    files = files_under("tree")
    old, new = text.encode("cp1251"), text.encode()
    for name in names:
        assert (files.pop(name), files.pop(f"{name}.orig", None)) in [
            (old, None),
            (old, old),
            (new, old),
        ]
    assert not files or (number, jobs) == (signal.SIGKILL, 1)


def test_a_stop_with_much_work_pending_is_quiet():
    plant({str(number): OLD["ru.txt"] for number in range(2000)})
    with started("convert", "--json", "--jobs=2", "tree", "--out=out") as process:
        process.stdout.readline()
        process.terminate()
        assert process.communicate(timeout=TIMEOUT)[1] == b""
    assert set(files_under("out").values()) == {NEW["ru.txt"]}


def test_a_draft_that_a_kill_left_is_not_taken_for_a_file(cli):
    plant({".stream-detect-0123456789abcdef.draft": RUSSIAN.encode()[:9]})
    code, out, _ = cli("convert", "tree", "--out", "out")
    assert (code, "draft" in out, files_under("out")) == (0, True, {})
