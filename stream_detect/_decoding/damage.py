"""UTF-8 or legacy text? A line may be either, damaged UTF-8, or some of each.

Each cluster of high bytes has a cost as UTF-8, damage included, and a cost as legacy text. Going
from one to the other has a cost too, and the cheapest path through the line is its reading. So a
legacy word that is valid UTF-8 by luck stays with its neighbours, as does a short word of UTF-8.
"""

import re
from itertools import groupby
from typing import NamedTuple

from stream_detect._decoding.hold_queue import Line
from stream_detect._encodings.patterns import compiled
from stream_detect._model import UTF8, load, parameters
from stream_detect._model.format import UNIT
from stream_detect._probers import utf8
from stream_detect._probers.coding_scheme import coding_schemes
from stream_detect._probers.distribution import distribution
from stream_detect._probers.sequences import sequence_model
from stream_detect._probers.words import word_model

#: The start of a character of UTF-8, without its end.
CUT_CHARACTER = (
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})(?![\x80-\xbf])"
)
#: A character that is spelled as two surrogates, as Java and MySQL do (CESU-8).
SURROGATE_PAIR = rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]"
#: High bytes, and the ASCII bytes among them that could be trail bytes.
_CLUSTER = rb"[\x80-\xff]++(?:[0-9@-~][\x80-\xff]++)*+"
_FIELD_SEPARATOR = rb"[\0-\x1f\":;=|<>()\[\]/\\']|,(?! )| - "
#: A length limit cuts a field's end, so no word or punctuation of the same sentence follows.
_MORE_TEXT = rb"['-]?[A-Za-z]|,? [A-Za-z\x80-\xff]|[?!]|\.(?!\.)"
#: A pair of bytes over and over, as in a rule. Repetition is no new evidence.
_ECHO = rb"([\x80-\xff]{2})\1{2,}"
#: What is neither a Latin letter nor a symbol.
_OTHER_SCRIPT = "[\u0180-\u1dff\u2e80-\U0001efff\U00020000-\U0010ffff]"
#: Damage, half-width kana, or a character that is part of a word of ASCII.
_NO_CJK_WORD = "[\uff61-\uff9f\ufffd]|[A-Za-z][^\0-\x7f]|[^\0-\x7f][A-Za-z]"
_NEVER = 1 << 24
_STAND_IN = "——".encode()

Part = tuple[int, int]


class Situation(NamedTuple):
    """What the stream has shown before a line."""

    #: The line's likeliest legacy hypothesis, and the prior costs of that and of UTF-8.
    hypothesis: int
    legacy_prior: int
    utf8_prior: int
    expects_utf8: bool
    #: Whether there was UTF-8 earlier on the same line.
    follows_utf8: bool = False
    #: How many bytes the last character that was cut still lacks.
    owed: int = 0
    #: Whether there has been legacy text, whose language any UTF-8 is then likely to be in.
    has_legacy: bool = False


def without_surrogates(data: bytes) -> bytes:
    """The data as evidence, of the same length: a pair of surrogates is two sure characters."""
    return compiled(SURROGATE_PAIR).sub(_STAND_IN, data) if 0xED in data else data


def utf8_lead(line: Line, situation: Situation) -> int:
    """By how much a line is likelier all UTF-8 than all legacy text."""
    data, clusters = _clusters(line)
    alone, beside_legacy, as_legacy = _costs(data, clusters, situation)
    as_utf8 = beside_legacy if situation.has_legacy else alone
    return situation.legacy_prior + sum(as_legacy) - situation.utf8_prior - sum(as_utf8)


