"""One input turned into UTF-8, and how far the result can be trusted."""

from collections.abc import Iterator

from stream_detect._cli.declarations import DeclarationCorrector
from stream_detect._cli.reports import LOW_CONFIDENCE, percent, places_of
from stream_detect._decoding.engine import Event
from stream_detect._decoding.spans import Span
from stream_detect._errors import DecodeError
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection, Replacements
from stream_detect._streams.pipeline import TEXT_DELAY, TextPipeline
from stream_detect._sync.driving import next_batch
from stream_detect._sync.sources import Source

#: What every span needs, for the UTF-8 to take the place of the only copy.
SAFE_CONFIDENCE = 0.99
#: So many bytes in each encoding are kept, to see whether another encoding would have done.
_LARGEST_COMPARED = 1 << 18


class Transcoder(TextPipeline):
    def __init__(self, file_name: str, options: DecoderOptions) -> None:
        super().__init__(max_delay=TEXT_DELAY, **options)
        self._corrector = DeclarationCorrector(file_name, options.get("content_type"))
        #: The bytes read in each encoding, leaving out spans of plain ASCII.
        self.sizes: dict[str, int] = {}
        self._spans: dict[str, list[Span]] = {}
        self.has_bom = False
        self._weakest: Span | None = None

    def transcode(self, source: Source) -> Iterator[bytes]:
        try:
            while texts := next_batch(self, source):
                yield self._corrector.feed("".join(texts)).encode()
        except (DecodeError, OSError):
            yield self._corrector.feed("", final=True).encode()
            raise
        yield self._corrector.feed("", final=True).encode()

    @property
    def encodings(self) -> list[str]:
        """The encodings that it takes to read the text, the most used first."""
        names = sorted(self.sizes, key=self.sizes.__getitem__, reverse=True)
        # Until a letter tells them apart, cp1250 text may pass under the name of cp1252.
        for name in names[::-1]:
            if any(self._reads_alike(name, other) for other in names if other != name):
                names.remove(name)
        return names or ["ascii"]

    @property
    def is_utf8(self) -> bool:
        return self.sizes.keys() <= {"utf-8"}

    @property
    def weakest(self) -> Detection:
        """The least certain reading of any part."""
        return self._weakest.detection if self._weakest else self.engine.result

    @property
    def replacements(self) -> Replacements:
        return self.engine.replacements

    def doubt(self) -> str | None:
        """Why the original must be kept, if it must."""
        if self.replacements:
            return f"bytes that are not {self.encodings[0]} {places_of(self.replacements)}"
        # From UTF-8 to UTF-8, nothing is lost even if the guess is wrong.
        needed = LOW_CONFIDENCE if self.is_utf8 else SAFE_CONFIDENCE
        if (span := self._weakest) and span.detection.confidence < needed:
            encoding, confidence, *_ = span.detection
            place = f" at byte {span.offset}" if len(self.encodings) > 1 else ""
            return f"only {percent(confidence)} sure of {encoding}{place}"
        return None

    def _reads_alike(self, name: str, other: str) -> bool:
        return self.sizes[name] <= _LARGEST_COMPARED and all(
            span.data.decode(other, "replace") == span.text for span in self._spans[name]
        )

    def _next_span(self) -> Span | Event:
        if isinstance(event := super()._next_span(), Span):
            self._account_for(event)
        return event

    def _account_for(self, span: Span) -> None:
        if span.text.isascii() and span.text.encode() == span.data:
            return
        self.has_bom |= span.offset == 0 and span.is_bom
        encoding = str(span.detection.encoding)
        self.sizes[encoding] = self.sizes.get(encoding, 0) + len(span.data)
        if self.sizes[encoding] <= _LARGEST_COMPARED:
            self._spans.setdefault(encoding, []).append(span)
        if not self._weakest or span.detection.confidence < self.weakest.confidence:
            self._weakest = span
