"""`stream-detect detect`"""

from argparse import ArgumentParser, Namespace

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.inputs import add_decompress_option, open_input
from stream_detect._cli.reports import Reporter, percent, shown_name
from stream_detect._cli.walking import add_ignore_options, files_to_read
from stream_detect._compression import UnsupportedArchive
from stream_detect._detect import detect_chunks
from stream_detect._hints import Hints
from stream_detect._result import BINARY, Detection
from stream_detect._sync.sources import chunks_of


def summary(path: str, result: Detection) -> str:
    if result.encoding is None:
        return f"{shown_name(path)}: binary"
    details = filter(None, (percent(result.confidence), result.language, result.evidence))
    return f"{shown_name(path)}: {result.encoding} ({', '.join(details)})"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="PATH", help="files or folders (default: standard input)"
    )
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="one JSON object for each file")
    style.add_argument("--minimal", action="store_true", help="only the encodings' names")
    add_decompress_option(parser)
    add_ignore_options(parser)


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    paths = files_to_read(arguments.files or [STANDARD_STREAM], arguments, reporter)
    with reporter.progress(len(paths), "file"):
        for path in paths:
            reporter.advance(1)
            try:
                with open_input(path, decompress=arguments.decompress) as file:
                    result = detect_chunks(chunks_of(file), **hints)
            except UnsupportedArchive:
                result = BINARY
            except OSError as error:
                reporter.fail(path, error)
                continue
            if arguments.json:
                reporter.print_json(path, result._asdict())
            elif arguments.minimal:
                reporter.print(result.encoding or "binary")
            else:
                reporter.print(summary(path, result))
            reporter.doubt(path, result)
    reporter.note_ignored()
