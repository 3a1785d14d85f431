"""Files in real git repositories."""

import os
import re
from pathlib import Path

import pytest
from cli_support import RUSSIAN, files_under, git, plant

OLD, NEW = RUSSIAN.encode("cp1251"), RUSSIAN.encode()
RECODING = {".gitattributes": b"*.c working-tree-encoding=windows-1251\n"}


def repository(files, folder="tree"):
    plant(files, folder)
    git("init", "--quiet", folder)
    git("add", "--force", ".", cwd=folder)
    git("commit", "--quiet", "--message", "Start", cwd=folder)


@pytest.fixture
def listed(cli):
    return lambda *paths: set(re.findall(r"(?m)^tree/(.*?):\d", cli("check", *paths)[1]))


@pytest.fixture(params=["absent", "refusing"])
def lose_git(request, monkeypatch):
    def lose():
        if request.param == "absent":
            monkeypatch.setenv("PATH", "")
        else:
            Path("tree/.git/config").write_text("[core]\nrepositoryformatversion = 99\n")

    return lose


@pytest.mark.parametrize("paths", [["tree"], ["tree/src"], ["tree/src/a.c", "tree/src/a.txt"]])
@pytest.mark.parametrize("options", [[], ["--force", "--no-ignore", "--encoding=cp1251"]])
def test_a_file_that_git_recodes_is_left_and_passes(cli, listed, paths, options):
    repository(RECODING | {"src/a.c": OLD, "src/a.txt": OLD})
    assert listed(*paths) == {"src/a.txt"}
    code, out, _ = cli("convert", "--in-place", "--no-backup", *options, *paths)
    assert (code, "working-tree-encoding: 1" in out) == (0, True)
    assert cli("cat", "--force", "tree/src/a.c", "-o", "tree/src/a.c")[0] == 1
    assert git("status", "--porcelain", cwd="tree") == " M src/a.txt\n"
    assert cli("check", *paths)[:2] == (0, "")


def test_out_copies_it_as_it_is(cli):
    repository(RECODING | {"a.c": OLD})
    assert cli("convert", "tree", "--out", "out")[0] == 0
    assert files_under("out") == RECODING | {"a.c": OLD}


def test_so_too_if_git_would_recode_the_target(cli):
    repository(RECODING)
    plant({"new/a.c": OLD, "new/a.txt": OLD}, "imported")
    assert cli("convert", "imported", "--out", "tree")[0] == 0
    assert files_under("tree/new") == {"a.c": OLD, "a.txt": NEW}


@pytest.mark.parametrize("value", ["-{}", "!{}", "{}=UTF-8"])
def test_an_attribute_that_recodes_nothing_spares_nothing(listed, value):
    inner = f"*.c {value.format('working-tree-encoding')}\n".encode()
    repository(RECODING | {"a.c": OLD, "sub/a.c": OLD, "sub/.gitattributes": inner})
    assert listed("tree") == {"sub/a.c"}


def test_without_git_all_under_such_attributes_is_left(cli, lose_git):
    repository(
        {"a.txt": OLD, "sub/deep/a.c": OLD, "sub/.gitattributes": RECODING[".gitattributes"]}
    )
    lose_git()
    for path in "tree", "tree/sub/deep", "tree/sub/deep/a.c":
        assert "mentions working-tree-encoding" in cli("convert", "--in-place", "--force", path)[1]
    assert (Path("tree/a.txt").read_bytes(), Path("tree/sub/deep/a.c").read_bytes()) == (NEW, OLD)


def test_a_tracked_file_counts_though_gitignore_matches_it(listed):
    repository({".gitignore": b"*.log\nbuild/\n", "a.log": OLD, "build/a": OLD})
    plant({"b.log": OLD, "build/b": OLD, "new/c": OLD, "new/c.log": OLD})
    assert listed("tree") == {"a.log", "build/a", "new/c"}
    assert listed("tree/build", "tree/new") == {"build/a", "new/c"}
    assert len(listed("tree", "--no-ignore")) == 6


def test_the_icon_of_macos_is_not_a_folder_named_icon(listed, lose_git):
    repository({".gitignore": b"Icon\r\r\n*.log\n"})
    plant({"Icon/a": OLD, "sub/Icon\r": OLD, "sub/a.log": OLD})
    assert listed("tree") == {"Icon/a"}
    lose_git()
    assert listed("tree") == listed("tree/Icon", "tree/sub") == {"Icon/a"}


def test_nested_repositories_and_submodules_are_asked_in_turn(listed, monkeypatch):
    inner = RECODING | {"a.log": OLD, "a.c": OLD, ".gitignore": b"*.tmp\n"}
    repository(inner, "tree/submodule")
    repository({".gitignore": b"*.log\n*.new\n", "a.c": OLD})
    repository(inner, "tree/nested")
    git("worktree", "add", "--quiet", "../linked", cwd="tree/nested")
    folders = "submodule", "nested", "linked"
    plant({f"{folder}/{name}": OLD for folder in folders for name in ("a.tmp", "a.new")})
    # As in a hook.
    monkeypatch.setenv("GIT_DIR", os.path.abspath("tree/.git"))
    inside = {f"{folder}/{name}" for folder in folders for name in ("a.log", "a.new")}
    assert listed("tree") == {"a.c"} | inside


def test_a_folder_deep_in_an_ignored_one_can_be_named(listed):
    repository({".gitignore": b"vendor/\n*.log\n"})
    plant({"vendor/a/b/c": OLD, "vendor/a/b/c.log": OLD})
    assert listed("tree/vendor/a") == listed("tree/vendor/a/b") == {"vendor/a/b/c"}


def test_a_repository_cannot_have_its_own_program_run(listed):
    repository({"a": OLD})
    git("config", "core.fsmonitor", f"touch {os.path.abspath('ran')}; false", cwd="tree")
    assert (listed("tree"), os.path.exists("ran")) == ({"a"}, False)


@pytest.mark.parametrize("options", [[], ["--no-ignore"]])
def test_a_tracked_file_counts_whatever_its_name(listed, options):
    tracked = {"a.orig", "RCS/a,v", "lib/CVS/deep/a.pm", ".svn/entries", ".stream-detect-0.draft"}
    repository({"a": NEW, "b": NEW} | dict.fromkeys(tracked, OLD))
    plant(dict.fromkeys(["b.orig", "RCS/b,v", "lib/CVS/deep/Entries", "CVS/Entries"], OLD))
    assert listed("tree", *options) == tracked
    assert listed("tree/lib", *options) == {"lib/CVS/deep/a.pm"}


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_convert_takes_tracked_files_but_spares_backups_and_history(cli, options):
    spared = dict.fromkeys(["a.orig", "RCS/a,v", "b,v", ".svn/pristine/0.svn-base"], OLD)
    repository(spared | {"a": NEW, "lib/CVS/a.pm": OLD})
    for _ in range(2):
        code, _, err = cli("convert", "--in-place", *options, "tree")
        assert (code, err.count("name the file itself")) == (1, len(spared))
        status = git("status", "--porcelain", cwd="tree")
        assert status == " M lib/CVS/a.pm\n?? lib/CVS/a.pm.orig\n"
    assert Path("tree/lib/CVS/a.pm").read_bytes() == NEW
    assert cli("convert", "--in-place", "tree/a.orig", "tree/b,v")[0] == 1
    assert (Path("tree/a.orig").read_bytes(), Path("tree/b,v").read_bytes()) == (NEW, OLD)
    assert cli("convert", "--in-place", "--force", "tree/b,v")[0] == 0
