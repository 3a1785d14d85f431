"""Which files `convert` takes, where each one goes, and what is done with it in any process."""

import functools
import os
import stat
from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from stream_detect._cli import git
from stream_detect._cli.conversion.neighbours import Neighbourhoods
from stream_detect._cli.conversion.replacing import copy_owner, has_backup, write
from stream_detect._cli.conversion.verdicts import Outcome, Rules, Status, judge
from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.reports import cause, shown_name
from stream_detect._cli.walking import is_backup, reason_to_skip, walk
from stream_detect._cli.workers import Mapper


class Task(NamedTuple):
    #: The path as the user would write it. The next two are absolute, for workers elsewhere.
    name: str
    source: str
    #: The same as `source`, to convert in place.
    target: str
    #: Whether the command line named the file itself, and not only its folder.
    is_named: bool = False
    ignored_as: str | None = None
    #: How many sure files are around it, by encoding. That is known only in the second round.
    neighbours: Mapping[str, int] | None = None


class Plan:
    """The files under the paths. Each is its own target, or has one in the folder of `--out`."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self._out: str = os.path.realpath(arguments.out) if arguments.out else ""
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
        self.tasks = list(self._tasks.values())
        recoded = git.recoded_files({*self._tasks, *(task.source for task in self.tasks)})
        for index, task in enumerate(self.tasks):
            if reason := recoded.get(task.source) or recoded.get(task.target):
                self.tasks[index] = task._replace(ignored_as=reason)
        if self._out:
            self._check_targets()

    def make_folders(self) -> None:
        """Make the output's folders, each as private as its original."""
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


def in_two_rounds(tasks: list[Task], run: Mapper[Task, Outcome]) -> Iterator[tuple[Task, Outcome]]:
    """Files in doubt wait for all their neighbours, so that the order of work changes nothing."""
    neighbourhoods, doubtful = Neighbourhoods(), []
    for task, outcome in zip(tasks, run(tasks), strict=True):
        if outcome.status is Status.UNSURE:
            doubtful.append(task)
        else:
            encodings, confidence = outcome.encodings, outcome.confidence or 0
            is_ordinary = outcome.status is Status.CONVERTED and not outcome.harm
            neighbourhoods.add(task.source, encodings, confidence, is_ordinary=is_ordinary)
            yield task, outcome
    doubtful = [task._replace(neighbours=neighbourhoods.around(task.source)) for task in doubtful]
    yield from zip(doubtful, run(doubtful), strict=True)


class Conversion(NamedTuple):
    rules: Rules
    backup: bool
    dry_run: bool

    def convert(self, task: Task) -> Outcome:
        try:
            return self._convert(task)
        except FileExistsError as error:
            return Outcome(Status.REFUSED, reason=str(error))
        except OSError as error:
            return Outcome(Status.FAILED, reason=cause(error))

    def _convert(self, task: Task) -> Outcome:
        in_place = task.target == task.source
        if task.ignored_as:
            if not (in_place or self.dry_run):
                file = WholeFile(task.source)
                write(file, task.target, file.chunks(), backup=False)
            return Outcome(Status.IGNORED, reason=task.ignored_as)

        file, rules = WholeFile(task.source), self.rules
        if rules.bom is False and file.needs_bom():
            rules = rules._replace(bom=None)
        outcome, pieces = judge(file, rules, is_named=task.is_named, neighbours=task.neighbours)
        is_converted = outcome.status is Status.CONVERTED
        # Only one that git tracks comes so far. This very run may rely on it as a backup.
        if is_converted and in_place and not task.is_named and is_backup(task.source):
            reason = "it may be a backup; to convert it, name the file itself"
            return outcome._replace(status=Status.REFUSED, reason=reason, harm=None)
        if in_place and (is_converted or outcome.settling) and self.backup:
            # It raises if the backup's name is taken, which a dry run must report too.
            has_backup(task.source)
        if pieces is not None and (is_converted or not in_place) and not self.dry_run:
            write(file, task.target, pieces, backup=self.backup)
        return outcome
