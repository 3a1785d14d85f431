"""Weighing `--encoding` or `--candidates` against what a file's bytes say by themselves."""

from stream_detect._cli.conversion.neighbours import supporters
from stream_detect._cli.readings import is_plain_ascii
from stream_detect._cli.reports import percent
from stream_detect._decoding.spans import Span
from stream_detect._encodings.labels import resolve_name
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection

#: In a folder, an order settles a doubt only if its reading was at least this likely by itself.
_PLAUSIBLE = 0.01


def ordered_encodings(options: DecoderOptions) -> list[str]:
    """The encodings that the user has said the files are in. It is empty if they said nothing."""
    if order := options.get("encoding"):
        return [resolve_name(order), *(("utf-8", "utf-16") if options.get("mixed") else ())]
    return [resolve_name(name) for name in options.get("candidates") or ()]


def as_ordered(options: DecoderOptions) -> DecoderOptions:
    """For reading a file as ordered. With --mixed, its lines in Unicode stay as they are."""
    names = ordered_encodings(options)
    return options | {"encoding": None, "candidates": names} if len(names) > 1 else options


class Order:
    """The order for one file. Let it `watch` the spans of a reading that did not know of it."""

    def __init__(self, options: DecoderOptions, min_confidence: float) -> None:
        self.encodings = ordered_encodings(options)
        #: A choice of several encodings leaves the doubt between them.
        self.settles_doubt = bool(options.get("encoding")) or len(self.encodings) == 1
        self._min_confidence = min_confidence
        #: Tells of the first part that is confidently in none of the encodings.
        self.contradiction: str | None = None

    def watch(self, span: Span) -> None:
        encoding, confidence, *_ = span.detection
        is_confident = confidence >= self._min_confidence or encoding == "utf-8"
        if self.contradiction or not is_confident or is_plain_ascii(span):
            return
        if not any(_reads_alike(span, name) for name in self.encodings):
            told = " or ".join(self.encodings)
            self.contradiction = f"it has text in {encoding} ({percent(confidence)}), not {told}"

    def implausibility(self, readings: list[Detection], lines: bytes) -> str | None:
        """Doubt between two Cyrillic encodings does not make Greek a likely reading."""
        if len(self.encodings) > 1:
            return None
        [told], (ours, *rivals) = self.encodings, readings
        likely = ours, *(one for one in rivals if one.confidence >= _PLAUSIBLE)
        if any(supporters(likely, lines, {told: 1})):
            return None
        return f"it is far likelier to be {ours.encoding} than {told}"


def _reads_alike(span: Span, name: str) -> bool:
    # A span of utf-16-be has no BOM to tell the codec `utf-16` its byte order.
    is_same = span.detection.encoding in (name, f"{name}-le", f"{name}-be")
    return is_same or span.data.decode(name, "replace") == span.text
