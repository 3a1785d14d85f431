"""Decoding a file that can be rewound, in which all of the file settles a doubt.

An engine keeps the bytes that wait for evidence. Once those are many, a *scout* reads the whole
file instead: an engine that makes no text, and so keeps nothing. Decoding then goes on with only
the encodings that the scout found, which leaves nothing to wait for.
"""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any

from stream_detect._decoding.engine import END, NEED_DATA, Engine
from stream_detect._decoding.spans import Span
from stream_detect._errors import DecodeError
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection, Evidence
from stream_detect._settings import NO_HINTS

_READ_SIZE = 1 << 16
#: Holding so many bytes is cheaper than a second pass over the file.
_WORTH_HOLDING = 1 << 20
#: The default `max_hold`, for the doubts that a scout leaves: those between two legacy encodings.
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
        #: Once it has read the file: the scout, and its answer for the text that it decided last.
        self._scout: Engine | None = None
        self._last_decided: Detection | None = None
        self._start(self._options)

    def _start(self, options: DecoderOptions) -> None:
        self.engine = Engine(**options)
        self._is_narrowed = False
        self._received = 0
        self._failure: Exception | None = None

    def rewind(self) -> None:
        self._file.seek(self._origin)
        self._start(self._options)

    def next_span(self) -> Span | None:
        """None at the end. After a DecodeError, call again to go on."""
        while not isinstance(event := self.engine.next_joined(), Span):
            if event is END:
                failure, self._failure = self._failure, None
                if failure:
                    raise failure
                return None
            if event is NEED_DATA:
                self._feed()
        last = self._last_decided
        if self._is_narrowed and last and last.encoding == event.detection.encoding:
            # An engine that has no choice is sure of anything.
            return event.named(last)
        return event

    @property
    def judge(self) -> Engine:
        """The engine that has weighed the text against all of its rivals."""
        return self._scout if self._is_narrowed and self._scout else self.engine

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
        is_overdue = self.engine.held > _WORTH_HOLDING and self._received < self._size
        if is_overdue and not self._is_narrowed and (scout := self._scouted()):
            found = list(scout.encodings)
            if scout.result.encoding and sum(map(is_legacy, found)) <= 1:
                if "utf-8" in found and scout.legacy:
                    # It may take their languages to tell a word from damaged UTF-8.
                    found += scout.legacy.equivalents()
                self._replay(self._options | {"candidates": found})
                self._is_narrowed = True
        scouted_left = self._size - self._received if self._is_narrowed else 0
        try:
            data = self._read(min(scouted_left or _READ_SIZE, _READ_SIZE))
        except Exception as error:
            # The text that is held comes out first.
            self._failure, data = error, b""
        if data and self._is_narrowed and not scouted_left:
            # The file has grown, and its new bytes may be in any encoding.
            likeliest = next(filter(is_legacy, self.engine.encodings), None)
            self._replay(self._options | {"fallback": likeliest, "max_hold": _WORTH_HOLDING})
        else:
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
            # The decoding will meet the same error, in its place in the text.
            with suppress(Exception):
                scout.run_over(self._chunks(self._size))
            self._file.seek(self._origin + self._received)
            # The final answer may be for another part of the file, such as its UTF-8.
            flushed = deepcopy(scout)
            flushed.flush()
            flushed.run()
            scout.finish()
            self._scout, self._last_decided = scout, flushed.result
        return self._scout

    def _replay(self, options: DecoderOptions) -> None:
        """Start again with a new engine, and take it past the text that has come out."""
        delivered = self._received - self.engine.held
        self._file.seek(self._origin)
        self._start(options)
        for chunk in self._chunks(delivered):
            self._receive(chunk)
            self._discard_text()
        self.engine.flush()
        self._discard_text()

    def _discard_text(self) -> None:
        while True:
            with suppress(DecodeError):
                if self.engine.next_event() is NEED_DATA:
                    return

    def _chunks(self, size: int) -> Iterator[bytes]:
        while size and (chunk := self._read(min(size, _READ_SIZE))):
            size -= len(chunk)
            yield bytes(chunk)
