"""Which files count under the paths of a command line.

Some are ignored: by `--exclude`, by git, or else by `.gitignore` files. Others are skipped, or
taken for backups, for their names alone, but never one that git tracks.
"""

import codecs
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from stat import S_IFDIR, S_IFLNK, S_IFREG
from typing import NamedTuple, TypeAlias

from stream_detect._atomic import is_draft
from stream_detect._cli import git
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.reports import Reporter

BACKUP_SUFFIX = ".orig"
_VERSION_CONTROL = {".git", ".hg", ".svn", ".bzr", ".jj", ".pijul", "_darcs", "CVS", "RCS", "SCCS"}


class Entry(NamedTuple):
    #: It starts with the top folder as the user wrote it.
    path: str
    is_folder: bool
    #: Why it does not count, if it does not. What is skipped is neither read nor copied.
    ignored_as: str | None
    skipped_as: str | None


#: One file of patterns. It says whether a path is ignored, or gives None if no pattern matches.
_Patterns: TypeAlias = Callable[[str, bool], bool | None]


class _Scope(NamedTuple):
    """What holds in one folder."""

    excluded: tuple[_Patterns, ...]
    tracked: Container[str] = ()
    #: What git ignores. Where it cannot say, the `.gitignore` files are matched instead.
    by_git: set[str] | None = None
    gitignores: tuple[_Patterns, ...] = ()
    #: Set inside a folder that is ignored as a whole, or skipped but for what git tracks.
    ignored_as: str | None = None
    skipped_as: str | None = None

    def reason_to_ignore(self, path: str, is_folder: bool) -> str | None:
        if self.ignored_as:
            return self.ignored_as
        if not is_folder and is_backup(path) and path not in self.tracked:
            return "backup"
        if _matches(path, is_folder, self.excluded):
            return "--exclude"
        is_ignored = path in (self.by_git or ()) or _matches(path, is_folder, self.gitignores)
        return ".gitignore" if is_ignored else None

    def entering(self, folder: str, *, is_top: bool, no_ignore: bool) -> "_Scope":
        """At the walk's top and in a nested repository, no outer pattern holds."""
        scope, own = self, folder + ".gitignore"
        if is_top or git.has_repository(folder):
            by_git = set() if no_ignore else git.ignored_paths(folder)
            inherited = _inherited(folder) if by_git is None else ()
            scope = _Scope(self.excluded, git.tracked_paths(folder), by_git, inherited)
        if scope.by_git is None and os.path.isfile(own) and not os.path.islink(own):
            return scope._replace(gitignores=(*scope.gitignores, _compiled(_lines(own), folder)))
        return scope


def add_ignore_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="in folders, ignore what this .gitignore pattern matches; may be repeated",
    )
    add("--no-ignore", action="store_true", help="also take what git would ignore")


def is_backup(path: str) -> bool:
    return path.endswith(BACKUP_SUFFIX) and os.path.isfile(path.removesuffix(BACKUP_SUFFIX))


def reason_to_skip(name: str, kind: int) -> str | None:
    if kind == S_IFLNK:
        return "a symbolic link"
    if name == ".git" or (kind == S_IFDIR and name in _VERSION_CONTROL):
        return "version control"
    if is_draft(name):
        return "the draft of a conversion that was killed, or is still running"
    # Opening a pipe or a device that merely lies in a folder could block for ever.
    return None if kind in (S_IFREG, S_IFDIR) else "not a regular file"


def walk(
    top: str, arguments: Namespace, fail: Callable[[str, OSError], None], into_ignored: bool = False
) -> Iterator[Entry]:
    """All that is under the folder, folder by folder and in order of name."""
    top = os.path.join(top, "")
    pending = [(top, _Scope(_excluded(arguments.exclude, top)))]
    while pending:
        folder, scope = pending.pop()
        try:
            with os.scandir(folder) as listing:
                kinds = {entry.name: _kind_of(entry) for entry in listing}
            if not scope.ignored_as:
                scope = scope.entering(folder, is_top=folder == top, no_ignore=arguments.no_ignore)
        except OSError as error:
            fail(error.filename or folder, error)
            continue
        inner = []
        for name, kind in sorted(kinds.items()):
            path, is_folder = folder + name, kind == S_IFDIR
            skipped_as = reason_to_skip(name, kind) or scope.skipped_as
            if skipped_as and not (path in scope.tracked and kind in (S_IFREG, S_IFDIR)):
                yield Entry(path, is_folder, None, skipped_as)
                continue
            ignored_as = scope.reason_to_ignore(path, is_folder)
            yield Entry(path, is_folder, ignored_as, None)
            if is_folder and (into_ignored or not ignored_as):
                within = scope._replace(ignored_as=ignored_as, skipped_as=skipped_as)
                inner.append((path + os.sep, within))
        pending += reversed(inner)


def _kind_of(entry: os.DirEntry[str]) -> int:
    """As `S_IFMT` gives it, but with no system call. Any other kind is 0."""
    if entry.is_symlink():
        return S_IFLNK
    return S_IFREG if entry.is_file() else S_IFDIR if entry.is_dir() else 0


def files_to_read(paths: list[str], arguments: Namespace, reporter: Reporter) -> list[str]:
    """The paths, with each folder replaced by its files. The reporter counts what is ignored."""
    files = []
    for path in paths:
        if path == STANDARD_STREAM or not os.path.isdir(path):
            files.append(path)
            continue
        for entry in walk(path, arguments, reporter.fail):
            if entry.ignored_as:
                reporter.ignored[entry.ignored_as] += 1
            elif not (entry.is_folder or entry.skipped_as):
                files.append(entry.path)
    return files


def _excluded(lines: Sequence[str], folder: str) -> tuple[_Patterns, ...]:
    """A pattern of `--exclude` may start at the named folder, the current one or the root."""
    here, whole = (os.path.join(os.path.abspath(path), "") for path in (os.curdir, folder))
    lines = [re.sub(f"^{re.escape(whole)}", "/", line.removeprefix("./")) for line in lines]
    spelled = whole if whole.startswith(here) else os.path.join(os.path.normpath(folder), "")
    prefixes = spelled.removeprefix(here), ""
    return tuple(_compiled(lines, folder, prefix) for prefix in prefixes if lines)


def _matches(path: str, is_folder: bool, layers: Sequence[_Patterns]) -> bool:
    """As in git, the last pattern of the innermost file that matches the path decides."""
    for patterns in reversed(layers):
        if (is_ignored := patterns(path, is_folder)) is not None:
            return is_ignored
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
    """The patterns see a path with `prefix` in place of `folder`."""
    # The import takes as long as checking a thousand files, so it waits until it is needed.
    import gitmatch

    # To git, a leading `/**` means any depth, as `**` does. The library takes it for `/*`.
    lines = [re.sub(r"^(!?)/(?=\*\*(?:/|$))", r"\1", line) for line in lines]
    patterns = gitmatch.compile(lines).patterns[::-1]

    def ignores(path: str, is_folder: bool) -> bool | None:
        relative = (prefix + path[len(folder) :]).replace(os.sep, "/")
        return next((not one.negative for one in patterns if one.match(relative, is_folder)), None)

    return ignores