def legacy_parts(line: Line, situation: Situation) -> list[Part]:
    """Which parts of the line are legacy text. The rest is UTF-8, damaged or not."""
    data, clusters = _clusters(line)
    alone, beside_legacy, as_legacy = _costs(data, clusters, situation)
    as_utf8 = beside_legacy if situation.has_legacy else alone
    switches = _switch_costs(data, clusters)
    legacy_prior, utf8_prior = situation.legacy_prior, situation.utf8_prior
    follows_utf8 = situation.follows_utf8
    # A second encoding is no excuse for a word that the first reads badly, unless it is valid.
    in_mixture = [
        cost if utf8.words(data, *cluster) or situation.expects_utf8 else _NEVER
        for cost, cluster in zip(beside_legacy, clusters, strict=True)
    ]
    cost, path = _cheapest_path(in_mixture, as_legacy, switches, follows_utf8)
    first_damage = 0 if situation.expects_utf8 else round(parameters.FIRST_MIXTURE * UNIT)
    _, path = min(
        (utf8_prior + first_damage + sum(as_utf8), [False] * len(clusters)),
        (legacy_prior + sum(as_legacy) + follows_utf8 * switches[0], [True] * len(clusters)),
        (legacy_prior + max(utf8_prior, 0) + cost, path),
    )
    # A part takes in the ASCII after it, which has its last trail byte, and tells its language.
    starts = [*(start for start, _ in clusters), len(data)]
    runs = groupby(range(len(clusters)), key=path.__getitem__)
    indexes = [list(run) for is_legacy, run in runs if is_legacy]
    return [(starts[run[0]], starts[run[-1] + 1]) for run in indexes]


def utf8_saving(line: Line, hypothesis: int) -> int:
    """The most that reading some of its words as UTF-8 could save. It is quick to find."""
    data, saving = without_surrogates(line.data), 0
    for start, end in utf8.words(data, line.start, len(data)):
        word = _neighbour(data[start - 1 : start]) + data[start:end] + _neighbour(data[end:][:1])
        as_utf8 = distribution().unicode_cost(word.decode(errors="ignore"))
        saving += max(_as_legacy(word, hypothesis) - as_utf8, 0)
    return saving


def without_utf8(line: Line) -> Line:
    """The line with spaces for its valid clusters, which would mislead as to the rest."""
    data, clusters = _clusters(line)
    blanked = bytearray(data)
    for start, end in clusters:
        if utf8.valid_end(data, start, end) == end:
            blanked[start:end] = b" " * (end - start)
    return Line(bytes(blanked), line.start, line.base, line.is_open)


def _clusters(line: Line) -> tuple[bytes, list[Part]]:
    data, clusters = without_surrogates(line.data), []
    for match in compiled(_CLUSTER).finditer(data, line.start):
        start, end = match.span()
        # Scripts without spaces may go from UTF-8 to legacy text inside a run of high bytes.
        valid_end = utf8.valid_end(data, start, end)
        if end - valid_end > 3 and utf8.is_convincing(data, start, valid_end):
            clusters.append((start, valid_end))
            start = valid_end
        clusters.append((start, end))
    return data, clusters


def _costs(
    data: bytes, clusters: list[Part], situation: Situation
) -> tuple[list[int], list[int], list[int]]:
    """Of each cluster: as UTF-8, as UTF-8 that stands beside legacy text, and as legacy text."""
    as_utf8, beside_legacy, as_legacy = [], [], []
    is_cjk_text = _is_cjk_text(data[max(clusters[0][0] - 1, 0) :], situation)
    for start, end in clusters:
        before, after = _neighbour(data[start - 1 : start]), _neighbour(data[end : end + 1])
        may_be_cut = not compiled(_MORE_TEXT).match(data, end)
        cluster = compiled(_ECHO).sub(rb"\1\1", data[start:end])
        cost = _as_utf8(before, cluster, after, may_be_cut, situation)
        text = (before + cluster + after).decode(errors="ignore")
        as_native = cost + _native_surcharge(text, situation.hypothesis)
        is_foreign = not situation.expects_utf8 and (is_cjk_text or re.search(_OTHER_SCRIPT, text))
        as_foreign = cost + round(parameters.FOREIGN_WORD * UNIT) * bool(is_foreign)
        as_utf8.append(min(cost, as_native))
        beside_legacy.append(min(as_foreign, as_native))
        cost = _as_legacy(before + cluster + after, situation.hypothesis)
        if is_cjk_text:
            # Lists of names and dictionaries are full of characters that the model finds rare.
            cost = min(cost, round(parameters.RARE_TEXT_BYTE * UNIT) * (len(cluster) + 1))
        as_legacy.append(cost)
    first = data[slice(*clusters[0])]
    if situation.owed and compiled(rb"[\x80-\xbf]{%d}(?![\x80-\xbf])" % situation.owed).match(
        first
    ):
        # It opens with the rest of the character that the line before cut.
        as_utf8[0] -= situation.owed * round(parameters.STRAY_BYTE * UNIT)
        beside_legacy[0] = as_utf8[0]
    return as_utf8, beside_legacy, as_legacy


