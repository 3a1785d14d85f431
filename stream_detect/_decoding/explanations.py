"""A stream's candidates, each with Gecko's measures of how well the latest evidence fits it.

Costs only rank the hypotheses. These say, for a person, whether any of them is good.
"""

from bisect import bisect
from itertools import pairwise

from stream_detect._decoding.legacy import LegacyLines
from stream_detect._model import load
from stream_detect._model.format import SURPRISING, UNIT
from stream_detect._probers.coding_scheme import MachineState, scheme_of
from stream_detect._probers.sequences import sequence_model
from stream_detect._result import Detection, Explanation

_MOST = 6
#: Nats. A pair of bytes is Positive below the first cost, and then Medium, Low and Negative.
_CATEGORIES = 4, 7, 14
#: The share of Positive pairs in ordinary text.
_TYPICAL_POSITIVE_SHARE = 0.8


def explanations(result: Detection, legacy: LegacyLines | None) -> list[Explanation]:
    """`result` first, and then its rivals, one for each different text."""
    readings, sample = _readings(result, legacy)
    return [_explained(*reading, sample) for reading in readings] or [
        Explanation(result, True, 1.0, 0, 0, None)
    ]


def candidates(result: Detection, legacy: LegacyLines | None) -> list[Detection]:
    rivals = _readings(result, legacy)[0][1:]
    return [result, *(detection for _, is_valid, detection in rivals if is_valid)]


def _readings(
    result: Detection, legacy: LegacyLines | None
) -> tuple[list[tuple[int, bool, Detection]], bytes]:
    """Hypotheses, each with its validity and its answer; and the latest sample."""
    writers = legacy.writers if legacy else []
    named = [w for w in writers if w.detection and w.detection.encoding == result.encoding]
    if not (legacy and named):
        return [], b""
    sample = named[0].sample
    readings = sorted(named[0].readings(legacy.priors), key=lambda reading: -reading[2].confidence)
    best, *rivals = (
        (hypothesis, is_valid and _is_well_formed(hypothesis, sample), detection)
        for hypothesis, is_valid, detection in readings[: 3 * _MOST]
    )
    rivals.sort(key=lambda rival: not rival[1])
    return [(best[0], best[1], result), *rivals][:_MOST], sample


def _is_well_formed(hypothesis: int, sample: bytes) -> bool:
    model = load()
    if hypothesis >= model.multi_byte_hypotheses:
        return True
    return scheme_of(model.encoding_of[hypothesis]).run(sample) is not MachineState.ERROR


def _explained(hypothesis: int, is_valid: bool, detection: Detection, sample: bytes) -> Explanation:
    model = load()
    if hypothesis >= model.multi_byte_hypotheses:
        return Explanation(detection, is_valid, *_sequence_ratio(hypothesis, sample))
    text = scheme_of(model.encoding_of[hypothesis]).characters(sample, len(sample))
    return Explanation(detection, is_valid, *_distribution_ratio(hypothesis, text), None)


def _distribution_ratio(hypothesis: int, text: str) -> tuple[float, int, int]:
    """The 512 commonest characters against the rest, where ordinary text has 1; and the counts."""
    model = load()
    language = model.languages[hypothesis]
    commonest = set(model.row("frequent_characters", model.character_languages.index(language)))
    codes = [ord(character) for character in text if not character.isascii()]
    frequent = sum(code in commonest for code in codes)
    ratio = frequent / (max(len(codes) - frequent, 1) * model.typical_ratios[language])
    return ratio, frequent, len(codes)


def _sequence_ratio(
    hypothesis: int, sample: bytes
) -> tuple[float, int, int, tuple[int, int, int, int]]:
    """The share of likely pairs, where ordinary text has 1; the counts; and the categories."""
    costs = [sequence_model().pair_cost(hypothesis, *pair) / UNIT for pair in pairwise(sample)]
    categories = [bisect(_CATEGORIES, cost) for cost in costs]
    positive, medium, low, negative = map(categories.count, range(4))
    roles = load().row("roles", hypothesis)
    high_bytes = [byte for byte in sample if byte >= 128]
    frequent = sum(roles[byte] != SURPRISING for byte in high_bytes)
    ratio = positive / max(len(costs), 1) / _TYPICAL_POSITIVE_SHARE
    ratio *= frequent / len(high_bytes) if high_bytes else 1
    return ratio, frequent, len(high_bytes), (negative, low, medium, positive)
