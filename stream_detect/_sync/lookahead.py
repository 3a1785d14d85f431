"""Decoding a file that can be rewound, in which all of the file settles a doubt.

An engine keeps the bytes that wait for evidence. Once those are many, a *scout* reads the whole
file instead: an engine that makes no text, and so keeps nothing. It meets the same doubts, and its
verdict on each lets the waiting bytes go.
"""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from stream_detect._decoding.engine import END, NEED_DATA, Engine
from stream_detect._decoding.modes import LONG_DOUBT
from stream_detect._decoding.spans import Span
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection, Evidence
from stream_detect._settings import NO_HINTS

_READ_SIZE = 1 << 16
#: Holding so many bytes is cheaper than a second pass over the file.
_WORTH_HOLDING = 2 * LONG_DOUBT
#: The default `max_hold`, for the doubts that no scout has settled, as in a file that has grown.
_MOST_HELD = 1 << 28


def says_it_seeks(file: Any) -> bool:
    # Responses have no `seekable`, and that of a member of a streamed tar file fails.
    with suppress(AttributeError):
        return bool(file.seekable()) and hasattr(file, "tell")
    return False


def can_rewind(file: Any) -> bool:
    """A GzipFile says that it can seek even over a pipe, and so may a terminal."""
    if not says_it_seeks(file):
        return False
    if type(file) is io.FileIO:
        return stat.S_IFMT(os.fstat(file.fileno()).st_mode) in (stat.S_IFREG, stat.S_IFBLK)
    beneath = getattr(file, "raw", None) or getattr(file, "fileobj", None)
    return beneath is None or can_rewind(beneath)


def is_legacy(encoding: str | None) -> bool:
    """Whether only statistics can tell it from others."""
    return bool(encoding and not encoding.startswith(("ascii", "utf-", "iso2022", "hz")))


def _size_now(file: Any) -> int:
    """Where a scout stops, since it might never catch up with a writer."""
    raw = getattr(file, "raw", file)
    # The files under /proc claim to be empty.
    return (type(raw) is io.FileIO and os.fstat(raw.fileno()).st_size) or sys.maxsize


class FileDecoder:
    """The spans of a file for which `can_rewind` holds, from where it stands."""

    def __init__(self, file: Any, options: DecoderOptions) -> None:
        self._file, self._read = file, getattr(file, "read1", file.read)
        self._options: DecoderOptions = {"max_hold": _MOST_HELD, **options}
        self._origin = file.tell()
        self._size = _size_now(file) - self._origin
        self._may_scout = True
        #: Once it has read the file: the scout, and what its long doubts came to.
        self._scout: Engine | None = None
        self._verdicts: dict[int, Detection] = {}
        self._start()

    def _start(self) -> None:
        self.engine = Engine(**self._options)
        #: The engine that has weighed all the evidence for the text that has come out.
        self.judge = self.engine
        self._next_event = self.engine.next_joined
        self._received = 0
        self._failure: Exception | None = None

    def rewind(self) -> None:
        self._file.seek(self._origin)
        self._start()

    def next_span(self) -> Span | None:
        """None at the end. After a DecodeError, call again to go on."""
        while not isinstance(event := self._next_event(), Span):
            if event is END:
                failure, self._failure = self._failure, None
                if failure:
                    raise failure
                return None
            if event is NEED_DATA:
                self._feed()
        return event

    def result_for_all(self) -> Detection | None:
        """None if the file turns out not to rewind."""
        if self.engine.result.evidence is Evidence.CALLER:
            return self.engine.result
        if not self._received:
            # Only a seek that goes back shows that rewinding works.
            self._receive(self._read(_READ_SIZE))
        scout = self._scouted()
        return scout.result if scout else None

    def _feed(self) -> None:
        scouted_left = self._size - self._received
        if self.engine.held > _WORTH_HOLDING and scouted_left > 0 and (scout := self._scouted()):
            self.engine.foretell(self._verdicts)
            self.judge = scout
            if self.engine.has_backlog:
                # Joined, all that was held would be copied several times over.
                self._next_event = self.engine.next_event
                return
        self._next_event = self.engine.next_joined
        try:
            data = self._read(scouted_left if 0 < scouted_left < _READ_SIZE else _READ_SIZE)
        except Exception as error:
            # The text that is held comes out first.
            self._failure, data = error, b""
        if data and not scouted_left and self.judge is not self.engine:
            # The file has grown, and the verdicts say nothing of its new bytes.
            self.engine.flush()
            self.judge = self.engine
        self._receive(data)

    def _receive(self, data: bytes) -> None:
        if data:
            self._received += len(data)
            self.engine.receive(bytes(data))
        else:
            self.engine.end()

    def _scouted(self) -> Engine | None:
        """The scout reads the file once at most, and leaves it where it was."""
        if self._may_scout:
            self._may_scout = False
            try:
                self._file.seek(self._origin)
            except OSError:
                return None
            scout = Engine(NO_HINTS, False, **self._options)
            self._verdicts = scout.keep_verdicts()
            # The decoding will meet the same error, in its place in the text.
            with suppress(Exception):
                scout.run_over(self._chunks(self._size))
            self._file.seek(self._origin + self._received)
            scout.finish()
            self._scout = scout
        return self._scout

    def _chunks(self, size: int) -> Iterator[bytes]:
        while size and (chunk := self._read(min(size, _READ_SIZE))):
            size -= len(chunk)
            yield bytes(chunk)
