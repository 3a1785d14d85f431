"""Which paths are logs, by globs, and which are their rotations, by what rotators call them.

A name only makes a file a candidate. Its content says which file it is.
"""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from fnmatch import fnmatch
from functools import lru_cache
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple


def list_folder(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def nearest_folder(path: str) -> str:
    """`path` if it is a folder, or else the one in which the next step towards it will appear."""
    while not os.path.isdir(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _fits(name: str, part: str) -> bool:
    """As in a shell, a wildcard passes over hidden names."""
    return fnmatch(name, part) and (part.startswith(".") or not name.startswith("."))


def _remainders(names: Sequence[str], parts: Sequence[str]) -> Iterator[int]:
    """How many parts of a pattern are left after these names, for each way to match them."""
    if not names:
        yield len(parts)
    elif parts and parts[0] == "**":
        yield from _remainders(names, parts[1:])
        if _fits(names[0], "*"):
            yield from _remainders(names[1:], parts)
    elif parts and _fits(names[0], parts[0]):
        yield from _remainders(names[1:], parts[1:])


def _all_fit(names: Sequence[str], parts: Sequence[str]) -> bool:
    return 0 in _remainders(names, parts)


class Glob(NamedTuple):
    #: The folder before the first wildcard: as the caller spelled it, and absolute.
    spelled_root: str
    root: str
    parts: tuple[str, ...]

    @classmethod
    def of(cls, pattern: str, base: str) -> "Glob":
        """A relative `pattern` starts at the folder `base`."""
        parts = [*PurePath(pattern).parts]
        if parts[-1:] == ["**"]:
            parts.append("*")
        fixed = next((i for i, part in enumerate(parts) if glob.has_magic(part)), len(parts) - 1)
        spelled_root = os.path.join("", *parts[:fixed])
        return cls(spelled_root, absolute(spelled_root, base), tuple(parts[fixed:]))

    @classmethod
    def literal(cls, path: str) -> "Glob":
        folder, name = os.path.split(path)
        return cls(folder, folder, (glob.escape(name),))

    def matches(self, path: str) -> bool:
        return _all_fit(names_below(self.root, path), self.parts)

    def spell(self, path: str) -> str:
        """A matching path, relative if the pattern is."""
        return os.path.join(self.spelled_root, *names_below(self.root, path))

    def may_lead_through(self, folder: str) -> bool:
        if folder == self.root or names_below(folder, self.root):
            return True
        names = names_below(self.root, folder)
        return bool(names) and any(_remainders(names, self.parts))

    def folders(self, start: str | None = None) -> Iterator[str]:
        """Those in which a match may appear, or a folder that leads to one.

        With `start`, only that folder and those below it. Each is given before it is listed, so a
        caller that starts to watch it misses no subfolder.
        """
        if start is None or not names_below(self.root, start):
            start = nearest_folder(self.root)
            if start != self.root:
                yield start
                return
        elif not (self.may_lead_through(start) and self._may_enter(start)):
            return
        yield start
        for entry in list_folder(start) if len(self.parts) > 1 else ():
            if entry.is_dir():
                yield from self.folders(entry.path)

    def _may_enter(self, folder: str) -> bool:
        """Links could lead `**` in a circle, so only the other parts of a pattern follow them."""
        if not os.path.islink(folder):
            return os.path.isdir(folder)
        names = names_below(self.root, folder)
        is_named = any(
            part != "**" and _all_fit(names, self.parts[: index + 1])
            for index, part in enumerate(self.parts[:-1])
        )
        return is_named and os.path.isdir(folder)


@lru_cache(1024)
def files_or_folder(pattern: str, base: str) -> tuple[Glob, ...]:
    """What a value of `rotations=` names. Without a wildcard, it may be a folder."""
    patterns = [pattern] if glob.has_magic(pattern) else [pattern, os.path.join(pattern, "*")]
    return tuple(Glob.of(each, base) for each in patterns)


def names_below(folder: str, path: str) -> list[str]:
    """The steps from `folder` down to `path`, or none if it does not lie there."""
    prefix = folder if folder.endswith(os.sep) else folder + os.sep
    return path[len(prefix) :].split(os.sep) if path.startswith(prefix) else []


def absolute(path: str, base: str) -> str:
    """Unlike `abspath`, right where `..` follows a link."""
    joined = PurePath(base, path)
    for parent in joined, *joined.parents:
        if parent.name == "..":
            return str(PurePath(os.path.realpath(parent), joined.relative_to(parent)))
    return str(joined)


class Selection:
    """The paths that `follow` was asked for."""

    def __init__(self, include: Sequence[str], exclude: Sequence[str], base: str) -> None:
        """Relative patterns start at the folder `base`."""
        self.include, self.exclude, self.base = list(include), list(exclude), base
        self.globs = [Glob.of(pattern, base) for pattern in include]
        self._excluded = [Glob.of(pattern, base) for pattern in exclude]
        #: A relative pattern also excludes the paths that end like it.
        self._endings = [pattern for pattern in exclude if not os.path.isabs(pattern)]
        self.matches = lru_cache(1024)(self._matches)

    @classmethod
    def literal(cls, path: str) -> "Selection":
        patterns = cls([], [], "")
        patterns.globs = [Glob.literal(path)]
        return patterns

    def _matches(self, path: str) -> bool:
        return any(glob.matches(path) for glob in self.globs) and not self.excludes(path)

    def excludes(self, path: str) -> bool:
        return any(glob.matches(path) for glob in self._excluded) or any(
            _ends_like(path, ending) for ending in self._endings
        )

    def spell(self, path: str) -> str:
        return next((glob.spell(path) for glob in self.globs if glob.matches(path)), path)


def _ends_like(path: str, pattern: str) -> bool:
    names, parts = path.split(os.sep), pattern.replace("/", os.sep).split(os.sep)
    parts += ["*"] * (parts[-1] == "**")
    return any(_all_fit(names[start:], parts) for start in range(len(names)))


#: A rotator uses the same few names again and again.
_CACHED_NAMES = 1024
_SEPARATORS = "._-"
#: What stands before a stamp. pm2 doubles it.
_SEPARATOR = re.compile(f"__|[{_SEPARATORS}]")
_WORDS = (
    "(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun|"
    "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
)
_STAMP = re.compile(
    rf"(?:[0-9]|{_WORDS})(?:[._:+ -]?(?:[0-9]|{_WORDS}|T(?=[0-9])|[AP]M|Z))*", re.IGNORECASE
)
_LAST_STAMP = re.compile(rf"[{_SEPARATORS}]{_STAMP.pattern}\Z", re.IGNORECASE)
#: `app-2027-01-01.log.1`, which goes on where `app-2027-01-01.log` grew too large.
_PART = re.compile(r"(?P<whole>.+\.[A-Za-z]+)\.(?P<counter>[0-9]{1,4})")
_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz|zst|lz4|lzo|lzma|lz|br|7z|zip|Z)\Z")
_DATE = re.compile(r"(?:19|20)[0-9]{2}[._-]?[01][0-9]|[0-3][0-9][._-][0-9]+[._-][0-9]{2}")
_YEAR_FIRST = re.compile(
    r"(?P<day>(?:19|20)[0-9]{2}(?:[._-][0-9]{1,2}|[01][0-9])(?:[._-]?[0-9]{1,2})?)"
    r"(?P<time>[0-9T._:+ -]*?)(?:[._-](?P<counter>[0-9]{1,4}))?(?![0-9T._:+ -]*[0-9])"
)
#: The time as svlogd and multilog write it.
_TAI64 = re.compile("4000000[0-9a-f]{9,17}")
#: A word that is a stamp, or a hexadecimal number that is no host's name as `db1` is.
_ANY_STAMP = re.compile(
    rf"(?:(?<![0-9a-z])|(?=[0-9]{{6}}))(?:[0-9][0-9a-f]*|[0-9a-f]{{6,}}|{_STAMP.pattern})(?![0-9a-z])",
    re.IGNORECASE,
)
_HOST_NUMBER = re.compile(r"(?<=[a-z][_-])[0-9]{1,3}(?![_-]?[0-9])", re.IGNORECASE)


def is_compressed(path: str) -> bool:
    return _COMPRESSED.search(path) is not None


def uncompressed(path: str) -> str:
    return _COMPRESSED.sub("", path)


class Certainty(Enum):
    """How sure a name makes us that it is not another writer's log."""

    #: `app.log.1`, `app.log-20270101.gz`
    SURE = auto()
    #: `app.1.log`, `app-2027-01-01.log`, `app-2.log.gz`
    LIKELY = auto()
    #: `app-2.log`
    DOUBTFUL = auto()
    #: `old/app.log.1`, where there is no `old/app.log`
    ELSEWHERE = auto()
    #: `backup-20270101.log`, which only its content connects with `app.log`
    UNRELATED = auto()


#: The style of a file that only `rotations=` makes a rotation.
ANY_NAME = "*"


class Stamp(NamedTuple):
    #: The name with `#` for each number. One rotator's files share it.
    style: str
    certainty: Certainty
    #: Numbers that sort as times do, if it starts with the year.
    date: tuple[int, ...] = ()
    #: A number that may count up or down, alone or within one date.
    counter: int | None = None

    @classmethod
    def of(cls, style: str, certainty: Certainty, text: str) -> "Stamp":
        """`text` is the part of the name that changes."""
        if _TAI64.fullmatch(text):
            return cls(style, certainty, (int(text, 16),))
        if re.fullmatch("[0-9]{1,4}", text):
            return cls(style, certainty, (), int(text))
        if not (date := _YEAR_FIRST.match(text)):
            return cls(style, certainty)
        if re.search("[AP]M", text, re.IGNORECASE):
            return cls(style, certainty, _numbers(date["day"]))
        counter = int(date["counter"]) if date["counter"] else None
        return cls(style, certainty, _numbers(date["day"] + date["time"]), counter)

    def in_folder(self, folder: str) -> "Stamp":
        """For a file that is not beside its log. `folder` is the way to it from there."""
        return self._replace(style=os.path.join(folder, self.style), certainty=Certainty.ELSEWHERE)

    def place(self, *, counts_up: bool) -> tuple[int, ...]:
        """Higher for a later file of the same style."""
        return *self.date, (self.counter or 0) * (1 if counts_up else -1)


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]+", text)))


