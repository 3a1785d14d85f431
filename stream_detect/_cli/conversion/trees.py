"""Which files `convert` takes, and where each one goes."""

import functools
import os
import stat
from argparse import Namespace

from stream_detect._cli import git
from stream_detect._cli.conversion.outcomes import Outcome, Status
from stream_detect._cli.conversion.replacing import copy_owner
from stream_detect._cli.conversion.tasks import Task
from stream_detect._cli.reports import cause, shown_name
from stream_detect._cli.walking import reason_to_skip, walk


class Plan:
    """The files under the paths. Each is its own target, or has one in the folder of `--out`."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self._out: str | None = arguments.out and os.path.realpath(arguments.out)
        self._tasks: dict[str, Task] = {}
        self._folders: dict[str, str] = {}
        #: What has an outcome without being read.
        self.passed_over: dict[str, Outcome] = {}
        for path in arguments.paths:
            try:
                self._add_named(path)
            except OSError as error:
                self._fail(path, error)
        # Git would take the new UTF-8 for the old encoding, and commit mojibake.
        recoded = git.recoded_files(task.source for task in self._tasks.values())
        self.tasks = [
            task._replace(ignored_as=recoded[task.source]) if task.source in recoded else task
            for task in self._tasks.values()
        ]
        if self._out:
            self._check_targets()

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

    def _add_named(self, path: str) -> None:
        mode = os.lstat(path).st_mode
        name, source = os.path.basename(path.rstrip(os.sep)), os.path.realpath(path)
        if reason := reason_to_skip(name, stat.S_IFMT(mode)):
            self.passed_over[path] = Outcome(Status.SKIPPED, reason=reason)
        elif stat.S_ISREG(mode):
            target = os.path.join(self._out, name) if self._out else source
            self._add_task(Task(path, source, target, is_named=True))
        elif source == self._out:
            self._refuse(f"--out is the folder {path} itself; use --in-place")
        else:
            self._add_folder(path, source)

    def _add_folder(self, top: str, real_top: str) -> None:
        start = len(os.path.join(top, ""))
        sources, targets = (os.path.join(one, "") for one in (real_top, self._out or real_top))
        # The output may lie in the folder, and is then no part of the input.
        output = targets if self._out and targets.startswith(sources) else None
        self._folders.setdefault(targets, sources)
        for entry in walk(top, self._arguments, self._fail, into_ignored=bool(self._out)):
            source, target = sources + entry.path[start:], targets + entry.path[start:]
            if output and (source + os.sep).startswith(output):
                continue
            if entry.skipped_as:
                self.passed_over[entry.path] = Outcome(Status.SKIPPED, reason=entry.skipped_as)
            elif not entry.is_folder:
                self._add_task(Task(entry.path, source, target, ignored_as=entry.ignored_as))
            elif self._out:
                self._folders.setdefault(target, source)
            elif entry.ignored_as:
                self.passed_over[entry.path] = Outcome(Status.IGNORED, reason=entry.ignored_as)

    def _fail(self, path: str, error: OSError) -> None:
        self.passed_over[path] = Outcome(Status.FAILED, reason=cause(error))

    def _add_task(self, task: Task) -> None:
        earlier = self._tasks.setdefault(task.target, task)
        if earlier.source != task.source:
            self._refuse(f"{earlier.name} and {task.name} would both be written to {task.target}")
        # A path that was named is not ignored, though it also lies in a folder that was named.
        if task.is_named or earlier.ignored_as:
            self._tasks[task.target] = task

    def _refuse(self, message: str) -> None:
        self._arguments.usage_error(shown_name(message))

    def _check_targets(self) -> None:
        sources = {task.source for task in self.tasks}
        resolved = functools.cache(os.path.realpath)
        for task in self.tasks:
            folder, separator, name = task.target.rpartition(os.sep)
            if resolved(folder + separator).rstrip(os.sep) + os.sep + name in sources:
                self._refuse(f"writing {task.name} into --out would overwrite an input")
