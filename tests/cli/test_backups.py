"""Under default settings, the original of an overwritten file can always be had back."""

import os
import stat
from pathlib import Path

import pytest
from cli_support import RUSSIAN, files_under

OLD, NEW = RUSSIAN.encode("cp1251"), RUSSIAN.encode()


@pytest.fixture(params=["convert --in-place ru.txt", "cat ru.txt -o ru.txt"])
def overwrite(request, cli):
    return lambda *options: cli(*request.param.split(), *options)


@pytest.fixture(params=["linked", "copied"])
def either_file_system(request, monkeypatch):
    def refuse(*paths):
        raise PermissionError("this file system has no hard links")

    if request.param == "copied":
        monkeypatch.setattr(os, "link", refuse)


def test_the_original_stays_with_its_mode_and_time(overwrite, either_file_system, either_size):
    os.chmod("ru.txt", 0o640)
    before, status = files_under(), os.stat("ru.txt")
    for _ in range(2):
        assert overwrite()[0] == 0
        assert files_under() == before | {"ru.txt": NEW, "ru.txt.orig": OLD}
    backup = os.stat("ru.txt.orig")
    assert (backup.st_mode, backup.st_mtime_ns) == (status.st_mode, status.st_mtime_ns)


def test_no_backup(overwrite):
    Path("ru.txt.orig").write_bytes(b"something else")
    before = files_under()
    assert overwrite("--no-backup")[0] == 0
    assert files_under() == before | {"ru.txt": NEW}


@pytest.mark.parametrize(
    "make",
    [lambda path: path.write_bytes(b"other"), Path.mkdir, lambda path: path.symlink_to("ru.txt")],
    ids=["other bytes", "a folder", "a link to the file"],
)
def test_a_name_that_is_taken_keeps_the_file_even_under_force(overwrite, cli, make):
    make(Path("ru.txt.orig"))
    before = files_under()
    for code, _, err in overwrite("--force"), cli("convert", "--dry-run", "ru.txt"):
        assert (code, "ru.txt.orig exists" in err, files_under()) == (1, True, before)


def test_the_backup_of_an_interrupted_run_is_used(overwrite):
    Path("ru.txt.orig").write_bytes(OLD)
    before = files_under()
    assert (overwrite()[0], files_under()) == (0, before | {"ru.txt": NEW})


def test_a_backup_that_cannot_be_made_keeps_the_file(cli):
    name = "n" * os.pathconf(".", "PC_NAME_MAX")
    os.rename("ru.txt", name)
    before = files_under()
    assert (cli("convert", "--in-place", name)[0], files_under()) == (1, before)


def test_a_write_through_another_name_does_not_reach_the_backup(overwrite):
    os.link("ru.txt", "twin")
    assert overwrite()[0] == 0
    Path("twin").write_bytes(b"changed")
    assert Path("ru.txt.orig").read_bytes() == OLD


def test_late_lines_of_an_open_log_go_to_the_backup(overwrite):
    with open("ru.txt", "ab") as log:
        assert overwrite()[0] == 0
        log.write(b"late\n")
    assert Path("ru.txt.orig").read_bytes() == OLD + b"late\n"


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs the list of open files")
def test_at_the_replacement_the_backup_is_on_disk_and_the_file_is_closed(
    overwrite, either_file_system, either_size, monkeypatch
):
    synced, checked = [], []
    fsync, replace = os.fsync, os.replace

    def record_fsync(descriptor):
        status = os.fstat(descriptor)
        is_folder = stat.S_ISDIR(status.st_mode)
        synced.append(tuple(os.listdir()) if is_folder else status.st_ino)
        fsync(descriptor)

    def checked_replace(draft, target):
        if target.endswith("ru.txt"):
            # Windows cannot replace a file that is open.
            opened = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
            assert not {draft, target} & opened
            assert {os.stat("ru.txt.orig").st_ino, os.stat(draft).st_ino} <= set(synced)
            assert any(type(names) is tuple and "ru.txt.orig" in names for names in synced)
            checked.append(target)
        replace(draft, target)

    monkeypatch.setattr(os, "fsync", record_fsync)
    monkeypatch.setattr(os, "replace", checked_replace)
    assert (overwrite()[0], len(checked)) == (0, 1)


def test_cat_backs_up_an_input_that_it_adds_to(cli):
    assert cli("cat", "ja.txt", "ru.txt", "-o", "ru.txt")[0] == 0
    assert Path("ru.txt").read_bytes().endswith(NEW)
    assert Path("ru.txt.orig").read_bytes() == OLD
