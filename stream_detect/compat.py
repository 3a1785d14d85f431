"""chardet's interface: `from stream_detect import compat as chardet`.

`should_rename_legacy` is accepted and has no effect, since we always name the superset.
"""

from typing import TypedDict

from stream_detect._detect import detect as _detect
from stream_detect._hints import BytesLike
from stream_detect._prober import Prober
from stream_detect._result import Detection

__all__ = ["ResultDict", "UniversalDetector", "detect", "detect_all"]

#: chardet's `detect_all` leaves out candidates at or under this confidence.
_THRESHOLD = 0.2


class ResultDict(TypedDict):
    encoding: str | None
    confidence: float
    language: str | None


def _as_dict(result: Detection) -> ResultDict:
    return ResultDict(
        encoding=result.encoding, confidence=result.confidence, language=result.language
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
