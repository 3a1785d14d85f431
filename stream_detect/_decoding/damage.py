"""A line that is not valid UTF-8 may be damaged UTF-8, legacy text, or some of each."""

import re
from enum import Enum
from typing import TYPE_CHECKING

from stream_detect import _tuning
from stream_detect._decoding.modes import Stream
from stream_detect._encodings.readers import reader_for
from stream_detect._probers import utf8

if TYPE_CHECKING:
    from stream_detect._decoding.classifier import Classifier
    from stream_detect._decoding.utf8_flow import Utf8Flow

#: The start of a UTF-8 character, without its end.
CUT_CHARACTER = re.compile(
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})(?![\x80-\xff])"
)
#: High bytes, and the ASCII bytes among and after them that could be trail bytes.
_CLUSTER = re.compile(rb"[\x80-\xff]++(?:[0-9@-~][\x80-\xff]++)*+[@-~]?")
_UTF8_START = re.compile(
    rb"[\xc2-\xf4](?<![\x80-\xff].)[\x80-\xbf]{1,3}+"
    rb"(?:[\xc2-\xf4][\x80-\xbf]|[\xc2-\xff]?(?![\x80-\xff])|(?<=[a-z]..))"
)
_ASCII_RUN = re.compile(rb"[\0-\x7f]{0,%d}" % _tuning.CONTEXT_BYTES)
#: The start of a dash, a kana or an emoji.
_CUT_SYMBOL = re.compile(
    rb"(?<![\x80-\xff])(?:[\xe2\xe3][\x80-\x9f]|\xf0\x9f[\x80-\xbf]?)(?![@-\xff])"
)
_LETTER = re.compile(rb"[A-Za-z][\x80-\xff]|[\x80-\xff][A-Za-z]")
#: Malformed sequences that one accident can leave in a word.
_FEW_FAULTS = 2

Part = tuple[int, int]


class _Kind(Enum):
    UTF8 = "plausible, and valid but for a little damage at most"
    DAMAGED = "the same, but too short to be any evidence"
    LOOKALIKE = "valid, but more likely by luck"
    OTHER = "legacy text, or damage"


def legacy_parts(
    line: bytes, start: int, classifier: "Classifier", flow: "Utf8Flow", stream: Stream
) -> list[Part]:
    """Which parts of `line[start:]` are legacy text. The rest is UTF-8, damaged or not."""
    has_utf8, follows_utf8 = flow.is_expected, flow.in_line > 0
    may_have_utf8 = follows_utf8 or _may_have_utf8(line, start)
    has_rivals = bool(classifier.sources.active)
    clusters = _clusters(line, start, follows_utf8, has_rivals) if may_have_utf8 else []
    stream.spend(_tuning.WORD_EFFORT * len(clusters))
    valid = b" ".join(_with_neighbours(line, part) for part, kind in clusters if kind is _Kind.UTF8)
    valid = valid.decode(errors="ignore").encode()
    is_utf8_line = follows_utf8 or (bool(valid) and _is_meant(valid, classifier, has_utf8))
    if not (is_utf8_line or has_utf8):
        return [(start, len(line))]
    parts = _others(clusters) if is_utf8_line else [(start, len(line))]
    stream.spend(_tuning.NOISE_TEST_EFFORT)
    if parts and _is_damage(line, parts, classifier, is_utf8_line):
        return []
    if len(utf8.high_bytes(line[start:])) == 1 and not classifier.sources.has_multi_byte():
        # One stray byte never takes the ASCII after it for its second half.
        return [(start, start + 1)]
    return parts


def has_more(line: bytes, start: int, parts: list[Part]) -> bool:
    """Whether there are high bytes outside the parts."""
    inside = sum(len(utf8.high_bytes(line[first:last])) for first, last in parts)
    return inside < len(utf8.high_bytes(line[start:]))


def evidence_of(line: bytes, parts: list[Part]) -> bytes:
    """The parts, each with the ASCII around it."""
    pieces = []
    for start, end in parts:
        before = _ASCII_RUN.match(line[max(start - _tuning.CONTEXT_BYTES, 0) : start][::-1])
        after = _ASCII_RUN.match(line, end)
        assert before and after
        pieces.append(line[start - before.end() : after.end()])
    return b" ".join(pieces)


def _may_have_utf8(line: bytes, start: int) -> bool:
    """Whether a run of high bytes starts with a few valid characters, or is all such."""
    return _UTF8_START.search(line, start) is not None


