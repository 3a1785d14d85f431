"""Which files `convert` takes, and where each one goes."""

import functools
import os
import stat
from collections.abc import Iterable
from typing import NamedTuple

from stream_detect._cli.conversion import Outcome, Status
from stream_detect._cli.drafts import copy_owner, is_draft
from stream_detect._cli.reports import cause

_VERSION_CONTROL = {".git", ".hg", ".svn", ".bzr", ".jj", ".pijul", "_darcs", "CVS", "RCS", "SCCS"}


class PlanError(Exception):
    """The output would overwrite something that it must not."""


class Task(NamedTuple):
    #: The path as the user would write it. The next two are absolute, for workers elsewhere.
    name: str
    source: str
    target: str
    size: int


class Plan:
    """The files under `paths`. Each is its own target, or has one in the folder `out`."""

    def __init__(self, paths: Iterable[str], out: str | None) -> None:
        self._out = out and os.path.realpath(out)
        self._tasks: dict[str, Task] = {}
        self._folders: dict[str, str] = {}
        #: What has an outcome without being read.
        self.passed_over: dict[str, Outcome] = {}
        for path in paths:
            source = os.path.realpath(path)
            if self._out is None:
                self._add(path, source, source)
            elif os.path.isdir(path):
                self._add(path, source, self._out)
            else:
                self._add(path, source, os.path.join(self._out, os.path.basename(path)))
        if self._out:
            self._check_targets()

    @property
    def tasks(self) -> list[Task]:
        return list(self._tasks.values())

    def make_folders(self) -> None:
        """Make the output's folders, each as private as its original."""
        if not self._out:
            return
        os.makedirs(os.path.dirname(self._out), exist_ok=True)
        for target, source in self._folders.items():
            if not os.path.isdir(target):
                status = os.stat(source)
                os.mkdir(target, stat.S_IRWXU)
                copy_owner(status, target)
                os.chmod(target, status.st_mode | stat.S_IRWXU)
        os.makedirs(self._out, exist_ok=True)

    def _add(self, name: str, source: str, target: str) -> None:
        pending = [(name, source, target)]
        while pending:
            name, source, target = pending.pop()
            try:
                pending += self._visit(name, source, target)
            except OSError as error:
                self.passed_over[name] = Outcome(Status.FAILED, reason=cause(error))

    def _visit(self, name: str, source: str, target: str) -> list[tuple[str, str, str]]:
        """Take in one path. For a folder, return what is in it, last first."""
        status = os.lstat(name)
        if reason := _reason_to_skip(name, status):
            self.passed_over[name] = Outcome(Status.SKIPPED, reason=reason)
        elif stat.S_ISREG(status.st_mode):
            task = self._tasks.setdefault(target, Task(name, source, target, status.st_size))
            if task.source != source:
                raise PlanError(f"{task.name} and {name} would both be written to {target}")
        elif source == self._out == target:
            raise PlanError(f"--out is the folder {name} itself; use --in-place")
        elif source != self._out:
            self._folders.setdefault(target, source)
            name, source, target = (os.path.join(path, "") for path in (name, source, target))
            children = sorted(os.listdir(name), reverse=True)
            return [(name + child, source + child, target + child) for child in children]
        return []

    def _check_targets(self) -> None:
        sources = {task.source for task in self._tasks.values()}
        resolved = functools.cache(os.path.realpath)
        for task in self._tasks.values():
            folder, name = os.path.split(task.target)
            if os.path.join(resolved(folder), name) in sources:
                raise PlanError(f"writing {task.name} into --out would overwrite an input")


def _reason_to_skip(path: str, status: os.stat_result) -> str | None:
    name = os.path.basename(path.rstrip(os.sep))
    if stat.S_ISLNK(status.st_mode):
        return "a symbolic link"
    if name in _VERSION_CONTROL:
        return "version control"
    if is_draft(name):
        return "the draft of a conversion that was killed, or is still running"
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        return "not a regular file"
    return None
