"""Which paths in a folder are ignored: those that `--exclude` or a `.gitignore` matches."""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gitmatch import Regex


class _Matcher:
    """Many patterns as two regular expressions, since trying each in turn is slower than reading.

    Most patterns speak only of a name, and are far quicker to try on that than on the whole path.
    """

    def __init__(self, patterns: "list[Regex[str]]") -> None:
        self._patterns = patterns
        on_name: list[str] = []
        on_path: list[str] = []
        for number, pattern in reversed(list(enumerate(patterns))):
            has_folders = "/" in pattern.pattern.rstrip("/")
            # The empty group at the end tells which pattern it was that matched.
            (on_path if has_folders else on_name).append(rf"{pattern.regex}\Z(?P<p{number}>)")
        self._on_name, self._on_path = (
            re.compile("|".join(one) or "(?!)") for one in (on_name, on_path)
        )

    def ignores(self, path: str) -> bool | None:
        """The last pattern that matches decides. None if there is none."""
        matches = self._on_name.match(path.rpartition("/")[2]), self._on_path.match(path)
        if not any(matches):
            return None
        number = max(int(str(match.lastgroup)[1:]) for match in matches if match)
        return not self._patterns[number].negative


class Patterns(NamedTuple):
    """The patterns of one file, and how a path from the walk is made relative to that file."""

    for_files: _Matcher
    for_folders: _Matcher
    #: So many characters are cut from the path's start, and `prefix` is put in their place.
    cut: int
    prefix: str


def is_ignored(path: str, is_folder: bool, layers: Sequence[Patterns]) -> bool:
    """As in git, the innermost layer that says anything about the path decides."""
    path = path.replace(os.sep, "/")
    for for_files, for_folders, cut, prefix in reversed(layers):
        verdict = (for_folders if is_folder else for_files).ignores(prefix + path[cut:])
        if verdict is not None:
            return verdict
    return False


def excluded(lines: Sequence[str], folder: str) -> list[Patterns]:
    """A pattern of `--exclude` may start at the folder that was named, or at the current one."""
    inside = _patterns([line.removeprefix("./") for line in lines], folder)
    start = os.path.normpath(folder).replace(os.sep, "/")
    return [inside] if start == os.curdir else [inside._replace(prefix=f"{start}/"), inside]


def own_gitignore(folder: str) -> Patterns:
    return _patterns(_lines(os.path.join(folder, ".gitignore")), folder)


def inherited_gitignores(folder: str) -> list[Patterns]:
    """If the folder is in a git repository, the patterns that hold for it from further up."""
    # Each file, innermost first, with the way from its folder down to ours.
    files = []
    current, prefix = os.path.realpath(folder), ""
    while not os.path.exists(os.path.join(current, ".git")):
        current, name = os.path.split(current)
        if not name:
            return []
        prefix = f"{name}/{prefix}"
        files.append((os.path.join(current, ".gitignore"), prefix))
    files.append((os.path.join(current, ".git", "info", "exclude"), prefix))
    return [
        _patterns(lines, folder)._replace(prefix=prefix)
        for file, prefix in reversed(files)
        if os.path.isfile(file) and (lines := _lines(file))
    ]


def _lines(path: str) -> list[str]:
    # Like git, take the bytes for those of file names, and drop a BOM.
    with open(path, "rb") as file:
        lines = file.read().removeprefix(codecs.BOM_UTF8).splitlines()
    return [os.fsdecode(line) for line in lines if line and not line.startswith(b"#")]


def _patterns(lines: Iterable[str], folder: str) -> Patterns:
    # The import takes as long as checking a thousand files, so it waits until it is needed.
    from gitmatch import InvalidPatternError, pattern2regex

    patterns = []
    for line in lines:
        # Git passes over a malformed pattern too.
        with suppress(InvalidPatternError):
            # To git, a leading `/**` means any depth, as `**` does. The library takes it for `/*`.
            if pattern := pattern2regex(re.sub(r"^(!?)/(?=\*\*(?:/|$))", r"\1", line)):
                patterns.append(pattern)
    for_files = [pattern for pattern in patterns if not pattern.dir_only]
    return Patterns(_Matcher(for_files), _Matcher(patterns), len(folder), "")
