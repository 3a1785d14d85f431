"""Globs: which paths they match, and which folders have to be watched for that to change."""

import glob
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import PurePath


def list_folder(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def nearest_folder(path: str) -> str:
    """`path` if it is a folder, or else the one in which the next step towards it will appear."""
    while not os.path.isdir(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _fits(name: str, part: str) -> bool:
    """As in a shell, a wildcard passes over hidden names."""
    return fnmatch(name, part) and (part.startswith(".") or not name.startswith("."))


def _all_fit(names: Sequence[str], parts: Sequence[str]) -> bool:
    if not parts or not names:
        return not parts and not names
    if parts[0] != "**":
        return _fits(names[0], parts[0]) and _all_fit(names[1:], parts[1:])
    return _all_fit(names, parts[1:]) or (_fits(names[0], "*") and _all_fit(names[1:], parts))


class Glob:
    def __init__(self, pattern: str, base: str) -> None:
        """A relative `pattern` starts at the folder `base`."""
        parts = [*PurePath(pattern).parts]
        if parts[-1:] == ["**"]:
            parts.append("*")
        fixed = next((i for i, part in enumerate(parts) if glob.has_magic(part)), len(parts) - 1)
        self._spelled_root = os.path.join("", *parts[:fixed])
        self._root = absolute(self._spelled_root, base)
        self._prefix = os.path.join(self._root, "")
        self._parts = parts[fixed:]

    def matches(self, path: str) -> bool:
        if not path.startswith(self._prefix):
            return False
        return _all_fit(path[len(self._prefix) :].split(os.sep), self._parts)

    def spell(self, path: str) -> str:
        """A matching path, relative if the pattern is."""
        return os.path.join(self._spelled_root, path[len(self._prefix) :])

    def folders(self) -> set[str]:
        """Those in which a match may appear, or a folder that leads to one."""
        return {nearest_folder(self._root), *_descend(self._root, self._parts[:-1])}


def absolute(path: str, base: str) -> str:
    """Unlike `abspath`, right where `..` follows a link."""
    joined = PurePath(base, path)
    for parent in joined, *joined.parents:
        if parent.name == "..":
            return str(PurePath(os.path.realpath(parent), joined.relative_to(parent)))
    return str(joined)


def _descend(folder: str, parts: Sequence[str]) -> Iterator[str]:
    if os.path.isdir(folder):
        yield folder
    if not parts:
        return
    is_deep = parts[0] == "**"
    if is_deep:
        yield from _descend(folder, parts[1:])
    for entry in list_folder(folder):
        # Links could lead `**` in a circle.
        if _fits(entry.name, parts[0]) and entry.is_dir(follow_symlinks=not is_deep):
            yield from _descend(entry.path, parts if is_deep else parts[1:])


class Patterns:
    """The paths that `follow` was asked for."""

    def __init__(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        here = os.getcwd()
        self._include = [Glob(pattern, here) for pattern in include]
        self._exclude = [Glob(pattern, here) for pattern in exclude]
        #: A relative pattern also excludes the paths that end like it.
        self._endings = [pattern for pattern in exclude if not os.path.isabs(pattern)]

    def matches(self, path: str) -> bool:
        return (
            any(glob.matches(path) for glob in self._include)
            and not any(glob.matches(path) for glob in self._exclude)
            and not any(_ends_like(path, ending) for ending in self._endings)
        )

    def spell(self, path: str) -> str:
        return next((glob.spell(path) for glob in self._include if glob.matches(path)), path)

    def folders(self) -> set[str]:
        return {folder for glob in self._include for folder in glob.folders()}


def _ends_like(path: str, pattern: str) -> bool:
    names, parts = path.split(os.sep), pattern.replace("/", os.sep).split(os.sep)
    parts += ["*"] * (parts[-1] == "**")
    return any(_all_fit(names[start:], parts) for start in range(len(names)))
