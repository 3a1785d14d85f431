"""`stream-detect explain`"""

import os
import shutil
import tempfile
import unicodedata
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.detect import summary
from stream_detect._cli.inputs import CHUNK_SIZE, open_input
from stream_detect._cli.reports import Reporter, percent, printable
from stream_detect._detect import detect_chunks
from stream_detect._hints import Hints
from stream_detect._prober import Prober
from stream_detect._result import Explanation
from stream_detect._sync.iterators import iter_decode

_HEADINGS = "encoding", "probability", "language", "machine", "ratio", "frequent", "neg/low/med/pos"
#: Characters shown before the first difference, and from it on.
_BEFORE, _AFTER = 10, 18


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="- is standard input")


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    try:
        with _seekable_input(arguments.file) as file:
            lines = list(_report(arguments.file, file, hints))
    except OSError as error:
        reporter.fail(arguments.file, error)
    else:
        print(*lines, sep="\n")


@contextmanager
def _seekable_input(path: str) -> Iterator[IO[bytes]]:
    with open_input(path) as file:
        if path != STANDARD_STREAM and file.seekable():
            yield file
            return
        with tempfile.SpooledTemporaryFile(CHUNK_SIZE) as copy:
            shutil.copyfileobj(file, copy)
            yield copy


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """All of the file, whatever else reads it meanwhile."""
    file.seek(0)
    while chunk := file.read(CHUNK_SIZE):
        position = file.tell()
        yield chunk
        file.seek(position)


def _report(path: str, file: IO[bytes], hints: Hints) -> Iterator[str]:
    result = detect_chunks(_chunks(file), **hints)
    yield summary(path, result)
    if result.encoding is None:
        yield "\nNo encoding makes text of it. If you know better, pass --encoding to cat."
        return
    if result.overruled:
        yield f"It is declared as {result.overruled}, which its bytes contradict."
    prober = Prober(**hints)
    for chunk in _chunks(file):
        prober.feed(chunk)
        if prober.done:
            break
    if prober.close().encoding != result.encoding:
        yield "Later bytes changed the answer; these are the candidates for its opening."
    explanations = prober.explain()
    yield from _table([_HEADINGS, *map(_row, explanations)])

    rivals = [one.detection.encoding for one in explanations]
    differences = [
        (rival, *difference)
        for rival in dict.fromkeys(rivals)
        if rival and rival != result.encoding
        if (difference := _first_difference(file, result.encoding, rival))
    ]
    if differences:
        yield from _table(
            [("rival", "line", f"as {result.encoding}", "as the rival"), *differences]
        )
        yield "\nTo choose another: stream-detect cat --encoding NAME FILE"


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


def _first_difference(file: IO[bytes], ours: str, theirs: str) -> tuple[str, str, str] | None:
    """The number of the first line that two encodings read differently, and both readings."""
    sources = [iter_decode(_chunks(file), encoding=name) for name in (ours, theirs)]
    texts = ["", ""]
    line, before = 1, ""
    while True:
        for side, source in enumerate(sources):
            if len(texts[side]) < CHUNK_SIZE:
                texts[side] += next(source, "")
        if not any(texts):
            return None
        if not (same := os.path.commonprefix(texts)):  # noqa: RUF071 (texts, not paths)
            break
        line += same.count("\n")
        before = (before + same).rpartition("\n")[2][-_BEFORE:]
        texts = [text[len(same) :] for text in texts]
    left, right = (before + text[:_AFTER].partition("\n")[0].rstrip("\r") for text in texts)
    return str(line), printable(left), printable(right)


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else unicodedata.category(char) != "Mn"
        for char in text
    )


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    yield ""
    for row in rows:
        cells = zip(row, widths, strict=True)
        yield "  ".join(cell + " " * (width - _width(cell)) for cell, width in cells).rstrip()
