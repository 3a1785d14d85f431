"""`stream-detect tail`"""

import glob
import json
import logging
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.reports import Reporter, name_as_text, shown_name
from stream_detect._cli.signals import exiting_on_signals
from stream_detect._cli.tail_json import as_json
from stream_detect._errors import PositionError
from stream_detect._follow.decoding import Lines
from stream_detect._follow.feed import Feed
from stream_detect._follow.files import refuse_special
from stream_detect._follow.options import Options
from stream_detect._follow.paths import Selection
from stream_detect._follow.reading import Trouble
from stream_detect._follow.waits import logger
from stream_detect._hints import Hints

_MACOS_OPEN_MAX = 10_240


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
    add(
        "--ignore-older",
        type=_seconds,
        metavar="SECONDS",
        help="pass over what is in files that have not changed for so long",
    )
    add(
        "--partial-after",
        type=_seconds,
        metavar="SECONDS",
        help="show a last line that has no ending, after so much silence",
    )
    add("--exclude", action="append", default=[], metavar="GLOB", help="leave out these files")
    add("--rotations", metavar="GLOB", help="where else rotations go, from the log's folder")
    add("--state", metavar="FILE", help="keep the place in this file, and go on from it")
    add("--multiline", metavar="REGEX", help="matches the start of each event's first line")
    add("--json", action="store_true", help="write each line, and each gap, as JSON")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a number of lines")
    return min(int(text), sys.maxsize - 1)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text)


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    if STANDARD_STREAM in arguments.files:
        arguments.usage_error("tail follows files; use cat for standard input")
    try:
        options = Options(
            last_lines=arguments.lines,
            ignore_older=arguments.ignore_older,
            partial_after=arguments.partial_after,
            rotations=arguments.rotations,
            multiline=arguments.multiline,
            **hints,
        )
    except ValueError as error:
        arguments.usage_error(f"--{error}")
    if not (patterns := list(_patterns(arguments.files, reporter))):
        return
    _raise_soft_limit()
    options.waits_for_lf |= bool(arguments.state or arguments.json)
    feed = Feed(Selection(patterns, arguments.exclude, os.getcwd()), options, state=arguments.state)
    is_one_file = len(arguments.files) == 1 and not _is_glob(arguments.files[0])
    printer = _Printer(reporter, as_json=arguments.json, with_names=not is_one_file)
    with exiting_on_signals(), _showing_warnings(reporter):
        try:
            with _failing_as(arguments.state or "cannot start", reporter):
                feed.start()
            if feed.is_started:
                _follow(feed, printer, arguments)
        finally:
            with _failing_as(arguments.state or "cannot stop", reporter):
                feed.close()


def _raise_soft_limit() -> None:
    """The command owns its process, and the usual 1,024 is only there to suit `select`."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS says that it has no hard limit, and yet refuses more than OPEN_MAX.
        wanted = _MACOS_OPEN_MAX if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _follow(feed: Feed, printer: "_Printer", arguments: Namespace) -> None:
    for item in feed:
        if isinstance(item, Lines):
            printer.show(item)
        elif item.path is None:
            raise item.error
        else:
            printer.report(item.path, item)
        # Finding where lines end takes time, and only a state needs it.
        if arguments.state or isinstance(item, Trouble):
            feed.ledger.finish(item)


@contextmanager
def _failing_as(name: str, reporter: Reporter) -> Iterator[None]:
    try:
        yield
    except (PositionError, OSError) as error:
        reporter.fail(name, error)


@contextmanager
def _showing_warnings(reporter: Reporter) -> Iterator[None]:
    """What the library logs is shown like the command's own warnings."""

    def show(record: logging.LogRecord) -> bool:
        reporter.warn("warning", record.getMessage())
        return False

    logger.addFilter(show)
    try:
        yield
    finally:
        logger.removeFilter(show)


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


class _Printer:
    def __init__(self, reporter: Reporter, *, as_json: bool, with_names: bool) -> None:
        self._reporter, self._as_json, self._with_names = reporter, as_json, with_names
        self._doubted: set[str] = set()
        #: For each log, the count of replacements that was reported last.
        self._reported: dict[str, int] = {}

    def show(self, lines: Lines) -> None:
        if self._as_json:
            text = as_json(lines.batch, lines.path, lines.file.id)
        else:
            prefix = f"{shown_name(lines.path)}: " if self._with_names else ""
            text = prefix + f"\n{prefix}".join(lines.batch.lines) + "\n"
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
        self._warn(lines)

    def report(self, path: str, trouble: Trouble) -> None:
        if self._as_json and (gap := trouble.gap):
            record = {
                "path": name_as_text(path),
                "kind": gap.kind,
                "file_id": gap.file_id,
                "offset": gap.offset,
                "is_certain": gap.is_certain,
                "message": name_as_text(str(gap)),
            }
            self._reporter.note(json.dumps(record))
        else:
            self._reporter.warn(path, str(trouble.error))

    def _warn(self, lines: Lines) -> None:
        path, replacements = lines.path, lines.replacements
        # Reporting at each tenfold keeps a damaged log from flooding stderr.
        if replacements and replacements.total >= 10 * self._reported.get(path, 0):
            self._reporter.replaced(path, replacements)
            self._reported[path] = replacements.total
        is_news = not (replacements or path in self._doubted)
        if is_news and self._reporter.doubt(path, lines.result):
            self._doubted.add(path)
