"""Finding the files under the paths of a command line."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

from stream_detect._atomic import is_draft
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.ignoring import (
    Patterns,
    excluded,
    inherited_gitignores,
    is_ignored,
    own_gitignore,
)
from stream_detect._cli.replacing import BACKUP_SUFFIX
from stream_detect._cli.reports import Reporter, cause

_VERSION_CONTROL = {".git", ".hg", ".svn", ".bzr", ".jj", ".pijul", "_darcs", "CVS", "RCS", "SCCS"}


class Kind(Enum):
    FILE = auto()
    FOLDER = auto()
    #: Neither read nor copied.
    SKIPPED = auto()
    UNREADABLE = auto()


class Found(NamedTuple):
    #: It starts with the folder as the user wrote it.
    path: str
    kind: Kind
    #: Why it is skipped or unreadable; for a file or a folder, why it is ignored, if it is.
    reason: str | None = None


def add_ignore_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="in folders, ignore what this .gitignore pattern matches; may be repeated",
    )
    add("--no-ignore", action="store_true", help="do not read .gitignore files")


def reason_to_skip(name: str, *, is_link: bool, is_special: bool) -> str | None:
    if is_link:
        return "a symbolic link"
    if name in _VERSION_CONTROL:
        return "version control"
    if is_draft(name):
        return "the draft of a conversion that was killed, or is still running"
    # Opening a pipe or a device that merely lies in a folder could block for ever.
    return "not a regular file" if is_special else None


class _Ignored(NamedTuple):
    """What is ignored in one folder."""

    excluded: list[Patterns]
    #: None if .gitignore files do not count.
    gitignores: list[Patterns] | None
    #: Set inside a folder that is ignored as a whole.
    everything: str | None = None

    def reason(self, path: str, is_folder: bool) -> str | None:
        if self.everything or not (self.excluded or self.gitignores):
            return self.everything
        if is_ignored(path, is_folder, self.excluded):
            return "--exclude"
        return ".gitignore" if is_ignored(path, is_folder, self.gitignores or ()) else None


def walk(folder: str, arguments: Namespace, *, into_ignored: bool = False) -> Iterator[Found]:
    """All that is under the folder, depth first and in order of name."""
    folder = os.path.join(folder, "")
    ignored = _Ignored(
        excluded(arguments.exclude, folder) if arguments.exclude else [],
        None if arguments.no_ignore else inherited_gitignores(folder),
    )
    # A stack of open listings, since a tree can be deeper than Python lets calls nest.
    listings = [_listing(folder, ignored)]
    while listings:
        for found, ignored in listings[-1]:
            yield found
            if found.kind is Kind.FOLDER and (into_ignored or not found.reason):
                inside = ignored._replace(everything=found.reason)
                listings.append(_listing(found.path + os.sep, inside))
                break
        else:
            listings.pop()


def _listing(folder: str, ignored: _Ignored) -> Iterator[tuple[Found, _Ignored]]:
    try:
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in sorted(listing, key=attrgetter("name"))}
        gitignore = entries.get(".gitignore")
        if ignored.gitignores is not None and gitignore and gitignore.is_file():
            ignored = ignored._replace(gitignores=[*ignored.gitignores, own_gitignore(folder)])
    except OSError as error:
        yield Found(error.filename or folder, Kind.UNREADABLE, cause(error)), ignored
        return
    for name, entry in entries.items():
        path = folder + name
        is_file = entry.is_file(follow_symlinks=False)
        is_folder = not is_file and entry.is_dir(follow_symlinks=False)
        is_special = not (is_file or is_folder)
        if reason := reason_to_skip(name, is_link=entry.is_symlink(), is_special=is_special):
            yield Found(path, Kind.SKIPPED, reason), ignored
        elif is_folder:
            yield Found(path, Kind.FOLDER, ignored.reason(path, True)), ignored
        elif name.endswith(BACKUP_SUFFIX) and name.removesuffix(BACKUP_SUFFIX) in entries:
            yield Found(path, Kind.FILE, "backup"), ignored
        else:
            yield Found(path, Kind.FILE, ignored.reason(path, False)), ignored


def files_to_read(paths: list[str], arguments: Namespace, reporter: Reporter) -> list[str]:
    """The paths, with each folder replaced by its files. The reporter counts what is ignored."""
    files = []
    for path in paths:
        if path == STANDARD_STREAM or not os.path.isdir(path):
            files.append(path)
            continue
        for found in walk(path, arguments):
            if found.kind is Kind.UNREADABLE:
                reporter.fail(found.path, str(found.reason))
            elif found.kind is Kind.SKIPPED:
                continue
            elif found.reason:
                reporter.ignored[found.reason] += 1
            elif found.kind is Kind.FILE:
                files.append(found.path)
    return files
