"""What `convert` does with one file, in whichever process."""

import codecs
import os
from collections import deque
from collections.abc import Iterable, Iterator
from enum import StrEnum
from io import BufferedReader
from itertools import chain
from typing import NamedTuple

from stream_detect._cli.drafts import drafting
from stream_detect._cli.inputs import chunks_of
from stream_detect._cli.reports import cause
from stream_detect._cli.transcoding import Transcoder
from stream_detect._encodings.labels import resolve_name
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions
from stream_detect._sync.sources import Source

#: Up to this size, a file's UTF-8 is kept in memory until it is known to be wanted.
LARGEST_KEPT = 1 << 22


class Status(StrEnum):
    CONVERTED = "converted"
    UNCHANGED = "unchanged"
    BINARY = "binary"
    SKIPPED = "skipped"
    UNSURE = "unsure"
    FAILED = "failed"


class Outcome(NamedTuple):
    status: Status
    #: The most used first.
    encodings: tuple[str, ...] = ()
    confidence: float | None = None
    reason: str | None = None


class Conversion(NamedTuple):
    options: DecoderOptions
    bom: bool
    dry_run: bool

    def convert(self, source: str, target: str) -> Outcome:
        """Put the UTF-8 of `source` at `target`, which may be the same path."""
        try:
            with open(source, "rb") as file:
                return _File(self, file, source, target).convert()
        except OSError as error:
            return Outcome(Status.FAILED, reason=cause(error))


class _File:
    def __init__(
        self, conversion: Conversion, file: BufferedReader, path: str, target: str
    ) -> None:
        self._options, self._bom, self._dry_run = conversion
        self._file, self._path, self._target = file, path, target
        self._status = os.fstat(file.fileno())

    def convert(self) -> Outcome:
        try:
            outcome = self._convert_text()
        except BinaryDataError:
            outcome = Outcome(Status.BINARY)
        is_as_wanted = outcome.status in (Status.UNCHANGED, Status.BINARY)
        if is_as_wanted and self._target != self._path and not self._dry_run:
            self._write(self._chunks())
        return outcome

    def _convert_text(self) -> Outcome:
        options = {} if self._hints_would_harm() else self._options
        transcoder = Transcoder(self._path, options)
        pieces: Iterable[bytes] = transcoder.transcode(Source(self._chunks()))
        if self._status.st_size <= LARGEST_KEPT:
            pieces = list(pieces)
            if self._must_write(transcoder):
                self._write(self._marked(pieces), transcoder)
        elif any(self._must_write(transcoder) for _ in pieces) or self._must_write(transcoder):
            # Only now is a draft known to be needed, so start again.
            transcoder = Transcoder(self._path, options)
            self._write(self._marked(transcoder.transcode(Source(self._chunks()))), transcoder)
        return self._outcome(transcoder)

    def _hints_would_harm(self) -> bool:
        """Whether they force an encoding on UTF-8 or against a BOM. For binary data, it raises."""
        order = self._options.get("encoding")
        if not (order or self._options.get("candidates")):
            return False
        unhinted = Transcoder(self._path, {})
        deque(unhinted.transcode(Source(self._chunks())), maxlen=0)
        if unhinted.encodings == ["ascii"]:
            return not (order and resolve_name(order) == "utf-7")
        return unhinted.has_bom or unhinted.encodings[0] == "utf-8"

    def _outcome(self, transcoder: Transcoder) -> Outcome:
        doubt = transcoder.doubt()
        status = Status.CONVERTED if self._differs(transcoder) else Status.UNCHANGED
        encodings, confidence = tuple(transcoder.encodings), transcoder.weakest.confidence
        return Outcome(Status.UNSURE if doubt else status, encodings, confidence, doubt)

    def _differs(self, transcoder: Transcoder) -> bool:
        lacks_bom = self._bom and bool(transcoder.sizes) and not transcoder.has_bom
        return lacks_bom or not transcoder.is_utf8

    def _must_write(self, transcoder: Transcoder) -> bool:
        return not self._dry_run and self._differs(transcoder) and not transcoder.doubt()

    def _chunks(self) -> Iterator[bytes]:
        self._file.seek(0)
        return chunks_of(self._file)

    def _marked(self, pieces: Iterable[bytes]) -> Iterable[bytes]:
        return chain([codecs.BOM_UTF8], pieces) if self._bom else pieces

    def _write(self, pieces: Iterable[bytes], transcoder: Transcoder | None = None) -> None:
        in_place = self._target == self._path
        with drafting(self._target, private=True) as draft:
            draft.file.writelines(pieces)
            if transcoder and transcoder.doubt():
                return
            draft.take_attributes(self._path, self._status)
            draft.commit(over=self._status if in_place else None)
