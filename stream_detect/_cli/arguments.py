"""The command line's grammar."""

import argparse
from collections.abc import Sequence

from stream_detect._hints import Hints, check_hints

STANDARD_STREAM = "-"

_EXIT_CODES = (
    "exit codes: 0 done, 1 an input or the output failed, 2 bad usage, "
    "130 interrupted, 141 output pipe closed"
)


def _hint_options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument_group("hints").add_argument
    add("-e", "--encoding", metavar="NAME", help="use this encoding; no detection")
    add("--content-type", metavar="VALUE", help="the Content-Type header that came with the data")
    add("-l", "--language", metavar="TAG", help="the likely language, such as pl or ru_RU")
    add(
        "--candidates",
        metavar="A,B",
        type=lambda names: names.split(","),
        help="consider only these encodings",
    )
    add("--fallback", metavar="NAME", help="wins when the evidence is too weak (default: cp1252)")
    return parser


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stream-detect",
        description="Name the encoding of files and streams, or turn them into UTF-8.",
        epilog=_EXIT_CODES,
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=purpose, description=purpose, epilog=_EXIT_CODES, parents=[_hint_options()]
        )

    detect = command("detect", "name the encoding of each file")
    detect.add_argument(
        "files", nargs="*", metavar="PATH", help="files or folders (default: standard input)"
    )
    style = detect.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="one JSON object for each file")
    style.add_argument("--minimal", action="store_true", help="only the encodings' names")

    cat = command("cat", "write files as UTF-8")
    cat.add_argument("files", nargs="*", metavar="FILE", help="default: standard input")
    cat.add_argument("-o", "--output", metavar="FILE", help="replace FILE, if all goes well")
    cat.add_argument("--strict", action="store_true", help="fail at a byte that nothing explains")
    cat.add_argument("--mixed", action="store_true", help="follow moves between legacy encodings")

    tail = command("tail", "follow logs through rotation, as UTF-8")
    tail.add_argument("files", nargs="+", metavar="FILE")
    tail.add_argument(
        "--from-end", action="store_true", help="show only lines that are yet to come"
    )

    explain = command("explain", "show the leading candidates and where their texts differ")
    explain.add_argument("file", metavar="FILE", help="- is standard input")
    return parser


def parse(argv: Sequence[str] | None) -> tuple[argparse.Namespace, Hints]:
    parser = _parser()
    arguments = parser.parse_args(argv)
    hints = Hints(
        encoding=arguments.encoding,
        content_type=arguments.content_type,
        language=arguments.language,
        candidates=arguments.candidates,
        fallback=arguments.fallback,
    )
    try:
        check_hints(**hints)
    except ValueError as error:
        parser.error(str(error).replace("encoding=", "--encoding"))
    if arguments.command == "tail" and STANDARD_STREAM in arguments.files:
        parser.error("tail follows files; use cat for standard input")
    if arguments.command == "cat" and arguments.output == "":
        parser.error("-o needs a file name")
    return arguments, hints
