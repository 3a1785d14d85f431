"""`stream-detect check`"""

import os
import re
from argparse import ArgumentParser, Namespace
from codecs import BOM_UTF8
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from stream_detect._cli import git, workers
from stream_detect._cli.arguments import STANDARD_STREAM
from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.reports import Reporter, count_lines, excerpt, percent, shown_name
from stream_detect._cli.walking import add_ignore_options, files_to_read
from stream_detect._editing.matching import shared_start
from stream_detect._editing.relabelling import false_label
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions, Hints
from stream_detect._result import SURE

if TYPE_CHECKING:
    from stream_detect._decoding.spans import Span

#: So many small files are checked in the time that it takes to start a pool of processes.
_BATCH_SIZE = 4096
#: Characters that are kept on each side of the first place that is not UTF-8.
_CONTEXT = 100
_LINE_END = r"[\r\n]"
_TROUBLES = {"utf-8": "damaged utf-8", "utf-8-sig": "starts with a BOM"}


class _Finding(NamedTuple):
    line: int
    #: The likely encoding of that line. It is UTF-8 if the line is only damaged or mislabelled.
    encoding: str
    confidence: float
    #: The label, if the trouble is a declaration.
    declared: str | None
    text: str

    def as_text(self, path: str) -> str:
        trouble = _TROUBLES.get(self.encoding, f"{self.encoding} ({percent(self.confidence)})")
        trouble = f"declares {self.declared}" if self.declared else trouble
        return f"{shown_name(path)}:{self.line}: {trouble}: {self.text}"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    parser.add_argument("--json", action="store_true", help="one JSON object for each file listed")
    parser.add_argument("--no-bom", action="store_true", help="also list UTF-8 that has a BOM")
    add_ignore_options(parser)
    workers.add_jobs_option(parser.add_argument)


def run(arguments: Namespace, hints: Hints, reporter: Reporter) -> None:
    if STANDARD_STREAM in arguments.paths and not os.path.isfile(STANDARD_STREAM):
        arguments.usage_error("check takes files; use detect for standard input")
    named = [os.path.join(".", one) if one == STANDARD_STREAM else one for one in arguments.paths]
    paths = files_to_read(named, arguments, reporter)
    check_one = partial(_check, hints, arguments.no_bom)
    pool = workers.running(check_one, paths, _BATCH_SIZE, arguments, reporter)
    findings = {}
    with pool as check, reporter.progress(len(paths), "file"):
        for path, result in zip(paths, check(paths), strict=True):
            reporter.advance(1)
            if isinstance(result, OSError):
                reporter.fail(path, result)
            elif result:
                findings[path] = result
    recoded = git.recoded_files(map(os.path.realpath, findings))
    for path, finding in findings.items():
        if recoded.get(os.path.realpath(path)) == git.ATTRIBUTE:
            reporter.ignored[git.ATTRIBUTE] += 1
        elif arguments.json:
            reporter.print_json(path, finding._asdict())
        else:
            reporter.print(finding.as_text(path))
    reporter.note_ignored()
    if listed := len(findings) - reporter.ignored.get(git.ATTRIBUTE, 0):
        reporter.failed = True
        reporter.note(
            f"stream-detect: listed {listed:,} of {len(paths):,} checked; `stream-detect convert "
            f"--in-place{' --no-bom' * arguments.no_bom} PATH` turns them into UTF-8"
        )


def _check(hints: Hints, no_bom: bool, path: str) -> _Finding | OSError | None:
    try:
        file = WholeFile(path)
        if encoding := file.plain_encoding():
            return _mislabelled(file, encoding, no_bom)
        return _examine(file, hints, no_bom)
    except BinaryDataError:
        return None
    except OSError as error:
        return error


def _examine(file: WholeFile, hints: Hints, no_bom: bool) -> _Finding | None:
    # A tree that passes seldom needs the detector, which takes a while to import.
    from stream_detect._cli.readings import Reading

    #: The first span whose bytes are not its UTF-8, and enough after it to show its line.
    spans: list[Span] = []

    def watch(span: "Span") -> None:
        if len(spans) < _CONTEXT and (spans or span.data not in (span.text.encode(), BOM_UTF8)):
            spans.append(span)

    reading = Reading(file, cast(DecoderOptions, hints), watch)
    if reading.is_binary:
        return None
    if not spans or (reading.is_legacy and file.is_valid_utf8()):
        return _mislabelled(file, "ascii" if reading.encodings == ["ascii"] else "utf-8", no_bom)
    first = spans[0]
    encoding, confidence, *_ = first.detection
    if len(reading.encodings) == 1:
        # A later letter may have told which of two similar encodings it is.
        encoding, confidence = reading.encodings[0], reading.weakest.confidence
    same = first.data[: shared_start(first.text.encode(), first.data)].decode(errors="ignore")
    after = "".join(span.text for span in spans).removeprefix(same)
    number, text = _line_at(file, first.offset + len(same.encode()), after)
    return _Finding(number, str(encoding), confidence, None, text)


def _mislabelled(file: WholeFile, encoding: str, no_bom: bool) -> _Finding | None:
    """For a file in UTF-8 or ASCII: a false declaration, or a BOM that is not wanted."""
    head, is_ascii = file.head(), encoding == "ascii"
    if place := false_label(head, file.path, is_ascii=is_ascii):
        start, label = place[0], head[slice(*place)].decode()
    elif no_bom and head.startswith(BOM_UTF8) and not file.needs_bom():
        start, label, encoding = 0, None, "utf-8-sig"
    else:
        return None
    number, text = _line_at(file, start, head[start:].decode("utf-8-sig", "ignore"))
    return _Finding(number, encoding, 1.0 if is_ascii else SURE, label, text)


def _line_at(file: WholeFile, offset: int, after: str) -> tuple[int, str]:
    """A line's number and text. The file is UTF-8 up to the offset, and `after` is read there."""
    number, start = 1, b""
    for chunk in file.chunks():
        start = chunk[:offset]
        number += count_lines(start)
        if (offset := offset - len(chunk)) < 0:
            break
    before = re.split(_LINE_END, start.decode("utf-8-sig", "ignore")[-_CONTEXT:])[-1]
    return number, excerpt(before + re.split(_LINE_END, after[:_CONTEXT])[0], len(before))
