"""What the commands say on stderr: failures, doubts and progress."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from stream_detect._errors import BinaryDataError, DecodeError
from stream_detect._result import Detection, Replacements

if TYPE_CHECKING:
    from tqdm import tqdm

LOW_CONFIDENCE = 0.9
OVERRIDE = "compare with `stream-detect explain`, and override with --encoding"
_SECONDS_BEFORE_A_BAR = 1
#: Characters of a line that are shown: in all, and before the place of interest.
_EXCERPT, _LEAD_IN = 72, 24


def printable(text: str) -> str:
    """Spell out whatever could break a line or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def name_as_text(path: str) -> str:
    """A file's name, with any bytes that are not text spelled out."""
    return os.fsencode(path).decode(sys.getfilesystemencoding(), "backslashreplace")


def shown_name(path: str) -> str:
    return printable(name_as_text(path))


def excerpt(line: str, position: int = 0) -> str:
    """As much of a line as fits in a message, with the character at `position` in view."""
    start = max(min(position - _LEAD_IN, len(line) - _EXCERPT), 0)
    end = start + _EXCERPT
    return ("..." if start else "") + line[start:end].strip() + ("..." if line[end:] else "")


def count_lines(text: bytes) -> int:
    """The line ends in UTF-8 text, of all three kinds."""
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def counted(counts: Counter[str]) -> str:
    return ", ".join(f"{kind}: {count:,}" for kind, count in counts.most_common() if kind)


def percent(probability: float) -> str:
    """Rounded down, so that only certainty shows as 100%."""
    return f"{int(probability * 1000) / 10:g}%"


def places_of(replacements: Replacements) -> str:
    offset, value = replacements[0]
    places = "1 place" if replacements.total == 1 else f"{replacements.total} places"
    return f"in {places}, first {value.hex(' ')} at byte {offset}"


def cause(error: Exception) -> str:
    if isinstance(error, BinaryDataError):
        if error.format in ("gzip", "bzip2", "xz", "zstd", "zip"):
            return f"{error.format} data, not text; pass -z to read what is in it"
        if error.format:
            return f"binary data ({error.format}), not text"
        return "binary data, not text; pass --encoding if you know better"
    if isinstance(error, DecodeError):
        place = f"{error.object.hex(' ')} at byte {error.offset}"
        return f"{place} is not valid {error.encoding}; {OVERRIDE}"
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


class Reporter:
    def __init__(self) -> None:
        self.failed = False
        #: How many files and folders were ignored, for each reason.
        self.ignored: Counter[str] = Counter()
        self._bar: tqdm[NoReturn] | None = None

    def print(self, line: str) -> None:
        """Write a line of a report to stdout, clear of the progress bar."""
        if self._bar is not None and sys.stdout.isatty():
            self._bar.clear()
        print(printable(line), flush=True)

    def print_json(self, path: str, fields: Mapping[str, object]) -> None:
        self.print(json.dumps({"path": name_as_text(path), **fields}))

    def warn(self, path: str, message: str) -> None:
        self.note(f"stream-detect: {shown_name(path)}: {message}")

    def note(self, line: str) -> None:
        """Write a line to stderr, clear of the progress bar."""
        if self._bar is not None:
            self._bar.clear()
        print(printable(line), file=sys.stderr)

    def note_ignored(self) -> None:
        if self.ignored:
            self.note(f"stream-detect: ignored {self.ignored.total():,} ({counted(self.ignored)})")

    def fail(self, path: str, error: Exception | str) -> None:
        self.failed = True
        self.warn(path, error if isinstance(error, str) else cause(error))

    def doubt(self, path: str, result: Detection) -> bool:
        """Warn of an answer that may well be wrong, and return whether it was one."""
        if result.encoding and result.confidence < LOW_CONFIDENCE:
            sure = percent(result.confidence)
            self.warn(path, f"only {sure} sure of {result.encoding}; {OVERRIDE}")
        elif result.encoding and result.overruled:
            claim = f"declared as {result.overruled}, but its bytes are {result.encoding}"
            self.warn(path, f"{claim}; {OVERRIDE}")
        else:
            return False
        return True

    def replaced(self, path: str, replacements: Replacements) -> None:
        if replacements:
            self.warn(path, f"bytes replaced with U+FFFD {places_of(replacements)}; {OVERRIDE}")

    @contextmanager
    def progress(self, total: int | None, unit: str, wanted: bool = True) -> Iterator[None]:
        """Show what `advance` reports, if the work is long and a person is watching."""
        if not (wanted and sys.stderr.isatty()):
            yield
            return
        from tqdm import tqdm

        with tqdm(
            total=total, unit=unit, unit_scale=unit == "B", delay=_SECONDS_BEFORE_A_BAR, leave=False
        ) as self._bar:
            yield

    def advance(self, amount: int) -> None:
        if self._bar is not None:
            self._bar.update(amount)
