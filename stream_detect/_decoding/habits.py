"""Finds, a chunk at a time, the lines that are unusual for a stream's one legacy writer.

Only those can be from another writer, so only those need scoring under every hypothesis.
"""

from functools import lru_cache

import numpy as np

from stream_detect._decoding.line_ends import WINDOW
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._model.pairs import overlapping_pairs

#: In nats, for a single-byte and a multi-byte writer. Text in its own encoding costs less than this
#: for each pair with a high byte, and the same bytes under another encoding cost more.
_USUAL_PAIR = 3.4, 4.8
#: A line may exceed that by so much in all. One accent in a CJK log is already another writer.
_SLACK = 6, 0


@lru_cache(maxsize=16)
def _excess_costs(hypothesis: int) -> Array:
    model = load()
    usual = _USUAL_PAIR[hypothesis < model.multi_byte]
    excess: Array = model.pairs.all_costs(hypothesis).astype(np.int8) - np.int8(usual * UNIT)
    excess.reshape(256, 256)[:128, :128] = 0
    return excess


def unusual_lines(data: bytes, hypothesis: int) -> list[int]:
    """The start of each line that is unusual, or too long to say. The first byte is context."""
    byte = np.frombuffer(data, np.uint8)[:-1]
    starts = np.append(0, ((byte[1:] == 10) | (byte[1:] == 13)).nonzero()[0] + 1)
    excess = _excess_costs(hypothesis).take(overlapping_pairs(data))
    slack = _SLACK[hypothesis < load().multi_byte] * UNIT
    is_unusual = np.add.reduceat(excess, starts, dtype=np.int32) > slack
    is_unusual |= np.diff(starts, append=len(byte)) > WINDOW
    found: list[int] = (starts[is_unusual] + 1).tolist()
    return found
