"""What `check` has to say of a file that is not plainly UTF-8."""

import json
import re
from typing import NamedTuple, cast

from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.readings import Reading
from stream_detect._cli.reports import (
    count_lines,
    excerpt,
    name_as_text,
    percent,
    printable,
    shared_length,
    shown_name,
)
from stream_detect._cli.utf8 import Validity, outdated_label_in
from stream_detect._decoding.spans import Span
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions, Hints

#: Characters that are kept on each side of the first place that is not UTF-8.
_CONTEXT = 100


class Finding(NamedTuple):
    line: int
    #: The likely encoding of that line. It is UTF-8 if the line is only damaged or mislabelled.
    encoding: str
    confidence: float
    #: The label, if the trouble is a declaration.
    declared: str | None
    text: str

    def as_text(self, path: str) -> str:
        if self.declared:
            trouble = f"declares {self.declared}"
        elif self.encoding == "utf-8":
            trouble = "damaged utf-8"
        else:
            trouble = f"{self.encoding} ({percent(self.confidence)})"
        return f"{shown_name(path)}:{self.line}: {trouble}: {printable(self.text)}"

    def as_json(self, path: str) -> str:
        return json.dumps({"path": name_as_text(path), **self._asdict()})


def examine(file: WholeFile, validity: Validity, hints: Hints) -> Finding | None:
    """None for binary data, and for text that turns out to be UTF-8 and to say nothing else."""
    first = _FirstForeignLine()
    try:
        reading = Reading(file, cast(DecoderOptions, hints), first.watch)
    except BinaryDataError:
        return None
    if reading.is_binary:
        return None
    if first.span and validity not in (Validity.ASCII, Validity.UTF8):
        encoding, confidence = str(first.span.detection.encoding), first.span.detection.confidence
        if len(reading.encodings) == 1:
            # A later letter may have told which of two similar encodings it is.
            encoding, confidence = reading.encodings[0], reading.weakest.confidence
        return Finding(first.line_number, encoding, confidence, None, first.text)
    if outdated := outdated_label_in(file, is_ascii=reading.encodings == ["ascii"]):
        line = re.split(r"[\r\n]", outdated.text_so_far)[-1]
        return Finding(
            count_lines(outdated.text_so_far.encode()) + 1,
            reading.encodings[0],
            reading.weakest.confidence,
            outdated.label,
            excerpt(line, line.find(outdated.label)),
        )
    return None


class _FirstForeignLine:
    """Watches a file's spans for the first text whose bytes are not its UTF-8."""

    def __init__(self) -> None:
        self.span: Span | None = None
        self.line_number = 1
        #: The text on each side of that place.
        self._before = self._after = ""

    def watch(self, span: Span) -> None:
        if self.span:
            self._after += span.text[: _CONTEXT - len(self._after)]
            return
        same = span.text.encode()
        if same != span.data and not (span.is_bom and span.detection.encoding == "utf-8"):
            self.span = span
            same = same[: shared_length(same, span.data)]
        text = same.decode(errors="ignore")
        is_split_crlf = self._before.endswith("\r") and text.startswith("\n")
        self.line_number += count_lines(same) - is_split_crlf
        self._before = (self._before + text)[-_CONTEXT:]
        self._after = span.text[len(text) : len(text) + _CONTEXT]

    @property
    def text(self) -> str:
        before, after = re.split(r"[\r\n]", self._before)[-1], re.split(r"[\r\n]", self._after)[0]
        return excerpt(before + after, len(before))
