"""Two-byte sequences: judges the single-byte encodings by which byte follows which.

`model.pairs` gives the cost of each pair. This module refines close calls and measures the fit.
"""

from bisect import bisect

import numpy as np

from stream_detect import _tuning
from stream_detect._model.format import SURPRISING, UNIT, Array
from stream_detect._model.model import Model
from stream_detect._probers.context import damped
from stream_detect._probers.fit import Fit
from stream_detect._probers.utf8 import high_bytes

_BEAM = _tuning.BEAM * UNIT
#: For each cost, its category: from 0 for Negative to 3 for Positive.
_CATEGORY = bytes(3 - bisect(_tuning.SEQUENCE_CATEGORIES, cost / UNIT) for cost in range(256))


def rescore(
    model: Model,
    sample: bytes,
    totals: Array,
    texts: dict[int, str],
    context: int,
    context_costs: Array | None,
) -> None:
    """Correct the `totals` that are in the running, by letter triples and whole words.

    `texts` has what the multi-byte hypotheses decode to, whose pairs of characters count. The
    first `context` bytes are ASCII words, for which `totals` has the `context_costs`.
    """
    close = (totals <= totals.item(totals.argmin()) + _BEAM).nonzero()[0]
    starts, by_pairs, by_words = model.words.costs(sample, model.pairs.rows(sample), close)
    count = starts.searchsorted(context)
    corrections = np.add.reduce((by_words - by_pairs)[:-1, count:], 1)
    if context_costs is not None:
        corrections += damped(np.add.reduce(by_words[:, :count], 1))[:-1] - context_costs.take(
            close
        )
    by_text: dict[tuple[str, str], int] = {}
    for place, hypothesis in enumerate(close[: len(texts)].tolist()):
        if hypothesis in texts:
            key = language, text = model.languages[hypothesis], texts[hypothesis]
            if key not in by_text:
                by_text[key] = model.characters[language].correction(text)
            corrections[place] += by_text[key]
    refined = totals.take(close) + corrections
    # The hypotheses that were not looked at again must not gain by that.
    loss = corrections.item(refined.argmin())
    totals[close] = refined - loss if loss > 0 else refined


def fit(model: Model, sample: bytes, hypothesis: int) -> Fit:
    """Gecko's sequence ratio: the share of likely pairs, against that of real text."""
    pairs = model.pairs.column(sample, hypothesis).translate(_CATEGORY)
    size = len(pairs) or 1
    negative, low, medium, positive = map(pairs.count, range(4))
    total = len(high_bytes(sample))
    frequent = total - sample.translate(model.roles[hypothesis].tobytes()).count(SURPRISING)
    ratio = positive / size / _tuning.TYPICAL_POSITIVE_SHARE
    ratio *= frequent / total if total else 1
    is_good = ratio >= _tuning.GOOD_SEQUENCE_RATIO and negative / size < _tuning.BAD_NEGATIVE_SHARE
    return Fit(is_good, ratio, frequent, total, (negative, low, medium, positive))
