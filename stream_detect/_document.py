"""`read` and `Document`: a whole file as text, its other readings, and saving an edit of it."""

import os
import re
import sys
from array import array
from collections.abc import Iterable, Iterator
from mmap import mmap
from typing import NamedTuple, Unpack

from stream_detect._decoding.engine import Engine
from stream_detect._decoding.explanations import candidates
from stream_detect._decoding.spans import Span
from stream_detect._editing.matching import shared_start
from stream_detect._editing.pieces import original_lines
from stream_detect._editing.saving import save
from stream_detect._editing.shifts import is_shifting
from stream_detect._encodings.readers import reader_for
from stream_detect._errors import BinaryDataError, DecodeError
from stream_detect._hints import BytesLike, DecoderOptions, as_view, lists_options
from stream_detect._result import Detection, Replacements
from stream_detect._streams.headers import add_content_type, has_headers
from stream_detect._streams.pipeline import reusable
from stream_detect._streams.replies import encode_exactly, name_for_writing
from stream_detect._sync.lookahead import is_legacy
from stream_detect._sync.sources import BinaryFile, open_source

_LINE_END = re.compile(r"[\r\n]")
#: Characters of a line that an alternative shows on each side of the difference, at most.
_SHOWN = 1000
#: A rival must also read so many bytes after the difference without more damage.
_CHECKED = 1 << 18


class Alternative(NamedTuple):
    """Another way to read a document, shown on the first line where it makes a difference."""

    detection: Detection
    #: That line as the document has it, without its line end.
    current: str
    #: The same line as `detection.encoding` reads it.
    other: str


class Document:
    """What `read` returns: the text of a whole file, and the way back to its bytes."""

    def __init__(self, data: bytes, options: DecoderOptions) -> None:
        self._data, self._options = data, options
        options.setdefault("max_hold", sys.maxsize)
        engine = Engine(**options)
        texts = []
        self._bom: Span | None = None
        #: Four numbers for each stretch: its offset and size in the bytes, and then in the text.
        self._legacy_spans, length = array("q"), 0
        try:
            for span in _spans(engine, data):
                texts.append(span.text)
                if is_legacy(span.detection.encoding) and not span.data.isascii():
                    self._note_legacy(span, length)
                length += len(span.text)
                if span.offset == 0 and span.is_bom:
                    self._bom = span
        except DecodeError as error:
            error.text = "".join(texts)
            raise
        #: All of the text, without a BOM. Line ends are as they are in the file.
        self.text = "".join(texts)
        #: The encoding, and how sure that is.
        self.result: Detection = engine.result
        #: How many bytes were read in each encoding, most first.
        self.encodings: dict[str, int] = engine.encodings
        #: The bytes that came out as U+FFFD.
        self.replacements: Replacements = engine.replacements
        self._legacy = engine.legacy

    def _note_legacy(self, span: Span, start: int) -> None:
        numbers = self._legacy_spans
        if numbers and numbers[-4] + numbers[-3] == span.offset and numbers[-3] < _CHECKED:
            numbers[-3] += len(span.data)
            numbers[-1] += len(span.text)
        else:
            numbers.extend((span.offset, len(span.data), start, len(span.text)))

    def __repr__(self) -> str:
        encoding, confidence = self.result[:2]
        return f"<Document of {len(self.text):,} characters in {encoding}, at {confidence:.2%}>"

    def alternatives(self) -> list[Alternative]:
        """The other likely readings of the document's legacy text, best first.

        To take one, read again with `candidates=` set to it and the Unicode forms in `encodings`.
        """
        legacy = list(filter(is_legacy, self.encodings))
        if not legacy:
            return []
        ours, *rivals = candidates(self.result._replace(encoding=legacy[0]), self._legacy)
        # A document that was read in several legacy encodings may be all in its main one.
        if len(legacy) > 1:
            rivals.insert(0, ours)
        alternatives: dict[tuple[str, str], Alternative] = {}
        for rival in rivals:
            if lines := self._first_difference(str(rival.encoding)):
                alternatives.setdefault(lines, Alternative(rival, *lines))
        return list(alternatives.values())

    def _first_difference(self, encoding: str) -> tuple[str, str] | None:
        """None if there is none, or if the encoding finds more damage than ours, up to there."""
        reader, numbers = reader_for(encoding), iter(self._legacy_spans)
        lines, damage, bytes_left = None, 0, _CHECKED
        for offset, size, start, length in zip(numbers, numbers, numbers, numbers, strict=True):
            text, _, faults = reader.decode(self._data[offset : offset + size], True)
            if (damage := damage + len(faults)) > self.replacements.total:
                return None
            if lines and (bytes_left := bytes_left - size) < 0:
                break
            if not lines and text != self.text[start : start + length]:
                lines = self._line_both_ways(start, start + length, text)
                if not self._can_choose(encoding, offset, lines[1]):
                    return None
        return lines

    def _can_choose(self, encoding: str, offset: int, line: str) -> bool:
        """Whether one who chose this encoding would get the line that is at this offset."""
        choice = choice_of(encoding, self.encodings)
        if "encoding" in choice:
            return True
        start = self._data.rfind(b"\n", 0, max(offset - _CHECKED, 0)) + 1
        # An even offset keeps in step with UTF-16.
        start = max(start, offset - 2 * _CHECKED) // 2 * 2
        chosen = as_chosen(self._data[start : offset + 2 * _CHECKED], choice)
        return chosen is not None and line in chosen.text

    def _line_both_ways(self, start: int, end: int, other: str) -> tuple[str, str]:
        """The first line that would change if `other` stood for `text[start:end]`."""
        shared = shared_start(other, self.text[start:end])
        position = start + shared
        before = _LINE_END.split(self.text[max(position - _SHOWN, 0) : position])[-1]
        ours = self.text[position : position + _SHOWN]
        theirs = (other[shared:] + self.text[end : end + _SHOWN])[:_SHOWN]
        return before + _LINE_END.split(ours)[0], before + _LINE_END.split(theirs)[0]

    def encode(self, text: str) -> bytes:
        """The bytes to save for `text`, which is this document's text with any changes.

        What is unchanged keeps its bytes, even if they are damaged. New text takes the encoding
        around it, and raises `UnicodeEncodeError` if that cannot spell it.
        """
        if text == self.text:
            return self._data
        encoding = self._main_encoding()
        bom = self._bom.data if self._bom else b""
        # Most files are just their text, encoded. Then there is no need to find what has changed.
        if not is_shifting(encoding) and bom + self.text.encode(encoding, "replace") == self._data:
            return bom + encode_exactly(text, encoding)
        spans = _spans(Engine(**self._options), self._data)
        spans = (_in_encoding_if_same(span, encoding) for span in spans)
        return save(original_lines(spans, self._data, encoding), text)

    def _main_encoding(self) -> str:
        """Its name states the byte order."""
        if self._bom and len(self.encodings) == 1:
            return name_for_writing(self._bom.detection)
        return name_for_writing(self.result)