def stamp_of_any(name: str, certainty: Certainty) -> Stamp:
    """For a file that only `rotations=` makes a rotation."""
    stamps = _find_stamps(name := uncompressed(name), 0)
    return Stamp.of(ANY_NAME, certainty, name[stamps[0][0] : stamps[-1][1]] if stamps else "")


def _find_stamps(name: str, start: int) -> list[tuple[int, int]]:
    """Where the stamps and counters are. In `web-1.20270101`, the 1 is taken to name a host."""
    found = [word.span() for word in _ANY_STAMP.finditer(name[start:])]
    spans = [(start + begin, start + end) for begin, end in found]
    hosts = {number.span() for number in _HOST_NUMBER.finditer(name)}
    return [span for span in spans if span not in hosts] or spans


class Naming(NamedTuple):
    """`app.log` has the stem `app`."""

    stem: str
    extension: str
    #: Whether its dated files may have numbered parts. A link moves from one to the next.
    has_parts: bool = False

    @classmethod
    def of(cls, name: str) -> "Naming":
        """A stamp is no extension, or `app.log.2` would take `app.log.3` for its own rotation."""
        stem, extension = os.path.splitext(name)
        return cls(name, "") if _LAST_STAMP.search(extension) else cls(stem, extension)

    def without_stamp(self) -> "Naming | None":
        """`app.log` for `app-2027-01-01.log`, which a link called `current` may lead to."""
        name = self.stem + self.extension
        if (part := _PART.fullmatch(name)) and _DATE.search(part["whole"]):
            return Naming.of(part["whole"]).without_stamp()
        for stem, start in _stems(name):
            if (stamp := _STAMP.match(name, start)) and name[stamp.end() :] in ("", self.extension):
                return Naming(stem, name[stamp.end() :], has_parts=True)
        return None

    def prefixes(self) -> list[str]:
        return [self.stem + separator for separator in _SEPARATORS] if self.stem else [""]

    @lru_cache(_CACHED_NAMES)  # noqa: B019 (a Naming is two strings)
    def stamp(self, name: str) -> Stamp | None:
        """None unless `name` could be that of a rotation."""
        plain, whole = uncompressed(name), self.stem + self.extension
        if plain == whole:
            return Stamp(whole, Certainty.SURE)
        part = self.has_parts and _PART.fullmatch(plain)
        if part and (dated := self.stamp(part["whole"])) and dated.date:
            return dated._replace(counter=int(part["counter"]))
        # logrotate makes a `.backup` of a log that its writer has created too early.
        forms = (whole, ""), (self.stem, self.extension), (self.stem, ""), (whole, ".backup")
        for start, end in forms:
            if not (plain.startswith(start) and plain.endswith(end)):
                continue
            middle = plain[len(start) : len(plain) - len(end)]
            separator = found[0] if start and (found := _SEPARATOR.match(middle)) else ""
            if (separator or not start) and _STAMP.fullmatch(text := middle[len(separator) :]):
                if start == whole and (self.extension or separator == "." or _DATE.match(text)):
                    certainty = Certainty.SURE
                elif plain != name or _DATE.match(text) or (separator == "." and len(text) < 4):
                    certainty = Certainty.LIKELY
                else:
                    certainty = Certainty.DOUBTFUL
                return Stamp.of(
                    f"{start}{separator}{'#' * len(_numbers(text))}{end}", certainty, text
                )
        return None


