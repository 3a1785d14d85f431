"""`stream-detect cat`"""

import os
import stat
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from io import BufferedReader
from typing import BinaryIO, cast

from stream_detect._atomic import drafting
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.inputs import WholeFile, add_decompress_option, chunks_of, open_input
from stream_detect._cli.outcomes import Status
from stream_detect._cli.replacing import PRIVATE, copy_attributes, have_same_bytes, replace
from stream_detect._cli.reports import Reporter
from stream_detect._cli.rivals import advice, as_argument, kept_flags
from stream_detect._cli.signals import exiting_on_signals
from stream_detect._cli.transcoding import FILE_HOLD, Transcoder
from stream_detect._cli.verdicts import Rules, add_overwriting_options, judge
from stream_detect._decoding.engine import Event
from stream_detect._decoding.spans import Span
from stream_detect._errors import BinaryDataError, DecodeError
from stream_detect._hints import DecoderOptions, Hints
from stream_detect._streams.pipeline import TEXT_DELAY, TextPipeline
from stream_detect._sync.driving import next_batch
from stream_detect._sync.sources import Source, open_source


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="default: standard input")
    add("-o", "--output", metavar="FILE", help="write FILE, if all goes well; it may be an input")
    add("--strict", action="store_true", help="fail at a byte that nothing explains")
    add("--mixed", action="store_true", help="expect lines in several legacy encodings")
    add_decompress_option(parser)
    add_overwriting_options(parser)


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
        copier.write_file(os.path.realpath(path))
        if reporter.failed:
            reporter.warn(path, "not written")


class _Utf8Pipeline(TextPipeline):
    """Gives each piece as soon as it is safe, or has waited too long for a pipe."""

    def __init__(self, file_name: str, options: DecoderOptions) -> None:
        super().__init__(max_delay=TEXT_DELAY, **options)
        self.transcoder = Transcoder(self.engine, file_name, options.get("content_type"))

    def pieces(self, source: Source) -> Iterator[bytes]:
        try:
            while texts := next_batch(self, source):
                yield self.transcoder.encode("".join(texts))
        except (DecodeError, OSError):
            yield self.transcoder.encode("", final=True)
            raise
        yield self.transcoder.encode("", final=True)

    def _next_span(self) -> Span | Event:
        if isinstance(event := super()._next_span(), Span):
            self.transcoder.note(event)
        return event


class _Copier:
    def __init__(self, arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
        self._arguments, self._reporter = arguments, reporter
        self._paths = arguments.files or [STANDARD_STREAM]
        self._options = cast(DecoderOptions, {**hints, "mixed": arguments.mixed})
        #: The file that the output will take the place of, if there is one.
        self._old: WholeFile | None = None
        self._overwrites_input = False

    def write_file(self, target: str) -> None:
        if os.path.exists(target):
            self._old = WholeFile(target, decompress=self._arguments.decompress)
        old = self._old
        with exiting_on_signals(), drafting(target, mode=PRIVATE if old else 0o666) as draft:
            self.copy_all(draft.file)
            if self._reporter.failed:
                return
            if not old:
                draft.commit(durable=False)
            elif not (self._overwrites_input and have_same_bytes(draft.path, target)):
                copy_attributes(target, old.status, draft)
                os.utime(draft.path)
                backup = self._overwrites_input and not self._arguments.no_backup
                replace(draft, target, old.status, backup=backup)

    def copy_all(self, output: BinaryIO) -> None:
        is_measurable = not self._arguments.decompress and all(map(os.path.isfile, self._paths))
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
                if self._old and os.path.samestat(status, self._old.status):
                    yield from self._judged(path, self._old)
                else:
                    yield from self._streamed(path, file, is_regular)
        except (OSError, BinaryDataError, DecodeError) as error:
            self._reporter.fail(path, error)

    def _streamed(self, path: str, file: BufferedReader, is_regular: bool) -> Iterator[bytes]:
        options = self._options | {"errors": "strict" if self._arguments.strict else "replace"}
        if is_regular:
            options["max_hold"] = FILE_HOLD
        pipeline = _Utf8Pipeline(path, options)
        yield from pipeline.pieces(Source(self._chunks(file), open_source(file).wait))
        transcoder = pipeline.transcoder
        self._reporter.doubt(path, transcoder.weakest)
        self._reporter.replaced(path, pipeline.engine.replacements)
        if len(transcoder.encodings) > 1:
            self._reporter.warn(path, f"has parts in {', '.join(transcoder.encodings)}")

    def _judged(self, path: str, file: WholeFile) -> Iterable[bytes]:
        """The input that the output will replace must pass the tests that `convert` sets."""
        self._overwrites_input = True
        arguments = self._arguments
        rules = Rules(self._options, arguments.min_confidence, arguments.force, bom=False)
        outcome, pieces = judge(file, rules, is_named=True)
        if outcome.status is Status.BINARY:
            self._reporter.fail(path, "binary data, which is not overwritten")
        elif pieces is None:
            self._reporter.fail(path, str(outcome.reason))
            if outcome.rivals:
                for line in advice(
                    outcome.rivals, self._settling_command(outcome.rivals[0].encoding)
                ):
                    self._reporter.note(line)
        else:
            return pieces
        return ()

    def _settling_command(self, encoding: str) -> list[str]:
        """It converts only this file, since --encoding would hold for every input."""
        path = as_argument(self._arguments.output)
        return ["cat", *kept_flags(self._arguments), "--encoding", encoding, path, "-o", path]

    def _chunks(self, file: BufferedReader) -> Iterator[bytes]:
        for chunk in chunks_of(file, decompress=self._arguments.decompress):
            self._reporter.advance(len(chunk))
            yield chunk
