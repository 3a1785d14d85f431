"""The values that detection and decoding hand back."""

from enum import Enum, StrEnum
from typing import NamedTuple

from stream_detect._encodings.charset_names import charset_name


class ProbingState(Enum):
    START = "start"
    ITS_ME = "its_me"
    ERROR = "error"


class Evidence(StrEnum):
    """What an answer rests on."""

    CALLER = "caller"
    BOM = "bom"
    HEADER = "header"
    DECLARATION = "declaration"
    CODING_SCHEME = "coding scheme"
    STATISTICS = "statistics"
    FALLBACK = "fallback"
    BINARY = "binary"


class Detection(NamedTuple):
    """An answer. `confidence` is the probability that `encoding` gives exactly the right text."""

    encoding: str | None
    confidence: float
    language: str | None
    evidence: Evidence
    #: The encoding that a header or declaration named, if the bytes contradicted it.
    overruled: str | None = None

    @property
    def charset(self) -> str | None:
        """The name of `encoding` for HTTP, XML and lxml."""
        return self.encoding and charset_name(self.encoding)


#: Statistics never claim more than this.
SURE = 0.9999
#: The most confidence in a name that does not read all of the data.
PARTIAL = SURE / 2
BINARY = Detection(None, SURE, None, Evidence.BINARY)


def as_partial(answer: Detection) -> Detection:
    if answer.encoding and answer.confidence > PARTIAL:
        return answer._replace(confidence=PARTIAL)
    return answer


class Explanation(NamedTuple):
    """A candidate, with its state machine's verdict and its fit to the latest evidence."""

    detection: Detection
    valid: bool
    #: Gecko's distribution or sequence ratio: about 1 for ordinary text.
    ratio: float
    frequent: int
    total: int
    #: Negative, Low, Medium and Positive pairs; None unless the encoding is single-byte.
    categories: tuple[int, int, int, int] | None


class Replacement(NamedTuple):
    """Bytes that came out as one U+FFFD."""

    offset: int
    value: bytes


class Replacements(list[Replacement]):
    """The first `LIMIT` replacements of a stream; `total` counts them all."""

    LIMIT = 100
    total = 0

    def record(self, replacements: tuple[Replacement, ...]) -> None:
        self.total += len(replacements)
        self += replacements[: self.LIMIT - len(self)]
