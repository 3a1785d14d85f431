"""Finding the files under the paths of a command line."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import NamedTuple

from stream_detect._atomic import is_draft
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.ignoring import Ignored, excluding
from stream_detect._cli.reports import Reporter

BACKUP_SUFFIX = ".orig"
_VERSION_CONTROL = {".git", ".hg", ".svn", ".bzr", ".jj", ".pijul", "_darcs", "CVS", "RCS", "SCCS"}


class Folder(NamedTuple):
    """What is in one folder. Each path starts with the top folder as the user wrote it."""

    #: It ends with a separator.
    path: str
    files: list[str]
    #: These three give a reason for each path. What is skipped is neither read nor copied.
    ignored_files: dict[str, str]
    ignored_folders: dict[str, str]
    skipped: dict[str, str]
    #: If the folder cannot be listed, the rest is empty.
    error: OSError | None = None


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


def reason_to_skip(name: str, *, is_link: bool, is_special: bool) -> str | None:
    if is_link:
        return "a symbolic link"
    if name in _VERSION_CONTROL:
        return "version control"
    if is_draft(name):
        return "the draft of a conversion that was killed, or is still running"
    # Opening a pipe or a device that merely lies in a folder could block for ever.
    return "not a regular file" if is_special else None


def walk(top: str, arguments: Namespace, *, into_ignored: bool = False) -> Iterator[Folder]:
    """The folder and all that are under it, in order of name."""
    top = os.path.join(top, "")
    pending = [(top, excluding(arguments.exclude, top))]
    while pending:
        path, ignored = pending.pop()
        folder = Folder(path, [], {}, {}, {})
        try:
            file_names, folder_names = _names_in(folder)
            if not (arguments.no_ignore or ignored.everything):
                if path == top or path + ".git" in folder.skipped:
                    ignored = ignored.in_repository(path)
                if ".gitignore" in file_names:
                    ignored = ignored.with_gitignore(path)
        except OSError as error:
            yield Folder(error.filename or path, [], {}, {}, {}, error)
            continue
        _sort_out_files(folder, file_names, ignored)
        for name in reversed(folder_names):
            if reason := ignored.reason(path + name, is_folder=True):
                folder.ignored_folders[path + name] = reason
            if into_ignored or not reason:
                pending.append((path + name + os.sep, ignored._replace(everything=reason)))
        yield folder


def _names_in(folder: Folder) -> tuple[list[str], list[str]]:
    """The names of its files, and of its folders. The rest goes into `folder.skipped`."""
    files: list[str] = []
    folders: list[str] = []
    with os.scandir(folder.path) as entries:
        for entry in entries:
            name, is_file = entry.name, entry.is_file(follow_symlinks=False)
            if is_file and name[0] != ".":
                files.append(name)
                continue
            is_special = not (is_file or entry.is_dir(follow_symlinks=False))
            if reason := reason_to_skip(name, is_link=entry.is_symlink(), is_special=is_special):
                folder.skipped[folder.path + name] = reason
            else:
                (files if is_file else folders).append(name)
    return sorted(files), sorted(folders)


def _sort_out_files(folder: Folder, names: list[str], ignored: Ignored) -> None:
    start, present, has_rules = folder.path, set(names), any(ignored)
    for name in names:
        if name.endswith(BACKUP_SUFFIX) and name.removesuffix(BACKUP_SUFFIX) in present:
            folder.ignored_files[start + name] = "backup"
        elif has_rules and (reason := ignored.reason(start + name, is_folder=False)):
            folder.ignored_files[start + name] = reason
        else:
            folder.files.append(start + name)


def files_to_read(paths: list[str], arguments: Namespace, reporter: Reporter) -> list[str]:
    """The paths, with each folder replaced by its files. The reporter counts what is ignored."""
    files = []
    for path in paths:
        if path == STANDARD_STREAM or not os.path.isdir(path):
            files.append(path)
            continue
        for folder in walk(path, arguments):
            if folder.error:
                reporter.fail(folder.path, folder.error)
            files += folder.files
            reporter.ignored.update(
                [*folder.ignored_files.values(), *folder.ignored_folders.values()]
            )
    return files
