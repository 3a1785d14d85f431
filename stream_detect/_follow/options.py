"""What `tail`, `follow` and the command are told, checked once."""

import math
import re
from functools import partial
from time import time
from typing import NamedTuple, Unpack

from stream_detect._follow.files import LogFile
from stream_detect._follow.joining import LastLines
from stream_detect._follow.logs import Log
from stream_detect._hints import DecoderOptions
from stream_detect._streams.lines import DEFAULT_MAX_LINE
from stream_detect._streams.pipeline import LINE_DELAY, LinePipeline, checked_delay, reusable

#: Characters. A line that would make an event longer begins another.
LONGEST_EVENT = 1024 * 1024


class Multiline(NamedTuple):
    first_line: re.Pattern[str]
    #: What goes between an event's lines, and how many characters it may have.
    separator: str
    longest: int

    @classmethod
    def of(cls, first_line: str | re.Pattern[str], separator: str, max_line: int) -> "Multiline":
        try:
            pattern = re.compile(first_line)
        except re.error as error:
            raise ValueError(f"multiline is not a regular expression: {error}") from None
        if not isinstance(pattern.pattern, str):
            raise TypeError("multiline is matched against text, so it cannot be bytes")
        return cls(pattern, separator, min(max_line, LONGEST_EVENT))


class Options:
    def __init__(
        self,
        *,
        last_lines: int | None = None,
        ignore_older: float | None = None,
        partial_after: float | None = None,
        rotations: str | None = None,
        keepends: bool = False,
        max_line: int = DEFAULT_MAX_LINE,
        max_delay: float | None = None,
        delimiter: str | None = None,
        multiline: str | re.Pattern[str] | None = None,
        **options: Unpack[DecoderOptions],
    ) -> None:
        """With `last_lines`, the files that are there at the first start begin with so many."""
        for name, seconds in ("ignore_older", ignore_older), ("partial_after", partial_after):
            if seconds is not None and not seconds >= 0:
                raise ValueError(f"{name} must be zero or more seconds, not {seconds!r}")
        self.partial_after = math.inf if partial_after is None else partial_after
        self.last_lines, self._ignore_older = last_lines, ignore_older
        self.rotations, self.delimiter = rotations, delimiter
        options.setdefault("mixed", True)
        # A log that starts by quoting a meta tag is not a web page.
        options["content_type"] = options.get("content_type") or "text/plain"
        self.new_pipeline = partial(
            LinePipeline,
            max_delay=checked_delay(max_delay, LINE_DELAY),
            keepends=keepends,
            max_line=max_line,
            delimiter=delimiter,
            refuse_binary=False,
            **reusable(options),
        )
        # So that bad options fail here, and not at the first file.
        self.first_result = self.new_pipeline().engine.result
        self.nuls_are_text = "\0" in (delimiter or "")
        #: Whether a line that ends in CR waits for its LF, so that its ending and `end` are right.
        self.waits_for_lf = keepends or multiline is not None
        separator = "" if keepends else delimiter or "\n"
        self.multiline = None if multiline is None else Multiline.of(multiline, separator, max_line)

    def too_old(self) -> int:
        """A file modified before this time, in microseconds, is passed over."""
        return 0 if self._ignore_older is None else int(max(time() - self._ignore_older, 0) * 1e6)

    def find_start(self, log: Log, file: LogFile) -> int:
        """Where to begin in a live file whose lines so far are not all wanted."""
        is_recent = log.starts_at_end and file.stat().modified >= self.too_old()
        lines = (self.last_lines or 0) if is_recent else 0
        new_pipeline = partial(self.new_pipeline, keepends=False)
        return LastLines(lines, new_pipeline, self.delimiter).find(file)
