"""Weighing `--encoding` or `--candidates` against what a file's bytes say by themselves."""

from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.reports import percent
from stream_detect._cli.transcoding import is_plain_ascii
from stream_detect._decoding.spans import Span
from stream_detect._detect import detect_chunks
from stream_detect._encodings.labels import resolve_name
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection


def ordered_encodings(options: DecoderOptions) -> list[str]:
    """The encodings that the user has said the files are in. It is empty if they said nothing."""
    if order := options.get("encoding"):
        return [resolve_name(order), "utf-8"] if options.get("mixed") else [resolve_name(order)]
    return [resolve_name(name) for name in options.get("candidates") or ()]


class Order:
    """The order for one file. Let it `watch` the spans of a reading that did not know of it."""

    def __init__(self, options: DecoderOptions, min_confidence: float) -> None:
        self.encodings = ordered_encodings(options)
        self._min_confidence = min_confidence
        #: For reading the file as ordered. With --mixed, its lines of UTF-8 stay UTF-8.
        self.options = options
        if len(self.encodings) > 1:
            self.options = options | {"encoding": None, "candidates": self.encodings}
        #: The first part that is confidently in none of the encodings.
        self._contradiction: Detection | None = None

    def watch(self, span: Span) -> None:
        encoding, confidence, *_ = span.detection
        is_confident = confidence >= self._min_confidence or encoding == "utf-8"
        if self._contradiction or not is_confident or is_plain_ascii(span):
            return
        if not any(_reads_alike(span, name) for name in self.encodings):
            self._contradiction = span.detection

    def contradiction(self) -> str | None:
        if found := self._contradiction:
            told = " or ".join(self.encodings)
            return f"it has text in {found.encoding} ({percent(found.confidence)}), not {told}"
        return None

    def implausibility(self, file: WholeFile) -> str | None:
        """Doubt between two Cyrillic encodings does not make Greek any likelier.

        So the order is weighed as a header's charset is, which clear evidence can overrule.
        """
        if len(self.encodings) > 1:
            return None
        [told] = self.encodings
        result = detect_chunks(file.chunks(), content_type=f"text/plain; charset={told}")
        return (
            f"it is far likelier to be {result.encoding} than {told}" if result.overruled else None
        )


def _reads_alike(span: Span, name: str) -> bool:
    # A span of utf-16-be has no BOM to tell the codec `utf-16` its byte order.
    is_same = span.detection.encoding in (name, f"{name}-le", f"{name}-be")
    return is_same or span.data.decode(name, "replace") == span.text
