"""A line that is not valid UTF-8 may be damaged UTF-8, legacy text, or some of each.

Each cluster of high bytes has a cost as UTF-8, damage included, and a cost as legacy text. Going
from one to the other has a price, and the cheapest path through the line is its reading. So a
legacy word that is valid by luck stays with its neighbours, and so does a short word of UTF-8.
"""

import re
from functools import lru_cache
from itertools import groupby

from stream_detect import _tuning
from stream_detect._decoding.classifier import Classifier
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.utf8_flow import CUT_CHARACTER, Utf8Flow
from stream_detect._encodings.readers import reader_for
from stream_detect._model import load
from stream_detect._model.characters import ANY_LANGUAGE
from stream_detect._model.format import UNIT
from stream_detect._probers import utf8

#: High bytes, and the ASCII bytes among them that could be trail bytes.
_CLUSTER = re.compile(rb"[\x80-\xff]++(?:[0-9@-~][\x80-\xff]++)*+")
_CUT_AT_END = re.compile(CUT_CHARACTER.pattern + rb"\Z")
_TRAIL_BYTE = re.compile(rb"[@-~]?")
_UTF8_START = re.compile(
    rb"[\xc2-\xf4](?<![\x80-\xff].)[\x80-\xbf]{1,3}+"
    rb"(?:[\xc2-\xf4][\x80-\xbf]|[\xc2-\xff]?(?![\x80-\xff])|(?<=[a-z]..))"
    rb"|[\xc3-\xc5](?<=[a-z][\x80-\xff].)[\x80-\xbf][a-z]"
)
_ASCII_RUN = re.compile(rb"[\0-\x7f]{0,%d}" % _tuning.CONTEXT_BYTES)
_FIELD_SEPARATOR = re.compile(rb"[\0-\x1f\":;=|<>()\[\]/\\]|,(?! )| - ")
#: A length limit cuts a field's end, so no word or punctuation of the same sentence follows.
_MORE_TEXT = re.compile(rb"['-]?[A-Za-z]|,? [A-Za-z\x80-\xff]|[?!]|\.(?!\.)")
_ONE_LATIN = re.compile('[ "A-Za-z][\\xa0-\\u02bc][ -"\',.?A-Za-z]')
_ASCII = bytes(range(128))
_FAULTS = re.compile("[\udc80-\udcff]+")
#: High bytes that one accident can leave on a line.
_FEW_BYTES = 3
#: The first hypothesis of the model.
_UTF8 = 0

Part = tuple[int, int]


def legacy_parts(
    line: bytes, start: int, classifier: Classifier, flow: Utf8Flow, stream: Stream
) -> list[Part]:
    """Which parts of `line[start:]` are legacy text. The rest is UTF-8, damaged or not."""
    follows_utf8, whole = flow.in_line > 0, [(start, len(line))]
    few_bytes = _FEW_BYTES * max(line.count(b"\n"), 1)
    may_be_damage = flow.is_expected and len(utf8.high_bytes(line[start:])) <= few_bytes
    if not (follows_utf8 or may_be_damage or _UTF8_START.search(line, start)):
        return whole
    clusters = _clusters(line, start)
    stream.spend(_tuning.NOISE_TEST_EFFORT + _tuning.WORD_EFFORT * len(clusters))
    if len(clusters) > _tuning.MOST_CLUSTERS and stream.is_coarse:
        return [] if follows_utf8 else whole
    as_utf8 = [_utf8_cost(line, cluster, flow.is_expected) for cluster in clusters]
    legacy_prior, as_legacy = classifier.legacy_costs(line, clusters, as_utf8)
    has_rivals = bool(classifier.sources.active)
    utf8_prior = 0 if flow.is_expected else _tuning.FIRST_UTF8[has_rivals]
    legacy_prior += _tuning.FIRST_LEGACY * (flow.is_expected and not has_rivals)

    prices = _switch_prices(line, clusters)
    cost, path = _cheapest_path(as_utf8, as_legacy, prices, follows_utf8)
    readings = [
        (utf8_prior + sum(as_utf8), [False] * len(clusters)),
        (legacy_prior + sum(as_legacy) + follows_utf8 * prices[0], [True] * len(clusters)),
        (max(utf8_prior, 0) + legacy_prior + _tuning.TWO_ENCODINGS + cost, path),
    ]
    path = min(readings)[1]
    parts = _joined(line, clusters, path)
    if _count_high(line, parts) == 1 and not classifier.sources.has_multi_byte():
        # One stray byte never takes the ASCII after it for its second half.
        return [(parts[0][0], parts[0][0] + 1)]
    return whole if all(path) else parts


def has_more(line: bytes, start: int, parts: list[Part]) -> bool:
    """Whether there are high bytes outside the parts."""
    return _count_high(line, parts) < len(utf8.high_bytes(line[start:]))


def _count_high(line: bytes, parts: list[Part]) -> int:
    return sum(len(utf8.high_bytes(line[first:last])) for first, last in parts)


