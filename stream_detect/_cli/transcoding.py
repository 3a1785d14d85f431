"""One input turned into UTF-8, and how far the result can be trusted."""

from collections.abc import Callable, Iterator

from stream_detect._cli.declarations import DeclarationCorrector
from stream_detect._decoding.engine import Event
from stream_detect._decoding.spans import Span
from stream_detect._errors import DecodeError
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection, Replacements
from stream_detect._streams.pipeline import TEXT_DELAY, TextPipeline
from stream_detect._sync.driving import next_batch
from stream_detect._sync.sources import Source

#: Nobody waits for the lines of a regular file, so a doubt may wait this many bytes for evidence.
FILE_HOLD = 1 << 28
#: So many bytes in each encoding are kept, to see whether another encoding would have done.
_LARGEST_COMPARED = 1 << 18


def is_plain_ascii(span: Span) -> bool:
    return span.text.isascii() and span.text.encode() == span.data


class Transcoder(TextPipeline):
    """`watch` is shown each span, before its text comes out."""

    def __init__(
        self, file_name: str, options: DecoderOptions, watch: Callable[[Span], None] | None = None
    ) -> None:
        super().__init__(max_delay=TEXT_DELAY, **options)
        self._corrector = DeclarationCorrector(file_name, options.get("content_type"))
        self._watch = watch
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

    def samples(self) -> dict[str, str]:
        """Some of the text that was read in each encoding."""
        return {name: "".join(span.text for span in spans) for name, spans in self._spans.items()}

    def _reads_alike(self, name: str, other: str) -> bool:
        return self.sizes[name] <= _LARGEST_COMPARED and all(
            span.data.decode(other, "replace") == span.text for span in self._spans[name]
        )

    def _next_span(self) -> Span | Event:
        if isinstance(event := super()._next_span(), Span):
            if self._watch:
                self._watch(event)
            if not is_plain_ascii(event):
                self._account_for(event)
        return event

    def _account_for(self, span: Span) -> None:
        self.has_bom |= span.offset == 0 and span.is_bom
        encoding = str(span.detection.encoding)
        if (size := self.sizes.get(encoding, 0)) <= _LARGEST_COMPARED:
            self._spans.setdefault(encoding, []).append(span)
        self.sizes[encoding] = size + len(span.data)
        if not self._weakest or span.detection.confidence < self.weakest.confidence:
            self._weakest = span
