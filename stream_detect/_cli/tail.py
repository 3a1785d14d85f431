"""`stream-detect tail`"""

import asyncio
import os
import sys
from argparse import ArgumentParser, Namespace

import stream_detect
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.reports import Reporter, shown_name
from stream_detect._errors import GapError, LineTooLongError
from stream_detect._hints import Hints


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE")
    add("--from-end", action="store_true", help="show only lines that are yet to come")


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    if STANDARD_STREAM in arguments.files:
        arguments.usage_error("tail follows files; use cat for standard input")
    logs = [_Log(path, arguments, hints, reporter) for path in arguments.files]
    asyncio.run(_follow_all(logs))


async def _follow_all(logs: list["_Log"]) -> None:
    await asyncio.gather(*(task for log in logs for task in (log.follow(), log.show())))


class _Log:
    """One task collects lines and another shows them, so a backlog is written in batches."""

    def __init__(self, path: str, arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
        self._path = path
        self._prefix = f"{shown_name(path)}: " if len(arguments.files) > 1 else ""
        self._reporter = reporter
        self._stream = stream_detect.tail(path, from_end=arguments.from_end, **hints)
        self._lines: list[str] = []
        self._changed = asyncio.Event()
        self._ended = False

    async def follow(self) -> None:
        try:
            async with self._stream:
                if not os.path.exists(self._path):
                    self._reporter.warn(self._path, "does not exist yet; waiting for it")
                while True:
                    try:
                        self._lines.append(await anext(self._stream))
                        self._changed.set()
                    except (GapError, LineTooLongError) as error:
                        self._reporter.warn(self._path, str(error))
        except OSError as error:
            self._reporter.fail(self._path, error)
        finally:
            self._ended = True
            self._changed.set()

    async def show(self) -> None:
        doubted = False
        reported = 0
        while not self._ended:
            await self._changed.wait()
            self._changed.clear()
            text = "".join([f"{self._prefix}{line}\n" for line in self._lines])
            self._lines.clear()
            sys.stdout.buffer.write(text.encode())
            sys.stdout.buffer.flush()
            if not (doubted or text.isascii()):
                doubted = self._reporter.doubt(self._path, self._stream.result)
            # Reporting at each tenfold keeps a damaged log from flooding stderr.
            replacements = self._stream.replacements
            if replacements and replacements.total >= 10 * reported:
                self._reporter.replaced(self._path, replacements)
                reported = replacements.total
