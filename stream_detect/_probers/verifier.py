"""Checks an answer against bytes that were not scored, at the speed of decoding them."""

import codecs
from collections.abc import Iterator

from stream_detect import _tuning
from stream_detect._encodings.readers import reader_for
from stream_detect._probers.group import LARGEST_SLICE, GroupProber, Sliceable
from stream_detect._probers.sampler import Unscored

#: Bytes. A dispute often comes soon, so the slices start small.
FIRST_CHECK = 4096


def slices(data: Sliceable, start: int, end: int, overlap: int = 0) -> Iterator[bytes]:
    for position in range(start, end, LARGEST_SLICE):
        yield bytes(data[position : min(position + LARGEST_SLICE + overlap, end)])


def find_dispute(
    prober: GroupProber, data: Sliceable, start: int
) -> tuple[int, Unscored, bytes] | None:
    """Read on from `start` under the prober's answer, up to a byte that disputes it.

    Returns where scoring must go on, the bytes that passed, and those that the prober had in hand
    and that have not passed.
    """
    statistics = prober.statistics
    read = statistics.checker() if statistics else reader_for("utf-8").read
    unread = in_hand = (statistics.unfinished() if statistics else b"") + prober.sampler.pending
    position, size = start, FIRST_CHECK
    while True:
        piece = unread + prober.as_ascii(bytes(data[position : position + size]))
        _, end, is_disputed = read(piece, False)
        if is_disputed:
            break
        position += size
        if position >= len(data):
            return None
        unread, size = piece[end:], min(4 * size, LARGEST_SLICE)

    # Only in a single-byte encoding is it safe to back up for context.
    if statistics and statistics.is_single_byte():
        end = max(end - _tuning.CONTEXT_BYTES, 0)
    passed = Unscored()
    passed.add(in_hand[:end] if position == start else in_hand)
    position += max(end - len(unread), 0)
    for piece in slices(data, start, position):
        passed.add(prober.as_ascii(piece))
    return position, passed, unread[end:]


def decodes(data: Sliceable, end: int, name: str) -> bool:
    """Whether Python's own codec reads the data up to `end`, where a character may be cut off."""
    if end <= LARGEST_SLICE:
        try:
            str(data[:end], name)
        except UnicodeError:
            pass
        else:
            return True
    decoder = codecs.getincrementaldecoder(name)()
    try:
        for piece in slices(data, 0, end):
            decoder.decode(piece)
    except UnicodeError:
        return False
    # Some codecs keep back bytes that no more bytes could mend.
    return not reader_for(name).read(decoder.getstate()[0], False)[2]
