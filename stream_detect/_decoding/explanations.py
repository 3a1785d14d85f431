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
    writers = legacy.writers if legacy else []
    named = [w for w in writers if w.detection and w.detection.encoding == result.encoding]
    if not (legacy and named):
        return [Explanation(result, True, 1.0, 0, 0, None)]
    writer = named[0]
    readings = sorted(writer.readings(legacy.priors), key=lambda reading: -reading[2].confidence)
    best, *rivals = (
        _explained(detection, hypothesis, is_valid, writer.sample)
        for hypothesis, is_valid, detection in readings[: 3 * _MOST]
    )
    rivals.sort(key=lambda rival: not rival.valid)
    return [best._replace(detection=result), *rivals][:_MOST]


def candidates(result: Detection, legacy: LegacyLines | None) -> list[Detection]:
    _, *rivals = explanations(result, legacy)
    return [result, *(rival.detection for rival in rivals if rival.valid)]


def _explained(detection: Detection, hypothesis: int, is_valid: bool, sample: bytes) -> Explanation:
    model = load()
    if hypothesis >= model.multi_byte_hypotheses:
        return Explanation(detection, is_valid, *_sequence_ratio(hypothesis, sample))
    scheme = scheme_of(model.encoding_of[hypothesis])
    is_valid = is_valid and scheme.run(sample) is not MachineState.ERROR
    text = scheme.characters(sample, len(sample))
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
