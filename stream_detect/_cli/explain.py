"""`stream-detect explain`"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import cast

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.detect import summary
from stream_detect._cli.inputs import WholeFile, open_input
from stream_detect._cli.readings import Reading
from stream_detect._cli.reports import Reporter, counted, percent, places_of
from stream_detect._cli.rivals import as_argument, command_line, listed, rivals_of
from stream_detect._detect import detect_chunks, explain
from stream_detect._document import choice_of
from stream_detect._encodings.readers import reader_for
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions, Hints
from stream_detect._result import Detection, Explanation
from stream_detect._sync.sources import chunks_of

#: Each reading is decoded in memory, so only so much of a file is compared.
_MOST_COMPARED = 16 << 20
_HEADINGS = "encoding", "probability", "language", "machine", "ratio", "frequent", "neg/low/med/pos"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="- is standard input")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="add the model's statistics for each candidate"
    )


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    path = arguments.file
    try:
        with open_input(path) as file:
            start, chunks = bytearray(), chunks_of(file)
            while len(start) <= _MOST_COMPARED and (chunk := next(chunks, b"")):
                start += chunk
            result = detect_chunks(chain([bytes(start)], chunks), **hints)
    except OSError as error:
        reporter.fail(path, error)
        return
    reporter.print(summary(path, result))
    if result.encoding is None:
        reporter.print("No encoding makes text of it.")
        reporter.print("Pass -z to cat if it is compressed, or --encoding if you know better.")
        return
    data = bytes(start[:_MOST_COMPARED])
    if len(data) < len(start):
        reporter.print(f"What follows is about its first {_MOST_COMPARED >> 20} MiB.")
        # A character that is cut in half would pass for damage.
        data = data[: reader_for(result.encoding).decode(data, False)[1]]
    for line in _readings(path, data, result, hints):
        reporter.print(line)
    if arguments.verbose:
        print("\n" + _table([_HEADINGS, *map(_row, explain(data, **hints))]))


def _readings(path: str, data: bytes, result: Detection, hints: Hints) -> Iterator[str]:
    if result.overruled:
        yield f"It is declared as {result.overruled}, which its bytes contradict."
    try:
        reading = Reading(WholeFile(path, data=data), cast(DecoderOptions, hints))
    except BinaryDataError:
        yield "It starts with binary data."
        return
    if len(reading.encodings) > 1:
        sizes = counted(Counter(reading.source.engine.encodings))
        yield f"It has bytes in several encodings ({sizes}). cat reads each part in its own."
    if reading.replacements:
        yield f"Bytes that nothing explains become U+FFFD {places_of(reading.replacements)}."
    choose = partial(choice_of, encodings=reading.encodings)
    rivals = rivals_of(reading, reading.legacy_readings(), choose)
    if len(rivals) < 2:
        yield "No likely encoding reads it otherwise."
        return
    choice = choose(rivals[0].encoding)
    yield f"Choose the reading that looks right, and give its name to --{next(iter(choice))}:"
    yield from listed(rivals)
    if path == STANDARD_STREAM:
        yield f"    pipe the same input to: {command_line(['cat'], choice, [])}"
    else:
        yield f"    to settle it: {command_line(['cat'], choice, [as_argument(path)])}"


def _row(explanation: Explanation) -> tuple[str, ...]:
    detection, valid, ratio, frequent, total, categories = explanation
    return (
        detection.encoding or "binary",
        percent(detection.confidence),
        detection.language or "-",
        "valid" if valid else "error",
        f"{ratio:.2f}" if total else "-",
        f"{frequent}/{total}" if total else "-",
        "/".join(map(str, categories)) if categories else "-",
    )


def _table(rows: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