def _native_surcharge(text: str, hypothesis: int) -> int:
    """How much more a word costs in a hypothesis's language than in any. It may be negative."""
    model = load()
    try:
        spelled = text.encode(model.names[model.encoding_of[hypothesis]])
    except UnicodeEncodeError:
        return _NEVER
    return (
        0 if text.isascii() else _as_legacy(spelled, hypothesis) - distribution().unicode_cost(text)
    )


def _is_cjk_text(data: bytes, situation: Situation) -> bool:
    """Whether a line has only whole words of the stream's one encoding, a multi-byte one."""
    model = load()
    encoding = model.encoding_of[situation.hypothesis]
    if situation.expects_utf8 or not situation.has_legacy or encoding >= model.multi_byte_encodings:
        return False
    text = coding_schemes()[encoding].characters(data + b" ", len(data) + 1)
    return not re.search(_NO_CJK_WORD, text)


def _neighbour(byte: bytes) -> bytes:
    return byte if b" " <= byte <= b"~" else b" "


def _as_utf8(
    before: bytes, cluster: bytes, after: bytes, may_be_cut: bool, situation: Situation
) -> int:
    cost, valid_end = 0, utf8.valid_end(cluster, 0, len(cluster))
    may_be_cut = may_be_cut and (situation.expects_utf8 or valid_end > 0)
    if may_be_cut and compiled(CUT_CHARACTER).fullmatch(cluster, valid_end):
        cluster, cut, after = cluster[:valid_end], cluster[valid_end:], b""
        cost = round(parameters.CUT_CHARACTER * UNIT)
        # A character is likely to start as others beside it do. The pairs know no emoji.
        if not (cut[0] in cluster or situation.follows_utf8 or cut.startswith(b"\xf0\x9f")):
            cost += sequence_model().cost(UTF8, (before + cluster)[-1:] + cut)
    text = (before + cluster + after).decode(errors="surrogateescape")
    valid = text.encode(errors="ignore").decode()
    strays = len(text) - len(valid)
    return cost + strays * round(parameters.STRAY_BYTE * UNIT) + distribution().unicode_cost(valid)


def _as_legacy(data: bytes, hypothesis: int) -> int:
    model = load()
    if hypothesis >= model.multi_byte_hypotheses:
        return sequence_model().cost(hypothesis, data)
    text = coding_schemes()[model.encoding_of[hypothesis]].characters(data, len(data))
    language = model.languages[hypothesis]
    correction = word_model().cjk_correction(model.character_languages.index(language), text)
    return distribution(language).cost(text) + correction


def _switch_costs(data: bytes, clusters: list[Part]) -> list[int]:
    """Of a change of encoding before each cluster. Writers join fields, more than words."""
    before_first = compiled(rb"[\0-\x7f]*\Z").search(data, 0, clusters[0][0])
    assert before_first
    ends = [before_first.start(), *(end for _, end in clusters)]
    at_field, in_field = parameters.SWITCH_AT_FIELD, parameters.SWITCH_IN_FIELD
    return [
        round(
            UNIT * (at_field if compiled(_FIELD_SEPARATOR).search(data, end, start) else in_field)
        )
        for end, (start, _) in zip(ends, clusters, strict=False)
    ]


def _cheapest_path(
    as_utf8: list[int], as_legacy: list[int], switches: list[int], follows_utf8: bool
) -> tuple[int, list[bool]]:
    """Viterbi's algorithm: the least cost, and whether each cluster is legacy text for it."""
    # A path is a number with a bit for each cluster.
    in_utf8, in_legacy = (0, 0), (switches[0] * follows_utf8, 0)
    for index, switch in enumerate(switches):
        to_utf8 = min(in_utf8, (in_legacy[0] + switch, in_legacy[1]))
        to_legacy = min(in_legacy, (in_utf8[0] + switch, in_utf8[1]))
        in_utf8 = to_utf8[0] + as_utf8[index], to_utf8[1]
        in_legacy = to_legacy[0] + as_legacy[index], to_legacy[1] | 1 << index
    cost, path = min(in_utf8, in_legacy)
    return cost, [bool(path >> index & 1) for index in range(len(switches))]
