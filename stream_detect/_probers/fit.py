"""Whether a hypothesis fits the evidence at all.

Scores only rank the hypotheses, and a wide lead among bad candidates means nothing.
"""

from typing import NamedTuple


class Fit(NamedTuple):
    is_good: bool
    #: About 1 for ordinary text.
    ratio: float
    #: Of the characters beyond ASCII, the frequent ones and all of them.
    frequent: int
    total: int
    #: Negative, Low, Medium and Positive pairs; None for multi-byte encodings.
    categories: tuple[int, int, int, int] | None
