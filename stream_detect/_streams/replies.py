"""The encoding in which to answer a peer."""

from stream_detect._decoding.engine import Engine
from stream_detect._decoding.spans import Span
from stream_detect._encodings.records import keeps_ascii
from stream_detect._result import Detection
from stream_detect._streams.lines import applies_to_ascii

#: What to write with in place of a name that would add a BOM, or that says too little.
_FOR_WRITING = {
    "utf-8-sig": "utf-8",
    "utf-16": "utf-16-le",
    "utf-32": "utf-32-le",
    "ascii": "utf-8",
}


class PeerEncoding:
    """Follows a stream's spans. ASCII lines do not make it forget what came before them."""

    __slots__ = ("_latest", "_latest_beyond_ascii")

    def __init__(self) -> None:
        self._latest: Detection | None = None
        self._latest_beyond_ascii: Detection | None = None

    def note(self, span: Span) -> None:
        self._latest = span.detection
        if not span.text.isascii():
            self._latest_beyond_ascii = span.detection

    def encode(self, text: str, errors: str, engine: Engine) -> bytes:
        name = self._name(self._latest or engine.result)
        return text.encode(_FOR_WRITING.get(name, name), errors)

    def _name(self, latest: Detection) -> str:
        if applies_to_ascii(latest):
            return latest.encoding or "utf-8"
        name = self._latest_beyond_ascii and self._latest_beyond_ascii.encoding
        return name if name and keeps_ascii(name) else "utf-8"