class Style(NamedTuple):
    """A kind of name that is none of the usual ones, but that a log was seen to be renamed to."""

    #: What comes before, between and after its stamps.
    words: tuple[str, ...]

    @classmethod
    def of(cls, name: str, log_name: str) -> "Style":
        name = uncompressed(name)
        # The numbers in the log's own name tell it from other logs.
        stem = Naming.of(log_name).stem
        own = next((start for start in (log_name, stem) if name.startswith(start)), "")
        edges = [0, *chain.from_iterable(_find_stamps(name, len(own))), len(name)]
        return cls(
            tuple(name[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        )

    @property
    def has_stamp(self) -> bool:
        return len(self.words) > 1

    @property
    def template(self) -> str:
        return "#".join(self.words)

    def prefixes(self) -> list[str]:
        return [self.words[0]]

    @lru_cache(_CACHED_NAMES)  # noqa: B019 (a Style is a few strings)
    def stamp(self, name: str) -> Stamp | None:
        name, any_stamp = uncompressed(name), f"(?i:[0-9a-f]+|{_STAMP.pattern})"
        if not re.fullmatch(any_stamp.join(map(re.escape, self.words)), name):
            return None
        text = name[len(self.words[0]) : len(name) - len(self.words[-1])]
        return Stamp.of(self.template, Certainty.SURE, text)


def is_stray(name: str, log_name: str) -> bool:
    """Whether a rotator that we do not know may have given this name to a file of that log."""
    return name.startswith(log_name) and Style.of(name, log_name).has_stamp


class Example(NamedTuple):
    """The first file that was found under a name of some style, and its time when last seen."""

    style: Style
    name: str
    modified: int
    #: The log's own name.
    start: str

    def prefixes(self) -> list[str]:
        return [*self.style.prefixes(), self.start]

    def stamp(self, name: str) -> Stamp | None:
        """If we see no stamp in its name, one like it may differ in a stamp that we do not know."""
        is_alike = len(name) == len(self.name) and all(
            each.startswith(self.start) for each in (name, self.name)
        )
        may_be_ours = is_alike and not self.style.has_stamp
        return self.style.stamp(name) or (Stamp("?", Certainty.DOUBTFUL) if may_be_ours else None)


def _stems(name: str) -> Iterator[tuple[str, int]]:
    """Each with the index at which a stamp would start."""
    yield "", 0
    for separator in _SEPARATOR.finditer(name):
        yield name[: separator.start()], separator.end()


@lru_cache(_CACHED_NAMES)
def possible_stems(name: str) -> frozenset[str]:
    """The stem or the whole name of each log that a `Naming` could make it a rotation of."""
    plain = uncompressed(name)
    stamped = (stem for stem, start in _stems(plain) if _STAMP.match(plain, start))
    return frozenset([plain, *stamped])


def first_word(prefix: str) -> str:
    """What stands before its first separator, or nothing if it has none."""
    return [*_stems(prefix)][:2][-1][0]


def implied_logs(name: str) -> list[str]:
    """The names of the logs of which `name` looks like a rotation, longest first."""
    plain = uncompressed(name)
    logs = [plain] if plain != name else []
    for stem, start in reversed(list(_stems(plain))[1:]):
        if number := _STAMP.match(plain, start):
            log = stem + plain[number.end() :]
            stamp = Naming.of(log).stamp(name)
            if stamp and stamp.certainty is not Certainty.DOUBTFUL:
                logs.append(log)
    return logs


def family(path: str) -> tuple[str, str]:
    """Equal for a log and all its rotations in one folder: the folder, and the first word."""
    folder, name = os.path.split(path)
    return folder, re.split(f"[{_SEPARATORS}]", name, maxsplit=1)[0]
