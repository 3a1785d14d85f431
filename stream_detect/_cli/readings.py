"""One input turned into UTF-8, with all that was noticed on the way."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import TypeAlias

from stream_detect._cli.inputs import WholeFile
from stream_detect._decoding.explanations import candidates
from stream_detect._decoding.spans import Span
from stream_detect._editing.relabelling import DeclarationCorrector
from stream_detect._hints import DecoderOptions
from stream_detect._layout.binary import has_integers, is_structured
from stream_detect._result import Detection
from stream_detect._sync.driving import PipeDecoder
from stream_detect._sync.lookahead import FileDecoder, is_legacy

#: A file's text comes out in pieces of about so many characters.
PIECE_SIZE = 1 << 18
#: So many characters in each encoding are kept, to show which letters the text uses.
_SAMPLE_SIZE = 1 << 16
#: The start of a file in which it must show itself to be binary. Git looks as far.
HEAD_SIZE = 8000

Watch: TypeAlias = Callable[[Span], None]
_confidence = attrgetter("detection.confidence")


def is_plain_ascii(span: Span) -> bool:
    return span.text.isascii() and span.text.encode() == span.data


class Transcoder:
    def __init__(
        self, source: FileDecoder | PipeDecoder, name: str, content_type: str | bytes | None
    ) -> None:
        self.source = source
        self._corrector = DeclarationCorrector(name, content_type)
        #: Some of the text that was read in each encoding, leaving out spans of plain ASCII.
        self.samples: dict[str, str] = {}
        self.has_bom = False
        #: The least sure span of each encoding.
        self._weakest: dict[str, Span] = {}

    def pieces(self, watch: Watch | None = None, size: int = PIECE_SIZE) -> Iterator[bytes]:
        """The UTF-8, without a BOM. An error comes after the text before it."""
        texts, length, failure = [], 0, None
        try:
            while span := self.source.next_span():
                self._note(span)
                if watch:
                    watch(span)
                texts.append(span.text)
                if (length := length + len(span.text)) >= size:
                    yield self._corrector.feed("".join(texts).encode())
                    texts, length = [], 0
        except Exception as error:
            failure = error
        yield self._corrector.feed("".join(texts).encode(), final=True)
        if failure:
            raise failure

    def _note(self, span: Span) -> None:
        if is_plain_ascii(span):
            return
        self.has_bom |= span.offset == 0 and span.is_bom
        encoding = str(span.detection.encoding)
        if len(sample := self.samples.get(encoding, "")) < _SAMPLE_SIZE:
            self.samples[encoding] = sample + span.text
        if _confidence(span) <= _confidence(self._weakest.get(encoding, span)):
            self._weakest[encoding] = span

    @property
    def encodings(self) -> list[str]:
        """The encodings that it takes to read the text, the most used first."""
        # The engine would name a declared encoding for ASCII.
        return list(self.source.engine.encodings) if self.samples else ["ascii"]

    @property
    def weakest_span(self) -> Span | None:
        return min(self._weakest.values(), key=_confidence, default=None)

    @property
    def weakest(self) -> Detection:
        """The answer for all the text or, if no one encoding reads it, for its weakest part."""
        engine = self.source.engine
        if (engine.replacements or len(engine.encodings) > 1) and (span := self.weakest_span):
            return span.detection
        return self.source.judge.result

    def legacy_readings(self) -> list[Detection]:
        """The ways to read all of its legacy text in one encoding, ours first."""
        names = list(filter(is_legacy, self.encodings))
        if len(names) == 1:
            return candidates(self.weakest._replace(encoding=names[0]), self.source.judge.legacy)
        return [self._weakest[name].detection for name in names if name in self._weakest]


class Reading:
    """A whole file, read once under some options."""

    def __init__(self, file: WholeFile, options: DecoderOptions, watch: Watch | None = None):
        self.file, self._options = file, options
        pieces = self._decode(watch)
        self._kept = [next(pieces)]
        self._kept += (piece for piece in pieces if file.data is not None)
        #: The start of its UTF-8.
        self.head = self._kept[0][:HEAD_SIZE]
        transcoder = self.transcoder
        self.encodings, self.weakest = transcoder.encodings, transcoder.weakest
        self.is_utf8, self.has_bom = transcoder.samples.keys() <= {"utf-8"}, transcoder.has_bom
        self.replacements = transcoder.source.engine.replacements
        self.is_legacy = is_legacy(self.encodings[0])
        self.is_wide = self.encodings[0].startswith(("utf-16", "utf-32"))

    def pieces(self) -> Iterable[bytes]:
        """Its UTF-8, without a BOM. A large file is decoded again for it."""
        return self._decode() if self.file.data is None else self._kept

    @property
    def is_binary(self) -> bool:
        """The detector also reads the text that lies inside a table or an image."""
        if self.transcoder.source.judge.result.encoding is None or is_structured(self.head):
            return True
        # A run of junk is replaced, controls and all, so the text may look clean.
        if self.replacements and not self.has_bom and has_integers(self.file.head()[:HEAD_SIZE]):
            return True
        return self.may_be_wide_numbers and b" " not in self.head

    @property
    def may_be_wide_numbers(self) -> bool:
        """Nearly any array of 16-bit numbers is valid UTF-16, but has no BOM and no line ends."""
        return self.is_wide and not (self.has_bom or b"\n" in self.head or b"\r" in self.head)

    def _decode(self, watch: Watch | None = None) -> Iterator[bytes]:
        with self.file.open() as opened:
            decoder = FileDecoder(opened, self._options)
            self.transcoder = Transcoder(decoder, self.file.path, self._options.get("content_type"))
            yield from self.transcoder.pieces(watch)
