"""`stream-detect convert`"""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import cast

from stream_detect._cli import workers
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.conversion.tasks import Conversion, Plan, Task, in_two_rounds
from stream_detect._cli.conversion.verdicts import Outcome, Rules, Status, add_overwriting_options
from stream_detect._cli.reports import Reporter, counted, shown_name
from stream_detect._cli.rivals import as_argument
from stream_detect._cli.signals import exiting_on_signals
from stream_detect._cli.walking import BACKUP_SUFFIX, add_ignore_options
from stream_detect._hints import DecoderOptions, Hints

#: So many small files are converted in the time that it takes to start a pool of processes.
_BATCH_SIZE = 256


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="files or folders")
    place = parser.add_mutually_exclusive_group().add_argument
    place("--in-place", action="store_true", help="replace each file, keeping it as FILE.orig")
    place("--out", metavar="DIR", help="write into DIR, copying the files that need no change")
    add("-n", "--dry-run", action="store_true", help="say what would be done, and write nothing")
    mark = parser.add_mutually_exclusive_group().add_argument
    mark("--bom", action="store_true", help="start all text but ASCII with a BOM, for Excel")
    mark("--no-bom", action="store_true", help="remove UTF-8's BOM, unless the format needs it")
    add("--mixed", action="store_true", help="convert files that have parts in several encodings")
    add("--json", action="store_true", help="one JSON object for each file, and no summary")
    add_ignore_options(parser)
    where = parser.add_mutually_exclusive_group()
    workers.add_jobs_option(where.add_argument)
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_overwriting_options(parser)


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    if not (arguments.in_place or arguments.out or arguments.dry_run):
        arguments.usage_error("choose --in-place, --out DIR or --dry-run")
    if arguments.out == "" or arguments.scheduler == "":
        arguments.usage_error("--out and --scheduler cannot be empty")
    if STANDARD_STREAM in arguments.paths:
        arguments.usage_error("convert takes files; use cat for standard input")
    plan = Plan(arguments)
    if arguments.out and not arguments.dry_run:
        plan.make_folders()
    options = cast(DecoderOptions, {**hints, "mixed": arguments.mixed})
    bom = arguments.bom if arguments.bom or arguments.no_bom else None
    rules = Rules(options, arguments.min_confidence, arguments.force, bom)
    conversion = Conversion(rules, not arguments.no_backup, arguments.dry_run)
    paths = [task.source for task in plan.tasks]
    pool = workers.running(conversion.convert, paths, _BATCH_SIZE, arguments, reporter)
    report = _Report(arguments, reporter)
    for name, outcome in plan.passed_over.items():
        report.add(Task(name, name, name, is_named=name in arguments.paths), outcome)
    with exiting_on_signals(), pool as convert, reporter.progress(len(paths), "file"):
        for task, outcome in in_two_rounds(plan.tasks, convert):
            report.add(task, outcome)
            reporter.advance(1)
    if not arguments.json:
        report.summarize()


class _Report:
    def __init__(self, arguments: Namespace, reporter: Reporter) -> None:
        self._arguments, self._reporter = arguments, reporter
        self._counts = {status: Counter[str]() for status in Status}

    def add(self, task: Task, outcome: Outcome) -> None:
        status, reason, kind = outcome.status, str(outcome.reason), _kind(outcome)
        self._counts[status][kind] += 1
        if self._arguments.json:
            self._reporter.print_json(task.name, _fields(outcome))
        elif self._arguments.dry_run and status is Status.CONVERTED:
            self._reporter.print(f"{shown_name(task.name)}: {kind}")
        if status in (Status.UNSURE, Status.REFUSED):
            self._reporter.fail(task.name, f"not converted: {reason}")
            start = ["convert", *self._place(task)]
            for line in outcome.advice(start, self._arguments, [as_argument(task.name)]):
                self._reporter.note(line)
        elif status is Status.FAILED:
            self._reporter.fail(task.name, reason)
        elif task.is_named and status in (Status.SKIPPED, Status.IGNORED):
            self._reporter.warn(task.name, f"{status}: {reason}")

    def _place(self, task: Task) -> list[str]:
        """The options that put this file, named by itself, where this run would."""
        if not (out := self._arguments.out):
            return ["--in-place"]
        inside = os.path.relpath(os.path.dirname(task.target), os.path.realpath(out))
        return ["--out", as_argument(out if inside == os.curdir else os.path.join(out, inside))]

    def summarize(self) -> None:
        arguments = self._arguments
        for status, counts in self._counts.items():
            if counts:
                is_planned = arguments.dry_run and status is Status.CONVERTED
                heading = "to convert" if is_planned else status
                print(f"{heading:<10} {counts.total():>7,}  {counted(counts)}".rstrip())
        has_backups = arguments.in_place and not (arguments.dry_run or arguments.no_backup)
        if has_backups and self._counts[Status.CONVERTED]:
            print(f"\nThe original of each converted FILE is kept as FILE{BACKUP_SUFFIX}.")


def _kind(outcome: Outcome) -> str:
    """What the summary counts it under."""
    if outcome.status in (Status.SKIPPED, Status.IGNORED):
        return str(outcome.reason)
    if outcome.status is Status.CONVERTED and outcome.encodings in (("ascii",), ("utf-8",)):
        return "only a declaration or a BOM"
    if outcome.status is Status.CONVERTED and outcome.reason:
        return f"{outcome.encodings[0]} ({outcome.reason})"
    return " and ".join(outcome.encodings)


def _fields(outcome: Outcome) -> dict[str, object]:
    return {
        "status": outcome.status,
        "encoding": outcome.encodings[0] if outcome.encodings else None,
        "other_encodings": outcome.encodings[1:],
        "confidence": outcome.confidence,
        "reason": outcome.reason,
        "rivals": [rival._asdict() for rival in outcome.rivals],
    }
