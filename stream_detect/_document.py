"""`read` and `Document`: a whole file as text, its other readings, and saving an edit of it."""

import os
import sys
from collections.abc import Iterator
from io import StringIO
from mmap import mmap
from typing import NamedTuple, Unpack

from stream_detect._decoding.engine import END, Engine
from stream_detect._decoding.spans import Span
from stream_detect._detect import rank
from stream_detect._editing.pieces import original_lines
from stream_detect._editing.saving import save
from stream_detect._editing.shifts import is_shifting
from stream_detect._errors import DecodeError
from stream_detect._hints import BytesLike, DecoderOptions, as_view, hints_among, lists_options
from stream_detect._result import Detection, Replacements
from stream_detect._streams.headers import add_content_type, has_headers
from stream_detect._streams.pipeline import reusable
from stream_detect._streams.replies import encode_exactly, name_for_writing
from stream_detect._sync.sources import BinaryFile, open_source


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
        try:
            for span in _spans(engine, data):
                texts.append(span.text)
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

    def __repr__(self) -> str:
        encoding, confidence = self.result[:2]
        return f"<Document of {len(self.text):,} characters in {encoding}, at {confidence:.2%}>"

    def alternatives(self) -> list[Alternative]:
        """The other likely readings, best first. `read(source, encoding=...)` takes one of them."""
        alternatives, seen = [], {self.text}
        for rival in rank(self._data, **hints_among(self._options)):
            if rival.encoding is None:
                continue
            # A document that was read in several encodings may be all in its main one.
            if rival.encoding == self.result.encoding and len(self.encodings) == 1:
                continue
            other = Document(self._data, {"encoding": rival.encoding})
            if other.text in seen or other.replacements.total > self.replacements.total:
                continue
            seen.add(other.text)
            pairs = zip(_lines(self.text), _lines(other.text), strict=False)
            if difference := next((pair for pair in pairs if pair[0] != pair[1]), None):
                alternatives.append(Alternative(rival, *difference))
        return alternatives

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


def _spans(engine: Engine, data: bytes) -> Iterator[Span]:
    engine.receive(data)
    engine.end()
    while (event := engine.next_event()) is not END:
        if isinstance(event, Span):
            yield event


def _in_encoding_if_same(span: Span, encoding: str) -> Span:
    """Text that several encodings agree on may have come out before the right one was known."""
    name = span.detection.encoding
    if name == encoding or span.faults or is_shifting(name or ""):
        return span
    if span.data.decode(encoding, "replace") != span.text:
        return span
    return span._replace(detection=span.detection._replace(encoding=encoding))


def _lines(text: str) -> Iterator[str]:
    return (line.rstrip("\r\n") for line in StringIO(text, newline=""))
