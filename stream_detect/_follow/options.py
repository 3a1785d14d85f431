"""What `tail`, `follow` and the command are told about the text, checked once."""

import re
from collections.abc import Callable
from functools import partial
from typing import Unpack

from stream_detect._follow.chunks import Chunk
from stream_detect._follow.file_lines import FileEvents, FileLines, Multiline
from stream_detect._follow.files import LogFile
from stream_detect._follow.joining import LastLines
from stream_detect._hints import DecoderOptions
from stream_detect._streams.lines import DEFAULT_MAX_LINE
from stream_detect._streams.pipeline import LINE_DELAY, LinePipeline, checked_delay
from stream_detect._tuning import LONGEST_EVENT


class Options:
    def __init__(
        self,
        *,
        keepends: bool = False,
        max_line: int = DEFAULT_MAX_LINE,
        max_delay: float | None = None,
        delimiter: str | None = None,
        multiline: str | re.Pattern[str] | None = None,
        **options: Unpack[DecoderOptions],
    ) -> None:
        options.setdefault("mixed", True)
        # A log that starts by quoting a meta tag is not a web page.
        options["content_type"] = options.get("content_type") or "text/plain"
        if (candidates := options.get("candidates")) and not isinstance(candidates, str):
            options["candidates"] = list(candidates)
        self.new_pipeline = partial(
            LinePipeline,
            max_delay=checked_delay(max_delay, LINE_DELAY),
            keepends=keepends,
            max_line=max_line,
            delimiter=delimiter,
            refuse_binary=False,
            **options,
        )
        # So that bad options fail here, and not at the first file.
        self.new_pipeline()
        self.nuls_are_text = "\0" in (delimiter or "")
        #: Whether lines are wanted with their offsets.
        self.wants_records = False
        self._delimiter = delimiter
        self._multiline = None
        if multiline is not None:
            separator = "" if keepends else delimiter or "\n"
            self._multiline = Multiline(
                _compile(multiline), separator, min(max_line, LONGEST_EVENT)
            )

    def last_lines(self, lines: int) -> Callable[[LogFile], int]:
        return LastLines(lines, partial(self.new_pipeline, keepends=False), self._delimiter).find

    def open_lines(self, first: Chunk) -> FileLines:
        pipeline = self.new_pipeline()
        pipeline.wants_records = self.wants_records
        if self._multiline:
            return FileEvents(first, pipeline, self._delimiter, self._multiline)
        return FileLines(first, pipeline, self._delimiter)


def _compile(multiline: str | re.Pattern[str]) -> re.Pattern[str]:
    try:
        pattern = re.compile(multiline)
    except re.error as error:
        raise ValueError(f"multiline is not a regular expression: {error}") from None
    if not isinstance(pattern.pattern, str):
        raise TypeError("multiline is matched against text, so it cannot be bytes")
    return pattern
