"""`stream-detect cat`"""

import os
import stat
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, BinaryIO, cast

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.inputs import CHUNK_SIZE, open_input
from stream_detect._cli.output import replacing
from stream_detect._cli.reports import Reporter
from stream_detect._errors import BinaryDataError, DecodeError
from stream_detect._hints import DecoderOptions, Hints
from stream_detect._sync.iterators import TextIterator, iter_decode

if TYPE_CHECKING:
    from stream_detect._aio.streams import TextStream


class _OutputError(Exception):
    """Carries a failed write past the handler for failed reads, since it ends the whole command."""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="default: standard input")
    add("-o", "--output", metavar="FILE", help="replace FILE, if all goes well")
    add("--strict", action="store_true", help="fail at a byte that nothing explains")
    add("--mixed", action="store_true", help="follow moves between legacy encodings")


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    if arguments.output == "":
        arguments.usage_error("-o needs a file name")
    errors = "strict" if arguments.strict else "replace"
    options = cast(DecoderOptions, {**hints, "errors": errors, "mixed": arguments.mixed})
    paths = arguments.files or [STANDARD_STREAM]
    target = arguments.output
    if target in (None, STANDARD_STREAM):
        _Copier(sys.stdout.buffer, None, options, reporter).copy_all(paths)
        return
    replaced = os.stat(target) if os.path.isfile(target) else None
    with replacing(target, succeeded=lambda: not reporter.failed) as output:
        _Copier(output, replaced, options, reporter).copy_all(paths)
    if reporter.failed:
        reporter.warn(target, "not written")


class _Copier:
    def __init__(
        self,
        output: BinaryIO,
        replaced: os.stat_result | None,
        options: DecoderOptions,
        reporter: Reporter,
    ) -> None:
        self._output = output
        self._replaced = replaced
        self._options = options
        self._reporter = reporter

    def copy_all(self, paths: list[str]) -> None:
        total = sum(map(os.path.getsize, paths)) if all(map(os.path.isfile, paths)) else None
        with self._reporter.progress(total, "B", wanted=not self._output.isatty()):
            for path in paths:
                try:
                    with open_input(path, buffering=0) as file:
                        self._copy(path, file)
                except (OSError, BinaryDataError, DecodeError) as error:
                    self._reporter.fail(path, error)
                except _OutputError as error:
                    raise error.args[0] from None

    def _copy(self, path: str, file: BinaryIO) -> None:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode) and os.path.sameopenfile(
            file.fileno(), self._output.fileno()
        ):
            self._reporter.fail(path, "is also the output; use -o to convert a file in place")
            return
        stream: TextIterator | TextStream
        if _can_stall(file, status):
            import asyncio

            stream = asyncio.run(self._copy_with_deadline(file))
        else:
            stream = iter_decode(self._chunks(file), **self._options)
            for text in stream:
                self._write(text)
        self._reporter.doubt(path, stream.result)
        self._reporter.replaced(path, stream.replacements)
        if stream.replacements and self._replaced and os.path.samestat(status, self._replaced):
            self._reporter.fail(path, "converting it in place would lose those bytes")

    async def _copy_with_deadline(self, file: BinaryIO) -> "TextStream":
        import anyio

        from stream_detect._aio.streams import decode

        async def chunks() -> AsyncIterator[bytes]:
            await anyio.wait_readable(file)
            for chunk in self._chunks(file):
                yield chunk
                await anyio.wait_readable(file)

        async with decode(chunks(), **self._options) as stream:
            async for text in stream:
                self._write(text)
        return stream

    def _chunks(self, file: BinaryIO) -> Iterator[bytes]:
        while chunk := file.read(CHUNK_SIZE):
            self._reporter.advance(len(chunk))
            yield chunk

    def _write(self, text: str) -> None:
        try:
            self._output.write(text.encode())
            self._output.flush()
        except OSError as error:
            raise _OutputError(error) from None


def _can_stall(file: BinaryIO, status: os.stat_result) -> bool:
    """Whether this is a pipe, socket or terminal, on a system that can wait on those."""
    is_live = stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode) or file.isatty()
    return is_live and os.name == "posix"
