"""A whole file read once under some options, with all that was noticed on the way."""

from collections.abc import Callable, Iterable, Iterator

from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.safeguards import (
    HEAD_SIZE,
    Inspector,
    has_fixed_width_records,
    is_one_long_word,
)
from stream_detect._cli.transcoding import FILE_HOLD, Transcoder
from stream_detect._decoding.engine import Engine
from stream_detect._decoding.spans import Span
from stream_detect._hints import DecoderOptions


class Reading:
    def __init__(
        self, file: WholeFile, options: DecoderOptions, watch: Callable[[Span], None] | None = None
    ) -> None:
        self._file, self._options = file, options | {"max_hold": FILE_HOLD}
        self._kept: list[bytes] = []
        self._inspector = Inspector()
        self._engine = Engine(**self._options)
        transcoder = self._transcoder = Transcoder(
            self._engine, file.path, options.get("content_type")
        )
        for piece in transcoder.transcode_file(file.chunks(), watch):
            self._inspector.feed(piece)
            if file.data is not None:
                self._kept.append(piece)
        self.encodings, self.weakest = transcoder.encodings, transcoder.weakest
        self.is_utf8, self.has_bom = transcoder.is_utf8, transcoder.has_bom
        self.replacements = self._engine.replacements
        self._is_wide = self.encodings[0].startswith(("utf-16", "utf-32"))

    def pieces(self) -> Iterable[bytes]:
        """Its UTF-8, without a BOM. A large file is decoded again for it."""
        return self._decode_again() if self._file.data is None else self._kept

    @property
    def is_binary(self) -> bool:
        """Whether it is no text, though it started as if it were."""
        if self._engine.result.encoding is None:
            return True
        # The detector replaces a run of junk, controls and all, so its text may look clean.
        hides_junk = self.replacements and not self.has_bom and 0 in self._file.head()[:HEAD_SIZE]
        has_no_words = self._may_be_wide_numbers() and b" " not in self._inspector.head
        return bool(self._inspector.is_binary or hides_junk or has_no_words)

    def harm(self, *, with_bom: bool) -> str | None:
        """Why writing it as UTF-8 might break it, even if its text was read rightly."""
        if reason := self._inspector.bytes_matter(self._file.path, with_bom=with_bom):
            return reason
        if self.is_utf8:
            return None
        head = self._file.head()
        if self._may_be_wide_numbers() or is_one_long_word(head, self.encodings[0]):
            return "it has no line ends, and may be an array of numbers"
        if not self._is_wide and has_fixed_width_records(head):
            return "its lines are records of a fixed number of bytes"
        return self._inspector.leftover_label(self._transcoder.samples)

    def _may_be_wide_numbers(self) -> bool:
        """Nearly any array of 16-bit numbers is valid UTF-16, but has no BOM and no line ends."""
        head = self._inspector.head
        return self._is_wide and not (self.has_bom or b"\n" in head or b"\r" in head)

    def _decode_again(self) -> Iterator[bytes]:
        file, options = self._file, self._options
        transcoder = Transcoder(Engine(**options), file.path, options.get("content_type"))
        return transcoder.transcode_file(file.chunks())