@lists_options(DecoderOptions)
def read(
    source: "str | os.PathLike[str] | BytesLike | BinaryFile", **options: Unpack[DecoderOptions]
) -> Document:
    """Read the text of a path, of bytes, or of a binary file, which is left open.

    All of the bytes are looked at before a doubt about the encoding is settled.
    """
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file:
            data = file.read()
    elif isinstance(source, bytes | bytearray | memoryview | mmap):
        data = source if type(source) is bytes else as_view(source).tobytes()
    else:
        data = b"".join([bytes(as_view(chunk)) for chunk in open_source(source).chunks])
        if has_headers(source):
            add_content_type(options, source)
    return Document(data, reusable(options))


def choice_of(encoding: str, encodings: Iterable[str]) -> DecoderOptions:
    """The options that choose a legacy encoding for a text that was read in `encodings`."""
    # An order would hold for the parts in Unicode too.
    unicode = [name for name in encodings if not is_legacy(name)]
    return {"candidates": [encoding, *unicode]} if unicode else {"encoding": encoding}


def as_chosen(data: bytes, choice: DecoderOptions) -> Document | None:
    """What a user gets who chooses a reading, or None if the data is then refused.

    Beside Unicode, only trying tells: a very odd reading loses to damage, though it is chosen.
    """
    try:
        return Document(data, choice.copy())
    except BinaryDataError:
        return None


def _spans(engine: Engine, data: bytes) -> Iterator[Span]:
    engine.receive(data)
    engine.end()
    return iter(engine.next_span, None)


def _in_encoding_if_same(span: Span, encoding: str) -> Span:
    """Text that several encodings agree on may have come out before the right one was known."""
    name = span.detection.encoding
    if name == encoding or span.faults or is_shifting(name or ""):
        return span
    if span.data.decode(encoding, "replace") != span.text:
        return span
    return span.named(span.detection._replace(encoding=encoding))
