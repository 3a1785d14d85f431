"""Two-byte sequences: judges the single-byte encodings by which byte follows which.

`model.pairs` gives the cost of each pair. This module refines close calls and measures the fit.
"""

from bisect import bisect

from stream_detect import _tuning
from stream_detect._model.format import SURPRISING, UNIT, Array
from stream_detect._model.model import Model
from stream_detect._probers.fit import Fit
from stream_detect._probers.utf8 import high_bytes

_BEAM = _tuning.BEAM * UNIT
#: For each cost, its category: from 0 for Negative to 3 for Positive.
_CATEGORY = bytes(3 - bisect(_tuning.SEQUENCE_CATEGORIES, cost / UNIT) for cost in range(256))


def rescore(model: Model, sample: bytes, pair_costs: Array, totals: Array) -> None:
    """Correct the `totals` that are in the running, by letter triples and whole words."""
    close = (totals <= totals.item(totals.argmin()) + _BEAM).nonzero()[0]
    corrections = model.words.corrections(sample, pair_costs, close)
    refined = totals.take(close) + corrections
    # The hypotheses that were not looked at again must not gain by that.
    loss = corrections.item(refined.argmin())
    totals[close] = refined - loss if loss > 0 else refined


def fit(model: Model, sample: bytes, hypothesis: int) -> Fit:
    """Gecko's sequence ratio: the share of likely pairs, against that of real text."""
    pairs = model.pairs.column(sample, hypothesis).translate(_CATEGORY)
    negative, low, medium, positive = map(pairs.count, range(4))
    total = len(high_bytes(sample))
    frequent = total - sample.translate(model.roles[hypothesis].tobytes()).count(SURPRISING)
    ratio = positive / len(pairs) / _tuning.TYPICAL_POSITIVE_SHARE
    ratio *= frequent / total if total else 1
    is_good = (
        ratio >= _tuning.GOOD_SEQUENCE_RATIO and negative / len(pairs) < _tuning.BAD_NEGATIVE_SHARE
    )
    return Fit(is_good, ratio, frequent, total, (negative, low, medium, positive))
