"""`stream-detect explain`"""

import os
import unicodedata
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from mmap import mmap

from stream_detect._cli.detect import summary
from stream_detect._cli.inputs import CHUNK_SIZE, contents
from stream_detect._cli.reports import Reporter, percent, printable
from stream_detect._detect import detect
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
        data = contents(arguments.file)
    except OSError as error:
        reporter.fail(arguments.file, error)
        return
    result = detect(data, **hints)
    print(summary(arguments.file, result))
    if result.encoding is None:
        print("\nNo encoding makes text of it. If you know better, pass --encoding to cat.")
        return
    if result.overruled:
        print(f"It is declared as {result.overruled}, which its bytes contradict.")
    prober = Prober(**hints)
    prober.feed(data)
    if prober.close().encoding != result.encoding:
        print("Later bytes changed the answer; these are the candidates for its opening.")
    explanations = prober.explain()
    _print_table([_HEADINGS, *map(_row, explanations)])

    rivals = [one.detection.encoding for one in explanations]
    differences = [
        (rival, *difference)
        for rival in dict.fromkeys(rivals)
        if rival and rival != result.encoding
        if (difference := _first_difference(data, result.encoding, rival))
    ]
    if differences:
        _print_table([("rival", "line", f"as {result.encoding}", "as the rival"), *differences])
        print("\nTo choose another: stream-detect cat --encoding NAME FILE")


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


def _texts(data: bytes | mmap, encoding: str) -> Iterator[str]:
    chunks = (data[start : start + CHUNK_SIZE] for start in range(0, len(data), CHUNK_SIZE))
    return iter_decode(chunks, encoding=encoding)


def _first_difference(data: bytes | mmap, ours: str, theirs: str) -> tuple[str, str, str] | None:
    """The number of the first line that two encodings read differently, and both readings."""
    sources = _texts(data, ours), _texts(data, theirs)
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


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    print()
    for row in rows:
        cells = zip(row, widths, strict=True)
        print("  ".join(cell + " " * (width - _width(cell)) for cell, width in cells).rstrip())
