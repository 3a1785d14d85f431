"""One input turned into UTF-8, with all that was noticed on the way."""

from collections.abc import Callable, Iterator
from functools import cached_property
from io import BufferedIOBase
from operator import attrgetter
from typing import TypeAlias

from stream_detect._cli.inputs import WholeFile
from stream_detect._decoding.explanations import candidates
from stream_detect._decoding.spans import Span
from stream_detect._editing.relabelling import DeclarationCorrector
from stream_detect._hints import DecoderOptions
from stream_detect._layout.binary import has_integers, is_structured
from stream_detect._result import Detection
from stream_detect._streams.pipeline import TEXT_DELAY, TextPipeline
from stream_detect._sync.driving import PipeDecoder
from stream_detect._sync.lookahead import FileDecoder, can_rewind, is_legacy
from stream_detect._sync.sources import open_source

#: A file's text comes out in pieces of about so many characters.
_PIECE_SIZE = 1 << 18
#: So many characters in each encoding are kept, to show which letters the text uses.
_SAMPLE_SIZE = 1 << 16
#: The start of a file in which it must show itself to be binary. Git looks as far.
HEAD_SIZE = 8000

Watch: TypeAlias = Callable[[Span], None]
_confidence = attrgetter("detection.confidence")


def is_plain_ascii(span: Span) -> bool:
    return span.text.isascii() and span.text.encode() == span.data


class Transcoder:
    def __init__(self, file: BufferedIOBase, name: str, options: DecoderOptions) -> None:
        self.source: FileDecoder | PipeDecoder
        if can_rewind(file):
            self.source, self._piece_size = FileDecoder(file, options), _PIECE_SIZE
        else:
            pipeline = TextPipeline(max_delay=TEXT_DELAY, **options)
            self.source, self._piece_size = PipeDecoder(pipeline, open_source(file)), 1
        self._corrector = DeclarationCorrector(name, options.get("content_type"))
        #: Some of the text that was read in each encoding, leaving out spans of plain ASCII.
        self.samples: dict[str, str] = {}
        self.has_bom = False
        #: The least sure span of each encoding.
        self._weakest: dict[str, Span] = {}

    def transcode(self, watch: Watch | None = None) -> Iterator[bytes]:
        """The UTF-8, without a BOM. An error comes after the text before it."""
        texts, length, failure = [], 0, None
        try:
            while span := self.source.next_span():
                self._note(span)
                if watch:
                    watch(span)
                texts.append(span.text)
                if (length := length + len(span.text)) >= self._piece_size:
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

    @cached_property
    def encodings(self) -> list[str]:
        """Once all is read: the encodings that it takes to read the text, the most used first."""
        # The engine would name a declared encoding for ASCII.
        return list(self.source.engine.encodings) if self.samples else ["ascii"]

    @property
    def weakest_span(self) -> Span | None:
        return min(self._weakest.values(), key=_confidence, default=None)

    @cached_property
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


class Reading(Transcoder):
    """A whole file, read once under some options."""

    def __init__(self, file: WholeFile, options: DecoderOptions, watch: Watch | None = None):
        self.file, self.options = file, options
        with file.open() as opened:
            super().__init__(opened, file.path, options)
            pieces = self.transcode(watch)
            self._kept = [next(pieces)]
            self._kept += (piece for piece in pieces if file.data is not None)
        #: The start of its UTF-8.
        self.head = self._kept[0][:HEAD_SIZE]
        self.replacements = self.source.engine.replacements
        self.is_utf8 = self.samples.keys() <= {"utf-8"}
        self.is_legacy = is_legacy(self.encodings[0])
        self.is_wide = self.encodings[0].startswith(("utf-16", "utf-32"))

    def pieces(self) -> Iterator[bytes]:
        """Its UTF-8, without a BOM. A large file is decoded again for it."""
        if self.file.data is None:
            with self.file.open() as opened:
                yield from Transcoder(opened, self.file.path, self.options).transcode()
        else:
            yield from self._kept

    @cached_property
    def is_binary(self) -> bool:
        """The detector also reads the text that lies inside a table or an image."""
        if self.source.judge.result.encoding is None or is_structured(self.head):
            return True
        # A run of junk is replaced, controls and all, so the text may look clean.
        if self.replacements and not self.has_bom and has_integers(self.file.head()[:HEAD_SIZE]):
            return True
        return self.may_be_wide_numbers and b" " not in self.head

    @property
    def may_be_wide_numbers(self) -> bool:
        """Nearly any array of 16-bit numbers is valid UTF-16, but has no BOM and no line ends."""
        return self.is_wide and not (self.has_bom or b"\n" in self.head or b"\r" in self.head)
