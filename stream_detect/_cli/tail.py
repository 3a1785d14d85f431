"""`stream-detect tail`"""

import glob
import json
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from threading import Event

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.reports import Reporter, name_as_text, shown_name
from stream_detect._cli.signals import exiting_on_signals
from stream_detect._decoding.engine import NEED_DATA, NEED_MODEL
from stream_detect._errors import GapError, LineTooLongError, PositionError
from stream_detect._follow import watcher
from stream_detect._follow.checkpoints import Batch, Checkpoints
from stream_detect._follow.file_lines import FileLines
from stream_detect._follow.files import refuse_special
from stream_detect._follow.follower import Follower
from stream_detect._follow.options import Options
from stream_detect._follow.patterns import Patterns
from stream_detect._follow.reader import Reader
from stream_detect._hints import Hints
from stream_detect._loading import preload

#: Seconds. On Windows, Ctrl-C does not end a wait.
_LONGEST_WAIT = 1.0


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a log, or a quoted glob such as 'logs/**/*.log'")
    start = parser.add_mutually_exclusive_group().add_argument
    start("-n", "--lines", type=_count, metavar="N", help="start with each file's last N lines")
    start(
        "--from-end",
        dest="lines",
        action="store_const",
        const=0,
        help="show only lines that are yet to come",
    )
    add("--exclude", action="append", default=[], metavar="GLOB", help="leave out these files")
    add("--rotations", metavar="GLOB", help="where else rotations go, from the log's folder")
    add("--state", metavar="FILE", help="keep the place in this file, and go on from it")
    add("--multiline", metavar="REGEX", help="matches the start of each event's first line")
    add("--json", action="store_true", help="write one JSON record a line")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a number of lines")
    return min(int(text), sys.maxsize - 1)


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    if STANDARD_STREAM in arguments.files:
        arguments.usage_error("tail follows files; use cat for standard input")
    try:
        options = Options(multiline=arguments.multiline, **hints)
    except ValueError as error:
        arguments.usage_error(f"--{error}")
    if not (patterns := list(_patterns(arguments.files, reporter))):
        return
    checkpoints = Checkpoints(os.path.abspath(arguments.state)) if arguments.state else None
    follower = Follower(
        Patterns(patterns, arguments.exclude),
        rotations=arguments.rotations,
        find_start=None if arguments.lines is None else options.last_lines(arguments.lines),
        checkpoints=checkpoints,
    )
    options.wants_records = bool(checkpoints or arguments.json)
    is_one_file = len(arguments.files) == 1 and not _is_glob(arguments.files[0])
    printer = _Printer(reporter, as_json=arguments.json, with_names=not is_one_file)
    with exiting_on_signals():
        try:
            if _start(follower, arguments.state, reporter):
                for file, lines in _batches(follower, Reader(follower, options), reporter):
                    printer.show(file, lines)
                    if checkpoints:
                        checkpoints.lend(Batch.of(file, waiting=[]))
                        checkpoints.confirm()
        finally:
            watcher.close(follower)


def _is_glob(argument: str) -> bool:
    return glob.has_magic(argument) and not os.path.lexists(argument)


def _patterns(arguments: list[str], reporter: Reporter) -> Iterator[str]:
    for argument in arguments:
        if _is_glob(argument):
            if not next(glob.iglob(argument, recursive=True), None):
                reporter.warn(argument, "matches nothing yet; waiting for it")
            yield argument
            continue
        try:
            refuse_special(argument)
        except OSError as error:
            reporter.fail(argument, error)
            continue
        if not os.path.exists(argument):
            reporter.warn(argument, "does not exist yet; waiting for it")
        yield glob.escape(argument)


def _start(follower: Follower, state: str | None, reporter: Reporter) -> bool:
    try:
        watcher.start(follower)
    except (PositionError, OSError) as error:
        reporter.fail(state or "cannot start", error)
        return False
    return True


def _batches(
    follower: Follower, reader: Reader, reporter: Reporter
) -> Iterator[tuple[FileLines, list[str]]]:
    news = Event()
    follower.on_news = news.set
    while True:
        try:
            event = reader.next_event()
        except (GapError, LineTooLongError, OSError) as error:
            reporter.warn(reader.log.name if reader.log else "the state", str(error))
            continue
        if isinstance(event, list) and reader.current:
            yield reader.current, event
        elif event is NEED_MODEL:
            preload()
        elif event is NEED_DATA and follower.has_work:
            follower.read()
        elif event is NEED_DATA:
            news.wait(min(reader.timeout(), _LONGEST_WAIT))
            news.clear()


class _Printer:
    def __init__(self, reporter: Reporter, *, as_json: bool, with_names: bool) -> None:
        self._reporter, self._as_json, self._with_names = reporter, as_json, with_names
        self._doubted: set[str] = set()
        #: For each log, the count of replacements that was reported last.
        self._reported: dict[str, int] = {}

    def show(self, file: FileLines, lines: list[str]) -> None:
        path = file.pipeline.path or ""
        if self._as_json:
            name = name_as_text(path)
            lines = [json.dumps(line._replace(path=name)._asdict()) for line in file.records()]
        prefix = f"{shown_name(path)}: " if self._with_names and not self._as_json else ""
        text = prefix + f"\n{prefix}".join(lines) + "\n"
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
        self._warn(path, file)

    def _warn(self, path: str, file: FileLines) -> None:
        engine = file.pipeline.engine
        # Reporting at each tenfold keeps a damaged log from flooding stderr.
        if engine.replacements and engine.replacements.total >= 10 * self._reported.get(path, 0):
            self._reporter.replaced(path, engine.replacements)
            self._reported[path] = engine.replacements.total
        is_news = not (engine.replacements or path in self._doubted)
        if is_news and self._reporter.doubt(path, engine.result):
            self._doubted.add(path)
