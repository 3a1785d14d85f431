"""What `convert` does with each file, in whichever process."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from stream_detect._atomic import drafting
from stream_detect._cli.conversion.neighbours import Neighbourhoods
from stream_detect._cli.conversion.outcomes import Outcome, Status
from stream_detect._cli.conversion.replacing import (
    PRIVATE,
    check_unchanged,
    copy_attributes,
    has_backup,
    replace,
)
from stream_detect._cli.conversion.verdicts import Rules, judge
from stream_detect._cli.inputs import WholeFile, needs_bom
from stream_detect._cli.reports import cause
from stream_detect._cli.walking import is_backup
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
                self._write(file, task.target, file.chunks())
            return Outcome(Status.IGNORED, reason=task.ignored_as)

        file, rules = WholeFile(task.source), self.rules
        if rules.bom is False and needs_bom(file.path):
            rules = rules._replace(bom=None)
        outcome, pieces = judge(file, rules, is_named=task.is_named, neighbours=task.neighbours)
        is_converted = outcome.status is Status.CONVERTED
        # Only one that git tracks comes so far. This very run may rely on it as a backup.
        if is_converted and in_place and not task.is_named and is_backup(task.source):
            reason = "it may be a backup; to convert it, name the file itself"
            return outcome._replace(status=Status.REFUSED, reason=reason)
        if in_place and (is_converted or outcome.settling) and self.backup:
            # It raises if the backup's name is taken, which a dry run must report too.
            has_backup(task.source)
        if pieces is not None and (is_converted or not in_place) and not self.dry_run:
            self._write(file, task.target, pieces)
        return outcome

    def _write(self, file: WholeFile, target: str, pieces: Iterable[bytes]) -> None:
        with drafting(target, mode=PRIVATE) as draft:
            draft.file.writelines(pieces)
            copy_attributes(file.path, file.status, draft)
            if target == file.path:
                replace(draft, target, file.status, backup=self.backup)
                return
            if file.data is None:
                # A large file was read again for these pieces, after it had been judged.
                check_unchanged(file.path, file.status)
            # The original is still there, so a copy is not worth a wait for the disk.
            draft.commit(durable=False)
