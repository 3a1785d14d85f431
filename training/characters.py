"""Models over code points, for the CJK encodings and for Unicode itself.

A character costs its share of its kind, plus the move from the kind before it.
"""

from collections import Counter
from copy import copy
from functools import cache
from itertools import pairwise, product
from typing import Self

import numpy as np

from stream_detect._model.format import ANY_LANGUAGE as ANY
from training import kinds, marks, neighbours
from training.evidence import WORD_BREAKS
from training.kinds import ID, IDS, NAMES, PLANE

#: A national standard's first level holds the common characters, and its second the rest.
_STANDARDS = {
    "ja": ("cp932", b"\x98\x9f"),
    "ko": ("iso2022_kr", b"\x1b$)C\x0e\x4a"),
    "zh-Hans": ("gb2312", b"\xd8"),
    "zh-Hant": ("big5", b"\xc7"),
}
#: About how many letters one has, and how likely any other is beside those of its first level.
_IN_A_STANDARD, _BEYOND_THE_STANDARDS = 9000, 0.05
#: The share of a script, and of a kind of mark, that is left for what the corpus lacks.
_UNSEEN_LETTERS = 0.01
_UNSEEN_MARKS = 0.2
_INVALID = 1e-11
_BEYOND_THE_PLANE = 3e-4
#: The share of the surrogates that start an emoji, an ideograph or anything else, and that end one.
_EMOJI_START, _IDEOGRAPH_START, _OTHER_START, _END = 0.3, 0.02, 0.001, 0.01
#: How common each script of Unicode is at least, beside Cyrillic.
_ANY_SCRIPT = 0.01
#: ASCII pays this share of the cost of not going on in CJK, since ASCII words come in runs.
_ASCII_LAG = 0.5
#: These come in runs, which the estimate by byte pairs must not overlook.
_IN_RUNS = kinds.ids(*kinds.DRAWING, "shape", "HALFWIDTH", "wide space", "ellipsis", "dash")

#: ASCII characters pool their counts by class.
_GROUPS = np.concatenate([marks.CLASS_OF_KIND[:128], np.arange(128, len(NAMES))])
_MEMBERSHIP = np.eye(len(NAMES))[_GROUPS]


def usage(lines: list[tuple[str, float]]) -> np.ndarray:
    """Each non-ASCII character's share of a corpus."""
    counts: Counter[str] = Counter()
    for text, count in lines:
        for char in text:
            counts[char] += count
    shares = np.array([counts[char] for char in PLANE], float)
    shares[:128] = 0
    return shares / shares.sum()


def _floor(tag: str) -> np.ndarray:
    """Relative odds for characters that the corpus lacks."""
    if tag == ANY:
        is_cjk = np.isin(IDS, kinds.ids(*kinds.CJK_SCRIPTS))
        return np.where(is_cjk, np.max([_floor(tag) for tag in _STANDARDS], axis=0), 1)
    codec, second_level = _STANDARDS[tag]
    encoded = [char.encode(codec, "ignore") for char in PLANE]
    return np.array(
        [_BEYOND_THE_STANDARDS if len(b) < 2 else 1 if b < second_level else 0.15 for b in encoded]
    )


def _within_kinds(tag: str, letters: np.ndarray, counts: neighbours.Counts) -> np.ndarray:
    is_letter = np.isin(IDS, kinds.ids(*kinds.CJK_SCRIPTS, *kinds.ALPHABETS))
    # Marks and other scripts are known from files. The root keeps the rarer ones within reach.
    seen = np.where(is_letter, letters, np.sqrt(counts.characters)) + 1e-3 * (
        counts.characters / counts.characters.sum()
    )
    unseen = np.where(is_letter, _UNSEEN_LETTERS, _UNSEEN_MARKS)
    if tag == ANY:
        unseen[ID["LATIN"] == IDS] = _UNSEEN_MARKS
    unseen[np.bincount(IDS, seen)[IDS] == 0] = 1
    within = (1 - unseen) * neighbours.shares(seen, IDS)
    within += unseen * neighbours.shares(_floor(tag), IDS)
    within[:128] = within[0xFFFD] = 1
    within[0xD800:0xDC00], within[0xDC00:0xE000] = _OTHER_START, _END
    within[0xD83C:0xD83F], within[0xD840:0xD86A] = _EMOJI_START, _IDEOGRAPH_START
    return within


def _in_every_script(counts: neighbours.Counts) -> neighbours.Counts:
    """With words in every script, which stand among marks and digits as Cyrillic ones do."""
    pairs, model, others = counts.pairs.copy(), ID["CYRILLIC"], ~neighbours.IS_LETTER
    for script in kinds.ids(*kinds.OTHER_SCRIPTS):
        pairs[script, others] += _ANY_SCRIPT * pairs[model, others]
        pairs[others, script] += _ANY_SCRIPT * pairs[others, model]
        pairs[script, script] += _ANY_SCRIPT * pairs[model, model]
    return counts._replace(pairs=pairs)


