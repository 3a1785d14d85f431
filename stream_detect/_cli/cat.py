"""`stream-detect cat`"""

import errno
import os
import stat
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from typing import BinaryIO, cast

from stream_detect._atomic import drafting
from stream_detect._cli import git
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.conversion import replacing
from stream_detect._cli.conversion.verdicts import Rules, Status, add_overwriting_options, judge
from stream_detect._cli.inputs import WholeFile, add_decompress_option, open_input
from stream_detect._cli.readings import Transcoder
from stream_detect._cli.reports import Reporter
from stream_detect._cli.rivals import as_argument
from stream_detect._cli.signals import exiting_on_signals
from stream_detect._errors import BinaryDataError, DecodeError
from stream_detect._hints import DecoderOptions, Hints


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
        old, mode = self._old, replacing.PRIVATE if self._old else 0o666
        with exiting_on_signals(), drafting(target, mode=mode) as draft:
            self.copy_all(draft.file)
            if self._reporter.failed:
                return
            if not old:
                draft.commit(durable=False)
            elif not (self._overwrites_input or os.access(target, os.W_OK)):
                # It would get no backup, and renaming over it asks only the folder's permission.
                self._reporter.fail(self._arguments.output, os.strerror(errno.EACCES))
            elif not (self._overwrites_input and replacing.have_same_bytes(draft.path, target)):
                replacing.copy_attributes(target, old.status, draft)
                os.utime(draft.path)
                backup = self._overwrites_input and not self._arguments.no_backup
                replacing.replace(draft, target, old.status, backup=backup)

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
            status = os.stat(0 if path == STANDARD_STREAM else path)
            if stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.stat(output.fileno())):
                raise OSError("is also the output; use -o to convert a file in place")
            if self._old and os.path.samestat(status, self._old.status):
                yield from self._judged(path, self._old)
            else:
                with open_input(path, decompress=self._arguments.decompress) as file:
                    yield from self._streamed(path, file)
        except (OSError, BinaryDataError, DecodeError) as error:
            self._reporter.fail(path, error)

    def _streamed(self, path: str, file: BufferedIOBase) -> Iterator[bytes]:
        options = self._options | {"errors": "strict" if self._arguments.strict else "replace"}
        transcoder = Transcoder(file, path, options)
        yield from transcoder.transcode(lambda span: self._reporter.advance(len(span.data)))
        self._reporter.doubt(path, transcoder.weakest)
        self._reporter.replaced(path, transcoder.source.engine.replacements)
        if len(transcoder.encodings) > 1:
            self._reporter.warn(path, f"has parts in {', '.join(transcoder.encodings)}")

    def _judged(self, path: str, file: WholeFile) -> Iterable[bytes]:
        """The input that the output will replace must pass the tests that `convert` sets."""
        self._overwrites_input = True
        arguments = self._arguments
        bom = None if file.is_installer_script() and path == self._paths[0] else False
        rules = Rules(self._options, arguments.min_confidence, arguments.force, bom)
        if reason := git.recoded_files([file.path]).get(file.path):
            raise OSError(f"is left for git to recode, because of {reason}")
        outcome, pieces = judge(file, rules, is_named=True, neighbours={})
        if outcome.status is Status.BINARY:
            raise OSError("binary data, which is not overwritten")
        if pieces is None:
            self._reporter.fail(path, str(outcome.reason))
            # The command converts only this file, since --encoding would hold for every input.
            output = as_argument(arguments.output)
            for line in outcome.advice(["cat"], arguments, [output, "-o", output]):
                self._reporter.note(line)
        return pieces or ()
