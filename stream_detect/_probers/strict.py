"""Whether Python's own codec reads some data, which a confident answer promises."""

import codecs
from collections.abc import Iterator

from stream_detect._encodings.readers import reader_for
from stream_detect._result import SURE, Detection

Window = bytes | memoryview

#: Bytes that are copied or decoded at once, so that memory stays flat.
LARGEST_SLICE = 1 << 16
#: The most confidence in a name that does not read all of the data.
PARTIAL = SURE / 2


def as_partial(answer: Detection) -> Detection:
    if answer.encoding and answer.confidence > PARTIAL:
        return answer._replace(confidence=PARTIAL)
    return answer


def slices(data: Window, start: int, end: int, overlap: int = 0) -> Iterator[bytes]:
    for position in range(start, end, LARGEST_SLICE):
        yield bytes(data[position : min(position + LARGEST_SLICE + overlap, end)])


def decodes(data: Window, name: str) -> bool:
    """The last character may be cut off."""
    if len(data) <= LARGEST_SLICE:
        try:
            str(data, name)
        except UnicodeError:
            pass
        else:
            return True
    return feed_strictly(codecs.getincrementaldecoder(name)(), data, name)


def feed_strictly(decoder: codecs.IncrementalDecoder, data: Window, name: str) -> bool:
    try:
        for piece in slices(data, 0, len(data)):
            decoder.decode(piece)
    except UnicodeError:
        return False
    # Some codecs keep back bytes that no more bytes could mend.
    kept = decoder.getstate()[0]
    return not (kept and reader_for(name).read(kept, False)[2])