def _clusters(
    line: bytes, start: int, follows_utf8: bool, has_rivals: bool
) -> list[tuple[Part, _Kind]]:
    clusters = []
    for match in _CLUSTER.finditer(line, start):
        begin, end = match.span()
        valid, faults = utf8.survey(match[0])
        if not faults:
            is_plausible = utf8.is_plausible(_with_neighbours(line, match.span(), valid))
            clusters.append(((begin, end), _Kind.UTF8 if is_plausible else _Kind.LOOKALIKE))
            continue
        length = reader_for("utf-8").read(match[0], False)[1]
        is_glued = follows_utf8 and begin == start > 0 and line[start - 1] > 127
        if faults > _FEW_FAULTS and utf8.is_convincing(match[0][:length]):
            clusters.append(((begin, begin + length), _Kind.UTF8))
            begin += length
        is_damaged = (is_glued and faults <= _FEW_FAULTS) or (
            utf8.count_characters(valid) >= faults * (1 if faults <= _FEW_FAULTS else 4)
            and utf8.is_plausible(_with_neighbours(line, match.span(), valid))
        )
        is_long = utf8.count_characters(valid) >= _tuning.RUN_CHARACTERS or not has_rivals
        kind = _Kind.OTHER if not is_damaged else _Kind.UTF8 if is_long else _Kind.DAMAGED
        clusters.append(((begin, end), kind))
    return clusters


def _with_neighbours(line: bytes, part: Part, middle: bytes | None = None) -> bytes:
    """A cluster, or `middle` in its place, with the ASCII byte on either side."""
    start, end = part
    before, after = line[max(start - 1, 0) : start], line[end : end + 1]
    middle = line[start:end] if middle is None else middle
    return before * before.isascii() + middle + after * after.isascii()


def _is_meant(valid: bytes, classifier: "Classifier", has_utf8: bool) -> bool:
    # In a long line of legacy text, enough words are valid by luck to look convincing.
    if utf8.is_convincing(valid) and (has_utf8 or not classifier.sources.active):
        return True
    is_only_utf8 = has_utf8 and not classifier.sources.active
    prior = _tuning.LEGACY_AFTER_UTF8 if is_only_utf8 else _tuning.LEGACY_AFTER_LEGACY
    is_worth_asking = is_only_utf8 or utf8.count_telling(valid) or utf8.count_characters(valid) > 2
    return bool(is_worth_asking) and classifier.prefers_utf8(valid, prior)


def _others(clusters: list[tuple[Part, _Kind]]) -> list[Part]:
    """The stretches between clusters of UTF-8 that have something else in them."""
    parts: list[Part] = []
    first: int | None = None
    is_other = False
    for (start, end), kind in clusters:
        if kind in (_Kind.UTF8, _Kind.DAMAGED):
            first, is_other = None, False
            continue
        first = start if first is None else first
        if is_other:
            parts.pop()
        if is_other := is_other or kind is _Kind.OTHER:
            parts.append((first, end))
    return parts


def _is_damage(line: bytes, parts: list[Part], classifier: "Classifier", in_utf8: bool) -> bool:
    """Damage is a hypothesis like any other: it makes the bytes noise, and has a prior."""
    others = b" ".join(line[start:end] for start, end in parts)
    rest = CUT_CHARACTER.sub(b"", others)
    high = utf8.high_bytes(others)
    if len(high) > _FEW_FAULTS * len(parts) + 1 and classifier.sources.active:
        return False
    if _CUT_SYMBOL.search(others) and len(high) <= 2 * _FEW_FAULTS * len(parts):
        allowance = _tuning.SURELY_CUT
    elif not rest.isascii() or re.search(rb"[\x80-\xff][A-Za-z]", others):
        if not in_utf8 and len(high) > _FEW_FAULTS:
            return False
        allowance = _tuning.STRAY_IN_LINE if in_utf8 else _tuning.STRAY_ALONE
    elif line.count(high[0]) > others.count(high[0]):
        # It starts as other characters on the line do.
        allowance = _tuning.SURELY_CUT
    else:
        allowance = _tuning.PERHAPS_CUT
    evidence = evidence_of(line, parts)
    is_lone = in_utf8 and len(high) == 1 and not _LETTER.search(evidence)
    return classifier.lead_over_noise(evidence, known_only=is_lone) + allowance * (not is_lone) < 0
