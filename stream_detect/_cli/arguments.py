"""The command line's grammar, and the hints that every subcommand takes."""

import importlib
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import takewhile
from typing import cast

from stream_detect import __version__
from stream_detect._hints import Hints, check_hints

STANDARD_STREAM = "-"

_COMMANDS = {
    "detect": "name the encoding of each file",
    "check": "list the text files that are not UTF-8, or that declare another encoding",
    "cat": "write files as UTF-8",
    "convert": "turn files and folder trees into UTF-8, leaving what is in doubt",
    "tail": "follow logs through rotation, as UTF-8",
    "explain": "show a line of a file as each likely encoding reads it",
}
_EXIT_CODES = (
    "exit codes: 0 done; 1 a file failed, was left unconverted or did not pass the check, or the "
    "output failed; 2 bad usage; 130 interrupted; 141 output pipe closed"
)


def _add_hints(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("hints").add_argument
    add("-e", "--encoding", metavar="NAME", help="the encoding, if you know it")
    add("--content-type", metavar="VALUE", help="the Content-Type header that came with the data")
    add("-l", "--language", metavar="TAG", help="the likely language, such as pl or ru_RU")
    add(
        "--candidates",
        metavar="A,B",
        type=lambda names: names.split(","),
        help="consider only these encodings",
    )
    add("--fallback", metavar="NAME", help="wins when the evidence is too weak (default: cp1252)")


def _parser(chosen: str | None) -> ArgumentParser:
    """Only the chosen subcommand gets its options, so that only its module is imported."""
    parser = ArgumentParser(
        prog="stream-detect",
        description="Name the encoding of files and streams, or turn them into UTF-8.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, epilog=_EXIT_CODES)
        if name == chosen:
            module = importlib.import_module(f"{__package__}.{name}")
            module.add_arguments(command)
            _add_hints(command)
            command.set_defaults(run=module.run, usage_error=command.error)
    return parser


def _files_marked(argv: Sequence[str]) -> Sequence[str]:
    """pre-commit puts file names last, with no `--` before one such as `-h`."""
    files = takewhile(os.path.isfile, reversed(argv))
    count = max((n for n, name in enumerate(files, 1) if name.startswith("-")), default=0)
    return [*argv[:-count], "--", *argv[-count:]] if count and "--" not in argv else argv


def parse(argv: Sequence[str] | None) -> tuple[Namespace, Hints]:
    """The options, with the subcommand's `run` and `usage_error(message)`, and the hints."""
    argv = sys.argv[1:] if argv is None else argv
    command = next((word for word in argv if word in _COMMANDS), None)
    arguments = _parser(command).parse_args(_files_marked(argv) if command == "check" else argv)
    given = {name: getattr(arguments, name) for name in Hints.__annotations__}
    hints = cast(Hints, {name: value for name, value in given.items() if value is not None})
    try:
        check_hints(**hints)
    except ValueError as error:
        arguments.usage_error(str(error).replace("encoding=", "--encoding"))
    return arguments, hints
