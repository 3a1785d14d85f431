"""Showing a person the ways to read a file that is in doubt, and how to choose one."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.readings import Reading
from stream_detect._cli.reports import excerpt, percent
from stream_detect._editing.matching import shared_start
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection
from stream_detect._sync.lookahead import FileDecoder

_MOST_ALTERNATIVES = 3
#: After the first alternative, none is shown that is less likely than this.
_NEGLIGIBLE = 0.001
#: Readings are compared on about so many bytes.
_MOST_COMPARED = 1 << 22
_LINE_END = r"[\r\n]"


class Rival(NamedTuple):
    """One way to read a file that is in doubt."""

    encoding: str
    confidence: float
    #: Parts of the lines that the rivals disagree on, as this one reads them.
    sample: str


def lines_beyond_ascii(file: WholeFile) -> bytes:
    """Each line once. In a file of one encoding, they are all that depends on it."""
    lines: dict[bytes, None] = {}
    for chunk in file.chunks():
        if not chunk.isascii():
            lines |= dict.fromkeys(line for line in chunk.splitlines(True) if not line.isascii())
        if sum(map(len, lines)) > _MOST_COMPARED:
            break
    return b"".join(lines)


def _bytes_around(reading: Reading, offset: int) -> bytes:
    """Whole spans, so that no character is cut."""
    with reading.file.open() as file:
        spans = iter(FileDecoder(file, reading.options).next_span, None)
        return b"".join(span.data for span in spans if abs(span.offset - offset) < _MOST_COMPARED)


def rivals_of(
    reading: Reading, answers: Sequence[Detection], choose: Callable[[str], DecoderOptions]
) -> tuple[Rival, ...]:
    """The answers that a user can choose, each with the text that choosing it would give."""
    # Most runs meet no doubt, and need not wait for this import.
    from stream_detect._document import as_chosen

    if not (answers and (span := reading.weakest_span)):
        return ()
    # An order reads each line by itself. Among candidates, the lines around it count too.
    is_order = choose(str(answers[0].encoding)).get("encoding")
    data = lines_beyond_ascii(reading.file) if is_order else _bytes_around(reading, span.offset)
    texts: dict[str, Detection] = {}
    for answer in answers[: 1 + _MOST_ALTERNATIVES]:
        if len(texts) < 2 or answer.confidence >= _NEGLIGIBLE:
            chosen = as_chosen(data, choose(str(answer.encoding)))
            if chosen and chosen.replacements.total <= reading.replacements.total:
                texts.setdefault(chosen.text, answer)
    weakest = next((line for line in span.text.splitlines() if not line.isascii()), "")
    pairs = zip(texts.values(), _samples(list(texts), weakest), strict=True)
    return tuple(Rival(str(one.encoding), one.confidence, sample) for one, sample in pairs)


def _samples(texts: list[str], weakest: str) -> Iterator[str]:
    """The same lines of each text: enough to tell any two apart, the least sure first."""
    rows = dict.fromkeys(zip(*(re.split(_LINE_END, text) for text in texts), strict=False))
    ranked = sorted(rows, key=lambda row: (row[0].isascii(), weakest not in "".join(row)))
    places: dict[tuple[str, ...], int] = {}
    for one, other in combinations(range(len(texts)), 2):
        if row := next((row for row in (*places, *ranked) if row[one] != row[other]), None):
            places.setdefault(row, shared_start(row[one], row[other]))
    for index in range(len(texts)):
        yield " | ".join(excerpt(row[index], at) for row, at in (places or {ranked[0]: 0}).items())


def listed(rivals: Sequence[Rival]) -> Iterator[str]:
    labels = [f"{rival.encoding} ({percent(rival.confidence)})" for rival in rivals]
    for label, rival in zip(labels, rivals, strict=True):
        yield f"    as {label + ':':{max(map(len, labels)) + 1}} {rival.sample}"


def as_argument(path: str) -> str:
    """A path that a command will not take for an option."""
    return os.path.join(os.curdir, path) if path.startswith("-") else path


def command_line(start: list[str], options: Mapping[str, object], end: list[str]) -> str:
    """To be pasted into a shell. It has those of the options that are set."""
    words = ["stream-detect", *start]
    for name, value in options.items():
        if value not in (None, "") and value is not False:
            words.append(f"--{name.replace('_', '-')}")
            if value is not True:
                words.append(",".join(value) if isinstance(value, list) else str(value))
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline([*words, *end])
    return " ".join(map(_quoted, [*words, *end]))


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
