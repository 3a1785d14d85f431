"""Which paths in a folder are ignored: by `--exclude`, by git, or else by `.gitignore` files."""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from stream_detect._cli import git

if TYPE_CHECKING:
    from gitmatch import Pattern


class _Patterns(NamedTuple):
    """The patterns of one file, and how a path from the walk is made relative to that file."""

    patterns: "list[Pattern[str]]"
    #: So many characters are cut from the path's start, and `prefix` is put in their place.
    cut: int
    prefix: str


class Ignored(NamedTuple):
    """What is ignored in one folder."""

    excluded: tuple[_Patterns, ...] = ()
    #: What git has said. Where it cannot, the `.gitignore` files are matched instead.
    by_git: set[str] | None = None
    gitignores: tuple[_Patterns, ...] = ()
    #: Set inside a folder that is ignored as a whole.
    everything: str | None = None

    def reason(self, path: str, *, is_folder: bool) -> str | None:
        if self.everything:
            return self.everything
        if _matches(path, is_folder, self.excluded):
            return "--exclude"
        is_ignored = path in (self.by_git or ()) or _matches(path, is_folder, self.gitignores)
        return ".gitignore" if is_ignored else None

    def in_repository(self, folder: str) -> "Ignored":
        """For the walk's top, or a nested repository, in which no outer pattern holds."""
        by_git = git.ignored_paths(folder)
        return self._replace(by_git=by_git, gitignores=_inherited(folder) if by_git is None else ())

    def with_gitignore(self, folder: str) -> "Ignored":
        if self.by_git is not None:
            return self
        own = _compiled(_lines(folder + ".gitignore"), folder)
        return self._replace(gitignores=(*self.gitignores, own))


def excluding(lines: Sequence[str], folder: str) -> Ignored:
    """A pattern of `--exclude` may start at the folder that was named, or at the current one."""
    lines = [line.removeprefix("./") for line in lines]
    prefixes = f"{os.path.normpath(folder)}{os.sep}".removeprefix(f".{os.sep}"), ""
    return Ignored(tuple(_compiled(lines, folder, prefix) for prefix in prefixes if lines))


def _matches(path: str, is_folder: bool, layers: Sequence[_Patterns]) -> bool:
    """As in git, the last pattern of the innermost file that matches the path decides."""
    for patterns, cut, prefix in reversed(layers):
        relative = (prefix + path[cut:]).replace(os.sep, "/")
        for pattern in reversed(patterns):
            if pattern.match(relative, is_folder):
                return not pattern.negative
    return False


def _inherited(folder: str) -> tuple[_Patterns, ...]:
    """If the folder is in a work tree, the patterns that hold for it from further up."""
    real, *above = folders = git.folders_upward(folder)
    if not git.has_repository(folders[-1]):
        return ()
    files = [(folders[-1], ".git/info/exclude"), *((one, ".gitignore") for one in above[::-1])]
    return tuple(
        _compiled(_lines(path), folder, f"{real}{os.sep}"[len(base) :].lstrip(os.sep))
        for base, name in files
        if os.path.isfile(path := os.path.join(base, name))
    )


def _lines(path: str) -> list[str]:
    # Like git, take the bytes for those of file names, drop a BOM, and split only at LF.
    with open(path, "rb") as file:
        return os.fsdecode(file.read().removeprefix(codecs.BOM_UTF8)).split("\n")


def _compiled(lines: Iterable[str], folder: str, prefix: str = "") -> _Patterns:
    # The import takes as long as checking a thousand files, so it waits until it is needed.
    import gitmatch

    # To git, a leading `/**` means any depth, as `**` does. The library takes it for `/*`.
    lines = [re.sub(r"^(!?)/(?=\*\*(?:/|$))", r"\1", line) for line in lines]
    return _Patterns(gitmatch.compile(lines).patterns, len(folder), prefix)
