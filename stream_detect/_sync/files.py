"""`open`: a text file over bytes of unknown encoding.

The text is handed to `io.TextIOWrapper` as UTF-8, so that lines, newlines and `tell` are its work.
"""

import io
import os
import sys
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack

from stream_detect._detect import detect_chunks
from stream_detect._hints import FILE_MAX_HOLD, DecoderOptions, hints_among, lists_options
from stream_detect._result import Detection, Replacements
from stream_detect._streams.pipeline import LINE_DELAY, FilePipeline, checked_delay, reusable
from stream_detect._sync.driving import next_batch
from stream_detect._sync.iterators import prepare
from stream_detect._sync.sources import BinaryFile, open_source

if TYPE_CHECKING:
    from _typeshed import StrOrBytesPath

#: So that what `errors="surrogateescape"` made survives the trip through UTF-8.
_SURROGATES = "surrogatepass"


class _Transcoder(io.BufferedIOBase):
    """A file's text in UTF-8. As in `gzip`, seeking back means reading again from the start."""

    def __init__(
        self, file: Any, max_delay: float | None, options: DecoderOptions, *, is_ours: bool
    ) -> None:
        self._file, self._is_ours = file, is_ours
        self._max_delay, self._options = max_delay, options
        self._origin = _position_if_seekable(file)
        if self._origin is not None:
            options.setdefault("max_hold", FILE_MAX_HOLD)
        self._start_reading()

    def _start_reading(self) -> None:
        self._source = prepare(self._file, self._max_delay, self._options)
        delay = checked_delay(self._max_delay, LINE_DELAY)
        self.pipeline = FilePipeline(max_delay=delay, **self._options)
        #: The latest piece, and the place of its start.
        self._piece, self._piece_start = io.BytesIO(), 0
        self._has_read = False

    @property
    def result(self) -> Detection:
        if self._has_read:
            return self.pipeline.engine.result
        if self._origin is None or self.closed:
            return self.pipeline.engine.result._replace(confidence=0.0)
        return self._result_for_all

    @cached_property
    def _result_for_all(self) -> Detection:
        chunks = (bytes(chunk) for chunk in open_source(self._file).chunks)
        try:
            return detect_chunks(chunks, **hints_among(self._options))
        finally:
            self._file.seek(self._origin)

    @property
    def name(self) -> Any:
        return self._file.name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._origin is not None

    def read1(self, size: int | None = -1, /) -> bytes:
        data = self._piece.read(size)
        if data or size == 0:
            return data
        self._has_read = True
        text = "".join(next_batch(self.pipeline, self._source))
        self._piece_start = self.tell()
        self._piece = io.BytesIO(text.encode("utf-8", _SURROGATES))
        return self._piece.read(size)

    def read(self, size: int | None = -1, /) -> bytes:
        missing = sys.maxsize if size is None or size < 0 else size
        pieces = []
        try:
            while data := self.read1(missing):
                pieces.append(data)
                missing -= len(data)
        except Exception:
            # Put back what was read, so that the error loses nothing.
            data = b"".join(pieces)
            self._piece_start, self._piece = self.tell() - len(data), io.BytesIO(data)
            raise
        return b"".join(pieces)

    def tell(self) -> int:
        return self._piece_start + self._piece.tell()

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if self._origin is None:
            raise io.UnsupportedOperation("the underlying file is not seekable")
        if whence == os.SEEK_END:
            self._skip_to(sys.maxsize)
        target = offset if whence == os.SEEK_SET else self.tell() + offset
        if target < self._piece_start:
            self._file.seek(self._origin)
            self._start_reading()
        self._piece.seek(0)
        self._skip_to(target)
        return self.tell()

    def _skip_to(self, target: int) -> None:
        while self.tell() < target and self.read1(target - self.tell()):
            pass

    def close(self) -> None:
        super().close()
        if self._is_ours:
            self._file.close()


def _position_if_seekable(file: Any) -> int | None:
    # Responses have no `seekable`, and that of a member of a streamed tar file fails.
    with suppress(AttributeError):
        if file.seekable():
            return int(file.tell())
    return None


class TextFile(io.TextIOWrapper):
    """What `open` returns. Its `encoding` and `buffer` are UTF-8; `result` tells of the file."""

    def __init__(self, transcoder: _Transcoder, newline: str | None) -> None:
        super().__init__(transcoder, "utf-8", _SURROGATES, newline)
        self._transcoder = transcoder

    @property
    def result(self) -> Detection:
        """The best answer for the bytes decoded so far.

        Before the first read it is for the whole file, or at no confidence if that cannot seek.
        """
        return self._transcoder.result

    @property
    def encodings(self) -> dict[str, int]:
        """How many bytes were read in each encoding, most first."""
        return self._transcoder.pipeline.engine.encodings

    @property
    def replacements(self) -> Replacements:
        """The bytes that came out as U+FFFD."""
        return self._transcoder.pipeline.engine.replacements


@lists_options(DecoderOptions)
def open(
    file: "StrOrBytesPath | int | BinaryFile",
    mode: Literal["r", "rt", "tr"] = "r",
    *,
    newline: str | None = None,
    max_delay: float | None = None,
    **options: Unpack[DecoderOptions],
) -> TextFile:
    """Open a path, or wrap a binary file, to read its text.

    On a pipe, a complete line waits `max_delay` seconds at most (0.1 by default). A file that is
    passed in stays open for its owner.
    """
    if mode not in ("r", "rt", "tr"):
        raise ValueError(
            f'this only reads text, so mode must be "r" or "rt", not {mode!r}; '
            "to change a file and keep its encoding, use stream_detect.read and Document.encode"
        )
    options = reusable(options)
    if not isinstance(file, str | bytes | int | os.PathLike):
        return TextFile(_Transcoder(file, max_delay, options, is_ours=False), newline)
    binary = io.FileIO(file)
    try:
        return TextFile(_Transcoder(binary, max_delay, options, is_ours=True), newline)
    except BaseException:
        binary.close()
        raise
