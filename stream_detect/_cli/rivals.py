"""Showing a person the ways to read a file that is in doubt, and how to choose one."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from stream_detect._cli.readings import Transcoder
from stream_detect._cli.reports import excerpt, percent
from stream_detect._editing.matching import shared_start
from stream_detect._result import Detection

_MOST_ALTERNATIVES = 3
#: After the first alternative, none is shown that is less likely than this.
_NEGLIGIBLE = 0.001
#: Readings are compared on about so many bytes.
_MOST_COMPARED = 1 << 22


class Rival(NamedTuple):
    """One way to read a file that is in doubt."""

    encoding: str
    confidence: float
    #: Parts of the lines that the rivals disagree on, as this one reads them.
    sample: str


def legacy_lines(chunks: Iterable[bytes], transcoder: Transcoder) -> bytes:
    """The lines that depend on the legacy encoding, each once. The least sure comes first."""
    lines: dict[bytes, None] = {}
    has_utf8 = "utf-8" in transcoder.encodings
    for chunk in chunks:
        lines |= dict.fromkeys(
            line
            for line in ([] if chunk.isascii() else chunk.splitlines())
            if not (line.isascii() or (has_utf8 and line.decode(errors="ignore").encode() == line))
        )
        if sum(map(len, lines)) > _MOST_COMPARED:
            break
    its_lines = span.data.splitlines() if (span := transcoder.weakest_span) else []
    weakest = next((line for line in its_lines if not line.isascii()), b"")
    return b"\n".join(sorted(lines, key=lambda line: weakest not in line))


def rivals_of(readings: Sequence[Detection], lines: bytes) -> tuple[Rival, ...]:
    """Each is shown once, and all on the same lines: enough of them to tell any two apart."""
    shown: dict[tuple[str, ...], Detection] = {}
    for reading in readings[: 1 + _MOST_ALTERNATIVES]:
        if len(shown) < 2 or reading.confidence >= _NEGLIGIBLE:
            text = [line.decode(str(reading.encoding), "replace") for line in lines.split(b"\n")]
            shown.setdefault(tuple(text), reading)
    places: dict[int, int] = {}
    for one, other in combinations(shown, 2):
        if all(one[number] == other[number] for number in places):
            number = next(number for number, line in enumerate(one) if line != other[number])
            places[number] = shared_start(one[number], other[number])
    return tuple(
        Rival(
            str(reading.encoding),
            reading.confidence,
            " | ".join(excerpt(text[number], at) for number, at in (places or {0: 0}).items()),
        )
        for text, reading in shown.items()
    )


def listed(rivals: Sequence[Rival]) -> Iterator[str]:
    labels = [f"{rival.encoding} ({percent(rival.confidence)})" for rival in rivals]
    for label, rival in zip(labels, rivals, strict=True):
        yield f"    as {label + ':':{max(map(len, labels)) + 1}} {rival.sample}"


def as_argument(path: str) -> str:
    """A path that a command will not take for an option."""
    return os.path.join(os.curdir, path) if path.startswith("-") else path


def command_line(words: Sequence[str]) -> str:
    """To be pasted into a shell."""
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline(["stream-detect", *words])
    return " ".join(["stream-detect", *map(_quoted, words)])


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # Every shell has `printf`, but drops a line feed from the end of what it prints.
    octal = "".join(
        character
        if character.isprintable() and character not in "%\\'"
        else "".join(f"\\{byte:03o}" for byte in os.fsencode(character))
        for character in word
    )
    return f"$'{octal}'" if word.endswith("\n") else f"\"$(printf '{octal}')\""
