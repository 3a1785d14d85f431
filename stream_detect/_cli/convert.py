"""`stream-detect convert`"""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import cast

from stream_detect._cli import workers
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.conversion import Conversion, Outcome, Status
from stream_detect._cli.drafts import exiting_on_signals
from stream_detect._cli.reports import Reporter, name_as_text, shown_name
from stream_detect._cli.trees import Plan, PlanError
from stream_detect._hints import DecoderOptions, Hints


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="files or folders")
    place = parser.add_mutually_exclusive_group().add_argument
    place("--in-place", action="store_true", help="replace each file")
    place("--out", metavar="DIR", help="write into DIR, copying the files that need no change")
    add("-n", "--dry-run", action="store_true", help="say what would be done, and write nothing")
    add("--bom", action="store_true", help="start all text but ASCII with a BOM, for Excel")
    add("--mixed", action="store_true", help="expect lines in several legacy encodings")
    add("--json", action="store_true", help="one JSON object for each file, and no summary")
    where = parser.add_mutually_exclusive_group().add_argument
    where("-j", "--jobs", type=int, metavar="N", help="processes (default: one for each core)")
    where("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    plan = _plan(arguments)
    if not arguments.dry_run:
        try:
            plan.make_folders()
        except OSError as error:
            reporter.fail(error.filename, error)
            return
    options = cast(DecoderOptions, {**hints, "mixed": arguments.mixed})
    conversion = Conversion(options, arguments.bom, arguments.dry_run)
    batches = workers.batched(plan.tasks)
    running = (
        workers.on_dask(conversion, batches, arguments.scheduler)
        if arguments.scheduler
        else workers.in_processes(conversion, batches, arguments.jobs or workers.cores())
    )
    report = _Report(arguments, reporter)
    for name, outcome in plan.passed_over.items():
        report.add(name, outcome)
    try:
        with exiting_on_signals(), running as results, reporter.progress(len(plan.tasks), "file"):
            for batch, outcomes in zip(batches, results, strict=True):
                for task, outcome in zip(batch, outcomes, strict=True):
                    report.add(task.name, outcome)
                reporter.advance(len(batch))
    except workers.WorkerError as error:
        reporter.fail(arguments.scheduler or "cannot go on", error)
    report.summarize()


def _plan(arguments: Namespace) -> Plan:
    if not (arguments.in_place or arguments.out or arguments.dry_run):
        arguments.usage_error("choose --in-place, --out DIR or --dry-run")
    if arguments.out == "" or arguments.scheduler == "":
        arguments.usage_error("--out and --scheduler cannot be empty")
    if arguments.jobs is not None and arguments.jobs < 1:
        arguments.usage_error("--jobs must be at least 1")
    if STANDARD_STREAM in arguments.paths:
        arguments.usage_error("convert takes files; use cat for standard input")
    try:
        return Plan(arguments.paths, arguments.out)
    except PlanError as error:
        arguments.usage_error(shown_name(str(error)))
        raise


class _Report:
    def __init__(self, arguments: Namespace, reporter: Reporter) -> None:
        self._json, self._dry_run = arguments.json, arguments.dry_run
        self._named = set(arguments.paths)
        self._reporter = reporter
        self._counts = {status: Counter[str]() for status in Status}

    def add(self, name: str, outcome: Outcome) -> None:
        status, encodings, confidence, reason = outcome
        kind = str(reason) if status is Status.SKIPPED else " and ".join(encodings)
        self._counts[status][kind] += 1
        if self._json:
            record = {
                "path": name_as_text(name),
                "status": status,
                "encoding": encodings[0] if encodings else None,
                "other_encodings": encodings[1:],
                "confidence": confidence,
                "reason": reason,
            }
            self._reporter.print(json.dumps(record))
        elif self._dry_run and status is Status.CONVERTED:
            self._reporter.print(f"{shown_name(name)}: {kind}")
        if status is Status.UNSURE:
            self._reporter.fail(name, f"not converted: {reason}")
        elif status is Status.FAILED:
            self._reporter.fail(name, str(reason))
        elif status is Status.SKIPPED and name in self._named:
            self._reporter.warn(name, f"skipped: {reason}")

    def summarize(self) -> None:
        if self._json:
            return
        for status, counts in self._counts.items():
            if counts:
                heading = "to convert" if self._dry_run and status is Status.CONVERTED else status
                kinds = ", ".join(f"{kind}: {n:,}" for kind, n in counts.most_common() if kind)
                print(f"{heading:<10} {counts.total():>7,}  {kinds}".rstrip())
        if self._counts[Status.UNSURE]:
            print(
                "\nLook at a file in doubt with `stream-detect explain`; settle it with --encoding."
            )
