"""`stream-detect cat`"""

import os
import stat
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from io import BufferedReader
from typing import BinaryIO, cast

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.drafts import drafting, exiting_on_signals
from stream_detect._cli.inputs import add_decompress_option, chunks_of, open_input
from stream_detect._cli.reports import OVERRIDE, Reporter
from stream_detect._cli.transcoding import Transcoder
from stream_detect._errors import BinaryDataError, DecodeError
from stream_detect._hints import DecoderOptions, Hints
from stream_detect._sync.sources import Source, open_source


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="default: standard input")
    add("-o", "--output", metavar="FILE", help="replace FILE, if all goes well")
    add("--strict", action="store_true", help="fail at a byte that nothing explains")
    add("--mixed", action="store_true", help="expect lines in several legacy encodings")
    add_decompress_option(parser)


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    path = arguments.output
    if path == "":
        arguments.usage_error("-o needs a file name")
    copier = _Copier(arguments, hints, reporter)
    if path in (None, STANDARD_STREAM):
        copier.copy_all(sys.stdout.buffer)
    elif os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe is to be written to, not replaced.
        with open(path, "wb") as device:
            copier.copy_all(device)
    else:
        copier.replace(os.path.realpath(path))
        if reporter.failed:
            reporter.warn(path, "not written")


class _Copier:
    def __init__(self, arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
        self._paths = arguments.files or [STANDARD_STREAM]
        self._decompress = arguments.decompress
        errors = "strict" if arguments.strict else "replace"
        self._options = cast(DecoderOptions, {**hints, "errors": errors, "mixed": arguments.mixed})
        self._reporter = reporter
        #: The file that the output will take the place of.
        self._replaced: os.stat_result | None = None

    def replace(self, target: str) -> None:
        old = self._replaced = os.stat(target) if os.path.exists(target) else None
        with exiting_on_signals(), drafting(target, private=old is not None) as draft:
            self.copy_all(draft.file)
            if self._reporter.failed:
                return
            if old:
                draft.take_attributes(target, old)
                os.utime(draft.path)
            draft.commit(over=old)

    def copy_all(self, output: BinaryIO) -> None:
        is_measurable = not self._decompress and all(map(os.path.isfile, self._paths))
        total = sum(map(os.path.getsize, self._paths)) if is_measurable else None
        with self._reporter.progress(total, "B", wanted=not output.isatty()):
            for path in self._paths:
                for piece in self._pieces(path, output):
                    output.write(piece)
                    output.flush()

    def _pieces(self, path: str, output: BinaryIO) -> Iterator[bytes]:
        """One input as UTF-8. Its failure is reported here, and does not end the command."""
        try:
            with open_input(path) as file:
                status = os.fstat(file.fileno())
                is_regular = stat.S_ISREG(status.st_mode)
                if is_regular and os.path.sameopenfile(file.fileno(), output.fileno()):
                    raise OSError("is also the output; use -o to convert a file in place")
                transcoder = Transcoder(path, self._options)
                yield from transcoder.transcode(Source(self._chunks(file), open_source(file).wait))
        except (OSError, BinaryDataError, DecodeError) as error:
            self._reporter.fail(path, error)
            return
        is_only_copy = self._replaced and os.path.samestat(status, self._replaced)
        if is_only_copy and (doubt := transcoder.doubt()):
            self._reporter.fail(path, f"{doubt}, so the original is kept; {OVERRIDE}")
            return
        self._reporter.doubt(path, transcoder.weakest)
        self._reporter.replaced(path, transcoder.replacements)
        if len(transcoder.encodings) > 1:
            self._reporter.warn(path, f"has parts in {', '.join(transcoder.encodings)}")

    def _chunks(self, file: BufferedReader) -> Iterator[bytes]:
        for chunk in chunks_of(file, decompress=self._decompress):
            self._reporter.advance(len(chunk))
            yield chunk
