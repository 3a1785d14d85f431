"""chardet's interface: `from stream_detect import compat as chardet`.

`should_rename_legacy` is accepted and has no effect, since we always name the superset.
"""

import codecs
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TypedDict

from stream_detect._detect import detect as _detect
from stream_detect._encodings.charset_names import charset_name
from stream_detect._hints import BytesLike
from stream_detect._prober import Prober
from stream_detect._result import Detection

__all__ = ["ResultDict", "UniversalDetector", "detect", "detect_all", "install"]

#: The release of chardet whose interface this is. requests checks it.
__version__ = "5.2.0"

#: chardet's `detect_all` leaves out candidates at or under this confidence.
_THRESHOLD = 0.2
#: Encodings of the web that Python or lxml would misread under their web labels.
_NOT_WEB_LABELS = "cp874", "cp932", "cp949", "cp950", "cp51932", "maccyrillic", "windows-936"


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


def detect(byte_str: BytesLike, should_rename_legacy: bool = False) -> ResultDict:
    """The encoding of all of `byte_str`; None for binary data."""
    return _as_dict(_detect(byte_str))


def detect_all(
    byte_str: BytesLike, ignore_threshold: bool = False, should_rename_legacy: bool = False
) -> list[ResultDict]:
    """What `detect` gives, followed by its rivals."""
    best = _detect(byte_str)
    prober = Prober()
    prober.feed(byte_str)
    # A Prober may stop early. If later bytes changed the answer, its rivals are out of date.
    is_current = prober.close().encoding == best.encoding
    rivals = prober.candidates()[1:] if is_current else []
    kept = [rival for rival in rivals if ignore_threshold or rival.confidence > _THRESHOLD]
    return [_as_dict(result) for result in (best, *kept)]


class UniversalDetector:
    """Feed it chunks until it is `done` or they run out, then `close` it."""

    def __init__(self, *, should_rename_legacy: bool = False) -> None:
        self._prober = Prober()
        self._closed = False

    @property
    def done(self) -> bool:
        return self._closed or self._prober.done

    @property
    def result(self) -> ResultDict:
        return _as_dict(self._prober.result)

    def feed(self, byte_str: BytesLike) -> None:
        self._prober.feed(byte_str)

    def close(self) -> ResultDict:
        self._closed = True
        return _as_dict(self._prober.close())

    def reset(self) -> None:
        self._prober.reset()
        self._closed = False


def install() -> None:
    """Make `import chardet` give this module. Call it before importing what uses chardet."""
    module = sys.modules[__name__]
    sys.modules["chardet"] = sys.modules["chardet.universaldetector"] = module
    vars(module)["universaldetector"] = module
    # html5lib looks our answer up in this table, and takes a name that it lacks for windows-1252.
    with suppress(ImportError):
        import_module("webencodings").LABELS.update({name: name for name in _NOT_WEB_LABELS})
