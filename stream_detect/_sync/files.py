"""`open`: a text file over bytes of unknown encoding.

Lines, newlines and `tell` are the work of `io.TextIOWrapper`, which takes only bytes. It gets the
text in UTF-16, because writing that and reading it back takes a sixth of the time of UTF-8.
"""

import io
import os
import sys
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack

from stream_detect._hints import FILE_MAX_HOLD, DecoderOptions, lists_options
from stream_detect._result import Detection, Replacements
from stream_detect._streams.pipeline import LINE_DELAY, TextPipeline, checked_delay, reusable
from stream_detect._sync.driving import PipeDecoder
from stream_detect._sync.iterators import prepare
from stream_detect._sync.lookahead import FileDecoder, can_rewind, says_it_seeks
from stream_detect._sync.sources import BinaryFile

if TYPE_CHECKING:
    from _typeshed import StrOrBytesPath

_CARRIER = "utf-16-le"
#: So that what `errors="surrogateescape"` made survives being encoded and decoded.
_SURROGATES = "surrogatepass"
#: Bytes that the wrapper takes at a time.
_CHUNK_SIZE = 64 * 1024


class _FileText:
    """The text of a binary file, piece by piece."""

    def __init__(
        self, file: Any, max_delay: float | None, options: DecoderOptions, *, is_ours: bool
    ) -> None:
        self.file, self._is_ours = file, is_ours
        source, delay = prepare(file, max_delay, options), checked_delay(max_delay, LINE_DELAY)
        self.can_rewind, self._has_read = can_rewind(file), False
        self.decoder: FileDecoder | PipeDecoder
        if self.can_rewind:
            self.decoder = FileDecoder(file, options)
            return
        if says_it_seeks(file):
            options.setdefault("max_hold", FILE_MAX_HOLD)
        pipeline = TextPipeline(max_delay=delay, **options)
        # The wrapper would only keep half a line until its end has come.
        pipeline.hurries_half_lines = False
        self.decoder = PipeDecoder(pipeline, source)

    def next_piece(self) -> str:
        """Empty at the end."""
        self._has_read = True
        while span := self.decoder.next_span():
            if span.text:
                return span.text
        return ""

    def result(self, *, is_closed: bool) -> Detection:
        decoder = self.decoder
        if self._has_read:
            return decoder.judge.result
        found = isinstance(decoder, FileDecoder) and not is_closed and decoder.result_for_all()
        return found or decoder.engine.result._replace(confidence=0.0)

    def rewind(self) -> None:
        assert isinstance(self.decoder, FileDecoder)
        self.decoder.rewind()
        self._has_read = False

    def close(self) -> None:
        if self._is_ours:
            self.file.close()


class _CarriedText:
    """The text again, from wherever the wrapper has left its UTF-16."""

    def __init__(self, carrier: "_EncodedText", file: Any) -> None:
        self._carrier, self.file, self.can_rewind = carrier, file, carrier.seekable()

    def next_piece(self) -> str:
        return self._carrier.read1().decode(_CARRIER, _SURROGATES)

    def rewind(self) -> None:
        self._carrier.seek(0)

    def close(self) -> None:
        self._carrier.close()


class _EncodedText(io.BufferedIOBase):
    """Text as a binary file. As in `gzip`, seeking back means reading again from the start."""

    def __init__(self, text: _FileText | _CarriedText, encoding: str) -> None:
        self._text, self._encoding = text, encoding
        #: The latest piece, and the place of its start.
        self._piece, self._piece_start = io.BytesIO(), 0

    @property
    def name(self) -> Any:
        return self._text.file.name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._text.can_rewind

    def read1(self, size: int | None = -1, /) -> bytes:
        data = self._piece.read(size)
        if data or size == 0:
            return data
        data = self._text.next_piece().encode(self._encoding, _SURROGATES)
        self._piece_start, self._piece = self.tell(), io.BytesIO(data)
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
        if not self.seekable():
            raise io.UnsupportedOperation("the underlying file is not seekable")
        if whence == os.SEEK_END:
            self._skip_to(sys.maxsize)
        target = offset if whence == os.SEEK_SET else self.tell() + offset
        if target < self._piece_start:
            self._text.rewind()
            self._piece, self._piece_start = io.BytesIO(), 0
        self._piece.seek(0)
        self._skip_to(target)
        return self.tell()

    def _skip_to(self, target: int) -> None:
        while self.tell() < target and self.read1(target - self.tell()):
            pass

    def close(self) -> None:
        super().close()
        self._text.close()


class TextFile(io.TextIOWrapper):
    """What `open` returns. Its `encoding` and `buffer` are UTF-8; `result` tells of the file."""

    #: The wrapper looks at this for each line, and its own property goes through two more lookups.
    #: One whose `__init__` has failed must not be closed again.
    closed = True

    def __init__(self, text: _FileText, newline: str | None) -> None:
        self._text, self._carrier = text, _EncodedText(text, _CARRIER)
        super().__init__(self._carrier, _CARRIER, _SURROGATES, newline)
        self._CHUNK_SIZE, self.closed = _CHUNK_SIZE, False

    def close(self) -> None:
        try:
            super().close()
        finally:
            self.closed = True

    def __repr__(self) -> str:
        return f"<TextFile over {self._text.file!r}>"

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return "utf-8"

    @cached_property
    def buffer(self) -> Any:
        """The text in UTF-8, for libraries that want a binary file."""
        return _EncodedText(_CarriedText(self._carrier, self._text.file), "utf-8")

    def detach(self) -> Any:
        super().detach()
        # So that dropping this wrapper does not close the file under the buffer.
        self.closed = True
        return self.buffer

    @property
    def result(self) -> Detection:
        """The best answer for the bytes decoded so far.

        Before the first read it is for the whole file, or at no confidence if that cannot seek.
        """
        return self._text.result(is_closed=self._carrier.closed)

    @property
    def encodings(self) -> dict[str, int]:
        """How many bytes were read in each encoding, most first."""
        return self._text.decoder.judge.encodings

    @property
    def replacements(self) -> Replacements:
        """The bytes that came out as U+FFFD."""
        return self._text.decoder.engine.replacements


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
        return TextFile(_FileText(file, max_delay, options, is_ours=False), newline)
    binary = io.FileIO(file)
    try:
        return TextFile(_FileText(binary, max_delay, options, is_ours=True), newline)
    except BaseException:
        binary.close()
        raise
