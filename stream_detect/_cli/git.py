"""What git says of the files in a work tree. Only `ls-files` and `check-attr` are run."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

ATTRIBUTE = "working-tree-encoding"
#: With these values, git leaves a file's bytes as they are.
_NOT_RECODED = "unspecified", "unset", "", "utf-8", "utf8"
#: A hook is given these, and they would hold for a nested repository too.
_ONE_REPOSITORY = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"


def folders_upward(folder: str) -> list[str]:
    """The real folder and those above it, as far as the top of its work tree."""
    folders = [os.path.realpath(folder)]
    while not has_repository(last := folders[-1]) and os.path.dirname(last) != last:
        folders.append(os.path.dirname(last))
    return folders


def has_repository(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def ignored_paths(folder: str) -> set[str] | None:
    """The untracked files and folders under `folder` that git ignores. None if it cannot say."""
    names = _ask(folder, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    # Git does not look inside a folder that is itself ignored.
    if names is None or "./" in names:
        return None
    return {folder + name.removesuffix("/").replace("/", os.sep) for name in names}


def tracked_paths(folder: str) -> set[str]:
    """The files under `folder` that git tracks, and the folders that they are in."""
    paths = set()
    for name in _ask(folder, "ls-files", "-z") or ():
        while name and (path := folder + name.replace("/", os.sep)) not in paths:
            paths.add(path)
            name = name.rpartition("/")[0]
    return paths


def recoded_files(paths: Iterable[str]) -> dict[str, str]:
    """Of these real paths, those that git may store as UTF-8 and recode on disk, and why."""
    upward, mentions_attribute = cache(folders_upward), cache(_mentions_attribute)
    by_top: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        by_top[upward(os.path.dirname(path))[-1]].append(path)
    found: dict[str, str] = {}
    for top, files in by_top.items():
        names = (path[len(top) :].lstrip(os.sep) for path in files)
        fields = _ask(top, "check-attr", "-z", "--stdin", ATTRIBUTE, given=names)
        if fields is None:
            reason = f"a .gitattributes that mentions {ATTRIBUTE}"
            found |= {path: reason for path in files if mentions_attribute(os.path.dirname(path))}
        else:
            pairs = zip(files, fields[2::3], strict=True)
            found |= {path: ATTRIBUTE for path, value in pairs if value.lower() not in _NOT_RECODED}
    return found


def _mentions_attribute(folder: str) -> bool:
    for above in folders_upward(folder):
        for name in ".gitattributes", ".git/info/attributes":
            with suppress(OSError), open(os.path.join(above, name), "rb") as file:
                if ATTRIBUTE.encode() in file.read():
                    return True
    return False


def _ask(folder: str, *arguments: str, given: Iterable[str] = ()) -> list[str] | None:
    """The fields of git's answer. None outside a work tree, or if git is absent or refuses."""
    if not has_repository(folders_upward(folder)[-1]):
        return None
    import subprocess

    # A repository may name any program in core.fsmonitor.
    command = ["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in _ONE_REPOSITORY}
    names = os.fsencode("".join(f"{name}\0" for name in given))
    try:
        answer = subprocess.check_output(
            command, input=names, env=environment, stderr=subprocess.DEVNULL
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(answer).split("\0")[:-1]
