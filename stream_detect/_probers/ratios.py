"""Whether a hypothesis fits at all: the two measures of Gecko's universal detector.

Likelihood ranks, but a wide lead among bad candidates means nothing. Character distribution
(for CJK) and two-byte sequences (for single-byte encodings) compare a reading with real text.
"""

from bisect import bisect
from typing import NamedTuple

from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import ENCODINGS
from stream_detect._model import load
from stream_detect._model.format import SURPRISING, UNIT
from stream_detect._probers.utf8 import high_bytes

#: A pair is Positive below the first cost, then Medium, Low and Negative.
_CATEGORY_LIMITS = (4 * UNIT, 7 * UNIT, 14 * UNIT)
_CATEGORY = bytes(3 - bisect(_CATEGORY_LIMITS, cost) for cost in range(256))
_TYPICAL_POSITIVE_RATIO = 0.8
_FITTING_SEQUENCES = 0.6
_FITTING_DISTRIBUTION = 0.1


class Fit(NamedTuple):
    #: About 1 for ordinary text.
    ratio: float
    #: Of the characters beyond ASCII, the frequent ones and all of them.
    frequent: int
    total: int
    #: Negative, Low, Medium and Positive pairs; None for multi-byte encodings.
    categories: tuple[int, int, int, int] | None

    @property
    def is_good(self) -> bool:
        if self.categories is None:
            return self.ratio >= _FITTING_DISTRIBUTION
        return self.ratio >= _FITTING_SEQUENCES and sum(self.categories) > 10 * self.categories[0]


def measure(sample: bytes, hypothesis: int) -> Fit:
    model = load()
    if hypothesis < model.multi_byte:
        characters = model.characters[model.languages[hypothesis]]
        text = reader_for(ENCODINGS[model.records[hypothesis]].name).decode(sample, False)[0]
        total = len(text) - len(text.encode("ascii", "ignore"))
        frequent = sum(map(characters.frequent.__contains__, text))
        ratio = frequent / (max(total - frequent, 1) * characters.typical_ratio)
        return Fit(ratio, frequent, total, None)
    pairs = model.pairs.column(sample, hypothesis).translate(_CATEGORY)
    categories = pairs.count(0), pairs.count(1), pairs.count(2), pairs.count(3)
    total = len(high_bytes(sample))
    frequent = total - sample.translate(model.roles[hypothesis].tobytes()).count(SURPRISING)
    ratio = (
        categories[3] / len(pairs) / _TYPICAL_POSITIVE_RATIO * (frequent / total if total else 1)
    )
    return Fit(ratio, frequent, total, categories)