def _moves(counts: neighbours.Counts, english: np.ndarray) -> np.ndarray:
    used = np.unique(_GROUPS)
    pooled = (_MEMBERSHIP.T @ counts.pairs @ _MEMBERSHIP)[np.ix_(used, used)]
    groups = np.searchsorted(used, _GROUPS)
    moves = neighbours.following(pooled)[np.ix_(groups, groups)]
    moves *= neighbours.shares(np.sqrt(counts.pairs.sum(axis=0) + 1), _GROUPS)
    # The counts have a space for every break between words, and any may come where a space does.
    moves[:, kinds.ids(*WORD_BREAKS.replace("\0", ""))] = moves[:, [ID[" "]]]
    moves[:, ID["invalid"]] = _INVALID
    surrogate = ID["surrogate"]
    moves[:, surrogate] = np.maximum(moves[:, surrogate], _BEYOND_THE_PLANE)
    moves[surrogate, surrogate] = 0.5
    moves[:128, :128] = english * (1 - moves[:128, 128:].sum(axis=1, keepdims=True)) ** _ASCII_LAG
    return moves


@cache
def _spellings(encoding: str) -> list[tuple[int, bytes]]:
    """Each character beyond ASCII with its bytes, in every way that the encoding can write it.

    Where there are two ways, Python's encoder does not always choose the one that Windows does.
    """
    found = {(code, PLANE[code].encode(encoding, "ignore")) for code in range(128, len(PLANE))}
    for pair in map(bytes, product(range(128, 256), range(256))):
        if len(text := pair.decode(encoding, "replace")) == 1 and "\x80" <= text < "\ufffd":
            found.add((ord(text), pair))
    return sorted((code, data) for code, data in found if not data[:1].isascii())


class Characters:
    def __init__(
        self, tag: str, letters: np.ndarray, counts: neighbours.Counts, english: np.ndarray
    ) -> None:
        """`letters` is a `usage`; `english` has the odds of each ASCII character after each."""
        counts = _in_every_script(counts) if tag == ANY else counts
        self.within = _within_kinds(tag, letters, counts)
        self.moves = _moves(counts, english)
        overall = counts.pairs.sum(axis=0) @ self.moves
        #: Each character's share of those beyond ASCII.
        self.shares = self.within * (overall / overall[128:].sum())[IDS]
        self.frequent = np.argsort(-letters, kind="stable")[:512]
        self.typical_ratio = letters[self.frequent].sum() / np.delete(letters, self.frequent).sum()

    def without_language(self) -> Self:
        """For a list of names or a chart, in which any letter of any standard is as likely.

        So such text has a low confidence, and cannot pull a stream to another encoding.
        """
        table, scripts = copy(self), kinds.ids(*kinds.CJK_SCRIPTS)
        is_listed = _floor(ANY) > _BEYOND_THE_STANDARDS
        shares = np.where(is_listed, 1, _BEYOND_THE_STANDARDS) / _IN_A_STANDARD
        is_letter = np.isin(IDS, scripts)
        table.within = np.where(is_letter, shares, self.within)
        table.shares = np.where(is_letter, shares, self.shares)
        table.moves = self.moves.copy()
        table.moves[scripts] = self.moves[ID["CJK"]]
        table.moves[:, scripts] = table.moves[:, scripts].sum(axis=1, keepdims=True)
        return table

    def byte_pairs(self, encoding: str) -> np.ndarray:
        """Probabilities over byte pairs, for an estimate that needs no decoding."""
        pairs, in_runs = np.zeros((2, 256, 256))
        # By kind: the odds of each first byte, and whether a byte can be the last.
        first, last = np.zeros((2, len(NAMES), 256))
        first[:128, :128] = np.eye(128)
        spellings = _spellings(encoding)
        for code, data in spellings:
            first[IDS[code], data[0]] += self.within[code]
            last[IDS[code], data[-1]] += self.shares[code]
            for pair in pairwise(data):
                pairs[pair] += self.shares[code]
        for code, data in spellings:
            if IDS[code] in _IN_RUNS:
                for pair in pairwise(data):
                    in_runs[pair] = self.within[code] / first[IDS[code], data[0]]
        after_kind = self.moves @ first
        for kind in _IN_RUNS:
            leads = after_kind[kind] * (np.arange(256) >= 128)
            in_runs = np.maximum(in_runs, np.outer(last[kind] > 0, leads) * (leads > 0.05))
        # Each byte is taken in its likelier role, lead or trail, and pays a little for the doubt.
        as_lead, is_valid = pairs / (pairs.sum(axis=1, keepdims=True) + 1e-30), pairs > 0
        as_lead[is_valid] = np.maximum(as_lead[is_valid], 1e-3)
        least = 1e-3 * first[128:].any(axis=0)
        as_trail = np.maximum(last.sum(axis=1) @ after_kind / last.sum(), least)
        odds = 0.7 * np.max([as_lead, np.outer(last.any(axis=0), as_trail), in_runs], axis=0)
        as_ascii = np.maximum(after_kind[:128], least * after_kind[:128, 128:].sum(1)[:, None])
        odds[:128, :128] = as_ascii[:, :128]
        odds[:128, 128:] = np.maximum(odds[:128, 128:], as_ascii[:, 128:])
        return np.maximum(odds, 1e-8)
