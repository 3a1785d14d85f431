import json
import os
import random
from pathlib import Path

import pytest
from cli_support import RUSSIAN, files_under, git, plant, with_backups

OLD, NEW = RUSSIAN.encode("cp1251"), RUSSIAN.encode()
TREE = {
    ".gitignore": b"node_modules/\n*.log\n",
    "a.txt": OLD,
    "a.log": OLD,
    "node_modules/left-pad/index.js": OLD,
    ".venv/.gitignore": b"*\n",
    ".venv/lib.py": OLD,
    "docs/.gitignore": b"!kept.log\n",
    "docs/kept.log": OLD,
    "docs/other.log": OLD,
    "done": NEW,
    "done.orig": OLD,
    "lone.orig": OLD,
}
WANTED = {"a.txt", "docs/kept.log", "lone.orig"}


@pytest.fixture(params=["check", "detect", "convert --dry-run"])
def legacy_files(request, cli):
    """The files in cp1251 that the command looks at, without the name of their top folder."""

    def run(*arguments):
        records = map(json.loads, cli(*request.param.split(), "--json", *arguments)[1].splitlines())
        return {one["path"].removeprefix("tree/") for one in records if one["encoding"] == "cp1251"}

    return run


def test_gitignore_and_backups_are_passed_over(legacy_files):
    plant(TREE)
    assert legacy_files("tree") == WANTED


def test_no_ignore_still_spares_backups(legacy_files):
    plant(TREE)
    everything = {name for name, data in TREE.items() if data == OLD}
    assert legacy_files("tree", "--no-ignore") == everything - {"done.orig"}


@pytest.mark.parametrize("pattern", ["docs", "/docs/", "tree/docs", "kept.*", "docs/*.log"])
def test_exclude_outranks_gitignore(legacy_files, pattern):
    plant(TREE)
    assert legacy_files("tree", "--exclude", pattern, "--exclude", "*.orig") == {"a.txt"}


@pytest.mark.parametrize("pattern", ["tree/docs", "{}/docs"])
@pytest.mark.parametrize("folder", ["tree", "{}"])
def test_exclude_takes_a_path_however_the_folder_is_spelled(cli, pattern, folder):
    plant({"docs/a.txt": OLD})
    folder, pattern = (each.format(Path("tree").absolute()) for each in (folder, pattern))
    assert cli("check", folder)[0] == 1
    assert cli("check", folder, "--exclude", pattern)[0] == 0


def test_a_named_path_is_never_ignored(legacy_files):
    plant(TREE | {"node_modules/debug.log": OLD})
    git("init", "--quiet", "tree")
    named = {"a.log", "done.orig"}
    paths = [f"tree/{name}" for name in named]
    assert legacy_files("tree", *paths, "--exclude=*.log") == {"a.txt", "lone.orig"} | named
    assert legacy_files("tree/node_modules") == {"node_modules/left-pad/index.js"}


def test_patterns_are_inherited_only_inside_a_repository(legacy_files):
    plant(TREE | {"docs/private": OLD})
    assert legacy_files("tree/docs") == {"docs/kept.log", "docs/other.log", "docs/private"}
    git("init", "--quiet", "tree")
    plant({".git/info/exclude": b"/docs/private\n"})
    assert legacy_files("tree/docs") == {"docs/kept.log"}


@pytest.mark.parametrize(
    "gitignore",
    [b"\xef\xbb\xbfa\r\nb\r\n", b"# \xe0\xe1\n\n!\nbad\\\n[\na  \nb"],
    ids=["from Windows", "malformed in places"],
)
def test_a_gitignore_is_read_as_people_save_it(legacy_files, gitignore):
    plant({".gitignore": gitignore, "a": OLD, "b": OLD, "c": OLD})
    assert legacy_files("tree") - {".gitignore"} == {"c"}


def test_what_is_ignored_is_counted(cli):
    plant(TREE)
    counts = ".gitignore: 5, backup: 1"
    assert counts in cli("check", "tree")[2]
    assert counts in cli("detect", "tree")[2]
    assert counts in cli("convert", "--in-place", "tree")[1]
    assert files_under("tree") == with_backups(TREE, dict.fromkeys(WANTED, NEW))


def test_out_copies_what_is_ignored_unchanged(cli):
    plant(TREE)
    assert cli("convert", "tree", "--out", "out")[0] == 0
    assert files_under("out") == TREE | dict.fromkeys(WANTED, NEW)


@pytest.mark.parametrize("seed", range(25))
def test_git_agrees_whether_it_is_asked_or_not(cli, monkeypatch, seed):
    rng = random.Random(seed)
    folders = ["", "a/", "b/", "a/b/", "a/c.d/", "b/a/"]
    parts = ["a", "b", "x", "*.d", "*.txt", "*", "?", "[xy]*", "**"]

    def pattern():
        path = "/".join(rng.choices(parts, k=rng.choice([1, 1, 2])))
        return rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + path + rng.choice(["", "/"])

    plant({folder + name: b"" for folder in folders for name in ("x", "y.txt", "z.d")})
    for folder in rng.sample(folders, 3):
        Path("tree", folder, ".gitignore").write_text("\n".join(pattern() for _ in range(4)))
    git("init", "--quiet", "tree")
    expected = git("ls-files", "--others", "--exclude-standard", cwd="tree").split()
    for programs in os.environ["PATH"], "":
        monkeypatch.setenv("PATH", programs)
        records = map(json.loads, cli("detect", "--json", "tree")[1].splitlines())
        assert sorted(os.path.relpath(one["path"], "tree") for one in records) == sorted(expected)
