"""One input turned into UTF-8, and how far the result can be trusted."""

from collections.abc import Callable, Iterable, Iterator

from stream_detect._cli.declarations import DeclarationCorrector
from stream_detect._decoding.engine import BUSY, Engine
from stream_detect._decoding.spans import Span
from stream_detect._result import Detection

#: Nobody waits for the lines of a regular file, so a doubt may wait this many bytes for evidence.
FILE_HOLD = 1 << 28
#: A file's text comes out in pieces of about so many characters.
_PIECE_SIZE = 1 << 18
#: So many characters in each encoding are kept, to show which letters the text uses.
_SAMPLE_SIZE = 1 << 16


def is_plain_ascii(span: Span) -> bool:
    return span.text.isascii() and span.text.encode() == span.data


class Transcoder:
    """Show it each of the engine's spans with `note`, and give their text to `encode`."""

    def __init__(self, engine: Engine, file_name: str, content_type: str | bytes | None) -> None:
        self._engine = engine
        self._corrector = DeclarationCorrector(file_name, content_type)
        #: Some of the text that was read in each encoding, leaving out spans of plain ASCII.
        self.samples: dict[str, str] = {}
        self.has_bom = False
        self._weakest: Detection | None = None

    def note(self, span: Span) -> None:
        if is_plain_ascii(span):
            return
        detection = span.detection
        self.has_bom |= span.offset == 0 and span.is_bom
        encoding = str(detection.encoding)
        if len(sample := self.samples.get(encoding, "")) < _SAMPLE_SIZE:
            self.samples[encoding] = sample + span.text
        if not self._weakest or detection.confidence <= self._weakest.confidence:
            self._weakest = detection

    def encode(self, text: str, *, final: bool = False) -> bytes:
        return self._corrector.feed(text, final=final).encode()

    def transcode_file(
        self, chunks: Iterable[bytes], watch: Callable[[Span], None] | None = None
    ) -> Iterator[bytes]:
        """Do all of that for a file, whose text is not awaited. `watch` sees each span too."""
        texts, size = [], 0
        for span in self._spans(chunks):
            self.note(span)
            if watch:
                watch(span)
            texts.append(span.text)
            if (size := size + len(span.text)) >= _PIECE_SIZE:
                yield self.encode("".join(texts))
                texts, size = [], 0
        yield self.encode("".join(texts), final=True)

    @property
    def encodings(self) -> list[str]:
        """The encodings that it takes to read the text, the most used first."""
        # The engine would name a declared encoding for ASCII.
        return list(self._engine.encodings) if self.samples else ["ascii"]

    @property
    def is_utf8(self) -> bool:
        return self.samples.keys() <= {"utf-8"}

    @property
    def weakest(self) -> Detection:
        """The answer for all the text or, if no one encoding reads it, for its weakest part."""
        engine = self._engine
        has_parts = engine.replacements or len(engine.encodings) > 1
        return self._weakest if has_parts and self._weakest else engine.result

    def _spans(self, chunks: Iterable[bytes]) -> Iterator[Span]:
        for chunk in chunks:
            self._engine.receive(chunk)
            yield from self._ready_spans()
        self._engine.end()
        yield from self._ready_spans()

    def _ready_spans(self) -> Iterator[Span]:
        while isinstance(event := self._engine.next_event(), Span) or event is BUSY:
            if isinstance(event, Span):
                yield event
