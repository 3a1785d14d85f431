"""Text to lines, without I/O.

Only LF, CRLF and CR end a line. `str.splitlines` would also break at form feeds, U+0085 and
U+2028, which are ordinary content in a log.
"""

import re
from collections import deque
from io import StringIO

from stream_detect._errors import LineTooLongError

DEFAULT_MAX_LINE = 16 * 1024 * 1024

_LINE_END = re.compile(r"\r\n?|\n")


class LineSplitter:
    """`feed` it text, then `take` lines until there are none.

    `after_cr` and `skipping` describe the text before the first `feed`, to join in mid-stream.
    """

    def __init__(
        self,
        *,
        keepends: bool = False,
        max_line: int = DEFAULT_MAX_LINE,
        after_cr: bool = False,
        skipping: bool = False,
    ) -> None:
        if max_line < 1:
            raise ValueError(f"max_line must be at least 1, not {max_line!r}")
        self._keepends = keepends
        self._max_line = max_line
        self._after_cr = after_cr
        self._dropping = skipping
        self._unfinished = StringIO()
        # An empty list stands for the end of a line that was too long.
        self._batches: deque[list[str] | LineTooLongError] = deque()
        #: With `keepends`, a line has ended in CR and the next character may still belong to it.
        self.awaits_lf = False
        #: How many lines have been taken or skipped.
        self.passed = 0
        #: The line after those has been reported as too long, and its end is still to come.
        self.skipping = skipping

    def feed(self, text: str) -> None:
        if not text:
            return
        if self._after_cr:
            self._after_cr = False
            text = text.removeprefix("\n")
        elif self.awaits_lf:
            self.awaits_lf = False
            text = "\r" + text
        if text.endswith("\r"):
            if self._keepends:
                self.awaits_lf = True
                text = text[:-1]
            else:
                self._after_cr = True
        self._add(text)

    def take(self) -> list[str]:
        """The next lines, if any. Raises `LineTooLongError` in the place of each such line."""
        self._pass_skipped_line()
        if not self._batches:
            return []
        batch = self._batches.popleft()
        if isinstance(batch, LineTooLongError):
            self.skipping = True
            self._pass_skipped_line()
            raise batch
        self.passed += len(batch)
        return batch

    def interrupt(self) -> str:
        """Something other than text comes next. Gives up the unfinished line's text so far."""
        self._after_cr = False
        if self.awaits_lf:
            self.awaits_lf = False
            self._add("\r")
        return self._take_unfinished()

    def close(self) -> None:
        if last_line := self.interrupt():
            self._batches.append([last_line])

    def _add(self, text: str) -> None:
        lines = self._split(text)
        rest = lines.pop()
        if lines:
            may_overflow = self._unfinished.tell() + len(text) > self._max_line
            if self._dropping:
                self._dropping = False
                self._batches.append([])
                del lines[0]
            elif self._unfinished.tell():
                self._unfinished.write(lines[0])
                lines[0] = self._take_unfinished()
            if may_overflow:
                self._queue_each(lines)
            elif lines:
                self._batches.append(lines)
        if rest and not self._dropping:
            self._unfinished.write(rest)
            if self._unfinished.tell() > self._max_line:
                self._unfinished = StringIO()
                self._dropping = True
                self._batches.append(self._too_long())

    def _split(self, text: str) -> list[str]:
        """The complete lines, and last whatever follows them."""
        if self._keepends:
            lines = StringIO(text, newline="").readlines()
            return [*lines, ""] if not text or text[-1] in "\r\n" else lines
        if "\r" not in text:
            return text.split("\n")
        lines = text.split("\r\n")
        if text.count("\r") == text.count("\n") == len(lines) - 1:
            return lines
        return _LINE_END.split(text)

    def _queue_each(self, lines: list[str]) -> None:
        start = 0
        for index, line in enumerate(lines):
            if len(line) > self._max_line and len(line.rstrip("\r\n")) > self._max_line:
                if start < index:
                    self._batches.append(lines[start:index])
                self._batches.extend((self._too_long(), []))
                start = index + 1
        if start < len(lines):
            self._batches.append(lines[start:])

    def _pass_skipped_line(self) -> None:
        if self.skipping and self._batches:
            self._batches.popleft()
            self.skipping = False
            self.passed += 1

    def _take_unfinished(self) -> str:
        text = self._unfinished.getvalue()
        self._unfinished = StringIO()
        return text

    def _too_long(self) -> LineTooLongError:
        return LineTooLongError(
            f"a line is longer than max_line={self._max_line} characters and is skipped; "
            "iterate again to go on after it, or raise max_line"
        )
