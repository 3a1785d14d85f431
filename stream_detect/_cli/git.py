"""What git says of the files in a work tree. Only `ls-files` and `check-attr` are run."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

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


def recoded_files(paths: Iterable[str]) -> dict[str, str]:
    """Of these real paths, those that git may store as UTF-8 and recode on disk, and why."""
    by_folder: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        by_folder[path.rpartition(os.sep)[0]].append(path)
    by_top: defaultdict[str, list[str]] = defaultdict(list)
    for folder in by_folder:
        by_top[folders_upward(folder + os.sep)[-1]].append(folder)
    found: dict[str, str] = {}
    for top, folders in by_top.items():
        files = [path for folder in folders for path in by_folder[folder]]
        names = (path[len(top) :].lstrip(os.sep) for path in files)
        fields = _ask(top, "check-attr", "-z", "--stdin", ATTRIBUTE, given=names)
        if fields is None:
            for folder in filter(_mentions_attribute, folders):
                reason = f"a .gitattributes that mentions {ATTRIBUTE}"
                found |= dict.fromkeys(by_folder[folder], reason)
        else:
            pairs = zip(files, fields[2::3], strict=True)
            found |= {path: ATTRIBUTE for path, value in pairs if value.lower() not in _NOT_RECODED}
    return found


def _mentions_attribute(folder: str) -> bool:
    for above in folders_upward(folder + os.sep):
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
