"""Learns from real files which kinds of character follow which: punctuation, symbols, drawings."""

import string
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from training import kinds
from training.kinds import IDS, NAMES

_SIZE = len(NAMES)
IS_LETTER = np.array([name in kinds.SCRIPTS or name in string.ascii_letters for name in NAMES])
#: A longer file counts as if it had this many characters.
_LONGEST_FILE = 2000
#: Witten-Bell's weight on the shorter context.
_SMOOTHING = 1.0


class File(NamedTuple):
    package: str
    language: str
    #: What the engine would score: the new words around each character beyond ASCII.
    evidence: str


class Counts(NamedTuple):
    #: [kind, next kind]
    pairs: np.ndarray
    #: [65536] how often each UTF-16 unit occurs, and [kind] how often one follows itself.
    characters: np.ndarray
    repeats: np.ndarray

    def plus(self, other: "Counts", share: float) -> "Counts":
        """With the other's counts added, scaled to `share` of ours."""
        scale = share * self.pairs.sum() / other.pairs.sum()
        return Counts(*(ours + scale * theirs for ours, theirs in zip(self, other, strict=True)))


def count(files: Iterable[File]) -> Counts:
    """A package counts by the square root of its size, so that none outvotes the rest."""
    packages = defaultdict(list)
    for file in files:
        packages[file.package].append(kinds.units(file.evidence))
    total = Counts(np.zeros((_SIZE, _SIZE)), np.zeros(len(IDS)), np.zeros(_SIZE))
    for texts in packages.values():
        sizes = np.array(list(map(len, texts)))
        weights = np.repeat(np.minimum(1, _LONGEST_FILE / sizes), sizes)
        weights *= min(1, np.sqrt(10 * _LONGEST_FILE / weights.sum()))
        units = np.concatenate(texts)
        found = IDS[units].astype(np.intp)
        # The spaces where two files meet are no pair, and nor are neighbours in a code chart.
        weights[:-1] *= (units[:-1] != 32) | (units[1:] != 32)
        weights[:-1] *= (units[1:] != units[:-1] + 1) | IS_LETTER[found[1:]] | (units[1:] < 128)
        pairs = np.bincount(found[:-1] * _SIZE + found[1:], weights[:-1], _SIZE**2)
        total.pairs[:] += pairs.reshape(_SIZE, _SIZE)
        total.characters[:] += np.bincount(units, weights, len(IDS))
        total.repeats[:] += np.bincount(found[1:], weights[:-1] * (units[1:] == units[:-1]), _SIZE)
    return total


def following(pairs: np.ndarray) -> np.ndarray:
    """Counts as the probability of each column after each row, with a little for the unseen."""
    overall = pairs.sum(axis=0) + 1
    novelty = _SMOOTHING * np.minimum(pairs, 1).sum(axis=1, keepdims=True) + 1
    return (pairs + novelty * overall / overall.sum()) / (pairs.sum(1, keepdims=True) + novelty)


def shares(weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each weight's share of its group."""
    return weights / np.maximum(np.bincount(groups, weights), 1e-30)[groups]
