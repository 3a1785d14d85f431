"""Globs: which paths they match, and which folders have to be watched for that to change."""

import glob
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple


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


def _may_go_on(names: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether a path that starts with these folders can match."""
    if not parts or not names:
        return bool(parts)
    if parts[0] != "**":
        return _fits(names[0], parts[0]) and _may_go_on(names[1:], parts[1:])
    return _may_go_on(names, parts[1:]) or (_fits(names[0], "*") and _may_go_on(names[1:], parts))


class Glob(NamedTuple):
    #: The folder before the first wildcard: as the caller spelled it, and absolute.
    spelled_root: str
    root: str
    parts: tuple[str, ...]

    @classmethod
    def of(cls, pattern: str, base: str) -> "Glob":
        """A relative `pattern` starts at the folder `base`."""
        parts = [*PurePath(pattern).parts]
        if parts[-1:] == ["**"]:
            parts.append("*")
        fixed = next((i for i, part in enumerate(parts) if glob.has_magic(part)), len(parts) - 1)
        spelled_root = os.path.join("", *parts[:fixed])
        return cls(spelled_root, absolute(spelled_root, base), tuple(parts[fixed:]))

    @classmethod
    def literal(cls, path: str) -> "Glob":
        folder, name = os.path.split(path)
        return cls(folder, folder, (glob.escape(name),))

    def matches(self, path: str) -> bool:
        return _all_fit(names_below(self.root, path), self.parts)

    def spell(self, path: str) -> str:
        """A matching path, relative if the pattern is."""
        return os.path.join(self.spelled_root, *names_below(self.root, path))

    def may_lead_through(self, folder: str) -> bool:
        if folder == self.root or names_below(folder, self.root):
            return True
        names = names_below(self.root, folder)
        return bool(names) and _may_go_on(names, self.parts)

    def folders(self, start: str | None = None) -> Iterator[str]:
        """Those in which a match may appear, or a folder that leads to one.

        With `start`, only that folder and those below it. Each is given before it is listed, so a
        caller that starts to watch it misses no subfolder.
        """
        if start is None or not names_below(self.root, start):
            start = nearest_folder(self.root)
            if start != self.root:
                yield start
                return
        elif not (self.may_lead_through(start) and self._may_enter(start)):
            return
        yield start
        for entry in list_folder(start) if len(self.parts) > 1 else ():
            if entry.is_dir():
                yield from self.folders(entry.path)

    def _may_enter(self, folder: str) -> bool:
        """Links could lead `**` in a circle, so only the other parts of a pattern follow them."""
        if not os.path.islink(folder):
            return os.path.isdir(folder)
        names = names_below(self.root, folder)
        is_named = any(
            part != "**" and _all_fit(names, self.parts[: index + 1])
            for index, part in enumerate(self.parts[:-1])
        )
        return is_named and os.path.isdir(folder)


def names_below(folder: str, path: str) -> list[str]:
    """The steps from `folder` down to `path`, or none if it does not lie there."""
    prefix = folder if folder.endswith(os.sep) else folder + os.sep
    return path[len(prefix) :].split(os.sep) if path.startswith(prefix) else []


def absolute(path: str, base: str) -> str:
    """Unlike `abspath`, right where `..` follows a link."""
    joined = PurePath(base, path)
    for parent in joined, *joined.parents:
        if parent.name == "..":
            return str(PurePath(os.path.realpath(parent), joined.relative_to(parent)))
    return str(joined)


class Patterns:
    """The paths that `follow` was asked for."""

    def __init__(self, include: Sequence[str], exclude: Sequence[str], base: str) -> None:
        """Relative patterns start at the folder `base`."""
        self.include, self.exclude, self.base = list(include), list(exclude), base
        self.globs = [Glob.of(pattern, base) for pattern in include]
        self._excluded = [Glob.of(pattern, base) for pattern in exclude]
        #: A relative pattern also excludes the paths that end like it.
        self._endings = [pattern for pattern in exclude if not os.path.isabs(pattern)]
        self.matches = lru_cache(1024)(self._matches)

    @classmethod
    def literal(cls, path: str) -> "Patterns":
        patterns = cls([], [], "")
        patterns.globs = [Glob.literal(path)]
        return patterns

    def _matches(self, path: str) -> bool:
        return (
            any(glob.matches(path) for glob in self.globs)
            and not any(glob.matches(path) for glob in self._excluded)
            and not any(_ends_like(path, ending) for ending in self._endings)
        )

    def spell(self, path: str) -> str:
        return next((glob.spell(path) for glob in self.globs if glob.matches(path)), path)


def _ends_like(path: str, pattern: str) -> bool:
    names, parts = path.split(os.sep), pattern.replace("/", os.sep).split(os.sep)
    parts += ["*"] * (parts[-1] == "**")
    return any(_all_fit(names[start:], parts) for start in range(len(names)))
