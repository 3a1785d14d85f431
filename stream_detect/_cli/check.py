"""`stream-detect check`"""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING

from stream_detect._cli import workers
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.declarations import may_be_outdated
from stream_detect._cli.inputs import WholeFile, read_start
from stream_detect._cli.reports import Reporter
from stream_detect._cli.utf8 import ASCII, UTF8, outdated_label_in, validity_of, validity_of_bytes
from stream_detect._cli.walking import add_ignore_options, files_to_read
from stream_detect._hints import Hints

if TYPE_CHECKING:
    from stream_detect._cli.findings import Finding

_SMALL = 1 << 16
_PASSING = ASCII, UTF8
#: So many small files are checked in the time that it takes to start a pool of processes.
_BATCH_SIZE = 4096


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    parser.add_argument("--json", action="store_true", help="one JSON object for each file listed")
    add_ignore_options(parser)
    workers.add_jobs_option(parser.add_argument)


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    if STANDARD_STREAM in arguments.paths:
        arguments.usage_error("check takes files; use detect for standard input")
    paths = files_to_read(arguments.paths, arguments, reporter)
    jobs = arguments.jobs or workers.jobs_for(paths, _BATCH_SIZE)
    running = workers.in_processes(partial(_check, hints), paths, jobs, _BATCH_SIZE)
    listed = 0
    try:
        with running as findings, reporter.progress(len(paths), "file"):
            for path, finding in zip(paths, findings, strict=True):
                reporter.advance(1)
                if finding is None:
                    continue
                if isinstance(finding, OSError):
                    reporter.fail(path, finding)
                else:
                    reporter.print(
                        finding.as_json(path) if arguments.json else finding.as_text(path)
                    )
                    listed += 1
    except workers.WorkerError as error:
        reporter.fail("cannot go on", error)
    reporter.note_ignored()
    if listed:
        reporter.failed = True
        reporter.note(
            f"stream-detect: listed {listed:,} of {len(paths):,} checked; "
            "`stream-detect convert --in-place PATH` turns them into UTF-8"
        )


def _check(hints: Hints, path: str) -> "Finding | OSError | None":
    try:
        # Most files are small and pass, and for them each call to the system counts.
        data = read_start(path, _SMALL)
        is_whole = 0 < len(data) < _SMALL
        if is_whole and validity_of_bytes(data) in _PASSING and not may_be_outdated(data, path):
            return None
        file = WholeFile(path)
        validity = validity_of(file)
        if validity in _PASSING and not outdated_label_in(file, is_ascii=validity is ASCII):
            return None
        # A tree that passes never needs the detector, which takes a while to import.
        from stream_detect._cli.findings import examine

        return examine(file, validity, hints)
    except OSError as error:
        return error
