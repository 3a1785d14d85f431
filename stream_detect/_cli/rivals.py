"""Showing a person the ways to read a file that is in doubt, and how to choose one."""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence

from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.outcomes import Rival
from stream_detect._cli.reports import excerpt, name_as_text, percent, shared_length
from stream_detect._document import Document, read
from stream_detect._hints import DecoderOptions

_MOST_ALTERNATIVES = 3
#: After the first alternative, none is shown that is less likely than this.
_NEGLIGIBLE = 0.001


def rivals_for(file: WholeFile, options: DecoderOptions) -> tuple[Rival, ...]:
    return rivals_of(read(file.start(), **options))


def rivals_of(document: Document) -> tuple[Rival, ...]:
    """Our own reading comes before each group of rivals that first differ on the same line."""
    ours = document.result
    groups: dict[str, list[tuple[Rival, int]]] = {}
    for detection, current, other in document.alternatives()[:_MOST_ALTERNATIVES]:
        if groups and detection.confidence < _NEGLIGIBLE:
            break
        position = shared_length(current, other)
        rival = Rival(str(detection.encoding), detection.confidence, other)
        groups.setdefault(current, []).append((rival, position))
    rivals = []
    for current, group in groups.items():
        # The likeliest rival's difference is the one that most needs to be in view.
        position = group[0][1]
        readings = [Rival(str(ours.encoding), ours.confidence, current), *(one for one, _ in group)]
        rivals += [one._replace(sample=excerpt(one.sample, position)) for one in readings]
    return tuple(rivals)


def advice(rivals: Sequence[Rival], command: Sequence[str]) -> Iterator[str]:
    """Lines that show the rivals, and the command with which the user settles the doubt."""
    labels = [f"{rival.encoding} ({percent(rival.confidence)})" for rival in rivals]
    for label, rival in zip(labels, rivals, strict=True):
        yield f"    as {label + ':':{max(map(len, labels)) + 1}} {rival.sample}"
    yield f"    to settle it: stream-detect {_quoted([name_as_text(word) for word in command])}"


def kept_flags(arguments: Namespace) -> list[str]:
    """Those of the user's flags that a command which settles one file needs too."""
    names = "bom", "mixed", "decompress", "force", "no_backup"
    return [f"--{name.replace('_', '-')}" for name in names if getattr(arguments, name, False)]


def as_argument(path: str) -> str:
    """A path that a command will not take for an option."""
    return os.path.join(os.curdir, path) if path.startswith("-") else path


def _quoted(words: list[str]) -> str:
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline(words)
    return shlex.join(words)