def evidence_of(line: bytes, parts: list[Part]) -> bytes:
    """The parts, each with the ASCII around it."""
    pieces = []
    for start, end in parts:
        before = _ASCII_RUN.match(line[max(start - _tuning.CONTEXT_BYTES, 0) : start][::-1])
        after = _ASCII_RUN.match(line, end)
        assert before and after
        pieces.append(line[start - before.end() : after.end()])
    return b" ".join(pieces)


def _clusters(line: bytes, start: int) -> list[Part]:
    """Scripts without spaces may go from UTF-8 to legacy text inside a run of high bytes."""
    clusters, read = [], reader_for("utf-8").read
    for match in _CLUSTER.finditer(line, start):
        begin, end = match.span()
        if end - begin > 2 * utf8.CONVINCING:
            length = read(match[0], False)[1]
            if len(match[0]) - length > _FEW_BYTES and utf8.is_convincing(match[0][:length]):
                clusters.append((begin, begin + length))
                begin += length
        clusters.append((begin, end))
    return clusters


def _utf8_cost(line: bytes, cluster: Part, expects_utf8: bool) -> float:
    start, end = cluster
    before, after = (
        byte if byte and byte.isascii() else b" "
        for byte in (line[start - 1 : start], line[end : end + 1])
    )
    may_be_cut = (expects_utf8 or end - start > _FEW_BYTES) and not _MORE_TEXT.match(line, end)
    cut = _CUT_AT_END.search(line, max(start, end - _FEW_BYTES), end) if may_be_cut else None
    if not cut or not utf8.is_valid(whole := line[start : cut.start()]):
        return _text_cost(before + line[start:end] + after)
    context = line[cut.start() - 1 : cut.start()] or b" "
    cost = sum(load().pairs.column(context + cut[0], _UTF8)) / UNIT
    # A character is likely to start as others on its line do. The pairs know no emoji.
    other = line.find(cut[0][0], 0, cut.start())
    if (other >= 0 and 0x80 <= line[other + 1] < 0xC0) or cut[0].startswith(b"\xf0\x9f"):
        cost = min(cost, _tuning.FAMILIAR_START)
    return (_text_cost(before + whole) if whole else 0) + _tuning.CUT + cost


@lru_cache(maxsize=1024)
def _text_cost(data: bytes) -> float:
    """Of would-be UTF-8, after its first byte. What is malformed in it is noise."""
    text = data.decode(errors="surrogateescape")
    valid, runs = _FAULTS.subn("", text)
    noise = runs * _tuning.STRAY + (len(text) - len(valid) - runs) * _tuning.STRAY_AFTER_STRAY
    if valid.isascii():
        return noise + _tuning.STRAY_IN_ASCII[any(map(str.isalpha, valid))]
    bonus = _tuning.TELLING_CHARACTER * utf8.count_telling(valid.encode())
    bonus = bonus or _tuning.LONE_LATIN * bool(_ONE_LATIN.fullmatch(valid))
    return noise + load().characters[ANY_LANGUAGE].cost(valid) / UNIT - bonus


def _switch_prices(line: bytes, clusters: list[Part]) -> list[float]:
    """Of a change of encoding before each cluster. Writers join fields, more than words."""
    ends = [len(line[: clusters[0][0]].rstrip(_ASCII)), *(end for _, end in clusters)]
    return [
        _tuning.SWITCH_AT_FIELD
        if _FIELD_SEPARATOR.search(line, end, start)
        else _tuning.SWITCH_IN_FIELD
        for end, (start, _) in zip(ends, clusters, strict=False)
    ]


def _cheapest_path(
    as_utf8: list[float], as_legacy: list[float], prices: list[float], follows_utf8: bool
) -> tuple[float, list[bool]]:
    """Viterbi's algorithm: the least cost, and whether each cluster is legacy text for it."""
    # A path is a number with a bit for each cluster.
    in_utf8, in_legacy = (0.0, 0), (prices[0] * follows_utf8, 0)
    for index, price in enumerate(prices):
        to_utf8 = min(in_utf8, (in_legacy[0] + price, in_legacy[1]))
        to_legacy = min(in_legacy, (in_utf8[0] + price, in_utf8[1]))
        in_utf8 = to_utf8[0] + as_utf8[index], to_utf8[1]
        in_legacy = to_legacy[0] + as_legacy[index], to_legacy[1] | 1 << index
    cost, path = min(in_utf8, in_legacy)
    return cost, [bool(path >> index & 1) for index in range(len(prices))]


def _joined(line: bytes, clusters: list[Part], path: list[bool]) -> list[Part]:
    """Each run of legacy clusters, with what may be the trail byte of its last character."""
    parts = []
    for is_legacy, group in groupby(zip(path, clusters, strict=True), key=lambda pair: pair[0]):
        if is_legacy:
            run = [cluster for _, cluster in group]
            trail = _TRAIL_BYTE.match(line, run[-1][1])
            assert trail
            parts.append((run[0][0], trail.end()))
    return parts
