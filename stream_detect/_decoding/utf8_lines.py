"""Finds, a chunk at a time, the lines of legacy text that might be UTF-8 instead."""

import numpy as np

_NONE: list[int] = []


def possible_starts(data: bytes) -> list[int]:
    """The first high byte of each line whose first characters beyond ASCII could be UTF-8.

    Every line that a careful look could take for UTF-8 is here, apart from one that starts within
    the last two bytes; so are a few others.
    """
    byte = np.frombuffer(data, np.int8)
    # As signed numbers, ASCII is positive and a continuation byte is below -64.
    is_high, continues = byte < 0, byte < -64
    leads = is_high > continues
    opens = (leads[1:-1] & continues[2:]) > is_high[:-2]
    if not opens.any():
        return _NONE
    starts = opens.nonzero()[0] + 1
    # After a two-byte character comes no continuation, and after a longer one's second byte, one.
    third = continues.take(starts + 2, mode="clip")
    fourth = continues.take(starts + 3, mode="clip")
    fits = np.where(
        byte[starts] < -32, ~third & (fourth | ~leads.take(starts + 2, mode="clip")), third
    )
    starts = starts[fits | (starts + 3 >= len(data))]
    if len(starts) > 8:
        line_ends = np.flatnonzero((byte == 10) | (byte == 13))
        line_starts = np.append(0, line_ends)[line_ends.searchsorted(starts)]
        has_earlier = np.logical_or.reduceat(
            is_high, np.column_stack((line_starts, starts)).ravel()
        )
        starts = starts[~has_earlier[::2]]
    found: list[int] = starts.tolist()
    return found
