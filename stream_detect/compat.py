"""The interfaces of chardet and charset-normalizer: `from stream_detect import compat as chardet`.

`should_rename_legacy` and `lang_filter` are accepted and have no effect: we always name the
superset, and always consider every language. Our own hints are accepted too.
"""

import codecs
import sys
from contextlib import suppress
from enum import IntFlag
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TypedDict, Unpack

from stream_detect._detect import detect as _detect
from stream_detect._detect import rank
from stream_detect._encodings.charset_names import charset_name
from stream_detect._hints import BytesLike, Hints, as_view, lists_options
from stream_detect._normalizer import (
    CharsetMatch,
    CharsetMatches,
    from_bytes,
    from_fp,
    from_path,
    is_binary,
)
from stream_detect._prober import Prober
from stream_detect._result import Detection

__all__ = [
    "MINIMUM_THRESHOLD",
    "VERSION",
    "CharsetMatch",
    "CharsetMatches",
    "LanguageFilter",
    "ResultDict",
    "UniversalDetector",
    "detect",
    "detect_all",
    "enums",
    "from_bytes",
    "from_fp",
    "from_path",
    "install",
    "is_binary",
]

#: The release of chardet whose interface this is. requests checks it.
__version__ = "5.2.0"
VERSION = __version__.split(".")
#: The same for charset-normalizer, where that is not installed.
_NORMALIZER_VERSION = "3.4.0"

#: `detect_all` leaves out candidates at or under this confidence.
MINIMUM_THRESHOLD = 0.2

#: chardet's submodules. This one module has the names that programs take from them.
enums = universaldetector = version = sys.modules[__name__]

#: Encodings of the web that Python or lxml would misread under their web labels.
_NOT_WEB_LABELS = "cp874", "cp932", "cp949", "cp950", "cp51932", "maccyrillic", "windows-936"


class LanguageFilter(IntFlag):
    NONE = 0
    CHINESE_SIMPLIFIED = 1
    CHINESE_TRADITIONAL = 2
    JAPANESE = 4
    KOREAN = 8
    NON_CJK = 16
    CHINESE = CHINESE_SIMPLIFIED | CHINESE_TRADITIONAL
    CJK = CHINESE | JAPANESE | KOREAN
    ALL = CJK | NON_CJK


class ResultDict(TypedDict):
    encoding: str | None
    confidence: float
    language: str | None


@cache
def _name(encoding: str) -> str:
    """The name that other software knows, if it means the same to Python."""
    charset = charset_name(encoding)
    with suppress(LookupError):
        # Callers compare the answer with "ascii".
        if encoding != "ascii" and codecs.lookup(charset).name == encoding:
            return charset
    return encoding


def _as_dict(result: Detection) -> ResultDict:
    if result.encoding is None:
        return ResultDict(encoding=None, confidence=0.0, language=None)
    return ResultDict(
        encoding=_name(result.encoding), confidence=result.confidence, language=result.language
    )


def _checked(max_bytes: int) -> int:
    if max_bytes < 1:
        raise ValueError(f"max_bytes must be at least 1, not {max_bytes!r}")
    return max_bytes


def _first(data: BytesLike, count: int) -> BytesLike:
    """Without half a UTF-8 character at the cut, which would be taken for legacy text."""
    view = as_view(data)
    if len(view) <= count:
        return data
    tail = view[max(count - 3, 0) : count]
    unfinished = len(tail) - codecs.utf_8_decode(tail, "ignore", False)[1]
    return view[: count - unfinished]


@lists_options(Hints)
def detect(
    byte_str: BytesLike,
    should_rename_legacy: bool = False,
    *,
    max_bytes: int | None = None,
    **hints: Unpack[Hints],
) -> ResultDict:
    """The encoding of all of `byte_str`, or of its first `max_bytes`; None for binary data."""
    if max_bytes is not None:
        byte_str = _first(byte_str, _checked(max_bytes))
    return _as_dict(_detect(byte_str, **hints))


@lists_options(Hints)
def detect_all(
    byte_str: BytesLike,
    ignore_threshold: bool = False,
    should_rename_legacy: bool = False,
    *,
    max_bytes: int | None = None,
    **hints: Unpack[Hints],
) -> list[ResultDict]:
    """What `detect` gives, followed by its rivals."""
    if max_bytes is not None:
        byte_str = _first(byte_str, _checked(max_bytes))
    best, *rivals = rank(as_view(byte_str).tobytes(), **hints)
    kept = [rival for rival in rivals if ignore_threshold or rival.confidence > MINIMUM_THRESHOLD]
    return [_as_dict(result) for result in (best, *kept)]


@lists_options(Hints)
class UniversalDetector:
    """Feed it chunks until it is `done` or they run out, then `close` it."""

    MINIMUM_THRESHOLD = MINIMUM_THRESHOLD

    def __init__(
        self,
        lang_filter: LanguageFilter = LanguageFilter.ALL,
        should_rename_legacy: bool = False,
        *,
        max_bytes: int | None = None,
        **hints: Unpack[Hints],
    ) -> None:
        self._max_bytes = sys.maxsize if max_bytes is None else _checked(max_bytes)
        self._prober = Prober(**hints)
        self._bytes_left = self._max_bytes
        self._closed = False

    @property
    def done(self) -> bool:
        return self._closed or self._prober.done or not self._bytes_left

    @property
    def result(self) -> ResultDict:
        return _as_dict(self._prober.result)

    def feed(self, byte_str: BytesLike) -> None:
        self._prober.feed(_first(byte_str, self._bytes_left))
        self._bytes_left = max(self._bytes_left - len(byte_str), 0)

    def close(self) -> ResultDict:
        self._closed = True
        return _as_dict(self._prober.close())

    def reset(self) -> None:
        self._prober.reset()
        self._bytes_left = self._max_bytes
        self._closed = False


def install() -> None:
    """Stand in for chardet and charset-normalizer. Call it before importing what uses them."""
    _stand_in_for_normalizer()
    for name in "chardet", "chardet.enums", "chardet.universaldetector", "chardet.version":
        sys.modules[name] = sys.modules[__name__]
    # html5lib looks our answer up in this table, and takes a name that it lacks for windows-1252.
    with suppress(ImportError):
        import_module("webencodings").LABELS.update({name: name for name in _NOT_WEB_LABELS})


def _stand_in_for_normalizer() -> None:
    """Only its detectors are replaced, since programs also import its helpers."""
    try:
        package = import_module("charset_normalizer")
    except ImportError:
        package = sys.modules["charset_normalizer"] = ModuleType("charset_normalizer")
        vars(package).update(
            __version__=_NORMALIZER_VERSION,
            __spec__=ModuleSpec(package.__name__, None),
            VERSION=_NORMALIZER_VERSION.split("."),
        )
    detectors = {"api": (from_bytes, from_fp, from_path, is_binary), "legacy": (detect,)}
    for home, functions in detectors.items():
        # Programs also take them from the modules that define them.
        for module in package, getattr(package, home, package):
            vars(module).update({function.__name__: function for function in functions})
    # Not in those modules, where a real detector that was imported earlier looks for its own.
    vars(package).update(CharsetMatch=CharsetMatch, CharsetMatches=CharsetMatches)
